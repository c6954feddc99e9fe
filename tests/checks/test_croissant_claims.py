"""What croissant.json itself says of the data, and the rules that compare it with the data."""

import json
import logging

import numpy as np
import pytest
from helpers import HEAD, ROOT, codes, croissant, edit_croissant, make, node, npz, said, status, stock, write

from forcebody_meta import build, check, load
from forcebody_meta.croissant.mlcroissant_adapter import validate

NEW = HEAD.replace("  citation: Example Lab, 2026.\n", "")
ROWS = {"t.csv": "id,mass,zero,side,level\n1,70.5,0,left,1\n2,,0,right,2\n3,81.25,0,,2\n"}
KEYED = "tables: {t: {path: t.csv, key: id}}\n"


def statistics(document, id):
    return {annotation["name"]: annotation["value"] for annotation in node(document, id).get("annotation", ())}


def test_counts_and_statistics(tmp_path):
    assert make(tmp_path, KEYED, ROWS, NEW).ok
    document = croissant(tmp_path)
    assert statistics(document, "t") == {"count": 3}
    assert statistics(document, "t/mass") == {"minimum": 70.5, "maximum": 81.25, "mean": 75.875}
    assert statistics(document, "t/zero") == {"minimum": 0, "maximum": 0, "mean": 0}
    assert statistics(document, "t/id") == statistics(document, "t/side") == {}
    assert validate(document) == ([], [])
    assert status(check(tmp_path), "wrong-statistic") == "passed"


@pytest.mark.parametrize(
    "cells", ["0.1 0.2 -0.3", "1e-310 3e-310", "1e308 1.7e308", "1 inf", "9007199254740993 1", "1700000001 1700000002"]
)
def test_awkward_numbers_build_and_check(tmp_path, cells):
    body = "tables: {t: {path: t.csv, key: []}}\n"
    assert make(tmp_path, body, {"t.csv": "x\n" + cells.replace(" ", "\n") + "\n"}, NEW).ok
    json.loads((tmp_path / "croissant.json").read_text(), parse_constant=pytest.fail)
    assert status(check(tmp_path, quick=True), "wrong-statistic") == "passed"


def test_a_column_may_have_the_name_of_a_statistic(tmp_path):
    assert make(tmp_path, "tables: {t: t.csv}\n", {"t.csv": "count,mean\n1,2\n1,3\n"}, NEW).ok
    assert [*stock(tmp_path, "t")] == [{"count": 1, "mean": 2}, {"count": 1, "mean": 3}]


@pytest.mark.parametrize(
    "id, index, value, is_wrong",
    [("t", 0, 4, True), ("t/mass", 0, 70.4, True), ("t/mass", 2, 75.8, True), ("t/mass", 2, 75.9, False)],
)
def test_a_statistic_is_compared_to_the_digits_that_it_shows(tmp_path, id, index, value, is_wrong):
    def by_hand(document):
        del document["forcebodyMeta"]
        node(document, id)["annotation"][index]["value"] = value

    make(tmp_path, KEYED, ROWS, NEW)
    edit_croissant(tmp_path, by_hand)
    assert ("wrong-statistic" in codes(check(tmp_path, quick=True))) == is_wrong


def test_a_statistic_of_absent_data_is_not_passed(tmp_path):
    make(tmp_path, KEYED, ROWS, NEW)
    (tmp_path / "t.csv").unlink()
    assert status(check(tmp_path, quick=True), "wrong-statistic") == "skipped"


def test_the_fields_of_recordings(demo):
    listed = {variable["name"]: variable for variable in croissant(demo)["variableMeasured"]}
    assert listed["grf"] == {
        "@type": "sc:PropertyValue",
        "propertyID": "recordings/grf",
        "name": "grf",
        "description": "Ground reaction force under each foot.",
        "dataType": "cr:Float32",
        "isArray": True,
        "arrayShape": "-1,2,3",
        "unitText": "N",
        "disambiguatingDescription": "float32 [T,2,3]",
    }
    assert statistics(croissant(demo), "recordings") == {"count": 24}


def test_a_variable_that_contradicts_schema(demo):
    def falsify(document):
        document["variableMeasured"][0]["unitText"] = "furlong"
        del document["variableMeasured"][1]

    edit_croissant(demo, falsify)
    found = said(check(demo, quick=True), "variable-mismatch")
    assert "furlong" in found
    assert "`recordings/grf` is missing" in found


def test_fields_of_every_kind_validate_and_check(tmp_path):
    fields = {"a b": np.zeros(2, "complex64"), "@id": "text", "n": np.uint8(1), "when": np.datetime64("2026-01-01")}
    assert make(tmp_path, "arrays: {r: '*.npz'}\n", {"1.npz": npz(**fields), "2.npz": npz(**fields)}, NEW).ok
    assert {v["name"]: v.get("dataType") for v in croissant(tmp_path)["variableMeasured"]} == {
        "a b": None,
        "@id": "sc:Text",
        "n": "cr:UInt8",
        "when": "sc:DateTime",
    }
    report = check(tmp_path)
    assert (report.ok, status(report, "variable-mismatch")) == (True, "passed")


ENUMERATED = """\
tables:
  t:
    path: t.csv
    key: id
    columns:
      side: {values: [left, right, both]}
      level: {values: [1, 2]}
      mass: {values: [70.5, 81.25]}
"""


def test_declared_values_are_enumerations(tmp_path):
    assert make(tmp_path, ENUMERATED, ROWS, NEW).ok
    document = croissant(tmp_path)
    assert node(document, "t_side_values")["dataType"] == "sc:Enumeration"
    assert node(document, "t/side")["references"] == {"field": {"@id": "t_side_values/name"}}
    assert [record["name"] for record in stock(tmp_path, "t_side_values")] == ["left", "right", "both"]
    assert [record["side"] for record in stock(tmp_path, "t")] == ["left", "right", None]
    assert list(load(tmp_path).fields("t")) == ["id", "mass", "zero", "side", "level"]
    report = check(tmp_path)
    assert [status(report, code) for code in ("enumeration-mismatch", "value-mismatch")] == ["passed", "passed"]


@pytest.mark.parametrize(
    "cells, column",
    [
        ("1 2 2", "{type: text, values: ['1', '2']}"),
        ("007 010 A", "{values: ['007', '010', A]}"),
        ("NA no no", "{values: [NA, 'no']}"),
        ("true false true", "{values: [true, false]}"),
        ("2026-01-01 2026-01-02 2026-01-01", "{values: ['2026-01-01', '2026-01-02']}"),
        ("train test test", "{values: [train, test]}"),
    ],
)
def test_an_enumeration_never_breaks_its_table(tmp_path, cells, column):
    rows = "id,name\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells.split()))
    splits = ", splits: {by: name}" * ("train" in cells)
    body = f"tables: {{t: {{path: t.csv, key: id, columns: {{name: {column}}}{splits}}}}}\n"
    assert make(tmp_path, body, {"t.csv": rows}, NEW).ok
    report = check(tmp_path)
    assert (codes(report, "error"), status(report, "value-mismatch")) == (set(), "passed")


def test_an_enumeration_that_lacks_a_value(tmp_path):
    make(tmp_path, ENUMERATED, ROWS, NEW)
    edit_croissant(tmp_path, lambda document: node(document, "t_side_values")["data"].pop(0))
    assert "'left'" in said(check(tmp_path, quick=True), "enumeration-mismatch")


def test_a_derived_citation(tmp_path):
    head = NEW.replace("[Example Lab]", "[{name: 'R&D Lab', type: organization}, Example Author]")
    assert make(tmp_path, head=head + "  title: 100% {odd}_name\n  doi: doi:10.1234/a_b\n").ok
    assert croissant(tmp_path)["citeAs"] == (
        "@misc{tiny2026,\n"
        "  title = {{100\\% \\textbraceleft{}odd\\textbraceright{}\\_name}},\n"
        "  author = {{R\\&D Lab} and Example Author},\n"
        "  year = {2026},\n"
        "  version = {1.0.0},\n"
        "  doi = {10.1234/a_b},\n"
        "  url = {https://example.org/tiny}\n"
        "}"
    )
    assert croissant(tmp_path)["identifier"] == "https://doi.org/10.1234/a_b"


def test_an_anonymous_release_has_no_doi_and_cites_nobody(tmp_path):
    head = NEW.replace("https://example.org/tiny", "https://host.test/tiny") + "  doi: 10.1234/abc\n"
    assert make(tmp_path, head=head, anonymous=True).ok
    written = (tmp_path / "croissant.json").read_text() + (tmp_path / "README.md").read_text()
    assert [word for word in ("10.1234", "Example Lab") if word in written] == []


def test_conditions_of_use(tmp_path):
    usage = "  usage: [non-commercial, 'DUO:0000021', 'https://example.org/terms', Do not re-identify anyone.]\n"
    report = make(tmp_path, head=NEW + usage)
    conditions = croissant(tmp_path)["usageInfo"]
    assert [c.get("termCode") or c.get("url") or c["description"] for c in conditions] == [
        "DUO_0000018",
        "DUO_0000021",
        "https://example.org/terms",
        "Do not re-identify anyone.",
    ]
    assert validate(croissant(tmp_path)) == ([], [])
    assert "\n\n## Conditions of use\n\n- [Non-commercial use only](" in (tmp_path / "README.md").read_text()
    assert "MIT allows" in said(report, "usage-conflict")
    assert "usage-conflict" not in codes(make(tmp_path, head=NEW.replace("mit", "cc-by-nc-4.0") + usage))


def test_a_misspelt_condition_or_doi(tmp_path):
    assert "`non-commercial`?" in said(make(tmp_path, head=NEW + "  usage: noncomercial\n"), "invalid-value")
    assert "a DOI" in said(make(tmp_path, head=NEW + "  doi: zenodo.123\n"), "invalid-value")
    assert "bad-doi" in codes(make(tmp_path, "croissant: {identifier: 'https://doi.org/TBA'}\n", head=NEW))


def test_statistics_and_the_citation_can_be_left_out(tmp_path):
    assert make(tmp_path, KEYED + "outputs: {statistics: false}\n", ROWS, NEW + '  citation: ""\n').ok
    assert "citeAs" not in croissant(tmp_path)
    assert statistics(croissant(tmp_path), "t") == {}


def loads_without_a_warning(folder, caplog):
    with caplog.at_level(logging.WARNING):
        firsts = [next(stock(folder, record_set["@id"])) for record_set in croissant(folder)["recordSet"]]
    return all(firsts) and validate(croissant(folder)) == ([], []) and caplog.messages == []


def test_an_unedited_draft_gives_no_warning(tmp_path, cli, caplog):
    write(tmp_path, ROWS | {f"r/{n}.npz": npz(x=np.arange(3.0 + n)) for n in range(3)})
    assert cli("init", tmp_path, "--license", "mit", "--hub", "example/draft").status == 0
    assert build(tmp_path / "dataset.yaml").ok
    assert loads_without_a_warning(tmp_path, caplog)


@pytest.mark.slow
def test_all_of_forcebodys_fields_are_named(standin, caplog):
    folder = standin("--trials", "60", "--full")
    assert build(ROOT / "metadata/forcebody.yaml", folder).ok
    in_files = set(np.load(next(folder.glob("trials/*/*/*.npz"))))
    assert len(in_files) == 547
    assert {variable["name"] for variable in croissant(folder)["variableMeasured"]} == in_files
    assert loads_without_a_warning(folder, caplog)
