"""Files that lie among the data and are never part of a release: backups, and what our own commands wrote."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import BinaryIO

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import CROISSANT, EXTENSION

from .base import Store

SOURCE, REVIEW_PAGE = "a source", "a review page"

_BACKUP = re.compile(
    r"""~\Z  # Emacs, Vim, gedit and `cp --backup`
    | (?:\A|/)(?:\#[^/]*\#|\.\#[^/]*|\.~lock\.[^/]*|\.[^/]*\.sw[a-p])\Z  # autosaves, locks and swap files
    | \.[a-z]\w*\.(?:bak|backup|old|orig|rej|save|swp|tmp)\.?\d*\Z  # after the file's own extension
    """,
    re.X | re.I,
)
_MAY_BE_OURS = re.compile(r"\.(?:ya?ml|html?|bak|backup|old|orig)(?![a-z])[^/]*\Z", re.I)
_MOST_OPENED = 20  # in a folder. More are a set of data files, of which only the source's namesakes are opened
_HEAD_BYTES = 256 * 1024
_SOURCE_KEYS = (re.compile(rb"^(?:\xef\xbb\xbf)?format: *['\"]?\d", re.M), re.compile(rb"^dataset:", re.M))
_PAGE_MARK = b'<meta name="generator" content="forcebody-meta">'


def own_kind(file: BinaryIO) -> str | None:
    """`SOURCE` or `REVIEW_PAGE`, if the content is one."""
    head = file.read(_HEAD_BYTES)
    if _PAGE_MARK in head:
        return REVIEW_PAGE
    return SOURCE if all(key.search(head) for key in _SOURCE_KEYS) else None


def may_be_leftover(path: str) -> bool:
    """By its name alone."""
    name = path.rpartition("/")[2]
    if path.endswith((f"/{CROISSANT}", "~")):
        return True
    return _is_suspect(name if name.startswith(("#", ".")) else "any." + name.partition(".")[2])


@lru_cache(maxsize=1024)  # with any stem in place of their own, a release has few names
def _is_suspect(name: str) -> bool:
    return bool(_BACKUP.search(name) or _MAY_BE_OURS.search(name))


def leftovers(store: Store, paths: Collection[str], source: str | None = None) -> Iterator[Finding]:
    """A note for each. `source` is the path of the source, whose copies are told by their content."""
    by_folder = defaultdict(list)
    for path in filter(may_be_leftover, paths):
        if _BACKUP.search(path):
            yield Finding("leftover-file", "It is a backup or an editor's file, so it is left out.", path)
        elif path.endswith(f"/{CROISSANT}"):
            for output in _metadata_built_apart(store, path.removesuffix(CROISSANT), paths):
                yield Finding("leftover-file", "Another build wrote it, so it is left out.", output)
        else:
            by_folder[path.rpartition("/")[0]].append(path)
    source_stem = (source or "dataset").rpartition("/")[2].partition(".")[0]
    for candidates in by_folder.values():
        for path in candidates:
            is_worth_opening = len(candidates) <= _MOST_OPENED or source_stem in path.rpartition("/")[2]
            if is_worth_opening and (kind := _kind_in(store, path)):
                yield Finding("leftover-file", f"It is {kind}, so it is left out.", path)


def _metadata_built_apart(store: Store, folder: str, paths: Collection[str]) -> list[str]:
    """What `build --out` wrote into the folder. A release with data of its own there counts as data."""
    try:
        outputs = {folder + name for name in json.loads(store.read_metadata(folder + CROISSANT))[EXTENSION]["outputs"]}
    except (Unreadable, ValueError, LookupError, TypeError, RecursionError):
        return []
    inside = [path for path in paths if path.startswith(folder) and not may_be_leftover(path)]
    return [*inside, folder + CROISSANT] if outputs.issuperset(inside) else []


def _kind_in(store: Store, path: str) -> str | None:
    try:
        with store.open(path) as file:
            return own_kind(file)
    except Unreadable:  # the scan reports it
        return None
