"""Rows of totals, means and the like in a table. They are no records."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pyarrow as pa

from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted, listing, shown
from forcebody_meta.formats.tabular.cells import as_text
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.headers import is_missing, is_numberlike
from forcebody_meta.formats.tabular.questions import yaml_text

from . import numbers
from .conversion import Conversion
from .stated_types import converted
from .text_files import Spooled

Statistic = Callable[[np.ndarray], list[float]]  # the values that a label may stand for

_MOST_ROWS = 8
_MOST_NOTES = 3  # rows of one cell below them, such as a source
_FEWEST_ABOVE = 2
_FEWEST_BEYOND_CHANCE = 3  # rows above, for anything but a total to be evident
_LONGEST_LABEL = 40
_ROUNDING = 1e-9


def _spreads(values: np.ndarray) -> list[float]:
    return [values.std(), values.std(ddof=1)] if len(values) > 1 else []


# Labels that hardly name a record.
_CLEAR: dict[str, Statistic] = {
    r"(grand |overall |sub)?totale?s?|sum|summe|gesamt|somme|suma|totaal|итого|合计|合計": lambda v: [
        v.sum(),
        v.mean(),
    ],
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
    if not reading.guesses or len(rows) <= _FEWEST_ABOVE or _asks_about_inner_totals(grid, spooled, rows, reading):
        return
    if reading.skip_footer is not None or not _may_end_in_summary(grid):
        return
    notes = len(list(takewhile(lambda number: _is_note(grid, spooled, number), rows[: -_MOST_NOTES - 1 : -1])))
    block: list[_Row] = []
    for number in rows[: len(rows) - notes][: -_MOST_ROWS - 1 : -1]:
        if (row := _summary_row(grid, spooled, number)) is None or (block and not row.label):
            break
        block.insert(0, row)
    if not block or block[0].number - rows.start < _FEWEST_ABOVE:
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
            count = len(footer) + notes
            message = f"{counted(count, 'row')} at the end left out, as {labels} sums up the rows above."
            return grid.leave_out(message, spooled.place(footer[0].number)[1], "skip_footer: 0", skip_footer=count)
        is_unlabelled_sum = fits and not footer[0].label and len(above) >= _FEWEST_BEYOND_CHANCE
        if is_unlabelled_sum or any(row.is_clear and (fits or row.column == grid.names[0]) for row in footer):
            doubted = doubted or footer
    if doubted:
        answers = {
            f"skip_footer: {len(doubted) + notes}": "to leave it out from there",
            "skip_footer: 0": "if it is data",
        }
        doubt = f"The row {shown(doubted[0].label) if doubted[0].label else 'without a label'} may sum up the others."
        grid.ask(doubt, spooled.place(doubted[0].number)[1], answers, reading)


def _may_end_in_summary(grid: Grid) -> bool:
    """So that the many files without one are not read again."""
    if not grid.last_labels:
        return False
    labels = (label for column in grid.last_labels for label in column)
    return not grid.last_labels[0][-1].strip() or any(map(_statistic_of, labels))


def _statistic_of(label: str) -> str | None:
    if len(label) > _LONGEST_LABEL:
        return None
    bare = _LABEL_TAIL.sub("", label.strip())
    return next((pattern for pattern in _CLEAR | _VAGUE if re.fullmatch(pattern, bare, re.I)), None)


def _asks_about_inner_totals(grid: Grid, spooled: Spooled, rows: range, reading: Reading) -> bool:
    """A total above the other rows, or one for each group. Official statistics mean such rows as records."""
    if reading.skip_labels is not None or not grid.totals:
        return False
    number = rows.start + min(grid.totals.values())
    summed = range(rows.start, number) or range(number + 1, rows.stop)
    row = _summary_row(grid, spooled, number)
    if row is None or len(summed) < _FEWEST_ABOVE or not _fits(row, spooled, summed, reading):
        return False
    if not any(_is_record(grid, spooled, below) for below in range(number + 1, rows.stop)):
        return False
    labels = ", ".join(map(yaml_text, grid.totals))
    answers = {f"skip_labels: [{labels}]": "to leave such rows out", "skip_labels: []": "if they are records"}
    grid.ask(f"The row {shown(row.label)} sums up others.", spooled.place(number)[1], answers, reading)
    return True


def _cells(grid: Grid, spooled: Spooled, number: int) -> dict[str, str]:
    row = range(number, number + 1)
    return {name: as_text(next(spooled.between(name, row)))[0].as_py() or "" for name in grid.names}


def _is_note(grid: Grid, spooled: Spooled, number: int) -> bool:
    first, *others = _cells(grid, spooled, number).values()
    return bool(others) and " " in first.strip() and not any(cell.strip() for cell in others)


def _is_record(grid: Grid, spooled: Spooled, number: int) -> bool:
    return not _is_note(grid, spooled, number) and _summary_row(grid, spooled, number) is None


def _summary_row(grid: Grid, spooled: Spooled, number: int) -> _Row | None:
    cells = _cells(grid, spooled, number)
    words = (name for name, cell in cells.items() if not is_missing(cell) and not is_numberlike(cell))
    column = next(words, grid.names[0])
    label = cells[column].strip()
    figures = {name: cells[name] for name in grid.names[grid.names.index(column) + 1 :]}
    if not any(map(_FIRST_NUMBER.fullmatch, figures.values())):
        return None
    if not label:
        return _Row(number, figures, column, "", lambda values: [values.sum()] if values.any() else [], False)
    pattern = _statistic_of(label)
    return _Row(number, figures, column, label, (_CLEAR | _VAGUE)[pattern], pattern in _CLEAR) if pattern else None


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
