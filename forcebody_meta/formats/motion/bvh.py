"""BVH: a skeleton, and its motion as Euler angles. Values stay in degrees and in the file's order of axes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from forcebody_meta.formats.fields import Fields, plain_rate
from forcebody_meta.formats.recording import Damaged, Description, File

from .number_rows import frame_doubts, lines_of, number_in, number_rows, stated_number

_POSITIONS = ("xposition", "yposition", "zposition")
_ROTATIONS = ("xrotation", "yrotation", "zrotation")


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    columns: dict[str, int] = field(default_factory=dict)  # of the motion, by channel


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    lines = lines_of(file)
    motion = next((i for i, line in enumerate(lines) if line.strip().upper() == "MOTION"), len(lines))
    stated = [i for i in range(motion + 1, min(motion + 20, len(lines))) if lines[i].strip()][:2]
    if len(stated) < 2:
        raise Damaged("it has no MOTION section")
    count, seconds = (stated_number(lines[i].partition(":")[2], "Frames and Frame Time") for i in stated)
    joints, width = _skeleton(lines[:motion])
    rows = number_rows(lines, stated[1] + 1, width)
    names = tuple(joint.name for joint in joints)
    orders = [[channel for channel in joint.columns if channel in _ROTATIONS] for joint in joints]
    timed: dict[str, Any] = {"rate": _rate(seconds), "rate_field": "frame_rate"}

    def gathered(channels: list[list[str]]) -> np.ndarray:
        """Frames by joints by three, with 0 for a channel that a joint lacks."""
        values = np.zeros((len(rows), len(channels), 3))
        for j, (joint, own) in enumerate(zip(joints, channels, strict=False)):
            for axis, channel in enumerate(own):
                values[:, j, axis] = rows[:, joint.columns[channel]] if channel in joint.columns else 0
        return values

    fields = Fields()
    shape = len(rows), len(joints), 3
    what = "Each joint's Euler angles, in the order that `rotation_orders` gives."
    fields.add_unread(
        "rotations", float, shape, lambda: gathered(orders), "T J 3", what, unit="deg", channels=names, **timed
    )
    fields.add("root_position", gathered([list(_POSITIONS)])[:, 0], "T 3", "The root's x, y and z.", **timed)
    if any(channel in joint.columns for joint in joints[1:] for channel in _POSITIONS):
        what, channels = "Each joint's position channels, as x, y and z.", [list(_POSITIONS)] * len(joints)
        fields.add_unread("positions", float, shape, lambda: gathered(channels), "T J 3", what, channels=names, **timed)
    fields.add_texts("joint_names", names, "J", "The name of each joint.")
    fields.add("parents", [joint.parent for joint in joints], "J", "The index of each joint's parent; -1 for a root.")
    fields.add("offsets", [joint.offset for joint in joints], "J 3", "Each joint's place in its parent, at rest.")
    letters = ("".join(channel[0] for channel in order).upper() for order in orders)
    fields.add_texts("rotation_orders", letters, "J", "The axes of each joint's angles, such as ZYX.")
    fields.add("frame_rate", timed["rate"] or 0.0, "", "Frames a second.", unit="Hz")
    for channel in sorted({channel for joint in joints for channel in joint.columns} - {*_POSITIONS, *_ROTATIONS}):
        fields.leave_out(f"the `{channel[:20]}` channels")
    fields.doubts += frame_doubts(count, len(rows))
    return fields


def _rate(seconds: float) -> float | None:
    """A frame time of .0083333 stands for 120 frames a second."""
    rate = plain_rate(1 / seconds) if seconds else None
    return float(round(rate)) if rate and abs(rate - round(rate)) < 2e-4 * rate else rate


def _skeleton(lines: list[str]) -> tuple[list[_Joint], int]:
    """The joints in the file's order, and the number of channels."""
    joints: list[_Joint] = []
    open_joints: list[int | None] = []  # None stands for an End Site
    width = 0
    for number, keyword, rest in _statements(lines):
        current = open_joints[-1] if open_joints else None
        if keyword in ("ROOT", "JOINT"):
            joints.append(_Joint(" ".join(rest), -1 if current is None else current))
            open_joints.append(len(joints) - 1)
        elif keyword == "END":
            open_joints.append(None)
        elif keyword == "}" and open_joints:
            open_joints.pop()
        elif keyword == "OFFSET" and open_joints and len(rest) == 3:
            if current is not None:
                joints[current].offset = [number_in(cell, number) for cell in rest]
        elif keyword == "CHANNELS" and current is not None and rest[:1] == [str(len(rest) - 1)]:
            joints[current].columns = {channel.lower(): width + i for i, channel in enumerate(rest[1:])}
            width += len(rest) - 1
        elif keyword != "HIERARCHY":
            raise Damaged(f"line {number:,} does not belong in a BVH hierarchy")
    if open_joints or not width or len(joints) > 3 * width:
        raise Damaged("its hierarchy is cut short, or lacks its channels")
    return joints, width


def _statements(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """A brace may stand on its own line, or share one."""
    for number, line in enumerate(lines, 1):
        for part in line.replace("{", "\n").replace("}", "\n}\n").split("\n"):
            if words := part.split():
                yield number, words[0].upper(), words[1:]
