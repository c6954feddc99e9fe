"""Parquet is read in place, and every type keeps its exact value."""

import datetime as dt
import io
import tempfile
import uuid
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import codes, croissant, loaded, make, parquet, said, snapshot, status, stock
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta import check, load
from forcebody_meta.commands.export import export
from forcebody_meta.formats.tabular import parquet as parquet_format

TABLE = "tables: {t: t.parquet}\n"


def built(folder, files, body=TABLE):
    report = make(folder, body, files)
    assert codes(report, "error") == set()
    return report


def is_proved(folder):
    report = check(folder, jobs=1)
    assert [str(finding) for finding in report.findings if finding.severity == "error"] == []
    return status(report, "value-mismatch") == "passed"


def rows_in(folder):
    return pa.concat_tables(pq.ParquetFile(path).read() for path in sorted(folder.glob("**/*.parquet")))


def test_a_folder_that_datasets_wrote_is_left_as_datasets_reads_it(tmp_path, cli):
    import datasets
    from PIL import Image

    features = datasets.Features(
        image=datasets.Image(),
        label=datasets.ClassLabel(names=["cat", "dog"]),
        objects={
            "kind": datasets.List(datasets.ClassLabel(names=["ear"])),
            "area": datasets.List(datasets.Value("float32")),
        },
    )
    folder = tmp_path / "pets"
    (folder / "data").mkdir(parents=True)
    for split, shades in (("train", [0, 90, 200]), ("test", [255])):
        rows = [
            {"image": Image.new("L", (2, 2), n), "label": n % 2, "objects": {"kind": [0], "area": [n / 4]}}
            for n in shades
        ]
        datasets.Dataset.from_list(rows, features).to_parquet(folder / f"data/{split}-00000-of-00001.parquet")

    def as_datasets_reads_it(cache):
        splits = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / cache))
        return {name: (split.features, split.data.to_pylist()) for name, split in splits.items()}

    before, data = as_datasets_reads_it("before"), snapshot(folder)
    assert (
        cli("init", folder, "--license", "mit", "--creator", "Example Lab", "--description", "Synthetic.").status == 0
    )
    assert cli("build", folder / "dataset.yaml").status == 0
    assert is_proved(folder)
    assert as_datasets_reads_it("after") == before
    assert "class_label" in (folder / "README.md").read_text()
    assert {name for name in snapshot(folder) if name.endswith(".parquet")} == set(data)
    [record] = load(folder).records("pets", "test")
    assert Image.open(io.BytesIO(record["image"]["bytes"])).getpixel((0, 0)) == 255


def test_split_shards_and_partitions_need_no_twin(tmp_path):
    files = {f"data/train-{n}.parquet": parquet({"n": [n]}) for n in range(12)} | {
        "data/test-0.parquet": parquet({"n": [99]})
    }
    files |= {f"parts/year={year}/a.parquet": parquet({"n": [year + 1]}) for year in (2023, 2024)}
    splits = "{files: {train: data/train-*.parquet, test: data/test-*.parquet}}"
    built(tmp_path, files, f"tables: {{t: {{splits: {splits}}}, p: parts}}\n")
    assert not (tmp_path / "parquet").exists()
    assert is_proved(tmp_path)
    assert loaded(tmp_path, split="test") == [{"n": 99, "split": "test"}]
    assert {"n": 99, "split": "test"} in list(stock(tmp_path, "t"))
    assert loaded(tmp_path, "p") == [{"n": 2024, "year": 2023}, {"n": 2025, "year": 2024}]


LONG = [Decimal("12345678901234567890"), Decimal("12345678901234567891")]
NANOSECONDS = 1_700_000_000_123_456_789
EXACT = {
    "decimal": (pa.array(LONG, pa.decimal128(20)), LONG),
    "nanoseconds": (pa.array([NANOSECONDS, None], pa.timestamp("ns")), ["2023-11-14 22:13:20.123456789", None]),
    "uint64 beside a null": (pa.array([2**64 - 1, None], pa.uint64()), [2**64 - 1, None]),
    "binary view": (pa.array([b"\x89PNG", None], pa.binary_view()), [b"\x89PNG", None]),
    "string view": (pa.array(["", "é"], pa.string_view()), ["", "é"]),
    "time": (pa.array([1, None], pa.time64("ns")), ["00:00:00.000000001", None]),
    "time of day": (pa.array([dt.time(1, 2, 3), None]), ["01:02:03", None]),
    "duration": (pa.array([dt.timedelta(days=2), None]), [dt.timedelta(days=2), None]),
    "half float": (pa.array(np.array([0.5, 65504], "f2")), [0.5, 65504.0]),
    "category": (pa.array(["a", "a"]).dictionary_encode(), ["a", "a"]),
    "uuid": (pa.array([bytes(16), None], pa.uuid()), [str(uuid.UUID(int=0)), None]),
    "period": (
        pa.table(pd.DataFrame({"a": pd.period_range("2024-01", periods=2, freq="M")}))["a"],
        ["2024-01", "2024-02"],
    ),
    "map": (pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())), [{"k": 1}, None]),
    "deep": (
        pa.array([{"ids": [{"id": LONG[0], "n": 2**63 - 1}, {"id": None, "n": None}]}, None]),
        [{"ids": [{"id": LONG[0], "n": 2**63 - 1}, {"id": None, "n": None}]}, None],
    ),
    "lists of lists of structs": (pa.array([[[{"a": 1}], []], None]), [[[{"a": 1}], []], None]),
    "odd keys": (
        pa.array([{"a b": 1, "it's": "x", "where": 2.5}, None]),
        [{"a b": 1, "it's": "x", "where": 2.5}, None],
    ),
}


@pytest.mark.parametrize("name", EXACT)
def test_a_value_stays_exact_in_every_copy(tmp_path, cli, name):
    array, values = EXACT[name]
    folder = tmp_path / "release"
    built(folder, {"t.parquet": parquet({"n": [1, 2], "a": array})})
    assert [record["a"] for record in loaded(folder)] == values
    assert is_proved(folder)
    for verb in ("sample", "export"):
        assert cli(verb, folder, "-o", tmp_path / verb).status == 0
        assert [record["a"] for record in loaded(tmp_path / verb)] == values


def test_a_tensor_keeps_its_shape(tmp_path):
    tensors = np.arange(12, dtype="i2").reshape(2, 2, 3)
    built(tmp_path, {"t.parquet": parquet({"a": pa.FixedShapeTensorArray.from_numpy_ndarray(tensors)})})
    assert np.array_equal([record["a"] for record in loaded(tmp_path)], tensors)
    assert is_proved(tmp_path)


def test_long_decimals_do_not_merge_as_keys(tmp_path):
    assert make(tmp_path, "tables: {t: {path: t.parquet, key: a}}\n", {"t.parquet": parquet({"a": LONG})}).ok
    assert [record["a"] for record in loaded(tmp_path)] == LONG


def test_a_date_that_python_cannot_express_names_its_file_and_column(tmp_path):
    report = make(tmp_path, TABLE, {"t.parquet": parquet({"at": pa.array([2**62], pa.timestamp("ms"))})})
    assert said(report, "wrong-type").startswith("t.parquet: `at` has a date outside")


def test_rows_are_counted_by_row_group_where_the_footer_says_none(tmp_path):
    content = parquet({"a": [1, 2, 3]})
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    at = content.index(b"\x16\x06\x19", footer)  # Thrift's num_rows = 3, before the list of row groups
    content = content[: at + 1] + b"\x00" + content[at + 2 :]
    assert pq.read_metadata(io.BytesIO(content)).num_rows == 0
    built(tmp_path, {"t.parquet": content})
    assert croissant(tmp_path)["forcebodyMeta"]["tables"]["t"]["rows"] == len(loaded(tmp_path)) == 3


def test_the_extension_parq(tmp_path):
    built(tmp_path, {"t.parq": parquet({"a": [1]})}, "tables: {t: t.parq}\n")
    assert loaded(tmp_path) == [{"a": 1}]
    assert is_proved(tmp_path)


def test_an_index_that_pandas_kept(tmp_path):
    frame = pd.DataFrame({"a": [5, 6, 7, 9], "b": list("wxyz")})
    built(tmp_path, {"t.parquet": frame[frame.a != 6].to_parquet()})
    assert loaded(tmp_path) == [{"a": 5, "b": "w"}, {"a": 7, "b": "y"}, {"a": 9, "b": "z"}]
    assert is_proved(tmp_path)


def test_shards_with_unlike_columns_make_one_table(tmp_path):
    files = {"d/0.parquet": parquet({"a": pa.array([1], pa.int8())}), "d/1.parquet": parquet({"a": [2.5], "b": ["x"]})}
    assert "It lacks `b`" in said(built(tmp_path, files, "tables: {t: d}\n"), "table-tidied")
    assert loaded(tmp_path) == [{"a": 1.0, "b": None}, {"a": 2.5, "b": "x"}]
    assert is_proved(tmp_path)


def test_a_true_conflict_between_shards_names_file_and_column(tmp_path):
    report = make(
        tmp_path, "tables: {t: d}\n", {"d/0.parquet": parquet({"a": [1]}), "d/1.parquet": parquet({"a": [["x"]]})}
    )
    assert said(report, "unreadable-table").startswith("d/1.parquet: `a` is list")


def test_lists_that_merely_differ_in_length_get_no_advice_to_trim(tmp_path):
    built(tmp_path, {"t.parquet": parquet({"tokens": [[1, 2, 3]], "scores": [[0.5]]})})
    with warnings.catch_warnings(action="error"):
        assert len(loaded(tmp_path)[0]["tokens"]) == 3


def test_load_reads_only_the_columns_and_row_groups_that_are_asked_for(tmp_path, monkeypatch):
    pq.write_table(pa.table({"n": range(100), "text": list(map(str, range(100)))}), tmp_path / "t.parquet", 10)
    built(tmp_path, {})
    reads, batches = [], parquet_format.batches
    monkeypatch.setattr(parquet_format, "batches", lambda *given: reads.append(given[2:4]) or batches(*given))
    records = load(tmp_path).records("t", fields=["text"])
    assert (len(records), reads) == (100, [])
    assert records[42] == {"text": "42"}
    assert reads == [(["text"], [4])]
    [batch] = load(tmp_path).records("t", fields=["text"], where={"n": [71, 72]}).batches()
    assert batch.to_pydict() == {"text": ["71", "72"]}
    assert reads[-1] == (["text"], [7])


def test_splits_named_in_chinese_get_files_of_their_own(tmp_path, cli):
    body = "tables: {t: {path: t.parquet, splits: {by: part}}}\n"
    built(tmp_path / "a", {"t.parquet": parquet({"n": [1, 2], "part": ["训练", "测试"]})}, body)
    assert cli("export", tmp_path / "a", "-o", tmp_path / "b").status == 0
    assert [loaded(tmp_path / "b", split=name)[0]["n"] for name in ("训练", "测试")] == [1, 2]
    assert len(list((tmp_path / "b").glob("**/*.parquet"))) == 2


LEAVES = [
    (pa.int8(), st.integers(-128, 127)),
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.float32(), st.floats(width=32, allow_nan=False)),
    (pa.float64(), st.floats(allow_nan=False)),
    (pa.bool_(), st.booleans()),
    (pa.string(), st.text(max_size=4)),
    (pa.binary(), st.binary(max_size=4)),
    (pa.decimal128(30, 2), st.decimals(-(10**27), 10**27, places=2)),
    (pa.date32(), st.dates()),
    (pa.timestamp("ns"), st.integers(-(2**62), 2**62)),
    (pa.timestamp("us", "UTC"), st.integers(0, 2**50)),
    (pa.duration("ms"), st.integers(-(2**40), 2**40)),
]


def lists_of(inner):
    return pa.list_(inner[0]), st.lists(st.none() | inner[1], max_size=3)


def structs_of(parts):
    values = st.fixed_dictionaries({name: st.none() | part[1] for name, part in parts.items()})
    return pa.struct({name: part[0] for name, part in parts.items()}), values


NAMES = st.sampled_from(["a", "b", "name", "x y", "é"])
KINDS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: inner.map(lists_of) | st.dictionaries(NAMES, inner, min_size=1, max_size=3).map(structs_of),
    max_leaves=5,
)


@st.composite
def nested_tables(draw):
    rows, columns = draw(st.integers(1, 4)), draw(st.dictionaries(NAMES, KINDS, min_size=2, max_size=4))
    values = {name: draw(st.lists(st.none() | own, min_size=rows, max_size=rows)) for name, (_, own) in columns.items()}
    return pa.table({name: pa.array(values[name], kind) for name, (kind, _) in columns.items()})


@pytest.mark.slow
@settings(max_examples=25)
@given(nested_tables())
def test_any_nested_table_goes_through_build_load_and_export_unchanged(table):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        built(folder / "a", {"t.parquet": parquet(table)})
        records = load(folder / "a").records("t")
        assert pa.Table.from_batches(records.batches()).equals(table)
        assert [record.keys() for record in records] == [set(table.column_names)] * len(table)
        assert is_proved(folder / "a")
        assert export(folder / "a", folder / "b", record_set="t").ok
        assert rows_in(folder / "b/data").equals(table)


@pytest.mark.parametrize("splits", ["", ", splits: {by: part}"])
def test_datasets_gets_a_map_as_pairs(tmp_path, splits):
    import datasets

    tags = pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int32()))
    columns = {"part": ["train"] * 3, "price": [Decimal("1.50")] * 3, "tags": tags}
    built(tmp_path / "r", {"t.parquet": parquet(columns)}, f"tables: {{t: {{path: t.parquet{splits}}}}}\n")
    records = load(tmp_path / "r").records("t")
    by_card = datasets.load_dataset(str(tmp_path / "r"), cache_dir=str(tmp_path / "cache"))["train"]
    for rows in (by_card, records.to_datasets(), records.to_datasets(streaming=True)):
        assert [row["tags"] for row in rows] == [[{"key": "a", "value": 1}], [], None]
    assert is_proved(tmp_path / "r")
