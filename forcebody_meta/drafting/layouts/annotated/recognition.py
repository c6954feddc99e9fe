"""Puts together what the four layouts find. A folder often has several of them for the same images."""

import re
from collections.abc import Callable
from operator import attrgetter

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import counted, in_words, without_empty
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.drafting.layouts.base import Claim, Folder
from forcebody_meta.formats.datasets_view import is_metadata

from . import coco, voc, yolo
from .labels import Labels
from .photos import Photos
from .table import ImageTable

FINDERS: dict[str, Callable[[Photos], list[Labels]]] = {
    "coco": coco.find,
    "voc": voc.find,
    "yolo": yolo.find,
    "masks": attrgetter("masks"),
}
_PATH_COLUMN = re.compile(r"(mask|seg|label|image|img)\w*(path|file)|file_?name|^masks?$", re.I)
_MOST_TABLES = 20


def recognise(layout: str, folder: Folder) -> Claim | None:
    photos = Photos(folder, trusts_names=folder.is_named and layout == "masks")
    columns = FINDERS[layout](photos)
    if not columns or (not folder.is_named and _has_a_table_already(layout, photos)):
        return None
    others = [labels for name, find in FINDERS.items() if name != layout for labels in find(photos)]
    homes = set().union(*(labels.homes for labels in columns))
    if not homes and not folder.is_named and any(labels.images for labels in others):
        return None  # a later layout has the images
    columns += [labels for labels in others if labels.homes & homes]
    by_images = _by_images(columns)
    tables = [ImageTable(photos, same, is_alone=len(by_images) == 1) for same in by_images]
    source: Json = {
        "tables": {table.name: table.entry for table in tables},
        "arrays": {name: entry for table in tables for name, entry in table.arrays.items()},
        "files": {name: entry for table in tables for name, entry in table.files.items()},
        "card": {} if "task_categories" in folder.card else without_empty({"task_categories": _tasks(columns)}),
    }
    return Claim(
        evidence=_evidence(sum(len(table.images) for table in tables), columns),
        source=source,
        paths=list(dict.fromkeys(path for table in tables for path in table.paths)),
        findings=[finding for table in tables for finding in table.findings],
    )


def _has_a_table_already(layout: str, photos: Photos) -> bool:
    """`datasets` gives the rows of a metadata.csv, and must go on doing so. A table of masks is the dataset, too."""
    tables = photos.ending_in(".csv", ".tsv", ".jsonl", ".parquet")
    probes = photos.folder.probes(tables[:_MOST_TABLES]) if layout == "masks" else []
    return any(map(is_metadata, tables)) or any(_PATH_COLUMN.search(name) for probe in probes for name in probe.names)


def _by_images(columns: list[Labels]) -> list[list[Labels]]:
    """The columns of each table. Those whose images lie in the same folders go together."""
    tables: list[list[Labels]] = []
    for labels in columns:
        joined = [t for t in tables if any(labels.homes & other.homes for other in t)]
        if not labels.homes:
            joined = tables[:1]
        if not joined:
            tables.append([labels])
            continue
        for table in joined[1:]:
            joined[0] += table
            tables.remove(table)
        joined[0].append(labels)
    return tables


def _tasks(columns: list[Labels]) -> list[str]:
    def task(labels: Labels) -> str:
        if labels.has_captions:
            return "image-to-text"
        return "object-detection" if labels.format else "image-segmentation"

    return list(dict.fromkeys(map(task, columns)))


def _evidence(images: int, columns: list[Labels]) -> str:
    files = in_words(
        counted(sum(len(labels.paths) for labels in same), f"{format.upper()} file" if format else "mask")
        for same in grouped(columns, attrgetter("format"))
        for format in [same[0].format]
    )
    return f"{counted(images, 'image')} with {files}" if images else f"{files}, whose images are absent"
