"""Rows that are equal in some columns, found from eight bytes a row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.table import Table

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MISSING = np.uint64(0xD6E8FEB86659FD93)


def cell_digests(array: Any) -> np.ndarray:
    """Of an embedded file, such as an image, only the bytes count and not its name."""
    kind = array.type
    if pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0 and not array.field("bytes").null_count:
        return cell_digests(array.field("bytes"))
    if pa.types.is_floating(kind):
        digests = (array.cast(pa.float64()).fill_null(0).to_numpy() + 0.0).view(np.uint64)
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        digests = array.cast(pa.uint64(), safe=False).fill_null(0).to_numpy()
    elif pa.types.is_nested(kind):
        digests = np.array([xxh3_64_intdigest(ascii(value).encode()) for value in array.to_pylist()], np.uint64)
    else:
        encoded = pc.dictionary_encode(array, null_encoding="encode")
        is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
        values = (encoded.dictionary if is_bytes else _as_bytes(encoded.dictionary)).fill_null(b"").to_pylist()
        digests = np.array(list(map(xxh3_64_intdigest, values)), np.uint64)[encoded.indices.to_numpy()]
    return np.where(missing_in(array).to_numpy(zero_copy_only=False), _MISSING, digests)


def _as_bytes(array: Any) -> Any:
    return array.cast(pa.large_string()).cast(pa.large_binary())


def row_digests(table: Table, names: Sequence[str], change: Callable[[Any], Any] = lambda array: array) -> np.ndarray:
    """`change` is applied to each column first."""
    digests = np.zeros(table.rows, np.uint64)
    for start, batch in table.numbered(names):
        own = digests[start : start + len(batch)]
        for array in batch.columns:
            own ^= cell_digests(change(array))
            for _ in range(2):
                own *= _ODD_MULTIPLIER
                own ^= own >> np.uint64(32)
    return digests


def first_equal(digests: np.ndarray) -> np.ndarray:
    """For each row, the first row with its digest."""
    table = Table.of("", {"digest": pa.array(digests.view(np.int64))})
    return queries.matches(table, "digest", table)
