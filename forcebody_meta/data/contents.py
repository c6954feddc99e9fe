"""The one view of a release's contents. Rules and inference see nothing else, whichever command they serve."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from forcebody_meta.core.model import RecordSet, Release
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.data.tables.reader import options_for, read_table
from forcebody_meta.data.tables.shards import Shards
from forcebody_meta.data.tables.table import Table, inline_table
from forcebody_meta.storage.base import Store

from .splitting import with_splits

# A file written in the same clock tick as our read could change again without a new ctime.
_SETTLED_NANOSECONDS = 20_000_000


class OpenTables:
    """Opens each table of a store once. With a cache, a table that has not changed is not read again."""

    def __init__(self, store: Store, cache: Cache | None = None) -> None:
        self.store, self.cache = store, cache
        self.shards = Shards(store)
        self._opened: dict[tuple[tuple[str, ...], str], Table] = {}
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS
        self._lock = threading.Lock()

    def read(self, paths: Sequence[str], reading: Reading) -> Table:
        """Raises Unreadable."""
        key = tuple(paths), repr(reading)
        if key not in self._opened:
            self.store.prefetch(paths)
            table = read_table(self.shards, paths, reading, stamp=self._stamp(paths), memory=self.cache)
            table = with_splits(table, reading, self.store.open)
            with self._lock:
                self._opened.setdefault(key, table)
        return self._opened[key]

    def _stamp(self, paths: Sequence[str]) -> list[tuple[int | str, ...]] | None:
        entries = [self.store.files[path] for path in paths if path in self.store.files] if self.cache else []
        is_settled = len(entries) == len(paths) and all(e.is_settled(self._settled_before) for e in entries)
        return [e.stamp for e in entries] if is_settled else None

    def of(self, record_set: RecordSet) -> Table:
        if record_set.inline is not None:
            return inline_table(record_set.name, record_set.inline)
        return self.read(record_set.paths, options_for(record_set))

    def split_file(self, record_set: RecordSet, path: str) -> Table:
        return self.read([path], options_for(record_set))


@dataclass(frozen=True)
class Contents:
    release: Release  # what is declared or inferred of them
    opened: OpenTables
    paths: Sequence[str]  # of the release's files
    tables: Mapping[str, Table]  # by record set: those that could be read
    members: Mapping[str, Sequence[str]]  # by the id of a file set
    facts: Mapping[str, Facts] = field(default_factory=dict)  # by path: of the files that were scanned

    @property
    def store(self) -> Store:
        return self.opened.store

    @property
    def cache(self) -> Cache | None:
        """Only `build` has one."""
        return self.opened.cache

    def readable(self) -> list[tuple[RecordSet, Table]]:
        return [
            (record_set, self.tables[name]) for name, record_set in self.release.tables.items() if name in self.tables
        ]
