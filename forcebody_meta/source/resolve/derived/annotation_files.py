"""Reads the files of one entry of `derive.annotations`, and reports what cannot be read or is left out."""

from collections.abc import Iterator
from functools import cache

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import listing
from forcebody_meta.data.infer.partners import folder_of, likeness
from forcebody_meta.formats.annotations.records import Annotated, Classes
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.formats.annotations.yolo import read_classes
from forcebody_meta.formats.recording import Damaged
from forcebody_meta.source.resolve.inventory import is_inside, report_missing
from forcebody_meta.source.specs import AnnotationsSpec
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.paths import tidy

from .rows import Files

_LARGEST_FILE = 2**30  # it is parsed in memory, which takes several times its size


def read_annotations(spec: AnnotationsSpec, paths: list[str], files: Files) -> Iterator[tuple[str, Annotated]]:
    format, classes = ANNOTATION_FORMATS[spec.format], dict(_class_files(spec, files))
    left_out: dict[str, str] = {}  # each with the first file that has it

    @cache
    def classes_for(folder: str) -> Classes:
        return classes[max(classes, key=lambda path: likeness(folder, folder_of(path)))] if classes else Classes()

    for path in paths:
        entry, images = files.store.entry(path), []
        if entry.size > _LARGEST_FILE:
            files.log.add(Finding("limit-exceeded", "It is larger than 1 GiB.", path, fix="Split it by image."))
        elif not files.facts[path].problem:  # the scan has reported that
            try:
                with open_entry(entry) as file:
                    images = format.read(file.read(), classes_for(folder_of(path)))
            except Damaged as error:
                files.log.add(_damaged(path, error))
        for image in images or ([] if format.is_shared else [Annotated()]):
            for part in image.left_out:
                left_out.setdefault(part, path)
            yield path, image
    if left_out:
        message = f"The table leaves out {listing(sorted(left_out), 12)}."
        fix = "They remain in the annotation files."
        files.log.add(Finding("not-supported", message, min(left_out.values()), fix=fix, severity="note"))


def _class_files(spec: AnnotationsSpec, files: Files) -> Iterator[tuple[str, Classes]]:
    for wanted in (wanted for wanted in spec.classes if is_inside(wanted, files.log)):
        path = tidy(wanted)
        if not files.store.contains(path):
            report_missing(wanted, files.facts, files.log)
            continue
        try:
            yield path, read_classes(path, files.store.read_metadata(path))
        except Damaged as error:
            files.log.add(_damaged(path, error))


def _damaged(path: str, error: Damaged) -> Finding:
    return Finding("damaged-file", f"It cannot be read: {error}.", path, fix="Correct it, or exclude it.")
