"""MP4, MOV, Matroska, WebM and AVI, through PyAV. Frames are counted, and decoded only on request."""

import functools
import os
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import av
import numpy as np

from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.core.text import counted
from forcebody_meta.formats.fields import Fields, plain_rate, rate_of
from forcebody_meta.formats.recording import Description, File, FileView, NotSupported, Selection, Source
from forcebody_meta.storage.archives import open_entry

from .video_clips import joined
from .video_containers import whole_container
from .video_frames import Timeline, decode, main_stream, open_video, timeline
from .video_index import indexed_timeline

_TAGS = ("title", "artist", "author", "comment", "description", "copyright", "creation_time", "make", "model")
_H264_OF_8_BITS = (66, 77, 88, 100)  # the profiles Baseline, Main, Extended and High
_AV1_DEEP_OR_GREY = 0x50
_MOST_JITTER = 0.1  # of a frame's time, as Matroska rounds to milliseconds


class _Pixels(NamedTuple):
    format: str  # FFmpeg's name for what is loaded
    bands: tuple[int, ...]
    stored_bits: int


_PLAIN = _Pixels("rgb24", (3,), 8)


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    return _fields(file).part(name, selection)


def read_clips(file: File, spans: Sequence[tuple[int, int]]) -> bytes:
    return joined(file.source, whole_container(file), spans)


def _fields(file: File) -> Fields:
    if not file.location:
        return _indexed(file.source, whole_container(file), ())  # an object's entry has its ETag
    status = os.stat(file.location)
    return _indexed(file.source, whole_container(file), (status.st_ino, status.st_size, status.st_ctime_ns))


@functools.lru_cache(maxsize=16)  # so that each slice of a long video need not go through all its packets
def _indexed(source: Source, demuxer: str, _version: tuple[int, ...]) -> Fields:
    with open_video(source, demuxer) as container:
        if _states_plain_pixels(main_stream(container)):
            return _of_container(container, source, demuxer, _PLAIN)
    with open_video(source, demuxer, probes=True) as container:
        return _of_container(container, source, demuxer, _pixels(main_stream(container).format))


def _states_plain_pixels(stream: av.VideoStream) -> bool:
    """By the configuration record of H.264 or AV1. Any other stream is probed, which decodes its first frame."""
    record = stream.codec_context.extradata or b""
    codec = stream.codec_context.codec.canonical_name
    if len(record) < 4 or not stream.width:
        return False
    if codec == "h264":
        return record[0] == 1 and record[1] in _H264_OF_8_BITS
    return codec == "av1" and record[0] == 0x81 and not record[2] & _AV1_DEEP_OR_GREY


def _pixels(stored: av.VideoFormat | None) -> _Pixels:
    if stored is None:
        raise NotSupported("its first frame cannot be decoded, so its codec or its encryption is not supported")
    bits = max(component.bits for component in stored.components)
    if bits > 16 or stored.name.startswith(("grayf", "gbrpf", "gbrapf")):
        raise NotSupported(f"the pixel format {stored.name} is not supported")
    if stored.name.startswith("gray"):  # often depth or heat, so the stored numbers are kept
        return _Pixels(stored.name, (), bits)
    if any(component.is_alpha for component in stored.components) and not stored.has_palette:
        return _Pixels("rgba64le" if bits > 8 else "rgba", (4,), bits)
    return _Pixels("rgb48le" if bits > 8 else "rgb24", (3,), bits)


def _of_container(container: av.container.InputContainer, source: Source, demuxer: str, pixels: _Pixels) -> Fields:
    stream = main_stream(container)
    with open(source, "rb") if isinstance(source, str) else open_entry(source) as file:
        line = indexed_timeline(container, stream, FileView(file)) if demuxer == "mov" else None
    line = line or timeline(container, stream, demuxer)
    height = stream.height
    width = stream.width
    tick = float(stream.time_base or 0)
    times = (line.stamps - line.stamps[0]) * tick
    rate, count = _constant_rate(times, stream), len(times)
    duration = count / rate if rate else float(line.end - line.stamps[0]) * tick
    dtype = np.dtype(np.uint16 if pixels.stored_bits > 8 else np.uint8)
    shape = (count, height, width, *pixels.bands)
    fields = Fields()
    load = functools.partial(_frames, source, demuxer, line, pixels, dtype, shape)
    timed: dict[str, Any] = {"rate": rate, "rate_field": "frame_rate" if rate else "", "is_video": True}
    fields.add_lazy("video", dtype, shape, load, "T H W", "The frames, not turned.", **timed)
    fields.add("frame_times", times, "T", "When each frame is shown, from the first.", unit="s", incidental=True)
    fields.add("frame_count", count, "", "The number of frames.")
    mean_rate = rate or plain_rate((count - 1) / (times[-1] or np.inf)) or 0.0
    fields.add("frame_rate", mean_rate, "", "Frames a second; the mean if they are uneven.", unit="Hz")
    fields.add_detail("has_variable_rate", rate is None, "Whether the frames are unevenly spaced.")
    fields.add("duration", duration, "", "The length.", unit="s")
    fields.add("width", width, "", "In pixels.")
    fields.add("height", height, "", "In pixels.")
    fields.add_detail("codec", stream.codec_context.codec.canonical_name, "FFmpeg's name for the codec.")
    fields.add_detail("bit_depth", pixels.stored_bits, "The stored bits of each band.")
    if stream.sample_aspect_ratio and stream.sample_aspect_ratio != 1:
        fields.add_detail("pixel_aspect", float(stream.sample_aspect_ratio), "A pixel's width over its height.")
    _add_orientation(fields, source, demuxer, line)
    _add_tags(fields, container.metadata)
    _leave_out_other_tracks(fields, container, stream)
    return fields


def _constant_rate(times: np.ndarray, stream: av.VideoStream) -> float | None:
    for stated in filter(None, (stream.average_rate, stream.base_rate)):
        if np.abs(times * float(stated) - np.arange(len(times))).max() <= _MOST_JITTER:
            return plain_rate(float(stated))
    return rate_of(times)


def _frames(
    source: Source,
    demuxer: str,
    line: Timeline,
    pixels: _Pixels,
    dtype: np.dtype,
    shape: tuple[int, ...],
    selection: Selection,
) -> np.ndarray:
    indices, *within = selection
    frames = []
    for frame in decode(source, demuxer, line, indices):
        if (frame.height, frame.width) != shape[1:3]:
            raise NotSupported(f"a frame of {frame.width} by {frame.height} among others is not supported")
        if pixels.bands:
            values = frame.to_ndarray(format=pixels.format)
        else:
            stored = dtype.newbyteorder(">" if frame.format.is_big_endian else "<")
            values = np.frombuffer(frame.planes[0], stored).reshape(frame.height, -1)[:, : frame.width]
        frames.append(values[tuple(within)].astype(dtype))
    return np.stack(frames)


def _add_orientation(fields: Fields, source: Source, demuxer: str, line: Timeline) -> None:
    """PyAV shows the display matrix only on a decoded frame."""

    @functools.cache
    def orientation() -> tuple[int, bool]:
        (frame,) = decode(source, demuxer, line, [0])
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d, *_ = np.frombuffer(matrix, np.int32).tolist() if matrix else (1, 0, 0, 0, 1)
        return round(np.degrees(np.arctan2(c, d))) % 360, a * d < b * c

    what = "How far players turn each frame, counterclockwise."
    fields.add_unread("rotation", np.int64, (), lambda: np.array(orientation()[0]), "", what, incidental=True)
    what = "Whether players swap left and right, before they turn a frame."
    fields.add_unread("is_mirrored", np.bool_, (), lambda: np.array(orientation()[1]), "", what, incidental=True)


def _add_tags(fields: Fields, metadata: dict[str, str]) -> None:
    tags = {key.lower().removeprefix("com.apple.quicktime."): text for key, text in metadata.items()}
    for tag in _TAGS:
        fields.add_detail(tag, tags.get(tag), f"The file's `{tag}` tag.")
    place = tags.get("location") or tags.get("location.iso6709")
    fields.add_detail("location", place, "Where it was filmed.", personal=Personal.PLACE)


def _leave_out_other_tracks(fields: Fields, container: av.container.InputContainer, stream: av.VideoStream) -> None:
    others = (other for other in container.streams if other.index != stream.index)
    kinds = Counter(other.type for other in others if other.type != "data" or "timecode" not in other.metadata)
    for kind, count in kinds.items():
        fields.leave_out(counted(count, f"{'further video' if kind == 'video' else kind} track"))
    if any(key.lower() == "alpha_mode" and text == "1" for key, text in stream.metadata.items()):
        fields.leave_out("the alpha band")
