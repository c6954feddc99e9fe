"""Makes one table of images from what `coco`, `voc`, `yolo` and `masks` find. A folder often has several of them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim, counted, identifier, in_words, without_empty
from forcebody_meta.data.infer.partners import folder_of, split_of_folder, subject_of_folder
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.data.objects import IMAGE_PATH, OBJECTS, UNLISTED, label_column
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.formats.annotations.records import BOX, CATEGORY
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.formats.datasets_view import is_metadata
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.paths import stem

from . import coco, masks, voc, yolo
from .base import Claim, Folder
from .image_lists import image_lists
from .photos import Labels, Photos, without_splits

FINDERS: dict[str, Callable[[Photos], list[Labels]]] = {
    "coco": coco.find,
    "voc": voc.find,
    "yolo": yolo.find,
    "masks": masks.find,
}
_BOX_WORDS = "x and y of the top left corner, width and height, in the upright image."
_ORIGINS = {"voc": " From VOC's corners: xmin, ymin, xmax - xmin, ymax - ymin."}


def recognise(layout: str, folder: Folder) -> Claim | None:
    photos = Photos(folder)
    columns = FINDERS[layout](photos)
    if not columns:
        return None
    if not folder.is_named and _has_a_table_already(layout, photos):
        return None
    others = [labels for name, find in FINDERS.items() if name != layout for labels in find(photos)]
    described = set().union(*(labels.images for labels in columns))
    if not described and not folder.is_named and any(labels.images for labels in others):
        return None  # a later layout has the images
    columns += [labels for labels in others if labels.images & described]
    return _Draft(photos, columns).claim()


def _has_a_table_already(layout: str, photos: Photos) -> bool:
    """`datasets` gives the rows of a metadata.csv, and must go on doing so."""
    if layout == "masks" and masks.is_listed_in_a_table(photos):
        return True
    return any(map(is_metadata, photos.ending_in(".csv", ".jsonl", ".parquet")))


class _Draft:
    def __init__(self, photos: Photos, columns: list[Labels]) -> None:
        self.folder, self.columns = photos.folder, columns
        homes = {without_splits(folder_of(path)) for labels in columns for path in labels.images}
        self.images = [path for path in photos.images.paths if without_splits(folder_of(path)) in homes]
        self.findings = [finding for labels in columns for finding in labels.findings]
        self.paths = [*self.images, *(path for labels in columns for path in (*labels.paths, *labels.classes))]
        # The table's file must not take the place of one that is there.
        in_use = {stem(path) for path in self.folder.all_paths if path.endswith(".parquet")}
        is_free = identifier(self.folder.name) not in {*in_use, "image", "mask"}
        self.name = self.folder.free_name(self.folder.name if is_free else f"{self.folder.name}_records")
        self.derive: Json = {}
        self.words: Json = {}
        self.arrays: Json = {}
        self.files: Json = {}
        self.taken = {IMAGE_PATH, "split", "width", "height", "label", "image"}

    def claim(self) -> Claim:
        splits = self._add_images()
        for labels in self.columns:
            (self._add_annotations if labels.format else self._add_masks)(labels)
        table = {
            "derive": self.derive,
            "key": IMAGE_PATH if "lists" in splits else None,
            "splits": splits,
            "columns": {name: OneLine(entry) for name, entry in self.words.items()},
        }
        parts = [counted(len(c.paths), f"{c.format.upper()} file" if c.format else "mask") for c in self.columns]
        return Claim(
            evidence=f"{counted(len(self.images), 'image')} with {in_words(parts)}",
            source={"tables": {self.name: without_empty(table)}, "arrays": self.arrays, "files": self.files},
            paths=list(dict.fromkeys(self.paths)),
            findings=self.findings,
        )

    def _globs(self, paths: list[str]) -> str | list[str]:
        globs = globs_for(paths, self.folder.all_paths)
        return globs[0] if len(globs) == 1 else globs

    def _by_split(self, paths: list[str], splits: Mapping[str, str | None]) -> str | list[str] | Json:
        if not any(map(splits.get, paths)):
            return self._globs(paths)
        return {splits.get(part[0]) or UNLISTED: self._globs(part) for part in grouped(paths, splits.get)}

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
            splits = splits or lists
            self.paths += accounted
            self.derive["images"] = self._by_split(self.images, of_images)
            entry = {"glob": self._globs(self.images), "row": f"{self.name}.{IMAGE_PATH}"}
            self.arrays[self.folder.free_name("image")] = entry
            self.words[IMAGE_PATH] = {"description": "The image's path."}
            for side in ("width", "height"):
                self.words[side] = {"description": f"The {side} of the upright image.", "unit": "pixel"}
        if _have_class_folders(self.images):
            self.derive["folders"] = "label"
            self.words["label"] = {"description": "The name of the image's folder."}
        if splits:
            self.words["split"] = {"description": "The split."}
        return splits

    def _column(self, usual: str, labels: Labels) -> str:
        """The usual name for the first, and then that of the folder or the format."""
        if usual not in self.taken:
            return claim(usual, self.taken)
        name = identifier(labels.name.lower() or str(labels.format))
        is_telling = name not in ("annotations", "labels", "images", "masks")
        return claim(name if is_telling else f"{labels.format or 'other'}_{usual}", self.taken)

    def _add_annotations(self, labels: Labels) -> None:
        column, format = self._column("captions" if labels.has_captions else OBJECTS, labels), str(labels.format)
        classes = labels.classes[0] if len(labels.classes) == 1 else labels.classes
        entry = {"format": format, "files": self._by_split(labels.paths, labels.splits), "classes": classes}
        self.derive.setdefault("annotations", {})[column] = without_empty(entry)
        if labels.has_captions:
            self.words[column] = {"description": "The image's captions."}
        else:
            self.words[column] = {"description": "What is in the image, as lists with an item for each object."}
            self.words[f"{column}.{BOX}"] = {"description": _BOX_WORDS + _ORIGINS.get(format, ""), "unit": "pixel"}
            self.words[f"{column}.{CATEGORY}"] = {"description": "The name of the class."}
        files = {"glob": self._globs(labels.paths), "description": f"The {format.upper()} files.", "records": False}
        if not ANNOTATION_FORMATS[format].is_shared:
            files["row"] = f"{self.name}.{label_column(column)}"
            self.words[label_column(column)] = {"description": f"The file that `{column}` comes from."}
        self.files[self.folder.free_name(f"{column}_files")] = files

    def _add_masks(self, labels: Labels) -> None:
        name = self.folder.free_name(self._column("mask", labels))
        column = claim(f"{name}_path", self.taken)
        self.derive.setdefault("masks", {})[column] = self._globs(labels.paths)
        self.arrays[name] = {"glob": self._globs(labels.paths), "row": f"{self.name}.{column}"}
        self.words[column] = {"description": "The mask's path."}


def _have_class_folders(images: Collection[str]) -> bool:
    """`datasets` gave such folders as `label`. A folder for each image is no class."""
    folders = Counter(subject_of_folder(folder_of(path))[-1:] for path in images)
    return 1 < len(folders) <= len(images) // 2 and () not in folders
