"""Reads the BuildInfo of a Croissant file. It is upgraded and validated once, so that its users can rely on it."""

from dataclasses import fields
from typing import Any, TypeVar

import msgspec

from forcebody_meta.core.build_info import NEWEST_BUILD_FORMAT, BuildInfo, FileSetInfo, TableInfo
from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.core.model import EXTENSION, Json
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.core.text import shown
from forcebody_meta.formats.registry import FORMATS

T = TypeVar("T")

# Where the type alone is not enough, by key.
_IS_VALID = {
    "delimiter": lambda text: len(text.replace("\\t", "\t")) == 1 and text not in '"\r\n',
    "decimal": lambda mark: mark in (".", ","),
    "format": lambda name: name in FORMATS,
    "type": lambda kind: kind in ("text", "integer", "float", "boolean", "date", "datetime"),
    **dict.fromkeys(("header_row", "skip_rows", "skip_footer"), lambda rows: 0 <= rows < 2**53),
}


class _Damaged(Exception):
    """Its arguments are the place and what is wrong there."""


def read_build_info(document: Json, file: str) -> BuildInfo | None:
    """None for a hand-made release. Raises Unreadable where it is damaged."""
    recorded = document.get(EXTENSION, {})
    if recorded == {}:
        return None
    try:
        recorded = _decoded(recorded, Json, EXTENSION)
        version = _decoded(recorded.get("format", 1), int, f"{EXTENSION}.format")
        if version > NEWEST_BUILD_FORMAT:
            raise CannotRun(f"{file} was written by a newer forcebody-meta. Upgrade to read it.")
        if version < 1:
            raise _Damaged(f"{EXTENSION}.format", f"it cannot be {version}")
        # One by one, since msgspec's messages do not name the keys of a mapping.
        tables = _entries(recorded, "tables", TableInfo, version)
        file_sets = _entries(recorded, "fileSets", FileSetInfo, version)
        return _decoded(recorded | {"tables": tables, "fileSets": file_sets}, BuildInfo, EXTENSION)
    except _Damaged as error:
        place, reason = error.args
        message = f"What `build` recorded is damaged at `{place}`: {reason}."
        finding = Finding("invalid-croissant", message, file, field=place, fix="Build the release again.")
        raise Unreadable(finding) from None


def _decoded(value: Any, kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        reason, _, inner = str(error).partition(" - at `$")
        raise _Damaged(place + inner.rstrip("`"), reason[0].lower() + reason[1:]) from None


def _entries(recorded: Json, key: str, kind: type[TableInfo | FileSetInfo], version: int) -> Json:
    entries = {}
    for name, given in _decoded(recorded.get(key, {}), Json, f"{EXTENSION}.{key}").items():
        place = f"{EXTENSION}.{key}.{name}"
        entry = _decoded(given, kind, place)
        if version < NEWEST_BUILD_FORMAT:
            entry = msgspec.structs.replace(entry, options=_upgraded(entry.options, is_table=kind is TableInfo))
        _validate_options(entry.options, Reading, f"{place}.options")
        if isinstance(entry, FileSetInfo) and entry.format and entry.format not in FORMATS:
            raise _Damaged(f"{place}.format", f"it cannot be {shown(entry.format)}")
        entries[name] = entry
    return entries


def _upgraded(options: Json, is_table: bool) -> Json:
    """Formats 1 and 2 had simple types unless they said `exact`. Which columns were text, the fields say."""
    upgraded = {key: value for key, value in options.items() if key != "types"}
    if is_table and options.get("types") != "exact":
        upgraded |= {"nan_is_missing": True, "lists_as_arrays": True}
    return upgraded


def _validate_options(options: Json, kind: type[Reading | ColumnReading], place: str) -> None:
    """Elsewhere an unknown key is passed over. Here it would change how a table is read."""
    _decoded(options, kind, place)
    known = {field.name for field in fields(kind)}
    for key, value in options.items():
        if key not in known or value is None or (key in _IS_VALID and not _IS_VALID[key](value)):
            raise _Damaged(f"{place}.{key}", f"it cannot be {shown(value)}")
    for name, column in options.get("columns", {}).items():
        _validate_options(column, ColumnReading, f"{place}.columns.{name}")
