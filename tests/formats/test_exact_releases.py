"""What `init`, `build`, `check` and `load` say of files that differ from their set, or cannot be read whole."""

import recording_files as made
from helpers import HEAD, codes, make, said

from forcebody_meta import check


def test_markers_in_another_order_are_named(tmp_path):
    files = {f"walk{n:02}.trc": made.trc(4 + n) for n in range(8)}
    files["walk06.trc"] = files["walk06.trc"].replace(b"Left Heel\t\t\tSACR", b"SACR\t\t\tLeft Heel")
    for report in make(tmp_path, "arrays: {walks: '*.trc'}\n", files, HEAD), check(tmp_path, quick=True):
        message = said(report, "mixed-channels")
        assert "walk06.trc" in message and "`SACR` is at index 0 here, and at 1 in 7 files" in message


def test_markers_that_are_only_named_after_their_subject_are_in_order(tmp_path):
    files = {f"s{n}.trc": made.trc(4 + n).replace(b"SACR", b"S%d:SACR" % n) for n in range(3)}
    assert "mixed-channels" not in codes(make(tmp_path, "arrays: {walks: '*.trc'}\n", files, HEAD))
