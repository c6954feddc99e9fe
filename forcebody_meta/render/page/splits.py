"""What each split is made of: its classes, its groups, and how its numbers are spread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.objects import object_columns, objects_of
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.columns import NUMBERS
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

from .cells import share
from .tables import categories, is_identifier, number

_ROLES = ("train", "validation", "test", None)
_MOST_TABLES = 4
_MOST_SPLITS = 8
_MOST_CLASSES = 12  # with a row each
_MOST_CROSSED = 4
_MOST_SPREADS = 4


class Count(NamedTuple):
    rows: int
    share: str
    width: float  # of its bar, in percent


class Crossing(NamedTuple):
    """The rows of each class in each split."""

    title: str
    splits: list[str]
    rows: list[tuple[str, list[Count]]]


class Spread(NamedTuple):
    split: str
    words: str
    places: list[float]  # of the 5th, 25th, 50th, 75th and 95th percentile, in percent of the width


@dataclass
class Makeup:
    name: str
    sizes: list[tuple[str, Count]]
    group: str = ""
    groups: list[tuple[int, int]] = field(default_factory=list)  # for each split: its own, and those in another too
    crossings: list[Crossing] = field(default_factory=list)
    spreads: list[tuple[str, list[Spread]]] = field(default_factory=list)
    splits_left_out: int = 0


def makeups(inspection: Inspection, privacy: PrivacyFilter) -> list[Makeup]:
    found: list[Makeup] = []
    for record_set, table in inspection.tables:
        try:
            codes, names = inspection.splits(record_set)
        except Unreadable:  # that has its own finding
            continue
        if codes is not None and len(found) < _MOST_TABLES:
            codes, names = _in_the_usual_order(codes, names)
            found.append(_makeup(record_set, table, codes, list(map(privacy.text, names)), privacy))
    return found


def _in_the_usual_order(codes: np.ndarray, names: list[str]) -> tuple[np.ndarray, list[str]]:
    order = sorted(range(len(names)), key=lambda at: _ROLES.index(split_role(names[at])))
    return np.append(np.argsort(order), -1).astype(np.int32)[codes], [names[at] for at in order]


def _makeup(record_set: RecordSet, table: Table, codes: np.ndarray, names: list[str], privacy: PrivacyFilter) -> Makeup:
    sizes = np.bincount(codes[codes >= 0], minlength=len(names)).tolist()
    shown = names[:_MOST_SPLITS]
    counts = [Count(size, share(size, table.rows), 100 * size / (max(sizes) or 1)) for size in sizes]
    makeup = Makeup(record_set.name, list(zip(shown, counts, strict=False)), splits_left_out=len(names) - len(shown))
    declared = (field.header for field in record_set.fields if field.role == "group")
    group = record_set.splits.group or next(declared, None)
    if group and group in table.flat and not queries.is_key(table, group):
        makeup.group, makeup.groups = group, _groups(table, group, codes, len(shown))
    for name, counted in list(categories(record_set, table, privacy, but=group))[:_MOST_CROSSED]:
        classes = queries.positions(table, name, list(map(str, counted)))
        makeup.crossings.append(crossing(name, [privacy.text(str(value)) for value in counted], classes, shown, codes))
    makeup.crossings += _of_objects(table, codes, shown, privacy)
    crossed = {own.title for own in makeup.crossings}
    for name in _measures(record_set, table, privacy):
        if name not in crossed and len(makeup.spreads) < _MOST_SPREADS:
            makeup.spreads += [(name, own)] if (own := _spreads(table, name, codes, shown)) else []
    return makeup


def crossing(
    title: str, labels: Sequence[Any], classes: np.ndarray, splits: Sequence[str], codes: np.ndarray
) -> Crossing:
    """`classes` and `codes` index the labels and the splits. Classes go by their greatest share of any split."""
    splits = list(splits[:_MOST_SPLITS])
    is_shown = (codes >= 0) & (codes < len(splits))
    cells = np.where(classes < 0, len(labels), classes)[is_shown].astype(np.int64) * len(splits) + codes[is_shown]
    counts = np.bincount(cells, minlength=(len(labels) + 1) * len(splits)).reshape(-1, len(splits))
    sizes = np.maximum(counts.sum(0), 1)
    order = np.argsort(-(counts[:-1] / sizes).max(1), kind="stable")
    rows = [(str(labels[at]), counts[at]) for at in order[:_MOST_CLASSES]]
    if len(rest := order[_MOST_CLASSES:]):
        rows.append((str(labels[rest[0]]) if len(rest) == 1 else f"{len(rest):,} others", counts[rest].sum(0)))
    if counts[-1].any():
        rows.append(("(blank)", counts[-1]))
    widest = max((own / sizes).max() for _, own in rows) or 1

    def cells_of(own: np.ndarray) -> list[Count]:
        return [
            Count(n, share(n, size), 100 * n / size / widest)
            for n, size in zip(own.tolist(), sizes.tolist(), strict=True)
        ]

    return Crossing(title, splits, [(label, cells_of(own)) for label, own in rows])


def _of_objects(table: Table, codes: np.ndarray, splits: list[str], privacy: PrivacyFilter) -> Iterator[Crossing]:
    """The classes of the objects in a detection set's images."""
    for name in object_columns(table)[:1]:
        if (objects := objects_of(table, name)) and objects.classes is not None:
            numbers = objects.classes.dictionary_encode().indices.fill_null(-1).to_numpy()
            known, firsts = np.unique(numbers, return_index=True)
            labels = [privacy.text(objects.class_of(first)) for first in firsts[known >= 0]]
            yield crossing(name, labels, numbers, splits, codes[objects.rows])


def _groups(table: Table, name: str, codes: np.ndarray, splits: int) -> list[tuple[int, int]]:
    members = queries.matches(table, name, table)
    is_known = (members >= 0) & (codes >= 0)
    own = [np.unique(members[is_known & (codes == code)]) for code in range(splits)]
    elsewhere = (members[is_known & (codes != code)] for code in range(splits))
    return [(len(ids), int(np.isin(ids, others).sum())) for ids, others in zip(own, elsewhere, strict=True)]


def _measures(record_set: RecordSet, table: Table, privacy: PrivacyFilter) -> Iterator[str]:
    labels = {field.header for field in record_set.fields if field.role == "label"}
    for name in sorted(table.flat, key=lambda name: name not in labels):
        is_measure = table.flat[name].type in NUMBERS and not is_identifier(record_set, name)
        is_shown = is_measure and name != record_set.splits.by and not privacy.hides_column(table, name)
        if is_shown and 10 * queries.present(table, name) > table.rows:
            yield name


def _spreads(table: Table, name: str, codes: np.ndarray, splits: list[str]) -> list[Spread]:
    """Empty for a column that hardly varies."""
    parts = {split: table.where(codes == code) for code, split in enumerate(splits)}
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    with np.errstate(invalid="ignore"):
        found = {s: queries.quantiles(part, name, shares) for s, part in parts.items() if queries.present(part, name)}
    found = {split: own for split, own in found.items() if np.isfinite(own).all()}
    least, greatest = (end((v for own in found.values() for v in own), default=0.0) for end in (min, max))
    if not 0 < greatest - least < np.inf:
        return []
    return [
        Spread(
            split,
            f"{number(own[2])} ({number(own[1])} to {number(own[3])})",
            [100 * (value - least) / (greatest - least) for value in own],
        )
        for split, own in found.items()
    ]
