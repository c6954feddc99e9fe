import io
import pickle
import tempfile
import warnings
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import codes, loaded, make, npz, said
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from forcebody_meta import CannotRun, check, load
from forcebody_meta.data.recordings.opening import Recording
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.data.scan.visit import Request, visit
from forcebody_meta.formats.arrays.npy import dtype_name
from forcebody_meta.storage.base import Entry

SET = "arrays: {x: 'x/*'}\n"
DTYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.byte_string_dtypes() | arrays.array_dtypes()
ARRAYS = st.dictionaries(
    st.text("ab/é .", min_size=1, max_size=4).filter(lambda name: name[0] not in "/."),
    st.tuples(
        arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
        st.booleans(),
        st.sampled_from([None, (2, 0), (3, 0)]),
    ),
    max_size=4,
)


def archive(members, deflated=False, zip64=False):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED if deflated else 0) as zipped,
        warnings.catch_warnings(action="ignore"),
    ):
        for name, (array, fortran, version) in members.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=zip64) as member:
                version = version if str(array.dtype).isascii() else None  # NumPy then picks 3.0
                np.lib.format.write_array(member, np.array(array, order="F" if fortran else "C"), version)
    return buffer.getvalue()


def visited(content, names=()):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.npz")
        path.write_bytes(content)
        entry = Entry(len(content), location=str(path))
        return visit(Request("t.npz", entry, ("md5",))), names and read_fields(Recording("t.npz", entry), names, False)


@given(ARRAYS, st.booleans(), st.booleans())
def test_our_reader_agrees_with_numpy(members, deflated, zip64):
    content = archive(members, deflated, zip64)
    theirs = dict(np.load(io.BytesIO(content)))
    facts, ours = visited(content, list(theirs))
    assert list(facts.layout.fields()) == [(name, dtype_name(a.dtype), a.shape) for name, a in theirs.items()]
    for name, array in theirs.items():
        assert (ours[name].dtype, ours[name].shape, ours[name].tobytes()) == (array.dtype, array.shape, array.tobytes())


@given(ARRAYS, st.booleans(), st.data())
def test_a_truncated_archive_gives_a_finding(members, deflated, data):
    content = archive(members, deflated)
    assert visited(content[: data.draw(st.integers(0, len(content) - 1))])[0].problem[0] == "damaged-array"


@given(st.booleans(), st.data())
def test_a_changed_byte_gives_a_finding_or_leaves_the_values_to_the_digest(deflated, data):
    content = bytearray(
        archive({"a": (np.arange(6.0).reshape(2, 3), False, None), "b": (np.array("x"), False, None)}, deflated)
    )
    sound = visited(bytes(content))[0]
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    facts = visited(bytes(content))[0]
    assert facts.digests != sound.digests and (facts.problem is None) != (facts.layout is None)


def test_a_zip64_directory(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    content = archive({"a": (np.arange(3), False, None), "b": (np.ones((2, 2)), True, None)}, zip64=True)
    facts, values = visited(content, ["b"])
    assert b"PK\x06\x06" in content and facts.layout.sizes == (3, 2, 2) and values["b"].sum() == 4


def test_damaged_files_are_all_named_in_one_run(tmp_path):
    good = npz(v=np.zeros(50))
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    report = make(tmp_path, SET, {"x/a.npz": good, "x/cut.npz": good[:300], "x/empty.npz": b"", "x/t.npz": pointer})
    assert "x/cut.npz" in said(report, "damaged-array") and "x/empty.npz: It cannot be read: it is empty" in said(
        report, "damaged-array"
    )
    assert "x/t.npz" in said(report, "lfs-pointer") and "x/t.npz" not in said(report, "damaged-array")


@pytest.mark.parametrize(
    "odd, words",
    [
        ({"Poses": np.zeros(3)}, "`poses` is in 9 files, but this file lacks it. It has `Poses`"),
        ({"poses": np.zeros(4)}, "shape [4]"),
        ({"poses": np.zeros(3, "f4")}, "float32 here"),
    ],
)
def test_the_odd_file_among_many(tmp_path, odd, words):
    files = {f"x/{n}.npz": npz(poses=np.zeros(3)) for n in range(9)} | {"x/odd.npz": npz(**odd)}
    found = said(make(tmp_path, SET, files), "odd-file")
    assert words in found and all(line.startswith("x/odd.npz") for line in found.splitlines())


class Marker:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.mkdir, (self.path,)


@pytest.mark.parametrize("name", ["a.npz", "a.npy", "a.pkl"])
def test_nothing_is_unpickled_unless_asked(tmp_path, name):
    marker, buffer = tmp_path / "ran", io.BytesIO()
    np.save(buffer, {"v": Marker(marker)})
    content = {
        "a.npz": npz(v=np.array(Marker(marker))),
        "a.npy": buffer.getvalue(),
        "a.pkl": pickle.dumps({"v": Marker(marker)}),
    }[name]
    folder = tmp_path / "release"
    report = make(folder, "arrays: {x: {glob: 'x/*', fields: {v: {shape: [3]}}}}\n", {f"x/{name}": content})
    assert "v" in said(report, "pickled-content") and "unverified" in (folder / "SCHEMA_v1.0.csv").read_text()
    assert check(folder, absent=["zzz"]).ok and name in (folder / "MD5SUMS.txt").read_text()
    with pytest.raises(CannotRun, match="allow_pickle"):
        loaded(folder, "x")
    assert not marker.exists()
    list(load(folder, allow_pickle=True).records("x"))
    assert marker.exists()


def test_npy_and_hdf5(tmp_path):
    for n in (2, 3):
        (tmp_path / "x").mkdir(exist_ok=True)
        np.save(tmp_path / f"x/{n}.npy", np.ones((n, 4), ">f4"))
        with h5py.File(tmp_path / f"{n}.h5", "w") as file:
            file["group/emg"], file["who"], file["out"] = np.ones((n, 8)), "S1", h5py.ExternalLink("elsewhere.h5", "/")
    assert make(tmp_path, "arrays: {x: {glob: x/*.npy, fields: {v: {shape: [T, 4]}}}, h: '*.h5'}\n", {}).ok
    assert (
        codes(check(tmp_path)) == {"not-supported"}  # the link to another file
        and 'h,group/emg,array,float64,"[D1,8]"' in (tmp_path / "SCHEMA_v1.0.csv").read_text()
    )
    assert loaded(tmp_path, "x")[1]["v"].shape == (3, 4) and loaded(tmp_path, "h")[0]["who"] == "S1"


def test_a_table_from_file_names(tmp_path):
    body = """\
tables:
  t:
    derive: {files: {file: "x/{split}/{who}_{move}_{take:d}.npz"}, lengths: {frames: v}, scalars: mass}
    key: file
    splits: {by: split, group: who}
    description: "{{ sum(t.frames) }} frames"
arrays: {x: {glob: x/*/*.npz, row: t.file, dims: {T: t.frames}}}
"""
    files = {
        "x/train/s1_walk_00_1.npz": npz(v=np.ones(5), mass=60.5),
        "x/test/s2_hop_2.npz": npz(v=np.ones(7), mass=70.0),
    }
    assert make(tmp_path, body, files).ok and not codes(check(tmp_path))
    assert (tmp_path / "t.csv").read_text().splitlines()[2] == "train,s1,walk_00,1,x/train/s1_walk_00_1.npz,5,60.5"
    assert "12 frames" in (tmp_path / "README.md").read_text() and loaded(tmp_path, split="test", fields=["v"])[0][
        "v"
    ].shape == (7,)
    assert make(tmp_path, body, files).written == []
