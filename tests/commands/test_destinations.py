"""Where commands may write, and what samples and exports keep of their parent."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import HEAD, TABLE, codes, croissant, loaded, make, npz, rebuild, said, snapshot

from forcebody_meta import CannotRun, build, export, init, review, sample
from forcebody_meta.core.workers import executor
from forcebody_meta.croissant.published import Published
from forcebody_meta.formats.tabular import parquet

KILLED_AT_THE_BUILD = """
import os, signal, sys, forcebody_meta
from forcebody_meta.commands.excerpts import finishing
finishing.build_source = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
getattr(forcebody_meta, sys.argv[1])(*sys.argv[2:])
"""
PROSE = """
tables:
  t: {path: t.csv, key: id, splits: {by: split}, columns: {who: {references: people.who}}}
  people: {path: people.csv, key: who}
rai:
  dataBiases: "{{ count(t) }} rows, typed 5, of mean mass {{ mean(people.kg):.1f }}."
"""
ROWS = {
    "t.csv": "id,who,split\n1,a,train\n2,a,train\n3,a,train\n4,b,test\n5,b,test\n",
    "people.csv": "who,kg\na,60\nb,71\n",
}


@pytest.fixture
def release(tmp_path):
    files = {"t.csv": "a\n1\n", "docs/help.html": "<p>Help</p>", "config.yaml": "rate: 50\n"}
    assert make(tmp_path / "r", files=files).ok
    return tmp_path / "r"


@pytest.mark.parametrize(
    "command",
    [
        lambda r: review(r, r / "docs/help.html", quick=True),
        lambda r: review(r, r.parent / "link.html", quick=True),
        lambda r: init(r, r / "config.yaml", force=True),
        lambda r: init(r / "docs", r / "t.csv", force=True),
        lambda r: export(r, r / "docs/shards"),
        lambda r: sample(r, r / "small"),
        lambda r: export(r.parent / "other", r / "shards"),
        lambda r: build(r.parent / "other/dataset.yaml", out=r / "meta"),
        lambda r: build(r.parent / "other/dataset.yaml", out=r),
    ],
)
def test_no_command_writes_over_or_into_a_release(release, command):
    (release.parent / "link.html").symlink_to(release / "docs/help.html")
    make(release.parent / "other", head=HEAD.replace("Tiny", "Other"))
    before = snapshot(release)
    with pytest.raises(CannotRun, match="release"):
        command(release)
    assert snapshot(release) == before


def test_metadata_built_into_a_subfolder_hides_no_data_and_is_never_adopted(release):
    with pytest.raises(CannotRun, match=r"holds data, such as docs/help\.html"):
        rebuild(release, out=release / "docs")
    for _ in range(2):
        assert rebuild(release, out=release / "meta").ok
    assert rebuild(release, check=True).ok
    assert not any(path.startswith("meta/") for path in Published.open(release).paths)


def test_a_page_or_a_draft_beside_the_data_can_be_rewritten_and_is_never_adopted(release):
    for _ in range(2):
        review(release, release / "review.html", quick=True)
        init(release, release / "draft.yaml", force=True)
    assert rebuild(release, check=True).ok
    assert "review.html" not in (release / "draft.yaml").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("command", "exists"), [(export, False), (sample, True)])
def test_a_killed_run_leaves_no_release_and_the_next_one_works(release, tmp_path, command, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_BUILD, command.__name__, release, out])
    assert killed.returncode == -signal.SIGKILL and out.exists() == exists and not list(out.glob("[!.]*"))
    assert command(release, out).ok and loaded(out) == [{"a": 1}]
    assert not list(tmp_path.rglob(".forcebody-meta-*"))


@pytest.mark.slow
def test_a_killed_worker_is_named_as_such():
    with pytest.raises(CannotRun, match="worker process was killed"), executor(2) as pool:
        pool.submit(signal.raise_signal, signal.SIGKILL).result()


def test_excerpts_of_an_anonymous_release_are_anonymous(tmp_path):
    head = HEAD.replace("Example Lab", "Ada Quill")
    assert make(
        tmp_path / "r", TABLE + "anonymous: {citation: Withheld., terms: [Quillton]}\n", None, head, anonymous=True
    ).ok
    for command in (sample, export):
        assert command(tmp_path / "r", tmp_path / command.__name__).ok
        assert not any(b"Quill" in content for content in snapshot(tmp_path / command.__name__).values())


def test_a_sample_of_an_anonymous_build_beside_the_data_is_anonymous_and_says_what_it_lacks(tmp_path):
    head = HEAD.replace("creators: [Example Lab]", "creators: [Ada Quill]")
    assert make(tmp_path / "r", PROSE, ROWS, head, anonymous=True, out=tmp_path / "meta").ok
    report = sample(tmp_path / "meta", tmp_path / "out", rows=2, data=tmp_path / "r")
    assert "3 of 5 rows of `t`" in said(report, "left-out")
    assert not any(b"Quill" in content for content in snapshot(tmp_path / "out").values())


def test_a_sample_can_be_made_anonymous_and_is_then_searched(tmp_path):
    head = HEAD.replace("Example Lab", "Ada Quill")
    assert make(tmp_path / "r", TABLE, None, head).ok
    assert "identity-trace" in codes(sample(tmp_path / "r", tmp_path / "out", anonymous=True), "error")  # the citation
    assert sorted(os.listdir(tmp_path)) == ["r"]


@pytest.mark.parametrize(
    ("split", "has_source", "biases"),
    [
        (None, True, "5 rows, typed 5, of mean mass 65.5."),
        ("test", True, "2 rows, typed 5, of mean mass n/a."),
        ("test", False, "n/a rows, typed n/a, of mean mass n/a."),
    ],
)
def test_an_export_has_its_own_figures_and_names_what_it_lacks(tmp_path, split, has_source, biases):
    assert make(tmp_path / "r", PROSE, ROWS | {"notes.md": "x"}).ok
    if not has_source:
        (tmp_path / "r/dataset.yaml").unlink()
    report = export(tmp_path / "r", tmp_path / "out", split=split)
    assert croissant(tmp_path / "out")["rai:dataBiases"] in (biases, [biases])
    lacking = said(report, "left-out")
    assert "`people`" in lacking and "`notes.md`" in lacking and ("`train`" in lacking) == bool(split)


@pytest.mark.parametrize("hub", ["", "  hub: example/tiny\n"])
def test_an_export_carries_the_licence_file(tmp_path, hub):
    head = HEAD.replace("license: mit", "license: {name: Terms, url: TERMS.md}") + hub
    assert make(tmp_path / "r", TABLE, {"t.csv": "a\n1\n", "TERMS.md": "Ask first."}, head).ok
    assert export(tmp_path / "r", tmp_path / "out").ok
    assert croissant(tmp_path / "out")["license"] == "TERMS.md"
    assert (tmp_path / "out/TERMS.md").read_text() == "Ask first."


def test_an_export_changes_no_value(tmp_path):
    narrow = {
        "x": np.float32([0.5]),
        "n": np.int8([1]),
        "s": np.float32(1),
        "e": np.zeros((0, 3)),
        "w": np.array(["a"]),
    }
    wide = {"x": [0.1, 1767225600.25], "n": [2**62 + 1], "s": 0.1, "e": np.ones((1, 3)), "w": np.array(["007", ""])}
    table = "path,big,code,when\nd/1.npz,9007199254740993,007,9999-12-31\nd/2.npz,,NA,0001-01-01\n"
    files = {"t.csv": table, "d/1.npz": npz(**narrow), "d/2.npz": npz(**wide)}
    assert make(tmp_path / "r", TABLE + "arrays: {d: {glob: d/*.npz, row: t.path}}\n", files).ok
    report = export(tmp_path / "r", tmp_path / "out")
    assert report.ok and "left-out" not in codes(report, "warning", "note")

    def plain(folder):
        return [{k: np.asarray(v).tolist() for k, v in record.items()} for record in loaded(folder, fields="*")]

    assert plain(tmp_path / "out") == plain(tmp_path / "r")


def test_an_export_reads_each_split_a_fixed_number_of_times(tmp_path, monkeypatch):
    reads, batches = [], parquet.batches
    monkeypatch.setattr(parquet, "batches", lambda *a, **k: reads.append(1) or batches(*a, **k))
    counts = []
    for splits in (3, 30):
        rows = "id,s\n" + "".join(f"{n},s{n % splits}\n" for n in range(60))
        make(tmp_path / f"r{splits}", "tables: {t: {path: t.csv, key: id, splits: {by: s}}}\n", {"t.csv": rows})
        reads.clear()
        assert export(tmp_path / f"r{splits}", tmp_path / f"out{splits}").ok
        counts.append(len(reads))
    assert 0 < counts[1] <= 11 * counts[0]
