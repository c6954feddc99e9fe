"""CSV and its kin. A regular file goes through Arrow; any other through `csv`, which can name the line."""

import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .. import limits
from ..findings import Finding, Unreadable
from ..model import Json
from .decoding import to_utf8, unpack
from .grid import SAMPLE_ROWS, Grid, Row, filled, find_header, finish, grid_from_rows
from .table import Cells

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?(?=[\r\n])', re.I)
_SAMPLE_BYTES = 1 << 18
_LONGEST_CELL = 2**31 - 1


def read_delimited(path: str, content: bytes, options: Json) -> Grid:
    content, packing = unpack(path, content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        message = "It is a workbook, an archive or a Parquet file under a text table's name."
        raise Unreadable(Finding("unreadable-table", message, path, fix="Give it its right extension."))
    if content[:15].lower() == b"<!doctype html>":
        raise Unreadable(Finding("unreadable-table", "It is a web page, as a failed download leaves.", path))
    content, encoding, findings = to_utf8(path, content, options.get("encoding"))
    if content.startswith(b"```"):
        fix = "Remove that line and the one that closes it."
        raise Unreadable(Finding("unreadable-table", "It starts with a Markdown code fence.", path, 1, fix=fix))
    usual = "\t" if ".tsv" in path.lower() else ","
    separator = options.get("delimiter", "").replace("\\t", "\t")
    if hint := _EXCEL_HINT.match(content):
        separator, content = separator or hint[1].decode(), content[hint.end() :]
    start = content[:_SAMPLE_BYTES].decode(errors="ignore")
    separator = separator or _guess_separator(start, usual)
    sample = _sample(start, separator)
    header = sample[find_header(sample)] if sample else []
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])

    is_regular = (
        sample and header is sample[0] and filled(header) and options.get("header_row", 1) == 1 and len(sample) > 1
    )
    if len(header) > limits.TABLE_COLUMNS:
        raise Unreadable(Finding("limit-exceeded", f"It has more than {limits.TABLE_COLUMNS:,} columns.", path))
    grid = _with_arrow(path, content, separator, header, options) if is_regular and not spaced else None
    if grid is None:
        numbered = list(_rows(path, content, separator, spaced))
        grid = grid_from_rows(path, [row for _, row in numbered], [line for line, _ in numbered], options)
        grid.quirks = grid.quirks or ["its rows are irregular"]
    differences = {
        f"it is packed with {packing}": packing not in (None, "gzip"),
        f"its encoding is {encoding}": encoding != "utf-8",
        f"its separator is {separator!r}": separator != usual,
        "its extension does not say CSV or TSV": not re.search(r"\.[ct]sv(\.gz|\.bz2|\.xz)?$", path, re.I),
        "it holds bare carriage returns": b"\r" in content and content.count(b"\r") != content.count(b"\r\n"),
        "it holds NUL characters": b"\0" in content,
    }
    grid.quirks = [reason for reason, applies in differences.items() if applies] + grid.quirks
    grid.findings = findings + grid.findings
    grid.separator = separator
    return grid


def _sample(text: str, separator: str) -> list[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    rows: list[Row] = []
    with suppress(csv.Error):  # the whole file is parsed strictly later
        rows.extend(islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), SAMPLE_ROWS))
    return rows


def _guess_separator(text: str, usual: str) -> str:
    def fitness(separator: str) -> tuple[float, int]:
        sample = _sample(text, separator)
        rows = [row for row in sample[find_header(sample) :] if filled(row)]
        if not rows or len(rows[0]) < 2:
            return 0, 0
        widths = Counter(map(len, rows))
        agreeing = widths[len(rows[0])] + widths[len(rows[0]) + 1] / 2
        return agreeing, len(rows[0])

    present = [separator for separator in _SEPARATORS if separator in text and separator != usual]
    return max([usual, *present], key=fitness) if present else usual


def _rows(path: str, content: bytes, separator: str, spaced: bool = False) -> Iterator[tuple[int, Row]]:
    text = io.StringIO(content.decode(), newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        message = "A quote that opens in this row is never closed, or text follows its end."
        fix = 'Close the quote, and write a quote inside a cell as two ("").'
        raise Unreadable(Finding("unreadable-table", message, path, line, fix=fix)) from None


def _with_arrow(path: str, content: bytes, separator: str, header: Row, options: Json) -> Grid | None:
    if not separator.isascii() or not _quotes_are_regular(content, separator):
        return None
    names = [str(i) for i in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows_after_names=1, use_threads=False, block_size=4 * limits.MIB
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in content),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [Cells.from_arrow(column) for column in table.columns]
    if content.count(b"\n", 0, len(content) - 1) == table.num_rows:
        return finish(path, Grid(list(header), columns, lambda row: row + 2), 1, options)
    lines = functools.cache(lambda: [line for line, row in _rows(path, content, separator) if row])
    return finish(path, Grid(list(header), columns, lambda row: lines()[row + 1]), 1, options)


def _quotes_are_regular(content: bytes, separator: str) -> bool:
    """Whether every quote opens or closes a cell. Arrow lets an unclosed one swallow the rest of the file."""
    if b'"' not in content:
        return True
    data = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.concatenate([data[opening[opening > 0] - 1], data[closing[closing < len(data) - 1] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(beside, list(f'"\r\n{separator}'.encode())).all())
