"""A column's values as the Python objects that records have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.data.tables.columns import changed, column_of, is_list, leaves
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import Damaged

Convert = Callable[[pa.Array], list[Any]]

_NUMERIC = ("integer", "float", "boolean")


def converter(table: Table, name: str, *, all_lists: bool, numeric_lists: bool) -> Convert:
    """`all_lists` and `numeric_lists` say which regular lists become arrays."""
    column = table.columns[name]
    if column.depth and column.type != "struct" and all_lists:
        return _arrays
    stored = table.stored and table.stored.schema.field(name).type
    if isinstance(stored, pa.FixedShapeTensorType):
        return partial(_tensors, stored)
    if column.depth and column.type in _NUMERIC and numeric_lists:
        return _whole_arrays
    return _flat if column.is_flat else _nested


def _flat(array: pa.Array) -> list[Any]:
    return _with_iso_text(array).to_pylist() if pa.types.is_temporal(array.type) else array.to_pylist()


def _nested(array: pa.Array) -> list[Any]:
    spelt = changed(array, lambda part: _with_iso_text(part) if pa.types.is_temporal(part.type) else None)
    if "map<" not in str(array.type):
        return spelt.to_pylist()
    try:
        return spelt.to_pylist(maps_as_pydicts="strict")
    except (KeyError, TypeError):  # a dict would lose a key that occurs twice
        return spelt.to_pylist()


def _with_iso_text(array: pa.Array) -> pa.Array:
    if pa.types.is_duration(array.type):
        return array
    if pa.types.is_date32(array.type) or array.type == pa.time64("ns"):  # Python's times have no nanoseconds
        return array.cast(pa.string())
    return pa.array([None if value is None else str(value) for value in array.to_pylist()], pa.string())


def _arrays(array: pa.Array) -> list[Any]:
    return list(map(from_arrow, array))


def _whole_arrays(array: pa.Array) -> list[Any]:
    """NumPy has no missing integer, so a list with a missing item stays a list."""
    if not any(leaf.null_count for leaf in leaves(array)):
        return _arrays(array)
    return [
        s.as_py() if s.is_valid and any(leaf.null_count for leaf in leaves(s.values)) else from_arrow(s) for s in array
    ]


def _tensors(kind: pa.FixedShapeTensorType, array: pa.Array) -> list[Any]:
    order = kind.permutation or range(len(kind.shape))
    return [flat if flat is None else np.reshape(flat, kind.shape).transpose(*order) for flat in _arrays(array)]


def from_arrow(scalar: Any) -> Any:
    """Lists become an array; a ragged one stays lists."""
    if not scalar.is_valid:
        return None
    items = scalar.values
    shape = [len(items)]
    while is_list(items.type):
        lengths = items.value_lengths().unique().to_pylist()
        if len(lengths) > 1 or None in lengths:
            return scalar.as_py()
        shape.append(lengths[0] if lengths else 0)
        items = items.flatten()
    array = items.to_numpy(zero_copy_only=False, writable=True)
    is_text = column_of("", items.type).type == "text" and not items.null_count
    return (array.astype(str) if is_text else array).reshape(shape)


def _decoded(decode: Callable[[bytes], Any], array: pa.Array) -> list[Any]:
    def each(value: Any) -> Any:
        return list(map(each, value)) if isinstance(value, list) else value if value is None else decode(value)

    return each(array.to_pylist())


def _pixels(content: bytes) -> np.ndarray | bytes:
    """What cannot be decoded stays bytes."""
    from forcebody_meta.formats.media.image import decoded_pixels

    try:
        return decoded_pixels(content)
    except Damaged:
        return content


def _text(content: bytes) -> str | bytes:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content


# For a column of bytes, by the type that its field declares.
DECODERS: dict[str, Convert] = {"image": partial(_decoded, _pixels), "text": partial(_decoded, _text)}
