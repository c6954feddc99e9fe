"""Every command on a folder of videos."""

import pickle
import shutil
import tarfile

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import codes, loaded, make, rebuild, said, write
from layout_helpers import draft
from video_files import HEIGHT, WIDTH, encoded, numbers

import forcebody_meta

FOLDERS = ["test/jump", "test/walk", "train/jump", "train/walk"]
CLIPS = {f"{folder}/{n}.mp4": 10 + n + 2 * at for at, folder in enumerate(FOLDERS) for n in range(2)}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    draft(folder, {path: encoded(count=count) for path, count in CLIPS.items()})
    return folder


def clips(release):
    dataset = forcebody_meta.load(release)
    return dataset.records(dataset.record_sets[0], fields=["video"])


def test_a_video_loads_lazily_and_every_adapter_takes_it(release):
    records = clips(release)
    video = pickle.loads(pickle.dumps(records[1]["video"]))
    assert isinstance(video, forcebody_meta.LazyArray) and numbers(video[3:9:2]) == [3, 5, 7]
    assert [len(video) for video in records.to_pandas()["video"]] == list(CLIPS.values())
    assert np.array_equal(next(records.batches())["video"][1].as_py(), video)
    assert forcebody_meta.pad_collate([records[0], records[1]])["video"].shape == (2, 11, HEIGHT, WIDTH, 3)
    assert numbers(records.to_torch(window=4)[1]["video"].numpy()) == [4, 5, 6, 7]


@pytest.mark.slow
def test_check_review_sample_export_and_diff(release, tmp_path):
    assert codes(forcebody_meta.check(release), "error") == set()
    forcebody_meta.review(release, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("data:image/jpeg") == 3 * len(CLIPS)
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=4)
    assert len(clips(tmp_path / "sample")) == 4
    forcebody_meta.export(release, tmp_path / "export", fields=["video"])
    rows = pq.read_table(min((tmp_path / "export/data").iterdir()))
    assert rows["video"][0]["bytes"].as_py() == (release / "test/jump/0.mp4").read_bytes()
    assert b'"Video"' in rows.schema.metadata[b"huggingface"]
    rebuild(write(shutil.copytree(release, tmp_path / "next"), {"train/jump/0.mp4": encoded(count=40)}))
    assert "train/jump/0.mp4" in str(forcebody_meta.diff(release, tmp_path / "next"))


@pytest.mark.slow
def test_datasets_gets_its_video_feature(release, tmp_path):
    import datasets

    features = datasets.load_dataset_builder(str(release), cache_dir=tmp_path).as_streaming_dataset()["train"].features
    assert features["video"] == datasets.Video() and features["label"].names == ["jump", "walk"]


def test_a_cut_video_and_a_place_are_reported(tmp_path):
    files = {"a.mp4": encoded(tags={"location": "+48.8577+002.2950/"}), "b.mp4": encoded()[:-300]}
    assert "b.mp4" in said(make(tmp_path / "cut", "arrays: {clips: '*.mp4'}\n", files), "damaged-file")
    make(tmp_path / "place", "arrays: {clips: '*.mp4'}\n", files | {"b.mp4": encoded()})
    assert "GPS" in said(forcebody_meta.check(tmp_path / "place"), "personal-data")


def test_a_video_in_a_webdataset_shard(tmp_path):
    with tarfile.open(tmp_path / "shard.tar", "w") as shard:
        for path in write(tmp_path / "parts", {"0.mp4": encoded(), "0.cls": "3"}).iterdir():
            shard.add(path, path.name)
    files = {"shard.tar": (tmp_path / "shard.tar").read_bytes()}
    make(tmp_path / "built", "arrays: {clips: {glob: '*.tar', format: webdataset}}\n", files)
    assert numbers(loaded(tmp_path / "built", "clips", fields=["mp4"])[0]["mp4"][-2:]) == [28, 29]
