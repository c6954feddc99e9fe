"""Patterns for a source's `exclude`, few enough to read."""

import glob
from collections.abc import Collection, Iterable

from forcebody_meta.storage.paths import suffix


def patterns_for(unwanted: Iterable[str], kept: Collection[str]) -> list[str]:
    """A whole folder where nothing in it is kept; else an extension where no kept file beside it has that."""
    folders = {path[: at + 1] for path in kept for at, character in enumerate(path) if character == "/"}
    kinds = {(path[: path.rfind("/") + 1], suffix(path)) for path in kept}
    patterns = []
    for path in unwanted:
        above = [path[: at + 1] for at, character in enumerate(path) if character == "/"]
        folder = above[-1] if above else ""
        if whole := next((start for start in above if start not in folders), None):
            patterns.append(glob.escape(whole) + "**")
        elif suffix(path) and (folder, suffix(path)) not in kinds:
            patterns.append(f"{glob.escape(folder)}*{suffix(path)}")
        else:
            patterns.append(glob.escape(path))
    return list(dict.fromkeys(patterns))
