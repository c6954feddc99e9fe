"""`derive.images`, `annotations` and `masks`: a row for each image, with what is known to be in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.infer.partners import Images, folder_of, subject_of_folder
from forcebody_meta.data.objects import BOX_FORM, IMAGE_NAME, IMAGE_PATH, UNLISTED, label_column
from forcebody_meta.formats.annotations.records import Annotated, move_objects
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.source.specs import AnnotationsSpec, DeriveSpec, Globs
from forcebody_meta.storage.paths import matching

from .annotation_files import read_annotations
from .image_frames import Frame, frames_of
from .object_columns import objects_array, plain_array
from .rows import Files, Rows

_SPLIT = "split"
_FIRST_COLUMNS = (IMAGE_PATH, IMAGE_NAME, _SPLIT, "width", "height")
_ATTRIBUTE = "images."  # keeps an image's other keys apart from our columns
_ORIGIN = "\0origin"  # no column: the file that findings cite
_SEE_TO_SIZES = "See whether they were resized."

Record = dict[str, Any]


def rows_of_images(recipe: DeriveSpec, files: Files) -> Rows | None:
    images = _matched(recipe.images, files)
    labels = {column: _matched(spec.files, files) for column, spec in recipe.annotations.items()}
    masks = {column: _matched(globs, files) for column, globs in recipe.masks.items()}
    if (recipe.images and not images) or not all([*labels.values(), *masks.values()]):
        return None
    if not images and (masks or any(ANNOTATION_FORMATS[s.format].is_relative for s in recipe.annotations.values())):
        files.log.report("missing-key", "These annotations or masks need `derive.images`.", None, "Give a pattern.")
        return None
    builder = _Builder(images, files)
    for column, spec in recipe.annotations.items():
        builder.add_annotations(column, spec, labels[column])
    for column, paths in masks.items():
        builder.add_masks(column, paths)
    return builder.rows(recipe)


def _matched(globs: Globs, files: Files) -> dict[str, str | None]:
    """The split of each file, or None where the patterns are not given by split."""
    by_split = globs.items() if isinstance(globs, dict) else [(None, globs)]
    paths = {path: split for split, patterns in by_split for path in matching(patterns, files.facts)}
    if globs and not paths:
        first = next((pattern for _, patterns in by_split for pattern in patterns), "")
        files.log.report("empty-pattern", f"`{first}` matches no file.", first)
    return dict(sorted(paths.items()))


class _Builder:
    def __init__(self, splits: dict[str, str | None], files: Files) -> None:
        self.files, self.splits = files, splits
        self.images, self.frames = Images(list(splits)), frames_of(list(splits), files)
        self.records: dict[str, list[Record]] = {path: [] for path in splits}  # one for each split that has the image
        self.attributes: dict[str, None] = {}
        self.with_captions: set[str] = set()

    def _record(self, name: str, split: str | None, unfilled: str) -> Record:
        """A file that is annotated twice over gets two rows, so that neither is lost."""
        records = self.records.setdefault(name, [])
        for record in records:
            if split in (None, record[_SPLIT]) and unfilled not in record:
                return record
        record = {_SPLIT: split or self.splits.get(name), _ORIGIN: name}
        if name in self.splits:
            record[IMAGE_PATH] = name
            if frame := self.frames.get(name):
                record["width"], record["height"] = frame.upright
        records.append(record)
        return record

    def add_annotations(self, column: str, spec: AnnotationsSpec, splits: dict[str, str | None]) -> None:
        format, resized = ANNOTATION_FORMATS[spec.format], []
        for path, image, said in self._with_images(spec, list(splits)):
            record = self._record(image or said.file_name or f"{path}#{len(self.records)}", splits[path], column)
            frame = self.frames.get(image or "")
            if not image:
                record[IMAGE_NAME], record[_ORIGIN] = said.file_name or None, path
            if not frame and said.size:
                record["width"], record["height"] = said.size
            if not format.is_shared:
                record[label_column(column)] = path
            if format.is_relative:
                said.objects = said.objects if frame else None  # the damaged image has its own finding
            elif frame and not _fit(said, frame):
                resized.append(image)
            record[column] = said.objects if said.captions is None else said.captions
            if said.captions is not None:
                self.with_captions.add(column)
            for key, value in said.attributes.items():
                self.attributes[key] = None
                record.setdefault(_ATTRIBUTE + key, value)
        if resized:
            message = (
                f"The annotations of {counted(len(resized), 'image')} state another size than the image has, "
                f"so their boxes may be misplaced: {listing(resized, 3)}."
            )
            self.files.log.add(Finding("doubtful-file", message, resized[0], fix=_SEE_TO_SIZES))

    def _with_images(self, spec: AnnotationsSpec, paths: list[str]) -> Iterator[tuple[str, str | None, Annotated]]:
        """A label file without its image gets no row where there are images. The rule `bad-box` names it."""
        is_shared = ANNOTATION_FORMATS[spec.format].is_shared
        pairs = {} if is_shared else self.images.pair(paths)
        image_of = {path: image for image, path in pairs.items()}
        for path, said in read_annotations(spec, paths, self.files):
            image = image_of.get(path) or (self.images.named(said.file_name, path) if said.file_name else None)
            if is_shared or not self.splits or (image and pairs.setdefault(image, path) == path):
                yield path, image, said

    def add_masks(self, column: str, splits: dict[str, str | None]) -> None:
        pairs = self.images.pair(splits, are_masks=True)
        for image, mask in pairs.items():
            for record in self.records[image] or [self._record(image, splits[mask], column)]:
                record[column] = mask
        frames = frames_of(list(pairs.values()), self.files)
        both = ((mask, frames.get(mask), self.frames.get(image)) for image, mask in pairs.items())
        if misfits := [path for path, a, b in both if a and b and a.upright not in (b.stored, b.upright)]:
            message = f"The image has another size than its mask in {len(misfits):,} of {counted(len(pairs), 'pair')}: "
            finding = Finding("doubtful-file", f"{message}{listing(misfits, 3)}.", misfits[0], fix=_SEE_TO_SIZES)
            self.files.log.add(finding)
        for mask in sorted(splits.keys() - pairs.values()):
            self._record(mask, splits[mask], column)[column] = mask

    def rows(self, recipe: DeriveSpec) -> Rows:
        records = [r for name, known in list(self.records.items()) for r in known or [self._record(name, None, "")]]
        filled = {name for record in records for name in _FIRST_COLUMNS if record.get(name) is not None}
        rows = Rows(records, [name for name in _FIRST_COLUMNS if name in filled], [], metadata=BOX_FORM)
        if _SPLIT in filled:
            rows.add(_SPLIT, [split or UNLISTED for split in rows.column(_SPLIT)])
        rows.origins = [(record[_ORIGIN], None) for record in records]
        for at, column in enumerate(recipe.folders, -len(recipe.folders)):
            subjects = (subject_of_folder(folder_of(path or "")) for path in rows.column(IMAGE_PATH))
            rows.add(column, [steps[at] if len(steps) >= -at else None for steps in subjects], pa.string())
        for column, spec in recipe.annotations.items():
            format, values = ANNOTATION_FORMATS[spec.format], rows.column(column)
            if format.omits_empty:
                values = [record.get(column, []) for record in records]
            sizes = np.array([rows.column("width"), rows.column("height")], float).T if format.is_relative else None
            array = plain_array(values) if column in self.with_captions else objects_array(values, sizes)
            rows.add_array(column, array)
            if not format.is_shared:
                rows.add(label_column(column), rows.column(label_column(column)), pa.string())
        for column in recipe.masks:
            rows.add(column, rows.column(column), pa.string())
        for key in self.attributes:
            values = rows.column(_ATTRIBUTE + key)
            rows.add_array(f"image_{key}" if key in rows.names else key, plain_array(values))
        return rows


def _fit(said: Annotated, frame: Frame) -> bool:
    """Brings its coordinates into the pixels of the upright image. False if it describes an image of another size."""
    if said.size == frame.stored != frame.upright:
        move_objects(said.objects or [], frame.turned)
        return not any("rle" in item for item in said.objects or ())
    return said.size in (None, frame.upright)
