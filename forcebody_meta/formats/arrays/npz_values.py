"""Every value of an npz file, quickly and in bounded memory, with each member checked against its CRC."""

import functools
import math
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.lib.format import descr_to_dtype

from forcebody_meta.core.limits import MIB
from forcebody_meta.formats.recording import PICKLED, Content, Damaged

from .npy import Header, header_length, parse_header
from .npz import located_members, read_members
from .zip_directory import Member

_CORRUPT: Any = isal_zlib.error
_STORED_OR_DEFLATED = (0, 8)
_WHOLE_BYTES = 32 * MIB
_BLOCK_BYTES = 8 * MIB
_SMALL_BYTES = 512  # Flags and counts repeat from file to file, byte for byte


class Stream(NamedTuple):
    """An array too large to hold."""

    dtype: Any
    shape: tuple[int, ...]
    blocks: Iterator[np.ndarray]  # of whole frames


def each_field(content: Content, first: Collection[str], only: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    """Each field as a scalar, an array, a Stream, None if it is pickled, or the Damaged that stopped it."""
    located = located_members(content, only)
    for name, member, start in sorted(located, key=lambda entry: entry[0] not in first) if first else located:
        try:
            if member.method not in _STORED_OR_DEFLATED:
                yield name, _whole(read_members(content, [name])[name], 0, member.size, member.crc)
            elif member.size < _SMALL_BYTES and member.packed_size < _SMALL_BYTES:
                yield name, _small(content[start : start + member.packed_size], member.method, member.size, member.crc)
            elif member.size <= _WHOLE_BYTES:
                yield name, _whole(content[start : start + member.packed_size], member.method, member.size, member.crc)
            else:
                yield name, _stream(_pieces(content, member, start))
        except Damaged as error:
            yield name, error


def npy_field(content: Content) -> Any:
    """The same for the one array of an npy file."""
    return _stream(content[at : at + _BLOCK_BYTES] for at in range(0, len(content) + 1, _BLOCK_BYTES))


def _whole(packed: bytes, method: int, size: int, crc: int) -> Any:
    try:
        data = isal_zlib.decompressobj(-15).decompress(packed, size + 1) if method else packed
    except _CORRUPT:
        raise Damaged("its packed bytes are corrupt") from None
    if len(data) != size or isal_zlib.crc32(data) != crc:
        raise Damaged("it fails its CRC")
    header = parse_header(data[: header_length(data)])
    if header.dtype == PICKLED:
        return None
    if size < header.end:
        raise Damaged("it is shorter than its shape needs")
    order: Any = "F" if header.fortran_order else "C"
    array = np.ndarray(header.shape, _dtype_of(header), data, header.start, order=order)
    return array.item() if not header.shape and array.dtype.kind in "biufU" else array


_small = functools.lru_cache(maxsize=1 << 13)(_whole)


def _dtype_of(header: Header) -> Any:
    return header.descr if isinstance(header.descr, str) else descr_to_dtype(header.descr)


def _pieces(content: Content, member: Member, start: int) -> Iterator[bytes]:
    inflater, size, crc, end = isal_zlib.decompressobj(-15), 0, 0, start + member.packed_size
    try:
        for at in range(start, end, _BLOCK_BYTES):
            packed = content[at : min(at + _BLOCK_BYTES, end)]
            piece = inflater.decompress(packed, _BLOCK_BYTES) if member.method else packed
            while piece and size <= member.size:
                size, crc = size + len(piece), isal_zlib.crc32(piece, crc)
                yield piece
                piece = inflater.decompress(inflater.unconsumed_tail, _BLOCK_BYTES) if member.method else b""
    except _CORRUPT:
        raise Damaged("its packed bytes are corrupt") from None
    if size != member.size or crc != member.crc:
        raise Damaged("it fails its CRC")


def _stream(pieces: Iterator[bytes]) -> Stream | None:
    start = next(pieces)
    header = parse_header(start[: header_length(start)])
    if header.dtype == PICKLED:
        return None
    dtype = np.dtype(_dtype_of(header))
    has_frames = not header.fortran_order and math.prod(header.shape[1:]) * dtype.itemsize <= _WHOLE_BYTES
    shape = header.shape if header.shape and has_frames else (math.prod(header.shape),)
    return Stream(dtype, shape, _frames(start[header.start :], pieces, dtype, shape))


def _frames(held: bytes, pieces: Iterator[bytes], dtype: Any, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    frame_bytes, left = max(math.prod(shape[1:]) * dtype.itemsize, 1), shape[0]
    for piece in chain([b""], pieces):
        held += piece
        if frames := min(len(held) // frame_bytes, left):
            yield np.ndarray((frames, *shape[1:]), dtype, held)
            held, left = held[frames * frame_bytes :], left - frames
        held = held if left else b""
    if left:
        raise Damaged("it is shorter than its shape needs")
