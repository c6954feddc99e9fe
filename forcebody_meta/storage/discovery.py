"""Finds the Croissant file of a folder or a repository by its content."""

import json
import re

from forcebody_meta.core.findings import CannotRun, Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import CROISSANT
from forcebody_meta.core.text import counted, listing

from .base import Store

_USUAL_NAME = re.compile(r"croissant|metadata|dataset|\.jsonld$", re.I)
_NOT_THE_DATASET = re.compile(r"(^|/)(node_modules|site-packages|venv|tests?|fixtures|examples?)/")
_MOST_FILES_OPENED = 200
_LARGEST_UNUSUAL = 8 * MIB
_MARKS = (b"mlcommons.org/croissant", b'"recordSet"', b'"cr:recordSet"')


def find_croissant(store: Store) -> str | None:
    """Raises CannotRun if there are several, and none has the standard name and place."""
    if store.has(CROISSANT):
        return CROISSANT
    if store.has("metadata.json") and _content_if_croissant(store, "metadata.json"):
        return "metadata.json"
    paths = sorted((p for p in store.files if p.lower().endswith((".json", ".jsonld"))), key=lambda p: p.count("/"))
    usual = [path for path in paths if _USUAL_NAME.search(path.rpartition("/")[2]) or "croissant" in path.lower()]
    usual.sort(key=lambda path: "croissant" not in path.lower())
    others = [] if store.is_remote else [path for path in paths if store.files[path].size <= _LARGEST_UNUSUAL]
    candidates = _different_ones(store, usual) or _different_ones(store, others)
    candidates = [path for path in candidates if not _NOT_THE_DATASET.search(path)] or candidates
    if len(candidates) > 1:
        raise CannotRun(
            f"{store.label} has {counted(len(candidates), 'Croissant file')}: {listing(candidates, 20)}. Name one."
        )
    return candidates[0] if candidates else None


def _different_ones(store: Store, paths: list[str]) -> list[str]:
    """Of equal copies, the first."""
    by_content: dict[bytes, str] = {}
    for path in paths[: _MOST_FILES_OPENED // 10 if store.is_remote else _MOST_FILES_OPENED]:
        if content := _content_if_croissant(store, path):
            by_content.setdefault(content, path)
    return list(by_content.values())


def _content_if_croissant(store: Store, path: str) -> bytes | None:
    """A file with that name counts even if it is damaged, so that its fault is reported."""
    is_named_so = "croissant" in path.rpartition("/")[2].lower()
    if not is_named_so and "/" in path and store.files[path].size > _LARGEST_UNUSUAL:
        return None
    try:
        content = store.read_metadata(path)
    except Unreadable:
        return None
    is_marked = any(mark in content.replace(b"\0", b"").replace(b"\\/", b"/") for mark in _MARKS)
    if not is_marked and not is_named_so:
        return None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return content if is_marked and (is_named_so or path == "metadata.json") else None
    is_dataset = isinstance(document, dict) and bool({"@context", "distribution", "recordSet"} & document.keys())
    return content if is_dataset else None
