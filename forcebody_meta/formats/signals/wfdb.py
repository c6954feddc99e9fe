"""PhysioNet's WFDB records, through wfdb. The header stands for the record; signals and annotations lie beside it."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
import wfdb

from forcebody_meta.formats.fields import Fields, header_text, plain_rate
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

from .rates import Channel, add_signals

_ANNOTATORS = ("atr", "ann", "ari", "qrs", "qrsc", "wqrs", "ecg", "apn", "st", "pu", "pu0", "pu1", "q1c", "q2c", "man")
_BITS = {"8": 8, "80": 8, "212": 12, "16": 16, "61": 16, "160": 16, "24": 24, "32": 32}  # of a sample, by format
_BITS |= {"310": 10, "311": 10, "508": 0, "516": 0, "524": 0}  # at least; the last three are FLAC
_RECORD_LINE = re.compile(r"\S+\s+\d+(\s|$)")  # its name, and the number of signals
_WHOLE_TIME = re.compile(r"\s\d\d?:\d\d?:\d\d?")
_FIELDS_BEFORE_NAME = 8  # on a signal's line
_CALIBRATION = re.compile(r"(?P<gain>[^(/]*)(\([^)]*\))?(/(?P<unit>.*))?")
_END_OF_ANNOTATIONS = b"\0\0"
_DEFAULT_UNIT = "mV"


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    record = file.location.rpartition(".")[0]
    # wfdb drops whatever is not ASCII, which would turn µV into V, so text is taken from the lines.
    lines = [line.strip() for line in header_text(file.content[:]).lstrip("\ufeff").splitlines() if line.strip()]
    record_line, *signal_lines = [line for line in lines if not line.startswith("#")] or [""]
    if not _RECORD_LINE.match(record_line):
        raise lacking_its_header(file, "the record line of a WFDB header")
    header = wfdb.rdheader(record)
    sizes = {companion.name: len(companion.content) for companion in file.companions}
    rate = plain_rate(header.fs)
    fields = Fields()
    if isinstance(header, wfdb.MultiRecord):
        fields.add_texts("segments", header.seg_name, "G", "The records that this one joins.", incidental=True)
    elif header.n_sig and header.sig_len != 0:
        _require_signals(header, sizes)
        rate = _add_signals(fields, record, header, signal_lines)
    fields.add("sample_rate", rate or 0.0, "", "Samples a second.", unit="Hz")
    comments = (line.strip(" \t#") for line in lines if line.startswith("#"))
    fields.add_detail("comments", "\n".join(comments), "The header's comments.")
    fields.add_detail("start_date", header.base_date and header.base_date.isoformat(), "The day of the recording.")
    if header.base_time is not None and _WHOLE_TIME.search(record_line):  # wfdb also takes `12:30`, as minutes
        fields.add_detail("start_time", header.base_time.isoformat(), "The time of the first sample.")
    stem = file.name.removesuffix(file.name.rpartition(".")[2])
    signal_files = getattr(header, "file_name", None) or ()
    beside = {part.name.removeprefix(stem): part for part in file.companions if part.name not in signal_files}
    for annotator in (annotator for annotator in _ANNOTATORS if annotator in beside):
        if marks := _annotations(record, annotator, beside[annotator]):
            _add_annotations(fields, marks, annotator, rate)
        else:
            fields.leave_out(f"`{beside[annotator].name}`, which is no annotation file, or is cut short")
    # Annotation files have any extension and no signature, so one that only ends as they do is not parsed.
    for extension in sorted(beside.keys() - _ANNOTATORS):
        if beside[extension].content[-2:] == _END_OF_ANNOTATIONS:
            fields.leave_out(f"the `.{extension}` file, which may hold annotations")
    return fields


def _annotations(record: str, annotator: str, file: File) -> wfdb.Annotation | None:
    """Other programs use these extensions too, and wfdb takes any bytes for annotations."""
    if len(file.content) % 2 or file.content[-2:] not in (_END_OF_ANNOTATIONS, b""):
        return None
    try:
        return wfdb.rdann(record, annotator)
    except (IndexError, ValueError, KeyError, TypeError, OverflowError):
        return None


def _add_signals(fields: Fields, record: str, header: wfdb.Record, lines: list[str]) -> float | None:
    """A frame holds several samples of a fast signal, which wfdb would average."""
    signals = cache(lambda: wfdb.rdrecord(record, smooth_frames=False).e_p_signal)
    counts = [count or 1 for count in header.samps_per_frame]
    frames = header.sig_len or len(signals()[0]) // counts[0]
    channels = []
    for line, parsed_name, count in zip(lines, header.sig_name, counts, strict=False):
        words = line.split(None, _FIELDS_BEFORE_NAME)
        has_all_fields = len(words) > _FIELDS_BEFORE_NAME and words[_FIELDS_BEFORE_NAME - 1].isdecimal()
        name = words[-1] if has_all_fields else parsed_name or ""
        channels.append(Channel(name, _unit(words), plain_rate(header.fs * count), frames * count))
    return add_signals(fields, channels, lambda indices: np.stack([signals()[index] for index in indices], axis=1))


def _unit(words: list[str]) -> str:
    """Blank for a signal without a gain: it is not calibrated, and wfdb only assumes one."""
    calibration = _CALIBRATION.fullmatch(words[2]) if len(words) > 2 else None
    if not calibration or not float(calibration["gain"] or 0):
        return ""
    return calibration["unit"] or _DEFAULT_UNIT


def _require_signals(header: wfdb.Record, sizes: dict[str, int]) -> None:
    bits = {name: 8 * (offset or 0) for name, offset in zip(header.file_name, header.byte_offset, strict=True)}
    for name, format, samples in zip(header.file_name, header.fmt, header.samps_per_frame, strict=True):
        if format not in _BITS:
            raise NotSupported(f"signals in WFDB's format {format} are not supported")
        bits[name] += _BITS[format] * (samples or 1) * (header.sig_len or 0)
    for name, needed in bits.items():
        if name not in sizes:
            raise Damaged(f"its signals are in `{name}`, which is not beside it")
        if sizes[name] < needed // 8:
            raise Damaged(f"`{name}` is cut short: it needs {needed // 8:,} bytes, and has {sizes[name]:,}")


def _add_annotations(fields: Fields, marks: wfdb.Annotation, annotator: str, rate: float | None) -> None:
    """The file counts in frames, or at a resolution of its own. `_sample` is always an index into `signal`."""
    axis, of = f"N_{annotator}", f"of each annotation in the `.{annotator}` file."
    samples, resolution = marks.sample, plain_rate(marks.fs or 0)
    if rate and resolution and rate != resolution:
        samples = np.rint(samples * (rate / resolution)).astype(np.int64)
    fields.add(f"{annotator}_sample", samples, axis, f"The sample {of}", incidental=True)
    if resolution and rate != resolution:
        fields.add(f"{annotator}_time", marks.sample / marks.fs, axis, f"The time {of}", unit="s", incidental=True)
    symbols = (symbol if isinstance(symbol, str) else "" for symbol in marks.symbol)
    fields.add_texts(f"{annotator}_symbol", symbols, axis, f"The symbol {of}", incidental=True)
    notes = (header_text(note.encode("latin-1", "replace")) for note in marks.aux_note)  # wfdb gives a letter a byte
    fields.add_texts(f"{annotator}_note", notes, axis, f"The note {of}", incidental=True)
    for name, numbers in ("channel", marks.chan), ("subtype", marks.subtype), ("number", marks.num):
        if np.any(numbers):
            fields.add(f"{annotator}_{name}", numbers, axis, f"The {name} {of}", incidental=True)
