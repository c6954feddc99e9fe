"""A derived table while it is put together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.source.log import Log
from forcebody_meta.storage.base import Store


@dataclass(frozen=True, kw_only=True)
class Files:
    """What a table is derived from."""

    store: Store
    facts: Mapping[str, Facts]  # by path, for every data file
    cache: Cache | None
    log: Log
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the members of each
    encoding: str | None = None  # of their texts, where the source gives it


@dataclass
class Rows:
    records: list[dict[str, Any]]  # a record may lack a column
    names: list[str]
    path_columns: list[str]
    types: dict[str, pa.DataType] = field(default_factory=dict)  # for Parquet; a column without one goes by its values
    arrays: dict[str, pa.Array] = field(default_factory=dict)  # for Parquet: columns that are not in `records`
    metadata: dict[bytes, bytes] | None = None  # for Parquet
    origins: list[tuple[str, int | None]] = field(default_factory=list)  # each record's file and line, if all have one

    def add(self, name: str, values: list[Any], kind: pa.DataType | None = None) -> None:
        """A column, or new values for one."""
        if name not in self.names:
            self.names.append(name)
        if kind is not None:
            self.types[name] = kind
        for record, value in zip(self.records, values, strict=True):
            record[name] = value

    def add_array(self, name: str, array: pa.Array) -> None:
        self.names.append(name)
        self.arrays[name] = array

    def column(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]
