"""Rules on tables: columns, keys, references, splits, and rows against files. `build` runs them too."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..findings import Finding, Unreadable, capped
from ..model import FileSet, RecordSet, Release
from ..store.paths import is_safe, tidy
from ..tables.table import Table
from ..text import counted, in_words, shown, suggest

Findings = Iterator[Finding]
Tables = Mapping[str, Table]


def _severity(is_inferred: bool) -> str:
    return "warning" if is_inferred else ""


def _present(release: Release, tables: Tables) -> Iterator[tuple[RecordSet, Table]]:
    return ((record_set, tables[name]) for name, record_set in release.tables.items() if name in tables)


def _label(columns: Sequence[str], values: Sequence[Any]) -> str:
    return ", ".join(f"`{column}` {shown(value)}" for column, value in zip(columns, values, strict=True))


def columns(release: Release, tables: Tables) -> Findings:
    for record_set, table in _present(release, tables):
        for field in record_set.fields:
            if field.header is not None and field.header not in table.names and record_set.inline is None:
                message = f"`{record_set.name}` declares the column `{field.header}`, which the table lacks."
                yield Finding(
                    "missing-column", message, table.label, 1, field.header, suggest(field.header, table.names)
                )
        if record_set.rows is not None and record_set.rows != table.rows:
            yield Finding(
                "row-count", f"It has {table.rows:,} rows, and had {record_set.rows:,} at the build.", table.label
            )


def keys(release: Release, tables: Tables) -> Findings:
    for record_set, table in _present(release, tables):
        if record_set.key and set(record_set.key) <= set(table.cells):
            yield from capped(_key_faults(table, record_set.key, _severity("key" in record_set.inferred)))


def _key_faults(table: Table, key: Sequence[str], severity: str) -> Findings:
    if len(key) == 1 and table.cells[key[0]].is_key():
        return
    first: dict[tuple[Any, ...], int] = {}
    for row, values in enumerate(table.tuples(key)):
        if None in values:
            yield Finding(
                "missing-key-value",
                f"The key `{key[values.index(None)]}` is blank.",
                *table.place(row),
                key[0],
                severity=severity,
            )
        elif first.setdefault(values, row) != row:
            line = table.place(first[values])[1]
            message = f"{_label(key, values)} is also " + (
                f"on line {line}." if line else f"in row {first[values] + 1}."
            )
            yield Finding("duplicate-key", message, *table.place(row), key[0], severity=severity)


def references(release: Release, tables: Tables) -> Findings:
    for record_set, table in _present(release, tables):
        for column, link in record_set.references.items():
            parent = tables.get(link.table)
            if parent is None or column not in table.cells or link.column not in parent.cells:
                continue
            severity = _severity(f"references:{column}" in record_set.inferred)
            if release.tables[link.table].key != (link.column,):
                repeats = _key_faults(parent, [link.column], severity)
                yield from capped(finding for finding in repeats if finding.code == "duplicate-key")
            cells, target = table.cells[column], parent.cells[link.column]
            is_mixed = (cells.type == "text") != (target.type == "text")
            known = {None, *(map(str, target.counts()) if is_mixed else target.counts())}
            rows = cells.first_rows(lambda v, k=known, m=is_mixed: (str(v) if m and v is not None else v) not in k)  # type: ignore[misc]
            yield from capped(
                Finding(
                    "broken-reference",
                    f"`{column}` {shown(cells[row])} is not in {parent.label} (`{link}`).",
                    *table.place(row),
                    column,
                    severity=severity,
                )
                for row in rows
            )


def splits(release: Release, tables: Tables, read_part: Callable[[RecordSet, str], Table]) -> Findings:
    for record_set, table in _present(release, tables):
        declared, severity = record_set.splits, _severity("splits" in record_set.inferred)
        parts = {}
        for name, path in declared.files.items():
            try:
                parts[name] = read_part(record_set, path)
            except Unreadable as error:
                yield error.finding
        yield from capped(_split_file_faults(record_set, table, parts, severity))
        if declared.by in table.cells and declared.by:
            for row in table.cells[declared.by].first_rows(lambda value: value is None):
                yield Finding(
                    "split-mismatch",
                    f"`{declared.by}` is blank, so the row is in no split.",
                    *table.place(row),
                    severity="warning",
                )
        if declared.group and declared.group in table.cells:
            yield from capped(_leaks(record_set, table, parts, severity))


def _split_file_faults(record_set: RecordSet, table: Table, parts: Tables, severity: str) -> Findings:
    by = record_set.splits.by if record_set.splits.by in table.cells else None
    seen: dict[tuple[Any, ...], str] = {}
    for name, part in parts.items():
        yield from (finding for finding in part.findings if finding.severity == "error")
        shared = [column for column in table.cells if column in part.cells]
        key = list(record_set.key) if record_set.key and set(record_set.key) <= set(shared) else shared

        def fault(message: str, where: Table, row: int) -> Finding:
            return Finding("split-mismatch", message, *where.place(row), severity=severity)

        if not shared:
            yield Finding("split-mismatch", f"It has no column of {table.label}.", part.label, severity=severity)
            continue
        rows = {values: row for row, values in enumerate(table.tuples(key))}
        own = list(part.tuples(key))
        spare = Counter(table.tuples(key))
        matched = np.array([rows.get(values, -1) for values in own], np.int64)
        differing = _differing_columns(table, part, shared, matched) if key != shared else {}
        for row, values in enumerate(own):
            label = _label(key[:3], values[:3])
            spare[values] -= 1
            if matched[row] < 0:
                yield fault(f"The row with {label} is not in {table.label}.", part, row)
            elif spare[values] < 0 or (key != shared and seen.setdefault(values, name) != name):
                yield fault(f"The row with {label} stands twice in the split files.", part, row)
            elif row in differing:
                yield fault(f"The row with {label} differs from {table.label} in `{differing[row]}`.", part, row)
            elif by and key != shared and str(table.cells[by][matched[row]]) != name:
                yield fault(f"The row with {label} is `{table.cells[by][matched[row]]}` in {table.label}.", part, row)
        if by:
            held = set(own)
            for row, (*values_, split) in enumerate(table.tuples([*key, by])):
                if str(split) == name and tuple(values_) not in held:
                    yield fault(f"The row with {_label(key[:3], values_[:3])} is not in {part.label}.", table, row)


def _differing_columns(table: Table, part: Table, shared: list[str], matched: np.ndarray) -> dict[int, str]:
    """For each row of the part that differs from its row in the table, one column in which it does."""
    differing: dict[int, str] = {}
    rows = np.flatnonzero(matched >= 0)
    for column in reversed(shared):
        whole, own = table.cells[column], part.cells[column]
        index = {value: i for i, value in enumerate(whole.values)}
        theirs = np.array([index[value] for value in whole.values], np.int64)[whole.codes[matched[rows]]]
        ours = np.array([index.get(value, -1) for value in own.values], np.int64)[own.codes[rows]]
        differing |= dict.fromkeys(rows[theirs != ours].tolist(), column)
    return differing


def _leaks(record_set: RecordSet, table: Table, parts: Tables, severity: str) -> Findings:
    group, by = str(record_set.splits.group), record_set.splits.by
    found: dict[Any, dict[str, tuple[Table, int]]] = {}
    for row, (member, split) in enumerate(table.tuples([group, by]) if by and by in table.cells else ()):
        if split is not None:
            found.setdefault(member, {}).setdefault(str(split), (table, row))
    for name, part in parts.items():
        for row, member in enumerate(part.column(group) if group in part.cells else ()):
            found.setdefault(member, {}).setdefault(name, (part, row))
    for member, places in found.items():
        if member is not None and len(places) > 1:
            where, row = list(places.values())[-1]
            message = f"`{group}` {shown(member)} is in {in_words(places)}."
            yield Finding("split-leak", message, *where.place(row), group, severity=severity)


def rows_against_files(file_set: FileSet, members: Collection[str], paths: Collection[str], tables: Tables) -> Findings:
    """`paths` are all the files of the release."""
    table = tables.get(file_set.row.table) if file_set.row else None
    if not file_set.row or table is None or file_set.row.column not in table.cells:
        return
    column, severity = file_set.row.column, _severity(file_set.inferred)
    cells, inside = table.cells[column], set(members)
    composed = {unicodedata.normalize("NFC", path).lower(): path for path in inside}
    for row in cells.first_rows(lambda value: value is not None and tidy(str(value)) not in inside):
        path = tidy(str(cells[row]))
        if not is_safe(path):
            yield Finding("unsafe-path", f"`{path}` leads out of the release.", *table.place(row), column)
            continue
        state = f"is not in the set `{file_set.name}`" if path in paths else "is missing"
        twin = composed.get(unicodedata.normalize("NFC", path).lower().replace("\\", "/"))
        fix = f"`{twin}` differs only in case, accents or slashes. Make the two equal." if twin else ""
        yield Finding(
            "row-without-file", f"`{column}` names {path}, which {state}.", *table.place(row), column, fix, severity
        )
    blank = np.flatnonzero(cells.missing()).tolist()
    others = [name for name in table.cells if name != column][:1]
    yield from capped(
        Finding(
            "missing-partner",
            f"The row with {_label(others, [table.cells[n][row] for n in others])} has no `{column}`.",
            *table.place(row),
            column,
        )
        for row in blank
    )
    named = {tidy(str(value)) for value in cells.counts()}
    for path in (path for path in members if path not in named):
        message = f"No row of {table.label} names it in `{column}` ({counted(table.rows, 'row')})."
        yield Finding("file-without-row", message, path, severity=severity)
