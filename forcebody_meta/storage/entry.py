"""Where a file's bytes are: on disk, on the Hub, in an object store, or in an archive."""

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
    address: str = ""  # of an object, such as s3://lab/gait/a.csv
    etag: str = ""

    @property
    def stamp(self) -> tuple[int, int, int, int | str]:
        """Equal only for the same, unchanged file. Two files can have equal times, which a move leaves alone."""
        outermost = self.outermost
        return self.size, self.mtime, self.ctime, outermost.etag or outermost.inode

    def is_settled(self, before: int) -> bool:
        """Whether any change from now on will show in its stamp. On disk, it must be older than that ctime."""
        return bool(self.outermost.etag) or 0 < self.ctime < before

    @property
    def place(self) -> tuple[str, int]:
        """To sort by. Members go in their archive's order, the only one in which a compressed tar can be streamed."""
        return (self.outermost.location or self.outermost.address, self.at) if self.archive else ("", 0)

    @property
    def depth(self) -> int:
        """How many archives it lies in."""
        return self.archive.depth + 1 if self.archive else 0

    @property
    def outermost(self) -> "Entry":
        return self.archive.outermost if self.archive else self
