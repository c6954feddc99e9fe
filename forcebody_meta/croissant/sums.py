"""Checksum lists: read as md5sum, BSD md5 and hand-written scripts produce them, and written as GNU md5sum does."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import MD5SUMS
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import is_hidden, is_safe, tidy

_LIST_NAME = re.compile(
    r"(md5|sha1|sha256|sha512)sums?(\.txt)?|checksums?(\.txt)?|[^/]*\.(md5|sha1|sha256|sha512)", re.I
)
_GNU = re.compile(r"(?P<digest>[0-9a-fA-F]{32,128})[ \t][ *]?(?P<path>.+)", re.S)
_BSD = re.compile(r"(?:MD5|SHA-?(?:1|256|512)) ?\((?P<path>.+)\) ?= (?P<digest>[0-9a-fA-F]{32,128})", re.S)
_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_UNESCAPED = {"\\": "\\", "n": "\n", "r": "\r"}


@dataclass
class ChecksumList:
    path: str
    digests: dict[str, tuple[str, str]] = field(default_factory=dict)  # by path: algorithm and digest
    findings: list[Finding] = field(default_factory=list)


def list_paths(store: Store) -> list[str]:
    return [path for path in store.files if "/" not in path and _LIST_NAME.fullmatch(path) and store.has(path)]


def checksum_lists(store: Store) -> list[ChecksumList]:
    return [parse_sums(path, store.read_metadata(path)) for path in list_paths(store)]


def accented_paths(store: Store) -> Iterator[str]:
    """Those that our checksum list has. Nothing is read until one is asked for."""
    content = store.read_metadata(MD5SUMS) if store.has(MD5SUMS) else b""
    if not content.isascii():
        yield from (path for path in parse_sums(MD5SUMS, content).digests if not path.isascii())


def hidden_paths(store: Store) -> Iterator[str]:
    """Those that our checksum list has. Nothing is read until one is asked for."""
    content = store.read_metadata(MD5SUMS) if store.has(MD5SUMS) else b""
    if b"  ." in content or b"/." in content:
        yield from filter(is_hidden, parse_sums(MD5SUMS, content).digests)


def parse_sums(name: str, content: bytes) -> ChecksumList:
    result = ChecksumList(name)
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell redirects
    text = content.decode("utf-16", "replace") if is_wide else content.decode("utf-8-sig", "surrogateescape")
    for number, line in enumerate(text.split("\n"), 1):
        line = line.removesuffix("\r")
        if not line.strip() or line.startswith("#"):
            continue
        match = _GNU.fullmatch(line.removeprefix("\\")) or _BSD.fullmatch(line.removeprefix("\\"))
        if not match or len(match["digest"]) not in _ALGORITHMS:
            result.findings.append(Finding("checksum-list", "The line is no digest with a path.", name, number))
            continue
        path = tidy(match["path"])
        if line.startswith("\\"):
            path = re.sub(r"\\([\\nr])", lambda escape: _UNESCAPED[escape[1]], path)
        entry = _ALGORITHMS[len(match["digest"])], match["digest"].lower()
        if not is_safe(path):
            result.findings.append(Finding("unsafe-path", f"`{path}` leads out of the release.", name, number))
        elif result.digests.setdefault(path, entry) != entry:
            result.findings.append(Finding("checksum-list", f"`{path}` is listed with two digests.", name, number))
    if not result.digests and not result.findings:
        result.findings.append(Finding("checksum-list", "It lists no file.", name))
    return result


def hex_digest(given: str | None, algorithm: str) -> str | None:
    """In lower-case hex, if it is a digest at all. mlcroissant takes base64 too."""
    size = 32 if algorithm == "sha256" else 16
    for decode in (bytes.fromhex, lambda text: base64.b64decode(text, validate=True)):
        try:
            if len(raw := decode(given or "")) == size:
                return raw.hex()
        except ValueError:
            continue
    return None


def render_sums(digests: Mapping[str, str]) -> bytes:
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})
    lines = []
    for path, digest in sorted(digests.items()):
        if "\\" in path or "\n" in path or "\r" in path:
            lines.append(f"\\{digest}  {path.translate(escapes)}\n")
        else:
            lines.append(f"{digest}  {'./-' if path == '-' else path}\n")  # a lone dash is standard input to md5sum
    return "".join(lines).encode(errors="surrogateescape")
