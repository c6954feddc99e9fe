"""A table of BIDS as a recording: physio, stim, motion, events or channels, with what its sidecars say."""

import csv
import io
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core.model import plain_text
from forcebody_meta.core.reading import NO_HEADER, ColumnReading, Reading
from forcebody_meta.formats.fields import Fields, header_text
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported
from forcebody_meta.formats.signals.bids_names import Name, applicable, merged, parse_name, positive_number
from forcebody_meta.storage.base import Store

from .trial_table import columns_of

MISSING = "n/a"
_AXES = {"channels": "C", "events": "E", "physioevents": "P"}  # any other is along time
# The columns that the standard defines: their meaning and unit, and whether they are text.
STANDARD_COLUMNS = {
    "events": {
        "onset": ("When it starts, from the start of the recording.", "s", False),
        "duration": ("How long it lasts.", "s", False),
        "response_time": ("The time until the response.", "s", False),
        "sample": ("Its onset, in samples.", "", False),
        "trial_type": ("The kind of event.", "", True),
        "stim_file": ("The stimulus, as a path below stimuli/.", "", True),
    },
    "physio": {
        "cardiac": ("The pulse.", "", False),
        "respiratory": ("The breathing.", "", False),
        "trigger": ("The scanner's trigger signal.", "", False),
    },
    "channels": {
        "name": ("Each channel's name.", "", True),
        "type": ("What it measures.", "", True),
        "units": ("The unit of its values.", "", True),
        "description": ("What it is, in words.", "", True),
        "status": ("Whether its data is good or bad.", "", True),
        "status_description": ("Why it has that status.", "", True),
        "component": ("The axis, or the part of a quaternion.", "", True),
        "tracked_point": ("The point that is tracked.", "", True),
        "sampling_frequency": ("Its rate.", "Hz", False),
        "low_cutoff": ("The frequency of its high-pass filter.", "Hz", False),
        "high_cutoff": ("The frequency of its low-pass filter.", "Hz", False),
    },
}
_READING = Reading(delimiter="\t", decimal=".", header_row=1, header_rows=1, missing=(MISSING,), guesses=False)
_FIRST_LINE_BYTES = 1 << 20


class _Column(NamedTuple):
    description: str = ""
    unit: str = ""


def sidecars(path: str, store: Store) -> list[str]:
    """Of several lists of channels only the nearest counts."""
    name = parse_name(path)
    if name is None:
        return []
    channels = applicable(path, "channels", ".tsv", store.files)[-1:] if name.suffix == "motion" else []
    return [*applicable(path, name.suffix, ".json", store.files), *channels]


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    name = parse_name(file.path)
    if name is None:
        raise NotSupported("its name is not one of BIDS")
    metadata = merged((own.path, own.content[:]) for own in file.companions if own.path.endswith(".json"))
    fields, content, axis = Fields(), file.content[:], _AXES.get(name.suffix, "T")
    standard = STANDARD_COLUMNS.get(name.suffix, {})
    known = {column: _Column(text, unit) for column, (text, unit, _) in standard.items()}
    texts = {column: ColumnReading("text") for column, (_, _, is_text) in standard.items() if is_text}
    reading = replace(_READING, columns=texts)
    if name.suffix == "motion" or name.extension.endswith(".gz"):  # those have no header
        known = {n: known.get(n, own) for n, own in _named_columns(file, name, metadata).items()}
        reading = _with_names(reading, list(known), content)
    rate = positive_number(metadata.get("SamplingFrequency")) if axis == "T" else None
    for column, values in columns_of(file._replace(reading=reading), content, fields)[0].items():
        said, usual = metadata.get(column), known.get(column, _Column())
        said = said if isinstance(said, dict) else {}
        description = plain_text(said.get("Description") or said.get("LongName")) or usual.description
        unit = plain_text(said.get("Units")) or usual.unit
        stated = {"rate": rate, "rate_field": "sample_rate" if rate else "", "incidental": axis != "T"}
        fields.add(column, values, axis, description, unit="" if unit == MISSING else unit, **stated)
    if rate:
        fields.add("sample_rate", rate, "", "Samples a second.", unit="Hz")
    if isinstance(start := metadata.get("StartTime"), int | float) and abs(start) < np.finfo(float).max:
        fields.add_detail("start_time", float(start), "The first sample's time, from the run's start.", unit="s")
    return fields


def _named_columns(file: File, name: Name, metadata: dict[str, Any]) -> dict[str, _Column]:
    if name.suffix == "motion":
        listing = next((own for own in file.companions if own.path.endswith(".tsv")), None)
        text = header_text(listing.content[:]).removeprefix("\ufeff") if listing else ""
        try:
            rows = list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t"))
        except csv.Error as error:
            raise Damaged(f"its list of channels cannot be read: {error}") from None
        pairs = [(row.get("name") or "", _Column(_meaning(row), row.get("units") or "")) for row in rows]
    else:
        stated = metadata.get("Columns")
        pairs = [(str(column), _Column()) for column in (stated if isinstance(stated, list) else ())]
    if not pairs:
        wanted = "channels.tsv" if name.suffix == "motion" else "sidecar with `Columns`"
        raise NotSupported(f"no {wanted} names its columns")
    if len(dict(pairs)) < len(pairs) or "" in dict(pairs):
        raise Damaged("its sidecar gives a column no name, or two columns one name")
    return dict(pairs)


def _meaning(channel: dict[str, str]) -> str:
    """Such as `POS x of sacrum.`"""
    said = {key: text for key, text in channel.items() if text and text != MISSING}
    words = [said.get("type"), said.get("component"), "tracked_point" in said and f"of {said['tracked_point']}"]
    return said.get("description") or (" ".join(word for word in words if word) + ".").lstrip(".")


def _with_names(reading: Reading, names: list[str], content: bytes) -> Reading:
    """Some writers add the header that the standard forbids."""
    try:
        is_packed = content.startswith(b"\x1f\x8b")
        start = zlib.decompressobj(wbits=31).decompress(content, _FIRST_LINE_BYTES) if is_packed else content
    except zlib.error as error:
        raise Damaged(f"it cannot be unpacked: {error}") from None
    first = header_text(start[:_FIRST_LINE_BYTES].partition(b"\n")[0]).removeprefix("\ufeff").rstrip("\r").split("\t")
    if not start:
        raise NotSupported("it has no samples")
    if len(first) != len(names):
        raise Damaged(f"it has {len(first):,} columns, and its sidecar names {len(names):,}")
    if first == names:
        return reading
    return replace(reading, header_row=NO_HEADER, header_rows=None, names=tuple(names))
