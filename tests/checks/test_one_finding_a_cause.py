"""Each cause is told once, with a figure, and what is normal is not told as a fault."""

import csv
import json

import numpy as np
import pytest
from helpers import HEAD, codes, croissant, edit_croissant, make, npy, said, write

import forcebody_meta
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.merging import merged


def of(report, code):
    return [finding for finding in report.findings if finding.code == code]


def table(**columns):
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]) + "\n"


def test_a_pair_of_columns_is_one_finding_that_counts_rows(tmp_path):
    people = table(person_id=[f"p{n}" for n in range(100)], height=range(100, 200))
    visits = table(visit_id=range(412), person_id=[f"p{n % 100}" for n in range(400)] + ["x1", "x2", "x3"] * 4)
    folder = write(tmp_path / "data", {"people.csv": people, "visits.csv": visits})
    (finding,) = of(forcebody_meta.check(folder, rows=tmp_path / "rows.csv"), "broken-reference")
    assert (finding.count, finding.total) == (12, 412)
    assert "12 of 412 rows (2.9%)" in finding.message and "3 different values" in finding.message
    with open(tmp_path / "rows.csv", encoding="utf-8-sig") as file:
        lines = [int(row["line"]) for row in csv.DictReader(file) if row["code"] == "broken-reference"]
    assert lines == list(range(402, 414))


def test_one_missing_code_in_many_columns(tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"m{n}": [-999, -999, *rng.normal(70, 5, 38).round(1)] for n in range(6)}
    (finding,) = of(forcebody_meta.check(write(tmp_path, {"t.csv": table(**columns)})), "missing-code")
    assert finding.message.startswith("6 columns have -999") and len(finding.examples) == 6
    assert (finding.count, finding.total) == (2, 40)


def test_a_reason_for_one_column_leaves_the_others_a_warning(tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"m{n}": [-999, *rng.normal(70, 5, 39).round(1)] for n in range(3)}
    body = "tables: {t: t.csv}\naccept: [{code: missing-code, field: m0, reason: Meant.}]\n"
    make(tmp_path, body, {"t.csv": table(**columns)})
    found = {finding.severity: finding for finding in of(forcebody_meta.check(tmp_path), "missing-code")}
    assert found["note"].field == "m0" and found["warning"].message.startswith("2 columns")


def test_optional_columns_and_parquet_copies_are_one_note_each(tmp_path):
    wide = {f"c{n}": [f"00{n}", "007"] for n in range(10)} | {"unused": ["", ""]}
    body = "tables: {a: a.csv, b: b.csv, c: c.csv}\n"
    built = make(tmp_path, body, {f"{name}.csv": table(**wide) for name in "abc"})
    assert [finding.message[:8] for finding in of(built, "parquet-twin")] == ["3 tables"]
    assert [finding.severity for finding in of(forcebody_meta.check(tmp_path), "empty-values")] == ["note"]


def test_one_media_type_is_one_trap(tmp_path):
    make(tmp_path, "tables: {a: a.csv, b: b.csv, c: c.csv}\n", {f"{name}.csv": "x,y\n1,2\n" for name in "abc"})

    def mistype(document):
        for node in document["distribution"]:
            node["encodingFormat"] = "application/csv" if node["name"][1:] == ".csv" else node["encodingFormat"]

    edit_croissant(tmp_path, mistype)
    (finding,) = of(forcebody_meta.check(tmp_path, quick=True), "mlcroissant-trap")
    assert finding.message.startswith("3 nodes") and "application/csv" in finding.message


def test_files_with_one_fault_are_told_once_and_none_is_lost():
    findings = [Finding("empty-file", "It is empty.", f"{n}.wav") for n in range(9)]
    (one,) = merged(findings)
    assert (one.file, *one.also) == tuple(f"{n}.wav" for n in range(9)) and one.count == 9
    assert merged(findings[:2]) == findings[:2]


@pytest.mark.parametrize("name", ["REASONCODE", "condition"])
def test_codes_of_uneven_length_have_no_scale(tmp_path, name):
    snomed = [44054006, 38341003, 59621000, 40055000, 72892002, 10509002, 15777000] * 6 + [124171000119105]
    assert "odd-scale" not in codes(
        forcebody_meta.check(write(tmp_path, {"t.csv": table(n=range(43), **{name: snomed})}))
    )


def test_what_the_rest_run_to_is_true(tmp_path):
    weights = [*np.linspace(40.3, 143.9, 60).round(1), 84000]
    report = forcebody_meta.check(write(tmp_path, {"t.csv": table(n=range(61), load=weights)}))
    assert "the rest run from 40.3 to 143.9" in said(report, "odd-scale")


@pytest.mark.parametrize(("other", "is_told"), [("logic/test.csv", False), ("sports/test.csv", True)])
def test_each_task_may_spell_its_answers_in_its_own_way(tmp_path, other, is_told):
    files = {
        "sports/train.csv": table(input=[f"Is {n} a goal?" for n in range(20)], target=["Yes", "No"] * 10),
        other: table(input=[f"Does {n} follow?" for n in range(8)], target=["yes", "no"] * 4),
    }
    make(tmp_path, 'tables: {t: {path: "{task}/{split}.csv"}}\n', files)
    assert ("label-near-miss" in codes(forcebody_meta.check(tmp_path))) == is_told


def test_a_screenshot_is_not_an_archives_contents(tmp_path):
    make(tmp_path / "built")
    archive = {"@type": "cr:FileObject", "@id": "tar", "contentUrl": "https://example.org/image.tar"}
    archive |= {"encodingFormat": "application/x-tar", "sha256": "0" * 64}
    images = {"@type": "cr:FileSet", "@id": "images", "containedIn": {"@id": "tar"}, "includes": "*.png"}
    kept = {key: value for key, value in croissant(tmp_path / "built").items() if key[0] == "@" or key == "name"}
    document = kept | {"distribution": [archive, images | {"encodingFormat": "image/png"}]}
    folder = write(tmp_path / "theirs", {"croissant.json": json.dumps(document), "screenshot.png": b"\x89PNG"})
    assert forcebody_meta.check(folder).verdict.startswith("metadata only")


def test_the_advice_on_a_stale_list_clears_it(tmp_path):
    files = {"t.csv": "a,b\n1,x\n", "SHA256SUMS.txt": f"{'0' * 64}  t.csv\n"}
    make(tmp_path, files=files)
    assert "add SHA256SUMS.txt to `exclude`" in said(forcebody_meta.check(tmp_path), "digest-mismatch")
    make(tmp_path, "tables: {t: t.csv}\nexclude: [SHA256SUMS.txt]\n", files)
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_a_repository_that_a_checksum_list_covers_is_not_remarked_on(tmp_path):
    body = "arrays: {x: {glob: '*.npy', records: true}}\n"
    make(tmp_path, body, {"a.npy": npy([1.0, 2.0])}, HEAD + "  hub: example/tiny\n")
    assert any(node["encodingFormat"] == "git+https" for node in croissant(tmp_path)["distribution"])
    assert not of(forcebody_meta.check(tmp_path, quick=True), "repository-not-hashed")
    edit_croissant(tmp_path, lambda document: document.pop("forcebodyMeta"))
    (tmp_path / "MD5SUMS.txt").unlink()
    assert of(forcebody_meta.check(tmp_path, quick=True), "repository-not-hashed")
