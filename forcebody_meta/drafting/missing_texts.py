"""Finds the text columns in which a word such as `NA` is a missing value, since the table's numbers use it so."""

import re

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import as_table
from forcebody_meta.storage.base import Store

_MARKERS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")  # not `None`, which is often an answer
_CODE = re.compile(r"[A-Z]{2}")
_MOST_CODES = 700


def missing_in_text(store: Store, paths: tuple[str, ...], table: Table) -> dict[str, list[str]]:
    """By column."""
    if not paths or not as_table(paths[0]).delimiter:
        return {}
    texts = [name for name, column in table.flat.items() if column.type == "text"]
    gappy = [name for name in table.flat if name not in texts and queries.present(table, name) < table.rows]
    found = {name: own for name in texts if gappy and (own := _markers_in(table, name))}
    if not found:
        return {}
    try:
        raw = read_table(store.open, paths, Reading(columns=dict.fromkeys(gappy, ColumnReading(type="text"))))
    except Unreadable:
        return {}
    used = {marker for name in gappy if name in raw.flat for marker in _markers_in(raw, name)}
    shared = {name: [marker for marker in own if marker in used] for name, own in found.items()}
    return {name: own for name, own in shared.items() if own and not _has_codes(table, name)}


def _markers_in(table: Table, name: str) -> list[str]:
    return sorted(queries.first_rows(table, name, queries.text_among(_MARKERS), len(_MARKERS)))


def _has_codes(table: Table, name: str) -> bool:
    """Among such codes, `NA` is Namibia or North America."""
    others = set(queries.counts(table, name, _MOST_CODES) or ()).difference(_MARKERS)
    return 2 * sum(bool(_CODE.fullmatch(value)) for value in others) > len(others)
