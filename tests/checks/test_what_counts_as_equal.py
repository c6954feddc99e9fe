"""Which rows are one item, and what is said of those that nearly are. All data is synthetic."""

import io

import numpy as np
import pytest
from audit_helpers import WORDS, as_csv, as_lines, audit, evidence_of, figures, sentences
from helpers import write
from PIL import Image

import forcebody_meta
from forcebody_meta.data.infer.roles import roles_in

TEXTS = sentences(300)


def splits(rows, first_of_test):
    return {"train.jsonl": as_lines(rows[:first_of_test]), "test.jsonl": as_lines(rows[first_of_test:])}


def test_a_label_that_spells_out_a_choice_is_no_caption(tmp_path):
    rows = [{"scenario": TEXTS[n], "choices": TEXTS[100 + n : 104 + n], "label": TEXTS[100 + n]} for n in range(60)]
    assert figures(audit(tmp_path, {"items.jsonl": as_lines(rows)})) == [("answer-bias", 60, 60)]


def test_one_story_about_two_people_is_no_conflict_and_no_copy(tmp_path):
    rows = [
        {"text": f"{WORDS[n]} met {WORDS[n + 100]}. {TEXTS[n]}", "subject": WORDS[n], "label": n % 2} for n in range(80)
    ]
    rows += [rows[n] | {"subject": WORDS[n + 100], "label": 1} for n in range(4)]
    rows += [rows[5] | {"subject": WORDS[105], "text": rows[5]["text"] + " Then"}, rows[10] | {"label": 1}]
    assert figures(audit(tmp_path, {"items.jsonl": as_lines(rows)})) == [("label-conflict", 2, 86)]


@pytest.mark.parametrize(
    "column, severity",
    [
        (lambda n, _: "ask" if n < 100 else "tell", "note"),
        (lambda n, _: WORDS[n], "warning"),
        (lambda _, y: WORDS[y], "warning"),
    ],
    ids=["a kind of question", "an id", "the label in words"],
)
def test_a_text_column_may_explain_every_conflict(tmp_path, column, severity):
    labels = [(n + (n >= 100)) % 2 for n in range(106)]
    rows = [{"text": TEXTS[n % 100], "mode": column(n, label), "label": label} for n, label in enumerate(labels)]
    assert ("label-conflict", 12, 106) in figures(audit(tmp_path, {"items.csv": as_csv(rows)}, severity))


def flagged(names):
    rows = [{"text": TEXTS[n]} | {name: n >> at & 1 for at, name in enumerate(names)} for n in range(100)]
    rows = [row for row in rows[:80] if not all(row[name] for name in names)] + rows[80:]
    return [rows[0], rows[1] | {names[-1]: 1}, *rows]


def test_columns_of_zeros_and_ones_are_one_label_whose_new_mixtures_are_no_new_class(tmp_path):
    rows = flagged(["rude", "odd", "sad"])
    assert figures(audit(tmp_path, splits(rows, 72))) == [("duplicate-content", 1, 92), ("label-conflict", 2, 92)]


def test_properties_of_a_text_are_no_label(tmp_path):
    evidence = evidence_of(tmp_path, {"posts.csv": as_csv(flagged(["is_reply", "has_link", "is_pinned"]))})
    assert [roles.labels for roles in roles_in(evidence.contents).values()] == [()]


def test_options_leak_whatever_their_punctuation_unless_that_is_what_is_asked(tmp_path):
    rows = [{"question": TEXTS[n], "choices": WORDS[3 * n : 3 * n + 3], "answer": n % 3} for n in range(60)]
    rows[50] = rows[1] | {"choices": [f"{text}." for text in reversed(rows[1]["choices"])]}
    rows[2]["choices"] = ["yes, sir", "yes sir", "yes; sir"]
    rows[51] = rows[2] | {"choices": ["yes: sir", "yes sir?", "yes. sir"]}
    assert ("split-leak", 1, 20) in figures(audit(tmp_path, splits(rows, 40)))


@pytest.mark.parametrize("classes, leaks", [([0, 1], 1), ([0, 1, 2], 0), (["entailment", "neutral"], 0)])
def test_swapped_sentences_leak_unless_one_is_to_follow_from_the_other(tmp_path, classes, leaks):
    rows = [{"sent0": TEXTS[n], "sent1": TEXTS[n + 100], "label": classes[n % len(classes)]} for n in range(60)]
    rows[50] |= {"sent0": TEXTS[101], "sent1": TEXTS[1]}
    assert figures(audit(tmp_path, splits(rows, 40))) == [("split-leak", 1, 20)] * leaks


def test_an_earlier_version_with_other_labels_is_not_said_only_to_repeat(tmp_path):
    rows = [{"text": text, "label": n % 2} for n, text in enumerate(TEXTS)]
    earlier = [row | {"label": 1 - row["label"]} if n in (7, 8) else row for n, row in enumerate(rows[:-1])]
    files = {"items.csv": as_csv(rows), "items_v1.csv": as_csv([*earlier, {"text": "Quite another text.", "label": 0}])}
    notes = {finding.code: finding for finding in audit(tmp_path, files, "note")}
    assert "but for 2 rows with another label and 1 row of their own" in notes["duplicate-content"].message
    assert (notes["label-conflict"].count, notes["label-conflict"].line) == (2, 9)


def test_an_image_that_is_leaked_exactly_is_no_near_copy_too(tmp_path):
    def picture(seed, size=96):
        coarse, buffer = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8), io.BytesIO()
        Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC).save(buffer, "PNG")
        return buffer.getvalue()

    files = {f"train/a{n}.png": picture(n) for n in range(1, 6)} | {"train/a0.png": picture(1, 80)}
    files |= {"test/b1.png": picture(1), "test/b2.png": picture(2, 80), "test/b3.png": picture(9)}
    assert figures(audit(tmp_path, files)) == [("near-copy", 1, 3), ("split-leak", 1, 3)]


def test_eight_nines_are_a_missing_code_and_no_other_unit(tmp_path):
    rows = [{"income": 99999999 if n % 50 == 7 else 100 + n, "age": 20 + n % 40} for n in range(200)]
    findings = forcebody_meta.check(write(tmp_path, {"people.csv": as_csv(rows)})).findings
    assert figures(finding for finding in findings if finding.field == "income") == [("missing-code", 4, 200)]
