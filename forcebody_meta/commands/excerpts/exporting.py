"""Rows with their arrays as Parquet shards, and the source that describes those."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forcebody_meta.core.findings import CannotRun, Finding, ReleaseWarning
from forcebody_meta.core.model import FIELD_TEXTS, Json, RecordSet, Release
from forcebody_meta.core.text import claim, identifier, listing, slug, without_empty
from forcebody_meta.core.vocabulary import hub_split_name
from forcebody_meta.core.workers import Progress
from forcebody_meta.data.figures.prose import escape
from forcebody_meta.data.tables.columns import changed_type, column_of, plainer
from forcebody_meta.drafting.dataset import dataset_sections
from forcebody_meta.formats.datasets_view import split_in
from forcebody_meta.loading.adapters import FieldInfo
from forcebody_meta.loading.dataset import Dataset
from forcebody_meta.loading.records import Records
from forcebody_meta.source.loader import map_prose

from .media import StoredFiles, feature_of, with_features
from .shards import write_shards

_NOT_FOR_PARQUET = ("struct", "complex", "object", "void", "vlen", "timedelta")
_SPLIT = "split"  # the column that a table gains where its files are its splits


@dataclass(frozen=True)
class Selection:
    record_set: str | None
    fields: list[str]
    split: str | None = None
    trim: bool = False
    shard_bytes: int = 64 * 10**6


def write_export(dataset: Dataset, out: Path, selection: Selection, hub: str | None, progress: Progress) -> Json:
    """Writes the shards, and returns their source."""
    files = dataset._files
    dataset = Dataset(
        dataset._published,
        StoredFiles(files.store, files.digests, files.allow_pickle),
        dataset._download,
        partial=dataset._completeness.allows_partial,
    )
    release = dataset._release
    linked = [s.row.table if s.row else s.name for s in release.array_sets]
    table = dataset._find(release, selection.record_set or next(iter([*linked, *dataset.record_sets]), ""))[1]
    records = _records(dataset, table, selection)
    joined = ((key, name, join.file_set) for join in records._plan.joins for key, name in join.fields.items())
    media = {key: feature for key, name, file_set in joined if (feature := feature_of(name, file_set))}
    schema, done = with_features(records.schema, media), 0
    if selection.record_set is None:
        _mention_the_rest(dataset, table)

    def batches(part: Records) -> Iterator[Any]:
        nonlocal done
        for batch in part.batches():
            yield (batch if batch.schema == schema else batch.cast(schema)).replace_schema_metadata(schema.metadata)
            progress("Exporting", done := done + len(batch), len(records))

    (out / "data").mkdir()
    patterns: dict[str | None, str] = {}
    taken: set[str] = set()
    for split, part in _by_split(dataset, table, records, selection).items():
        patterns[split] = f"data/{claim(slug(split or 'part', '.').lower() or 'split', taken)}-*.parquet"
        write_shards(out, patterns[split], schema, batches(part), selection.shard_bytes)
    return _source(release, table, records.fields, schema, patterns, hub)


def _warn(code: str, message: str, fix: str = "") -> None:
    warnings.warn(ReleaseWarning(Finding(code, message, severity="warning", fix=fix)), stacklevel=3)


def _mention_the_rest(dataset: Dataset, table: RecordSet) -> None:
    """Sets of files that no row names, as `val/` may be beside `train/`, and tables that are named like splits."""
    release = dataset._release
    loose = [s.name for s in release.file_sets if not s.row and (s.holds_arrays or s.has_records)]
    others = [*loose, *(name for name in release.tables if split_in(f"{name}/"))]
    if left_out := [name for name in others if name != table.name]:
        _warn("left-out", f"Only `{table.name}` is exported, and not {listing(f'`{name}`' for name in left_out)}.")


def _records(dataset: Dataset, table: RecordSet, selection: Selection) -> Records:
    """Every column, the chosen arrays, and the masks and flags without which those would mislead."""
    chosen = dataset.records(table.name, selection.split, selection.fields)
    if not isinstance(chosen, Records) or not len(chosen):
        raise CannotRun(
            f"`{table.name}` has no rows that can be exported: it must be a plain table, or a set of arrays."
        )
    columns = [field.name for field in table.fields]
    media = {key for join in chosen._plan.joins for key, name in join.fields.items() if feature_of(name, join.file_set)}
    arrays = {n: f for n, f in chosen.fields.items() if n in (*selection.fields, *columns, *media) or _fits_parquet(f)}
    if left_out := [name for name in chosen.fields if name not in arrays]:
        _warn("wrong-dtype", f"Parquet cannot hold {', '.join(left_out)}, so they are left out.", "Load them instead.")
    conditions = [name for info in arrays.values() for name in (info.mask, info.flag) if name]
    wanted = [*columns, *arrays, *conditions]
    return dataset.records(table.name, selection.split, wanted, trim=selection.trim)


def _fits_parquet(info: FieldInfo) -> bool:
    """A column has one type, and one number of axes."""
    kinds = {dtype.rstrip("0123456789") for dtype in info.dtype.split("|")}
    is_mixed = len(kinds) > 1 or (info.shape is None and info.dtype not in ("", "object"))
    return not info.dtype.startswith(_NOT_FOR_PARQUET) and not is_mixed


def _by_split(dataset: Dataset, table: RecordSet, records: Records, selection: Selection) -> dict[str | None, Records]:
    """All in one part, unless each row is in one split."""
    names = [selection.split] if selection.split else dataset.splits(table.name)
    parts = {name: dataset.records(table.name, name, list(records.fields), trim=selection.trim) for name in names}
    if parts and sum(map(len, parts.values())) == len(records) and (table.splits.by or _SPLIT not in records.fields):
        return {name: part for name, part in parts.items() if len(part)}
    parents = [field.references.table for field in table.fields if field.references]
    if parts or (not table.paths and any(map(dataset.splits, parents))):
        message = f"The rows of `{table.name}` are exported without their splits."
        _warn("left-out", message, "Give each row one split, export the table that has them, or pass --split.")
    return {None: records}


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
    of_the_original = ("prov:wasDerivedFrom", "identifier", "variableMeasured")
    document = dataset_sections({k: v for k, v in release.about.items() if k not in of_the_original}, hub)
    dataset = document["dataset"]
    parent = f"{dataset['name']} {dataset['version']}"
    entry: Json = {"description": table.description, "key": [names[column] for column in table.key]}
    renamed = {split: hub_split_name(split) for split in patterns if split and hub_split_name(split) != split}
    if None in patterns:
        entry["path"] = patterns[None]
    else:
        entry["splits"] = without_empty(
            {
                "by": names.get(table.splits.by),
                "group": names.get(table.splits.group),
                "files": patterns,
                "rename": renamed,
            }
        )
    entry["columns"] = {key: _column(info, name, schema.field(key).type, fields) for key, info in fields.items()}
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


def _column(info: FieldInfo, table: str, kind: Any, columns: Collection[str]) -> Json:
    depth = column_of("", changed_type(kind, plainer)).depth
    if info.shape is None or len(info.shape) != depth:
        info = replace(info, shape=())
    rate = info.rate
    if isinstance(rate, str):
        column = next((name for name in (rate, rate.partition(".")[2]) if name in columns), None)
        rate = column and f"{table}.{column}"
    return without_empty(
        {key: getattr(info, key) for key in FIELD_TEXTS} | {"shape": list(info.shape or ()), "rate": rate}
    )
