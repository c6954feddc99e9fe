"""From a file's bytes to UTF-8: unpacking, within limits, and character encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any

from .. import limits
from ..findings import Finding, Unreadable
from ..text import human_size

_PACKINGS: list[tuple[str, re.Pattern[bytes], Callable[..., Any]]] = [
    ("gzip", re.compile(b"\x1f\x8b"), gzip.open),
    ("bzip2", re.compile(b"BZh[1-9](1AY&SY|\x17rE8P)"), bz2.open),
    ("xz", re.compile(b"\xfd7zXZ\0"), lzma.open),
]
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CHUNK_BYTES = 4 * limits.MIB
_UTF8_LETTER = re.compile(b"[\xc3-\xc5][\x80-\xbf]")


def unpack(path: str, content: bytes) -> tuple[bytes, str | None]:
    """The content, and how it was packed. That is told from its first bytes, as browsers unpack without renaming."""
    for name, magic, opener in _PACKINGS:
        if magic.match(content):
            most = limits.expansion(len(content))
            chunks = []
            try:
                with opener(io.BytesIO(content)) as stream:
                    while chunk := stream.read(_CHUNK_BYTES):
                        chunks.append(chunk)
                        if len(chunks) * _CHUNK_BYTES > most:
                            raise too_expansive(path, most)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                message = f"Its {name} stream is cut short or damaged: {error}."
                raise Unreadable(Finding("unreadable-table", message, path)) from None
            return b"".join(chunks), name
    return content, None


def too_expansive(path: str, most: int) -> Unreadable:
    message = f"It unpacks to more than {human_size(most)}, over {limits.EXPANSION_RATIO} times its size."
    return Unreadable(Finding("limit-exceeded", message, path, fix="Store it uncompressed, or in several files."))


def to_utf8(path: str, content: bytes, declared: str | None) -> tuple[bytes, str, list[Finding]]:
    """The content in UTF-8 without a byte-order mark, the encoding that it had, and any doubt about that."""
    encoding = declared or _wide_encoding(content) or "utf-8"
    if encoding == "utf-8" and content.isascii():
        return content, encoding, []
    try:
        text, encoding = content.decode(encoding), codecs.lookup(encoding).name
        if encoding == "utf-8":
            return content.removeprefix(codecs.BOM_UTF8), encoding, []
        return text.removeprefix("\ufeff").encode(), encoding, []
    except LookupError:
        raise Unreadable(Finding("unreadable-table", f"`{encoding}` is no known encoding.", path)) from None
    except UnicodeDecodeError as error:
        line, byte = content.count(b"\n", 0, error.start) + 1, content[error.start]
    fix = "Set `encoding` to the one that the file was saved in, or save it as UTF-8."
    if encoding == "utf-8" and not declared and not _UTF8_LETTER.search(content):
        try:
            guess = Finding("table-guess", "It is not UTF-8, and is read as cp1252.", path, line, fix=fix)
            return content.decode("cp1252").encode(), "cp1252", [guess]
        except UnicodeDecodeError:
            pass
    raise Unreadable(Finding("unreadable-table", f"Byte 0x{byte:02x} is not {encoding}.", path, line, fix=fix))


def _wide_encoding(content: bytes) -> str | None:
    for mark, name in _MARKS:
        if content.startswith(mark):
            return name
    start = content[:200]
    if start[1::2].count(0) > len(start) // 4:
        return "utf-16-le"
    return "utf-16-be" if start[::2].count(0) > len(start) // 4 else None
