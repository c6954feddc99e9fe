"""What every reader of annotations gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

BOX = "bbox"  # x, y, width and height
CATEGORY = "category"  # the name of its class, or None where the class has no entry
POLYGONS = "segmentation"  # each a flat list of x and y
KEYPOINTS = "keypoints"  # a flat list of x, y and visibility

DECIMALS = 4  # of a pixel

Item = dict[str, Any]
Size = tuple[int, int]  # width and height
Move = Callable[[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Classes:
    """For formats whose files hold only a class's number."""

    names: dict[int, str] = field(default_factory=dict)
    keypoint_shape: tuple[int, int] | None = None  # how many, and the numbers of each


@dataclass(slots=True)
class Annotated:
    """What a file says of one image."""

    objects: list[Item] | None = None
    captions: list[str] | None = None
    file_name: str = ""
    size: Size | None = None
    attributes: Item = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)


def move_objects(objects: list[Item], move: Move) -> None:
    """Turns or mirrors all their coordinates, in place."""
    for item in objects:
        if box := item.get(BOX):
            x, y, width, height = box
            (left, top), (right, bottom) = move(x, y), move(x + width, y + height)
            if width >= 0 and height >= 0:  # a box that was given the wrong way round stays so
                left, right, top, bottom = min(left, right), max(left, right), min(top, bottom), max(top, bottom)
            item[BOX] = [round(value, DECIMALS) for value in (left, top, right - left, bottom - top)]
        if item.get(POLYGONS):
            item[POLYGONS] = [_moved(polygon, 2, move) for polygon in item[POLYGONS]]
        if item.get(KEYPOINTS):
            item[KEYPOINTS] = _moved(item[KEYPOINTS], 3, move)


def _moved(values: list[float], step: int, move: Move) -> list[float]:
    moved = list(values)
    for at in range(0, len(values) - 1, step):
        x, y = move(values[at], values[at + 1])
        moved[at : at + 2] = round(x, DECIMALS), round(y, DECIMALS)
    return moved


def box_around(polygons: list[list[float]]) -> list[float]:
    xs, ys = ([value for polygon in polygons for value in polygon[axis::2]] for axis in (0, 1))
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def stated_size(width: Any, height: Any) -> Size | None:
    """Labelling tools write 0 where they could not open the image."""
    try:
        size = int(float(width)), int(float(height))
    except (TypeError, ValueError, OverflowError):
        return None
    return size if min(size) > 0 else None
