"""What `init`, `build`, `check` and `load` say of files that differ from their set, or cannot be read whole."""

import h5py
import pytest
import recording_files as made
from helpers import HEAD, codes, loaded, make, said, write

from forcebody_meta import check
from forcebody_meta.core.findings import Unreadable


def test_markers_in_another_order_are_named(tmp_path):
    files = {f"walk{n:02}.trc": made.trc(4 + n) for n in range(8)}
    files["walk06.trc"] = files["walk06.trc"].replace(b"Left Heel\t\t\tSACR", b"SACR\t\t\tLeft Heel")
    for report in make(tmp_path, "arrays: {walks: '*.trc'}\n", files, HEAD), check(tmp_path, quick=True):
        message = said(report, "mixed-channels")
        assert "walk06.trc" in message and "`SACR` is at index 0 here, and at 1 in 7 files" in message


def test_markers_that_are_only_named_after_their_subject_are_in_order(tmp_path):
    files = {f"s{n}.trc": made.trc(4 + n).replace(b"SACR", b"S%d:SACR" % n) for n in range(3)}
    assert "mixed-channels" not in codes(make(tmp_path, "arrays: {walks: '*.trc'}\n", files, HEAD))


def test_what_is_not_read_is_named_once_and_does_not_count_as_described(cli, tmp_path):
    def save(path):
        with h5py.File(path, "w") as file:
            file["emg"], file["video"] = made.noise(len(path), 2), h5py.ExternalLink("video.h5", "/")

    files = {f"trials/t{n}.h5": made.saved(save, "x" * n) for n in (1, 2, 3)} | {"affine.mat": "1 0\n0 1\n"}
    drafted = cli("init", write(tmp_path / "draft", files)).out
    assert "Files described: 0 of 4." in drafted and "Described only in part: trials/t1.h5" in drafted
    assert "as a variant that is not supported: affine.mat" in drafted

    files["sound.mat"] = made.mat()
    report = make(tmp_path / "built", "arrays: {trials: trials/*.h5, affine: '*.mat'}\n", files)
    assert report.ok and not {"damaged-file", "damaged-array"} & codes(report)
    assert said(report, "not-supported").count("the link `video`") == 1
    assert "2 other files" in said(report, "not-supported")
    assert len(loaded(tmp_path / "built", "trials", fields=["emg"])) == 3
    with pytest.raises(Unreadable, match="not supported"):
        loaded(tmp_path / "built", "affine", fields=["*"])
