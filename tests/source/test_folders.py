"""Parts of paths as columns, splits from folders, lists and rules, and rows that name their files in short."""

import numpy as np
import pytest
from helpers import codes, loaded, make, npy, npz, said, status, stock

from forcebody_meta import check, load


def built(folder, body, files):
    return make(folder, body, files)


def is_sound(folder):
    report = check(folder)
    assert codes(report, "error") == set()
    return status(report, "value-mismatch") == "passed"


def test_the_parts_of_a_path_are_columns_that_can_refer_to_a_table(tmp_path):
    files = {f"{who}/run{run}.csv": f"x\n{run}\n" for who in ("ann", "bo") for run in ("01", "02")}
    body = (
        "tables:\n  people: people.csv\n  t: {path: '{who}/run{run:d}.csv', columns: {who: {references: people.who}}}\n"
    )
    assert built(tmp_path, body, files | {"people.csv": "who,age\nann,30\nbo,40\n"}).ok
    assert is_sound(tmp_path)
    assert loaded(tmp_path, fields=["who", "run", "age"])[-1] == {"who": "bo", "run": 2, "age": 40}
    assert "2 of 4 rows (50%) have a `who` that is not in" in said(
        built(tmp_path, body, {"people.csv": "who,age\nann,30\n"}), "broken-reference"
    )


TAKES = "id,take\na,0\nb,4\nc,5\n"
LISTS = {"test.txt": "id\r\na\r\nb 7\r\n\r\n", "train.txt": "c\n"}


@pytest.mark.parametrize(
    "splits",
    [
        "where: {test: take < 5, train: take >= 5}",
        "where: {test: take < 5, train: true}",
        "lists: {test: test.txt, train: train.txt}",
        "lists: {test: test.txt}, where: {train: true}",
    ],
)
def test_splits_from_a_rule_or_from_lists_reach_every_reader(tmp_path, splits):
    import datasets

    folder = tmp_path / "release"
    assert built(
        folder, f"tables: {{t: {{path: t.csv, key: id, splits: {{{splits}}}}}}}\n", {"t.csv": TAKES} | LISTS
    ).ok
    assert is_sound(folder)
    assert [record["id"] for record in loaded(folder, split="test")] == ["a", "b"]
    assert [record["split"] for record in stock(folder, "t")] == ["test", "test", "train"]
    assert datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))["train"]["id"] == ["c"]


def test_a_rule_splits_files_by_a_part_of_their_names(tmp_path, cli):
    body = """\
tables: {t: {derive: {files: {path: "{digit:d}_{take:d}.npy"}}, splits: {where: {test: take < 5, train: true}}}}
arrays: {clips: {glob: "*.npy", row: t.path}}
"""
    assert built(
        tmp_path / "a", body, {f"{digit}_{take}.npy": npy([digit, take]) for digit in (1, 2) for take in (4, 5)}
    ).ok
    assert is_sound(tmp_path / "a")
    assert [r["array"].tolist() for r in loaded(tmp_path / "a", split="train", fields=["*"])] == [[1, 5], [2, 5]]
    assert cli("sample", tmp_path / "a", "-o", tmp_path / "b", "--rows", 2).status == 0
    assert sorted(record["split"] for record in loaded(tmp_path / "b")) == ["test", "train"]


@pytest.mark.parametrize(
    "splits, code, words",
    [
        ("where: {test: take < 5, train: take > 3}", "split-leak", "t.csv:3: The row falls under `test` and `train`"),
        ("where: {test: taek < 5}", "figure-error", "Did you mean `take`?"),
        ("where: {test: take}", "figure-error", "A condition is needed"),
        ("where: {test: take < 5}", "split-mismatch", "t.csv:4: `split` is blank"),
        ("where: {test: take < 0, train: true}", "split-mismatch", "No row falls in the split `test`"),
        ("by: take, where: {test: take < 5}", "split-mismatch", "has a column `take` already"),
        ("lists: {test: odd.txt}", "split-mismatch", "odd.txt:2: No row of t.csv has 'z'"),
        ("lists: {test: tset.txt}", "missing-file", "Did you mean `test.txt`?"),
    ],
)
def test_a_rule_or_a_list_that_does_not_fit_says_where(tmp_path, splits, code, words):
    body = f"tables: {{t: {{path: t.csv, key: id, splits: {{{splits}}}}}}}\n"
    assert words in said(built(tmp_path, body, {"t.csv": TAKES, "odd.txt": "a\nz\n"} | LISTS), code)


@pytest.mark.parametrize("names", [("007", "008"), ("007.npz", "008.npz"), ("in/007.npz", "./in/008"), ("7", "8")])
def test_a_row_names_its_file_in_short(tmp_path, cli, names):
    files = {f"d/in/00{n}.npz": npz(v=np.arange(n)) for n in (7, 8)} | {
        "d/t.csv": "file,n\n{},7\n{},8\n".format(*names)
    }
    body = "tables: {t: d/t.csv}\n"
    body += "arrays: {a: {glob: d/in/*.npz, row: t.file, dims: {T: t.n}, fields: {v: {shape: [T]}}}}\n"
    assert built(tmp_path / "a", body, files).ok
    assert is_sound(tmp_path / "a")
    assert [len(record["v"]) for record in loaded(tmp_path / "a", fields=["*"])] == [7, 8]
    assert [record["n"] for record in loaded(tmp_path / "a", "a", fields=["n"])] == [7, 8]
    assert cli("sample", tmp_path / "a", "-o", tmp_path / "b", "--rows", 1).status == 0
    assert len(list((tmp_path / "b").rglob("*.npz"))) == 1


def test_a_name_is_taken_from_the_folder_of_the_rows_own_file(tmp_path):
    files = {f"{split}/a.npy": npy([n]) for n, split in enumerate(["test", "train"])}
    files |= {f"{split}/metadata.jsonl": '{"file_name": "a.npy"}\n' for split in ("test", "train")}
    body = "tables: {t: {path: '{split}/metadata.jsonl', splits: {by: split}}}\n"
    body += "arrays: {a: {glob: '*/a.npy', row: t.file_name}}\n"
    assert built(tmp_path, body, files).ok
    assert is_sound(tmp_path)
    assert load(tmp_path).records("t", "train", ["array"])[0]["array"].tolist() == [1]


def test_a_name_that_fits_two_files_is_an_error(tmp_path):
    files = {"x/a.npy": npy([1]), "y/a.npy": npy([2]), "t.csv": "file\na\n"}
    report = built(tmp_path, "tables: {t: t.csv}\narrays: {a: {glob: '*/a.npy', row: t.file}}\n", files)
    assert "fits several files" in said(report, "row-without-file")
