"""What every store offers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Finding, Unreadable

from .archives import BadArchive, OversizedArchive, UnsupportedArchive, list_members, open_entry
from .entry import Entry as Entry
from .paths import is_safe

LFS_POINTER = b"version https://git-lfs.github.com/spec"
LFS_POINTER_LIMIT = 1024  # bytes. Git LFS keeps every pointer below it


class Store(ABC):
    is_remote = False
    label: str
    url: str | None = None  # of the Croissant file, where it came from the web
    findings: list[Finding]  # about what the listing left out
    roots: Sequence[str] = ()  # the folders on this machine that it lists
    cluster: Executor | None = None  # see `sharing.on_cluster`

    @property
    @abstractmethod
    def files(self) -> dict[str, Entry]:
        """Every file that is not hidden, or was revealed, by path, sorted."""

    @abstractmethod
    def _locate(self, path: str) -> Path | None: ...

    def _streamed(self, path: str) -> Entry | None:
        """For a file that is read where it lies, and has no place on disk."""
        return None

    @property
    def shared_folder(self) -> str | None:
        """The one with the data, which the workers of a cluster must have too."""
        return self.roots[-1] if self.roots else None

    def is_shared(self, entry: Entry) -> bool:
        """Whether a cluster can read it. Metadata that was built into a folder of its own is on this machine only."""
        file, data = entry.outermost, self.shared_folder
        private = tuple(os.path.join(root, "") for root in self.roots if root != data)
        return file.location.startswith(f"{data}{os.sep}") or not file.location.startswith(private)

    def cluster_for(self, entries: Iterable[Entry]) -> Executor | None:
        """The cluster, if there is one and it can read all of these."""
        return self.cluster if self.cluster and all(map(self.is_shared, entries)) else None

    def prefetch(self, paths: Iterable[str]) -> None:  # noqa: B027
        """A hint that these files are about to be opened."""

    def path_of_url(self, url: str) -> str | None:
        """The path under which the store offers the file at this address, if it does."""
        return None

    def knows_size(self, path: str) -> bool:
        """False for a file on the web that has not been downloaded."""
        return True

    def spell_as(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Tells how the release spells its paths, for a store whose system may have changed that."""

    def reveal(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Lists these hidden files too, as a source or a checksum list names them."""

    def all_entries(self) -> list[str]:
        """With the hidden files, and where the store has them with folders, which end in a slash."""
        return list(self.files)

    def has(self, path: str) -> bool:
        return is_safe(path) and self._locate(path) is not None

    def local(self, path: str) -> Path:
        """The file on disk, fetched first if need be. An object has none: `open` and `copies.on_disk` serve all."""
        if streamed := self._streamed(path):
            raise CannotRun(f"{streamed.address} is needed on disk for this. Copy the data into a folder.")
        if not is_safe(path):
            raise Unreadable(Finding("unsafe-path", f"`{path}` leads out of the release.", path))
        found = self._locate(path)
        if found is None:
            raise Unreadable(Finding("missing-file", f"`{path}` is not in {self.label}.", path))
        return found

    def open(self, path: str) -> BinaryIO:
        """A file, or a member such as `images.zip/cat/1.png`."""
        try:
            is_on_disk = not self.archive_of(path) and not self._streamed(path)
            return self.local(path).open("rb") if is_on_disk else open_entry(self.entry(path))
        except OSError as error:
            raise Unreadable(Finding("unreadable-file", f"It cannot be opened: {error.strerror}.", path)) from None

    def archive_of(self, path: str) -> str | None:
        """The file that a member's path leads through, or the innermost where archives are nested."""
        if "." not in path.rpartition("/")[0]:  # spares listing a large folder to open one file
            return None
        parts, archive_path = path.split("/"), None
        for end in range(1, len(parts)):
            start = "/".join(parts[:end])
            if start in (self.members(archive_path) if archive_path else self.files):
                archive_path = start
        return archive_path

    def members(self, archive: str) -> dict[str, Entry]:
        """By their paths in the release, sorted. Raises Unreadable."""
        if archive not in self._members:
            try:
                listing = list_members(self.entry(archive))
            except UnsupportedArchive as error:
                message, fix = f"It cannot be read: {error.strerror}.", "Unpack it, or pack it again with Deflate."
                raise Unreadable(Finding("not-supported", message, archive, fix=fix, severity="error")) from None
            except BadArchive as error:
                code = "limit-exceeded" if isinstance(error, OversizedArchive) else "unreadable-file"
                fix = "" if isinstance(error, OversizedArchive) else "Restore the archive."
                raise Unreadable(Finding(code, f"It cannot be read: {error.strerror}.", archive, fix=fix)) from None
            self._members[archive] = {f"{archive}/{name}": entry for name, entry in listing.members.items()}
            self._hidden_members[archive] = {f"{archive}/{name}": entry for name, entry in listing.hidden.items()}
        return self._members[archive]

    def hidden_members(self, archive: str) -> dict[str, Entry]:
        """Those that `members` leaves out for a dot in front of their name. They can be opened too."""
        self.members(archive)
        return self._hidden_members[archive]

    def contains(self, path: str) -> bool:
        """As `has`, for members too. Those of a damaged archive count, so that opening one says what is wrong."""
        try:
            archive = self.archive_of(path)
            return path in self.members(archive) if archive else self.has(path)
        except Unreadable:
            return True

    def entry(self, path: str) -> Entry:
        """Of a file or a member, fetched if need be, so that `open_entry` can open it in any process."""
        entry = self.files.get(path)
        if entry and (entry.location or entry.address):
            return entry
        if (archive := self.archive_of(path)) and path in self.members(archive):
            return self.members(archive)[path]
        if archive and path in self.hidden_members(archive):
            return self.hidden_members(archive)[path]
        return self.lone_entry(path)

    def lone_entry(self, path: str) -> Entry:
        """As `entry`, for a file that is no member. It spares listing a large folder, and has no stamp."""
        if streamed := self._streamed(path):
            return streamed
        location = self.local(path)
        return Entry(location.stat().st_size, location=str(location))

    def size_of(self, path: str) -> int:
        return (self.files.get(path) or self.entry(path)).size

    def paths_beside(self, path: str) -> list[str]:
        """Sorted: those in the same archive, or else all files."""
        archive = self.archive_of(path)
        if archive not in self._sorted_paths:
            self._sorted_paths[archive] = list(self.members(archive) if archive else self.files)
        return self._sorted_paths[archive]

    @cached_property
    def _hidden_members(self) -> dict[str, dict[str, Entry]]:
        return {}

    @cached_property
    def _members(self) -> dict[str, dict[str, Entry]]:
        return {}

    @cached_property
    def _sorted_paths(self) -> dict[str | None, list[str]]:
        return {}

    def read_metadata(self, path: str) -> bytes:
        with self.open(path) as file:
            if file.seek(0, 2) > limits.METADATA_BYTES:
                message = f"It is larger than {limits.METADATA_BYTES // limits.MIB} MiB."
                raise Unreadable(Finding("limit-exceeded", message, path))
            file.seek(0)
            return file.read()
