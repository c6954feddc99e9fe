"""Reads a source file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import limits
from ..findings import CannotRun, Finding
from ..model import Json
from ..resources import bundled_json
from .validation import validated
from .yaml_nodes import line_of, parse

_NO_PROSE = {"stated", "figures", "expect", "imported", "exclude", "ignore", "anonymous", "hosting"}
_VERBATIM_KEYS = {"citation", "citeAs", "derive", "path", "glob", "data", "@context"}
_NAME_SECTIONS = {"columns", "fields", "tables", "arrays", "files", "key_figures"}


@dataclass
class Source:
    """A validated source with its short forms spelt out. Its strings know their lines."""

    path: Path
    document: Json
    lines: list[str]
    findings: list[Finding] = field(default_factory=list)

    def section(self, name: str) -> Json:
        return self.document.get(name, {})

    def report(self, code: str, message: str, at: Any, fix: str = "", key: str | None = None) -> None:
        """`at` is a string from the source, or a line."""
        line = at if isinstance(at, int) else line_of(at)
        finding = Finding(code, message, str(self.path), line, key, fix)
        if finding not in self.findings:
            self.findings.append(finding)

    def line_within(self, text: str, part: str) -> int | None:
        """The line on which a part of a value of several lines stands."""
        first = line_of(text)
        if first is None:
            return None
        words = " ".join(part.split()[:4])
        return next((n for n, line in enumerate(self.lines[first - 1 :], first) if words in line), first)


def read_yaml(path: Path, schema_name: str) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(limits.SOURCE_BYTES + 1)
    except OSError as error:
        raise CannotRun(f"Cannot read {path}: {error.strerror}.") from None
    root, text, duplicates = parse(content, str(path))
    document, findings = validated(root, bundled_json(f"metadata/{schema_name}.schema.json"), str(path))
    return Source(path, document, text.split("\n"), duplicates + findings)


def load_source(path: Path) -> Source:
    source = read_yaml(path, "source")
    spell_out(source.section("tables"), "path")
    spell_out(source.section("arrays"), "glob")
    spell_out(source.section("files"), "description")
    for table in source.section("tables").values():
        spell_out(table.get("columns", {}), "description")
    for arrays in source.section("arrays").values():
        spell_out(arrays.get("fields", {}), "description")
    return source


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
