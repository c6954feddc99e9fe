"""From rows of text to named columns: takes the header, and deals with blank, ragged and surplus rows."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core import limits
from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding, Unreadable, capped
from forcebody_meta.core.reading import NO_HEADER, Reading
from forcebody_meta.core.text import claim, counted, shown, spelling

from .cells import as_text, cells_of_row_texts, is_text, parts_of
from .headers import SAMPLE_ROWS, Row, filled, find_header, is_data
from .json_shapes import Shape

Numbered = tuple[int, Row]  # a row, and the line on which it starts

_BATCH_CELLS = 500_000
_BATCH_CHARACTERS = 4 * limits.MIB
_TOTAL = re.compile(r"\s*(grand\s+)?(totals?|sum)\s*:?\s*", re.I)


@dataclass
class Grid:
    """What a reader learns of a text table's file. It is complete once the last batch has been read."""

    path: str
    names: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)  # ways in which the file is no plain CSV
    settled: dict[str, Any] = field(default_factory=dict)  # the reading keys that were guessed
    separator: str = ""
    shapes: dict[str, Shape] = field(default_factory=dict)  # of the values of each JSON key
    states_types: bool = False  # of every column, so that even text needs no inference

    def guess(self, message: str, line: int | None, fix: str, **settled: Any) -> None:
        self.findings.append(Finding("table-guess", message, self.path, line, fix=fix))
        self.settled |= settled

    def from_rows(self, rows: Iterable[Row], reading: Reading) -> Iterator["Batch"]:
        """The table in rows of text, one for each line of the file."""
        sample, numbered = sampled(enumerate(rows, 1), reading)
        header = find_header_in(self, sample, reading)
        tidier = Tidier(self, header, reading)
        return tidier.tidied(tidier.batched(islice(numbered, header.rows_to_skip, None)))


class Batch(NamedTuple):
    """Some rows, before their columns' types are settled. `cells.py` says what a column holds."""

    columns: dict[str, pa.Array]
    lines: np.ndarray  # 0 for a row without a line of its own

    def take(self, rows: Any) -> "Batch":
        """`rows` is a slice or a mask."""
        taken = {n: c[rows] if isinstance(rows, slice) else c.filter(rows) for n, c in self.columns.items()}
        return Batch(taken, self.lines[rows])


class ReadAgain(Exception):
    """A file that cannot be read as it was asked may be sound under other reading keys."""

    def __init__(self, fault: Finding, guess: Finding, **settled: Any) -> None:
        self.fault, self.guess, self.settled = fault, guess, settled


@dataclass(frozen=True)
class Header:
    cells: list[str]
    line: int
    rows_to_skip: int  # from the start of the file, the header's own included


def find_header_in(grid: Grid, sample: Sequence[Numbered], reading: Reading) -> Header:
    """`sample` reaches at least to a declared `header_row`."""
    rows = [row for _, row in sample]
    if reading.header_row is not None:
        index = next((i for i, (line, _) in enumerate(sample) if line >= reading.header_row), len(rows))
    else:
        index = find_header(rows)
    has_none = reading.header_row == NO_HEADER or (reading.header_row is None and bool(reading.names))
    if has_none:
        index = next((i for i, row in enumerate(rows) if filled(row)), len(rows))
    if index >= len(rows) or not filled(rows[index]):
        if reading.header_row:
            message = f"`header_row` is {reading.header_row}, and it has nothing there."
            raise Unreadable(Finding("unreadable-table", message, grid.path, fix="Give the line of the header."))
        raise Unreadable(Finding("unreadable-table", "It has no header: the file is empty.", grid.path))
    line, cells = sample[index][0], list(rows[index])
    if len(cells) > limits.TABLE_COLUMNS:
        raise Unreadable(Finding("limit-exceeded", f"It has more than {limits.TABLE_COLUMNS:,} columns.", grid.path))
    if reading.names and len(reading.names) != len(cells):
        message = f"The row has {counted(len(cells), 'cell')}, and `names` gives {len(reading.names)}."
        raise Unreadable(Finding("ragged-row", message, grid.path, line, fix="Give `names` one name a column."))
    if not has_none and reading.header_row is None:
        has_none = _guess_at_header(grid, sample, index, reading)
    if has_none or reading.names:
        grid.quirks.append("its columns are named by the source" if reading.names else "it has no header")
        cells = list(reading.names) or [f"column_{number}" for number in range(1, len(cells) + 1)]
    elif index:
        grid.quirks.append(f"its header is on line {line}")
    return Header(cells, line, index + (not has_none))


def _guess_at_header(grid: Grid, sample: Sequence[Numbered], index: int, reading: Reading) -> bool:
    """Warns of a title above the header, or of a first row that is data. Returns whether it is."""
    line, cells = sample[index]
    if title := next((row for _, row in sample[:index] if filled(row)), None):
        message = f"Line {line} is taken as the header, and {shown(' '.join(title).strip())} above it as a title."
        grid.guess(message, line, f"Confirm with `header_row: {line}`, or give the right line.")
        return False
    is_declared = any(cell.strip() in reading.columns for cell in cells)
    if reading.guesses and not is_declared and is_data(cells, [row for _, row in sample[index + 1 :]]):
        message = "The first row looks like data, so it is read as a file without a header."
        fix = f"Name the columns with `names: [...]`, or set `header_row: {line}` if that is a header."
        grid.guess(message, line, fix, header_row=NO_HEADER)
        return True
    return False


def sampled(rows: Iterator[Numbered], reading: Reading) -> tuple[list[Numbered], Iterator[Numbered]]:
    """The first rows, and all the rows."""
    sample = list(islice(rows, SAMPLE_ROWS + (reading.header_row or 0)))
    return sample, chain(sample, rows)


class Tidier:
    """Names the columns of one file, and passes on only the rows that are data."""

    def __init__(self, grid: Grid, header: Header, reading: Reading) -> None:
        self.grid, self.header, self.reading = grid, header, reading
        self.unnamed: dict[str, int] = {}  # the columns without a header that have been blank so far
        self.ragged: list[tuple[int, int]] = []  # line and width
        self.blank_rows, self.first_blank_line = 0, 0
        self.names = self._named(header.cells)
        self.needed = max(i for i, cell in enumerate(header.cells) if cell.strip()) + 1

    def _named(self, cells: list[str]) -> list[str]:
        names, path = [cell.strip() for cell in cells], self.grid.path
        for name, times in Counter(filter(None, names)).items():
            if times > 1:
                message = f"{times} columns are named `{name}`."
                raise Unreadable(Finding("duplicate-header", message, path, self.header.line, name))
        if names != cells or not all(names):
            self.grid.quirks.append("a header is blank or padded with spaces")
        names = respelt(self.grid, names, self.reading)
        taken = set(names)
        for index in (index for index, name in enumerate(names) if not name):
            names[index] = claim(f"column_{index + 1}", taken)
            self.unnamed[names[index]] = index + 1
        return names

    def batched(self, rows: Iterable[Numbered], may_widen: bool = False) -> Iterator[Batch]:
        """`may_widen` is for a sheet, whose rows end where their last value does."""
        pending: list[Numbered] = []
        characters = 0
        for line, row in rows:
            if len(row) != len(self.names):
                if not filled(row):
                    continue
                if may_widen:
                    self._widen(len(row))
                elif len(row) < self.needed or filled(row[len(self.names) :]):
                    self._note_ragged(line, len(row))
            pending.append((line, row))
            characters += sum(map(len, row))
            if characters > _BATCH_CHARACTERS or len(pending) * len(self.names) > _BATCH_CELLS:
                yield self._batch(pending)
                pending, characters = [], 0
        if pending:
            yield self._batch(pending)

    def _widen(self, width: int) -> None:
        for number in range(len(self.names) + 1, width + 1):
            self.names.append(claim(f"column_{number}", set(self.names)))
            self.unnamed[self.names[-1]] = number

    def _note_ragged(self, line: int, width: int) -> None:
        if len(self.ragged) <= MOST_PER_COLUMN + (self.reading.skip_rows or 0):
            self.ragged.append((line, width))

    def _batch(self, rows: list[Numbered]) -> Batch:
        width = len(self.names)
        even = (row if len(row) == width else [*row, *[""] * width][:width] for _, row in rows)
        columns = [cells_of_row_texts(cells) for cells in zip(*even, strict=True)]
        return Batch(dict(zip(self.names, columns, strict=True)), np.array([line for line, _ in rows]))

    def tidied(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        grid, last, first_line, rows = self.grid, None, 0, 0
        unnamed = self.unnamed
        filled_unnamed: dict[str, int] = {}
        for batch in _without_ends(map(self._without_blanks, batches), self.reading):
            for name in [n for n in unnamed if n in batch.columns and not _blanks(batch.columns[n]).all()]:
                filled_unnamed[name] = unnamed.pop(name)
            last, first_line, rows = batch, first_line or int(batch.lines[0]), rows + len(batch.lines)
            yield batch
        grid.names = [name for name in self.names if name not in unnamed]
        last_line = int(last.lines[-1]) if last else 0
        grid.findings += capped(
            Finding("ragged-row", f"The row has {counted(width, 'cell')}, and the header {self.needed}.", grid.path, at)
            for at, width in self.ragged
            if first_line <= at <= last_line
        )
        for name, number in filled_unnamed.items():
            message = f"Column {number} has no header; it is `{name}`."
            grid.findings.append(Finding("table-tidied", message, grid.path, self.header.line))
        if self.blank_rows:
            message = f"{counted(self.blank_rows, 'blank row')} left out."
            grid.findings.append(Finding("table-tidied", message, grid.path, self.first_blank_line))
        if self.blank_rows or self.reading.skip_rows or self.reading.skip_footer:
            grid.quirks.append("some of its rows are no data")
        if last and rows > 1 and self.reading.skip_footer is None and _is_total(last):
            fix = "Set `skip_footer: 1` to leave it out, or `skip_footer: 0` to keep it."
            grid.guess("The last row looks like a row of totals. It is read as data.", last_line, fix)

    def _without_blanks(self, batch: Batch) -> Batch:
        blank = np.ones(len(batch.lines), bool)
        for column in batch.columns.values():
            blank &= _blanks(column)
            if not blank.any():
                return batch
        self.blank_rows += int(blank.sum())
        self.first_blank_line = self.first_blank_line or int(batch.lines[blank.argmax()])
        return batch.take(~blank)


def respelt(grid: Grid, names: list[str], reading: Reading) -> list[str]:
    """A header that differs from a declared column only in case takes the declared spelling."""
    names, present = list(names), set(names)
    for name in (name for name in reading.columns if name not in present):
        header = spelling(name, names)
        if header is not None and header not in reading.columns:
            grid.findings.append(Finding("table-tidied", f"`{header}` is read as `{name}`.", grid.path))
            grid.quirks.append(f"it spells `{name}` in another case")
            names[names.index(header)] = str(name)
    return names


def _blanks(column: pa.Array) -> np.ndarray:
    is_blank = np.ones(len(column), bool)
    for part in parts_of(column):
        is_empty = pc.or_(pc.equal(part, pa.scalar("")), pc.utf8_is_space(part)) if is_text(part) else part.is_null()
        is_blank &= is_empty.fill_null(True).to_numpy(zero_copy_only=False)
    return is_blank


def _is_total(batch: Batch) -> bool:
    cells = (as_text(column[-1:])[0].as_py() or "" for column in batch.columns.values())
    return bool(_TOTAL.fullmatch(next((cell for cell in cells if cell.strip()), "")))


def _without_ends(batches: Iterable[Batch], reading: Reading) -> Iterator[Batch]:
    """Leaves out `skip_rows` and `skip_footer`, and batches that are then empty."""
    to_skip, footer = reading.skip_rows or 0, reading.skip_footer or 0
    waiting: deque[Batch] = deque()
    spare = -footer  # rows that wait and are known not to be the footer
    for batch in batches:
        kept = batch.take(slice(to_skip, None)) if to_skip else batch
        to_skip = max(to_skip - len(batch.lines), 0)
        if len(kept.lines):
            waiting.append(kept)
            spare += len(kept.lines)
        while waiting and len(waiting[0].lines) <= spare:
            spare -= len(waiting[0].lines)
            yield waiting.popleft()
    if spare > 0:
        yield waiting[0].take(slice(spare))
