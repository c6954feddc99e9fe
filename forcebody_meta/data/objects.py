"""The boxes of a table that has `objects` as the Hub has them: a struct of lists, or a list of structs."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.formats.annotations.records import BOX, CATEGORY

from .tables.columns import Column, is_list
from .tables.table import Table

OBJECTS = "objects"
IMAGE_PATH = "image_path"
IMAGE_NAME = "image_name"  # as the annotations give it, for an image that is absent
ANNOTATION_PATH = "annotation_path"
UNLISTED = "unlisted"  # the split of images that no other has
BOX_FORM = {b"bbox": b"xywh"}  # in the metadata of a Parquet file
SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height

_EXIF_ORIENTATION = 0x0112
_CLASS_KEYS = (CATEGORY, "label", "categories")
_SLACK = 1.0  # pixels: VOC counts from 1, and YOLO's shares are rounded
_GREATEST_SHARE = 1.5  # a table with no greater number gives shares of the image, in a form that it does not state
_FEWEST_THAT_FIT = 0.9  # of the boxes, for a form to be taken as the table's


@dataclass(frozen=True, kw_only=True)
class Objects:
    """Those of all rows, end to end. Each array has an entry for each object."""

    rows: np.ndarray
    given: np.ndarray  # four numbers as the table has them; NaN for an object without a box
    boxes: np.ndarray  # x, y, width and height in pixels; NaN where the table's form is not evident
    has_box: np.ndarray
    sizes: np.ndarray  # of its image; NaN where unknown
    classes: Any  # an Arrow array, or None unless there is one for each object
    class_names: list[str]  # where the classes are numbers
    assumed: str = ""  # the form of the boxes, where only their numbers tell it

    @property
    def lack_area(self) -> np.ndarray:
        """In every usual form, the last two numbers are positive."""
        extent = np.where(np.isnan(self.boxes), self.given, self.boxes)[:, 2:]
        return self.has_box & ~((extent > 0).all(axis=1) & np.isfinite(self.given).all(axis=1))

    @property
    def are_outside(self) -> np.ndarray:
        return ~self.lack_area & _are_outside(self.boxes, self.sizes)

    @property
    def lack_class(self) -> np.ndarray:
        if self.classes is None:
            return np.zeros(len(self.rows), bool)
        if self.class_names:
            numbers = self.classes.cast(pa.int64()).fill_null(-1).to_numpy()
            return (numbers < 0) | (numbers >= len(self.class_names))
        return self.classes.is_null().to_numpy(zero_copy_only=False)

    def class_of(self, at: int) -> str:
        value: Any = None if self.classes is None else self.classes[int(at)].as_py()
        if self.class_names and value in range(len(self.class_names)):
            return self.class_names[value]
        return "" if value is None else str(value)


def is_box(column: Column) -> bool:
    """For a part of a struct."""
    return column.key == BOX and column.type in ("float", "integer") and column.depth > 0


def object_columns(table: Table) -> list[str]:
    return [
        name
        for name, column in table.columns.items()
        if any(is_box(part) and column.depth + part.depth == 2 for part in column.parts)
    ]


def label_column(objects: str) -> str:
    """The column with the path of the file that a row's objects come from."""
    return ANNOTATION_PATH if objects == OBJECTS else f"{objects}_path"


def names_label_files(table: Table, column: str) -> bool:
    """Whether it names label files. One without an image then has no row."""
    return is_of_images(table) and column in map(label_column, object_columns(table))


def objects_of(table: Table, column: str) -> Objects | None:
    """None if it has none, or if most of its boxes are no four numbers, as those in space are not."""
    if not table.rows:
        return None
    parts = [_of_batch(table.columns[column], batch.column(0), start) for start, batch in table.numbered([column])]
    rows, given, lengths = (np.concatenate([part[at] for part in parts]) for at in range(3))
    if not len(rows) or 2 * (lengths == 4).sum() < (lengths > 0).sum():
        return None
    classes = None if any(part[3] is None for part in parts) else pa.concat_arrays([part[3] for part in parts])
    are_numbers = classes is not None and pa.types.is_integer(classes.type)
    sizes = _image_sizes(table)[rows]
    boxes, assumed = (given, "") if is_of_images(table) else _in_the_evident_form(given, sizes)
    return Objects(
        rows=rows,
        given=given,
        boxes=boxes,
        has_box=lengths > 0,
        sizes=sizes,
        classes=classes,
        class_names=_class_names(table, column) if are_numbers else [],
        assumed=assumed,
    )


def _of_batch(column: Column, cells: Any, start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any]:
    """For each object its row, its four numbers, how many it really has, and its class."""
    boxes, rows = _part(cells, BOX)
    lengths = pc.list_value_length(boxes).fill_null(0).to_numpy()
    values = np.full((len(boxes), 4), np.nan)
    whole = boxes.filter(pa.array(lengths == 4)).flatten().cast(pa.float64(), safe=False)
    values[lengths == 4] = whole.to_numpy(zero_copy_only=False).reshape(-1, 4)
    keys = [part.key for part in column.parts if column.depth + part.depth == 1 and part.type in ("text", "integer")]
    key = next((key for key in _CLASS_KEYS if key in keys), None)
    classes, class_rows = _part(cells, key) if key else (None, rows)
    return start + rows, values, lengths, classes if np.array_equal(rows, class_rows) else None


def _part(cells: Any, key: str) -> tuple[Any, np.ndarray]:
    lists: Any = cells if is_list(cells.type) else pc.struct_field(cells, key)
    rows = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy())
    return pc.struct_field(lists.flatten(), key) if lists is cells else lists.flatten(), rows


def is_of_images(table: Table) -> bool:
    """Whether `build` derived it from images and their annotations. Only then is the form of its boxes known."""
    return _metadata(table).items() >= BOX_FORM.items()


def _metadata(table: Table) -> dict[bytes, bytes]:
    return (table.file_schema and table.file_schema.metadata) or {}


def _in_the_evident_form(given: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, str]:
    """Tables on the Hub also give corners, centres or shares, and do not say so. Only what fits the images counts."""
    is_whole = np.isfinite(given).all(axis=1)
    if is_whole.any() and given[is_whole].max() > _GREATEST_SHARE:
        near, rest = given[:, :2], given[:, 2:]
        forms = {"x, y, width and height": given, "two corners": np.hstack([near, rest - near])}
        fitting = {
            name: ((boxes[:, 2:] > 0).all(axis=1) & ~_are_outside(boxes, sizes))[is_whole].mean()
            for name, boxes in forms.items()
        }
        best = max(fitting, key=fitting.__getitem__)
        if fitting[best] >= _FEWEST_THAT_FIT:
            return forms[best], f"`{BOX}` is {best}"
    return np.full_like(given, np.nan), ""


def _are_outside(boxes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    near, extent = boxes[:, :2], boxes[:, 2:]
    with np.errstate(invalid="ignore"):  # an infinite box has no area, and is reported as that
        return ((near < -_SLACK) | (near + extent > sizes + _SLACK)).any(axis=1)


def _class_names(table: Table, column: str) -> list[str]:
    """Those that `datasets` noted in a Parquet file."""
    try:
        feature = json.loads(_metadata(table)[b"huggingface"])["info"]["features"][column]
        while isinstance(feature, list) or feature.get("_type") != "ClassLabel":
            key = 0 if isinstance(feature, list) else [k for k in ("feature", *_CLASS_KEYS) if k in feature][0]
            feature = feature[key]
        return list(map(str, feature["names"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


def _image_sizes(table: Table) -> np.ndarray:
    """Width and height for each row, from columns of those names or from the image in the row. NaN where unknown."""
    sides = ["width", "height"]
    if all(side in table.flat and table.flat[side].type in ("integer", "float") for side in sides):
        return np.array(list(table.tuples(sides)), float).reshape(-1, 2)
    if has_images(table):
        return np.array([_size_of(cell and cell["bytes"]) for (cell,) in table.tuples(["image"])], float)
    return np.full((table.rows, 2), np.nan)


def has_images(table: Table) -> bool:
    """In its column `image`, as `datasets` stores them."""
    column = table.columns.get("image")
    parts = column.parts if column and not column.depth else ()
    return any(part.key == "bytes" and part.type == "binary" for part in parts)


def _size_of(content: bytes | None) -> tuple[float, float]:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content or b"")) as image:
            is_sideways = "exif" in image.info and image.getexif().get(_EXIF_ORIENTATION) in SIDEWAYS
            return (image.height, image.width) if is_sideways else image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return np.nan, np.nan
