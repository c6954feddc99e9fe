"""The whole header of a recording, in formats whose fields are only a part of it."""

from forcebody_meta.formats.recording import HeaderText

from .access import NeedsExtra, format_for
from .guard import guarded
from .opening import Recording, opened


def has_header_texts(path: str, named_format: str = "") -> bool:
    format = format_for(path, named_format)
    return bool(format and format.module and format.is_installed and hasattr(format.load(), "header_texts"))


def header_texts(recording: Recording) -> list[HeaderText]:
    """Raises Damaged, OSError or NeedsExtra."""
    format = format_for(recording.path, recording.kind.format)
    if format is None or not has_header_texts(recording.path, format.name):
        return []
    with opened(recording) as file:
        try:
            return guarded(format, "header_texts", file)
        except ImportError:
            raise NeedsExtra(format.extra) from None
