"""Reads a table of any format, in one file or several."""

import csv
import io
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np

from ..findings import Finding, Unreadable
from ..formats.registry import table_format
from ..model import Json, RecordSet
from ..store.base import LFS_POINTER, Store
from ..text import spelling
from .column_types import ColumnTyper
from .delimited import read_delimited
from .grid import Grid
from .json_records import read_json_records
from .table import Cells, Place, Table, inline_table
from .workbook import read_workbook

_GRID_READERS = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "json": read_json_records,
    "jsonl": read_json_records,
    "xlsx": read_workbook,
}


def read_table(open_file: Callable[[str], BinaryIO], paths: Sequence[str], options: Json) -> Table:
    """Raises Unreadable where no table can be had. Lesser faults are in the table's findings."""
    for path in paths:
        with open_file(path) as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise Unreadable(Finding("lfs-pointer", "It is a Git LFS pointer, not the data.", path))
    if (table_format(paths[0]) or options.get("format")) == "parquet":
        from .parquet import read_parquet

        return read_parquet(open_file, paths, options)
    grids = []
    for path in paths:
        with open_file(path) as file:
            content = file.read()
        grids.append(_GRID_READERS.get(table_format(path) or "", read_delimited)(path, content, options))
        _respell_headers(path, grids[-1], options.get("columns", {}))
    grid, place = _stacked(paths, grids, options)
    typer = ColumnTyper(grid, options, place)
    cells = {name: typer.typed(name, raw) for name, raw in zip(grid.names, grid.columns, strict=True)}
    trouble = grid.quirks + typer.trouble
    return Table(paths[0], grid.names, cells, grid.rows, place, grid.findings + typer.findings, trouble)


def _respell_headers(path: str, grid: Grid, declared: Json) -> None:
    """A header that differs from a declared column only in case takes the declared spelling."""
    for name in declared:
        header = spelling(name, grid.names)
        if header is not None and header not in declared:
            grid.findings.append(Finding("table-tidied", f"`{header}` is read as `{name}`.", path))
            grid.quirks.append(f"it spells `{name}` in another case")
            if header in grid.strings:
                grid.strings.add(name)
            grid.names[grid.names.index(header)] = str(name)


def _stacked(paths: Sequence[str], grids: list[Grid], options: Json) -> tuple[Grid, Callable[[int], Place]]:
    first = grids[0]
    starts = [0, *accumulate(grid.rows for grid in grids)]
    lines = [grid.line for grid in grids]

    def place(row: int) -> Place:
        part = bisect_right(starts, row) - 1
        return paths[part], lines[part](row - starts[part])

    if len(grids) == 1 and "split_of" not in options:
        return first, place
    for path, grid in zip(paths, grids, strict=True):
        if odd := set(grid.names) ^ set(first.names):
            message = f"Its columns differ from those of {paths[0]}, in `{min(odd)}`."
            raise Unreadable(Finding("unreadable-table", message, path))
    columns = [Cells.joined([grid.columns[grid.names.index(name)] for grid in grids]) for name in first.names]
    findings = [finding for grid in grids for finding in grid.findings]
    whole = Grid(first.names, columns, first.line, findings, ["it is in several files"], first.separator, first.strings)
    if "split_of" in options and options["split_column"] not in whole.names:
        whole.names = [*whole.names, options["split_column"]]
        parts = np.repeat(np.arange(len(paths)), np.diff(starts))
        whole.columns.append(Cells(parts, [options["split_of"][path] for path in paths]))
    return whole, place


def options_for(record_set: RecordSet) -> Json:
    """The record set's reading options, with each column held to its published type."""
    columns = dict(record_set.options.get("columns", {}))
    for field in record_set.fields:
        if field.header is not None and field.dtype and not field.shape:
            columns[field.header] = {**columns.get(field.header, {}), "type": field.dtype}
    return {**record_set.options, "columns": columns}


def read_record_set(store: Store, record_set: RecordSet) -> Table:
    if record_set.inline is not None:
        return inline_table(record_set.name, record_set.inline)
    store.prefetch(record_set.paths)
    return read_table(store.open, record_set.paths, options_for(record_set))


def read_split_file(store: Store, record_set: RecordSet, path: str) -> Table:
    return read_table(store.open, [path], options_for(record_set))


def csv_bytes(names: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """A plain CSV with LF line ends."""
    lines: list[str] = []
    # The csv module quotes a carriage return only if its own line ends hold one.
    sink = io.StringIO()
    writer = csv.writer(sink, lineterminator="\r\n")
    for row in (names, *rows):
        writer.writerow(row)
        lines.append(sink.getvalue()[:-2] + "\n")
        sink.seek(0)
        sink.truncate()
    return "".join(lines).encode()
