"""What differs between two versions of a table, or of a list of fields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model import Field, RecordSet, shape_text
from ..tables.table import Table

_MEANING = ("unit", "frame", "mask", "flag", "skeleton")


@dataclass
class FieldChanges:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: dict[str, str] = field(default_factory=dict)


@dataclass
class RowChanges:
    """Rows go by their key, or by all their values where there is no key."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: dict[str, list[str]] = field(default_factory=dict)  # the columns that differ
    moved: dict[str, list[str]] = field(default_factory=dict)  # from one split to another
    only_new_splits_grew: bool = False


def compare_fields(old: Sequence[Field], new: Sequence[Field]) -> FieldChanges:
    before, after = ({f.header or f.name: f for f in fields} for fields in (old, new))
    changes = FieldChanges(
        [name for name in after if name not in before], [name for name in before if name not in after]
    )
    for name in (name for name in after if name in before):
        was, now = (
            {"dtype": f.dtype, "shape": shape_text(f.shape), **{key: getattr(f, key) for key in _MEANING}}
            for f in (before[name], after[name])
        )
        if differing := [
            f"{key} {was[key]} to {now[key]}" for key in was if was[key] and now[key] and was[key] != now[key]
        ]:
            changes.changed[name] = ", ".join(differing)
    return changes


def split_of_rows(record_set: RecordSet, table: Table, parts: dict[str, Table], key: Sequence[str]) -> list[Any]:
    if record_set.splits.by in table.cells:
        return table.cells[str(record_set.splits.by)].to_list()
    homes = {values: name for name, part in parts.items() if set(key) <= set(part.cells) for values in part.tuples(key)}
    return [homes.get(values) for values in table.tuples(key)]


def compare_rows(
    old: Table, new: Table, key: Sequence[str], splits: tuple[list[Any], list[Any]], versions: tuple[str, str]
) -> RowChanges:
    # A column that only repeats the release's version says nothing about the rows.
    shared = [
        name
        for name in new.names
        if name in old.names
        and not (
            name in old.cells
            and name in new.cells
            and (old.cells[name].values, new.cells[name].values) == ([versions[0]], [versions[1]])
        )
    ]
    identity = list(key) or [name for name in shared if name in new.cells and name in old.cells]
    before, after = _numbered(old, identity), _numbered(new, identity)
    changes = RowChanges([_label(k) for k in after if k not in before], [_label(k) for k in before if k not in after])
    both = [(k, before[k], row) for k, row in after.items() if k in before]
    for name in (name for name in shared if name not in identity):
        was, now = (_comparable(table, name) for table in (old, new))
        for k, old_row, new_row in both:
            if was[old_row] != now[new_row] and str(was[old_row]) != str(now[new_row]):
                changes.edited.setdefault(_label(k), []).append(name)
    for k, old_row, new_row in both:
        if splits[0][old_row] not in (None, splits[1][new_row]):
            changes.moved[_label(k)] = [str(splits[0][old_row]), str(splits[1][new_row])]
    old_splits = set(splits[0])
    changes.only_new_splits_grew = None not in old_splits and all(
        splits[1][row] not in old_splits for k, row in after.items() if k not in before
    )
    return changes


def _comparable(table: Table, name: str) -> list[Any]:
    return table.cells[name].to_list() if name in table.cells else [hash(repr(value)) for value in table.column(name)]


def _numbered(table: Table, identity: Sequence[str]) -> dict[tuple[tuple[str, ...], int], int]:
    """Each row by its identity and, where that repeats, by which repeat it is."""
    seen: Counter[tuple[str, ...]] = Counter()
    rows = {}
    for row, values in enumerate(table.tuples(identity)):
        texts = tuple(str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values)
        rows[texts, seen[texts]] = row
        seen[texts] += 1
    return rows


def _label(numbered: tuple[tuple[str, ...], int]) -> str:
    return "/".join(numbered[0])
