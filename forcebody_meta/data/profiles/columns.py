"""The profile of each column of a table, from one pass over its batches."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.data.tables.columns import Column, is_list, missing_in
from forcebody_meta.data.tables.table import Table

from .missing_codes import CODES, FILL_VALUES_FROM

MOST_LABELS = 300
LONG_TEXT_BYTES = 30
NUMBERS = ("integer", "float", "decimal")
_DROPPED_BITS = 48  # of a float64. The rest are its sign, its exponent and four bits: bins that are 3 to 6% wide


def _bins_of(numbers: np.ndarray) -> np.ndarray:
    return (numbers.view(np.uint64) >> _DROPPED_BITS).astype(np.uint16)


def bin_values(bins: Any) -> np.ndarray:
    """The edge of each bin that is nearer to zero."""
    return (np.asarray(bins, np.uint64) << _DROPPED_BITS).view(np.float64)


_LISTED_CODES = np.array(sorted(CODES), np.float64)
_IS_NEAR_A_CODE = np.abs(bin_values(np.arange(1 << 16))) >= FILL_VALUES_FROM / 2
_IS_NEAR_A_CODE[_bins_of(_LISTED_CODES)] = True
_MOST_CODES = 100


@dataclass
class Numbers:
    """`least`, `greatest` and `bins` leave out what is in `codes`."""

    nan: int = 0
    infinite: int = 0
    least: float = math.inf
    greatest: float = -math.inf
    is_whole: bool = True
    bins: Counter[int] = field(default_factory=Counter)
    codes: Counter[float] = field(default_factory=Counter)  # numbers that may stand for "missing", and -1 and 0

    def add(self, numbers: np.ndarray) -> None:
        if not (is_finite := np.isfinite(numbers)).all():
            nan = int(np.isnan(numbers).sum())
            self.nan, self.infinite = self.nan + nan, self.infinite + int((~is_finite).sum()) - nan
            numbers = numbers[is_finite]
        bins = _bins_of(numbers)
        is_code = (numbers == 0) | (numbers == -1)
        if (near := np.flatnonzero(_IS_NEAR_A_CODE[bins])).size:
            is_code[near] = np.isin(numbers[near], _LISTED_CODES)
            is_fill = np.abs(numbers[near]) >= FILL_VALUES_FROM
            if len(self.codes) + len(np.unique(numbers[near[is_fill]])) <= _MOST_CODES:  # else they are just large
                is_code[near[is_fill]] = True
        if is_code.any():
            self.codes.update(_tally(numbers[is_code] + 0.0))
            numbers, bins = numbers[~is_code], bins[~is_code]
        if numbers.size:
            self.least, self.greatest = min(self.least, float(numbers.min())), max(self.greatest, float(numbers.max()))
            self.is_whole = self.is_whole and bool((numbers == np.rint(numbers)).all())
            self.bins.update(_tally(bins))


def _tally(values: np.ndarray) -> dict[Any, int]:
    return dict(zip(*(part.tolist() for part in np.unique(values, return_counts=True)), strict=True))


@dataclass
class ColumnProfile:
    column: Column
    present: int = 0
    numbers: Numbers | None = None  # of the items, in a column of lists
    labels: Counter[Any] | None = None  # the rows of each value of a flat column, while there are few values
    long_texts: int = 0

    def add(self, array: Any) -> None:
        if self.column.type in NUMBERS:
            self.numbers = self.numbers or Numbers()
            self.numbers.add(numbers_in(array)[0])
        if (is_missing := missing_in(array)).true_count:
            array = array.filter(pc.invert(is_missing))
        self.present += len(array)
        if self.column.is_flat and self.column.type == "text":
            self.long_texts += pc.greater_equal(pc.binary_length(array), LONG_TEXT_BYTES).true_count
        if self.labels is not None:
            is_few = len(array[: 2 * MOST_LABELS].unique()) <= MOST_LABELS
            if is_few and len(counted := array.value_counts()) <= MOST_LABELS:
                self.labels.update(dict(zip(*(part.to_pylist() for part in counted.flatten()), strict=True)))
                self.labels = self.labels if len(self.labels) <= MOST_LABELS else None
            else:
                self.labels = None


def numbers_in(array: Any) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """The numbers of a column or of its lists, and a function that gives the row of each."""
    levels = [array]
    while is_list(levels[-1].type):
        levels.append(levels[-1].flatten())
    items = levels.pop()

    def rows() -> np.ndarray:
        places = np.flatnonzero(items.is_valid().to_numpy(zero_copy_only=False))
        for level in reversed(levels):
            ends = np.cumsum(pc.list_value_length(level).fill_null(0).to_numpy())
            places = np.searchsorted(ends, places, side="right")
        return places

    return items.drop_null().cast(pa.float64(), safe=False).to_numpy(), rows


def profile_table(table: Table) -> dict[str, ColumnProfile]:
    profiles = {
        name: ColumnProfile(column, labels=Counter() if column.is_flat and _may_be_labels(column) else None)
        for name, column in table.columns.items()
    }
    for batch in table.batches():
        for profile, array in zip(profiles.values(), batch.columns, strict=True):
            profile.add(array)
    return profiles


def _may_be_labels(column: Column) -> bool:
    return column.type in ("text", "integer", "boolean")


def rows_where(
    table: Table, name: str, test: Callable[[np.ndarray], np.ndarray], most: int
) -> tuple[dict[int, float], np.ndarray]:
    """The first rows with a number that passes the test, each with that number, and all such rows."""
    found: dict[int, float] = {}
    every = [np.zeros(0, np.int64)]
    for start, batch in table.numbered([name]):
        numbers, rows_of = numbers_in(batch.column(0))
        if (passes := test(numbers)).any():
            rows, firsts = np.unique(rows_of()[passes], return_index=True)
            room = most - len(found)
            every.append(start + rows)
            found |= zip((start + rows[:room]).tolist(), numbers[passes][firsts[:room]].tolist(), strict=True)
    return found, np.concatenate(every)
