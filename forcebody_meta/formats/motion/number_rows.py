"""What the text formats of motion capture share: lines, and rows of numbers under a header."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.formats.recording import Damaged, File, NotSupported, OverLimit
from forcebody_meta.formats.tabular.text_stream import Decoding

_MOST_CELLS_A_BYTE = 16  # short rows are padded, so a false width must not size the array


def lines_of(file: File) -> list[str]:
    """In any encoding that a table may have, and with any line ends."""
    try:
        text = b"".join(Decoding(file.path, None).utf8(file.content[:], iter(()))).decode()
    except Unreadable:
        raise Damaged("it is not text") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def refuse_other_separators(column_names: str) -> None:
    """A spreadsheet program may have saved it as CSV."""
    if "\t" not in column_names and re.match(r'\s*"?[\w#]+"?[,;]', column_names):
        raise NotSupported("commas or semicolons between its columns are not supported; the format has tabs")


def number_rows(lines: Sequence[str], start: int, width: int, gaps: bool = False) -> np.ndarray:
    """Rows by `width`, from `lines[start:]`. An empty cell between tabs is NaN, and with `gaps` a missing tail."""
    used = [(number, line) for number, line in enumerate(lines[start:], start + 1) if line.strip()]
    if len(used) * width > max(limits.MIB, _MOST_CELLS_A_BYTE * sum(len(line) for _, line in used)):
        raise OverLimit(f"its header promises {width:,} numbers a row, far more than its rows have")
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # NumPy warns of no rows
        if (rows := np.loadtxt([line for _, line in used], ndmin=2, comments=None)).shape == (len(used), width):
            return rows
    rows = np.full((len(used), width), np.nan)
    for row, (number, line) in zip(rows, used, strict=True):
        cells = line.rstrip().split("\t") if gaps and "\t" in line else line.split()
        if len(cells) < width and line.count("\t") == width - 1:  # every cell is there, and some are empty
            cells = line.split("\t")
        if len(cells) > width or (len(cells) < width and not gaps):
            raise Damaged(f"line {number:,} has {len(cells):,} numbers, and its header needs {width:,}")
        row[: len(cells)] = [number_in(cell.strip(), number) for cell in cells]
    return rows


def number_in(cell: str, line: int) -> float:
    if not cell or any(mark in cell.upper() for mark in ("#IND", "#QNAN", "NAN(IND)")):  # as Windows prints NaN
        return np.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise NotSupported(f"line {line:,} has `{cell[:20]}` where a number belongs, which is not supported") from None


def stated_number(text: str | None, what: str) -> float:
    with suppress(ValueError):
        if np.isfinite(number := float((text or "").replace(",", "."))) and number >= 0:
            return number
    raise Damaged(f"its header gives no {what}")


def frame_doubts(stated: float, found: int) -> list[str]:
    return [f"Its header says {stated:,.0f} frames, and it has {found:,}."] if stated != found else []
