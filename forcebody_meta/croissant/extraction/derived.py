"""A table whose columns are worked out, a batch at a time, from those of another."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.data.tables.table import Numbered, Place, Table, Wanted, batch_of

_HEAVY_ROWS = 16


@dataclass(frozen=True)
class Derived:
    type: pa.DataType
    compute: Callable[[int, pa.RecordBatch], pa.Array]  # from the number of a batch's first row, and the batch
    needs: tuple[str, ...] = ()  # the columns that the batch must have
    is_heavy: bool = False  # each value is a whole file
    is_complete: bool = False


@dataclass
class Frame:
    base: Table
    columns: dict[str, Derived] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def table(self) -> Table:
        schema = pa.schema({name: column.type for name, column in self.columns.items()})
        complete = frozenset(name for name, column in self.columns.items() if column.is_complete)
        return Table(
            label=self.base.label,
            schema=schema,
            read=self._read,
            known_rows=self.base.rows,
            locate=self.base.place,
            findings=self.findings,
            complete=complete,
        )

    def over(self, table: Table) -> "Frame":
        """For a table that has this frame's columns already, in other rows."""
        columns = {name: replace(taken(table, name), is_heavy=column.is_heavy) for name, column in self.columns.items()}
        return Frame(table, columns, self.findings)

    def _read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        columns = {name: self.columns[name] for name in names}
        batches = self.base.numbered([need for column in columns.values() for need in column.needs], wanted)
        for start, batch in _in_small_parts(batches, wanted) if any(c.is_heavy for c in columns.values()) else batches:
            yield start, batch_of({name: column.compute(start, batch) for name, column in columns.items()}, len(batch))


class PerProcess:
    """The rows of a table that lies in spools. Those survive no fork or pickle, so another process makes it anew."""

    def __init__(self, make: Callable[[], Table]) -> None:
        self._make = make
        self._made: tuple[int, Table] | None = None

    def __reduce__(self) -> tuple[type, tuple[Callable[[], Table]]]:
        return PerProcess, (self._make,)

    def table(self) -> Table:
        if self._made is None or self._made[0] != os.getpid():
            self._made = os.getpid(), self._make()
        return self._made[1]

    def read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        return self.table().read(names, wanted)

    def place(self, row: int) -> Place:
        return self.table().place(row)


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
