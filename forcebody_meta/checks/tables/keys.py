"""Rules on keys and references."""

from collections.abc import Iterator, Sequence

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Link
from forcebody_meta.core.text import counted, in_words
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries

from .structure import severity_of


@rule(
    "duplicate-key",
    Code("missing-key-value", "error", "A row has no key.", "Fill it in."),
    sees=Contents,
    reads_tables=True,
)
def keys(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        if record_set.key and set(record_set.key) <= set(table.flat):
            severity = severity_of("key" in record_set.inferred)
            yield from _blank_keys(contents, record_set.name, record_set.key, severity)
            yield from _repeated_keys(contents, record_set.name, record_set.key, severity)
            yield Examined(table.rows, "row")


def _blank_keys(contents: Contents, name: str, key: Sequence[str], severity: str) -> Iterator[Finding]:
    table = contents.tables[name]
    for column in (column for column in key if queries.present(table, column) < table.rows):
        blank = Affected.of_rows(name, queries.missing_rows(table, column, table.rows), [column])
        says = f"has a blank as its key `{column}`.", f"have a blank as their key `{column}`."
        yield from cause(contents, "missing-key-value", [blank], total=table.rows, says=says, severity=severity)


def _repeated_keys(contents: Contents, name: str, key: Sequence[str], severity: str) -> Iterator[Finding]:
    table = contents.tables[name]
    rows, firsts = queries.repeats(table, key)
    if not len(rows):
        return
    repeated = Affected.of_rows(name, rows, key, Affected.of_rows(name, firsts, key))
    columns = in_words(f"`{column}`" for column in key)
    says = f"has the {columns} of an earlier row.", f"have the {columns} of an earlier row."
    yield from cause(contents, "duplicate-key", [repeated], total=table.rows, says=says, severity=severity)


@rule(
    Code(
        "broken-reference",
        "error",
        "A value is not in the table that it refers to.",
        "Add the row there, or remove this one.",
    ),
    sees=Contents,
    reads_tables=True,
)
def references(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        for column, link in record_set.references.items():
            parent = contents.tables.get(link.table)
            if parent is None or column not in table.flat or link.column not in parent.flat:
                continue
            severity = severity_of(f"references:{column}" in record_set.inferred)
            if contents.release.tables[link.table].key != (link.column,):
                yield from _repeated_keys(contents, link.table, [link.column], severity)
            yield from _orphans(contents, record_set.name, column, link, severity)
            yield Examined(1, "reference")


def _orphans(contents: Contents, name: str, column: str, link: Link, severity: str) -> Iterator[Finding]:
    table, parent = contents.tables[name], contents.tables[link.table]
    rows = queries.orphans(table, column, parent, link.column)
    if not len(rows):
        return
    values = queries.distinct(table.at(rows), column)
    what = f"a `{column}` that is not in {parent.label} (`{link}`)"
    what += f": {counted(values, 'different value')}." if values > 1 else "."
    yield from cause(
        contents,
        "broken-reference",
        [Affected.of_rows(name, rows, [column])],
        total=table.rows,
        says=(f"has {what}", f"have {what}"),
        severity=severity,
        assumed=f"`{column}` refers to `{link}`" if severity else "",
    )
