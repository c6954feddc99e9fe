"""Hashes a file while something else reads it, which spares fetching an object twice."""

import hashlib
import io
from collections.abc import Callable
from typing import Any, BinaryIO

_ALGORITHMS = ("md5", "sha256")


def hashed_on_the_way(file: BinaryIO, size: int, tell: Callable[[dict[str, str]], None]) -> BinaryIO:
    """`tell` gets the digests if the reader passes over every byte. It may go back, but not leap ahead."""
    return io.BufferedReader(_Hashing(file, size, tell))


class _Hashing(io.RawIOBase):
    def __init__(self, file: BinaryIO, size: int, tell: Callable[[dict[str, str]], None]) -> None:
        self._file, self._size, self._tell = file, size, tell
        self._hashes = {name: hashlib.new(name, usedforsecurity=False) for name in _ALGORITHMS}
        self._hashed = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()

    def readinto(self, buffer: Any) -> int:
        start, content = self._file.tell(), self._file.read(len(buffer))
        buffer[: len(content)] = content
        if start <= self._hashed < start + len(content):
            for running in self._hashes.values():
                running.update(memoryview(content)[self._hashed - start :])
            self._hashed = start + len(content)
            if self._hashed == self._size:
                self._tell({name: running.hexdigest() for name, running in self._hashes.items()})
        return len(content)
