"""A value and a declared type give one result, however the value reaches its field."""

import csv
import io
import json
import pickle
import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hand_made import field, file, file_set, png, record_set, release
from helpers import codes, loaded, make, parquet
from hypothesis import example, given, settings
from hypothesis import strategies as st

from forcebody_meta import CannotRun, check, load
from forcebody_meta.croissant.published import Published

MISFIT = "misfit"
VALUES = st.one_of(
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
    st.dates(date(1000, 1, 1)),
    st.datetimes().filter(lambda moment: moment.year >= 1000),
    st.sampled_from(["007", "05.5", " 3 ", "1,5", "1,200", "1_0", "0x10", "3M", "1e3", "NA", "yes", "x", "2020-03"]),
    st.sampled_from(["01/02/2024", "25/03/2020", "2024-02-30", "2024-01-02T03:04:05+01:00", "12:30", "20240102"]),
)
KINDS = st.sampled_from(["Integer", "Float", "Boolean", "Date", "DateTime", "Time", "Text"])


def spelt(value):
    return json.dumps(value) if isinstance(value, bool) else str(value)


def as_csv(*values):
    text = io.StringIO()
    csv.writer(text).writerows([("k", "v"), *((1, spelt(value)) for value in values)])
    return text.getvalue()


def by_every_route(folder, value, kind):
    """A record set for each format, with and without a transform."""
    column = np.array([value], np.uint64) if type(value) is int and value >= 2**63 else [value]
    files = {
        "t.csv": as_csv(value),
        "t.jsonl": json.dumps({"v": value}, default=str),
        "t.parquet": parquet({"v": column}),
    }
    record_sets = [
        record_set(f"{name}-{route}", field(f"{name}-{route}", kind, f"f{name}", transform, column="v"))
        for name in files
        for route, transform in (("plain", None), ("regex", {"regex": "(.*)"}))
    ]
    release(folder, files, [file(name, f"f{name}") for name in files], *record_sets)
    return [node["name"] for node in record_sets]


def result_of(dataset, name):
    try:
        (record,) = dataset.records(name)
    except CannotRun as error:
        assert "which is no" in str(error)
        return MISFIT
    return record[name]


@pytest.mark.filterwarnings("ignore:.*can be read in two ways")
@given(VALUES, KINDS)
@example(2.5, "Integer")
@example(2**64 - 1, "Integer")
@example(True, "Integer")
@example(date(2024, 1, 2), "DateTime")
@settings(max_examples=50)
def test_one_result_from_every_format_in_load_and_in_the_tables_of_check(value, kind):
    with tempfile.TemporaryDirectory() as folder:
        names = by_every_route(Path(folder), value, kind)
        dataset, published = load(folder), Published.open(folder)
        results = {name: result_of(dataset, name) for name in names}
        assert len(set(map(repr, results.values()))) == 1, results
        tables = published.tables(published.release).values()
        assert [any(f.code == "wrong-type" for f in t.findings) for t in tables] == [results[names[0]] == MISFIT] * 6
        assert len({tuple(table.tuples(table.names[-1:])) for table in tables}) == 1


@pytest.mark.parametrize(("value", "expected"), [(2.5, MISFIT), (2.0, 2), (2**64 - 1, 2**64 - 1)])
def test_an_integer_loses_nothing(tmp_path, value, expected):
    names = by_every_route(tmp_path, value, "cr:UInt64")
    assert {result_of(load(tmp_path), name) for name in names} == {expected}
    misfits = [f for f in check(tmp_path, jobs=1).findings if f.code == "wrong-type" and f.severity == "error"]
    assert sorted(finding.field for finding in misfits) == (sorted(names) if expected == MISFIT else [])


@pytest.mark.parametrize(("cell", "expected"), [("2.5", MISFIT), ("2.0", 2), (str(2**64 - 1), 2**64 - 1)])
def test_a_source_declares_an_integer_under_the_same_policy(tmp_path, cell, expected):
    body = "tables: {t: {path: t.csv, description: Rows., columns: {v: {type: integer}}}}"
    report = make(tmp_path, body, {"t.csv": as_csv(cell)})
    assert codes(report, "error") == ({"wrong-type"} if expected == MISFIT else set())
    assert expected == MISFIT or loaded(tmp_path)[0]["v"] == expected


def test_a_stated_number_is_not_read_by_the_decimal_mark_of_the_texts_beside_it(tmp_path):
    release(tmp_path, {"t.json": [{"v": 1.725}, {"v": "1,5"}]}, [file("t.json")], record_set("r", field("v", "Float")))
    assert loaded(tmp_path, "r") == [{"v": 1.725}, {"v": 1.5}]


def one_field(folder, cell, kind, **more):
    release(folder, {"t.csv": as_csv(cell)}, [file("t.csv")], record_set("v", field("v", kind, **more)))
    return result_of(load(folder), "v")


@pytest.mark.parametrize(
    ("format", "cell", "expected"),
    [
        ("%.2f", "12.5", 12.5),
        ("%d", "7", 7),
        ("%.1f%%", "12.5%", 12.5),
        ("$%.2f", "$-3.50", -3.5),
        ("%x", "10", MISFIT),
        ("0;0-", "5-", -5),
        ("0;0-", "5", 5),
        ("0.00;(0.00)", "(1.50)", -1.5),
        ("0", "5-", MISFIT),
        ("0", "3M", MISFIT),
        ("0M", "3M", MISFIT),
        ("0.0 'kg'", "-3.5 kg", -3.5),
        ("0‰", "25‰", 0.025),
        ("0%", "0.25", 0.25),
        ("¤#,##0", "-$1,200", -1200),
        ("#,##0.00", "1,5", MISFIT),
        ("#.##0,00", "1.234,50", 1234.5),
    ],
)
def test_a_number_fits_its_format_as_a_whole(tmp_path, format, cell, expected):
    assert one_field(tmp_path, cell, "Float", format=format) == expected


@pytest.mark.parametrize("cell", ["1 2 3 4", "1, 2, 3, 4", "[1, 2, 3, 4]", "(1 2 3 4)"])
@pytest.mark.parametrize("format", ["XYWH", None])
def test_a_box_that_is_spelt_in_a_cell(tmp_path, cell, format):
    assert one_field(tmp_path, cell, "cr:BoundingBox", format=format).tolist() == [1, 2, 3, 4]


def test_a_box_of_three_numbers_is_refused(tmp_path):
    assert one_field(tmp_path, "1 2 3", "cr:BoundingBox", format="XYWH") == MISFIT


def test_a_misfit_in_a_part_stops_its_field(tmp_path):
    whole = field("at", None, subField=[field("x", "Integer", None)])
    release(tmp_path, {"t.jsonl": '{"at": {"x": 2.5}}'}, [file("t.jsonl")], record_set("r", whole))
    with pytest.raises(CannotRun, match="`at.x` is 2.5"):
        loaded(tmp_path, "r")


def test_a_cast_table_keeps_its_undeclared_columns_and_can_be_pickled(tmp_path):
    files = {"t.parquet": parquet({"v": ["1"], "note": ["x"]})}
    release(tmp_path, files, [file("t.parquet")], record_set("r", field("v", "Integer")))
    records = load(tmp_path).records("r", fields=["v", "note"])
    assert list(pickle.loads(pickle.dumps(records))) == [{"v": 1, "note": "x"}]


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl"])
def test_a_column_named_with_a_slash_reaches_into_a_struct(tmp_path, name):
    links = [{"url": "a"}, {"url": "b"}]
    content = parquet({"links": [links]}) if name == "t.parquet" else json.dumps({"links": links})
    whole = field("links", None, repeated=True, subField=[field("url", column="links/url")])
    release(tmp_path, {name: content}, [file(name)], record_set("r", whole))
    assert loaded(tmp_path, "r") == [{"links": links}]


def test_a_field_that_copies_an_image_is_an_image(tmp_path):
    images = record_set("images", field("image", "ImageObject", "s", fileProperty="content"))
    copy = record_set("r", field("picture", None, "images/image"))
    release(tmp_path, {"i/1.png": png(7)}, [file_set("i/*.png")], images, copy)
    assert loaded(tmp_path, "r")[0]["picture"][0, 0].tolist() == [7, 0, 0]


def test_the_twin_that_load_streams_has_the_rows_that_check_reads(tmp_path):
    assert make(tmp_path, files={"t.csv": "code;mass;day\n007;1,5;25.03.2020\nNA;;26.03.2020\n"}).ok
    published = Published.open(tmp_path)
    record_set = published.release.tables["t"]
    checked = published.table(record_set)
    streamed = replace(published.opener, stream_file=published.store.open).open(record_set)
    assert (checked.label, streamed.label) == ("t.csv", record_set.twin)
    assert list(streamed.tuples(streamed.names)) == list(checked.tuples(checked.names))
