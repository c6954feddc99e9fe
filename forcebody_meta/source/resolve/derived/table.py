"""Puts a derived table together: as CSV, or as Parquet where it has long texts or nested values."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.splitting import with_splits
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.table import Table, array_of
from forcebody_meta.data.tables.writing import csv_bytes, write_parquet
from forcebody_meta.source.specs import DeriveSpec

from .episodes import rows_of_episodes
from .file_rows import report_formulas, rows_of_files
from .image_rows import rows_of_images
from .lines import add_lines
from .lists import add_lists
from .rows import Files, Rows
from .runs import rows_of_runs
from .texts import add_texts

# Each adds the columns of one key of `derive`, if the source has that key.
_STEPS = (
    add_lists,
    add_texts,
    add_lines,
)


class Derived(NamedTuple):
    table: Table
    reading: Reading  # of the file that `build` writes
    content: bytes | Table  # of that file: the bytes of a CSV, or the rows to write as Parquet
    origins: Sequence[tuple[str, int | None]] = ()


def derive_table(recipe: DeriveSpec, path: str, reading: Reading, files: Files) -> Derived | None:
    """None where the log says why there is none. Raises Unreadable."""
    rows = _first_columns(recipe, files)
    if rows is None:
        return None
    columns = [*recipe.texts, *rows.path_columns]
    paths = [next(filter(None, map(record.get, columns)), None) for record in rows.records]
    rows.origins = [(str(path), None) for path in paths] if all(paths) else rows.origins
    for step in _STEPS:
        step(rows, recipe, files)
    if not recipe.needs_parquet:
        report_formulas(rows, files.log)
    derived, findings = _written(rows, recipe, path, reading), list[Finding]()
    if column := reading.split_column:  # the file is ours, so the column goes into it
        assigned = with_splits(derived.table, reading, files.store.open)
        rows.add(column, [split for (split,) in assigned.tuples([column])], pa.string())
        plain = replace(reading, split_column=None, split_where={}, split_lists={}, split_key=None)
        derived, findings = _written(rows, recipe, path, plain), assigned.findings
    table = replace(derived.table, findings=findings or derived.table.findings)
    return derived._replace(table=table, origins=rows.origins)


def _first_columns(recipe: DeriveSpec, files: Files) -> Rows | None:
    if recipe.runs:
        return rows_of_runs(recipe, files)
    if recipe.is_of_episodes:
        return rows_of_episodes(recipe, files)
    return rows_of_images(recipe, files) if recipe.is_of_images else rows_of_files(recipe, files)


def _written(rows: Rows, recipe: DeriveSpec, path: str, reading: Reading) -> Derived:
    """The table as it will be read from its file."""
    if recipe.needs_parquet:
        columns = {name: _array(rows, name) for name in rows.names}
        buffer = io.BytesIO()
        plain = Table.of(path, columns)
        write_parquet(replace(plain, schema=plain.schema.with_metadata(rows.metadata or {})), buffer)
        content = buffer.getvalue()
    else:
        content = csv_bytes(rows.names, ([record.get(name) for name in rows.names] for record in rows.records))
    table = read_table(lambda _: io.BytesIO(content), [path], replace(reading, guesses=False))
    return Derived(table, reading, (table.stored or table) if recipe.needs_parquet else content)


def _array(rows: Rows, name: str) -> pa.Array:
    if name in rows.arrays:
        return rows.arrays[name]
    values, kind = rows.column(name), rows.types.get(name)
    if kind == pa.int64():  # the digits of a path are text so far
        values = [None if value is None else int(value) for value in values]
    return array_of(values) if kind is None else pa.array(values, kind)
