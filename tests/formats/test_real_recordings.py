"""Real recordings from ../shared, loaded from a built release and held against each format's reference library."""

import numpy as np
import pandas as pd
from helpers import HEAD, said, write
from numpy.testing import assert_allclose, assert_array_equal

from forcebody_meta import build, load


def records(shared, tmp_path, name, *patterns):
    """Each file with its record, and the report of the build."""
    data = shared / "real" / name
    sets = "".join(f"  set{n}: '{pattern}'\n" for n, pattern in enumerate(patterns))
    write(tmp_path, {"dataset.yaml": HEAD + "arrays:\n" + sets})
    report = build(tmp_path / "dataset.yaml", data=data, out=tmp_path)
    assert report.ok
    release = load(tmp_path, data)
    found = [(data / record["path"], record) for n in range(len(patterns)) for record in release.records(f"set{n}")]
    assert len(found) == sum(len(list(data.glob(pattern))) for pattern in patterns)
    return found, report


def test_c3d(shared, tmp_path):
    import ezc3d

    found, report = records(shared, tmp_path, "c3d", "*.c3d")
    for path, record in found:
        theirs = ezc3d.c3d(str(path))["data"]
        for name, values in ("markers", theirs["points"][:3].T), ("analog", theirs["analogs"][0].T):
            assert_array_equal(record[name], values if values.size else None)
    assert "Optotrak.c3d: Its header says 1,149 frames, and it has 29" in said(report, "doubtful-file")
    assert "FP_Type1.c3d" in said(report, "mixed-units")
    assert {path.stem: record["analog_rate"] for path, record in found}["Kistler"] == 600


def test_opensim(shared, tmp_path):
    names = [path.name for path in (shared / "real/opensim").iterdir() if path.suffix != ".osim"]
    for path, record in records(shared, tmp_path, "opensim", *names)[0]:
        if path.suffix == ".trc":
            theirs = np.loadtxt(path, skiprows=5)
            assert_array_equal(record["markers"].reshape(len(theirs), -1), theirs[:, 2:])
            continue
        above = [line.strip() for line in path.read_text().splitlines()].index("endheader") + 1
        for name, column in pd.read_csv(path, sep=r"\s+", skiprows=above, float_precision="round_trip").items():
            assert_array_equal(record[name], column)


def test_bvh(shared, tmp_path):
    import pybvh

    for path, record in records(shared, tmp_path, "bvh", "*.bvh")[0]:
        theirs = pybvh.read_bvh_file(path)
        assert_allclose(np.radians(record["rotations"]), theirs.joint_angles, atol=1e-12)
        assert_array_equal(record["root_position"], theirs.root_pos)
        assert record["joint_names"].tolist() == list(theirs.joint_names)


def test_force_plates(shared, tmp_path):
    for path, record in records(shared, tmp_path, "balance-plates", "data/*.txt")[0]:
        for header, column in pd.read_csv(path, sep="\t", float_precision="round_trip").items():
            assert_array_equal(record[header.partition("[")[0]], column)


def test_audio(shared, tmp_path):
    import soundfile

    for path, record in records(shared, tmp_path, "spoken-digits", "recordings/*.wav")[0]:
        samples, rate = soundfile.read(path)
        assert_array_equal(record["audio"], samples)
        assert record["sample_rate"] == rate


def test_ecg(shared, tmp_path):
    import wfdb

    for path, record in records(shared, tmp_path, "ecg", "*.hea")[0]:
        name = str(path.with_suffix(""))
        assert_array_equal(record["signal"], wfdb.rdrecord(name).p_signal)
        assert record["atr_symbol"].tolist() == wfdb.rdann(name, "atr").symbol


def test_scans(shared, tmp_path):
    import nibabel
    import pydicom

    for path, record in records(shared, tmp_path, "spect", "DICOM/*.dcm", "NIfTI/*.nii.gz")[0]:
        if path.suffix == ".dcm":
            assert_array_equal(record["pixels"], pydicom.dcmread(path).pixel_array)
        else:
            assert_array_equal(record["volume"], nibabel.load(path).get_fdata())
