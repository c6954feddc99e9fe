"""NumPy arrays as Arrow's nested lists."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.data.recordings.lazy import LazyArray, in_memory

from .promotion import holds, is_numeric

_NUMPY_NUMBER = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)")


def arrow_type(name: str, value: Any, dtypes: str) -> pa.DataType:
    """For a field of which this is one value. `dtypes` names those that its files have, as in `float32|float64`."""
    if isinstance(value, list) and any(isinstance(item, np.ndarray | LazyArray) for item in value):
        return pa.list_(arrow_type(name, next(item for item in value if item is not None), dtypes))
    if isinstance(value, LazyArray):
        value = np.empty((0,) * value.ndim, value.dtype)
    is_number = type(value) in (bool, int, float)
    if not isinstance(value, np.ndarray) and not is_number:
        return pa.scalar(value).type
    array = np.asarray(value)
    if array.dtype.kind not in "biufUSM":
        raise CannotRun(f"`{name}` is {array.dtype}, which Parquet cannot hold. Leave it out of the fields.")
    dtype, names = array.dtype.newbyteorder("="), dtypes.split("|")
    if is_numeric(array) and all(_NUMPY_NUMBER.fullmatch(name) for name in names):
        stated = np.result_type(*names)
        dtype = stated if is_number and stated == np.uint64 else np.result_type(dtype, stated)
    kind: pa.DataType = pa.from_numpy_dtype(dtype)
    for _ in range(array.ndim):
        kind = pa.list_(kind)
    return kind


def to_arrow(name: str, values: Sequence[object], kind: pa.DataType) -> pa.Array:
    """Raises CannotRun where a value would change."""
    try:
        return _column(values, kind)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        message = f"`{name}` differs in type from record to record: {error}"
        raise CannotRun(f"{message}. Iterate over the records, or leave it out of the fields.") from None


def _column(values: Sequence[object], kind: pa.DataType) -> pa.Array:
    if values and pa.types.is_list(kind):
        return pa.concat_arrays(
            [pa.array([None], kind) if v is None else _list_row(in_memory(v), kind) for v in values]
        )
    if _is_number(kind) and not set(map(type, values)) <= {type(None), _python_type(kind)}:
        return pa.concat_arrays(
            [pa.array([None], kind) if v is None else _exactly(np.array([v]), kind) for v in values]
        )
    return pa.array(values, kind)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _python_type(kind: pa.DataType) -> type | None:
    """The one whose values Arrow takes for this type exactly, or not at all."""
    if pa.types.is_floating(kind):
        return float if kind == pa.float64() else None
    return bool if pa.types.is_boolean(kind) else int


def _exactly(flat: np.ndarray, kind: pa.DataType) -> pa.Array:
    """Arrow's own cast would round floats, and turn numbers into texts or truth values."""
    if not is_numeric(flat):
        return pa.array(flat.astype(flat.dtype.newbyteorder("="), copy=False), kind)
    if not _is_number(kind) or not holds(dtype := np.dtype(kind.to_pandas_dtype()), flat):
        raise ValueError(f"{kind} cannot hold a value of {flat.dtype}")
    return pa.array(flat.astype(dtype, copy=False))


def _list_row(value: object, kind: pa.ListType) -> pa.Array:
    if not isinstance(value, np.ndarray):  # ragged, or with a missing item
        if not isinstance(value, list | tuple):
            raise TypeError("a single value stands among arrays")
        items = _column(value, kind.value_type)
        return pa.ListArray.from_arrays(pa.array([0, len(items)], pa.int32()), items)
    item_type: pa.DataType = kind
    while pa.types.is_list(item_type):
        item_type = item_type.value_type
    items = _exactly(value.ravel(), item_type)
    for axis in reversed(range(value.ndim)):
        lists = int(np.prod(value.shape[:axis]))
        items = pa.ListArray.from_arrays(pa.array(np.arange(lists + 1, dtype=np.int32) * value.shape[axis]), items)
    return items.cast(kind)
