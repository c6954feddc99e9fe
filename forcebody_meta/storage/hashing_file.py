"""A file that is hashed in another thread as it is written, so that it need not be read back."""

import hashlib
import io
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

_WRITES_AHEAD = 32


class HashingFile(io.BufferedWriter):
    """It must be written from start to end."""

    def __init__(self, location: Path, algorithms: Iterable[str]) -> None:
        self._hashes = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
        self._hasher = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        super().__init__(io.FileIO(location, "w"))

    def write(self, content: Any, /) -> int:
        if len(self._pending) == _WRITES_AHEAD:
            self._pending.popleft().result()
        self._pending.append(self._hasher.submit(self._update, bytes(content)))
        return super().write(content)

    def _update(self, content: bytes) -> None:
        for running in self._hashes.values():
            running.update(content)

    def close(self) -> None:
        self._hasher.shutdown()
        super().close()

    def digests(self) -> dict[str, str]:
        for update in self._pending:
            update.result()
        return {name: running.hexdigest() for name, running in self._hashes.items()}
