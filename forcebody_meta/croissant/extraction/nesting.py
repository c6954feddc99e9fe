"""A field with `subField`: a struct of its parts or, if it is an array, a list of such structs."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.data.tables.columns import is_list

from .derived import Derived


def struct_of(parts: Mapping[str, Derived], depth: int) -> Derived:
    names = list(parts)

    def compute(start: int, batch: pa.RecordBatch) -> pa.Array:
        return _zipped(names, [part.compute(start, batch) for part in parts.values()], depth)

    kind = _zipped(names, [pa.array([], part.type) for part in parts.values()], depth).type
    needs = tuple(need for part in parts.values() for need in part.needs)
    return Derived(kind, compute, needs, any(part.is_heavy for part in parts.values()))


def _zipped(names: list[str], arrays: list[Any], depth: int) -> pa.Array:
    """Parts that are lists pair up item by item, and the shorter are filled with missing values."""
    if not depth or not all(is_list(array.type) for array in arrays):
        return pa.StructArray.from_arrays(arrays, names)
    lengths = [pc.list_value_length(array).fill_null(0).to_numpy() for array in arrays]
    longest = np.max(lengths, axis=0)
    items = [
        a.flatten() if (length == longest).all() else _padded(a, longest)
        for a, length in zip(arrays, lengths, strict=True)
    ]
    is_absent = np.all([array.is_null().to_numpy(zero_copy_only=False) for array in arrays], axis=0)
    offsets = np.cumsum([0, *longest], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, _zipped(names, items, depth - 1), mask=pa.array(is_absent, pa.bool_()))  # type: ignore[call-overload]


def _padded(array: pa.ListArray, lengths: np.ndarray) -> pa.Array:
    rows = zip(array.to_pylist(), lengths.tolist(), strict=True)
    return pa.array([item for row, n in rows for item, _ in zip_longest(row or (), range(n))], array.type.value_type)
