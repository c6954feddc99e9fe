"""A selection of records: it streams, can be indexed, and can be iterated again."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ..findings import CannotRun, Finding, ReleaseWarning, Unreadable
from .files import Files

Record = dict[str, Any]

_DOWNLOAD_AHEAD = 16
_ARROW_NAMES = {
    "text": "string",
    "date": "string",
    "datetime": "string",
    "integer": "int64",
    "float": "float64",
    "boolean": "bool",
}


@dataclass(frozen=True)
class FieldInfo:
    """What is known of a field. Empty text means that the release does not say."""

    name: str
    dtype: str = ""
    shape: tuple[str, ...] | None = ()
    unit: str = ""
    frame: str = ""
    mask: str = ""
    flag: str = ""
    description: str = ""
    representation: str = ""
    skeleton: str = ""
    rate: float | str | None = None  # frames a second, or the field that gives them
    optional: bool = False


@dataclass
class FileJoin:
    """The fields that come from one set of files."""

    name: str
    paths: list[str | None]  # for each record
    fields: dict[str, str]  # by the record's key: the name in the file
    required: set[str]


@dataclass
class Plan:
    """Where each value of each record comes from."""

    label: str
    keys: list[str]  # of the records; masks and flags may be read without being among them
    info: dict[str, FieldInfo]
    rows: list[int]  # of the table
    columns: dict[str, list[Any]] = field(default_factory=dict)
    joins: list[FileJoin] = field(default_factory=list)
    nested: dict[str, Callable[[int], Iterator[Any]]] = field(default_factory=dict)
    masks: dict[str, list[str]] = field(default_factory=dict)
    lengths: list[int] | None = None  # of the time axis, where a column gives it
    trim: bool = False

    @property
    def timed(self) -> list[str]:
        """The fields whose first axis is the commonest named one, taken to be time."""
        first = {key: shape[0] for key, info in self.info.items() if (shape := info.shape) and not shape[0].isdigit()}
        symbols = list(first.values())
        return [key for key, symbol in first.items() if symbol == max(symbols, key=symbols.count)]


class Adapters:
    """Other frameworks' views of anything that yields records."""

    def __iter__(self) -> Iterator[Record]:
        raise NotImplementedError

    @property
    def fields(self) -> dict[str, FieldInfo]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """A DataFrame with one row a record. Integers stay exact beside missing values."""
        import pandas as pd

        columns: dict[str, list[Any]] = {name: [] for name in self.fields}
        for record in self:
            for name, values in columns.items():
                values.append(record[name])

        def series(name: str, values: list[Any]) -> Any:
            info = self.fields[name]
            if any(isinstance(value, np.ndarray) for value in values):
                return pd.Series(np.fromiter(values, object, len(values)))
            nullable = {"integer": "Int64", "boolean": "boolean"}.get(info.dtype) if None in values else None
            return pd.Series(values, dtype=nullable)

        return pd.DataFrame({name: series(name, values) for name, values in columns.items()})

    def _arrow_types(self) -> dict[str, Any]:
        """From the declared type of a column, and from the first value of anything else."""
        import pyarrow as pa

        from .arrow import arrow_type

        types = {
            n: pa.type_for_alias(_ARROW_NAMES[f.dtype])
            for n, f in self.fields.items()
            if f.dtype in _ARROW_NAMES and not f.shape
        }
        for record in self if len(types) < len(self.fields) else ():
            types |= {n: arrow_type(n, value) for n, value in record.items() if n not in types and value is not None}
            if len(types) == len(self.fields):
                break
        return {name: types.get(name, pa.string()) for name in self.fields}

    def to_datasets(self, streaming: bool = False) -> Any:
        """A Hugging Face Dataset in memory or, with `streaming`, an IterableDataset."""
        import pyarrow as pa

        from .arrow import to_arrow

        datasets, types = _extra("datasets"), self._arrow_types()
        if streaming:
            features = datasets.Features.from_arrow_schema(pa.schema(types))
            return datasets.IterableDataset.from_generator(self.__iter__, features=features)
        records, batches = iter(self), []
        while batch := list(islice(records, 256)):
            batches.append(pa.record_batch({n: to_arrow(n, [r[n] for r in batch], kind) for n, kind in types.items()}))
        return datasets.Dataset(pa.Table.from_batches(batches, pa.schema(types)))


class Records(Adapters):
    def __init__(self, plan: Plan, files: Files) -> None:
        self._plan, self._files = plan, files
        self._timed = plan.timed

    @property
    def fields(self) -> dict[str, FieldInfo]:
        return {key: self._plan.info[key] for key in self._plan.keys}

    def __len__(self) -> int:
        return len(self._plan.rows)

    def __getitem__(self, index: int) -> Record:
        index = range(len(self))[index]
        row = self._plan.rows[index]
        return self._record(index, {key: next(read(row)) for key, read in self._plan.nested.items()})

    def __iter__(self) -> Iterator[Record]:
        plan = self._plan
        if plan.keys and list(plan.columns) == plan.keys and not plan.joins and not plan.nested:
            keys = plan.keys
            return (dict(zip(keys, values)) for values in zip(*plan.columns.values()))  # noqa: B905  (the hot path)
        return self._joined()

    def _joined(self) -> Iterator[Record]:
        plan, store = self._plan, self._files.store
        streams = {key: read(plan.rows[0]) for key, read in plan.nested.items() if plan.rows}
        for index, row in enumerate(plan.rows):
            if (
                store.is_remote and index % _DOWNLOAD_AHEAD == 1
            ):  # one who wants only the first record fetches only that
                store.prefetch(p for join in plan.joins for p in join.paths[index : index + _DOWNLOAD_AHEAD] if p)
            skip = row - plan.rows[index - 1] - 1 if index else 0
            yield self._record(index, {key: next(islice(stream, skip, None)) for key, stream in streams.items()})

    def _record(self, index: int, nested: dict[str, Any]) -> Record:
        plan = self._plan
        record = {key: values[index] for key, values in plan.columns.items()}
        if nested:
            from .arrow import from_arrow

            record |= {key: from_arrow(scalar) for key, scalar in nested.items()}
        for join in plan.joins:
            record |= self._from_file(join, index)
        if len(self._timed) > 1 and plan.lengths is None:
            self._reconcile_lengths(record, index)
        for key, conditions in plan.masks.items():
            record[key] = _masked(record[key], [record[name] for name in conditions])
        return {key: record[key] for key in plan.keys}

    def _from_file(self, join: FileJoin, index: int) -> Record:
        path = join.paths[index]
        if path is None:
            partner = next((other.paths[index] for other in self._plan.joins if other.paths[index]), None)
            message = f"Row {self._plan.rows[index] + 1} of `{self._plan.label}` has no file in `{join.name}`."
            warnings.warn(ReleaseWarning(Finding("missing-partner", message, partner)), stacklevel=2)
            return dict.fromkeys(join.fields)
        found = self._files.read(path, join.fields.values())
        if len(found) < len(join.fields) and (lacking := join.required - set(found)):
            raise Unreadable(Finding("missing-field", f"It has no `{min(lacking)}`.", path))
        return {key: found.get(name) for key, name in join.fields.items()}

    def _reconcile_lengths(self, record: Record, index: int) -> None:
        lengths = {key: len(record[key]) for key in self._timed if getattr(record[key], "ndim", 0)}
        if len(set(lengths.values())) < 2:
            return
        if self._plan.trim:
            record |= {key: record[key][: min(lengths.values())] for key in lengths}
        else:
            path = next((join.paths[index] for join in self._plan.joins if join.paths[index]), None)
            message = "Lengths differ: " + ", ".join(f"`{key}` {n:,}" for key, n in lengths.items()) + "."
            fix = "trim=True, or --trim, cuts them to the shortest."
            warnings.warn(ReleaseWarning(Finding("unequal-length", message, path, fix=fix)), stacklevel=2)

    def to_torch(self, window: int | None = None, stride: int | None = None) -> Any:
        """A map-style dataset of whole records, or of windows of `window` frames that start every `stride`."""
        _extra("torch")
        from .torch_data import TorchRecords

        if window is None:
            return TorchRecords(self)
        timed = [key for key in self._timed if key in self._plan.keys]
        if not timed or window < 1 or (stride is not None and stride < 1):
            raise CannotRun(
                "Windows need a size and stride of 1 or more, and a field with a named first axis, as in [T, 3]."
            )
        lengths = self._plan.lengths or [min(0 if r[key] is None else len(r[key]) for key in timed) for r in self]
        starts = [(i, start) for i, n in enumerate(lengths) for start in range(0, n - window + 1, stride or window)]
        return TorchRecords(self, starts, window, timed)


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


def _extra(name: str) -> Any:
    from importlib import import_module

    try:
        return import_module(name)
    except ImportError:
        raise CannotRun(f"This needs `{name}`. Install forcebody-meta with the `{name}` extra.") from None
