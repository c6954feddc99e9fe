"""Tables that are too large for memory, for a second reading, or for one pass of mlcroissant. All are synthetic."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import HEAD, edit, edit_croissant, make, node, npz, parquet, rebuild, said, status
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta import check
from forcebody_meta.checks.mlcroissant import pieces, round_trip
from forcebody_meta.data import contents
from forcebody_meta.data.tables import keys, queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.tabular import delimited

CAP = 450 * 10**6
WORK = """
import sys, forcebody_meta as f
folder = sys.argv[1]
assert f.build(folder + "/dataset.yaml", jobs=1, cache=False).ok
report = f.check(folder, jobs=1)
assert report.ok and [o.examined["record"] >= 5000 for o in report.checks if o.code == "value-mismatch"] == [True]
records = f.load(folder).records("t")
assert sum(len(record["text"]) for record in records) > int(sys.argv[2]) and records[4321]["id"] == 4321
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="the peak is read from /proc")
def test_a_table_larger_than_the_cap_on_memory_builds_checks_and_loads(tmp_path):
    with (tmp_path / "t.csv").open("w") as file:
        file.write("id,text\n")
        file.writelines(f"{n},{f'word{n} ' * 11_500}end\n" for n in range(5000))
    (tmp_path / "dataset.yaml").write_text(HEAD + "tables: {t: {path: t.csv, key: id}}\n")
    run = subprocess.run([sys.executable, "-c", WORK, tmp_path, str(CAP)], capture_output=True, text=True)
    (tmp_path / "t.csv").unlink()
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) * 1024 < CAP


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """The paths of the text tables that get parsed. Every table counts as settled."""
    monkeypatch.setenv("FORCEBODY_META_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(contents, "_SETTLED_NANOSECONDS", -(10**9))
    paths, batches = [], delimited.batches
    monkeypatch.setattr(
        delimited, "batches", lambda file, grid, how: paths.append(grid.path) or batches(file, grid, how)
    )
    return paths


def test_a_rebuild_does_not_parse_a_table_again(tmp_path, parsed):
    body = """\
tables:
  t:
    path: t.csv
    key: id
    description: '{{ mean(t.where(part == "test").x):.1f }} of {{ distinct(t.who) }}'
    splits: {by: part, group: who}
    columns: {who: {references: people.who}}
  people: people.csv
"""
    files = {"t.csv": "id;who;part;x\n1;a;train;1\n2;b;test;3\n", "people.csv": "who\na\nb\n"}
    folder = tmp_path / "release"
    assert make(folder, body, files).ok
    parsed.clear()
    edit(folder / "dataset.yaml", "A synthetic", "Another synthetic")
    assert "croissant.json" in rebuild(folder).written
    assert set(parsed) == {"SCHEMA_v1.0.csv"}
    edit(folder / "t.csv", "2;b;test;3", "2;b;test;13")
    assert rebuild(folder).ok
    assert "13.0 of 2" in (folder / "README.md").read_text()


def test_a_split_file_is_held_against_its_table_only_when_one_has_changed(tmp_path, parsed):
    files = {"t.csv": "id,x\n" + "".join(f"{n},{n}\n" for n in range(30)), "test.csv": "id,x\n1,1\n"}
    folder = tmp_path / "release"
    assert make(folder, "tables: {t: {path: t.csv, key: id, splits: {files: {test: test.csv}}}}\n", files).ok
    parsed.clear()
    assert rebuild(folder).ok and "t.csv" not in parsed
    edit(folder / "test.csv", "1,1", "1,22")
    assert not rebuild(folder).ok


def test_rows_are_tied_to_files_again_only_when_either_has_changed(tmp_path, parsed):
    body = """\
tables: {t: t.csv}
arrays:
  r: {glob: "*.npz", row: t.path, dims: {T: t.n}, fields: {x: {shape: [T]}}}
"""
    files = {"t.csv": "path,n\na.npz,1\nb.npz,2\n", "a.npz": npz(x=[1]), "b.npz": npz(x=[1, 2])}
    folder = tmp_path / "release"
    assert make(folder, body, files).ok
    parsed.clear()
    assert rebuild(folder).ok and "t.csv" not in parsed
    (folder / "b.npz").rename(folder / "c.npz")
    assert "b.npz" in said(rebuild(folder), "row-without-file")
    edit(folder / "t.csv", "b.npz,2", "c.npz,30")
    assert "T = 30" in said(rebuild(folder), "wrong-shape")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_PANDAS_CELLS", 32)
    monkeypatch.setattr(round_trip, "_WHOLE", (0, 0))
    monkeypatch.setattr(round_trip, "_WHOLE_FOR_FIRST_RECORDS", (0, 0))


ROWS = "n,x\r\n" + "".join(f'{n},"{n // 39 / 2}"\r\n' for n in range(40))
COLUMNS = {"n": range(20), "x": [0.0] * 20}
FORMS = {
    "t.csv": {"t.csv": ROWS},
    "d": {"d/0.parquet": parquet(COLUMNS), "d/1.parquet": parquet(COLUMNS | {"x": [0.0] * 19 + [0.5]})},
}


def compared(report):
    return next(outcome.examined["record"] for outcome in report.checks if outcome.code == "value-mismatch")


@pytest.mark.parametrize("path, place", [("t.csv", "t.csv:41"), ("d", "d/1.parquet")])
def test_a_full_check_goes_through_every_piece(tmp_path, small_pieces, path, place):
    assert make(tmp_path, f"tables: {{t: {path}}}\n", FORMS[path]).ok
    steps = []
    report = check(tmp_path, progress=lambda task, done, total: steps.append(done) if "records" in task else None)
    assert status(report, "value-mismatch") == "passed"
    assert compared(report) == steps[-1] == 40 + 2  # with SCHEMA's
    assert len(set(steps)) > 4
    edit_croissant(tmp_path, lambda document: node(document, "t/x").update(dataType="sc:Integer"))
    assert said(check(tmp_path), "value-mismatch").startswith(f"{place}: `x` is 0.5, and mlcroissant gives 0.")


def test_a_quick_check_gives_mlcroissant_only_the_first_rows(tmp_path, small_pieces, monkeypatch):
    make(tmp_path, "tables: {t: t.csv}\n", FORMS["t.csv"])
    given, input_for = [], pieces.input_for
    monkeypatch.setattr(
        pieces, "input_for", lambda *how: given.append(how[-1].location.read_bytes()) or input_for(*how)
    )
    assert compared(check(tmp_path, quick=True)) == 5 + 2
    assert given[0] == ROWS[: ROWS.index("\r\n8,") + 2].encode()


def test_a_flag_bounds_the_records_and_the_report_counts_them(tmp_path, cli):
    make(tmp_path, "tables: {t: t.csv}\n", FORMS["t.csv"])
    result = cli("check", tmp_path, "--max-records", 11)
    assert "13 records compared" in result.out
    assert "only the first 11 records of each set (--max-records)" in result.out
    assert status(check(tmp_path, max_records=40), "value-mismatch") == "passed"
    assert cli("check", tmp_path, "--max-records", 0).status == 2


def test_a_wide_table_is_compared_in_groups_of_fields(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_FIELDS_A_PASS", 2)
    make(tmp_path, "tables: {t: t.csv}\n", {"t.csv": "a,b,c,d,e\n1,2,3,4,5.5\n"})
    edit_croissant(tmp_path, lambda document: node(document, "t/e").update(dataType="sc:Integer"))
    assert "`e` is 5.5" in said(check(tmp_path), "value-mismatch")
    assert "only the first 2 fields of `t`" in " ".join(
        outcome.reason for outcome in check(tmp_path, quick=True).unseen
    )


VALUES = st.sampled_from(
    [st.integers(-2, 2), st.sampled_from([0.0, -0.0, 1.5, np.nan]), st.sampled_from(["", "a", "A", "'; --"])]
)


@settings(max_examples=12)
@given(VALUES.flatmap(lambda own: st.tuples(*[st.lists(st.none() | own, min_size=1, max_size=8)] * 2)))
def test_duckdb_and_numpy_give_the_same_answers(columns):
    def answers():
        one, other = (Table.of("t", {'"; a': values}) for values in columns)
        name = one.names[0]
        is_numeric = one.columns[name].type != "text" and queries.present(one, name)
        return (
            queries.distinct(one, name),
            queries.groups(one, name, commonest=True),
            queries.repeats(one, name).tolist(),
            queries.orphans(one, name, other, name).tolist(),
            queries.matches(one, name, other, with_missing=True).tolist(),
            is_numeric and queries.quantiles(one, name, [0, 0.3, 1]),
        )

    in_memory = answers()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keys, "_MOST_ROWS_IN_MEMORY", -1)
        assert answers() == in_memory
