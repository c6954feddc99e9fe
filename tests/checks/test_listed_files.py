"""Files that a source only lists are looked into all the same. Damage is an error, and what is odd a warning."""

import recording_files as made
from helpers import codes, make, said, status

from forcebody_meta import check
from forcebody_meta.checks.files.integrity import unportable
from forcebody_meta.core.model import Field
from forcebody_meta.data.recordings.layout import read_layout
from forcebody_meta.data.recordings.stated import mixed_units
from forcebody_meta.data.recordings.survey import survey
from forcebody_meta.formats import registry
from forcebody_meta.formats.recording import File


def files_named(report, code):
    return {finding.file for finding in report.findings if finding.code == code}


def test_each_damaged_or_empty_file_is_named(tmp_path):
    shard = made.tarred({f"{n}.png": made.image(seed=n) for n in range(4)})
    files = {
        "scans/empty.nii.gz": b"",
        "scans/sound.nii.gz": made.nifti(),
        "cut.png": made.image()[:-30],
        "really_a_gif.jpg": made.image("GIF"),
        "shards/0.tar": shard,
        "shards/1.tar": shard[:1100],
    }
    assert make(tmp_path, "", files | {"cut.png": made.image(), "shards/1.tar": shard}).ok
    for report in make(tmp_path, "", files), check(tmp_path, quick=True):
        assert "damaged-file" in codes(report, "error") and codes(report, "warning") >= {"empty-file", "doubtful-file"}
        assert files_named(report, "empty-file") == {"scans/empty.nii.gz"}
        assert files_named(report, "damaged-file") == {"cut.png", "shards/1.tar"}
        assert files_named(report, "doubtful-file") == {"really_a_gif.jpg"}


def test_without_its_extra_a_file_is_listed_and_its_rules_are_skipped(tmp_path, monkeypatch):
    files = {f"scans/{n}.dcm": made.dicom() for n in range(3)}
    monkeypatch.setattr(registry, "_is_installed", lambda package: package != "pydicom")
    report = make(tmp_path, "", files)
    assert report.ok
    assert "Without the `dicom` extra, 3 files" in said(report, "missing-extra")
    assert "scans/2.dcm" in (tmp_path / "MD5SUMS.txt").read_text()
    assert status(check(tmp_path), "damaged-file") == "skipped"


def test_names_that_would_not_survive_a_copy(tmp_path):
    paths = ["Data/a.txt", "data/a.txt", "x/B.txt", "x/b.txt", "x/aux.txt", "x/10:30/a.txt", "x/10:30/b.txt", "x/auxin"]
    assert [finding.file for finding in unportable(paths)] == ["data", "x/b.txt", "x/aux.txt", "x/10:30"]
    make(tmp_path, "", {"what?.txt": "text"})
    assert "unportable-name" in codes(check(tmp_path), "warning")


def test_units_that_disagree():
    def findings(declared, *units):
        found = survey({f"{n}.trc": read_layout(File("a.trc", made.trc(unit=unit))) for n, unit in enumerate(units)})
        return [(finding.code, finding.file) for finding in mixed_units([Field("markers", unit=declared)], found)]

    assert findings("", "mm", "m", "mm") == [("mixed-units", "1.trc")]
    assert findings("m", "mm") == [("mixed-units", "0.trc")]
    assert findings("millimeter", "mm") == []
