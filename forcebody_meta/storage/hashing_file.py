"""A file that another thread writes and hashes, so that its maker need not wait and nobody reads it back."""

import hashlib
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

from forcebody_meta.core.workers import behind

_BYTES_A_WRITE = 1 << 18
_WRITES_AHEAD = 32


class _Sink(io.RawIOBase):
    def __init__(self, take: Callable[[bytes], None]) -> None:
        self._take = take

    def writable(self) -> bool:
        return True

    def write(self, content: Any, /) -> int:
        self._take(bytes(content))
        return len(content)


def write_hashed(location: Path, write: Callable[[BinaryIO], object], algorithms: Iterable[str]) -> dict[str, str]:
    """The digests of what `write` puts into the file, from start to end."""
    hashes = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}

    def take(content: bytes) -> None:
        file.write(content)
        for running in hashes.values():
            running.update(content)

    with (
        location.open("wb") as file,
        behind(take, _WRITES_AHEAD) as hand_over,
        io.BufferedWriter(_Sink(hand_over), _BYTES_A_WRITE) as sink,
    ):
        write(sink)
    return {name: running.hexdigest() for name, running in hashes.items()}
