"""Formats whose files often have no extension, and are told by their first bytes."""

_DICOM_MARK = slice(128, 132)


def format_by_signature(start: bytes) -> str | None:
    return "dicom" if start[_DICOM_MARK] == b"DICM" else None
