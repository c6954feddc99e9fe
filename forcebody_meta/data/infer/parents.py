"""Which tables a column may refer to, found without comparing each table with every other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.model import RecordSet
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.keys import as_text
from forcebody_meta.data.tables.table import Table

_GENERIC = {"id", "key", "index", "name", "code", "row_id", "column_1"}
_PRINTED_ALIKE = ("text", "integer")
_FEW = 8  # candidates, which are compared sooner than narrowed
_PROBES = 32


class Parents:
    def __init__(self, ranked: Sequence[RecordSet], tables: Mapping[str, Table]) -> None:
        self._ranked, self._tables = ranked, tables
        self._ranks = {record_set.name: rank for rank, record_set in enumerate(ranked)}
        self._named: dict[str, set[int]] = defaultdict(set)  # by the name that a column would have: ranks
        self._holders: dict[str, dict[str, set[int]]] = {}  # by that name, and then by a value
        self._probes: dict[tuple[str, str], set[str]] = {}
        for rank, parent in enumerate(ranked):
            if len(parent.key) == 1 and (key := parent.key[0]) in tables[parent.name].flat:
                names = [f"{parent.name}_{key}", f"{parent.name.removesuffix('s')}_{key}"]
                for name in [*names, key] if key.lower() not in _GENERIC - {"id"} else names:
                    self._named[name].add(rank)

    def of(self, child: RecordSet, column: str, agreement: float) -> list[RecordSet]:
        """Those whose key the column is named for, the likeliest first. Their values are yet to be compared."""
        ranks, kind = self._named.get(column, set()), self._tables[child.name].flat[column].type
        # Any two tables may number their rows alike, but equal texts are no chance.
        if column.lower() == "id" and kind != "text":
            return []
        if len(ranks) > _FEW and kind in _PRINTED_ALIKE:
            holders = self._holders_of(column)
            having = [holders.get(value, set()) for value in self._probes[child.name, column]] or [set()]
            ranks = set.intersection(*having) if agreement == 1 else set.union(*having)
        own = self._ranks[child.name]
        is_key = child.key == (column,)
        return [self._ranked[rank] for rank in sorted(ranks) if rank < own or (rank > own and not is_key)]

    @cached_property
    def _having_column(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self._ranks:
            for column in self._tables[name].flat:
                found[column].append(name)
        return found

    def _holders_of(self, column: str) -> dict[str, set[int]]:
        """For a few values of each column of this name, the tables that have them. Each key is read once."""
        if column not in self._holders:
            probes = {(name, column): _probes(self._tables[name], column) for name in self._having_column[column]}
            self._probes |= probes
            wanted = set().union(*probes.values())
            choices = pa.array(list(wanted), pa.string())
            holders = self._holders[column] = defaultdict(set)
            for rank in self._named[column]:
                parent = self._ranked[rank]
                for texts in map(as_text, self._tables[parent.name].arrays(parent.key[0])):
                    if len(texts) > len(wanted):
                        texts = texts.filter(pc.is_in(texts, choices))
                    for value in wanted.intersection(texts.to_pylist()):
                        holders[value].add(rank)
        return self._holders[column]


def _probes(table: Table, column: str) -> set[str]:
    """The first different values, and as many from all over the table."""
    spread = np.linspace(0, table.rows - 1, min(_PROBES, table.rows)).astype(int)
    values = {*queries.first_rows(table, column, pa.Array.is_valid, _PROBES)}
    values.update(value for (value,) in table.take(spread, [column]))
    return {str(value) for value in values if value is not None}
