"""A table as the bytes of a Parquet file."""

import io
import tempfile
from pathlib import Path

import numpy as np

from .stock_forms import stock_table
from .table import Table
from .writing import has_rows_of, write_parquet


def parquet_bytes(table: Table, rows: np.ndarray | None = None, existing: bytes | None = None) -> bytes:
    """An `existing` file of equal content is kept, as the bytes name pyarrow's version."""
    table = stock_table(table if rows is None else table.at(rows))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "old").write_bytes(existing or b"")
        if existing and has_rows_of(Path(folder) / "old", table):
            return existing
    write_parquet(table, sink := io.BytesIO())
    return sink.getvalue()
