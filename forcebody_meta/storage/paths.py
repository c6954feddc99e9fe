"""Paths inside a release: which are safe, which are hidden, and how patterns match them."""

import fnmatch
import glob
import re
import unicodedata
from collections.abc import Callable, Iterable

_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "Icon\r"}
_UNSAFE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|^~[/\\]|(^|[/\\])\.\.([/\\]|$)|\0")
_SUFFIX = re.compile(r"(\.[A-Za-z][A-Za-z0-9]*(?=\.(?i:gz|bz2|xz|zst)$))?\.[A-Za-z0-9]+$")
_GLOB_PARTS = re.compile(r"\*\*/|\*\*|\*|\?|\[!?\]?[^\]]*\]|.", re.S)
_GLOB_REGEX = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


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
    return name.startswith((".", "~$")) or name in _CLUTTER


def is_hidden(path: str) -> bool:
    return any(map(is_hidden_name, path.split("/")))


def is_glob(pattern: str) -> bool:
    return glob.has_magic(pattern)


def suffix(path: str) -> str:
    """The extension as it is spelt, with the one before it if the file is compressed."""
    match = _SUFFIX.search(path, max(path.find(".", path.rfind("/") + 1), 0))
    return match.group() if match else ""


def stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(suffix(path))


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    """As a shell matches: `*` stays in one folder and `**` goes to any depth."""
    wanted = {composed(tidy(pattern)) for pattern in patterns}
    if not wanted:
        return []
    fits: Callable[[str], object] = wanted.__contains__
    if any(map(is_glob, wanted)):
        fits = re.compile("|".join(map(_as_regex, sorted(wanted))), re.S).fullmatch
    listed = list(paths)
    if all(map(str.isascii, listed)):  # the usual case, at a third of the cost
        return list(filter(fits, listed))
    return [path for path in listed if fits(composed(path))]


def _as_regex(pattern: str) -> str:
    return "".join(_GLOB_REGEX.get(part) or _class_or_literal(part) for part in _GLOB_PARTS.findall(pattern))


def _class_or_literal(part: str) -> str:
    return fnmatch.translate(part)[:-2] if len(part) > 1 else re.escape(part)


def included(includes: Iterable[str], paths: Iterable[str]) -> list[str]:
    """As mlcroissant matches a FileSet's `includes`: `*` crosses folders."""
    patterns = list(includes)
    literal = {pattern for pattern in patterns if not is_glob(pattern)}
    wild = re.compile("|".join(fnmatch.translate(p) for p in patterns if p not in literal) or "(?!)")
    return [path for path in paths if path in literal or wild.match(path)]


def includes_for(patterns: Iterable[str], members: list[str], paths: Iterable[str]) -> tuple[str, ...]:
    """Patterns with which mlcroissant finds exactly these members; at worst, their names."""
    loose = tuple(re.sub(r"\*\*/?\*?", "*", tidy(pattern)) for pattern in patterns)
    return loose if set(included(loose, paths)) == set(members) else tuple(map(glob.escape, members))
