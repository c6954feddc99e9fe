"""Where a command may write. It never alters another release, nor adds to one."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import CROISSANT, EXTENSION

from .address import Address
from .leftovers import SOURCE, own_kind
from .paths import is_hidden
from .writing import WORKSPACE, locked, write_whole


def check_destination(path: Path, kind: str | None, inputs: Iterable[Address | None] = ()) -> None:
    """Raises CannotRun unless the path is free for a file of that kind or, with no kind, for a new release.

    `inputs` are the folders that the command reads. A source or a review page may lie in a release, as no build takes
    it for data, but it replaces only a file of its own kind there.
    """
    target = path.resolve()
    read = {Path(address).resolve() for address in inputs if address is not None}
    release = next((folder for folder in target.parents if folder in read or _name_built_in(folder)), None)
    if release is None:
        return
    if kind is None and not is_hidden(target.relative_to(release).as_posix()):
        raise CannotRun(
            f"{path} lies inside the data folder {release}, and would become part of that release. Name one beside it."
        )
    if kind and target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            if own_kind(file) != kind:
                raise CannotRun(f"{path} is a file of the release in {release}, not {kind}. Choose another with -o.")


def check_build_destination(out: Path, data_folders: Iterable[str], name: str) -> None:
    """Outside its own data folder, a build keeps out of the releases of other datasets."""
    target = out.resolve()
    if any(map(target.is_relative_to, data_folders)):
        return
    if (other := _name_built_in(target)) and other != name:
        raise CannotRun(f"{out} holds the release of {other}. Name another folder with --out, or pass --force.")
    check_destination(out, None)


def _name_built_in(folder: Path) -> str | None:
    """That of the dataset, if the folder has a croissant.json of ours."""
    try:
        document = json.loads((folder / CROISSANT).read_bytes())
        return str(document["name"]) if EXTENSION in document else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def write_source(path: Path, text: str, force: bool, inputs: Iterable[Address | None] = ()) -> None:
    """Its user will go on to edit it, so only `force` writes over one that is there."""
    if path.exists() and not force:
        raise CannotRun(f"{path} exists. Choose another name with -o, or replace it with --force.")
    check_destination(path, SOURCE, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode())


@dataclass
class NewFolder:
    """A release in the making. It lies at `staged`, out of sight, until it is committed."""

    path: Path
    staged: Path

    def commit(self) -> None:
        if not self.path.exists():
            self.staged.rename(self.path)
            return
        # An existing folder may be a mount point, or someone's working folder, so it stays.
        for entry in sorted(self.staged.iterdir(), key=lambda entry: entry.name == CROISSANT):
            entry.rename(self.path / entry.name)


@contextmanager
def new_folder(path: Path, inputs: Iterable[Address | None] = ()) -> Iterator[NewFolder]:
    """Without a commit the folder is left as it was found. What a killed run staged is removed by the next."""
    check_destination(path, None, inputs)
    target = path.resolve()
    name = f"{WORKSPACE}-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}"
    with locked(target):
        if target.exists() and (not target.is_dir() or any(entry.name != name for entry in target.iterdir())):
            raise CannotRun(f"{path} is not an empty folder. Name a new one.")
        staged = (target if target.exists() else target.parent) / name
        with suppress(FileNotFoundError):
            shutil.rmtree(staged)
        staged.mkdir(parents=True)
        try:
            yield NewFolder(target, staged)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
