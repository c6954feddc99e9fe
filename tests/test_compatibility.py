"""What users built with an earlier release keeps working."""

import json
import shutil
from pathlib import Path

import pinned
import pytest
from helpers import codes, croissant, edit, loaded, rebuild, snapshot, status

from forcebody_meta import check

RELEASE = Path(__file__).parent / "releases/a0c4eb3"
NAMES = ["demo", "messy", "nested", "derived", "imported"]


@pytest.fixture(params=NAMES)
def old(request, tmp_path):
    return shutil.copytree(RELEASE / request.param, tmp_path / request.param)


def test_an_old_release_passes_check(old):
    report = check(old)
    assert codes(report, "error") == set()
    assert status(report, "value-mismatch") == "passed"


def test_an_old_source_gives_the_same_bytes(old):
    before = snapshot(old)
    assert codes(rebuild(old, check=True), "error") == set()
    assert rebuild(old).written == []
    assert snapshot(old) == before


def test_an_old_release_loads_the_same_records(old):
    assert pinned.records_of(old) == json.loads((RELEASE / f"{old.name}.json").read_text())


def test_every_flag_name_argument_and_code_is_still_there():
    was, now = json.loads((RELEASE / "interface.json").read_text()), pinned.interface(RELEASE / "demo")
    assert set(was["codes"]) <= set(now["codes"])
    for command, flags in was["flags"].items():
        assert set(flags) <= set(now["flags"][command]), command
    for name, parameters in was["names"].items():
        positional = [own for own in parameters if own[1] != "KEYWORD_ONLY"]
        assert [own[:2] for own in now["names"][name][: len(positional)]] == [own[:2] for own in positional], name
        assert {own[0] for own in parameters} <= {own[0] for own in now["names"][name]}, name
        required = [{own[0] for own in side if own[2]} for side in (now["names"][name], parameters)]
        assert required[0] <= required[1], name


def test_the_step_to_format_2_makes_nested_values_nested(tmp_path):
    folder = shutil.copytree(RELEASE / "nested", tmp_path / "nested")
    edit(folder / "dataset.yaml", "format: 1", "format: 2")
    edit(folder / "dataset.yaml", "listed: listed.json", "listed: {path: listed.json, types: simple}")
    assert rebuild(folder).ok
    assert check(folder).ok
    assert croissant(folder)["forcebodyMeta"]["format"] == 2
    assert loaded(folder, "documents")[0]["meta"] == {"url": "u", "score": 0.5}
    assert loaded(folder, "listed")[0]["b"] == "[1, 2]"
    assert not (folder / "parquet/shards.parquet").exists()
