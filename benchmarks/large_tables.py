"""Large and wide synthetic tables whose values seldom repeat. Each is written a block at a time."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

_PLAIN = pyarrow.csv.WriteOptions(quoting_style="none")
random = np.random.default_rng(0)
VOCABULARY = pa.array(
    [random.integers(97, 123, size, "u1").tobytes().decode() for size in random.integers(2, 10, 50_000)]
)


def _words(counts: np.ndarray, among: int = len(VOCABULARY)) -> pa.Array:
    return pa.ListArray.from_arrays(np.cumsum([0, *counts]), VOCABULARY.take(random.integers(among, size=counts.sum())))


def _texts(rows: int, mean_words: int) -> pa.Array:
    return pc.binary_join(_words(random.integers(mean_words // 2, 3 * mean_words // 2, rows)), " ")


def _measurements(rows: int, columns: int) -> dict[str, np.ndarray]:
    return {f"x{number}": random.normal(size=rows).round(6) for number in range(columns)}


def write_csv(folder: Path, rows: int) -> None:
    """An id, a time, eight floats and a category: 107 bytes a row."""
    writer, clock = None, np.datetime64("2024-01-01T00:00:00")
    for start in range(0, rows, 500_000):
        numbers = np.arange(start, min(start + 500_000, rows))
        times = clock + random.integers(1, 30, len(numbers)).cumsum()
        ids = pc.binary_join_element_wise("r", pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 9, "0"), "")
        categories = VOCABULARY.take(random.integers(12, size=len(numbers)))
        block = pa.table(
            {"id": ids, "time": times.astype(str), **_measurements(len(numbers), 8), "category": categories}
        )
        writer, clock = (
            writer or pyarrow.csv.CSVWriter(folder / "events.csv", block.schema, write_options=_PLAIN),
            times[-1],
        )
        writer.write_table(block)
    writer.close()


def write_jsonl(folder: Path, megabytes: int) -> None:
    """Documents of 2.1 kB, each with a nested `meta`."""
    with (folder / "docs.jsonl").open("w") as file:
        for start in range(0, 470 * megabytes, 4700):
            texts, tags = _texts(4700, 305).to_pylist(), _words(np.full(4700, 3), 99).to_pylist()
            for number, text, own in zip(range(start, start + 4700), texts, tags, strict=True):
                meta = {"url": f"https://example.org/{number}", "score": random.random(), "tags": own}
                print(json.dumps({"id": f"d{number}", "text": text, "meta": meta}), file=file)


def write_parquet(folder: Path, megabytes: int) -> None:
    """Shards of 50 MB, with an id, a text and a score."""
    (folder / "data").mkdir()
    shards, rows = megabytes // 50, 52_000
    for shard in range(shards):
        columns = {"id": shard * rows + np.arange(rows), "text": _texts(rows, 150), "score": random.random(rows)}
        pq.write_table(pa.table(columns), folder / f"data/train-{shard:05}-of-{shards:05}.parquet", 10_000)


def write_wide(folder: Path, columns: int) -> None:
    table = pa.table({"sample": [f"s{number}" for number in range(500)], **_measurements(500, columns - 1)})
    pyarrow.csv.write_csv(table, folder / "expression.csv", _PLAIN)
