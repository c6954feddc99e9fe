"""The source's tables as record sets."""

from collections.abc import Mapping
from dataclasses import replace

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import FIELD_TEXTS, Field, Json, Link, RecordSet, Splits
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.core.text import claim, listing, slug, suggest
from forcebody_meta.core.vocabulary import hub_split_name, representations, split_role
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import Column
from forcebody_meta.data.tables.mlcroissant_forms import cast_for_mlcroissant
from forcebody_meta.data.tables.reader import is_parquet
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.text_tables import column_reading
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import Described, SourceSpec, TableSpec
from forcebody_meta.storage.paths import is_glob, matching, tidy

from .bounds import with_bounds
from .gather import Data

TWINS = "parquet"
_ROLES = ["train", "validation", "test", None]
_MOST_SPLITS = 1000
MOST_CONFIGS = 1000


def described_field(name: str, spec: Described, log: Log) -> Field:
    tag = spec.representation
    if tag and tag not in representations():
        fix = suggest(tag, representations())
        log.report("unknown-representation", f"`{tag}` is no built-in representation.", tag, fix)
    return Field(name, shape=spec.shape, **{key: getattr(spec, key).strip() for key in FIELD_TEXTS})


def has_column(name: str, table: Table, column: str, log: Log, at: str | None = None) -> bool:
    """Of plain values, as a key, a reference or a split needs."""
    if column in table.columns and column not in table.flat:
        message = f"`{column}` of the table `{name}` is nested or binary, and a column of plain values is needed here."
        log.report("missing-column", message, at or column, "Name another column.", column)
    elif column not in table.flat:
        message = f"{table.label}, the table `{name}`, has no column `{column}`."
        log.report("missing-column", message, at or column, suggest(column, table.flat), column)
    return column in table.flat


def checked_link(text: str | None, tables: Mapping[str, Table], log: Log) -> Link | None:
    if text is None:
        return None
    link, declared = Link.parse(text), log.source.spec.tables
    if link.table not in declared:
        log.report("invalid-value", f"There is no table `{link.table}`.", text, suggest(link.table, declared))
        return None
    return link if link.table in tables and has_column(link.table, tables[link.table], link.column, log, text) else None


def checked_rate(rate: float | str | None, tables: Mapping[str, Table], log: Log) -> float | Link | None:
    return checked_link(rate, tables, log) if isinstance(rate, str) else rate


def describe_table(source: SourceSpec, name: str, data: Data, log: Log) -> RecordSet:
    spec, table = source.tables[name], data.tables[name]
    known = {part.name: None for column in table.columns.values() for part in (column, *column.descendants())}
    for column in (column for column in spec.columns if column not in known and not is_glob(column)):
        message = f"{table.label}, the table `{name}`, has no column `{column}`."
        log.report("missing-column", message, column, suggest(column, known), column)
    for column in spec.tasks:
        if has_column(name, table, column, log) and queries.counts(table, column, MOST_CONFIGS) is None:
            message = f"`{column}` has more than {MOST_CONFIGS:,} values, too many for a config each."
            log.report("invalid-value", message, column, "Name another column.")
    ids: set[str] = set()
    record_set = RecordSet(
        name,
        tuple(_column(name, spec, column, data, ids, log) for column in table.columns.values()),
        spec.description.strip(),
        tuple(data.inventory.tables[name]),
        _published_options(data.readings[name], table),
        key=tuple(column for column in spec.key if has_column(name, table, column, log)),
        splits=_splits(name, spec, data, log),
        rows=table.rows,
    )
    trouble = listing(table.mlcroissant_trouble, 2)
    if table.mlcroissant_trouble and source.outputs.twins:
        twin = f"{TWINS}/{name}.parquet"
        message = f"Stock mlcroissant would misread it: {trouble}. Its records come from {twin}."
        log.add(
            Finding(
                "parquet-twin",
                message,
                table.label,
                common="tables get a Parquet copy, as mlcroissant would misread them.",
            )
        )
        is_cast = table.stored is not None or bool(cast_for_mlcroissant(table))
        return replace(record_set, twin=twin, is_twin_cast=is_cast)
    if table.mlcroissant_trouble:
        message = f"Stock mlcroissant will misread it: {trouble}."
        log.add(Finding("twin-needed", message, table.label))
    return record_set


def _published_options(reading: Reading, table: Table) -> Json:
    """With what was guessed, and with patterns spelt out. Types are left out, as the fields carry them."""
    names = [name for name in dict.fromkeys([*reading.columns, *table.names]) if name in table.columns]
    columns = {name: replace(column_reading(reading, name), type=None) for name in names}
    kept = {name: column for name, column in columns.items() if column != ColumnReading()}
    return replace(reading, columns=kept, **table.settled).to_json()


def _column(table_name: str, spec: TableSpec, column: Column, data: Data, ids: set[str], log: Log) -> Field:
    table, header, entry = data.tables[table_name], column.name, spec.column(column.name)
    if is_parquet([table.label], spec.reading) and entry.type not in (None, column.type):
        message = f"`{header}` is stored as {column.type}, not {entry.type}."
        log.report(
            "wrong-type",
            message,
            entry.type,
            "Remove `type`. In Parquet, only a struct, map, time or duration can be `text`, and a decimal `float`.",
            header,
        )
    return replace(
        _field(spec, column, f"{table_name}/{slug(header) or 'column'}", ids, log),
        optional=queries.present(table, header) < table.rows,
        header=header,
        unit=entry.unit.strip() or table.units.get(header, ""),
        references=checked_link(entry.references, data.tables, log) if column.is_flat else None,
        rate=checked_rate(entry.rate, data.tables, log),
    )


def _field(spec: TableSpec, column: Column, usual_id: str, ids: set[str], log: Log) -> Field:
    entry = spec.column(column.name)
    if entry.shape is not None and len(entry.shape) != column.depth:
        message = f"`{column.name}` has {column.depth} axes, not {len(entry.shape)}."
        log.report("wrong-shape", message, None, key=column.name)
    id = claim(entry.id or usual_id, ids)
    parts = [_field(spec, part, f"{id}/{slug(part.key) or 'part'}", ids, log) for part in column.parts]
    field = replace(
        described_field(column.name, entry, log),
        dtype=column.type,
        shape=entry.shape or ("*",) * column.depth,
        role=entry.role,
        optional=True,
        id=id,
        parts=tuple(parts),
    )
    return with_bounds(field, entry, log)


def _splits(name: str, spec: TableSpec, data: Data, log: Log) -> Splits:
    declared, table = spec.splits, data.tables[name]
    by = declared.by or ("split" if spec.is_its_splits or declared.where or declared.lists else None)
    group = declared.group or next((c for c in table.flat if by and spec.column(c).role == "group"), None)
    by, group = (c if c and has_column(name, table, c, log) else None for c in (by, group))
    files = {split: tidy(path) for split, path in declared.files.items()}
    values = queries.counts(table, by, _MOST_SPLITS) if by else {}
    if values is None:
        message = f"`{by}` has more than {_MOST_SPLITS:,} values, so it names no splits."
        log.report("split-name", message, by, "Name another column.", f"tables.{name}.splits")
    in_data = list(map(str, values or ()))
    on_hub = {split: declared.rename.get(split, split) for split in [*files, *in_data]}
    for split, hub_name in on_hub.items():
        if hub_name != hub_split_name(hub_name) or (hub_name != split and list(on_hub.values()).count(hub_name) > 1):
            other = claim(hub_split_name(split), set(on_hub.values()))
            fix = f"Rename it to `{other}`, or do that in the card only, with `rename: {{{split}: {other}}}`."
            at = hub_name if hub_name != split else split if split in files else by
            log.report("split-name", f"`{hub_name}` cannot name a split on the Hub.", at, fix, f"tables.{name}.splits")
    for split in (split for split in (*declared.where, *declared.lists) if split not in in_data):
        log.add(
            Finding(
                "split-mismatch",
                f"No row falls in the split `{split}`.",
                table.label,
                severity="warning",
                fix="Correct its rule or list, or remove it.",
            )
        )
    if spec.is_its_splits:
        files = {}
    for split, path in list(files.items()):
        if path not in data.facts:
            del files[split]
            if matching([path], data.facts) or any(p.startswith(path.rstrip("/") + "/") for p in data.facts):
                message = "Beside `path`, each split is one file."
                log.report("invalid-value", message, declared.files[split], "Leave `path` out.")
    names = sorted({*files, *in_data}, key=lambda split: (_ROLES.index(split_role(split)), split))
    return Splits(
        by, group, files, tuple(names), {split: hub_name for split, hub_name in on_hub.items() if hub_name != split}
    )
