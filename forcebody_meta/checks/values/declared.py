"""What a source declares of values: `range`, `values` and `nan: false`. A breach is an error."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field
from forcebody_meta.core.text import counted, listing, nearest, shown
from forcebody_meta.data.profiles.cohort import Cohort, FileRows
from forcebody_meta.data.profiles.columns import NUMBERS, rows_where
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import leaves
from forcebody_meta.data.tables.table import Table

from .oddities import Oddity, exact
from .rows import MOST_ROWS, row_findings


def _range_words(field: Field) -> str:
    least, greatest = field.range or (None, None)
    if least is None or greatest is None:
        return f"at least {exact(least)}" if greatest is None else f"at most {exact(greatest)}"
    return f"{exact(least)} to {exact(greatest)}"


def _is_outside(field: Field, numbers: Any) -> Any:
    """A bound such as 0.1 also admits the nearest number in single precision."""
    least, greatest = field.range or (None, None)
    with np.errstate(over="ignore"):
        is_low = least is not None and numbers < min(least, float(np.float32(least)))
        is_high = greatest is not None and numbers > max(greatest, float(np.float32(greatest)))
    return np.zeros(np.shape(numbers), bool) | is_low | is_high


def _not_allowed(field: Field, value: Any) -> str:
    close = nearest(value, map(str, field.values)) if isinstance(value, str) else None
    words = f"{shown(value) if isinstance(value, str) else exact(value)}, which is not among its `values`"
    return f"{words}. Did you mean {shown(close)}?" if close else f"{words}: {listing(map(shown, field.values), 8)}."


def in_recordings(cohort: Cohort) -> Iterator[Oddity]:
    for name, found in cohort.usable():
        field, each = cohort.field(name), found.each
        if field.range:
            is_low = _is_outside(field, each.least) & (each.valid > 0)
            for row in np.flatnonzero(is_low | (_is_outside(field, each.greatest) & (each.valid > 0))):
                value = (each.least if is_low[row] else each.greatest)[row]
                seen = f"reaches {value:.7g}, and its `range` is {_range_words(field)}."
                yield Oddity("out-of-range", name, found.files[row], seen)
            for row in np.flatnonzero(each.infinite) if None not in field.range else ():
                seen = f"has an infinite value, and its `range` is {_range_words(field)}."
                yield Oddity("out-of-range", name, found.files[row], seen, "infinite")
        for row in np.flatnonzero(each.strays):
            yield Oddity("value-not-allowed", name, found.files[row], f"holds {_not_allowed(field, each.stray[row])}")
        for row in np.flatnonzero(each.nan) if field.nan is False else ():
            seen = f"has {int(each.nan[row]):,} NaN, and is declared `nan: false`."
            yield Oddity("nan-not-allowed", name, found.files[row], seen)
    for name, column in cohort.profile.texts.items():
        field, is_on = cohort.field(name), cohort.flagged_on(name)
        allowed = set(map(str, field.values))
        for file, items in zip(column.files, column.values, strict=True) if allowed else ():
            if is_on[file] and (strays := [item for item in items if item not in allowed]):
                yield Oddity("value-not-allowed", name, file, f"holds {_not_allowed(field, strays[0])}")


def in_column(table: Table, name: str, field: Field, is_by_row: bool = True) -> Iterator[Finding]:
    """Without `is_by_row`, the table holds the items of lists, and a finding counts those."""
    for finding in _in_column(table, name, field):
        yield finding if is_by_row else replace(finding, message=re.sub(r"\b([Rr])ow", _item, finding.message))


def _item(row: re.Match[str]) -> str:
    return "Item" if row[1] == "R" else "item"


def _in_column(table: Table, name: str, field: Field) -> Iterator[Finding]:
    column = table.columns[name]

    def where(question: object, test: Any) -> tuple[list[list[Any]], list[int]]:
        def find() -> tuple[list[list[Any]], list[int]]:
            firsts, rows = rows_where(table, name, test, MOST_ROWS)
            return list(map(list, firsts.items())), rows.tolist()

        return table.answers.plain((question, name), find)

    if field.range and column.type in NUMBERS:
        firsts, rows = where(("outside", field.range), lambda numbers: _is_outside(field, numbers))
        messages = {row: f"`{name}` is {exact(v)}, and its `range` is {_range_words(field)}." for row, v in firsts}
        yield from row_findings("out-of-range", table, name, messages, rows)
    if field.nan is False:
        is_of_files = isinstance(table, FileRows)  # whether a file may lack the field is for `optional` to say
        blank = [] if is_of_files else queries.missing_rows(table, name, table.rows)
        if (column.depth or is_of_files) and column.type == "float":
            blank = sorted({*blank, *where("nan", np.isnan)[1]})
        message = f"`{name}` is blank or NaN, and is declared `nan: false`."
        yield from row_findings("nan-not-allowed", table, name, dict.fromkeys(blank[:MOST_ROWS], message), blank)
    if field.values:
        for row, value, count in table.answers.plain(
            ("strays", name, field.values), lambda: _strays(table, name, field)
        ):
            more = f" It stands in {counted(count, 'row')}." if count > 1 else ""
            message = f"`{name}` is {_not_allowed(field, value)}{more}"
            common = f"different values of `{name}` are not among its `values`."
            yield from row_findings("value-not-allowed", table, name, {row: message}, [row], common=common)


def _strays(table: Table, name: str, field: Field) -> list[list[Any]]:
    """The first values that are not allowed, each with its first row and its number of rows."""
    allowed = {*field.values, *map(str, field.values)}
    allowed |= {float(np.float32(value)) for value in field.values if isinstance(value, float)}

    def is_stray(value: Any) -> bool:
        return value is not None and value == value and value not in allowed and str(value) not in allowed

    found: dict[Any, list[Any]] = {}
    for start, batch in table.numbered([name]):
        array = batch.column(0)
        if not any(is_stray(value) for leaf in leaves(array) for value in leaf.unique().to_pylist()):
            continue
        for row, cell in enumerate(array, start):
            items = (item for leaf in leaves(pa.array([cell], array.type)) for item in leaf.to_pylist())
            for value in set(filter(is_stray, [cell.as_py()] if table.columns[name].is_flat else items)):
                if value in found or len(found) < MOST_ROWS:
                    found.setdefault(value, [row, value if isinstance(value, int | float) else str(value), 0])[2] += 1
    return list(found.values())
