"""Which files `datasets` reads for each table and split: those that exist if they will do, or else Parquet copies."""

from dataclasses import dataclass, field
from typing import Any

from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.mlcroissant_forms import mlcroissant_table, without_maps
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.datasets_configs import SplitFiles, guessed_split
from forcebody_meta.formats.datasets_view import builder_of
from forcebody_meta.formats.registry import as_table, format_named, table_format
from forcebody_meta.source.resolve.record_sets import TWINS

from .copies import as_copied, differs_from_twin


@dataclass(frozen=True)
class Config:
    files: SplitFiles
    schema: Any  # of those files, where they are Parquet
    copies: dict[str, tuple[str, Table]] = field(default_factory=dict)  # to write, by path: a label and the rows
    settings: Json | None = None  # only a config that is no table has these, and its `files` are patterns
    patterns: dict[str, str] = field(default_factory=dict)  # by split: one that stands for its `files` in the card
    table: str | None = None  # whose rows it has, where it has them all

    @property
    def format(self) -> str | None:
        return None if self.settings is not None else table_format(next(iter(self.files.values()))[0])


def configs_of(contents: Contents, *, may_copy: bool, needs_parquet: bool) -> dict[str, Config]:
    """`datasets` takes one format for all configs, so that is Parquet if any needs it."""
    tables = [record_set for record_set in contents.release.record_sets if record_set.rows]
    own = {r.name: config for r in tables if (config := _existing(r, contents))}
    is_parquet = {name: format_named(config.format).columnar for name, config in own.items()}
    if len(own) == len(tables) and len({*is_parquet.values(), *filter(None, [needs_parquet])}) < 2:
        return own
    if not may_copy:
        first = next(iter(is_parquet.values()), None)
        return {name: own[name] for name, kind in is_parquet.items() if kind == first}
    return {r.name: own[r.name] if is_parquet.get(r.name) else copied_config(r, contents) for r in tables}


def _existing(record_set: RecordSet, contents: Contents) -> Config | None:
    """`datasets` cannot filter by a column, so each split needs files of its own."""
    splits, table = record_set.splits, contents.tables[record_set.name]
    is_out_of_reach = contents.store.archive_of(record_set.paths[0]) or not all(map(builder_of, record_set.paths))
    if is_out_of_reach and (splits.names or not record_set.twin):
        return None
    if differs_from_twin(table) or (table.stored and without_maps(table.stored) is not table.stored):
        return None
    is_in_place = table.stored is not None and table.file_schema is not None
    if table.mlcroissant_trouble and not record_set.twin and not is_in_place:
        return None
    if not splits.names:
        only_split = guessed_split(record_set.paths)
        if record_set.twin and not is_in_place:
            return Config({only_split: [record_set.twin]}, mlcroissant_table(table).schema)
        return Config({only_split: list(record_set.paths)}, table.file_schema)
    of_file = record_set.options.get("split_of")
    if not of_file and splits.by in table.from_paths:
        of_file = dict(zip(record_set.paths, map(str, table.from_paths[splits.by]), strict=True))
    if of_file and as_table(table.label).columnar and (is_in_place or table.stored is None):
        found = {name: [path for path in record_set.paths if of_file[path] == name] for name in splits.names}
        return Config({name: paths for name, paths in found.items() if paths}, table.file_schema)
    parts = {name: contents.opened.split_file(record_set, path) for name, path in splits.files.items()}
    is_plain = not any(part.mlcroissant_trouble or part.names != table.names for part in parts.values())
    if is_plain and set(parts) == set(splits.names) and len(set(map(table_format, splits.files.values()))) == 1:
        files = {name: [splits.files[name]] for name in splits.names if parts[name].rows}
        return Config(files, next(iter(parts.values())).file_schema) if files else None
    return None


def copied_config(record_set: RecordSet, contents: Contents) -> Config:
    splits, table = record_set.splits, contents.tables[record_set.name]
    files, copies = {}, {}
    for name in splits.names or [guessed_split(record_set.paths)]:
        if splits.by and splits.names:
            part = queries.rows_with(table, splits.by, name)
        else:
            part = contents.opened.split_file(record_set, splits.files[name]) if splits.names else table
        if part.rows:
            is_the_twin = not splits.names and not differs_from_twin(table)
            label = record_set.name if is_the_twin else f"{record_set.name}-{splits.renamed.get(name, name)}"
            files[name] = [f"{TWINS}/{label}.parquet"]
            copies[files[name][0]] = label, as_copied(part)
    return Config(files, as_copied(table).schema, copies)
