"""Work that once grew faster than the release, counted and not timed, and nesting at its limits."""

import io
import json
import zipfile

import pytest
from helpers import loaded, make, npz, said, write

from forcebody_meta import check, init, review
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data import personal_columns
from forcebody_meta.data.infer import relations
from forcebody_meta.storage.local import LocalStore
from forcebody_meta.storage.paths import SortedPaths, matching


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_parent_is_found_among_many_without_comparing_all_pairs(tmp_path, monkeypatch):
    names = [f"{first}{second}" for first in "bcdfg" for second in "aeiou"]
    files = {f"{name}.csv": f"id,{name}\n{name}1,1\n{name}2,2\n{name}3,2\n" for name in names}
    write(tmp_path, files | {"visits.csv": "id,day\ndo1,1\ndo1,2\ndo3,1\ndo3,2\n"})
    compared = calls_of(monkeypatch, relations, "_containment")
    init(tmp_path, tmp_path / "dataset.yaml")
    source = (tmp_path / "dataset.yaml").read_text()
    assert source.count("references:") == source.count("references: do.id") == 1
    assert 0 < len(compared) < len(names)


def test_each_header_of_a_wide_table_is_judged_a_few_times(tmp_path, monkeypatch):
    columns = range(40)
    rows = [",".join(f"{start}{number}" for number in columns) for start in ("gene", "1.", "2.")]
    make(tmp_path / "d", files={"t.csv": "\n".join(rows)})
    judged = calls_of(monkeypatch, personal_columns, "is_suspect_header")
    review(tmp_path / "d", tmp_path / "page.html", quick=True)
    assert len(columns) <= len(judged) < 5 * len(columns)


@pytest.mark.parametrize("pattern", ["a/*", "./a/b.csv", "*", "**/b.csv", "é/*", "a/e\u0301.csv", "a", "a/[bc].csv"])
def test_sorted_paths_match_as_any_others(pattern):
    paths = sorted(["a/b.csv", "a/c.csv", "a/é.csv", "a.csv", "ab/b.csv", "e\u0301/b.csv", "b.csv"])
    assert SortedPaths(reversed(paths)).matching(pattern) == matching([pattern], paths)


def test_a_set_in_an_archive_is_reviewed_from_its_first_members(tmp_path):
    members = {f"t{number}.npz": npz(x=[number]) for number in range(30)}
    assert make(tmp_path / "d", "arrays: {a: {glob: a.zip/*.npz}}\n", {"a.zip": zipped(members)}).ok
    assert review(tmp_path / "d", tmp_path / "page.html", quick=True).ok
    assert "30 files" in (tmp_path / "page.html").read_text(encoding="utf-8")
    report = check(tmp_path / "d")
    assert report.coverage.records_yielded < 10 < 30 <= report.coverage.records_compared


@pytest.mark.parametrize(("objects", "lists"), [(0, 48), (16, 8), (15, 33)])
def test_json_below_the_limit_on_nesting_builds(tmp_path, objects, lists):
    text = '{"a": ' * objects + "[" * lists + "7" + "]" * lists + "}" * objects
    assert make(tmp_path, "tables: {t: t.jsonl}\n", {"t.jsonl": f'{{"x": {text}, "n": 1}}\n' * 2}).ok
    assert json.dumps(loaded(tmp_path)[0]["x"]).replace('"', "") == text.replace('"', "")


def test_the_limits_on_archives_within_archives_are_named(tmp_path):
    path, name, content = "t.csv", "t.csv", "a\n1\n2\n"
    for level in range(5):
        name, content = f"z{level}.zip", zipped({name: content})
        path = f"{name}/{path}"
    assert "only one archive" in said(make(tmp_path, f"tables: {{t: {path}}}\n", {name: content}), "limit-exceeded")
    with pytest.raises(Unreadable, match="only 3 deep"):
        LocalStore(tmp_path).open(path)
