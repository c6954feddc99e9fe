"""COCO: a JSON file of images and their annotations, often one for each split and kind of annotation."""

import re
from collections import Counter

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.infer.partners import folder_of, split_of_folder
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.formats.annotations import coco
from forcebody_meta.formats.annotations.records import Annotated, Classes
from forcebody_meta.formats.recording import Damaged
from forcebody_meta.storage.paths import stem

from .labels import Labels, without_splits
from .photos import Photos

_LIST_KEY = re.compile(rb'"(images|annotations|categories|licenses)"\s*:\s*\[')
_HEAD_BYTES = 16_384
_LARGEST_FILE = 2**30
_MOST_IN_A_FOLDER = 50  # more are a file for each item
_KINDS = ("instances", "panoptic", "keypoints", "stuff")  # the first that is there becomes `objects`


def find(photos: Photos) -> list[Labels]:
    candidates = photos.ending_in(".json")
    crowding = Counter(map(folder_of, candidates))
    files = [_labels(photos, path) for path in candidates if crowding[folder_of(path)] <= _MOST_IN_A_FOLDER]
    columns: list[Labels] = []
    # Files of splits go first, as one for the whole set often lies beside them.
    for file in sorted(filter(None, files), key=lambda file: (_rank(file.name), not file.splits)):
        column = next((column for column in columns if _continues(column, file)), None)
        if column:
            column.paths += file.paths
            column.images |= file.images
            column.splits |= file.splits
        else:
            columns.append(file)
    if columns and len(list(grouped(columns[0].paths, columns[0].splits.get))) == 1 and columns[0].images:
        for column in columns:  # with one split, the images' folders say as much
            column.splits = column.splits if len(set(column.splits.values())) > 1 else {}
    return sorted(columns, key=lambda column: (not column.images, column.has_captions))


def _rank(name: str) -> int:
    return next((rank for rank, kind in enumerate(_KINDS) if kind in name), 0)


def _continues(column: Labels, file: Labels) -> bool:
    """As another split of the same kind, or with other images."""
    if column.has_captions != file.has_captions or _rank(column.name) != _rank(file.name):
        return False
    is_new_split = bool(file.splits and column.splits) and set(file.splits.values()).isdisjoint(column.splits.values())
    has_new_images = bool(file.images) and file.images.isdisjoint(column.images)
    return is_new_split or has_new_images


def _labels(photos: Photos, path: str) -> Labels | None:
    said = _read(photos, path)
    if not said:
        return None
    images = {photos.images.named(image.file_name, path) for image in said if image.file_name}
    split = split_of_folder(path.removesuffix(".json"))
    return Labels(
        name=without_splits(stem(path)).strip("_-. "),
        format="coco",
        paths=[path],
        images=set(filter(None, images)),
        splits={path: split} if split else {},
        has_captions=said[0].captions is not None,
    )


def _read(photos: Photos, path: str) -> list[Annotated]:
    store = photos.folder.store
    try:
        with store.open(path) as file:
            head = file.read(_HEAD_BYTES)
            is_likely = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and _LIST_KEY.search(head)
            if not is_likely or store.size_of(path) > _LARGEST_FILE:
                return []
            return coco.read(head + file.read(), Classes())
    except (Damaged, Unreadable):
        return []  # the general inference makes tables of its lists
