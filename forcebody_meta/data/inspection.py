"""The values of a release's contents: the profile of each table and set of recordings, made when first asked for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.core.model import Field, FileSet, Link, RecordSet
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.data.examples.collection import Examples
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.profiles.cached import profile_remembered
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.columns import ColumnProfile, profile_table
from forcebody_meta.data.profiles.files import ProfilePlan, Task
from forcebody_meta.data.profiles.passes import profile_set
from forcebody_meta.data.profiles.sets import SetProfile
from forcebody_meta.data.recordings.layout import Layout, parse_outline
from forcebody_meta.data.recordings.opening import Recording, locate
from forcebody_meta.data.scan.scanner import layouts_of, version_of
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import SINGLE

from .contents import Contents
from .tables import queries

_MOST_SPLITS = 100
_MOST_DESCRIBING = 60  # columns
_MASK_NAME = re.compile(r"(.+?)(_frames?)?_(ok|valid)")


@dataclass
class Inspection:
    contents: Contents
    pool: Executor | None = None
    jobs: int = 1  # for a pool of its own, where it has none
    progress: Progress = silent
    reads_recordings: bool = True
    _columns: dict[Table, dict[str, ColumnProfile]] = field(default_factory=dict)
    _splits: dict[str, tuple[np.ndarray | None, list[str]]] = field(default_factory=dict)

    @cached_property
    def tables(self) -> list[tuple[RecordSet, Table]]:
        """Those that hold data, and so not SCHEMA."""
        build_info = self.contents.release.build_info
        schema = build_info and build_info.schema
        return [(own, table) for own, table in self.contents.readable() if own.name != schema]

    def columns(self, table: Table) -> dict[str, ColumnProfile]:
        if table not in self._columns:
            self._columns[table] = profile_table(table)
            self.progress("Reading tables' values", min(len(self._columns), len(self.tables)), len(self.tables))
        return self._columns[table]

    def splits(self, record_set: RecordSet) -> tuple[np.ndarray | None, list[str]]:
        """For each row an index into the names, or -1. None if there are no two splits. Raises Unreadable."""
        if record_set.name not in self._splits:
            table, by, files = self.contents.tables[record_set.name], record_set.splits.by, record_set.splits.files
            if by and by in table.flat:
                names = list(map(str, queries.counts(table, by, _MOST_SPLITS) or ()))
                codes = queries.positions(table, by, names)
            else:
                names, codes = list(files), np.full(table.rows if files else 0, -1, np.int32)
                is_taken = np.zeros(len(codes), bool)
                for code, path in enumerate(files.values()):
                    part = self.contents.opened.split_file(record_set, path)
                    key = [name for name in record_set.key or table.flat if name in part.flat and name in table.flat]
                    codes[_rows_of_part(table, key, part, is_taken)] = code if key else -1
            self._splits[record_set.name] = codes if len(names) > 1 else None, names
        return self._splits[record_set.name]

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.contents, self.tables, self.splits)

    def layouts(self, file_set: FileSet) -> dict[str, Layout]:
        return layouts_of(self.contents.members[file_set.id], self.contents.facts)

    @cached_property
    def cohorts(self) -> dict[str, Cohort]:
        """Every field of every set of recordings, by the set's id. A file counts in the first set that has it."""
        found, seen = {}, set[str]()
        sets = self.contents.release.file_sets if self.reads_recordings else ()
        for file_set in sorted(sets, key=lambda one: not one.holds_arrays):
            if layouts := {path: own for path, own in self.layouts(file_set).items() if path not in seen}:
                seen |= set(layouts)
                fields = _with_evident_masks(file_set.fields, layouts)
                profile = self._profile(layouts, _plan(fields, layouts))
                found[file_set.id] = self._cohort(replace(file_set, fields=fields), profile, is_described=True)
        return found

    @cached_property
    def lone(self) -> SetProfile:
        """Of the recordings in no set, which have nothing to be compared with."""
        in_sets = {path for cohort in self.cohorts.values() for path in cohort.paths}
        facts = self.contents.facts
        return self._profile(layouts_of((path for path in facts if path not in in_sets), facts), ProfilePlan())

    def recording(self, path: str) -> Recording:
        return locate(self.contents.store, path, self.contents.facts[path].kind)

    def _profile(self, layouts: Mapping[str, Layout], plan: ProfilePlan) -> SetProfile:
        tasks = [Task(self.recording(path), layout) for path, layout in layouts.items()]
        return profile_set(tasks, plan, self._cluster_for(tasks) or self.pool, self.progress)

    def _cluster_for(self, tasks: Iterable[Task]) -> Executor | None:
        return self.contents.store.cluster_for(entry for task in tasks for entry in task.recording.entries)

    def some_fields(self, file_set: FileSet, names: Collection[str] | None) -> Cohort:
        """Without channels, and from the cache where there is one. None is every field."""
        contents, layouts = self.contents, self.layouts(file_set)
        fields = [one for one in file_set.fields if names is None or one.name in names]
        only = None if names is None else tuple(sorted({*names, *(one.flag for one in fields if one.flag)}))
        plan = replace(_plan(fields, layouts, file_set.fields), only=only)

        def task_for(path: str) -> Task:
            return Task(self.recording(path), layouts[path])

        versions = {
            path: version_of(contents.store, contents.facts, path, contents.facts[path].kind) for path in layouts
        }
        if any(map(contents.store.archive_of, list(layouts)[:1])):
            versions = dict(sorted(versions.items(), key=lambda entry: task_for(entry[0]).place))
        profile = profile_remembered(
            versions, task_for, plan, contents.cache, self.jobs, self.progress, self._cluster_for
        )
        return self._cohort(file_set, profile, is_described=False)

    def _cohort(self, file_set: FileSet, profile: SetProfile, is_described: bool) -> Cohort:
        """Flags are always looked up in the files' rows. If `is_described`, so is all else that rules compare."""
        cohort = Cohort(file_set.name, profile, {one.name: one for one in file_set.fields})
        link, tables = file_set.row, self.contents.tables
        flags = {one.flag for one in file_set.fields} - {""} - set(profile.scalars)
        if link and link.table in tables and link.column in tables[link.table].flat and (flags or is_described):
            record_set, table = self.contents.release.tables.get(link.table, RecordSet("")), tables[link.table]
            rows = _rows_of(profile.paths, self.contents.members[file_set.id], table, link.column)
            rates = {one.rate.column for one in file_set.fields if isinstance(one.rate, Link)}
            wanted = {*flags, *rates, *profile.scalars, record_set.splits.group} if is_described else flags
            self._describe(cohort, table, rows, wanted, is_described)
            for column, parent in record_set.references.items() if is_described else ():
                if parent.table in tables and column in table.flat and parent.column in tables[parent.table].flat:
                    meant = np.append(queries.matches(table, column, tables[parent.table], parent.column), -1)
                    self._describe(cohort, tables[parent.table], meant[rows], set(profile.scalars), False)
            codes, names = self.splits(record_set) if is_described else (None, [])
            cohort.splits = None if codes is None else [[*names, None][code] for code in np.append(codes, -1)[rows]]
            cohort.subject_column = record_set.splits.group
        if is_described and cohort.splits is None:
            named = list(map(split_in, profile.paths))
            cohort.splits = named if len(set(named) - {None}) > 1 else None
        return cohort

    def _describe(self, cohort: Cohort, table: Table, rows: np.ndarray, wanted: set[Any], with_labels: bool) -> None:
        profiles = self.columns(table) if with_labels else {}
        labelled = [n for n, own in profiles.items() if own.labels and own.column.type != "integer"]
        coded = [n for n, own in profiles.items() if own.labels and own.column.type == "integer" and Cohort.is_class(n)]
        names = [n for n in table.flat if n in wanted] + [*labelled, *coded][:_MOST_DESCRIBING]
        names = [name for name in dict.fromkeys(names) if name not in cohort.columns]
        taken = iter(table.take(rows[rows >= 0], names))
        by_file = [next(taken) if row >= 0 else (None,) * len(names) for row in rows.tolist()]
        cohort.columns |= dict(zip(names, zip(*by_file, strict=True), strict=False))
        cohort.column_sources |= dict.fromkeys(names, table.label)


def _rows_of(paths: Sequence[str], members: Sequence[str], table: Table, column: str) -> np.ndarray:
    """The one row that names each file, or -1. A file that several rows name, as boxes do, has no row of its own."""
    files = files_of_rows(table, column, members) + 1
    rows = np.full(len(members) + 1, -1, np.int64)
    rows[files] = np.arange(table.rows)
    rows[np.bincount(files, minlength=len(rows)) > 1] = -1
    numbers = {path: number for number, path in enumerate(members, 1)}
    return rows[[numbers[path] for path in paths]]


def _plan(fields: Iterable[Field], layouts: Mapping[str, Layout], every: Sequence[Field] = ()) -> ProfilePlan:
    own = list(fields)
    outlines = {layout.outline for layout in layouts.values()}
    is_unnamed = all([name for name, _, _ in parse_outline(outline)] == [SINGLE] for outline in outlines)
    return ProfilePlan(
        {one.name: one.mask for one in own if one.mask},
        {one.name: one.values for one in own if one.values and not isinstance(one.values[0], str)},
        single=(every or own)[0].name if is_unnamed and len(every or own) == 1 else SINGLE,
    )


def _with_evident_masks(fields: Sequence[Field], layouts: Mapping[str, Layout]) -> tuple[Field, ...]:
    """Undeclared, `grf_ok` is still the mask of `grf`. To ignore that would be to warn of what it rules out."""
    by_name = {one.name: one for one in fields}
    forms = defaultdict(set)
    for outline in {layout.outline for layout in layouts.values()}:
        for name, dtype, axes in parse_outline(outline):
            forms[name].add((dtype, min(axes, 1)))
    for mask, match in ((name, _MASK_NAME.fullmatch(name)) for name in sorted(forms)):
        if match and match[1] in forms and forms[mask] == {("bool", 1)}:
            own = by_name.get(match[1], Field(match[1], shape=None))
            by_name[own.name] = replace(own, mask=own.mask or mask)
    return tuple(by_name.values())


def _rows_of_part(table: Table, key: list[str], part: Table, is_taken: np.ndarray) -> np.ndarray:
    """Equal rows are dealt out to the split files that have them, or else a leak would look like a mere copy."""
    matched = queries.matches(table, key, part, with_missing=True)
    in_part = np.bincount(queries.matches(part, key, part, with_missing=True), minlength=part.rows)
    is_free = (matched >= 0) & ~is_taken
    free = matched[is_free]
    is_taken[is_free] = queries.earlier_occurrences(free) < in_part[free]
    return is_free | ((matched >= 0) & ~np.isin(matched, free))
