"""One sheet of an xlsx workbook."""

import datetime
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from types import SimpleNamespace
from typing import Any, BinaryIO

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Outage, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted, listing, suggest
from forcebody_meta.formats.refusals import shows_damage

from .arrow_types import not_supported
from .cells import ShownCell
from .grid import Batch, Grid, Tidier, sampled
from .headers import SAMPLE_ROWS, filled
from .heading import Numbered, find_header_in
from .questions import yaml_text
from .text_stream import too_expansive

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_LONGEST_MERGE_TAG = 100
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


@contextmanager
def _opened(path: str, file: BinaryIO, data_only: bool = True) -> Iterator[Any]:
    try:
        from .workbook_text import WorkbookReader
    except ImportError:
        fix = "Install forcebody-meta with the `xlsx` extra."
        raise Unreadable(Finding("unreadable-table", "Reading xlsx needs openpyxl.", path, fix=fix)) from None
    most = limits.expansion(file.seek(0, 2))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > most:
            raise too_expansive(path, most)
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which we do not read
        reader = WorkbookReader(file, read_only=True, data_only=data_only)
        reader.read()
        workbook = reader.wb
        _apply_styles_from_elsewhere(zipfile.ZipFile(file), workbook)
        yield workbook
    except Unreadable:
        raise
    except Outage:
        raise
    except Exception as error:  # openpyxl raises whatever its XML and zip layers do
        file.seek(0)
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            message = "It is an xls workbook or has a password, which is not supported."
        elif shows_damage(error) or isinstance(error, SyntaxError):  # of its XML
            raise Unreadable(Finding("unreadable-table", f"It is no readable workbook: {error}.", path)) from None
        else:
            message = f"It is a variant of xlsx that is not supported, as openpyxl refuses it: {error}."
        raise not_supported(path, message, "Open it in a spreadsheet program, and save it as plain xlsx.") from None


def _apply_styles_from_elsewhere(archive: zipfile.ZipFile, workbook: Any) -> None:
    """A package may keep them anywhere, and openpyxl looks in one place. Only they tell a date from a number."""
    from openpyxl.packaging.manifest import Manifest
    from openpyxl.styles.stylesheet import apply_stylesheet
    from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE, STYLES_TYPE
    from openpyxl.xml.functions import fromstring

    if ARC_STYLE not in archive.namelist():
        part = Manifest.from_tree(fromstring(archive.read(ARC_CONTENT_TYPES))).find(STYLES_TYPE)
        if part:
            apply_stylesheet(SimpleNamespace(read=lambda _: archive.read(part.PartName.lstrip("/"))), workbook)


def tables(path: str, file: BinaryIO) -> list[dict[str, str]]:
    with _opened(path, file) as workbook:
        names = _table_sheets(workbook, _widths(workbook))
    return [{"sheet": name} for name in names] if len(names) > 1 else [{}]


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    most = limits.expansion(file.seek(0, 2))
    with _opened(grid.path, file) as values, _opened(grid.path, file, data_only=False) as formulas:
        name = _choose_sheet(grid, values, reading)
        sample, rows = sampled(_rows(grid.path, values[name], formulas[name], most), reading)
        width = max((len(row) for _, row in sample), default=0)
        header = find_header_in(grid, [(n, row and [*row, *[""] * (width - len(row))]) for n, row in sample], reading)
        body: Iterator[Numbered] = islice(rows, header.rows_to_skip, None)
        if (reading.merged or ("fill" if reading.guesses else "blank")) == "fill":
            body = _with_merged_values(grid, body, _merged_ranges(values[name]))
        tidier = Tidier(grid, header, reading)
        yield from tidier.tidied(tidier.batched(body, may_widen=True))
    grid.quirks = ["it is a workbook"]


def _widths(workbook: Any) -> dict[str, list[int]]:
    """By sheet: how many cells each of its first rows that has any fills."""
    widths = {}
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
        filled_cells = (sum(value is not None for value in row) for row in sheet.values)
        widths[sheet.title] = list(islice(filter(None, filled_cells), SAMPLE_ROWS))
    return widths


def _table_sheets(workbook: Any, widths: dict[str, list[int]]) -> list[str]:
    """Notes fill one column, so such a sheet is a table only in a workbook that has no other."""
    visible = [name for name in widths if workbook[name].sheet_state == "visible"]
    wide = [name for name in visible if sum(width > 1 for width in widths[name]) > 1]
    return wide or [name for name in visible if len(widths[name]) > 1]


def _choose_sheet(grid: Grid, workbook: Any, reading: Reading) -> str:
    if reading.sheet is not None and reading.sheet not in workbook.sheetnames:
        fix = suggest(reading.sheet, workbook.sheetnames)
        raise Unreadable(Finding("unreadable-table", f"It has no sheet `{reading.sheet}`.", grid.path, fix=fix))
    widths = _widths(workbook)
    names = [reading.sheet] if reading.sheet is not None else _table_sheets(workbook, widths) or workbook.sheetnames[:1]
    if len(names) > 1:
        answers = {f"sheet: {yaml_text(name)}": "to read that one" for name in names}
        grid.ask(
            f"Several sheets hold a table: {listing(names)}. Each needs an entry under `tables`.",
            None,
            answers,
            reading,
        )
    grid.passed_over = [name for name in widths if widths[name] and name != names[0]]
    return names[0]


def _rows(path: str, sheet: Any, with_formulas: Any, most: int) -> Iterator[Numbered]:
    sheet.reset_dimensions()
    with_formulas.reset_dimensions()
    width = 0
    for line, (cells, formulas) in enumerate(zip(sheet.iter_rows(), with_formulas.iter_rows(), strict=True), 1):
        for cell, formula in zip(cells, formulas, strict=True):
            if cell.value is None and formula.data_type == "f" and cell.data_type == "n":
                message = f"The formula in {formula.coordinate} has no stored result."
                fix = "Open the workbook in a spreadsheet program and save it."
                raise Unreadable(Finding("unreadable-table", message, path, formula.row, fix=fix))
        row = [_cell(cell) for cell in cells]
        width = max(width, len(row) if filled(row) else 0)
        if width * line > most // 8:
            raise too_expansive(path, most)
        yield line, row if filled(row) else []


def _cell(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return ShownCell.of(value.date() if value.time() == datetime.time() else value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id shown with its leading zeros
    return ShownCell.of(value) if type(value) in (bool, int, float, datetime.date) else _text(value)


def _text(value: Any) -> str:
    """What XML cannot hold is written as `_x000D_`, in units of UTF-16, and a literal `_x` as `_x005F_x`."""
    text, escapes = _ESCAPE.subn(lambda escape: chr(int(escape[1], 16)), str(value))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if escapes else text


def _merged_ranges(sheet: Any) -> dict[int, set[tuple[int, int]]]:
    """By first row: the column and the last row of each cell that is merged with those below it."""
    from openpyxl.utils import range_boundaries

    ranges, tail = defaultdict(set), b""
    with sheet._get_source() as xml:  # openpyxl gives them only for a sheet that it has loaded whole
        while block := xml.read(limits.MIB):
            for reference in _MERGED.findall(tail + block):
                column, first, _, last = range_boundaries(reference.decode())
                ranges[first].add((column - 1, last))
            tail = block[-_LONGEST_MERGE_TAG:]
    return ranges


def _with_merged_values(
    grid: Grid, rows: Iterator[Numbered], ranges: dict[int, set[tuple[int, int]]]
) -> Iterator[Numbered]:
    running: dict[int, tuple[str, int]] = {}  # by column: the value, and the last row that it covers
    first_line = repeats = 0
    for line, given in rows:
        row = list(given)
        running = {column: own for column, own in running.items() if own[1] >= line}
        for column, (value, _) in running.items() if row else ():
            row += [""] * (column + 1 - len(row))
            row[column] = value
            first_line = first_line or line
            repeats = repeats + 1
        running |= {c: (row[c], last) for c, last in ranges.get(line, ()) if c < len(row) and row[c]}
        yield line, row
    if repeats:
        message = f"The value of a merged cell is repeated in each of its rows, in {counted(repeats, 'place')}."
        fix = "`merged: blank` leaves it in the first row only."
        grid.findings.append(Finding("table-tidied", message, grid.path, first_line, fix=fix))
        grid.settled["merged"] = "fill"


def texts(file: BinaryIO, path: str) -> Iterator[tuple[str, list[str]]]:
    """For a search: the properties, which name the author, and each row of every sheet, hidden or not."""
    with _opened(path, file, data_only=False) as workbook:
        yield (
            "Its list of properties",
            ["\t".join(map(str, [*vars(workbook.properties).values(), *workbook.sheetnames]))],
        )
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()
            yield (
                f"The sheet `{sheet.title}`",
                ["\t".join(_text(v) for v in row if v is not None) for row in sheet.values],
            )
