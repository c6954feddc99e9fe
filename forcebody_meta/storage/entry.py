"""Where a file's bytes are: on disk, on the Hub, or in an archive."""

from typing import NamedTuple


class Entry(NamedTuple):
    size: int
    mtime: int = 0
    ctime: int = 0
    location: str = ""  # on disk
    sha256: str | None = None  # as the Hub lists it for an LFS file
    blob: str | None = None  # git's id of any other file on the Hub
    archive: "Entry | None" = None  # that it is a member of
    at: int = 0  # a zip member's index, or where a tar member's bytes start

    @property
    def outermost(self) -> "Entry":
        return self.archive.outermost if self.archive else self
