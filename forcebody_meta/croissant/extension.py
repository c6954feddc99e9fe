"""The form of what `build` records in a Croissant file. It is checked once, so that its readers can rely on it."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.core.model import EXTENSION, EXTENSION_FORMATS, Json, Splits
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import shown
from forcebody_meta.formats.registry import FORMATS


class _Table(TypedDict, total=False):
    paths: list[str]
    options: Reading
    twin: str
    rows: int
    splits: Splits
    references: dict[str, str]


class _FileSet(TypedDict, total=False):
    name: str
    count: int
    format: str
    options: Reading
    row: str
    dims: dict[str, str | list[int]]


class _Extension(TypedDict, total=False):
    hub: str
    revision: str
    source: str
    schema: str
    ignore: dict[str, str]
    exclude: list[str]
    outputs: list[str]
    tables: dict[str, _Table]
    fileSets: dict[str, _FileSet]
    figures: list[dict[str, Any]]


# Where the type alone is not enough, by key.
_IS_VALID: dict[str, Callable[[Any], object]] = {
    "paths": len,
    "delimiter": lambda text: len(text.replace("\\t", "\t")) == 1 and text not in '"\r\n',
    "decimal": lambda mark: mark in (".", ","),
    "format": lambda name: name in FORMATS,
    "type": lambda kind: kind in ("text", "integer", "float", "boolean", "date", "datetime"),
}
_hints = cache(get_type_hints)


def extension_of(document: Json, file: str) -> Json:
    """Empty for a hand-made release. Raises Unreadable where it is damaged."""
    extension = document.get(EXTENSION, {})
    version = extension.get("format", 1) if isinstance(extension, dict) else 1
    if type(version) is int and version > max(EXTENSION_FORMATS):
        raise CannotRun(f"{file} was written by a newer forcebody-meta. Upgrade to read it.")
    faults = _faults(extension, _Extension, EXTENSION)
    for place, value in faults if version in EXTENSION_FORMATS else [(f"{EXTENSION}.format", version)]:
        message = f"What `build` recorded is damaged: `{place}` cannot be {shown(value)}."
        raise Unreadable(Finding("invalid-croissant", message, file, field=place, fix="Build the release again."))
    return extension


def _faults(value: Any, kind: Any, place: str) -> Iterator[tuple[str, Any]]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        if all(any(_faults(value, choice, place)) for choice in arguments):
            yield place, value
    elif origin in (list, tuple) and isinstance(value, list):
        for number, item in enumerate(value):
            yield from _faults(item, arguments[0], f"{place}.{number}")
    elif origin is dict and isinstance(value, dict):
        for key, item in value.items():
            yield from _faults(item, arguments[1], f"{place}.{key}")
    elif (is_typeddict(kind) or is_dataclass(kind)) and isinstance(value, dict):
        yield from _faults_of_keys(value, kind, place)
    elif kind is not Any and (type(value) is not kind or (kind is int and not 0 <= value < 2**53)):
        yield place, value


def _faults_of_keys(entries: Json, kind: Any, place: str) -> Iterator[tuple[str, Any]]:
    """A key that we do not know is passed over, unless it would change how a table is read."""
    for key, item in entries.items():
        if key in _hints(kind):
            yield from _faults(item, _hints(kind)[key], f"{place}.{key}")
            if item is None or not _IS_VALID.get(key, lambda _: True)(item):
                yield f"{place}.{key}", item
        elif kind is not Splits and is_dataclass(kind):
            yield f"{place}.{key}", item
