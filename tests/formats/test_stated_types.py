"""A cell whose type its file states keeps its value, whatever stands beside it."""

import datetime
import io
import json
from decimal import Decimal
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.data.tables import text_files
from forcebody_meta.data.tables.reader import read_table


def table_of(files, **keys):
    return read_table(lambda path: io.BytesIO(files[path]), list(files), Reading(**keys))


def columns_of(files, **keys):
    table = table_of(files, **keys)
    return table.gathered(table.names).to_pydict()


def sheet(columns):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(buffer)
    return {"t.xlsx": buffer.getvalue()}


def records(columns):
    rows = zip(*columns.values(), strict=True)
    return {"t.json": json.dumps([dict(zip(columns, row, strict=True)) for row in rows]).encode()}


@pytest.mark.parametrize("saved", [sheet, records])
@pytest.mark.parametrize("declared", [None, "float"])
def test_a_number_beside_decimal_commas_keeps_its_value(saved, declared):
    files = saved({"a": [1.725, 1.803, "1,65"], "b": [1.725, 2, None], "c": ["22,5", "23,25", "19,75"]})
    columns = columns_of(files, columns=dict.fromkeys("ab", ColumnReading(declared)))
    assert (columns["a"], columns["b"]) == ([1.725, 1.803, 1.65], [1.725, 2.0, None])


@settings(max_examples=40)
@given(st.lists(st.floats(allow_nan=False) | st.integers(-(2**53), 2**53), min_size=1), st.sampled_from([None, *".,"]))
def test_no_decimal_mark_changes_a_typed_number(numbers, mark):
    assert columns_of(records({"a": numbers, "b": ["1,5"] * len(numbers)}), decimal=mark)["a"] == numbers


@pytest.mark.parametrize(
    "cells, column, values",
    [
        ([1, "x", 2.5, True], {}, ["1", "x", "2.5", "true"]),
        ([-999, 1, "NA"], {"missing": ("-999",)}, [None, 1, None]),
        ([2**53 + 1, 0.5], {}, ["9007199254740993", "0.5"]),
        ([2**70, 1], {}, [str(2**70), "1"]),
        ([20240102], {"date_format": "%Y%m%d"}, [datetime.date(2024, 1, 2)]),
        ([2.0, 3], {"type": "integer"}, [2, 3]),
    ],
)
def test_typed_cells_among_others(cells, column, values):
    assert columns_of(records({"a": cells}), columns={"a": ColumnReading(**column)})["a"] == values


def test_a_typed_date_beside_a_written_one():
    cells = [datetime.datetime(2024, 2, 1), datetime.datetime(2024, 2, 1, 9), "13/01/2024"]
    assert columns_of(sheet({"a": cells}))["a"] == [*cells[:2], datetime.datetime(2024, 1, 13)]


def test_a_fraction_is_no_integer():
    [finding] = table_of(records({"a": [1, 1.725]}), decimal=",", columns={"a": ColumnReading("integer")}).findings
    assert (finding.code, finding.line) == ("wrong-type", None) and "1.725" in finding.message


def test_a_format_that_yields_arrow_batches_keeps_their_types(monkeypatch):
    batch = pa.record_batch(
        {"id": ["1", ""], "f": pa.array([0.5, None], pa.float32()), "d": [Decimal("1.10"), None], "l": [[1], []]}
    )
    format = SimpleNamespace(batches=lambda file, grid, reading: [batch, batch])
    monkeypatch.setattr(text_files, "table_reader", lambda *_: format)
    table = table_of({"t.new": b""}, columns={"f": ColumnReading("float")})
    assert table.gathered(table.names).equals(pa.Table.from_batches([batch, batch]))


def test_a_format_of_text_rows_gets_its_header_and_types(monkeypatch):
    format = SimpleNamespace(
        batches=lambda file, grid, reading: grid.from_rows((line.decode().split() for line in file), reading)
    )
    monkeypatch.setattr(text_files, "table_reader", lambda *_: format)
    assert columns_of({"t.new": b"id  n\n007 1\n008 2\n"}) == {"id": ["007", "008"], "n": [1, 2]}


def test_int96_timestamps_beyond_the_range_of_nanoseconds():
    files, moments = {}, [datetime.datetime(2020, 1, 1, 1), datetime.datetime(9999, 12, 31)]
    for number, moment in enumerate(moments):
        buffer = io.BytesIO()
        columns = {"at": [moment], "all": [[moment]]}
        pq.write_table(pa.table(columns), buffer, use_deprecated_int96_timestamps=True, store_schema=False)
        files[f"{number}.parquet"] = buffer.getvalue()
    assert columns_of(files) == {"at": moments, "all": [[moment] for moment in moments]}
    assert "INT96" in table_of(files).mlcroissant_trouble[0]
