import pickle

import datasets
import numpy as np
import pyarrow as pa
import pytest
import torch
from helpers import codes, edit, loaded, make, npz, parquet, rebuild, snapshot, stock, write
from huggingface_hub import DatasetCard

from forcebody_meta import CannotRun, check, load, pad_collate

TRIAL = "trials/S01/S01_run_2.npz"


def test_a_row_is_joined_with_its_arrays_and_its_parent(demo):
    records = load(demo).records("trials", split="test", fields=["trial", "grf", "sex", "subjects.mass_kg", "path"])
    assert len(records) == len(list(records)) == len(list(pickle.loads(pickle.dumps(records)))) == 8
    for record in records:
        assert np.array_equal(record["grf"], np.load(demo / record["path"])["grf"]) and record["grf"].flags.writeable
    assert (records[-1]["trial"], records[-1]["sex"], type(records[0]["subjects.mass_kg"])) == (
        "S06_run_4",
        "female",
        float,
    )


def test_columns_by_default_and_patterns_for_more(demo):
    assert loaded(demo, "trials") == list(stock(demo, "trials"))
    assert list(loaded(demo, "trials", fields=["grf*"])[0]) == ["grf", "grf_ok"]
    assert {"trial", "angles"} < set(loaded(demo, "trials", fields="*")[0])
    assert len(loaded(demo, "recordings", split="test", fields=["angles", "activity"])) == 8


def test_where(demo):
    where = {"activity": "run", "subject": ["S01", "S02"], "subjects.sex": "male", "frames": lambda n: n > 0}
    assert loaded(demo, "trials", fields=["trial"], where=where) == [{"trial": "S01_run_2"}, {"trial": "S01_run_4"}]


def test_only_the_files_and_members_asked_for_are_opened(demo):
    for path in demo.glob("trials/S0[2-6]/*"):
        path.unlink()
    content = bytearray((demo / TRIAL).read_bytes())
    content[500] ^= 1  # inside `angles`
    (demo / TRIAL).write_bytes(content)
    assert len(loaded(demo, "trials", fields=["grf"], where={"subject": "S01"})) == 4
    with pytest.raises(CannotRun, match="angles"):
        loaded(demo, "trials", fields=["angles"], where={"subject": "S01"})
    with pytest.raises(CannotRun, match="S01_run_2.npz: It does not match"):
        list(load(demo, verify=True).records("trials", fields=["grf"]))


@pytest.mark.parametrize(
    "request_, words",
    [
        ({"record_set": "trial"}, "`trials`"),
        ({"split": "tset"}, "`test`"),
        ({"fields": ["angle"]}, "`angles`"),
        ({"where": {"grf": 1}}, "takes columns"),
        ({"fields": ["angles"], "masked": True}, "no mask"),
    ],
)
def test_a_wrong_request_is_refused_at_once(built_demo, request_, words):
    with pytest.raises(CannotRun, match=words):
        load(built_demo).records(**{"record_set": "trials"} | request_)


def test_units_frames_and_masks_are_at_hand(built_demo):
    dataset = load(built_demo)
    grf = dataset.fields("trials")["grf"]
    assert (grf.unit, grf.frame, grf.mask, grf.shape, grf.rate) == ("N", "lab", "grf_ok", ("T", "2", "3"), 50)
    assert dataset.fields("trials")["subjects.mass_kg"].unit == "kg" and dataset.splits("trials") == ["train", "test"]


def test_masks_and_flags_become_nan(tmp_path):
    files = {f"{n}.npz": npz(v=np.ones((2, 3), "i2"), ok=np.array([[True, False], [True, True]])) for n in "ab"}
    body = "tables: {t: t.csv}\narrays: {x: {glob: '*.npz', row: t.p, fields: {v: {mask: ok, flag: usable}}}}\n"
    assert make(tmp_path, body, files | {"t.csv": "p,usable\na.npz,true\nb.npz,false\n"}).ok
    usable, unusable = loaded(tmp_path, fields=["v"], masked=True)
    assert list(usable) == ["v"] and np.isnan(unusable["v"]).all()
    np.testing.assert_array_equal(usable["v"], [[1, np.nan, np.nan], [1, 1, np.nan]])


def test_pandas(tmp_path, built_demo):
    make(tmp_path, files={"t.csv": "a,b\n9007199254740993,x\n,y\n"})
    assert load(tmp_path).records("t").to_pandas()["a"][0] == 9007199254740993
    frame = load(built_demo).records("trials", fields=["frames", "grf"]).to_pandas()
    assert frame["grf"].map(len).tolist() == frame["frames"].tolist()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_dataloader_with_two_workers_and_padding(built_demo, start):
    records = load(built_demo).records("trials", fields=["trial", "frames", "grf"])
    loader = torch.utils.data.DataLoader(
        records.to_torch(), 5, num_workers=2, collate_fn=pad_collate, multiprocessing_context=start
    )
    batches = list(loader)
    assert [trial for batch in batches for trial in batch["trial"]] == [record["trial"] for record in records]
    first = batches[0]
    assert first["grf"].shape == (5, max(first["frames"]), 2, 3) and torch.equal(
        first["lengths"]["grf"], first["frames"]
    )
    shortest = int(first["frames"].argmin())
    np.testing.assert_array_equal(first["grf"][shortest, : first["frames"].min()], records[shortest]["grf"])
    assert not first["grf"][shortest, first["frames"].min() :].any()


def test_windows(built_demo):
    records = load(built_demo).records("trials", "test", ["frames", "angles", "grf"])
    windows = records.to_torch(window=40, stride=30)
    assert len(windows) == sum((record["frames"] - 40) // 30 + 1 for record in records)
    batch = next(iter(torch.utils.data.DataLoader(windows, 4, num_workers=2)))
    np.testing.assert_array_equal(batch["angles"][1], records[0]["angles"][30:70])


@pytest.mark.parametrize("streaming", [False, True])
def test_the_datasets_adapter(built_demo, streaming):
    records = load(built_demo).records("trials", "test", ["trial", "grf"])
    rows = list(records.to_datasets(streaming).with_format("numpy"))
    assert len(rows) == 8 and np.array_equal(rows[7]["grf"], records[7]["grf"])


@pytest.mark.parametrize(
    "ids, splits",
    [("id,part\nS7,train\nS8,train\n", {"train": 2}), ("id;part\n007;train\n7;val\n", {"train": 1, "val": 1})],
    ids=["all text", "some Parquet"],
)
def test_every_config_of_the_card_loads_in_datasets(demo, ids, splits):
    late = "n,x,ok,note\n" + "1,1,true,\n" * 10_001 + ",1.5,,words\n"
    by = "by: part" if "val" in splits else ""
    tables = f"tables:\n  tabs: tabs.tsv\n  late: late.csv\n  ids: {{path: ids.csv, splits: {{{by}}}}}\n"
    edit(demo / "dataset.yaml", "tables:\n", tables)
    write(demo, {"late.csv": late, "tabs.tsv": "a\tb\n1\tx\n", "ids.csv": ids})
    assert rebuild(demo).ok and (demo / "parquet").exists() == bool(by)
    configs = DatasetCard.load(demo / "README.md").data["configs"]
    found = {c["config_name"]: datasets.load_dataset(str(demo), c["config_name"]) for c in configs}
    assert {name: loaded_splits.num_rows for name, loaded_splits in found.items()} == {
        "late": {"train": 10_002},
        "tabs": {"train": 1},
        "ids": splits,
        "trials": {"train": 16, "test": 8},
        "subjects": {"train": 6},
    }
    assert found["ids"]["train"][0]["id"] == ("007" if by else "S7") and found["tabs"]["train"][0] == {"a": 1, "b": "x"}
    assert sum(c.get("default", False) for c in configs) == 1 and "SCHEMA" not in str(configs)


def is_valid_release(folder):
    import mlcroissant

    report = check(folder)
    return (
        not codes(report)
        and not report.unseen
        and not mlcroissant.Dataset(folder / "croissant.json").metadata.issues.warnings
    )


def test_an_export_is_a_release_that_others_load(demo, tmp_path):
    from forcebody_meta.commands.export import export

    out = tmp_path / "export"
    assert export(demo, out, fields=["grf"], shard_size=0.02).ok and is_valid_release(out)
    assert len(list(out.glob("data/train-*.parquet"))) > 1 and not (out / "parquet").exists()
    expected = {record["trial"]: record["grf"] for record in loaded(demo, "trials", fields=["trial", "grf"])}
    splits = datasets.load_dataset(str(out))
    for records in (list(stock(out, "trials")), [*splits["train"], *splits["test"]], loaded(out, "trials")):
        assert len(records) == 24 and all(np.array_equal(r["grf"], expected[r["trial"]]) for r in records)
    ours, theirs = (load(f).records("trials", "train", ["grf"], {"activity": "run"}, masked=True) for f in (out, demo))
    np.testing.assert_array_equal(list(ours)[5]["grf"], theirs[5]["grf"])
    np.testing.assert_array_equal(ours[7]["grf"], theirs[7]["grf"])
    assert ours.fields["grf"].unit == "N" and "angles" not in load(out).fields("trials")


def test_a_failed_export_leaves_nothing(demo, tmp_path, cli):
    (demo / "trials/S06/S06_run_4.npz").unlink()
    assert cli("export", demo, "-o", tmp_path / "out").status == 2 and not (tmp_path / "out").exists()


def test_a_sample_is_a_release_with_figures_of_its_own(demo, tmp_path, cli):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("sample", demo, "-o", tmp_path / name, "--rows", 6, "--by", "activity", "--seed", seed).status == 0
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b") and is_valid_release(tmp_path / "a")
    trials, subjects = loaded(tmp_path / "a", "trials"), loaded(tmp_path / "a", "subjects")
    assert trials != loaded(tmp_path / "c", "trials") and len(list((tmp_path / "a").rglob("*.npz"))) == 6
    assert sorted((t["split"], t["activity"]) for t in trials) == [
        ("test", "run"),
        ("test", "walk"),
        *[("train", "run")] * 2,
        *[("train", "walk")] * 2,
    ]
    assert {t["subject"] for t in trials} == {s["subject"] for s in subjects}
    card = (tmp_path / "a/README.md").read_text()
    assert f"6 trials of {len(subjects)} invented" in card and "seed 1, stratified by split and activity" in card
    assert cli("sample", demo, "-o", tmp_path / "a").status == 2


def test_the_largest_integers_stay_exact_in_pandas_and_a_slice_gives_a_list(tmp_path):
    make(tmp_path, "tables: {t: t.parquet}\n", {"t.parquet": parquet({"a": pa.array([1, None, 2**64 - 1], "uint64")})})
    records = load(tmp_path).records("t")
    assert records.to_pandas()["a"][2] == 2**64 - 1
    assert records[1:] == [{"a": None}, {"a": 2**64 - 1}]
