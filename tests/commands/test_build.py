import csv
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import (
    HEAD,
    TABLE,
    codes,
    croissant,
    drop_lines,
    edit,
    make,
    node,
    npz,
    rebuild,
    said,
    snapshot,
    stock,
    write,
)
from huggingface_hub import DatasetCard

from forcebody_meta import CannotRun, build, check

OUTPUTS = ["SCHEMA_v1.0.csv", "README.md", "MD5SUMS.txt", "croissant.json"]


def schema(folder):
    with (folder / "SCHEMA_v1.0.csv").open(newline="", encoding="utf-8") as file:
        return {row["field"]: row for row in csv.DictReader(file)}


def test_stock_tools_accept_the_demo(demo):
    import mlcroissant

    assert subprocess.run(["md5sum", "-c", "--strict", "--quiet", "MD5SUMS.txt"], cwd=demo).returncode == 0
    assert not mlcroissant.Dataset(demo / "croissant.json").metadata.issues.warnings
    assert len(list(stock(demo, "trials"))) == 24
    [record] = stock(demo, "recordings", filters={"recordings/id": "S02_run_2"})
    assert np.load(io.BytesIO(record["content"]))["grf"].shape[1:] == (2, 3)
    assert {"container": "recordings", "field": "grf", "shape": "[T,2,3]"}.items() <= list(stock(demo, "schema"))[
        1
    ].items()
    assert "synthetic" in croissant(demo)["description"].lower()


def test_the_quick_start_runs_as_printed(demo):
    blocks = re.findall(r"```python\n(.*?)```", (demo / "README.md").read_text(), re.S)
    script = "\n".join(blocks).replace('load_dataset("example/synthetic-gait")', f"load_dataset({str(demo)!r})")
    run = subprocess.run([sys.executable, "-c", script], cwd=demo, capture_output=True, text=True)
    assert len(blocks) == 3 and "{'trial': 'S" in run.stdout and "b'S01_walk_1'" in run.stdout, run.stderr


def test_equal_input_gives_equal_bytes(demo, tmp_path):
    other = shutil.copytree(demo, tmp_path / "elsewhere", ignore=shutil.ignore_patterns(*OUTPUTS))
    assert rebuild(other, cache=False, jobs=1).written == OUTPUTS
    assert snapshot(other) == snapshot(demo) and rebuild(other).written == []


def test_check_lists_each_stale_file_and_writes_nothing(demo, cli):
    assert cli("build", demo / "dataset.yaml", "--check").status == 0
    edit(demo / "dataset.yaml", "version: 1.0.0", "version: 1.1.0")
    before = snapshot(demo)
    result = cli("build", demo / "dataset.yaml", "--check", "--json")
    stale = {f["file"] for f in json.loads(result.out)["findings"] if f["code"] == "stale-output"}
    assert result.status == 1 and stale == {*OUTPUTS, "SCHEMA_v1.1.csv"} and snapshot(demo) == before
    assert rebuild(demo).ok and not (demo / "SCHEMA_v1.0.csv").exists() and check(demo).ok


@pytest.mark.parametrize(
    "licence, front, url",
    [
        ("CC-BY-4.0", {"license": "cc-by-4.0"}, "https://creativecommons.org/licenses/by/4.0/"),
        ("ODbL-1.0", {"license": "odbl"}, "https://opendatacommons.org/licenses/odbl/1-0/"),
        (
            "{name: Lab Terms 2.0, url: 'https://example.org/terms'}",
            {"license": "other", "license_name": "lab-terms-2.0", "license_link": "https://example.org/terms"},
            "https://example.org/terms",
        ),
    ],
)
def test_licences(tmp_path, licence, front, url):
    assert make(tmp_path, head=HEAD.replace("mit", licence)).ok
    assert front.items() <= DatasetCard.load(tmp_path / "README.md").data.to_dict().items()
    assert croissant(tmp_path)["license"] == url and not codes(check(tmp_path))


def test_a_split_with_a_hyphen_is_refused(tmp_path):
    report = make(tmp_path, "tables: {t: {path: t.csv, splits: {by: s}}}\n", {"t.csv": "a,s\n1,train\n2,test-ood\n"})
    assert not report.ok and "`test_ood`" in said(report, "split-name")


def test_awkward_text_survives_the_card_and_schema(tmp_path):
    body = """  title: 'Gait: "Zürich"'\ntables: {t: {path: t.csv, columns: {a: "x | y\\nz", b: "=1+1"}}}\n"""
    assert make(tmp_path, body).ok and check(tmp_path).ok
    card = DatasetCard.load(tmp_path / "README.md")
    assert card.data["pretty_name"] == 'Gait: "Zürich"' and "| `a` | integer | x \\| y<br>z |" in card.text
    assert schema(tmp_path)["b"]["description"] == "'=1+1"


@pytest.mark.parametrize(
    "hosting, url",
    [
        ("", "https://huggingface.co/datasets/o/n/resolve/v1.0.0/my%20table.csv"),
        ("hosting: {revision: main}", "https://huggingface.co/datasets/o/n/resolve/main/my%20table.csv"),
        ("hosting: {base_url: 'https://example.org/v1'}", "https://example.org/v1/my%20table.csv"),
        ("hosting: {relative: true}", "my table.csv"),
    ],
)
def test_hosting(tmp_path, hosting, url):
    files = {"my table.csv": "a\n1\n", "x/1.npz": npz(v=1)}
    assert make(tmp_path, f"  hub: o/n\ntables: {{t: my table.csv}}\n{hosting}\n", files).ok
    assert node(croissant(tmp_path), "my_table.csv")["contentUrl"] == url
    report = check(tmp_path)
    assert report.ok and not report.unseen


def test_creators_provenance_and_pass_through(tmp_path):
    head = HEAD.replace(
        "[Example Lab]", "[{name: Example Author, affiliation: Example Lab, orcid: 0000-0000-0000-000X}]"
    )
    body = "provenance:\n  sources: [{name: Up, url: 'https://example.org/up'}]\n"
    body += "  activities: [{name: Fit, type: annotation}]\n"
    body += "croissant: {isAccessibleForFree: true, recordSet: [{'@id': t, alternateName: '{{ count(t) }} rows'}]}\n"
    assert make(tmp_path, TABLE + body + "outputs: {sha256sums: true}\n", head=head).ok and not codes(check(tmp_path))
    document = croissant(tmp_path)
    assert document["creator"][0]["identifier"] == "https://orcid.org/0000-0000-0000-000X"
    assert document["creator"][0]["affiliation"]["name"] == "Example Lab" and document["isAccessibleForFree"] is True
    assert document["prov:wasDerivedFrom"][0]["@type"] == "prov:Entity"
    assert node(document, "t")["alternateName"] == "2 rows" and len(node(document, "t")["field"]) == 2
    assert subprocess.run(["sha256sum", "-c", "--strict", "--quiet", "SHA256SUMS.txt"], cwd=tmp_path).returncode == 0


def test_own_sections_body_and_template(tmp_path):
    make(tmp_path, TABLE + "card: {sections: [{title: Mine, after: Quick start, body: '{{ count(t) }} rows'}]}\n")
    assert re.search(r"## Quick start.*## Mine\n\n2 rows\n\n## Fields", (tmp_path / "README.md").read_text(), re.S)
    make(tmp_path, TABLE + "card: {body: Only this.}\n")
    assert (tmp_path / "README.md").read_text().endswith("\n---\nOnly this.")
    write(tmp_path, {"own.j2": "{{ title | upper }}"})
    with pytest.raises(CannotRun, match="--allow-template"):
        make(tmp_path, TABLE + "card: {template: own.j2}\n")
    assert rebuild(tmp_path, allow_template=True).ok and (tmp_path / "README.md").read_text().endswith("---\nTINY")


def test_shapes_come_from_every_file_and_undescribed_fields_are_listed(tmp_path):
    files = {
        f"x/{n}.npz": npz(a=np.zeros((n, 3)), b=np.zeros(n), c=np.zeros(9 - n), qc_1=True, qc_2=1) for n in (2, 3, 4)
    }
    report = make(tmp_path, "arrays: {x: {glob: x/*.npz, fields: {a: {shape: [T, 3]}, qc_*: A flag.}}}\n", files)
    rows = schema(tmp_path)
    assert {name: row["shape"] for name, row in rows.items()} == {
        "a": "[T,3]",
        "b": "[T]",
        "c": "[D1]",
        "qc_1": "[]",
        "qc_2": "[]",
    }
    assert rows["qc_2"]["description"] == "A flag." and rows["qc_2"]["dtype"] == "int64"
    assert said(report, "undescribed-fields").count("No description for 3 fields") == 1 and check(tmp_path).ok


def reshape(demo):
    arrays = dict(np.load(demo / "trials/S01/S01_run_2.npz"))
    np.savez(demo / "trials/S01/S01_run_2.npz", **arrays | {"angles": arrays["angles"][:-1]})


@pytest.mark.parametrize(
    "damage, code, culprit",
    [
        (lambda d: edit(d / "subjects.csv", "S02,", "S01,"), "duplicate-key", "subjects.csv:3"),
        (lambda d: edit(d / "subjects.csv", "S02,", ","), "missing-key-value", "subjects.csv:3"),
        (lambda d: drop_lines(d / "subjects.csv", "S03"), "broken-reference", "trials.csv:10"),
        (lambda d: edit(d / "trials.csv", "S01,walk,train", "S01,walk,test"), "split-leak", "'S01'"),
        (lambda d: drop_lines(d / "trials_test.csv", "S06_run_4"), "split-mismatch", "S06_run_4"),
        (lambda d: edit(d / "trials_test.csv", ",walk,", ",hop,"), "split-mismatch", "`activity`"),
        (lambda d: (d / "trials/S01/S01_run_2.npz").unlink(), "row-without-file", "S01_run_2"),
        (lambda d: shutil.copy(d / "trials/S01/S01_run_2.npz", d / "trials/S01/x.npz"), "file-without-row", "x.npz"),
        (reshape, "wrong-shape", "from trials.frames"),
        (lambda d: edit(d / "dataset.yaml", "unit: rad", "dtype: float64"), "wrong-dtype", "float32"),
        (lambda d: edit(d / "dataset.yaml", "mask: grf_ok", "mask: grf_okk"), "missing-field", "`grf_ok`"),
        (lambda d: edit(d / "dataset.yaml", "trials/*/*.npz", "trial/*.npz"), "empty-pattern", "trial/*.npz"),
        (
            lambda d: edit(d / "dataset.yaml", "path: subjects.csv", "path: subject.csv"),
            "missing-file",
            "`subjects.csv`",
        ),
    ],
)
def test_a_contradiction_says_where_and_writes_nothing(demo, damage, code, culprit):
    damage(demo)
    before = snapshot(demo)
    report = rebuild(demo)
    assert not report.ok and culprit in said(report, code) and snapshot(demo) == before


def test_references_that_would_crash_mlcroissant_are_still_held(tmp_path):
    body = """\
tables:
  t: {path: t.csv, key: id, columns: {boss: {references: t.id}, blank: {references: u.id}, day: {references: u.day}}}
  u: {path: u.csv, key: id, columns: {id: {type: text}}}
  v: {path: v.csv, columns: {u: {type: text, references: u.id}, t: {references: t.id}}}
"""
    files = {
        "t.csv": "id,boss,blank,day\n1,,,2024-01-01\n2,1,,2024-01-01\n",
        "u.csv": "id,day\n1,2024-01-01\n",
        "v.csv": "u,t\n1,2\n,\n1,\n",
    }
    assert make(tmp_path, body, files).ok and codes(check(tmp_path)) == {"empty-values"}
    edit(tmp_path / "t.csv", "2,1,", "2,9,")
    assert "9" in said(check(tmp_path), "broken-reference")


def test_a_hand_made_file_is_kept_unless_forced(tmp_path):
    write(tmp_path, {"README.md": "Mine."})
    assert "README.md" in said(make(tmp_path), "would-overwrite") and not (tmp_path / "croissant.json").exists()
    assert "No build wrote it" in said(rebuild(tmp_path, force=True), "file-replaced")
    assert (tmp_path / ".forcebody-meta/replaced/README.md").read_text() == "Mine."


@pytest.mark.parametrize("name", ["README.md", "croissant.json"])
def test_a_hand_edit_of_an_output_is_set_aside(demo, name):
    edit(demo / name, "Synthetic gait", "My own words")
    assert name in said(rebuild(demo), "file-replaced")
    assert "My own words" in (demo / ".forcebody-meta/replaced" / name).read_text() and check(demo).ok


def test_outputs_can_go_elsewhere(tmp_path):
    data = write(tmp_path / "data", {"t.csv": "a\n007\n", "x/1.npz": npz(v=1)})
    before = snapshot(data)
    source = write(tmp_path, {"source.yaml": HEAD + TABLE}) / "source.yaml"
    assert build(source, data, tmp_path / "out").ok and snapshot(data) == before
    report = check(tmp_path / "out", data)
    assert not codes(report) and not report.unseen


def test_excluded_and_undeclared_files(tmp_path):
    files = {"t.csv": "a\n1\n", "u.csv": "a\n1\n", "scratch/x.log": "x"}
    report = make(
        tmp_path, "tables: {t: {path: t.csv, columns: {a: {representation: odd}}}}\nexclude: scratch/**\n", files
    )
    assert "u.csv" in said(report, "undeclared-table") and "odd" in said(report, "unknown-representation")
    assert "scratch" not in (tmp_path / "MD5SUMS.txt").read_text() and not codes(check(tmp_path))


AUTHORED = HEAD.replace("[Example Lab]", "[{name: Example Authorname, affiliation: Example Institute}]")


def test_anonymous_mode_reports_every_trace_and_writes_nothing(tmp_path):
    head = AUTHORED.replace("Example Lab, 2026.", "Authorname et al.")
    report = make(tmp_path, files={"t.csv": "a\n/home/someone/x.c3d\n"}, head=head, anonymous=True)
    assert "Authorname" in said(report, "identity-trace") and "t.csv:2" in said(report, "identity-trace")
    assert not (tmp_path / "croissant.json").exists()


def test_anonymous_mode_leaves_the_authors_out(tmp_path):
    body = "  hub: authorname/tiny\n" + TABLE + "anonymous: {hub: anonymous/tiny}\n"
    assert make(tmp_path, body, head=AUTHORED).ok and "Example Institute" in said(
        check(tmp_path, anonymous=True), "identity-trace"
    )
    assert rebuild(tmp_path, anonymous=True).ok and check(tmp_path, anonymous=True, names=["Authorname"]).ok
    assert not any(b"uthorname" in (tmp_path / name).read_bytes() for name in OUTPUTS)


def test_exit_codes_and_json(tmp_path, cli):
    assert cli("build").status == 2 and cli("check", tmp_path).status == 2
    result = cli("build", tmp_path / "none.yaml", "--json")
    assert result.status == 2 and json.loads(result.out)["findings"][0]["code"] == "cannot-run"
    make(tmp_path)
    assert "Next: forcebody-meta check" in cli("build", tmp_path / "dataset.yaml").out
    assert cli("demo", tmp_path).status == 2 and json.loads(cli("schema").out)["title"] == "forcebody-meta source"
