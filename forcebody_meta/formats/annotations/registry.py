"""The formats of annotation files, by the names that `derive.annotations` takes."""

from collections.abc import Callable
from typing import NamedTuple

from . import coco, voc, yolo
from .records import Annotated, Classes


class AnnotationFormat(NamedTuple):
    read: Callable[[bytes, Classes], list[Annotated]]  # raises Damaged
    is_shared: bool = False  # one file serves many images
    is_relative: bool = False  # its coordinates are shares of the upright image's size
    omits_empty: bool = False  # an image without a file has no objects, rather than unknown ones
    shorten: Callable[[bytes, Callable[[str], bool]], bytes] | None = None  # to the images whose names pass


ANNOTATION_FORMATS = {
    "coco": AnnotationFormat(coco.read, is_shared=True, shorten=coco.shorten),
    "voc": AnnotationFormat(voc.read),
    "yolo": AnnotationFormat(yolo.read, is_relative=True, omits_empty=True),
}
