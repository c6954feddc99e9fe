"""The character encoding of tables, sources and checksum lists."""

import json


def encoding_of(start: bytes) -> str:
    """UTF-8, or the UTF-16 or UTF-32 that a byte-order mark or the first NULs show. Its codec drops the mark."""
    return json.detect_encoding(start)
