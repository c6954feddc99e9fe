"""Arrow IPC, as `datasets` and polars, which has its own reader, write and read it. All files are synthetic."""

import datetime
import io

import polars
import pyarrow as pa
import pytest
from helpers import codes, loaded, stock
from layout_helpers import draft, in_datasets

import forcebody_meta
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table

FRAME = polars.DataFrame(
    {
        "text": ["007", "", None, "NA"],
        "large": [2**63 - 1, None, -1, 0],
        "small": polars.Series([1, 2, 3, 255], dtype=polars.UInt8),
        "float": [0.1, None, 1e300, -0.0],
        "flag": [True, None, False, True],
        "day": [datetime.date(2020, 1, day) for day in range(1, 5)],
        "moment": [datetime.datetime(2020, 1, 1, 0, 0, 0, micro) for micro in range(4)],
        "class": polars.Series(["a", "b", "a", None], dtype=polars.Categorical),
        "tokens": [["a", "b"], [], None, [None]],
        "box": [{"x": x, "name": "n"} for x in range(4)],
        "bytes": [b"\0\xff", b"", None, b"a"],
    }
)


def rows(content):
    table = read_table(lambda _: io.BytesIO(content), ["a.arrow"], Reading())
    return [row for batch in table.batches() for row in batch.to_pylist()]


@pytest.mark.parametrize("level", [polars.CompatLevel.oldest(), polars.CompatLevel.newest()], ids=["offsets", "views"])
@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("write", [polars.DataFrame.write_ipc, polars.DataFrame.write_ipc_stream])
def test_files_and_streams_give_what_polars_wrote(write, compression, level):
    assert rows(write(FRAME, None, compression=compression, compat_level=level).getvalue()) == FRAME.to_dicts()


def test_many_batches_give_what_polars_reads():
    sink, table = io.BytesIO(), pa.table({"n": range(1000), "word": [f"{n:04}" for n in range(1000)]})
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    assert rows(sink.getvalue()) == polars.read_ipc_stream(sink.getvalue()).to_dicts()


@pytest.mark.parametrize("write", [polars.DataFrame.write_ipc, polars.DataFrame.write_ipc_stream])
def test_a_cut_file_is_unreadable(write):
    with pytest.raises(Unreadable, match="no readable Arrow file"):
        rows(write(FRAME, None).getvalue()[:-100])


def test_feather_1_is_not_supported_and_not_called_damaged():
    with pytest.raises(Unreadable) as raised:
        rows(b"FEA1" + bytes(40) + b"FEA1")
    assert raised.value.finding.code == "not-supported"


def saved(split, count):
    import datasets

    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["bad", "good"]))
    columns = {"text": [f"{split} {n}" for n in range(count)], "label": [n % 2 for n in range(count)]}
    return datasets.Dataset.from_dict(columns, features)


@pytest.mark.needs_datasets
def test_a_folder_from_save_to_disk_is_one_table_for_every_command(tmp_path):
    import datasets

    release = tmp_path / "release"
    datasets.DatasetDict(train=saved("a", 6), held=saved("b", 3)).save_to_disk(release, num_shards={"train": 2})
    document = draft(release, {})
    (name,) = document["tables"]
    assert "Files described: 8 of 8" in document["said"].summary
    assert not codes(forcebody_meta.check(release), "error")
    original = datasets.load_from_disk(release)
    after = datasets.load_dataset(str(release), cache_dir=tmp_path / "cache")
    for split, expected in original.items():
        assert after[split].select_columns(["text", "label"]).to_list() == expected.to_list()
        assert after[split].features["label"].names == ["bad", "good"]
        assert [row["text"] for row in loaded(release, name, split=split)] == list(expected["text"])
    assert len(list(stock(release, name))) == 9
    forcebody_meta.export(release, tmp_path / "export")
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=4)
    assert [sum(map(len, in_datasets(tmp_path / own).values())) for own in ("export", "sample")] == [9, 4]


@pytest.mark.needs_datasets
def test_a_single_split_at_the_top_gets_advice_that_works(tmp_path):
    import datasets

    saved("a", 4).save_to_disk(tmp_path / "top")
    assert "card-misleads-datasets" in codes(forcebody_meta.init(tmp_path / "top"), "warning")
    saved("a", 4).save_to_disk(tmp_path / "moved/train")
    datasets.load_from_disk(tmp_path / "moved/train").map(lambda row: {"more": 1})
    assert codes(draft(tmp_path / "moved", {})["said"], "warning") == set()
    assert len(in_datasets(tmp_path / "moved")["train"]) == 4
    assert "cache-" not in (tmp_path / "moved/MD5SUMS.txt").read_text()
