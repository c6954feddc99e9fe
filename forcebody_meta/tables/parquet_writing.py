"""Writes a table as Parquet. Arrays are built from buffers: `pyarrow.array` would import pandas, which is slow."""

import json
from datetime import UTC, date, datetime
from itertools import repeat
from operator import attrgetter, is_, sub
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .table import Cells, Table

_FILLERS = {"text": "", "date": date.min, "datetime": datetime.min}


def arrow_column(cells: Cells) -> Any:
    values, validity = cells.values, None
    first = next((value for value in values if value is not None), None)
    if any(is_missing := list(map(is_, values, repeat(None)))):
        validity = pa.py_buffer(np.packbits(~np.array(is_missing), bitorder="little"))
        filler = _FILLERS.get(cells.type, 0) if first is None else first
        values = [filler if value is None else value for value in values]
    kind, *buffers = _buffers(values, "datetime" if isinstance(first, datetime) else cells.type)
    distinct = pa.Array.from_buffers(kind, len(values), [validity, *map(pa.py_buffer, buffers)])
    return distinct.take(_indices(cells.codes))


def _buffers(values: list[Any], kind: str) -> tuple[Any, ...]:
    """The Arrow type, then its buffers."""
    if kind == "text":
        encoded = list(map(str.encode, values))
        return pa.large_string(), np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded)
    if kind == "boolean":
        return pa.bool_(), np.packbits(np.array(values, bool), bitorder="little")
    if kind == "date":
        return pa.date32(), np.array(list(map(date.toordinal, values)), np.int32) - date(1970, 1, 1).toordinal()
    if kind == "datetime":
        zone = UTC if values and values[0].tzinfo else None
        spans = list(map(sub, values, repeat(datetime(1970, 1, 1, tzinfo=zone))))
        days, seconds, micro = (
            np.fromiter(map(attrgetter(p), spans), np.int64) for p in ("days", "seconds", "microseconds")
        )
        return pa.timestamp("us", zone and "UTC"), (days * 86_400 + seconds) * 10**6 + micro
    numbers = np.array(
        values, np.float64 if kind == "float" else np.uint64 if max(values, default=0) >= 2**63 else np.int64
    )
    return pa.from_numpy_dtype(numbers.dtype), numbers


def _indices(rows: np.ndarray) -> Any:
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(rows.dtype), len(rows), [None, pa.py_buffer(np.ascontiguousarray(rows))]
    )


def arrow_table(columns: dict[str, Any]) -> Any:
    """With the metadata that makes pandas keep integers exact beside blanks."""
    nullable = [
        {"name": name, "field_name": name, "pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
        for name, column in columns.items()
        if column.type == pa.int64()
    ]
    for_pandas = {"index_columns": [], "column_indexes": [], "columns": nullable}
    return pa.Table.from_arrays(
        list(columns.values()), list(columns), metadata={"pandas": json.dumps(for_pandas)} if nullable else None
    )


def parquet_bytes(table: Table, rows: np.ndarray | None = None, existing: bytes | None = None) -> bytes:
    """The table as Parquet. An `existing` file of equal content is kept, as the bytes name pyarrow's version."""
    columns = {}
    for name in table.names:
        column = arrow_column(table.cells[name]) if name in table.cells else _nested_column(table, name)
        columns[name] = column if rows is None else column.take(_indices(rows))
    arrow = arrow_table(columns)
    sink = pa.BufferOutputStream()
    pq.write_table(arrow, sink, compression="zstd", write_statistics=False)
    content = sink.getvalue().to_pybytes()
    return existing if existing and existing != content and _holds(existing, arrow) else content


def _nested_column(table: Table, name: str) -> Any:
    assert table.read_nested
    scalars = list(table.read_nested(name, 0))
    return pa.array([scalar.as_py() for scalar in scalars], scalars[0].type if scalars else pa.null())


def _holds(content: bytes, arrow: Any) -> bool:
    try:
        parquet = pq.ParquetFile(pa.BufferReader(content))
        return parquet.metadata.num_rows == arrow.num_rows and parquet.read().equals(arrow)
    except (pa.ArrowException, OSError):
        return False
