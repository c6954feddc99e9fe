"""Works out, for a request of fields and rows, where each value comes from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np

from ..findings import CannotRun
from ..model import FIELD_TEXTS, Field, FileSet, Link, RecordSet, Release
from ..store.paths import is_glob
from ..tables.table import Cells, Table
from ..text import suggest
from .files import CONTENT
from .records import FieldInfo, FileJoin, Plan


@dataclass(frozen=True)
class Origin:
    field: Field
    file_set: FileSet | None = None  # if it lies in the row's file
    via: tuple[Field, ...] = ()  # the references that lead to its table


def info_of(key: str, field: Field, owner: str) -> FieldInfo:
    rate = field.rate
    return FieldInfo(
        key,
        field.dtype,
        field.shape,
        **{part: getattr(field, part) for part in FIELD_TEXTS},
        rate=(rate.column if rate.table == owner else str(rate)) if isinstance(rate, Link) else rate,
        optional=field.optional,
    )


def origins(release: Release, record_set: RecordSet) -> dict[str, Origin]:
    """Every name that can be asked for. A short name goes to a column, then an array, then a referenced column."""
    found = {field.name: Origin(field) for field in record_set.fields}
    for file_set in (s for s in release.file_sets if s.row and s.row.table == record_set.name):
        for field in file_set.fields if file_set.holds_arrays else [Field(CONTENT, shape=None)]:
            found.setdefault(field.name, Origin(field, file_set))
            found.setdefault(f"{file_set.name}.{field.name}", Origin(field, file_set))
    pending: list[tuple[RecordSet, tuple[Field, ...]]] = [(record_set, ())]
    seen = {record_set.name}
    for table, via in pending:
        for step in (f for f in table.fields if f.references and f.references.table in set(release.tables) - seen):
            parent = release.tables[step.references.table]  # type: ignore[union-attr]
            seen.add(parent.name)
            pending.append((parent, (*via, step)))
            for field in (f for f in parent.fields if f.header is not None and not f.shape):
                found.setdefault(field.name, Origin(field, via=(*via, step)))
                found.setdefault(f"{parent.name}.{field.name}", Origin(field, via=(*via, step)))
    return found


def expand(wanted: Iterable[str], own: list[str], known: Iterable[str], label: str) -> list[str]:
    """A pattern ranges over the `own` names: the record set's columns and the arrays of its files."""
    keys = []
    for name in wanted:
        matches = [name] if name in known else [key for key in own if is_glob(name) and fnmatchcase(key, name)]
        if not matches:
            raise CannotRun(f"`{label}` has no field `{name}`. {suggest(name, known)}")
        keys += matches
    return list(dict.fromkeys(keys))


def as_test(condition: Any) -> Callable[[Any], bool]:
    """A function, a collection of values, or one value."""
    if callable(condition):
        return lambda value: value is not None and bool(condition(value))
    return (
        list(condition) if isinstance(condition, list | tuple | set | frozenset | range) else [condition]
    ).__contains__


class Planner:
    def __init__(self, release: Release, record_set: RecordSet, read: Callable[[RecordSet], Table]) -> None:
        self.release, self.record_set, self.read = release, record_set, read
        self.table = read(record_set)
        self.origins = origins(release, record_set)

    def cells(self, origin: Origin) -> Cells:
        table, rows = self.table, None
        for step in origin.via:
            assert step.references and step.header is not None
            parent = self.read(self.release.tables[step.references.table])
            index = {str(value): row for row, value in enumerate(parent.column(step.references.column))}
            keys = table.cells[step.header]
            # The last entry serves rows that have already lost their way.
            reached = np.append(
                np.array([-1 if v is None else index.get(str(v), -1) for v in keys.values], int)[keys.codes], -1
            )
            table, rows = parent, reached[:-1] if rows is None else reached[rows]
        if origin.field.header not in table.cells:
            raise CannotRun(f"{table.label} has no plain column `{origin.field.header}`. Run `check` on the release.")
        cells = table.cells[str(origin.field.header)]
        if cells.type in ("date", "datetime"):
            cells = Cells(cells.codes, [value and str(value) for value in cells.values], cells.type)
        if rows is None:
            return cells
        return Cells(np.append(cells.codes, len(cells.values))[rows], [*cells.values, None], cells.type)

    def split_rows(self, split: str) -> np.ndarray:
        splits = self.record_set.splits
        if not splits.by and not splits.files:
            for column in self.record_set.fields:  # a child table follows its parent's splits
                parent = column.references and self.release.tables.get(column.references.table)
                if parent and parent.splits.by and f"{parent.name}.{parent.splits.by}" in self.origins:
                    return self._named(self.cells(self.origins[f"{parent.name}.{parent.splits.by}"]), split)
            raise CannotRun(f"`{self.record_set.name}` has no splits. Select rows with `where`.")
        if splits.by:
            return self._named(self.table.cells[splits.by], split)
        if split not in splits.files:
            raise CannotRun(f"`{self.record_set.name}` has no split `{split}`. {suggest(split, splits.files)}")
        part = self.read(replace(self.record_set, name=splits.files[split], paths=(splits.files[split],), twin=None))
        key = list(self.record_set.key) or [name for name in self.table.cells if name in part.cells]
        members = set(part.tuples(key))
        return np.fromiter((values in members for values in self.table.tuples(key)), bool, self.table.rows)

    def _named(self, cells: Cells, split: str) -> np.ndarray:
        names = [str(value) for value in cells.values if value is not None]
        if split not in names and split not in self.record_set.splits.names:
            raise CannotRun(f"`{self.record_set.name}` has no split `{split}`. {suggest(split, sorted(set(names)))}")
        return cells.equals_text(split)

    def plan(
        self, split: str | None, wanted: Iterable[str], where: Mapping[str, Any], masked: bool, trim: bool
    ) -> Plan:
        name = self.record_set.name
        selected = np.ones(self.table.rows, bool) if split is None else self.split_rows(split)
        for key, condition in where.items():
            origin = self.origins[expand([key], [], self.origins, name)[0]]
            if origin.file_set or origin.field.shape:
                raise CannotRun(f"`where` takes columns, and `{key}` is an array field.")
            selected &= self.cells(origin).mask(as_test(condition))
        rows = np.flatnonzero(selected)
        own = [key for key, origin in self.origins.items() if not origin.via and key == origin.field.name]
        keys = expand(wanted, own, self.origins, name)
        masks = {key: conditions for key in keys if masked and (conditions := self._conditions(self.origins[key]))}
        if masked and not masks:
            raise CannotRun("masked=True would do nothing: the release declares no mask or flag for these fields.")
        needed = dict.fromkeys([*keys, *(condition for conditions in masks.values() for condition in conditions)])
        info = {key: info_of(key, self.origins[key].field, name) for key in needed}
        plan = Plan(name, keys, info, rows.tolist(), masks=masks, trim=trim)
        joins: dict[str, FileJoin] = {}
        for key in needed:
            field, file_set = self.origins[key].field, self.origins[key].file_set
            if file_set and file_set.row:
                if file_set.id not in joins:
                    paths = self.table.cells[file_set.row.column].take(rows).to_list()
                    joins[file_set.id] = FileJoin(file_set.name, paths, {}, set())
                joins[file_set.id].fields[key] = field.name
                joins[file_set.id].required |= set() if field.optional else {field.name}
            elif field.header in self.table.nested and self.table.read_nested and not self.origins[key].via:
                plan.nested[key] = partial(self.table.read_nested, field.header)
            else:
                plan.columns[key] = self.cells(self.origins[key]).take(rows).to_list()
        plan.joins = list(joins.values())
        plan.lengths = self._lengths([self.origins[key] for key in plan.timed], rows)
        return plan

    def _conditions(self, origin: Origin) -> list[str]:
        prefix = f"{origin.file_set.name}." if origin.file_set else ""
        names = [prefix + n if prefix + n in self.origins else n for n in (origin.field.mask, origin.field.flag) if n]
        return expand(names, [], self.origins, self.record_set.name)

    def _lengths(self, timed: list[Origin], rows: np.ndarray) -> list[int] | None:
        """Trusted only where `build` held every one of these fields to the column."""
        links = {
            o.file_set.dims.get(o.field.shape[0])
            if o.file_set and o.field.shape and o.field.verified and not o.field.optional
            else None
            for o in timed
        }
        link = links.pop() if len(links) == 1 else None
        if not isinstance(link, Link) or link.table != self.record_set.name:
            return None
        lengths = self.table.cells[link.column].take(rows).to_list()
        return None if None in lengths else list(map(int, lengths))
