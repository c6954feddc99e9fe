"""The members of an npz file: all their headers, from a few inflated bytes each, or the whole of a few."""

import functools
import struct
import zlib
from collections.abc import Collection, Sequence
from operator import add, lt
from typing import Any

from isal import isal_zlib

from forcebody_meta.formats.recording import Content, Damaged, Description, File, NotSupported
from forcebody_meta.storage.paths import is_hidden

from .npy import USUAL_HEADER_BYTES, Header, array_of, header_length, parse_header
from .zip_directory import Member, Members, find_members, members

_LOCAL_BYTES = 30
_LOCAL_MARK = b"PK\x03\x04"
_STORED, _DEFLATED = 0, 8
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_USUAL_START = b"\x93NUMPY\x01\x00v\x00"  # version 1, and a header of the usual length
_PACKED_HEADER_BYTES = 256  # nearly always enough deflated bytes to hold a usual header
_MOST_REMEMBERED = 1 << 15
_FEW_NAMES = 40


class OtherPacking(Damaged):
    pass


def is_clutter(name: str) -> bool:
    """A folder's own entry, or what macOS adds when it packs one."""
    return name.endswith("/") or name.startswith("__MACOSX/") or (is_hidden(name) and not name.endswith(".npy"))


def _field_name(name: bytes, flags: int) -> str:
    return name.decode("utf-8" if flags & _UTF8_NAME else "cp437", "replace").removesuffix(".npy")


class _Roster:
    """What follows from the members' names alone, and so is worked out once for all files that share them."""

    def __init__(self, names: Sequence[bytes], flags: Sequence[int]) -> None:
        self.fields = tuple(map(_field_name, names, flags))
        self.arrays = [
            i for i, name in enumerate(names) if name.endswith(b".npy") and not name.startswith(b"__MACOSX/")
        ]
        self.has_others = any(not n.endswith(b".npy") and not is_clutter(n.decode("cp437")) for n in names)
        self.lengths = [_LOCAL_BYTES + len(name) for name in names]
        self.local_headers = struct.Struct("<" + "".join(f"4s24xH{len(name)}s" for name in names))


_roster = functools.lru_cache(maxsize=64)(_Roster)


def is_plain(content: Content) -> bool:
    """Whether this module can read all of it. `npz_unusual` reads any other."""
    found = members(content)
    return _is_as_numpy_writes(found, _roster(found.names, found.flags))


def _is_as_numpy_writes(found: Members, roster: _Roster) -> bool:
    return not roster.has_others and set(found.methods) <= {_STORED, _DEFLATED}


def _data_starts(content: Content, found: Members, roster: _Roster) -> list[int]:
    if any(flags & _ENCRYPTED for flags in set(found.flags)):
        raise NotSupported("it is encrypted")
    if not set(found.methods) <= {_STORED, _DEFLATED}:
        raise OtherPacking("it is packed in a way that NumPy does not write")
    ends = list(map(add, found.offsets, roster.lengths))
    joined = b"".join([content[start:end] for start, end in zip(found.offsets, ends, strict=True)])
    local = roster.local_headers.unpack(joined) if len(joined) == roster.local_headers.size else ()
    if local[2::3] != found.names or local[::3].count(_LOCAL_MARK) != len(ends):
        raise Damaged("a member is not where the zip directory says")
    starts = list(map(add, ends, local[1::3]))
    if max(map(add, starts, found.packed_sizes), default=0) > len(content):
        raise Damaged("it is cut short")
    return starts


# Flags and other small members repeat from file to file, byte for byte.
_header_of_small: dict[bytes, Header] = {}


def describe(file: File) -> Description:
    """The name and the header of each array."""
    content = file.content
    found = members(content)
    roster = _roster(found.names, found.flags)
    if not _is_as_numpy_writes(found, roster):
        from . import npz_unusual

        return npz_unusual.describe(file)
    if len(roster.arrays) < len(found.names):
        rows = found.rows()
        found = Members.of([rows[i] for i in roster.arrays])
        roster = _roster(found.names, found.flags)
    starts = _data_starts(content, found, roster)
    if len(_header_of_small) > _MOST_REMEMBERED:
        _header_of_small.clear()
    packed = [
        content[start : start + (size if size < _PACKED_HEADER_BYTES else _PACKED_HEADER_BYTES)]
        for start, size in zip(starts, found.packed_sizes, strict=True)
    ]
    headers: list[Any] = list(map(_header_of_small.get, packed)) if all(found.methods) else [None] * len(packed)
    for i in [i for i, header in enumerate(headers) if header is None]:
        size, method = found.packed_sizes[i], found.methods[i]
        try:
            headers[i] = _header(content, packed[i], starts[i], size, method)
        except (Damaged, zlib.error) as error:
            fault = type(error) if isinstance(error, Damaged) else Damaged
            raise fault(f"member `{roster.fields[i]}`: {error}") from None
        if method and size < _PACKED_HEADER_BYTES:
            _header_of_small[packed[i]] = headers[i]
    if any(short := list(map(lt, found.sizes, [header.end for header in headers]))):
        raise Damaged(f"member `{roster.fields[short.index(True)]}` is shorter than its shape needs")
    return Description(roster.fields, headers)


def _header(content: Content, packed: bytes, start: int, size: int, method: int) -> Header:
    raw = _inflate(packed, method, USUAL_HEADER_BYTES)
    if len(raw) < USUAL_HEADER_BYTES or not raw.startswith(_USUAL_START):
        length = header_length(_inflate(content[start : start + min(size, 4096)], method, 12))
        raw = _inflate(content[start : start + min(size, 2 * length + 4096)], method, length)
    return parse_header(raw)


def _inflate(packed: bytes, method: int, most: int) -> bytes:
    return zlib.decompressobj(-15).decompress(packed, most) if method else packed[:most]


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    try:
        streams = read_members(file.content, names)
    except OtherPacking:
        streams = {}
    if len(streams) < len(names) and not is_plain(file.content):
        from . import npz_unusual

        return npz_unusual.read(file, names)
    return {name: array_of(stream, file, f"`{name}` in {file.path}") for name, stream in streams.items()}


def read_members(content: Content, fields: Collection[str]) -> dict[str, bytes]:
    """The npy stream of each of these fields that the file has."""
    return {name: _unpacked(content, name, member, start) for name, member, start in located_members(content, fields)}


def located_members(content: Content, fields: Collection[str] | None) -> list[tuple[str, Member, int]]:
    """These fields, or all, each with its member and the start of its data."""
    if fields is not None and len(fields) <= _FEW_NAMES and all(map(str.isascii, fields)):
        chosen = find_members(content, [f"{field}.npy".encode() for field in fields])
        found = Members.of(chosen)
    else:
        found = members(content)
        rows, roster, wanted = found.rows(), _roster(found.names, found.flags), set(fields or ())
        chosen = [rows[i] for i in roster.arrays if fields is None or roster.fields[i] in wanted]
        found = found if len(chosen) == len(rows) else Members.of(chosen)
    roster = _roster(found.names, found.flags)
    return list(zip(roster.fields, chosen, _data_starts(content, found, roster), strict=True))


def _unpacked(content: Content, field: str, member: Member, start: int) -> bytes:
    data = content[start : start + member.packed_size]
    try:
        if member.method:  # ISA-L inflates long streams about twice as fast as zlib
            data = isal_zlib.decompressobj(-15).decompress(data, member.size + 1)
    except isal_zlib.error as error:  # type: ignore[misc]  # its stub does not call it an exception
        raise Damaged(f"member `{field}`: {error}") from None
    if len(data) != member.size or isal_zlib.crc32(data) != member.crc:
        raise Damaged(f"member `{field}` fails its CRC")
    return data
