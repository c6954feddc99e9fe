"""What every store offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .. import limits
from ..findings import Finding, Unreadable
from .paths import is_safe

LFS_POINTER = b"version https://git-lfs.github.com/spec"


class Entry(NamedTuple):
    size: int
    mtime: int = 0
    ctime: int = 0
    location: str = ""  # on disk
    sha256: str | None = None  # as the Hub lists it for an LFS file
    blob: str | None = None  # git's id of any other file on the Hub


class Store(ABC):
    is_remote = False
    label: str
    url: str | None = None  # of the Croissant file, where it came from the web
    findings: list[Finding]  # about what the listing left out

    @property
    @abstractmethod
    def files(self) -> dict[str, Entry]:
        """Every file that is not hidden, by path, sorted."""

    @abstractmethod
    def _locate(self, path: str) -> Path | None: ...

    def prefetch(self, paths: Iterable[str]) -> None:  # noqa: B027
        """A hint that these files are about to be opened."""

    def path_of_url(self, url: str) -> str | None:
        """The path under which the store offers the file at this address, if it does."""
        return None

    def knows_size(self, path: str) -> bool:
        """False for a file on the web that has not been downloaded."""
        return True

    def has(self, path: str) -> bool:
        return is_safe(path) and self._locate(path) is not None

    def local(self, path: str) -> Path:
        """The file on disk, fetched first if need be."""
        if not is_safe(path):
            raise Unreadable(Finding("unsafe-path", f"`{path}` leads out of the release.", path))
        found = self._locate(path)
        if found is None:
            raise Unreadable(Finding("missing-file", f"`{path}` is not in {self.label}.", path))
        return found

    def open(self, path: str) -> BinaryIO:
        try:
            return self.local(path).open("rb")
        except OSError as error:
            raise Unreadable(Finding("unreadable-file", f"It cannot be opened: {error.strerror}.", path)) from None

    def read_metadata(self, path: str) -> bytes:
        with self.open(path) as file:
            if file.seek(0, 2) > limits.METADATA_BYTES:
                message = f"It is larger than {limits.METADATA_BYTES // limits.MIB} MiB."
                raise Unreadable(Finding("limit-exceeded", message, path))
            file.seek(0)
            return file.read()
