"""Records for PyTorch."""

from collections.abc import Sequence
from typing import Any

import numpy as np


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


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _tensor(value: Any) -> Any:
    import torch

    if _is_numeric(value):
        return torch.from_numpy(np.array(value, value.dtype.newbyteorder("="), order="C"))
    return value.tolist() if isinstance(value, np.ndarray) else value


def pad_collate(batch: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A `collate_fn` that pads every axis with zeros.

    `batch["lengths"][field]` has each item's true first size, 0 where it had no value. Numbers become tensors, with
    NaN for None. Anything else stays a list.
    """
    import torch

    collated: dict[str, Any] = {}
    lengths = {}
    for key in batch[0]:
        values = [_tensor(item[key]) if _is_numeric(item[key]) else item[key] for item in batch]
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        if tensors:
            shape = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
            collated[key] = tensors[0].new_zeros([len(batch), *shape])
            for row, value in enumerate(values):
                if value is not None:
                    collated[key][(row, *map(slice, value.shape))] = value
            lengths[key] = torch.tensor([0 if value is None else len(value) for value in values])
        elif all(isinstance(value, int | float | None) for value in values) and set(values) != {None}:
            collated[key] = torch.tensor([float("nan") if value is None else value for value in values])
        else:
            collated[key] = values
    if "lengths" in collated:
        raise ValueError("pad_collate needs the key `lengths` for itself. Leave that field out.")
    return collated | {"lengths": lengths}
