"""A cell that lists several files. All synthetic."""

import json

import pytest
from helpers import codes, loaded, rebuild, said, stock
from layout_helpers import draft, in_datasets
from PIL import Image

import forcebody_meta

SHADES = [[0, 1], [2], [], [3, 1, 4], None]


def questions(folder, spelling="images/{}.png"):
    (folder / "images").mkdir(parents=True)
    for shade in range(5):
        Image.new("L", (3 + shade, 2), shade).save(folder / f"images/{shade}.png")
    rows = [{"id": f"q{n}", "images": own and list(map(spelling.format, own))} for n, own in enumerate(SHADES)]
    return {"questions.json": json.dumps(rows)}


@pytest.mark.parametrize("spelling", ["images/{}.png", "{}.png"])
def test_load_and_datasets_give_each_row_its_images_in_order(tmp_path, spelling):
    source = draft(tmp_path, questions(tmp_path, spelling))
    expected = [own or [] for own in SHADES]
    assert source["arrays"]["images"]["row"] == "questions.images"
    assert [[int(i.max()) for i in row["image"]] for row in loaded(tmp_path, "questions", fields="image")] == expected
    assert [[i.getpixel((0, 0)) for i in row["images"]] for row in in_datasets(tmp_path)["train"]] == expected
    assert len(list(stock(tmp_path, "questions"))) == 5
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_a_missing_image_is_found_by_build_and_by_a_first_draft(tmp_path):
    draft(tmp_path, questions(tmp_path))
    (tmp_path / "images/4.png").unlink()
    assert "`images` names images/4.png, which is missing" in said(rebuild(tmp_path), "row-without-file")
    assert "images/4.png" in said(forcebody_meta.init(tmp_path, force=True), "row-without-file")


def test_a_sample_an_export_and_arrow_keep_the_lists(tmp_path):
    whole = tmp_path / "whole"
    draft(whole, questions(whole))
    assert forcebody_meta.sample(whole / "dataset.yaml", tmp_path / "sample", rows=3).ok
    named = {path for row in loaded(tmp_path / "sample", "questions") for path in row["images"] or ()}
    assert {f"images/{path.name}" for path in (tmp_path / "sample/images").iterdir()} == named
    assert forcebody_meta.export(whole, tmp_path / "export").ok
    assert [image.width for image in in_datasets(tmp_path / "export")["train"][3]["image"]] == [6, 4, 7]
    assert forcebody_meta.load(whole).records("questions", fields="image").to_datasets()[1]["image"] == [[[2] * 5] * 2]
    forcebody_meta.review(whole, tmp_path / "review.html")
    assert "questions" in (tmp_path / "review.html").read_text()
