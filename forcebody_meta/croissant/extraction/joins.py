"""Brings the columns of one frame into another, by a key."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Numbered, Place, Table, Wanted

from .derived import Derived, Frame


class Partners(NamedTuple):
    """Row r has the `counts[r]` rows of the other table that stand in `order` from `starts[r]` on."""

    starts: np.ndarray
    counts: np.ndarray
    order: np.ndarray

    def rows(self, start: int, stop: int) -> np.ndarray:
        counts = self.counts[start:stop]
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return self.order[np.repeat(self.starts[start:stop], counts) + within]


def _partners(left: Table, key: str, other: Table, other_key: str) -> Partners:
    firsts, alike = queries.matches(left, key, other, other_key), queries.matches(other, other_key, other)
    order = np.argsort(alike, kind="stable")
    sizes = np.bincount(alike + 1, minlength=other.rows + 1)  # the rows without a key come first
    starts, counts = (np.cumsum(sizes) - sizes)[firsts + 1], np.where(firsts < 0, 0, sizes[firsts + 1])
    if counts.sum() > max(limits.JOINED_ROWS, left.rows, other.rows):
        message = f"A join on `{key}` would give more than {limits.JOINED_ROWS:,} rows."
        raise Unreadable(
            Finding("limit-exceeded", message, left.label, fix="Refer to a field whose values are unique.")
        )
    return Partners(starts, counts, order)


def joined(frame: Frame, key: str, other: Frame, other_key: str) -> Frame:
    """A left join: a row without a partner has missing values, and one with several is repeated."""
    left, right = frame.table(), other.table()
    partners = _partners(left, key, right, other_key)
    times = np.maximum(partners.counts, 1)
    rows = np.full(times.sum(), -1)
    rows[np.repeat(partners.counts > 0, times)] = partners.rows(0, left.rows)
    result = frame.over(_repeated(left, times)) if len(rows) > left.rows else frame

    def brought(name: str, column: Derived) -> Derived:
        take = _taker(right, name, column.is_heavy)
        return Derived(column.type, lambda start, batch: take(rows[start : start + len(batch)]), (), column.is_heavy)

    columns = result.columns | {name: brought(name, column) for name, column in other.columns.items()}
    return Frame(result.base, columns, frame.findings + other.findings)


def nested(frame: Frame, key: str, other: Frame, other_key: str, name: str) -> Derived:
    """For each row, the list of the values that its partners have in a column."""
    children, column = other.table(), other.columns[name]
    partners, take = _partners(frame.table(), key, children, other_key), _taker(children, name, column.is_heavy)

    def compute(start: int, batch: pa.RecordBatch) -> pa.Array:
        offsets = np.cumsum([0, *partners.counts[start : start + len(batch)]], dtype=np.int32)
        return pa.ListArray.from_arrays(offsets, take(partners.rows(start, start + len(batch))))  # type: ignore[call-overload]

    return Derived(pa.list_(column.type), compute, (), column.is_heavy, True)


def _taker(table: Table, name: str, is_heavy: bool) -> Callable[[np.ndarray], pa.Array]:
    """The values in these rows, where -1 is none. A column is kept in memory, unless it is one of whole files."""
    whole = cache(partial(_gathered, table, name))

    def take(rows: np.ndarray) -> pa.Array:
        if not is_heavy:
            return whole().take(pa.array(rows, mask=rows < 0))
        needed = np.unique(rows[rows >= 0])
        return _gathered(table.at(needed), name).take(pa.array(np.searchsorted(needed, rows), mask=rows < 0))

    return take


def _gathered(table: Table, name: str) -> pa.Array:
    return table.gathered([name]).column(0).combine_chunks()


def _repeated(table: Table, times: np.ndarray) -> Table:
    ends = np.cumsum(times)
    starts = np.append(0, ends)

    def read(names: Sequence[str], wanted: Wanted) -> Numbered:
        for start, batch in table.numbered(names, lambda first, stop: wanted(int(starts[first]), int(starts[stop]))):
            rows = np.repeat(np.arange(len(batch)), times[start : start + len(batch)])
            yield int(starts[start]), batch.take(rows) if names else pa.record_batch([rows], [""]).select([])

    def place(row: int) -> Place:
        return table.place(int(np.searchsorted(ends, row, "right")))

    return replace(table, read=read, known_rows=int(starts[-1]), locate=place, answers=type(table.answers)())
