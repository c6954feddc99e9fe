"""A field of measurements across its files, with the statistics that the rules on level and scale share."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forcebody_meta.core.model import Field

from .cohort import FEWEST_PEERS, Cohort, Labels
from .measure import GREATEST, LEAST, MEAN, SQUARES, VALID
from .sets import Channels

FEWEST_FRAMES = 8
_WIDEST_LABELS = 16  # integers that span no more than this are taken for classes or states


@dataclass
class Signal:
    """Arrays have a row for each file, and a column for each channel. A channel without a valid value is NaN."""

    cohort: Cohort
    field: Field
    found: Channels

    @property
    def files(self) -> np.ndarray:
        return self.found.files

    @property
    def unit(self) -> str:
        return self.found.form.unit or self.field.unit

    def _statistic(self, row: int) -> np.ndarray:
        return np.where(self.found.channels[:, VALID] > 0, self.found.channels[:, row], np.nan).astype(np.float64)

    @cached_property
    def mean(self) -> np.ndarray:
        return self._statistic(MEAN)

    @cached_property
    def spread(self) -> np.ndarray:
        return self._statistic(SQUARES)

    @cached_property
    def size(self) -> np.ndarray:
        """The root mean square."""
        return np.hypot(self.mean, self.spread)

    @cached_property
    def reach(self) -> np.ndarray:
        return np.maximum(np.abs(self._statistic(LEAST)), np.abs(self._statistic(GREATEST)))

    @cached_property
    def is_flat(self) -> np.ndarray:
        channels = self.found.channels
        return (channels[:, LEAST] == channels[:, GREATEST]) & (channels[:, VALID] >= FEWEST_FRAMES)

    @cached_property
    def is_dead(self) -> np.ndarray:
        """For each file, whether no channel ever changes."""
        return self.is_flat.any(1) & (self.is_flat | np.isnan(self.mean)).all(1)

    @cached_property
    def is_clock(self) -> bool:
        return bool(np.median(self.found.each.falls) == 0) and not self.is_dead.all()

    @cached_property
    def condition(self) -> Labels | None:
        return self.cohort.peers(self.files, overall(self.spread))

    def peer_groups(self, among: np.ndarray, fewest: int = FEWEST_PEERS) -> Iterator[tuple[np.ndarray, str]]:
        """The rows of each group of like files, and words for it."""
        if self.condition is None:
            groups = [(np.flatnonzero(among), "the other files")]
        else:
            codes = self.condition.codes[self.files]
            groups = [
                (np.flatnonzero(among & (codes == code)), f"the other files with {self.condition.describe(code)}")
                for code in np.unique(codes).tolist()
            ]
        return ((rows, words) for rows, words in groups if len(rows) >= fewest)


def signals(cohort: Cohort) -> Iterator[Signal]:
    """Masks, classes and a header's details are no measurements."""
    for name, found in cohort.usable():
        found = found.at((found.each.valid > 0) & (found.each.coded == 0))
        form, field = found.form, cohort.field(name)
        if not len(found.files) or form.kind == "b" or form.is_detail or field.values:
            continue
        if form.kind == "f" or form.is_picture or np.median(found.each.greatest - found.each.least) > _WIDEST_LABELS:
            yield Signal(cohort, field, found)


def _quietly(reduce: Callable[..., np.ndarray], values: np.ndarray, axis: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # of a channel that is NaN in every file
        return reduce(values, axis)


def overall(sizes: np.ndarray, axis: int = 1) -> np.ndarray:
    """The root mean square over channels."""
    return np.sqrt(_quietly(np.nanmean, sizes**2, axis))


def middle(values: np.ndarray, axis: int = 0) -> np.ndarray:
    return _quietly(np.nanmedian if np.isnan(values).any() else np.median, values, axis)


def deviation(values: np.ndarray) -> np.ndarray:
    """The standard deviation as the median distance gives it, which the odd files cannot inflate."""
    return 1.4826 * middle(np.abs(values - middle(values)))


def apart(values: np.ndarray, is_far: np.ndarray, gap: float | np.ndarray) -> np.ndarray:
    """The far values that lie above a gap, with most values below it. A long tail has no such gap."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    gaps = np.broadcast_to(gap, values.shape)[order]
    is_start = is_far[order] & (np.diff(values[order], prepend=np.inf) >= gaps)
    is_start[: len(order) // 2 + 1] = False
    return is_far & (values >= values[order[is_start.argmax()]]) if is_start.any() else np.zeros(len(values), bool)
