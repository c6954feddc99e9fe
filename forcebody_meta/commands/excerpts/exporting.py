"""Rows with their arrays as Parquet shards, and the source that describes those."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forcebody_meta.core.findings import CannotRun, Finding, ReleaseWarning
from forcebody_meta.core.model import FIELD_TEXTS, Json, RecordSet
from forcebody_meta.core.text import claim, identifier, listing, slug, without_empty
from forcebody_meta.core.vocabulary import hub_split_name
from forcebody_meta.core.workers import Progress
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.figures.prose import escape
from forcebody_meta.data.tables.columns import changed_type, column_of, plainer
from forcebody_meta.drafting.dataset import dataset_sections
from forcebody_meta.loading.adapters import FieldInfo
from forcebody_meta.loading.dataset import Dataset
from forcebody_meta.loading.records import Records

from .inherited import copy_licence_files, licences_with_files, with_own_figures
from .media import feature_of, with_features
from .shards import write_shards
from .spread import SpreadFiles

_NOT_FOR_PARQUET = ("struct", "complex", "object", "void", "vlen", "timedelta")
_MOST_NAMED = 20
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
        SpreadFiles(files.store, files.digests, files.allow_pickle, files.listed),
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
    licence_files = copy_licence_files(dataset._published, out)
    _name_what_is_left_out(dataset, table, records, selection, licence_files)

    def batches(part: Records) -> Iterator[Any]:
        nonlocal done
        for batch in part.batches():
            yield (batch if batch.schema == schema else batch.cast(schema)).replace_schema_metadata(schema.metadata)
            progress("Exporting", done := done + len(batch), len(records))

    (out / "data").mkdir(exist_ok=True)
    patterns: dict[str | None, str] = {}
    taken: set[str] = set()
    for split, part in _by_split(dataset, table, records, selection).items():
        patterns[split] = f"data/{claim(slug(split or 'part', '.').lower() or 'split', taken)}-*.parquet"
        write_shards(out, patterns[split], schema, batches(part), selection.shard_bytes)
    is_whole = selection.split is None and len(records) == (table.rows or len(records))
    parents = [field.references.table for field in table.fields if field.references]
    unchanged = [table.name, *parents] if is_whole else []
    return _source(dataset._published, table, records.fields, schema, patterns, hub, unchanged)


def _warn(code: str, message: str, fix: str = "", *, is_asked_for: bool = False) -> None:
    severity = "note" if is_asked_for else "warning"
    warnings.warn(ReleaseWarning(Finding(code, message, severity=severity, fix=fix)), stacklevel=3)


def _name_what_is_left_out(
    dataset: Dataset, table: RecordSet, records: Records, selection: Selection, copied: Collection[str]
) -> None:
    """A warning for whole tables and sets that nobody chose to omit, and a note for the rest."""

    def quoted(names: Iterable[str]) -> str:
        return listing((f"`{name}`" for name in names), _MOST_NAMED)

    published, release = dataset._published, dataset._release
    joined = {join.file_set.id for join in records._plan.joins}
    tied = {s.id for s in release.array_sets if s.row and s.row.table == table.name} | joined
    sets = [s.name for s in release.file_sets if s.id not in tied and s.name in dataset.record_sets]
    schema = published.build_info and published.build_info.schema
    no_tables = {schema, *(file_set.name for file_set in release.file_sets)}
    tables = [r for r in release.record_sets if r.inline is None and r.name not in no_tables]
    if others := [name for name in dict.fromkeys([*(r.name for r in tables), *sets]) if name != table.name]:
        message = f"Only `{table.name}` is exported, and not {quoted(others)}."
        _warn("left-out", message, is_asked_for=selection.record_set is not None)
    in_tables = {
        path for r in tables for path in (*r.paths, *r.splits.files.values(), *map(published.store.archive_of, r.paths))
    }
    accounted = {*copied, *in_tables, *published.metadata_paths, *(a for s in release.file_sets for a in s.archives)}
    every_field = dataset.records(table.name, selection.split, "*").fields
    rest = {
        "splits": [name for name in dataset.splits(table.name) if selection.split not in (None, name)],
        "fields": [name for name, info in every_field.items() if name not in records.fields and _fits_parquet(info)],
        "files": [file.path for file in release.files if file.path and file.path not in accounted],
    }
    if parts := [f"the {kind} {quoted(names)}" for kind, names in rest.items() if names]:
        _warn("left-out", f"The export lacks {'; '.join(parts)}.", f"They remain in {release.name}.", is_asked_for=True)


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
    published: Published,
    table: RecordSet,
    fields: dict[str, FieldInfo],
    schema: Any,
    patterns: dict[str | None, str],
    hub: str | None,
    unchanged: Collection[str],
) -> Json:
    """`unchanged` are the parent's tables whose figures hold for the export too."""
    name, release = identifier(table.name), published.declared
    names = {field.header: field.name for field in table.fields}
    of_the_original = ("prov:wasDerivedFrom", "identifier", "variableMeasured")
    document = dataset_sections({k: v for k, v in release.about.items() if k not in of_the_original}, hub)
    dataset = document["dataset"]
    if licences := licences_with_files(published, dataset["license"]):
        dataset["license"] = licences[0] if len(licences) == 1 else licences
        document["croissant"].pop("license", None)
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
    origin = {"name": parent, "url": dataset.get("url")}
    document |= {"tables": {name: without_empty(entry)}, "provenance": {"sources": [without_empty(origin)]}}
    document = with_own_figures(without_empty(document), published, unchanged)
    document["dataset"] |= {
        "name": f"{dataset['name']}-parquet",
        "description": f"{{{{ count({name}) }}}} records of {escape(parent)} as Parquet, with arrays as nested lists."
        + (
            " Computed figures are those of these records."
            if published.build_info
            else f" Figures elsewhere in this text are those of {escape(parent)} itself."
        ),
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
