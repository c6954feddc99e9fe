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
    inode: int = 0

    @property
    def stamp(self) -> tuple[int, int, int, int]:
        """Equal only for the same, unchanged file. Two files can have equal times, which a move leaves alone."""
        return self.size, self.mtime, self.ctime, self.outermost.inode

    @property
    def outermost(self) -> "Entry":
        return self.archive.outermost if self.archive else self
