"""Signals whose channels differ in rate. None is ever resampled: the channels of each rate make a field."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.formats.fields import Fields


class Channel(NamedTuple):
    name: str
    unit: str
    rate: float | None
    samples: int


def add_signals(fields: Fields, channels: Sequence[Channel], load: Callable[[list[int]], np.ndarray]) -> float | None:
    """The fastest channels are `signal`, whose rate is returned, and others are such as `signal_125hz`.

    `load` gives samples by channels, in their units, for the indices of channels that share a rate.
    """
    rates = sorted({channel.rate for channel in channels}, key=lambda rate: -(rate or 0))
    for rate in rates:
        indices = [index for index, channel in enumerate(channels) if channel.rate == rate]
        names, units = tuple(channels[i].name for i in indices), [channels[i].unit for i in indices]
        is_main = rate == rates[0]
        suffix = "" if is_main else f"_{rate or 0:.7g}hz".replace(".", "_")
        name, across = f"signal{suffix}", f"C{suffix}"
        stated: dict[str, Any] = {"channels": names, "rate": rate, "rate_field": "sample_rate" if is_main else ""}
        stated["unit"] = units[0] if len(set(units)) == 1 else ""
        shape, what = (channels[indices[0]].samples, len(indices)), f"The signals, in `{name}_units`."
        fields.add_unread(name, float, shape, partial(load, indices), f"T{suffix} {across}", what, **stated)
        fields.add_texts(f"{name}_names", names, across, "The name of each signal.")
        fields.add_texts(f"{name}_units", units, across, "The unit of each signal.")
    return rates[0] if rates else None
