"""The images that the review page shows with their boxes: those with a faulty one, then some of each class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.objects import IMAGE_PATH, Objects, has_images, object_columns, objects_of
from forcebody_meta.data.pictures.boxes import Box, draw_boxes
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables.table import Table

_MOST_PICTURES = 12
_MOST_FAULTY = 6
_MOST_TABLES = 3
_MOST_BOXES = 100  # in one picture


class Boxed(NamedTuple):
    caption: str
    svg: str
    faulty: int  # of its boxes


def boxed_images(contents: Contents, privacy: PrivacyFilter) -> Iterator[Boxed]:
    tables = [t for _, t in contents.readable() if object_columns(t) and (IMAGE_PATH in t.flat or has_images(t))]
    for table in tables[:_MOST_TABLES]:
        objects = objects_of(table, object_columns(table)[0])
        if objects and np.isfinite(objects.boxes).any():
            yield from _drawn(contents, table, objects, _chosen_rows(objects), privacy).values()


def boxed_rows(
    contents: Contents, table: Table, column: str, rows: list[int], privacy: PrivacyFilter
) -> dict[int, Boxed]:
    """By row, for those whose image can be drawn."""
    objects = objects_of(table, column) if IMAGE_PATH in table.flat or has_images(table) else None
    return _drawn(contents, table, objects, rows, privacy) if objects else {}


def _are_faulty(objects: Objects) -> np.ndarray:
    return objects.lack_area | objects.are_outside | objects.lack_class


def _drawn(
    contents: Contents, table: Table, objects: Objects, rows: list[int], privacy: PrivacyFilter
) -> dict[int, Boxed]:
    is_faulty, is_drawable = _are_faulty(objects), np.isfinite(objects.boxes).all(axis=1)
    pictures, colours = {}, dict[str, str]()
    for row, (cell,) in zip(rows, table.take(rows, ["image" if has_images(table) else IMAGE_PATH]), strict=True):
        in_row = np.flatnonzero((objects.rows == row) & is_drawable)
        drawn = sorted(in_row.tolist(), key=lambda at: is_faulty[at])[-_MOST_BOXES:]  # the faulty ones on top
        boxes = [Box(objects.boxes[at], privacy.text(objects.class_of(at) or "?"), is_faulty[at]) for at in drawn]
        if svg := draw_boxes(_content(contents, cell), boxes, colours):
            caption = cell if isinstance(cell, str) else f"Index {row} of {table.label}"
            if len(in_row) > len(drawn):
                caption += f", with {len(drawn)} of its {len(in_row):,} boxes"
            pictures[row] = Boxed(caption, svg, int(is_faulty[in_row].sum()))
    return pictures


def _content(contents: Contents, cell: str | dict | None) -> bytes:
    """Empty for a missing file, which has its own finding."""
    if not isinstance(cell, str):
        return (cell and cell["bytes"]) or b""
    try:
        return contents.store.read_metadata(cell) if cell in contents.facts else b""
    except Unreadable:
        return b""


def _chosen_rows(objects: Objects) -> list[int]:
    faulty = np.unique(objects.rows[_are_faulty(objects)])[:_MOST_FAULTY]
    of_classes = []
    if objects.classes is not None:
        numbers = objects.classes.dictionary_encode().indices.fill_null(-1).to_numpy()
        of_classes = objects.rows[np.unique(numbers, return_index=True)[1]].tolist()
    spread = objects.rows[np.linspace(0, len(objects.rows) - 1, _MOST_PICTURES).astype(int)]
    return list(dict.fromkeys([*faulty.tolist(), *of_classes, *spread.tolist()]))[:_MOST_PICTURES]
