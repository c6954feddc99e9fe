"""Roles: inferred, declared and published."""

import csv

import pytest
from audit_helpers import WORDS, as_csv, evidence_of, sentences
from helpers import croissant, edit_croissant, make, node, said, stock

import forcebody_meta
from forcebody_meta.data.infer.roles import roles_in

TEXTS = sentences(40)
COLUMNS = {
    "text": lambda n: TEXTS[n],
    "other text": lambda n: TEXTS[-n],
    "class": lambda n: WORDS[n % 3],
    "word": lambda n: WORDS[n],
    "number": lambda n: n * 37 % 101 / 4,
    "count": lambda n: n,
}


def table(**kinds):
    return as_csv([{name: COLUMNS[kind](n) for name, kind in kinds.items()} for n in range(40)])


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (
            {"pairID": "word", "sentence1": "text", "sentence2": "other text", "gold_label": "class"},
            {"pairID": "id", "sentence1": "input", "sentence2": "input", "gold_label": "label"},
        ),
        (
            {"speaker": "class", "utterance": "text", "intent": "class", "explanation": "other text"},
            {"speaker": "group", "utterance": "input", "intent": "label"},
        ),
        (
            {"question": "text", "answer": "other text", "label": "class"},
            {"question": "input", "answer": "input", "label": "label"},
        ),
        ({"source": "text", "target": "other text"}, {"source": "input", "target": "label"}),
        ({"A": "number", "B": "number", "class": "class"}, {"A": "input", "B": "input", "class": "label"}),
        ({"itemid": "count", "label": "word", "fluid": "class", "category": "class"}, {}),
        ({"x": "number", "y": "number", "z": "number"}, {}),
    ],
    ids=["nli", "intents", "judged answers", "translation", "features", "a dictionary", "points"],
)
def test_roles_are_inferred(tmp_path, kinds, expected):
    found = roles_in(evidence_of(tmp_path, {"t.csv": table(**kinds)}).contents)
    assert {name: role for roles in found.values() for name, role in roles.by_name.items()} == expected


def schema_roles(folder):
    rows = csv.DictReader((folder / "SCHEMA_v1.0.csv").read_text().splitlines())
    return {row["field"]: (row.get("role"), row.get("role_status")) for row in rows}


def test_roles_are_published_and_declared_ones_are_obeyed(tmp_path):
    content = table(text="text", label="class", verdict2="class") + f"{TEXTS[0]},{WORDS[0]},{WORDS[1]}\n"
    body = "tables: {t: {path: t.csv, columns: {verdict2: {role: label}, label: {role: other}}}}\n"
    assert make(tmp_path, body, {"t.csv": content}).ok
    expected = {"text": ("input", "inferred"), "label": ("other", "declared"), "verdict2": ("label", "declared")}
    assert schema_roles(tmp_path) == expected
    assert node(croissant(tmp_path), "t/verdict2")["dataType"] == ["sc:Text", "cr:Label"]
    assert next(stock(tmp_path, "t"))["verdict2"] == WORDS[0]
    report = forcebody_meta.check(tmp_path, jobs=1)
    assert report.ok and "Assumed: the input is `text`." in said(report, "label-conflict")
    edit_croissant(tmp_path, lambda document: document.pop("forcebodyMeta"))
    assert "Assumed: the input is `text`." in said(forcebody_meta.check(tmp_path, jobs=1), "label-conflict")


def test_a_table_without_roles_has_no_column_for_them(tmp_path):
    assert make(tmp_path).ok
    assert schema_roles(tmp_path) == {"a": (None, None), "b": (None, None)}


def test_a_declared_group_may_not_be_in_two_splits(tmp_path):
    body = "tables: {t: {path: t.csv, splits: {by: s}, columns: {farm: {role: group}}}}\n"
    assert "'Ely' is in train and test" in said(
        make(tmp_path, body, {"t.csv": "farm,s\nEly,train\nEly,test\n"}), "split-leak"
    )
