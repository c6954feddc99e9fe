"""`init` works out a folder's layout, and its draft builds as it is."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
import yaml
from helpers import codes, croissant, loaded, npy, npz, rebuild, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from forcebody_meta import check, load
from forcebody_meta.data.infer.patterns import globs_for, propose
from forcebody_meta.storage.paths import matching
from forcebody_meta.storage.patterns import pattern_regex

FLAGS = ["--description", "Synthetic.", "--license", "mit", "--creator", "Example Lab"]


@pytest.fixture
def drafted(cli, tmp_path):
    """Gives the draft of these files, having built and checked it."""

    def run(files, flags=FLAGS):
        result = cli("init", write(tmp_path, files), *flags)
        assert result.status == 0
        assert codes(rebuild(tmp_path), "error") == set()
        assert codes(check(tmp_path, quick=True), "error") == set()
        return yaml.safe_load((tmp_path / "dataset.yaml").read_text()) | {"said": result.out}

    return run


def png(shade):
    buffer = io.BytesIO()
    Image.new("L", (2, 2), shade).save(buffer, "PNG")
    return buffer.getvalue()


@pytest.mark.parametrize(
    "paths, pattern",
    [
        ("7_theo_5.wav 7_ann_6.wav 8_ann_5.wav", "{code:d}_{category}_{number:d}.wav"),
        (
            "sub-01/func/sub-01_task-x_run-1_events.tsv sub-02/func/sub-02_task-y_run-2_events.tsv",
            "{subject}/func/{subject}_task-{task}_run-{run:d}_events.tsv",
        ),
        ("train2017/cat/a.png val2017/dog/b.png", "{split}/{label}/{name}.png"),
        ("S01_trial03.c3d S02_trial04.c3d", "{subject}_trial{trial:d}.c3d"),
        ("walk_take_1.trc walk_take_2.trc", "walk_take_{take:d}.trc"),
        ("year=2023/a.csv year=2024/a.csv", "year={year:d}/a.csv"),
        ("a.npy b_c.npy", "{name}.npy"),
    ],
)
def test_the_pattern_behind_names(paths, pattern):
    assert propose(paths.split(), are_labelled=True).text == pattern


STEPS = st.lists(
    st.text("ab1_-=[*", min_size=1, max_size=4) | st.sampled_from(["train", "test"]), min_size=1, max_size=3
)


@given(
    st.lists(STEPS.map(lambda steps: "/".join(steps) + ".npy"), min_size=2, max_size=6, unique=True), st.integers(1, 6)
)
def test_a_proposal_always_finds_its_files(paths, count):
    members = paths[:count]
    assert matching(globs_for(members, paths), paths) == members
    pattern = propose(members)
    assert pattern is None or all(map(pattern_regex(pattern.text).fullmatch, members))


def test_a_table_for_each_subject_is_one_table_that_knows_its_subjects(drafted, tmp_path):
    files = {f"sub-0{n}/sub-0{n}_run-1_events.tsv": f"onset\tkind\n{n}.5\tgo\n" for n in (1, 2)}
    files |= {"sub-02/sub-02_run-2_events.tsv": "onset\tkind\tkey\n3.5\tstop\tx\n"}
    draft = drafted(files | {"participants.tsv": "participant_id\tage\nsub-01\t30\nsub-02\t31\n"})
    assert list(draft["tables"]) == ["events", "participants"]
    assert draft["card"]["default_config"] == "events"
    assert loaded(tmp_path, "events", fields=["participant_id", "run", "age"])[-1] == {
        "participant_id": "sub-02",
        "run": 2,
        "age": 31,
    }


def test_many_different_tables_stay_many(cli, tmp_path):
    write(tmp_path, {f"table_{n}.csv": f"id,x,own_{n}\n1,2,3\n" for n in range(51)})
    assert "51 tables" in cli("init", tmp_path, *FLAGS).out


def test_split_folders_make_one_table(drafted, tmp_path):
    draft = drafted({f"{split}/0.csv": f"n\n{n}\n" for n, split in enumerate(["train", "tuning", "held_out"])})
    [name] = draft["tables"]
    assert loaded(tmp_path, name, split="train") == [{"n": 0, "split": "train"}]
    assert sorted(load(tmp_path).splits(name)) == ["held_out", "train", "tuning"]


def test_a_split_name_that_the_hub_refuses_is_dealt_with_aloud(drafted, tmp_path):
    draft = drafted({"t.csv": "id,split\na,train\nb,test\nc,test-ood\n"})
    assert "the card will call it `test_ood`" in draft["said"]
    assert "split: test_ood" in (tmp_path / "README.md").read_text()
    assert loaded(tmp_path, split="test-ood") == [{"id": "c", "split": "test-ood"}]


@pytest.mark.parametrize("splits", [("train", "val"), ("train2017", "val2017")])
def test_split_folders_are_told_from_class_folders(drafted, tmp_path, splits):
    places = [(split, label) for split in splits for label in ("cat", "dog")]
    draft = drafted({f"{split}/{label}/{n}.png": png(n) for n, (split, label) in enumerate(places)})
    assert (list(draft["tables"]), list(draft["arrays"])) == (["images"], ["images_files"])
    records = loaded(tmp_path, "images", split=splits[1], fields=["label", "image"])
    assert [(record["label"], record["image"].max()) for record in records] == [("cat", 2), ("dog", 3)]


def test_images_and_masks_are_two_sets(drafted):
    draft = drafted({f"{kind}/{n}.png": png(n) for kind in ("images", "masks") for n in range(3)})
    assert list(draft["arrays"]) == ["image", "mask"]


def test_an_image_folder_with_metadata(drafted, tmp_path):
    files = {f"train/{name}.png": png(n) for n, name in enumerate("abc")}
    draft = drafted(files | {"train/metadata.jsonl": "".join(f'{{"file_name": "{name}.png"}}\n' for name in "cab")})
    [name] = draft["tables"]
    assert [record["image"].max() for record in loaded(tmp_path, name, fields=["image"])] == [2, 0, 1]


def test_trial_tables_are_tied_to_the_table_that_names_them(drafted, tmp_path):
    files = {f"data/T{n}.txt": f"Time[s]\tFz[N]\n0.01\t{n}\n0.02\t5.5\n0.03\t6\n" for n in (1, 2)}
    draft = drafted(
        files | {"info.txt": "Trial\tVision\nT1\tOpen\nT2\tClosed\n", "notes.txt": "Well, a note.\nAnd, so, more.\n"}
    )
    record = loaded(tmp_path, "info", fields=["*"])[1]
    assert (record["Vision"], record["Fz"].tolist()) == ("Closed", [2, 5.5, 6])
    assert "Files described: 3 of 4.\nOnly listed, as no table was found in them: notes.txt." in draft["said"]


def test_files_that_list_the_splits(drafted, tmp_path):
    files = {f"clips/{word}/{n}.npy": npy([n]) for word in ("yes", "no") for n in (1, 2)}
    draft = drafted(files | {"testing_list.txt": "yes/1.npy\nno/2.npy\n"})
    assert draft["tables"]["clips"]["splits"] == {
        "lists": {"testing": "testing_list.txt"},
        "where": {"train": "true"},
        "rename": {"testing": "test"},
    }
    assert [record["path"] for record in loaded(tmp_path, "clips", split="train")] == [
        "clips/no/1.npy",
        "clips/yes/2.npy",
    ]


def test_each_list_of_a_json_file_is_a_table(drafted):
    lists = {
        "images": [{"name": "a", "id": 1}, {"name": "b", "id": 2}],
        "notes": [{"image_id": 1, "box": {"w": 2}}] * 3,
    }
    draft = drafted({"coco.json": json.dumps({"info": {"year": 2017}} | lists)})
    assert draft["tables"]["notes"]["columns"]["image_id"]["references"] == "images.id"
    assert "box.w" in draft["tables"]["notes"]["columns"]


def test_the_members_of_an_archive(drafted, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", "file,n\na,1\nb,2\n")
        for n, name in enumerate("ab"):
            archive.writestr(f"clips/{name}.npz", npz(v=[n]))
    drafted({"d.zip": buffer.getvalue()})
    assert [record["v"].tolist() for record in loaded(tmp_path, fields=["*"])] == [[0], [1]]


def test_sidecars_describe_columns_and_the_dataset(drafted, tmp_path):
    about = {"Name": "A {{study}}", "License": "CC0", "Authors": ["Example Lab"], "HowToAcknowledge": "Cite us."}
    columns = {"age": {"Description": "Age", "Units": "year"}, "sex": {"Levels": {"F": "female"}}}
    files = {"participants.tsv": "id\tage\tsex\na\t30\tF\n", "participants.json": json.dumps(columns)}
    draft = drafted(files | {"dataset_description.json": json.dumps(about)}, FLAGS[:2])
    described = draft["tables"]["participants"]["columns"]
    assert described["age"] == {"type": "integer", "description": "Age", "unit": "year"}
    assert described["sex"]["description"] == "F: female."
    assert (draft["dataset"]["license"], draft["dataset"]["creators"]) == ("cc0-1.0", ["Example Lab"])
    assert "taken-over" in draft["said"]
    assert "# From dataset_description.json:" in (tmp_path / "dataset.yaml").read_text()
    assert "# A {{study}}" in (tmp_path / "README.md").read_text()


def test_a_citation_file_gives_authors_licence_and_citation(drafted, tmp_path):
    cff = "title: Gait\nlicense: CC-BY-4.0\ndoi: 10.1234/x\ndate-released: 2024-03-01\nauthors:\n- name: Example Lab\n"
    drafted({"t.csv": "a\n1\n", "CITATION.cff": cff}, FLAGS[:2])
    assert croissant(tmp_path)["citeAs"] == "Example Lab (2024). Gait. https://doi.org/10.1234/x"
    assert croissant(tmp_path)["creator"] == [{"@type": "sc:Organization", "name": "Example Lab"}]


def test_a_readme_becomes_a_block_that_can_be_edited(drafted, tmp_path):
    drafted({"t.csv": "a\n1\n", "README.md": "# Title\r\n\r\nEnds in a space. \r\n\tIndented.\r\n"})
    assert "body: |\n        # Title\n\n        Ends in a space. \n" in (tmp_path / "dataset.yaml").read_text()


def test_a_wide_table_has_a_short_draft(cli, tmp_path):
    write(tmp_path, {"t.csv": "id," + ",".join(f"gene{n}" for n in range(300)) + "\na" + ",1" * 300 + "\n"})
    cli("init", tmp_path, *FLAGS)
    assert list(yaml.safe_load((tmp_path / "dataset.yaml").read_text())["tables"]["t"]["columns"]) == ["id", "gene*"]


def test_what_nearly_holds_is_reported_and_left_out(cli, tmp_path):
    trials = "subject_id\n" + "".join(f"s{n}\ns{n}\n" for n in range(9))
    files = {"subjects.csv": "subject_id\n" + "".join(f"s{n}\n" for n in range(8)), "trials.csv": trials}
    files |= {f"r/{n}.npz": npz(**{"grf" if n else "GRF": np.ones(3)}) for n in range(20)}
    result = cli("init", write(tmp_path, files), *FLAGS)
    assert "trials.csv:18: 2 of 18 rows (11.1%) have a `subject_id` that is not in subjects.csv" in result.out
    assert "r/0.npz: `grf` is in 19 files, but this file lacks it" in result.out
    assert rebuild(tmp_path).ok


REAL = [
    "balance-plates",
    "c3d",
    "opensim",
    "bvh",
    "spoken-digits",
    "bids-ds007",
    "meds-demo",
    "ecg",
    "spect",
    "coco-panoptic",
]


@pytest.mark.parametrize("name", REAL)
def test_the_unedited_draft_of_a_real_folder_builds_and_loads(drafted, shared, tmp_path, name):
    shutil.copytree(shared / "real" / name, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    draft, dataset = drafted({}), load(tmp_path)
    first = {
        own: next(iter(dataset.records(own, fields=["*"])))
        for own in [*draft.get("tables", ()), *draft.get("arrays", ())]
    }
    assert all(first.values())
    if name == "balance-plates":
        assert (first["BDSinfo"]["Vision"], first["BDSinfo"]["Fz"].shape) == ("Open", (6000,))
    if name == "bids-ds007":
        assert len(dataset.record_sets) <= 12
        assert len(dataset.records("events")) == 15_104
        assert (first["events"]["participant_id"], first["events"]["run"]) == ("sub-01", 1)
