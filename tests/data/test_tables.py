import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from helpers import codes, croissant, loaded, make, node, parquet, said, status, stock
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta import check

CLEAN = "id,name,mass,day\n007,Zoë,1234.5,2024-01-13\n7,Max,70.25,2024-02-03\n"
RECORDS = [
    {"id": "007", "name": "Zoë", "mass": 1234.5, "day": "2024-01-13"},
    {"id": "7", "name": "Max", "mass": 70.25, "day": "2024-02-03"},
]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def workbook(rows, notes_first=False):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if notes_first:
        book.create_sheet("Notes", 0).append(["Read me"])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


CELLS = [list(RECORDS[0]), *([*list(r.values())[:3], datetime.date.fromisoformat(r["day"])] for r in RECORDS)]
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": SEMICOLONS,
    "thousands.csv": SEMICOLONS.replace("1234", "1.234"),
    "excel-hint.csv": "sep=;\n" + SEMICOLONS,
    "cp1252.csv": CLEAN.encode("cp1252"),
    "utf16.csv": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf16-unmarked.csv": CLEAN.encode("utf-16-le"),
    "title.csv": "Subjects of the study\n" + CLEAN,
    "padded-title.csv": "Subjects;;;\n;;;\n" + SEMICOLONS,
    "details.csv": "Exported,2024-05-01\nBy,A tool\n\n" + CLEAN,
    "blank-rows.csv": CLEAN.replace("\n7", "\n\n,,,\n  \n7") + ",,,\n",
    "trailing-commas.csv": CLEAN.replace("\n", ",\n"),
    "trailing-commas-in-rows.csv": CLEAN.replace("3\n", "3,\n"),
    "spaced.csv": CLEAN.replace(",", ", "),
    "capitals.CSV": CLEAN.replace("mass", "MASS"),
    "day-first.csv": CLEAN.replace("2024-01-13", "13/01/2024").replace("2024-02-03", "03/02/2024"),
    "month-names.csv": CLEAN.replace("2024-01-13", "13 Jan 2024").replace("2024-02-03", "3 Feb 2024"),
    "t.tsv": CLEAN.replace(",", "\t"),
    "t.csv.gz": gzip.compress(CLEAN.encode()),
    "t.csv.bz2": bz2.compress(CLEAN.encode()),
    "t.tsv.xz": lzma.compress(CLEAN.replace(",", "\t").encode()),
    "t.json": json.dumps(RECORDS, indent=1),
    "t.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "t.xlsx": workbook(CELLS),
    "offset.xlsx": workbook([["A title"], [], *([None, *row] for row in CELLS)], notes_first=True),
    "t.parquet": parquet({name: list(values) for name, *values in zip(*CELLS, strict=True)}),
}


def one(folder, content, options="", name="t.csv"):
    return make(folder, f"tables: {{t: {{path: '{name}', {options}}}}}\n", {name: content})


def column(folder, name="a"):
    """As we load it, having seen that mlcroissant agrees."""
    assert status(check(folder), "value-mismatch") == "passed"
    return [record[name] for record in loaded(folder)]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_figures_and_records_of_the_clean_file(tmp_path, name):
    description = "{{ distinct(t.id) }} {{ sum(t.mass):.2f }} {{ max(t.day) }}"
    assert one(tmp_path, FORMS[name], f"description: '{description}', columns: {{mass: Mass.}}", name).ok
    assert node(croissant(tmp_path), "t")["description"] == "2 1304.75 2024-02-03"
    assert loaded(tmp_path) == RECORDS and check(tmp_path).ok
    assert [record | {"day": str(record["day"].date())} for record in stock(tmp_path, "t")] == RECORDS
    assert (tmp_path / name).read_bytes() == (FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode())


@pytest.mark.parametrize(
    "cells, options, values",
    [
        (["NA", "None", "null", "N/A", "x"], "", ["NA", "None", "null", "N/A", "x"]),
        (["NA", "x"], "missing: NA", [None, "x"]),
        (["NA", "1", "null", "N/A"], "", [None, 1, None, None]),
        (["-999", "1"], "columns: {a: {missing: -999}}", [None, 1]),
        (["yes", "no"], "", ["yes", "no"]),
        (["yes", "no"], "columns: {a: {type: boolean}}", [True, False]),
        (["tRue", "false", ""], "", [True, False, None]),
        (["20240102"], "", [20240102]),
        (["20240102"], "columns: {a: {date_format: '%Y%m%d'}}", ["2024-01-02"]),
        (["45292"], "columns: {a: {date_format: excel}}", ["2024-01-01"]),
        (["9007199254740993", ""], "", [9007199254740993, None]),
        (["99999999999999999999", "1"], "", ["99999999999999999999", "1"]),
        (["9007199254740993", "1.5"], "", ["9007199254740993", "1.5"]),
        (["1.10", "1.3"], "columns: {a: {type: text}}", ["1.10", "1.3"]),
        (["1", "2"], "columns: {a*: {type: text}}", ["1", "2"]),
        (["01/02/2024"], "date_format: '%d/%m/%Y'", ["2024-02-01"]),
        (
            ["2024-01-01T10:00:00+02:00", "2024-01-01T10:00:00Z"],
            "",
            ["2024-01-01 08:00:00+00:00", "2024-01-01 10:00:00+00:00"],
        ),
        (['"1,200"'], "decimal: '.'", [1200]),
        (['"1,200"'], "decimal: ','", [1.2]),
        (["−3.5", "inf"], "", [-3.5, float("inf")]),
        ([" x ", "y"], "trim: true", ["x", "y"]),
        (['5" nail', "y"], "", ['5" nail', "y"]),
        (["kg", "1", "2", "Total"], "skip_rows: 1, skip_footer: 1", [1, 2]),
    ],
)
def test_values_arrive_intact(tmp_path, cells, options, values):
    assert one(tmp_path, "a,b\n" + "".join(f"{cell},x\n" for cell in cells), options).ok
    found = column(tmp_path)
    assert found == values and list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    "content, code, words",
    [
        (
            "a,b\n01/02/2024,x\n",
            "table-guess",
            "t.csv:2: In `a`, '01/02/2024' looks like a date but could be day first or month first",
        ),
        ('a,b\n"1,200",x\n', "table-guess", "`decimal`"),
        ("a,b\n1,x\n2,x\nabc,x\n", "table-guess", "t.csv:4"),
        ("a,b\n$1,x\n$2,x\n", "table-guess", "'$1'"),
        ("a,b\nx ,1\nx,2\n", "padded-text", "t.csv:2"),
        ("a,b\nx,1\n,\n", "table-tidied", "1 blank row"),
    ],
)
def test_doubt_names_its_cause_and_changes_nothing(tmp_path, content, code, words):
    assert words in said(one(tmp_path, content), code)
    assert column(tmp_path) == [row[0] for row in csv.reader(content.splitlines()[1:]) if any(row)]


@pytest.mark.parametrize(
    "name, content, code, words",
    [
        ("t.csv", "a,b\n1,2\n3\n4,5,6\n", "ragged-row", "t.csv:3: The row has 1 cell"),
        ("t.csv", "a,b\n1,2,3\n1,5,6\n", "ragged-row", "t.csv:2"),
        ("t.csv", "a,b\n1,2,3\n4,5,6\n", "table-question", "t.csv:1: Every row has one cell more"),
        ("t.csv", 'a,b\n1,"two\nlines"\n3,"open\n4,5\n', "unreadable-table", "t.csv:4: A quote"),
        ("t.csv", "", "unreadable-table", "no header"),
        ("t.csv", "<!DOCTYPE html>\n", "unreadable-table", "web page"),
        ("t.csv", "a\né\n".encode() + b"\xe9\n", "unreadable-table", "t.csv:3"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "unreadable-table", "cut short"),
        ("t.jsonl", '{"a": 1}\n{"a": 1, "a": 2}\n', "unreadable-table", "t.jsonl:2"),
        ("t.json", '[{"a": 1},\n{"a": 2}', "unreadable-table", "bracket"),
        ("t.xlsx", b"PK\x03\x04", "unreadable-table", "workbook"),
        ("t.xlsx", workbook([["a", "b"], [1, "=A2*2"]]), "unreadable-table", "B2"),
        ("t.parquet", FORMS["t.parquet"][:-9], "unreadable-table", "Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_broken_table_is_named_with_its_line(tmp_path, name, content, code, words):
    report = one(tmp_path, content, name=name)
    assert not report.ok and words in said(report, code)


def test_every_row_is_read(tmp_path):
    content = "a,b\n" + "1,x\n" * 200_000 + "abc,x\n"
    assert "t.csv:200002: `a` is integer, but holds 'abc'" in said(
        one(tmp_path, content, "columns: {a: {type: integer}}"), "wrong-type"
    )


def test_a_word_far_down_does_not_save_the_ids_above_it(tmp_path):
    content = "a,b,c,d,e\n" + "007,x,x,x,x\n" * 140_000 + "A1,x,x,x,x\n"
    assert "'007'" in said(one(tmp_path, content), "parquet-twin")
    with pytest.warns(pd.errors.DtypeWarning):
        assert pd.read_csv(tmp_path / "t.csv")["a"][0] == 7


def test_without_a_twin_check_reports_the_cells(tmp_path):
    report = make(tmp_path, "tables: {t: t.csv}\noutputs: {twins: false}\n", {"t.csv": CLEAN})
    assert "twin-needed" in codes(report) and not (tmp_path / "parquet").exists()
    assert "t.csv:2: `id` is '007', and mlcroissant gives '7'" in said(check(tmp_path), "value-mismatch")


def test_a_twin_goes_once_the_table_is_plain(tmp_path):
    one(tmp_path, CLEAN)
    assert (tmp_path / "parquet/t.parquet").exists()
    assert one(tmp_path, "a\n1\n").ok and not (tmp_path / "parquet").exists() and check(tmp_path).ok


def test_odd_headers_get_distinct_ids(tmp_path):
    headers = ["mass (kg)", "mass/kg", "größe", "身長", "体\n重"]
    assert one(tmp_path, ",".join(f'"{header}"' for header in headers) + "\n1,2,3,4,5\n").ok
    fields = node(croissant(tmp_path), "t")["field"]
    assert [field["source"]["extract"]["column"] for field in fields] == headers
    assert len({field["@id"] for field in fields}) == 5 and list(next(stock(tmp_path, "t")).values()) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "folders, extra", [(("p/part-0", "p/part-1"), {}), (("p/y=2023/0", "p/y=2024/0"), {"y": 2024})]
)
def test_parquet_in_several_files(tmp_path, folders, extra):
    files = {f"{name}.parquet": parquet({"a": [n], "v": [[[n, 2.5]]], "s": [b"x"]}) for n, name in enumerate(folders)}
    assert make(tmp_path, "tables: {t: p}\n", files).ok and column(tmp_path) == [0, 1]
    last = loaded(tmp_path)[1]
    assert last.pop("v").tolist() == [[1, 2.5]] and last == {"a": 1, "s": b"x", **extra}


def test_parquet_types_that_mlcroissant_cannot_cast(tmp_path):
    columns = {
        "a": [2**53 + 1, None],
        "s": [{"k": 1}, None],
        "t": [datetime.time(12, 30), None],
        "f": pa.array([0.1, None], "float32"),
    }
    assert one(tmp_path, parquet(columns), name="t.parquet").ok and column(tmp_path) == [2**53 + 1, None]
    assert loaded(tmp_path)[0]["s"] == {"k": 1}


def test_split_files_alone_make_a_table(tmp_path):
    files = {"train.csv": "a\n1\n2\n", "test.csv": "a\n3\n"}
    assert make(tmp_path, "tables: {t: {splits: {files: {train: train.csv, test: test.csv}}}}\n", files).ok
    assert column(tmp_path, "split") == ["train", "train", "test"] and loaded(tmp_path, split="test") == [
        {"a": 3, "split": "test"}
    ]


AWKWARD = [
    "007",
    "7",
    "NA",
    "null",
    "1e5",
    "1.10",
    "+1",
    "true",
    " x",
    "a,b",
    'q"',
    "l\nb",
    "\r",
    "01/02/2024",
    "1,5",
    "inf",
    "é",
    "=1",
    "\0",
]
COLUMNS = {
    "text": st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"]), min_size=1),
    "integer": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(allow_nan=False),
    "boolean": st.booleans(),
    "date": st.dates(datetime.date(1700, 1, 1), datetime.date(2200, 1, 1)),
    "datetime": st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1)),
}


@pytest.mark.slow
@settings(max_examples=60)
@given(st.data(), st.lists(st.sampled_from(["text", *COLUMNS]), min_size=1, max_size=4), st.sampled_from(",,;\t"))
def test_any_table_survives_build_and_stock_mlcroissant(data, kinds, separator):
    rows = data.draw(st.lists(st.tuples(*(st.none() | COLUMNS[kind] for kind in kinds)), min_size=1, max_size=5))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [["n", *(f"c{i}" for i in range(len(kinds)))], *([n, *row] for n, row in enumerate(rows))]
    )
    types = ", ".join(f"c{i}: {{type: {kind}}}" for i, kind in enumerate(kinds))
    with tempfile.TemporaryDirectory() as name:
        report = one(Path(name), text.getvalue(), f"columns: {{{types}}}")
        assert report.ok, report.findings
        found = [[record[f"c{i}"] for i in range(len(kinds))] for record in stock(Path(name), "t")]
    assert found == [[pd.Timestamp(v) if isinstance(v, datetime.date) else v for v in row] for row in rows]


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([*AWKWARD, "", "1", "2.5", "2024-01-01", "FALSE"])] * 2), min_size=1, max_size=3
    )
)
def test_whatever_type_is_inferred_mlcroissant_agrees(rows):
    text = io.StringIO()
    csv.writer(text).writerows([["n", "a", "b"], *([n, *row] for n, row in enumerate(rows))])
    with tempfile.TemporaryDirectory() as name:
        assert one(Path(name), text.getvalue()).ok
        for value, row in zip(column(Path(name)), rows, strict=True):
            assert not isinstance(value, str) or value == row[0]
