"""The outputs of one build, as files. One that is already right stays where it is, and any other is staged."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.data.scan.scanner import scan
from forcebody_meta.data.scan.visit import Request
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.writing import has_rows_of, write_parquet
from forcebody_meta.storage.hashing_file import write_hashed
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
        return self._staged(lambda file: file.write(content))

    def parquet(self, path: str, table: Table) -> Output:
        """A present file with the same rows is kept, as new bytes would name another version of pyarrow."""
        old = self.present(path)
        if old and table.answers.plain(("is in", old.sha256), lambda: has_rows_of(old.location, table)):
            return old
        new = self._staged(lambda file: write_parquet(table, file))
        table.answers.plain(("is in", new.sha256), lambda: True)
        return old if old and old.sha256 == new.sha256 else new

    def _staged(self, write: Callable[[BinaryIO], object]) -> Output:
        location = self.staging.new_file()
        digests = write_hashed(location, write, _ALGORITHMS)
        return Output(location, location.stat().st_size, digests, True)
