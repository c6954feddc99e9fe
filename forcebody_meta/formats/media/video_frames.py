"""A video's frames: which there are, by its packets, and the pixels of chosen ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np

from forcebody_meta.formats.recording import Damaged, NotSupported, Source
from forcebody_meta.storage.archives import open_entry

_NO_FRAMES = "it has no frame that can be shown, and a video without one is not supported"
_VP8_IS_SHOWN = 0x10  # in a frame's first byte
_NO_DECODER = {"codec_whitelist": "none"}  # FFmpeg would decode the first frames as it opens a file


class Timeline(NamedTuple):
    stamps: np.ndarray  # of each frame, in the order of display and in the stream's time base
    keyframes: np.ndarray  # their stamps
    end: int
    can_seek: bool  # whether a decoded frame can be told by its stamp


def open_video(source: Source, demuxer: str, *, probes: bool = False) -> av.container.InputContainer:
    options = {} if probes else _NO_DECODER
    file = source if isinstance(source, str) else open_entry(source)
    try:
        return av.open(file, "r", format=demuxer, options=options, metadata_errors="replace")
    except EOFError:  # the container is known to be whole
        raise NotSupported(_NO_FRAMES) from None


def main_stream(container: av.container.InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise NotSupported("its video codec is not supported")
            return stream
    raise NotSupported("it has no video track, and sound alone is not supported under this extension")


def timeline(container: av.container.InputContainer, stream: av.VideoStream, demuxer: str) -> Timeline:
    """The count in a header may be absent, or include frames that are never shown."""
    is_avi, is_vp8 = demuxer == "avi", stream.codec_context.name == "vp8"
    stamps: list[int] = []
    keyframes: list[int] = []
    packets = last_duration = 0
    for packet in container.demux(stream):
        if not packet.size:
            continue
        packets += 1
        stamp = packet.dts if is_avi else packet.pts  # AVI has only the order of decoding
        if packet.is_corrupt:
            raise Damaged(f"it is cut short or corrupt at frame {packets:,}")
        if stamp is None:
            raise NotSupported(f"frame {packets:,} has no time, which is not supported")
        if packet.is_keyframe:
            keyframes.append(stamp)
        # An edit list discards frames, and those before the first keyframe cannot be decoded.
        if keyframes and stamp >= keyframes[0] and not packet.is_discard:
            if not is_vp8 or memoryview(packet)[0] & _VP8_IS_SHOWN:
                stamps.append(stamp)
                last_duration = packet.duration or 0
    if demuxer == "mov" and packets < (indexed := sum(entry.size > 0 for entry in stream.index_entries)):
        raise Damaged(f"it is cut short: its index has {indexed:,} frames, and it has {packets:,}")
    if not stamps:
        raise NotSupported(_NO_FRAMES)
    ordered = np.sort(stamps)
    is_reordered = is_avi and stream.codec_context.has_b_frames
    can_seek = bool(np.diff(ordered).all()) and not is_reordered
    return Timeline(ordered, np.sort(keyframes), int(ordered[-1]) + last_duration, can_seek)


def decode(source: Source, demuxer: str, line: Timeline, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
    """`indices` ascend. A frame that no seek finds is counted from the start."""
    done = 0
    if line.can_seek:
        with open_video(source, demuxer, probes=True) as container, suppress(av.FFmpegError):
            for frame in _by_seeking(container, line, indices):
                yield _sound(frame, indices[done])
                done += 1
    if done == len(indices):
        return
    with open_video(source, demuxer, probes=True) as container:
        for index, frame in enumerate(container.decode(_for_decoding(container))):
            if line.can_seek and demuxer != "avi":  # a lost frame must not shift the later ones
                index = int(np.searchsorted(line.stamps, frame.pts))
            if index == indices[done]:
                yield _sound(frame, index)
                if (done := done + 1) == len(indices):
                    return
    raise Damaged(f"frame {indices[done]:,} of its {len(line.stamps):,} cannot be decoded")


def _for_decoding(container: av.container.InputContainer) -> av.VideoStream:
    stream = main_stream(container)
    stream.codec_context.thread_count = 1  # each would count against the reader's memory
    return stream


def _by_seeking(
    container: av.container.InputContainer, line: Timeline, indices: Sequence[int]
) -> Iterator[av.VideoFrame]:
    """It ends early where a seek lands past its frame."""
    stream = _for_decoding(container)
    is_avi = container.format.name == "avi"
    frames, reached = container.decode(stream), int(line.stamps[0])
    for stamp in line.stamps[list(indices)].tolist():
        keyframe = int(line.keyframes[np.searchsorted(line.keyframes, stamp, "right") - 1])
        if keyframe > reached:
            container.seek(keyframe, stream=stream)
            frames = container.decode(stream)
        for frame in frames:
            reached = frame.dts if is_avi else frame.pts
            if reached is None or reached > stamp:
                return
            if reached == stamp:
                yield frame
                break
        else:
            return


def _sound(frame: av.VideoFrame, index: int) -> av.VideoFrame:
    if frame.is_corrupt:
        raise Damaged(f"frame {index:,} is corrupt")
    return frame
