"""Synthetic images with their boxes and masks, as labelling tools write them."""

import io
import json

import layout_helpers
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 40, 20


def draft(folder, files):
    return layout_helpers.draft(folder, files, hub="example/bench")


def photo(seed, size=(WIDTH, HEIGHT), format="JPEG", **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    return _saved(Image.fromarray(pixels), format, **options)


def mask(seed, format="PNG"):
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    pixels[:, : seed + 1] = 255
    return _saved(Image.fromarray(pixels), format)


def _saved(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def voc(objects, name="", size=(WIDTH, HEIGHT)):
    """Each object is a class with x, y, width and height."""
    parts = "".join(
        f"<object><name>{category}</name><difficult>0</difficult><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
        for category, x, y, width, height in objects
    )
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{name}</filename>{stated}{parts}</annotation>"


def yolo(objects, classes=("cat", "dog")):
    return "".join(
        f"{classes.index(category)} {(x + w / 2) / WIDTH} {(y + h / 2) / HEIGHT} {w / WIDTH} {h / HEIGHT}\n"
        for category, x, y, w, h in objects
    )


def coco(objects_by_name, classes=("cat", "dog")):
    pairs = [(id, item) for id, objects in enumerate(objects_by_name.values()) for item in objects]
    document = {
        "images": [
            {"id": id, "file_name": name, "width": WIDTH, "height": HEIGHT} for id, name in enumerate(objects_by_name)
        ],
        "annotations": [
            {"id": n, "image_id": id, "category_id": classes.index(category) + 1, "bbox": box}
            for n, (id, (category, *box)) in enumerate(pairs)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(classes, 1)],
    }
    return json.dumps(document)


def pairs(objects):
    """A record's objects in the form that the writers above take."""
    return [(category, *map(float, box)) for category, box in zip(objects["category"], objects["bbox"], strict=True)]
