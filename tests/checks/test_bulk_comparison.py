"""The default check, which compares cells in bulk, against `--full`, in which mlcroissant yields every record."""

import hashlib
import json
from collections import defaultdict
from datetime import date, datetime

import pyarrow as pa
import pytest
from helpers import codes, croissant, edit_croissant, make, node, npz, parquet, said, status, write
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta import CannotRun, check
from forcebody_meta.checks.mlcroissant import bulk
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.tables import table

ROWS = 60
# A declared type, a cell that mlcroissant reads rightly, and one that it misreads or fails on.
MISREADINGS = [
    ("sc:Text", "word{}", "NA"),
    ("sc:Text", "word{}", "null"),
    ("sc:Text", "{}", "007"),
    ("sc:Text", "{}", "1.10"),
    ("sc:Text", "{}", ""),
    ("sc:Text", "{}.5", "1e5"),
    ("sc:Integer", "{}", "1.9"),
    ("sc:Integer", "{}", "x"),
    ("sc:Integer", "900719925474099{}1", ""),
    ("cr:Int8", "{}", "300"),
    ("sc:Float", "{}.25", "1;5"),
    ("sc:Boolean", "false", "no"),
    ("sc:Date", "19{:02}-01-02", "01/02/2024"),
    ("sc:Date", "19{:02}-01-02", "never"),
    ("sc:DateTime", "2024-01-02T03:04:{:02}", "2024-01-02T03:04:61"),
]


@pytest.fixture(scope="module")
def hand_made(tmp_path_factory):
    """Writes a release of one column, which no build has vetted."""
    folder = tmp_path_factory.mktemp("built")
    make(folder, "tables: {t: t.csv}\n", {"t.csv": "n,v\n1,a\n"})
    built = croissant(folder)

    def release(data_type, cells):
        text = "n,v\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells))
        file = {"@type": "cr:FileObject", "@id": "t.csv", "name": "t.csv", "contentUrl": "t.csv"}
        file |= {"encodingFormat": "text/csv", "sha256": hashlib.sha256(text.encode()).hexdigest()}
        fields = [
            {"@type": "cr:Field", "@id": f"t/{name}", "dataType": kind}
            | {"source": {"fileObject": {"@id": "t.csv"}, "extract": {"column": name}}}
            for name, kind in (("n", "sc:Integer"), ("v", data_type))
        ]
        document = {key: built[key] for key in ("@context", "@type", "conformsTo", "name")}
        document |= {"distribution": [file], "recordSet": [{"@type": "cr:RecordSet", "@id": "t", "field": fields}]}
        target = tmp_path_factory.mktemp("hand-made")
        write(target, {"t.csv": text, "croissant.json": json.dumps(document)})
        return target

    return release


def agreed(folder):
    default, full = check(folder), check(folder, full=True)
    assert default.findings == full.findings
    assert default.checks == full.checks
    assert full.coverage.records_yielded == full.coverage.records_compared
    return default


@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(st.sampled_from(MISREADINGS), st.sets(st.integers(0, ROWS - 1), min_size=1, max_size=6))
def test_the_default_and_full_agree_on_a_misreading_in_any_row(hand_made, misreading, rows):
    data_type, sound, planted = misreading
    report = agreed(hand_made(data_type, [planted if row in rows else sound.format(row) for row in range(ROWS)]))
    assert codes(report) & {"value-mismatch", "load-failed", "wrong-type"}


def test_one_misread_cell_late_in_a_large_table_is_found(hand_made):
    report = check(hand_made("sc:Text", ["NA" if row == 49_321 else f"word{row}" for row in range(50_000)]))
    assert said(report, "value-mismatch").startswith("t.csv:49323: `v` is 'NA', and mlcroissant gives")
    assert report.coverage.records_compared == 50_000
    assert report.coverage.records_yielded < 20
    assert f"each cell as it reads it, and {report.coverage.records_yielded} records as it yields" in report.summary


def test_a_sample_that_contradicts_the_bulk_has_every_record_yielded(hand_made, monkeypatch):
    monkeypatch.setattr(bulk, "certainly_equal", lambda field, ours, *_: bulk.np.ones(len(ours), bool))
    report = check(hand_made("sc:Text", [f"0{row}" for row in range(ROWS)]))
    assert f"alters {ROWS} cells" in said(report, "value-mismatch")
    assert report.coverage.records_yielded == ROWS


def test_lists_structs_and_dates_are_compared_in_bulk(tmp_path):
    late = [0.5 if row == 41 else 2.0 for row in range(ROWS)]
    columns = {
        "day": [date(2020, 1, 1 + row % 28) for row in range(ROWS)],
        "moment": pa.array([datetime(2020, 1, 1, 1, row) for row in range(ROWS)], pa.timestamp("us", "UTC")),
        "items": [None if row == 7 else [1.0, value][: row % 3] for row, value in enumerate(late)],
        "meta": [None if row == 9 else {"score": value, "tags": ["a"] * (row % 2)} for row, value in enumerate(late)],
    }
    assert make(tmp_path, "tables: {t: t.parquet}\n", {"t.parquet": parquet(columns)}).ok
    report = agreed(tmp_path)
    assert status(report, "value-mismatch") == "passed"
    assert report.coverage.records_yielded < ROWS / 2
    edit_croissant(tmp_path, lambda document: node(document, "t/items").update(dataType="sc:Integer"))
    assert "`items` is [1.0, 0.5]" in said(agreed(tmp_path), "value-mismatch")


def test_a_join_that_multiplies_rows_is_found(tmp_path):
    body = "tables:\n  p: {path: p.csv, key: id}\n  t: {path: t.csv, columns: {id: {references: p.id}}}\n"
    rows = "".join(f"k{row},{row}\n" for row in range(ROWS))
    assert make(tmp_path, body, {"p.csv": f"id,x\n{rows}", "t.csv": f"id,y\n{rows}"}).ok
    assert status(agreed(tmp_path), "value-mismatch") == "passed"
    changed = f"id,x\n{rows}k40,0\n"
    write(tmp_path, {"p.csv": changed})
    digest = hashlib.sha256(changed.encode()).hexdigest()
    edit_croissant(tmp_path, lambda d: [f.update(sha256=digest) for f in d["distribution"] if f["name"] == "p.csv"])
    assert f"`t` has {ROWS} rows, and mlcroissant yields {ROWS + 1} records" in said(agreed(tmp_path), "value-mismatch")


def test_every_file_of_a_set_is_compared_though_few_are_yielded(tmp_path):
    files = {f"a/f{number:02}.npz": npz(x=[number]) for number in range(20)}
    assert make(tmp_path, "arrays: {a: {glob: a/*.npz}}\n", files).ok
    report = agreed(tmp_path)
    assert report.coverage.records_compared - report.coverage.records_yielded >= 18
    edit_croissant(
        tmp_path, lambda document: node(document, "a/id")["source"].update(transform={"regex": ".*?(13|f..)\\.npz"})
    )
    assert status(agreed(tmp_path), "value-mismatch") == "passed"
    edit_croissant(
        tmp_path, lambda document: node(document, "a/id")["source"].update(transform={"regex": ".*(13|f(?!13)..)"})
    )
    assert said(agreed(tmp_path), "value-mismatch").startswith("a/f13.npz: mlcroissant gives it the id '13'")


def test_mlcroissant_parses_only_the_record_set_and_what_it_joins(tmp_path):
    body = "tables:\n  p: {path: p.csv, key: id}\n  t: {path: t.csv, columns: {id: {references: p.id}}}\n  u: u.csv\n"
    make(tmp_path, body, dict.fromkeys(("p.csv", "t.csv", "u.csv"), "id\na\nb\n"))
    published = Published.open(tmp_path)
    for name, kept in {"t": ["p", "t"], "p": ["p"], "u": ["u"]}.items():
        excerpt = published.excerpts.of(published.declared.tables[name])
        assert [record_set["@id"] for record_set in excerpt["recordSet"]] == kept
        assert [file["name"] for file in excerpt["distribution"]] == [f"{table}.csv" for table in kept]


def test_progress_moves_within_each_step_over_a_large_table(hand_made, monkeypatch):
    monkeypatch.setattr(table, "_FEWEST_ROWS_FOR_PROGRESS", 1000)
    shares = defaultdict(set)
    folder = hand_made("sc:Text", [f"{'word ' * 40}{row}" for row in range(50_000)])
    check(folder, progress=lambda task, done, total: shares[task].add(done / total))
    for task in ("Parsing a large table", "Typing a table's columns", "Going through a large table", "Running rules"):
        assert 0 < min(shares[task]) < max(shares[task]) == 1


def test_full_is_a_flag_of_check_and_review(tmp_path, cli):
    make(tmp_path / "d", "tables: {t: t.csv}\n", {"t.csv": "n\n" + "1\n2\n" * 600})
    assert "(as it yields them)" in cli("check", tmp_path / "d", "--full").out
    assert "(as it yields them)" in cli("review", tmp_path / "d", "--full", "-o", tmp_path / "page.html").out
    steps = []
    check(tmp_path / "d", full=True, progress=lambda task, done, _: steps.append(done) if "records" in task else None)
    assert {500, 1000} <= set(steps)
    with pytest.raises(CannotRun, match="--full"):
        check(tmp_path / "d", full=True, quick=True)
