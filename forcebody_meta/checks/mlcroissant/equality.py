"""Finds, a column at a time, the cells that mlcroissant's cast is certain to turn into our value."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.model import Field
from forcebody_meta.croissant.mlcroissant_bulk import FrameField

types = pa.types
_ARROW_REFUSALS = (pa.ArrowException, ValueError, TypeError, OverflowError)


def as_arrow(theirs: FrameField) -> pa.Array | None:
    """None where pandas has values of several types in the column."""
    try:
        return None if theirs.values is None else plain(pa.array(theirs.values, from_pandas=True))
    except _ARROW_REFUSALS:
        return None


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    whole: Any = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return whole.dictionary_decode() if types.is_dictionary(whole.type) else whole


def is_list(kind: pa.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def as_mask(array: pa.Array) -> np.ndarray:
    return array.fill_null(False).to_numpy(zero_copy_only=False)


def certainly_equal(field: Field, ours: pa.Array, declared: FrameField, theirs: pa.Array) -> np.ndarray:
    """False means only that the cell needs a closer look."""
    try:
        if (declared.is_transformed and not declared.parts) or (declared.is_repeated and not is_list(theirs.type)):
            return np.zeros(len(ours), bool)
        return _equal(field, ours, declared, theirs)
    except _ARROW_REFUSALS:  # a value does not fit the type in which they are compared
        return np.zeros(len(ours), bool)


def _equal(field: Field, ours: pa.Array, declared: FrameField, theirs: pa.Array) -> np.ndarray:
    ours, theirs = plain(ours), plain(theirs)
    both_missing = as_mask(ours.is_null(nan_is_null=True)) & as_mask(theirs.is_null(nan_is_null=True))
    if is_list(ours.type) and is_list(theirs.type):
        return both_missing | _equal_lists(field, ours, declared, theirs)
    if types.is_struct(ours.type) and types.is_struct(theirs.type):
        return both_missing | _equal_structs(field, ours, declared, theirs)
    common = None if declared.parts else _common_type(ours.type, declared.data_type, theirs.type)
    if common is None:
        return both_missing
    if declared.data_type is bytes and types.is_integer(theirs.type):
        theirs = theirs.cast(pa.string())
    return both_missing | as_mask(pc.equal(ours.cast(common), theirs.cast(common)))


def _equal_lists(field: Field, ours: pa.Array, declared: FrameField, theirs: pa.Array) -> np.ndarray:
    equal = as_mask(pc.equal(pc.list_value_length(ours), pc.list_value_length(theirs))).copy()
    rows = np.flatnonzero(equal)
    ours, theirs = ours.take(rows), theirs.take(rows)
    equal_items = _equal(field, pc.list_flatten(ours), declared, pc.list_flatten(theirs))
    equal[rows[pc.list_parent_indices(ours).to_numpy()[~equal_items]]] = False
    return equal


def _equal_structs(field: Field, ours: pa.Array, declared: FrameField, theirs: pa.Array) -> np.ndarray:
    parts = {part.id: part for part in declared.parts}
    equal = as_mask(ours.is_valid()) & as_mask(theirs.is_valid())
    if not parts or parts.keys() != {part.id for part in field.parts}:
        return np.zeros(len(ours), bool)
    for part in field.parts:
        key = [field.key_of(part)]
        equal = equal & _equal(part, pc.struct_field(ours, key), parts[part.id], pc.struct_field(theirs, key))
    return equal


def _common_type(ours: pa.DataType, data_type: Any, theirs: pa.DataType) -> pa.DataType | None:
    """One in which equal values stay equal under mlcroissant's cast to `data_type`. Arrow refuses a lossy cast."""
    import pandas as pd

    def both(test: Callable[[pa.DataType], bool]) -> bool:
        return test(ours) and test(theirs)

    if data_type is bytes:
        return pa.large_binary() if is_text(ours) and (is_text(theirs) or types.is_integer(theirs)) else None
    if data_type is bool:
        return pa.bool_() if types.is_boolean(ours) and (types.is_boolean(theirs) or types.is_integer(theirs)) else None
    if data_type is pd.Timestamp and _is_moment(ours) and (_is_moment(theirs) or _is_string(theirs)):
        return pa.timestamp("us", "UTC" if getattr(ours, "tz", None) else None)  # of text, Arrow takes only ISO 8601
    if not both(lambda kind: types.is_integer(kind) or types.is_floating(kind)) or not isinstance(data_type, type):
        return None
    if issubclass(data_type, int | np.integer):
        return pa.int64() if data_type is int else pa.from_numpy_dtype(np.dtype(data_type))
    if issubclass(data_type, float) or (issubclass(data_type, np.floating) and types.is_floating(ours)):
        return pa.float64()
    return None


def _is_moment(kind: pa.DataType) -> bool:
    return types.is_timestamp(kind) or types.is_date(kind)


def _is_string(kind: pa.DataType) -> bool:
    return types.is_string(kind) or types.is_large_string(kind)
