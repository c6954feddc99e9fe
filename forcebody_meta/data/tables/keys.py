"""Some columns of a table as a key, in a form that NumPy and DuckDB compare alike and exactly."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.limits import MIB

from .columns import by_value, column_of, missing_in
from .table import Table

_MOST_ROWS_IN_MEMORY = 1_000_000
_MOST_BYTES_IN_MEMORY = 48 * MIB


def as_text(array: pa.Array) -> pa.Array:
    """Each value as Python prints it."""
    is_alike = column_of("", array.type).type in ("text", "integer") or array.type == pa.date32()
    return array.cast(pa.string()) if is_alike else by_value(str, pa.string())(array)


def _as_number(array: pa.Array) -> Any:
    """Text, so that 2 equals 2.0, and 2**53 + 1 does not equal 2.0**53."""
    if pa.types.is_integer(array.type):
        return as_text(array)

    def spelt(number: Any) -> str | None:
        is_whole = math.isfinite(number) and number == int(number)
        return None if math.isnan(number) else str(int(number) if is_whole else float(number))

    return by_value(spelt, pa.string())(array)


def _digests(array: pa.Array) -> Any:
    spelt = (value if value is None else ascii(value).encode() for value in array.to_pylist())
    return pa.array([text and hashlib.sha256(text).digest()[:16] for text in spelt], pa.binary())


def _comparable(array: pa.Array, other: Any) -> Any:
    """`other` is the type of the column that it is to be compared with."""
    ours, theirs = column_of("", array.type), column_of("", other)
    if not ours.is_flat or not theirs.is_flat:
        return _digests(array)
    if ours.type == theirs.type == "float":
        return pc.if_else(missing_in(array), None, pc.add(array.cast(pa.float64()), 0.0))  # without -0.0
    if ours.type == theirs.type == "integer" and pa.uint64() not in (array.type, other):
        return array.cast(pa.int64())
    if array.type == other and ours.type in ("integer", "boolean"):
        return array
    if array.type == other and pa.types.is_temporal(other):
        return array.view(pa.int64() if other.bit_width == 64 else pa.int32())
    return _as_number(array) if {ours.type, theirs.type} <= {"integer", "float", "decimal"} else as_text(array)


@dataclass
class Key:
    table: Table
    names: Sequence[str]
    against: Sequence[pa.DataType]  # the types of the key that it is compared with
    with_missing: bool  # whether a missing value is a value like any other; if not, its row is left out

    @classmethod
    def of(cls, table: Table, names: Sequence[str], with_missing: bool = False) -> "Key":
        return cls(table, names, types_of(table, names), with_missing)

    @cached_property
    def schema(self) -> pa.Schema:
        type_pairs = zip(types_of(self.table, self.names), self.against, strict=True)
        kinds = {f"k{n}": _comparable(pa.nulls(0, kind), other).type for n, (kind, other) in enumerate(type_pairs)}
        return pa.schema({"row": pa.int64(), **kinds})

    def batches(self) -> Iterator[pa.RecordBatch]:
        for start, batch in self.table.numbered(self.names):
            columns = [_comparable(batch.column(n), other) for n, other in zip(self.names, self.against, strict=True)]
            keyed = pa.RecordBatch.from_arrays([np.arange(start, start + len(batch)), *columns], schema=self.schema)  # type: ignore[list-item]
            yield keyed.drop_null() if not self.with_missing and any(c.null_count for c in columns) else keyed

    def in_memory(self) -> pa.Table | None:
        """An Arrow table, or None if there is too much for that."""
        if self.table.rows > _MOST_ROWS_IN_MEMORY:
            return None
        kept, size = [], 0
        for batch in self.batches():
            kept.append(batch)
            size += batch.nbytes
            if size > _MOST_BYTES_IN_MEMORY:
                return None
        return pa.Table.from_batches(kept, self.schema)


def types_of(table: Table, names: Sequence[str]) -> list[Any]:
    return [table.schema.field(name).type for name in names]


def identities(keyed: pa.Table) -> np.ndarray:
    """For each row of a key in memory a number, equal where the keys are. They count up from 0, by first row."""
    codes = np.zeros(len(keyed), np.int64)
    for number, column in enumerate(keyed.columns[1:]):
        column_codes = _codes(column.combine_chunks())
        codes = _codes(pa.array(codes * len(keyed) + column_codes)) if number else column_codes
    return codes


def _codes(array: pa.Array) -> np.ndarray:
    return pc.dictionary_encode(array, null_encoding="encode").indices.to_numpy().astype(np.int64)


def firsts_of(codes: np.ndarray) -> np.ndarray:
    """The position at which each number of `identities` first occurs."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
