"""No figure is written over missing codes or mixed units."""

import pytest
from helpers import codes, croissant, make, node, npz, said, write

from forcebody_meta import CannotRun, load_collection

MASSES = {"t.csv": "who,mass\na,70\nb,-999\nc,80\nd,75\n"}
FORCES = {"f/a.csv": "t,Fz[N]\n0,700\n1,700\n", "f/b.csv": "t,Fz[kN]\n0,0.7\n1,0.7\n"}


def figure(folder, expression, column=""):
    body = f"tables: {{t: {{path: t.csv, description: '{{{{ {expression} }}}}', columns: {{mass: {{{column}}}}}}}}}"
    return make(folder, body, MASSES)


@pytest.mark.parametrize("expression", ["mean(t.mass)", "min(t.mass)", "median(t.mass * 2)", "sum(t.mass)"])
def test_a_missing_code_stops_a_figure(tmp_path, expression):
    assert "`missing: -999`" in said(figure(tmp_path, expression), "figure-error")


@pytest.mark.parametrize(
    "expression, column, value",
    [
        ("mean(t.mass):.0f", "missing: -999", "75"),
        ("mean(t.where(mass > 0).mass):.0f", "", "75"),
        ("count(t.where(mass == -999))", "", "1"),
        ("min(t.mass)", "range: [-1000, 1000]", "-999"),
    ],
)
def test_a_figure_that_the_code_cannot_spoil(tmp_path, expression, column, value):
    assert figure(tmp_path, expression, column).ok and node(croissant(tmp_path), "t")["description"] == value


def test_a_code_in_a_recording_stops_a_figure_of_its_values_only(tmp_path):
    files = {"f/a.npz": npz(x=[1.0, 2, 3, -999]), "f/b.npz": npz(x=[1.0, 2, 3, 4])}
    body = "arrays: {f: {glob: f/*.npz, description: '{{ FIGURE(f.x) }}'}}"
    assert "f/a.npz holds -999" in said(make(tmp_path, body.replace("FIGURE", "mean"), files), "figure-error")
    assert make(tmp_path, body.replace("FIGURE", "count"), files).ok


def test_mixed_units_stop_a_figure_unless_its_files_agree(tmp_path):
    body = "arrays: {f: {glob: f/*.csv, description: '{{ mean(ROWS.Fz):.0f }}'}}"
    assert "`N` in 1 file and `kN` in 1 file" in said(make(tmp_path, body.replace("ROWS", "f"), FORCES), "figure-error")
    assert make(tmp_path, body.replace("ROWS", 'f.where(path == "f/a.csv")'), FORCES).ok


def test_mixed_units_get_no_label_and_are_not_pooled(tmp_path):
    body = "arrays: {f: {glob: f/*.csv, fields: {Fz: {representation: grf, UNIT}}}}"
    assert codes(make(tmp_path / "r", body.replace("UNIT", "unit: N"), FORCES), "error") == {"mixed-units"}
    assert make(tmp_path / "r", body.replace("UNIT", ""), FORCES).ok
    write(tmp_path, {"pool.yaml": "format: 1\nreleases: {r: r}\nunits: {grf: N}\n"})
    with pytest.raises(CannotRun, match="mixed in r, with no conversion to N"):
        load_collection(tmp_path / "pool.yaml").records()
