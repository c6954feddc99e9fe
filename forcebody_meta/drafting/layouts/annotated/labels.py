"""Files that describe images, gathered into columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.data.infer.partners import folder_of, unglued
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.storage.base import Store

_SAMPLED = 5


@dataclass(kw_only=True)
class Labels:
    """Files that make one column."""

    name: str  # for the column, if the usual name is taken
    format: str | None  # None for masks
    paths: list[str]
    images: set[str]  # that they describe
    splits: dict[str, str] = field(default_factory=dict)  # of the files, or of images, where no folder tells it
    classes: list[str] = field(default_factory=list)
    accounted: list[str] = field(default_factory=list)  # the files of `classes`, and those that repeat them
    lists: dict[str, str] = field(default_factory=dict)  # by split: the file that lists its images
    has_captions: bool = False
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def homes(self) -> set[str]:
        """Only once it is complete."""
        return set(map(home_of, self.images))


def evenly(paths: Sequence[str]) -> Sequence[str]:
    return paths[:: max(len(paths) // _SAMPLED, 1)][:_SAMPLED]


def home_of(path: str) -> str:
    """Its folder, which is equal for `train/labels` and `valid/labels`."""
    return without_splits(folder_of(path))


@lru_cache(maxsize=4096)
def without_splits(folder: str) -> str:
    return "/".join(step.replace(split_in(f"{step}/") or "\0", "") for step in unglued(folder).split("/"))


def families(paths: Iterable[str]) -> list[list[str]]:
    """The files by folder, with the folders of a set's splits together."""
    return list(grouped(paths, home_of))


def merged(groups: list[Labels], store: Store) -> list[Labels]:
    """Groups that describe different images are one column. A second opinion on the same images is another."""
    columns: list[Labels] = []
    for group in groups:
        column = next((column for column in columns if not _repeats(group, column, store)), None)
        if column is None:
            columns.append(group)
        else:
            column.paths += group.paths
            column.images |= group.images
            column.classes += [path for path in group.classes if path not in column.classes]
            column.accounted += group.accounted
            column.findings += group.findings
    return columns


def _repeats(group: Labels, column: Labels, store: Store) -> bool:
    """Whether it is about the column's images, or about copies of them, as where each task has its own folder."""
    if 2 * len(group.images & column.images) > len(group.images):
        return True
    if len(group.images) < _SAMPLED or len(column.images) > 100 * len(group.images):
        return False
    sample = {path.rpartition("/")[2]: path for path in evenly(sorted(group.images))}
    copied = {
        name
        for path in column.images
        if (name := path.rpartition("/")[2]) in sample and _are_equal(sample[name], path, store)
    }
    return 2 * len(copied) > len(sample)


def _are_equal(path: str, other: str, store: Store) -> bool:
    try:
        return store.size_of(path) == store.size_of(other) and store.read_metadata(path) == store.read_metadata(other)
    except Unreadable:
        return False
