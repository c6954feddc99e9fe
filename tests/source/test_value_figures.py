"""Figures, ranges and pictures that rest on values. All data is synthetic."""

import csv
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import codes, croissant, edit, make, npz, rebuild, said, snapshot, write

import forcebody_meta
from forcebody_meta.data.profiles import passes

SVG = "{http://www.w3.org/2000/svg}"
BODY = """\
tables:
  t: {path: t.csv, columns: {mass: {unit: kg}}}
arrays:
  r:
    glob: "*.npz"
    row: t.path
    fields: {x: {mask: ok, flag: good, unit: N}}
"""
FILES = {
    "t.csv": "path,good,kind,mass\na.npz,true,<b>&,60.5\nb.npz,true,run,-2\nc.npz,false,run,\n",
    "a.npz": npz(x=[[900, 900], [1, np.nan], [3, -4]], ok=[False, True, True], n=[1, 5], names=["a"], s=7),
    "b.npz": npz(x=[[10.0, 20]], ok=[True], n=[2, 2], names=["b"], s=9),
    "c.npz": npz(x=[[-800.0, 800]], ok=[True], n=[3, 4], names=["c"], s=8),
}


def with_figures(*expressions):
    return BODY + "card:\n  body: |\n" + "".join(f"    {{{{ {expression} }}}}\n" for expression in expressions)


def test_figures_of_a_field_honour_its_mask_and_flag(tmp_path):
    expected = {
        "min(r.x):.1f": "-4.0",
        "max(r.x):.1f": "20.0",
        "mean(r.x):.1f": "6.0",
        "valid(r.x):.0%": "50%",
        "count(r.x)": "5",
        "max(r.n)": "5",
        "sum(r.n)": "17",
        "mean(r.x.max):.1f": "11.5",
        "count(r.where(x.valid < 0.9))": "2",
        'max(r.where(path in t.where(kind != "run").path).x):.0f': "3",
        "valid(t.mass):.2f": "0.67",
    }
    assert make(tmp_path, with_figures(*expected), FILES).ok
    assert {
        entry["expression"]: entry["value"] for entry in croissant(tmp_path)["forcebodyMeta"]["figures"]
    } == expected


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("median(r.x):.1f", "such as `x.max`"),
        ("max(r.names)", "holds no numbers"),
        ("max(r.x.maxx):.1f", "Did you mean `x.max`?"),
        ('mean(r.where(path == "c.npz").x):.1f', "needs at least 1 value"),
    ],
)
def test_a_figure_that_the_values_cannot_give_says_why(tmp_path, expression, words):
    assert words in said(make(tmp_path, with_figures(expression), FILES), "figure-error")


def test_a_build_reads_only_the_values_that_it_needs_and_only_once(tmp_path, monkeypatch):
    read, profile_file = [], passes.profile_file
    monkeypatch.setattr(passes, "profile_file", lambda task, plan: read.append(plan.only) or profile_file(task, plan))
    assert make(tmp_path, BODY, FILES).ok
    assert read == []
    assert make(tmp_path, with_figures("max(r.n)"), FILES).ok
    assert read == [("n",)] * 3
    edit(tmp_path / "dataset.yaml", "A synthetic dataset.", "Reworded.")
    assert rebuild(tmp_path).ok
    assert len(read) == 3
    assert rebuild(write(tmp_path, {"b.npz": npz(x=[[1.0, 2]], ok=[True], n=[2, 77], names=["b"], s=9)})).ok
    assert (tmp_path / "README.md").read_text().endswith("77\n")


def test_the_kept_profile_of_many_files_follows_each_change(tmp_path, monkeypatch):
    read, profile_file = [], passes.profile_file
    monkeypatch.setattr(passes, "profile_file", lambda task, plan: read.append(task) or profile_file(task, plan))
    body = 'arrays: {r: {glob: "*.npz"}}\ncard: {body: "{{ sum(r.n) }}"}\n'

    def total(report):
        assert report.ok
        return (tmp_path / "README.md").read_text().split()[-1]

    assert total(make(tmp_path, body, {f"{i}.npz": npz(n=[1, 2]) for i in range(300)})) == "900"
    assert total(rebuild(tmp_path)) == "900"
    assert len(read) == 300
    assert total(rebuild(write(tmp_path, {"7.npz": npz(n=[1, 12])}))) == "910"
    assert 300 < len(read) < 600  # only the part that holds the file
    (tmp_path / "8.npz").unlink()
    assert total(rebuild(tmp_path)) == "907"


def test_schema_and_card_give_ranges_on_request(tmp_path):
    assert make(tmp_path, BODY, FILES).ok
    assert "least" not in (tmp_path / "SCHEMA_v1.0.csv").read_text()
    assert make(tmp_path, BODY + "outputs: {ranges: true}\n", FILES).ok
    rows = csv.DictReader((tmp_path / "SCHEMA_v1.0.csv").read_text().splitlines())
    ranges = {row["field"]: (row["least"], row["greatest"]) for row in rows if row["least"]}
    assert ranges == {"x": ("-4", "20"), "n": ("1", "5"), "s": ("7", "9"), "mass": ("-2", "60.5")}
    assert re.search(r"\| `x` \|.*\| -4 to 20 \| N \|", (tmp_path / "README.md").read_text())
    assert not codes(forcebody_meta.check(tmp_path), "error")


PICTURES = "card:\n  pictures:\n    people: {Mass: t.mass, Kind: t.kind, Peak force: r.x.max}\n"


def test_pictures_are_outputs_with_the_same_bytes_anywhere(tmp_path):
    first = tmp_path / "first"
    assert make(first, BODY + PICTURES, FILES).ok
    assert make(tmp_path / "second", BODY + PICTURES, FILES, cache=False).ok
    assert snapshot(first) == snapshot(tmp_path / "second")
    assert "![Mass, Kind and Peak force](pictures/people.svg)" in (first / "README.md").read_text()
    assert "  pictures/people.svg" in (first / "MD5SUMS.txt").read_text()
    panels = ElementTree.parse(first / "pictures/people.svg").findall(f"{SVG}g")
    texts = [[text.text for text in panel.iter(f"{SVG}text")] for panel in panels]
    assert texts[1] == ["Kind", "run", "2", "<b>&", "1"]
    assert ("kg" in texts[0], "N" in texts[2]) == (True, True)
    assert [len(panel.findall(f"{SVG}rect")) for panel in panels] == [2, 2, 2]
    assert rebuild(first, check=True).ok
    assert not codes(forcebody_meta.check(shutil.copytree(first, tmp_path / "copy"), quick=True), "error")
    assert make(first, BODY, {}).ok
    assert not (first / "pictures/people.svg").exists()


def test_a_chart_of_no_column_is_refused(tmp_path):
    report = make(tmp_path, BODY + "card: {pictures: {p: {Rows: count(t)}}}\n", FILES)
    assert "A chart needs a column" in said(report, "figure-error")
