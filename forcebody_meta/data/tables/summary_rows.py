"""Rows of totals, means and the like at the foot of a table. They are no records."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted, listing, shown
from forcebody_meta.formats.tabular.cells import as_text
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.headers import is_missing, is_numberlike

from . import numbers
from .conversion import Conversion
from .stated_types import converted
from .text_files import Spooled

Statistic = Callable[[np.ndarray], list[float]]  # the values that a label may stand for

_MOST_ROWS = 8
_FEWEST_ABOVE = 2
_FEWEST_BEYOND_CHANCE = 3  # rows above, for anything but a total to be evident
_ROUNDING = 1e-9


def _spreads(values: np.ndarray) -> list[float]:
    return [values.std(), values.std(ddof=1)] if len(values) > 1 else []


# Labels that hardly name a record.
_CLEAR: dict[str, Statistic] = {
    r"(grand |overall )?totale?s?|sum|summe|gesamt|somme|suma|totaal|итого|合计|合計": lambda v: [v.sum(), v.mean()],
    r"means?|averages?|avg|mittelwert|moyenne|promedio": lambda v: [v.mean()],
    r"std|st(d|andard)?\.? ?dev(iation)?": _spreads,
}
# Labels that may: Max is a name, and SD a state. They count only beside another.
_VAGUE: dict[str, Statistic] = {
    r"s\.?d": _spreads,
    r"sem?": lambda v: [spread / len(v) ** 0.5 for spread in _spreads(v)],
    r"median": lambda v: [float(np.median(v))],
    r"min(imum)?": lambda v: [v.min()],
    r"max(imum)?": lambda v: [v.max()],
    r"n|count": lambda v: [len(v)],
    r"all|overall": lambda v: [v.sum(), v.mean()],
}
_LABEL_TAIL = re.compile(r"\s*(\(.*\)|(±|\+/?-).*)?[\s:.]*$")  # as in `Mean (SD):`
_FIRST_NUMBER = re.compile(r"\s*([-−]?\d[\d.,]*(?:[eE][-+]?\d+)?)(?:\s*[(±].*)?\s*")


@dataclass(frozen=True)
class _Row:
    number: int  # in the spool
    cells: dict[str, str]  # to the right of the label
    column: str  # of the label
    label: str
    statistic: Statistic
    is_clear: bool


def settle_footer(grid: Grid, spooled: Spooled, rows: range, reading: Reading) -> None:
    """Settles `skip_footer` where a file's last rows are figures of the others, and asks where they may be."""
    if (
        not reading.guesses
        or reading.skip_footer is not None
        or len(rows) <= _FEWEST_ABOVE
        or not grid.may_end_in_summary
    ):
        return
    block: list[_Row] = []
    for number in rows[: -_MOST_ROWS - 1 : -1]:
        if (row := _summary_row(grid, spooled, number)) is None or (block and not row.label):
            break
        block.insert(0, row)
    if not block or len(rows) - len(block) < _FEWEST_ABOVE:
        return
    doubted: list[_Row] = []
    for footer in (block[start:] for start in range(len(block))):
        above = range(rows.start, footer[0].number)
        if any(_is_category(row, spooled, above) for row in footer):
            continue
        fits = all(_fits(row, spooled, above, reading) for row in footer)
        is_labelled = footer[-1].label and (len(footer) > 1 or footer[0].is_clear)
        is_total = len(footer) == 1 and re.match("(?i)(grand )?total|sum", footer[0].label)
        if fits and is_labelled and (is_total or len(above) >= _FEWEST_BEYOND_CHANCE):
            labels = listing(shown(row.label) for row in footer)
            message = f"{counted(len(footer), 'row')} at the end, {labels}, left out: figures of the rows above."
            return grid.settle(message, spooled.place(footer[0].number)[1], "skip_footer: 0", skip_footer=len(footer))
        is_unlabelled_sum = fits and not footer[0].label and len(above) >= _FEWEST_BEYOND_CHANCE
        if is_unlabelled_sum or any(row.is_clear and (fits or row.column == grid.names[0]) for row in footer):
            doubted = doubted or footer
    if doubted:
        answers = {f"skip_footer: {len(doubted)}": "to leave it out from there", "skip_footer: 0": "if it is data"}
        doubt = f"The row {shown(doubted[0].label) if doubted[0].label else 'without a label'} may sum up the others."
        grid.ask(doubt, spooled.place(doubted[0].number)[1], answers, reading)


def _summary_row(grid: Grid, spooled: Spooled, number: int) -> _Row | None:
    cells = {
        name: as_text(next(spooled.between(name, range(number, number + 1))))[0].as_py() or "" for name in grid.names
    }
    words = (name for name, cell in cells.items() if not is_missing(cell) and not is_numberlike(cell))
    column = next(words, grid.names[0])
    label = cells[column].strip()
    figures = {name: cells[name] for name in grid.names[grid.names.index(column) + 1 :]}
    if not any(map(_FIRST_NUMBER.fullmatch, figures.values())):
        return None
    if not label:
        return _Row(number, figures, column, "", lambda values: [values.sum()] if values.any() else [], False)
    for pattern, statistic in (_CLEAR | _VAGUE).items():
        if re.fullmatch(pattern, _LABEL_TAIL.sub("", label), re.I):
            return _Row(number, figures, column, label, statistic, pattern in _CLEAR)
    return None


def _is_category(row: _Row, spooled: Spooled, above: range) -> bool:
    return any(
        row.label in as_text(cells).fill_null("").unique().to_pylist() for cells in spooled.between(row.column, above)
    )


def _fits(row: _Row, spooled: Spooled, above: range, reading: Reading) -> bool:
    """Whether each of its numbers is that figure of its column, to the digits shown."""
    figures = {name: match[1] for name, cell in row.cells.items() if (match := _FIRST_NUMBER.fullmatch(cell))}
    for name, text in figures.items():
        markers = ("", *reading.missing, *reading.column(name).missing)
        if not any(_agreements(row, text, spooled.between(name, above), markers)) and text != str(len(above)):
            return False
    return True


def _agreements(row: _Row, text: str, column: Iterator[pa.Array], markers: tuple[str, ...]) -> Iterator[bool]:
    """Under each decimal mark."""
    conversions = [Conversion("float", markers, pattern=pattern, mark=mark) for mark, pattern in numbers.NUMBER.items()]
    by_batch = [[converted(how, cells).drop_null().to_numpy() for how in conversions] for cells in column]
    for conversion, parts in zip(conversions, zip(*by_batch, strict=True), strict=True):
        values, stated = np.concatenate(parts), conversion.values(pa.array([text]))[0].as_py()
        if stated is not None and len(values):
            decimals = len(text.partition(str(conversion.mark))[2])
            tolerance = 0.5 * 10.0**-decimals + _ROUNDING * abs(stated)
            yield any(abs(figure - stated) <= tolerance for figure in row.statistic(values))
