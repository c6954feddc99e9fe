"""What is known of files that have not changed, in SQLite. Batches are saved as they end, so a cut-off scan resumes."""

import hashlib
import json
import os
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from forcebody_meta.core.resources import cache_folder
from forcebody_meta.data.recordings.layout import Layout
from forcebody_meta.formats.registry import plugin_formats

from .visit import Facts, Request

_FORMAT = 5
# A file written in the same clock tick as our read could change again without a new ctime.
_SETTLED_NANOSECONDS = 20_000_000
_KEYS_A_QUERY = 500
_DAYS_KEPT = 30
_SECONDS_A_DAY = 86_400


class Cache:
    """One for each data folder. Threads may share it. One that cannot be read or written only costs time."""

    def __init__(self, folder: str) -> None:
        # A plug-in that is installed, upgraded or removed changes what is known of the same files.
        scope = "\0".join([folder, *(format.plugin for format in plugin_formats())])
        self._file = cache_folder() / f"scan-{_FORMAT}-{_short_hash(os.fsencode(scope))}.sqlite"
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        self._today = int(time.time() // _SECONDS_A_DAY)
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._layouts: dict[tuple[str, ...], Layout | None] = {}

    def recall(self, key: str) -> bytes | None:
        return self.recall_all([key]).get(key)

    def recall_all(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Those that are there."""
        names = {_encoded(key): key for key in keys}
        recalled: dict[str, bytes] = {}
        pending = iter(names)
        while some := tuple(islice(pending, _KEYS_A_QUERY)):
            rows = self._run(f"SELECT * FROM entries WHERE key IN ({','.join('?' * len(some))})", [some])
            # SQLite checks no content.
            sound = [r for r in rows if r[0] in names and type(r[1]) is bytes and r[2] == zlib.crc32(r[0] + r[1])]
            recalled |= {names[name]: value for name, value, _, _ in sound}
            if aged := [(self._today, name) for name, _, _, used in sound if used != self._today]:
                self._run("UPDATE entries SET used = ? WHERE key = ?", aged)
        return recalled

    def remember(self, key: str, value: bytes) -> None:
        """The key must say all that the value depends on, such as a digest and the options."""
        self.remember_all({key: value})

    def remember_all(self, values: Mapping[str, bytes]) -> None:
        """In one transaction, which is far quicker for many."""
        named = ((_encoded(key), value) for key, value in values.items())
        rows = [(name, value, zlib.crc32(name + value), self._today) for name, value in named]
        self._run("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def facts(self, requests: Sequence[Request]) -> Iterator[Facts | None]:
        for start in range(0, len(requests), _KEYS_A_QUERY):
            some = requests[start : start + _KEYS_A_QUERY]
            saved = self.recall_all(f"file:{request.path}" for request in some)
            yield from (self._facts(request, saved.get(f"file:{request.path}")) for request in some)

    def _facts(self, request: Request, saved: bytes | None) -> Facts | None:
        if saved is None:
            return None
        stamp, digests, parts = json.loads(saved.decode())
        layout = self._layout(tuple(parts)) if parts else None
        return Facts(digests, layout) if stamp == _stamp(request) and (layout or not parts) else None

    def add_facts(self, visited: Iterable[tuple[Request, Facts]]) -> None:
        """Files share the long parts of their layouts, so each part is saved once, under its hash."""
        values: dict[str, bytes] = {}
        hashes: dict[object, str] = {}
        for request, facts in visited:
            if facts.problem or not all(entry.is_settled(self._settled_before) for entry in request.recording.entries):
                continue
            for part in facts.layout or ():
                if part not in hashes:
                    text = json.dumps(part).encode()
                    hashes[part] = _short_hash(text)
                    values[f"part:{hashes[part]}"] = text
            parts = [hashes[part] for part in facts.layout or ()]
            values[f"file:{request.path}"] = json.dumps([_stamp(request), facts.digests, parts]).encode()
        self.remember_all(values)

    def _layout(self, hashes: tuple[str, ...]) -> Layout | None:
        if hashes not in self._layouts:
            parts = [json.loads(text) for name in hashes if (text := self.recall(f"part:{name}"))]
            shared = [sys.intern(part) if isinstance(part, str) else tuple(part) for part in parts]
            self._layouts[hashes] = Layout._make(shared) if len(parts) == len(hashes) else None
        return self._layouts[hashes]

    def _run(self, statement: str, rows: Sequence[tuple]) -> list[tuple]:
        with self._lock:
            try:
                self._database = self._database or self._open()
                with self._database as database:
                    if len(rows) == 1:
                        return database.execute(statement, rows[0]).fetchall()
                    database.executemany(statement, rows)
            except OSError:
                pass
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:  # else another build has it
                    self._drop()
        return []

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._file, timeout=2, check_same_thread=False)
        database.executescript(
            f"""
            PRAGMA synchronous = OFF;
            PRAGMA journal_mode = MEMORY;
            PRAGMA auto_vacuum = FULL;
            CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER, used INTEGER);
            CREATE INDEX IF NOT EXISTS by_use ON entries (used);
            DELETE FROM entries WHERE used < {self._today - _DAYS_KEPT};
            """
        )
        return database

    def _drop(self) -> None:
        if self._database:
            self._database.close()
        self._database = None
        with suppress(OSError):
            self._file.unlink()


def _stamp(request: Request) -> list[object]:
    entry = request.entry
    beside = [[path, *other.stamp] for path, other in request.companions]
    kind = repr(request.kind) if any(request.kind) else ""
    return [*entry.stamp, request.structure, beside, kind]


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
