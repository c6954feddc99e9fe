"""CSV and its kin. Arrow parses a file while it is regular; `csv`, which can name the line, takes over where not."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import EITHER_QUOTING, Reading

from .counting import count_byte
from .grid import Batch, Grid, ReadAgain, Tidier, sampled
from .headers import SAMPLE_ROWS, Row, filled, find_header, is_number
from .heading import Numbered, find_header_in
from .questions import evident
from .text_stream import BLOCK_BYTES, Decoding, packing_of, too_long, unpacked_blocks

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?(?=[\r\n])', re.I)
_SAMPLE_BYTES = 1 << 18
_BATCH_BYTES_A_COLUMN = 1024  # so that a wide table does not come a few rows at a time
_ESCAPED = re.compile(r'\\\\|\\"')
_BARE_NA = re.compile(rb"[,;\t \n]NA[,;\t \r\n]")
_QUOTE, _LINE_FEED = b'"\n'


@dataclass(frozen=True)
class _Dialect:
    separator: str
    has_quotes: bool = True
    is_spaced: bool = False  # a space follows each separator
    has_escapes: bool = False  # a backslash stands before a quote inside a cell

    def reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[Row]:
        csv.field_size_limit(limits.ROW_BYTES)
        if self.has_escapes:  # the module's own `escapechar` would also eat the backslashes of a Windows path
            lines = (_ESCAPED.sub(lambda found: '""' if found[0] == '\\"' else found[0], line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=self.is_spaced,
            strict=strict,
        )

    def sample(self, text: str) -> list[Row]:
        rows: list[Row] = []
        with suppress(csv.Error):  # the whole file is parsed strictly later
            rows.extend(islice(self.reader(io.StringIO(text, newline="")), SAMPLE_ROWS))
        return rows


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    if reading.quoting == EITHER_QUOTING:
        reading = _with_its_own_quoting(file, grid, reading)
    path, packing = grid.path, packing_of(file)
    packed = unpacked_blocks(path, file)
    first = _of_a_table(path, next(packed, b""))
    decoding = Decoding(path, reading.encoding, may_ask=reading.guesses)
    blocks = decoding.utf8(first, packed)
    start = _of_a_table(path, next(blocks, b""))
    hint = _EXCEL_HINT.match(start)
    start = start[hint.end() :] if hint else start
    usual = "\t" if ".tsv" in path.lower() else ","
    declared = (reading.delimiter or "").replace("\\t", "\t") or (hint[1].decode() if hint else None)
    parser = _Parser(grid, reading, chain([start], blocks))
    yield from parser.batches(_sample_text(start), declared, usual)
    differences = {
        f"it is packed with {packing}": packing not in (None, "gzip"),
        f"its encoding is {decoding.encoding}": decoding.encoding != "utf-8",
        f"its separator is {grid.separator!r}": grid.separator != usual,
        "its extension does not say CSV or TSV": not re.search(r"\.[ct]sv(\.\w+)?$", path, re.I),
        "its quotes are plain characters": reading.quoting == "none" and parser.has_quotes,
        "it escapes quotes with a backslash": reading.quoting == "backslash",
        "it holds bare carriage returns": parser.has_bare_returns,
        "it holds NUL characters": parser.has_nuls,
    }
    irregular = ["its rows are irregular"] if parser.is_irregular and not grid.quirks else []
    grid.quirks = [reason for reason, applies in differences.items() if applies] + grid.quirks + irregular
    grid.findings = decoding.findings + grid.findings
    grid.settled |= decoding.settled
    if grid.quotes_its_text and parser.has_bare_na and reading.guesses and not reading.missing:
        if not parser.has_quoted_na:  # R writes a missing value bare, and the text NA in quotes
            grid.settled["missing"] = ("NA",)


def _with_its_own_quoting(file: BinaryIO, grid: Grid, reading: Reading) -> Reading:
    """The files of a hand-made set may differ in it, so a trial pass settles it for each that has tabs."""
    reading = replace(reading, quoting=None)
    try:
        if b"\t" in next(unpacked_blocks(grid.path, file), b"").partition(b"\n")[0]:
            deque(batches(file, Grid(grid.path), replace(reading, guesses=True)), 0)
    except ReadAgain as again:
        grid.findings.append(
            replace(
                again.guess,
                code="table-guess",
                severity="warning",
                fix='Quote each cell that has quotes, and double them ("").',
            )
        )
        return replace(reading, **again.settled)
    return reading


def _of_a_table(path: str, start: bytes) -> bytes:
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        message = "It is a workbook, an archive or a Parquet file under a text table's name."
        raise Unreadable(Finding("unreadable-table", message, path, fix="Give it its right extension."))
    if start[:15].lower() == b"<!doctype html>":
        raise Unreadable(Finding("unreadable-table", "It is a web page, as a failed download leaves.", path))
    if start.startswith(b"```"):
        fix = "Remove that line and the one that closes it."
        raise Unreadable(Finding("unreadable-table", "It starts with a Markdown code fence.", path, 1, fix=fix))
    return start


def _sample_text(start: bytes) -> str:
    """Long enough for a few rows, however wide they are."""
    header_end = start.find(b"\n") if b"\n" in start else len(start)
    return start[: max(_SAMPLE_BYTES, 6 * header_end)].decode(errors="ignore")


def _guess_separator(text: str, usual: str, has_quotes: bool) -> str:
    def fitness(separator: str) -> tuple[float, int]:
        sample = _Dialect(separator, has_quotes).sample(text)
        rows = [row for row in sample[find_header(sample) :] if filled(row)]
        if not rows or len(rows[0]) < 2:
            return 0, 0
        widths = Counter(map(len, rows))
        agreeing = widths[len(rows[0])] + widths[len(rows[0]) + 1] / 2
        return agreeing, len(rows[0])

    present = [separator for separator in _SEPARATORS if separator in text and separator != usual]
    return max([usual, *present], key=fitness) if present else usual


def _is_split_by_spaces(text: str, has_other_separator: bool) -> bool:
    """Numbers such as `45 0.47 0.68`, or what R's `write.table` writes. Neither is a column of text."""
    header, *rows = [row for row in _Dialect(" ").sample(text) if row] or [[]]
    widths = {len(row) for row in rows or [header]}
    if len(widths) > 1 or min(widths) < 2 or min(widths) - len(header) not in (0, 1):
        return False
    if re.match(r'"[^"\n]*"( "[^"\n]*")+\r?\n|"[^"\n]*"\r?\n"[^"\n]*" ', text):
        return True
    if has_other_separator:
        return False
    if rows and re.match(r'"[^"\n]*" ', text):
        return True
    is_numeric = [
        all(is_number(cell) or cell == "NA" for cell in cells) for cells in zip(*rows or [header], strict=True)
    ]
    has_names = all(re.fullmatch(r"[^\W\d][\w.]*", cell) for cell in header)
    return all(is_numeric) or (has_names and len(rows) > 1 and any(is_numeric))


def _quotes_its_text(text: str, separator: str) -> bool:
    names = rf'"[^"\n]*"(?:{re.escape(separator)}"[^"\n]*")*\r?\n'
    return bool(re.match(rf'{names}(?:"|[-\d]|NA|TRUE|FALSE)', text))


class _Parser:
    def __init__(self, grid: Grid, reading: Reading, blocks: Iterator[bytes]) -> None:
        self.grid, self.reading, self.blocks = grid, reading, self._watched(blocks)
        self.dialect = _Dialect(",", reading.quoting != "none", has_escapes=reading.quoting == "backslash")
        self.line = 1  # on which the text that is still to be parsed starts
        self.is_irregular = self.has_quotes = self.has_bare_returns = self.has_nuls = self.are_quotes_settled = False
        self.has_escaped_quotes = self.has_bare_na = self.has_quoted_na = False

    def _watched(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Blocks that do not end between the two characters of a line end."""
        carried = b""
        for block in chain(blocks, [None]):
            block, carried = (carried, b"") if block is None else _before_last_return(carried + block)
            self.has_bare_returns |= b"\r" in block and block.count(b"\r") != block.count(b"\r\n")
            self.has_nuls |= b"\0" in block
            self.has_quotes |= b'"' in block
            self.has_escaped_quotes |= self.has_quotes and b"\\" in block and b'\\"' in block
            if self.grid.quotes_its_text:
                self.has_bare_na = self.has_bare_na or bool(_BARE_NA.search(block))
                self.has_quoted_na |= b'"NA"' in block
            yield block

    def batches(self, text: str, declared: str | None, usual: str) -> Iterator[Batch]:
        grid, reading = self.grid, self.reading
        grid.separator = declared or _guess_separator(text, usual, self.dialect.has_quotes)
        if not declared and reading.guesses and _is_split_by_spaces(text, grid.separator in text):
            grid.separator = grid.settled["delimiter"] = " "
        self.dialect = replace(self.dialect, separator=grid.separator)
        grid.quotes_its_text = _quotes_its_text(text, grid.separator)
        sample = self.dialect.sample(text)
        top = sample[find_header(sample)] if sample else []
        self.dialect = replace(self.dialect, is_spaced=len(top) > 1 and all(cell.startswith(" ") for cell in top[1:]))
        starts_at_once = len(sample) > 1 and top is sample[0] and filled(top) and (reading.header_row or 1) == 1
        is_plain = not self.dialect.is_spaced and not self.dialect.has_escapes and (reading.header_rows or 1) == 1
        if starts_at_once and is_plain and grid.separator.isascii():
            header = find_header_in(grid, list(enumerate(sample, 1)), reading)
            tidier = Tidier(grid, header, reading)
            yield from tidier.tidied(self._with_arrow(tidier, header.rows_to_skip))
        else:
            numbered, rows = sampled(self._with_csv(b""), reading)
            header = find_header_in(grid, numbered, reading)
            tidier = Tidier(grid, header, reading)
            yield from tidier.tidied(tidier.batched(islice(rows, header.rows_to_skip, None)))

    def _with_arrow(self, tidier: Tidier, rows_to_skip: int) -> Iterator[Batch]:
        pending, wanted = b"", max(BLOCK_BYTES // 2, _BATCH_BYTES_A_COLUMN * len(tidier.names))
        least = wanted
        for block in chain(self.blocks, [None]):
            pending += block or b""
            if block is not None and len(pending) < wanted:
                continue
            whole = pending if block is not None or pending.endswith(b"\n") else pending + b"\n"
            ends = self._row_ends(whole)
            is_unfinished = ends is not None and not len(ends)
            if is_unfinished and block is not None and len(pending) <= limits.ROW_BYTES:
                wanted = 2 * len(pending)
                continue
            is_cut_short = block is None and ends is not None and len(ends) and ends[-1] < len(whole)
            has_empty_lines = (tidier.keeps_blanks or tidier.may_keep_blanks) and re.search(rb"(^|\n)\r?\n", whole)
            batch = (
                None
                if ends is None or has_empty_lines or is_unfinished or is_cut_short
                else self._parsed(whole, ends, tidier.names)
            )
            if batch is None:
                yield from tidier.batched(islice(self._with_csv(pending), rows_to_skip, None))
                return
            yield batch.take(slice(rows_to_skip, None)) if rows_to_skip else batch
            pending, wanted, rows_to_skip = pending[ends[-1] :], least, 0  # type: ignore[index]

    def _row_ends(self, text: bytes) -> np.ndarray | None:
        """Where its whole rows end. None unless every quote opens or closes a cell: Arrow would misread that."""
        data = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(data == _LINE_FEED)
        if self.has_bare_returns:
            return None
        if self.dialect.has_quotes and _QUOTE in text:
            quotes = np.flatnonzero(data == _QUOTE)
            opening, closing = quotes[::2], quotes[1::2]
            beside = np.concatenate([data[opening[opening > 0] - 1], data[closing[closing < len(data) - 1] + 1]])
            if not np.isin(beside, list(f'"\r\n{self.dialect.separator}'.encode())).all():
                return None
            ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
        return ends + 1

    def _parsed(self, text: bytes, ends: np.ndarray, names: list[str]) -> Batch | None:
        """None if a row has another width than the header."""
        size, line_ends = int(ends[-1]), count_byte(memoryview(text)[: ends[-1]], b"\n")
        starts = np.concatenate([[0], ends[:-1]])
        data = np.frombuffer(text, np.uint8)
        is_used = (data[starts] != _LINE_FEED) & (data[starts] != ord("\r"))
        spans_lines = line_ends > len(ends)
        offsets = np.searchsorted(np.flatnonzero(data == _LINE_FEED), starts) if spans_lines else np.arange(len(ends))
        columns = [pa.array([], pa.string())] * len(names)
        if is_used.any():
            numbered = [str(number) for number in range(len(names))]
            try:
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(text)[:size],  # type: ignore[arg-type]
                    pyarrow.csv.ReadOptions(column_names=numbered, use_threads=False, block_size=size + 1),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.dialect.separator, quote_char=self.dialect.has_quotes and '"'
                    ),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string()), check_utf8=False),
                )
            except pa.ArrowInvalid:
                return None
            columns = [column.chunk(0) for column in table.columns]  # type: ignore[misc]
        for row in np.flatnonzero(np.diff(offsets, append=line_ends) > 1)[:SAMPLE_ROWS].tolist():
            self._note_enclosed_separator(text)
            self._doubt_quotes(self.line + int(offsets[row]), text[starts[row] : ends[row]].decode(), len(names))
        lines, self.line = self.line + offsets[is_used], self.line + line_ends
        return Batch(dict(zip(names, columns, strict=True)), lines)

    def _with_csv(self, pending: bytes) -> Iterator[Numbered]:
        self.is_irregular = True
        raw: list[str] = []  # the lines of the row local
        reader = self.dialect.reader(self._lines(pending, raw), strict=True)
        try:
            for row in reader:
                if len(raw) > 1:
                    self._doubt_quotes(self.line, "".join(raw), len(row))
                elif not self.are_quotes_settled:
                    self._note_enclosed_separator(raw[0].encode())
                yield self.line, row
                self.line += len(raw)
                raw.clear()
        except csv.Error:
            raise self._bad_quote() from None

    def _lines(self, pending: bytes, seen: list[str]) -> Iterator[str]:
        unfinished: list[bytes] = []
        for block in chain([pending], self.blocks, [None]):
            cut = 0 if block is None else max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            if block is None or cut:
                for line in io.StringIO(b"".join([*unfinished, (block or b"")[:cut]]).decode(), newline=""):
                    seen.append(line)
                    yield line
                unfinished = []
            unfinished.append((block or b"")[cut:])
            if sum(map(len, unfinished)) > limits.ROW_BYTES:
                raise too_long(self.grid.path, self.line)

    def _bad_quote(self) -> Exception:
        path, message = self.grid.path, "A quote that opens in this row is never closed, or text follows its end."
        fix = 'Close the quote, and double each one inside a cell (""). If quotes are plain text, set `quoting: none`.'
        fault = Finding("unreadable-table", message, path, self.line, fix=fix)
        if self.reading.quoting or not self.reading.guesses:
            return Unreadable(fault)
        if self.has_escaped_quotes and (self.dialect.separator != "\t" or self.grid.quotes_its_text):
            message = "A backslash stands before the quotes inside its cells."
            return ReadAgain(fault, evident(message, path, self.line, "quoting: standard"), quoting="backslash")
        if self.dialect.separator in "\t|":
            message = "A quote in this row encloses no cell, so quotes are plain text, as with `quoting: none`."
            return ReadAgain(fault, evident(message, path, self.line, "quoting: standard"), quoting="none")
        return Unreadable(fault)

    def _note_enclosed_separator(self, text: bytes) -> None:
        """A cell on one line that needs its quotes shows that they enclose cells."""
        separator = re.escape(self.dialect.separator.encode())
        enclosed = rb'(?:^|%b)"[^"\r\n%b]*%b[^"\r\n]*"(?:%b|\r?$)' % ((separator,) * 4)
        self.are_quotes_settled = self.are_quotes_settled or bool(re.search(enclosed, text, re.MULTILINE))

    def _doubt_quotes(self, line: int, text: str, width: int) -> None:
        """Asks about a quoted cell whose lines would each be a whole row."""
        if self.are_quotes_settled or self.reading.quoting or width < 2:
            return
        lines = text.splitlines()
        separator = self.dialect.separator
        # A quote that starts the last line and ends a cell closes a text with a line break, unless it is a ditto mark.
        if lines[-1].startswith(f'"{separator}') and '"' not in lines[0].split(separator):
            return
        if all(part.count(separator) == width - 1 for part in lines):
            self.are_quotes_settled = True
            message = f"A quote joins {len(lines)} lines into one row, though each has the cells of a row."
            answers = {"quoting: none": "if quotes are plain text", "quoting: standard": "if they enclose cells"}
            self.grid.ask(message, line, answers, self.reading)


def _before_last_return(block: bytes) -> tuple[bytes, bytes]:
    return (block[:-1], b"\r") if block.endswith(b"\r") else (block, b"")
