"""Where a Croissant file says that a field's values come from. Plain data, which `croissant.extraction` follows."""

import json
from dataclasses import dataclass
from typing import NamedTuple

COLUMN, JSON_PATH, FILE_PROPERTY = "column", "jsonPath", "fileProperty"
REGEX, SEPARATOR = "regex", "separator"


class Step(NamedTuple):
    """An extraction or a transform, under its Croissant name."""

    kind: str
    argument: str


def key_step(key: str) -> Step:
    """The transform that takes one key of an object."""
    return Step(JSON_PATH, f"$[{json.dumps(key, ensure_ascii=False)}]")


@dataclass(frozen=True)
class Source:
    """Either an `origin`, which is a file or a file set, with an `extract`; or a `field` of a record set."""

    origin: str = ""
    field: str = ""
    extract: Step | None = None
    transforms: tuple[Step, ...] = ()
    format: str = ""
    is_guessed: bool = False  # the file gives no source, and this is the only one that fits


@dataclass(frozen=True)
class Origin:
    """The files of a FileObject or a FileSet, as they were found."""

    paths: tuple[str, ...]  # by which they are opened
    fullpaths: tuple[str, ...]  # as Croissant names them: from the root of their container
    media_types: tuple[str, ...] = ()
