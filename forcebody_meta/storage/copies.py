"""A path for a library that cannot read from an open file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from .archives import open_entry
from .entry import Entry


@contextmanager
def on_disk(entry: Entry, name: str) -> Iterator[Path]:
    """The file itself or, of an object or a member, a scratch copy with the last part of that name."""
    if entry.location:
        yield Path(entry.location)
        return
    with TemporaryDirectory(prefix="forcebody-meta-") as folder:
        location = Path(folder, Path(name).name)
        with open_entry(entry) as file, location.open("wb") as copy:
            copyfileobj(file, copy)
        yield location
