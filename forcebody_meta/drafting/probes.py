"""A look at the start of each file that may be a table: enough to tell its columns."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import Finding, Unreadable, has_errors
from forcebody_meta.core.reading import NO_HEADER, WHOLE_FILE, Reading
from forcebody_meta.core.text import without_empty
from forcebody_meta.croissant.schema import is_schema_name
from forcebody_meta.data.documentation import is_about_the_data
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.text_files import Chunk, TextFiles
from forcebody_meta.formats.registry import (
    PACKINGS,
    as_table,
    format_of,
    is_code,
    recording_format,
    table_format,
    table_reader,
)
from forcebody_meta.formats.tabular import parquet
from forcebody_meta.formats.tabular.cells import as_text
from forcebody_meta.formats.tabular.first_row import FirstRow, first_row_of
from forcebody_meta.formats.tabular.grid import Grid, ReadAgain
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import stem, suffix

from .split_lists import listed_splits
from .text_kinds import (
    LINES,
    SPACED,
    TOKENS,
    TRANSCRIPTS,
    are_delimited,
    are_files_with_labels,
    are_rows_of_numbers,
    are_tabbed,
    first_lines,
    has_a_splits_lines,
    has_tagged_tokens,
    has_transcripts,
)

_MAYBE_TEXT = (".txt", ".dat", ".data", ".tab", ".asc")
_TIME = re.compile(r"(t|time\w*|frames?|samples?|sec(onds)?|ms)\b", re.I)
_LONGEST_HEADER = 64
_ROWS_TO_COMPARE = 200


@dataclass(frozen=True)
class Probe:
    path: str
    names: frozenset[str]
    records: str | None = None  # in a JSON object: the key of its list, or WHOLE_FILE
    sheet: str | None = None  # of a workbook that has several tables
    orient: str | None = None
    format: str | None = None  # where the extension does not say
    header_row: int | None = None  # where the first line shows it
    is_signal: bool = False  # all numbers, along a first column that is time

    @property
    def keys(self) -> dict[str, Any]:
        """The reading keys that pick this table in its file."""
        return without_empty(
            {"records": self.records, "sheet": self.sheet, "orient": self.orient, "format": self.format}
        ) | ({} if self.header_row is None else {"header_row": self.header_row})


def is_documentation(path: str) -> bool:
    return is_about_the_data(path) or is_schema_name(path)


def probes_of(store: Store, path: str, findings: list[Finding], recordings: Collection[str]) -> Iterator[Probe]:
    """One for each table that the file has. A fault is reported only where the extension promises a table.

    `recordings` are the names of the folder's sounds and videos, without their extensions.
    """
    if is_documentation(path):
        return
    if has_transcripts(store, path, recordings):
        yield from _as_format(store, path, TRANSCRIPTS, findings)
    elif _lists_files_with_labels(store, path):
        yield from _as_format(store, path, SPACED, findings, NO_HEADER)
    elif has_tagged_tokens(store, path):
        yield from _as_format(store, path, TOKENS, findings)
    elif by_extension := list(_by_extension(store, path, findings)):
        # The files of one set differ in their stray spaces, and must all be read in one way.
        if not by_extension[0].is_signal and _has_spaced_numbers(store, path):
            yield from _as_format(store, path, SPACED, findings)
        else:
            yield from by_extension
    elif has_a_splits_lines(store, path):
        yield from _as_format(store, path, LINES, findings)
    elif suffix(path).lower() in _MAYBE_TEXT and not format_of(path) and are_rows_of_numbers(first_lines(store, path)):
        yield from _as_format(store, path, SPACED, findings)


def with_headers_agreed(store: Store, probes: list[Probe]) -> list[Probe]:
    """Where most like files of a folder have no header, nor have the rest, if their first rows look like that data."""
    alike: dict[tuple[str, str, int], list[Probe]] = {}
    for probe in (probe for probe in probes if not probe.keys and as_table(probe.path).delimiter):
        alike.setdefault((probe.path.rpartition("/")[0], suffix(probe.path), len(probe.names)), []).append(probe)
    agreed: dict[Probe, Probe] = {}
    for (_, _, width), group in alike.items():
        numbered = frozenset(f"column_{number + 1}" for number in range(width))
        bare, odd = [p for p in group if p.names == numbered], [p for p in group if p.names != numbered]
        if 0 < len(odd) < len(bare) and len({probe.names for probe in odd}) == len(odd):
            if _start_with_data(store, [probe.path for probe in odd], bare[0].path):
                agreed |= {probe: replace(probe, names=numbered, header_row=NO_HEADER) for probe in group}
    return [agreed.get(probe, probe) for probe in probes]


def _start_with_data(store: Store, paths: list[str], headerless: str) -> bool:
    def rows(path: str) -> list[tuple[str, ...]]:
        grid, chunk = _start(store, path, Reading(header_row=NO_HEADER))
        columns = [as_text(chunk.column(name))[:_ROWS_TO_COMPARE].to_pylist() for name in grid.names] if chunk else []
        return [tuple(cell or "" for cell in row) for row in zip(*columns, strict=True)]

    try:
        data = [] if _start(store, headerless, Reading())[0].header_question else rows(headerless)
        return all(first_row_of(first, data) is not FirstRow.HEADER for path in paths for first in rows(path)[:1])
    except Unreadable:
        return False


def first_rows(store: Store, path: str, **keys: Any) -> tuple[frozenset[str], int]:
    """A table's columns, and how many rows its first batch has."""
    try:
        grid, chunk = _start(store, path, Reading(**keys))
    except Unreadable:
        return frozenset(), 0
    return frozenset(grid.names), len(chunk.lines) if chunk else 0


def starts_with_only(store: Store, probe: Probe, column: str, value: str) -> bool:
    """Whether the first rows of a text table all have this value."""
    if column not in probe.names or as_table(probe.path).columnar:
        return False
    try:
        _, chunk = _start(store, probe.path, Reading(**probe.keys))
        return chunk is not None and as_text(chunk.column(column)).unique().to_pylist() == [value]
    except (Unreadable, pa.ArrowException):
        return False


def _has_spaced_numbers(store: Store, path: str) -> bool:
    lines = first_lines(store, path) if suffix(path).lower() in _MAYBE_TEXT and not format_of(path) else []
    return are_rows_of_numbers(lines) and "\t" not in lines[0]


def _lists_files_with_labels(store: Store, path: str) -> bool:
    """A train.txt is left to give its split."""
    is_packed = path.rpartition(".")[2].lower() in PACKINGS
    has_commas = as_table(path).delimiter == "," and not is_packed
    is_candidate = has_commas or (suffix(path).lower() == ".txt" and not split_in(path) and not listed_splits(path))
    return is_candidate and are_files_with_labels(first_lines(store, path))


def _as_format(
    store: Store, path: str, format: str, findings: list[Finding], header_row: int | None = None
) -> Iterator[Probe]:
    try:
        grid, _ = _start(store, path, Reading(format=format, header_row=header_row))
    except Unreadable as error:
        findings.append(error.finding)
    else:
        yield Probe(path, frozenset(grid.names), format=format, header_row=header_row)


def _is_an_unmarked_table(store: Store, path: str) -> bool:
    """Without an extension, or with its split for one. Files that are just numbered are chunks, slices or documents."""
    is_unmarked = split_in(suffix(path)) if suffix(path) else re.search(r"[^\W\d_]{3}", stem(path))
    return bool(is_unmarked) and not format_of(path) and not is_code(path) and are_delimited(first_lines(store, path))


def _by_extension(store: Store, path: str, findings: list[Finding]) -> Iterator[Probe]:
    format = table_format(path)
    is_doubtful = format is None and format_of(path) is None and suffix(path).lower() in _MAYBE_TEXT
    if not (format or is_doubtful or _is_an_unmarked_table(store, path)):
        return
    try:
        if as_table(path).columnar:
            with store.open(path) as file:
                yield Probe(path, frozenset(parquet.footer(path, file).schema.names))
        else:
            for keys in _tables_in(store, path):
                grid, chunk = _start(store, path, Reading(**keys))
                if as_table(path).document and (not chunk or "@context" in grid.names):
                    continue
                if as_table(path).document and chunk and len(chunk.lines) == 1 and not keys:
                    keys = {"records": WHOLE_FILE}
                # A file whose stray quotes make it be read again gives no first rows.
                if format or (_is_a_table(grid, chunk) if chunk else are_tabbed(first_lines(store, path)[1:])):
                    is_signal = chunk is not None and keys.get("records") is None and _is_signal(grid, chunk)
                    is_signal &= not as_table(path).document or keys.get("orient") == "lists"
                    yield Probe(path, frozenset(grid.names), is_signal=is_signal, **keys)
    except Unreadable as error:
        findings += [error.finding] if format and (not as_table(path).document) else []


def _start(store: Store, path: str, reading: Reading) -> tuple[Grid, Chunk | None]:
    grids: list[Grid] = []
    try:
        chunk = next(TextFiles(store.open, (path,), reading).chunks(grids), None)
    except ReadAgain:
        return Grid(path, read_table(store.open, [path], reading).names), None
    if chunk and not grids[0].names:  # they are settled only at the end of a file, and this one goes on
        grids[0].names = list(chunk.columns)
    return grids[0], chunk


def _tables_in(store: Store, path: str) -> list[dict[str, Any]]:
    tables = getattr(table_reader(path), "tables", None)
    if tables is None:
        return [{}]
    with store.open(path) as file:
        return tables(path, file)


def _numbers(chunk: Chunk, name: str) -> Any:
    try:
        return pc.utf8_trim_whitespace(as_text(chunk.column(name))).cast(pa.float64())
    except pa.ArrowException:
        return None


def _is_a_table(grid: Grid, chunk: Chunk) -> bool:
    """Prose has commas and spaces too."""
    if len(grid.names) < 2 or has_errors(grid.findings) or max(map(len, grid.names)) > _LONGEST_HEADER:
        return False
    firsts = as_text(chunk.column(grid.names[0])).to_pylist()
    if grid.separator != " " and len(firsts) > 1 and all(name and recording_format(name) for name in firsts):
        return True  # such as captions
    numeric = [_numbers(chunk, name) is not None for name in grid.names]
    return all(numeric) or (len(chunk.lines) > 1 and grid.separator != " " and (any(numeric) or grid.separator == "\t"))


def _is_signal(grid: Grid, chunk: Chunk) -> bool:
    columns = [_numbers(chunk, name) for name in grid.names]
    if len(chunk.lines) < 3 or len(columns) < 2 or any(column is None for column in columns):
        return False
    times = columns[0].to_numpy(zero_copy_only=False)
    steps = times[1:] - times[:-1]
    is_even = steps.min() > 0 and steps.max() < 3 * steps.min()
    return bool(is_even and (_TIME.match(grid.names[0]) or (times % 1).any()))
