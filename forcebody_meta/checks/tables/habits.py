"""What nearly always holds in a release, though nothing declares it.

A hand-made release declares next to nothing, so the other rules see it with all that was inferred. These rules do the
same for ours: a key, a reference, a length or a field's name is reported where it breaks, as a warning.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Results
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import FileSet, RecordSet, Splits
from forcebody_meta.core.text import nearest
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.relations import dimension_links
from forcebody_meta.data.recordings.shapes import (
    column_per_file,
    complete_fields,
    contradictions,
    dimension_sizes,
    oddities,
    survey_set,
)
from forcebody_meta.data.recordings.stated import once_a_file
from forcebody_meta.data.recordings.survey import Survey
from forcebody_meta.data.scan.scanner import layouts_of

from . import keys, splits
from . import structure as tables

_NEARLY_ALL = 0.9


@rule()
def exceptions(evidence: Evidence) -> Results:
    """Its findings have the codes of the rules that would report them had they been declared."""
    if not evidence.has_data or not evidence.published.croissant:
        return
    contents = evidence.contents
    if evidence.published.build_info and not evidence.options.quick:
        contents = evidence.inspection.contents
        record_sets = tuple(map(_only_inferred, contents.release.record_sets))
        file_sets = tuple(own for own in contents.release.file_sets if own.inferred and own.row)
        inferred = replace(contents, release=replace(contents.release, record_sets=record_sets, file_sets=file_sets))
        for check in keys.keys, keys.references, splits.leaks, tables.rows_against_files:
            yield from (one for one in check(inferred) if isinstance(one, Finding) and one.severity == "warning")
    yield from in_recordings(contents)


def in_recordings(contents: Contents) -> Iterator[Finding]:
    for file_set in contents.release.array_sets:
        layouts = layouts_of(contents.members[file_set.id], contents.facts)
        found = survey_set([field.name for field in file_set.fields], layouts)
        if found.paths and not found.is_opaque:
            sizes = dimension_sizes(file_set, found, contents.tables)
            broken = {one.file for one in contradictions(file_set, found, sizes)}  # each has its error
            completed = replace(file_set, fields=complete_fields(file_set, found, sizes))
            # In a hand-made release, each symbol in SCHEMA is the author's own.
            meant = set(file_set.dims if contents.release.build_info else sizes)
            yield from (one for one in _in_files(completed, found, contents, meant) if one.file not in broken)


def _only_inferred(record_set: RecordSet) -> RecordSet:
    fields = (
        f if f"references:{f.header}" in record_set.inferred else replace(f, references=None) for f in record_set.fields
    )
    own = record_set.splits if "splits" in record_set.inferred else Splits()
    return replace(record_set, fields=tuple(fields), splits=own)


def _in_files(file_set: FileSet, found: Survey, contents: Contents, meant: set[str]) -> Iterator[Finding]:
    sizes = _lengths(file_set, found, contents, meant)
    listed = {field.name: field for field in file_set.fields}
    optional = [name for name, field in listed.items() if field.optional]
    # To describe a field that some files lack is to know of that, unless it just goes by two names.
    known = [
        replace(field, shape=None)
        for name, field in listed.items()
        if not field.optional or (field.description and not found.stated and not nearest(name, set(optional) - {name}))
    ]
    odd = oddities(found, known, sizes)
    yield from once_a_file(odd) if found.stated else odd
    link = file_set.row
    if link and link.table in contents.tables:
        table, free = contents.tables[link.table], {s: own for s, own in sizes.items() if s not in file_set.dims}
        for symbol, column in dimension_links(link, table, found, free, _NEARLY_ALL).items():
            given = column_per_file(found.paths, table, link.column, column.column)
            name = next(field.name for field in file_set.fields if symbol in (field.shape or ()))
            for file in np.flatnonzero((given != free[symbol]) & (given >= 0) & (free[symbol] >= 0)).tolist():
                message = f"`{name}` has the shape {found.shape(name, file)}, and `{column}` says {given[file]}."
                message += " In nearly all other files the two agree."
                yield Finding("odd-file", message, found.paths[file], field=name, fix="Correct the file or its row.")


def _lengths(file_set: FileSet, found: Survey, contents: Contents, meant: set[str]) -> dict[str, np.ndarray]:
    """The dimensions that vary by right. `build` gives a symbol also to a size that is odd in just one file."""
    uses = Counter(symbol for field in file_set.fields for symbol in field.shape or ())
    sizes = dimension_sizes(file_set, found, contents.tables)
    kept = {symbol: own for symbol, own in sizes.items() if symbol in file_set.dims or symbol in meant}
    for symbol in sorted(set(sizes) - set(kept), key=lambda symbol: (-uses[symbol], symbol)):
        own = sizes[symbol]
        is_nearly_fixed = np.unique(own, return_counts=True)[1].max() >= _NEARLY_ALL * len(own)
        if not is_nearly_fixed and not any(np.mean(own == other) >= _NEARLY_ALL for other in kept.values()):
            kept[symbol] = own
    return kept
