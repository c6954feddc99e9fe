"""What the layouts of annotated images share: the folder's images, and the files that are found to go with them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from os.path import commonprefix

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.data.infer.partners import MASK_WORDS, Images, folder_of
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.formats.datasets_view import IMAGES
from forcebody_meta.formats.recording import Damaged
from forcebody_meta.formats.registry import recording_format

from .base import Folder

_SAMPLED = 5
_MASK_WORD = re.compile(rf"(?<![^\W\d_])(?:{MASK_WORDS})(?![^\W\d_])", re.I)


@dataclass(kw_only=True)
class Labels:
    """Files that make one column."""

    name: str  # for the column, if the usual name is taken
    format: str | None  # None for masks
    paths: list[str]
    images: set[str]  # that they describe
    splits: dict[str, str] = field(default_factory=dict)  # of the files, or of images, where no folder tells it
    classes: list[str] = field(default_factory=list)
    lists: dict[str, str] = field(default_factory=dict)  # by split: the file that lists its images
    has_captions: bool = False
    findings: list[Finding] = field(default_factory=list)


@dataclass
class Photos:
    folder: Folder

    @cached_property
    def every_image(self) -> list[str]:
        @cache
        def is_image(extension: str) -> bool:
            format = recording_format(f"a.{extension}")
            return format is not None and format.datasets == IMAGES

        return [path for path in self.folder.paths if is_image(path.rpartition(".")[2])]

    @cached_property
    def images(self) -> Images:
        """Without what is named like a mask, unless that is all there is."""
        masks = set(mask_candidates(self.every_image))
        photos = Images([path for path in self.every_image if path not in masks])
        paired = set(photos.pair(masks, are_masks=True).values())
        mask_folders = set(map(folder_of, paired))
        masks = {path for path in masks if folder_of(path) in mask_folders}
        return Images([path for path in self.every_image if path not in masks])

    def ending_in(self, *extensions: str) -> list[str]:
        return [path for path in self.folder.paths if path.lower().endswith(extensions)]

    def mostly(self, paths: Sequence[str], test: Callable[[bytes], bool]) -> bool:
        """Whether most of a few files pass. Empty ones show nothing."""
        store = self.folder.store
        filled = [path for path in paths if store.size_of(path) > len("\r\n")]
        sample, passed = evenly(filled), 0
        for path in sample:
            try:
                passed += test(store.read_metadata(path))
            except (Damaged, Unreadable):
                continue
        return 2 * passed > len(sample)


def evenly(paths: Sequence[str]) -> Sequence[str]:
    return paths[:: max(len(paths) // _SAMPLED, 1)][:_SAMPLED]


@cache
def without_splits(folder: str) -> str:
    """Equal for `train/labels` and `valid/labels`."""
    return "/".join(step.replace(split_in(f"{step}/") or "\0", "") for step in folder.split("/"))


def families(paths: Sequence[str]) -> list[list[str]]:
    """The files by folder, with the folders of a set's splits together."""
    return list(grouped(paths, lambda path: without_splits(folder_of(path))))


def merged(groups: list[Labels]) -> Iterator[Labels]:
    """Groups that describe different images are one column. A second opinion on the same images is another."""
    columns: list[Labels] = []
    for group in groups:
        column = next((c for c in columns if 2 * len(group.images & c.images) <= len(group.images)), None)
        if column is None:
            columns.append(group)
        else:
            column.paths += group.paths
            column.images |= group.images
            column.splits |= group.splits
            column.classes += [path for path in group.classes if path not in column.classes]
    yield from columns


def mask_candidates(images: Sequence[str]) -> list[str]:
    """Those whose path has more words such as `mask` than the plainest, so a folder `road-seg` around all is none."""
    shared = len(folder_of(commonprefix(list(images))))
    in_folder = cache(lambda folder: len(_MASK_WORD.findall(folder)))
    counts = []
    for path in images:
        folder, _, name = path[shared:].rpartition("/")
        counts.append(in_folder(folder) + len(_MASK_WORD.findall(name)))
    fewest = min(counts, default=0)
    return [path for path, count in zip(images, counts, strict=True) if count > fewest]
