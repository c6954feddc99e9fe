"""Records as other frameworks take them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun

from .arrow import arrow_type, to_arrow

Record = dict[str, Any]

_BATCH_BYTES = 8 * 10**6
_BATCH_RECORDS = 1024
_SEVERAL_NUMBER_TYPES = re.compile(r"(?:u?int|float)\d+(?:\|(?:u?int|float)\d+)+")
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
    """What is known of a field. Empty text means that the release does not say.

    Attributes:
        name: Its key in a record.
        dtype: The type of its values.
        shape: Its sizes, such as `("T", "3")`. None where they are not known.
        unit: The unit of its values.
        frame: The coordinate frame of its values.
        mask: The field that says which of its frames are valid.
        flag: The column that says whether it is valid as a whole.
        description: What it is.
        representation: The tag by which a collection pools it.
        skeleton: The body model that it belongs to.
        rate: Its frames a second, or the field that gives them.
        optional: Some records lack it.
        channels: The names along its second axis.
    """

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
    rate: float | str | None = None
    optional: bool = False
    channels: tuple[str, ...] = ()


class Adapters:
    """Other frameworks' views of anything that yields records."""

    def __iter__(self) -> Iterator[Record]:
        raise NotImplementedError

    @property
    def fields(self) -> dict[str, FieldInfo]:
        """What is known of each field of the records, by its name."""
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
            is_unsigned = nullable == "Int64" and any(type(value) is int and value >= 2**63 for value in values)
            return pd.Series(values, dtype="UInt64" if is_unsigned else nullable)

        return pd.DataFrame({name: series(name, values) for name, values in columns.items()})

    @cached_property
    def schema(self) -> Any:
        """The Arrow schema of `batches`."""
        types, dtypes = self._known_types(), {name: info.dtype for name, info in self.fields.items()}
        for record in self if len(types) < len(self.fields) else ():
            fresh = {name: value for name, value in record.items() if name not in types and value is not None}
            types |= {name: arrow_type(name, _widened(value, dtypes.get(name, ""))) for name, value in fresh.items()}
            if len(types) == len(self.fields):
                break
        return pa.schema({name: types.get(name, pa.string()) for name in self.fields})

    def _known_types(self) -> dict[str, Any]:
        """The type of any other field is that of its first value."""
        plain = {name: info.dtype for name, info in self.fields.items() if not info.shape}
        return {name: pa.type_for_alias(_ARROW_NAMES[dtype]) for name, dtype in plain.items() if dtype in _ARROW_NAMES}  # type: ignore[call-overload]

    def batches(self) -> Iterator[Any]:
        """The records as Arrow record batches, with arrays as nested lists."""
        for group in in_groups(iter(self)):
            columns = [to_arrow(f.name, [record[f.name] for record in group], f.type) for f in self.schema]
            yield pa.RecordBatch.from_arrays(columns, schema=self.schema)

    def to_datasets(self, streaming: bool = False) -> Any:
        """A Hugging Face Dataset in memory or, with `streaming`, an IterableDataset."""
        datasets, source = extra("datasets"), self._without_maps()
        features = datasets.Features.from_arrow_schema(source.schema)
        if streaming:
            return datasets.IterableDataset.from_generator(source._stored_records, features=features)
        table = pa.Table.from_batches(source.batches(), source.schema)
        return datasets.Dataset(table, datasets.DatasetInfo(features=features))

    def _without_maps(self) -> "Adapters":
        return self

    def _stored_records(self) -> Iterator[Record]:
        return iter(self)


def _widened(value: object, dtypes: str) -> object:
    """In the type that holds every record's value, where the files differ, as in `float32|float64`."""
    if not _SEVERAL_NUMBER_TYPES.fullmatch(dtypes):
        return value
    return np.asarray(value, np.result_type(*dtypes.split("|")))


def in_groups(records: Iterator[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    size = 0
    for record in records:
        group.append(record)
        size += sum(len(v) if isinstance(v, bytes | str) else getattr(v, "nbytes", 8) for v in record.values())
        if size >= _BATCH_BYTES or len(group) == _BATCH_RECORDS:
            yield group
            group, size = [], 0
    if group:
        yield group


def extra(name: str) -> Any:
    from importlib import import_module

    try:
        return import_module(name)
    except ImportError:
        raise CannotRun(f"This needs `{name}`. Install forcebody-meta with the `{name}` extra.") from None
