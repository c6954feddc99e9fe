"""Finds all that a recording is made of, as plain data that a worker can open."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import FileSet
from forcebody_meta.core.reading import Reading
from forcebody_meta.formats.companions import HEADER_BYTES, companions_among
from forcebody_meta.formats.recording import Content, File, FileView
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.base import Entry, Store

from .access import format_for


class Kind(NamedTuple):
    """How a set's files are read, where their extension does not say."""

    format: str = ""
    reading: Reading | None = None

    @classmethod
    def of(cls, file_set: FileSet | None) -> "Kind":
        if file_set is None:
            return cls()
        return cls(file_set.format, Reading.from_json(file_set.options) if file_set.options else None)


BY_EXTENSION = Kind()


class Recording(NamedTuple):
    path: str
    entry: Entry
    kind: Kind = BY_EXTENSION
    companions: tuple[tuple[str, Entry], ...] = ()


def locate(store: Store, path: str, kind: Kind = BY_EXTENSION) -> Recording:
    """On the Hub, it downloads what is needed. Raises Unreadable."""
    companions = tuple((other, store.entry(other)) for other in companions_of(store, path, kind))
    return Recording(path, store.entry(path), kind, companions)


def companions_of(store: Store, path: str, kind: Kind = BY_EXTENSION) -> list[str]:
    """The files in the same folder that share its stem, or that its header names, if its format has any."""
    format = format_for(path, kind.format)
    if not format or not format.companions:
        return []

    def read_header() -> bytes:
        with suppress(Unreadable), store.open(path) as file:  # the scan reports it
            return file.read(HEADER_BYTES)
        return b""

    return companions_among(store.paths_beside(path), path, format, read_header)


@contextmanager
def opened(recording: Recording, allow_pickle: bool = False, content: Content | None = None) -> Iterator[File]:
    """`content` spares opening a file that is at hand. Raises OSError."""
    with ExitStack() as stack:

        def view(entry: Entry) -> FileView:
            return FileView(stack.enter_context(open_entry(entry)))

        beside = [File(path, view(entry), entry.location, allow_pickle) for path, entry in recording.companions]
        path, entry, kind, _ = recording
        yield File(path, view(entry) if content is None else content, entry.location, allow_pickle, beside, *kind)
