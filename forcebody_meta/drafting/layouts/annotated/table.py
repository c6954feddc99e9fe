"""The entries of a source for one table of images and its sets of files."""

from collections.abc import Collection, Mapping
from itertools import dropwhile

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim, identifier, without_empty
from forcebody_meta.data.infer.class_folders import level_names
from forcebody_meta.data.infer.partners import folder_of, split_of_folder, subject_of_folder
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.data.objects import IMAGE_PATH, OBJECTS, UNLISTED, label_column
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.paths import stem

from . import words
from .image_lists import image_lists
from .labels import Labels, home_of
from .photos import Photos

_PLAIN_NAMES = ("", "annotations", "labels", "images", "masks", "mask")
_USUAL_ORDER = {"train": 0, "validation": 1, "test": 2}


class ImageTable:
    def __init__(self, photos: Photos, columns: list[Labels], *, is_alone: bool) -> None:
        self.folder, self.columns = photos.folder, columns
        homes = set().union(*(labels.homes for labels in columns))
        self.images = [path for path in photos.images.paths if home_of(path) in homes]
        if is_alone:
            self.images = sorted([*self.images, *_of_unlabelled_splits(photos.images.paths, self.images)])
        self.findings = [finding for labels in columns for finding in labels.findings]
        self.paths = [*self.images, *(p for labels in columns for p in (*labels.paths, *labels.accounted))]
        self.name = self._free_name(is_alone)
        self.arrays: Json = {}
        self.files: Json = {}
        self._derive: Json = {}
        self._words = dict(words.OF_AN_IMAGE)
        self._taken = {*self._words, "image"}
        splits = self._add_images()
        for labels in columns:
            (self._add_annotations if labels.format else self._add_masks)(labels)
        entry = {
            "derive": self._derive,
            "key": IMAGE_PATH if "lists" in splits else None,
            "splits": splits,
            "columns": {name: OneLine(said) for name, said in self._words.items()},
        }
        self.entry = without_empty(entry)

    def _free_name(self, is_alone: bool) -> str:
        """The dataset's name or, for one of several tables, that of its folder."""
        name = self.folder.name
        if self.images and (not is_alone or "image" in self.folder.taken):
            name = "_".join(subject_of_folder(folder_of(self.images[0]))) or self.images[0].partition("/")[0]
        # The table's file must not take the place of one that is there.
        in_use = {stem(path) for path in self.folder.all_paths if path.endswith(".parquet")}
        names = (name, "images", f"{name}_records")
        in_use |= {*self.folder.taken, "image", "mask"}
        return self.folder.free_name(next((n for n in names if identifier(n) not in in_use), names[-1]))

    def _set_name(self, wanted: str) -> str:
        return self.folder.free_name(f"{self.name}_{wanted}" if wanted in self.folder.taken else wanted)

    def _globs(self, paths: list[str]) -> str | list[str]:
        globs = globs_for(paths, self.folder.all_paths)
        return globs[0] if len(globs) == 1 else globs

    def _by_split(self, paths: list[str], splits: Mapping[str, str | None]) -> str | list[str] | Json:
        if not any(map(splits.get, paths)):
            return self._globs(paths)
        return _in_order({splits.get(p[0]) or UNLISTED: self._globs(p) for p in grouped(paths, splits.get)})

    def _add_images(self) -> Json:
        """Returns the table's `splits`: by the annotation files, the folders, a data.yaml or lists, in that order."""
        stated = {path: split for labels in self.columns for path, split in labels.splits.items()}
        of_files = {stated.get(path) for labels in self.columns for path in labels.paths} - {None}
        of_images: dict[str, str | None] = {path: split_of_folder(folder_of(path)) for path in self.images}
        if len(set(of_images.values())) < 2:
            of_images = {path: stated.get(path) for path in self.images}
        if len(set(of_images.values())) < 2:
            of_images = {}
        splits: Json = {"by": "split"} if of_files or of_images else {}
        if self.images:
            named = next((labels.lists for labels in self.columns if labels.lists), {})
            lists, accounted = image_lists(self.folder, self.images, named, [] if splits else self.findings)
            splits = splits or {key: _in_order(by_split) for key, by_split in lists.items()}
            self.paths += accounted
            self._derive["images"] = self._by_split(self.images, of_images)
            self._add_set(self.arrays, "image", self.images, "The images.", IMAGE_PATH)
        if folders := _folder_columns(self.images):
            self._taken.update(folders)
            self._words |= {name: {"description": "A folder above the image."} for name in folders if name != "label"}
            self._derive["folders"] = folders[0] if len(folders) == 1 else folders
        return splits

    def _add_set(self, section: Json, name: str, paths: list[str], description: str, column: str | None) -> None:
        entry = {"glob": self._globs(paths), "description": description, "row": column and f"{self.name}.{column}"}
        section[self._set_name(name)] = without_empty(entry) | ({"records": False} if section is self.files else {})

    def _column(self, usual: str, labels: Labels) -> str:
        """The usual name for the first, and then that of the folder or the format."""
        if usual not in self._taken:
            return claim(usual, self._taken)
        names = [labels.name, *subject_of_folder(folder_of(labels.paths[0]))[-1:]]
        telling = [identifier(name.lower()) for name in names if name.lower() not in _PLAIN_NAMES]
        return claim(telling[0] if telling else f"{labels.format or 'other'}_{usual}", self._taken)

    def _add_annotations(self, labels: Labels) -> None:
        column, format = self._column("captions" if labels.has_captions else OBJECTS, labels), str(labels.format)
        classes = labels.classes[0] if len(labels.classes) == 1 else labels.classes
        entry = {"format": format, "files": self._by_split(labels.paths, labels.splits), "classes": classes}
        self._derive.setdefault("annotations", {})[column] = without_empty(entry)
        what = "The image's captions." if labels.has_captions else "What is in the image, with an item for each object."
        self._words[column] = {"description": what}
        self._words |= {f"{column}.{key}": said for key, said in (words.OF_AN_OBJECT | words.BY_FORMAT[format]).items()}
        path_column = None if ANNOTATION_FORMATS[format].is_shared else label_column(column)
        if path_column:
            self._words[path_column] = {"description": f"The file that `{column}` comes from."}
        else:
            self._words |= words.OF_A_COCO_IMAGE
        self._add_set(self.files, f"{column}_files", labels.paths, f"The {format.upper()} files.", path_column)

    def _add_masks(self, labels: Labels) -> None:
        name = self._column("mask", labels)
        column = claim(f"{name}_path", self._taken)
        self._derive.setdefault("masks", {})[column] = self._globs(labels.paths)
        self._add_set(self.arrays, name, labels.paths, "The masks.", column)
        self._words[column] = {"description": "The mask's path."}
        if _splits_of(self.images) - _splits_of(labels.images):  # as where the masks of `test` are withheld
            self.arrays[next(reversed(self.arrays))]["optional"] = True


def _splits_of(images: Collection[str]) -> set[str | None]:
    return set(map(split_of_folder, set(map(folder_of, images))))


def _of_unlabelled_splits(every: Collection[str], labelled: list[str]) -> list[str]:
    """Such as test/1.png beside train/image/1.png and train/label/1.png."""
    splits, subjects = _splits_of(labelled), {subject_of_folder(folder_of(path)) for path in labelled}
    if None in splits:
        return []
    others = (path for path in every if split_of_folder(folder_of(path)) not in (None, *splits))
    return [path for path in others if subject_of_folder(folder_of(path)) in subjects]


def _in_order(by_split: Json) -> Json:
    return dict(sorted(by_split.items(), key=lambda pair: _USUAL_ORDER.get(pair[0], len(_USUAL_ORDER))))


def _folder_columns(images: Collection[str]) -> list[str]:
    """For the last folders, from the first that varies. `datasets` gave the very last as `label`."""
    subjects = list({subject_of_folder(folder_of(path)) for path in images})
    depth = min(map(len, subjects), default=0)
    levels = [[steps[at] for steps in subjects] for at in range(-depth, 0)]
    levels = list(dropwhile(lambda names: len(set(names)) == 1, levels))
    if not levels or not 1 < len(set(levels[-1])) <= len(images) // 2:  # a folder for each image is no class
        return []
    taken: set[str] = set()
    return [claim(name, taken) for name in level_names(levels)]
