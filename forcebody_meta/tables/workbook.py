"""One sheet of an xlsx workbook."""

import datetime
import io
import re
import warnings
import zipfile
from itertools import islice
from typing import Any

from .. import limits
from ..findings import Finding, Unreadable
from ..model import Json
from ..text import listing, suggest
from .decoding import too_expansive
from .grid import SAMPLE_ROWS, Grid, Row, filled, grid_from_rows


def read_workbook(path: str, content: bytes, options: Json) -> Grid:
    try:
        import openpyxl
    except ImportError:
        fix = "Install forcebody-meta with the `xlsx` extra."
        raise Unreadable(Finding("unreadable-table", "Reading xlsx needs openpyxl.", path, fix=fix)) from None
    most = limits.expansion(len(content))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()) > most:
            raise too_expansive(path, most)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (True, False)
            )
            name, findings = _choose_sheet(path, values, options.get("sheet"))
            rows = _rows(path, values[name], formulas[name], most)
    except Unreadable:
        raise
    except Exception as error:  # openpyxl raises whatever its XML and zip layers do
        raise Unreadable(Finding("unreadable-table", f"It is no readable workbook: {error}.", path)) from None
    grid = grid_from_rows(path, rows, list(range(1, len(rows) + 1)), options)
    grid.findings += findings
    grid.quirks = ["it is a workbook"]
    return grid


def _choose_sheet(path: str, workbook: Any, wanted: str | None) -> tuple[str, list[Finding]]:
    if wanted is not None:
        if wanted not in workbook.sheetnames:
            fix = suggest(wanted, workbook.sheetnames)
            raise Unreadable(Finding("unreadable-table", f"It has no sheet `{wanted}`.", path, fix=fix))
        return wanted, []
    tables = []
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
        widths = [sum(v is not None for v in row) for row in islice(sheet.values, SAMPLE_ROWS)]
        if sheet.sheet_state == "visible" and sum(width > 1 for width in widths) > 1:
            tables.append(sheet.title)
    if len(tables) > 1:
        message = f"Several sheets hold a table ({listing(tables)}). `{tables[0]}` is read."
        return tables[0], [Finding("table-guess", message, path, fix="Name the right one with `sheet`.")]
    return (tables or workbook.sheetnames)[0], []


def _rows(path: str, sheet: Any, with_formulas: Any, most: int) -> list[Row]:
    sheet.reset_dimensions()
    with_formulas.reset_dimensions()
    rows: list[list[str]] = []
    width = 0
    for cells, formulas in zip(sheet.iter_rows(), with_formulas.iter_rows(), strict=True):
        for cell, formula in zip(cells, formulas, strict=True):
            if cell.value is None and formula.data_type == "f" and cell.data_type == "n":
                message = f"The formula in {formula.coordinate} has no stored result."
                fix = "Open the workbook in a spreadsheet program and save it."
                raise Unreadable(Finding("unreadable-table", message, path, formula.row, fix=fix))
        row = [_as_text(cell) for cell in cells]
        rows.append(row if filled(row) else [])
        width = max(width, len(rows[-1]))
        if width * len(rows) > most // 8:
            raise too_expansive(path, most)
    return [row and row + [""] * (width - len(row)) for row in rows]


def _as_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return str(value.date() if value.time() == datetime.time() else value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id shown with its leading zeros
    return str(value)
