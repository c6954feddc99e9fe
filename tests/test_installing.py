"""What the package declares, and what it does on a system where it has not been run."""

import ast
import os
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from types import SimpleNamespace

import pytest
from helpers import ROOT, make, rebuild


def normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def imported_packages():
    for path in (ROOT / "forcebody_meta").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_every_imported_package_is_declared():
    extras = [
        line
        for name, lines in PROJECT["optional-dependencies"].items()
        if name not in ("test", "lint")
        for line in lines
    ]
    declared = {normal(re.match(r"[\w.-]+", line)[0]) for line in (*PROJECT["dependencies"], *extras)}
    providers = packages_distributions()
    foreign = set(imported_packages()) - sys.stdlib_module_names - {"forcebody_meta"}
    assert {name for name in foreign if not declared & set(map(normal, providers.get(name, [name])))} == set()


def test_every_dependency_has_a_lowest_version():
    assert [line for line in PROJECT["dependencies"] if ">=" not in line] == []


@pytest.fixture
def windows(monkeypatch):
    for module in ("storage.local", "croissant.mlcroissant_adapter"):
        monkeypatch.setattr(f"forcebody_meta.{module}.sys", SimpleNamespace(platform="win32"))


def test_on_windows_an_edit_that_keeps_the_size_and_the_mtime_is_seen(tmp_path, windows):
    assert make(tmp_path, files={"t.csv": "a\n1\n", "notes.bin": "old"}).ok
    before = (tmp_path / "notes.bin").stat()
    (tmp_path / "notes.bin").write_text("new")
    os.utime(tmp_path / "notes.bin", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "MD5SUMS.txt" in rebuild(tmp_path).written


def test_on_windows_the_demo_passes_and_says_what_was_skipped(tmp_path, windows, monkeypatch):
    from forcebody_meta.commands.demo import demo

    monkeypatch.setattr("mlcroissant._src.operation_graph.operations.filter.match_path", lambda *given: False)
    report = demo(tmp_path / "demo")
    assert report.ok
    assert "on Windows" in next(outcome.reason for outcome in report.unseen if outcome.code == "value-mismatch")
