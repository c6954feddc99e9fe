"""A text file as blocks of UTF-8, unpacked within the limits."""

import codecs
import lzma
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, BinaryIO

import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.encoding import encoding_of, legacy_encoding_of
from forcebody_meta.core.findings import Finding, Unreadable, has_errors
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import human_size, shown

from .counting import count_byte
from .questions import evident, question

BLOCK_BYTES = 4 * limits.MIB
# Told from the first bytes, because browsers unpack a download without renaming it.
_PACKINGS = {
    "gzip": re.compile(b"\x1f\x8b"),
    "bz2": re.compile(b"BZh[1-9](1AY&SY|\x17rE8P)"),
    "xz": re.compile(b"\xfd7zXZ\0"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
}
_UTF8_WORD = re.compile(b"(?<![\x80-\xff])[\xc3-\xc5][\x80-\xbf](?![\x80-\xff])")  # an accent among ASCII
_SAVE_AS_UTF8 = "Set `encoding` to the one that the file was saved in, or save it as UTF-8."


def packing_of(file: BinaryIO) -> str | None:
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    return next((name for name, magic in _PACKINGS.items() if magic.match(start)), None)


def unpacked_blocks(path: str, file: BinaryIO) -> Iterator[bytes]:
    room = most = limits.expansion(file.seek(0, 2))
    packing = packing_of(file)
    stream: Any = file
    if packing:  # Arrow would close the file with its stream, and the caller may read it again
        lent = pa.PythonFile(SimpleNamespace(read=file.read, close=lambda: None, closed=False), "r")  # type: ignore[arg-type]
        stream = lzma.open(file) if packing == "xz" else pa.input_stream(lent, packing)  # noqa: SIM115  # type: ignore[arg-type]
    try:
        while block := stream.read(BLOCK_BYTES):
            room -= len(block)
            if room < 0:
                raise too_expansive(path, most)
            yield block
    except (OSError, EOFError, lzma.LZMAError) as error:
        message = f"Its {packing or 'byte'} stream is cut short or damaged: {error}."
        raise Unreadable(Finding("unreadable-table", message, path)) from None


def too_expansive(path: str, most: int) -> Unreadable:
    message = f"It unpacks to more than {human_size(most)}, over {limits.EXPANSION_RATIO} times its size."
    return Unreadable(Finding("limit-exceeded", message, path, fix="Store it uncompressed, or in several files."))


def too_long(path: str, line: int) -> Unreadable:
    message = f"The row that starts here is longer than {limits.ROW_BYTES // limits.MIB} MiB."
    return Unreadable(Finding("limit-exceeded", message, path, line))


@dataclass
class Decoding:
    """Turns a file's blocks into UTF-8 that is cut between characters. It learns the encoding on the way."""

    path: str
    declared: str | None
    may_ask: bool = False  # a doubtful encoding is then a question among `findings`, so that a draft can be made
    encoding: str = "utf-8"
    findings: list[Finding] = field(default_factory=list)

    @property
    def settled(self) -> dict[str, str]:
        return {"encoding": self.encoding} if self.findings else {}

    def utf8(self, first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
        try:
            self.encoding = codecs.lookup(self.declared or encoding_of(first)).name.removesuffix("-sig")
            decoder = codecs.getincrementaldecoder(self.encoding)()
            "".encode(self.encoding)  # refuses codecs that are not for text, such as zlib
        except LookupError:
            message = f"`{self.declared}` is no known encoding."
            raise Unreadable(Finding("unreadable-table", message, self.path)) from None
        block, line, was_ascii, is_first = first, 1, True, True
        while block:
            following = next(rest, b"")
            if self.encoding == "utf-8" and block.isascii() and not decoder.getstate()[0]:
                yield block
            else:
                try:
                    text = decoder.decode(block, final=not following)
                    if self.findings and not has_errors(self.findings):
                        self._legacy_encoding(block, line)
                except UnicodeDecodeError as error:
                    text = self._in_a_code_page(error, line, was_ascii)
                    errors = "replace" if has_errors(self.findings) else "strict"
                    decoder = codecs.getincrementaldecoder(self.encoding)(errors)
                yield (text.removeprefix("\ufeff") if is_first else text).encode()
                was_ascii = False
            block, line, is_first = following, line + count_byte(block, b"\n"), False

    def _in_a_code_page(self, error: UnicodeDecodeError, line: int, was_ascii: bool) -> str:
        """As spreadsheets save text. A file that is partly UTF-8 is damaged instead."""
        line += error.object.count(b"\n", 0, error.start)
        if was_ascii and self.encoding == "utf-8" and not self.declared and not _UTF8_WORD.search(error.object):
            encoding = self._legacy_encoding(error.object, line)
            text = error.object.decode(encoding, "replace")
            if encoding != "cp1252" or "\ufffd" not in text:
                self.encoding = encoding
                if encoding == "cp1252":
                    self.findings.append(evident("It is Western text in cp1252.", self.path, line, "encoding: NAME"))
                return text
        message = f"Byte 0x{error.object[error.start]:02x} is not {self.encoding}."
        raise Unreadable(Finding("unreadable-table", message, self.path, line, fix=_SAVE_AS_UTF8)) from None

    def _legacy_encoding(self, block: bytes, line: int) -> str:
        encoding, word = legacy_encoding_of(block)
        if encoding != "cp1252":
            answers = {
                f"encoding: {name}": f"if it says {shown(word.decode(name, 'replace'))}"
                for name in (encoding, "cp1252")
            }
            self.findings.append(
                question("It is not UTF-8, nor evidently Western text.", self.path, line, answers, Reading())
            )
            if not self.may_ask:
                raise Unreadable(self.findings[-1])
        return encoding
