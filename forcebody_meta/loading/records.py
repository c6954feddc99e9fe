"""A selection of records: it streams, can be indexed, and can be iterated again."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun, Finding, ReleaseWarning, Unreadable
from forcebody_meta.core.model import FileSet
from forcebody_meta.data.tables.lookups import RowReader, selected
from forcebody_meta.data.tables.mlcroissant_forms import without_maps
from forcebody_meta.data.tables.table import Table, aligned, sliced

from .adapters import Adapters, FieldInfo, Record, extra, in_groups
from .arrow import to_arrow
from .files import Files, Wanted
from .indexing import Indexed
from .values import Convert


@dataclass
class FileJoin:
    """The fields that come from one set of files."""

    file_set: FileSet
    column: str  # of the plan's table, with each record's path
    fields: dict[str, str]  # by the record's key: the name in the file
    required: set[str]
    has_several: bool = False  # files for each record, whose values then come in lists

    def paths_of(self, row: Record) -> list[str | None]:
        cell = row[self.column]
        return [cell] if not self.has_several else [] if cell is None else list(cell)

    @property
    def span_columns(self) -> list[str]:
        return [f"{self.column}\0{end}" for end in self.file_set.span]


@dataclass
class RecordPlan:
    """Where each value of each record comes from."""

    label: str
    keys: list[str]  # of the records; masks and flags may be read without being among them
    info: dict[str, FieldInfo]
    table: Table  # a row for each record, with a column for each value that lies in no file
    converters: dict[str, Convert]
    rows: np.ndarray | None = None  # the numbers of those rows in the record set, unless they are all there
    joins: list[FileJoin] = field(default_factory=list)
    masks: dict[str, list[str]] = field(default_factory=dict)
    lengths: Table | None = None  # of the time axis, where a column gives it
    trim: bool = False
    decoded: frozenset[str] = frozenset()  # the columns of bytes whose records have an image or a text

    @property
    def time_axis(self) -> str | None:
        """The commonest first axis that is not fixed, and has a rate if any has. `*` counts only if none has a name."""
        varying = [info for info in self.info.values() if info.shape and not info.shape[0].isdigit()]
        axes = [info.shape[0] for info in [info for info in varying if info.rate] or varying if info.shape]
        named = [axis for axis in axes if axis != "*"] or axes
        return max(named, key=named.count, default=None)

    @property
    def timed(self) -> list[str]:
        """Fields that are known to have another rate than the first are not expected to be as long."""
        axis = self.time_axis
        rates = {key: info.rate for key, info in self.info.items() if info.shape and info.shape[0] == axis}
        sets = {join.file_set.name for join in self.joins}
        # A number, or a field in which each file of a set states its own.
        stated = [r for r in rates.values() if isinstance(r, float) or (r and r.rpartition(".")[0] in sets)]
        return [key for key, rate in rates.items() if rate not in stated or rate == stated[0]]


class Records(Adapters, Indexed):
    """A sequence of records, each a dict. It has a length and an index, and reads a file only when asked for it."""

    def __init__(self, plan: RecordPlan, files: Files) -> None:
        self._plan, self._files = plan, files
        self._timed = plan.timed
        self._reader = RowReader(plan.table)
        # Lists that merely vary in length, such as tokens and tags, are not expected to be equally long.
        self._reconciles = len(self._timed) > 1 and plan.lengths is None and (plan.time_axis != "*" or plan.trim)

    @property
    def fields(self) -> dict[str, FieldInfo]:
        return {key: self._plan.info[key] for key in self._plan.keys}

    def __len__(self) -> int:
        return self._plan.table.rows

    def _record(self, index: int) -> Record:
        return self._completed(next(self._rows_of(self._reader.row(index))), index)

    def __iter__(self) -> Iterator[Record]:
        plan = self._plan
        batches = sliced(plan.table.batches(), len(plan.table.names))
        if plan.joins or plan.masks or self._reconciles:
            return (record for start, batch in _with_starts(batches) for record in self._records_of(batch, start))
        return chain.from_iterable(map(self._rows_of, batches))

    def _rows_of(self, batch: pa.RecordBatch) -> Iterator[Record]:
        names, converters = batch.schema.names, self._plan.converters
        columns = [converters[name](array) for name, array in zip(names, batch.columns, strict=True)]
        rows = zip(*columns, strict=True) if columns else [()] * len(batch)
        return map(dict, map(zip, repeat(names), rows))  # the hot path

    def _records_of(self, batch: pa.RecordBatch, start: int) -> Iterator[Record]:
        joins = [(join.column, list(join.fields.values()), join.file_set) for join in self._plan.joins]
        rows = [
            (row, [Wanted(row[column], names, file_set) for column, names, file_set in joins if row[column]])
            for row in self._rows_of(batch)
        ]
        for at, row in enumerate(self._files.ahead(rows)):
            yield self._completed(row, start + at)

    def _completed(self, row: Record, index: int) -> Record:
        plan, record = self._plan, dict(row)
        first_path = next(filter(None, (path for join in plan.joins for path in join.paths_of(row))), None)
        for join in plan.joins:
            files = [self._from_file(join, row | {join.column: path}, first_path, index) for path in join.paths_of(row)]
            record |= {key: [file[key] for file in files] for key in join.fields} if join.has_several else files[0]
        if self._reconciles:
            self._reconcile_lengths(record, first_path)
        for key, conditions in plan.masks.items():
            record[key] = _masked(record[key], [record[name] for name in conditions])
        return {key: record[key] for key in plan.keys}

    def _from_file(self, join: FileJoin, cells: Record, partner: str | None, index: int) -> Record:
        path, span = cells[join.column], tuple(cells[column] for column in join.span_columns)
        if path is None and join.file_set.optional:
            return dict.fromkeys(join.fields)
        if path is None or None in span:
            row = index if self._plan.rows is None else self._plan.rows[index]
            message = f"Row {row + 1} of `{self._plan.label}` has no file in `{join.file_set.name}`."
            warnings.warn(ReleaseWarning(Finding("missing-partner", message, partner)), stacklevel=2)
            return dict.fromkeys(join.fields)
        if span:
            values = self._files.read_span(path, join.fields.values(), join.file_set, span)
        else:
            values = self._files.read(path, join.fields.values(), join.file_set)
        if len(values) < len(join.fields) and (lacking := join.required - set(values)):
            raise Unreadable(Finding("missing-field", f"It has no `{min(lacking)}`.", path))
        return {key: values.get(name) for key, name in join.fields.items()}

    def _reconcile_lengths(self, record: Record, path: str | None) -> None:
        lengths = {key: len(record[key]) for key in self._timed if getattr(record[key], "ndim", 0)}
        if len(set(lengths.values())) < 2:
            return
        if self._plan.trim:
            record |= {key: record[key][: min(lengths.values())] for key in lengths}
        else:
            message = "Lengths differ: " + ", ".join(f"`{key}` {n:,}" for key, n in lengths.items()) + "."
            fix = "trim=True, or --trim, cuts them to the shortest."
            warnings.warn(ReleaseWarning(Finding("unequal-length", message, path, fix=fix)), stacklevel=2)

    @cached_property
    def _unchanged(self) -> Table:
        """The columns that records have just as the table stores them."""
        plan = self._plan
        table = plan.table.stored or plan.table
        altered = {*plan.masks, *plan.decoded, *(self._timed if plan.trim else ())}
        return selected(table, {key: key for key in plan.keys if key in table.columns and key not in altered})

    def _known_types(self) -> dict[str, pa.DataType]:
        return super()._known_types() | {column.name: column.type for column in self._unchanged.schema}

    @cached_property
    def schema(self) -> pa.Schema:
        stored = self._unchanged.schema
        fields = [stored.field(column.name) if column.name in stored.names else column for column in super().schema]
        return pa.schema(fields, {key: text for key, text in (stored.metadata or {}).items() if key != b"pandas"})

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The records as Arrow record batches. Columns keep their exact types, and arrays are nested lists."""
        others = [column for column in self.schema if column.name not in self._unchanged.columns]
        streams = [self._unchanged.batches(), *([self._batches_of(others)] if others else [])]
        for parts in aligned(streams):
            arrays = {name: part.column(name) for part in parts for name in part.schema.names}
            yield pa.RecordBatch.from_arrays([arrays[name] for name in self.schema.names], schema=self.schema)

    def _batches_of(self, fields: Sequence[pa.Field]) -> Iterator[pa.RecordBatch]:
        for group in in_groups(iter(self)):
            yield pa.record_batch({f.name: to_arrow(f.name, [r[f.name] for r in group], f.type) for f in fields})

    def _without_maps(self) -> Adapters:
        table = self._plan.table
        stored = table.stored or table
        if (paired := without_maps(stored)) is stored:
            return self
        return Records(replace(self._plan, table=replace(table, stored=paired)), self._files)

    def _stored_records(self) -> Iterator[Record]:
        return (record for batch in sliced(self.batches(), len(self.schema)) for record in batch.to_pylist())

    def to_torch(self, window: int | None = None, stride: int | None = None) -> Any:
        """A map-style dataset of whole records, or of windows of `window` frames that start every `stride`."""
        extra("torch")
        from .torch_data import TorchRecords

        if window is None:
            return TorchRecords(self)
        timed = [key for key in self._timed if key in self._plan.keys]
        if not timed or window < 1 or (stride is not None and stride < 1):
            raise CannotRun(
                "Windows need a size and stride of 1 or more, and a field with a named first axis, as in [T, 3]."
            )
        lengths = enumerate(self._lengths(timed))
        starts = [(i, start) for i, n in lengths for start in range(0, n - window + 1, stride or window)]
        return TorchRecords(self, starts, window, timed)

    def _lengths(self, timed: list[str]) -> list[int]:
        column = self._plan.lengths
        stated = [length for (length,) in column.tuples(column.names)] if column else [None]
        if None in stated:
            return [min(0 if record[key] is None else len(record[key]) for key in timed) for record in self]
        return [int(length or 0) for length in stated]


def _with_starts(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    start = 0
    for batch in batches:
        yield start, batch
        start += len(batch)


def _masked(array: Any, conditions: list[Any]) -> Any:
    """NaN wherever a mask or a flag does not vouch for the value. The shape is kept, so fields stay aligned."""
    if array is None:
        return None
    result = np.array(array, np.result_type(np.asarray(array).dtype, np.float32))
    for condition in conditions:
        valid = np.asarray(condition, bool)
        covered = np.zeros(result.shape[: valid.ndim], bool)
        overlap = tuple(map(slice, np.minimum(valid.shape, covered.shape).astype(int)))
        covered[overlap] = valid[overlap]
        result[~covered] = np.nan
    return result if result.ndim else result.item()
