"""The rows and files of a finding, with their places and values: for its examples, the review page and `--rows`."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import Any, TextIO

from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding

from .contents import Contents
from .privacy import PrivacyFilter
from .tables.file_names import row_in_file
from .tables.table import Table

_ROWS_AT_A_TIME = 20_000
_LONGEST_CELL = 30_000  # Excel takes 32,767 characters
_PLACE_COLUMNS = ("file", "line", "index", "value", "context")
_HEADER = ("code", "severity", "field", *_PLACE_COLUMNS, *(f"partner_{name}" for name in _PLACE_COLUMNS), "finding")


@dataclass(frozen=True)
class Offender:
    """One row or file. Its values have passed the privacy filter."""

    file: str
    line: int | None = None  # None where lines do not tell the records apart
    index: int | None = None  # of the record in its file, from 0
    values: dict[str, Any] = field(default_factory=dict)

    def words(self, beside: str | None = None) -> str:
        """`beside` is the file that the reader is already looking at."""
        if self.index is None:
            return self.file
        where = f"line {self.line:,}" if self.line else f"index {self.index}"
        return where if self.file == beside else f"{where} of {self.file}"


def line_of(table: Table, row: int) -> tuple[str, int | None]:
    """The row's file and line, or no line if it shares that with a neighbour, as in JSON on one line."""
    if table.origin:
        return table.cited(row)
    place = table.place(row)
    is_shared = any(0 <= other < table.rows and table.place(other) == place for other in (row - 1, row + 1))
    return (place[0], None) if is_shared else place


def offenders(
    contents: Contents, affected: Affected, privacy: PrivacyFilter, most: int | None = None
) -> Iterator[tuple[Offender, Offender | None]]:
    """Each row or file, or the first `most`, with its partner if it has one."""
    partners = _located(contents, affected.partner, privacy, most) if affected.partner else repeat(None)
    return zip(_located(contents, affected, privacy, most), partners, strict=False)


def _located(contents: Contents, affected: Affected, privacy: PrivacyFilter, most: int | None) -> Iterator[Offender]:
    if not affected.table:
        yield from (Offender(privacy.text(path)) for path in affected.files[:most])
        return
    table, rows = contents.tables[affected.table], affected.rows[:most].tolist()
    names = [name for name in affected.columns if name in table.columns]
    first_rows: dict[str, int] = {}
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        chunk = rows[start : start + _ROWS_AT_A_TIME]
        for row, values in zip(chunk, privacy.rows(table, chunk, names), strict=True):
            file, line = line_of(table, row)
            if table.origin:
                index = line and line - 1
            else:
                if file not in first_rows:
                    first_rows[file] = row - row_in_file(table, row)
                index = row - first_rows[file]
            yield Offender(privacy.text(file), line, index, dict(zip(names, values, strict=True)))


def write_rows(output: TextIO, findings: Iterable[Finding], contents: Contents | None) -> None:
    """A CSV with a line for each affected row or file. A finding that lists none has one line, with its own place."""
    writer = csv.writer(output)
    writer.writerow(_HEADER)
    privacy = PrivacyFilter.of(contents) if contents else PrivacyFilter()
    for finding in findings:
        for column, offender, partner in _lines(finding, contents, privacy):
            cells = [finding.code, finding.severity, column, *_cells(offender), *_cells(partner), finding.message]
            writer.writerow(map(_as_text, cells))


def is_rows_file(path: Path) -> bool:
    """Whether it is empty, or `write_rows` wrote it."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(1000).strip() in ("", ",".join(_HEADER))


def _lines(
    finding: Finding, contents: Contents | None, privacy: PrivacyFilter
) -> Iterator[tuple[str | None, Offender, Offender | None]]:
    if not finding.affected or contents is None:
        yield finding.field, Offender(privacy.text(finding.file or ""), finding.line), None
        yield from ((finding.field, Offender(privacy.text(path)), None) for path in finding.also)
        return
    for affected in finding.affected:
        column = privacy.text(affected.columns[0]) if affected.columns else finding.field
        yield from ((column, *pair) for pair in offenders(contents, affected, privacy))


def _cells(offender: Offender | None) -> list[Any]:
    if offender is None:
        return [None] * len(_PLACE_COLUMNS)
    first, *others = list(offender.values.items()) or [("", None)]
    return [offender.file, offender.line, offender.index, first[1], dict(others) or None]


def _as_text(value: Any) -> Any:
    if isinstance(value, dict | list | bytes):
        value = json.dumps(value, ensure_ascii=False, default=_summary)
    if not isinstance(value, str):
        return value
    # A leading apostrophe keeps a spreadsheet from running the cell as a formula.
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return ("'" if is_formula else "") + value[:_LONGEST_CELL]


def _summary(value: Any) -> str:
    return f"{len(value):,} bytes" if isinstance(value, bytes) else str(value)
