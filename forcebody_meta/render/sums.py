"""Checksum lists in the format of GNU md5sum."""

from collections.abc import Mapping

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})


def render_sums(digests: Mapping[str, str]) -> bytes:
    lines = []
    for path in sorted(digests):
        name = "./-" if path == "-" else path.translate(_ESCAPES)  # md5sum takes a lone dash for standard input
        lines.append(("\\" if "\\" in name else "") + f"{digests[path]}  {name}\n")
    return "".join(lines).encode(errors="surrogateescape")
