"""Writes batches of records as numbered Parquet files."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from forcebody_meta.data.tables.writing import ParquetSink, batch_bytes

_ROW_GROUP_BYTES = 8 * 10**6


def write_shards(folder: Path, pattern: str, schema: Any, batches: Iterable[Any], shard_bytes: int) -> None:
    """The `*` of the pattern becomes each shard's number."""
    paths = (folder / pattern.replace("*", f"{number:05d}") for number in count())
    group_bytes, sink = min(_ROW_GROUP_BYTES, shard_bytes), None
    try:
        for batch in batches:
            step = max(len(batch) * group_bytes // max(batch_bytes(batch), 1), 1)
            for at in range(0, len(batch), step):
                sink = sink or ParquetSink(next(paths), schema, group_bytes)
                sink.add(batch.slice(at, step))
                if sink.bytes >= shard_bytes:
                    sink.close()
                    sink = None
    finally:
        if sink:
            sink.close()
