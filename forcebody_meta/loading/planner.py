"""Works out, for a request of fields and rows, where each value comes from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import FIELD_TEXTS, Field, FileSet, Link, RecordSet, Release
from forcebody_meta.core.names import name_matches
from forcebody_meta.core.text import suggest
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.lookups import Lookup, selected
from forcebody_meta.data.tables.reader import is_parquet, options_for
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import array_format

from .adapters import FieldInfo
from .conditions import rows_that_meet
from .files import CONTENT
from .records import FileJoin, RecordPlan
from .values import DECODERS, converter

_VALUE = "\0"  # starts the names of our own columns, which no field can have


@dataclass(frozen=True)
class Origin:
    field: Field
    file_set: FileSet | None = None  # if it lies in the row's file
    via: tuple[Field, ...] = ()  # the references that lead to its table
    is_usual: bool = True  # whether a pattern such as `*` includes it


def info_of(key: str, field: Field, owner: str) -> FieldInfo:
    rate = field.rate
    return FieldInfo(
        key,
        field.dtype,
        field.shape,
        **{part: getattr(field, part) for part in FIELD_TEXTS},
        rate=(rate.column if rate.table == owner else str(rate)) if isinstance(rate, Link) else rate,
        optional=field.optional,
        channels=field.channels,
    )


def origins(release: Release, record_set: RecordSet) -> dict[str, Origin]:
    """Every name that can be asked for. A short name goes to a column, then an array, then a referenced column."""
    by_name = {field.name: Origin(field) for field in record_set.fields}
    for file_set in (s for s in release.file_sets if s.row and s.row.table == record_set.name):
        is_array_set = file_set.holds_arrays and not file_set.format and any(map(array_format, file_set.includes))
        for field in file_set.fields if file_set.holds_arrays else [Field(CONTENT, shape=None)]:
            # A format fixes its names, so two sets of one row may well both have a `time`.
            is_second = field.name in by_name and file_set.holds_arrays and not is_array_set
            is_the_rows = field.is_along_time or not file_set.span  # a file's duration is not that of a part
            by_name.setdefault(field.name, Origin(field, file_set, is_usual=is_the_rows))
            by_name.setdefault(
                f"{file_set.name}.{field.name}", Origin(field, file_set, is_usual=is_second and is_the_rows)
            )
            if is_second and field is file_set.fields[0]:  # so `mask` is the pixels of the set `mask`
                by_name.setdefault(file_set.name, Origin(field, file_set, is_usual=False))
        for key in () if is_array_set else (CONTENT, f"{file_set.name}.{CONTENT}"):
            by_name.setdefault(key, Origin(Field(CONTENT, shape=None, optional=True), file_set, is_usual=False))
    pending: list[tuple[RecordSet, tuple[Field, ...]]] = [(record_set, ())]
    seen = {record_set.name}
    for table, via in pending:
        for step in (f for f in table.fields if f.references and f.references.table in set(release.tables) - seen):
            parent = release.tables[step.references.table]  # type: ignore[union-attr]
            seen.add(parent.name)
            pending.append((parent, (*via, step)))
            for field in (f for f in parent.fields if f.header is not None and not f.shape):
                by_name.setdefault(field.name, Origin(field, via=(*via, step)))
                by_name.setdefault(f"{parent.name}.{field.name}", Origin(field, via=(*via, step)))
    return by_name


def expand(wanted: Iterable[str], usual: list[str], known: Iterable[str], label: str) -> list[str]:
    """A pattern ranges over the `usual` names: the record set's columns and the arrays of its files."""
    keys = []
    for name in wanted:
        matches = [name] if name in known else [key for key in usual if name_matches(name, key)]
        if not matches:
            raise CannotRun(f"`{label}` has no field `{name}`. {suggest(name, known)}")
        keys += matches
    return list(dict.fromkeys(keys))


class Planner:
    def __init__(self, release: Release, record_set: RecordSet, read: Callable[[RecordSet], Table]) -> None:
        self.release, self.record_set, self.read = release, record_set, read
        self.table = read(record_set)
        self.origins = origins(release, record_set)

    def _column(self, table: Table, origin: Origin) -> str | Lookup:
        """Where the values lie for the rows of `table`, which are some of the record set's."""
        rows = None
        for step in origin.via:
            assert step.references and step.header is not None
            parent = self.read(self.release.tables[step.references.table])
            _require(table, step.header)
            reached = queries.matches(table, step.header, parent, _require(parent, step.references.column))
            # The last entry serves rows that have already lost their way.
            table = parent
            rows = reached if rows is None else np.append(reached, -1)[rows]
        header = _require(table, origin.field.header)
        return header if rows is None else Lookup(table, header, rows)

    def _alone(self, origin: Origin) -> Table:
        return selected(self.table, {_VALUE: self._column(self.table, origin)})

    def split_rows(self, split: str) -> np.ndarray:
        splits = self.record_set.splits
        if not splits.by and not splits.files:
            for column in self.record_set.fields:  # a child table follows its parent's splits
                parent = column.references and self.release.tables.get(column.references.table)
                if parent and parent.splits.by and (by := self.origins.get(f"{parent.name}.{parent.splits.by}")):
                    return self._named(self._alone(by), split, self.read(parent), parent)
            raise CannotRun(f"`{self.record_set.name}` has no splits. Select rows with `where`.")
        if splits.by:
            return self._named(self._alone(Origin(Field("", header=splits.by))), split, self.table, self.record_set)
        if split not in splits.files:
            raise CannotRun(f"`{self.record_set.name}` has no split `{split}`. {suggest(split, splits.files)}")
        path = splits.files[split]
        part = self.read(replace(self.record_set, name=path, paths=(path,), twin=None, rows=None))
        key = list(self.record_set.key) or [name for name in self.table.flat if name in part.flat]
        return queries.matches(self.table, key, part, with_missing=True) >= 0

    def _named(self, names: Table, split: str, table: Table, owner: RecordSet) -> np.ndarray:
        if not names.flat:
            raise CannotRun(f"`{self.record_set.name}` has no splits: `{owner.splits.by}` has no plain values.")
        if owner is self.record_set and owner.splits.by in table.flat:
            mask = queries.has_text(table, str(owner.splits.by), split)
        else:
            mask = queries.has_text(names, _VALUE, split)
        if not mask.any() and split not in owner.splits.names:
            known = sorted(map(str, queries.tally(table, str(owner.splits.by))))
            if split not in known:
                raise CannotRun(f"`{self.record_set.name}` has no split `{split}`. {suggest(split, known)}")
        return mask

    def _rows(self, split: str | None, where: Mapping[str, Any], among: np.ndarray | None) -> np.ndarray | None:
        """None for all rows, which are then not read until they are asked for."""
        masks = [] if split is None else [self.split_rows(split)]
        if among is not None:
            masks.append(among)
        for key, condition in where.items():
            origin = self.origins[expand([key], [], self.origins, self.record_set.name)[0]]
            if origin.file_set or origin.field.shape:
                raise CannotRun(f"`where` takes columns, and `{key}` is an array field.")
            column = self._alone(origin)
            if not column.flat:
                raise CannotRun(f"`where` takes columns of plain values, and `{key}` is {column.columns[_VALUE].type}.")
            masks.append(rows_that_meet(column, _VALUE, condition))
        return np.flatnonzero(np.logical_and.reduce(masks)) if masks else None

    def plan(
        self,
        split: str | None,
        wanted: Iterable[str],
        where: Mapping[str, Any],
        masked: bool,
        trim: bool,
        among: np.ndarray | None = None,
    ) -> RecordPlan:
        """`among` is a mask of the rows to choose from."""
        name = self.record_set.name
        usual = [key for key, origin in self.origins.items() if not origin.via and origin.is_usual]
        keys = expand(wanted, usual, self.origins, name)
        masks = {key: conditions for key in keys if masked and (conditions := self._conditions(self.origins[key]))}
        if masked and not masks:
            raise CannotRun("masked=True would do nothing: the release declares no mask or flag for these fields.")
        needed = dict.fromkeys([*keys, *(condition for conditions in masks.values() for condition in conditions)])
        info = {key: info_of(key, self.origins[key].field, name) for key in needed}
        rows = self._rows(split, where, among)
        table = self.table if rows is None else self.table.at(rows)
        columns: dict[str, str | Lookup] = {}
        joins: dict[str, FileJoin] = {}
        for key in needed:
            field, file_set = self.origins[key].field, self.origins[key].file_set
            if file_set and file_set.row:
                join = joins.setdefault(file_set.id, FileJoin(file_set, f"{_VALUE}{file_set.id}", {}, set()))
                columns[join.column] = _require(table, file_set.row.column)
                columns |= {
                    span_column: _require(table, end)
                    for span_column, end in zip(join.span_columns, file_set.span, strict=True)
                }
                join.fields[key] = field.name
                if table.columns[file_set.row.column].depth:
                    join.has_several = True
                    shape = None if field.shape is None else ("*", *field.shape)
                    info[key] = replace(info[key], shape=shape, rate=None)
                join.required |= set() if field.optional else {field.name}
            else:
                columns[key] = self._column(table, self.origins[key])
        chosen = selected(table, columns)
        reading = options_for(self.record_set)
        # JSON's lists are lists. Parquet's lists of numbers are how arrays are stored.
        is_typed = bool(self.record_set.paths) and is_parquet(self.record_set.paths, reading)
        is_typed = is_typed or self.record_set.is_extracted  # its fields declare their arrays
        converters = {
            n: converter(chosen, n, all_lists=reading.lists_as_arrays, numeric_lists=is_typed) for n in chosen.names
        }
        contents = [key for key in needed if key in columns and chosen.columns[key].type == "binary"]
        decoders = {key: decode for key in contents if (decode := DECODERS.get(info[key].dtype))}
        plan = RecordPlan(
            label=name,
            keys=keys,
            info=info,
            table=chosen,
            converters=converters | decoders,
            rows=rows,
            joins=list(joins.values()),
            masks=masks,
            trim=trim,
        )
        plan.decoded = frozenset(decoders)
        if length := self._length_column([self.origins[key] for key in plan.timed]):
            plan.lengths = selected(table, {_VALUE: length})
        return plan

    def _conditions(self, origin: Origin) -> list[str]:
        prefix = f"{origin.file_set.name}." if origin.file_set else ""
        names = [prefix + n if prefix + n in self.origins else n for n in (origin.field.mask, origin.field.flag) if n]
        return expand(names, [], self.origins, self.record_set.name)

    def _length_column(self, timed: list[Origin]) -> str | None:
        """Trusted only where `build` held every one of these fields to the column."""
        links = {
            o.file_set.dims.get(o.field.shape[0])
            if o.file_set and o.field.shape and o.field.verified and not o.field.optional
            else None
            for o in timed
        }
        link = links.pop() if len(links) == 1 else None
        is_own = isinstance(link, Link) and link.table == self.record_set.name and link.column in self.table.flat
        return link.column if is_own and isinstance(link, Link) else None


def _require(table: Table, header: str | None) -> str:
    if header is None or header not in table.columns:
        raise CannotRun(f"{table.label} has no column `{header}`. Run `check` on the release.")
    return header
