"""Which other files belong to a recording. This stands apart from the readers, which need their libraries."""

import bisect
import re
import sys
from collections.abc import Callable, Sequence

from .fields import header_text
from .gridded.zarr_paths import is_part
from .registry import Format

HEADER_BYTES = 1 << 16
# A BrainVision header's keys, and the usual extensions of the files that they name.
BRAINVISION_FILES = {"datafile": ("eeg", "dat"), "markerfile": ("vmrk",)}


def companions_among(paths: Sequence[str], path: str, format: Format, read_header: Callable[[], bytes]) -> list[str]:
    """`paths` are sorted."""
    name = path.rpartition("/")[2]
    folder = path.removesuffix(name)
    if format.is_folder:
        return [other for other in _starting_with(folder, paths) if other != path and is_part(other)]
    stem = name.partition(".")[0] if format.samples else name.rpartition(".")[0]
    if format.name == "brainvision":  # a sidecar with the same stem is no part of it
        names = _brainvision_files(stem, read_header())
    else:
        names = {other.removeprefix(folder) for other in _starting_with(f"{folder}{stem}.", paths)}
        names |= set() if format.samples else _wfdb_files(read_header())
    wanted = {folder + other for other in names if other and "/" not in other} - {path}
    return sorted(other for other in wanted if other in _starting_with(other, paths))


def brainvision_name(stated: str, stem: str) -> str:
    """`$b` stands for the header's stem. Some programs write the folder too, as it was on their machine."""
    return re.split(r"[/\\]", stated.strip().replace("$b", stem))[-1]


def _brainvision_files(stem: str, header: bytes) -> set[str]:
    entries = (line.partition("=") for line in header_text(header).splitlines())
    named = {brainvision_name(value, stem) for key, _, value in entries if key.strip().lower() in BRAINVISION_FILES}
    return named | {f"{stem}.{extension}" for usual in BRAINVISION_FILES.values() for extension in usual}


def _wfdb_files(header: bytes) -> set[str]:
    """Each line after the record's own starts with a file's name, which need not be like the header's."""
    lines = [words for line in header.decode(errors="replace").splitlines() if (words := line.split())]
    return {words[0] for words in [words for words in lines if not words[0].startswith("#")][1:]}


def _starting_with(start: str, paths: Sequence[str]) -> Sequence[str]:
    return paths[bisect.bisect_left(paths, start) : bisect.bisect_left(paths, start + chr(sys.maxunicode))]
