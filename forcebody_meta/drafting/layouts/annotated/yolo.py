"""YOLO and Darknet: a text file for each image, in `labels/` or beside it, and a file that names the classes."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.text import as_list
from forcebody_meta.data.infer.partners import folder_of, likeness
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.drafting.probes import is_documentation
from forcebody_meta.formats.annotations import yolo
from forcebody_meta.formats.annotations.records import BOX, Classes
from forcebody_meta.formats.recording import Damaged

from .labels import Labels, evenly, families, merged
from .photos import Photos

_NAMES_FILE = re.compile(r"(^|/)(\w*class(es|_?names|_list)?|_?labels?|names)\.txt$|\.(names|labels)$", re.I)
_NO_LABELS = re.compile(r"(^|/)(readme[^/]*|(train|val|valid|test|trainval)\d{0,4}\.txt)$", re.I)
_SPLIT_KEYS = {"train": "train", "val": "validation", "valid": "validation", "test": "test"}
_GREATEST_SHARE = 2  # boxes reach a little beyond their images, but pixels would be far greater
_MOST_SETTINGS_FILES = 200


def find(photos: Photos) -> list[Labels]:
    texts = [p for p in photos.ending_in(".txt") if not _NAMES_FILE.search(p) and not _NO_LABELS.search(p)]
    if not texts or not photos.every_image:
        return []
    groups = []
    for paths in families(texts):
        pairs = photos.images.pair(paths)
        if pairs and photos.mostly(list(pairs.values()), _is_yolo):
            paired = set(pairs.values())
            paths = [path for path in paths if path in paired or _is_orphan(photos, path)]
            name = folder_of(paths[0]).partition("/")[0]
            groups.append(Labels(name=name, format="yolo", paths=paths, images=set(pairs)))
    class_files = dict(_class_files(photos)) if groups else {}
    for group in groups if class_files else ():
        _choose_classes(photos, group, class_files)
    if len(groups) > 1:
        groups.sort(key=lambda group: _has_more_than_boxes(photos, group))
    columns = merged(groups, photos.folder.store)
    for column in columns:
        _add_splits(photos, column)
        if not column.classes:
            message = "No data.yaml, classes.txt or .names file names the classes, so `category` has their numbers."
            fix = "Add such a file, and name it under `classes`."
            column.findings.append(Finding("bad-box", message, column.paths[0], fix=fix))
    return columns


def _is_yolo(content: bytes) -> bool:
    (image,) = yolo.read(content, Classes())
    return all(abs(value) <= _GREATEST_SHARE for item in image.objects or () for value in item[BOX])


def _has_more_than_boxes(photos: Photos, group: Labels) -> bool:
    return photos.mostly(group.paths, lambda content: len(content.strip().partition(b"\n")[0].split()) > 5)


def _is_orphan(photos: Photos, path: str) -> bool:
    """Rather than some other text beside the labels."""
    is_empty = not photos.folder.store.size_of(path)
    return not is_documentation(path) and (is_empty or photos.mostly([path], _is_yolo))


def _choose_classes(photos: Photos, group: Labels, class_files: dict[str, Classes]) -> None:
    """The nearest file for each folder. Of equally near ones, a data.yaml that leads to these images goes first."""
    some = evenly(sorted(group.images))
    leading = {path for path in class_files if any(_reached(entry, some) for _, entry in _split_entries(photos, path))}
    for folder in dict.fromkeys(map(folder_of, group.paths)):
        ranks = {path: (likeness(folder, folder_of(path)), path in leading) for path in class_files}
        best = max(ranks, key=ranks.__getitem__)
        if best in group.classes:
            continue
        group.classes.append(best)
        for rival in (path for path in class_files if ranks[path][0] == ranks[best][0]):
            if class_files[rival].names == class_files[best].names:
                group.accounted.append(rival)
            elif ranks[rival] == ranks[best] or not _is_yaml(rival):
                message = f"It names other classes than {best}, which the draft takes."
                group.findings.append(Finding("bad-box", message, rival, fix="Name the right file under `classes`."))


def _is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def _split_entries(photos: Photos, path: str) -> list[tuple[str, str]]:
    """From `train`, `val` and `test` in a data.yaml. Each is one or several folders, or a list of images."""
    settings = yolo.read_settings(photos.folder.store.read_metadata(path)) if _is_yaml(path) else {}
    return [(split, str(entry)) for key, split in _SPLIT_KEYS.items() for entry in as_list(settings.get(key) or None)]


def _class_files(photos: Photos) -> Iterator[tuple[str, Classes]]:
    """Of two in one folder, a data.yaml goes first."""
    settings = sorted(photos.ending_in(".yaml", ".yml"), key=lambda path: ("data" not in path, len(path)))
    for path in [*settings[:_MOST_SETTINGS_FILES], *filter(_NAMES_FILE.search, photos.folder.paths)]:
        try:
            if (classes := yolo.read_classes(path, photos.folder.store.read_metadata(path))).names:
                yield path, classes
        except (Damaged, Unreadable):
            continue


def _add_splits(photos: Photos, column: Labels) -> None:
    for split, entry in (pair for path in column.classes for pair in _split_entries(photos, path)):
        if not entry.endswith(".txt"):
            column.splits = dict.fromkeys(_reached(entry, photos.images.paths), split) | column.splits
        elif lists := _reached(entry, photos.ending_in(".txt")):
            column.lists[split] = lists[0]


def _reached(entry: str, paths: Sequence[str]) -> list[str]:
    """By the longest end of the entry that fits. Its start is often `../`, or a folder on the author's computer."""
    steps = [step for step in posixpath.normpath(entry.replace("\\", "/")).split("/") if step.strip(".")]
    while steps:
        ending = f"/{'/'.join(steps)}/"
        if reached := [path for path in paths if ending in f"/{path}/"]:
            return reached
        if split_in(steps[0]):  # that split is absent
            break
        del steps[0]
    return []
