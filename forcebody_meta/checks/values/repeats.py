"""The same row twice, whatever its key, in a table whose inputs are not known."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from forcebody_meta.data.examples.identity import firsts_of, mixed
from forcebody_meta.data.profiles.columns import ColumnProfile
from forcebody_meta.data.profiles.row_digests import cell_digests, first_equal, row_digests
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .numbers import NAMES_A_THING

_SAMPLE_ROWS = 5000
_MOST_BY_CHANCE = 0.01  # equal pairs that the whole table may be expected to have
_MOST_INDEPENDENT = 3  # columns that are trusted not to follow from each other
_WIDE = 20


@dataclass
class Rows:
    table: Table
    profiles: Mapping[str, ColumnProfile]
    key: Sequence[str] = ()
    placing: Sequence[str] = ()  # columns that say where a row stands, such as its split
    naming_files: Sequence[str] = ()  # rows that differ in one of these columns are about different recordings


class Copies(NamedTuple):
    rows: np.ndarray
    originals: np.ndarray  # for each, the first equal row of the earliest stage
    names: list[str]  # of the columns compared
    differ_in_id: bool
    may_be_chance: bool = False


def copies(found: Rows, stages: np.ndarray) -> Iterator[Copies]:
    """Those that are equal in every column, and the further ones that are in all but their ids."""
    table = found.table
    every = [name for name in table.names if name not in found.placing]
    ids = _own_ids(found, every)
    content = [name for name in every if name not in ids]
    if not every:
        return
    digests = row_digests(table, content or every)
    firsts = first_equal(digests)
    is_copy = firsts != np.arange(table.rows, dtype=firsts.dtype)
    if not is_copy.any():
        return
    involved = np.union1d(np.flatnonzero(is_copy), firsts[is_copy])
    alike = involved[firsts_of(digests[involved], stages[involved])]
    equal = involved
    if ids and content:
        equal = involved[firsts_of(mixed(alike, row_digests(table.at(involved), ids)), stages[involved])]
        yield Copies(involved[involved != equal], equal[involved != equal], every, False)
    may_be_chance = _may_be_chance(found, content or every, np.flatnonzero(~is_copy))
    is_new = (involved != alike) & (involved == equal)
    yield Copies(involved[is_new], alike[is_new], content or every, bool(ids and content), may_be_chance)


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
    some = numbers[:50].tolist()
    return 2 * sum(abs(float(f"{number:.5g}") - number) > 1e-7 * abs(number) for number in some) > len(some)
