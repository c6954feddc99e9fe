"""Copies a sample's files. An archive is packed again with just the members that were drawn."""

import io
import shutil
import tarfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from forcebody_meta.formats.registry import container_type
from forcebody_meta.storage.base import Store

Member = tuple[str, int, BinaryIO]  # its name, its size and the open file
_TAR_MODES = {".gz": "w:gz", ".tgz": "w:gz", ".bz2": "w:bz2", ".xz": "w:xz"}


def copy_files(store: Store, paths: Iterable[str], out: Path, replaced: Mapping[str, bytes] = {}) -> None:
    """`replaced` has other content for some of them."""
    archives: dict[str, dict[str, str]] = {}
    for path in paths:
        archive = store.archive_of(path)
        (out / (archive or path)).parent.mkdir(parents=True, exist_ok=True)
        if archive:
            archives.setdefault(archive, {})[path[len(archive) + 1 :]] = path
        elif path in replaced:
            (out / path).write_bytes(replaced[path])
        else:
            with store.open(path) as file, (out / path).open("wb") as copy:
                shutil.copyfileobj(file, copy)
    for archive, members in archives.items():
        contents = ((name, *_opened(store, path, replaced)) for name, path in sorted(members.items()))
        (_zip if container_type(archive) == "application/zip" else _tar)(contents, out / archive)


def _opened(store: Store, path: str, replaced: Mapping[str, bytes]) -> tuple[int, BinaryIO]:
    if path in replaced:
        return len(replaced[path]), io.BytesIO(replaced[path])
    return store.size_of(path), store.open(path)


def _zip(members: Iterable[Member], target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, size, file in members:
            info = zipfile.ZipInfo(name)
            info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, size
            with file, archive.open(info, "w") as member:
                shutil.copyfileobj(file, member)


def _tar(members: Iterable[Member], target: Path) -> None:
    """In the order of their names, which keeps a WebDataset sample together."""
    with tarfile.open(target, _TAR_MODES.get(target.suffix.lower(), "w")) as archive:  # type: ignore[call-overload]
        for name, size, file in members:
            info = tarfile.TarInfo(name)
            info.size = size
            with file:
                archive.addfile(info, file)
