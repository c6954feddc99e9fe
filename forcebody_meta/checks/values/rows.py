"""How a finding about some rows of a table is told."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from forcebody_meta.checks.causes import figure, files_with
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import SHOWN_EXAMPLES, Finding
from forcebody_meta.data.profiles.cohort import FileRows
from forcebody_meta.data.tables.file_names import row_in_file
from forcebody_meta.data.tables.table import Table

Result = TypeVar("Result")

MOST_ROWS = 1 + SHOWN_EXAMPLES  # that are put into words for one finding
_UNNAMED = "?"  # the record set, which a rule on one table does not know


def _is_of_files(table: Table) -> bool:
    return isinstance(table, FileRows) or bool(table.origin)


def place_words(table: Table, row: int, beside: str | None = None) -> str:
    """`beside` is the file that the reader is already looking at."""
    file, line = table.cited(row)
    if line is None and _is_of_files(table):
        return file
    where = f"line {line:,}" if line else f"row {row_in_file(table, row) + 1:,}"
    return where if file == beside else f"{where} of {file}"


def row_findings(
    code: str,
    table: Table,
    name: str,
    messages: Mapping[int, str],
    rows: Sequence[int] | np.ndarray,
    *,
    severity: str = "",
    common: str = "",
) -> Iterator[Finding]:
    """One finding for all the `rows`, if there are any. `messages` describe the first of them."""
    if not messages:
        return
    (first, message), *others = messages.items()
    (file, line), is_of_files = table.cited(first), isinstance(table, FileRows)
    if line is None and not _is_of_files(table):
        message = f"Row {row_in_file(table, first) + 1:,}: {message}"
    if len(rows) > 1:
        message += f" That affects {figure(len(rows), table.rows, 'file' if is_of_files else 'row')}."
    if is_of_files:
        files = [table.place(row)[0] for row in rows]
        affected = Affected.of_files(files)
    else:
        files = files_with(table, np.sort(rows))
        affected = Affected.of_rows(_UNNAMED, rows, [name])
    yield Finding(
        code,
        message,
        file,
        line,
        name,
        severity=severity,
        also=tuple(path for path in files if path != file),
        count=len(rows),
        total=table.rows,
        examples=tuple(f"{place_words(table, row, file)}: {said.rstrip('.')}" for row, said in others[:SHOWN_EXAMPLES]),
        affected=(affected,),
        common=common,
    )


def in_record_set(name: str | None, results: Iterable[Result]) -> Iterator[Result | Finding]:
    """Ties the rows of findings to their record set. With None, they are rows of a table that nobody else sees."""
    for result in results:
        if isinstance(result, Finding) and result.affected and result.affected[0].table == _UNNAMED:
            yield replace(result, affected=(result.affected[0]._replace(table=name),) if name else ())
        else:
            yield result
