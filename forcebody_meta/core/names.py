"""Patterns for the names of columns and fields, such as `qc_*`. A slash in a name is a character like any other."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

Entry = TypeVar("Entry")


def name_matches(pattern: str, name: str) -> bool:
    """A name such as `Fz[N]` also matches itself."""
    return name == pattern or fnmatchcase(name, pattern)


def entry_for(name: str, entries: Mapping[str, Entry], default: Entry) -> Entry:
    """The entry of that name, or else that of the first pattern that matches it."""
    if name in entries:
        return entries[name]
    patterns = (pattern for pattern in entries if "*" in pattern or "?" in pattern or "[" in pattern)
    return next((entries[pattern] for pattern in patterns if fnmatchcase(name, pattern)), default)
