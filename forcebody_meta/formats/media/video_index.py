"""The timeline of a plain MP4 or MOV file from its index, which spares reading every packet."""

from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

import av
import numpy as np

from forcebody_meta.formats.recording import Content

from .video_frames import Timeline

_KEYFRAME, _DISCARDED = 1, 2  # FFmpeg's flags of an index entry
_ENTRY = attrgetter("timestamp", "pos", "size", "flags")

Span = tuple[int, int]


def indexed_timeline(
    container: av.container.InputContainer, stream: av.VideoStream, content: Content
) -> Timeline | None:
    """None unless all frames lie in the file, are shown, and are evenly spaced. No packet is consumed then."""
    entries = np.fromiter(chain.from_iterable(map(_ENTRY, stream.index_entries)), np.int64).reshape(-1, 4)
    decoded_at, starts, sizes, flags = entries.T
    if len(entries) < 2 or len(entries) != stream.frames:  # fragments and edits change the count
        return None
    is_whole = sizes.all() and (starts + sizes).max() <= len(content)
    if not is_whole or not flags[0] & _KEYFRAME or (flags & _DISCARDED).any():
        return None
    if (delays := _delays(content, stream.id, len(entries))) is None:
        return None
    shown_at = decoded_at + delays
    stamps = np.sort(shown_at)
    steps = np.diff(stamps)
    if stamps[0] != shown_at[0] or not steps[0] or (steps != steps[0]).any():
        return None
    shift = next(container.demux(stream)).pts - int(stamps[0])
    keyframes = np.sort(shown_at[flags & _KEYFRAME > 0])
    return Timeline(stamps + shift, keyframes + shift, int(stamps[-1] + steps[0]) + shift, True)


def _boxes(content: Content, within: Span, kind: bytes, *inner: bytes) -> Iterator[Span]:
    """The content of each box at that path."""
    at, end = within
    while at + 8 <= end:
        header = content[at : at + 16]
        size, start = int.from_bytes(header[:4]), at + 8
        if size == 1:
            size, start = int.from_bytes(header[8:]), at + 16
        if size < 8:
            return
        if header[4:8] == kind:
            span = start, min(at + size, end)
            yield from _boxes(content, span, *inner) if inner else [span]
        at += size


def _delays(content: Content, track_id: int, count: int) -> np.ndarray | None:
    """How long after its decoding each frame is shown: the `ctts` box, which FFmpeg's index lacks."""
    for track in _boxes(content, (0, len(content)), b"moov", b"trak"):
        header = next((content[start : start + 24] for start, _ in _boxes(content, track, b"tkhd")), b"")
        if int.from_bytes(header[20:24] if header.startswith(b"\1") else header[12:16]) != track_id:
            continue
        for start, end in _boxes(content, track, b"mdia", b"minf", b"stbl", b"ctts"):
            table = content[start + 8 : end]
            runs, delays = np.frombuffer(table, ">i4", len(table) // 8 * 2).reshape(-1, 2).T
            return np.repeat(delays, runs) if (runs >= 0).all() and runs.sum() == count else None
        return np.zeros(count, np.int64)
    return None
