"""Writes a small synthetic file of each recording format, with that format's own library where it can write one."""

import gzip
import io
import tarfile
import tempfile
import warnings
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from forcebody_meta.data.recordings import access
from forcebody_meta.data.recordings.lazy import LazyArray
from forcebody_meta.formats.recording import File, Unread


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).round(3)


def saved(save, name):
    """The bytes that `save(path)` writes."""
    with tempfile.TemporaryDirectory() as folder:
        save(str(Path(folder, name)))
        return Path(folder, name).read_bytes()


def c3d(frames=20, rate=100, unit="mm", subject="S01", markers=None):
    import ezc3d

    made = ezc3d.c3d()
    points = np.ones((4, 3, frames))
    points[:3] = (noise(frames, 3, 3) if markers is None else markers).T
    points[:3, 1, 2] = np.nan
    for group, values in {
        "POINT": {"RATE": [rate], "UNITS": [unit], "LABELS": ["LHEE", "RHEE", "SACR"]},
        "ANALOG": {"RATE": [5 * rate], "LABELS": ["Fz", "EMG"], "UNITS": ["N", "V"]},
    }.items():
        for name, value in values.items():
            made["parameters"][group][name]["value"] = value
    made["data"]["points"], made["data"]["analogs"] = points, noise(1, 2, 5 * frames)
    made.add_event([0, 0.05], context="Left", label="Foot Strike")
    made.add_parameter("SUBJECTS", "NAMES", [subject])
    made.add_parameter("PROCESSING", "Bodymass", 71.5)
    return saved(made.write, "a.c3d")


def trc(frames=4, unit="mm"):
    rows = [[i + 1, i / 50, *row] for i, row in enumerate(noise(frames, 6))]
    return (
        "PathFileType\t4\t(X/Y/Z)\twalk.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n"
        f"50\t50\t{frames}\t2\t{unit}\nFrame#\tTime\tLeft Heel\t\t\tSACR\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
        + "".join("\t".join(map(str, row)) + "\n" for row in rows)
    ).encode()


def mot(columns=("pelvis_tx", "knee_angle_r"), degrees="yes", title="Coordinates", frames=7):
    rows = [[f"{i / 60:.3f}", *map(str, row)] for i, row in enumerate(noise(frames, len(columns)))]
    head = f"{title}\nversion=1\nnRows={frames}\nnColumns={len(columns) + 1}\ninDegrees={degrees}\nendheader\n"
    return (head + "".join("\t".join(row) + "\n" for row in [["time", *columns], *rows])).encode()


def bvh(frames=3):
    return (
        "HIERARCHY\nROOT Hips\n{\n OFFSET 0 0 0\n"
        " CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
        " JOINT Spine\n {\n  OFFSET 0 10.5 0\n  CHANNELS 3 Yrotation Xrotation Zrotation\n"
        "  End Site\n  {\n   OFFSET 0 5 0\n  }\n }\n}\n"
        f"MOTION\nFrames: {frames}\nFrame Time: .0083333\n"
        + "".join(" ".join(map(str, row)) + "\n" for row in noise(frames, 9))
    ).encode()


def trial(frames=5, seed=0):
    rows = [[i / 100, *row] for i, row in enumerate(noise(frames, 2, seed=seed))]
    return "".join("\t".join(map(str, row)) + "\n" for row in [["Time[s]", "Fz[N]", "COPx (cm)"], *rows]).encode()


def mat(**variables):
    import scipy.io

    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables or {"emg": noise(6, 2)})
    return buffer.getvalue()


def hdf5(subject="S01"):
    import h5py

    def save(path):
        with h5py.File(path, "w") as file:
            file["signals/emg"] = noise(6, 2)
            file["signals/emg"].attrs.update({"units": "mV", "fs": 2000, "channels": ["biceps", "triceps"]})
            file.attrs.update({"subject": subject, "mass": 70.5})

    return saved(save, "a.h5")


def audio(extension="wav", frames=800, channels=1, seed=0, rate=8000):
    import soundfile

    buffer = io.BytesIO()
    soundfile.write(buffer, noise(frames, channels, seed=seed) / 8, rate, format=extension.upper())
    return buffer.getvalue()


def image(format="PNG", mode="RGB", size=(6, 4), seed=0, **options):
    from PIL import Image

    buffer = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(0, 255, (size[1], size[0], 3), np.uint8)
    Image.fromarray(pixels).convert(mode).save(buffer, format, **options)
    return buffer.getvalue()


def nifti(shape=(4, 5, 6), packed=True):
    import nibabel

    made = nibabel.Nifti1Image((100 * noise(*shape)).astype("i2"), np.diag([2.0, 2, 3, 1]))
    made.header.set_xyzt_units("mm", "sec")
    return gzip.compress(made.to_bytes(), mtime=0) if packed else made.to_bytes()


def dicom(patient="Synthetic^Patient", rle=False):
    import pydicom

    scan, buffer = pydicom.Dataset(), io.BytesIO()
    scan.SOPClassUID, scan.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2.3"
    scan.PatientName, scan.Modality, scan.PixelSpacing = patient, "OT", [0.5, 0.5]
    scan.set_pixel_data(np.arange(4800, dtype="u2").reshape(60, 80), "MONOCHROME2", 16, generate_instance_uid=False)
    if rle:
        scan.compress(pydicom.uid.RLELossless, generate_instance_uid=False)
    scan.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def wfdb_record(name="r1", frames=50):
    """The header, the signals and the annotations, by file name."""
    import wfdb

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        signals = noise(frames, 2)
        wfdb.wrsamp(
            name, 250, ["mV", "mV"], ["I", "II"], signals, fmt=["16"] * 2, comments=["age 61"], write_dir=folder
        )
        wfdb.wrann(name, "atr", np.array([5, 30]), ["N", "V"], write_dir=folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def tarred(members, packing=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{packing}") as archive:
        for name, content in members.items():
            info, content = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def opened(name, content, companions=None, **kind):
    """What is described of a file and all of its values, once the two are seen to agree."""
    file = File(name, content, companions=[File(*pair) for pair in (companions or {}).items()], **kind)
    found = access.describe(file)
    values = access.read(file, found.names)
    for field, (dtype, shape, *_) in zip(found.names, found.forms, strict=True):
        if isinstance(unread := values[field], Unread):
            values[field] = LazyArray(*unread, partial(access.read_part, file, field))
        assert values[field].shape == shape, field
        assert dtype == ("str" if values[field].dtype.kind == "U" else values[field].dtype.name), field
    return found, values
