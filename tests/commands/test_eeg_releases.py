"""Every command on a folder of EDF or BrainVision recordings."""

import shutil

import pyarrow.parquet as pq
import pytest
import yaml
from eeg_files import brainvision, edf
from helpers import codes, make, rebuild, said, write
from layout_helpers import draft

import forcebody_meta
from forcebody_meta.formats.companions import companions_among
from forcebody_meta.formats.registry import FORMATS


def recorded(kind, name, seed, seconds=3):
    if kind == "edf":
        return {f"eeg/{name}.edf": edf(seconds=seconds, seed=seed, annotations=[(1, 0.5, "blink")])}
    return {f"eeg/{path}": content for path, content in brainvision(name, 200 * seconds, seed)[0].items()}


def signals(folder):
    dataset = forcebody_meta.load(folder)
    (name,) = yaml.safe_load((folder / "dataset.yaml").read_text())["arrays"]
    return [record["signal"] for record in dataset.records(name, fields=["signal"])]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["edf", "vhdr"])
def test_every_command(kind, tmp_path):
    release = tmp_path / "release"
    draft(release, {path: data for n in range(4) for path, data in recorded(kind, f"night{n}", n).items()})
    assert [len(signal) for signal in signals(release)] == [600] * 4
    assert codes(forcebody_meta.check(release), "error") == set()
    forcebody_meta.review(release, tmp_path / "page.html")
    assert "annotation_onsets" in (tmp_path / "page.html").read_text()
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=2)
    assert len(signals(tmp_path / "sample")) == 2
    forcebody_meta.export(release, tmp_path / "export", fields=["signal"])
    assert pq.read_table(min((tmp_path / "export/data").iterdir()))["signal"][0].as_py() == signals(release)[0].tolist()
    rebuild(write(shutil.copytree(release, tmp_path / "next"), recorded(kind, "night0", 9, seconds=5)))
    assert "eeg/night0." in str(forcebody_meta.diff(release, tmp_path / "next"))


def test_a_patient_s_name_is_reported_and_shown_nowhere(tmp_path):
    files = {"a.edf": edf(PatientName="Jane_Placeholder"), "b.edf": edf(seed=1)}
    make(tmp_path / "release", "arrays: {nights: '*.edf'}\n", files)
    report = forcebody_meta.check(tmp_path / "release")
    assert "patient_name" in said(report, "personal-data")
    forcebody_meta.review(tmp_path / "release", tmp_path / "page.html")
    outputs = [path for path in tmp_path.rglob("*.*") if path.is_file() and path.suffix != ".edf"]
    assert not any(b"Placeholder" in path.read_bytes() for path in outputs) and "Placeholder" not in str(report)


def test_a_sidecar_is_no_part_of_a_brainvision_recording():
    paths = ["e/a.json", "e/a.vhdr", "e/a.vmrk", "e/raw.eeg"]
    header = b"DataFile=C:\\Vision\\raw.eeg\r\nMarkerFile=$b.vmrk\r\n"
    assert companions_among(paths, "e/a.vhdr", FORMATS["brainvision"], lambda: header) == paths[2:]
