"""OpenSim's storage files, MOT and STO: each column is a field."""

import re
from collections.abc import Collection
from typing import Any

from forcebody_meta.formats.fields import Fields, rate_of
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

from .number_rows import frame_doubts, lines_of, number_rows, refuse_other_separators, stated_number

_HEADER_WORDS = re.compile(rb"endheader|nRows|datarows|inDegrees|OpenSimVersion", re.I)
_ROW = re.compile(r"\s*-?[\d.]+[\s,;]+-?[\d.]")
_HEADER_BYTES = 1 << 16
# By `DataType`, the numbers in a cell such as `0.1,0.2,0.3`.
_COMPONENTS = {"double": 1, "unitvec3": 3, "quaternion": 4, "spatialvec": 6} | {f"vec{n}": n for n in range(2, 13)}
# A file states no units but `inDegrees`, which force files carry too. OpenSim works in SI, and names its columns so:
_LOADS = {
    r".*force(_[lr]|_?\d+)?_v[xyz]|.*_t[xyz]_force": "N",
    r".*force(_[lr]|_?\d+)?_p[xyz]": "m",
    r".*(torque|moment)(_[lr]|_?\d+)?_m?[xyz]|.*_moment": "N*m",
}
_TRANSLATION = re.compile(r".*(_t[xyz]|_trans\w*)(_[lr])?", re.I)
_ANGLE = re.compile(
    r"(.*_)?(angle|flexion|flex|extension|adduction|add|rotation|rot|tilt|list|bending|sup|dev)(_[lr])?", re.I
)
# Actuators, speeds and accelerations are named after their coordinates, so only the title tells them from those.
_COORDINATES = re.compile(r"coordinates|kinematics|states|positions|(?<![a-z])(ik|q)(?![a-z])", re.I)
_NOT_COORDINATES = re.compile(
    r"speed|veloc|accel|force|torque|power|moment|activation|control|excitation|optimi[sz]ation|dynamics|_u\b|_dudt",
    re.I,
)


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    if not _HEADER_WORDS.search(file.content[:_HEADER_BYTES].replace(b"\0", b"")):  # also as UTF-16
        raise lacking_its_header(file, "the header of an OpenSim file")
    lines = lines_of(file)
    end = next((i for i, line in enumerate(lines) if line.strip().rstrip(",;").lower() == "endheader"), len(lines))
    at = next((i for i in range(end + 1, len(lines)) if lines[i].strip()), None)
    if at is None:
        if any(_ROW.match(line) for line in lines):
            raise NotSupported("a header that does not end with an `endheader` line is not supported")
        raise Damaged("it is cut short: it has no `endheader` line with column names after it")
    refuse_other_separators(lines[at])
    pairs = (re.fullmatch(r"(\w+)(?:\s*=\s*|\s+)(\S+)", line.strip()) for line in lines[:end])
    header = {pair[1].lower(): pair[2] for pair in pairs if pair}
    title = header.get("name") or ("" if "=" in lines[0] or not end else lines[0].strip())
    names = [name.strip() for name in lines[at].strip().split("\t" if "\t" in lines[at].strip() else None)]
    size = _COMPONENTS.get(header.get("datatype", "double").lower())
    if size is None:
        raise NotSupported(f"cells of the type `{header['datatype'][:20]}` are not supported")
    if size > 1:
        lines = [re.sub(r"[,~\[\]]", " ", line) for line in lines]
    rows = number_rows(lines, at + 1, 1 + size * (len(names) - 1))
    in_degrees = {"yes": True, "no": False}.get(header.get("indegrees", "").lower())
    is_timed = names[0].lower() == "time"
    rate = rate_of(rows[:, 0]) if is_timed else None

    fields = Fields()
    if is_timed:
        fields.add("time", rows[:, 0].copy(), "T", "The time of each frame.", unit="s", rate=rate)
    else:
        fields.add(names[0], rows[:, 0].copy(), "T")
    for i, name in enumerate(names[1:]):
        values = rows[:, 1 + size * i : 1 + size * (i + 1)] if size > 1 else rows[:, 1 + i]
        fields.add(name or f"column_{i + 2}", values.copy(), "T", unit=_unit(name, title, in_degrees), rate=rate)
    fields.add_detail("in_degrees", in_degrees, "Whether angles are in degrees, and not radians.")
    fields.add_detail("title", title, "The name that the header gives the data.")
    if count := header.get("nrows") or header.get("datarows"):
        fields.doubts += frame_doubts(stated_number(count, "number of rows"), len(rows))
    return fields


def _unit(column: str, title: str, in_degrees: bool | None) -> str:
    """Blank unless the column's name shows what it is."""
    if unit := next((unit for pattern, unit in _LOADS.items() if re.fullmatch(pattern, column, re.I)), ""):
        return unit
    angle = "" if in_degrees is None else "deg" if in_degrees else "rad"
    state = re.fullmatch(r"/.*/([^/]+)/(value|speed)", column)  # as OpenSim 4 names a coordinate's states
    # `inDegrees=no` is written into every file that is not converted, whatever it holds.
    holds_coordinates = (in_degrees or _COORDINATES.search(title)) and not _NOT_COORDINATES.search(title)
    if not state and not holds_coordinates:
        return ""
    name = state[1] if state else column
    unit = "m" if _TRANSLATION.fullmatch(name) else angle if _ANGLE.fullmatch(name) else ""
    return f"{unit}/s" if unit and state and state[2] == "speed" else unit
