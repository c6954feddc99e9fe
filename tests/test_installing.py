"""What the package declares, and what it does on a system where it has not been run."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from types import SimpleNamespace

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


def test_on_windows_an_edit_that_keeps_size_and_times_is_seen(tmp_path, monkeypatch):
    from forcebody_meta.scan import cache

    monkeypatch.setattr(cache, "sys", SimpleNamespace(platform="win32", intern=sys.intern))
    monkeypatch.setattr(cache, "_stamp", lambda request: [request.entry.size])  # no time tells of the edit
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", -(10**12))
    assert make(tmp_path, files={"t.csv": "a\n1\n", "notes.bin": "old"}).ok
    (tmp_path / "notes.bin").write_text("new")
    assert "MD5SUMS.txt" in rebuild(tmp_path).written
