"""Rules on splits: that split files agree with their table, and that no group lies in two splits."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import numpy as np
import pyarrow as pa

from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import in_words, shown
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.keys import as_text
from forcebody_meta.data.tables.table import Table

from .structure import MOST, label, remembered, severity_of

Findings = Iterator[Finding]
Parts = Mapping[str, Table]


@rule("split-mismatch", sees=Contents, reads_tables=True)
def agreement(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        by, parts = record_set.splits.by, {}
        for name, path in record_set.splits.files.items():
            try:
                parts[name] = contents.opened.split_file(record_set, path)
            except Unreadable as error:
                yield error.finding
        if parts:
            question = "split files", record_set.key, record_set.splits
            yield from remembered([table, *parts.values()], question, partial(_file_faults, record_set, table, parts))
        if by and by in table.flat:
            for row in queries.missing_rows(table, by, 1):
                message = f"`{by}` is blank, so the row is in no split."
                yield Finding("split-mismatch", message, *table.place(row), severity="warning")
        if parts or by in table.flat:
            yield Examined(table.rows, "row")


def _file_faults(record_set: RecordSet, table: Table, parts: Parts) -> Findings:
    severity = severity_of("splits" in record_set.inferred)
    in_earlier_file = np.zeros(table.rows + 1, bool)  # the last entry serves rows without a match
    first_rows = cache(lambda key: queries.matches(table, key, table, with_missing=True))
    for name, part in parts.items():
        yield from (finding for finding in part.findings if finding.severity == "error")
        if set(table.flat).isdisjoint(part.flat):
            yield Finding("split-mismatch", f"It has no column of {table.label}.", part.label, severity=severity)
            continue
        for where, row, message in _row_faults(record_set, table, name, part, in_earlier_file, first_rows):
            yield Finding("split-mismatch", message, *where.place(row), severity=severity)


def _row_faults(
    record_set: RecordSet,
    table: Table,
    name: str,
    part: Table,
    in_earlier_file: np.ndarray,
    first_rows: Callable[[tuple[str, ...]], np.ndarray],
) -> Iterator[tuple[Table, int, str]]:
    """`first_rows` gives, for each row of the table, the first one that has the same values in these columns."""
    by = record_set.splits.by if record_set.splits.by in table.flat else None
    shared = [column for column in table.flat if column in part.flat]
    key = list(record_set.key) if record_set.key and set(record_set.key) <= set(shared) else shared
    matched = queries.matches(part, key, table, with_missing=True)
    firsts = first_rows(tuple(key))
    in_table, is_in_part = np.bincount(firsts, minlength=table.rows + 1), np.isin(firsts, matched)
    is_twice = queries.earlier_occurrences(matched) >= in_table[matched]
    is_named = queries.mask(table, by, queries.text_among([name])) if by else np.ones(table.rows, bool)
    differs = is_elsewhere = np.zeros(part.rows, bool)
    if key != shared:
        is_twice |= in_earlier_file[matched]
        in_earlier_file[matched] = True
        differs = queries.matches(part, shared, table.where(is_in_part), with_missing=True) < 0
        is_elsewhere = ~np.append(is_named, True)[matched]
    rows = np.flatnonzero((matched < 0) | is_twice | differs | is_elsewhere)[:MOST]
    counterparts = iter(table.take(matched[rows][matched[rows] >= 0], table_names := [*shared, *filter(None, [by])]))
    for row, values in zip(rows.tolist(), part.take(rows, shared), strict=True):
        own = dict(zip(shared, values, strict=True))
        theirs = dict(zip(table_names, next(counterparts), strict=True)) if matched[row] >= 0 else None
        if theirs is None:
            fault = f"is not in {table.label}"
        elif is_twice[row]:
            fault = "stands twice in the split files"
        elif differs[row]:
            fault = f"differs from {table.label} in `{next((n for n in shared if own[n] != theirs[n]), shared[0])}`"
        else:
            fault = f"is `{theirs[str(by)]}` in {table.label}"
        yield part, row, f"The row with {label(key[:3], [own[column] for column in key[:3]])} {fault}."
    if by:
        rows = np.flatnonzero(is_named & ~is_in_part)[:MOST]
        for row, values in zip(rows.tolist(), table.take(rows, key[:3]), strict=True):
            yield table, row, f"The row with {label(key[:3], values)} is not in {part.label}."


@rule("split-leak", sees=Contents, reads_tables=True)
def leaks(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        splits = record_set.splits
        if splits.group in table.flat and (splits.by in table.flat or splits.files):
            parts = {name: contents.opened.split_file(record_set, path) for name, path in splits.files.items()}
            parts = {name: part for name, part in parts.items() if splits.group in part.flat}
            question = "leaks", splits
            yield from remembered([table, *parts.values()], question, partial(_leaks, record_set, table, parts))
            yield Examined(table.rows, "row")


def _leaks(record_set: RecordSet, table: Table, parts: Parts) -> Findings:
    """The table's rows that have a split, and those of its split files, are looked at as one list."""
    group, by = str(record_set.splits.group), record_set.splits.by
    names = list(dict.fromkeys([*(map(str, queries.tally(table, by)) if by in table.flat else ()), *parts]))
    pieces, codes = list(parts.values()), [np.full(part.rows, names.index(n), np.int32) for n, part in parts.items()]
    if by and by in table.flat:
        own = queries.positions(table, by, names)
        pieces, codes = [table.where(own >= 0), *pieces], [own[own >= 0], *codes]
    members = Table.streamed(
        "",
        pa.schema({group: pa.string()}),
        lambda: (pa.record_batch({group: as_text(array)}) for piece in pieces for array in piece.arrays(group)),
    )
    split, starts = np.concatenate([np.zeros(0, np.int32), *codes]), np.cumsum([0, *(p.rows for p in pieces)])
    first = queries.matches(members, group, members)
    leaking = np.unique(first[(first >= 0) & (split != split[first])])[:MOST]
    rows = np.flatnonzero(np.isin(first, leaking))
    rows = np.sort(rows[np.unique(first[rows].astype(np.int64) * len(names) + split[rows], return_index=True)[1]])
    for member in leaking.tolist():
        own_rows = rows[first[rows] == member]
        index = int(np.searchsorted(starts, own_rows[-1], "right")) - 1
        piece, row = pieces[index], int(own_rows[-1] - starts[index])
        message = (
            f"`{group}` {shown(piece.take([row], [group])[0][0])} is in {in_words(names[c] for c in split[own_rows])}."
        )
        yield Finding(
            "split-leak", message, *piece.place(row), group, severity=severity_of("splits" in record_set.inferred)
        )
