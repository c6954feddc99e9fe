"""Where, among the local files, those lie that a Croissant file names."""

import glob
import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote, urlsplit

import bracex

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import FileObject
from forcebody_meta.core.text import counted, listing
from forcebody_meta.formats.registry import is_code, media_type
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import included, is_glob, is_safe, suffix, tidy

from .sums import hex_digest

HUB_URL = re.compile(
    r"(?P<endpoint>https?://[^/]+)/datasets/(?P<repo>[^/]+/[^/]+)/(?:resolve|raw|blob)/(?P<revision>[^/]+)/(?P<path>[^?#]+)"
)
URL_STAND_IN = re.compile(r"^(\[[^/]*\]|<[^/]*>|\$?\{[^/,]*\})/")  # such as [anonymised URL]/
_MOST_PATTERNS = 1000  # that one may expand to
_MOST_BYTES_HASHED_ON_SPEC = 256 * MIB
_FROM_ROOT = "from the root, not from the Croissant file's folder"
_BY_URL = "by the end of the URL"
_SURELY_UNPACKED = 20  # files
_UNPACKED = "unpacked, without the archive"
_BY_DIGEST = "in another place, by digest"
_BY_NAME = "in another place, by name"
_AS_A_SET = "as a set of files, since `contentUrl` names several"
_EXPANDED = "by expanding a pattern that mlcroissant takes literally"


def is_url(address: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", address))


def url_path(url: str) -> str:
    try:
        return unquote(urlsplit(url).path)
    except ValueError:
        return ""


def expanded(patterns: Iterable[str]) -> tuple[str, ...]:
    """As patterns in which `*` crosses folders and nothing else is special: without `{a,b}`, `(a|b)` and `**/`."""
    alternatives: list[str] = []
    for pattern in map(tidy, patterns):
        braced = re.sub(r"\(([^()]*\|[^()]*)\)", lambda m: "{" + m[1].replace("|", ",") + "}", pattern)
        braced = re.sub(r"\{[^{}]*\}", lambda choices: choices[0].replace(", ", ","), braced)
        braced = re.sub(r"(^|/)\*\*/", r"\1{,*/}", braced)
        if pattern.endswith("/"):
            braced += "*"
        try:
            alternatives += [pattern, *bracex.expand(braced, keep_escapes=True, limit=_MOST_PATTERNS)]
        except (bracex.ExpansionLimitException, RecursionError):
            alternatives.append(pattern)
    return tuple(dict.fromkeys(alternatives))


class Locator:
    """`searches` is whether a file may be looked for in other places than the one that is named."""

    def __init__(self, store: Store, croissant: str, hub: str | None, is_built: bool, searches: bool) -> None:
        self.store, self.croissant, self.hub, self.is_built = store, croissant, hub, is_built
        self.searches = searches
        self.folder = croissant[: croissant.rfind("/") + 1]
        self._bases = list(dict.fromkeys([self.folder, ""]))
        self._found: dict[str, list[str]] = {}  # what was found, by how
        self._shared_ends: set[str] = set()
        self._room = _MOST_BYTES_HASHED_ON_SPEC
        self._digests: dict[tuple[str, str], str] = {}

    def expect(self, urls: Iterable[str]) -> None:
        """The addresses of all the files. A name that several end in, as train/a.csv and test/a.csv do, finds none."""
        if self.searches:
            ends = Counter(end for url in set(urls) for end in _ends(url))
            self._shared_ends = {end for end, count in ends.items() if count > 1}

    def notes(self) -> list[Finding]:
        return [
            Finding("data-found", f"Found {how}: {listing(names, 3)}.", self.croissant)
            for how, names in self._found.items()
        ]

    def _note(self, how: str, what: str) -> None:
        self._found.setdefault(how, []).append(what)

    def file(self, file: FileObject, name: str, archive: FileObject | None = None) -> str | None:
        """Where it is, or else where it should be. `archive` is its container, if that is not local."""
        file = replace(file, url=self._without_stand_in(file.url))
        if archive is None and (offered := self.store.path_of_url(file.url)):
            return offered
        expected = self._expected(file.url, name) if archive is None else None
        if self.is_built and expected and not file.containers:
            return expected
        for path, how in self._candidates(file.url, name, expected, archive):
            if is_safe(path) and self.store.has(path):
                if how:
                    self._note(how, path)
                return path
        may_have_moved = self.searches and is_safe(expected or ".") and not (self.is_built and expected)
        moved = self._moved(file) if may_have_moved else None
        top = tidy(file.url).partition("/")[0] + "/"
        is_likelier = top in self._folders or ("/" in tidy(file.url) and not self._has_subfolders)
        is_from_root = self.folder and expected and is_likelier and self.folder + top not in self._folders
        return moved or (joined("", file.url) if is_from_root else expected)

    def _without_stand_in(self, url: str) -> str:
        is_literal = self.is_built or url.partition("/")[0] + "/" in self._folders
        return url if is_literal else URL_STAND_IN.sub("", url)

    def _expected(self, url: str, name: str) -> str | None:
        if not is_url(url):
            return joined(self.folder, url) or None
        if (match := HUB_URL.match(url)) and match["repo"] == self.hub:
            return unquote(match["path"])
        return name if self.is_built and name and url_path(url).endswith("/" + name) else None

    def _candidates(
        self, url: str, name: str, expected: str | None, archive: FileObject | None
    ) -> Iterator[tuple[str, str]]:
        if expected:
            yield expected, ""
        if not is_url(url):
            for base in self._unpacked_bases(archive) if archive else self._bases:
                how = _UNPACKED if archive else "" if base == self.folder else _FROM_ROOT
                yield from ((joined(base, spelt), how) for spelt in (url, unquote(url).replace("\\", "/")))
        elif not expected or not self.store.is_remote:
            ends = [end for end in (*_ends(url), name) if end not in self._shared_ends]
            yield from ((base + end, _BY_URL) for end in ends for base in self._bases if end)

    def _unpacked_bases(self, archive: FileObject) -> list[str]:
        name = (url_path(archive.url) if is_url(archive.url) else tidy(archive.url)).rpartition("/")[2]
        beside = [] if is_url(archive.url) else [joined(self.folder, archive.url).removesuffix(name)]
        stem = re.sub(r"(\.tar)?\.\w+$", "", name)
        bases = list(dict.fromkeys([*beside, *self._bases]))
        return [*(f"{base}{stem}/" for base in bases if stem), *bases]

    def _moved(self, file: FileObject) -> str | None:
        name = (url_path(file.url) if is_url(file.url) else file.url).rpartition("/")[2]
        namesakes = self._by_name.get(name, [])
        given = [(a, digest) for a in ("sha256", "md5") if (digest := hex_digest(getattr(file, a), a))]
        if not given:
            is_sure = len(namesakes) == 1 and "/" in namesakes[0] + file.url and not name.lower().startswith("readme")
            is_sure = is_sure and (name not in self._shared_ends or self._is_own_end(file.url, namesakes[0]))
            if is_sure:
                self._note(_BY_NAME, namesakes[0])
            return namesakes[0] if is_sure else None
        alike = self._by_size.get(file.size, []) if file.size is not None else self._by_suffix.get(suffix(name), [])
        for path in () if self.store.is_remote else (*namesakes, *alike):
            if self._digest(path, given[0][0], is_likely=path in namesakes) == given[0][1]:
                self._note(_BY_DIGEST, f"`{file.id}` as {path}")
                return path
        return None

    def _is_own_end(self, url: str, path: str) -> bool:
        """Whether the path ends as this address does and no other."""
        return any(end not in self._shared_ends and f"/{path}".endswith(f"/{end}") for end in _ends(url))

    def _digest(self, path: str, algorithm: str, is_likely: bool) -> str:
        size = self.store.files[path].size
        if (path, algorithm) not in self._digests and (is_likely or size <= self._room):
            self._room -= 0 if is_likely else size
            try:
                with self.store.open(path) as file:
                    self._digests[path, algorithm] = hashlib.file_digest(file, algorithm).hexdigest()  # type: ignore[call-overload]
            except Unreadable:
                return ""  # the rule on unreadable files reports it
        return self._digests.get((path, algorithm), "")

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped((path.rpartition("/")[2], path) for path in self._paths)

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        return _grouped((suffix(path), path) for path in self._paths)

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        return _grouped((self.store.files[path].size, path) for path in self._paths)

    @cached_property
    def _paths(self) -> list[str]:
        return [path for path in self.store.files if path != self.croissant]

    @cached_property
    def _folders(self) -> set[str]:
        parents = {path[: path.rfind("/") + 1] for path in self._paths}
        return {parent[: at + 1] for parent in parents for at, character in enumerate(parent) if character == "/"}

    @cached_property
    def _has_subfolders(self) -> bool:
        return any(folder.startswith(self.folder) for folder in self._folders - {self.folder})

    def several(self, url: str) -> str | None:
        """A pattern for the files of a FileObject whose `contentUrl` is a folder or a pattern."""
        if self.is_built:
            return None
        url = self._without_stand_in(url)
        tree = re.search(r"/tree/[^/]+/(.+)", url_path(url))
        path = tidy(url) if not is_url(url) else tree[1] if tree else ""
        if not is_safe(path) or any(self.store.has(joined(base, path)) for base in self._bases):
            return None
        is_folder = any(joined(base, path) + "/" in self._folders for base in self._bases)
        pattern = glob.escape(path.rstrip("/")) + "/*" if is_folder else path if re.search("[*{]", path) else None
        if pattern and not is_url(url) or is_folder:
            self._note(_AS_A_SET, path)
        return pattern

    def root(self, includes: Sequence[str], archives: Sequence[FileObject] = ()) -> str | None:
        """The folder from which the patterns match something. `archives` are their containers, none of them local."""
        patterns = [pattern for pattern in expanded(includes) if is_safe(pattern)]
        bases = [base for archive in archives for base in self._unpacked_bases(archive)] or self._bases
        heads = {pattern.partition("/")[0] + "/" for pattern in patterns if not is_glob(pattern.partition("/")[0])}
        deeper = {f.removesuffix(head) for f in self._folders for head in heads if f.endswith("/" + head)}
        elsewhere = sorted(deeper) if self.searches and len(deeper) == 1 else []
        for base in dict.fromkeys([*bases, *elsewhere]):
            inside = [path[len(base) :] for path in self._paths if path.startswith(base)]
            matches = included(patterns, inside)
            is_loose = bool(archives) and base in self._bases and not heads
            is_few = len(matches) < min(max(2, len(inside) / 3), _SURELY_UNPACKED)
            if is_loose and is_few and all(media_type(path).startswith("image/") for path in matches):
                continue  # such as a screenshot, which `*.png` fits too
            if matches and (base in bases or not self._lies_among_code(base + matches[0])):
                what = f"{counted(len(matches), 'file')} of `{includes[0]}`"
                if archives or base != self.folder:
                    how = _UNPACKED if archives else _FROM_ROOT if base in bases else _BY_NAME
                    self._note(how, f"{what} in {base}" if base else what)
                if len(included(includes, inside)) < len(matches):
                    self._note(_EXPANDED, what)
                return base
        return None

    def _lies_among_code(self, path: str) -> bool:
        """As in src/datasets, which only shares its name with the data's folder."""
        return any(is_code(other) and posixpath.dirname(other) == posixpath.dirname(path) for other in self._paths)


def _ends(url: str) -> list[str]:
    """Its path from each folder on, the longest first."""
    parts = (url_path(url) if is_url(url) else tidy(url)).lstrip("/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def joined(folder: str, path: str) -> str:
    """`..` may lead out of the folder, but not out of the release."""
    if not path or path.startswith(("/", "\\", "~")) or re.match(r"[A-Za-z]:", path):
        return path
    return posixpath.normpath(folder + path) if folder or not re.search(r"(^|/)\.\.(/|$)", path) else tidy(path)


def _grouped(pairs: Iterable[tuple]) -> dict:
    groups: dict = {}
    for key, path in pairs:
        groups.setdefault(key, []).append(path)
    return groups
