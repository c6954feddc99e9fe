"""YAML as people type it, to a tree in which every scalar is still its text and knows its line."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from . import limits
from .findings import Finding, Unreadable

# Inside `{{ }}` these are no YAML syntax, so they are swapped for private characters while YAML is parsed.
_SYNTAX, _STAND_INS = "{}[],:#", "".join(map(chr, range(0xFDD0, 0xFDD7)))
_HIDE, _RESTORE = str.maketrans(_SYNTAX, _STAND_INS), str.maketrans(_STAND_INS, _SYNTAX)
_FIGURE = re.compile(r"(?<!\\)\{\{(?:[^\n{}]{0,2000}\}\})?")
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,29})(\.[0-9]+(e[-+][0-9]+)?)?")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    plain: bool = False  # an unquoted scalar
    size: int = 1


def parse(content: bytes, file: str) -> tuple[Node, str, list[Finding]]:
    """The tree, the text, and any duplicate keys."""
    if len(content) > limits.SOURCE_BYTES:
        raise _over_limit(f"is larger than {limits.SOURCE_BYTES // limits.MIB} MiB", file, None)
    text = _decode(content, file)
    if re.search(r"^\t", text, re.M) and not re.search(r"^ +[^\s#]", text, re.M):
        text = re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), text, flags=re.M)
    builder = _Builder(file, yaml.parse(_FIGURE.sub(lambda figure: figure[0].translate(_HIDE), text), _LOADER))
    try:
        return builder.document(), text, builder.findings
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the parser looks ahead, and has a limit of its own
            raise _over_limit(f"is nested more than {limits.NESTING} levels deep", file, None) from None
        raise Unreadable(_syntax_finding(error, text, file)) from None


def _decode(content: bytes, file: str) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return re.sub(r"\r\n?", "\n", content.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(Finding("source-syntax", "It is not UTF-8.", file, line, fix="Save it as UTF-8.")) from None


def _syntax_finding(error: yaml.YAMLError, text: str, file: str) -> Finding:
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    causes = {
        r"^ *\t": "Indent with spaces: tabs and spaces are mixed here.",
        r":\u00a0": "A no-break space follows the colon. Type a plain space.",
        r"^```": "Remove the code fence around the YAML.",
        r"[:-] [^\"'|>\n]*\S: ": "Put a value that holds `: ` in quotes, or after `>-` on lines of its own.",
    }
    fix = next((fix for cause, fix in causes.items() if re.search(cause, nearby, re.M)), "")
    problem = getattr(error, "problem", None) or getattr(error, "reason", "it is unreadable")
    return Finding("source-syntax", f"This is not valid YAML: {problem}.", file, line, fix=fix)


def _over_limit(what: str, file: str, line: int | None) -> Unreadable:
    return Unreadable(Finding("limit-exceeded", f"The YAML {what}.", file, line))


class _Builder:
    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self.file, self.events = file, events
        self.anchors: dict[str, tuple[Node, int]] = {}  # each with its height
        self.findings: list[Finding] = []
        self.values = self.deepest = 0

    def document(self) -> Node:
        documents = [self.node(next(self.events), 1) for e in self.events if isinstance(e, yaml.DocumentStartEvent)]
        filled = [document for document in documents if document.value != ""]
        if len(filled) != 1:
            message = "It holds more than one YAML document." if filled else "It is empty."
            fix = "Remove the `---` line." if filled else "Draft a source with `forcebody-meta init`."
            raise Unreadable(Finding("source-syntax", message, self.file, filled[1].line if filled else 1, fix=fix))
        return filled[0]

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "Put a value that starts with `*` in quotes."
                raise Unreadable(Finding("source-syntax", f"`*{event.anchor}` is no alias.", self.file, line, fix=fix))
            node, height = self.anchors[event.anchor]
            self.charge(node.size, depth + height, line)
            return node
        before, outer_deepest, self.deepest = self.values, self.deepest, depth
        self.charge(1, depth, line)
        if isinstance(event, yaml.ScalarEvent):
            self.charge(len(event.value) // 64, depth, line)  # so that aliases cannot multiply a long text
            plain = not event.style and event.tag is None
            node = Node(event.value.translate(_RESTORE), line + (event.style in ("|", ">")), plain)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self.node(item, depth + 1) for item in self.until(yaml.SequenceEndEvent)], line)
        else:
            node = Node(self.mapping(depth), line)
        node.size = self.values - before
        if event.anchor:
            self.anchors[event.anchor] = node, self.deepest - depth
        self.deepest = max(self.deepest, outer_deepest)
        return node

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def mapping(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for event in self.until(yaml.MappingEndEvent):
            key, value = self.node(event, depth + 1), self.node(next(self.events), depth + 1)
            if not isinstance(key.value, str):
                raise Unreadable(Finding("source-syntax", "A key must be plain text.", self.file, key.line))
            if key.value == "<<" and key.plain:
                for part in value.value if isinstance(value.value, list) else [value]:
                    merged = (part.value if isinstance(part.value, dict) else {}) | merged
            elif key.value in entries:
                first = next(k for k in entries if k == key.value)
                message = f"`{key.value}` is given twice; it also stands on line {line_of(first)}."
                self.findings.append(Finding("duplicate-source-key", message, self.file, key.line))
            else:
                entries[Located.at(key.value, key.line)] = value
        return merged | entries

    def charge(self, values: int, depth: int, line: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise _over_limit(f"is nested more than {limits.NESTING} levels deep", self.file, line)
        if self.values > limits.SOURCE_VALUES:
            raise _over_limit(f"has more than {limits.SOURCE_VALUES:,} values, aliases expanded", self.file, line)


class Located(str):
    """A string from a YAML file."""

    line: int | None = None

    @classmethod
    def at(cls, text: str, line: int | None) -> "Located":
        located = cls(text)
        located.line = line
        return located


def line_of(value: object) -> int | None:
    return getattr(value, "line", None)


def untyped(node: Node) -> Any:
    """With no schema to ask, a scalar is typed only where that keeps its spelling: `1.10` and `no` stay text."""
    if isinstance(node.value, dict):
        return {key: untyped(item) for key, item in node.value.items()}
    if isinstance(node.value, list):
        return [untyped(item) for item in node.value]
    if node.plain and (node.value in ("true", "false", "null") or NUMBER.fullmatch(node.value)):
        value = json.loads(node.value)
        if json.dumps(value) == node.value:
            return value
    return Located.at(node.value, node.line)
