"""Rows with their arrays as Parquet shards, and the source that describes those."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..drafting.dataset import dataset_sections
from ..figures.prose import escape
from ..findings import CannotRun, Finding, ReleaseWarning
from ..loading.adapters import FieldInfo
from ..loading.dataset import Dataset
from ..loading.records import Records
from ..model import FIELD_TEXTS, Json, RecordSet, Release
from ..source.loader import map_prose
from ..tables.columns import changed_type, column_of, plainer
from ..text import claim, identifier, slug, without_empty
from ..vocabulary import hub_split_name
from ..workers import Progress
from .shards import write_shards

_NOT_FOR_PARQUET = ("struct", "complex", "object", "void", "vlen", "timedelta")


@dataclass(frozen=True)
class Selection:
    record_set: str | None
    fields: list[str]
    split: str | None = None
    trim: bool = False
    shard_bytes: int = 64 * 10**6


def write_export(dataset: Dataset, out: Path, selection: Selection, hub: str | None, progress: Progress) -> Json:
    """Writes the shards, and returns their source."""
    release = dataset._release
    linked = [s.row.table if s.row else s.name for s in release.array_sets]
    table = dataset._find(release, selection.record_set or next(iter([*linked, *dataset.record_sets]), ""))[1]
    records = _records(dataset, table, selection)
    schema, done = records._for_datasets().schema, 0

    def batches(part: Records) -> Iterator[Any]:
        nonlocal done
        for batch in part._for_datasets().batches():
            yield batch if batch.schema == schema else batch.cast(schema)
            progress("Exporting", done := done + len(batch), len(records))

    (out / "data").mkdir()
    patterns: dict[str | None, str] = {}
    taken: set[str] = set()
    for split, part in _by_split(dataset, table, records, selection).items():
        patterns[split] = f"data/{claim(slug(split or 'part', '.').lower() or 'split', taken)}-*.parquet"
        write_shards(out, patterns[split], schema, batches(part), selection.shard_bytes)
    return _source(release, table, records.fields, schema, patterns, hub)


def _records(dataset: Dataset, table: RecordSet, selection: Selection) -> Records:
    """Every column, the chosen arrays, and the masks and flags without which those would mislead."""
    chosen = dataset.records(table.name, selection.split, selection.fields)
    if not isinstance(chosen, Records) or not len(chosen):
        raise CannotRun(
            f"`{table.name}` has no rows that can be exported: it must be a plain table, or a set of arrays."
        )
    columns = [field.name for field in table.fields]
    arrays = {
        n: f
        for n, f in chosen.fields.items()
        if n in selection.fields or n in columns or not f.dtype.startswith(_NOT_FOR_PARQUET)
    }
    if left_out := [name for name in chosen.fields if name not in arrays]:
        message = f"Parquet cannot hold {', '.join(left_out)}, so they are left out."
        warnings.warn(
            ReleaseWarning(Finding("wrong-dtype", message, severity="warning", fix="Load them instead.")), stacklevel=2
        )
    conditions = [name for info in arrays.values() for name in (info.mask, info.flag) if name]
    wanted = [*columns, *arrays, *conditions]
    return dataset.records(table.name, selection.split, wanted, trim=selection.trim)


def _by_split(dataset: Dataset, table: RecordSet, records: Records, selection: Selection) -> dict[str | None, Records]:
    """All in one part, unless a column gives each row its split."""
    names = [selection.split] if selection.split else dataset.splits(table.name)
    parts = {name: dataset.records(table.name, name, list(records.fields), trim=selection.trim) for name in names}
    if not table.splits.by or sum(map(len, parts.values())) != len(records):
        return {None: records}
    return {name: part for name, part in parts.items() if len(part)}


def _source(
    release: Release,
    table: RecordSet,
    fields: dict[str, FieldInfo],
    schema: Any,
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
    renamed = {split: hub_split_name(split) for split in patterns if split and hub_split_name(split) != split}
    if None in patterns:
        entry["path"] = patterns[None]
    else:
        entry["splits"] = without_empty(
            {"by": names[table.splits.by], "group": names.get(table.splits.group), "files": patterns, "rename": renamed}
        )
    entry["columns"] = {key: _column(info, name, schema.field(key).type) for key, info in fields.items()}
    parts = [part for field in table.fields for part in field.with_descendants()]
    entry["columns"] |= {p.name: p.description for p in parts if p.description and p.name not in fields}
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


def _column(info: FieldInfo, table: str, kind: Any) -> Json:
    depth = column_of("", changed_type(kind, plainer)).depth
    if info.shape is None or len(info.shape) != depth:
        info = replace(info, shape=())
    rate = info.rate if not isinstance(info.rate, str) else None if "." in info.rate else f"{table}.{info.rate}"
    return without_empty(
        {key: getattr(info, key) for key in FIELD_TEXTS} | {"shape": list(info.shape or ()), "rate": rate}
    )
