"""From rows of text to named columns: takes the header, and deals with blank, ragged and surplus rows."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core import limits
from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding, capped
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import claim, counted, listing, spelling

from .cells import as_text, cells_of_row_texts, is_text, parts_of
from .headers import SAMPLE_ROWS, Row, filled
from .heading import Header, Numbered, find_header_in
from .json_shapes import Shape
from .questions import LEFT_OUT, evident, question

BLANK_HEADER = "a header is blank or padded with spaces"
_BATCH_CELLS = 500_000
_BATCH_CHARACTERS = 4 * limits.MIB
_LABEL_COLUMNS, _LAST_ROWS = 3, 4
# A list, since Arrow's first array imports pandas. That is better done while the scan runs.
_TOTALS = [
    spell(word)
    for word in ("total", "totals", "subtotal", "grand total")
    for spell in (str.capitalize, str.title, str.upper)
]


@dataclass
class Grid:
    """What a reader learns of a text table's file. It is complete once the last batch has been read."""

    path: str
    names: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)  # ways in which the file is no plain CSV
    settled: dict[str, Any] = field(default_factory=dict)  # the reading keys that the file made evident
    separator: str = ""
    shapes: dict[str, Shape] = field(default_factory=dict)  # of the values of each JSON key
    units: dict[str, str] = field(default_factory=dict)  # by column, from a row below the header
    passed_over: list[str] = field(default_factory=list)  # the sheets or JSON keys that are not in this table
    features: str = ""  # as `datasets` notes them in an Arrow schema
    rows: int = 0
    is_alone: bool = True  # the only file of its table
    quotes_its_text: bool = False  # every name and word stands in quotes, as R writes them
    last_labels: list[list[str]] = field(default_factory=list)  # the first cells of its last rows, by column
    totals: dict[str, int] = field(default_factory=dict)  # the first row that starts with each word for a total
    states_types: bool = False  # of every column, so that even text needs no inference
    first_row: tuple[str, ...] = ()  # where the reader has taken it for data
    header_question: Finding | None = None  # that of `findings` which doubts it

    def settle(self, what: str, line: int | None, otherwise: str, **keys: Any) -> None:
        """For what is evident. The release records the keys, so that it is always read so."""
        self.findings.append(evident(what, self.path, line, otherwise))
        self.settled |= keys

    def leave_out(self, what: str, line: int | None, otherwise: str, **keys: Any) -> None:
        """The same, for rows that are then in no record."""
        self.findings.append(replace(evident(what, self.path, line, otherwise), code=LEFT_OUT))
        self.settled |= keys

    def ask(self, doubt: str, line: int | None, answers: Mapping[str, str], reading: Reading) -> None:
        self.findings.append(question(doubt, self.path, line, answers, reading))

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

    def __reduce__(self) -> tuple[Any, ...]:
        return ReadAgain, (self.fault, self.guess), {"settled": self.settled}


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
        grid.units = {self.names[index]: unit for index, unit in header.units.items()}
        self.keeps_blanks = reading.blank_rows == "keep"
        self.may_keep_blanks = len(self.names) == 1 and reading.guesses and reading.blank_rows is None
        self.needed = max(i for i, cell in enumerate(header.cells) if cell.strip()) + 1

    def _named(self, cells: list[str]) -> list[str]:
        names = [cell.strip() for cell in cells]
        if names != cells or not all(names):
            self.grid.quirks.append(BLANK_HEADER)
        names = with_declared_case(self.grid, self._told_apart(names), self.reading)
        taken = set(names)
        for index in (index for index, name in enumerate(names) if not name):
            names[index] = claim(f"column_{index + 1}", taken)
            self.unnamed[names[index]] = index + 1
        return names

    def _told_apart(self, names: list[str]) -> list[str]:
        """A second `age` is `age.1`, as pandas and so `datasets` have it. A source that names it knows of that."""
        taken, seen = set(names), Counter[str]()
        own, repeats = list(names), dict[str, str]()
        for index, name in enumerate(names):
            if name and name in seen:
                while own[index] in taken:
                    seen[name] += 1
                    own[index] = f"{name}.{seen[name]}"
                taken.add(own[index])
                repeats[own[index]] = name
            seen.setdefault(name, 0)
        if repeats:
            self.grid.quirks.append("its header repeats a name")
            repeated, renamed = (listing(f"`{n}`" for n in dict.fromkeys(part)) for part in (repeats.values(), repeats))
            message = f"The header repeats {repeated}. Every column is kept, the later as {renamed}."
            declared = self.reading.columns.keys()
            is_ambiguous = not self.reading.guesses and not declared.isdisjoint(repeats.values())  # in a release
            severity = "note" if repeats.keys() <= declared else "error" if is_ambiguous else "warning"
            finding = Finding("duplicate-header", message, self.grid.path, self.header.line, severity=severity)
            self.grid.findings.append(finding)
        return own

    def batched(self, rows: Iterable[Numbered], may_widen: bool = False) -> Iterator[Batch]:
        """`may_widen` is for a sheet, whose rows end where their last value does."""
        pending: list[Numbered] = []
        characters = 0
        for line, row in self._with_inner_blanks(rows) if self.keeps_blanks or self.may_keep_blanks else rows:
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

    def _with_inner_blanks(self, rows: Iterable[Numbered]) -> Iterator[Numbered]:
        """In a table of one column, an empty line above a value is how a missing one is written."""
        rest = iter(rows)
        sample = list(islice(rest, SAMPLE_ROWS))
        is_double_spaced = len(sample) > 5 and not any(row for _, row in sample[::2])
        if is_double_spaced and not self.keeps_blanks:
            self.may_keep_blanks = False
            yield from chain(sample, rest)
            return
        empty_lines: list[int] = []
        for line, row in chain(sample, rest):
            if row:
                yield from ((empty, [""] * len(self.names)) for empty in empty_lines)
                yield line, row
                empty_lines.clear()
            else:
                empty_lines.append(line)

    def _widen(self, width: int) -> None:
        for number in range(len(self.names) + 1, width + 1):
            self.names.append(claim(f"column_{number}", set(self.names)))
            self.unnamed[self.names[-1]] = number

    def _note_ragged(self, line: int, width: int) -> None:
        if len(self.ragged) <= MOST_PER_COLUMN + self.header.data_rows_to_skip:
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
        skipped = self.header.data_rows_to_skip
        footer = self.reading.skip_footer or 0
        for batch in _without_ends(map(self._without_labels, map(self._without_blanks, batches)), skipped, footer):
            for name in [n for n in unnamed if n in batch.columns and not _blanks(batch.columns[n]).all()]:
                filled_unnamed[name] = unnamed.pop(name)
            self._note_totals(batch, rows)
            last = batch
            first_line = first_line or int(batch.lines[0])
            rows = rows + len(batch.lines)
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
        if self.blank_rows and self.may_keep_blanks:
            message = f"The only column has {counted(self.blank_rows, 'missing value')}, written as blank rows."
            grid.settle(message, self.first_blank_line, "blank_rows: skip", blank_rows="keep")
        elif self.blank_rows and not self.keeps_blanks:
            message = f"{counted(self.blank_rows, 'blank row')} left out."
            grid.findings.append(Finding("table-tidied", message, grid.path, self.first_blank_line))
        if self.blank_rows and (self.keeps_blanks or self.may_keep_blanks):
            grid.quirks.append("it has blank rows that are records")
        elif self.blank_rows or skipped or footer or self.reading.skip_labels:
            grid.quirks.append("some of its rows are no data")
        if last:
            first_columns = islice(last.columns.values(), _LABEL_COLUMNS)
            grid.last_labels = [
                [str(c or "") for c in as_text(cells[-_LAST_ROWS:]).to_pylist()] for cells in first_columns
            ]

    def _without_labels(self, batch: Batch) -> Batch:
        if not self.reading.skip_labels:
            return batch
        labels = pc.utf8_trim_whitespace(as_text(batch.columns[self.names[0]]))
        return batch.take(~pc.is_in(labels, pa.array(self.reading.skip_labels)).to_numpy(zero_copy_only=False))

    def _note_totals(self, batch: Batch, rows_above: int) -> None:
        if self.reading.guesses and is_text(labels := parts_of(batch.columns[self.names[0]])[0]):
            is_total = pc.is_in(labels, pa.array(_TOTALS)).to_numpy(zero_copy_only=False)
            for row in np.flatnonzero(is_total)[:SAMPLE_ROWS].tolist():
                self.grid.totals.setdefault(labels[row].as_py(), rows_above + row)

    def _without_blanks(self, batch: Batch) -> Batch:
        blank = np.ones(len(batch.lines), bool)
        for column in batch.columns.values():
            blank &= _blanks(column)
            if not blank.any():
                return batch
        self.blank_rows += int(blank.sum())
        self.first_blank_line = self.first_blank_line or int(batch.lines[blank.argmax()])
        return batch if self.keeps_blanks or self.may_keep_blanks else batch.take(~blank)


def with_declared_case(grid: Grid, names: list[str], reading: Reading) -> list[str]:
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


def _without_ends(batches: Iterable[Batch], to_skip: int, footer: int) -> Iterator[Batch]:
    """Leaves out `skip_rows` and `skip_footer`, and batches that are then empty."""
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
