"""A source's `exclude`, read as git reads a .gitignore."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .paths import END, composed, path_regex, tidy, with_whole_stars

_TRAILING_SPACES = re.compile(r"(?<!\\) +\Z")


@dataclass(frozen=True)
class _Rule:
    regex: re.Pattern[str]
    excludes: bool  # False for `!pattern`
    is_for_folders: bool

    @classmethod
    def parse(cls, line: str) -> "_Rule":
        pattern = _TRAILING_SPACES.sub("", composed(line)).removeprefix("!")
        body = pattern.removesuffix("/")
        rooted = with_whole_stars(tidy(body).removeprefix("/")) if "/" in body else [f"**/{body}"]
        regex = re.compile("|".join(map(path_regex, rooted)), re.S)
        return cls(regex, excludes=not line.startswith("!"), is_for_folders=pattern.endswith("/"))

    def matches(self, entry: str) -> bool:
        """A folder's entry ends in a slash."""
        is_of_its_kind = entry.endswith("/") or not self.is_for_folders
        return is_of_its_kind and bool(self.regex.match(composed(entry).removesuffix("/") + END))


def excluded(patterns: Sequence[str], paths: Iterable[str]) -> set[str]:
    """The last pattern that matches decides, and nothing comes back from an excluded folder."""
    if not patterns:
        return set()
    rules, listed = list(map(_Rule.parse, patterns)), list(paths)
    gone = {
        entry
        for entry in _candidates(rules, listed)
        if next((rule.excludes for rule in reversed(rules) if rule.matches(entry)), False)
    }
    return {path for path in listed if path in gone or not gone.isdisjoint(folders_above(path))}


def unmatched(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    """The patterns that match none of the paths, and none of their folders."""
    if not patterns:
        return []
    rules = list(map(_Rule.parse, patterns))
    entries = _candidates(rules, list(paths))
    return [pattern for pattern, rule in zip(patterns, rules, strict=True) if not any(map(rule.matches, entries))]


def _candidates(rules: Sequence[_Rule], paths: Sequence[str]) -> list[str]:
    """The files and folders that some rule may match, found in one pass."""
    may_match = re.compile("|".join(rule.regex.pattern for rule in rules), re.S).match
    entries = {*paths, *(folder for path in paths for folder in folders_above(path))}
    return [entry for entry in entries if may_match(composed(entry).removesuffix("/") + END)]


def folders_above(path: str) -> list[str]:
    """Outermost first, each with its closing slash."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]
