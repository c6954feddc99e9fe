"""YOLO and Darknet: a text file for each image, with a line for each object, in shares of the image's size."""

import yaml

from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.formats.recording import Damaged

from .records import BOX, CATEGORY, KEYPOINTS, POLYGONS, Annotated, Classes, Item, box_around

_VISIBLE = 2.0  # as COCO has it; 1 is hidden, and 0 not labelled


def read(content: bytes, classes: Classes) -> list[Annotated]:
    objects = []
    for number, line in enumerate(_text(content).splitlines(), 1):
        if words := line.split():
            try:
                objects.append(_object(list(map(float, words)), classes))
            except (ValueError, OverflowError):
                raise Damaged(f"line {number} is no class number with a box, a polygon or a pose") from None
    return [Annotated(objects)]


def _object(numbers: list[float], classes: Classes) -> Item:
    number, values = int(numbers[0]), numbers[1:]
    if number != numbers[0] or len(values) < 4:
        raise ValueError
    item: Item = {BOX: None, CATEGORY: classes.names.get(number) if classes.names else str(number)}
    item["category_id"] = number
    rest = values[4:]
    if len(rest) == 1:
        item["confidence"] = rest[0]
    elif rest and (keypoints := _keypoints(rest, classes)):
        item[KEYPOINTS] = keypoints
    elif len(rest) % 2:
        raise ValueError
    elif rest:  # an oriented box is a polygon of four corners
        return item | {BOX: box_around([values]), POLYGONS: [values]}
    x, y, width, height = values[:4]
    item[BOX] = [x - width / 2, y - height / 2, width, height]
    return item


def _keypoints(values: list[float], classes: Classes) -> list[float] | None:
    """Without a stated shape, only the visibilities tell a pose from a polygon."""
    if classes.keypoint_shape:
        count, width = classes.keypoint_shape
        if len(values) != count * width:
            raise ValueError
        if width == 2:
            return [value for x, y in zip(values[::2], values[1::2], strict=True) for value in (x, y, _VISIBLE)]
        return values
    visibilities = set(values[2::3])
    is_no_polygon = len(values) % 2 or _VISIBLE in visibilities or not any(values)
    return values if len(values) % 3 == 0 and visibilities <= {0, 1, _VISIBLE} and is_no_polygon else None


def read_settings(content: bytes) -> dict:
    """Of a data.yaml, with every value as text, so that a class `no` stays one."""
    try:
        settings = yaml.load(_text(content), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        raise Damaged("it is no valid YAML") from None
    return settings if isinstance(settings, dict) else {}


def read_classes(path: str, content: bytes) -> Classes:
    """From a data.yaml, or from a file with a name on each line."""
    if not path.lower().endswith((".yaml", ".yml")):
        names = enumerate(map(str.strip, _text(content).strip().splitlines()))
        return Classes({number: name for number, name in names if name})
    settings = read_settings(content)
    given, shape = settings.get("names"), settings.get("kpt_shape")
    if not isinstance(given, list | dict):
        raise Damaged("it has no list or mapping `names`")
    try:
        pairs = given.items() if isinstance(given, dict) else enumerate(given)
        return Classes({int(n): str(name) for n, name in pairs}, (int(shape[0]), int(shape[1])) if shape else None)
    except (ValueError, TypeError, LookupError):
        raise Damaged("`names` needs numbers as its keys, and `kpt_shape` two numbers") from None


def _text(content: bytes) -> str:
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError:
        raise Damaged("it is not Unicode text") from None
