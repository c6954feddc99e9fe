"""Records for PyTorch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from forcebody_meta.data.recordings.lazy import in_memory

from .promotion import NUMERIC_KINDS, common_dtype, exact_numbers, is_numeric


class TorchRecords:
    """A map-style dataset. It holds no open file, so any number of workers can share it."""

    def __init__(
        self, records: Any, starts: list[tuple[int, int]] | None = None, window: int = 0, timed: Sequence[str] = ()
    ) -> None:
        self._records, self._starts, self._window, self._timed = records, starts, window, timed
        self._last: tuple[int, dict[str, Any]] | None = None  # neighbouring windows are of one record

    def __len__(self) -> int:
        return len(self._records if self._starts is None else self._starts)

    def __getitem__(self, index: int) -> dict[str, Any]:
        if self._starts is None:
            return {key: _tensor(value) for key, value in self._records[index].items()}
        number, start = self._starts[index]
        if self._last is None or self._last[0] != number:
            self._last = number, self._records[number]
        return {
            key: _tensor(value[start : start + self._window] if key in self._timed else value)
            for key, value in self._last[1].items()
        }


def _tensor(value: object) -> object:
    import torch

    value = in_memory(value)
    if not isinstance(value, np.ndarray):
        return value
    if is_numeric(value):
        return torch.from_numpy(np.array(value, value.dtype.newbyteorder("="), order="C"))
    is_temporal = value.dtype.kind in "mM"  # `tolist` would give nanoseconds as bare integers
    return (value.astype(str) if is_temporal else value).tolist()


def pad_collate(batch: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A `collate_fn` that pads every axis with zeros, and changes no value.

    `batch["lengths"][field]` has each item's true first size, 0 where it had no value. Numbers become tensors of a type
    that holds them all: float64 for Python's floats, and where None becomes NaN. Anything else stays a list, and so do
    numbers that no one type holds.
    """
    import torch

    if "lengths" in batch[0]:
        raise ValueError("pad_collate needs the key `lengths` for itself. Leave that field out.")
    collated: dict[str, Any] = {}
    lengths = {}
    for key in batch[0]:
        values = [item[key] for item in batch]
        plain = [_plain(value.numpy(force=True) if isinstance(value, torch.Tensor) else value) for value in values]
        present = [value for value in plain if value is not None]
        stacked = None
        if present and all(map(is_numeric, present)):
            stacked = _padded(plain)
            lengths[key] = torch.tensor([0 if value is None else len(value) for value in plain])
        elif present:
            stacked = exact_numbers([math.nan if value is None else value for value in plain])
        collated[key] = values if stacked is None else torch.from_numpy(stacked)
    return collated | {"lengths": lengths}


def _plain(value: Any) -> Any:
    value = in_memory(value)
    is_single = isinstance(value, np.ndarray | np.generic) and not value.shape and value.dtype.kind in NUMERIC_KINDS
    return value.item() if is_single else value


def _padded(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """None where they differ in their number of axes, or no one type holds them."""
    present = [array for array in arrays if array is not None]
    dtype = common_dtype(present)
    if dtype is None or len({array.ndim for array in present}) > 1:
        return None
    padded = np.zeros((len(arrays), *np.max([array.shape for array in present], axis=0)), dtype)
    for row, array in enumerate(arrays):
        if array is not None:
            padded[row][tuple(map(slice, array.shape))] = array
    return padded
