"""The profiles of many recordings, a field at a time, so that rules compare files with NumPy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.core.findings import Finding

from .files import FileProfile, Form
from .measure import SQUARES, VALID, Measure, Totals


@dataclass
class Channels:
    """A field in the files that give it one form. Each array has a row for each of those files."""

    form: Form
    files: np.ndarray  # indices into the set's paths
    totals: np.ndarray  # by the entries of Totals
    digests: np.ndarray
    channels: np.ndarray  # by VALID to GREATEST, MEAN and the standard deviation, and then by channel

    @classmethod
    def of(cls, form: Form, measured: Sequence[tuple[int, Measure]]) -> "Channels":
        files, measures = zip(*measured, strict=True)
        totals, channels, digests = zip(*measures, strict=True)
        stacked = np.array(channels)
        with np.errstate(all="ignore"):
            stacked[:, SQUARES] = np.sqrt(stacked[:, SQUARES] / np.maximum(stacked[:, VALID], 1))
            compact = stacked.astype(np.float32)
        return cls(form, np.array(files), np.array(totals, float), np.array(digests, np.uint64), compact)

    @cached_property
    def each(self) -> Any:
        """Totals, with an array for each entry."""
        return Totals(*self.totals.T)

    def at(self, rows: np.ndarray) -> "Channels":
        if rows.dtype == bool and rows.all():
            return self
        return Channels(self.form, self.files[rows], self.totals[rows], self.digests[rows], self.channels[rows])


@dataclass
class Column:
    """One value for each of some files."""

    files: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, files: Sequence[int] | np.ndarray, values: Sequence[Any]) -> "Column":
        kinds = set(map(type, values))
        if len(kinds) == 1 and kinds <= {bool, int, float}:
            return cls(np.array(files), np.array(values))
        return cls(np.array(files), np.fromiter(values, object, len(values)))

    def by_file(self, count: int) -> list[Any]:
        """None where a file has none."""
        spread = np.full(count, None, object)
        spread[self.files] = self.values
        return spread.tolist()


@dataclass
class SetProfile:
    paths: list[str]
    arrays: dict[str, list[Channels]] = field(default_factory=dict)  # the commonest form first
    scalars: dict[str, Column] = field(default_factory=dict)
    texts: dict[str, Column] = field(default_factory=dict)  # tuples of the different items
    damage: list[Finding] = field(default_factory=list)
    unexamined: list[tuple[str, str, str]] = field(default_factory=list)  # path, field and why
    details: set[str] = field(default_factory=set)  # the fields that are details of a header

    @classmethod
    def of(cls, profiles: Iterable[tuple[str, FileProfile]]) -> "SetProfile":
        result = cls([])
        arrays: dict[str, dict[Form, list[tuple[int, Measure]]]] = defaultdict(lambda: defaultdict(list))
        scalars, texts = _Rows(), _Rows()
        for file, (path, profile) in enumerate(profiles):
            result.paths.append(path)
            for name, (form, measured) in profile.arrays.items():
                arrays[name][form].append((file, measured))
            scalars.add(file, profile.scalars)
            texts.add(file, profile.texts)
            result.damage += profile.damage
            result.details |= profile.details
            result.unexamined += [(path, *entry) for entry in profile.unexamined]
        result.arrays = {name: [Channels.of(*entry) for entry in forms.items()] for name, forms in arrays.items()}
        result.scalars, result.texts = scalars.columns(), texts.columns()
        return result

    @classmethod
    def merged(cls, parts: Iterable["SetProfile"]) -> "SetProfile":
        """The parts are used up, so that their arrays are not held twice."""
        result = cls([])
        arrays: dict[str, dict[Form, list[Channels]]] = defaultdict(lambda: defaultdict(list))
        scalars: dict[str, list[Column]] = defaultdict(list)
        texts: dict[str, list[Column]] = defaultdict(list)
        for part in parts:
            start = len(result.paths)
            result.paths += part.paths
            for name, forms in part.arrays.items():
                for one in forms:
                    one.files = one.files + start
                    arrays[name][one.form].append(one)
            for own, gathered in ((part.scalars, scalars), (part.texts, texts)):
                for name, column in own.items():
                    gathered[name].append(Column(column.files + start, column.values))
            result.damage += part.damage
            result.details |= part.details
            result.unexamined += part.unexamined
            part.arrays = {}
        for name in list(arrays):
            joined = map(_joined_channels, arrays.pop(name).values())
            result.arrays[name] = sorted(joined, key=lambda one: -len(one.files))
        result.scalars = {name: _joined_column(columns) for name, columns in scalars.items()}
        result.texts = {name: _joined_column(columns) for name, columns in texts.items()}
        return result


class _Rows:
    """Turns a dict for each file into columns. Files nearly always have the same names, in the same order."""

    def __init__(self) -> None:
        self.by_names: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, file: int, values: dict[str, Any]) -> None:
        self.by_names[tuple(values)].append((file, *values.values()))

    def columns(self) -> dict[str, Column]:
        parts = defaultdict(list)
        for names, rows in self.by_names.items():
            files, *columns = zip(*rows, strict=True)
            for name, values in zip(names, columns, strict=True):
                parts[name].append(Column.of(files, values))
        return {name: _joined_column(columns) for name, columns in parts.items()}


def _joined_channels(parts: list[Channels]) -> Channels:
    arrays = ((one.files, one.totals, one.digests, one.channels) for one in parts)
    return Channels(parts[0].form, *map(np.concatenate, zip(*arrays, strict=True)))


def _joined_column(parts: list[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    is_mixed = len({part.values.dtype for part in parts}) > 1
    files = np.concatenate([part.files for part in parts])
    values = np.concatenate([part.values.astype(object) if is_mixed else part.values for part in parts])
    order = np.argsort(files, kind="stable")
    return Column(files[order], values[order])
