"""The length of an MP3 that does not state it. libsndfile estimates one from the first frame, and reads no further."""

import re
from typing import NamedTuple

from forcebody_meta.formats.recording import Content, NotSupported

_RATES = (44100, 48000, 32000)  # of MPEG-1; MPEG-2 has half, and MPEG-2.5 a quarter
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the bits of the version
_LOW = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_KILOBITS = {  # by whether it is MPEG-1, and the layer
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW,
    (False, 3): _LOW,
}
_SYNC = re.compile(rb"\xff(?=[\xe2-\xff])")
_INDEX = re.compile(rb".{13,38}?(Xing|Info)\0\0\0(.)", re.DOTALL)  # after the side information of the first frame
_FRAMES_IN_A_ROW = 3  # that show a frame where none is expected
_HEAD_BYTES = 1 << 16


class _Frame(NamedTuple):
    start: int
    size: int
    samples: int
    rate: int


class Counted(NamedTuple):
    samples: int
    stream: bytes  # the whole frames, and then enough zeros that no estimate falls short
    is_cut: bool


def counted_frames(content: Content) -> Counted | None:
    """None if its first frame states the length."""
    start = _past_tags(content)
    head = content[start : start + _HEAD_BYTES]
    first = _search(head, 0)
    index = _INDEX.match(head, first.start) if first else None
    if index and index[2][0] & 1:
        return None
    data, frames = content[start:], list[_Frame]()
    frame = _search(data, 0)
    while frame and (end := frame.start + frame.size) <= len(data):
        frames.append(frame)
        frame = _frame_at(data, end) or _search(data, end)
    frames = frames[bool(index) :]
    if len({(own.samples, own.rate) for own in frames}) != 1:
        raise NotSupported("MP3 in free format, or with a rate that changes, is not supported")
    room = (len(frames) + 1) * (max(own.size for own in frames) + 1)
    stream = b"".join(data[own.start : own.start + own.size] for own in frames).ljust(room, b"\0")
    return Counted(len(frames) * frames[0].samples, stream, frame is not None)


def _past_tags(content: Content) -> int:
    at = 0
    while (header := content[at : at + 10]).startswith(b"ID3"):
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:])))
    return at


def _frame_at(data: bytes, at: int) -> _Frame | None:
    if len(data) < at + 4 or not _SYNC.match(data, at):
        return None
    version, layer = data[at + 1] >> 3 & 3, 4 - (data[at + 1] >> 1 & 3)
    speed, rate_code, padding = data[at + 2] >> 4, data[at + 2] >> 2 & 3, data[at + 2] >> 1 & 1
    if version not in _RATE_DIVISORS or layer == 4 or speed in (0, 15) or rate_code == 3:
        return None
    rate = _RATES[rate_code] // _RATE_DIVISORS[version]
    slot = 4 if layer == 1 else 1
    samples = 384 if layer == 1 else 576 if layer == 3 and version != 3 else 1152
    slots = 125 * samples * _KILOBITS[version == 3, layer][speed - 1] // (rate * slot)
    return _Frame(at, (slots + padding) * slot, samples, rate)


def _search(data: bytes, start: int) -> _Frame | None:
    """Tags and other bytes may look like one frame's header, but hardly like several in a row."""
    for match in _SYNC.finditer(data, start):
        first = frame = _frame_at(data, match.start())
        for _ in range(_FRAMES_IN_A_ROW - 1):
            if frame and frame.start + frame.size != len(data):
                frame = _frame_at(data, frame.start + frame.size)
        if first and frame and frame.rate == first.rate:
            return first
    return None
