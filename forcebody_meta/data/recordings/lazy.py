"""An array that stays in its file until some of it is asked for."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from forcebody_meta.core.limits import MIB
from forcebody_meta.formats.recording import Selection

PIECE_BYTES = 64 * MIB  # the most that one request to the reader asks for


class LazyArray:
    """A video's frames, or a variable of NetCDF or Zarr. Indexing it reads only that part, and gives a NumPy array.

    It takes integers, slices and `...`, and a list or a mask for the first axis. `np.asarray` reads all of it, and
    iterating reads a piece at a time. It holds no open file, so it can be pickled.

    Attributes:
        shape: Its sizes.
        dtype: The type of its values.
    """

    def __init__(self, dtype: DTypeLike, shape: tuple[int, ...], read: Callable[[Selection], np.ndarray]) -> None:
        self.dtype, self.shape, self._read = np.dtype(dtype), shape, read

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The memory that all of it would take."""
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"LazyArray(shape={self.shape}, dtype={self.dtype})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("A LazyArray has to be read, which makes a copy.")
        return np.asarray(self[:], dtype)

    def __iter__(self) -> Iterator[np.ndarray]:
        step = max(PIECE_BYTES * len(self) // max(self.nbytes, 1), 1)
        for start in range(0, len(self), step):
            yield from self[start : start + step]

    def __getitem__(self, key: Any) -> np.ndarray:
        first, *others = self._for_each_axis(key)
        bounds: list[range] = []
        finish: list[Any] = [slice(None)]
        for part, size in zip(others, self.shape[1:], strict=True):
            chosen = range(size)[part if isinstance(part, slice) else operator.index(part)]
            if isinstance(chosen, int):
                bounds.append(range(chosen, chosen + 1))
                finish.append(0)
            else:
                bounds.append(chosen if chosen.step > 0 else chosen[::-1])
                finish.append(slice(None, None, 1 if chosen.step > 0 else -1))
        rows = self._rows(first)
        wanted, order = np.unique(rows, return_inverse=True)
        values = np.empty((len(wanted), *map(len, bounds)), self.dtype)
        self._fill(values, wanted, bounds)
        values = values[tuple(finish)]
        return values if np.array_equal(wanted, rows) else values[order.reshape(rows.shape)]

    def _between(self, start: int, stop: int) -> "LazyArray":
        return LazyArray(self.dtype, (stop - start, *self.shape[1:]), partial(_shifted, self._read, start))

    def blocks(self) -> Iterator[np.ndarray]:
        """All its values in order, in pieces that fit in memory. Each has all the axes."""
        axis = next(a for a in range(self.ndim) if math.prod(self.shape[a + 1 :]) * self.dtype.itemsize <= PIECE_BYTES)
        step = PIECE_BYTES // max(math.prod(self.shape[axis + 1 :]) * self.dtype.itemsize, 1)
        for outer in np.ndindex(self.shape[:axis]):
            for start in range(0, self.shape[axis], step):
                yield self[(*(slice(at, at + 1) for at in outer), slice(start, start + step))]

    def _for_each_axis(self, key: Any) -> list[Any]:
        parts = list(key) if isinstance(key, tuple) else [key]
        gap = next((at for at, part in enumerate(parts) if part is Ellipsis), len(parts))
        before, after = parts[:gap], parts[gap + 1 :]
        if len(before) + len(after) > self.ndim:
            raise IndexError(f"Too many indices for an array of {self.ndim} axes.")
        return [*before, *[slice(None)] * (self.ndim - len(before) - len(after)), *after]

    def _rows(self, key: Any) -> np.ndarray:
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        rows = np.asarray(key)
        if rows.dtype == bool and rows.shape == self.shape[:1]:
            return np.flatnonzero(rows)
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < -len(self) or rows.max() >= len(self)):
            raise IndexError(f"The first axis takes integers within its {len(self):,} items, a slice or a mask.")
        return rows.astype(np.int64) % max(len(self), 1)

    def _fill(self, values: np.ndarray, rows: np.ndarray, bounds: list[range]) -> None:
        """A request that is too large is halved, along the first axis that can be."""
        if not values.size:
            return
        if values.nbytes <= PIECE_BYTES:
            values[...] = self._read((rows, *(slice(b.start, b[-1] + 1, b.step) for b in bounds)))
            return
        axis = next(axis for axis, size in enumerate(values.shape) if size > 1)
        for half in slice(values.shape[axis] // 2), slice(values.shape[axis] // 2, None):
            halved = [bound[half] if at == axis else bound for at, bound in enumerate(bounds, 1)]
            self._fill(values[(*[slice(None)] * axis, half)], rows if axis else rows[half], halved)


def _shifted(read: Callable[[Selection], np.ndarray], start: int, selection: Selection) -> np.ndarray:
    return read((selection[0] + start, *selection[1:]))


def frames_between(array: np.ndarray | LazyArray, start: int, stop: int) -> np.ndarray | LazyArray:
    """What is unread stays so."""
    return array._between(start, stop) if isinstance(array, LazyArray) else array[start:stop].copy()


def in_memory(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, LazyArray) else value
