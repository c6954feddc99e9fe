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
    label_column,
    object_columns,
    objects_of,
    ties_annotations,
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
            if label_column(name) in table.flat and ties_annotations(table, label_column(name)):
                yield from _labels_without_images(contents, record_set.name, name)
                yield from _images_without_labels(contents, record_set.name, name)
        if IMAGE_PATH in table.flat and ties_annotations(table, IMAGE_PATH):
            yield from _absent_images(contents, record_set.name)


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
    for at, paths in zip(first, table.take(objects.rows[first], naming), strict=True):
        place = next(filter(None, paths), None) or f"index {objects.rows[at]}"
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
        examples=[path for (path,) in table.take(rows[:_EXAMPLES], [IMAGE_PATH])] if len(rows) else [],
        severity="note",
        fix="Add the files, unless these are backgrounds or test images.",
    )


def _absent_images(contents: Contents, record_set: str) -> Iterator[Finding]:
    table = contents.tables[record_set]
    rows = np.flatnonzero(queries.mask(table, IMAGE_PATH, missing_in))
    yield from cause(
        contents,
        "bad-box",
        [Affected.of_rows(record_set, rows, [IMAGE_NAME])],
        total=table.rows,
        noun="image",
        says=("is annotated, but absent.", "are annotated, but absent."),
        fix="Add the images, or remove their annotations.",
    )
