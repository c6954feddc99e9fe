"""The data section of a C3D file: how many frames it has, and the points and analog samples of each."""

import math
from functools import cached_property

import numpy as np

from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Content, Damaged

from .c3d_parameters import BLOCK, Group, Header

_LARGEST_WORD = 0xFFFF  # and so the last frame that the header can name
_POINT_WORDS = 4  # x, y, z and the residual, which is negative where the point is hidden
_POSE_WORDS = 17  # a 4 by 4 matrix, and its reliability
_FLOAT_BYTES = 4
_RATE_TOLERANCE = 1e-4
_MID_SCALE = range(0x7000, 0x9000)  # where a 16-bit converter without a sign has its zero


class Frames:
    """Values are read only when they are asked for."""

    def __init__(self, content: Content, header: Header) -> None:
        self._content, self._header = content, header
        self.has_floats = header.scale < 0
        self.channels, self.samples_a_frame = _analog_layout(header)
        self._words = _POINT_WORDS * header.points + self.channels * self.samples_a_frame
        self._frame_bytes = self._words * (_FLOAT_BYTES if self.has_floats else 2)
        self._start = BLOCK * ((header.data_block or header.group("POINT").count("DATA_START")) - 1)
        if self._frame_bytes and self._start < BLOCK:
            raise Damaged("its header does not say where its frames start")

        rotation = header.group("ROTATION")
        self.segments = rotation.count("USED")
        self._poses_start = BLOCK * (rotation.count("DATA_START") - 1)
        ratio = rotation.number("RATE") / header.rate if header.rate > 0 else 1
        self.poses_a_frame = rotation.count("RATIO") or max(round(ratio), 1)

        trial = header.group("TRIAL")
        first = _two_words(trial, "ACTUAL_START_FIELD")
        self.first = first if first > _LARGEST_WORD else max(header.first_frame, 1)
        self.promised, self.count = self._counts()

    def _counts(self) -> tuple[int, int]:
        """The frames that the file says it has, and those that it has."""
        header, point, trial = self._header, self._header.group("POINT"), self._header.group("TRIAL")
        start, size, end = self._start, self._frame_bytes, len(self._content)
        if self.segments and not size:
            start, size = self._poses_start, self._pose_bytes
        elif self.segments and self._poses_start > start:
            end = min(end, self._poses_start)
        if not size:
            return 0, 0
        room = max(end - start, 0) // size

        promised = max(header.last_frame - max(header.first_frame, 1) + 1, 0)
        if header.first_frame == 0 and point.count("FRAMES") == promised + 1:  # a writer that counts from 0
            promised += 1
        last = _two_words(trial, "ACTUAL_END_FIELD")
        longest = max(point.count("LONG_FRAMES"), point.count("FRAMES"))
        is_clipped = header.last_frame == _LARGEST_WORD
        if last >= _LARGEST_WORD and (is_clipped or last % (_LARGEST_WORD + 1) == header.last_frame):
            promised = max(last - max(_two_words(trial, "ACTUAL_START_FIELD"), 1) + 1, 0)
        elif longest > _LARGEST_WORD or (is_clipped and promised < longest < _LARGEST_WORD):
            promised = longest
        elif is_clipped or (room > _LARGEST_WORD and room - promised > _LARGEST_WORD):
            promised = max(promised, self._before_padding(start, size, room))
        elif promised < point.count("FRAMES") <= room:
            return promised, point.count("FRAMES")
        return promised, min(promised, room)

    def _before_padding(self, start: int, size: int, room: int) -> int:
        """Where no parameter counts the frames, they end at the zeros that fill the last block."""
        tail = self._content[start + max(room * size - BLOCK, 0) : start + room * size]
        return room - (len(tail) - len(tail.rstrip(b"\0"))) // size

    @property
    def _pose_bytes(self) -> int:
        return self.segments * self.poses_a_frame * _POSE_WORDS * _FLOAT_BYTES

    @cached_property
    def _stored(self) -> np.ndarray:
        raw, processor = (
            self._content[self._start : self._start + self.count * self._frame_bytes],
            self._header.processor,
        )
        return (processor.floats(raw) if self.has_floats else processor.integers(raw)).reshape(self.count, self._words)

    def points(self, indices: list[int]) -> np.ndarray:
        """Frames by points by three, with NaN where a point is hidden."""
        header = self._header
        words = self._stored[:, : _POINT_WORDS * header.points].reshape(self.count, header.points, _POINT_WORDS)
        words = words[:, indices]
        scale = 1 if self.has_floats else abs(header.group("POINT").number("SCALE")) or header.scale
        values = Packing(scale=scale).unpack(words[..., :3]).astype(np.float64, order="C")
        values[words[..., 3] < 0] = np.nan
        return values

    def analog(self) -> np.ndarray:
        """Samples by channels, in each channel's unit."""
        group = self._header.group("ANALOG")
        stored = self._stored[:, _POINT_WORDS * self._header.points :].reshape(-1, self.channels)
        zero, scale = np.zeros(self.channels), np.ones(self.channels)
        for values, name in (zero, "OFFSET"), (scale, "SCALE"):
            given = group.numbers(name)[: self.channels]
            values[: len(given)] = given
        # A zero in the middle of the unsigned range shows what old files do not state, and converted ones misstate.
        is_mid_scale = any(offset % (_LARGEST_WORD + 1) in _MID_SCALE for offset in zero.tolist())
        stated = group.text("FORMAT").upper()
        is_unsigned = stated == "UNSIGNED" or (is_mid_scale and (self.has_floats or not stated))
        if is_unsigned:
            zero %= _LARGEST_WORD + 1
        packing = Packing(zero=zero, scale=scale * group.number("GEN_SCALE", 1), unsigned=is_unsigned)
        return packing.unpack(stored).astype(np.float64, order="C")

    @property
    def pose_count(self) -> int:
        room = max(len(self._content) - self._poses_start, 0) // self._pose_bytes if self._poses_start > 0 else 0
        return min(self.count, room) * self.poses_a_frame

    def poses(self) -> np.ndarray:
        """Samples by segments by 4 by 4, with NaN where a segment is not tracked."""
        size = self.pose_count * self.segments * _POSE_WORDS * _FLOAT_BYTES
        words = self._header.processor.floats(self._content[self._poses_start : self._poses_start + size])
        words = words.reshape(self.pose_count, self.segments, _POSE_WORDS)
        poses = words[..., :-1].reshape(self.pose_count, self.segments, 4, 4).swapaxes(2, 3).astype(float, order="C")
        poses[words[..., -1] < 0] = np.nan
        return poses


def _analog_layout(header: Header) -> tuple[int, int]:
    """Channels, and the samples of each in a frame."""
    group = header.group("ANALOG")
    words, samples, channels = header.analog_words, header.samples_a_frame, group.count("USED")
    if not words:
        return 0, 0
    # Where the rates bear these two out, they outweigh the total, which overflows or counts only the channels.
    if channels and samples and math.isclose(group.number("RATE"), samples * header.rate, rel_tol=_RATE_TOLERANCE):
        return channels, samples
    if channels and words % channels == 0:
        return channels, words // channels
    if samples and words % samples == 0:
        return words // samples, samples
    raise Damaged(f"its {words:,} analog samples a frame do not divide among its {channels:,} channels")


def _two_words(group: Group, name: str) -> int:
    """A 32-bit number, low word first; 0 if there is none."""
    words = np.nan_to_num(group.numbers(name))
    return sum(int(word) % (_LARGEST_WORD + 1) << 16 * place for place, word in enumerate(words[:2]))
