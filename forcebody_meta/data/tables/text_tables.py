"""A table in text files. One survey of every row settles its columns; after that its rows can be streamed."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate
from typing import Any

import pyarrow as pa

from forcebody_meta.core.findings import Finding, Unreadable, has_errors
from forcebody_meta.core.names import entry_for
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.core.watching import told
from forcebody_meta.formats.tabular.grid import Grid, ReadAgain
from forcebody_meta.formats.tabular.json_shapes import untyped_parts
from forcebody_meta.formats.tabular.questions import QUESTION

from .answers import Answers
from .column_types import TextColumns, Typed
from .conversion import Conversion
from .header_agreement import refuse_unlike_headers, settle_by_the_others
from .mlcroissant_forms import cast_for_mlcroissant
from .path_columns import path_columns
from .stated_types import AsStated, conversion_from_json, conversion_to_json, converted
from .summary_rows import settle_footer
from .table import Numbered, Place, Table, Wanted, array_of, batch_of
from .text_files import Chunk, Spooled, TextFiles, merged_grid, settled_keys

_MOST_THREADS = 4
_ROWS_WORTH_THREADS = 1000


@dataclass
class Survey:
    """What reading every row has shown. It is small, and is what a rebuild remembers."""

    rows: int
    conversions: dict[str, Conversion | AsStated]
    complete: list[str] = field(default_factory=list)
    rounded: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    trouble: list[str] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, list[str]] = field(default_factory=dict)
    features: str = ""

    def to_json(self) -> dict[str, Any]:
        conversions = {name: conversion_to_json(conversion) for name, conversion in self.conversions.items()}
        return asdict(replace(self, conversions={})) | {"conversions": conversions}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "Survey":
        conversions = {name: conversion_from_json(saved) for name, saved in kept["conversions"].items()}
        return replace(cls(**kept), conversions=conversions, findings=[Finding(**f) for f in kept["findings"]])


def column_reading(reading: Reading, header: str) -> ColumnReading:
    """A header's own entry, or else that of the first pattern that it fits."""
    return entry_for(header, reading.columns, ColumnReading())


def text_table(files: TextFiles, answers: Answers) -> Table:
    spooled = None

    def look() -> dict[str, Any]:
        nonlocal spooled
        found, spooled = _surveyed(files)
        return found.to_json()

    survey = Survey.from_json(answers.plain("survey", look))
    rows = _Rows(files.under(**survey.settled), survey.conversions, spooled, answers)
    trouble = [f"`{name}` is held in the names of its files" for name in rows.from_paths]
    table = Table(
        label=files.paths[0],
        schema=rows.schema.with_metadata({"huggingface": survey.features}) if survey.features else rows.schema,
        read=rows.read,
        known_rows=survey.rows,
        locate=rows.place,
        findings=survey.findings,
        mlcroissant_trouble=survey.trouble + trouble,
        settled=survey.settled,
        complete=frozenset(
            [*survey.complete, *(name for name, values in rows.from_paths.items() if not values.null_count)]
        ),
        rounded=frozenset(survey.rounded),
        declared={
            name: how.kind for name, how in survey.conversions.items() if isinstance(how, Conversion) and how.states
        },
        units=survey.units,
        passed_over=survey.passed_over,
        json_text=_json_text(survey.conversions),
        answers=answers,
    )
    table.mlcroissant_trouble += [f"`{name}` is nested too deeply" for name in cast_for_mlcroissant(table)]
    return table


def _json_text(conversions: dict[str, Conversion | AsStated]) -> dict[str, bool]:
    of_text = {name: how for name, how in conversions.items() if isinstance(how, Conversion)}
    parts = {part: False for name, how in of_text.items() for part in untyped_parts(how.plan, name)}
    return parts | {name: "text" in how.json_kinds for name, how in of_text.items() if how.json_kinds}


def _surveyed(files: TextFiles) -> tuple[Survey, Spooled]:
    try:
        return _survey_as_asked(files)
    except ReadAgain as again:
        survey, spooled = _survey_as_asked(files.under(**again.settled))
        if has_errors(finding for finding in survey.findings if finding.code != QUESTION):
            raise Unreadable(again.fault) from None
        return replace(
            survey, findings=[again.guess, *survey.findings], settled=again.settled | survey.settled
        ), spooled


def _parsed(files: TextFiles) -> tuple[list[Grid], Spooled]:
    """Each file's rows of data. A footer shows itself only at the end, so a table that has one is parsed again."""
    grids: list[Grid] = []
    spooled = Spooled(files.paths, files.chunks(grids))
    if len({"header_row" in grid.settled for grid in grids}) > 1:
        # One file's first row cannot be data while the same row of another is a header.
        refuse_unlike_headers(grids)
        return _parsed(files.under(header_row=1))
    footers: dict[str, tuple[int, list[Finding]]] = {}
    for grid, stop in zip(grids, accumulate(grid.rows for grid in grids), strict=True):
        known = len(grid.findings)
        settle_footer(grid, spooled, range(stop - grid.rows, stop), files.reading.of_file(grid.path))
        footers[grid.path] = grid.settled.get("skip_footer", 0), grid.findings[known:]
    if any(rows for rows, _ in footers.values()):
        by_file = {path: {"skip_footer": rows} for path, (rows, _) in footers.items() if rows}
        grids = []
        spooled = Spooled(files.paths, files.under(by_file=by_file).chunks(grids))
        for grid in grids:
            grid.settled |= by_file.get(grid.path, {})
            grid.findings += footers[grid.path][1]
    settle_by_the_others(grids)
    for grid in grids if files.reading.header_row == 1 and len(grids) > 1 else ():
        grid.settled["header_row"] = 1
    return grids, spooled


def _survey_as_asked(files: TextFiles) -> tuple[Survey, Spooled]:
    grids, spooled = _parsed(files)
    grid, settled = merged_grid(grids), settled_keys(grids, files.reading)
    if files.reading.guesses:
        declared = files.reading.columns
        whole = [part for name, shape in grid.shapes.items() for part in shape.whole_parts(name, declared)]
        settled |= {"json_parts": tuple(whole)} if whole else {}
    reading = replace(files.reading, **settled)
    columns = TextColumns(
        grid=grid,
        reading=reading,
        raw=spooled.arrays,
        place=spooled.place,
        keep=spooled.spool.put,
        stated=spooled.types,
    )
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
        each = threads.map if len(spooled.slots) > 1 and spooled.starts[-1] > _ROWS_WORTH_THREADS else map
        typed_columns = each(lambda name: columns.typed(name, column_reading(files.reading, name)), grid.names)
        typed = dict(zip(grid.names, told("Typing a table's columns", typed_columns, len(grid.names)), strict=True))
    spooled.slots = [
        {name: column.kept[index] for name, column in typed.items()} for index in range(len(spooled.slots))
    ]
    has_empty_text = any(column.has_empty_text for column in typed.values())
    survey = Survey(
        rows=spooled.starts[-1],
        conversions={name: column.conversion for name, column in typed.items()},
        complete=[name for name, column in typed.items() if column.is_complete],
        rounded=[name for name, column in typed.items() if column.is_rounded],
        findings=[*grid.findings, *(finding for column in typed.values() for finding in column.findings)],
        trouble=[*grid.quirks, *(column.trouble for column in typed.values() if column.trouble)],
        settled=settled | ({"empty_text": True} if has_empty_text else {}),
        units=grid.units,
        passed_over={grid.path: grid.passed_over for grid in grids},
        features=grid.features,
    )
    return survey, spooled


class _Rows:
    """From the spool if there is one. Otherwise the first pass streams from the files, and a later one spools."""

    def __init__(
        self, files: TextFiles, conversions: dict[str, Conversion | AsStated], spooled: Spooled | None, answers: Answers
    ) -> None:
        self.files, self.conversions, self.spooled, self.answers = files, conversions, spooled, answers
        found = path_columns(files.paths, files.reading, has_partitions=False)
        self.from_paths = {name: array_of(values) for name, values in found.items() if name not in conversions}
        kinds = {name: own.type for name, own in conversions.items()}
        self.schema = pa.schema(kinds | {name: values.type for name, values in self.from_paths.items()})
        self.has_streamed, self._lock = False, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Rows, (self.files, self.conversions, None, self.answers)

    def _converted(self, names: Sequence[str]) -> Iterator[Chunk]:
        in_file = [name for name in names if name in self.conversions]
        for chunk in self.files.chunks([]):
            yield chunk._replace(
                columns={name: converted(self.conversions[name], chunk.column(name)) for name in in_file}
            )

    def _spooled(self) -> Spooled:
        with self._lock:
            if self.spooled is None or not self.spooled.spool.is_usable:
                self.spooled = Spooled(self.files.paths, self._converted(list(self.conversions)))
            return self.spooled

    def read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        if self.spooled is None and not self.has_streamed:
            self.has_streamed, start = True, 0
            for chunk in self._converted(names):
                own = chunk.columns | {n: self.from_paths[n].take(chunk.files) for n in names if n in self.from_paths}
                yield start, batch_of({name: own[name] for name in names}, len(chunk.lines))
                start += len(chunk.lines)
            return
        spooled = self._spooled()
        for index, (start, stop) in enumerate(zip(spooled.starts, spooled.starts[1:], strict=False)):
            if wanted(start, stop):
                columns = {
                    n: self.from_paths[n].take(spooled.files(index))
                    if n in self.from_paths
                    else spooled.array(index, n)
                    for n in names
                }
                yield start, batch_of(columns, stop - start)

    def place(self, row: int) -> Place:
        path, line = self.answers.plain(("place", row), lambda: self._spooled().place(row))
        return path, line


def unsurveyed_table(files: TextFiles, rows: int) -> Table | None:
    """A plain CSV that a build has surveyed, so that its first record need not wait for its last.

    None unless its first rows are as plain as that build found them.
    """
    try:
        first = next(files.chunks([]), None)
        typed = first and _typed_alone(files, first)
    except (Unreadable, ReadAgain):
        return None
    if not typed:
        return None
    schema = pa.schema({name: column.conversion.type for name, column in typed.items()})
    plain = _PlainRows(files, schema)
    return Table(files.paths[0], schema, plain.read, rows, plain.place)


def _typed_alone(files: TextFiles, chunk: Chunk, names: Sequence[str] | None = None) -> dict[str, Typed] | None:
    """None unless every cell is plain, and so reads the same whatever the other rows hold."""
    grid = Grid(files.paths[0], list(chunk.columns), separator=",")
    columns = TextColumns(grid, files.reading, lambda n: iter([chunk.column(n)]), lambda _: (grid.path, None), _same)
    typed = {n: columns.typed(n, files.reading.column(n)) for n in (grid.names if names is None else names)}
    is_declared = all(files.reading.column(name).type for name in typed)
    is_plain = all(not has_errors(t.findings) and _is_plain(t.conversion) for t in typed.values())
    return typed if is_declared and is_plain else None


def _is_plain(conversion: Conversion | AsStated) -> bool:
    return isinstance(conversion, Conversion) and not conversion.mark and not conversion.date_format


def _same(values: Any) -> Any:
    return values


@dataclass
class _PlainRows:
    files: TextFiles
    schema: pa.Schema
    has_streamed: bool = False
    _surveyed: Table | None = None

    def surveyed(self) -> Table:
        self._surveyed = self._surveyed or text_table(self.files, Answers())
        if fault := next((f for f in self._surveyed.findings if f.severity == "error"), None):
            raise Unreadable(fault)
        return self._surveyed

    def read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        start = 0
        grids: list[Grid] = []
        if not self.has_streamed:
            self.has_streamed = True
            for chunk in self.files.chunks(grids):
                typed = _typed_alone(self.files, chunk, names)
                if typed is None:
                    break
                yield start, batch_of({name: own.kept[0] for name, own in typed.items()}, len(chunk.lines))
                start += len(chunk.lines)
            else:
                if not has_errors(grids[0].findings):
                    return
        for first, batch in self.surveyed().read(names, wanted):
            if first >= start:
                yield first, batch

    def place(self, row: int) -> Place:
        return self.surveyed().place(row)
