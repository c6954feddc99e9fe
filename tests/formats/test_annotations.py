"""The readers of VOC, YOLO and COCO files."""

import json
import random

import pytest
from detection_helpers import HEIGHT, WIDTH, coco, voc, yolo

from forcebody_meta.formats.annotations.records import Classes, move_objects
from forcebody_meta.formats.annotations.registry import ANNOTATION_FORMATS
from forcebody_meta.formats.annotations.yolo import read_classes
from forcebody_meta.formats.recording import Damaged

PETS = Classes({0: "cat", 1: "dog"})


def objects_in(format, content, classes=PETS):
    return (
        ANNOTATION_FORMATS[format].read(content if isinstance(content, bytes) else content.encode(), classes)[0].objects
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_three_formats_give_the_same_boxes(seed):
    draw = random.Random(seed)
    objects = [(draw.choice(["cat", "dog"]), *(draw.randrange(80) / 4 for _ in range(4))) for _ in range(seed)]
    shares = objects_in("yolo", yolo(objects))
    move_objects(shares, lambda x, y: (x * WIDTH, y * HEIGHT))
    for found in shares, objects_in("voc", voc(objects)), objects_in("coco", coco({"a.jpg": objects})):
        assert [(item["category"], *item["bbox"]) for item in found] == objects


@pytest.mark.parametrize("seed", range(20))
def test_a_file_that_is_cut_or_altered_is_read_or_called_damaged(seed):
    draw, objects = random.Random(seed), [("cat", 1, 2, 3, 4)] * 2
    for format, text in ("voc", voc(objects)), ("yolo", yolo(objects)), ("coco", coco({"a.jpg": objects})):
        at = draw.randrange(len(text))
        for content in text[:at], text[:at] + draw.choice('x-"[<\0') + text[at + 1 :]:
            try:
                assert len(ANNOTATION_FORMATS[format].read(content.encode(), PETS)) in (1, 2)
            except Damaged as error:
                assert str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("start", "encoding"),
    [("", "utf-8-sig"), ("", "utf-16"), ('<?xml version="1.0" encoding="GB2312"?>', "gb2312"), ("\n", "utf-8")],
)
def test_voc_in_each_encoding(start, encoding):
    assert objects_in("voc", (start + voc([("猫", 1, 2, 3, 4)])).encode(encoding))[0]["category"] == "猫"


@pytest.mark.parametrize(
    ("rest", "shape", "key", "value"),
    [
        ("0.9", None, "confidence", 0.9),
        ("0.1 0.2 2 0.3 0.4 1", None, "keypoints", [0.1, 0.2, 2, 0.3, 0.4, 1]),
        ("0.1 0.2", (1, 2), "keypoints", [0.1, 0.2, 2]),
        ("0.1 0.2", None, "segmentation", [[0.5, 0.5, 0.25, 0.25, 0.1, 0.2]]),
    ],
)
def test_what_follows_the_first_five_numbers_of_yolo(rest, shape, key, value):
    assert objects_in("yolo", f"0 0.5 0.5 0.25 0.25 {rest}", Classes(PETS.names, shape))[0][key] == value


def test_class_names_stay_text():
    assert read_classes("data.yaml", b"names: [no, 01, 1.0]").names == {0: "no", 1: "01", 2: "1.0"}


def test_coco_outlines_in_both_forms():
    document = json.loads(coco({"a.jpg": [("cat", 0, 0, 1, 1)] * 2}))
    document["annotations"][0] |= {"bbox": [], "segmentation": [[1, 2, 5, 2, 3, 8]]}
    document["annotations"][1] |= {"image_id": "0", "segmentation": {"counts": [3, 4], "size": [20, 40]}}
    outlined, crowd = objects_in("coco", json.dumps(document))
    assert (outlined["bbox"], crowd["rle"]["counts"]) == ([1, 2, 4, 6], [3, 4])
