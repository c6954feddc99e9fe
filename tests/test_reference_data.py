"""ForceBody's synthetic stand-in and real releases, from ../shared. Each test skips without it."""

import csv
import gzip
import importlib.util
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import (
    ROOT,
    codes,
    croissant,
    drop_lines,
    edit,
    edit_croissant,
    loaded,
    make,
    node,
    rebuild,
    said,
    snapshot,
    stock,
    write,
)

from forcebody_meta import build, check

SOURCE = ROOT / "metadata/forcebody.yaml"
FULL_FIGURES = [
    "10,386",
    "9,689,808",
    "26.9",
    "9,472",
    "1,098",
    "10,382",
    "8,732",
    "5,547",
    "4,167",
    "93.5%",
    "7,006",
    "67.5%",
    "10,243",
    "8,848",
    "10,186",
    "98.1%",
    "343,553",
    "8,940",
    "8,218",
    "1,948",
    "8,652",
]


def prose(folder):
    return (folder / "README.md").read_text() + (folder / "croissant.json").read_text()


@pytest.mark.slow
def test_the_whole_standin(standin):
    folder = standin()
    assert build(SOURCE, folder).ok
    others = [
        "140 subjects",
        "914 trials",
        "75 male and 55 female",
        "1.73 ± 0.09",
        "68.8 ± 11.5",
        "22.8 ± 2.8",
        "18 to 86",
        "378 b3d",
    ]
    assert [figure for figure in FULL_FIGURES + others if figure not in prose(folder)] == []
    records = loaded(folder, "trials", split="test", fields=["trial_uid", "npz_path", "tau_selfconsistent"])
    assert len(records) == 914
    assert all(
        np.array_equal(r["tau_selfconsistent"], np.load(folder / r["npz_path"])["tau_selfconsistent"]) for r in records
    )


@pytest.mark.slow
def test_a_slice_has_all_fields_and_no_figure_of_the_whole(standin, tmp_path, cli):
    folder = standin("--trials", "60", "--full")
    assert build(SOURCE, folder).ok
    report = check(folder)  # its arrays are noise that trials share
    assert report.ok and codes(report) == {"absurd-value", "duplicate-content", "split-leak"}
    assert len(report.findings) < 12
    assert (pd.read_csv(folder / "SCHEMA_v1.3.csv").kind == "array").sum() == 547
    assert [
        figure for figure in FULL_FIGURES if re.search(rf"(?<![\d.]){re.escape(figure)}(?! [kM]B)", prose(folder))
    ] == []
    assert cli("sample", SOURCE, "--data", folder, "-o", tmp_path / "sample", "--rows", 5).status == 0
    assert cli("export", tmp_path / "sample", "-o", tmp_path / "export", "--fields", "grf_aligned").status == 0
    assert check(tmp_path / "sample").ok and check(tmp_path / "export").ok


@pytest.mark.slow
def test_the_whole_published_standin(standin, cli):
    folder = standin("--published")
    report = check(folder, quick=True, profile="neurips")
    assert report.ok and codes(report) == {"unpinned-url", "unloadable-file-set", "no-checksum"}
    assert said(report, "no-checksum").startswith("LICENSE.md")
    assert len(loaded(folder, "trials", split="test", fields=["trial_uid", "tau_selfconsistent"])) == 914

    doubts = cli("import", folder, "--link-figures").out
    assert all(f" {number} may be" in doubts for number in (10, 75, 140))
    assert not re.search("10,386|9,472|343,553", (folder / "dataset.yaml").read_text())
    shutil.rmtree(folder / "trials/Li2021")
    for table in folder.glob("*.csv"):
        drop_lines(table, "Li2021_S01")
    assert rebuild(folder).ok and "10,386" not in prose(folder) and "10,321 motion trials" in prose(folder)


def first_row(folder, name="manifest_test.csv"):
    return pd.read_csv(folder / name).iloc[0]


def append_row(folder, name, **changes):
    table = pd.read_csv(folder / name, dtype=str)
    pd.concat([table, table[:1].assign(**changes)]).to_csv(folder / name, index=False)


def misshape(folder):
    path = folder / first_row(folder).npz_path
    arrays = dict(np.load(path))
    del arrays["mu_tau"]
    np.savez(path, **arrays | {"poses": arrays["poses"][:, :45]})


def leak(folder):
    person = first_row(folder, "manifest_train.csv").person_id
    for name in ("manifest.csv", "manifest_test.csv"):
        edit(folder / name, f",{first_row(folder).person_id},", f",{person},")


def rename_key(document):
    document["rai:dataBiasez"] = document.pop("rai:dataBiases")


def with_document(change):
    return lambda folder: edit_croissant(folder, change)


TRIAL, PERSON = object(), object()
PLANTED = [
    (lambda f: None, "digest-mismatch", "name_map.json"),
    (lambda f: (f / first_row(f).npz_path).unlink(), "row-without-file", TRIAL),
    (
        lambda f: shutil.copy(f / first_row(f).npz_path, f / "trials/Li2021/S01/stray.npz"),
        "file-without-row",
        "stray.npz",
    ),
    (lambda f: os.truncate(f / first_row(f).npz_path, 2000), "damaged-array", TRIAL),
    (misshape, "wrong-shape", TRIAL),
    (misshape, "missing-field", "mu_tau"),
    (lambda f: append_row(f, "manifest.csv"), "duplicate-key", "Carter2023_S01_walk_001"),
    (lambda f: drop_lines(f / "persons.csv", first_row(f).person_id), "broken-reference", PERSON),
    (leak, "split-leak", "Carter2023_S01"),
    (lambda f: append_row(f, "manifest_train.csv", trial_uid="ghost"), "split-mismatch", "ghost"),
    (
        with_document(lambda d: node(d, "manifest.csv").update(description="The manifest (59 rows).")),
        "stale-count",
        "59 rows",
    ),
    (lambda f: edit(f / "README.md", "license: cc-by-nc-4.0", "license: mit"), "licence-mismatch", "mit"),
    (lambda f: edit(f / "README.md", "path: manifest_test.csv", "path: test.csv"), "card-config", "`test.csv`"),
    (with_document(lambda d: d.pop("rai:dataSocialImpact")), "neurips-field", "dataSocialImpact"),
    (with_document(rename_key), "unknown-rai-key", "dataBiasez"),
    (with_document(lambda d: node(d, "trials/bmi")["source"]["extract"].update(column="bmj")), "missing-column", "bmj"),
]


@pytest.mark.parametrize("plant, code, culprit", PLANTED, ids=[fault[1] for fault in PLANTED])
def test_a_fault_planted_in_the_hand_made_release(shared, standin, monkeypatch, plant, code, culprit):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    spec = importlib.util.spec_from_file_location("standin", shared / "forcebody/standin.py")
    generator = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generator)
    folder = standin("--trials", "60", "--published")
    culprit = {TRIAL: first_row(folder).npz_path, PERSON: first_row(folder).person_id}.get(culprit, culprit)
    plant(folder)
    generator.refresh_digests(folder)
    if code == "digest-mismatch":
        edit_croissant(folder, lambda d: node(d, "name_map.json").update(sha256="0" * 64))
    report = check(folder, profile="neurips")
    assert culprit in said(report, code) and "10,386" in said(report, "stale-count")


@pytest.mark.slow
def test_mimic_is_verified_by_its_checksum_list_and_gets_few_warnings(shared):
    report = check(shared / "real/mimic-iv-demo")
    assert {(f.code, f.file) for f in report.findings if f.severity == "error"} == {
        ("missing-file", "icu/chartevents.csv.gz"),
        ("digest-mismatch", "LICENSE.txt"),
    }
    assert sum(finding.code == "broken-reference" for finding in report.findings) == 5
    assert report.count("warning") + report.count("error") <= 30


@pytest.mark.slow
def test_mimic_is_drafted_and_built_with_its_codes_intact(shared, tmp_path, cli):
    files = snapshot(shared / "real/mimic-iv-demo")
    del files["SHA256SUMS.txt"]
    flags = [
        "--name",
        "MIMIC",
        "--description",
        "The demo.",
        "--license",
        "odbl",
        "--creator",
        "Johnson et al.",
        "--hub",
        "o/n",
    ]
    assert cli("init", write(tmp_path, files), *flags).status == 0
    assert "729,738 rows in 31 tables" in rebuild(tmp_path).summary and files.items() <= snapshot(tmp_path).items()
    with gzip.open(tmp_path / "hosp/prescriptions.csv.gz", "rt", newline="") as file:
        written = [row["ndc"] or None for row in csv.DictReader(file)]
    assert [record["ndc"] for record in stock(tmp_path, "prescriptions")] == written and "00002821501" in written


def test_valid_metadata_has_no_error_but_a_false_digest(shared):
    errors = {path.name: codes(check(path), "error") for path in (shared / "real/croissant-metadata-only").iterdir()}
    assert {name: found for name, found in errors.items() if found} == {
        "coco2014.json": {"bad-digest"}
    }  # it says "sha256"


@pytest.mark.parametrize(
    "name, cause",
    [
        ("distribution_bad_contained_in", "THISDOESNOTEXIST"),
        ("distribution_bad_id", "whitespace"),
        ("metadata_bad_type", "WRONG_TYPE"),
        ("mlfield_bad_source", "THISDOESNOTEXIST"),
        ("recordset_wrong_join", "declare a join"),
    ],
)
def test_broken_metadata_names_its_cause(shared, name, cause):
    report = check(shared / f"real/croissant-broken/{name}.json")
    assert any(cause in finding.message for finding in report.findings if finding.severity == "error")


def test_a_real_torch_pickle_is_listed_unopened(shared, tmp_path):
    report = make(tmp_path, "", snapshot(shared / "real/groundlink"))
    assert report.ok and ".pth" in said(report, "pickled-content") and check(tmp_path).ok
    assert "application/x-pytorch" in str(croissant(tmp_path)["distribution"])
