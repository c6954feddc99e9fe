"""The files of a set with what their rows say of them: which are alike, whose they are, and in which split."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from forcebody_meta.core.model import Field
from forcebody_meta.core.text import shown
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.tables.table import Table, array_of
from forcebody_meta.storage.paths import stem

from .sets import Channels, SetProfile

FEWEST_PEERS = 5
_SUBJECT = re.compile(r"subject|person|patient|participant|speaker|user|donor|animal|^sub$", re.I)
_ORIGIN = re.compile(r"study|site|lab$|source|device|scanner|session|dataset|cent(er|re)|batch|system", re.I)
_CLASS = re.compile(r"label|class|categor|digit|target|activity|task|condition|group|type", re.I)
_MOST_LABELS = 200
_FILES_A_LABEL = 3
_TIGHTER = 0.7  # a condition is worth comparing within if it leaves no more than this share of the scatter
_CLEARLY = 0.85  # of that, for a later condition to be preferred
_NEARLY_ALL = 0.8  # of the files of a condition. If so many are odd, the condition explains it


class Labels(NamedTuple):
    """One of a few values for each file."""

    name: str
    codes: np.ndarray
    values: list[Any]

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> "Labels":
        numbers: dict[Any, int] = {}
        return cls(name, np.array([numbers.setdefault(value, len(numbers)) for value in values], int), list(numbers))

    def describe(self, code: int) -> str:
        return f"{self.name} {shown(self.values[code])}"


class FileRows(Table):
    """A table with a row for each file of a set."""


@dataclass
class Cohort:
    name: str
    profile: SetProfile
    fields: Mapping[str, Field]
    columns: dict[str, Sequence[Any]] = field(default_factory=dict)  # of each file's row; None without one
    column_sources: dict[str, str] = field(default_factory=dict)  # the table that each comes from
    splits: Sequence[str | None] | None = None
    subject_column: str | None = None

    @property
    def paths(self) -> list[str]:
        return self.profile.paths

    @staticmethod
    def is_class(name: str) -> bool:
        """Whether a column of integers names a class or a subject, and measures nothing."""
        return bool(_CLASS.search(name) or _SUBJECT.search(name) or _ORIGIN.search(name))

    def field(self, name: str) -> Field:
        return self.fields.get(name) or Field(name)

    def flagged_on(self, name: str) -> np.ndarray:
        """For each file, whether the field may be used. As in `load`, a flag that is missing rules nothing out."""
        flag, count = self.field(name).flag, len(self.paths)
        if flag in self.profile.scalars:
            values: Sequence[Any] = self.profile.scalars[flag].by_file(count)
        else:
            values = self.columns.get(flag, [None] * count)
        return np.array([value is None or bool(value) for value in values], bool) if flag else np.ones(count, bool)

    def scalars_table(self, names: Sequence[str]) -> Table:
        """A scalar is missing where its flag rules it out."""
        count, columns = len(self.paths), {}
        for name in names:
            column, is_on = self.profile.scalars[name], self.flagged_on(name)
            if len(column.files) == count and column.values.dtype != object and is_on.all():
                columns[name] = pa.array(column.values)
            else:
                columns[name] = array_of(v if on else None for v, on in zip(column.by_file(count), is_on, strict=True))
        return FileRows.of(self.name, columns, lambda row: (self.paths[row], None))

    def usable(self) -> Iterator[tuple[str, Channels]]:
        """Each form of each field, without the files whose flag rules it out."""
        for name, forms in self.profile.arrays.items():
            is_on = self.flagged_on(name)
            yield from ((name, one.at(is_on[one.files])) for one in forms if is_on[one.files].any())

    @cached_property
    def _labels(self) -> dict[str, Labels]:
        flags = {
            name: column.by_file(len(self.paths))
            for name, column in self.profile.scalars.items()
            if column.values.dtype == bool and column.values.any() and not column.values.all()
        }
        columns = {
            name: values
            for name, values in self.columns.items()
            if self.is_class(name) or name == self.subject_column or set(map(type, values)) <= {str, bool, type(None)}
        }
        found = (Labels.of(f"`{name}`", values) for name, values in {**flags, **columns}.items())
        return {labels.name.strip("`"): labels for labels in found if len(labels.values) > 1}

    @cached_property
    def subjects(self) -> Labels | None:
        names = [self.subject_column, *filter(_SUBJECT.search, self._labels)]
        found = (self._labels[name] for name in names if name in self._labels)
        return next((labels for labels in found if len(labels.values) < len(self.paths)), None)

    @cached_property
    def origins(self) -> list[Labels]:
        """What a fault may be common to, the widest first."""
        named = [labels for name, labels in self._labels.items() if _ORIGIN.search(name)]
        folders = Labels.of("the folder", [path.rpartition("/")[0] for path in self.paths])
        found = [*named, self.subjects or folders]
        return sorted((one for one in found if len(one.values) > 1), key=lambda one: len(one.values))

    @cached_property
    def conditions(self) -> list[Labels]:
        """What may rightly make files differ, such as the activity. Whose a file is, or where from, may not."""
        names = Labels.of("names like", [re.sub(r"\d+", "#", stem(path)) for path in self.paths])
        candidates = [
            labels
            for name, labels in self._labels.items()
            if labels is not self.subjects and not _ORIGIN.search(name) and not _is_split(labels)
        ]
        most = min(max(len(self.paths) // _FILES_A_LABEL, 2), _MOST_LABELS)
        return [one for one in (*candidates, names) if 1 < len(one.values) <= most and self._varies_by_subject(one)]

    def _varies_by_subject(self, labels: Labels) -> bool:
        if self.subjects is None or labels.values in ([True, False], [False, True]):
            return True
        return len(np.unique(self.subjects.codes * len(labels.values) + labels.codes)) > len(self.subjects.values)

    def peers(self, files: np.ndarray, sizes: np.ndarray) -> Labels | None:
        """The condition within which these files' sizes agree best, if any makes much difference."""
        files, sizes = files[np.isfinite(sizes)], sizes[np.isfinite(sizes)]
        if len(files) < FEWEST_PEERS:
            return None
        logs = np.log(np.maximum(sizes, 1e-6 * np.median(sizes) + 1e-30))
        best, least = None, _TIGHTER * _scatter(logs, np.zeros(len(files), int))
        for labels in self.conditions if least else ():
            if (scatter := _scatter(logs, labels.codes[files])) < least:
                best, least = labels, _CLEARLY * scatter
        return best

    def unexplained(self, files: np.ndarray, is_odd: np.ndarray) -> np.ndarray:
        """Takes out the odd files that have a condition to themselves, as the trials without a force plate do."""
        left = is_odd.copy()
        for labels in self.conditions if is_odd.any() else ():
            codes = labels.codes[files]
            odd, every = np.bincount(codes, is_odd), np.bincount(codes)
            if not (odd == every).all():
                left &= (odd < _NEARLY_ALL * every)[codes]
        return left


def _is_split(labels: Labels) -> bool:
    return all(isinstance(value, str) and split_role(value) for value in labels.values)


def _scatter(logs: np.ndarray, codes: np.ndarray) -> float:
    """The mean distance from the median of one's group. A far one counts little, and a tiny group not as its own."""
    order = np.lexsort((logs, codes))
    counts = np.bincount(codes)
    middles = np.minimum(np.cumsum(counts) - counts + counts // 2, len(logs) - 1)
    centres = np.where(counts >= FEWEST_PEERS, logs[order][middles], np.median(logs))
    return float(np.minimum(np.abs(logs - centres[codes]), 3).mean())
