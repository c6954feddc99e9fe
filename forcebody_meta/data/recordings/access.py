"""The way in to any recording: `describe` and `read`, guarded where a library does the work."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported, OverLimit, Selection, Undecided
from forcebody_meta.formats.registry import FORMATS, Format, recording_format


class NeedsExtra(Exception):
    def __init__(self, extra: str) -> None:
        super().__init__(extra)
        self.extra = extra


class Empty(Damaged):
    """A file of no bytes, in a format whose datasets often have such placeholders."""

    code = "empty-file"


def code_for(error: Exception, format: Format | None) -> str:
    """A file that is only too large for us is no damaged one, and may be in a release just to be listed."""
    if isinstance(error, Empty | NotSupported | Undecided):
        return error.code
    if format is None or format.arrays:
        return getattr(error, "code", Damaged.code)
    return NotSupported.code if isinstance(error, OverLimit) else "damaged-file"


def format_for(path: str, named: str = "") -> Format | None:
    return FORMATS[named] if named else recording_format(path)


def describe(file: File) -> Description:
    """Raises Damaged or NeedsExtra."""
    return _call("describe", file)


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    """Those of the named fields that the file has. Raises Damaged or NeedsExtra."""
    return _call("read", file, list(names))


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    """Of a field that `read` left unread. Raises Damaged or NeedsExtra."""
    return _call("read_part", file, name, selection)


def read_clips(file: File, spans: Sequence[tuple[int, int]]) -> bytes:
    """For a format with `clips`. Raises Damaged or NeedsExtra."""
    return _call("read_clips", file, list(spans))


def _call(action: str, file: File, *arguments: object) -> Any:
    format = format_for(file.path, file.format)
    if format is None:
        raise NotSupported("no installed format has its extension; the release may need a plug-in")
    if not format.arrays and not len(file.content):
        raise Empty("it is empty")
    if not format.is_installed:
        raise NeedsExtra(format.extra)
    if action.partition("_")[0] not in format.guarded and not (format.guarded and format.load().needs_guard(file)):
        return getattr(format.load(), action)(file, *arguments)
    from .guard import guarded

    if format.is_folder:
        file = format.load().narrowed(file, *arguments)
    try:
        return guarded(format, action, file, *arguments)
    except ImportError:
        raise NeedsExtra(format.extra) from None
