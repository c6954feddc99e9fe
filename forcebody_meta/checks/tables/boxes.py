"""Boxes that no detector could learn from, and annotations that have lost their image."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.objects import (
    IMAGE_NAME,
    IMAGE_PATH,
    Objects,
    is_of_images,
    label_column,
    object_columns,
    objects_of,
)
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import missing_in
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.table import Table

_EXAMPLES = 3


@dataclass(frozen=True)
class _Column:
    contents: Contents
    record_set: str
    name: str
    objects: Objects

    @property
    def table(self) -> Table:
        return self.contents.tables[self.record_set]


@rule("bad-box", sees=Contents)
def bad_boxes(contents: Contents) -> Results:
    for record_set, table in contents.readable():
        for name in object_columns(table):
            if objects := objects_of(table, name):
                yield from _of_objects(_Column(contents, record_set.name, name, objects))
                yield Examined(len(objects.rows), "object")
            if label_column(name) in table.flat and is_of_images(table):
                yield from _labels_without_images(contents, record_set.name, name)
                yield from _images_without_labels(contents, record_set.name, name)
        if IMAGE_PATH in table.flat and is_of_images(table):
            yield from _absent_images(contents, record_set.name)


def images_without_masks(contents: Contents) -> Results:
    """It is usual that a whole split has no masks, or that only a few of the images have."""
    for file_set in contents.release.array_sets:
        row = file_set.row
        table = contents.tables.get(file_set.row.table) if file_set.row else None
        if not row or not table or not is_of_images(table) or row.column not in table.flat.keys() - {IMAGE_PATH}:
            continue
        lacks = queries.mask(table, row.column, missing_in) & ~queries.mask(table, IMAGE_PATH, missing_in)
        by = contents.release.tables[row.table].splits.by
        splits = queries.matches(table, by, table, with_missing=True) if by else np.zeros(table.rows, int)
        is_by_design = all(lacks[splits == split].mean() > 0.5 for split in np.unique(splits[lacks]))
        yield from cause(
            contents,
            "missing-partner",
            [Affected.of_rows(row.table, np.flatnonzero(lacks), [IMAGE_PATH])],
            total=table.rows,
            noun="image",
            says=(f"has no `{file_set.name}`.", f"have no `{file_set.name}`."),
            examples=_first(table, np.flatnonzero(lacks), [IMAGE_PATH]),
            field=row.column,
            severity="note" if is_by_design else "",
        )


def _first(table: Table, rows: np.ndarray, names: list[str]) -> list[str]:
    """The first of these columns that each of a few rows has."""
    privacy, rows = PrivacyFilter([table]), rows[:_EXAMPLES]
    cells = table.take(rows, names)
    places = (next(filter(None, paths), f"index {row}") for row, paths in zip(rows, cells, strict=True))
    return [privacy.text(str(place)) for place in places]


def _of_objects(column: _Column) -> Iterator[Finding]:
    objects = column.objects
    yield from _finding(column, objects.lack_area, ("has no area.", "have no area."), "Correct or remove them.")
    yield from _finding(
        column,
        objects.are_outside,
        ("reaches outside its image.", "reach outside their images."),
        "Clip them, or see whether the images were resized.",
    )
    yield from _finding(
        column,
        objects.lack_class,
        ("is of a class that has no name.", "are of a class that has no name."),
        "Add the class to the names, or correct its number.",
    )


def _finding(column: _Column, is_bad: np.ndarray, says: tuple[str, str], fix: str) -> Iterator[Finding]:
    """It lies in the label file of the first box, where the table names that, since that is the file to correct."""
    objects, table, bad = column.objects, column.table, np.flatnonzero(is_bad)
    if not len(bad):
        return
    naming = [name for name in (label_column(column.name), IMAGE_PATH, IMAGE_NAME) if name in table.flat]
    rows = np.unique(objects.rows[bad])
    privacy, first = PrivacyFilter([table]), bad[:_EXAMPLES]
    examples = []
    for at, place in zip(first, _first(table, objects.rows[first], naming), strict=True):
        numbers = ", ".join(f"{value:g}" for value in objects.given[at].round(2))
        examples.append(privacy.text(f"{place}: {objects.class_of(at) or 'a box'} at [{numbers}]"))
    findings = cause(
        column.contents,
        "bad-box",
        [Affected.of_rows(column.record_set, rows, [column.name, *naming[:1]])],
        count=len(bad),
        total=len(objects.rows),
        noun="object",
        says=says,
        assumed=objects.assumed,
        examples=examples,
        fix=fix,
    )
    labels = [path for (path,) in table.take(rows, naming[:1]) if path] if label_column(column.name) in naming else []
    for finding in findings:
        yield replace(finding, file=labels[0], line=None, also=tuple(labels[1:])) if labels else finding


def _labels_without_images(contents: Contents, record_set: str, column: str) -> Iterator[Finding]:
    for file_set in contents.release.file_sets:
        if file_set.row and (file_set.row.table, file_set.row.column) == (record_set, label_column(column)):
            members = contents.members[file_set.id]
            tied = files_of_rows(contents.tables[record_set], file_set.row.column, members)
            lost = [members[at] for at in np.setdiff1d(np.arange(len(members)), tied).tolist()]
            yield from cause(
                contents,
                "bad-box",
                [Affected.of_files(lost)],
                total=len(members),
                noun="label file",
                says=("has no image, and so no row.", "have no image, and so no row."),
                fix="Add the images, or remove these files.",
            )


def _images_without_labels(contents: Contents, record_set: str, column: str) -> Iterator[Finding]:
    """Only a note, as backgrounds and test images often have none."""
    table = contents.tables[record_set]
    rows = np.flatnonzero(queries.mask(table, label_column(column), missing_in))
    yield from cause(
        contents,
        "bad-box",
        [Affected.of_rows(record_set, rows, [IMAGE_PATH])],
        total=table.rows,
        noun="image",
        says=(f"has no label file for `{column}`.", f"have no label file for `{column}`."),
        examples=_first(table, rows, [IMAGE_PATH]),
        severity="note",
        fix="Add the files, unless these are backgrounds or test images.",
    )


def _absent_images(contents: Contents, record_set: str) -> Iterator[Finding]:
    table = contents.tables[record_set]
    rows = np.flatnonzero(queries.mask(table, IMAGE_PATH, missing_in))
    naming = [name for name in table.flat if name == IMAGE_NAME or (name.endswith("_path") and name != IMAGE_PATH)]
    yield from cause(
        contents,
        "bad-box",
        [Affected.of_rows(record_set, rows, naming)],
        examples=_first(table, rows, naming),
        total=table.rows,
        noun="image",
        says=("is annotated, but absent.", "are annotated, but absent."),
        fix="Add the images, or remove their annotations and masks.",
    )
