"""Columns of other tables beside the rows of one, and single rows by their number."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.limits import MIB

from .columns import is_list
from .spool import Slot, Spool
from .table import Numbered, Read, Table, Wanted, batch_of
from .writing import batch_bytes

_MOST_BYTES_IN_MEMORY = 48 * MIB
_PAGE_BYTES = MIB // 8


@dataclass(eq=False)
class Lookup:
    """A column of a table, and for each row of another the row of it that is meant, or -1."""

    table: Table
    name: str
    rows: np.ndarray

    @property
    def type(self) -> Any:
        return self.table.schema.field(self.name).type

    @cached_property
    def _whole(self) -> Any:
        """None if the column is too large to keep."""
        parts, size = [], 0
        for array in self.table.arrays(self.name):
            parts.append(array)
            size += array.nbytes
            if size > _MOST_BYTES_IN_MEMORY:
                return None
        return pa.chunked_array(parts, self.type).combine_chunks()

    def values(self, start: int, stop: int) -> Any:
        rows = self.rows[start:stop]
        if self._whole is not None:
            return self._whole.take(pa.array(rows, mask=rows < 0))
        needed = np.unique(rows[rows >= 0])
        found = self.table.at(needed).gathered([self.name]).column(0).combine_chunks()
        return found.take(pa.array(np.searchsorted(needed, rows), mask=rows < 0))


def selected(table: Table, columns: Mapping[str, str | Lookup]) -> Table:
    """The table's rows with these columns, by their new names: its own, or looked up in other tables."""
    fields = [
        pa.field(name, how.type) if isinstance(how, Lookup) else table.schema.field(how).with_name(name)
        for name, how in columns.items()
    ]
    own = {name: how for name, how in columns.items() if isinstance(how, str)}
    return Table(
        table.label,
        pa.schema(fields, table.schema.metadata),  # type: ignore[arg-type]
        partial(_read_selected, table.read, dict(columns)),
        table.known_rows,
        table.locate,
        complete=frozenset(name for name, how in own.items() if how in table.complete),
        stored=table.stored and selected(replace(table.stored, stored=None), columns),
    )


def _read_selected(read: Read, columns: dict[str, str | Lookup], names: Sequence[str], wanted: Wanted) -> Numbered:
    asked = {name: columns[name] for name in names}
    for start, batch in read(list(dict.fromkeys(how for how in asked.values() if isinstance(how, str))), wanted):
        stop = start + len(batch)
        arrays = {
            n: how.values(start, stop) if isinstance(how, Lookup) else batch.column(how) for n, how in asked.items()
        }
        yield start, batch_of(arrays, len(batch))


def items_of(table: Table, name: str) -> tuple[Table, bool]:
    """A table of the innermost values under a name, which may be dotted, and whether it has one for each row."""
    steps = next(filter(None, (column.way_to(name) for column in table.columns.values())))

    def innermost(array: Any) -> Any:
        for step in (*steps[1:], None):
            while is_list(array.type):
                array = array.flatten()
            array = array if step is None else pc.struct_field(array, [array.type.get_field_index(step.key)])
        return array

    schema = pa.schema({name: innermost(pa.nulls(0, table.schema.field(steps[0].name).type)).type})
    items = Table.streamed(
        table.label,
        schema,
        lambda: (pa.record_batch([innermost(a)], schema=schema) for a in table.arrays(steps[0].name)),
    )
    is_per_row = not any(step.depth for step in steps)
    known_rows = table.rows if is_per_row else None
    return replace(items, known_rows=known_rows, answers=table.answers.derived("items", name)), is_per_row


class RowReader:
    """Gives any one row. The part of the table around it is kept in a spool, as a shuffling reader comes back."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._spool: Spool | None = None
        self._starts: list[int] = []
        self._pages: dict[int, Slot] = {}
        self._last: tuple[int, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return RowReader, (self.table,)

    def row(self, number: int) -> Any:
        """A batch of one row."""
        if not self.table.names:
            return batch_of({}, 1)
        found = self._kept(number)
        if found is None:
            self._keep_around(number)
            found = self._kept(number)
        if found is None:
            raise IndexError(f"{self.table.label} has no row {number + 1:,}")
        return pa.RecordBatch.from_struct_array(found)

    def _kept(self, number: int) -> Any:
        at = bisect_right(self._starts, number) - 1
        if at < 0 or not (self._spool and self._spool.is_usable):
            return None
        start, last = self._starts[at], self._last
        if last is None or last[0] != start:
            last = self._last = start, self._spool.get(self._pages[start])
        return last[1].slice(number - start, 1) if number - start < len(last[1]) else None

    def _keep_around(self, number: int) -> None:
        if not (self._spool and self._spool.is_usable):
            self._spool, self._pages, self._last = Spool(), {}, None
        for start, batch in self.table.numbered(None, lambda first, stop: first <= number < stop):
            step = max(_PAGE_BYTES * len(batch) // max(batch_bytes(batch), 1), 1)
            for at in (at for at in range(0, len(batch), step) if start + at not in self._pages):
                self._pages[start + at] = self._spool.put(batch.slice(at, step).to_struct_array())
            if start + len(batch) > number:
                break
        self._starts = sorted(self._pages)
