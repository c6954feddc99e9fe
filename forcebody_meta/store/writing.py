"""Replaces a release's outputs so that each is, at any moment, wholly old or wholly new."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..findings import CannotRun
from .paths import is_safe

WORKSPACE = ".forcebody-meta"
KEPT = f"{WORKSPACE}/replaced"
_STAGED = f"{WORKSPACE}/staged"
_JOURNAL = f"{WORKSPACE}/unfinished.json"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One build at a time. The lock dies with its process and leaves no file behind."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def unfinished(folder: Path) -> list[str]:
    """The outputs of a build that was cut off. They are ours, whatever croissant.json says."""
    try:
        return [name for name in json.loads((folder / _JOURNAL).read_bytes()) if is_safe(name)]
    except (OSError, ValueError, TypeError):
        return []


def replace_outputs(folder: Path, outputs: dict[str, bytes], remove: Iterable[str], keep: Iterable[str]) -> None:
    """Stages every output, then moves them into place in order. `keep` names old files to copy aside first."""
    obsolete = list(remove)
    for name in (*outputs, *obsolete, _JOURNAL, f"{_STAGED}/0", f"{KEPT}/0"):
        if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            raise CannotRun(f"{name} would be written outside {folder}, through a link. Remove the link.")
    staging = folder / _STAGED
    try:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        for number, content in enumerate(outputs.values()):
            _write_durably(staging / str(number), content)
        for name in keep:
            _copy_aside(folder, name)
        _write_durably(staging / "journal", json.dumps([*unfinished(folder), *outputs, *obsolete]).encode())
        os.replace(staging / "journal", folder / _JOURNAL)
        for number, name in enumerate(outputs):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(staging / str(number), folder / name)
        for name in obsolete:
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()
        (folder / _JOURNAL).unlink()
    except OSError as error:
        raise CannotRun(
            f"Cannot write in {folder}: {error.strerror}. No output is cut short; mend the cause and build again."
        ) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            (folder / WORKSPACE).rmdir()


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _copy_aside(folder: Path, name: str) -> None:
    (folder / KEPT).mkdir(exist_ok=True)
    first = target = folder / KEPT / name.replace("/", "_")
    number = 1
    while os.path.lexists(target):
        number += 1
        target = first.with_name(f"{first.name}.{number}")
    shutil.copyfile(folder / name, target, follow_symlinks=False)


def write_new(path: Path, text: str, force: bool) -> None:
    """Writes a file that its user will go on to edit, so never over one that is there."""
    if path.exists() and not force:
        raise CannotRun(f"{path} exists. Choose another name with -o, or replace it with --force.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder for a new release. It is left as it was found if the work fails."""
    existed = path.exists()
    if existed and (not path.is_dir() or any(path.iterdir())):
        raise CannotRun(f"{path} is not an empty folder. Name a new one.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield path
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        if existed:
            path.mkdir(exist_ok=True)
        raise
