"""The source's sets of files, with the fields that the array files turned out to hold."""

from dataclasses import replace

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, FileSet, Link
from forcebody_meta.core.text import counted, identifier, listing, suggest
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.shapes import (
    complete_fields,
    contradictions,
    dimension_sizes,
    expand_families,
    oddities,
    survey_set,
)
from forcebody_meta.data.recordings.stated import mixed_channels, mixed_units, once_a_file, with_what_files_state
from forcebody_meta.data.recordings.survey import Survey
from forcebody_meta.data.scan.scanner import layouts_of
from forcebody_meta.data.tables.path_lists import is_list_of_texts
from forcebody_meta.formats.recording import PICKLED
from forcebody_meta.formats.registry import MLCROISSANT_READS, array_format, is_archive, media_type, mlcroissant_decodes
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SetSpec, SourceSpec
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.members import members_in_archives
from forcebody_meta.storage.paths import includes_for

from .bounds import with_bounds
from .gather import Data
from .inventory import SetPlan
from .record_sets import checked_link, checked_rate, described_field


def survey_arrays(data: Data) -> dict[str, Survey]:
    return {
        name: survey_set(list(plan.spec.fields if plan.spec else ()), layouts_of(plan.members, data.facts))
        for name, plan in data.inventory.sets.items()
        if plan.holds_arrays
    }


def describe_set(
    source: SourceSpec, name: str, data: Data, survey: Survey | None, paths: list[str], log: Log
) -> FileSet:
    """`paths` are all the files that the release will hold, outputs included."""
    plan = data.inventory.sets[name]
    spec = source.arrays.get(name) or source.files[name] if plan.spec else SetSpec()
    formats = [spec.media_type] if spec.media_type else list(dict.fromkeys(map(media_type, plan.members)))
    mlcroissant_reads = set(formats) <= set(MLCROISSANT_READS) and len({MLCROISSANT_READS[f] for f in formats}) == 1
    is_loaded = plan.holds_arrays or mlcroissant_reads or bool(spec.labels or plan.serves)
    has_records = is_loaded if spec.records is None else spec.records
    if has_records and not mlcroissant_reads:
        # The one type whose bytes mlcroissant hands over as they are. It takes the first type that it knows.
        is_known = (plan.holds_arrays or plan.serves) and any(map(mlcroissant_decodes, formats))
        formats = list(dict.fromkeys(["text/plain", *formats])) if is_known else [*formats, "text/plain"]
    archives = tuple(dict.fromkeys(filter(None, map(data.store.archive_of, plan.members))))
    description = f"The files that load with each record of `{plan.serves}`." if plan.serves else spec.description
    file_set = FileSet(
        spec.id or f"{identifier(name)}-fileset",
        identifier(name),
        _inner_includes(plan, archives, data.store) if archives else includes_for(plan.patterns, plan.members, paths),
        tuple(formats),
        (description or "").strip(),
        count=len(plan.members),
        size=sum(map(data.store.size_of, plan.members)),
        has_records=has_records,
        labels=bool(spec.labels),
        row=_row(spec.row, data, log),
        span=_span(spec, data, log),
        optional=spec.optional,
        holds_arrays=plan.holds_arrays,
        archives=archives,
        format=plan.kind.format,
        options=plan.kind.reading.to_json() if plan.kind.reading else {},
    )
    if archives and plan.members != members_in_archives(file_set, data.store):
        message = "One name is in several of its archives, and the pattern takes it from only some."
        log.report("invalid-value", message, plan.patterns[0], "Make a set for each archive.")
    if survey is None:
        return file_set
    is_array_set = not plan.kind.format and all(map(array_format, plan.members))
    file_set = _with_fields(spec, file_set, data, survey, log)
    return file_set if is_array_set else _with_unread_files(file_set, plan, survey)


def _row(text: str | None, data: Data, log: Log) -> Link | None:
    link = Link.parse(text or "")
    names_several = link.table in data.tables and is_list_of_texts(data.tables[link.table], link.column)
    return link if names_several else checked_link(text, data.tables, log)


def _inner_includes(plan: SetPlan, archives: tuple[str, ...], store: Store) -> tuple[str, ...]:
    """Croissant's patterns start at the root of each archive."""

    def inner(path: str) -> str:
        steps = path.split("/")
        return "/".join(steps[next(at for at, step in enumerate(steps) if is_archive(step)) + 1 :])

    patterns = [inner(pattern) for pattern in plan.patterns if any(map(is_archive, pattern.split("/")))]
    every = [inner(path) for archive in archives for path in store.members(archive)]
    return tuple(dict.fromkeys(includes_for(patterns, list(map(inner, plan.members)), every)))


def _with_unread_files(file_set: FileSet, plan: SetPlan, survey: Survey) -> FileSet:
    """Empty files load as None. If no file could be read, the format still tells what a sound one would give."""
    if len(survey.paths) == len(plan.members):
        return file_set
    format = format_for(plan.members[0], plan.kind.format)
    usual = [Field(format.main, shape=None, verified=False)] if format and format.main and not survey.paths else []
    return replace(file_set, fields=tuple(replace(field, optional=True) for field in file_set.fields or usual))


def _with_fields(spec: SetSpec, file_set: FileSet, data: Data, survey: Survey, log: Log) -> FileSet:
    declared = [
        replace(described_field(name, entry, log), dtype=entry.dtype, optional=entry.optional)
        for name, entry in spec.fields.items()
    ]
    file_set = replace(file_set, fields=expand_families(declared, survey), dims=_dims(spec, data, log))
    sizes = dimension_sizes(file_set, survey, data.tables)
    log.extend(contradictions(file_set, survey, sizes))
    odd = oddities(survey, file_set.fields, sizes)
    log.extend(once_a_file(odd) if survey.stated else odd)
    if not survey.paths:
        return replace(file_set, fields=tuple(replace(field, verified=False) for field in file_set.fields))
    fields = complete_fields(file_set, survey, sizes)
    file_set = _with_symbols(file_set, fields, survey, data, log)
    log.extend(mixed_units(fields, survey))
    log.extend(mixed_channels(survey))
    fields = tuple(with_what_files_state(file_set.name, field, survey) for field in fields)
    fields = tuple(with_bounds(field, spec.field(field.name), log) for field in fields)
    _check_masks(spec, file_set, fields, data, log)
    in_pickles = {
        name: form.files[0] for name, forms in survey.forms.items() for form in forms if form.dtype == PICKLED
    }
    if pickled := [field.name for field in fields if not field.verified or field.name in in_pickles]:
        message = (
            f"{counted(len(pickled), 'field')} of `{file_set.name}` lie in pickles, unverified: {listing(pickled)}."
        )
        log.add(Finding("pickled-content", message, survey.paths[min(in_pickles.values(), default=0)]))
    rate = checked_rate(spec.rate, data.tables, log)
    timed = {f.name for f in fields if rate and f.shape and survey.usual_symbols(f.name)[:1] in ((), ("T",))}
    return replace(file_set, fields=tuple(replace(f, rate=rate) if f.name in timed else f for f in fields))


def _with_symbols(file_set: FileSet, fields: tuple[Field, ...], survey: Survey, data: Data, log: Log) -> FileSet:
    """Validates the axes that a format names against `dims`, and notes those with one size in all files."""
    declared = {field.name for field in file_set.fields if field.shape is not None}
    named = replace(
        file_set, fields=tuple(f for f in fields if survey.usual_symbols(f.name) and f.name not in declared)
    )
    sizes = dimension_sizes(named, survey, data.tables)
    log.extend(contradictions(named, survey, sizes))
    seen = {symbol: np.unique(lengths).tolist() for symbol, lengths in sizes.items() if (lengths >= 0).all()}
    return replace(
        file_set, dims={s: tuple(lengths) for s, lengths in seen.items() if len(lengths) == 1} | file_set.dims
    )


def _dims(spec: SetSpec, data: Data, log: Log) -> dict[str, Link | tuple[int, ...]]:
    dims: dict[str, Link | tuple[int, ...]] = {}
    for symbol, binding in spec.dims.items():
        if not isinstance(binding, str):
            dims[symbol] = tuple(binding) if isinstance(binding, list) else (binding,)
        elif link := checked_link(binding, data.tables, log):
            if link.table != Link.parse(spec.row or "").table:
                fix = f"Set `row` to the column of `{link.table}` that holds the files' paths."
                log.report("invalid-value", f"`{symbol}` needs each file tied to a row.", binding, fix)
            elif is_list_of_texts(data.tables[link.table], Link.parse(spec.row or "").column):
                log.report("invalid-value", f"A row has several files, so it cannot give `{symbol}`.", binding)
            elif data.tables[link.table].columns[link.column].type not in ("integer", "float"):
                log.report("invalid-value", f"`{binding}` holds no numbers, so it cannot give `{symbol}`.", binding)
            else:
                dims[symbol] = link
    return dims


def _span(spec: SetSpec, data: Data, log: Log) -> tuple[str, ...]:
    columns = []
    for text, link in ((text, link) for text in spec.span if (link := checked_link(text, data.tables, log))):
        if link.table != Link.parse(spec.row or "").table:
            log.report("invalid-value", "`span` takes columns of the table that `row` names.", text)
        elif data.tables[link.table].columns[link.column].type != "integer":
            log.report("invalid-value", f"`{text}` holds no whole numbers, so it cannot count frames.", text)
        else:
            columns.append(link.column)
    return tuple(columns) if len(columns) == 2 else ()


def _check_masks(spec: SetSpec, file_set: FileSet, fields: tuple[Field, ...], data: Data, log: Log) -> None:
    by_name = {field.name: field for field in fields}
    known = [*by_name, *spec.fields, *(data.tables[file_set.row.table].names if file_set.row else [])]
    for name, declared in spec.fields.items():
        for key, named in (("mask", declared.mask), ("flag", declared.flag)):
            if named and named not in known:
                message = f"The {key} of `{name}`, `{named}`, is no field."
                log.report("missing-field", message, named, suggest(named, known), name)
        field, mask = by_name.get(name), by_name.get(declared.mask)
        if field and mask and field.shape is not None and mask.shape and field.shape[:1] != mask.shape[:1]:
            log.report("wrong-shape", f"`{name}` and its mask differ in their first axis.", declared.mask, key=name)
