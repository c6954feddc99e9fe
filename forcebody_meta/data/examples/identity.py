"""Which rows of a pool have the same input, from eight bytes a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from forcebody_meta.data.infer.options import as_text
from forcebody_meta.data.profiles.row_digests import cell_digests
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.parts import is_embedded_file, way_to

from .folding import folded
from .input_kinds import are_swappable, subject_columns
from .pools import Pool

_ODD = np.uint64(0x9E3779B97F4A7C15)
_BY_DESIGN = 0.2  # the share of rows from which a repeated input is how the dataset is made
_FEWEST_BY_DESIGN = 10
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 2_000_000
_ABOVE_CHANCE = 5
_WIDE = 20  # features


def mixed(*digests: np.ndarray) -> np.ndarray:
    """One digest of several, in their order."""
    result = np.zeros(len(digests[0]), np.uint64)
    for own in digests:
        result ^= own.astype(np.uint64)
        for _ in range(2):
            result = result * _ODD + np.uint64(1)
            result ^= result >> np.uint64(32)
    return result


def firsts_of(digests: np.ndarray, ranks: np.ndarray | None = None) -> np.ndarray:
    """For each row, the row with its digest that has the lowest rank, and then the lowest number."""
    order = np.argsort(digests, kind="stable") if ranks is None else np.lexsort((ranks, digests))
    is_new = np.r_[True, digests[order][1:] != digests[order][:-1]][: len(order)]
    firsts = np.empty(len(order), np.int64)
    firsts[order] = order[is_new][np.cumsum(is_new) - 1]
    return firsts


def is_repeat(digests: np.ndarray) -> np.ndarray:
    return firsts_of(digests) != np.arange(len(digests))


def _of_texts(texts: Iterable[str]) -> np.ndarray:
    """0 for an empty one."""
    return np.fromiter((text and xxh3_64_intdigest(text.encode(errors="replace")) or 0 for text in texts), np.uint64)


def _of_values(array: Any) -> np.ndarray:
    """0 for a missing one. A column may be of integers in one split and of floats in another."""
    if pa.types.is_integer(array.type):
        whole = array.cast(pa.float64(), safe=False)
        is_large = np.abs(whole.fill_null(0).to_numpy()) >= 2**53
        digests = np.where(is_large, cell_digests(array), cell_digests(whole))
    else:
        digests = cell_digests(array)
    return np.where(missing_in(array).to_numpy(zero_copy_only=False), np.uint64(0), mixed(digests))


@dataclass(eq=False)
class Identity:
    pool: Pool

    def _cells(self, names: Sequence[str], folds: bool = False) -> Iterator[list[np.ndarray]]:
        """For each batch of rows, the digests of each column."""
        table = self.pool.members[0].table
        columns = [way_to(table, name)[-1] for name in names]
        are_texts = [folds and c.type in ("text", "struct", "map") and not is_embedded_file(c) for c in columns]
        for arrays in self.pool.arrays(names):
            yield [
                _of_texts(map(_folded, array.to_pylist())) if is_text else _of_values(array)
                for array, is_text in zip(arrays, are_texts, strict=True)
            ]

    def digests(self, names: Sequence[str], folds: bool = False) -> np.ndarray:
        """0 where every one is blank."""
        return _joined(self._cells(names, folds)) if names else np.zeros(self.pool.rows, np.uint64)

    @cached_property
    def _inputs_in_orders(self) -> tuple[np.ndarray, np.ndarray]:
        """In their own, and in any that means the same."""
        roles = self.pool.roles
        if are_swappable(self.pool):
            batches = list(self._cells(roles.inputs, folds=True))
            return _joined(batches), _joined(list(np.sort(cells, axis=0)) for cells in batches)
        groups = self.pool.shared(roles.groups) if roles.are_features else []
        digests = self.digests([*roles.inputs, *groups], folds=not roles.are_features)
        return digests, digests

    @property
    def _inputs(self) -> np.ndarray:
        return self._inputs_in_orders[0]

    @cached_property
    def has_input(self) -> np.ndarray:
        return self._inputs != 0

    @cached_property
    def _options(self) -> np.ndarray:
        """In their order, and with their punctuation."""
        if not self.pool.roles.options:
            return np.zeros(self.pool.rows, np.uint8)
        return _of_texts("\0".join(map(_plain, own.texts)) for own in self.pool.options())

    def _shuffled_options(self, inputs: np.ndarray) -> np.ndarray:
        """In any order. Folding is slow, so 0 for a row whose input no other has."""
        digests = np.zeros(self.pool.rows, np.uint64)
        if self.pool.roles.options and len(rows := np.flatnonzero(np.isin(inputs, inputs[is_repeat(inputs)]))):
            digests[rows] = _of_texts(_as_set(own.texts) for own in self.pool.options(rows))
        return digests

    @cached_property
    def subjects(self) -> np.ndarray:
        """Of what the rows ask about their inputs. A text with another subject is another question."""
        return self.digests(subject_columns(self.pool), folds=True)

    @cached_property
    def others(self) -> np.ndarray:
        """Of the columns that have no role, and the groups."""
        return self.digests(self.pool.shared([*self.pool.roles.others, *self.pool.roles.groups]))

    @cached_property
    def ids(self) -> np.ndarray | None:
        """None unless nearly every row has its own."""
        names = self.pool.shared(self.pool.roles.ids)
        digests = mixed(self.digests(names), self.pool.splits.codes) if names else None
        return digests if digests is not None and is_repeat(digests).mean() < _BY_DESIGN else None

    @cached_property
    def repeats_by_design(self) -> bool:
        """Whether inputs often come again with other values beside them, as one question does for many tables."""
        placed = mixed(self._inputs, self._options, self.pool.tasks.codes, self.pool.splits.codes)
        repeats = int((is_repeat(placed) & self.has_input).sum())
        least = max(_BY_DESIGN * self.pool.rows, _FEWEST_BY_DESIGN)
        return repeats >= least and repeats - (is_repeat(mixed(placed, self.others)) & self.has_input).sum() >= least

    @cached_property
    def items(self) -> np.ndarray:
        """Equal for rows with the same inputs and options."""
        return mixed(self._inputs, self._options, *([self.others] if self.repeats_by_design else []))

    @cached_property
    def shuffled_items(self) -> np.ndarray:
        """The same, whatever the order of the options, or of two texts that may be swapped."""
        inputs = self._inputs_in_orders[1]
        return mixed(inputs, self._shuffled_options(inputs), *([self.others] if self.repeats_by_design else []))

    @cached_property
    def files(self) -> np.ndarray | None:
        """Of the embedded files among the inputs, where there are texts too."""
        roles, table = self.pool.roles, self.pool.members[0].table
        names = [name for name in roles.inputs if is_embedded_file(way_to(table, name)[-1])]
        return self.digests(names) if 0 < len(names) < len(roles.inputs) else None

    @cached_property
    def may_be_chance(self) -> bool:
        """Rows of a few categories and counts are often equal. Rows that differ in one column show how often."""
        if not self.pool.roles.are_features:
            return False
        originals = np.flatnonzero(~is_repeat(self.items) & self.has_input)
        copies = int(self.has_input.sum()) - len(originals)
        names = self.pool.roles.inputs
        is_crowded = 3 * len(originals) < self.pool.rows
        if not copies or (is_crowded and len(names) < _WIDE):
            return bool(copies)
        sample = originals[:: len(originals) // min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names) + 2) + 1]
        batches = [[_of_values(array) for array in arrays] for arrays in self.pool.arrays(names, sample)]
        columns = [
            mixed(np.concatenate(parts), np.full(len(sample), place))
            for place, parts in enumerate(zip(*batches, strict=True))
        ]
        whole, pairs = np.sum(columns, axis=0, dtype=np.uint64), len(sample) * (len(sample) - 1) / 2
        # Where most rows are copies, few may be left to differ in one column, so independent columns set a floor.
        shares = [(2 * _equal_pairs(column) + len(sample)) / len(sample) ** 2 for column in columns]
        if is_crowded and copies < _ABOVE_CHANCE * np.prod(shares) * self.pool.rows**2 / 2:
            return True
        expected = 0.0
        for column in columns:
            equal = _equal_pairs(column) + 1
            expected = max(expected, _equal_pairs(whole - column) * equal / max(pairs - equal, 1))
        return copies < _ABOVE_CHANCE * expected * (len(originals) / len(sample)) ** 2


def _joined(batches: Iterable[list[np.ndarray]]) -> np.ndarray:
    parts = (np.where(np.any(cells, axis=0), mixed(*cells), np.uint64(0)) for cells in batches)
    return np.concatenate([np.zeros(0, np.uint64), *parts])


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _as_set(options: Sequence[str]) -> str:
    """Their punctuation stays only where it is all that two of them differ in."""
    plain, bare = list(map(_plain, options)), list(map(_folded, options))
    return "\0".join(sorted(bare if len(set(bare)) == len(set(plain)) else plain))


def _folded(value: Any) -> str:
    """A text of punctuation alone stays as it is."""
    text = as_text(value)
    return folded(text) or text


def _equal_pairs(digests: np.ndarray) -> float:
    counts = np.unique(digests, return_counts=True)[1]
    return float((counts * (counts - 1) / 2).sum())
