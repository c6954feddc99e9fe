"""PhysioNet's WFDB records, through wfdb. The header stands for the record; signals and annotations lie beside it."""

from collections.abc import Collection
from typing import Any

import wfdb

from forcebody_meta.formats.fields import Fields, plain_rate
from forcebody_meta.formats.recording import Damaged, Description, File

_ANNOTATORS = ("atr", "ann", "ari", "qrs", "qrsc", "wqrs", "ecg", "apn", "st", "pu", "pu0", "pu1", "q1c", "q2c", "man")
_BITS = {"8": 8, "80": 8, "212": 12, "16": 16, "61": 16, "160": 16, "24": 24, "32": 32}  # of a sample, by format


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    record = file.location.rpartition(".")[0]
    header = wfdb.rdheader(record)
    sizes = {companion.name: len(companion.content) for companion in file.companions}
    rate = plain_rate(header.fs)
    fields = Fields()
    if isinstance(header, wfdb.MultiRecord):
        fields.add_texts("segments", header.seg_name, "G", "The records that this one joins.", incidental=True)
    elif header.n_sig and header.sig_len != 0:
        _require_signals(header, sizes)
        names, units = tuple(name or "" for name in header.sig_name), [unit or "" for unit in header.units]
        shape = header.sig_len or wfdb.rdrecord(record).sig_len, header.n_sig
        stated: dict[str, Any] = {"channels": names, "rate": rate, "rate_field": "sample_rate"}
        what, unit = "The signals, in `signal_units`.", units[0] if len(set(units)) == 1 else ""
        fields.add_unread(
            "signal", float, shape, lambda: wfdb.rdrecord(record).p_signal, "T C", what, unit=unit, **stated
        )
        fields.add_texts("signal_names", names, "C", "The name of each signal.")
        fields.add_texts("signal_units", units, "C", "The unit of each signal.")
    fields.add("sample_rate", rate or 0.0, "", "Samples a second.", unit="Hz")
    fields.add_detail("comments", "\n".join(header.comments or ()), "The header's comments.")
    fields.add_detail("start_date", header.base_date and header.base_date.isoformat(), "The day of the recording.")
    for annotator in _ANNOTATORS:
        name = f"{file.name.rpartition('.')[0]}.{annotator}"
        if name in sizes and name not in (getattr(header, "file_name", None) or ()):
            _add_annotations(fields, wfdb.rdann(record, annotator), annotator)
    return fields


def _require_signals(header: Any, sizes: dict[str, int]) -> None:
    bits = dict.fromkeys(header.file_name, 0)
    for name, format, samples in zip(header.file_name, header.fmt, header.samps_per_frame, strict=True):
        bits[name] += _BITS.get(format, 0) * (samples or 1) * (header.sig_len or 0)
    for name, needed in bits.items():
        if name not in sizes:
            raise Damaged(f"its signals are in `{name}`, which is not beside it")
        if sizes[name] < needed // 8:
            raise Damaged(f"`{name}` is cut short: it needs {needed // 8:,} bytes, and has {sizes[name]:,}")


def _add_annotations(fields: Fields, marks: Any, annotator: str) -> None:
    axis, of = f"N_{annotator}", f"of each annotation in the `.{annotator}` file."
    fields.add(f"{annotator}_sample", marks.sample, axis, f"The sample {of}", incidental=True)
    symbols = (symbol if isinstance(symbol, str) else "" for symbol in marks.symbol)
    fields.add_texts(f"{annotator}_symbol", symbols, axis, f"The symbol {of}", incidental=True)
    fields.add_texts(f"{annotator}_note", marks.aux_note, axis, f"The note {of}", incidental=True)
