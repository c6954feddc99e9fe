"""Unseen classes and features that give the label away, on synthetic tables."""

import numpy as np
import pytest
from audit_helpers import WORDS, as_csv, audit, figures, sentences


def split_files(train, test, name="label"):
    texts = iter(sentences(len(train) + len(test)))
    labels = {"train.csv": train, "test.csv": test}
    return {path: as_csv([{"text": next(texts), name: label} for label in own]) for path, own in labels.items()}


def test_a_class_that_only_test_has(tmp_path):
    (unseen,) = audit(tmp_path, split_files(["cat", "dog"] * 20, ["cat", "dog", "fox", "cat"] * 3))
    assert unseen.code == "unseen-label"
    assert "3 of 12 evaluation rows (25%) have a class that train lacks. It lacks 'fox' (3 rows)." in unseen.message


def test_the_last_column_of_a_table_of_features_is_taken_for_its_class(tmp_path):
    rows = [{"age": 20 + n % 47, "hours": n % 31, "weight": 7 * n, "income": ["low", "high"][n % 2]} for n in range(90)]
    test = [row | {"income": row["income"] + "."} for row in rows[60:]]
    (unseen,) = audit(tmp_path, {"train.csv": as_csv(rows[:60]), "test.csv": as_csv(test)})
    assert (unseen.count, unseen.total) == (30, 30) and "Assumed: the label is `income`." in unseen.message


@pytest.mark.parametrize(
    ("train", "test", "name"),
    [
        (["yes", "no"] * 20, ["yes", "no", "-"] * 3, "label"),
        ([0, 1] * 20, [-1] * 10, "label"),
        (WORDS[:40], WORDS[35:50], "answer"),
        ([n / 4 for n in range(10)] * 4, [0.1, 0.6], "label"),
        (WORDS[:4] * 10, WORDS[4:8] * 3, "label"),
    ],
    ids=["undecided", "hidden", "free answers", "scores", "zero-shot"],
)
def test_labels_that_may_be_new(tmp_path, train, test, name):
    assert audit(tmp_path, split_files(train, test, name)) == []


def passengers(**more):
    chance = np.random.default_rng(0)
    rows = []
    for n in range(400):
        survived = int(n % 5 < 2)
        sex = "fm"[survived ^ (chance.random() < 0.8)]
        row = {"class": n % 3, "survived": survived, "sex": sex, "fare": round(chance.normal(30 + 15 * survived, 9), 2)}
        rows.append(row | {name: value(n, survived) for name, value in more.items()})
    return {"passengers.csv": as_csv(rows)}


def test_good_features_are_no_leak(tmp_path):
    assert audit(tmp_path, passengers(survived_text=lambda n, survived: ["no", "yes"][survived])) == []


@pytest.mark.parametrize(
    ("value", "count", "words"),
    [
        (lambda n, survived: WORDS[n % 27] if survived != (n < 10) else "", 390, "the presence of `boat` alone"),
        (lambda n, survived: WORDS[2 * (n % 3) + survived], 400, "that `boat` alone"),
        (lambda n, survived: survived + n / 1000, 400, "that `boat` alone"),
    ],
    ids=["presence", "category", "threshold"],
)
def test_a_feature_gives_the_label(tmp_path, value, count, words):
    found = audit(tmp_path, passengers(boat=value))
    assert figures(found) == [("label-leak", count, 400)]
    assert words in found[0].message and "Assumed: the label is `survived`." in found[0].message
