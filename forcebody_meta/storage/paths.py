"""Paths inside a release: which are safe, which are hidden, and how patterns match them."""

import fnmatch
import glob
import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "Icon\r"}
_UNSAFE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|^~[/\\]|(^|[/\\])\.\.([/\\]|$)|\0")
_SUFFIX = re.compile(r"(\.[A-Za-z][A-Za-z0-9]*(?=\.(?i:gz|bz2|xz|zst)$))?\.[A-Za-z0-9]+$")
_NEVER_DATA = re.compile(r"\.git|\.DS_Store|\._.*|\.forcebody-meta.*", re.S)
# Hidden files that nobody takes for data, and so get no note.
_EXPECTED_HIDDEN = re.compile(
    r"\.git(attributes|ignore|keep|modules|hub)?|\.pre-commit-.*|\.cache|\.DS_Store|\._.*|\.forcebody-meta.*"
    r"|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
)
_ZARR_METADATA = {".zarray", ".zattrs", ".zgroup", ".zmetadata"}
_STARS_WITHIN_A_NAME = re.compile(r"(?<=[^/*])\*\*+|\*\*+(?=[^/*])")
_WILDCARD_OR_ACCENT = re.compile(r"[*?\[]|[^\0-\x7f]")  # up to there, a path spells a pattern letter for letter
_MOST_EXPANSIONS = 8  # each may double the number of patterns
_NOTHING = "(?!)"
# A last step for both pattern and path. Without it, a pattern that matches a folder would match all below that too.
END = "/\0"


def is_safe(path: str) -> bool:
    """Whether the path stays below the folder that it is joined to."""
    return bool(path) and not _UNSAFE.search(path)


def tidy(path: str) -> str:
    while path.startswith("./"):
        path = path[2:]
    return path


def composed(path: str) -> str:
    """One spelling of accents. A Mac may store `é` as two characters, and it is still the same name."""
    return path if path.isascii() else unicodedata.normalize("NFC", path)


def is_hidden_name(name: str) -> bool:
    return (name.startswith((".", "~$")) and name not in _ZARR_METADATA) or name in _CLUTTER


def is_expected_hidden(name: str) -> bool:
    return bool(_EXPECTED_HIDDEN.fullmatch(name))


def is_hidden(path: str) -> bool:
    return any(map(is_hidden_name, path.split("/")))


def may_be_revealed(path: str) -> bool:
    """Whether a source can name it into a release. It cannot name what git, the system or a build keeps."""
    names = filter(is_hidden_name, path.split("/"))
    return all(name.startswith(".") and not _NEVER_DATA.fullmatch(name) for name in names)


def is_glob(pattern: str) -> bool:
    return glob.has_magic(pattern)


def suffix(path: str) -> str:
    """The extension as it is spelt, with the one before it if the file is compressed."""
    return _suffix_of(path.rpartition("/")[2].partition(".")[2])


@lru_cache(maxsize=1024)
def _suffix_of(ending: str) -> str:
    match = _SUFFIX.search(f".{ending}")
    return match.group() if match else ""


def stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(suffix(path))


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The files that the patterns select, from the root. `*` stays in one folder and `**` goes to any depth."""
    wanted = {composed(tidy(pattern)) for pattern in patterns}
    globs = tuple(sorted(filter(is_glob, wanted)))
    names = wanted.difference(globs)
    if not globs:
        return [path for path in paths if composed(path) in names] if names else []
    fits = _selector(globs).match
    start = os.path.commonprefix([_WILDCARD_OR_ACCENT.split(pattern, maxsplit=1)[0] for pattern in wanted])
    candidates = [path for path in paths if path.startswith(start)]
    return [path for path in candidates if fits((plain := composed(path)) + END) or plain in names]


class SortedPaths:
    """For matching many patterns one by one. Each is tried only on the paths that start as it does."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    def matching(self, pattern: str) -> list[str]:
        start = _WILDCARD_OR_ACCENT.split(composed(tidy(pattern)), maxsplit=1)[0]
        first, stop = (bisect_left(self._paths, end) for end in (start, start + "\U0010ffff"))
        return matching([pattern], self._paths[first:stop])


@lru_cache(maxsize=256)
def _selector(globs: tuple[str, ...]) -> re.Pattern[str]:
    """A backslash is a character here, as it is in Croissant and in a card. `glob.escape` thus serves all three."""
    spelt = (pattern.replace("\\", "\\\\") for given in globs for pattern in with_whole_stars(given))
    return re.compile("|".join(map(path_regex, spelt)), re.S)


def path_regex(pattern: str) -> str:
    """For a pattern with the wildcards of .gitignore. It matches a whole path with `END` appended."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    pattern = pattern.replace("[[]", "\\[")  # the same, but `re` warns of the former
    if pattern.rpartition("/")[2] == "**":
        pattern += "/*"  # what is in the folder, and not the folder
    try:
        regex = GitIgnoreBasicPattern.pattern_to_regex(f"/{pattern}{END}")[0] or _NOTHING
        return re.compile(regex).pattern
    except (ValueError, re.error):  # such as `[z-a]`, which matches nothing in git either
        return _NOTHING


def with_whole_stars(pattern: str) -> list[str]:
    """`img/**.png` means any depth to those who write it, which .gitignore spells `img/**/*.png`."""
    patterns = [pattern]
    for _ in range(_MOST_EXPANSIONS):
        patterns = [spelt for given in patterns for spelt in _first_stars_expanded(given)]
    return patterns


def _first_stars_expanded(pattern: str) -> list[str]:
    stars = _STARS_WITHIN_A_NAME.search(pattern)
    if not stars:
        return [pattern]
    before, after = pattern[: stars.start()], pattern[stars.end() :]
    if not before or before.endswith("/"):
        return [f"{before}**/*{after}"]
    return [f"{before}*{after}", f"{before}*/**{after}" if after.startswith("/") else f"{before}*/**/*{after}"]


def included(includes: Iterable[str], paths: Iterable[str]) -> list[str]:
    """As mlcroissant matches a FileSet's `includes`: `*` crosses folders."""
    patterns = list(includes)
    literal = {pattern for pattern in patterns if not is_glob(pattern)}
    wild = re.compile("|".join(fnmatch.translate(p) for p in patterns if p not in literal) or _NOTHING)
    return [path for path in paths if path in literal or wild.match(path)]


def patterns_of_includes(includes: Iterable[str]) -> tuple[str, ...]:
    """Patterns for `matching` that reach as far as these `includes` of a FileSet."""
    return tuple(re.sub(r"\*+", "**", pattern) for pattern in includes)


def includes_for(patterns: Iterable[str], members: list[str], paths: Iterable[str]) -> tuple[str, ...]:
    """Patterns with which mlcroissant finds exactly these members; at worst, their names."""
    loose = tuple(re.sub(r"\*\*/?\*?", "*", tidy(pattern)) for pattern in patterns)
    loose = tuple(anchored for pattern in loose for anchored in _anchored(pattern, members))
    return loose if set(included(loose, paths)) == set(members) else tuple(map(glob.escape, members))


def _anchored(pattern: str, members: list[str]) -> list[str]:
    """mlcroissant also tries a pattern on the release's own folder, and fails to read that if `*/*` matches it."""
    if not re.fullmatch(r"\*(/\*)+", pattern):
        return [pattern]
    tops = sorted({path.partition("/")[0] for path in included([pattern], members)})
    return [glob.escape(top) + pattern[1:] for top in tops] or [pattern]
