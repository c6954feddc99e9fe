"""Copies a sample's files. An archive is packed again with just the members that were drawn."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from forcebody_meta.formats.registry import container_type
from forcebody_meta.storage.base import Store

_TAR_MODES = {".gz": "w:gz", ".tgz": "w:gz", ".bz2": "w:bz2", ".xz": "w:xz"}


def copy_files(store: Store, paths: Iterable[str], out: Path) -> None:
    archives: dict[str, dict[str, str]] = {}
    for path in paths:
        archive = store.archive_of(path)
        (out / (archive or path)).parent.mkdir(parents=True, exist_ok=True)
        if archive:
            archives.setdefault(archive, {})[path[len(archive) + 1 :]] = path
        else:
            shutil.copyfile(store.local(path), out / path)
    for archive, members in archives.items():
        (_zip if container_type(archive) == "application/zip" else _tar)(store, members, out / archive)


def _zip(store: Store, members: Mapping[str, str], target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(members.items()):
            info = zipfile.ZipInfo(name)
            info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, store.size_of(path)
            with store.open(path) as file, archive.open(info, "w") as member:
                shutil.copyfileobj(file, member)


def _tar(store: Store, members: Mapping[str, str], target: Path) -> None:
    """In the order of their names, which keeps a WebDataset sample together."""
    with tarfile.open(target, _TAR_MODES.get(target.suffix.lower(), "w")) as archive:  # type: ignore[call-overload]
        for name, path in sorted(members.items()):
            info = tarfile.TarInfo(name)
            info.size = store.size_of(path)
            with store.open(path) as file:
                archive.addfile(info, file)
