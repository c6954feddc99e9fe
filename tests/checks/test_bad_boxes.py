import re

import pyarrow as pa
import pytest
from detection_helpers import coco, draft, mask, photo, voc, yolo
from helpers import codes, parquet, rebuild, said, status

import forcebody_meta

SOUND = [("cat", 0, 0, 40, 20), ("dog", 3, 4, 5, 6)]
IMAGES = {f"images/{n}.jpg": photo(n) for n in range(8)}
YOLO = IMAGES | {f"labels/{n}.txt": yolo(SOUND) for n in range(8)} | {"classes.txt": "cat\ndog\n"}


def findings(folder, files):
    draft(folder, files)
    return [finding for finding in rebuild(folder).findings if finding.code == "bad-box"]


def test_sound_boxes_pass(tmp_path):
    draft(tmp_path, YOLO)
    assert status(forcebody_meta.check(tmp_path, quick=True), "bad-box") == "passed"


def test_each_cause_has_one_finding(tmp_path):
    faults = {
        "labels/1.txt": yolo([("cat", 5, 5, 0, 3), ("dog", 5, 5, 3, -2)]),
        "labels/2.txt": yolo([("cat", 35, 5, 10, 3), ("dog", 1, 1, 1, 1)]),
        "labels/3.txt": "2 0.5 0.5 0.1 0.1\n0 nan 0.5 0.1 0.1\n",
        "labels/lost.txt": yolo(SOUND),
    }
    files = {path: content for path, content in (YOLO | faults).items() if path != "labels/7.txt"}
    assert {
        (f.severity, f.file, f.count, f.total, f.message.partition(") ")[2]) for f in findings(tmp_path, files)
    } == {
        ("warning", "labels/1.txt", 3, 14, "have no area."),
        ("warning", "labels/2.txt", 1, 14, "reaches outside its image."),
        ("warning", "labels/3.txt", 1, 14, "is of a class that has no name."),
        ("warning", "labels/lost.txt", 1, 8, "has no image, and so no row."),
        ("note", "Bench.parquet", 1, 8, "has no label file for `objects`."),
    }
    assert "labels/2.txt: cat at [35, 5, 10, 3]" in said(rebuild(tmp_path), "bad-box")


@pytest.mark.parametrize(
    ("labels", "absent"),
    [
        ({"instances.json": coco({f"{n}.jpg": SOUND for n in range(9)})}, "8.jpg"),
        ({f"masks/{n}.png": mask(n) for n in range(9)}, "masks/8.png"),
    ],
)
def test_an_annotated_image_is_absent(tmp_path, labels, absent):
    [finding] = findings(tmp_path, IMAGES | labels)
    assert (finding.message, finding.examples) == ("1 of 9 images (11.1%) is annotated, but absent.", (absent,))
    assert codes(rebuild(tmp_path)) == {"bad-box"}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (lambda x, y, w, h: [x, y, w, h], "Assumed: `bbox` is x, y, width and height."),
        (lambda x, y, w, h: [x, y, x + w, y + h], "Assumed: `bbox` is two corners."),
        (lambda x, y, w, h: [x / 40, y / 20, w / 40, h / 20], None),
        (lambda x, y, w, h: [x + w / 2, y + h / 2, w, h], None),
        (lambda x, y, w, h: [x, y, 0, w, h, 1], None),
    ],
    ids=["sizes", "corners", "shares", "centres", "in space"],
)
def test_in_a_table_from_the_hub_only_an_evident_form_is_judged(tmp_path, form, expected):
    boxes = [(20 + n % 5, 5, 14, 12) for n in range(19)] + [(30, 5, 15, 12)]
    columns = {
        "image": pa.array([{"bytes": photo(n), "path": None} for n in range(20)]),
        "objects": pa.array([{"bbox": [list(map(float, form(*box)))], "category": [0]} for box in boxes]),
    }
    messages = [finding.message for finding in findings(tmp_path, {"train.parquet": parquet(columns)})]
    assert messages == ([f"1 of 20 objects (5%) reaches outside its image. {expected}"] if expected else [])


def test_the_review_page_draws_the_boxes_with_the_faulty_first(tmp_path):
    labels = {f"labels/{n}.xml": voc(SOUND) for n in range(7)} | {"labels/7.xml": voc([("&lt;b&gt;", 10, 5, 0, 5)])}
    draft(tmp_path / "data", IMAGES | labels)
    forcebody_meta.review(tmp_path / "data", tmp_path / "page.html", quick=True)
    section = (tmp_path / "page.html").read_text().partition('<div class="boxed">')[2].partition("</div>")[0]
    first, second, *others = re.findall("<figure>.*?</figure>", section, re.S)
    assert len(others) == 6
    assert all(part in first for part in ("images/7.jpg", "1 faulty", '<rect x="80.0" y="40.0"', ">&lt;b&gt;</text>"))
    assert (second.count("<rect"), second.count("<circle")) == (2, 0)
