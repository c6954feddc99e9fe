"""What a reviewer is told of a synthetic folder: each fault once, at its real place, and nothing that is a guess."""

import io

import numpy as np
import pytest
from audit_helpers import as_csv, as_lines, audit, figures, sentences
from helpers import write
from PIL import Image

import forcebody_meta


def rows(texts):
    return [{"text": text, "label": ("good", "bad")[len(text) % 2 ^ (text[0] < "K")]} for text in texts]


def checked(folder, files):
    return forcebody_meta.check(write(folder, files), jobs=1)


def grave(report):
    return [finding for finding in report.findings if finding.severity != "note"]


def picture(seed, light=1.0):
    pixels = np.random.default_rng(seed).integers(0, 255, (8, 8, 3)) * light
    output = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).resize((64, 64), Image.Resampling.BICUBIC).save(output, "JPEG")
    return output.getvalue()


TRAIN, TEST = rows(sentences(60)), rows(sentences(40, seed=1))
CLEAN = {"train.csv": as_csv(TRAIN), "test.csv": as_csv(TEST)}


@pytest.mark.parametrize("name", ["test_hard.csv", "extra/test.jsonl", "all.jsonl"])
def test_a_subset_or_a_union_repeats_no_finding(tmp_path, name):
    test = TRAIN[:3] + TEST + TEST[:1]
    copy = TRAIN + test if name == "all.jsonl" else test[:20]
    written = as_lines(copy) if name.endswith("jsonl") else as_csv(copy)
    files = {"train.csv": as_csv(TRAIN), "test.csv": as_csv(test), name: written}
    found = audit(tmp_path, files)
    assert figures(found) == [("duplicate-content", 1, 104), ("split-leak", 3, 44)]
    assert {finding.place for finding in found} == {"test.csv:2", "test.csv:45"}
    assert [(note.file, note.count) for note in audit(tmp_path, files, "note")] == [(name, len(copy))]


def test_a_leak_is_found_where_one_table_has_the_rows_of_its_split_files(tmp_path):
    test = TRAIN[:3] + TEST
    files = {**CLEAN, "test.csv": as_csv(test), "all.csv": as_csv(TRAIN + test)}
    assert figures(audit(tmp_path, files)) == [("split-leak", 3, 43)]


def test_the_author_of_a_script_is_no_warning(tmp_path):
    report = checked(tmp_path, {**CLEAN, "run.py": "open('/home/kimlee/data/train.csv')  # kim.lee@gmail.com\n"})
    assert {(finding.code, finding.severity) for finding in report.findings} == {("personal-data", "note")}


def test_a_test_split_that_is_all_in_train_is_a_leak_and_no_subset(tmp_path):
    assert figures(audit(tmp_path, {**CLEAN, "test.csv": as_csv(TRAIN[:20])})) == [("split-leak", 20, 20)]


def test_joined_files_are_cited_by_their_own_names_and_lines(tmp_path):
    files = {}
    for split, own in {
        "train": TRAIN,
        "test": [*TEST, TRAIN[6], {"text": "Ask kim.lee@gmail.com", "label": "bad"}],
    }.items():
        files[f"{split}_text.txt"] = "".join(f"{row['text']}\n" for row in own)
        files[f"{split}_labels.txt"] = "".join(f"{row['label']}\n" for row in own)
    report = checked(tmp_path, files)
    leak = next(finding for finding in report.findings if finding.code == "split-leak")
    assert leak.place == "test_text.txt:41" and "line 7 of train_text.txt" in leak.examples[0]
    assert "personal-data: test_text.txt:42" in str(report) and ".parquet" not in str(report)


def test_the_equal_options_are_the_ones_shown(tmp_path):
    items = [
        {"question": text, "choices": [f"{word}{n}" for word in "wxyz"], "answer": "ABCD"[n % 4]}
        for n, text in enumerate(sentences(30))
    ]
    items[4]["choices"] = ["lung", "heart", "liver", "liver"]
    (found,) = audit(tmp_path, {"test.jsonl": as_lines(items)})
    assert found.examples == ("line 5: options C and D are 'liver'",)


def test_answers_that_were_not_judged_are_told_of(tmp_path):
    items = [{"question": t, "choices": [f"x{n}", f"y{n}"], "answer": f"k{n}z"} for n, t in enumerate(sentences(30))]
    report = checked(tmp_path, {"test.jsonl": as_lines(items)})
    assert "30 items" in next(outcome.reason for outcome in report.unseen if outcome.code == "bad-choice")


def test_near_copies_are_shown_where_they_differ(tmp_path):
    (long,) = sentences(1, 40, seed=5)
    train, test = ([*own, {"text": f"{long} {end}", "label": "bad"}] for own, end in ((TRAIN, "one"), (TEST, "two")))
    (found,) = audit(tmp_path, {"train.csv": as_csv(train), "test.csv": as_csv(test)})
    assert "two'" in found.examples[0] and "one'" in found.examples[0]


def test_edited_hypotheses_and_other_formulae_are_no_warning(tmp_path):
    pairs = [
        {"premise": a, "hypothesis": b, "label": "enc"[n % 3]}
        for n, (a, b) in enumerate(zip(sentences(60), sentences(60, seed=2), strict=True))
    ]
    pairs.append({**pairs[0], "hypothesis": f"Not {pairs[0]['hypothesis']}"})
    assert not audit(tmp_path / "a", {"test.jsonl": as_lines(pairs)})
    sums = [{"text": f"{TEST[0]['text']} (x^3 + {c}x^2 + 1) = 0", "label": "bad"} for c in ("", "2 * ")]
    assert not audit(tmp_path / "b", {"test.jsonl": as_lines(TEST + sums)})


def test_a_repeated_row_is_not_also_a_repeated_key_and_a_guessed_key_is_a_note(tmp_path):
    keyed = [{"id": f"q{n}", **row} for n, row in enumerate(TRAIN)]
    report = checked(tmp_path / "a", {"test.csv": as_csv([*keyed, keyed[0]])})
    assert [finding.code for finding in report.findings] == ["duplicate-content"]
    report = checked(tmp_path / "b", {"test.csv": as_csv([*keyed, {"id": "q0", **TEST[0]}])})
    assert [(finding.code, finding.severity) for finding in report.findings] == [("duplicate-key", "note")]
    assert "0 failed" in report.summary


def test_side_columns_and_results_give_no_warning_but_labels_do(tmp_path):
    sourced = [{**row, "source": "web " if n == 3 else "web"} for n, row in enumerate(TRAIN)]
    results = {"results/scores.csv": "model,score,remark\n" + "small,0.5,\nlarge,0.7,\n" * 10}
    assert not grave(checked(tmp_path / "a", {"test.csv": as_csv(sourced), **results}))
    sourced[3]["label"] = "Good"
    assert [finding.field for finding in grave(checked(tmp_path / "b", {"test.csv": as_csv(sourced)}))] == ["label"]


def test_the_verdict_says_what_was_not_audited(tmp_path):
    assert checked(tmp_path / "a", CLEAN).verdict == "no errors, 0 warnings"
    report = checked(tmp_path / "b", {"towns.csv": "a,b\n1,x\n2,y\n"})
    assert report.verdict.startswith("not audited as a benchmark") and "compared, in: towns.csv" in report.summary
    report = checked(tmp_path / "c", {**CLEAN, "main.json": '{"a": "' + "x" * 20_000 + '"}'})
    assert report.verdict.startswith("much of the data was not read")
    assert report.coverage.files_not_read == ("main.json",)


@pytest.mark.parametrize(
    ("said", "is_false"),
    [
        ("The dataset contains 112 examples.", True),
        ("The dataset contains 100 examples.", False),
        ("The dataset contains about 112 examples.", False),
        ("The original dataset contains 112 examples.", False),
        ("The training dataset contains 112 examples.", False),
        ("The dataset contains 11,200 examples.", False),
    ],
)
def test_a_total_of_rows_in_the_readme(tmp_path, said, is_false):
    found = grave(checked(tmp_path, {**CLEAN, "README.md": f"# Bench\n{said}\n"}))
    assert [(finding.code, finding.place) for finding in found] == [("false-claim", "README.md:2")] * is_false


def test_a_total_of_images_in_the_readme(tmp_path):
    files = {f"images/{n}.jpg": picture(n) for n in range(21)} | {"README.md": "A dataset of 24 images and boxes."}
    (found,) = grave(checked(tmp_path, files))
    assert found.message == 'It says "24 images", and the folder has 21 images.'


def test_exported_variants_of_one_photo_need_its_name_and_its_looks(tmp_path):
    files = {f"train/road_{n}_jpg.rf.{n:032x}.jpg": picture(n) for n in range(6)}
    files[f"test/night_road_1_jpg.rf.{7:032x}.jpg"] = picture(1, light=0.4)
    files[f"test/road_2_jpg.rf.{8:032x}.jpg"] = picture(8)
    assert figures(audit(tmp_path, files)) == [("near-copy", 1, 2)]
