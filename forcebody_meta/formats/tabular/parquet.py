"""One Parquet file: its footer, and batches of chosen columns and row groups."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable

from .arrow_types import not_supported, require_expressible, require_known_types
from .text_stream import too_expansive

_VARIANT = re.compile(r"not (yet )?(support|implement)|unsupported|encrypt", re.IGNORECASE)
_BATCH_BYTES = 8 * limits.MIB
_MOST_BATCH_ROWS = 1 << 16
_NANOSECONDS_END_MS = 2**63 // 10**6


@dataclass(frozen=True)
class Footer:
    schema: Any
    group_rows: tuple[int, ...]  # these are trusted: some writers leave the file's own count at 0
    nulls: dict[str, bool]  # whether it has any, for the columns whose statistics say
    has_int96: bool


@contextmanager
def _opened(path: str, file: BinaryIO, int96_unit: str, column: str | None = None) -> Iterator[Any]:
    import pyarrow.parquet as pq  # late: every build imports this module, and many read no Parquet

    try:
        yield pq.ParquetFile(file, buffer_size=limits.MIB, pre_buffer=False, coerce_int96_timestamp_unit=int96_unit)
    except (pa.ArrowException, OSError, ValueError) as error:
        said = " ".join(str(error).split())
        if isinstance(error, pa.ArrowNotImplementedError) or _VARIANT.search(said):
            message = f"Its variant of Parquet is not supported: {said}"
            raise not_supported(path, message, "Save it again.", column) from None
        message = f"It is no readable Parquet file: {said}"
        raise Unreadable(Finding("unreadable-table", message, path, field=column)) from None


def has_far_int96(path: str, file: BinaryIO) -> bool:
    """Whether a timestamp of Spark or Impala lies outside 1677 to 2262, where Arrow's nanoseconds wrap around."""
    with _opened(path, file, "ms") as parquet:
        for leaf in (leaf.path for leaf in parquet.schema if leaf.physical_type == "INT96"):
            for batch in parquet.iter_batches(columns=[leaf], use_threads=False):
                if any(abs(end or 0) >= _NANOSECONDS_END_MS for end in _extremes(batch.column(0))):
                    return True
    return False


def _extremes(array: Any) -> list[int | None]:
    if pa.types.is_struct(array.type):
        return [end for child in array.flatten() for end in _extremes(child)]
    if pa.types.is_nested(array.type):
        return _extremes(array.values)
    return list(pc.min_max(array.cast(pa.int64())).as_py().values()) if pa.types.is_timestamp(array.type) else []


def footer(path: str, file: BinaryIO, int96_unit: str = "ns") -> Footer:
    most = limits.expansion(file.seek(0, 2))
    with _opened(path, file, int96_unit) as parquet:
        schema = parquet.schema_arrow
        has_int96 = any(leaf.physical_type == "INT96" for leaf in parquet.schema)
        groups = [parquet.metadata.row_group(i) for i in range(parquet.metadata.num_row_groups)]
        nulls: dict[str, list[int | None]] = {}
        for chunk in (group.column(i) for group in groups for i in range(group.num_columns)):
            known = chunk.is_stats_set and chunk.statistics.has_null_count
            nulls.setdefault(chunk.path_in_schema, []).append(chunk.statistics.null_count if known else None)
    require_known_types(path, schema)
    if len(set(schema.names)) < len(schema.names):
        raise Unreadable(Finding("duplicate-header", "Two columns have one name.", path))
    if len(schema) > limits.TABLE_COLUMNS:
        raise Unreadable(Finding("limit-exceeded", f"It has more than {limits.TABLE_COLUMNS:,} columns.", path))
    rows = tuple(group.num_rows for group in groups)
    plain = sum(not pa.types.is_nested(kind) for kind in schema.types)
    if max(sum(group.total_byte_size for group in groups), 4 * sum(rows) * plain) > most:
        raise too_expansive(path, most)
    has_nulls = {name: any(counts) for name, counts in nulls.items() if None not in counts}
    # A leaf counts the nulls above it too, so one without any vouches for its nested column.
    nested = [own.name for own in schema if pa.types.is_nested(own.type)]
    vouched = [n for n in nested if any(leaf.startswith(f"{n}.") and not has for leaf, has in has_nulls.items())]
    return Footer(schema, rows, has_nulls | dict.fromkeys(vouched, False), has_int96)


def batches(
    path: str, file: BinaryIO, names: Sequence[str], groups: Sequence[int], int96_unit: str = "ns"
) -> Iterator[tuple[int, int, Any]]:
    """The rows of these row groups: each batch with its group, and the number of its first row in that."""
    with _opened(path, file, int96_unit, names[0] if len(names) == 1 else None) as parquet:
        for number in groups:
            group = parquet.metadata.row_group(number)
            # Repeated values take next to nothing in the file, and at least a word each in memory.
            size = max(group.total_byte_size, 8 * sum(group.column(i).num_values for i in range(group.num_columns)), 1)
            rows = min(max(_BATCH_BYTES * group.num_rows // size, 1), _MOST_BATCH_ROWS)
            read = 0
            for batch in parquet.iter_batches(rows, [number], list(names), use_threads=False):
                require_expressible(path, batch, pa.types.is_duration)  # the survey reports dates
                yield number, read, batch
                read += len(batch)
            if read != group.num_rows:
                raise ValueError(f"a row group has {read:,} rows, and the footer says {group.num_rows:,}")
