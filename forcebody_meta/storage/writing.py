"""Replaces a release's outputs so that each is, at any moment, wholly old or wholly new."""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from filelock import FileLock

from forcebody_meta.core.findings import CannotRun

from .paths import is_safe

WORKSPACE = ".forcebody-meta"
KEPT = f"{WORKSPACE}/replaced"
_STAGED = f"{WORKSPACE}/staged"
_JOURNAL = f"{WORKSPACE}/unfinished.json"


def locked(folder: Path) -> FileLock:
    """One build of a folder at a time. The lock dies with its process, and its file lies outside the release."""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    return FileLock(Path(gettempdir()) / f"forcebody-meta-{name}.lock", mode=0o666)


def unfinished(folder: Path) -> list[str]:
    """The outputs of a build that was cut off. They are ours, whatever croissant.json says."""
    try:
        return [name for name in json.loads((folder / _JOURNAL).read_bytes()) if is_safe(name)]
    except (OSError, ValueError, TypeError):
        return []


class Staging:
    """Where a build writes its outputs, until all are ready. Nothing is made until a file is asked for."""

    def __init__(self, folder: Path, place: Path) -> None:
        self.folder, self._place, self._numbers = folder, place, count()
        self._is_made, self._lock = False, threading.Lock()

    def new_file(self) -> Path:
        with self._lock:
            if not self._is_made:
                _refuse_links(self.folder, [f"{_STAGED}/0"])
                shutil.rmtree(self._place, ignore_errors=True)
                self._place.mkdir(parents=True)
                self._is_made = True
            return self._place / str(next(self._numbers))

    def commit(self, outputs: Mapping[str, Path], remove: Iterable[str], keep: Iterable[str]) -> None:
        """Moves staged files into place, in order. `keep` names old files to copy aside first."""
        folder, obsolete = self.folder, list(remove)
        _refuse_links(folder, [*outputs, *obsolete, _JOURNAL, f"{KEPT}/0"])
        journal = self.new_file()
        journal.write_text(json.dumps([*unfinished(folder), *outputs, *obsolete]))
        for staged in (*outputs.values(), journal):
            with staged.open("rb+") as file:
                os.fsync(file.fileno())
        for name in keep:
            _copy_aside(folder, name)
        os.replace(journal, folder / _JOURNAL)
        for name, staged in outputs.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(staged, folder / name)
        for name in obsolete:
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()
        (folder / _JOURNAL).unlink()


@contextmanager
def staging(folder: Path, is_trial: bool = False) -> Iterator[Staging]:
    """A trial leaves the folder alone, and stages among the temporary files."""
    with TemporaryDirectory(prefix="forcebody-meta-") if is_trial else nullcontext(folder) as home:
        try:
            yield Staging(folder, Path(home) / _STAGED)
        except OSError as error:
            raise CannotRun(
                f"Cannot write in {home}: {error.strerror or error}. "
                "No output is cut short; mend the cause and build again."
            ) from None
        finally:
            if not (Path(home) / WORKSPACE).is_symlink():
                shutil.rmtree(Path(home) / _STAGED, ignore_errors=True)
            with suppress(OSError):
                (Path(home) / WORKSPACE).rmdir()


def _refuse_links(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            raise CannotRun(f"{name} would be written outside {folder}, through a link. Remove the link.")


def _copy_aside(folder: Path, name: str) -> None:
    (folder / KEPT).mkdir(exist_ok=True)
    first = target = folder / KEPT / name.replace("/", "_")
    number = 1
    while os.path.lexists(target):
        number += 1
        target = first.with_name(f"{first.name}.{number}")
    shutil.copyfile(folder / name, target, follow_symlinks=False)


def write_whole(path: Path, content: bytes) -> None:
    """The file is complete or as it was, also if the disk fills up."""
    staged = path.resolve().with_name(f".forcebody-meta-{os.getpid()}")
    try:
        staged.write_bytes(content)
        os.replace(staged, path.resolve())
    except OSError as error:
        raise CannotRun(f"Cannot write {path}: {error.strerror}. It is left as it was.") from None
    finally:
        with suppress(OSError):
            staged.unlink()
