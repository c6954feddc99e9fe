"""Each rule, tripped on the demo release."""

import json
import math
import os

import numpy as np
import pytest
from helpers import HEAD, codes, drop_lines, edit, edit_croissant, make, node, rebuild, said, status

from forcebody_meta import CannotRun, check

TRIAL = "trials/S01/S01_run_2.npz"


def top(**changes):
    return lambda demo: edit_croissant(demo, lambda d: d.update({k.replace("__", ":"): v for k, v in changes.items()}))


def at(id, **changes):
    return lambda demo: edit_croissant(demo, lambda d: node(d, id).update(changes))


def swap(name, old, new):
    return lambda demo: edit(demo / name, old, new)


def resave(**changes):
    def damage(demo):
        arrays = dict(np.load(demo / TRIAL)) | changes
        np.savez(demo / TRIAL, **{name: array for name, array in arrays.items() if array is not None})

    return damage


FAULTS = [
    ("invalid-croissant", swap("croissant.json", '"name"', "name"), "croissant.json:"),
    ("bad-context", top(prov__wasDerivedFrom={"@type": "sc:Dataset", "@id": "up"}), "prov:wasDerivedFrom"),
    ("missing-property", top(creator=None), "`creator`"),
    ("invalid-property", top(version="v1"), "'v1'"),
    ("invalid-property", top(datePublished="05/06/2026"), "datePublished"),
    ("unknown-rai-key", top(rai__dataBiasez="x"), "`rai:dataBiases`"),
    ("rai-value", top(rai__dataSocialImpact=["a", "b"]), "dataSocialImpact"),
    ("rai-value", top(rai__hasSyntheticData="maybe"), "maybe"),
    ("placeholder", at("trials/frames", description="TODO"), "trials/frames"),
    ("placeholder", swap("README.md", "## Uses", "[More Information Needed]"), "README.md:"),
    ("bad-id", at("README.md", **{"@id": "trials.csv"}), "used twice"),
    ("dangling-id", at("trials/subject", references={"field": {"@id": "subjects/subjet"}}), "`subjects/subject`"),
    ("bad-digest", at("trials.csv", sha256="main"), "'main'"),
    ("bad-digest", at("trials.csv", sha256="AB" * 32), "upper-case"),
    ("unpinned-url", swap("croissant.json", "resolve/v1.0.0", "resolve/main"), "trials.csv"),
    ("no-record-set", top(recordSet=[]), "nothing loads"),
    ("unloadable-file-set", top(recordSet=[]), "recordings-fileset"),
    ("mlcroissant-trap", at("recordings-fileset", excludes="x"), "excludes"),
    ("mlcroissant-trap", at("recordings-fileset", includes="trials/**/*.npz"), "**"),
    ("mlcroissant-trap", at("trials.csv", md5="0" * 32), "only the md5"),
    ("mlcroissant-trap", at("trials.csv", encodingFormat="text/csv; charset=utf-8"), "charset"),
    ("mlcroissant-trap", at("trials/subject", references={"@id": "subjects/subject"}), "short form"),
    ("mlcroissant-trap", at("repo", contentUrl="https://huggingface.co/datasets/a/b/tree/v1"), "clone"),
    ("mlcroissant-invalid", at("trials/frames", dataType="sc:Number"), "frames"),
    ("load-failed", at("recordings-fileset", encodingFormat="application/x-npz"), "`recordings`"),
    ("value-mismatch", at("subjects/mass_kg", dataType="sc:Integer"), "subjects.csv:2"),
    ("card-front-matter", swap("README.md", "pretty_name:", "pretty_name: a: b"), "README.md:2"),
    ("card-vocabulary", swap("README.md", "cc0-1.0", "CC0"), "README.md:3"),
    ("card-vocabulary", swap("README.md", "tags:", "task_categories: [pose-estimation]\ntags:"), "pose-estimation"),
    ("card-config", swap("README.md", "path: subjects.csv", "path: subject.csv"), "`subjects.csv`"),
    ("card-config", swap("README.md", "config_name: subjects", "config_name: default"), "default"),
    ("split-name", swap("README.md", "split: test", "split: test-ood"), "test_ood"),
    ("licence-mismatch", swap("README.md", "cc0-1.0", "mit"), "mit"),
    ("size-category", swap("README.md", "n<1K", "1K<n<10K"), "1K<n<10K"),
    ("stale-count", at("subjects.csv", description="People (7 rows)."), "there are 6"),
    ("stale-count", at("recordings-fileset", description="Signals (23 files)."), "there are 24"),
    ("stale-count", swap("README.md", "24 trials", "25 trials"), "README.md:"),
    ("stale-count", top(description="It has 23 walking trials."), "23 walking trials"),
    ("checksum-list", swap("MD5SUMS.txt", "\n", "\nnonsense\n"), "MD5SUMS.txt:2"),
    ("digest-mismatch", at("trials_test.csv", sha256="0" * 64), "trials_test.csv"),
    ("size-mismatch", at("trials.csv", contentSize="5 B"), "says 5"),
    ("output-mismatch", swap("SCHEMA_v1.0.csv", "Hip", "Hop"), "SCHEMA_v1.0.csv"),
    ("empty-pattern", at("recordings-fileset", includes="nothing/*"), "nothing/*"),
    ("lfs-pointer", lambda d: (d / TRIAL).write_text("version https://git-lfs.github.com/spec/v1\n"), TRIAL),
    ("damaged-array", lambda d: os.truncate(d / TRIAL, 500), TRIAL),
    ("unreadable-table", swap("subjects.csv", "S02", '"S02'), "subjects.csv:3"),
    ("duplicate-header", swap("subjects.csv", "mass_kg", "sex"), "`sex`"),
    ("ragged-row", swap("subjects.csv", "S02,", "S02,,"), "subjects.csv:3"),
    ("wrong-type", swap("trials.csv", "train,1", "train,x1"), "trials.csv:2"),
    ("missing-column", swap("subjects.csv", "mass_kg", "mass"), "`mass_kg`"),
    ("row-count", lambda d: drop_lines(d / "subjects.csv", "S06"), "had 6"),
    ("duplicate-key", swap("subjects.csv", "S02", "S01"), "line 2"),
    ("missing-key-value", swap("subjects.csv", "S02", ""), "subjects.csv:3"),
    ("broken-reference", swap("subjects.csv", "S02", "S09"), "'S02'"),
    ("split-mismatch", swap("trials_train.csv", "S01_walk_1,", "S01_walk_9,"), "S01_walk_9"),
    ("split-leak", swap("trials_test.csv", ",S05,", ",S01,"), "'S01' is in train and test"),
    ("row-without-file", lambda d: (d / TRIAL).unlink(), "trials.csv:3"),
    ("file-without-row", lambda d: drop_lines(d / "trials.csv", "S01_run_2"), TRIAL),
    ("missing-partner", swap("trials.csv", TRIAL, ""), "S01_run_2"),
    ("missing-field", resave(grf_ok=None), "`grf_ok`"),
    ("wrong-shape", resave(grf=np.zeros((3, 2, 3), "f4")), "[3, 2, 3]"),
    ("wrong-dtype", resave(grf_ok=np.zeros(3)), "float64"),
    ("odd-file", resave(surplus=1), "`surplus`"),
]


@pytest.mark.parametrize("code, damage, culprit", FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_is_found_and_named(demo, code, damage, culprit):
    damage(demo)
    assert culprit in said(check(demo), code)


def test_a_sound_release_is_quiet_and_wholly_seen(demo, cli, hub):
    result = cli("check", demo, "--profile", "neurips", "--json")
    report = json.loads(result.out)
    assert result.status == 0 and report["findings"] == []
    assert [c["code"] for c in report["checks"] if c["status"] != "passed" and not c["is_idle"]] == []
    assert hub.requests == []


def test_true_hedged_and_outside_counts_are_left_alone(demo):
    top(description="24 trials, of them 8 trials in test, from 900 source trials and about 30 subjects.")(demo)
    assert not codes(check(demo))


def test_a_rate_is_no_total_and_a_true_subset_is_no_error(demo):
    at("trials.csv", description="Recordings (4 rows per subject).")(demo)
    assert not codes(check(demo))
    at("trials.csv", description="Recordings, with a test split (8 rows).")(demo)
    report = check(demo)
    assert report.ok and codes(report) == {"stale-count"}


@pytest.mark.parametrize(
    "old, new",
    [
        ("https://schema.org/", "http://schema.org/"),
        ('"http://mlcommons.org/croissant/"', '"http://mlcommons.org/schema/"'),
    ],
)
def test_a_wrong_context_is_one_finding(demo, old, new):
    edit(demo / "croissant.json", old, new, -1)
    report = check(demo)
    assert [f.code for f in report.findings if f.severity != "note"] == ["bad-context"]
    assert status(report, "value-mismatch") == "skipped"


@pytest.mark.parametrize("damage", [top(recordSet=[]), at("recordings-fileset", includes="nothing/*")])
def test_nothing_to_load_is_never_a_verified_round_trip(demo, damage):
    damage(demo)
    assert status(check(demo), "value-mismatch") == "skipped"


def test_metadata_alone(demo, tmp_path):
    (tmp_path / "alone").mkdir()
    for name in ("croissant.json", "README.md"):
        (demo / name).rename(tmp_path / "alone" / name)
    report = check(tmp_path / "alone/croissant.json")
    assert codes(report) == {"no-data"} and status(report, "unknown-rai-key") == "passed"
    assert {status(report, code) for code in ("digest-mismatch", "duplicate-key", "wrong-shape", "load-failed")} == {
        "skipped"
    }
    assert not check(tmp_path / "alone", demo).unseen


def test_quick_says_what_it_did_not_do(demo):
    report = check(demo, quick=True)
    assert report.ok and [status(report, c) for c in ("digest-mismatch", "value-mismatch", "load-failed")] == [
        "skipped",
        "skipped",
        "passed",
    ]
    resave(surplus=1)(demo)
    assert "size-mismatch" in codes(check(demo, quick=True), "error")


def test_an_ignored_finding_stays_with_its_reason(demo, cli):
    edit(demo / "README.md", "Quick start", "Start")
    result = cli("check", demo, "--ignore", "card-edited=a typo fix")
    assert result.status == 0 and "Ignored: a typo fix" in result.out
    assert (
        cli("check", demo, "--ignore", "card-edited").status
        == cli("check", demo, "--ignore", "card-edit=x").status
        == 2
    )


def test_a_release_can_excuse_its_warnings_and_not_its_errors(demo):
    edit(
        demo / "dataset.yaml",
        "expect:",
        "hosting: {revision: main}\nignore: {unpinned-url: It is live., extra-file: Trust me.}\nexpect:",
    )
    rebuild(demo)
    (demo / "stray").touch()
    report = check(demo)
    assert codes(report) == {"extra-file"} and [f.ignored for f in report.findings if f.code == "unpinned-url"] == [
        "It is live."
    ]


def test_a_misspelt_code_to_ignore_stops_the_build(tmp_path):
    report = make(tmp_path, "tables: {t: t.csv}\nignore: {unpined-url: It is live.}\n")
    assert "unpinned-url" in said(report, "invalid-value") and not (tmp_path / "croissant.json").exists()


def test_the_neurips_profile(tmp_path):
    make(tmp_path, "tables: {t: t.csv}\nrai: {dataBiases: TODO, hasSyntheticData: false}\n")
    with open(tmp_path / "sparse.bin", "wb") as file:
        file.truncate(5 * 10**9)
    assert "placeholder" in codes(check(tmp_path, quick=True), "warning")
    report = check(tmp_path, profile="neurips", quick=True)
    assert "neurips-field" in codes(report, "error")
    assert {"placeholder", "neurips-url"} <= codes(report, "warning")
    assert "5.0 GB" in said(report, "neurips-sample")
    assert len(said(report, "neurips-field").splitlines()) == 6
    edit(tmp_path / "README.md", "## Fields", "A [sample](https://example.org/s) exists.\n")
    assert "neurips-sample" not in codes(check(tmp_path, profile="neurips", quick=True))
    with pytest.raises(CannotRun):
        check(tmp_path, profile="other")


def test_every_trace_of_a_withdrawn_subject(demo):
    resave(seen_by=np.array("S03"))(demo)
    top(description="Thanks to S03.")(demo)
    places = {f.file for f in check(demo, absent=["S03"]).findings if f.code == "trace-found"}
    assert {
        "trials/S03/S03_run_2.npz",
        "trials.csv",
        "trials_train.csv",
        "subjects.csv",
        TRIAL,
        "croissant.json",
        "MD5SUMS.txt",
    } <= places
    assert "trace-found" not in codes(check(demo, absent=["S0"]))


def test_last_digit_differences_are_a_note(tmp_path, monkeypatch):
    import pandas as pd

    make(tmp_path, files={"t.csv": "a\n0.1\n"}, head=HEAD)
    monkeypatch.setattr(
        pd, "read_csv", lambda *_, **__: pd.DataFrame({"a": [math.nextafter(0.1, 1)]})
    )  # as pandas 2 can
    assert "t.csv" in said(check(tmp_path), "inexact-floats")


def test_a_newer_format_is_refused_clearly(demo):
    edit_croissant(demo, lambda d: d["forcebodyMeta"].update(format=4))
    with pytest.raises(CannotRun, match="newer"):
        check(demo)
