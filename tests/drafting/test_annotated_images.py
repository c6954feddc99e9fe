"""The layouts `voc`, `yolo`, `coco` and `masks`, from an unedited draft to the records of each reader."""

import io
import json
import shutil
import zipfile

import pytest
from detection_helpers import coco, draft, mask, pairs, photo, voc, yolo
from helpers import codes, croissant, edit, loaded, rebuild, said, stock, write
from layout_helpers import front_matter, in_datasets
from PIL import Image

import forcebody_meta

OBJECTS = {n: [("cat", n, 2, 10, 8), ("dog", 20, 5, 4, 10)][: n % 3] for n in range(9)}
SPLITS = {n: "train" if n < 6 else "validation" for n in OBJECTS}
FOLDERS = {n: "train" if n < 6 else "valid" for n in OBJECTS}
NAMES = "names: [cat, dog]\n"


def each(path, content, numbers=OBJECTS):
    return {path.format(n=n, split=FOLDERS[n]): content(n) for n in numbers}


def listed(folder, line, names=("train", "val")):
    lines = {name: "".join(line.format(n) + "\n" for n in OBJECTS if (n < 6) == (name == names[0])) for name in names}
    return {f"{folder}{name}.txt": text for name, text in lines.items()}


def as_voc(n):
    return voc(OBJECTS[n], f"p{n}.jpg")


def as_yolo(n):
    return yolo(OBJECTS[n])


def as_coco(split, name="p{}.jpg"):
    return coco({name.format(n): OBJECTS[n] for n in OBJECTS if FOLDERS[n] == split})


FORMS = {
    "voc": each("JPEGImages/p{n}.jpg", photo)
    | each("Annotations/p{n}.xml", as_voc)
    | listed("ImageSets/Main/", "p{}")
    | {"ImageSets/Main/trainval.txt": "".join(f"p{n}\n" for n in OBJECTS)},
    "voc beside its images": each("{split}/p{n}.jpg", photo) | each("{split}/p{n}.xml", as_voc),
    "voc under other names": each("{split}/p{n}.jpg", photo) | each("{split}/xml/a{n}.xml", as_voc),
    "yolo": each("images/{split}/p{n}.jpg", photo) | each("labels/{split}/p{n}.txt", as_yolo) | {"data.yaml": NAMES},
    "yolo from roboflow": each("{split}/images/p{n}_jpg.rf.0a.jpg", photo)
    | each("{split}/labels/p{n}_jpg.rf.0a.txt", as_yolo)
    | {"data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 2\n" + NAMES}
    | {"README.roboflow.txt": "Pets - v1\n"},
    "yolo with splits that only data.yaml names": each("images/a/p{n}.jpg", photo, range(6))
    | each("images/b/p{n}.jpg", photo, range(6, 9))
    | each("labels/a/p{n}.txt", as_yolo, range(6))
    | each("labels/b/p{n}.txt", as_yolo, range(6, 9))
    | {"pets.yaml": "path: D:\\pets\ntrain: images/a\nval: images/b\nnames:\n  0: cat\n  1: dog\n"},
    "yolo from darknet": each("obj/p{n}.jpg", photo)
    | each("obj/p{n}.txt", as_yolo)
    | listed("", "/content/darknet/data/obj/p{}.jpg", ("train", "valid"))
    | {"obj.names": "cat\ndog\n"},
    "yolo from labelImg on Windows": each("{split}/p{n}.JPG", photo)
    | each("{split}/p{n}.txt", lambda n: as_yolo(n).replace("\n", "\r\n"))
    | each("{split}/classes.txt", lambda n: "\ufeffcat\r\ndog\r\n"),
    "coco": each("{split}2017/p{n}.jpg", photo)
    | {f"annotations/instances_{split}2017.json": as_coco(split) for split in ("train", "valid")},
    "coco from roboflow": each("{split}/p{n}.jpg", photo)
    | {f"{split}/_annotations.coco.json": as_coco(split) for split in ("train", "valid")},
    "coco with one folder of images": each("images/p{n}.jpg", photo)
    | {f"{split}.json": as_coco(split, "C:\\data\\p{}.jpg") for split in ("train", "valid")},
}


def records(folder, *fields):
    return sorted(loaded(folder, "Bench", fields=list(fields)), key=lambda r: r[fields[0]].rpartition("/")[2])


@pytest.mark.parametrize("form", FORMS)
def test_each_image_gets_its_objects_and_split(tmp_path, form):
    source = draft(tmp_path, FORMS[form])
    assert f"Layout `{form.split()[0]}`: 9 images with" in source["said"].summary
    assert "Only listed" not in source["said"].summary.replace("Only listed, as documentation", "")
    assert list(source["tables"]) == ["Bench"]
    assert codes(source["said"]) | codes(rebuild(tmp_path)) == set()
    found = records(tmp_path, "image_path", "split", "objects")
    assert [(r["split"], pairs(r["objects"])) for r in found] == [(SPLITS[n], OBJECTS[n]) for n in OBJECTS]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["voc", "yolo", "coco"])
def test_every_reader_and_verb_agrees(tmp_path, form):
    folder = tmp_path / "whole"
    draft(folder, FORMS[form])
    expected = sorted(OBJECTS.values())
    assert codes(forcebody_meta.check(folder), "error") == set()
    assert sorted(pairs(r["objects"]) for r in loaded(folder, "Bench")) == expected
    theirs = [{id.rpartition("/")[2]: v for id, v in r["objects"].items()} for r in stock(folder, "Bench")]
    assert sorted(pairs(r | {"category": [c.decode() for c in r["category"]]}) for r in theirs) == expected
    splits = in_datasets(folder)
    assert {split: len(rows) for split, rows in splits.items()} == {"train": 6, "validation": 3}
    assert sorted(pairs(row["objects"]) for rows in splits.values() for row in rows) == expected
    assert splits["train"][0]["image"].size == (40, 20)
    assert front_matter(folder)["task_categories"] == ["object-detection"]
    assert "| `cat` | 6 |\n| `dog` | 3 |" in (folder / "README.md").read_text()
    [table] = [node for node in croissant(folder)["recordSet"] if node["@id"] == "Bench"]
    assert "cr:BoundingBox" in next(f for f in table["field"] if f["name"] == "objects")["subField"][0]["dataType"]

    assert codes(forcebody_meta.sample(folder, tmp_path / "sample", rows=3, hub="example/sample")) == set()
    drawn = {r["image_path"]: pairs(r["objects"]) for r in loaded(tmp_path / "sample", "Bench")}
    assert len(drawn) == 3
    assert drawn.items() <= {r["image_path"]: pairs(r["objects"]) for r in loaded(folder, "Bench")}.items()

    assert codes(forcebody_meta.export(folder, tmp_path / "export"), "error") == set()
    exported = [row for rows in in_datasets(tmp_path / "export").values() for row in rows]
    assert sorted(pairs(row["objects"]) for row in exported) == expected

    changed = shutil.copytree(folder, tmp_path / "changed")
    path = next(p for p in FORMS[form] if p.endswith(("p1.xml", "p1.txt", "train2017.json")))
    edit(changed / path, *{"voc": ("cat", "dog"), "yolo": ("0 ", "1 "), "coco": ("[1, 2,", "[3, 2,")}[form])
    rebuild(changed)
    assert "objects" in str(forcebody_meta.diff(folder, changed))


def test_a_set_in_a_zip_is_read_and_sampled(tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in FORMS["coco from roboflow"].items():
            archive.writestr(path, content)
    draft(tmp_path / "whole", {"pets.zip": buffer.getvalue()})
    assert [pairs(r["objects"]) for r in records(tmp_path / "whole", "image_path", "objects")] == [*OBJECTS.values()]
    assert codes(forcebody_meta.sample(tmp_path / "whole", tmp_path / "sample", rows=3, hub="example/sample")) == set()
    assert len(loaded(tmp_path / "sample", "Bench")) == 3


def test_a_polygon_gets_its_box(tmp_path):
    draft(tmp_path, FORMS["yolo"] | {"labels/train/p0.txt": "1 0.25 0.5 0.5 0.25 0.75 0.5 0.5 1\n"})
    objects = records(tmp_path, "image_path", "objects")[0]["objects"]
    assert pairs(objects) == [("dog", 10, 5, 20, 15)]
    assert list(objects["segmentation"][0][0]) == [10, 10, 20, 5, 30, 10, 20, 20]


def test_a_pose_keeps_its_visibilities(tmp_path):
    draft(tmp_path, FORMS["yolo"] | {"labels/train/p2.txt": "0 0.5 0.5 0.5 0.5\n1 0.5 0.5 1 1 0.5 0.25 2 0.25 0.5 1\n"})
    without, pose = records(tmp_path, "image_path", "objects")[2]["objects"]["keypoints"]
    assert (without, list(pose)) == (None, [20, 5, 2, 10, 10, 1])


def test_without_names_the_classes_are_numbers_and_init_says_so(tmp_path):
    source = draft(tmp_path, {path: content for path, content in FORMS["yolo"].items() if path != "data.yaml"})
    assert "names the classes" in said(source["said"], "bad-box")
    assert list(records(tmp_path, "image_path", "objects")[2]["objects"]["category"]) == ["0", "1"]


def test_boxes_are_those_of_the_upright_image(tmp_path):
    """`datasets` turns a photo as its EXIF data says. One tool notes the size as it is stored, and another as shown."""
    exif = Image.Exif()
    exif[0x0112] = 6
    files = each("p{n}.jpg", lambda n: photo(n, exif=exif), range(2))
    files |= {"p0.xml": voc([("cat", 1, 2, 10, 5)]), "p1.xml": voc([("cat", 13, 1, 5, 10)], size=(20, 40))}
    draft(tmp_path, files)
    for record in records(tmp_path, "image_path", "width", "objects"):
        assert (record["width"], pairs(record["objects"])) == (20, [("cat", 13, 1, 5, 10)])


def test_annotations_of_a_resized_image_are_doubted(tmp_path):
    draft(tmp_path, FORMS["voc"] | {"Annotations/p0.xml": voc([], size=(80, 40))})
    assert "JPEGImages/p0.jpg" in said(rebuild(tmp_path), "doubtful-file")


def test_a_label_file_that_cannot_be_read_stops_the_build(tmp_path):
    draft(tmp_path, FORMS["yolo"])
    write(tmp_path, {"labels/train/p1.txt": "0 0.5 0.5 0.1 0.1\ncat 0.5\n"})
    report = rebuild(tmp_path)
    assert codes(report, "error") == {"damaged-file"}
    assert "labels/train/p1.txt" in said(report, "damaged-file")
    assert "line 2" in said(report, "damaged-file")


def test_panoptic_segments_with_their_pictures_and_captions(tmp_path):
    document = json.loads(as_coco("train"))
    segments = [
        {
            "image_id": n,
            "file_name": f"p{n}.png",
            "segments_info": [{"id": 9, "category_id": 2, "bbox": [0, 0, 4, n + 1]}],
        }
        for n in range(6)
    ]
    captions = [{"id": n, "image_id": n, "caption": f"Noise {n}."} for n in range(6)]
    files = each("train2017/p{n}.jpg", photo, range(6)) | each(
        "annotations/panoptic_train2017/p{n}.png", mask, range(6)
    )
    files["annotations/panoptic_train2017.json"] = json.dumps(document | {"annotations": segments})
    files["annotations/captions_train2017.json"] = json.dumps({"images": document["images"], "annotations": captions})
    draft(tmp_path, files)
    record = records(tmp_path, "image_path", "objects", "captions", "mask")[2]
    assert (pairs(record["objects"]), list(record["captions"])) == ([("dog", 0, 0, 4, 3)], ["Noise 2."])
    assert record["mask"][0].tolist().count(255) == 3


def test_copies_of_the_images_for_another_task_get_their_own_table(tmp_path):
    files = {f"{task}/{path}": content for task in ("boxes", "outlines") for path, content in FORMS["yolo"].items()}
    assert sorted(draft(tmp_path, files)["tables"]) == ["boxes", "outlines"]
    assert len(loaded(tmp_path, "outlines")) == 9


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("Training_Images/{n}.jpg", "Ground_Truth/{n}.png"),
        ("{split}/images/{n}.jpg", "{split}/masks/{n}.png"),
        ("tiles/{n}_sat.jpg", "tiles/{n}_mask.png"),
        ("PNGImages/ped{n}.jpg", "PedMasks/ped{n}.png"),
        ("case{n}/image.jpg", "case{n}/mask.png"),
        ("road-segmentation/img_dir/{split}/{n}.jpg", "road-segmentation/ann_dir/{split}/{n}.png"),
        ("leftImg8bit/{split}/bonn/bonn_{n}_leftImg8bit.jpg", "gtFine/{split}/bonn/bonn_{n}_gtFine_labelIds.png"),
    ],
)
def test_masks_are_mask(tmp_path, image, label):
    numbers = (0, 1, 7, 8)
    source = draft(tmp_path, each(image, photo, numbers) | each(label, mask, numbers))
    assert codes(rebuild(tmp_path)) == set()
    assert ("splits" in source["tables"]["Bench"]) == ("{split}" in image)
    found = loaded(tmp_path, "Bench", fields=["image_path", "image", "mask"])
    assert {r["image_path"]: (r["image"].ndim, r["mask"][0].tolist().count(255)) for r in found} == each(
        image, lambda n: (3, n + 1), numbers
    )


@pytest.mark.slow
def test_datasets_gives_image_and_mask_even_where_one_is_absent(tmp_path):
    files = each("{split}/images/{n}.jpg", photo) | each("{split}/masks/{n}.png", mask, range(1, 6))
    draft(tmp_path, files)
    splits = in_datasets(tmp_path)
    assert [(row["image"].mode, row["mask"] and row["mask"].mode) for row in splits["train"][:2]] == [
        ("RGB", None),
        ("RGB", "L"),
    ]
    assert [row["mask"] for row in splits["validation"]] == [None] * 3
    assert "4 of 9 images (44.4%) have no `mask`" in said(rebuild(tmp_path), "missing-partner")


@pytest.mark.parametrize(
    "files",
    [
        each("mask/{n}.jpg", photo) | each("plain/{n}.jpg", lambda n: photo(n + 9)),
        each("{n}.jpg", photo) | each("{n}.txt", lambda n: f"A photo of {n} cats."),
        each("{n}.jpg", photo) | each("{n}.xml", lambda n: f"<meta><take>{n}</take></meta>"),
        each("{n}.jpg", photo) | {"notes.json": '{"images": ["0.jpg", "1.jpg"]}'},
    ],
    ids=["faces in masks", "captions", "other XML", "other JSON"],
)
def test_look_alikes_are_left_alone(tmp_path, files):
    summary = forcebody_meta.init(write(tmp_path, files)).summary
    assert not any(f"Layout `{name}`" in summary for name in ("voc", "yolo", "coco", "masks"))


@pytest.mark.parametrize(
    ("name", "images", "boxes"),
    [("real/bccd", 14, 257), ("cases/yolo-folder", 12, 14), ("real/coco-panoptic", 100, None)],
)
def test_the_reference_sets(shared, tmp_path, name, images, boxes):
    folder = shutil.copytree(shared / name, tmp_path / "data", copy_function=shutil.copyfile)
    if boxes is None:
        annotations = json.loads((folder / "panoptic_val2017.json").read_bytes())["annotations"]
        boxes = sum(len(entry["segments_info"]) for entry in annotations)
    assert codes(draft(folder, {})["said"]) == set()
    objects = [pairs(record["objects"]) for record in loaded(folder, "Bench")]
    assert (len(objects), sum(map(len, objects))) == (images, boxes)
    if name == "real/bccd":
        [finding] = [finding for finding in rebuild(folder).findings if finding.code == "bad-box"]
        assert finding.message == "2 of 257 objects (0.8%) have no area."
        assert [path[-9:-4] for path in (finding.file, *finding.also)] == ["00338", "00343"]


def test_of_several_class_files_the_one_for_these_images_counts(tmp_path):
    files = FORMS["yolo"] | {
        "data.yaml": "train: other/pictures\nnames: [car, bus]\n",
        "pets.yaml": "train: images/train\n" + NAMES,
        "classes.txt": "dog\ncat\n",
    }
    source = draft(tmp_path, files)
    assert source["tables"]["Bench"]["derive"]["annotations"]["objects"]["classes"] == "pets.yaml"
    assert [finding.file for finding in source["said"].findings if finding.code == "bad-box"] == ["classes.txt"]


def test_a_mask_of_another_size_is_doubted(tmp_path):
    draft(tmp_path, each("images/{n}.jpg", photo) | each("masks/{n}.png", mask) | {"images/3.jpg": photo(3, (8, 8))})
    assert "1 of 9 pairs: masks/3.png" in said(rebuild(tmp_path), "doubtful-file")


def test_a_few_grey_photos_get_one_note(tmp_path):
    numbers = range(100)
    files = {f"{n}.jpg": photo(n) if n > 1 else mask(n, "JPEG") for n in numbers}
    draft(tmp_path, files | {f"{n}.xml": voc([]) for n in numbers})
    [finding] = [finding for finding in rebuild(tmp_path).findings if finding.code == "odd-file"]
    assert (finding.severity, finding.message) == ("note", "Most images have colour, but not 2 of 100: 0.jpg, 1.jpg.")
