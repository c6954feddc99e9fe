"""The directory of a zip file. Files of one release have the same members, so most are unpacked in one call."""

import struct
from collections.abc import Collection, Sequence
from typing import BinaryIO, NamedTuple, Protocol

from .. import limits
from .npy import Damaged, OverLimit

_END = struct.Struct("<4s6xHII2x")
_END64 = struct.Struct("<4s28xQQQ")
_ENTRY_FORMAT = "4s4xHH4xIIIHHH8xI"
_ENTRY = struct.Struct("<" + _ENTRY_FORMAT)
_ENTRY_MARK = b"PK\x01\x02"
_UNSET = 0xFFFFFFFF
_MOST_PATTERNS = 64


class Content(Protocol):
    """A file's bytes, in memory or behind a FileView."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes: ...


class FileView:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, 2)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self.size)
        self.file.seek(start)
        return self.file.read(max(stop - start, 0))


class Member(NamedTuple):
    name: bytes
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    offset: int


class Members(NamedTuple):
    """The same, a column at a time."""

    names: Sequence[bytes]
    flags: Sequence[int]
    methods: Sequence[int]
    crcs: Sequence[int]
    packed_sizes: Sequence[int]
    sizes: Sequence[int]
    offsets: Sequence[int]

    @classmethod
    def of(cls, rows: Sequence[Member]) -> "Members":
        return cls(*(zip(*rows, strict=True) if rows else [()] * len(cls._fields)))

    def rows(self) -> list[Member]:
        return list(map(Member, *self))


# By the count and length of a directory: a struct for all of it, and the marks and lengths that it must then hold.
_patterns: dict[tuple[int, int], tuple[struct.Struct, list[tuple]]] = {}


def members(content: Content) -> Members:
    directory, count = _directory(content)
    if pattern := _patterns.get((count, len(directory))):
        columns = _columns(pattern[0], directory)
        if _frame(columns) == pattern[1] and not any(_UNSET in columns[i] for i in (4, 5, 9)):
            return Members(columns[10], *columns[1:6], columns[9])  # type: ignore[call-arg]
    found, formats, at = [], ["<"], 0
    for _ in range(count):
        member, end = _entry(directory, at)
        found.append(member)
        formats.append(f"{_ENTRY_FORMAT}{len(member.name)}s{end - at - _ENTRY.size - len(member.name)}x")
        at = end
    if at != len(directory):
        raise Damaged("its zip directory is damaged")
    if len(_patterns) < _MOST_PATTERNS:
        whole = struct.Struct("".join(formats))
        _patterns[count, len(directory)] = whole, _frame(_columns(whole, directory))
    return Members.of(found)


def _columns(whole: struct.Struct, directory: bytes) -> list[tuple]:
    values = whole.unpack(directory)
    return [values[i::11] for i in range(11)]


def _frame(columns: list[tuple]) -> list[tuple]:
    return [columns[0], *columns[6:9]]


def find_members(content: Content, names: Collection[bytes]) -> list[Member]:
    """Searches the directory for a few names, which beats parsing its hundreds of entries."""
    directory, _ = _directory(content)
    found = []
    for name in names:
        at = len(directory)
        while (at := directory.rfind(name, _ENTRY.size, at)) >= 0:
            start = at - _ENTRY.size
            if directory.startswith(_ENTRY_MARK, start) and (member := _entry(directory, start)[0]).name == name:
                found.append(member)
                break
    return found


def _entry(directory: bytes, at: int) -> tuple[Member, int]:
    """The member whose directory entry starts here, and where the next starts."""
    try:
        mark, flags, method, crc, packed, size, n_name, n_extra, n_comment, offset = _ENTRY.unpack_from(directory, at)
        end = at + _ENTRY.size + n_name
        if _UNSET in (size, packed, offset):
            size, packed, offset = _widened(directory[end : end + n_extra], size, packed, offset)
    except struct.error:
        mark = None
    if mark != _ENTRY_MARK:
        raise Damaged("its zip directory is damaged")
    return Member(
        directory[at + _ENTRY.size : end], flags, method, crc, packed, size, offset
    ), end + n_extra + n_comment


def _directory(content: Content) -> tuple[bytes, int]:
    size = len(content)
    tail = content[max(size - 128, 0) :]
    if tail[-22:-18] != b"PK\x05\x06":  # there may be a comment
        tail = content[max(size - 65_700, 0) :]
    at = tail.rfind(b"PK\x05\x06", 0, max(len(tail) - 18, 0))
    if at < 0:
        raise Damaged("it is empty" if not size else "it has no zip directory, so it is cut short or no npz file")
    _, count, length, offset = _END.unpack_from(tail, at)
    if at >= 76 and tail[at - 20 : at - 16] == b"PK\x06\x07":
        mark, count, length, offset = _END64.unpack_from(tail, at - 76)
        if mark != b"PK\x06\x06":
            raise Damaged("its zip64 record is damaged")
    if count > limits.ARCHIVE_MEMBERS or length > 1024 * limits.ARCHIVE_MEMBERS:
        raise OverLimit(f"it has {count:,} members, and the limit is {limits.ARCHIVE_MEMBERS:,}")
    if offset + length > size:
        raise Damaged("its zip directory lies past its end")
    return content[offset : offset + length], count


def _widened(extra: bytes, *values: int) -> list[int]:
    """Sizes and offsets past 4 GiB stand in the zip64 extra field."""
    at = 0
    while (kind_and_length := struct.unpack_from("<HH", extra, at))[0] != 1:
        at += 4 + kind_and_length[1]
    wide = iter(struct.unpack_from(f"<{values.count(_UNSET)}Q", extra, at + 4))
    return [next(wide) if value == _UNSET else value for value in values]
