"""Each of Arrow's types either passes every command or is refused by name. All files are synthetic."""

import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import codes, loaded, said, write
from layout_helpers import draft

import forcebody_meta
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table

UNITS = ("s", "ms", "us", "ns")
NUMBERS, WORDS = pa.array([1, None, 3]), pa.array(["a", None, "c"])
TYPES_BY_VALUES = [
    ([None] * 3, [pa.null()]),
    ([True, None, False], [pa.bool_()]),
    ([1, None, 3], [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]),
    ([1, None, 3], [pa.float32(), pa.float64(), pa.date32(), *map(pa.timestamp, UNITS), *map(pa.duration, UNITS)]),
    ([1, None, 3], [*map(pa.time32, UNITS[:2]), *map(pa.time64, UNITS[2:]), pa.timestamp("us", "Asia/Tokyo")]),
    ([0, None, 86_400_000], [pa.date64()]),
    ([Decimal("1.5"), None, 3], [getattr(pa, f"decimal{bits}")(5, 1) for bits in (32, 64, 128, 256)]),
    (["a", None, "c"], [pa.string(), pa.large_string(), pa.string_view()]),
    ([b"a", None, b"c"], [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)]),
    ([[1], None, [3]], [kind(pa.int8()) for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)]),
    ([[1], [2], [3]], [pa.list_(pa.int8(), 1)]),
    ([{"a": 1}, None, {"a": 3}], [pa.struct({"a": pa.int8()})]),
    ([[("a", 1)], None, []], [pa.map_(pa.string(), pa.int8())]),
]
SUPPORTED = [
    *(pa.array(values, kind) for values, kinds in TYPES_BY_VALUES for kind in kinds),
    pa.array([1.5, None, 3], pa.float32()).cast(pa.float16()),
    WORDS.dictionary_encode(),
    pa.ExtensionArray.from_storage(pa.uuid(), pa.array([bytes(16), None, b"a" * 16], pa.binary(16))),
    pa.ExtensionArray.from_storage(pa.json_(), pa.array(["1", None, "[]"])),
    pa.ExtensionArray.from_storage(pa.bool8(), NUMBERS.cast(pa.int8())),
    pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int8(), [1]), pa.array([[1]] * 3, pa.list_(pa.int8(), 1))),
]
CODES = pa.array([0, 1, 0], pa.int8())
REFUSED = {
    "sparse union": pa.UnionArray.from_sparse(CODES, [NUMBERS, WORDS]),
    "dense union": pa.UnionArray.from_dense(CODES, pa.array([0, 0, 1], pa.int32()), [NUMBERS, WORDS]),
    "interval": pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval()),
    "runs": pa.RunEndEncodedArray.from_arrays([2, 3], [7, 8]),
    "no members": pa.array([{}] * 3, pa.struct([])),
    "one name twice": pa.StructArray.from_arrays([NUMBERS, WORDS], ["a", "a"]),
    "long duration": pa.array([0, None, 2**62], pa.duration("s")),
    "far moment": pa.array([0, None, 2**62], pa.timestamp("ms")),
    "far day": pa.array([0, None, -(2**30)], pa.date32()),
    "unknown zone": pa.array([0, None, 1], pa.timestamp("ms", "No/Where")),
}


def in_a_list(array):
    return pa.ListArray.from_arrays([0, 2, 2, 3], array)


def in_a_struct(array):
    return pa.StructArray.from_arrays([array], ["part"])


def stored(extension, columns):
    table, sink = pa.table(columns), io.BytesIO()
    if extension == "parquet":
        pq.write_table(table, sink)
    else:
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
    return sink.getvalue()


def test_the_cases_have_every_type_that_pyarrow_can_make():
    every = {code for name, code in vars(pa.lib).items() if name.startswith("Type_")}
    unmade = {getattr(pa.lib, f"Type_INTERVAL_{name}", None) for name in ("MONTHS", "DAY_TIME")}
    assert every - unmade <= {array.type.id for array in (*SUPPORTED, *REFUSED.values())}


@pytest.mark.slow
@pytest.mark.parametrize("extension", ["arrow", "parquet"])
@pytest.mark.parametrize("place", [pa.array, in_a_list, in_a_struct])
def test_a_supported_type_passes_every_command(tmp_path, extension, place):
    columns = {f"c{at}": own if place is pa.array else place(own) for at, own in enumerate(SUPPORTED)}
    release = tmp_path / "release"
    draft(release, {f"t.{extension}": stored(extension, columns)})
    report = forcebody_meta.check(release)
    assert not codes(report, "error") and "datasets-mismatch" not in codes(report)
    assert [list(row) for row in loaded(release)] == [list(columns)] * 3
    forcebody_meta.review(release, tmp_path / "review.html")
    forcebody_meta.export(release, tmp_path / "export")
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=2)
    forcebody_meta.diff(release, tmp_path / "sample")


@pytest.mark.parametrize("place", [lambda array: array, in_a_list, in_a_struct])
@pytest.mark.parametrize("name", REFUSED)
def test_any_other_is_refused_by_name(name, place):
    content = stored("arrow", {"odd": place(REFUSED[name])})
    with pytest.raises(Unreadable, match="`odd`.*not supported") as raised:
        read_table(lambda _: io.BytesIO(content), ["a.arrow"], Reading())
    assert raised.value.finding.code == "not-supported"


@pytest.mark.parametrize(
    "file, name",
    [("odd.arrow", "dense union"), *(("odd.parquet", name) for name in list(REFUSED)[5:])],
)
def test_one_such_file_does_not_stop_init(tmp_path, file, name):
    files = {file: stored(file.partition(".")[2], {"odd": REFUSED[name]}), "t.csv": "a,b\n1,x\n2,y\n"}
    report = forcebody_meta.init(write(tmp_path, files))
    assert file in said(report, "wrong-type" if name.startswith("far") else "not-supported")
    assert name.startswith("far") or f"not supported: {file}" in report.summary
    assert "t.csv" in (tmp_path / "dataset.yaml").read_text()
