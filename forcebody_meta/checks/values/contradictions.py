"""One fact in two places: in a file and its row, or in a row and the row that it refers to."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Link, RecordSet
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.columns import NUMBERS, ColumnProfile
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import as_mask, missing_in
from forcebody_meta.data.tables.keys import as_text
from forcebody_meta.data.tables.lookups import Lookup
from forcebody_meta.data.tables.table import Table

from .oddities import Oddity, exact
from .rows import MOST_ROWS, place_words, row_findings

_MOSTLY = 0.75
_MOST_SLIPS = 100
_RARE = 0.005
_MOST_DECIMALS = 6
_SINGLE_PRECISION = 1e-6
_GENERIC = re.compile(r"id|name|index|type|version|path|file|filename|description|comments?|notes?", re.I)


def _decimals(numbers: np.ndarray) -> int | None:
    """To how many places they are all rounded."""
    finite = numbers[np.isfinite(numbers)]
    places = range(_MOST_DECIMALS + 1)
    return next((n for n in places if np.allclose(finite.round(n), finite, _SINGLE_PRECISION / 8, 0)), None)


def _numbers_differ(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One side may be a rounded copy of the other. Two that are rounded alike must be equal."""
    places = [_decimals(own), _decimals(other)]
    coarse = min((n for n in places if n is not None), default=None)
    slack = 0.0 if coarse is None or places[0] == places[1] else 0.5 * 10.0**-coarse
    precision = 0 if places == [0, 0] else _SINGLE_PRECISION
    with np.errstate(invalid="ignore"):
        return np.abs(own - other) > slack + precision * np.abs(other)


def _words(value: Any) -> str:
    return shown(value) if isinstance(value, str) else f"{value:.7g}" if isinstance(value, float) else exact(value)


def files_against_rows(cohort: Cohort) -> Iterator[Oddity]:
    for name, scalar in cohort.profile.scalars.items():
        if name not in cohort.columns:
            continue
        cells, values = cohort.columns[name], scalar.values.tolist()
        pairs = [(f, v, cells[f]) for f, v in zip(scalar.files.tolist(), values, strict=True) if cells[f] is not None]
        pairs = [pair for pair in pairs if pair[1] == pair[1] and pair[1] != ""]
        differs = _values_differ([pair[1] for pair in pairs], [pair[2] for pair in pairs])
        # Where none agrees, one name has two meanings. A number that has slipped by a row is not that.
        is_same_fact = differs.size and (differs.mean() <= 1 - _MOSTLY or _are_same_values(pairs))
        for at in np.flatnonzero(differs) if is_same_fact or (len(pairs) < 4 and not differs.all()) else ():
            file, own, cell = pairs[at]
            seen = f"is {_words(own)} in the file, and {_words(cell)} in its row of {cohort.column_sources[name]}."
            yield Oddity("contradicts-row", name, file, seen)


def _are_same_values(pairs: Sequence[tuple[int, Any, Any]]) -> bool:
    own, cells = ({_words(pair[side]) for pair in pairs} for side in (1, 2))
    return len(own & cells) >= 0.5 * len(own)


def _values_differ(own: Sequence[Any], other: Sequence[Any]) -> np.ndarray:
    try:
        if not all(isinstance(value, str | int) for value in (*own, *other)):
            return _numbers_differ(np.array(own, float), np.array(other, float))
    except (ValueError, TypeError):
        pass
    return np.array([a != b and str(a).strip() != str(b).strip() for a, b in zip(own, other, strict=True)], bool)


def shared_columns(table: Table, column: str, parent: Table, link: Link) -> list[str]:
    return [n for n in table.flat if n in parent.flat and n not in (column, link.column) and not _GENERIC.fullmatch(n)]


def are_versions(record_set: RecordSet, table: Table, column: str, shared: list[str]) -> bool:
    """Such as answers and predictions: they have the same rows and columns in order to differ."""
    is_guessed = f"references:{column}" in record_set.inferred
    return is_guessed and record_set.key == (column,) and len(shared) >= max(3, len(table.flat) / 2)


def rows_against_rows(
    table: Table, column: str, parent: Table, link: Link, shared: list[str], profiles: Mapping[str, ColumnProfile]
) -> Iterator[Finding]:
    """A column that both tables have is taken for one fact if the rows agree in it far more often than by chance."""
    meant = queries.matches(table, column, parent, link.column)
    for name in shared:
        compared, differing = _compare(table, name, Lookup(parent, name, meant))
        chance = 1 - _chance_of_equal(profiles[name].labels)
        if not 0 < len(differing) <= max((1 - _MOSTLY) * chance * compared, compared >= 4 and chance > 0):
            continue
        by_parent = Counter(meant[differing].tolist())
        firsts = differing[np.sort(np.unique(meant[differing], return_index=True)[1])][:MOST_ROWS].tolist()
        theirs = parent.take(meant[firsts], [name])
        messages = {}
        for row, (key, own), (other,) in zip(firsts, table.take(firsts, [column, name]), theirs, strict=True):
            where = place_words(parent, int(meant[row]))
            messages[row] = f"`{name}` is {_words(own)}, but {_words(other)} for `{column}` {shown(key)} on {where}."
            if (count := by_parent[int(meant[row])]) > 1:
                messages[row] += f" {counted(count, 'row')} of that `{column}` differ from it."
        # A column that differs under many parents has a meaning of its own in each table.
        is_habit = len(by_parent) > max(_MOST_SLIPS, _RARE * len(np.unique(meant)))
        yield from row_findings(
            "contradicts-row", table, name, messages, differing, severity="note" if is_habit else ""
        )


def _chance_of_equal(labels: Counter[Any] | None) -> float:
    return sum(count**2 for count in labels.values()) / labels.total() ** 2 if labels else 0


def _compare(table: Table, name: str, theirs: Lookup) -> tuple[int, np.ndarray]:
    """How many rows have the value on both sides, and those in which it differs."""
    are_numbers = {table.columns[name].type, theirs.table.columns[name].type} <= set(NUMBERS)
    compared, differing = 0, [np.zeros(0, np.int64)]
    for start, batch in table.numbered([name]):
        own, other = batch.column(0), theirs.values(start, start + len(batch))
        has_both = ~(as_mask(missing_in(own)) | as_mask(missing_in(other)))
        if own.type == other.type and not pa.types.is_floating(own.type):
            differs = as_mask(pc.not_equal(own, other))
        elif are_numbers:
            differs = _numbers_differ(*(a.cast(pa.float64(), safe=False).to_numpy(False) for a in (own, other)))
        else:
            differs = as_mask(pc.not_equal(as_text(own), as_text(other)))
        compared += int(has_both.sum())
        differing.append(start + np.flatnonzero(differs & has_both))
    return compared, np.concatenate(differing)
