"""Parses a Croissant file as plain JSON, and walks it. Nothing here resolves a context or touches the network."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import as_list

# What people write for a term, and we read as that term.
MISSPELT_TERMS = {
    **dict.fromkeys(("recordSets", "RecordSet", "cr:RecordSet", "cr:recordSets", "recordset"), "recordSet"),
    **dict.fromkeys(("fields", "cr:fields", "cr:Field"), "field"),
    "subFields": "subField",
    "transforms": "transform",
    "distributions": "distribution",
}


def parse_document(content: bytes, file: str) -> Json:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        message = f"It is not valid JSON: {getattr(error, 'msg', type(error).__name__)}."
        raise Unreadable(Finding("invalid-croissant", message, file, getattr(error, "lineno", None))) from None
    if not isinstance(document, dict):
        raise Unreadable(Finding("invalid-croissant", "It is not a JSON object.", file))
    if any(len(path) > limits.NESTING for path, _ in walk(document)):
        raise Unreadable(Finding("limit-exceeded", f"It is nested more than {limits.NESTING} levels deep.", file))
    text = json.dumps(document, ensure_ascii=False)
    # JSON can spell half of a character, as a text that was cut short has, which nothing else can store.
    return json.loads(text.encode(errors="replace")) if re.search("[\ud800-\udfff]", text) else document


def walk(root: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Every value with its path, parents first."""
    pending: list[tuple[tuple[Any, ...], Any]] = [((), root)]
    while pending:
        path, value = pending.pop()
        yield path, value
        items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        pending += reversed([((*path, key), item) for key, item in items])


def get(node: Any, term: str) -> Any:
    """A property, whether or not it is written with its prefix."""
    if not isinstance(node, dict):
        return None
    return node[term] if term in node else next((node[key] for key in _spellings(term) if key in node), None)


@cache
def _spellings(term: str) -> tuple[str, ...]:
    misspelt = (key for key, meant in MISSPELT_TERMS.items() if meant == term)
    return ("cr:" + term, "sc:" + term, "schema:" + term, *misspelt)


def key_of(node: Json, term: str) -> str | None:
    """How the node spells a property that it has."""
    return next((key for key in (term, *_spellings(term)) if key in node), None)


def structure(document: Json) -> Iterator[Json]:
    """The dataset, its files, its record sets and their fields."""
    yield document
    yield from nodes(document, "distribution")
    for record_set in nodes(document, "recordSet"):
        yield record_set
        yield from all_fields(record_set)


def nodes(node: Any, term: str) -> list[Json]:
    return [item for item in as_list(get(node, term)) if isinstance(item, dict)]


def texts(node: Any, term: str) -> tuple[str, ...]:
    return tuple(item for item in as_list(get(node, term)) if isinstance(item, str))


def text(node: Any, term: str) -> str:
    return next(iter(texts(node, term)), "")


def node_id(node: Any) -> str:
    return node if isinstance(node, str) else text(node, "@id") or text(node, "name")


def has_type(node: Json, name: str) -> bool:
    return any(short_type(kind) == name for kind in texts(node, "@type"))


def short_type(name: str) -> str:
    return name.replace("/", ":").rpartition(":")[2]


def all_fields(node: Json) -> Iterator[Json]:
    for field in (*nodes(node, "field"), *nodes(node, "subField")):
        yield field
        yield from all_fields(field)


def target(source: Any) -> str:
    """The id of the file, file set or field that a `source` or `references` points at."""
    named = (get(source, term) for term in ("fileObject", "fileSet", "field", "recordSet"))
    return next((node_id(node) for node in named if node), node_id(source))


def remote_contexts(document: Json) -> list[str]:
    """The addresses that a JSON-LD parser would fetch."""
    contexts = [value for path, value in walk(document) if path and path[-1] in ("@context", "@import")]
    return [item for item in _flattened(contexts) if isinstance(item, str)]


def _flattened(items: list[Any]) -> list[Any]:
    return [leaf for item in items for leaf in (_flattened(item) if isinstance(item, list) else [item])]


def prose(document: Json) -> Iterator[tuple[str, Json, str]]:
    """Each description and each RAI or PROV text, with a label and the node that it belongs to."""

    def visit(node: Json, label: str) -> Iterator[tuple[str, Json, str]]:
        for key, value in node.items():
            if key in ("name", "description", "citeAs") or key.startswith(("rai:", "prov:")):
                passages = (item for path, item in walk(value) if isinstance(item, str) and "@type" not in path)
                yield from ((f"{label} {key}".strip(), node, item) for item in passages)
        for term in ("distribution", "recordSet", "field", "subField"):
            for child in nodes(node, term):
                yield from visit(child, node_id(child))

    return visit(document, "")
