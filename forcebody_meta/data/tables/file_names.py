"""Which file each row names: by its path, by its path from the table's folder, by its name or by its stem."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from forcebody_meta.storage.paths import composed, suffix, tidy

from .columns import by_value
from .table import Table


class FileNames:
    def __init__(self, members: Sequence[str]) -> None:
        self.members = members
        self._in_full = {composed(path): index for index, path in enumerate(members)}

    @cached_property
    def _in_short(self) -> dict[str | int, list[int]]:
        found: dict[str | int, list[int]] = {}
        for path, index in self._in_full.items():
            for form in _short_forms(path):
                found.setdefault(form, []).append(index)
        return found

    def find(self, value: object, folder: str = "") -> int:
        """Its place among the members, or -1. Of several that fit, the one in the table's `folder` is meant."""
        if type(value) is str and (exact := self._in_full.get(value)) is not None:
            return exact
        name = value if type(value) is int else composed(tidy(str(value)))
        for path in (str(name), f"{folder}/{name}"):
            if path in self._in_full:
                return self._in_full[path]
        fitting = self._in_short.get(name, [])
        if not fitting and "\\" in str(name):  # as Windows writes a path
            return self.find(str(name).replace("\\", "/"), folder)
        if len(fitting) > 1 and folder:
            fitting = [index for index in fitting if self.members[index].startswith(folder + "/")]
        return fitting[0] if len(fitting) == 1 else -1

    def fits_several(self, value: object) -> bool:
        return len(self._in_short.get(value if type(value) is int else composed(tidy(str(value))), [])) > 1


def _short_forms(path: str) -> set[str | int]:
    """Every tail of the path, with and without its extension. A number also names a stem that pads it with zeros."""
    parts, extension = path.split("/"), suffix(path)
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    stem = parts[-1].removesuffix(extension)
    number = [int(stem)] if stem.isascii() and stem.isdecimal() and len(stem) < 30 else []
    return {*tails, *(tail.removesuffix(extension) for tail in tails), *number}


def files_of_rows(table: Table, column: str, members: Sequence[str]) -> np.ndarray:
    """For each row the place of its file among the members, or -1. The array is read-only."""
    if table.columns[column].depth:  # no one file is the row's; see path_lists.py
        return np.full(table.rows, -1, np.int64)
    question = ("files", column, hashlib.sha256(ascii(list(members)).encode()).hexdigest())
    return table.answers.integers(question, lambda: _files_of_rows(table, column, members))


def _files_of_rows(table: Table, column: str, members: Sequence[str]) -> np.ndarray:
    names, found = FileNames(members), np.full(table.rows, -1, np.int64)
    for path, start, stop in stretches(table):
        find = by_value(partial(names.find, folder=path.rpartition("/")[0]), pa.int64())
        for at, batch in table.at(np.arange(start, stop)).numbered([column]):
            found[start + at : start + at + len(batch)] = find(batch.column(0)).fill_null(-1).to_numpy()
    return found


def stretches(table: Table) -> Iterator[tuple[str, int, int]]:
    """Each of the table's files, with its first row and the one after its last."""
    start = 0
    while start < table.rows:
        path = table.place(start)[0]
        stop = bisect_left(range(table.rows), True, start, key=lambda row: table.place(row)[0] != path)  # noqa: B023
        yield path, start, stop
        start = stop


def row_in_file(table: Table, row: int) -> int:
    """Its number within the one of the table's files that holds it."""
    path = table.place(row)[0]
    return row - bisect_left(range(row), True, key=lambda earlier: table.place(earlier)[0] == path)
