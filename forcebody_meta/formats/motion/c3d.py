"""C3D, through ezc3d: markers, analog channels at their own rate, events, and what is known of the subject."""

import struct
from collections.abc import Collection
from typing import Any

import ezc3d
import numpy as np

from forcebody_meta.formats.fields import Fields, plain_rate, snake_case
from forcebody_meta.formats.recording import Damaged, Description, File

from .number_rows import frame_doubts

_BLOCK = 512
_MAGIC = 0x50
_BIG_ENDIAN = 86  # the processor type of files from SGI machines
_MOST_FRAMES = 0xFFFF  # that the header's two bytes can count
_DETAIL_GROUPS = ("SUBJECT", "SUBJECTS", "PROCESSING", "FORCE_PLATFORM", "MANUFACTURER", "TRIAL")


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    promised = _promised_frames(file)
    c3d = ezc3d.c3d(file.location)
    data, header = c3d["data"], c3d["header"]
    groups = {
        group.upper(): {name.upper(): entry["value"] for name, entry in members.items() if name != "__METADATA__"}
        for group, members in c3d["parameters"].items()
    }
    fields = Fields()
    rate = plain_rate(header["points"]["frame_rate"])
    _, markers, frames = data["points"].shape
    if markers:
        _add_markers(fields, data, groups["POINT"], rate)
    if data["analogs"].size:
        # Without markers a file may have no frame rate, from which ezc3d works out this one.
        rates = header["analogs"]["frame_rate"], *groups["ANALOG"]["RATE"]
        _add_analog(fields, data["analogs"][0].T, groups["ANALOG"], next(filter(None, map(plain_rate, rates)), None))
    if data["rotations"].size:
        _add_rotations(fields, data["rotations"].transpose(3, 2, 0, 1), groups.get("ROTATION", {}))
    fields.add("first_frame", header["points"]["first_frame"] + 1, "", "The number of the first frame, from 1.")
    _add_events(fields, groups.get("EVENT", {}))
    for group in _DETAIL_GROUPS:
        for name, value in groups.get(group, {}).items():
            if np.size(value) and np.any(np.asarray(value) != ""):
                value = np.array([_text(text) for text in value]) if isinstance(value, list) else value
                value = value.reshape(()) if value.size == 1 else value
                fields.add_detail(snake_case(f"{group} {name}".lower()), value, f"The parameter {group}:{name}.")
    if promised > frames and (markers or data["analogs"].size):  # ezc3d stops at the file's end, without a word
        fields.doubts += frame_doubts(promised, frames)
    return fields


def _promised_frames(file: File) -> int:
    header = file.content[:_BLOCK]
    if len(header) < _BLOCK or header[1] != _MAGIC or not header[0]:
        raise Damaged("it does not start with a C3D header")
    parameters = _BLOCK * (header[0] - 1)
    processor = file.content[parameters + 3 : parameters + 4]
    if not processor:
        raise Damaged("it is cut short before its parameters")
    first, last = struct.unpack_from(">HH" if processor[0] == _BIG_ENDIAN else "<HH", header, 6)
    return 0 if last == _MOST_FRAMES else last - max(first, 1) + 1


def _texts(group: dict[str, Any], name: str, count: int) -> tuple[str, ...]:
    """A list of more than 255 goes on in LABELS2, LABELS3 and so on."""
    texts, part = list(group.get(name, ())), 2
    while f"{name}{part}" in group:
        texts, part = [*texts, *group[f"{name}{part}"]], part + 1
    return tuple(_text(text) for text in [*texts, *[""] * count][:count])


def _text(value: Any) -> str:
    """ezc3d hands over the bytes of a Windows code page as surrogates."""
    raw = str(value).strip().encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def _add_markers(fields: Fields, data: Any, group: dict[str, Any], rate: float | None) -> None:
    markers = np.ascontiguousarray(data["points"][:3].T)
    names, (unit,) = _texts(group, "LABELS", markers.shape[1]), _texts(group, "UNITS", 1)
    stated: dict[str, Any] = {"unit": unit, "channels": names, "rate": rate, "rate_field": "marker_rate"}
    fields.add("markers", markers, "T M 3", "Marker positions; NaN where hidden.", **stated)
    fields.add_texts("marker_names", names, "M", "The name of each marker.")
    fields.add("marker_unit", unit, "", "The unit of `markers`.")
    fields.add("marker_rate", rate or 0.0, "", "Frames a second.", unit="Hz")


def _add_analog(fields: Fields, values: np.ndarray, group: dict[str, Any], rate: float | None) -> None:
    names, units = (_texts(group, key, values.shape[1]) for key in ("LABELS", "UNITS"))
    stated: dict[str, Any] = {"channels": names, "rate": rate, "rate_field": "analog_rate"}
    what = "Analog channels, such as force plates and EMG, scaled to `analog_units`."
    fields.add("analog", np.ascontiguousarray(values), "S C", what, unit=units[0] * (len(set(units)) == 1), **stated)
    fields.add_texts("analog_names", names, "C", "The name of each analog channel.")
    fields.add_texts("analog_units", units, "C", "The unit of each analog channel.")
    fields.add("analog_rate", rate or 0.0, "", "Analog samples a second.", unit="Hz")


def _add_rotations(fields: Fields, poses: np.ndarray, group: dict[str, Any]) -> None:
    names = _texts(group, "LABELS", poses.shape[1])
    fields.add("segment_poses", np.ascontiguousarray(poses), "T B 4 4", "Each segment's transform.", channels=names)
    fields.add_texts("segment_names", names, "B", "The name of each segment.")


def _add_events(fields: Fields, group: dict[str, Any]) -> None:
    times = np.asarray(group.get("TIMES", ()), float)
    if not times.size or len(times) != 2:
        return
    minutes, seconds = times.reshape(2, -1)[:, : int(np.ravel(group.get("USED", times.size))[0])]
    if len(seconds):
        fields.add("event_times", 60 * minutes + seconds, "E", "The time of each event.", unit="s", incidental=True)
        for name, what in ("labels", "Its name"), ("contexts", "Its side"), ("subjects", "Its subject"):
            if any(texts := _texts(group, name.upper(), len(seconds))):
                fields.add_texts(f"event_{name}", texts, "E", f"{what}, for each event.", incidental=True)
