"""Which image a label file or a mask belongs to: that of the same name, in the most similar folder."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.storage.paths import composed

from .patterns import split_in

_MASK_WORDS = (
    "masks?|seg|segs|segmaps?|segmentations?|segmentation(?:class|object)|gt|gts|ground|truths?|groundtruths?|labels?"
    r"|annot|annotations?|anno|ann|trimaps?|manual\d?|gtfine|gtcoarse|labelstr|labelsts"
    "|mattes?"
)
_IMAGE_WORDS = "images?|imgs?|jpegimages|pngimages|photos?|rgb|sat|inputs?|originals?|leftimg8bit|imagestr|imagests"
_VARIANT_WORDS = "labelids|labeltrainids|instanceids|colou?r"  # of one image's masks, as Cityscapes has them
_MASK_WORD = re.compile(rf"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))(?i:{_MASK_WORDS})(?![a-z])")  # also in PedMasks
_SUFFIX_WORD = re.compile(rf"(?<![^\W\d_])(?:{_MASK_WORDS}|{_VARIANT_WORDS})(?![^\W\d_])", re.I)
_ROLE = re.compile(
    rf"(?<![^\W\d_])(?:{_MASK_WORDS}|{_VARIANT_WORDS}|{_IMAGE_WORDS}|xmls?|txts?|train(?:ing)?|test|val)"
    r"(?![^\W\d_])|_[LP]$|[\W_]+",
    re.I,
)
_GLUED = re.compile(rf"(?<![a-z])(train|val|valid|test)(?=(?:{_MASK_WORDS}|{_IMAGE_WORDS})(?![a-z]))", re.I)
_EXTENSION = re.compile(r"(\.(?:jpe?g|png|bmp|gif|tiff?|webp))?\.\w{1,4}$", re.I)  # also that of a.jpg.xml


def unglued(folder: str) -> str:
    """`train_annot` for `trainannot`."""
    return _GLUED.sub(r"\1_", folder)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


@lru_cache(maxsize=4096)
def split_of_folder(folder: str) -> str | None:
    """By the innermost step that names one, under the Hub's name for it."""
    words = (split_in(f"{step}/") for step in reversed(unglued(folder).split("/")))
    word = next(filter(None, words), None)
    return word and (split_role(word.rstrip("0123456789")) or word)


@lru_cache(maxsize=4096)
def subject_of_folder(folder: str) -> tuple[str, ...]:
    """Its steps without those that only tell the split, or images from labels."""
    return tuple(step for step in unglued(folder).split("/") if _ROLE.sub("", step) and not split_in(f"{step}/"))


def mask_words(text: str) -> list[str]:
    return _MASK_WORD.findall(unglued(text))


def name_suffix(path: str) -> str:
    """The words in a file's name that say what kind of mask it is."""
    return "_".join(_SUFFIX_WORD.findall(_stem(path))).lower()


def _stem(path: str) -> str:
    return _EXTENSION.sub("", composed(path.rpartition("/")[2]))


def _bare_stem(path: str) -> str:
    """Equal for `7_sat.jpg` and `7_mask.png`."""
    return " ".join(_ROLE.sub(" ", _stem(path)).lower().split())


@lru_cache(maxsize=65536)
def likeness(folder: str, other: str) -> tuple[int, int]:
    """Greater for folders that have more steps in common, and then for those with fewer others."""
    steps, others = ({*name.lower().split("/"), split_of_folder(name) or ""} for name in (folder, other))
    return len(steps & others), -len(steps ^ others)


class Images:
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths

    def _index(self, key: Callable[[str], str]) -> dict[object, list[str]]:
        """By name, and also by name and subject, which spares a search where each video has its frame_001."""
        index: dict[object, list[str]] = {}
        for path in self.paths:
            name = key(path)
            index.setdefault(name, []).append(path)
            index.setdefault((name, subject_of_folder(folder_of(path))), []).append(path)
        return index

    @cached_property
    def _by_stem(self) -> dict[object, list[str]]:
        return self._index(_stem)

    @cached_property
    def _by_bare_stem(self) -> dict[object, list[str]]:
        return self._index(_bare_stem)

    def partner(self, path: str, *, is_loose: bool = False) -> str | None:
        """None unless one image fits best. With `is_loose`, the names may differ in words such as `mask`."""
        folder = folder_of(path)
        index, name = (self._by_bare_stem, _bare_stem(path)) if is_loose else (self._by_stem, _stem(path))
        split = split_of_folder(folder)
        for key in ((name, subject_of_folder(folder)), name):
            fitting = [p for p in index.get(key, ()) if not split or split_of_folder(folder_of(p)) in (split, None)]
            if fitting:
                return _nearest(fitting, folder)
        return None

    def named(self, file_name: str, by: str) -> str | None:
        """The image that the annotation file `by` names, by a path that may be another computer's."""
        *steps, name = composed(file_name).replace("\\", "/").split("/")
        fitting = self._by_stem.get(_stem(name), [])
        fitting = [path for path in fitting if composed(path).endswith(name)] or fitting
        for step in reversed(steps):
            fitting = [path for path in fitting if f"/{step}/" in f"/{composed(path)}"] or fitting
        split = split_of_folder(by.removesuffix(".json"))
        if len(fitting) > 1:
            fitting = [path for path in fitting if split_of_folder(folder_of(path)) == split] or fitting
        return _nearest(fitting, folder_of(by)) if fitting else None

    def pair(self, paths: Iterable[str], *, are_masks: bool = False) -> dict[str, str]:
        """The file of each image that has one. Of two for one image, the nearer counts."""
        pairs: dict[str, str] = {}
        for path in paths:
            image = self.partner(path) or (self.partner(path, is_loose=True) if are_masks else None)
            if image:
                rival = pairs.setdefault(image, path)
                pairs[image] = path if rival == path else _nearest([rival, path], folder_of(image)) or rival
        return pairs


def _nearest(paths: Sequence[str], folder: str) -> str | None:
    if len(paths) == 1:
        return paths[0]
    (best, path), (second, _) = sorted(((likeness(folder, folder_of(p)), p) for p in paths), reverse=True)[:2]
    return path if best > second else None
