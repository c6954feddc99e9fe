"""What differs between two versions of a table. Only row numbers are kept in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from forcebody_meta.core.model import RecordSet
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

MOST_NAMED = 10_000


@dataclass
class RowChanges:
    """Rows go by their key, or by all their values where there is no key. Only the first of each kind are named."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: dict[str, list[str]] = field(default_factory=dict)  # the columns that differ
    moved: dict[str, list[str]] = field(default_factory=dict)  # from one split to another
    only_new_splits_grew: bool = False
    counts: dict[str, int] = field(default_factory=dict)  # of all the rows of each kind


class RowSplits(NamedTuple):
    names: list[str]
    of_rows: np.ndarray  # an index into the names, or -1

    def among(self, names: list[str]) -> np.ndarray:
        return np.array([*map(names.index, self.names), -1], np.int32)[self.of_rows]


def split_of_rows(record_set: RecordSet, table: Table, parts: Mapping[str, Table], key: Sequence[str]) -> RowSplits:
    if (by := record_set.splits.by) and by in table.flat:
        names = list(map(str, queries.tally(table, by)))
        return RowSplits(names, queries.positions(table, by, names))
    of_rows = np.full(table.rows, -1, np.int32)
    for index, part in enumerate(parts.values()):
        if set(key) <= set(part.columns):
            of_rows[queries.matches(table, key, part, with_missing=True) >= 0] = index
    return RowSplits(list(parts), of_rows)


def compare_rows(
    old: Table, new: Table, key: Sequence[str], splits: tuple[RowSplits, RowSplits], versions: tuple[str, str]
) -> RowChanges:
    shared = [name for name in new.names if name in old.columns and not _states_versions(name, old, new, versions)]
    identity = list(key) or [name for name in shared if name in new.flat and name in old.flat]
    counterpart = _counterparts(old, new, identity)
    is_kept = counterpart >= 0
    is_removed = np.ones(old.rows, bool)
    is_removed[counterpart[is_kept]] = False
    names = list(dict.fromkeys([*splits[0].names, *splits[1].names]))
    was, now = splits[0].among(names), splits[1].among(names)
    former = np.append(was, -1)[counterpart]
    edited = _edited(old, new, identity, shared, counterpart)
    masks = {"added": ~is_kept, "removed": is_removed, "moved": (former >= 0) & (former != now)}
    is_edited = np.logical_or.reduce([np.zeros(new.rows, bool), *edited.values()])

    def named(table: Table, mask: np.ndarray) -> list[tuple[str, int]]:
        rows = np.flatnonzero(mask)[:MOST_NAMED].tolist()
        return list(zip(map(_label, PrivacyFilter([table]).rows(table, rows, identity)), rows, strict=True))

    return RowChanges(
        added=[label for label, _ in named(new, masks["added"])],
        removed=[label for label, _ in named(old, is_removed)],
        edited={label: [name for name, mask in edited.items() if mask[row]] for label, row in named(new, is_edited)},
        moved={label: [names[former[row]], [*names, "None"][now[row]]] for label, row in named(new, masks["moved"])},
        only_new_splits_grew=bool((was >= 0).all() and not np.isin(now[~is_kept], np.unique(was)).any()),
        counts={kind: int(mask.sum()) for kind, mask in (masks | {"edited": is_edited}).items()},
    )


def _states_versions(name: str, old: Table, new: Table, versions: tuple[str, str]) -> bool:
    """A column that only repeats the release's version says nothing about the rows."""
    sides = zip((old, new), versions, strict=True)
    return all(name in table.flat and queries.counts(table, name, 1) == {v: table.rows} for table, v in sides)


def _counterparts(old: Table, new: Table, identity: Sequence[str]) -> np.ndarray:
    """For each new row its old one, or -1. Rows that are alike pair off in order."""
    in_old = queries.matches(new, identity, old, with_missing=True)
    firsts = queries.matches(old, identity, old, with_missing=True)
    order = np.argsort(firsts, kind="stable")
    place = np.searchsorted(firsts[order], in_old) + queries.earlier_occurrences(in_old)
    found = np.append(order, -1)[np.minimum(place, old.rows)]
    return np.where((in_old >= 0) & (np.append(firsts, -1)[found] == in_old), found, -1)


def _edited(
    old: Table, new: Table, identity: list[str], shared: list[str], counterpart: np.ndarray
) -> dict[str, np.ndarray]:
    """For each column that differs somewhere, the new rows in which it does."""
    others = [name for name in shared if name not in identity]
    if not others:
        return {}
    rows = np.flatnonzero((counterpart >= 0) & (queries.matches(new, identity + others, old, with_missing=True) < 0))
    before, after, edited = old.at(np.sort(counterpart[rows])), new.at(rows), {}
    for name in others if len(rows) else ():
        differing = rows[queries.matches(after, [*identity, name], before, with_missing=True) < 0]
        if len(differing):
            edited[name] = np.zeros(new.rows, bool)
            edited[name][differing] = True
    return edited


def _label(values: tuple[object, ...]) -> str:
    return "/".join(str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values)
