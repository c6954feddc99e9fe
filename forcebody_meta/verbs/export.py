"""`export`: rows with their arrays as Parquet shards, in a release of its own."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..drafting.dataset import dataset_sections
from ..figures.prose import escape
from ..findings import CannotRun, Finding, ReleaseWarning, Report
from ..loading.arrow import to_arrow
from ..loading.dataset import Dataset
from ..loading.records import FieldInfo, Record, Records
from ..model import FIELD_TEXTS, Json, RecordSet, Release
from ..source.loader import map_prose
from ..source.writer import commented
from ..store.writing import new_folder
from ..tables.writing import for_pandas
from ..text import identifier, slug, without_empty
from ..workers import Progress, silent
from .build import build

SOURCE = "dataset.yaml"
_ROW_GROUP_BYTES = 8 * 10**6
_NOT_FOR_PARQUET = ("struct", "complex", "object", "void", "vlen", "timedelta")


@dataclass(frozen=True)
class Selection:
    record_set: str | None
    fields: list[str]
    split: str | None = None
    trim: bool = False
    shard_bytes: int = 64 * 10**6


def export(
    dataset: Dataset, out: Path, selection: Selection, hub: str | None = None, progress: Progress = silent
) -> Report:
    release = dataset._release
    linked = [s.row.table if s.row else s.name for s in release.array_sets]
    name = selection.record_set or next(iter([*linked, *dataset.record_sets]), "")
    table = dataset._find(release, name)[1]
    records = _records(dataset, table, selection)
    splits = _split_of_each(dataset, table, records, selection)
    with new_folder(out), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ReleaseWarning)
        types = {f.name: f.type for f in records._for_datasets().schema}
        shards = _Shards(out, types, selection.shard_bytes)
        for done, (record, split) in enumerate(zip(records, splits, strict=True), 1):
            shards.add(record, split)
            progress("Exporting", done, len(records))
        patterns = shards.close()
        document = _source(release, table, records.fields, types, patterns, hub)
        (out / SOURCE).write_text(commented(document, "Written by `forcebody-meta export`.", {}), encoding="utf-8")
        report = build(out / SOURCE, cache=False, progress=progress)
    noticed = [w.message.args[0] for w in caught if isinstance(w.message, ReleaseWarning)]
    report.findings = [*dict.fromkeys(f for f in noticed if isinstance(f, Finding)), *report.findings]
    return report


def _records(dataset: Dataset, table: RecordSet, selection: Selection) -> Records:
    """Every column, the chosen arrays, and the masks and flags without which those would mislead."""
    chosen = dataset.records(table.name, selection.split, selection.fields)
    if not isinstance(chosen, Records) or not len(chosen):
        raise CannotRun(
            f"`{table.name}` has no rows that can be exported: it must be a plain table, or a set of arrays."
        )
    arrays = {
        n: f for n, f in chosen.fields.items() if n in selection.fields or not f.dtype.startswith(_NOT_FOR_PARQUET)
    }
    if left_out := [name for name in chosen.fields if name not in arrays]:
        warnings.warn(f"Parquet cannot hold {', '.join(left_out)}, so they are left out.", ReleaseWarning, stacklevel=2)
    conditions = [name for info in arrays.values() for name in (info.mask, info.flag) if name]
    wanted = [*(field.name for field in table.fields), *arrays, *conditions]
    return dataset.records(table.name, selection.split, wanted, trim=selection.trim)


def _split_of_each(dataset: Dataset, table: RecordSet, records: Records, selection: Selection) -> list[str | None]:
    homes = {
        row: split
        for split in dataset.splits(table.name)
        for row in dataset.records(table.name, split, [])._plan.rows.tolist()
    }
    splits = [homes.get(row) for row in (range(len(records)) if records._plan.rows is None else records._plan.rows)]
    return splits if table.splits.by and None not in splits else [None] * len(splits)


class _Shards:
    """Each split fills shards of its own, a row group at a time."""

    def __init__(self, out: Path, types: dict[str, Any], shard_bytes: int) -> None:
        self.out, self.types, self.shard_bytes = out, types, shard_bytes
        self.pending: dict[str | None, tuple[list[Record], int]] = {}
        self.open: dict[str | None, tuple[Any, int]] = {}
        self.counts: dict[str | None, int] = {}
        (out / "data").mkdir()

    def add(self, record: Record, split: str | None) -> None:
        rows, size = self.pending.get(split, ([], 0))
        rows.append(record)
        self.pending[split] = rows, size + sum(getattr(value, "nbytes", 8) for value in record.values())
        if self.pending[split][1] >= min(_ROW_GROUP_BYTES, self.shard_bytes):
            self._flush(split)

    def _flush(self, split: str | None) -> None:
        rows, size = self.pending.pop(split)
        columns = {name: to_arrow(name, [row[name] for row in rows], kind) for name, kind in self.types.items()}
        table = pa.table(columns, for_pandas(pa.schema(self.types)))
        if split not in self.open:
            number = self.counts[split] = self.counts.get(split, -1) + 1
            path = self.out / self._pattern(split).replace("*", f"{number:05d}")
            self.open[split] = pq.ParquetWriter(path, table.schema, compression="zstd"), 0
        writer, written = self.open.pop(split)
        writer.write_table(table)
        if written + size < self.shard_bytes:
            self.open[split] = writer, written + size
        else:
            writer.close()

    def _pattern(self, split: str | None) -> str:
        return f"data/{slug(split or 'part', '.')}-*.parquet"

    def close(self) -> dict[str | None, str]:
        for split in list(self.pending):
            self._flush(split)
        for writer, _ in self.open.values():
            writer.close()
        return {split: self._pattern(split) for split in self.counts}


def _source(
    release: Release,
    table: RecordSet,
    fields: dict[str, FieldInfo],
    types: dict[str, Any],
    patterns: dict[str | None, str],
    hub: str | None,
) -> Json:
    name = identifier(table.name)
    names = {field.header: field.name for field in table.fields}
    document = dataset_sections(
        {k: v for k, v in release.about.items() if not k.startswith("prov:wasDerivedFrom")}, hub
    )
    dataset = document["dataset"]
    parent = f"{dataset['name']} {dataset['version']}"
    entry: Json = {"description": table.description, "key": [names[column] for column in table.key]}
    if None in patterns:
        entry["path"] = patterns[None]
    else:
        entry["splits"] = without_empty(
            {"by": names[table.splits.by], "group": names.get(table.splits.group), "files": patterns}
        )
    entry["columns"] = {key: _column(info, name, str(types[key]).count("list<")) for key, info in fields.items()}
    origin = {"name": parent, "url": dataset.get("url"), "description": dataset.get("description")}
    document |= {"tables": {name: without_empty(entry)}, "provenance": {"sources": [without_empty(origin)]}}
    document = map_prose(without_empty(document), lambda text, _: escape(text))
    document["dataset"] |= {
        "name": f"{dataset['name']}-parquet",
        "description": f"{{{{ count({name}) }}}} records of {escape(parent)} as Parquet, with arrays as nested lists. "
        f"Figures elsewhere in this text are those of {escape(parent)} itself.",
    }
    for key in ("name", "description", "version"):
        document.get("croissant", {}).pop(key, None)
    return document


def _column(info: FieldInfo, table: str, depth: int) -> Json:
    if info.shape is None or len(info.shape) != depth:
        info = replace(info, shape=())
    rate = info.rate if not isinstance(info.rate, str) else None if "." in info.rate else f"{table}.{info.rate}"
    return without_empty(
        {key: getattr(info, key) for key in FIELD_TEXTS} | {"shape": list(info.shape or ()), "rate": rate}
    )
