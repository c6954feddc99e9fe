"""A table whose columns are worked out, a batch at a time, from those of another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.data.tables.table import Numbered, Table, Wanted, batch_of

_HEAVY_ROWS = 16


@dataclass(frozen=True)
class Derived:
    type: Any
    compute: Callable[[int, Any], Any]  # from the number of a batch's first row, and the batch
    needs: tuple[str, ...] = ()  # the columns that the batch must have
    is_heavy: bool = False  # each value is a whole file
    is_complete: bool = False


@dataclass
class Frame:
    base: Table
    columns: dict[str, Derived] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def table(self) -> Table:
        schema = pa.schema({name: own.type for name, own in self.columns.items()})
        complete = frozenset(name for name, own in self.columns.items() if own.is_complete)
        return Table(
            self.base.label, schema, self._read, self.base.rows, self.base.place, self.findings, complete=complete
        )

    def over(self, table: Table) -> "Frame":
        """For a table that has this frame's columns already, in other rows."""
        columns = {name: replace(taken(table, name), is_heavy=own.is_heavy) for name, own in self.columns.items()}
        return Frame(table, columns, self.findings)

    def _read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        columns = {name: self.columns[name] for name in names}
        batches = self.base.numbered([need for own in columns.values() for need in own.needs], wanted)
        for start, batch in _in_small_parts(batches, wanted) if any(c.is_heavy for c in columns.values()) else batches:
            yield start, batch_of({name: own.compute(start, batch) for name, own in columns.items()}, len(batch))


def taken(table: Table, name: str) -> Derived:
    kind = table.schema.field(name).type
    return Derived(kind, lambda _, batch: batch.column(name), (name,), is_complete=name in table.complete)


def _in_small_parts(batches: Numbered, wanted: Wanted) -> Numbered:
    """With no row that is not wanted, so that no file is opened in vain."""
    for first, batch in batches:
        for at in range(0, len(batch), _HEAVY_ROWS):
            start, part = first + at, batch.slice(at, _HEAVY_ROWS)
            if wanted(start, start + len(part)):
                rows = [row for row in range(len(part)) if wanted(start + row, start + row + 1)]
                yield from [(start, part)] if len(rows) == len(part) else ((start + r, part.slice(r, 1)) for r in rows)
