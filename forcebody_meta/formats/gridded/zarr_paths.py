"""What the paths of a folder say of its Zarr stores. A store's root document stands for it."""

import glob
import re
from collections.abc import Iterable

NODES = ("zarr.json", ".zgroup", ".zarray")  # the documents that make a folder a group or an array
DOCUMENTS = (*NODES, ".zattrs", ".zmetadata")
_CHUNK = re.compile(r"c|(c\.)?\d+(\.\d+)*")


def is_part(path: str) -> bool:
    """By its name alone. A README in a store's folder is a file of its own."""
    return path.rpartition("/")[2] in DOCUMENTS or is_chunk(path)


def is_chunk(path: str) -> bool:
    return bool(_CHUNK.fullmatch(path.rpartition("/")[2]))


def is_named_root(path: str) -> bool:
    """Of a store whose folder ends in `.zarr`."""
    return path.partition(".zarr/")[2] in NODES


def store_roots(paths: Iterable[str]) -> list[str]:
    """Whatever their folders are called. Of a store that has both versions' documents, that of version 3."""
    by_folder: dict[str, str] = {}
    for path in sorted(path for path in paths if path.endswith(NODES)):
        if (name := path.rpartition("/")[2]) in NODES:
            by_folder[path.removesuffix(name)] = path

    def is_nested(folder: str) -> bool:
        above = ["", *(folder[: slash.end()] for slash in re.finditer("/", folder))][:-1]
        return any(outer in by_folder for outer in above)

    return [path for folder, path in by_folder.items() if not is_nested(folder)]


def part_patterns(folder_patterns: Iterable[str], roots: Iterable[str], parts: Iterable[str]) -> list[str]:
    """Few patterns for the stores' other files. Extensions will not do: that of the chunk `0.17` is `.17`."""
    folders = {root.removesuffix(root.rpartition("/")[2]) for root in roots}
    endings = set()
    for path in parts:
        start = next(at for at in range(len(path)) if path[:at] in folders)
        *above, name = path[start:].split("/")
        last = "*" if above else name if name in DOCUMENTS else "[c0-9]*"
        steps = ["*"] * len(above)
        if not start:  # mlcroissant would take the release's own folder for a match of `*/*`
            steps[:1] = map(glob.escape, above[:1])
        endings.add("/".join([*steps, last]))
    return [folder + ending for folder in dict.fromkeys(folder_patterns) for ending in sorted(endings)]
