"""The one rule for packed values: a field holds values in its unit, with NaN where the file marks a gap.

A format gives `Fields.add_packed` the stored numbers and the file's `Packing`, and does no arithmetic of its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

_EXACT_BYTES = 4  # wider integers may not survive as float64
_CF_SCALE = ("scale_factor", "add_offset")


def unclear_cf_scale(attributes: Mapping[str, ArrayLike]) -> bool:
    """Whether the scale or the offset is text or several numbers, where CF has one number. Neither is then applied."""
    terms = (np.ravel(attributes[key]) for key in _CF_SCALE if attributes.get(key) is not None)
    return any(term.dtype.kind not in "iuf" or len(np.unique(term)) > 1 for term in terms)


def applied_cf_attributes(attributes: Mapping[str, ArrayLike]) -> set[str]:
    """Those that `Packing.from_cf` applies."""
    fills = (key for key in ("_FillValue", "missing_value") if np.ravel(attributes.get(key, "")).dtype.kind in "iuf")
    return {"_Unsigned", *fills, *(() if unclear_cf_scale(attributes) else _CF_SCALE)}


@dataclass(frozen=True, kw_only=True)
class Packing:
    """value = (stored - zero) * scale + offset. Each may be an array that broadcasts, such as one for each channel."""

    zero: ArrayLike = 0  # in stored numbers
    scale: ArrayLike = 1
    offset: ArrayLike = 0  # in the field's unit
    fills: tuple[float, ...] = ()  # the stored numbers that mark a gap
    unsigned: bool = False  # whether integers that are declared as signed are meant as unsigned

    @classmethod
    def from_cf(cls, attributes: Mapping[str, ArrayLike]) -> "Packing":
        """By the CF conventions, which NetCDF, Zarr and many HDF5 files follow."""

        def numbers(key: str) -> list[float]:
            values = np.ravel(attributes.get(key, ()))
            return values.tolist() if values.dtype.kind in "iuf" else []

        is_clear = not unclear_cf_scale(attributes)
        return cls(
            scale=next(iter(numbers("scale_factor")), 1) if is_clear else 1,
            offset=next(iter(numbers("add_offset")), 0) if is_clear else 0,
            fills=tuple(fill for fill in numbers("_FillValue") + numbers("missing_value") if not np.isnan(fill)),
            unsigned=np.ravel(attributes.get("_Unsigned", "")).tolist() in (["true"], [b"true"], ["True"], [b"True"]),
        )

    @property
    def is_scaled(self) -> bool:
        return bool(np.any(self.zero) or np.any(self.offset) or np.any(np.not_equal(self.scale, 1)))

    def dtype(self, stored: DTypeLike) -> np.dtype:
        """Of the unpacked values. It needs no data, so describing a file reads only headers."""
        meant = self._meant(np.dtype(stored))
        if meant.kind not in "iufc":
            return meant
        needs_nan = bool(self.fills) and meant.kind in "iu" and not self.keeps_fills(meant)
        return np.result_type(meant, np.float64) if self.is_scaled or needs_nan else meant

    def keeps_fills(self, stored: DTypeLike) -> bool:
        """Plain 64-bit integers, such as ids and nanoseconds, would lose digits to make room for NaN."""
        dtype = np.dtype(stored)
        return bool(self.fills) and not self.is_scaled and dtype.kind in "iu" and dtype.itemsize > _EXACT_BYTES

    def unpack(self, stored: ArrayLike) -> np.ndarray:
        """Works on any piece of an array. Never changes `stored`."""
        declared = np.asarray(stored)
        meant, dtype = declared.view(self._meant(declared.dtype)), self.dtype(declared.dtype)
        if dtype.kind not in "fc" or not (self.is_scaled or self.fills):
            return meant
        values = meant.astype(dtype)
        if self.is_scaled:
            values -= np.asarray(self.zero)
            values *= np.asarray(self.scale)
            values += np.asarray(self.offset)
        with np.errstate(over="ignore"):
            for fill in self.fills:  # a Python number is compared at the array's precision
                values[(declared == fill) | (meant == fill)] = np.nan
        return values

    def _meant(self, declared: np.dtype) -> np.dtype:
        return np.dtype(declared.str.replace("i", "u")) if self.unsigned and declared.kind == "i" else declared
