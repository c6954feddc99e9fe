"""C3D: markers, a model's outputs, analog channels at their own rate, events, and what is known of the subject.

The libraries each misread some variants (negative offsets, unsigned samples, long trials) and read the whole file to
describe it, so the format is parsed here, and tested against two of them.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from forcebody_meta.formats.fields import Fields, plain_rate, snake_case
from forcebody_meta.formats.recording import Description, File

from .c3d_frames import Frames
from .c3d_parameters import Group, Header, read_header
from .number_rows import frame_doubts

_DETAIL_GROUPS = ("SUBJECT", "SUBJECTS", "PROCESSING", "FORCE_PLATFORM", "MANUFACTURER", "TRIAL")
# What the absence of these required parameters means: no plates, and no frames to take a baseline from.
_DEFAULTS = {"FORCE_PLATFORM": {"USED": np.array([0]), "ZERO": np.array([1, 0])}}
# The parameters of POINT that list points which are no positions. TYPE_GROUPS may name more.
_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def describe(file: File) -> Description:
    with np.errstate(all="ignore"):
        return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with np.errstate(all="ignore"):  # hidden points may hold any bits
        return _fields(file).values(names)


def _fields(file: File) -> Fields:
    header = read_header(file.content)
    frames = Frames(file.content, header)
    rate = plain_rate(header.group("POINT").number("RATE")) or plain_rate(header.rate)
    fields = Fields()
    if header.points:
        _add_points(fields, frames, header, rate)
    if frames.channels and frames.count:
        _add_analog(fields, frames, header.group("ANALOG"), rate)
    if frames.segments:
        _add_poses(fields, frames, header.group("ROTATION"))
    fields.add("first_frame", frames.first, "", "The number of the first frame, from 1.")
    _add_events(fields, header)
    for group in _DETAIL_GROUPS:
        for name, value in (_DEFAULTS.get(group, {}) | header.group(group).values).items():
            if value.size and (value.dtype.kind != "U" or any(value)):
                detail = value.reshape(()) if value.size == 1 else value
                fields.add_detail(snake_case(f"{group} {name}".lower()), detail, f"The parameter {group}:{name}.")
    fields.doubts += frame_doubts(frames.promised, frames.count)
    return fields


def _add_points(fields: Fields, frames: Frames, header: Header, rate: float | None) -> None:
    group = header.group("POINT")
    labels = group.texts("LABELS", header.points)
    listed = [name.upper() for name in group.texts("TYPE_GROUPS") if "MARKER" not in name.upper()]
    outputs = {label: kind for kind in (*listed, *_OUTPUTS) for label in group.texts(kind) if label}
    indices: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        indices.setdefault(outputs.get(label, "MARKERS"), []).append(index)

    for kind in sorted(indices, key=lambda kind: (kind != "MARKERS", kind)):
        name, names = snake_case(kind), tuple(labels[index] for index in indices[kind])
        singular = name.removesuffix("s")
        if kind == "MARKERS":
            axis, unit, what = "M", group.text("UNITS"), "Marker positions; NaN where hidden."
        else:
            axis, unit = f"M_{name}", group.text(f"{kind.removesuffix('S')}_UNITS")
            what = f"The model's outputs that POINT:{kind} lists; NaN where there is none."
        stated: dict[str, Any] = {"unit": unit, "channels": names, "rate": rate, "rate_field": "marker_rate"}
        load = partial(frames.points, indices[kind])
        fields.add_unread(name, float, (frames.count, len(names), 3), load, f"T {axis} 3", what, **stated)
        fields.add_texts(f"{singular}_names", names, axis, f"The name of each {singular}.")
        fields.add(f"{singular}_unit", unit, "", f"The unit of `{name}`.")
    fields.add("marker_rate", rate or 0.0, "", "Frames a second.", unit="Hz")


def _add_analog(fields: Fields, frames: Frames, group: Group, frame_rate: float | None) -> None:
    rate = plain_rate((frame_rate or 0) * frames.samples_a_frame) or plain_rate(group.number("RATE"))
    names, units = (group.texts(key, frames.channels) for key in ("LABELS", "UNITS"))
    unit = units[0] if len(set(units)) == 1 else ""
    stated: dict[str, Any] = {"unit": unit, "channels": names, "rate": rate, "rate_field": "analog_rate"}
    shape = frames.count * frames.samples_a_frame, frames.channels
    what = "Analog channels, such as force plates and EMG, scaled to `analog_units`."
    fields.add_unread("analog", float, shape, frames.analog, "S C", what, **stated)
    fields.add_texts("analog_names", names, "C", "The name of each analog channel.")
    fields.add_texts("analog_units", units, "C", "The unit of each analog channel.")
    fields.add("analog_rate", rate or 0.0, "", "Analog samples a second.", unit="Hz")


def _add_poses(fields: Fields, frames: Frames, group: Group) -> None:
    names, shape = group.texts("LABELS", frames.segments), (frames.pose_count, frames.segments, 4, 4)
    axes = "T B 4 4" if frames.poses_a_frame == 1 else "R B 4 4"
    fields.add_unread("segment_poses", float, shape, frames.poses, axes, "Each segment's transform.", channels=names)
    fields.add_texts("segment_names", names, "B", "The name of each segment.")
    if frames.pose_count < frames.count * frames.poses_a_frame:
        fields.doubts.append("Its segments' poses are cut short.")


def _add_events(fields: Fields, header: Header) -> None:
    group = header.group("EVENT")
    pairs = group.numbers("TIMES")  # minutes and seconds
    times = 60 * pairs[:-1:2] + pairs[1::2]
    if "USED" in group.values:
        times = times[: group.count("USED")]
    texts = {name: group.texts(name.upper(), len(times)) for name in ("labels", "contexts", "subjects")}
    if not len(times) and header.events:
        times = np.array([time for time, _ in header.events])
        texts["labels"] = tuple(label for _, label in header.events)
    if len(times):
        fields.add("event_times", times, "E", "The time of each event.", unit="s", incidental=True)
        for name, what in ("labels", "Its name"), ("contexts", "Its side"), ("subjects", "Its subject"):
            if any(texts[name]):
                fields.add_texts(f"event_{name}", texts[name], "E", f"{what}, for each event.", incidental=True)
