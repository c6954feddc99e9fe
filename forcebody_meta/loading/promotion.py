"""One NumPy type for values of several, where there is one that changes none of them."""

from collections.abc import Sequence

import numpy as np

NUMERIC_KINDS = "biufc"


def is_numeric(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in NUMERIC_KINDS


def holds(dtype: np.dtype, array: np.ndarray) -> bool:
    """Whether every value is the same in this type."""
    # NumPy calls int64 to float64 safe, though it rounds above 2^53.
    may_round = array.dtype.kind in "iu" and dtype.kind in "fc" and array.dtype.itemsize == np.int64().itemsize
    if np.can_cast(array.dtype, dtype) and not may_round:
        return True
    if array.dtype.kind == "c" and dtype.kind != "c":
        return False
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    is_same = converted.astype(object) == array.astype(object)  # Python compares integers with floats exactly
    return bool(np.all(is_same | (np.isnan(converted) & np.isnan(array))))


def common_dtype(arrays: Sequence[np.ndarray]) -> np.dtype | None:
    """Of numeric arrays. None where no type holds them all."""
    candidates = [np.result_type(*{array.dtype for array in arrays}), np.dtype(np.int64), np.dtype(np.uint64)]
    return next((dtype.newbyteorder("=") for dtype in candidates if all(holds(dtype, a) for a in arrays)), None)


def exact_numbers(values: Sequence[object]) -> np.ndarray | None:
    """Python's numbers as one array. None if there is anything else, or if no type holds them all."""
    kinds = set(map(type, values))
    if not kinds <= {bool, int, float}:
        return None
    if kinds == {bool} or kinds == {float}:
        return np.array(values)
    for dtype in (np.float64,) if float in kinds else (np.int64, np.uint64):
        try:
            array = np.array(values, object).astype(dtype)
        except OverflowError:
            continue
        if all(new == old or old != old for new, old in zip(array.tolist(), values, strict=True)):
            return array
    return None
