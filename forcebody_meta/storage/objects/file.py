"""An object as a seekable file. It is read by ranges, and the last blocks are kept in memory, never on disk."""

import io
import os
import sys
import threading
from collections import OrderedDict
from typing import Any, BinaryIO

from forcebody_meta.core.limits import MIB
from forcebody_meta.storage.entry import Entry

from .buckets import read_range
from .place import Place

BLOCK_BYTES = MIB
KEPT_BYTES = 96 * MIB
_BLOCK_OVERHEAD = 512
_MOST_BLOCKS_A_REQUEST = 8

_Key = tuple[str, str, int]  # a block's address, ETag and number


class _Blocks:
    """Those that were used last."""

    def __init__(self) -> None:
        self.kept: OrderedDict[_Key, bytes] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    def get(self, key: _Key) -> bytes | None:
        with self._lock:
            if key in self.kept:
                self.kept.move_to_end(key)
            return self.kept.get(key)

    def put(self, key: _Key, block: bytes) -> None:
        with self._lock:
            if key not in self.kept:
                self.kept[key] = block
                self._size += len(block) + _BLOCK_OVERHEAD
            while self._size > KEPT_BYTES:
                self._size -= len(self.kept.popitem(last=False)[1]) + _BLOCK_OVERHEAD


_blocks = _Blocks()


def open_object(entry: Entry) -> BinaryIO:
    """The first block is fetched now, so that a denied object fails to open, as a file does."""
    _block(entry, 0)
    return io.BufferedReader(_ObjectFile(entry))


def _block(entry: Entry, number: int, count: int = 1) -> bytes:
    """If it must be fetched, so are those after it, up to `count` in all."""
    if number * BLOCK_BYTES >= entry.size:
        return b""
    keys = [(entry.address, entry.etag, number + step) for step in range(count)]
    if kept := _blocks.get(keys[0]):
        return kept
    count = next((step for step, key in enumerate(keys) if step and key in _blocks.kept), count)
    stop = min((number + count) * BLOCK_BYTES, entry.size)
    content = read_range(Place.of(entry.address), entry.etag, number * BLOCK_BYTES, stop)
    blocks = [content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES)]
    for key, block in zip(keys, blocks, strict=False):
        _blocks.put(key, block)
    return blocks[0]


class _ObjectFile(io.RawIOBase):
    def __init__(self, entry: Entry) -> None:
        self._entry, self._at = entry, 0
        self._number, self._current, self._run = -1, b"", 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(offset + (0, self._at, self._entry.size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        number, offset = divmod(self._at, BLOCK_BYTES)
        if number != self._number:
            # The longer a file has been read in order, the more is asked for at once.
            self._run = self._run + 1 if number == self._number + 1 else 1
            self._current = _block(self._entry, number, min(self._run, _MOST_BLOCKS_A_REQUEST))
            self._number = number
        part = memoryview(self._current)[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)

    def readall(self) -> bytes:
        content = bytearray(max(self._entry.size - self._at, 0))
        rest = memoryview(content)
        while rest and (count := self.readinto(rest)):
            rest = rest[count:]
        return bytes(content)


def forget_blocks() -> None:
    """A forked process starts anew, as another thread may have held the lock."""
    global _blocks
    _blocks = _Blocks()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=forget_blocks)
