"""TRC: marker positions as text, from Motion Analysis and OpenSim."""

from collections.abc import Collection
from typing import Any

from forcebody_meta.formats.fields import Fields, plain_rate
from forcebody_meta.formats.other_formats import lacking_its_header
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

from .number_rows import frame_doubts, lines_of, number_rows, refuse_other_separators, stated_number

_HEADER_LINES = 5
_SIGNATURE_BYTES = 128
_LEADING_COLUMNS = 2  # the frame's number and its time


def describe(file: File) -> Description:
    return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    return _fields(file).values(names)


def _fields(file: File) -> Fields:
    if b"PathFileType" not in file.content[:_SIGNATURE_BYTES].replace(b"\0", b""):  # also as UTF-16
        raise lacking_its_header(file, "the `PathFileType` line of a TRC file")
    lines = lines_of(file)
    if len(lines) < _HEADER_LINES:
        raise Damaged("it is cut short within the five header lines of a TRC file")
    refuse_other_separators(lines[3])
    if not lines[0].lstrip().startswith("PathFileType"):
        raise NotSupported("text before `PathFileType` is not supported")
    header = dict(zip(lines[1].split(), lines[2].split(), strict=False))
    names = _marker_names(lines[3], lines[4])
    width = _LEADING_COLUMNS + 3 * len(names)
    unnamed = _most_unnamed(lines, width)
    rows = number_rows(lines, _HEADER_LINES, width + 3 * unnamed, gaps=True)
    rate, unit = plain_rate(stated_number(header.get("DataRate"), "DataRate")), header.get("Units", "")
    timed: dict[str, Any] = {"rate": rate, "rate_field": "marker_rate"}

    fields = Fields()
    markers = rows[:, _LEADING_COLUMNS:width].reshape(len(rows), len(names), 3)
    fields.add("markers", markers, "T M 3", "Marker positions; NaN where hidden.", unit=unit, channels=names, **timed)
    if unnamed:
        what = "Positions after the named markers; NaN where a frame has fewer. An index need not follow one marker."
        strays = rows[:, width:].reshape(len(rows), unnamed, 3)
        fields.add("unnamed_markers", strays, "T U 3", what, unit=unit, incidental=True, **timed)
    fields.add_texts("marker_names", names, "M", "The name of each marker.")
    fields.add("marker_unit", unit, "", "The unit of `markers`.")
    fields.add("marker_rate", rate or 0.0, "", "Frames a second.", unit="Hz")
    fields.add("time", rows[:, 1], "T", "The time of each frame.", unit="s", **timed)
    fields.add("frame", rows[:, 0], "T", "The number of each frame.", **timed)
    fields.add_detail("original_path", lines[0].partition(")")[2].strip(), "The path that the file was saved under.")
    fields.doubts += frame_doubts(stated_number(header.get("NumFrames"), "NumFrames"), len(rows))
    if (count := stated_number(header.get("NumMarkers"), "NumMarkers")) != len(names):
        fields.doubts.append(f"Its header says {count:,.0f} markers, and it names {len(names):,}.")
    return fields


def _most_unnamed(lines: list[str], width: int) -> int:
    """Motion Analysis ends a row with the points that it has not identified, as many as that frame has."""
    most = 0
    for number, line in enumerate(lines[_HEADER_LINES:], _HEADER_LINES + 1):
        cells = line.rstrip().count("\t") + 1 if "\t" in line else len(line.split())
        if cells > width and (cells - width) % 3:
            raise Damaged(f"line {number:,} has {cells:,} numbers, and its header needs {width:,}")
        most = max(most, (cells - width) // 3)
    return most


def _marker_names(name_line: str, axis_line: str) -> tuple[str, ...]:
    """A marker without a name still has its three columns, which the line of axes shows."""
    cells = [cell.strip() for cell in name_line.split("\t" if "\t" in name_line else None)][_LEADING_COLUMNS:]
    named, markers = tuple(filter(None, cells)), len(axis_line.split()) // 3
    placed = (*cells[::3], *[""] * markers)[:markers]
    return placed if tuple(filter(None, placed)) == named else named
