"""A table of any size: a schema, and rows that come in Arrow batches each time that they are asked for."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.watching import tell

from .answers import Answers
from .columns import Column, column_of, missing_in

Place = tuple[str, int | None]  # a file, and a line in it
Wanted = Callable[[int, int], bool]  # whether any row from the first number up to the second is needed
Numbered = Iterator[tuple[int, pa.RecordBatch]]  # batches, each with the number of its first row
Read = Callable[[Sequence[str], Wanted], Numbered]  # of the named columns; it may leave out rows that are not wanted

_PYTHON_CELLS = 20_000  # that are made into objects at a time
_FEWEST_ROWS_FOR_PROGRESS = 1_000_000


def every_row(start: int, stop: int) -> bool:
    return True


def batch_of(columns: Mapping[str, pa.Array], rows: int) -> pa.RecordBatch:
    """`rows` is the length of a batch that has no columns."""
    if not columns:
        return pa.RecordBatch.from_arrays([pa.nulls(rows)], [""]).select([])
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


@dataclass(eq=False)
class Table:
    label: str
    schema: pa.Schema
    read: Read
    known_rows: int | None = None
    locate: Callable[[int], Place] | None = None
    findings: list[Finding] = field(default_factory=list)
    mlcroissant_trouble: list[str] = field(default_factory=list)  # why mlcroissant would misread the files
    settled: dict[str, Any] = field(default_factory=dict)  # the reading keys that were guessed
    complete: frozenset[str] = frozenset()  # the columns that are known to have no missing value
    rounded: frozenset[str] = frozenset()  # the columns with large integers beside blanks, which pandas rounds
    declared: dict[str, str] = field(default_factory=dict)  # a column's type, where the Arrow type does not tell it
    path_regexes: dict[str, str] = field(default_factory=dict)  # with which mlcroissant takes a column from the paths
    from_paths: dict[str, list[Any]] = field(default_factory=dict)  # of Parquet: columns with one value a file
    file_schema: pa.Schema | None = None  # of Parquet: what its files store, if they are all alike
    units: dict[str, str] = field(default_factory=dict)  # by column, where the file states them
    passed_over: dict[str, list[str]] = field(default_factory=dict)  # by file: its sheets or keys that are not read
    # The columns and parts that hold JSON as text, each with whether plain texts stand unquoted among it.
    json_text: dict[str, bool] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers)
    stored: "Table | None" = None  # the same rows in the types of their Parquet files, for exact copies
    origin: Callable[[int], Place] | None = None  # of a table that is not on disk: where each row comes from

    @classmethod
    def of(cls, label: str, columns: Mapping[str, Any], locate: Callable[[int], Place] | None = None) -> "Table":
        """A small table, from lists or arrays."""
        arrays = {
            name: values if isinstance(values, pa.Array) else array_of(values) for name, values in columns.items()
        }
        batch = batch_of(arrays, 0)
        complete = frozenset(name for name, array in arrays.items() if not missing_in(array).true_count)
        return cls(label, batch.schema, partial(_from_memory, batch), len(batch), locate, complete=complete)

    @classmethod
    def streamed(cls, label: str, schema: pa.Schema, batches: Callable[[], Iterable[pa.RecordBatch]]) -> "Table":
        """`batches` gives all the columns, from the first row, each time that it is called."""
        return cls(label, schema, partial(_from_stream, batches))

    @cached_property
    def rows(self) -> int:
        if self.known_rows is None:
            return self.answers.plain("rows", lambda: sum(map(len, self.batches([]))))
        return self.known_rows

    @cached_property
    def names(self) -> list[str]:
        return list(self.schema.names)

    @cached_property
    def columns(self) -> dict[str, Column]:
        stated = {f.name: column_of(f.name, f.type, f.name not in self.complete) for f in self.schema}
        return stated | {
            name: replace(stated[name], type=kind) for name, kind in self.declared.items() if name in stated
        }

    @cached_property
    def flat(self) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if column.is_flat}

    def place(self, row: int) -> Place:
        return self.locate(int(row)) if self.locate else (self.label, None)

    def cited(self, row: int) -> Place:
        """Where a reader can look the row up."""
        return self.origin(int(row)) if self.origin else self.place(row)

    def numbered(self, names: Sequence[str] | None = None, wanted: Wanted = every_row) -> Numbered:
        batches = self.read(self.names if names is None else list(dict.fromkeys(names)), wanted)
        if self.known_rows and self.known_rows >= _FEWEST_ROWS_FOR_PROGRESS:
            return _with_progress(batches, self.known_rows)
        return batches

    def batches(self, names: Sequence[str] | None = None, start: int = 0) -> Iterator[pa.RecordBatch]:
        """The named columns, or else all, from the row `start` on. Every batch has at least one row."""
        for first, batch in self.numbered(names, lambda _, stop: stop > start):
            if first + len(batch) > max(start, first):
                yield batch.slice(start - first) if start > first else batch

    def arrays(self, name: str) -> Iterator[pa.Array]:
        return (batch.column(0) for batch in self.batches([name]))

    def tuples(self, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Row by row, with None for NaN."""
        for batch in sliced(self.batches(names), len(names)):
            yield from tuples_of(batch, names)

    def take(self, rows: Iterable[int], names: Sequence[str]) -> list[tuple[Any, ...]]:
        """A few rows, in the order given."""
        asked = np.fromiter(rows, np.int64)
        if not len(asked) or not names:
            return [()] * len(asked)
        order, positions = np.unique(asked, return_inverse=True)
        question = ("take", list(names), digest_of(order))
        taken = self.answers.arrow(question, lambda: self.at(order).gathered(names))
        values = list(tuples_of(taken, names))
        return [values[position] for position in positions.tolist()]

    def gathered(self, names: Sequence[str]) -> pa.Table:
        """In memory, so only for a table that is known to be short."""
        schema = pa.schema({name: self.schema.field(name).type for name in names})
        return pa.Table.from_batches([batch.cast(schema) for batch in self.batches(names)], schema)

    def where(self, mask: np.ndarray) -> "Table":
        return self if mask.all() else self.at(np.flatnonzero(mask))

    def at(self, rows: np.ndarray) -> "Table":
        """These rows, which are sorted. Parts of a file that have none of them are not read."""
        return replace(
            self,
            read=partial(_at, self.read, rows),
            known_rows=len(rows),
            locate=partial(_place_at, self, rows),
            origin=self.origin and partial(_cited_at, self, rows),
            findings=[],
            answers=self.answers.derived("at", digest_of(rows)),
            stored=self.stored and self.stored.at(rows),
        )


def array_of(values: Iterable[Any]) -> pa.Array:
    """Values of mixed types become text."""
    listed = list(values)
    kinds = set(map(type, listed)) - {type(None)}
    try:
        if kinds and (len(kinds) == 1 or kinds == {int, float}):
            return pa.array(listed)
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([None if value is None else str(value) for value in listed], pa.string())


def inline_table(label: str, records: Sequence[dict[str, Any]]) -> Table:
    names = dict.fromkeys(name for record in records for name in record)
    columns = {n: [str(v) if isinstance(v := r.get(n), list | dict) else v for r in records] for n in names}
    return replace(Table.of(label, columns), known_rows=len(records))


def sliced(batches: Iterable[pa.RecordBatch], width: int) -> Iterator[pa.RecordBatch]:
    """Small enough to be made into Python objects."""
    step = max(_PYTHON_CELLS // max(width, 1), 1)
    return (batch.slice(at, step) for batch in batches for at in range(0, len(batch), step))


def tuples_of(batch: pa.RecordBatch | pa.Table, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    columns = []
    for name in names:
        array = batch.column(name)
        values = array.to_pylist()
        columns.append([None if v != v else v for v in values] if pa.types.is_floating(array.type) else values)
    return zip(*columns, strict=True) if names else iter([()] * len(batch))


def aligned(streams: Sequence[Iterable[Any]]) -> Iterator[list[Any]]:
    """Arrays or batches of equally many rows, cut so that each step has the same rows of every stream."""
    iterators = [(part for part in stream if len(part)) for stream in streams]
    parts = [next(iterator, None) for iterator in iterators]
    while all(part is not None for part in parts):
        rows = min(map(len, parts))  # type: ignore[arg-type]
        yield [part[:rows] for part in parts]  # type: ignore[index]
        parts = [p[rows:] if len(p) > rows else next(i, None) for p, i in zip(parts, iterators, strict=True)]  # type: ignore[index, arg-type]


def digest_of(rows: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(rows, np.int64).data).hexdigest()


def _with_progress(batches: Numbered, rows: int) -> Numbered:
    for start, batch in batches:
        tell("Going through a large table", start + len(batch), rows)
        yield start, batch


def _from_memory(batch: pa.RecordBatch, names: Sequence[str], wanted: Wanted) -> Numbered:
    yield 0, batch.select(names)


def _from_stream(batches: Callable[[], Iterable[pa.RecordBatch]], names: Sequence[str], wanted: Wanted) -> Numbered:
    start = 0
    for batch in batches():
        yield start, batch.select(names)
        start += len(batch)


def _at(read: Read, rows: np.ndarray, names: Sequence[str], wanted: Wanted) -> Numbered:
    def is_needed(start: int, stop: int) -> bool:
        first, last = np.searchsorted(rows, [start, stop]).tolist()
        return first < last and wanted(first, last)

    for start, batch in read(names, is_needed) if len(rows) else ():
        first, last = np.searchsorted(rows, [start, start + len(batch)]).tolist()
        if first < last:
            yield first, _taken(batch, rows[first:last] - start)
        if last == len(rows):
            return


def _taken(batch: pa.RecordBatch, rows: np.ndarray) -> pa.RecordBatch:
    if rows[-1] - rows[0] + 1 == len(rows) or not batch.num_columns:
        return batch.slice(int(rows[0]), len(rows))
    try:
        return batch.take(rows)
    except pa.ArrowNotImplementedError:  # as for views
        return pa.concat_batches([batch.slice(row, 1) for row in rows.tolist()])  # type: ignore[attr-defined]


def _cited_at(table: Table, rows: np.ndarray, row: int) -> Place:
    return table.cited(rows[row])


def _place_at(table: Table, rows: np.ndarray, row: int) -> Place:
    return table.place(rows[row])
