"""Facts of files that have not changed. Batches are appended as they finish, so a cut-off scan resumes."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..recordings.layout import Layout
from ..resources import cache_folder
from ..store.base import Entry
from .visit import Facts

_FORMAT = 1
# A file written in the same clock tick as our read could change again without a new ctime.
_SETTLED_NANOSECONDS = 20_000_000


class Cache:
    def __init__(self, folder: str) -> None:
        self._file = cache_folder() / f"scan-{_FORMAT}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:24]}"
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        self._facts: dict[str, tuple[tuple[int, ...], Facts]] = {}
        self._scalars: dict[str, dict[str, Any]] = {}  # by MD5 of the file
        self._records_read = 0
        try:
            for line in self._file.read_bytes().splitlines():
                if b"%08x" % zlib.crc32(line[9:]) == line[:8]:  # a damaged line is dropped, and its files read again
                    self._take(json.loads(line[9:]))
                else:
                    self._records_read += 1 << 30
        except (OSError, ValueError, KeyError, TypeError, IndexError):
            self._facts.clear()

    def _take(self, batch: dict[str, Any]) -> None:
        outlines = batch.get("outlines", [])
        layouts = [Layout(outlines[outline], tuple(sizes)) for outline, sizes in batch.get("layouts", [])]
        for path, stamp, digests, layout in batch.get("files", []):
            self._facts[path] = tuple(stamp), Facts(digests, None if layout is None else layouts[layout])
            self._records_read += 1
        for md5, values in batch.get("scalars", {}).items():
            self._scalars.setdefault(md5, {}).update(values)

    def get(self, path: str, entry: Entry) -> Facts | None:
        stamp, facts = self._facts.get(path, (None, None))
        return facts if stamp == entry[:3] else None

    def add(self, visited: Iterable[tuple[str, Entry, Facts]]) -> None:
        sound = {
            path: (entry[:3], facts)
            for path, entry, facts in visited
            if not facts.problem and entry.ctime < self._settled_before
        }
        self._facts.update(sound)
        self._append(_batch(sound))

    def scalars(self, md5: str) -> dict[str, Any]:
        return self._scalars.get(md5, {})

    def add_scalars(self, by_md5: dict[str, dict[str, Any]]) -> None:
        self._take({"scalars": by_md5})
        self._append({"scalars": by_md5})

    def compact(self, paths: Iterable[str]) -> None:
        """Rewrites the cache once it is damaged, or mostly about files that are gone or changed."""
        live = {path: self._facts[path] for path in paths if path in self._facts}
        if self._records_read > 2 * len(live):
            with suppress(OSError):
                self._file.unlink()
            self._append(_batch(live))

    def _append(self, batch: dict[str, Any]) -> None:
        line = json.dumps(batch, separators=(",", ":")).encode()
        with suppress(OSError):  # a cache that cannot be written only costs time
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a+b", buffering=0) as file:
                file.seek(max(file.seek(0, 2) - 1, 0))
                mend = b"" if file.read(1) in (b"", b"\n") else b"\n"
                file.write(b"%s%08x %s\n" % (mend, zlib.crc32(line), line))


def _batch(facts: dict[str, tuple[Any, Facts]]) -> dict[str, Any]:
    outlines: dict[str, int] = {}
    layouts: dict[Layout, int] = {}
    files = [
        (path, stamp, f.digests, None if f.layout is None else layouts.setdefault(f.layout, len(layouts)))
        for path, (stamp, f) in facts.items()
    ]
    numbered = [(outlines.setdefault(layout.outline, len(outlines)), layout.sizes) for layout in layouts]
    return {"outlines": list(outlines), "layouts": numbered, "files": files}
