"""Finds all that a recording is made of, as plain data that a worker can open."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import FileSet
from forcebody_meta.core.reading import Reading
from forcebody_meta.formats.companions import HEADER_BYTES, companions_among
from forcebody_meta.formats.recording import ClosedView, Content, File, FileView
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

    @property
    def entries(self) -> list[Entry]:
        return [self.entry, *(entry for _, entry in self.companions)]


def locate(store: Store, path: str, kind: Kind = BY_EXTENSION) -> Recording:
    """On the Hub, it downloads what is needed. Raises Unreadable."""
    companions = [(other, store.entry(other)) for other in companions_of(store, path, kind)]
    return Recording(path, store.entry(path), kind, tuple(companions))


def companions_of(store: Store, path: str, kind: Kind = BY_EXTENSION) -> list[str]:
    """Those that share its stem, that its header names or that make up its store, if its format has any."""
    format = format_for(path, kind.format)
    if format and format.sidecars:
        return format.load().sidecars(path, store)
    if not format or not format.companions:
        return []

    def read_header() -> bytes:
        with suppress(Unreadable), store.open(path) as file:  # the scan reports it
            return file.read(HEADER_BYTES)
        return b""

    return companions_among(store.paths_beside(path), path, format, read_header)


class _ClosedFiles(Sequence[File]):
    """Each is made when it is asked for, so that reading one chunk costs the same in a store of any size."""

    def __init__(self, entries: Sequence[tuple[str, Entry]]) -> None:
        self._entries = entries

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        path, entry = self._entries[index]
        return File(path, ClosedView(entry.size, partial(open_entry, entry)), entry.location)


@contextmanager
def opened(recording: Recording, allow_pickle: bool = False, content: Content | None = None) -> Iterator[File]:
    """`content` spares opening a file that is already in memory. Raises OSError."""
    with ExitStack() as stack:

        def view(entry: Entry) -> FileView:
            return FileView(stack.enter_context(open_entry(entry)))

        path, entry, kind, companions = recording
        beside: Sequence[File]
        if companions and (format := format_for(path, kind.format)) and format.is_folder:
            beside = _ClosedFiles(companions)
        else:
            beside = [File(name, view(own), own.location, allow_pickle) for name, own in companions]
        yield File(
            path=path,
            content=view(entry) if content is None else content,
            location=entry.location,
            allow_pickle=allow_pickle,
            companions=beside,
            format=kind.format,
            reading=kind.reading,
            entry=entry,
        )
