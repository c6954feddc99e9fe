"""What the tables of a release say of each row and each file: its split, and the columns that describe it."""

from collections.abc import Mapping

import numpy as np

from ...model import RecordSet
from ...profiles.columns import ColumnProfile
from ...tables import queries
from ...tables.table import Table

Profiles = Mapping[str, Mapping[str, ColumnProfile]]  # by table and column
_MOST_SPLITS = 100
_MOST_DESCRIBING = 60


def splits_of(record_set: RecordSet, table: Table, parts: Mapping[str, Table]) -> tuple[np.ndarray | None, list[str]]:
    """For each row an index into the names, or -1. `parts` are the split files."""
    by, codes = record_set.splits.by, np.full(table.rows, -1, np.int8)
    if by and by in table.flat:
        names = list(map(str, queries.counts(table, by, _MOST_SPLITS) or ()))
        masks = (queries.mask(table, by, queries.text_among([name])) for name in names)
    else:
        key = [name for name in record_set.key or table.flat if all(name in part.flat for part in parts.values())]
        names = list(parts)[:_MOST_SPLITS] if key else []
        masks = (queries.matches(table, key, parts[name], with_missing=True) >= 0 for name in names)
    for code, mask in enumerate(masks):
        codes[mask] = code
    return codes if len(names) > 1 else None, names
