"""How a finding about some rows of a table is told."""

from collections.abc import Iterator, Mapping

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.profiles.cohort import FileRows
from forcebody_meta.data.tables.file_names import row_in_file
from forcebody_meta.data.tables.table import Table

MOST_ROWS = 200  # that are looked up for one finding
_MOST_APART = 5


def place_words(table: Table, row: int, beside: str | None = None) -> str:
    """`beside` is the file that the reader is already looking at."""
    file, line = table.place(row)
    if line is None and isinstance(table, FileRows):
        return file
    where = f"line {line:,}" if line else f"row {row_in_file(table, row) + 1:,}"
    return where if file == beside else f"{where} of {file}"


def row_findings(
    code: str,
    table: Table,
    name: str | None,
    messages: Mapping[int, str],
    count: int,
    severity: str = "",
    fix: str = "",
) -> Iterator[Finding]:
    """One for each row if they are few, and else one for all. `count` is that of all rows, told or not."""
    rows = list(messages)
    for row, *others in [rows] if count > _MOST_APART and rows else ([row] for row in rows):
        (file, line), message = table.place(row), messages[row]
        if line is None and not isinstance(table, FileRows):
            message = f"Row {row_in_file(table, row) + 1:,}: {message}"
        if count > _MOST_APART:
            places = listing(place_words(table, other, file) for other in others[:4])
            more = counted(count - 1, "more file" if isinstance(table, FileRows) else "more row")
            message += f" The same goes for {more}" + (f", such as {places}." if places else ".")
        also = tuple(dict.fromkeys(other for other, _ in map(table.place, others) if other != file))
        yield Finding(code, message, file, line, name, fix, severity, also=also)
