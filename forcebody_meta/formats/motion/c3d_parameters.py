"""The header and the parameter section of a C3D file, in the number formats of Intel, DEC and SGI machines."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from forcebody_meta.formats.fields import header_text
from forcebody_meta.formats.recording import Content, Damaged

BLOCK = 512
_MAGIC = 0x50
_INTEL, _DEC, _SGI = 84, 85, 86
_CHARACTER, _BYTE, _INTEGER, _FLOAT = -1, 1, 2, 4  # but for its sign, a type is its size
_MOST_AXES = 7
_MOST_PARAMETER_BYTES = 1 << 22


@dataclass(frozen=True)
class Processor:
    code: int

    def integers(self, raw: bytes) -> np.ndarray:
        return np.frombuffer(raw, ">i2" if self.code == _SGI else "<i2").astype(np.int16, copy=False)

    def floats(self, raw: bytes) -> np.ndarray:
        if self.code != _DEC:
            return np.frombuffer(raw, ">f4" if self.code == _SGI else "<f4")
        # A DEC float has its two words the other way round, no infinity, and an exponent that is larger by two.
        words = np.frombuffer(raw, "<u4")
        bits = (words << 16 | words >> 16).astype(np.int64)
        exponent = bits >> 23 & 0xFF
        size = np.where(exponent, np.ldexp(bits & 0x7FFFFF | 0x800000, (exponent - 152).astype(np.int32)), 0)
        return np.where(bits >> 31, -size, size)


@dataclass
class Group:
    """Parameters by name. Text is an array of str, and numbers are int64 or float64."""

    values: dict[str, np.ndarray] = field(default_factory=dict)

    def _continued(self, name: str) -> list[np.ndarray]:
        """A list of more than 255 goes on in LABELS2, LABELS3 and so on."""
        parts, key = [], name
        while key in self.values:
            parts.append(self.values[key].ravel("F"))
            key = f"{name}{len(parts) + 1}"
        return parts

    def numbers(self, name: str) -> np.ndarray:
        return np.concatenate([[], *(part for part in self._continued(name) if part.dtype.kind != "U")])

    def number(self, name: str, default: float = 0) -> float:
        numbers = self.numbers(name)
        return float(numbers[0]) if len(numbers) and np.isfinite(numbers[0]) else default

    def count(self, name: str) -> int:
        """Counts are unsigned, though their type is not."""
        number = int(self.number(name))
        return number % 0x10000 if number < 0 else number

    def texts(self, name: str, count: int | None = None) -> tuple[str, ...]:
        """Cut, or filled with blanks, to `count`."""
        texts = [text for part in self._continued(name) if part.dtype.kind == "U" for text in part.tolist()]
        return tuple(texts if count is None else [*texts, *[""] * count][:count])

    def text(self, name: str) -> str:
        return self.texts(name, 1)[0]


@dataclass(frozen=True, kw_only=True)
class Header:
    processor: Processor
    points: int
    analog_words: int  # in a frame, over all channels
    first_frame: int
    last_frame: int
    scale: float  # negative where the data is stored as floats
    data_block: int
    samples_a_frame: int
    rate: float
    events: list[tuple[float, str]]  # seconds and label, where old files keep them
    groups: dict[str, Group]

    def group(self, name: str) -> Group:
        return self.groups.get(name) or Group()


def read_header(content: Content) -> Header:
    raw = content[:BLOCK]
    if len(raw) < BLOCK or raw[1] != _MAGIC or not raw[0]:
        raise Damaged("it does not start with a C3D header")
    start = BLOCK * (raw[0] - 1)
    if len(lead := content[start : start + 4]) < 4:
        raise Damaged("it is cut short before its parameters")
    if lead[3] not in (_INTEL, _DEC, _SGI):
        raise Damaged(f"its parameters name the processor type {lead[3]}, which C3D does not have")
    processor = Processor(lead[3])
    words = processor.integers(raw).view(np.uint16).tolist()
    # Writers miscount the blocks of parameters, so these may reach as far as the data.
    end = max(start + BLOCK * lead[2], min(BLOCK * (words[8] - 1), start + _MOST_PARAMETER_BYTES))
    section = content[start:end]
    times = processor.floats(raw[304:376]).tolist()[: words[150]]
    return Header(
        processor=processor,
        points=words[1],
        analog_words=words[2],
        first_frame=words[3],
        last_frame=words[4],
        scale=float(processor.floats(raw[12:16])[0]),
        data_block=words[8],
        samples_a_frame=words[9],
        rate=float(processor.floats(raw[20:24])[0]),
        events=[(time, _text(raw[396 + 4 * i : 400 + 4 * i])) for i, time in enumerate(times)],
        groups=_groups(section, processor),
    )


def _groups(section: bytes, processor: Processor) -> dict[str, Group]:
    """The section is a chain of records. One with a negative id names a group, and may follow its members."""
    names: dict[int, str] = {}
    members: dict[int, dict[str, np.ndarray]] = {}
    order: Literal["big", "little"] = "big" if processor.code == _SGI else "little"
    at = 4
    while at + 2 <= len(section):
        length, group_id = np.frombuffer(section, np.int8, 2, at).tolist()
        if not group_id or (not length and group_id > 0):
            break
        link = at + 2 + abs(length)  # a negative length only marks the record as locked
        name = _text(section[at + 2 : link]).upper()
        if group_id < 0:
            names[-group_id] = name
        else:
            members.setdefault(group_id, {})[name] = _value(section, link + 2, processor, name)
        step = int.from_bytes(section[link : link + 2], order)
        if not step:
            break
        at = link + step
    groups: dict[str, Group] = {}
    for group_id, name in names.items():
        groups.setdefault(name, Group()).values.update(members.get(group_id, {}))
    return groups


def _value(section: bytes, at: int, processor: Processor, name: str) -> np.ndarray:
    if len(section) < at + 2:
        raise Damaged("its parameters are cut short")
    kind, axes = int.from_bytes(section[at : at + 1], signed=True), section[at + 1]
    shape = tuple(section[at + 2 : at + 2 + axes])
    size = abs(kind) * math.prod(shape)
    raw = section[at + 2 + axes : at + 2 + axes + size]
    if kind not in (_CHARACTER, _BYTE, _INTEGER, _FLOAT) or axes > _MOST_AXES or len(raw) < size:
        raise Damaged(f"its parameter {name!r} is cut short or corrupt")
    if kind == _CHARACTER:
        width = max(shape[0], 1) if shape else 1
        return np.array([_text(raw[start : start + width]) for start in range(0, size, width)], str)
    if kind == _FLOAT:
        numbers = processor.floats(raw).astype(np.float64)
    else:
        numbers = (processor.integers(raw) if kind == _INTEGER else np.frombuffer(raw, np.int8)).astype(np.int64)
    return numbers.reshape(shape or 1, order="F")


def _text(raw: bytes) -> str:
    return header_text(raw.partition(b"\0")[0]).strip()
