"""Fills in what a hand-made release leaves undeclared, from its values."""

from collections.abc import Mapping
from dataclasses import replace

from forcebody_meta.core.model import FileSet, RecordSet, Release
from forcebody_meta.core.text import claim, identifier
from forcebody_meta.data.infer import release as inference
from forcebody_meta.data.infer.groups import file_groups
from forcebody_meta.data.infer.release import MOSTLY
from forcebody_meta.data.recordings.shapes import survey_set
from forcebody_meta.data.scan.scanner import layouts_of
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.formats.registry import array_format, as_table
from forcebody_meta.storage.paths import includes_for, stem

from .published import Published

_USUALLY_PRESENT = 0.75


def with_relations(published: Published, agreement: float = MOSTLY) -> Release:
    """Adds the tables and columns that no record set reads, the relations among them, and links to files."""
    release = published.release
    if published.build_info:
        return release
    release = replace(release, record_sets=(*release.record_sets, *_undeclared_tables(published)))
    release = replace(release, file_sets=(*release.file_sets, *_undeclared_array_sets(published)))
    return inference.with_relations(published.contents(release, {}), agreement)


def _undeclared_tables(published: Published) -> list[RecordSet]:
    release = published.release
    read = {path for record_set in release.record_sets for path in record_set.paths} | {published.schema_path}
    extracted = {id for record_set in release.record_sets if record_set.is_extracted for id in record_set.needs}
    read |= {file.path for file in release.files if file.id in extracted}
    taken = {record_set.name for record_set in release.record_sets}
    taken |= {file.id for file in release.files} | {file_set.id for file_set in release.file_sets}
    return [
        RecordSet(claim(identifier(stem(path)), taken), paths=(path,), inferred=frozenset({"table"}))
        for path in dict.fromkeys(file.path for file in release.files if file.path and file.path not in read)
        if as_table(path).always_a_table and as_table(path).mlcroissant and published.store.has(path)
    ]


def _undeclared_array_sets(published: Published) -> list[FileSet]:
    release = published.release
    covered = {path for file_set in release.file_sets for path in published.members(file_set)}
    loose = [path for path in published.paths if array_format(path) and path not in covered]
    taken = {x for s in release.file_sets for x in (s.id, s.name)} | set(release.tables)
    return [
        FileSet(name, name, includes_for(patterns, members, published.paths), holds_arrays=True)
        for name, (patterns, members) in file_groups(loose, taken).items()
    ]


def with_array_fields(
    published: Published, release: Release, facts: Mapping[str, Facts], agreement: float = MOSTLY
) -> Release:
    """Gives each array set the rows of a hand-made SCHEMA that are about it, and ties its dimensions to columns."""
    if published.build_info:
        return release
    contents = published.contents(release, facts)
    columns = {name for table in contents.tables.values() for name in table.names}
    sets = []
    for file_set in release.file_sets:
        layouts = layouts_of(published.members(file_set), facts)
        if file_set.holds_arrays and layouts:
            survey = survey_set((), layouts)
            is_only_set = len(release.array_sets) == 1
            fields = {
                field.name: replace(field, optional=0 < survey.holders(field.name).mean() < _USUALLY_PRESENT)
                for field in reversed(published.schema.get("", ()))
                if field.name in survey.forms or (is_only_set and field.name not in columns and field.shape)
            }
            file_set = replace(file_set, fields=tuple(reversed(fields.values())))
            file_set = inference.with_dimensions(file_set, contents, agreement)
        sets.append(file_set)
    return replace(release, file_sets=tuple(sets))
