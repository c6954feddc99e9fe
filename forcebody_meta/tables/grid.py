"""From rows of text to named columns: finds the header, and deals with blank, ragged and surplus rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from .. import limits
from ..findings import Finding, Unreadable, capped
from ..model import Json
from ..text import claim, counted, shown
from .table import Cells

Row = Sequence[str]

SAMPLE_ROWS = 60
_NUMBERLIKE = re.compile(r"\s*[-+(−]?[\d.,]*\d[\d.,:/\s-]*\)?\s*")
_TOTAL = re.compile(r"\s*(grand\s+)?(totals?|sum)\s*:?\s*", re.I)


@dataclass
class Grid:
    """A file's cells as text, before any type is given to them."""

    names: list[str]
    columns: list[Cells]
    line: Callable[[int], int | None]
    findings: list[Finding] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)  # ways in which the file is no plain CSV
    separator: str = ""
    strings: set[str] = field(default_factory=set)  # JSON columns whose values are all strings

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header among a file's first rows."""
    used = [i for i, row in enumerate(rows) if filled(row)]
    if not used:
        return 0
    first = rows[used[0]]
    widest = max(filled(rows[i]) for i in used)
    for i in used[1:12]:
        above = [rows[j] for j in used if j < i]
        if filled(rows[i]) < max(widest - (not rows[i][0].strip()), 2) or not _looks_like_header(rows[i]):
            continue
        typed = _has_numbers([rows[j] for j in used if j > i]) and not _has_full_numbers(above, widest)
        narrower = max(map(filled, above)) < filled(rows[i])
        if not filled(rows[i - 1]) and (narrower or (typed and widest == 2 and len(above) < 6)):
            return i
        if all(row[0].startswith("#") for row in above) and (narrower or typed):
            return i
        unnamed_index = not first[0].strip() and filled(first) == widest - 1
        title = max(map(filled, above)) == 1 and (typed or " " in "".join(first).strip())
        group_names = len(above) == 1 and len(first) == len(rows[i]) and typed and 2 * filled(first) <= widest + 1
        if narrower and not unnamed_index and (title or group_names):
            return i
        break
    return used[0]


def _looks_like_header(row: Row) -> bool:
    names = [cell.strip() for cell in row if cell.strip()]
    return len(set(names)) == len(names) and not any(map(_NUMBERLIKE.fullmatch, names))


def _has_numbers(rows: Sequence[Row]) -> bool:
    return bool(rows) and all(any(_NUMBERLIKE.fullmatch(cell) for cell in row) for row in rows[:5])


def _has_full_numbers(rows: Sequence[Row], widest: int) -> bool:
    return widest > 2 and any(filled(row) == widest and _has_numbers([row]) for row in rows)


def header_index(path: str, rows: Sequence[Row], lines: Sequence[int], options: Json) -> tuple[int, list[Finding]]:
    if "header_row" in options:
        index = next((i for i, line in enumerate(lines) if line >= options["header_row"]), len(rows))
    else:
        index = find_header(rows[:SAMPLE_ROWS])
    if index >= len(rows) or not filled(rows[index]):
        raise Unreadable(Finding("unreadable-table", "It has no header: the file or that row is empty.", path))
    title = next((row for row in rows[:index] if filled(row)), None)
    if title is None or "header_row" in options:
        return index, []
    message = f"Line {lines[index]} is taken as the header, and {shown(' '.join(title).strip())} above it as a title."
    fix = f"Confirm with `header_row: {lines[index]}`, or give the right line."
    return index, [Finding("table-guess", message, path, lines[index], fix=fix)]


def grid_from_rows(path: str, rows: list[Row], lines: list[int], options: Json) -> Grid:
    index, findings = header_index(path, rows, lines, options)
    header = list(rows[index])
    needed = max(i for i, name in enumerate(header) if name.strip()) + 1
    body: list[Row] = []
    body_lines, ragged = [], []
    for row, line in zip(rows[index + 1 :], lines[index + 1 :], strict=True):
        if len(row) != len(header):
            if not filled(row):
                continue
            if len(row) < needed or filled(row[len(header) :]):
                ragged.append((len(body), line, len(row)))
            row = [*row, *[""] * len(header)][: len(header)]
        body.append(row)
        body_lines.append(line)
    used = [i for i, row in enumerate(body) if filled(row)] if ragged else []
    kept = set(used[options.get("skip_rows", 0) : max(len(used) - options.get("skip_footer", 0), 0)])
    findings += capped(
        Finding("ragged-row", f"The row has {counted(width, 'cell')}, and the header {needed}.", path, line)
        for row_number, line, width in ragged
        if row_number in kept
    )
    columns = [Cells.of(column) for column in zip(*body, strict=True)] if body else [Cells.of([]) for _ in header]
    grid = Grid(header, columns, body_lines.__getitem__, findings)
    if index:
        grid.quirks.append(f"its header is on line {lines[index]}")
    return finish(path, grid, lines[index], options)


def finish(path: str, grid: Grid, header_line: int, options: Json) -> Grid:
    if len(grid.names) > limits.TABLE_COLUMNS:
        raise Unreadable(Finding("limit-exceeded", f"It has more than {limits.TABLE_COLUMNS:,} columns.", path))
    _name_columns(path, grid, header_line)
    _drop_rows(path, grid, options)
    last = [column[grid.rows - 1] for column in grid.columns] if grid.rows > 1 else []
    if "skip_footer" not in options and _TOTAL.fullmatch(next((cell for cell in last if cell.strip()), "")):
        fix = "Set `skip_footer: 1` to leave it out, or `skip_footer: 0` to keep it."
        message = "The last row looks like a row of totals. It is read as data."
        grid.findings.append(Finding("table-guess", message, path, grid.line(grid.rows - 1), fix=fix))
    return grid


def _name_columns(path: str, grid: Grid, line: int) -> None:
    names = [name.strip() for name in grid.names]
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise Unreadable(Finding("duplicate-header", f"{times} columns are named `{name}`.", path, line, name))
    if names != grid.names or not all(names):
        grid.quirks.append("a header is blank or padded with spaces")
    taken = set(names)
    named = {}
    for number, (name, column) in enumerate(zip(names, grid.columns, strict=True), 1):
        if not name and filled(column.values):
            name = claim(f"column_{number}", taken)
            grid.findings.append(Finding("table-tidied", f"Column {number} has no header; it is `{name}`.", path, line))
        if name:
            named[name] = column
    grid.names, grid.columns = list(named), list(named.values())


def _drop_rows(path: str, grid: Grid, options: Json) -> None:
    blank = np.ones(grid.rows, bool)
    for column in sorted(grid.columns, key=lambda cells: len(cells.values)):
        blank &= column.mask(lambda cell: not cell.strip())
        if not blank.any():
            break
    kept = np.flatnonzero(~blank)
    kept = kept[options.get("skip_rows", 0) : max(len(kept) - options.get("skip_footer", 0), 0)]
    if len(kept) == grid.rows:
        return
    line = grid.line
    if blank.any():
        message = f"{counted(int(blank.sum()), 'blank row')} left out."
        grid.findings.append(Finding("table-tidied", message, path, line(int(blank.argmax()))))
    grid.quirks.append("some of its rows are no data")
    grid.columns = [column.take(kept).compact() for column in grid.columns]
    grid.line = lambda row: line(int(kept[row]))
