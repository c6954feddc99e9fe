"""Opens a release's files for loading, and verifies them on request."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..findings import Finding, Unreadable
from ..formats.registry import array_format, media_type
from ..recordings.values import plain_scalar, read_arrays
from ..store.base import Store
from ..store.paths import tidy

CONTENT = "content"


class Files:
    """It can be pickled, as the workers of a DataLoader need."""

    def __init__(self, store: Store, digests: dict[str, list[tuple[str, str, str]]] | None, allow_pickle: bool) -> None:
        """`digests` is None if nothing is to be verified."""
        self.store, self.digests, self.allow_pickle = store, digests, allow_pickle
        self._verified: set[str] = set()

    def local(self, path: str) -> Path:
        location = self.store.local(path)
        if self.digests is not None and path not in self._verified:
            self._verify(path, location)
            self._verified.add(path)
        return location

    def open(self, path: str) -> BinaryIO:
        """A member of an archive is verified with its archive."""
        archive = self.store.archive_of(path)
        while archive and (outer := self.store.archive_of(archive)):
            archive = outer
        if archive:
            self.local(archive)
        return self.store.open(path) if archive else self.local(path).open("rb")

    def _verify(self, path: str, location: Path) -> None:
        given = (self.digests or {}).get(path)
        if not given and not self.store.is_remote:
            raise Unreadable(Finding("no-checksum", "The release gives no digest to verify it by.", path))
        for algorithm, digest, giver in (given or [])[-1:]:
            with location.open("rb") as file:
                if hashlib.file_digest(file, algorithm).hexdigest() != digest:
                    raise Unreadable(Finding("digest-mismatch", f"It does not match its digest in {giver}.", path))

    def read(self, named: str, names: Collection[str]) -> dict[str, Any]:
        """The named fields of an array file, or the content of any other."""
        path = tidy(named)
        location = self.local(path)
        if array_format(path):
            arrays = read_arrays(location, path, names, self.allow_pickle)
            return {name: plain_scalar(value) for name, value in arrays.items()}
        kind = media_type(path)
        if kind in ("image/png", "image/jpeg"):
            from PIL import Image

            with Image.open(location) as image:
                return {CONTENT: np.array(image.convert("RGB") if image.mode == "P" else image)}
        content = location.read_bytes()
        try:
            return {CONTENT: content.decode() if kind.startswith("text/") else content}
        except UnicodeDecodeError:
            return {CONTENT: content}
