"""EDF, EDF+, BDF and BDF+, through edfio, which is given the header and a few data records at a time."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import edfio
import numpy as np

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.text import counted
from forcebody_meta.formats.fields import Fields, header_text, plain_rate
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.recording import Content, Damaged, Description, File

from .annotations import Annotation, add_annotations
from .edf_identity import add_identity
from .rates import Channel, add_signals

_BLOCK = 256  # the bytes of the fixed header, and of each signal's
_HEADER_BYTES, _RECORD_COUNT = slice(184, 192), slice(236, 244)
_DURATION, _SIGNAL_COUNT = slice(244, 252), slice(252, 256)
_RECORDING_ID = slice(88, 168)
_MOST_LACKING = 3  # bytes
_RANGES = (104, 136)  # where the physical and digital ranges lie, in bytes for each signal
_BDF, _EDF = b"\xffBIOSEMI", re.compile(rb"0[ \0]{7}")
_ANNOTATION_LABELS = re.compile(rb"[EB]DF Annotations")
_ANNOTATIONS = "(annotations)"
_ANNOTATION_LIST = re.compile(rb"([+-][\d.]+)(?:\x15([\d.]*))?\x14(.*)", re.DOTALL)
_PIECE_BYTES = 16 * MIB
_ROUNDING_SECONDS = 1e-4  # of the onsets of data records, which writers print with few decimals


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


@dataclass
class _Records:
    """A file is a header and data records, each with a few samples of every signal."""

    content: Content
    header: bytes
    sample_bytes: int
    start: int  # of the first data record

    def parsed(self, records: bytes = b"") -> Any:
        read_file = edfio.read_edf if self.sample_bytes == 2 else edfio.read_bdf
        return read_file(self.header + records, header_encoding="latin-1").signals

    @cached_property
    def signals(self) -> Any:
        return self.parsed()

    @cached_property
    def starts(self) -> list[int]:
        """Of each signal within a record, in bytes, and then its end."""
        counts = [signal.samples_per_data_record for signal in self.signals]
        return (self.sample_bytes * np.cumsum([0, *counts])).tolist()

    @property
    def size(self) -> int:
        return self.starts[-1]

    @property
    def count(self) -> int:
        return (len(self.content) - self.start) // self.size

    def bytes_of(self, index: int) -> Iterator[bytes]:
        """Of one signal, in each record."""
        for record in range(self.count):
            start = self.start + record * self.size
            yield self.content[start + self.starts[index] : start + self.starts[index + 1]]

    def values(self, indices: list[int]) -> np.ndarray:
        samples, step = self.signals[indices[0]].samples_per_data_record, max(_PIECE_BYTES // self.size, 1)
        values = np.empty((self.count * samples, len(indices)))
        for first in range(0, self.count, step):
            last = min(first + step, self.count)
            piece = self.parsed(self.content[self.start + first * self.size : self.start + last * self.size])
            for column, index in enumerate(indices):
                packing = _packing(piece[index]) or Packing()
                values[first * samples : last * samples, column] = packing.unpack(piece[index].digital)
        return values


def _fields(file: File) -> Fields:
    fixed, lacking = _fixed_header(file.content)
    if not fixed.startswith(_BDF) and not _EDF.match(fixed):
        raise lacking_its_header(file, "the header of EDF or BDF")
    fields = Fields()
    header = _plain_header(fixed, file.content, lacking)
    records = _Records(file.content, header, 3 if fixed.startswith(_BDF) else 2, len(header) - lacking)
    if lacking:
        fields.doubts.append(f"Its header is {counted(lacking, 'byte')} short, so other programs may refuse it.")
    if not records.signals or min(np.diff(records.starts)) < 0 or not records.size:
        raise Damaged("its header gives no number of samples for a data record")
    _compare_length(fields, records, int(_number(fixed[_RECORD_COUNT], "number of data records")))
    seconds = _number(fixed[_DURATION], "duration of a data record")
    indices = [index for index, signal in enumerate(records.signals) if signal.samples_per_data_record]
    of_annotations = [index for index in indices if records.signals[index].label == _ANNOTATIONS]
    _add_signals(fields, records, [index for index in indices if index not in of_annotations], seconds)
    first_onset = _add_annotations(fields, records, of_annotations, seconds) if of_annotations else 0.0
    add_identity(fields, fixed, first_onset)
    return fields


def _number(raw: bytes, what: str) -> float:
    try:
        return float(raw.replace(b",", b".").strip(b" \0"))
    except ValueError:
        raise Damaged(f"its header has no number as the {what}") from None


def _fixed_header(content: Content) -> tuple[bytes, int]:
    """With the number of spaces that its writer left out of the two texts that identify the recording.

    The header gives its own length and the number of signals, which agree only where the fields truly lie.
    """
    stored = content[:_BLOCK]
    for lacking in range(_MOST_LACKING + 1):
        is_first_short = stored[_RECORDING_ID.start - lacking :].startswith(b"Startdate")
        end = (_RECORDING_ID.start if is_first_short else _RECORDING_ID.stop) - lacking
        fixed = stored[:end] + b" " * lacking + stored[end : _BLOCK - lacking]
        size, count = fixed[_HEADER_BYTES].rstrip(), fixed[_SIGNAL_COUNT].rstrip()
        if size.isdigit() and count.isdigit() and int(size) == _BLOCK * (int(count) + 1):
            return fixed, lacking
    return stored, 0


def _plain_header(fixed: bytes, content: Content, lacking: int) -> bytes:
    """Without the zero bytes and decimal commas that devices write, and with annotations as ordinary signals.

    edfio would hide where those lie, drop the onsets of data records, and refuse text that is not UTF-8.
    """
    if len(content) < _BLOCK:
        raise Damaged("it is cut short within its header")
    count = int(_number(fixed[_SIGNAL_COUNT], "number of signals"))
    size = int(_number(fixed[_HEADER_BYTES], "length of the header"))
    if count < 1 or size < _BLOCK * (count + 1):
        raise Damaged(f"a header of {size:,} bytes cannot describe {count:,} signals")
    if len(content) < size - lacking:
        raise Damaged("it is cut short within its header")
    header = bytearray((fixed + content[_BLOCK - lacking : size - lacking]).replace(b"\0", b" "))
    ranges = slice(*(_BLOCK + count * at for at in _RANGES))
    header[ranges] = header[ranges].replace(b",", b".")
    header[_DURATION] = b"1".ljust(8)  # it is 0 where there are only annotations, and edfio divides by it
    return _ANNOTATION_LABELS.sub(lambda label: _ANNOTATIONS.encode().ljust(len(label[0])), bytes(header))


def _compare_length(fields: Fields, records: _Records, stated_count: int) -> None:
    """A count of -1 is that of a recording that was not closed."""
    if records.count < stated_count:
        needed = records.start + stated_count * records.size
        raise Damaged(f"it is cut short: it needs {needed:,} bytes, and has {len(records.content):,}")
    if records.count > stated_count >= 0:
        fields.doubts.append(f"Its header says {counted(stated_count, 'data record')}, and it has {records.count:,}.")
    if rest := (len(records.content) - records.start) % records.size:
        fields.doubts.append(f"It ends with {counted(rest, 'byte')} after its last whole data record.")


def _packing(signal: Any) -> Packing | None:
    """None for a signal that is not calibrated."""
    try:
        scale = (signal.physical_max - signal.physical_min) / (signal.digital_max - signal.digital_min)
    except (ValueError, ZeroDivisionError):
        return None
    return Packing(zero=signal.digital_min, scale=scale, offset=signal.physical_min) if scale else None


def _text(parsed: str) -> str:
    return header_text(parsed.encode("latin-1")).strip()


def _add_signals(fields: Fields, records: _Records, indices: list[int], seconds: float) -> None:
    if not indices:
        return
    channels = []
    for signal in (records.signals[index] for index in indices):
        samples = signal.samples_per_data_record
        unit = _text(signal.physical_dimension) if _packing(signal) else ""
        rate = plain_rate(samples / seconds) if seconds else None
        channels.append(Channel(_text(signal.label), unit, rate, samples * records.count))
    if len({channel.samples for channel in channels}) > len({channel.rate for channel in channels}):
        raise Damaged("its data records have no duration, so its signals have no rates")
    rate = add_signals(fields, channels, lambda chosen: records.values([indices[at] for at in chosen]))
    fields.add("sample_rate", rate or 0.0, "", "Samples a second.", unit="Hz")
    fields.add("duration", records.count * seconds, "", "The length, without any pauses.", unit="s")
    details = {
        "channel_names": ("label", "The name of every signal, in the file's order."),
        "channel_transducers": ("transducer_type", "The sensor of each of `channel_names`."),
        "channel_filters": ("prefiltering", "How each of `channel_names` was filtered."),
    }
    for name, (attribute, what) in details.items():
        texts = (_text(getattr(records.signals[index], attribute)) for index in indices)
        fields.add_texts(name, texts, "C_all", what, incidental=True)


def _add_annotations(fields: Fields, records: _Records, indices: list[int], seconds: float) -> float:
    """Returns when the first sample is, from the header's start time. A record's first annotation is its onset."""
    annotations, onsets, corrupt = [], np.full(records.count, np.nan), 0
    for index in indices:
        for record, raw in enumerate(records.bytes_of(index)):
            for at, entry in enumerate(filter(None, raw.rstrip(b"\0").split(b"\0"))):
                if not (match := _ANNOTATION_LIST.fullmatch(entry)):
                    corrupt += 1
                    continue
                onset, duration, texts = float(match[1]), float(match[2] or 0), match[3].split(b"\x14")
                if index == indices[0] and not at and not texts[0]:
                    onsets[record] = onset
                annotations += [Annotation(onset, duration, header_text(text)) for text in texts if text]
    if corrupt:
        fields.doubts.append(f"It has {counted(corrupt, 'annotation')} that cannot be parsed, and that no field gives.")
    first = float(np.nan_to_num(onsets[:1]).sum())
    shifted = [annotation._replace(onset=round(annotation.onset - first, 12)) for annotation in annotations]
    add_annotations(fields, sorted(shifted, key=lambda annotation: annotation.onset))
    if seconds and len(indices) < len(records.signals):
        has_pauses = bool((np.abs(np.diff(onsets) - seconds) > _ROUNDING_SECONDS).any())
        fields.add_detail("has_pauses", has_pauses, "Whether time passes between samples that follow each other.")
        if has_pauses:
            what = "When each data record starts, from the first. Each has an equal share of the samples."
            fields.add("record_onsets", onsets - first, "R", what, unit="s", incidental=True)
    return first
