"""Draws the rows and files of a sample, so that all that they refer to comes along."""

import random
from dataclasses import dataclass

import numpy as np

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import in_words, suggest
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.recordings.opening import companions_of
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.path_lists import one_name_a_row
from forcebody_meta.data.tables.table import Table

_LARGEST_SET_COPIED_WHOLE = 100 * 10**6

Kept = dict[str, np.ndarray]  # for each table, which of its rows


@dataclass(frozen=True)
class Draw:
    rows: int = 50
    by: tuple[str, ...] = ()
    seed: int = 0
    table: str | None = None


@dataclass(frozen=True)
class Drawn:
    rows: Kept
    files: list[str]  # that are no table's
    account: str  # of how they were drawn


def draw_sample(contents: Contents, main: RecordSet | None, draw: Draw) -> Drawn:
    kept = {name: np.ones(table.rows, bool) for name, table in contents.tables.items()}
    notes = []
    if main:
        notes.append(_draw_rows(main, contents.tables[main.name], draw, kept))
        _follow_references(contents, main, kept)
    files = _draw_files(contents, kept, draw, notes)
    return Drawn(kept, files, " ".join([*notes, "Other tables and files are copied whole."]))


def stratified(strata: np.ndarray, wanted: int, seed: int) -> list[int]:
    """One from each stratum, then in proportion to their sizes. A stratum goes by the number of its first member."""
    sizes = np.unique(strata, return_counts=True)[1]
    taken = np.ones(len(sizes), np.int64)
    for _ in range(min(wanted, len(strata)) - len(sizes)):
        taken[np.argmax(np.where(sizes > taken, sizes / (taken + 0.5), 0))] += 1
    generator, members, starts = random.Random(seed), np.argsort(strata, kind="stable"), np.cumsum(sizes) - sizes
    groups = zip(starts.tolist(), sizes.tolist(), taken.tolist(), strict=True)
    return sorted(int(members[start + at]) for start, size, n in groups for at in generator.sample(range(size), n))


def _draw_rows(main: RecordSet, table: Table, draw: Draw, kept: Kept) -> str:
    for column in draw.by:
        if column not in table.flat:
            raise CannotRun(f"`{main.name}` has no column `{column}`. {suggest(column, table.flat)}")
    by = list(dict.fromkeys(filter(None, [main.splits.by, *draw.by])))
    chosen = stratified(queries.matches(table, by, table, with_missing=True), draw.rows, draw.seed)
    kept[main.name] = np.zeros(table.rows, bool)
    kept[main.name][chosen] = True
    strata = f", stratified by {in_words(by)}" if by else ""
    share = f"{len(chosen) / max(table.rows, 1):.1%}"
    return (
        f"{share} of the rows of `{main.name}` were drawn at random with seed {draw.seed}{strata}. "
        "The rows and files that belong to them came along."
    )


def _follow_references(contents: Contents, main: RecordSet, kept: Kept) -> None:
    """Tables above the main one keep what it refers to. Then every table loses the rows whose parent is gone."""
    tables = contents.tables
    links = [(r.name, column, link) for r in contents.release.record_sets for column, link in r.references.items()]

    def among_kept(name: str, column: str, other: str, other_column: str) -> np.ndarray:
        found = queries.matches(tables[name], column, tables[other].where(kept[other]), other_column) >= 0
        return found | queries.mask(tables[name], column, missing_in)

    reached, grew = {main.name}, True
    while grew:
        grew = False
        for child, column, link in (entry for entry in links if entry[0] in reached):
            needed = among_kept(link.table, link.column, child, column)
            before = kept[link.table] if link.table in reached else np.zeros_like(needed)
            grew |= link.table not in reached or bool((needed & ~before).any())
            kept[link.table] = before | needed
            reached.add(link.table)
    shrank = True
    while shrank:
        before_count = sum(int(rows.sum()) for rows in kept.values())
        for child, column, link in links:
            kept[child] &= among_kept(child, column, link.table, link.column)
        shrank = sum(int(rows.sum()) for rows in kept.values()) < before_count


def _draw_files(contents: Contents, kept: Kept, draw: Draw, notes: list[str]) -> list[str]:
    release = contents.release
    in_tables = {path for table in release.record_sets for path in (*table.paths, *table.splits.files.values())}
    paths = [file.path for file in release.files if file.path in contents.facts and file.path not in in_tables]
    store, facts = contents.store, contents.facts
    containers = {store.archive_of(path) for path in in_tables} | {a for s in release.file_sets for a in s.archives}
    paths = [path for path in paths if path not in containers]
    beside = {p: companions_of(store, p, facts[p].kind) for s in release.array_sets for p in contents.members[s.id]}
    companions = {other for others in beside.values() for other in others}
    for file_set in release.file_sets:
        members = contents.members[file_set.id]
        if not file_set.holds_arrays and companions.issuperset(members):
            continue  # they come along with their records
        if row := file_set.row:
            names, rows = one_name_a_row(contents.tables[row.table], row.column)
            named = files_of_rows(names, row.column, members)[kept[row.table][rows]]
            paths += (members[index] for index in named[named >= 0].tolist())
        elif release.record_sets and (file_set.size or 0) <= _LARGEST_SET_COPIED_WHOLE:
            paths += members
        else:
            firsts: dict[str, int] = {}
            folders = (path.rpartition("/")[0] if file_set.labels else "" for path in members)
            strata = np.array([firsts.setdefault(folder, at) for at, folder in enumerate(folders)])
            paths += [members[index] for index in stratified(strata, draw.rows, draw.seed)]
            notes.append(f"The files of `{file_set.name}` were drawn at random with seed {draw.seed}.")
    return list(dict.fromkeys(part for path in filter(None, paths) for part in (path, *beside.get(path, ()))))
