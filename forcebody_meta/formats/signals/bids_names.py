"""The names of files in BIDS, and its inheritance principle: which sidecars apply to a file."""

import json
import re
from collections.abc import Container, Iterable
from itertools import combinations
from typing import Any, NamedTuple

from forcebody_meta.formats.recording import Damaged

# Every subset of a name's entities is looked up, and no real name comes near this many.
_NAME = re.compile(r"((?:[a-zA-Z]+-[^_/.]+_){0,11})([a-zA-Z0-9]+)(\.[\w.]+)")
_SUBJECT_FOLDER = re.compile(r"(?:^|(?<=/))sub-[^_/.]+/")


class Name(NamedTuple):
    """`sub-01_task-rest_eeg.edf` has the entities `sub` and `task`, the suffix `eeg` and the extension `.edf`."""

    entities: tuple[tuple[str, str], ...]
    suffix: str
    extension: str


def parse_name(path: str) -> Name | None:
    match = _NAME.fullmatch(path.rpartition("/")[2])
    if not match:
        return None
    pairs = (entity.partition("-") for entity in match[1].split("_")[:-1])
    return Name(tuple((key, label) for key, _, label in pairs), match[2], match[3])


def root_of(path: str) -> str | None:
    """The folder above the participant's, with its slash. None for a file that is no participant's."""
    match = _SUBJECT_FOLDER.search(path)
    return path[: match.start()] if match else None


def applicable(path: str, suffix: str, extension: str, paths: Container[str]) -> list[str]:
    """The files of this kind that lie beside or above it, and have no entity that it lacks. The nearest is last."""
    name, own_folder = parse_name(path), path[: path.rfind("/") + 1]
    if name is None:
        return []
    root = root_of(path)
    top = len(own_folder if root is None else root)
    folders = [own_folder[:top], *(own_folder[: at + 1] for at in range(top, len(own_folder)) if own_folder[at] == "/")]
    words = [f"{key}-{label}_" for key, label in name.entities]
    names = ["".join(some) + suffix + extension for size in range(len(words) + 1) for some in combinations(words, size)]
    return [folder + own for folder in folders for own in names if folder + own in paths]


def merged(sidecars: Iterable[tuple[str, bytes]]) -> dict[str, Any]:
    """Of paths with their content. A later key replaces an earlier one whole. Raises Damaged."""
    metadata: dict[str, Any] = {}
    for path, content in sidecars:
        try:
            document = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise Damaged(f"its sidecar {path} is no valid JSON: {error}") from None
        if not isinstance(document, dict):
            raise Damaged(f"its sidecar {path} is no JSON object")
        metadata |= document
    return metadata


def positive_number(value: object) -> float | None:
    """None for `n/a`, and for anything else that is no rate or period."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and 0 < value < 1e15 else None  # type: ignore[operator, arg-type]
