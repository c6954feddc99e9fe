"""Rules on tables: columns, and rows against files."""

import posixpath
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results, Skipped, Unverified
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import MOST_PER_COLUMN, Finding, capped
from forcebody_meta.core.model import FileSet
from forcebody_meta.core.text import shown, suggest
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.objects import is_of_images, names_label_files
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.file_names import FileNames, files_of_rows
from forcebody_meta.data.tables.path_lists import one_name_a_row
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.tabular.questions import QUESTION
from forcebody_meta.storage.paths import is_safe, tidy

from .boxes import images_without_masks

MOST = MOST_PER_COLUMN + 1  # rows to fetch, so that `capped` knows whether more follow

Findings = Iterator[Finding]


def severity_of(is_inferred: bool) -> str:
    return "warning" if is_inferred else ""


def label(columns: Sequence[str], values: Sequence[Any]) -> str:
    return ", ".join(f"`{column}` {shown(value)}" for column, value in zip(columns, values, strict=True))


def remembered(tables: Sequence[Table], question: object, find: Callable[[], Iterable[Finding]]) -> Findings:
    """So that a rebuild need not read tables again. `question` says all else that the findings depend on."""
    answers = tables[0].answers.derived(also=[table.answers for table in tables[1:]])
    return (Finding(**kept) for kept in answers.plain(question, lambda: list(map(asdict, capped(find())))))


@rule(
    "unreadable-table",
    "duplicate-header",
    "ragged-row",
    "wrong-type",
    "missing-column",
    Code("row-count", "error", "A table's length changed since the build.", "Restore the table, or build again."),
    "bad-source",
    "unclear-source",
    "transform-failed",
    sees=Contents,
    reads_tables=True,
)
def reading(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        is_declared = "table" not in record_set.inferred
        for finding in table.findings:
            if finding.code == QUESTION and not contents.release.build_info:
                yield replace(finding, severity="note")  # only the author of a source can answer it
            elif finding.severity == "error":
                yield finding if is_declared else replace(finding, severity="warning")
            elif is_declared and not contents.release.build_info:  # our author hears of it when the source is resolved
                yield finding
        for field in record_set.fields:
            if field.header is not None and field.header not in table.columns and record_set.inline is None:
                message = f"`{record_set.name}` declares the column `{field.header}`, which the table lacks."
                fix = suggest(field.header, table.names)
                yield Finding("missing-column", message, table.label, line=1, field=field.header, fix=fix)
        if record_set.rows is not None and record_set.rows != table.rows:
            message = f"It has {table.rows:,} rows, and had {record_set.rows:,} at the build."
            yield Finding("row-count", message, table.label)
        yield Examined(1, "table")


@rule(
    Code("row-without-file", "error", "A row names a file that is absent.", "Restore the file, or remove the row."),
    Code("file-without-row", "error", "No row names a file.", "Add its row, or remove the file."),
    Code(
        "missing-partner", "warning", "A row has no file in a set.", "Add the file; until then its fields load as None."
    ),
    sees=Contents,
    reads_tables=True,
)
def rows_against_files(contents: Contents) -> Results:
    linked = [file_set for file_set in contents.release.file_sets if file_set.row]
    if not linked and any(file_set.inferred for file_set in contents.release.array_sets) and contents.tables:
        raise Skipped("no column seems to name the files")
    yield from images_without_masks(contents)
    for file_set in linked:
        table = contents.tables.get(file_set.row.table) if file_set.row else None
        members = contents.members[file_set.id]
        if file_set.archives and not all(map(contents.facts.__contains__, file_set.archives)):
            why = f"an archive of `{file_set.name}` is not at hand"
            yield from (Unverified(code, why) for code in ("row-without-file", "file-without-row"))
        elif file_set.row and table and file_set.row.column in table.columns:
            named = one_name_a_row(table, file_set.row.column).table
            if file_set.row.column in named.flat:
                yield from _ties(file_set, members, contents.store.files, named, file_set.row.column)
                yield Examined(len(members), "file")


def _ties(file_set: FileSet, members: Sequence[str], paths: Collection[str], table: Table, column: str) -> Findings:
    """`paths` are all the files of the release."""
    severity, files = severity_of(file_set.inferred), files_of_rows(table, column, members)
    composed = {unicodedata.normalize("NFC", path).lower(): path for path in members}
    names = FileNames(members)
    lost = np.flatnonzero(files < 0)
    firsts = [int(lost[group.first]) for group in queries.groups(table.at(lost), column)]
    for (value,), row in zip(table.take(firsts, [column]), firsts, strict=True):
        path = tidy(str(value))
        if not is_safe(path):
            yield Finding("unsafe-path", f"`{path}` leads out of the release.", *table.place(row), column)
            continue
        is_elsewhere = path in paths or posixpath.join(posixpath.dirname(table.place(row)[0]), path) in paths
        if is_elsewhere and file_set.inferred:
            continue  # the column names files of several kinds
        state = (
            f"is not in the set `{file_set.name}`"
            if is_elsewhere
            else "fits several files"
            if names.fits_several(value)
            else "is missing"
        )
        twin = composed.get(unicodedata.normalize("NFC", path).lower().replace("\\", "/"))
        fix = f"`{twin}` differs only in case, accents or slashes. Make the two equal." if twin else ""
        message, common = f"`{column}` names {path}, which {state}.", f"files that `{column}` names are not there."
        affected = (Affected.of_rows(file_set.row.table, [row], [column]),) if file_set.row else ()
        yield Finding(
            "row-without-file",
            message,
            *table.place(row),
            column,
            fix,
            severity,
            count=1,
            total=table.rows,
            affected=affected,
            common=common,
        )
    if names_label_files(table, column):  # boxes.py has the rules for those, and for the blanks of such a table
        return
    blank = [] if file_set.optional or is_of_images(table) else queries.missing_rows(table, column, MOST)
    others = [name for name in table.flat if name != column][:1]
    yield from capped(
        Finding(
            "missing-partner",
            f"The row with {label(others, values)} has no `{column}`.",
            *table.place(row),
            column,
            common=f"rows have no `{column}`.",
        )
        for row, values in zip(blank, table.take(blank, others), strict=True)
    )
    for path in (members[index] for index in np.setdiff1d(np.arange(len(members)), files).tolist()):
        message = f"No row of {table.label} names it in `{column}`."
        yield Finding("file-without-row", message, path, severity=severity)
