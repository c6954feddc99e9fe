"""The outputs of one build, as files. One that is already right stays where it is, and any other is staged."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.scanner import scan
from forcebody_meta.data.scan.visit import Request
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.writing import has_rows_of, write_parquet
from forcebody_meta.storage.local import LocalStore, entry_of
from forcebody_meta.storage.writing import Staging

_ALGORITHMS = ("md5", "sha256")


@dataclass(frozen=True)
class Output:
    location: Path
    size: int
    digests: dict[str, str]
    is_staged: bool

    @property
    def sha256(self) -> str:
        return self.digests.get("sha256", "")


class Stage:
    def __init__(self, staging: Staging, cache: Cache | None) -> None:
        self.staging, self.cache = staging, cache
        self._store = LocalStore(staging.folder) if staging.folder.is_dir() else None
        self._present: dict[str, Output | None] = {}

    def present(self, path: str) -> Output | None:
        """What the folder has under that name now."""
        if path not in self._present:
            self._present[path] = self._hashed(self._store, path) if self._store and self._store.has(path) else None
        return self._present[path]

    def _hashed(self, store: LocalStore, path: str) -> Output:
        location = store.local(path)
        entry = entry_of(location.stat(), str(location))
        facts = scan([Request(path, entry, _ALGORITHMS, False)], cache=self.cache)[path]
        return Output(location, entry.size, facts.digests, False)

    def text(self, path: str, content: bytes) -> Output:
        old = self.present(path)
        if old and old.sha256 == hashlib.sha256(content).hexdigest():
            return old
        return self._staged(lambda location: location.write_bytes(content))

    def parquet(self, path: str, table: Table) -> Output:
        """A present file with the same rows is kept, as new bytes would name another version of pyarrow."""
        old = self.present(path)
        if old and table.answers.plain(("is in", old.sha256), lambda: has_rows_of(old.location, table)):
            return old
        new = self._staged(lambda location: write_parquet(table, location))
        table.answers.plain(("is in", new.sha256), lambda: True)
        return old if old and old.sha256 == new.sha256 else new

    def _staged(self, write: Callable[[Path], object]) -> Output:
        location = self.staging.new_file()
        write(location)
        with ThreadPoolExecutor(len(_ALGORITHMS)) as threads:
            digests = dict(zip(_ALGORITHMS, threads.map(partial(_digest, location), _ALGORITHMS), strict=True))
        return Output(location, location.stat().st_size, digests, True)


def _digest(location: Path, algorithm: str) -> str:
    with location.open("rb") as file:
        return hashlib.file_digest(file, partial(getattr(hashlib, algorithm), usedforsecurity=False)).hexdigest()
