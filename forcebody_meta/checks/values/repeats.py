"""The same row, text or embedded file twice in a table, whatever its key, and above all in two splits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from forcebody_meta.core.findings import Finding
from forcebody_meta.data.profiles.columns import LONG_TEXT_BYTES, ColumnProfile
from forcebody_meta.data.profiles.row_digests import cell_digests, first_equal, row_digests
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .numbers import NAMES_A_THING
from .rows import MOST_ROWS, place_words, row_findings

_SAMPLE_ROWS = 5000
_MOST_BY_CHANCE = 0.01  # equal pairs that the whole table may be expected to have
_MOST_INDEPENDENT = 3  # columns that are trusted not to follow from each other
_WIDE = 20
_LEAK_FIX = "Remove the copy, or move both into one split."


@dataclass
class Rows:
    table: Table
    profiles: Mapping[str, ColumnProfile]
    key: Sequence[str] = ()
    placing: Sequence[str] = ()  # columns that say where a row stands, such as its split
    splits: np.ndarray | None = None  # for each row an index into `split_names`, or -1
    split_names: Sequence[str] = ()
    naming_files: Sequence[str] = ()  # rows that differ in one of these columns are about different recordings

    def crosses(self, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        if self.splits is None:
            return np.zeros(len(rows), bool)
        own, other = self.splits[rows], self.splits[firsts[rows]]
        return (own != other) & (own >= 0) & (other >= 0)

    def told(self, code: str, name: str | None, what: str, rows: np.ndarray, firsts: np.ndarray) -> Iterator[Finding]:
        messages = {}
        for row in rows[:MOST_ROWS].tolist():
            first = int(firsts[row])
            messages[row] = f"{what} {place_words(self.table, first, self.table.place(row)[0])}."
            if code == "split-leak" and self.splits is not None:
                own, other = (self.split_names[self.splits[one]] for one in (row, first))
                messages[row] += f" This row is in `{own}`, and that one in `{other}`."
        fix = _LEAK_FIX if code == "split-leak" else ""
        return row_findings(code, self.table, name, messages, len(rows), "warning", fix)


def faults(found: Rows) -> Iterator[Finding]:
    table = found.table
    if table.rows < 2:
        return
    every = [name for name in table.names if name not in found.placing]
    ids = _own_ids(found, every)
    content = [name for name in every if name not in ids]
    is_told = np.zeros(table.rows, bool)
    for names in [content, every] if ids and content else [every] if every else []:
        firsts = first_equal(row_digests(table, names))
        is_copy = firsts != np.arange(table.rows, dtype=firsts.dtype)
        if not is_copy.any():
            break
        if (names is every and ids) or not _may_be_chance(found, names, np.flatnonzero(~is_copy)):
            rows, is_told = np.flatnonzero(is_copy), is_copy
            what = "The row equals" if names is every else f"In all but `{ids[0]}`, the row equals"
            crosses = found.crosses(rows, firsts)
            yield from found.told("split-leak", None, what, rows[crosses], firsts)
            yield from found.told("duplicate-content", None, what, rows[~crosses], firsts)
            break
    for name in content:
        yield from _repeated_cells(found, name, is_told)


def _own_ids(found: Rows, names: Sequence[str]) -> list[str]:
    """The columns that only name a row. A key that is a sentence, a code or a file is content too."""
    table = found.table
    named = found.key or [n for n in names[:1] if NAMES_A_THING.search(n) and n in table.flat]
    if not found.key and named and 2 * queries.distinct(table, named) < table.rows:
        return []
    if any(name in found.naming_files or name.lower().endswith("code") for name in named):
        return []
    is_plain = len(named) == 1 and named[0] in names and not found.profiles[named[0]].long_texts
    return list(named) if is_plain and not _is_wordy(table, named[0]) else []


def _is_wordy(table: Table, name: str) -> bool:
    first = next(queries.present_values(table, name), ())[:_SAMPLE_ROWS]
    if table.columns[name].type != "text" or not table.columns[name].is_flat or not len(first):
        return False
    return (pc.mean(pc.count_substring(first, " ")).as_py() or 0) >= 2


def _may_be_chance(found: Rows, names: Sequence[str], originals: np.ndarray) -> bool:
    """Rows of a few labels and counts are equal by chance. How often is judged from the rows that differ."""
    sample = found.table.at(originals[:_SAMPLE_ROWS])
    pairs = sample.rows * (sample.rows - 1) / 2
    if not pairs:
        return False
    parts = zip(*([cell_digests(array) for array in batch.columns] for batch in sample.batches(names)), strict=True)
    chances = []
    for name, digests in zip(names, parts, strict=True):
        counts = np.unique(np.concatenate(digests), return_counts=True)[1]
        equal_pairs = (counts * (counts - 1) / 2).sum()
        is_rich = not found.table.columns[name].is_flat or _is_wordy(found.table, name)
        is_rich |= 2 * found.profiles[name].long_texts > found.table.rows
        is_rich |= (
            found.table.columns[name].type == "float"
            and not is_rich
            and _are_precise(np.concatenate(digests).view(np.float64))
        )
        chances.append(0 if is_rich and equal_pairs < 0.05 * sample.rows else (equal_pairs + 2) / (pairs + 2))
    chance = math.prod(sorted(chances)[: _MOST_INDEPENDENT if len(names) < _WIDE else None])
    is_doubled = sample.rows >= 10 and found.table.rows <= 2 * len(originals) and min(chances) * pairs < 3
    is_wholesale = is_doubled and len(originals) <= 0.8 * found.table.rows and len(names) > 1
    return chance * found.table.rows**2 / 2 > _MOST_BY_CHANCE and not is_wholesale


def _are_precise(numbers: np.ndarray) -> bool:
    """Whether most have more than five digits. The digest of a float is its bits."""
    return 2 * sum(abs(float(f"{number:.5g}") - number) > 1e-7 * abs(number) for number in numbers[:50]) > len(
        numbers[:50]
    )


def _repeated_cells(found: Rows, name: str, is_told: np.ndarray) -> Iterator[Finding]:
    """A text counts only across splits. One that many rows share, such as an instruction, does not count."""
    table, profile = found.table, found.profiles[name]
    is_file = profile.column.type == "binary" or any(part.key == "bytes" for part in profile.column.parts)
    if is_file and not profile.column.depth:
        digests, is_kept = row_digests(table, [name]), queries.mask(table, name, _has_bytes)
    elif profile.long_texts and found.splits is not None:
        digests = row_digests(table, [name], lambda texts: pc.utf8_lower(pc.utf8_trim_whitespace(texts)))
        is_kept = queries.mask(table, name, lambda texts: pc.greater_equal(pc.binary_length(texts), LONG_TEXT_BYTES))
    else:
        return
    firsts = first_equal(digests)
    is_copy = is_kept & (firsts != np.arange(table.rows, dtype=firsts.dtype))
    kept, distinct = int(is_kept.sum()), int((is_kept & ~is_copy).sum())
    is_own_to_rows = 2 * distinct >= kept or (distinct >= 20 and 10 * distinct >= kept)
    if not is_own_to_rows or (not is_file and 10 * kept < profile.present and distinct < 20):
        return
    rows = np.flatnonzero(is_copy & ~is_told)
    crosses = found.crosses(rows, firsts)
    what = f"`{name}` holds the same {'file' if is_file else 'text'} as"
    yield from found.told("split-leak", name, what, rows[crosses], firsts)
    if is_file and 4 * distinct >= 3 * kept:
        yield from found.told("duplicate-content", name, what, rows[~crosses], firsts)


def _has_bytes(array: Any) -> Any:
    content = pc.struct_field(array, "bytes") if array.type.num_fields else array
    return pc.greater_equal(pc.binary_length(content), LONG_TEXT_BYTES)
