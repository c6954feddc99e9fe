"""The directory of a zip file. Files of one release have the same members, so most are unpacked in one call."""

import struct
from collections.abc import Collection, Sequence
from typing import NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.formats.recording import Content, Damaged, OverLimit

_END = struct.Struct("<4s6xHII2x")
_END64 = struct.Struct("<4s28xQQQ")
_ENTRY_FORMAT = "4s4xHH4xIIIHHH8xI"
_ENTRY = struct.Struct("<" + _ENTRY_FORMAT)
_ENTRY_MARK = b"PK\x01\x02"
_UNSET = 0xFFFFFFFF
_MOST_PATTERNS = 64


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


class _Columns(NamedTuple):
    """The fields of a directory's entries, in the order of _ENTRY_FORMAT, and then their names."""

    marks: tuple
    flags: tuple
    methods: tuple
    crcs: tuple
    packed_sizes: tuple
    sizes: tuple
    name_lengths: tuple
    extra_lengths: tuple
    comment_lengths: tuple
    offsets: tuple
    names: tuple

    @classmethod
    def of(cls, whole: struct.Struct, directory: bytes) -> "_Columns":
        values, width = whole.unpack(directory), len(cls._fields)
        return cls(*(values[column::width] for column in range(width)))

    @property
    def frame(self) -> list[tuple]:
        """What fixes where each entry starts."""
        return [self.marks, self.name_lengths, self.extra_lengths, self.comment_lengths]

    @property
    def needs_zip64(self) -> bool:
        return _UNSET in self.packed_sizes or _UNSET in self.sizes or _UNSET in self.offsets

    def members(self) -> Members:
        return Members(
            names=self.names,
            flags=self.flags,
            methods=self.methods,
            crcs=self.crcs,
            packed_sizes=self.packed_sizes,
            sizes=self.sizes,
            offsets=self.offsets,
        )


# By the count and length of a directory: a struct for all of it, and the marks and lengths that it must then hold.
_patterns: dict[tuple[int, int], tuple[struct.Struct, list[tuple]]] = {}


def members(content: Content) -> Members:
    directory, count = _directory(content)
    if pattern := _patterns.get((count, len(directory))):
        whole, frame = pattern
        columns = _Columns.of(whole, directory)
        if columns.frame == frame and not columns.needs_zip64:
            return columns.members()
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
        _patterns[count, len(directory)] = whole, _Columns.of(whole, directory).frame
    return Members.of(found)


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
        name=directory[at + _ENTRY.size : end],
        flags=flags,
        method=method,
        crc=crc,
        packed_size=packed,
        size=size,
        offset=offset,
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
