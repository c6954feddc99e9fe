"""What users built with an earlier release keeps working."""

import json
import shutil

import pinned
import pytest
from helpers import ROOT, codes, croissant, edit, edit_croissant, rebuild, status

from forcebody_meta import check, load

RELEASES = ROOT / "tests/releases"
STORED = sorted(path.parent for path in RELEASES.glob("*/*/croissant.json"))


@pytest.fixture(params=STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def stored(request):
    return request.param


@pytest.fixture
def old(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / stored.name)


def data_files(folder):
    outputs = json.loads((folder / "croissant.json").read_text())["forcebodyMeta"]["outputs"]
    return {line[34:] for line in (folder / "MD5SUMS.txt").read_text().splitlines()} - set(outputs)


def test_an_old_release_passes_check(old):
    report = check(old)
    assert codes(report, "error") == set()
    assert status(report, "value-mismatch") == "passed"


def test_an_old_release_loads_the_same_records(old, stored):
    assert pinned.records_of(old) == json.loads(stored.with_suffix(".json").read_text())


def test_an_old_source_builds_a_sound_release_of_the_same_rows(old, stored):
    if "absent/**" in (old / "dataset.yaml").read_text():
        assert codes(rebuild(old), "error") == {"empty-pattern"}
        edit(old / "dataset.yaml", "absent/**", "{pattern: absent/**, optional: true}")  # the upgrade step
    listed = data_files(old)
    assert codes(rebuild(old), "error") == set()
    assert data_files(old) == listed
    assert codes(check(old, quick=True), "error") == set()
    was, now = json.loads(stored.with_suffix(".json").read_text()), pinned.records_of(old)
    # SCHEMA gains a row for each part of a struct that was JSON text.
    described = [{(row["container"], row["field"]) for row in side.pop("schema")} for side in (was, now)]
    assert described[0] <= described[1]
    assert {name: len(now[name]) for name in was} == {name: len(records) for name, records in was.items()}


@pytest.mark.parametrize("format", [1, 2])
def test_retired_keys_are_dropped_with_a_note(tmp_path, format):
    old = shutil.copytree(RELEASES / "b4b5f67/old-keys", tmp_path / "old")
    edit(old / "dataset.yaml", "format: 2", f"format: {format}")
    notes = {f.field: f.line for f in rebuild(old).findings if f.code == "retired-key"}
    assert notes == {
        "tables.documents.types": 12,
        "tables.listed.types": 13,
        "hosting.clone": 17,
        "outputs.recordings": 18,
        "outputs.variables": 18,
    }
    assert next(iter(load(old).records("documents")))["tags"] == ["a", "b"]
    assert "/tree/refs%2Fheads%2F" in croissant(old)["distribution"][0]["contentUrl"]


def test_a_nested_column_can_be_declared_as_json_text(tmp_path):
    old = shutil.copytree(RELEASES / "a0c4eb3/nested", tmp_path / "old")
    edit(old / "dataset.yaml", "key: id", "key: id, columns: {tags: {type: text}}")
    edit(old / "dataset.yaml", "{wave:", "{box: {type: text}, wave:")
    assert rebuild(old).ok
    assert next(iter(load(old).records("documents")))["tags"] == '["a", "b"]'
    assert [record["box"] for record in load(old).records("signals")] == ['{"w": 1, "h": 2}', None]
    assert codes(check(old), "error") == set()


def test_check_notes_a_url_that_names_a_tag():
    assert "tag-clone" in codes(check(RELEASES / "a0c4eb3/demo", quick=True), "note")


@pytest.mark.parametrize(
    "change, place",
    [
        ({"rows": -1}, "rows"),
        ({"paths": [1]}, "paths[0]"),
        ({"options": {"delimiter": "ab"}}, "options.delimiter"),
        ({"options": {"columns": {"age": {"unit": "a"}}}}, "options.columns.age.unit"),
    ],
)
def test_damaged_build_info_names_its_place(tmp_path, change, place):
    old = shutil.copytree(RELEASES / "b4b5f67/demo", tmp_path / "old")
    edit_croissant(old, lambda document: document["forcebodyMeta"]["tables"]["subjects"].update(change))
    (finding,) = check(old, quick=True).findings
    assert (finding.field, finding.fix) == (f"forcebodyMeta.tables.subjects.{place}", "Build the release again.")


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*/interface.json")), ids=lambda path: path.parent.name)
def test_every_flag_name_argument_and_code_is_still_there(release):
    was, now = json.loads(release.read_text()), pinned.interface(release.parent / "demo")
    assert set(was["codes"]) <= set(now["codes"])
    for command, flags in was["flags"].items():
        assert set(flags) <= set(now["flags"][command]), command
    for name, parameters in was["names"].items():
        positional = [own for own in parameters if own[1] != "KEYWORD_ONLY"]
        assert [own[:2] for own in now["names"][name][: len(positional)]] == [own[:2] for own in positional], name
        assert {own[0] for own in parameters} <= {own[0] for own in now["names"][name]}, name
        required = [{own[0] for own in side if own[2]} for side in (now["names"][name], parameters)]
        assert required[0] <= required[1], name
