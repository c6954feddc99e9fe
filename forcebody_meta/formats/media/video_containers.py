"""Whether a video file is as long as its container says. FFmpeg reads what is left of a cut one without a word."""

import re

from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.recording import Content, Damaged, File

_MP4_START = re.compile(rb".{4}(ftyp|moov|mdat|free|skip|wide|pnot)", re.DOTALL)
_MP4_DATA = (b"mdat", b"moov", b"moof")  # cameras append trailers that are no boxes
_EBML, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_UNKNOWN_RIFF_SIZE = 0xFFFFFFFF  # what a writer to a pipe leaves


def whole_container(file: File) -> str:
    """The name of FFmpeg's demuxer for it. Left to itself, FFmpeg would also follow a playlist to other files."""
    start = file.content[:12]
    if _MP4_START.match(start):
        demuxer, end = "mov", _end_of_boxes(file.content)
    elif start.startswith(_EBML):
        demuxer, end = "matroska", _end_of_elements(file.content)
    elif start.startswith(b"RIFF") and start.endswith(b"AVI "):
        demuxer, end = "avi", _end_of_chunks(file.content)
    else:
        raise lacking_its_header(file, "the header of MP4, MOV, Matroska, WebM or AVI")
    if end > len(file.content):
        raise Damaged(f"it is cut short: it needs {end:,} bytes, and has {len(file.content):,}")
    return demuxer


def _end_of_boxes(content: Content) -> int:
    at, kinds = 0, set()
    while len(header := content[at : at + 16]) >= 8:
        size, kind = int.from_bytes(header[:4]), header[4:8]
        size = int.from_bytes(header[8:]) if size == 1 else size
        kinds.add(kind)
        if size < 8 or (at + size > len(content) and kind not in _MP4_DATA):  # 0 stands for the rest of the file
            break
        at += size
    if at <= len(content) and b"moov" not in kinds:
        raise Damaged("it lacks its index, the `moov` box, as happens when a recording or a copy is cut short")
    return at


def _end_of_elements(content: Content) -> int:
    """An element of unknown size, as a live recording has, is entered."""
    at = 0
    while (header := content[at : at + 12]) and header[0]:
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - int.from_bytes(header[id_bytes : id_bytes + 1]).bit_length()
        unknown = (1 << 7 * size_bytes) - 1
        size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
        at += id_bytes + size_bytes + (0 if size == unknown else size)
        if header.startswith(_SEGMENT) and size != unknown:
            break
    return at


def _end_of_chunks(content: Content) -> int:
    """A file above 1 GiB has several."""
    at = end = 0
    while (header := content[at : at + 8]).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if size == _UNKNOWN_RIFF_SIZE:
            break
        end = at + 8 + size
        at = end + size % 2
    return end
