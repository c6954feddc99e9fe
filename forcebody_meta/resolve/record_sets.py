"""The source's tables as record sets."""

from collections.abc import Mapping
from dataclasses import replace

from ..findings import Finding
from ..formats.registry import table_format
from ..model import FIELD_TEXTS, Field, Json, Link, RecordSet, Splits
from ..source.loader import Source
from ..store.paths import is_glob, matching, tidy
from ..tables.table import Table
from ..text import as_list, claim, listing, slug, suggest
from ..vocabulary import SPLIT_NAME, representations, split_role
from .gather import Data, column_entry

TWINS = "parquet"
_ROLES = ["train", "validation", "test", None]


def described_field(source: Source, name: str, entry: Json) -> Field:
    """What columns and array fields have in common."""
    tag = entry.get("representation")
    if tag and tag not in representations():
        source.report(
            "unknown-representation", f"`{tag}` is no built-in representation.", tag, suggest(tag, representations())
        )
    texts = {key: entry.get(key, "").strip() for key in FIELD_TEXTS}
    return Field(name, shape=tuple(entry["shape"]) if "shape" in entry else None, **texts)


def has_column(source: Source, name: str, table: Table, column: str, at: str | None = None) -> bool:
    if column not in table.cells:
        message = f"{table.label}, the table `{name}`, has no column `{column}`."
        source.report("missing-column", message, at or column, suggest(column, table.cells), column)
    return column in table.cells


def checked_link(source: Source, text: str | None, tables: Mapping[str, Table]) -> Link | None:
    if text is None:
        return None
    link = Link.parse(text)
    if link.table not in source.section("tables"):
        fix = suggest(link.table, source.section("tables"))
        source.report("invalid-value", f"There is no table `{link.table}`.", text, fix)
        return None
    return (
        link if link.table in tables and has_column(source, link.table, tables[link.table], link.column, text) else None
    )


def checked_rate(source: Source, rate: float | str | None, tables: Mapping[str, Table]) -> float | Link | None:
    return checked_link(source, rate, tables) if isinstance(rate, str) else rate


def describe_table(source: Source, document: Json, name: str, data: Data) -> RecordSet:
    entry, table, paths = document["tables"][name], data.tables[name], data.inventory.tables[name]
    for column in entry.get("columns", {}):
        if column not in table.names and not is_glob(column):
            has_column(source, name, table, column)
    ids: set[str] = set()
    fields = tuple(_column(source, name, header, column_entry(entry, header), data, ids) for header in table.names)
    record_set = RecordSet(
        name,
        fields,
        entry.get("description", "").strip(),
        tuple(paths),
        _published_options(data.options[name], table),
        key=tuple(column for column in as_list(entry.get("key")) if has_column(source, name, table, column)),
        splits=_splits(source, name, entry, data),
        rows=table.rows,
    )
    if table.stock_trouble and document.get("outputs", {}).get("twins", True):
        twin = f"{TWINS}/{name}.parquet"
        message = (
            f"Stock mlcroissant would misread it: {listing(table.stock_trouble, 2)}. Its records come from {twin}."
        )
        data.findings.append(Finding("parquet-twin", message, table.label))
        return replace(record_set, twin=twin)
    if table.stock_trouble:
        message = f"Stock mlcroissant will misread it: {listing(table.stock_trouble, 2)}."
        data.findings.append(Finding("twin-needed", message, table.label))
    return record_set


def _published_options(options: Json, table: Table) -> Json:
    """Types are left out, as the fields carry them. A bare name only matters if it respelt a header."""
    columns = {
        name: {key: value for key, value in settings.items() if key != "type"}
        for name, settings in options.get("columns", {}).items()
        if name in table.names
    }
    kept = {name: settings for name, settings in columns.items() if settings}
    return {key: value for key, value in options.items() if key != "columns"} | ({"columns": kept} if kept else {})


def _column(source: Source, table_name: str, header: str, entry: Json, data: Data, ids: set[str]) -> Field:
    table = data.tables[table_name]
    field = described_field(source, header, entry)
    nested = table.nested.get(header)
    dtype = nested.type if nested else table.cells[header].type
    if table_format(table.label) == "parquet" and entry.get("type", dtype) != dtype:
        message = f"`{header}` is stored as {dtype}, not {entry['type']}."
        source.report(
            "wrong-type", message, entry["type"], "A Parquet column keeps its own type. Remove `type`.", header
        )
    depth = nested.depth if nested else 0
    if field.shape is not None and len(field.shape) != depth:
        source.report("wrong-shape", f"`{header}` has {depth} axes, not {len(field.shape)}.", None, key=header)
    return replace(
        field,
        dtype=dtype,
        shape=field.shape or ("*",) * depth,
        optional=not nested and None in table.cells[header].values,
        id=claim(entry.get("id", f"{table_name}/{slug(header) or 'column'}"), ids),
        header=header,
        references=None if nested else checked_link(source, entry.get("references"), data.tables),
        rate=checked_rate(source, entry.get("rate"), data.tables),
    )


def _splits(source: Source, name: str, entry: Json, data: Data) -> Splits:
    declared, table = entry.get("splits", {}), data.tables[name]
    by = declared.get("by", data.options[name].get("split_column"))
    by, group = (c if c and has_column(source, name, table, c) else None for c in (by, declared.get("group")))
    files = {split: tidy(path) for split, path in declared.get("files", {}).items()}
    found = [str(value) for value in table.cells[by].counts()] if by else []
    for split in dict.fromkeys([*files, *found]):
        if not SPLIT_NAME.fullmatch(split) or split == "all":
            fix = f"Rename it to `{'all_rows' if split == 'all' else slug(split)}`."
            at = split if split in files else by
            source.report("split-name", f"`{split}` cannot name a split on the Hub.", at, fix, f"tables.{name}.splits")
    if "path" not in entry and "derive" not in entry:
        files = {}  # they are the table itself, not copies of its rows
    for split, path in list(files.items()):
        if path not in data.facts:
            del files[split]
            if matching([path], data.facts) or any(p.startswith(path.rstrip("/") + "/") for p in data.facts):
                message = "Beside `path`, each split is one file."
                source.report("invalid-value", message, declared["files"][split], "Leave `path` out.")
    names = sorted({*files, *found}, key=lambda split: (_ROLES.index(split_role(split)), split))
    return Splits(by, group, files, tuple(names))
