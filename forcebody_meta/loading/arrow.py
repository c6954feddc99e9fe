"""NumPy arrays as Arrow's nested lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun


def arrow_type(name: str, value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return pa.scalar(value).type
    if value.dtype.kind not in "biufUSM":
        raise CannotRun(f"`{name}` is {value.dtype}, which Parquet cannot hold. Leave it out of the fields.")
    kind = pa.from_numpy_dtype(value.dtype.newbyteorder("="))
    for _ in range(value.ndim):
        kind = pa.list_(kind)
    return kind


def to_arrow(name: str, values: Sequence[Any], kind: Any) -> Any:
    try:
        if not pa.types.is_list(kind):
            return pa.array(values, kind)
        return pa.concat_arrays(
            [pa.nulls(1, kind) if v is None else _one_row(np.asarray(v)).cast(kind) for v in values]
        )
    except (pa.ArrowException, TypeError) as error:
        raise CannotRun(f"`{name}` differs in type from record to record: {error}") from None


def _one_row(array: np.ndarray) -> Any:
    items = pa.array(array.astype(array.dtype.newbyteorder("="), copy=False).ravel())
    for axis in reversed(range(array.ndim)):
        lists = int(np.prod(array.shape[:axis]))
        items = pa.ListArray.from_arrays(np.arange(lists + 1, dtype=np.int32) * array.shape[axis], items)
    return items
