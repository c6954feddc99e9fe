"""The rows of one origin, with a column for each field that is taken from it."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.field_sources import COLUMN, FILE_PROPERTY, JSON_PATH, Origin, Step, key_step
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Field
from forcebody_meta.core.reading import EITHER_QUOTING, ColumnReading, Reading
from forcebody_meta.core.text import listing, suggest
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.spool import Spool
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.text_files import Opener, refuse_pointer
from forcebody_meta.formats.registry import PLAIN_TEXT_TABLE, declared_format, format_named
from forcebody_meta.formats.tabular.text_stream import BLOCK_BYTES, Decoding, too_long, unpacked_blocks

from .arrow_fields import as_stored
from .columns import ColumnBuilder
from .derived import Derived, Frame
from .documents import Records, Scopes, Selection, json_records, yaml_records
from .json_paths import parse_path

UNNAMED = re.compile(r"Unnamed: ([0-9]{1,9})")  # as pandas calls a column without a header
_FILE = "\0file"  # the column with the number of each row's file
_BATCH_ROWS = 1 << 12
_TYPED_BY_TABLES = ("text", "integer", "float", "boolean", "")
_OF_A_FILE = ("filename", "fullpath", "content")

Rows = tuple[list[list[Any]], list[int], list[int]]  # the values of each field, and each row's file and line


class Unsupported(Unreadable):
    """A format from which we take no columns."""


def extract_of(field: Field) -> Step:
    return (field.source and field.source.extract) or Step(FILE_PROPERTY, "content")


def is_guessed(field: Field) -> bool:
    return field.source is not None and field.source.is_guessed


def table_frame(table: Table, columns: Sequence[tuple[Field, str]], spool: Spool) -> Frame:
    """Each field from the named column of a table."""
    frame, builders = Frame(table), []
    for field, column in columns:
        if column not in table.names:
            frame.columns[field.id] = _absent(field, spool)
            known = [name for name in table.names if name != _FILE]
            frame.findings.append(_missing(field, f"There is no column `{column}`.", table.label, known))
        elif stored := as_stored(table, column, field):
            frame.columns[field.id] = stored
        else:
            builders.append((ColumnBuilder(field, spool), column))
    for batch in table.batches([column for _, column in builders]) if builders else ():
        for builder, column in builders:
            builder.add(batch.column(column).to_pylist())
    for builder, _ in builders:
        _add_built(frame, builder)
    return frame


def is_recast(finding: Finding, table: Table) -> bool:
    """Whether it is about a column that stayed text since a cell did not fit. Casting it reports that anew."""
    column = table.columns.get(finding.field or "")
    return finding.code == "wrong-type" and column is not None and column.type == "text"


def inline_frame(label: str, records: Sequence[dict[str, Any]], fields: Sequence[Field], spool: Spool) -> Frame:
    frame = Frame(Table.of(label, {_FILE: pa.nulls(len(records))}))
    for field in fields:
        builder = ColumnBuilder(field, spool)
        builder.add([record.get(field.id, record.get(field.name)) for record in records])
        _add_built(frame, builder)
    return frame


def _add_built(frame: Frame, builder: ColumnBuilder) -> None:
    frame.findings += builder.finish(frame.base.place)
    frame.columns[builder.field.id] = Derived(
        builder.type, lambda start, batch: builder.rows(start, len(batch)), is_complete=not builder.has_missing
    )


def _absent(field: Field, spool: Spool) -> Derived:
    builder = ColumnBuilder(field, spool)
    builder.finish(lambda _: ("", None))
    return Derived(builder.type, lambda _, batch: pa.array([None] * len(batch), builder.type))


def _missing(field: Field, message: str, file: str, known: Iterable[str]) -> Finding:
    fix = suggest(extract_of(field).argument.rpartition(".")[2], known) if known else ""
    return Finding(
        "missing-column", message, file, field=field.name, fix=fix, severity="warning" if is_guessed(field) else ""
    )


class FileFrames:
    """A row is a row of a table, a record of a document, a line or a whole file, as the fields ask."""

    def __init__(self, origin: Origin, fields: Sequence[Field], open_file: Opener, spool: Spool) -> None:
        self.origin, self.fields, self.open_file, self.spool = origin, fields, open_file, spool
        self.of_rows = [field for field in fields if extract_of(field).kind != FILE_PROPERTY]
        self._keys: dict[str, None] = {}  # some that the records of a document have

    def _asking_for(self, *properties: str) -> list[Field]:
        return [field for field in self.fields if extract_of(field) in [(FILE_PROPERTY, name) for name in properties]]

    @cached_property
    def format(self) -> str | None:
        plain = PLAIN_TEXT_TABLE.name if "text/plain" in self.origin.media_types else None  # with any separator
        return declared_format(self.origin.paths[0], self.origin.media_types) or plain

    def frame(self) -> Frame:
        lines, numbers = self._asking_for("lines"), self._asking_for("lineNumbers")
        if lines and self.of_rows:
            message = f"`{lines[0].name}` takes the lines of the file, and `{self.of_rows[0].name}` its records."
            raise Unreadable(Finding("bad-source", message, self.origin.paths[0], fix="Make them two record sets."))
        if self.of_rows:
            frame = self._of_documents() if format_named(self.format).nested else self._of_table()
        else:
            frame = self._built(lines, self._lines(len(lines))) if lines or numbers else Frame(self._files)
        for field in numbers:
            _add_built(frame, self._numbered(field, frame.base))
        for field in self._asking_for(*_OF_A_FILE):
            frame.columns[field.id] = self._of_each_file(field, frame.findings)
        return frame

    @cached_property
    def _files(self) -> Table:
        paths = self.origin.paths
        return Table.of(paths[0], {_FILE: pa.array(np.arange(len(paths)))}, lambda row: (paths[row], None))

    def _of_table(self) -> Frame:
        paths = self.origin.paths
        if self.format is None:
            message = f"We take no columns from {listing(self.origin.media_types) or 'a file of this kind'}."
            raise Unsupported(Finding("unclear-source", message, paths[0]))
        fields = list(map(_as_column, self.of_rows))
        columns = [(field, extract_of(field).argument) for field in fields]
        if not format_named(self.format).columnar:
            columns = [(field, column.strip()) for field, column in columns]
            columns += [(field, f"column_{int(n[1]) + 1}") for field, name in columns if (n := UNNAMED.fullmatch(name))]
        reading = Reading(
            format=self.format,
            guesses=False,
            quoting=EITHER_QUOTING,
            columns={} if format_named(self.format).columnar else _column_readings(columns),
            split_column=_FILE,
            split_of={path: str(number) for number, path in enumerate(paths)},
        )
        table = read_table(self.open_file, paths, reading)
        columns = [_into_struct(table, field, column) for field, column in columns]
        present = {field.id for field, column in columns if column in table.columns}
        columns = [(field, column) for field, column in columns if column in table.columns or field.id not in present]
        frame, names = table_frame(table, columns, self.spool), {column: field.name for field, column in columns}
        frame.findings += [
            replace(finding, field=names.get(finding.field or ""))
            for finding in table.findings
            if finding.field in (None, *names) and not is_recast(finding, table)
        ]
        return frame

    def _of_documents(self) -> Frame:
        with_paths = [field for field in self.of_rows if extract_of(field).kind == JSON_PATH]
        with_columns = [field for field in self.of_rows if extract_of(field).kind == COLUMN]
        selection = Selection(
            [(parse_path(extract_of(field).argument), field.depth) for field in with_paths],
            [extract_of(field).argument for field in with_columns],
            any(field.depth or (field.source and field.source.transforms) for field in with_columns),
        )
        return self._built([*with_paths, *with_columns], self._records(selection))

    def _records(self, selection: Selection) -> Iterator[Rows]:
        records: list[Scopes] = []
        files: list[int] = []
        lines: list[int] = []
        size = 0
        for number, path in enumerate(self.origin.paths):
            for run in self._records_of(path, selection):
                records += run.scopes
                files += [number] * len(run.lines)
                lines += run.lines
                size += run.size
                if size > BLOCK_BYTES or len(records) >= _BATCH_ROWS:
                    yield self._values(selection, records), files, lines
                    records, files, lines, size = [], [], [], 0
        yield self._values(selection, records), files, lines

    def _values(self, selection: Selection, records: list[Scopes]) -> list[list[Any]]:
        if records and type(first := records[0][-1]) is dict:
            self._keys |= dict.fromkeys(first)
        return selection.values(records)

    def _records_of(self, path: str, selection: Selection) -> Iterator[Records]:
        format = format_named(declared_format(path, self.origin.media_types))
        with self.open_file(path) as file:
            refuse_pointer(path, file)
            if format.nested and format.kind != "table":  # no table reader parses it
                yield from yaml_records(path, file, selection)
            else:
                yield from json_records(path, file, selection, format.has_record_lines)

    def _lines(self, fields: int) -> Iterator[Rows]:
        for number, path in enumerate(self.origin.paths):
            line = 1
            for texts in self._lines_of(path):
                yield [texts] * fields, [number] * len(texts), list(range(line, line + len(texts)))
                line += len(texts)

    def _lines_of(self, path: str) -> Iterator[list[str]]:
        with self.open_file(path) as file:
            refuse_pointer(path, file)
            blocks, rest = unpacked_blocks(path, file), ""
            for text in codecs.iterdecode(Decoding(path, None).utf8(next(blocks, b""), blocks), "utf-8"):
                *whole, rest = (rest + text).split("\n")
                if len(rest) > limits.ROW_BYTES:
                    raise too_long(path, 1)
                yield [line.removesuffix("\r") for line in whole]
            yield [rest] if rest else []

    def _built(self, fields: Sequence[Field], batches: Iterator[Rows]) -> Frame:
        builders, paths = [ColumnBuilder(field, self.spool) for field in fields], self.origin.paths
        places = ColumnBuilder(Field(_FILE, "integer", id=_FILE), self.spool)
        lines = ColumnBuilder(places.field, self.spool)
        starts = [0]
        for values, files, numbers in (batch for batch in batches if batch[1]):
            for builder, column in zip([*builders, places, lines], [*values, files, numbers], strict=True):
                builder.add(column)
            starts.append(starts[-1] + len(files))

        def place(row: int) -> tuple[str, int | None]:
            return paths[places.rows(row, 1)[0].as_py()], lines.rows(row, 1)[0].as_py() or None

        def read(names: Sequence[str], wanted: Callable[[int, int], bool]) -> Iterator[tuple[int, pa.RecordBatch]]:
            for start, stop in zip(starts, starts[1:], strict=False):
                if wanted(start, stop):
                    yield start, pa.record_batch([places.rows(start, stop - start)], [_FILE])

        places.finish(place)
        lines.finish(place)
        frame = Frame(Table(paths[0], pa.schema({_FILE: pa.int64()}), read, starts[-1], place))
        for builder in builders:
            _add_built(frame, builder)
        if self.of_rows:
            frame.findings += self._absences(builders, starts[-1])
        return frame

    def _absences(self, builders: Sequence[ColumnBuilder], rows: int) -> Iterator[Finding]:
        for field in (builder.field for builder in builders if not builder.has_values):
            named = extract_of(field).argument
            if named.rpartition(".")[2] not in self._keys and (rows or extract_of(field).kind == JSON_PATH):
                yield _missing(field, f"No record has `{named}`.", self.origin.paths[0], self._keys)

    def _numbered(self, field: Field, base: Table) -> ColumnBuilder:
        builder, last, number = ColumnBuilder(field, self.spool), None, 0
        for files in base.arrays(_FILE):
            numbers = []
            for file in files.to_pylist():
                number = number + 1 if file == last else 0
                last = file
                numbers.append(number)
            builder.add(numbers)
        return builder

    def _of_each_file(self, field: Field, findings: list[Finding]) -> Derived:
        wanted, paths = extract_of(field).argument, self.origin.paths
        is_as_it_is = field.dtype in ("text", "binary", "image", "") and not (field.source and field.source.transforms)
        if wanted == "content" and is_as_it_is:
            return Derived(pa.large_binary(), self._contents, (_FILE,), is_heavy=True, is_complete=True)
        builder = ColumnBuilder(field, self.spool)
        if wanted == "content":
            for path in paths:
                builder.add([self._content(path).decode("utf-8-sig", "replace")])
        else:
            builder.add([full if wanted == "fullpath" else full.rpartition("/")[2] for full in self.origin.fullpaths])
        findings += builder.finish(self._files.place)
        values = builder.rows(0, len(paths))
        return Derived(values.type, lambda _, b: values.take(b.column(_FILE)), (_FILE,), False, not values.null_count)

    def _contents(self, _: int, batch: pa.RecordBatch) -> pa.Array:
        return pa.array(
            [self._content(self.origin.paths[n]) for n in batch.column(_FILE).to_numpy()], pa.large_binary()
        )

    def _content(self, path: str) -> bytes:
        with self.open_file(path) as file:
            refuse_pointer(path, file)
            return file.read()


def _as_column(field: Field) -> Field:
    """In a table, `$.a.b` and `$[*].a.b` mean the part `b` of the column `a`."""
    if field.source is None or extract_of(field).kind == COLUMN:
        return field
    path = parse_path(extract_of(field).argument)
    first, *rest = [segment for segment in path if isinstance(segment, str)] or [""]
    steps = (*(key_step(key) for key in rest), *field.source.transforms)
    return replace(field, source=replace(field.source, extract=Step(COLUMN, first), transforms=steps))


def _into_struct(table: Table, field: Field, column: str) -> tuple[Field, str]:
    """Where no column is called `a/b` or `a.b`, that name means the part `b` of the column `a`."""
    first, *keys = re.split("[/.]", column)
    holder = table.columns.get(first)
    if column in table.columns or not field.source or not holder or not holder.way_to(".".join([first, *keys])):
        return field, column
    steps = (*map(key_step, keys), *field.source.transforms)
    return replace(field, source=replace(field.source, transforms=steps)), first


def _column_readings(columns: Sequence[tuple[Field, str]]) -> dict[str, ColumnReading]:
    """A column is typed as any table's is if all its fields take it as it is and agree. Otherwise it is text."""
    kinds: dict[str, set[str]] = {}
    for field, column in columns:
        is_plain = field.source and not (field.source.transforms or field.source.format or field.depth)
        kinds.setdefault(column, set()).add(field.dtype if is_plain and field.dtype in _TYPED_BY_TABLES else "text")
    return {
        name: ColumnReading((declared.pop() or None) if len(declared) == 1 else "text")
        for name, declared in kinds.items()
    }
