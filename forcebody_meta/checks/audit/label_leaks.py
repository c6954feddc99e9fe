"""A feature, or its absence, that all but gives the label."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.text import listing
from forcebody_meta.data.examples.pools import Pool
from forcebody_meta.data.infer.role_names import LABELS, LABELS_OF_TEXTS, plain_name
from forcebody_meta.data.profiles.row_digests import cell_digests
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.parts import way_to

_MOST_CLASSES = 100
_FEWEST_ERRORS = 10  # of always guessing the commonest class
_ROWS_A_VALUE = 5
_SAMPLE_ROWS, _SAMPLE_CELLS = 5000, 1_000_000
# The share of that guess's errors that a leak may leave. A good honest feature comes close by its values, but
# hardly by being blank.
_LEFT_BY_VALUES, _LEFT_BY_ABSENCE = 0.025, 0.1
_SUSPECT = 3  # times those, in the sample


class _Leak(NamedTuple):
    column: str
    how: str
    is_right: np.ndarray


@rule(
    Code(
        "label-leak",
        "warning",
        "One feature, or its absence, all but gives the label.",
        "Remove the column, or give it `role: other` if it is not for a model to see.",
    )
)
def label_leaks(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    for pool in inspection.examples.pools:
        names = _features(pool)
        if not names or not 1 < len(pool.labels.names) <= _MOST_CLASSES:
            continue
        rows = np.flatnonzero(pool.labels.codes >= 0)
        labels = pool.labels.codes[rows]
        if _errors_of_guessing(labels) < _FEWEST_ERRORS:
            continue
        yield Examined(len(names), "feature")
        suspects = _suspects(pool, names, rows)
        leaks = [leak for name in suspects if (leak := _leak(name, _column(pool, name, rows), labels))]
        if leaks:
            best, *others = sorted(leaks, key=lambda leak: -leak.is_right.sum())
            says = f"have the `{pool.roles.label}` that {best.how} alone predicts."
            if others:
                says += f" It is much the same with {listing((leak.how for leak in others), 4)}."
            yield from cause(
                inspection.contents,
                "label-leak",
                pool.affected(rows[best.is_right], [best.column, *pool.roles.labels[:1]]),
                total=len(rows),
                says=says,
                assumed=pool.roles.assumed("label"),
                # A column beside a text is more often a remark than a feature, and a guessed label may be a feature.
                severity="warning" if best.column in pool.roles.inputs and not pool.roles.is_guess else "note",
            )


def _features(pool: Pool) -> list[str]:
    roles = pool.roles
    if not roles.label or roles.options or roles.lettered or len(pool.tasks.names) > 1:
        return []
    names = roles.inputs if roles.are_features else roles.others
    if not roles.are_features:  # such as a finer class
        names = tuple(n for n in names if not any(p.fullmatch(plain_name(n)) for p in (*LABELS, LABELS_OF_TEXTS)))
    table, label = pool.members[0].table, plain_name(roles.label).removesuffix("_id")
    spellings = {f"{label}{ending}" for ending in ("", "_id", "_name", "_code", "_text", "_str", "_index", "_idx")}
    names = tuple(name for name in names if plain_name(name) not in spellings)
    return [name for name in pool.shared(names) if way_to(table, name)[-1].is_flat]


def _suspects(pool: Pool, names: list[str], rows: np.ndarray) -> list[str]:
    """One reading of a sample rules out nearly every column."""
    size = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // len(names), 200))
    if len(rows) <= size:
        sample = rows
    else:
        # As many of each class, so that a rare one is not lost.
        order = rows[np.argsort(pool.labels.codes[rows], kind="stable")]
        classes = np.split(order, np.flatnonzero(np.diff(pool.labels.codes[order])) + 1)
        sample = np.sort(np.concatenate([own[:: len(own) * len(classes) // size + 1] for own in classes]))
    columns = zip(*pool.arrays(names, sample), strict=True)
    labels = pool.labels.codes[sample]
    return [name for name, parts in zip(names, columns, strict=True) if _leak(name, parts, labels, _SUSPECT)]


def _column(pool: Pool, name: str, rows: np.ndarray) -> list[Any]:
    return [array for (array,) in pool.arrays([name], rows)]


def _leak(name: str, parts: Any, labels: np.ndarray, leniency: float = 1) -> _Leak | None:
    most = leniency * _errors_of_guessing(labels)
    is_blank = np.concatenate([_is_blank(array) for array in parts])
    is_right = _by_value(is_blank, labels)
    if (~is_right).sum() <= _LEFT_BY_ABSENCE * most:
        return _Leak(name, f"the presence of `{name}`", is_right)
    for is_right in _predictions(parts, labels):
        if (~is_right).sum() <= _LEFT_BY_VALUES * most:
            return _Leak(name, f"`{name}`", is_right)
    return None


def _is_blank(array: Any) -> np.ndarray:
    is_blank = missing_in(array)
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        is_blank = pc.or_kleene(is_blank, pc.is_in(array, pa.array(["", "?"], array.type)))
    return is_blank.to_numpy(zero_copy_only=False)


def _predictions(parts: Any, labels: np.ndarray) -> Iterator[np.ndarray]:
    digests = np.concatenate([cell_digests(array) for array in parts])
    if _ROWS_A_VALUE * len(np.unique(digests)) <= len(labels):
        yield _by_value(digests, labels)
    if all(pa.types.is_integer(array.type) or pa.types.is_floating(array.type) for array in parts):
        arrays = (array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) for array in parts)
        numbers = np.concatenate(list(arrays))
        if (numbers[1:] == numbers[:-1] + 1).mean() <= 0.9:  # a row number, in a table that is sorted by class
            yield _by_thresholds(np.nan_to_num(numbers, nan=np.inf), labels)


def _errors_of_guessing(labels: np.ndarray) -> int:
    return len(labels) - int(np.bincount(labels, minlength=1).max())


def _by_value(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each row has the commonest label of its value. A value that one row has predicts nothing."""
    codes, classes = np.unique(values, return_inverse=True)[1], int(labels.max()) + 1
    pairs, places, counts = np.unique(codes * classes + labels, return_inverse=True, return_counts=True)
    order = np.lexsort((counts, pairs // classes))
    winners = order[np.r_[np.diff(pairs[order] // classes) != 0, True]]
    return np.isin(places, winners[counts[winners] > 1])


def _by_thresholds(numbers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each row lies in its class's range, where neighbouring classes are cut apart at the best place."""
    by_class = {int(label): np.sort(numbers[labels == label]) for label in np.unique(labels)}
    ranked = sorted(by_class, key=lambda label: by_class[label][len(by_class[label]) // 2])
    cuts = []
    for low, high in zip(map(by_class.__getitem__, ranked), map(by_class.__getitem__, ranked[1:]), strict=False):
        errors = np.searchsorted(high, low, "right") - np.searchsorted(low, low, "right")
        cuts.append(low[errors.argmin()])
    return np.array(ranked)[np.searchsorted(np.sort(cuts), numbers)] == labels
