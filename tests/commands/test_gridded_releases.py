"""Every command on NetCDF files and Zarr stores."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
import zarr
from gridded_files import netcdf, stored, weather, zarr_store
from helpers import codes, loaded, make, rebuild, said, write
from layout_helpers import draft
from numpy.testing import assert_allclose
from recording_files import zipped

import forcebody_meta
from forcebody_meta.core import limits
from forcebody_meta.data.profiles.files import ProfilePlan, Task, profile_file
from forcebody_meta.data.recordings import lazy
from forcebody_meta.data.recordings.layout import read_layout
from forcebody_meta.data.recordings.opening import Recording, opened
from forcebody_meta.storage.base import Entry

KINDS = {
    "netcdf": lambda data, name: {f"{name}.nc": netcdf(data)},
    "zarr2": lambda data, name: zarr_store(data, 2, f"{name}.zarr"),
    "zarr3-in-plain-folders": lambda data, name: zarr_store(data, 3, name),
}


def temperatures(folder):
    (name,) = yaml.safe_load((folder / "dataset.yaml").read_text())["arrays"]
    return [record["temperature"] for record in loaded(folder, name, fields=["temperature"])]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_command(kind, tmp_path):
    release = tmp_path / "release"
    files = {path: c for n in range(3) for path, c in KINDS[kind](weather(seed=n), f"grids/year{n}").items()}
    assert f"{len(files)} of {len(files)}" in str(draft(release, files)["said"])
    assert_allclose(temperatures(release)[2][4:], weather(seed=2)["temperature"][4:], atol=0.006)
    assert "[time,lat,lon]" in next(release.glob("SCHEMA*")).read_text()
    assert codes(forcebody_meta.check(release), "error") == set()
    forcebody_meta.review(release, tmp_path / "page.html")
    assert "Air temperature" in (tmp_path / "page.html").read_text()
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=2)
    assert [np.isnan(grid).sum() for grid in temperatures(tmp_path / "sample")] == [1, 1]
    forcebody_meta.export(release, tmp_path / "export", fields=["temperature"])
    rows = pq.read_table(min((tmp_path / "export/data").iterdir()))
    assert_allclose(np.array(rows["temperature"][0].as_py(), float), temperatures(release)[0])
    rebuild(write(shutil.copytree(release, tmp_path / "next"), KINDS[kind](weather(8), "grids/year0")))
    assert "grids/year0" in str(forcebody_meta.diff(release, tmp_path / "next"))


def test_a_chunk_that_has_gone_is_found_by_every_command(tmp_path):
    assert make(tmp_path, "arrays: {grids: '*.zarr'}\n", zarr_store(weather(), 3)).ok
    (earlier,) = temperatures(tmp_path)
    (tmp_path / "a.zarr/temperature/c/1/0/0").unlink()
    assert "missing-file" in codes(forcebody_meta.check(tmp_path, quick=True), "error")
    for read in (lambda: temperatures(tmp_path), lambda: earlier[2]):
        with pytest.raises(forcebody_meta.CannotRun, match="temperature/c/1/0/0"):
            read()
    assert "temperature/c/1/0/0" in said(rebuild(tmp_path), "doubtful-file")


@pytest.mark.slow
@pytest.mark.parametrize("place", ["archive", "top"])
def test_a_store_in_an_archive_or_as_the_whole_folder(place, tmp_path):
    files = {path.removeprefix("a.zarr/"): content for path, content in zarr_store(weather(), 2).items()}
    draft(tmp_path, {"a.zarr.zip": zipped(files)} if place == "archive" else files)
    assert_allclose(temperatures(tmp_path)[0][3], weather()["temperature"][3], atol=0.006)
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_a_store_s_texts_are_searched_and_its_packed_numbers_are_not(tmp_path):
    def save(folder):
        root = zarr.open_group(folder, mode="w")
        root.create_array("numbers", data=np.frombuffer(b" numbers@uni-bonn.de ", "u1"), compressors=None)
        root.create_array("notes", data=np.array(["ask synthetic.person@uni-bonn.de"]))

    make(tmp_path, "arrays: {grids: a.zarr}\n", stored(save))
    found = said(forcebody_meta.check(tmp_path), "personal-data")
    assert "`notes`" in found and "numbers" not in found


def test_a_store_that_no_entry_names_is_described(tmp_path):
    assert make(tmp_path, "", zarr_store(weather(), 2, "sky.zarr")).ok
    assert loaded(tmp_path, "sky", fields=["title"])[0]["title"] == "Synthetic weather"


def test_an_array_beyond_the_memory_limit_is_profiled_in_pieces(tmp_path, monkeypatch):
    path = write(tmp_path, {"a.nc": netcdf(weather())}) / "a.nc"
    recording = Recording("a.nc", Entry(path.stat().st_size, location=str(path)))
    with opened(recording) as file:
        task, plan = Task(recording, read_layout(file)), ProfilePlan(only=("temperature",))
    whole = profile_file(task, plan).arrays["temperature"][1]
    monkeypatch.setattr(limits, "PROFILED_BYTES", 200)
    monkeypatch.setattr(lazy, "PIECE_BYTES", 100)
    monkeypatch.setattr(lazy.LazyArray, "__array__", None)
    pieces = profile_file(task, plan).arrays["temperature"][1]
    assert pieces.digest == whole.digest and (pieces.totals.valid, pieces.totals.nan) == (119, 1)
    assert_allclose(pieces.channels, whole.channels)
