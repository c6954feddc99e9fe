"""`check` and `review` of a folder that has no Croissant file."""

import hashlib

import numpy as np
import pytest
from helpers import codes, npz, said, snapshot, status, write

import forcebody_meta

TEXTS = [f"The {animal} crossed the road for the {n}th time that day." for n in range(20) for animal in ("hen", "fox")]


def split(texts):
    return "text,label\n" + "".join(f"{text},{'hen' in text}\n" for text in texts)


@pytest.fixture
def benchmark(tmp_path):
    return write(tmp_path / "bench", {"train.csv": split(TEXTS[:30]), "test.csv": split(TEXTS[27:]), "x.blob": b"\0"})


def test_a_leak_is_found_and_nothing_is_written_or_asked_for(benchmark):
    before = snapshot(benchmark)
    report = forcebody_meta.check(benchmark)
    assert "test.csv" in said(report, "split-leak")
    assert not codes(report, "error", "warning", "note") & {"missing-key", "missing-property", "not-understood"}
    assert "no Croissant file" in report.summary and "x.blob" in report.summary
    assert snapshot(benchmark) == before


def test_the_page_shows_the_finding_and_no_stand_in(benchmark, tmp_path):
    before = snapshot(benchmark)
    forcebody_meta.review(benchmark, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "split-leak" in page and "x.blob" in page
    assert "Unknown" not in page and "A draft." not in page and "1.0.0" not in page
    assert snapshot(benchmark) == before


def test_strict_passes_a_clean_folder_and_fails_one_with_an_unread_file(tmp_path):
    write(tmp_path, {"t.csv": "a,b\n1,x\n2,y\n", "LICENSE": "MIT"})
    assert forcebody_meta.check(tmp_path, strict=True).ok
    write(tmp_path, {"x.blob": b"\0"})
    assert not forcebody_meta.check(tmp_path, strict=True).ok


def test_a_copied_recording_is_found(tmp_path):
    takes = {f"takes/{n}.npz": npz(v=np.random.default_rng(n or 1).normal(size=(200, 3))) for n in range(6)}
    report = forcebody_meta.check(write(tmp_path, takes))
    assert codes(report) == {"duplicate-content"}
    assert status(report, "value-mismatch") == "skipped"


def test_a_reference_that_nearly_holds_is_checked(tmp_path):
    people = "person_id,height\n" + "".join(f"p{n},{150 + n}\n" for n in range(40))
    visits = "visit_id,person_id\n" + "".join(f"v{n},p{n % 40}\n" for n in range(80)) + "v80,p99\n"
    report = forcebody_meta.check(write(tmp_path, {"people.csv": people, "visits.csv": visits}))
    assert "p99" in said(report, "broken-reference")


def test_a_checksum_list_still_counts(tmp_path):
    sums = f"{hashlib.md5(b'other').hexdigest()}  t.csv\n{'0' * 32}  gone.csv\n"
    report = forcebody_meta.check(write(tmp_path, {"t.csv": "a,b\n1,x\n2,y\n", "LICENSE": "MIT", "MD5SUMS.txt": sums}))
    assert codes(report, "error") == {"digest-mismatch", "missing-file"}


def test_a_damaged_file_is_an_error(tmp_path):
    takes = {f"takes/{n}.npz": npz(v=np.arange(50.0) * (n + 1)) for n in range(4)}
    takes["takes/3.npz"] = takes["takes/3.npz"][:-40]
    errors = [f for f in forcebody_meta.check(write(tmp_path, takes)).findings if f.severity == "error"]
    assert [finding.file for finding in errors] == ["takes/3.npz"]


def test_what_the_draft_gets_wrong_is_named_and_not_blamed_on_the_data(benchmark, monkeypatch):
    from forcebody_meta.commands import auditing

    parse = auditing.parse_source
    with_wrong_table = b"tables:\n  other: absent.csv\n"
    monkeypatch.setattr(auditing, "parse_source", lambda t, p: parse(t.replace(b"tables:\n", with_wrong_table), p))
    report = forcebody_meta.check(benchmark)
    assert "absent.csv" in said(report, "not-understood")
    assert "missing-file" not in codes(report)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(forcebody_meta.CannotRun, match="has no files"):
        forcebody_meta.check(tmp_path)


def test_a_question_is_a_note_since_a_reviewer_cannot_answer_it(tmp_path):
    report = forcebody_meta.check(write(tmp_path, {"t.csv": "name,mass\na,61\nb,70\nc,80\nTotal,205\n"}))
    assert [finding.severity for finding in report.findings if finding.code == "table-question"] == ["note"]


def test_a_name_is_searched_for(tmp_path):
    write(tmp_path, {"t.csv": "a,b\n1,x\n2,y\n", "notes.md": "Made at Example Lab."})
    assert "notes.md" in {finding.file for finding in forcebody_meta.check(tmp_path, names=["Example Lab"]).findings}
