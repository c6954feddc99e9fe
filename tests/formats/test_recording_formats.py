"""Each format, on a file that the test writes, against its reference library."""

import gzip
import io
import os
import random
import struct
import threading

import h5py
import numpy as np
import pytest
import recording_files as made
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image
from recording_files import noise, opened

from forcebody_meta.core import limits
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.recordings import access, guard
from forcebody_meta.formats.recording import Damaged, File, OverLimit


def test_c3d(tmp_path):
    import ezc3d

    (tmp_path / "a.c3d").write_bytes(content := made.c3d())
    theirs = ezc3d.c3d(str(tmp_path / "a.c3d"))["data"]
    found, values = opened("a.c3d", content)
    assert_array_equal(values["markers"], theirs["points"][:3].T)
    assert_array_equal(values["analog"], theirs["analogs"][0].T)
    assert np.isnan(values["markers"][2, 1]).all()
    assert found.stated["markers"][:4] == ("mm", 100, ("LHEE", "RHEE", "SACR"), ("T", "M", "3"))
    assert found.stated["analog"][:3] == ("", 500, ("Fz", "EMG"))
    assert values["analog_units"].tolist() == ["N", "V"]
    assert (values["event_labels"].tolist(), values["event_contexts"].tolist()) == (["Foot Strike"], ["Left"])
    assert_allclose(values["event_times"], [0.05])
    assert (values["subjects_names"], values["processing_bodymass"]) == ("S01", 71.5)
    assert not found.doubts


def test_a_c3d_that_lost_its_last_frames_says_so():
    found, values = opened("a.c3d", made.c3d(frames=200)[:-4096])
    assert found.doubts == (f"Its header says 200 frames, and it has {len(values['markers'])}.",)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\t\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").replace(".", ",").encode(),
    ],
)
def test_trc_however_it_was_saved(saved):
    found, values = opened("a.TRC", saved(made.trc().decode()))
    assert_array_equal(values["markers"], noise(4, 6).reshape(4, 2, 3))
    assert found.stated["markers"][:3] == ("mm", 50, ("Left Heel", "SACR"))


def test_a_hidden_marker_in_trc_is_nan():
    found, values = opened("a.trc", made.trc(0) + b"1\t0\t\t\t\t4\t5\t6\n2\t0.02\t1\t2\t3\n")
    assert_array_equal(values["markers"], [[[np.nan] * 3, [4, 5, 6]], [[1, 2, 3], [np.nan] * 3]])
    assert found.doubts == ("Its header says 0 frames, and it has 2.",)


@pytest.mark.parametrize(
    "title, degrees, column, unit",
    [
        ("Coordinates", "yes", "knee_angle_r", "deg"),
        ("Coordinates", "no", "hip_flexion_l", "rad"),
        ("Coordinates", "yes", "pelvis_ty", "m"),
        ("Speeds", "yes", "knee_angle_r", ""),
        ("states", "no", "/jointset/knee_r/knee_angle_r/speed", "rad/s"),
        ("walk_grf", "yes", "1_ground_force_vy", "N"),
        ("walk_grf", "yes", "ground_torque_y", "N*m"),
        ("Inverse Dynamics Generalized Forces", "no", "knee_angle_r_moment", "N*m"),
        ("emg", "yes", "soleus_r", ""),
    ],
)
def test_opensim_gives_degrees_only_to_angles(title, degrees, column, unit):
    found, values = opened("a.mot", made.mot([column], degrees, title))
    assert found.stated[column][:2] == (unit, 60)
    assert_array_equal(values[column], noise(7, 1)[:, 0])
    assert values["in_degrees"] == (degrees == "yes")


def test_opensim_repeated_names_and_vectors():
    assert opened("a.mot", made.mot(["f", "f"]))[0].names[:3] == ("time", "f", "f_2")
    _, values = opened("a.sto", b"DataType=Quaternion\nendheader\ntime\timu\n0\t1,0,0,0\n0.1\t0,1,0,0\n")
    assert values["imu"].tolist() == [[1, 0, 0, 0], [0, 1, 0, 0]]


def test_bvh(tmp_path):
    import pybvh

    (tmp_path / "a.bvh").write_bytes(made.bvh())
    theirs = pybvh.read_bvh_file(tmp_path / "a.bvh")
    found, values = opened("a.bvh", made.bvh())
    assert_allclose(np.radians(values["rotations"]), theirs.joint_angles)
    assert_array_equal(values["root_position"], theirs.root_pos)
    assert found.stated["rotations"][:3] == ("deg", 120, tuple(theirs.joint_names))
    assert (values["parents"].tolist(), values["rotation_orders"].tolist()) == ([-1, 0], ["ZXY", "YXZ"])
    assert values["offsets"][1].tolist() == [0, 10.5, 0]


def test_bvh_with_positions_on_every_joint():
    text = made.bvh(0).replace(b"CHANNELS 3", b"CHANNELS 6 Zposition Yposition Xposition")
    _, values = opened("a.bvh", text + b"0 1 2 3 4 5 6 7 8 9 10 11\n")
    assert (values["positions"][0, 1].tolist(), values["rotations"][0, 1].tolist()) == ([8, 7, 6], [9, 10, 11])


def test_mat_5_with_structs_and_cells():
    steps = np.empty(2, object)
    steps[:] = [np.arange(2.0), np.arange(3.0)]
    trial = {"emg": noise(6, 2), "subject": {"name": "S01", "mass": 70.5}}
    _, values = opened("a.mat", made.mat(trial=trial, steps=steps, sides=np.array(["left", "right"], object)))
    assert_array_equal(values["trial.emg"], noise(6, 2))
    assert (values["trial.subject.name"], values["trial.subject.mass"]) == ("S01", 70.5)
    assert (values["sides"].tolist(), values["steps.1"].tolist()) == (["left", "right"], [0, 1, 2])


def mat_73(link=False):
    def save(path):
        with h5py.File(path, "w", userblock_size=512) as file:
            file["trial/emg"], file["trial/name"] = noise(6, 2).T, np.array([[83], [49]], "u2")
            for name, kind in ("trial", "struct"), ("trial/emg", "double"), ("trial/name", "char"):
                file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            if link:
                file["other"] = h5py.ExternalLink("other.h5", "/")

    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + made.saved(save, "a.mat")[128:]


def test_mat_73():
    _, values = opened("a.mat", mat_73())
    assert_array_equal(values["trial.emg"], noise(6, 2))
    assert values["trial.name"] == "S1"
    with pytest.raises(Damaged, match="another file"):
        opened("a.mat", mat_73(link=True))


def test_hdf5_attributes():
    found, values = opened("a.h5", made.hdf5())
    assert (values["subject"], values["mass"], values["signals/emg@units"]) == ("S01", 70.5, "mV")
    assert found.stated["signals/emg"][:3] == ("mV", 2000, ("biceps", "triceps"))


@pytest.mark.parametrize("extension, channels", [("wav", 1), ("wav", 2), ("flac", 1), ("ogg", 2), ("mp3", 1)])
def test_audio(extension, channels):
    import soundfile

    content = made.audio(extension, 20_000, channels)
    found, values = opened(f"a.{extension}", content)
    assert_allclose(values["audio"], soundfile.read(io.BytesIO(content))[0], atol=1e-6)
    assert (found.stated["audio"].rate, values["duration"], found.doubts) == (8000, 2.5, ())


@pytest.mark.parametrize(
    "format, mode",
    [*(("PNG", mode) for mode in ("RGB", "L", "P", "1", "RGBA", "I;16")), ("TIFF", "F")]
    + [(format, "RGB") for format in ("JPEG", "GIF", "BMP", "WEBP")],
)
def test_images(format, mode):
    content = made.image(format, mode)
    found, values = opened(f"a.{format.lower()}", content)
    theirs = Image.open(io.BytesIO(content))
    assert_array_equal(values["image"], np.array(theirs))
    assert (values["width"], values["height"], values["mode"], found.doubts) == (6, 4, theirs.mode, ())


def test_a_stack_of_pages():
    content = made.image("TIFF", "L", save_all=True, append_images=[Image.new("L", (6, 4), 9)])
    assert opened("a.tif", content)[1]["frames"][1].tolist() == [[9] * 6] * 4


def test_exif_and_what_a_camera_appends():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Example Author"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (12.0, 30.0, 0.0), ExifTags.GPS.GPSLatitudeRef: "S"}
    _, values = opened("a.jpg", made.image("JPEG", exif=exif) + b"a camera's own data" * 9)
    assert (values["exif_artist"], values["gps_latitude"]) == ("Example Author", -12.5)


@pytest.mark.parametrize("name, packed", [("a.nii", False), ("a.nii.gz", True), ("a.nii.gz", False)])
def test_nifti(name, packed):
    found, values = opened(name, made.nifti((4, 5, 6, 2), packed))
    assert_array_equal(values["volume"], (100 * noise(4, 5, 6, 2)).astype("i2"))
    assert (values["voxel_size"].tolist(), found.stated["voxel_size"].unit) == ([2, 2, 3], "mm")
    assert found.stated["repetition_time"].unit == "s"


def test_a_scaled_nifti():
    import nibabel

    scan = nibabel.Nifti2Image(noise(3, 3, 3), np.eye(4), dtype="i2").to_bytes()
    assert_array_equal(opened("a.nii", scan)[1]["volume"], nibabel.Nifti2Image.from_bytes(scan).get_fdata())


@pytest.mark.parametrize("rle", [False, True])
def test_dicom(rle):
    found, values = opened("a.dcm", made.dicom(rle=rle))
    assert_array_equal(values["pixels"], np.arange(4800).reshape(60, 80))
    assert (values["patient_name"], found.stated["pixel_spacing"].unit) == ("Synthetic^Patient", "mm")


def test_wfdb():
    files = made.wfdb_record()
    found, values = opened("r1.hea", header := files.pop("r1.hea"), files)
    assert_allclose(values["signal"], noise(50, 2), atol=1e-3)
    assert found.stated["signal"][:3] == ("mV", 250, ("I", "II"))
    assert (values["atr_sample"].tolist(), values["atr_symbol"].tolist()) == ([5, 30], ["N", "V"])
    assert values["comments"] == "age 61"
    with pytest.raises(Damaged, match="`r1.dat` is cut short"):
        opened("r1.hea", header, {"r1.dat": files["r1.dat"][:-8]})
    with pytest.raises(Damaged, match="`r1.dat`, which is not beside it"):
        opened("r1.hea", header)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\t", ";").replace(".", ",").encode("utf-8-sig"),
        lambda text: (text.replace("\t", ",") + ",,\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_trial_table_however_it_was_saved(saved):
    found, values = opened("a.forces", saved(made.trial().decode()), format="table")
    assert {name: stated[:2] for name, stated in found.stated.items()} == {
        "Time": ("s", 100),
        "Fz": ("N", 100),
        "COPx": ("cm", 100),
    }
    assert_array_equal(values["COPx"], noise(5, 2)[:, 1])


def test_a_trial_table_keeps_text_gaps_and_large_integers():
    _, values = opened(
        "a.csv", b"ns,q[0],q[1],phase\n1700000000000000001,1,,swing\n1700000000000000002,2,3,\n", format="table"
    )
    assert values["ns"].tolist() == [1700000000000000001, 1700000000000000002]
    assert_array_equal(values["q[1]"], [np.nan, 3])
    assert values["phase"].tolist() == ["swing", ""]
    bare = opened("a.txt", b"1 2\n3 4\n", format="table", reading=Reading(header_row=0, names=("x[m]", "y[m]")))
    assert bare[1]["y"].tolist() == [2, 4]


def test_a_ragged_trial_table_names_the_line():
    with pytest.raises(Damaged, match="line 7"):
        opened("a.txt", made.trial() + b"0.05\t1\n", format="table")


SOUND = {
    "a.trc": made.trc,
    "a.mot": made.mot,
    "a.bvh": made.bvh,
    "a.txt": made.trial,
    "a.png": made.image,
    "a.jpg": lambda: made.image("JPEG", size=(40, 40)),
    "a.gif": lambda: made.image("GIF"),
    "a.tif": lambda: made.image("TIFF", size=(40, 40)),
    "a.webp": lambda: made.image("WEBP"),
    "a.wav": made.audio,
    "a.flac": lambda: made.audio("flac", 20_000),
    "a.mp3": lambda: made.audio("mp3", 80_000),
    "a.mat": made.mat,
    "a.nii.gz": made.nifti,
    "a.dcm": made.dicom,
    "a.c3d": made.c3d,
    "a.h5": made.hdf5,
}


def as_file(name, content):
    return File(name, bytes(content), format="table" if name == "a.txt" else "")


@pytest.mark.parametrize("name", SOUND)
def test_a_file_that_is_cut_short_is_noticed(name):
    content = SOUND[name]()
    try:
        assert access.describe(as_file(name, content[: int(0.7 * len(content))])).doubts
    except Damaged as error:
        assert str(error)


@pytest.mark.parametrize("name", SOUND)
def test_fuzz_damage_gives_values_or_a_reason(name, monkeypatch):
    monkeypatch.setattr(limits, "READER_SECONDS", 1)
    monkeypatch.setattr(limits, "READER_MEMORY", 200 * limits.MIB)
    sound, chance = SOUND[name](), random.Random(name)
    is_ours = name in ("a.trc", "a.mot", "a.bvh", "a.txt")
    for _ in range(200 if is_ours else 12):
        content = bytearray(sound)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(min(len(content), 1500))
            pieces = [b"", b"\n", b"\t", b"}", b"-", b"9" * 12, b"1e999", b"nan", b"\0"] if is_ours else []
            content[at : at + 1] = chance.choice([*pieces, chance.randbytes(1)])
        try:
            found = access.describe(as_file(name, content))
            assert set(access.read(as_file(name, content), found.names)) == set(found.names)
        except Damaged as error:
            assert str(error)


def test_a_library_that_crashes_costs_only_its_file(monkeypatch):
    opened("a.wav", made.audio())

    def crash(pipe):
        guard._reader.kill()
        raise EOFError

    with monkeypatch.context() as patch, pytest.raises(Damaged, match="soundfile crashed"):
        patch.setattr(guard.pickle, "load", crash)
        opened("a.wav", made.audio())
    assert opened("a.wav", made.audio())[1]["sample_rate"] == 8000


def test_a_library_that_runs_on_is_stopped(monkeypatch):
    content = made.mat(cells=np.array([{"a": n} for n in range(6000)]))
    monkeypatch.setattr(limits, "READER_SECONDS", 0.002)
    with pytest.raises(OverLimit, match="did not finish"):
        opened("a.mat", content)


def test_a_huge_shape_is_refused_without_the_memory():
    def save(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("x", (1 << 30, 4), "f8", chunks=(8, 4))

    with pytest.raises(OverLimit, match="memory"):
        opened("a.h5", made.saved(save, "a.h5"))
    scan = bytearray(made.nifti(packed=False))
    struct.pack_into("<3h", scan, 42, 30000, 30000, 30000)
    with pytest.raises(Damaged, match="cut short"):
        opened("a.nii.gz", gzip.compress(scan))


def test_threads_and_forks_do_not_mix_their_answers():
    clips, lengths = {n: made.audio(frames=n) for n in range(100, 108)}, {}

    def measure(n):
        lengths[n] = {len(opened("a.wav", clips[n])[1]["audio"]) for _ in range(5)}

    measure(100)
    if not (child := os.fork()):
        os._exit(0 if guard._reader is None else 1)
    threads = [threading.Thread(target=measure, args=[n]) for n in clips]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert lengths == {n: {n} for n in clips}
    assert os.waitpid(child, 0)[1] == 0
