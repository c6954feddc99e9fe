"""Settles where a table's data starts and what its columns are called, from the source and the first rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import NO_HEADER, Reading
from forcebody_meta.core.text import claim, counted, shown

from . import subheaders
from .first_row import FirstRow, first_row_of
from .headers import Row, filled, find_header, is_missing

if TYPE_CHECKING:
    from .grid import Grid

Numbered = tuple[int, Row]  # a row, and the line on which it starts

_FEWEST_NUMERIC_COLUMNS = 2  # under a row of words, to doubt that row. Under one word, it is a stray cell

_FEWEST_WIDER_ROWS = 3  # fewer are just ragged


@dataclass(frozen=True)
class Header:
    cells: list[str]
    line: int
    rows_to_skip: int  # from the start of the file, the header's own included
    data_rows_to_skip: int = 0  # below it, not counting blank ones
    units: dict[int, str] = field(default_factory=dict)  # by column


def find_header_in(grid: "Grid", sample: Sequence[Numbered], reading: Reading) -> Header:
    """`sample` reaches at least to a declared `header_row`."""
    rows = [row for _, row in sample]
    has_none = reading.header_row == NO_HEADER or (reading.header_row is None and bool(reading.names))
    index = _index_of_first_row(grid.path, sample, has_none, reading)
    line, cells = sample[index][0], list(rows[index])
    if len(cells) > limits.TABLE_COLUMNS:
        raise Unreadable(Finding("limit-exceeded", f"It has more than {limits.TABLE_COLUMNS:,} columns.", grid.path))
    below = [row for row in rows[index + 1 :] if filled(row)]
    if not has_none and _has_row_names(grid, line, cells, below, reading):
        cells = [claim("row_name", set(cells)), *cells]
        grid.quirks.append("its header has no cell above the rows' names")
    elif not has_none and _is_stale(grid, line, cells, below, reading):
        cells += [claim(f"column_{number + 1}", set(cells)) for number in range(len(cells), len(below[0]))]
    elif not has_none and reading.header_row is None:
        has_none = _is_data(grid, sample, index, reading)
    if reading.names and len(reading.names) != len(cells):
        message = f"The row has {counted(len(cells), 'cell')}, and `names` gives {len(reading.names)}."
        raise Unreadable(Finding("ragged-row", message, grid.path, line, fix="Give `names` one name a column."))
    if has_none or reading.names:
        grid.quirks.append("its columns are named by the source" if reading.names else "it has no header")
    elif index:
        grid.quirks.append(f"its header is on line {line}")
    if has_none:
        names = list(reading.names) or [f"column_{number}" for number in range(1, len(cells) + 1)]
        return Header(names, line, index, reading.skip_rows or 0)
    levels = reading.header_rows or _levels(grid, line, [cells, *rows[index + 1 :]], reading)
    if levels > 1:
        cells = subheaders.joined([cells, *rows[index + 1 : index + levels]])
        grid.quirks.append(f"its header has {levels} rows")
    below = _as_wide_as(cells, [row for row in rows[index + levels :] if filled(row)])
    skipped = (
        _rows_below(grid, line + levels, cells, below, reading) if reading.skip_rows is None else reading.skip_rows
    )
    numeric = subheaders.numeric_columns(below[skipped:]) if skipped else []
    units = next(filter(None, (subheaders.units_in(row, numeric) for row in below[:skipped])), {})
    return Header(list(reading.names) or cells, line, index + levels, skipped, units)


def _index_of_first_row(path: str, sample: Sequence[Numbered], has_none: bool, reading: Reading) -> int:
    rows = [row for _, row in sample]
    if has_none:
        index = next((i for i, row in enumerate(rows) if filled(row)), len(rows))
    elif reading.header_row is not None:
        index = next((i for i, (line, _) in enumerate(sample) if line >= reading.header_row), len(rows))
    else:
        index = find_header(rows)
    if index < len(rows) and filled(rows[index]):
        return index
    if reading.header_row:
        message = f"`header_row` is {reading.header_row}, and it has nothing there."
        raise Unreadable(Finding("unreadable-table", message, path, fix="Give the line of the header."))
    raise Unreadable(Finding("unreadable-table", "It has no header: the file is empty.", path))


def _as_wide_as(header: Row, rows: Sequence[Row]) -> list[Row]:
    width = len(header)
    return [row if len(row) == width else [*row, *[""] * width][:width] for row in rows]


def _has_row_names(grid: "Grid", line: int, header: Row, below: Sequence[Row], reading: Reading) -> bool:
    """R's `write.table` starts each row with its name, and gives that column no header."""
    if reading.row_names is not None or not reading.guesses:
        return bool(reading.row_names)
    names = [row[0] for row in below]
    are_numbered = len(names) > 1 and names == [str(number) for number in range(1, len(names) + 1)]
    is_as_r_writes = grid.quotes_its_text or (are_numbered and grid.separator != ",")
    if is_as_r_writes and _may_have_row_names(header, below):
        grid.settle("The first column has the rows' names, as R writes them.", line, "row_names: false", row_names=True)
        return True
    return False


def _cells_without_header(header: Row, below: Sequence[Row]) -> int:
    """How many each row has, if all have equally many."""
    is_even = len(set(map(len, below))) == 1 and any(row[-1].strip() for row in below)
    return max(len(below[0]) - len(header), 0) if is_even else 0


def _may_have_row_names(header: Row, below: Sequence[Row]) -> bool:
    return _cells_without_header(header, below) == 1 and len({row[0] for row in below}) == len(below)


def _is_stale(grid: "Grid", line: int, header: Row, below: Sequence[Row], reading: Reading) -> bool:
    """Whether the rows have outgrown the header. Nothing then shows which cell a name belongs to."""
    extra = _cells_without_header(header, below)
    if reading.names or not extra:
        return bool(extra) and len(reading.names or ()) == len(header) + extra
    may_be_names = _may_have_row_names(header, below)
    if not reading.guesses or reading.row_names is not None or not (may_be_names or len(below) >= _FEWEST_WIDER_ROWS):
        return False
    each = f"with a name for each of the {len(header) + extra} cells, and `header_row: {line}`,"
    answers = {"names: [...]": f"{each} if the header is out of date"}
    answers |= {"row_names: true": "if the first cell is the row's name, as R writes it"} if may_be_names else {}
    more = "one cell" if extra == 1 else f"{extra} cells"
    grid.ask(f"Every row has {more} more than the header.", line, answers, reading)
    return True


def _is_data(grid: "Grid", sample: Sequence[Numbered], index: int, reading: Reading) -> bool:
    """Whether the row that was taken for the header is none."""
    line, cells = sample[index]
    if title := next((row for _, row in sample[:index] if filled(row)), None):
        message = f"Line {line} is the header. The rows above, from {shown(' '.join(title).strip())}, are left out."
        grid.leave_out(message, line, "header_row: LINE")
        return False
    if not reading.guesses or reading.header_rows or any(cell.strip() in reading.columns for cell in cells):
        return False
    verdict = first_row_of(cells, [row for _, row in sample[index + 1 :]])
    if verdict is FirstRow.HEADER:
        return False
    grid.first_row = tuple(cells)
    if verdict is FirstRow.DATA or "column_1" in reading.columns:
        message = "The first row is like the others, so the file has no header. `names: [...]` can name its columns."
        grid.settle(message, line, f"header_row: {line}", header_row=NO_HEADER)
        return True
    answers = {f"header_row: {line}": "if it is the header", "header_row: 0": "if it is data"}
    grid.ask(f"The first row, {shown(', '.join(cells))}, may be a header or data.", line, answers, reading)
    grid.header_question = grid.findings[-1]
    grid.settled["header_row"] = NO_HEADER
    return True


def _levels(grid: "Grid", line: int, rows: Sequence[Row], reading: Reading) -> int:
    """The rows of the header: more than one where the first alone cannot tell the columns apart."""
    if not reading.guesses or reading.skip_rows is not None or subheaders.are_names(rows[0]):
        return 1
    below = _as_wide_as(rows[0], rows[1:])
    count, numeric = subheaders.wordy_rows(below)
    names = [cell.strip() for cell in rows[0] if cell.strip()]
    if count and len(set(names)) == len(names) and subheaders.units_in(below[0], numeric):
        return 1
    levels = subheaders.levels_that_name([rows[0], *below[:count]])
    if levels:
        message = f"The header has {levels} rows, and names such as `{subheaders.joined(rows[:levels])[-1]}`."
        grid.settle(message, line, "header_rows: 1", header_rows=levels)
    return levels or 1


def _rows_below(grid: "Grid", line: int, header: Row, below: Sequence[Row], reading: Reading) -> int:
    """How many rows under the header are no data."""
    if not reading.guesses:
        return 0
    if count := subheaders.survey_rows(below):
        message = f"The survey's questions and import ids are left out: {counted(count, 'row')} below the header."
        grid.leave_out(message, line, "skip_rows: 0", skip_rows=count)
        return count
    count, numeric = subheaders.wordy_rows(below)
    numeric = [index for index in numeric if reading.column(header[index].strip()).type != "text"]
    if not count or not numeric:
        return 0
    markers = {*reading.missing, *(marker for column in reading.columns.values() for marker in column.missing)}
    words = [cell for index in numeric if not is_missing(cell := below[0][index]) and cell.strip() not in markers]
    if words and subheaders.units_in(below[0], numeric):
        grid.settle("The row below the header gives units, and is no record.", line, "skip_rows: 0", skip_rows=1)
        return 1
    if len(words) >= _FEWEST_NUMERIC_COLUMNS:
        answers = {
            f"skip_rows: {count}": "to leave such rows out",
            f"header_rows: {count + 1}": "if they are part of the columns' names",
            "skip_rows: 0": "if they are data",
        }
        grid.ask(
            f"The row below the header has words, such as {shown(words[0])}, above numbers.", line, answers, reading
        )
    return 0
