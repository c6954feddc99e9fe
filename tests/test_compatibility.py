"""What users built with an earlier release keeps working."""

import json
import shutil

import pinned
import pytest
from helpers import ROOT, codes, rebuild, status

from forcebody_meta import check

RELEASES = ROOT / "tests/releases"
STORED = sorted(path.parent for path in RELEASES.glob("*/*/croissant.json"))


@pytest.fixture(params=STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def stored(request):
    return request.param


@pytest.fixture
def old(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / stored.name)


def test_an_old_release_passes_check(old):
    report = check(old)
    assert codes(report, "error") == set()
    assert status(report, "value-mismatch") == "passed"


def test_an_old_release_loads_the_same_records(old, stored):
    assert pinned.records_of(old) == json.loads(stored.with_suffix(".json").read_text())


def test_an_old_source_builds_a_sound_release_of_the_same_rows(old, stored):
    assert codes(rebuild(old), "error") == set()
    assert codes(check(old, quick=True), "error") == set()
    was, now = json.loads(stored.with_suffix(".json").read_text()), pinned.records_of(old)
    assert {name: len(now[name]) for name in was} == {name: len(records) for name, records in was.items()}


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
