"""Opens a release's files for loading, and verifies them on request."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import FileSet
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.lazy import frames_between
from forcebody_meta.data.recordings.opening import Kind, Recording, companions_of, locate
from forcebody_meta.data.recordings.values import plain_scalar, read_fields
from forcebody_meta.formats.companions import companions_among
from forcebody_meta.formats.registry import array_format, media_type
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import tidy

CONTENT = "content"
_DOWNLOAD_AHEAD = 16

Row = dict[str, Any]


class Wanted(NamedTuple):
    """The arguments of one `read`."""

    path: str
    names: list[str]
    file_set: FileSet


class Files:
    """It can be pickled, as the workers of a DataLoader need."""

    def __init__(
        self,
        store: Store,
        digests: dict[str, list[tuple[str, str, str]]] | None,
        allow_pickle: bool,
        listed: Sequence[str] = (),
    ) -> None:
        """`digests` is None if nothing is to be verified. `listed` are all paths, sorted, if there are stores."""
        self.store, self.digests, self.allow_pickle = store, digests, allow_pickle
        self.listed = listed
        self._verified: set[str] = set()
        self._last_read: dict[str, tuple[object, dict[str, Any]]] = {}  # by set, as neighbouring rows share a file

    def verify(self, path: str) -> None:
        """If that was asked for."""
        if self.digests is not None and path not in self._verified:
            self._verify(path)
            self._verified.add(path)

    def open(self, path: str) -> BinaryIO:
        """A member of an archive is verified with its archive."""
        archive = self.store.archive_of(path)
        while archive and (outer := self.store.archive_of(archive)):
            archive = outer
        self.verify(archive or path)
        return self.store.open(path)

    def _verify(self, path: str) -> None:
        entry = self.store.lone_entry(path)
        given = (self.digests or {}).get(path)
        if not given and not self.store.is_remote:
            raise Unreadable(Finding("no-checksum", "The release gives no digest to verify it by.", path))
        for algorithm, digest, giver in (given or [])[-1:]:
            with open_entry(entry) as file:
                if hashlib.file_digest(file, algorithm).hexdigest() != digest:  # type: ignore[call-overload]
                    raise Unreadable(Finding("digest-mismatch", f"It does not match its digest in {giver}.", path))

    def ahead(self, rows: Sequence[tuple[Row, list[Wanted]]]) -> Iterator[Row]:
        """Each row in turn, for which those reads will follow. One who wants only the first fetches only that."""
        for at, (row, _) in enumerate(rows):
            if at % _DOWNLOAD_AHEAD == 1 and self.store.is_remote:
                paths = (request.path for _, wanted in rows[at : at + _DOWNLOAD_AHEAD] for request in wanted)
                self.store.prefetch(path for path in paths if not self.store.archive_of(path))
            yield row

    def read(self, named: str, names: Collection[str], file_set: FileSet) -> dict[str, Any]:
        """The named fields of a recording, and the content of any other file."""
        path, kind = tidy(named), Kind.of(file_set)
        if not array_format(path) and not file_set.holds_arrays:
            return {CONTENT: self._content(path)}
        is_whole = CONTENT in names and not array_format(path) and all(f.name != CONTENT for f in file_set.fields)
        fields = [name for name in names if name != CONTENT or not is_whole]
        values = read_fields(self._located(path, kind), fields, self.allow_pickle) if fields else {}
        return {n: plain_scalar(v) for n, v in values.items()} | ({CONTENT: self._content(path)} if is_whole else {})

    def read_span(self, named: str, names: Collection[str], file_set: FileSet, span: tuple[int, int]) -> dict[str, Any]:
        """As `read`, with the fields along time cut to these frames."""
        wanted, (start, stop) = (named, list(names)), span
        last = self._last_read.get(file_set.id)
        if last is None or last[0] != wanted:
            last = self._last_read[file_set.id] = wanted, self.read(named, names, file_set)
        values = dict(last[1])
        for name in (field.name for field in file_set.fields if field.is_along_time):
            if values.get(name) is None:
                continue
            if not 0 <= start <= stop <= len(values[name]):
                message = f"`{name}` has {len(values[name]):,} frames, and a row takes those from {start} to {stop}."
                raise Unreadable(Finding("wrong-shape", message, named, fix="Correct the row, or restore the file."))
            values[name] = frames_between(values[name], start, stop)
        return values

    def _located(self, path: str, kind: Kind) -> Recording:
        companions = companions_of(self.store, path, kind)
        if (format := format_for(path, kind.format)) and format.is_folder:  # zarr would give the fill value in silence
            if gone := set(companions_among(self.listed, path, format, bytes)).difference(companions):
                raise Unreadable(Finding("missing-file", f"It is a part of the store {path}, and has gone.", min(gone)))
        if not companions and not self.store.archive_of(path):  # so the folder need not be listed
            self.verify(path)
            return Recording(path, self.store.lone_entry(path), kind)
        for part in (path, *companions) if self.digests is not None else ():
            self.verify(self.store.archive_of(part) or part)
        return locate(self.store, path, kind)

    def _content(self, path: str) -> Any:
        kind = media_type(path)
        with self.open(path) as file:
            content = file.read()
        if kind in ("image/png", "image/jpeg"):
            decoded = read_fields(self._located(path, Kind()), ["image", "palette"])
            return decoded["image"] if decoded.get("palette") is None else decoded["palette"][decoded["image"]]
        try:
            return content.decode() if kind.startswith("text/") else content
        except UnicodeDecodeError:
            return content
