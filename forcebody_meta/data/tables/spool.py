"""A scratch file of Arrow arrays, so that a text table is parsed once and then read a column at a time."""

import os
import tempfile
import threading
import weakref
from typing import Any, NamedTuple

import pyarrow as pa

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.limits import MIB

_KEPT_IN_MEMORY = 2 * MIB


class Slot(NamedTuple):
    offset: int
    size: int
    schema: pa.Schema


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, prefix="forcebody-meta-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock, self._process = threading.Lock(), os.getpid()
        self._last = threading.local()
        self._schemas: dict[Any, Any] = {}

    @property
    def is_usable(self) -> bool:
        """A forked process shares the file's position with its parent, so it needs a spool of its own."""
        return self._process == os.getpid()

    def put(self, array: pa.Array) -> Slot:
        """An array that this thread has just got is not written again."""
        if getattr(self._last, "array", None) is array:
            return self._last.slot
        batch = pa.RecordBatch.from_arrays([array], [""])
        content = batch.serialize()
        try:
            with self._lock:
                slot = Slot(self._file.seek(0, 2), len(content), self._schemas.setdefault(array.type, batch.schema))
                self._file.write(content)
        except OSError as error:
            raise CannotRun(
                f"Cannot write scratch data in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for about twice the largest text table, unpacked."
            ) from None
        return slot

    def get(self, slot: Slot) -> Any:
        with self._lock:
            self._file.seek(slot.offset)
            content = self._file.read(slot.size)
        self._last.array, self._last.slot = pa.ipc.read_record_batch(content, slot.schema).column(0), slot
        return self._last.array
