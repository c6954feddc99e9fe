"""Records as other frameworks take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.data.recordings.lazy import LazyArray

from .arrow import arrow_type, to_arrow
from .promotion import exact_numbers

Record = dict[str, Any]

_BATCH_BYTES = 8 * 10**6
_BATCH_RECORDS = 1024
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
        """A DataFrame with one row a record. Integers stay exact, also beside missing values or floats."""
        import pandas as pd

        columns: dict[str, list[Any]] = {name: [] for name in self.fields}
        for record in self:
            for name, values in columns.items():
                values.append(record[name])

        fields = self.fields
        return pd.DataFrame({name: _series(values, fields[name]) for name, values in columns.items()})

    @cached_property
    def schema(self) -> pa.Schema:
        """The Arrow schema of `batches`."""
        types = self._known_types()
        for record in self if len(types) < len(self.fields) else ():
            for name, value in record.items():
                if name not in types and value is not None and not (isinstance(value, list) and not value):
                    types[name] = arrow_type(name, value, self.fields[name].dtype)
            if len(types) == len(self.fields):
                break
        return pa.schema({name: types.get(name, pa.string()) for name in self.fields})

    def _known_types(self) -> dict[str, pa.DataType]:
        """The type of any other field is that of its first value."""
        plain = {name: info.dtype for name, info in self.fields.items() if not info.shape}
        return {name: pa.type_for_alias(_ARROW_NAMES[dtype]) for name, dtype in plain.items() if dtype in _ARROW_NAMES}  # type: ignore[call-overload]

    def batches(self) -> Iterator[pa.RecordBatch]:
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


def _series(values: list[Any], info: FieldInfo) -> Any:
    import pandas as pd

    present = [value for value in values if value is not None]
    kinds, has_missing = set(map(type, present)), len(present) < len(values)
    if not kinds:
        return pd.Series(values, dtype={"integer": "Int64", "boolean": "boolean"}.get(info.dtype))
    if LazyArray in kinds:  # pandas would read each
        return pd.Series(np.fromiter(values, object, len(values)), dtype=object)
    if kinds == {str} or not kinds & {bool, int, float, str, np.ndarray}:
        return pd.Series(values)
    if (numbers := exact_numbers(present)) is None:
        return pd.Series(np.fromiter(values, object, len(values)), dtype=object)
    if not has_missing:
        return pd.Series(numbers)
    nullable = {"i": "Int64", "u": "UInt64", "b": "boolean", "f": "float64"}[numbers.dtype.kind]
    series = pd.Series([None] * len(values), dtype=nullable)
    series[[value is not None for value in values]] = numbers
    return series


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
