"""Writes a table as Parquet. Arrays are built from buffers: `pyarrow.array` would import pandas, which is slow."""

import json
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .table import Cells, Table

_NUMPY_TYPES = {"integer": np.int64, "float": np.float64}
_MICROSECOND = timedelta(microseconds=1)


def arrow_column(cells: Cells) -> Any:
    is_present = np.fromiter((value is not None for value in cells.values), bool, len(cells.values))
    present = [value for value in cells.values if value is not None]
    if cells.type == "text":
        encoded = list(map(str.encode, present))
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        values = _array(pa.large_string(), len(present), offsets, b"".join(encoded))
    elif cells.type == "boolean":
        values = _array(pa.bool_(), len(present), np.packbits(np.array(present, bool), bitorder="little"))
    elif cells.type in _NUMPY_TYPES:
        numbers = np.array(
            present,
            np.uint64 if cells.type == "integer" and max(present, default=0) >= 2**63 else _NUMPY_TYPES[cells.type],
        )
        values = _array(pa.from_numpy_dtype(numbers.dtype), len(present), numbers)
    elif cells.type == "datetime" or (present and isinstance(present[0], datetime)):
        zone = UTC if present and present[0].tzinfo else None
        epoch = datetime(1970, 1, 1, tzinfo=zone)
        ticks = np.array([(moment - epoch) // _MICROSECOND for moment in present], np.int64)
        values = _array(pa.timestamp("us", zone and "UTC"), len(present), ticks)
    else:
        days = np.array([(day - date(1970, 1, 1)).days for day in present], np.int32)
        values = _array(pa.date32(), len(present), days)
    return values.take(_indices((np.cumsum(is_present) - 1)[cells.codes], is_present[cells.codes]))


def _array(kind: Any, length: int, *buffers: Any) -> Any:
    return pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)])


def _indices(rows: np.ndarray, is_valid: np.ndarray | None = None) -> Any:
    validity = None if is_valid is None else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.Array.from_buffers(pa.int64(), len(rows), [validity, pa.py_buffer(np.ascontiguousarray(rows, np.int64))])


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
