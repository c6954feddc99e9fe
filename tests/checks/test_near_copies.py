"""Near copies among synthetic texts and images."""

import io

import numpy as np
import pytest
from audit_helpers import WORDS, as_csv, as_lines, audit, figures, sentences
from helpers import parquet
from PIL import Image, ImageDraw, ImageOps


def edited(text, at=5):
    words = text.split()
    return " ".join([*words[:at], "novel", *words[at + 1 :]])


def split_files(train, test):
    return {
        name: as_csv([{"text": text, "label": n % 2} for n, text in enumerate(texts)])
        for name, texts in (("train.csv", train), ("test.csv", test))
    }


@pytest.mark.parametrize("words", [12, 200])
@pytest.mark.parametrize("preamble", ["", sentences(1, 80, seed=9)[0]], ids=["plain", "after an instruction"])
def test_a_text_with_another_word_is_found_across_splits(tmp_path, words, preamble):
    texts = sentences(140, words)
    train, test = texts[:100], [*map(edited, texts[:6]), *texts[100:]]
    found = audit(tmp_path, split_files(*([preamble + text for text in own] for own in (train, test))))
    assert figures(found) == [("near-copy", 6, 46)]
    assert found[0].affected[0].partner.size == 6 and "as one in train" in found[0].message


def test_a_near_copy_within_a_benchmark_and_in_chinese(tmp_path):
    chance = np.random.default_rng(0)
    texts = ["".join(map(chr, chance.integers(0x4E00, 0x5200, 30))) for _ in range(50)]
    rows = [
        {"question": text, "answer": WORDS[n % 50]} for n, text in enumerate([*texts, texts[0][:9] + texts[0][10:]])
    ]
    assert figures(audit(tmp_path, {"test.jsonl": as_lines(rows)})) == [("near-copy", 1, 51)]


def test_minimal_pairs_other_numbers_and_other_questions_are_no_copies(tmp_path):
    texts, passages, questions = sentences(60, 20), sentences(10, 150, seed=1), sentences(20, 8, seed=2)
    train = [*texts[:10], *(f"{text} 17 kg" for text in texts[10:20]), *map(str.__add__, passages, questions)]
    test = [*map(edited, texts[:10][::-1]), *(f"{text} 18 kg" for text in texts[10:20])]
    test += map(str.__add__, passages, questions[10:])
    assert audit(tmp_path, split_files(train, test)) == []


def photo(seed):
    colours = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)
    return Image.fromarray(colours).resize((160, 120), Image.Resampling.BICUBIC)


def saved(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


COPIES = [
    lambda image: saved(image, "JPEG", quality=40),
    lambda image: saved(image.resize((80, 60)), "JPEG"),
    lambda image: saved(image.resize((224, 224)), "JPEG"),
    lambda image: saved(ImageOps.mirror(image), "JPEG"),
]


def folders(images):
    return {
        f"{'train' if n < 0.7 * len(images) else 'test'}/{['cat', 'dog'][n % 2]}/{n}.jpg": saved(
            image, "JPEG", quality=95
        )
        for n, image in enumerate(images)
    }


def test_a_test_image_that_is_resaved_resized_or_mirrored(tmp_path):
    copies = {f"test/cat/copy{n}.jpg": change(photo(2 * n)) for n, change in enumerate(COPIES)}
    (found,) = audit(tmp_path, folders(list(map(photo, range(20)))) | copies)
    assert found.message == "4 of 10 test images (40%) are nearly the same as one in train. Mirrored: 1."
    assert found.affected[0].partner.files == tuple(f"train/cat/{n}.jpg" for n in (0, 2, 4, 6))


def test_images_under_two_labels_and_a_class_that_only_test_has(tmp_path):
    files = folders(list(map(photo, range(20))))
    files |= {"train/dog/same.jpg": files["train/cat/0.jpg"], "train/dog/small.jpg": COPIES[1](photo(2))}
    files |= {f"test/fox/{n}.jpg": saved(photo(n), "JPEG") for n in (30, 31)}
    expected = [("label-conflict", 1, 24), ("label-conflict", 1, 24), ("unseen-label", 2, 8)]
    assert figures(audit(tmp_path, files)) == expected


def test_images_in_cells_are_compared(tmp_path):
    def shard(images):
        return parquet({"image": [{"bytes": image, "path": None} for image in images], "label": [0, 1] * 5})

    train, test = ([saved(photo(n)) for n in range(start, start + 10)] for start in (0, 10))
    test[0], test[2] = COPIES[3](photo(0)), train[2]
    found = audit(tmp_path, {"train.parquet": shard(train), "test.parquet": shard(test)})
    assert figures(found) == [("near-copy", 1, 10), ("split-leak", 1, 10)]


@pytest.mark.parametrize("rows", [2, 10])
def test_the_name_beside_an_image_is_no_label_and_does_not_hide_a_copy(tmp_path, rows):
    def shard(numbers):
        names = [f"{place}.jpg" for place in range(len(numbers))]
        return parquet({"image_filename": names, "image": [saved(photo(n)) for n in numbers]})

    found = audit(tmp_path, {"train.parquet": shard([0, *range(rows - 1)]), "test.parquet": shard([50, 51])})
    assert figures(found) == [("duplicate-content", 1, rows + 2)]


def page(seed):
    image, chance = Image.new("L", (200, 260), 255), np.random.default_rng(seed)
    ImageDraw.Draw(image).rectangle((10, 10, 190, 50), 60)
    for line in range(10):
        ImageDraw.Draw(image).text((12, 70 + 17 * line), " ".join(chance.choice(WORDS, 6)), 0)
    return image


def stroke(seed):
    image, ends = Image.new("L", (112, 112)), np.random.default_rng(seed).normal([56, 16, 56, 54, 56, 96], [9, 5] * 3)
    ImageDraw.Draw(image).line(ends.tolist(), 255, 8 + seed % 8)
    return image.resize((28, 28))


@pytest.mark.parametrize(("draw", "count"), [(page, 30), (stroke, 200)])
def test_images_that_all_look_alike_are_no_copies(tmp_path, draw, count):
    assert audit(tmp_path, folders(list(map(draw, range(count))))) == []


def test_masks_and_blank_images_are_not_compared(tmp_path):
    files = {f"images/{n}.png": saved(photo(n) if n > 2 else Image.new("RGB", (64, 64), (n, 9, 9))) for n in range(8)}
    files |= {f"masks/{n}.png": saved(photo(99).resize((160 + n // 2, 120)).convert("L")) for n in range(8)}
    assert audit(tmp_path, files) == []
