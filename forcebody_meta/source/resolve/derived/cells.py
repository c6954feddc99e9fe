"""Which file goes into which cell of a derived table."""

import re
from collections.abc import Collection, Iterable, Mapping

from forcebody_meta.storage.paths import composed, tidy
from forcebody_meta.storage.patterns import fixed_length, has_wildcard, pattern_regex, wild_texts

Key = tuple[str, ...]  # a row's values of the parts that all patterns have
Fitting = dict[Key, dict[str, re.Match[str]]]  # by row and path


def regex_of(pattern: str) -> re.Pattern[str]:
    return pattern_regex(composed(tidy(pattern)))


def shared_parts(patterns: Iterable[str]) -> list[str]:
    first, *others = (regex_of(pattern).groupindex for pattern in patterns)
    return [name for name in first if all(name in parts for parts in others)]


def fitting_files(patterns: Mapping[str, str], texts: Collection[str], paths: Collection[str]) -> dict[str, Fitting]:
    """By column. One of `texts`, or one with a wildcard, leaves out the files that a more particular pattern fits."""
    shared = shared_parts(patterns.values())
    found: dict[str, Fitting] = {column: {} for column in patterns}
    taken: dict[str, str] = {}  # each path's most particular pattern
    for column in sorted(patterns, key=lambda own: (has_wildcard(patterns[own]), -fixed_length(patterns[own]))):
        pattern, regex = patterns[column], regex_of(patterns[column])
        gives_way = column in texts or has_wildcard(pattern)
        for path in paths:
            match = regex.fullmatch(composed(path))
            if match and (taken.setdefault(path, pattern) == pattern or not gives_way):
                found[column].setdefault(tuple(match[name] or "" for name in shared), {})[path] = match
    return found


def chosen(key: Key, matches: Mapping[str, re.Match[str]]) -> str | None:
    """The only file, or the only one whose wildcard spells a part of its row, as `TwoFer` does `two-fer`."""
    if len(matches) == 1:
        return next(iter(matches))
    spellings = set(map(folded, key))
    namesakes = [path for path, match in matches.items() if spellings.intersection(map(folded, wild_texts(match)))]
    return namesakes[0] if len(namesakes) == 1 else None


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
