"""Leaks, conflicts and copies, on synthetic tables."""

import json

import numpy as np
import pytest
from audit_helpers import WORDS, as_csv, as_lines, audit, figures, sentences
from helpers import said, write
from hypothesis import given, settings
from hypothesis import strategies as st

import forcebody_meta
from forcebody_meta.data.examples.folding import folded


def labelled(texts, start=0):
    return [{"id": start + n, "text": text, "label": ["pos", "neg"][n % 2]} for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    "change",
    [
        lambda row: {"id": row["id"], "text": row["text"]},
        lambda row: row | {"origin": f"site{row['id'] % 3}"},
        lambda row: row | {"label": -1},
        lambda row: row | {"text": " " + row["text"].upper().replace(" ", ",  ").rstrip(".") + "!"},
    ],
    ids=["no label", "one more column", "hidden label", "case and punctuation"],
)
@pytest.mark.parametrize("words", [3, 12])
def test_a_third_of_the_test_rows_come_from_train(tmp_path, change, words):
    texts = sentences(80, words)
    test = list(map(change, labelled(texts[:10] + texts[60:], 100)))
    (leak,) = audit(tmp_path, {"train.csv": as_csv(labelled(texts[:60])), "test.csv": as_csv(test)})
    assert leak.message == "10 of 30 test rows (33.3%) are in train. Assumed: the input is `text`."
    assert (leak.code, leak.file, leak.line) == ("split-leak", "test.csv", 2)
    assert leak.affected[0].partner.size == 10


def test_check_fails_strictly_on_a_leak_into_an_unlabelled_file(tmp_path):
    texts = sentences(80)
    test = [{"text": text, "id": 100 + n} for n, text in enumerate(texts[50:])]
    write(tmp_path, {"train.csv": as_csv(labelled(texts[:60])), "test.csv": as_csv(test)})
    report = forcebody_meta.check(tmp_path, strict=True, jobs=1)
    assert not report.ok and "10 of 30 test rows" in said(report, "split-leak")


def measurements(count, label):
    numbers = np.random.default_rng(0).normal(50, 10, (count, 4)).round(1).tolist()
    return [{"id": n, **dict(zip("pqrs", row, strict=True)), label: n % 2} for n, row in enumerate(numbers)]


@pytest.mark.parametrize("label", ["target", "Transported"])
def test_rows_of_numbers_leak_too(tmp_path, label):
    rows = measurements(120, label)
    test = [{"id": 500 + n, **{name: row[name] for name in "pqrs"}} for n, row in enumerate(rows[90:])]
    found = audit(tmp_path, {"train.csv": as_csv(rows[:100]), "test.csv": as_csv(test)})
    assert figures(found) == [("split-leak", 10, 30)]


def test_rows_of_a_few_categories_are_equal_by_chance(tmp_path):
    values = np.random.default_rng(0).integers(0, 4, (600, 6)).tolist()
    rows = [dict(zip([*"pqrst", "label"], row, strict=True)) for row in values]
    assert audit(tmp_path, {"train.csv": as_csv(rows[:400]), "test.csv": as_csv(rows[400:])}) == []


def test_equal_tags_make_no_leak(tmp_path):
    tags = ["O O B-city O B-city I-city O O O B-date I-date " + "O " * n for n in range(25)]
    rows = [{"text": text, "slots": tags[n % 25], "intent": WORDS[n % 4]} for n, text in enumerate(sentences(200))]
    found = audit(tmp_path, {"train.csv": as_csv(rows[:150]), "test.csv": as_csv(rows[147:])})
    assert figures(found) == [("split-leak", 3, 53)]


def test_shared_options_and_stems_make_no_leak_and_a_renumbered_row_is_a_copy(tmp_path):
    options = sentences(80, 6, seed=1)
    rows = [
        {"": n, "Question": question, **{key: options[(n % 20) * 4 + at] for at, key in enumerate("ABCD")}}
        for n, question in enumerate(sentences(60))
    ]
    rows = [row | {"Answer": "ABCD"[n % 4]} for n, row in enumerate(rows)]
    rows[1]["Question"] = rows[30]["Question"] = rows[31]["Question"] = "Which of the following is true?"
    rows[50] = rows[40] | {"": 50}
    found = audit(tmp_path, {"dev.csv": as_csv(rows[:20]), "test.csv": as_csv(rows[20:])})
    assert figures(found) == [("duplicate-content", 1, 60)]
    assert (found[0].file, found[0].line) == ("test.csv", 32)


def test_a_premise_may_come_with_many_hypotheses(tmp_path):
    premises = sentences(30, 25, seed=1)
    rows = [
        {"premise": premises[n % 30], "hypothesis": text, "label": n % 7 % 3} for n, text in enumerate(sentences(90))
    ]
    assert audit(tmp_path, {"train.jsonl": as_lines(rows[:60]), "test.jsonl": as_lines(rows[60:])}) == []


def test_a_text_may_be_asked_about_many_things(tmp_path):
    texts = sentences(40)
    rows = [{"text": texts[n // 3], "facet": WORDS[n % 5], "label": n % 2} for n in range(120)]
    assert audit(tmp_path, {"train.csv": as_csv(rows[:100]), "test.csv": as_csv(rows[100:])}) == []


def test_one_finding_covers_every_task_and_names_records_by_index(tmp_path):
    files = {}
    for seed, task in enumerate(["causes", "sports", "dates"]):
        rows = [{"input": text, "target": ["Yes", "No"][n % 2]} for n, text in enumerate(sentences(30, seed=seed))]
        if task != "dates":
            rows[9]["input"], rows[20] = rows[4]["input"], rows[2]
        files[f"{task}.json"] = json.dumps({"examples": rows})
    conflict, copy = audit(tmp_path, files)
    assert figures([conflict, copy]) == [("duplicate-content", 2, 90), ("label-conflict", 4, 90)]
    assert "That is 2 inputs. In `causes` (2), `sports` (2)." in conflict.message
    assert conflict.examples[0].startswith("index 4: 'Yes'") and "compare index 9: 'No'" in conflict.examples[0]


def test_a_task_that_only_test_has_is_compared_with_all_of_train(tmp_path):
    rows = [row | {"task": ["law", "art", "maths"][n // 30]} for n, row in enumerate(labelled(sentences(90)))]
    rows[70]["text"] = rows[4]["text"]
    assert figures(audit(tmp_path, {"train.csv": as_csv(rows[:60]), "test.csv": as_csv(rows[60:])})) == [
        ("split-leak", 1, 30)
    ]


def test_a_subset_of_training_is_no_leak(tmp_path):
    rows = labelled(sentences(80))
    files = {"train.csv": rows[:60], "train_small.csv": rows[:20], "test.csv": rows[60:]}
    assert audit(tmp_path, {name: as_csv(own) for name, own in files.items()}) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [("1.5 m", "15 m"), ("-5", "5"), ("1 23", "12 3"), ("( [ ]", "[ ( ]"), ("5!", "5"), ("f'(x)", "f(x)"), (".5", "5")],
)
def test_folding_keeps_what_changes_a_meaning(one, other):
    assert folded(one) != folded(other)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", ", ", "-", ".\n", " ? ", "。", "’"]))))
def test_folding_drops_case_spacing_and_punctuation(words):
    assert folded("".join(word.upper() + gap for word, gap in words) + "x") == "".join(word for word, _ in words) + "x"
