"""BrainVision's header, which stands for the recording, with its data and marker files.

We parse it ourselves: MNE converts values to volts, keeps the units private, and reads a cut file in silence.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from forcebody_meta.core.text import counted
from forcebody_meta.formats.companions import BRAINVISION_FILES, brainvision_name
from forcebody_meta.formats.fields import Fields, header_text, plain_rate
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

from .annotations import Annotation, add_annotations
from .rates import Channel, add_signals

_FIRST_LINE = re.compile(r"\W*Brain ?Vision.* Header File", re.IGNORECASE)
_TYPES = {"INT_16": "i2", "UINT_16": "u2", "INT_32": "i4", "IEEE_FLOAT_32": "f4"}
_DEFAULT_UNIT = "µV"
# Keys of [Common Infos] whose other values we cannot read as a signal in time.
_REQUIRED = {"DataType": ("TIMEDOMAIN",), "DataFormat": ("ASCII", "BINARY")}
_REQUIRED |= {"DataOrientation": ("MULTIPLEXED", "VECTORIZED"), "Layers": ("1",)}


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


class _Ini:
    """Keys and sections in any case. The last section, [Comment], is free text."""

    def __init__(self, file: File) -> None:
        self.text, *comments = re.split(r"(?im)^\[Comment\]", header_text(file.content[:]), maxsplit=1)
        self.comments = "\n".join("".join(comments).strip().splitlines())
        self._sections: dict[str, dict[str, str]] = {}
        entries: dict[str, str] = {}
        for line in map(str.strip, re.split(r"[\r\n]", self.text)):
            if line.startswith("["):
                entries = self._sections.setdefault(line.strip("[]").lower(), {})
            elif "=" in line and not line.startswith(";"):
                key, _, value = line.partition("=")
                entries[key.strip().lower()] = value.strip()

    def section(self, name: str) -> dict[str, str]:
        return self._sections.get(f"{name} infos", {})

    def get(self, section: str, key: str, default: str = "") -> str:
        return self.section(section).get(key.lower()) or default

    def count(self, section: str, key: str) -> int:
        if not (text := self.get(section, key, "0")).isdecimal():
            raise Damaged(f"its `{key}` is no whole number")
        return int(text)

    @property
    def is_vectorized(self) -> bool:
        return self.get("common", "DataOrientation").upper() == "VECTORIZED"


def _parts(entry: str, count: int) -> list[str]:
    """Later ones may be left off, and `\\1` stands for a comma."""
    return [part.strip().replace("\\1", ",") for part in [*entry.split(","), *[""] * count][:count]]


def _number(text: str, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Damaged(f"it has no number as {what}") from None


def _fields(file: File) -> Fields:
    header, fields = _Ini(file), Fields()
    if not _FIRST_LINE.match(header.text):
        raise lacking_its_header(file, "the first line of a BrainVision header")
    for key, known in _REQUIRED.items():
        if (value := header.get("common", key, known[0])).upper() not in known:
            raise NotSupported(f"`{key}={value}` is not supported")
    count = header.count("common", "NumberOfChannels")
    interval = _number(header.get("common", "SamplingInterval"), "its `SamplingInterval`") / 1e6
    if not 0 < count <= len(header.section("channel")) or not interval > 0:
        raise Damaged("its header lacks its channels or their rate")
    names, references, resolutions, units = zip(
        *(_parts(header.get("channel", f"Ch{number + 1}"), 4) for number in range(count)), strict=True
    )
    if not (data := _companion(fields, file, header, "datafile")):
        raise Damaged(f"its signals are in `{header.get('common', 'DataFile')}`, which is not beside it")
    is_binary = header.get("common", "DataFormat").upper() == "BINARY"
    samples, load = (_binary if is_binary else _ascii)(data, header, count)
    _compare_length(fields, data, samples, header.count("common", "DataPoints"))
    packing = Packing(scale=[_number(text or "1", "a channel's resolution") for text in resolutions])
    rate = plain_rate(1 / interval)
    channels = [Channel(name, unit or _DEFAULT_UNIT, rate, samples) for name, unit in zip(names, units, strict=True)]
    add_signals(fields, channels, lambda _: packing.unpack(load()).astype(float, order="C", copy=False))
    fields.add("sample_rate", rate, "", "Samples a second.", unit="Hz")
    fields.add("duration", samples / (rate or 1), "", "The length, without any pauses.", unit="s")
    if any(references):
        fields.add_texts("signal_references", references, "C", "The reference of each signal.", incidental=True)
    if markers := _companion(fields, file, header, "markerfile"):
        try:
            _add_markers(fields, _Ini(markers), rate or 1, samples)
        except Damaged as fault:
            fields.leave_out(f"the markers in `{markers.name}`, as {fault}")
    elif named := header.get("common", "MarkerFile"):
        fields.doubts.append(f"Its markers are in `{named}`, which is not beside it.")
    fields.add_detail("comments", header.comments, "The header's comments, such as the amplifier's settings.")
    return fields


def _companion(fields: Fields, file: File, header: _Ini, key: str) -> File | None:
    stem, beside = file.name.rpartition(".")[0], {part.name: part for part in file.companions}
    named = brainvision_name(header.get("common", key), stem)
    if named in beside or not named:
        return beside.get(named)
    for name in (f"{stem}.{extension}" for extension in BRAINVISION_FILES[key]):
        if name in beside:
            fields.doubts.append(f"It names `{named}`, as if it was renamed. We read `{name}`; other programs may not.")
            return beside[name]
    return None


def _compare_length(fields: Fields, data: File, samples: int, stated: int) -> None:
    if samples < stated:
        raise Damaged(f"`{data.name}` is cut short: it needs {stated:,} samples, and has {samples:,}")
    if samples > stated > 0:
        fields.doubts.append(f"Its header says {counted(stated, 'sample')}, and `{data.name}` has {samples:,}.")


def _binary(data: File, header: _Ini, count: int) -> tuple[int, Callable[[], np.ndarray]]:
    """The number of samples, and what gives them as samples by channels."""
    if (kind := header.get("binary", "BinaryFormat", "INT_16").upper()) not in _TYPES:
        raise NotSupported(f"`BinaryFormat={kind}` is not supported")
    for key in "ChannelOffset", "SegmentHeaderSize":
        if header.count("binary", key):
            raise NotSupported(f"`{key}` is not supported")
    # The order applies only to integers.
    is_big_endian = header.get("binary", "UseBigEndianOrder").upper() == "YES" and "INT" in kind
    dtype = np.dtype((">" if is_big_endian else "<") + _TYPES[kind])
    start, stop = header.count("binary", "DataOffset"), len(data.content) - header.count("binary", "TrailerSize")
    samples, rest = divmod(stop - start, count * dtype.itemsize)
    if rest or samples <= 0:
        raise Damaged(f"`{data.name}` is cut short: it does not have equally many samples of each of {count} channels")
    if header.is_vectorized and samples > header.count("common", "DataPoints") > 0:
        raise Damaged(f"`{data.name}` is longer than its header says, so it is not known where each channel starts")
    order: Any = "F" if header.is_vectorized else "C"
    return samples, lambda: np.frombuffer(data.content[start:stop], dtype).reshape((samples, count), order=order)


def _ascii(data: File, header: _Ini, count: int) -> tuple[int, Callable[[], np.ndarray]]:
    lines = header_text(data.content[:]).splitlines()[header.count("ascii", "SkipLines") :]
    decimal, skipped = header.get("ascii", "DecimalSymbol", "."), header.count("ascii", "SkipColumns")
    rows = (line.replace(decimal, ".").replace(",", " ").split()[skipped:] for line in lines if line.strip())
    try:
        values = np.array([np.array(row, float) for row in rows], ndmin=2)
    except ValueError:
        raise Damaged(f"`{data.name}` is cut short, or has text among its numbers") from None
    values = values.T if header.is_vectorized else values
    if values.shape[1] != count:
        raise Damaged(f"`{data.name}` has {counted(values.shape[1], 'channel')}, and its header says {count:,}")
    return len(values), lambda: values


def _add_markers(fields: Fields, markers: _Ini, rate: float, samples: int) -> None:
    entries = [_parts(entry, 6) for key, entry in markers.section("marker").items() if key.startswith("mk")]
    places = [[_number(text or "0", "a marker's position, size or channel") for text in row[2:5]] for row in entries]
    positions, sizes, channels = np.array(places, np.int64).reshape(-1, 3).T
    texts = (entry[1] for entry in entries)
    add_annotations(fields, list(map(Annotation, (positions - 1) / rate, sizes / rate, texts)))
    what = "Such as Stimulus, or New Segment after a pause."
    fields.add_texts("annotation_types", (entry[0] for entry in entries), "E", what, incidental=True)
    fields.add("annotation_samples", positions - 1, "E", "Each annotation's index into `signal`.", incidental=True)
    if channels.any():
        fields.add("annotation_channels", channels, "E", "Counted from 1; 0 is all channels.", incidental=True)
    if late := int((positions > samples + 1).sum()):
        fields.doubts.append(f"It has {counted(late, 'marker')} after its last sample, as if its data was cut short.")
    stamp = next((entry[5] for entry in entries if entry[2] == "1" and entry[5].strip("0")), "")  # zeros are no date
    if start := _moment(stamp):
        fields.add_detail("start_time", start.time().isoformat(), "The time of the first sample.")
        fields.add_detail("start_date", start.date().isoformat(), "The day of the recording.")
    elif stamp:
        fields.leave_out("the start, which is not a date and time of 20 digits")


def _moment(stamp: str) -> datetime | None:
    """strptime would also split fewer digits, in whatever way fits."""
    with suppress(ValueError):
        if len(stamp) == len("YYYYMMDDhhmmssuuuuuu"):
            return datetime.fromisoformat(f"{stamp[:8]}T{stamp[8:14]}.{stamp[14:]}")
    return None
