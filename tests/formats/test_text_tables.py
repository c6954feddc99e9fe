"""JSON with nested values, files without a header or with odd quotes, and the keys that say how to read a table."""

import csv
import datetime
import io
import json
import unicodedata

import openpyxl
import pyarrow as pa
import pytest
from helpers import HEAD, codes, croissant, loaded, make, node, npy, rebuild, said, status, write

from forcebody_meta import check

DOCUMENTS = [
    {"id": 1, "text": "", "meta": {"url": "a", "tags": ["x", "y"]}, "boxes": [{"w": 2, "kind": "cat"}, {"w": 4}]},
    {"id": 2, "text": "two", "meta": {"url": "b", "tags": ["x"]}, "boxes": []},
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def one(folder, name, content, options="", more=""):
    body = f"tables: {{t: {{path: '{name}', {options}}}}}\n{more}"
    return make(folder, body, {name: content} if content else {}, head=HEAD.replace("format: 1", "format: 2"))


def proved(folder, name="t"):
    """The records, having seen that mlcroissant agrees."""
    report = check(folder)
    assert codes(report, "error") == set()
    assert status(report, "value-mismatch") == "passed"
    return loaded(folder, name)


def test_nested_values_stay_nested_in_every_output(tmp_path):
    import datasets

    prose = '{{ names(t.meta.tags) }}; {{ mean(t.boxes.w):.0f }}; {{ count(t.where(meta.url == "a")) }}'
    options = f"description: '{prose}', columns: {{boxes.w: {{unit: px, description: Width.}}}}"
    assert one(tmp_path / "r", "t.jsonl", lines(DOCUMENTS), options).ok
    whole = [DOCUMENTS[0] | {"boxes": [{"w": 2, "kind": "cat"}, {"w": 4, "kind": None}]}, DOCUMENTS[1]]
    assert proved(tmp_path / "r") == whole
    document = croissant(tmp_path / "r")
    assert node(document, "t")["description"] == "x and y; 3; 1"
    assert node(document, "t/boxes")["isArray"] is True
    assert [(part["name"], part.get("unitText")) for part in node(document, "t/boxes")["subField"]] == [
        ("w", "px"),
        ("kind", None),
    ]
    rows = {row["field"]: row for row in csv.DictReader((tmp_path / "r/SCHEMA_v1.0.csv").read_text().splitlines())}
    assert [rows["boxes.w"][key] for key in ("dtype", "shape", "description")] == ["integer", "[*]", "Width."]
    assert "struct:" in (tmp_path / "r/README.md").read_text()
    assert datasets.load_dataset(str(tmp_path / "r"), cache_dir=str(tmp_path / "cache"))["train"].to_list() == whole


def test_the_items_of_a_list_cannot_select_rows(tmp_path):
    report = one(tmp_path, "t.jsonl", lines(DOCUMENTS), "description: '{{ count(t.where(boxes.w > 1)) }}'")
    assert "one value a row" in said(report, "figure-error")


def test_a_key_that_only_some_files_have(tmp_path):
    write(tmp_path, {"d/a.jsonl": lines([{"a": 1}]), "d/b.jsonl": lines([{"a": 2.5, "b": "x"}])})
    assert "It lacks `b`" in said(one(tmp_path, "d", None), "table-tidied")
    assert proved(tmp_path) == [{"a": 1.0, "b": None}, {"a": 2.5, "b": "x"}]


LISTS = json.dumps({"info": {"v": 1}, "images": [{"id": 1}, {"id": 2}], "more": {"notes": [{"on": 1, "at": [1, 2]}]}})


@pytest.mark.parametrize(
    "options, records",
    [("records: images", [{"id": 1}, {"id": 2}]), ("records: more.notes", [{"on": 1, "at": [1, 2]}])],
)
def test_a_key_picks_the_list_of_records(tmp_path, options, records):
    assert codes(one(tmp_path, "t.json", LISTS, options)) == {"undescribed-fields"}
    assert proved(tmp_path) == records


def test_without_that_key_several_lists_stop_the_build(tmp_path):
    asked = said(one(tmp_path, "t.json", LISTS), "table-question")
    assert "`records: images`" in asked and "`records: more.notes`" in asked


def test_a_list_that_is_not_there(tmp_path):
    assert "imgs" in said(one(tmp_path, "t.json", LISTS, "records: imgs"), "unreadable-table")


def test_one_record_to_a_file(tmp_path):
    write(tmp_path, {f"d/{n}.json": json.dumps({"n": n, "parts": [{"k": n}]}, indent=1) for n in range(3)})
    assert one(tmp_path, "d", None).ok
    assert proved(tmp_path) == [{"n": n, "parts": [{"k": n}]} for n in range(3)]


def test_zstd_and_the_empty_text(tmp_path):
    packed = pa.compress(lines([{"a": ""}, {"a": None}]).encode(), "zstd", asbytes=True)
    assert one(tmp_path, "t.jsonl.zst", packed).ok
    assert proved(tmp_path) == [{"a": ""}, {"a": None}]


@pytest.mark.parametrize(
    "name, content",
    [("t.csv", "0,0.5,0.25\n1,0.75,0.5\n2,0.5,0.5\n"), ("t.txt", "0 0.5 0.25\n1 0.75 0.5\n2 0.5 0.5\n")],
)
def test_a_file_without_a_header_keeps_its_first_row(tmp_path, name, content):
    assert "`names" in said(one(tmp_path / "guessed", name, content), "table-tidied")
    assert len(proved(tmp_path / "guessed")) == 3
    assert codes(one(tmp_path / "named", name, content, "names: [kind, x, y]")) == {"undescribed-fields"}
    assert proved(tmp_path / "named")[0] == {"kind": 0, "x": 0.5, "y": 0.25}


@pytest.mark.parametrize(
    "texts, code",
    [
        (['"Well', "so", 'it is"', "five", '6" nail'], "table-question"),
        (['"Go," he said', "b", "c", "d", "e"], "table-tidied"),
    ],
)
def test_quotes_that_are_plain_text_in_a_tsv(tmp_path, texts, code):
    content = "n\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert "`quoting: none`" in said(one(tmp_path / "guessed", "t.tsv", content), code)
    assert codes(one(tmp_path / "told", "t.tsv", content, "quoting: none")) == {"undescribed-fields"}
    assert [record["text"] for record in proved(tmp_path / "told")] == texts


def test_codes_that_differ_in_a_trailing_zero_stay_apart(tmp_path):
    assert one(tmp_path, "t.csv", "code,n\n345.1,1\n345.10,2\n250.01,3\n").ok
    assert [record["code"] for record in proved(tmp_path)] == ["345.1", "345.10", "250.01"]


def book(sheets, merged=None):
    made, buffer = openpyxl.Workbook(), io.BytesIO()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
    made.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("options, subjects", [("", ["S1", "S1", "S2"]), ("merged: blank", ["S1", None, "S2"])])
def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path, options, subjects):
    report = one(tmp_path, "t.xlsx", book({"a": [["who", "n"], ["S1", 1], [None, 2], ["S2", 3]]}, "A2:A3"), options)
    assert ("table-tidied" in codes(report, "note")) == (not options)
    assert [record["who"] for record in proved(tmp_path)] == subjects


TWO_SHEETS = book({"Long": [["a"], [1], [2], [3]], "Short": [["b"], ["x"]]})


@pytest.mark.parametrize(
    "name, content, options, records",
    [
        ("t.csv", "x,y\na,b\n1,2\n", "header_row: 2", [{"a": 1, "b": 2}]),
        ("t.csv", "2023,2024\n1,2\n", "header_row: 1", [{"2023": 1, "2024": 2}]),
        ("t.csv", "a,b\n", "header_row: 0", [{"column_1": "a", "column_2": "b"}]),
        ("t.csv", "a,b\n1,2\n", "header_row: 1, names: [c, d]", [{"c": 1, "d": 2}]),
        ("t.csv", "a\nМосква\n".encode("cp1251"), "encoding: cp1251", [{"a": "Москва"}]),
        ("t.csv", "a,b:c\n1,x:3\n", "delimiter: ':'", [{"a,b": "1,x", "c": 3}]),
        ("t.csv", "a,b\tc\n1,x\t3\n", r"delimiter: '\t'", [{"a,b": "1,x", "c": 3}]),
        ("t.xlsx", TWO_SHEETS, "sheet: Short", [{"b": "x"}]),
    ],
    ids=lambda value: value if isinstance(value, str) and ": " in value else "",
)
def test_a_reading_key_overrules_what_the_file_suggests(tmp_path, name, content, options, records):
    assert one(tmp_path, name, content, options).ok
    assert proved(tmp_path) == records


@pytest.mark.parametrize(
    "name, content, options, words",
    [
        ("t.csv", "a\n1\n", "header_row: 9", "9"),
        ("t.csv", "a\n1\n", "encoding: klingon", "klingon"),
        ("t.csv", "a,b\n1,2\n", "names: [c]", "`names` gives 1"),
        ("t.xlsx", TWO_SHEETS, "sheet: Shrot", "Short"),
    ],
    ids=lambda value: value if isinstance(value, str) and ": " in value else "",
)
def test_a_reading_key_that_does_not_fit_says_so(tmp_path, name, content, options, words):
    errors = [str(finding) for finding in one(tmp_path, name, content, options).findings if finding.severity == "error"]
    assert words in errors[0]


def test_indented_code_gets_no_advice_to_trim(tmp_path):
    report = one(tmp_path, "t.jsonl", lines([{"code": "    return 1\n"}, {"code": "def f():\n    pass\n"}]))
    assert "trim" not in " ".join(map(str, report.findings))


@pytest.mark.parametrize("day", [datetime.date(2024, 1, 1), "2024-01-01", datetime.datetime(2024, 1, 1)])
def test_where_takes_a_date(tmp_path, day):
    one(tmp_path, "t.csv", "n,day\n1,2024-01-01\n2,2024-01-02\n")
    assert [record["n"] for record in loaded(tmp_path, where={"day": day})] == [1]


def test_a_sample_keeps_tables_of_one_stem_apart(tmp_path, cli):
    make(tmp_path / "a", "tables: {tabs: d.tsv, commas: d.csv}\n", {"d.csv": "a\n1\n", "d.tsv": "b\tc\nx\ty\n"})
    assert cli("sample", tmp_path / "a", "-o", tmp_path / "b").status == 0
    assert [loaded(tmp_path / "b", name) for name in ("commas", "tabs")] == [[{"a": 1}], [{"b": "x", "c": "y"}]]


def test_a_name_that_a_mac_decomposed_is_the_same_file(tmp_path):
    files = {"café.csv": "n,path\n1,données/é.npy\n", "données/é.npy": npy([1, 2])}
    body = "tables: {t: café.csv}\narrays: {a: {glob: données/*.npy, row: t.path}}\n"
    assert make(tmp_path, body, files).ok
    for path in sorted(tmp_path.rglob("*"), reverse=True):
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name)))
    assert codes(check(tmp_path)) == set()
    assert loaded(tmp_path, fields=["array"])[0]["array"].tolist() == [1, 2]
    assert rebuild(tmp_path).ok
