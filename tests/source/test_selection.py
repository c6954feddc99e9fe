"""Which files are in a release."""

import json
import shutil
import subprocess

import pytest
from helpers import HEAD, TABLE, codes, edit, make, rebuild, said, write
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta import check, load
from forcebody_meta.commands.publish import publish
from forcebody_meta.croissant.published import Published
from forcebody_meta.croissant.sums import parse_sums
from forcebody_meta.drafting.exclusions import exclusions_for
from forcebody_meta.storage.exclusions import excluded, unmatched

ROWS = {"t.csv": "a\n1\n"}
PRIVATE = dict.fromkeys(["private/a.key", "private/deep/b.txt", "sub/private/c.key", "top.key"], "x")
TREE = [*PRIVATE, "a", "b/a", "b/b/a.log", "b/keep.log", "sub/a/x", "#x", "!x", "x y ", "[a]/x"]
STEPS = ["*", "**", "a", "b", "sub", "private", "*.key", "*.log", "keep.log", "?", "[ab]", "[!a]", "x y\\ ", "\\[a]"]
LINES = st.builds(
    lambda negation, root, steps, end: negation + root + "/".join(steps) + end,
    st.sampled_from(["", "", "!"]),
    st.sampled_from(["", "", "/"]),
    st.lists(st.sampled_from([*STEPS, "\\#x", "\\!x"]), min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " "]),
)


def data_files(folder):
    listed = set(parse_sums("", (folder / "MD5SUMS.txt").read_bytes()).digests)
    assert set(Published.open(folder).paths) == {*listed, "MD5SUMS.txt", "croissant.json"}
    return listed - {"README.md", "SCHEMA_v1.0.csv", "t.csv"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("git"), dict.fromkeys(TREE, ""))
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


@settings(max_examples=200, deadline=None)
@given(lines=st.lists(LINES, min_size=1, max_size=4))
def test_exclude_agrees_with_git(repository, lines):
    (repository / ".gitignore").write_text("\n".join(lines) + "\n")
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "-z", "--stdin"]
    answer = subprocess.run(command, cwd=repository, input="\0".join(TREE), text=True, capture_output=True)
    assert answer.returncode in (0, 1), answer.stderr
    assert excluded(lines, TREE) == set(answer.stdout.split("\0")[:-1])


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("private", {"top.key"}),
        ("private/", {"top.key"}),
        ("*.key", {"private/deep/b.txt"}),
        ("private/*", {"top.key", "sub/private/c.key"}),
        ("./private", {"top.key", "sub/private/c.key"}),
        ("private/**.txt", set(PRIVATE) - {"private/deep/b.txt"}),
    ],
)
def test_each_spelling_leaves_its_files_out(tmp_path, pattern, kept):
    assert make(tmp_path, f"{TABLE}exclude: ['{pattern}']\n", ROWS | PRIVATE).ok
    assert data_files(tmp_path) == kept


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("privte/**", "`private/**`"),
        ("'*.KEY'", "`*.key`"),
        ("deep/*", "`**/deep/*`"),
        ("'private\\deep'", "`private/deep`"),
        ("!keep", "in quotes"),
    ],
)
def test_a_pattern_that_matches_nothing_stops_the_build(tmp_path, pattern, advice):
    report = make(tmp_path, f"{TABLE}exclude:\n  - {pattern}\n", ROWS | PRIVATE)
    assert advice in said(report, "empty-pattern") and not (tmp_path / "croissant.json").exists()


def test_optional_patterns_hidden_files_and_empty_folders_stop_nothing(tmp_path):
    (tmp_path / "scratch").mkdir()
    body = f"{TABLE}exclude: [scratch/, .env, .venv/**, {{pattern: '*.log', optional: true}}]\n"
    report = make(tmp_path, body, ROWS | {".env": "x", ".venv/bin/python": "x"})
    assert report.ok and ".env" not in str(report.findings)


def test_a_copy_without_the_excluded_files_is_up_to_date(tmp_path):
    assert make(tmp_path, f"{TABLE}exclude: [private]\n", ROWS | {"private/a": "x"}).ok
    shutil.rmtree(tmp_path / "private")
    assert rebuild(tmp_path, check=True).ok and codes(rebuild(tmp_path), "error") == {"empty-pattern"}


def test_a_stored_pattern_for_the_top_folder_drops_no_file_unasked(tmp_path):
    assert make(tmp_path, f"{TABLE}exclude: ['/*.txt']\n", ROWS | {"todo.txt": "x", "docs/a.txt": "x"}).ok
    for name in ("dataset.yaml", "croissant.json"):  # as release 0.1 had them
        edit(tmp_path / name, "/*.txt", "*.txt")
    assert data_files(tmp_path) == {"docs/a.txt"}
    assert "`/*.txt` to keep them" in said(rebuild(tmp_path), "invalid-value")


@given(st.lists(st.booleans(), min_size=len(TREE), max_size=len(TREE)))
def test_a_draft_excludes_just_the_unwanted_files(choices):
    unwanted = {path for path, is_unwanted in zip(TREE, choices, strict=True) if is_unwanted}
    patterns = [entry["pattern"] for entry in exclusions_for(sorted(unwanted), set(TREE) - unwanted)]
    assert excluded(patterns, TREE) == unwanted and not unmatched(patterns, TREE)


def test_backups_and_other_sources_are_named_and_left_out(tmp_path):
    assert make(tmp_path, files=ROWS | {"config.yaml": "dataset: mnist\n", "db.bak": "x"}).ok
    copies = ["dataset.yaml.bak", "dataset (1).yaml", "dataset.bak", "old/v1.yml", "dataset.yaml.2026", "dataset.yaml~"]
    others = ["t.csv~", "#t.csv#", "t.csv.orig", "x/notes.txt.bak"]
    write(tmp_path, dict.fromkeys(copies, (tmp_path / "dataset.yaml").read_text()) | dict.fromkeys(others, "x"))
    report = rebuild(tmp_path)
    assert {p for f in report.findings if f.code == "leftover-file" for p in (f.file, *f.also)} == {*copies, *others}
    assert report.written == [] and data_files(tmp_path) == {"config.yaml", "db.bak"}


@pytest.mark.parametrize(
    "naming", ["files: {docs: {glob: '*/.docs/**'}}", "exclude: ['!.docs']", "files: {task/.docs/a.md: Notes.}"]
)
def test_a_pattern_that_names_dotfiles_includes_them(tmp_path, naming):
    files = dict.fromkeys(["task/.docs/a.md", "task/.docs/.env", "task/.secret/b.md"], "x")
    report = make(tmp_path, f"{TABLE}{naming}\n", ROWS | files)
    assert {f.file for f in report.findings if f.code == "hidden-file"} == {"task/.docs/.env", "task/.secret"}
    assert data_files(tmp_path) == {"task/.docs/a.md"}
    (tmp_path / "task/.docs/a.md").write_text("y")
    assert codes(check(tmp_path, quick=False, jobs=1, max_records=1), "error") == {"digest-mismatch"}


def test_named_dotfiles_are_published_and_load_from_the_hub(tmp_path, hub):
    body = f"hosting: {{endpoint: '{hub.url}'}}\ntables: {{t: .data/t.csv}}\n"
    files = {".data/t.csv": "a\n1\n", ".env": "x", "t.csv.bak": "x"}
    assert make(tmp_path, body, files, HEAD + "  hub: tests/dotfiles\n").ok
    assert publish(tmp_path, quick=True, public=True).ok
    address = "hf://datasets/tests/dotfiles@v1.0.0"
    assert Published.open(address).paths == Published.open(tmp_path).paths
    assert not Published.open(address).store.has(".env")
    assert list(load(address).records("t")) == [{"a": 1}]


def test_no_pattern_brings_in_what_git_keeps(tmp_path):
    assert make(tmp_path, TABLE + "files: {dots: {glob: .*/**}}\n", ROWS | {".git/config": "x", ".d/a": "x"}).ok
    assert data_files(tmp_path) == {".d/a"}


def test_the_dotfiles_of_a_zarr_store_are_data(tmp_path):
    store = {"s.zarr/.zgroup": json.dumps({"zarr_format": 2}), "s.zarr/.zattrs": "{}"}
    assert make(tmp_path, files=ROWS | store).ok and data_files(tmp_path) == set(store)


@pytest.mark.parametrize(("name", "errors"), [("=5+5", {"formula-cell"}), ("@SUM(1)", {"formula-cell"}), ("-5", set())])
def test_a_name_that_a_spreadsheet_would_run_stops_a_derived_table(tmp_path, name, errors):
    report = make(tmp_path, "tables: {t: {derive: {files: {path: 'd/{id}.bin'}}}}\n", {f"d/{name}.bin": "x"})
    assert codes(report, "error") == errors
