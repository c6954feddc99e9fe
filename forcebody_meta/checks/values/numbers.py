"""Numbers in a column that are none, stand for a missing one, or are in another unit than the rest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field
from forcebody_meta.data.profiles.columns import Numbers, bin_values, numbers_in, rows_where
from forcebody_meta.data.profiles.missing_codes import stands_apart
from forcebody_meta.data.tables.table import Table

from .oddities import exact
from .rows import MOST_ROWS, row_findings
from .units import bounds_of, likely_cause

NAMES_A_THING = re.compile(
    r"(?i:(^|[\W_])(u?u?id|key|code|index|idx|seq|num|no|number|seed|hash|zip)s?\d*$)|[a-z]I[Dd]$"
    r"|(?i:code$|snomed|loinc|rxnorm|icd\d|concept)"
)
_FEWEST_FOR_A_NORM = 8
_RARE = 0.1
_SHORTEST_CODE = 100_000
_LEVEL_QUARTILES = 2.2  # the upper quartile over the lower, in a column such as height or age
_TIGHT_QUARTILES = 1.5  # likewise, in one where even 0 can only mean a missing value
_GAP = 4  # the factor between two neighbouring magnitudes
_SURE_GAP = 30
_LARGE_MINORITY = 0.45


@dataclass
class NumberColumn:
    table: Table
    name: str
    field: Field
    numbers: Numbers
    is_of_people: bool

    def findings(
        self, code: str, test: Callable[[np.ndarray], np.ndarray], words: Callable[[float], str], common: str = ""
    ) -> list[Finding]:
        firsts, rows = rows_where(self.table, self.name, test, MOST_ROWS)
        verb = "holds" if self.table.columns[self.name].depth else "is"
        messages = {row: f"`{self.name}` {verb} {exact(value)}{words(value)}".strip() for row, value in firsts.items()}
        return list(row_findings(code, self.table, self.name, messages, rows, common=common))


def faults(column: NumberColumn) -> Iterator[Finding]:
    numbers, field = column.numbers, column.field
    if numbers.infinite:
        yield from column.findings("not-a-number", np.isinf, lambda _: ".")
    if field.values or field.range or field.references:  # what the author allows is meant, and the rest an error
        return
    is_measure = not NAMES_A_THING.search(column.name)
    codes = list(_codes(numbers, is_measure))
    for code in codes:
        others = [numbers.least, numbers.greatest, *(other for other in numbers.codes if other != code)]
        usual = f"{exact(min(others))} to {exact(max(others))} {field.unit}".rstrip()
        words = f", a usual code for a missing value. Its other values run from {usual}."
        common = f"columns have {exact(code)}, a usual code for a missing value."
        yield from column.findings("missing-code", _equal_to(code), _saying(words), common)
    if is_measure:
        yield from _absurd(column, codes) or _off_scale(column, codes)


def _equal_to(code: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda numbers: numbers == code


def _saying(words: str) -> Callable[[float], str]:
    return lambda _: words


def _magnitudes(numbers: Numbers, left_out: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, without zero, each with its count."""
    tally: Counter[float] = Counter()
    for size, count in zip(np.abs(bin_values(list(numbers.bins))).tolist(), numbers.bins.values(), strict=True):
        tally[size] += count
    for code, count in numbers.codes.items():
        tally[abs(code)] += count * (code not in left_out)
    sizes = sorted(size for size, count in tally.items() if size and count)
    return np.array(sizes), np.array([tally[size] for size in sizes], int)


def _quantile(sizes: np.ndarray, counts: np.ndarray, share: float) -> float:
    return float(sizes[np.searchsorted(np.cumsum(counts), share * counts.sum())])


def _codes(numbers: Numbers, is_measure: bool) -> Iterator[float]:
    others = numbers.bins.total()
    if others < 3:
        return
    sizes, counts = _magnitudes(numbers, list(numbers.codes))
    is_varied = is_measure and len(sizes) >= 3 and others >= _FEWEST_FOR_A_NORM and numbers.least > 0
    # Such as a height or an age, which is never near zero.
    is_level = is_varied and _quantile(sizes, counts, 0.75) <= _LEVEL_QUARTILES * _quantile(sizes, counts, 0.25)
    is_level = is_level and numbers.least >= _quantile(sizes, counts, 0.5) / 8
    for code, count in sorted(numbers.codes.items()):
        if code == -1:
            is_code = is_varied and (is_level or numbers.greatest >= 10) and (numbers.least >= 1 or is_level)
        elif code == 0:
            is_tight = is_level and _quantile(sizes, counts, 0.75) <= _TIGHT_QUARTILES * _quantile(sizes, counts, 0.25)
            is_code = is_tight and count <= max(others / 50, 1) and (numbers.least >= 10 or not numbers.is_whole)
        else:
            is_code = stands_apart(code, numbers.least, numbers.greatest)
        if is_code:
            yield code


def _absurd(column: NumberColumn, codes: list[float]) -> list[Finding]:
    numbers, unit = column.numbers, column.field.unit
    bounds = bounds_of(column.name, unit, column.is_of_people)
    ends = [numbers.least, numbers.greatest] if numbers.bins else []
    if not bounds or all(bounds.least <= end <= bounds.greatest for end in [*ends, *set(numbers.codes) - set(codes)]):
        return []

    def is_absurd(values: np.ndarray) -> np.ndarray:
        return ((values < bounds.least) | (values > bounds.greatest)) & np.isfinite(values) & ~np.isin(values, codes)

    def words(value: float) -> str:
        return f" {unit}, which cannot be {bounds.what}. {likely_cause(value / bounds.typical, unit)}"

    return column.findings("absurd-value", is_absurd, words)


def _extremes(column: NumberColumn, is_kept: Callable[[np.ndarray], np.ndarray]) -> tuple[float, float]:
    least, greatest = np.inf, -np.inf
    for array in column.table.arrays(column.name):
        numbers = numbers_in(array)[0]
        kept = numbers[np.isfinite(numbers) & is_kept(numbers)]
        least, greatest = min(least, kept.min(initial=np.inf)), max(greatest, kept.max(initial=-np.inf))
    return float(least), float(greatest)


def _off_scale(column: NumberColumn, codes: list[float]) -> list[Finding]:
    """A few values beyond a wide gap from the many. The tighter those lie, the smaller the gap may be."""
    sizes, counts = _magnitudes(column.numbers, codes)
    total = counts.sum()
    if total < _FEWEST_FOR_A_NORM or len(sizes) < 3:
        return []
    median, above = _quantile(sizes, counts, 0.5), total - np.cumsum(counts)
    most, low, high = max(_RARE * total, 1), 0.0, np.inf
    for at in np.flatnonzero(sizes[1:] >= _GAP * sizes[:-1]).tolist():
        below, beyond = sizes[at], sizes[at + 1]
        is_sure = beyond >= _SURE_GAP * below  # then even a large minority is in another unit
        if above[at] <= (_LARGE_MINORITY * total if is_sure else most) and high == np.inf:
            is_tight = below <= 3 * median and _quantile(sizes, counts, 0.1) >= median / 3 and beyond >= 8 * median
            if (is_tight or (is_sure and below <= 20 * median and above[at] <= most)) and at >= 2:
                high = beyond
        elif total - above[at] <= (_LARGE_MINORITY * total if is_sure else 0) and len(sizes) - at > 3:
            if beyond >= median / 3 and _quantile(sizes, counts, 0.9) <= 3 * median:
                low = beyond
    if not low and high == np.inf:
        return []
    # Long whole numbers are codes of uneven length, unless they are round, as after a slip of the unit.
    may_be_codes = column.numbers.is_whole and median >= _SHORTEST_CODE

    def is_off(values: np.ndarray) -> np.ndarray:
        size = np.abs(values)
        is_beyond = ((size >= high) | (size < low)) & (size > 0) & np.isfinite(size) & ~np.isin(values, codes)
        return is_beyond & (np.where(is_beyond, size, 1) % 100 == 0) if may_be_codes else is_beyond

    least, greatest = _extremes(column, lambda values: ~is_off(values) & ~np.isin(values, codes))
    usual = f"{exact(least)} to {exact(greatest)} {column.field.unit}".rstrip()

    def words(value: float) -> str:
        return f", where the rest run from {usual}. {likely_cause(abs(value) / median, column.field.unit)}"

    return column.findings("odd-scale", is_off, words)
