"""Entries for a source's `exclude`, few enough to read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from glob import escape

from forcebody_meta.core.model import Json
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.exclusions import folders_above


def exclusions_for(unwanted: Iterable[str], kept: Collection[str]) -> list[Json]:
    """A whole folder where nothing in it is kept. Each is optional, as another checkout may lack those files."""
    folders = {folder for path in kept for folder in folders_above(path)}
    patterns, by_folder = [], defaultdict(list)
    for path in dict.fromkeys(unwanted):
        if whole := next((folder for folder in folders_above(path) if folder not in folders), None):
            patterns.append(escape(whole))
        else:
            by_folder[path.rpartition("/")[0]].append(path)
    spared = [*kept, *(folder.removesuffix("/") for folder in folders)]  # here a pattern takes folders too
    patterns += [pattern for paths in by_folder.values() for pattern in globs_for(paths, spared)]
    return [OneLine(pattern=as_gitignore(pattern), optional=True) for pattern in dict.fromkeys(patterns)]


def as_gitignore(pattern: str) -> str:
    escaped = pattern.replace("\\", "\\\\")
    return f"/{escaped[:-1]}\\ " if escaped.endswith(" ") else f"/{escaped}"
