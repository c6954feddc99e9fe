"""What `datasets` loads from a release of media or recordings, and what `sample` and `export` make of one."""

import io
import re

import datasets
import numpy as np
import pytest
import recording_files as made
from helpers import HEAD, codes, edit, loaded, make, npz, rebuild, said, write
from numpy.testing import assert_array_equal
from PIL import Image
from recording_files import tarred, zipped

from forcebody_meta import check
from forcebody_meta.commands.diff import diff
from forcebody_meta.commands.export import export
from forcebody_meta.commands.sample import sample
from forcebody_meta.formats.datasets_view import guessed_files

PETS = {
    f"{split}/{label}/{n}.png": made.image(seed=n + 10 * ord(label[0]))
    for split, numbers in (("train", (1, 2)), ("val", (3,)))
    for label in ("cat", "dog")
    for n in numbers
}
BY_FOLDER = """\
tables: {pets: {derive: {files: {file: "{split}/{label}/{n:d}.png"}}, splits: {by: split}}}
arrays: {pictures: {glob: "*/*/*.png", row: pets.file}}
"""
CLIPS = {f"clips/{digit}_ann_{take}.wav": made.audio(seed=take) for digit in (0, 1) for take in range(2)}
BY_NAME = """\
tables: {t: {path: metadata.csv, derive: {files: {file_name: "clips/{digit:d}_{speaker}_{take:d}.wav"}}}}
files: {clips: {glob: clips/*.wav, row: t.file_name, records: true}}
"""


def streamed(folder):
    return datasets.load_dataset(str(folder), streaming=True)


def pixels(content):
    return np.array(Image.open(io.BytesIO(content)))


def run_quick_start(folder, monkeypatch):
    monkeypatch.chdir(folder)
    blocks = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.S)
    for block in blocks:
        exec(block, {})
    return blocks


def test_images_come_with_their_labels_and_splits(tmp_path, monkeypatch, capsys):
    assert make(tmp_path, BY_FOLDER, PETS, HEAD).ok
    splits = streamed(tmp_path)
    assert splits["val"].features["label"].names == ["cat", "dog"]
    assert [(row["label"], row["n"]) for row in splits["val"]] == [(0, 3), (1, 3)]
    assert_array_equal(next(iter(splits["train"]))["image"], pixels(PETS["train/cat/1.png"]))
    assert "| `cat` | 3 |" in (tmp_path / "README.md").read_text()
    run_quick_start(tmp_path, monkeypatch)
    assert "(4, 6, 3)" in capsys.readouterr().out
    assert not codes(check(tmp_path))


def test_renaming_a_class_reaches_datasets(tmp_path):
    files = {"t.csv": "file,label\na.png,cat\nb.png,dog\n", "a.png": made.image(), "b.png": made.image(seed=1)}
    make(tmp_path, "tables: {t: t.csv}\narrays: {p: {glob: '*.png', row: t.file}}\n", files, HEAD)
    edit(tmp_path / "t.csv", "dog", "wolf")
    assert rebuild(tmp_path).ok
    assert streamed(tmp_path)["train"].features["label"].names == ["cat", "wolf"]


def test_a_metadata_table_keeps_its_sounds_with_media_off(tmp_path):
    assert make(tmp_path, BY_NAME + "card: {media: false}\n", CLIPS).ok
    features = streamed(tmp_path)["train"].features
    assert (type(features["audio"]), features["digit"].dtype) == (datasets.Audio, "int64")


def test_webdataset_shards_keep_their_splits(tmp_path):
    shards = {f"{split}-0.tar": tarred({"a.png": made.image(), "a.cls": "1"}) for split in ("train", "test")}
    assert make(tmp_path, "arrays: {samples: '*.tar'}\n", shards, HEAD).ok
    assert {split: [row["cls"] for row in rows] for split, rows in streamed(tmp_path).items()} == {
        "train": [1],
        "test": [1],
    }


@pytest.mark.parametrize(
    "body, files, column, values",
    [
        ("", {"task1.json": '[{"q": 1}]', "task2.json": '[{"q": 2}]'}, "q", [1, 2]),
        ("arrays: {x: '*.npz'}\n", {"a.npz": npz(v=np.ones(2))}, "path", ["a.npz"]),
        ("tables: {t: T.CSV}\n", {"T.CSV": "q\n1\n2\n"}, "q", [1, 2]),
    ],
)
def test_datasets_never_takes_our_files_for_the_data(tmp_path, body, files, column, values):
    assert "card-misleads-datasets" not in codes(make(tmp_path, body, files, HEAD))
    assert [row[column] for row in streamed(tmp_path)["train"]] == values


@pytest.mark.parametrize(
    "configs, words",
    [
        ("[]", "takes"),
        ("[{config_name: a, data_files: MD5SUMS.txt}]", "not the data"),
        ("[{config_name: a, data_files: T.CSV}]", "capitals"),
        ("[{config_name: a, data_files: u.csv}, {config_name: b, data_files: v.jsonl}]", "misreads b"),
        ("[{config_name: a, data_files: metadata.csv}]", "without their media"),
    ],
)
def test_check_notices_a_card_that_misleads_datasets(tmp_path, configs, words):
    files = dict.fromkeys(["T.CSV", "u.csv", "metadata.csv"], "a\n1\n") | {"v.jsonl": '{"a": 1}\n'}
    make(tmp_path, f"card: {{front_matter: {{configs: {configs}}}}}\n", files | (CLIPS if "media" in words else {}))
    assert words in said(check(tmp_path, quick=True), "card-misleads-datasets")


@pytest.mark.parametrize(
    "paths",
    [
        ["a.json", "b.csv"],
        ["a.csv", "b.csv", "c.json"],
        ["x/1.png", "x/2.png", "m.txt"],
        ["train.csv", "a.json", "b.json"],
    ],
)
def test_our_guess_is_that_of_datasets(tmp_path, paths):
    builder = datasets.load_dataset_builder(str(write(tmp_path, dict.fromkeys(paths, "a"))))
    theirs = [path for files in builder.config.data_files.values() for path in files]
    assert [str(tmp_path / path) for path in guessed_files(paths)] == theirs


def test_export_writes_image_features_in_every_split(tmp_path):
    make(tmp_path / "r", BY_FOLDER, PETS, HEAD)
    assert export(tmp_path / "r", tmp_path / "out").ok
    splits = streamed(tmp_path / "out")
    assert {name: len(list(rows)) for name, rows in splits.items()} == {"train": 4, "val": 2}
    assert_array_equal(next(iter(splits["val"]))["image"], pixels(PETS["val/cat/3.png"]))
    assert check(tmp_path / "out").ok


def test_export_writes_audio_features(tmp_path):
    make(tmp_path / "r", BY_NAME, CLIPS, HEAD)
    assert export(tmp_path / "r", tmp_path / "out").ok
    assert isinstance(streamed(tmp_path / "out")["train"].features["audio"], datasets.Audio)
    assert loaded(tmp_path / "out")[0]["audio"]["bytes"] == CLIPS["clips/0_ann_0.wav"]


def test_export_says_what_it_leaves_out(tmp_path):
    make(tmp_path / "r", "", PETS | {"val/cat/4.png": made.image()})
    assert "not `val`" in said(export(tmp_path / "r", tmp_path / "out"), "left-out")


def test_export_keeps_splits_that_only_files_give(tmp_path):
    files = {"t.csv": "id\n1\n2\n", "a.csv": "id\n1\n", "b.csv": "id\n2\n"}
    make(tmp_path / "r", "tables: {t: {path: t.csv, key: id, splits: {files: {train: a.csv, test: b.csv}}}}\n", files)
    assert export(tmp_path / "r", tmp_path / "out").ok
    assert loaded(tmp_path / "out", split="test") == [{"id": 2, "split": "test"}]


def test_export_and_diff_of_motion_capture(tmp_path):
    files = {"a.c3d": made.c3d(), "b.c3d": made.c3d(30, 200)}
    make(tmp_path / "r", "arrays: {walks: '*.c3d'}\n", files, HEAD)
    assert export(tmp_path / "r", tmp_path / "out").ok
    assert_array_equal(loaded(tmp_path / "out", "walks")[1]["analog"], loaded(tmp_path / "r", "walks")[1]["analog"])
    make(tmp_path / "m", "arrays: {walks: '*.c3d'}\n", {name: made.c3d(unit="m") for name in files}, HEAD)
    assert "markers" in str(diff(tmp_path / "r", tmp_path / "m").fields)


@pytest.mark.parametrize(
    "body, files, count",
    [
        ("arrays: {x: '*.hea'}", lambda: made.wfdb_record("a") | made.wfdb_record("b") | made.wfdb_record("c"), 6),
        ("arrays: {x: d.zip/**/*.png}", lambda: {"d.zip": zipped(PETS)}, 1),
        (
            "arrays: {x: d.tgz}",
            lambda: {"d.tgz": tarred({f"{n}.{e}": "1" for n in "abc" for e in ("cls", "txt")}, "gz")},
            1,
        ),
    ],
)
def test_a_sample_takes_companions_along_and_packs_archives_again(tmp_path, body, files, count):
    make(tmp_path / "r", body + "\n", files(), HEAD)
    report = sample(tmp_path / "r", tmp_path / "out", rows=2)
    assert report.ok
    assert f"{count} data file" in report.summary
    whole = {record["path"]: record for record in loaded(tmp_path / "r", "x")}
    drawn = loaded(tmp_path / "out", "x")
    np.testing.assert_equal(drawn, [whole[record["path"]] for record in drawn])
    assert len(drawn) == 2
