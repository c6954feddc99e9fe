"""The card as a visitor meets it, and what its configs give in `datasets`."""

import json
import re

import numpy as np
import pytest
import recording_files as made
from helpers import TABLE, codes, make, npz, rebuild
from hypothesis import given, settings
from hypothesis import strategies as st
from layout_helpers import draft, front_matter, in_datasets
from markdown_it import MarkdownIt

from forcebody_meta import check
from forcebody_meta.render.card.example import _shown

PHOTOS = {"t.csv": "file,who\na.png,1\nb.png,2\n", "a.png": made.image(), "b.png": made.image(seed=1)}
WITH_PHOTOS = "arrays: {photos: {glob: '*.png', row: t.file}}\n"


def body(folder):
    return (folder / "README.md").read_text().split("---\n", 2)[2]


def blocks(text):
    return [(token.info, token.content) for token in MarkdownIt().parse(text) if token.type == "fence"]


def example(folder):
    kind, content = blocks(body(folder))[0]
    assert kind == "json"
    return json.loads(content)


def first_call(folder):
    return next(content for kind, content in blocks(body(folder)) if kind != "json")


def test_an_example_and_the_shortest_call_come_first(demo):
    assert re.findall("^## (.*)", body(demo), re.M)[:3] == ["Example", "Quick start", "Fields"]
    assert example(demo)["split"] == "train"
    assert 'load_dataset("example/synthetic-gait")' in first_call(demo)
    assert body(demo).index("<details>") < body(demo).index("md5sum")


@pytest.mark.parametrize(
    "source, files, printed",
    [
        (TABLE, {"t.csv": "a\n7\n"}, "{'a': 7}"),
        ("tables: {t: test.csv}\n", {"test.csv": "a\n7\n"}, "{'a': 7}"),
        (TABLE + WITH_PHOTOS, PHOTOS, "PngImageFile"),
        ("arrays: {walks: '*.c3d'}\n", {"a.c3d": made.c3d()}, ", 3)"),
        ("arrays: {x: '*.npz'}\n", {"a.npz": npz(v=np.ones(2))}, "(2,)"),
        (
            "card: {configs: [{config_name: x, data_files: [{split: dev, path: x.csv}]}, "
            "{config_name: y, data_files: y.csv}]}\n",
            {"x.csv": "a\n7\n", "y.csv": "a\n8\n"},
            "{'a': 7}",
        ),
    ],
)
def test_the_first_call_gives_the_data(tmp_path, monkeypatch, capsys, source, files, printed):
    assert make(tmp_path, source, files).ok
    monkeypatch.chdir(tmp_path)
    exec(first_call(tmp_path), {})
    assert printed in capsys.readouterr().out
    assert "recording" not in body(tmp_path)


def test_the_example_is_short_private_and_no_test_item(tmp_path):
    rows = [
        {"split": split, "patient_name": "Jane Doe", "text": f"{split} " * 900, "tokens": list(range(500))}
        | {f"x{n}": n for n in range(40)}
        for split in ("test", "train")
    ]
    make(tmp_path, "tables: {t: {path: t.json, splits: {by: split}}}\n", {"t.json": json.dumps(rows)})
    shown = example(tmp_path)
    assert shown["patient_name"] == "[hidden]" and "Jane" not in body(tmp_path)
    assert shown["text"].startswith("train train") and shown["tokens"] == [0, 1, 2, 3, 4, 5, "…"]
    assert len(json.dumps(shown)) < 600 and "14 of its 44 fields" in body(tmp_path)


@pytest.mark.parametrize(
    "card", ["{front_matter: {extra_gated_prompt: Agree first.}}", "{sections: [{title: Example, body: ''}]}"]
)
def test_a_gated_dataset_or_an_empty_section_shows_no_record(tmp_path, card):
    assert make(tmp_path, f"{TABLE}card: {card}\n", {"t.csv": "a\nunseen\n"}).ok
    assert "unseen" not in body(tmp_path) and "## Example" not in body(tmp_path)


@settings(max_examples=60)
@given(st.text(st.sampled_from('`~\n\r\u2028\u202e"\\<>/#a é\0'), max_size=20))
def test_any_text_stays_inside_the_example(text):
    markdown = _shown("A row", {text: [text, {text: text}]}, 1)
    [(_, content)] = blocks(markdown)
    assert json.loads(content) == {text: [text, {text: text}]}
    assert markdown.count("`") == 6 and all(map(str.isprintable, markdown.split("\n")))


def test_the_length_follows_the_kinds_of_thing(tmp_path):
    def lines(name, tables, columns, tasks):
        header = ",".join(f"c{n}" for n in range(columns))
        files = {f"t{n}.csv": f"{header}\n{header.replace('c', '')}\n" for n in range(tables)}
        files |= {f"tasks/{n}x.csv": "q\nwhy\n" for n in range(tasks)}
        entries = "".join(f"  t{n}: t{n}.csv\n" for n in range(tables))
        source = f"tables:\n{entries}  questions: {{path: 'tasks/{{task}}.csv', tasks: task}}\n"
        assert make(tmp_path / name, source, files).ok
        return [len(text.splitlines()) for text in (tmp_path / name / "README.md").read_text().split("---\n", 2)[1:]]

    (front, small), (long_front, large) = lines("a", 10, 10, 10), lines("b", 30, 10, 50)
    assert long_front - front == 2 * 20 + 40  # a line for each config, and one for each table's features
    assert large - small == 20 and large < 200  # a folded row for each table, and nothing for a task


@pytest.mark.parametrize("stray", [{}, {"setup.xml": "<a/>"}, {"LICENSE.txt": "MIT\n" * 900}, {"notes.txt": "hi\n"}])
def test_what_datasets_cannot_read_gets_a_table_of_the_files(tmp_path, stray):
    files = {f"models/{n}.fbx": "x" * 100 for n in range(3)}
    assert not codes(make(tmp_path, "", files | stray), "error")
    rows = in_datasets(tmp_path)["train"]
    assert [row for row in rows if row["set"]] == [{"path": p, "set": "models", "bytes": 100} for p in files]
    assert [config["config_name"] for config in front_matter(tmp_path)["configs"]] == ["files"]
    assert rebuild(tmp_path).written == []


def test_the_table_of_files_has_the_splits_of_their_folders(tmp_path):
    make(tmp_path, "", {f"{split}/{n}.fbx": "x" for split, count in (("train", 2), ("val", 1)) for n in range(count)})
    assert {split: len(rows) for split, rows in in_datasets(tmp_path).items()} == {"train": 2, "validation": 1}


def test_files_that_we_do_not_read_are_named(tmp_path):
    files = {"t.csv": "a\n1\n", "survey.sav": "x", "run.py": "", "LICENSE": "MIT"} | made.wfdb_record("r")
    files |= {f"scenes/{n}.fbx": "x" for n in range(5)} | {"tasks/a.lisp": "()"}
    source = "tables: {t: t.csv, u: {derive: {texts: {code: 'tasks/{id}.lisp'}}}}\narrays: {ecg: '*.hea'}\n"
    assert make(tmp_path, source, files).ok
    named = re.findall("^- (.*)", body(tmp_path).partition("does not read")[2], re.M)
    assert named == ["`scenes/0.fbx`, `scenes/1.fbx`, `scenes/2.fbx` and 2 more", "`survey.sav`"]
    report = check(tmp_path, quick=True)
    assert "not read: scenes/0.fbx, survey.sav and 4 more." in report.summary
    assert len(report.to_json()["coverage"]["files_not_read"]) == 6


def test_a_media_card_gives_the_other_tables_a_config(tmp_path):
    files = PHOTOS | {"people.csv": "id,split,log_file_name\n1,train,x\n2,test,y\n"}
    assert make(
        tmp_path, "tables: {t: t.csv, people: {path: people.csv, splits: {by: split}}}\n" + WITH_PHOTOS, files
    ).ok
    assert in_datasets(tmp_path)["train"][0]["image"].size == (6, 4)
    assert in_datasets(tmp_path, "people")["test"] == [{"id": 2, "split": "test", "log_file_name_text": "y"}]


@pytest.mark.parametrize("tasks", [["law"], ["law", "art", "logic"]])
@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_copies_keep_the_names_and_objects_that_datasets_gave(tmp_path, tasks, extension):
    def rows(task):
        if extension == "csv":
            return [{"Unnamed: 0": n, "q": f"{task} {n}"} for n in range(3)]
        free = [{f"{task}{n}{key}": {"size": key} for key in range(3)} for n in range(12)]
        mixed = ["1", [1, "a"], "[cut", None] * 3
        return [
            {"args": args, "any": value, "calls": [{"with": args}]} for args, value in zip(free, mixed, strict=True)
        ]

    def content(task):
        if extension == "csv":
            return ",q\n" + "".join(f"{row['Unnamed: 0']},{row['q']}\n" for row in rows(task))
        return "\n".join(map(json.dumps, rows(task)))

    draft(tmp_path, {f"{task}.{extension}": content(task) for task in tasks})
    for config in {None, "law" if len(tasks) > 1 else None}:
        given = [{name: row[name] for name in rows("law")[0]} for row in in_datasets(tmp_path, config)["train"]]
        assert all(row in given for row in rows("law"))
    assert rebuild(tmp_path, cache=False).written == []


def test_fields_have_their_roles(tmp_path):
    make(tmp_path, "tables: {t: {path: t.csv, columns: {b: {role: label}}}}\n")
    assert "| `b` | label | text |" in body(tmp_path)
