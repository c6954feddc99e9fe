"""COCO: one JSON file for many images, with instances, keypoints, panoptic segments or captions."""

import json
from collections.abc import Callable
from typing import Any

from forcebody_meta.formats.recording import Damaged

from .records import BOX, CATEGORY, POLYGONS, Annotated, Classes, Item, box_around, stated_size

_LISTS = ("images", "annotations", "categories")
_OF_AN_IMAGE = ("file_name", "width", "height")
_OF_A_CATEGORY = ("supercategory", "isthing")  # each object gets those of its class


def read(content: bytes, classes: Classes) -> list[Annotated]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Damaged(f"it is no valid JSON ({error})") from None
    try:
        return _images(document)
    except KeyError as error:
        raise Damaged(f"it is no COCO file, as the key {error} is missing") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise Damaged(f"it is no COCO file, as a value has another form ({error})") from None


def shorten(content: bytes, is_kept: Callable[[str], bool]) -> bytes:
    """Of a file that `read` accepts. An annotation whose image has no entry is dropped."""
    document = json.loads(content)
    document["images"] = [entry for entry in document["images"] if is_kept(str(entry["file_name"]))]
    ids = {str(entry["id"]) for entry in document["images"]}
    if "annotations" in document:
        document["annotations"] = [entry for entry in document["annotations"] if str(entry["image_id"]) in ids]
    return json.dumps(document).encode()


def _images(document: Any) -> list[Annotated]:
    """Ids are compared as text, since converters mix 7 and "7"."""
    categories = {str(entry["id"]): entry for entry in document.get("categories") or ()}
    left_out = {f"`{key}`" for key, value in document.items() if key not in _LISTS and value}
    known = ("id", "name", *_OF_A_CATEGORY)
    left_out |= {f"`categories.{key}`" for c in categories.values() for key in c if key not in known and c[key]}
    images = {str(entry["id"]): _image(entry, left_out) for entry in document["images"]}
    if len(images) < len(document["images"]):
        raise Damaged("two of its images have one id")
    entries = document["annotations"] if "annotations" in document or not categories else []
    has_captions = bool(entries) and all("caption" in e and "category_id" not in e for e in entries)
    items: dict[str, list[Any]] = {id: [] for id in images}
    for entry in entries:
        listed = items.setdefault(str(entry["image_id"]), [])
        if has_captions:
            listed.append(str(entry["caption"]))
            left_out.update(f"`annotations.{key}`" for key in entry if key not in ("image_id", "caption"))
        else:
            listed += (_object(segment, categories) for segment in entry.get("segments_info", [entry]))
    for id, listed in items.items():
        image = images.setdefault(id, Annotated(attributes={"image_id": int(id) if id.isdecimal() else id}))
        image.captions, image.objects = (listed, None) if has_captions else (None, listed)
    return list(images.values())


def _image(entry: Item, left_out: set[str]) -> Annotated:
    attributes = {"image_id" if key == "id" else key: entry[key] for key in entry if key not in _OF_AN_IMAGE}
    size = stated_size(entry.get("width"), entry.get("height"))
    return Annotated(file_name=str(entry["file_name"]), size=size, attributes=attributes, left_out=left_out)


def _object(entry: Item, categories: dict[str, Item]) -> Item:
    category = categories.get(str(entry["category_id"]), {})
    name = category.get("name") if categories else entry["category_id"]
    item: Item = {BOX: None, CATEGORY: None if name is None else str(name)}
    item |= {key: value for key, value in entry.items() if key not in ("image_id", BOX, CATEGORY, POLYGONS)}
    item |= {key: category[key] for key in _OF_A_CATEGORY if key in category}
    outline = entry.get(POLYGONS)
    if isinstance(outline, dict):
        item["rle"] = outline
    elif outline and any(outline):
        polygons = outline if isinstance(outline[0], list) else [outline]
        item[POLYGONS] = [list(map(float, polygon)) for polygon in polygons]
    if box := entry.get(BOX):
        x, y, width, height = map(float, box)
        item[BOX] = [x, y, width, height]
    elif POLYGONS in item:
        item[BOX] = box_around(item[POLYGONS])
    return item
