"""The zip container of an npz file. Reading its directory directly is ten times as fast as `zipfile`."""

import struct
import zlib
from collections.abc import Collection
from typing import BinaryIO, NamedTuple, Protocol

from .. import limits
from .npy import USUAL_HEADER_BYTES, Damaged, Header, OverLimit, header_length, parse_header

_END = struct.Struct("<4s6xHII2x")
_END64 = struct.Struct("<4s28xQQQ")
_CENTRAL = struct.Struct("<4s4xHH4xIIIHHH8xI")
_LOCAL = struct.Struct("<4s22xHH")
_UNSET = 0xFFFFFFFF
_STORED, _DEFLATED = 0, 8
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_PACKED_HEADER_BYTES = 320  # nearly always enough deflated bytes to hold a usual header
_MOST_REMEMBERED = 1 << 15
_FEW_NAMES = 40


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


def members(content: Content) -> list[Member]:
    directory, count = _directory(content)
    found = []
    at = 0
    for _ in range(count):
        member, at = _entry(directory, at)
        found.append(member)
    if at != len(directory):
        raise Damaged("its zip directory is damaged")
    return found


def named_members(content: Content, names: Collection[str]) -> dict[str, Member]:
    """Searches the directory for a few names, which beats parsing its hundreds of entries."""
    if len(names) > _FEW_NAMES or not all(name.isascii() for name in names):
        return {name: member for member in members(content) if (name := field_name(member)) in names}
    directory, _ = _directory(content)
    found = {}
    for name in names:
        wanted = f"{name}.npy".encode()
        at = len(directory)
        while name not in found and (at := directory.rfind(wanted, 46, at)) >= 0:
            if directory.startswith(b"PK\x01\x02", at - 46) and (entry := _entry(directory, at - 46))[0].name == wanted:
                found[name] = entry[0]
    return found


def _entry(directory: bytes, at: int) -> tuple[Member, int]:
    """The member whose directory entry starts here, and where the next starts."""
    try:
        mark, flags, method, crc, packed, size, n_name, n_extra, n_comment, offset = _CENTRAL.unpack_from(directory, at)
        end = at + 46 + n_name
        if _UNSET in (size, packed, offset):
            size, packed, offset = _widened(directory[end : end + n_extra], size, packed, offset)
    except struct.error:
        mark = None
    if mark != b"PK\x01\x02":
        raise Damaged("its zip directory is damaged")
    return Member(directory[at + 46 : end], flags, method, crc, packed, size, offset), end + n_extra + n_comment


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


def field_name(member: Member) -> str:
    return member.name.decode("utf-8" if member.flags & _UTF8_NAME else "cp437", "replace").removesuffix(".npy")


def _data_start(content: Content, member: Member) -> int:
    name, flags, method, _, packed, _, offset = member
    local = content[offset : offset + 30 + len(name)]
    if len(local) < 30 or local[30:] != name or not local.startswith(b"PK\x03\x04"):
        raise Damaged("it is not where the zip directory says")
    if flags & _ENCRYPTED or method not in (_STORED, _DEFLATED):
        raise Damaged("it is encrypted, or packed in a way that NumPy does not write")
    _, n_name, n_extra = _LOCAL.unpack_from(local)
    start = offset + 30 + n_name + n_extra
    if start + packed > len(content):
        raise Damaged("it is cut short")
    return start


_header_of_packed: dict[bytes, Header] = {}


def headers(content: Content) -> dict[str, Header]:
    """The header of each array. Members that are no arrays are left out."""
    found = {}
    for member in members(content):
        if not member.name.endswith(b".npy") or member.name.startswith(b"__MACOSX/"):
            continue
        name = field_name(member)
        try:
            header = _header(content, member)
            if header.end is not None and member.size < header.end:
                raise Damaged(f"its shape needs {header.end:,} bytes, and it has {member.size:,}")
        except Damaged as error:
            raise type(error)(f"member `{name}`: {error}") from None
        except zlib.error as error:
            raise Damaged(f"member `{name}`: {error}") from None
        found[name] = header
    return found


def _header(content: Content, member: Member) -> Header:
    start = _data_start(content, member)
    packed = content[start : start + min(member.packed_size, _PACKED_HEADER_BYTES)]
    is_deflated = member.method == _DEFLATED
    # Flags and other small members repeat from file to file, byte for byte.
    is_small = is_deflated and len(packed) == member.packed_size
    if is_small and (known := _header_of_packed.get(packed)):
        return known
    raw = zlib.decompressobj(-15).decompress(packed, USUAL_HEADER_BYTES) if is_deflated else packed[:USUAL_HEADER_BYTES]
    if len(raw) < USUAL_HEADER_BYTES or raw[6:10] != b"\x01\x00v\x00":
        raw = _first_bytes(content, member, start, header_length(_first_bytes(content, member, start, 12)))
    header = parse_header(raw)
    if is_small:
        if len(_header_of_packed) > _MOST_REMEMBERED:
            _header_of_packed.clear()
        _header_of_packed[packed] = header
    return header


def _first_bytes(content: Content, member: Member, start: int, count: int) -> bytes:
    packed = content[start : start + min(member.packed_size, 2 * count + 4096)]
    return zlib.decompressobj(-15).decompress(packed, count) if member.method == _DEFLATED else packed[:count]


def member_bytes(content: Content, member: Member) -> bytes:
    start = _data_start(content, member)
    data = content[start : start + member.packed_size]
    try:
        if member.method == _DEFLATED:
            data = zlib.decompressobj(-15).decompress(data, member.size + 1)
    except zlib.error as error:
        raise Damaged(f"member `{field_name(member)}`: {error}") from None
    if len(data) != member.size or zlib.crc32(data) != member.crc:
        raise Damaged(f"member `{field_name(member)}` fails its CRC")
    return data
