"""Rows that only restate others: a subset of another file, a union of the splits, a copy in another format."""

from collections.abc import Sequence

import numpy as np

from .identity import Identity, firsts_of, mixed
from .pools import UNNAMED, Pool, stage_of

_NEARLY_ALL = 0.98
_FEWEST_ROWS = 10
_NO_SPLIT = -1
# A row is kept, or goes with a part that restates others. These lack it, label it otherwise, or have it just so.
KEPT, NEW, RELABELLED, REPEATED = range(4)


def may_restate(pools: Sequence[Pool]) -> bool:
    """Whether it is worth comparing their rows."""
    stages = [stage_of(name) for pool in pools for name in pool.splits.names]
    return len(pools) > 1 or any(pool.roles.tasks for pool in pools) or None in stages or len(set(stages)) < len(stages)


def restated_rows(identities: Sequence[Identity]) -> list[np.ndarray]:
    """What each row of each pool is. None restates a row of a split that it should be apart from: that is a leak."""
    pools = [identity.pool for identity in identities]
    owners = np.repeat(np.arange(len(pools)), [pool.rows for pool in pools])
    items = np.concatenate([identity.items for identity in identities])
    labels = np.concatenate([_by_name(pool.labels.codes, list(map(hash, pool.labels.names))) for pool in pools])
    stages = np.concatenate([_by_name(pool.splits.codes, list(map(_stage, pool.splits.names))) for pool in pools])
    tasks = _numbered(mixed(owners, np.concatenate([pool.tasks.codes for pool in pools])))
    splits = _numbered(mixed(tasks, np.concatenate([pool.splits.codes for pool in pools])))
    # A split goes only if its own task has its rows, so that no task loses the split that another leaks from.
    restated = np.maximum(_covered(splits, mixed(items, tasks), labels, stages), _covered(tasks, items, labels, stages))
    return np.split(restated, np.cumsum([pool.rows for pool in pools])[:-1])


def _stage(split: str) -> int:
    stage = stage_of(split)
    return _NO_SPLIT if stage is None else hash(split) if stage == UNNAMED else stage


def _by_name(codes: np.ndarray, values: list[int]) -> np.ndarray:
    return np.array([*values, _NO_SPLIT], np.int64)[codes]


def _numbered(digests: np.ndarray) -> np.ndarray:
    """From 0, in the order in which they first appear."""
    return np.unique(firsts_of(digests), return_inverse=True)[1]


def _kinds(parts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different values each part has."""
    return np.bincount(parts[np.unique(mixed(parts, values), return_index=True)[1]])


def _covered(parts: np.ndarray, items: np.ndarray, labels: np.ndarray, stages: np.ndarray) -> np.ndarray:
    """KEPT, but for the parts that fuller ones contain: those with more splits, more rows or more labels."""
    sizes, has_split = np.bincount(parts), stages != _NO_SPLIT
    split_counts = _kinds(parts, stages) - (np.bincount(parts, ~has_split) > 0)
    label_counts = _kinds(parts, labels)
    ranks = np.argsort(np.lexsort((-label_counts, -sizes, -split_counts)))[parts]
    has_labels = (label_counts > 1)[parts]  # one for all is a mask over the real ones
    is_elsewhere = np.zeros(len(parts), bool)
    for by_split in (False, True):
        for by_label in (False, True):
            if (own := (has_split == by_split) & (has_labels == by_label)).any():
                keys = mixed(items, stages * by_split, labels * by_label)
                is_elsewhere |= own & (parts[firsts_of(keys, ranks)] != parts)
    is_covered = ((np.bincount(parts, is_elsewhere) >= _NEARLY_ALL * sizes) & (sizes >= _FEWEST_ROWS))[parts]
    kinds = np.where(is_covered, REPEATED, KEPT).astype(np.int8)
    if len(odd := np.flatnonzero(is_covered & ~is_elsewhere)):
        twins = firsts_of(items, ranks)[odd]
        is_relabelled = (parts[twins] != parts[odd]) & (labels[twins] != labels[odd]) & has_labels[odd]
        kinds[odd] = np.where(is_relabelled, RELABELLED, NEW)
    return kinds
