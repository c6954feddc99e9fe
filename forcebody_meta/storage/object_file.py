"""An object as a seekable file. It is read by ranges, and the last blocks are kept in memory, never on disk."""

import io
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from forcebody_meta.core.limits import MIB

from .buckets import Place, read_range
from .entry import Entry

BLOCK_BYTES = MIB
MOST_BLOCKS = 96
_MOST_BLOCKS_A_REQUEST = 8
_OBJECTS_AT_ONCE = 16

_Item = TypeVar("_Item")

_blocks: OrderedDict[tuple[str, str, int], bytes] = OrderedDict()  # by address, ETag and number
_lock = threading.Lock()


def open_object(entry: Entry) -> BinaryIO:
    """The first block is fetched now, so that a denied object fails to open, as a file does."""
    _block(entry, 0)
    return io.BufferedReader(_ObjectFile(entry))


def with_read_ahead(items: Sequence[_Item], entries: Sequence[Entry]) -> Iterator[_Item]:
    """Each item once the start of its object is here. Small objects, fetched in turn, would be all waiting."""

    def fetch(entry: Entry) -> None:
        with suppress(OSError):  # whoever opens it reports that
            _block(entry, 0)

    with ThreadPoolExecutor(_OBJECTS_AT_ONCE) as threads:
        for start in range(0, len(items), _OBJECTS_AT_ONCE):
            list(threads.map(fetch, (entry for entry in entries[start : start + _OBJECTS_AT_ONCE] if entry.address)))
            yield from items[start : start + _OBJECTS_AT_ONCE]


def _block(entry: Entry, number: int, count: int = 1) -> bytes:
    """If it must be fetched, so are those after it, up to `count` in all."""
    if number * BLOCK_BYTES >= entry.size:
        return b""
    keys = [(entry.address, entry.etag, number + step) for step in range(count)]
    with _lock:
        if keys[0] in _blocks:
            _blocks.move_to_end(keys[0])
            return _blocks[keys[0]]
        count = next((step for step, key in enumerate(keys) if key in _blocks), count)
    stop = min((number + count) * BLOCK_BYTES, entry.size)
    content = read_range(Place.of(entry.address), entry.etag, number * BLOCK_BYTES, stop)
    blocks = [content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES)]
    with _lock:
        _blocks.update(zip(keys, blocks, strict=False))
        while len(_blocks) > MOST_BLOCKS:
            _blocks.popitem(last=False)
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


def _new_lock() -> None:
    """Another thread may have held it when the process was forked."""
    global _lock
    _lock = threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_new_lock)
