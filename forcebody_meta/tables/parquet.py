"""Reads Parquet, in one file or many."""

import json
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .. import limits
from ..findings import Finding, Unreadable
from ..model import Json
from .decoding import too_expansive
from .table import Cells, Nested, Table

Opener = Callable[[str], BinaryIO]

_NESTED_BATCH_ROWS = 32


def read_parquet(open_file: Opener, paths: Sequence[str], options: Json) -> Table:
    parts = [_read_part(open_file, path) for path in paths]
    schema = parts[0][0]
    for path, (other, _, _) in zip(paths, parts, strict=True):
        if {f.name: _kind(f.type) for f in other} != {f.name: _kind(f.type) for f in schema}:
            raise Unreadable(Finding("unreadable-table", f"Its columns differ from those of {paths[0]}.", path))
    sizes = [rows for _, _, rows in parts]
    ends = list(accumulate(sizes))
    cells = {name: Cells.joined([columns[name] for _, columns, _ in parts]) for name in parts[0][1]}
    table = Table(paths[0], list(schema.names), cells, ends[-1], lambda row: (paths[bisect_right(ends, row)], None))
    table.nested = {f.name: Nested(*_kind(f.type)) for f in schema if f.name not in cells}
    table.read_nested = partial(_stream, open_file, tuple(paths))

    for name, values in _partition_columns(paths, options).items():
        if name not in table.names:
            is_whole = all(v is None or (v.isdecimal() and str(int(v)) == v) for v in values)
            typed = [v and int(v) for v in values] if is_whole else values
            table.names.append(name)
            cells[name] = Cells(np.repeat(np.arange(len(paths)), sizes), typed, "integer" if is_whole else "text")
            table.stock_trouble.append(f"`{name}` is held in the names of its files")
    stored_by_pandas = b'"Int64"' in (schema.metadata or {}).get(b"pandas", b"")
    for f in schema:
        if f.name in cells and _is_respelt(f.type):
            table.stock_trouble.append(f"`{f.name}` has the type {f.type}, which it cannot cast")
        elif f.name in cells and cells[f.name].type == "integer" and None in cells[f.name].values:
            if not stored_by_pandas and any(v is not None and abs(v) > 2**53 for v in cells[f.name].values):
                table.stock_trouble.append(f"`{f.name}` has large integers beside blanks, which it would round")
    return table


def _read_part(open_file: Opener, path: str) -> tuple[Any, dict[str, Cells], int]:
    with open_file(path) as file:
        most = limits.expansion(file.seek(0, 2))
        try:
            parquet = pq.ParquetFile(file)
            schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
            if len(set(schema.names)) < len(schema.names):
                raise Unreadable(Finding("duplicate-header", "Two columns have one name.", path))
            flat = [f.name for f in schema if _kind(f.type)[0] != "binary" and not _kind(f.type)[1]]
            groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
            if max(sum(group.total_byte_size for group in groups), 4 * rows * len(flat)) > most:
                raise too_expansive(path, most)
            columns = {name: _cells(parquet.read([name], use_threads=False)[name]) for name in flat}
        except (pa.ArrowException, OSError, ValueError) as error:
            raise Unreadable(Finding("unreadable-table", f"It is no readable Parquet file: {error}", path)) from None
    return schema, columns, rows


def _kind(arrow: Any) -> tuple[str, int]:
    """Our name for the type of the items, and how many lists deep they lie."""
    types = pa.types
    if types.is_list(arrow) or types.is_large_list(arrow) or types.is_fixed_size_list(arrow):
        kind, depth = _kind(arrow.value_type)
        return ("text", 0) if _is_respelt(arrow) else (kind, depth + 1)
    if types.is_dictionary(arrow):
        return _kind(arrow.value_type)
    tests = {
        "integer": types.is_integer(arrow),
        "float": types.is_floating(arrow) or types.is_decimal(arrow),
        "boolean": types.is_boolean(arrow),
        "date": types.is_date(arrow),
        "datetime": types.is_timestamp(arrow),
        "binary": types.is_binary(arrow) or types.is_large_binary(arrow) or types.is_fixed_size_binary(arrow),
    }
    return next((kind for kind, applies in tests.items() if applies), "text"), 0


def _is_respelt(arrow: Any) -> bool:
    """Whether values of this type, such as structs and times of day, are read as text."""
    if hasattr(arrow, "value_type"):
        return _is_respelt(arrow.value_type)
    is_text = pa.types.is_string(arrow) or pa.types.is_large_string(arrow) or pa.types.is_null(arrow)
    return not is_text and _kind(arrow)[0] == "text"


def _cells(column: Any) -> Cells:
    kind, _ = _kind(column.type)
    if _is_respelt(column.type):
        to_json = partial(json.dumps, ensure_ascii=False, default=str)
        return Cells.of(
            v if v is None else to_json(v) if isinstance(v, dict | list) else str(v) for v in column.to_pylist()
        )
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type) or not len(column):
        return Cells.of([None] * len(column), kind)
    cells = Cells.from_arrow(column.cast(pa.float64()) if kind == "float" else column, kind)
    if kind == "float":
        return Cells(cells.codes, [None if v is None or math.isnan(v) else v for v in cells.values], kind)
    return cells


def _partition_columns(paths: Sequence[str], options: Json) -> dict[str, list[Any]]:
    """For each `name=value` folder, and for the split where files stand for splits, one value a file."""
    found = [dict(part.split("=", 1) for part in path.split("/")[:-1] if "=" in part) for path in paths]
    columns: dict[str, list[Any]] = {
        name: [None if (v := f.get(name)) in (None, "__HIVE_DEFAULT_PARTITION__") else unquote(v) for f in found]
        for name in found[0]
    }
    if "split_of" in options:
        columns[options["split_column"]] = [options["split_of"][path] for path in paths]
    return columns


def _stream(open_file: Opener, paths: Sequence[str], name: str, start: int) -> Iterator[Any]:
    for path in paths:
        with open_file(path) as file:
            parquet = pq.ParquetFile(file)
            for group in range(parquet.metadata.num_row_groups):
                rows = parquet.metadata.row_group(group).num_rows
                if start >= rows:
                    start -= rows
                    continue
                for batch in parquet.iter_batches(_NESTED_BATCH_ROWS, [group], [name], use_threads=False):
                    yield from batch.column(0)[start:]
                    start = max(start - len(batch), 0)
