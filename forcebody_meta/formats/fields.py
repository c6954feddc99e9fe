"""Collects a file's fields, so that a format says once what both `describe` and `read` give."""

import functools
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from forcebody_meta.core import limits
from forcebody_meta.formats.arrays.npy import dtype_name

from .packing import Packing
from .recording import Description, OverLimit, Selection, Stated, Unread


class Fields:
    """The fields of one recording."""

    def __init__(self) -> None:
        self.doubts: list[str] = []
        self._left_out: list[str] = []
        self._forms: dict[str, tuple[str, tuple[int, ...]]] = {}
        self._loaders: dict[str, Callable[[], Any]] = {}
        self._part_loaders: dict[str, Callable[[Selection], np.ndarray]] = {}
        self._stated: dict[str, Stated] = {}

    def add(self, name: str, value: Any, axes: str = "", description: str = "", **stated: Any) -> None:
        """Adds an array or a scalar. `axes` are symbols with spaces between, such as `T C`. `stated` takes `unit`,
        `rate` (frames a second) and `channels` (a tuple of the names along the second axis)."""
        array = np.asarray(value)
        self.add_unread(name, array.dtype, array.shape, lambda: array, axes, description, **stated)

    def add_texts(self, name: str, texts: Iterable[str], axis: str, description: str = "", **stated: Any) -> None:
        self.add(name, np.array(list(texts), str), axis, description, **stated)

    def add_detail(self, name: str, value: Any, description: str = "", **stated: Any) -> None:
        """Something from the header that a file may lack. Blank text is left out."""
        if value is not None and not (isinstance(value, str) and not value.strip()):
            self.add(name, value, "", description, incidental=True, **stated)

    def add_unread(
        self,
        name: str,
        dtype: Any,
        shape: Iterable[int],
        load: Callable[[], Any],
        axes: str = "",
        description: str = "",
        **stated: Any,
    ) -> None:
        """As `add`, but `load` is called only when the values are wanted. A name that is taken gains a number,
        as the second `force_x` becomes `force_x_2`."""
        if len(self._forms) >= limits.RECORDING_FIELDS:
            raise OverLimit(f"it has more than {limits.RECORDING_FIELDS:,} fields")
        base, number = name, 1
        while name in self._forms:
            name = f"{base}_{(number := number + 1)}"
        self._forms[name] = dtype if isinstance(dtype, str) else dtype_name(np.dtype(dtype)), tuple(map(int, shape))
        self._loaders[name] = load
        plain = _plainly_stated(axes, description)
        self._stated[name] = plain._replace(**stated) if stated else plain

    def add_packed(
        self,
        name: str,
        stored_dtype: DTypeLike,
        shape: Iterable[int],
        load_stored: Callable[..., np.ndarray],
        packing: Packing,
        axes: str = "",
        description: str = "",
        **stated: Any,
    ) -> None:
        """As `add_unread`, for numbers that a file stores with a scale, an offset or a fill. With `is_lazy`,
        it is as `add_lazy`, and `load_stored` takes a Selection."""
        if packing.keeps_fills(stored_dtype):
            description = f"{description} {' or '.join(map(str, packing.fills))} marks a gap.".lstrip()
        dtype = packing.dtype(stored_dtype)
        add = self.add_lazy if stated.pop("is_lazy", False) else self.add_unread
        add(name, dtype, shape, lambda *part: packing.unpack(load_stored(*part)), axes, description, **stated)

    def add_lazy(
        self,
        name: str,
        dtype: DTypeLike,
        shape: Iterable[int],
        load_part: Callable[[Selection], np.ndarray],
        axes: str = "",
        description: str = "",
        **stated: Any,
    ) -> None:
        """As `add_unread`, for numbers of which callers ask for one part at a time."""
        unread = Unread(np.dtype(dtype).name, tuple(map(int, shape)))
        self.add_unread(name, unread.dtype, unread.shape, lambda: unread, axes, description, is_lazy=True, **stated)
        self._part_loaders[next(reversed(self._forms))] = load_part

    def part(self, name: str, selection: Selection) -> np.ndarray:
        return self._part_loaders[name](selection)

    def leave_out(self, part: str) -> None:
        """Names a part of the file that no field gives, in a phrase such as "the MATLAB table `t`"."""
        self._left_out.append(part)

    def description(self) -> Description:
        forms = list(self._forms.values())
        return Description(tuple(self._forms), forms, self._stated, tuple(self.doubts), tuple(self._left_out))

    def values(self, names: Collection[str]) -> dict[str, Any]:
        return {name: self._loaders[name]() for name in names if name in self._loaders}


@functools.lru_cache(maxsize=256)  # the same for most files
def _plainly_stated(axes: str, description: str) -> Stated:
    return Stated(axes=tuple(axes.split()), description=description)


def snake_case(text: str) -> str:
    """`PatientID` becomes `patient_id`, which an expression can name."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text)
    return re.sub(r"\W+", "_", words).strip("_").lower()


def header_text(raw: bytes) -> str:
    """Text whose encoding no file states, or states wrongly: UTF-8, or else what Western Windows writes."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def plain_rate(rate: float) -> float | None:
    """Without the noise of a 32-bit header, in which 59.94 is 59.939999."""
    return float(f"{rate:.7g}") if np.isfinite(rate) and rate > 0 else None


def rate_of(seconds: np.ndarray) -> float | None:
    """The roundest rate that gives these times, which files print with few decimals. None if they are uneven."""
    if len(seconds) < 3 or not np.isfinite(seconds).all() or not seconds[-1] > seconds[0]:
        return None
    with np.errstate(all="ignore"):
        steps, elapsed = np.arange(len(seconds)), seconds - seconds[0]
        rate = steps[-1] / elapsed[-1]
        jitter = np.abs(elapsed - steps / rate).max()
        if not jitter * rate <= 0.1:
            return None
        rounder = (float(f"{rate:.{digits}g}") for digits in range(1, 8))
        fitting = (r for r in rounder if abs(steps[-1] / r - elapsed[-1]) <= 2 * jitter + 1e-6 * elapsed[-1])
        return next(fitting, plain_rate(rate))
