"""Files whose rows other files have too. Pooled with those, their rows would count twice."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import table_format
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import stem, suffix

from .grouping import grouped

_UNION = re.compile(r"(?<![a-z])(all|full|combined|merged|total|complete)(?![a-z])", re.I)
_MOST_FILES = 200  # in a folder that is looked into
_MOST_BYTES = 20_000_000  # of the files that are compared at a time


def repeated_files(store: Store, paths: Sequence[str]) -> dict[str, list[str]]:
    """Each with the files that have all its rows. Names suggest which to compare, and the rows decide."""
    found: dict[str, list[str]] = {}
    for beside in grouped(filter(table_format, paths), lambda path: path.rpartition("/")[0]):
        if len(beside) <= _MOST_FILES:
            found |= _in_one_folder(store, beside)
    return found


def _in_one_folder(store: Store, paths: list[str]) -> dict[str, list[str]]:
    @cache
    def table(path: str) -> Table | None:
        try:
            return read_table(store.open, [path], Reading())
        except Unreadable:
            return None

    def rows(path: str, suspect: str) -> frozenset[int]:
        """In the columns of the suspect, which may lack some."""
        own, theirs = table(path), table(suspect)
        if own is None or theirs is None or not set(theirs.names) <= set(own.names):
            return frozenset()
        return frozenset(hash(repr(row)) for row in own.tuples(theirs.names))

    found: dict[str, list[str]] = {}
    for path in paths:
        for others in _suspects(path, paths):
            if sum(map(store.size_of, [path, *others])) > _MOST_BYTES or len(own := rows(path, path)) < 2:
                continue
            held = {other: rows(other, path) for other in others}
            sources = [other for other in others if len(others) == 1 or (held[other] and held[other] <= own)]
            if own <= frozenset[int]().union(*map(held.__getitem__, sources)) and found.keys().isdisjoint(sources):
                found[path] = sources
                break
    return found


def _suspects(path: str, beside: list[str]) -> Iterator[list[str]]:
    """For test_lay.csv, test.csv; for a.json, a.csv; for all.csv, the rest. A test.csv within train.csv is a leak."""
    name = stem(path)
    for other in beside:
        is_part = name.startswith(tuple(stem(other) + mark for mark in "-_.")) and split_in(name)
        if (is_part and split_in(name) == split_in(stem(other))) or (stem(other) == name and other < path):
            yield [other]
    rest = [other for other in beside if other != path and suffix(other) == suffix(path)]
    if _UNION.search(name) and not split_in(name) and len(rest) > 1:
        yield rest
