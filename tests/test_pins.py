"""Bytes and records that change only on purpose. tests/pins.py says how."""

import json

import pins

PINS = json.loads(pins.FILE.read_text())


def test_the_demo_and_groundlink_build_the_pinned_bytes(tmp_path):
    assert pins.collection(tmp_path) == PINS["collection"]


def test_forcebody_builds_the_pinned_bytes(tmp_path, shared):
    assert pins.forcebody(tmp_path / "release", shared) == PINS["forcebody"]


def test_the_example_releases_load_the_pinned_records(shared):
    assert pins.example_records(shared) == PINS["records"]
