"""Reads a source file."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.resources import bundled_json
from forcebody_meta.core.yaml_nodes import line_of, parse
from forcebody_meta.formats.registry import FORMATS

from .decoding import decode_source
from .specs import SourceSpec
from .upgrade import upgrade
from .validation import validated

_NO_PROSE = {"stated", "figures", "expect", "imported", "exclude", "ignore", "accept", "anonymous", "hosting"}
_VERBATIM_KEYS = {"citation", "citeAs", "derive", "path", "glob", "data", "@context", "pictures", "values"}
_NAME_SECTIONS = {"columns", "fields", "tables", "arrays", "files", "key_figures"}


class Yaml(NamedTuple):
    """A file less its invalid parts, which have their findings. Its strings know their lines."""

    document: Json
    lines: tuple[str, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Source:
    """`spec` is what to read. `document` has the same as plain data, for the commands that write a source anew."""

    path: Path
    document: Json
    lines: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @cached_property
    def spec(self) -> SourceSpec:
        return decode_source(self.document)

    def with_document(self, document: Json) -> "Source":
        return replace(self, document=document)

    def line_within(self, text: str, part: str) -> int | None:
        """The line on which a part of a value of several lines stands."""
        first = line_of(text)
        if first is None:
            return None
        words = " ".join(part.split()[:4])
        return next((n for n, line in enumerate(self.lines[first - 1 :], first) if words in line), first)


def schema_of(name: str) -> Json:
    """The JSON Schema of a `source` or a `collection`, with the formats that are installed."""
    schema = deepcopy(bundled_json(f"metadata/{name}.schema.json"))
    if name == "source":
        recordings = [format.name for format in FORMATS.values() if format.kind == "recording"]
        schema["$defs"]["arrays"]["properties"]["format"]["enum"] = recordings
        tables = [format.name for format in FORMATS.values() if format.kind == "table"]
        schema["$defs"]["table"]["properties"]["format"]["enum"] = tables
    return schema


def read_yaml(path: Path, schema_name: str) -> Yaml:
    return _parse_yaml(_content(path), path, schema_name)


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limits.SOURCE_BYTES + 1)
    except OSError as error:
        raise CannotRun(f"Cannot read {path}: {error.strerror}.") from None


def _parse_yaml(content: bytes, path: Path, schema_name: str) -> Yaml:
    root, text, duplicates = parse(content, str(path))
    notes = upgrade(root, str(path)) if schema_name == "source" else []
    document, findings = validated(root, schema_of(schema_name), str(path))
    return Yaml(document, tuple(text.split("\n")), (*duplicates, *notes, *findings))


def load_source(path: Path) -> Source:
    return parse_source(_content(path), path)


def parse_source(content: bytes, path: Path) -> Source:
    document, lines, findings = _parse_yaml(content, path, "source")
    spell_out(document.get("tables", {}), "path")
    spell_out(document.get("arrays", {}), "glob")
    spell_out(document.get("files", {}), "description")
    for table in document.get("tables", {}).values():
        spell_out(table.get("columns", {}), "description")
    for arrays in document.get("arrays", {}).values():
        spell_out(arrays.get("fields", {}), "description")
    return Source(path, document, lines, findings)


def spell_out(entries: Json, key: str) -> None:
    for name, entry in entries.items():
        if isinstance(entry, str):
            entries[name] = {key: entry} if entry else {}


def map_prose(document: Json, change: Callable[[str, tuple[Any, ...]], str]) -> Json:
    """A copy in which every text that may hold figures has gone through `change`, along with its path."""

    def visit(value: Any, path: tuple[Any, ...]) -> Any:
        if path[-1] in _VERBATIM_KEYS and path[-2] not in _NAME_SECTIONS:
            return value
        if isinstance(value, dict):
            return {key: visit(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(item, (*path, i)) for i, item in enumerate(value)]
        return change(value, path) if isinstance(value, str) else value

    return {key: value if key in _NO_PROSE else visit(value, (key,)) for key, value in document.items()}
