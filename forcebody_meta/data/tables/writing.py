"""Writes tables, a batch at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.reading import Reading

from .answers import Answers
from .columns import missing_in
from .table import Table, aligned

_ROW_GROUP_BYTES = 16 * MIB
_NULLABLE_IN_PANDAS = {pa.int64(): "Int64", pa.uint64(): "UInt64"}


def csv_lines(names: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """A plain CSV with LF line ends."""
    # The csv module quotes a carriage return only if its own line ends hold one.
    sink = io.StringIO()
    writer = csv.writer(sink, lineterminator="\r\n")
    for part in ([names], rows):
        for row in part:
            writer.writerow(row)
            yield (sink.getvalue()[:-2] + "\n").encode()
            sink.seek(0)
            sink.truncate()


def csv_bytes(names: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    return b"".join(csv_lines(names, rows))


def for_pandas(schema: pa.Schema) -> Any:
    """With the metadata that makes pandas keep integers exact beside blanks, in place of any that pandas wrote."""
    nullable = [
        {"name": f.name, "field_name": f.name, "pandas_type": str(f.type), "numpy_type": kind, "metadata": None}
        for f in schema
        if (kind := _NULLABLE_IN_PANDAS.get(f.type))
    ]
    own = {b"pandas": json.dumps({"index_columns": [], "column_indexes": [], "columns": nullable})} if nullable else {}
    return schema.with_metadata({k: v for k, v in (schema.metadata or {}).items() if k != b"pandas"} | own)


class ParquetSink:
    """Gathers batches into row groups of a size that a reader can afford."""

    def __init__(self, target: Path | BinaryIO, schema: pa.Schema, group_bytes: int = _ROW_GROUP_BYTES) -> None:
        import pyarrow.parquet as pq

        self.schema, self.group_bytes = for_pandas(schema), group_bytes
        self._writer = pq.ParquetWriter(target, self.schema, compression="zstd", write_statistics=False)
        self._pending: list[Any] = []
        self._pending_bytes = self.bytes = 0  # as they are in memory

    def add(self, batch: pa.RecordBatch) -> None:
        self._pending.append(pa.RecordBatch.from_arrays(batch.columns, schema=self.schema))
        size = batch_bytes(batch)
        self._pending_bytes, self.bytes = self._pending_bytes + size, self.bytes + size
        if self._pending_bytes >= self.group_bytes:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(pa.Table.from_batches(self._pending, self.schema))
        self._pending, self._pending_bytes = [], 0

    def close(self) -> None:
        try:
            self._flush()
        finally:
            self._writer.close()


def batch_bytes(batch: pa.RecordBatch) -> int:
    try:
        return batch.nbytes
    except pa.ArrowException:  # it cannot measure a slice of every type
        return batch.get_total_buffer_size()


def write_parquet(table: Table, target: Path | BinaryIO) -> None:
    """For an exact copy of a Parquet table, pass `table.stored or table`."""
    sink = ParquetSink(target, table.schema)
    try:
        for batch in table.batches():
            sink.add(batch)
    finally:
        sink.close()


def has_rows_of(path: Path, table: Table) -> bool:
    """Whether a Parquet file has just the table's values, whatever wrote it and however wide its types are."""
    from .parquet_tables import parquet_table

    try:
        kept = parquet_table(lambda _: path.open("rb"), [path.name], Reading(), Answers(), with_survey=False)
        kinds = [
            [(name, c.type, c.depth) for name, c in t.columns.items() if name not in table.declared]
            for t in (kept, table)
        ]
        if (kept.rows, kept.names, kinds[0]) != (table.rows, table.names, kinds[1]):
            return False
        noted = [(schema.metadata or {}).get(b"huggingface") for schema in (kept.file_schema, table.schema) if schema]
        if noted[-1] and noted[0] != noted[-1]:  # such as the names of its classes
            return False
        return all(
            _are_equal(theirs.cast(ours.type), ours) and _are_equal(ours.cast(theirs.type), theirs)
            for old, new in aligned([kept.batches(), table.batches()])
            for theirs, ours in zip(old.columns, new.columns, strict=True)
        )
    except (Unreadable, pa.ArrowException):
        return False


def _are_equal(one: Any, other: Any) -> bool:
    """Arrow holds that NaN differs from itself."""
    if one.equals(other):
        return True
    if pa.types.is_floating(one.type):
        return pc.if_else(missing_in(one), None, one).equals(pc.if_else(missing_in(other), None, other))
    return pa.types.is_nested(one.type) and ascii(one.to_pylist()) == ascii(other.to_pylist())
