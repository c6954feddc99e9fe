"""What rules look at. Each part is read when the first rule asks for it."""

import random
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import Json, Release
from forcebody_meta.core.workers import Progress, silent
from forcebody_meta.croissant.card import Card
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.croissant.handmade import with_array_fields, with_relations
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer import release as inference
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind
from forcebody_meta.data.scan.scanner import request, scan_store
from forcebody_meta.data.scan.visit import Facts, Request
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import array_format

from .results import Idle, Skipped

_QUICK_RECORDS = 5
_SMALL_ENOUGH_TO_FETCH = 16 * MIB
_MOST_SMALL_FILES = 500  # of more, only those that the Croissant file names are fetched


@dataclass(frozen=True)
class Options:
    quick: bool = False
    profile: str | None = None
    anonymous: bool = False
    names: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    fetch: int | None = 0  # files of each set to download; None for all
    max_records: int | None = None
    allow_private: bool = False  # fetch from addresses that are not public
    strict: bool = False
    scheduler: str | None = None
    full: bool = False

    @property
    def in_bulk(self) -> bool:
        """Whether cells are compared as mlcroissant reads them, so that it need yield only a sample of the records."""
        return not self.full and self.most_records is None

    @property
    def most_records(self) -> int | None:
        """To take from each record set. None for all."""
        return self.max_records or (_QUICK_RECORDS if self.quick else None)


@dataclass(frozen=True)
class Metadata:
    """croissant.json and the card, published or about to be."""

    document: Json
    file: str | None  # None where there is no Croissant file
    card: Card | None
    paths: Sequence[str] | None  # of all the files, where the data is local


class Evidence:
    def __init__(self, published: Published, options: Options, progress: Progress = silent) -> None:
        self.published, self.store, self.options, self.progress = published, published.store, options, progress
        self.pool: Executor | None = None
        self.round_trip: Any = None  # mlcroissant's passes, which run beside the rules

    @cached_property
    def metadata(self) -> Metadata:
        published = self.published
        paths = published.paths if self.has_data else None
        return Metadata(published.declared.document, published.croissant, published.card, paths)

    @cached_property
    def contents(self) -> Contents:
        return self.published.contents(self.release, self.facts)

    @cached_property
    def inspection(self) -> Inspection:
        if self.options.quick:
            raise Skipped("--quick reads no values")
        contents = self.contents
        if self.published.build_info:  # `related` has only what its source declares
            contents = replace(contents, release=inference.with_relations(contents, inference.MOSTLY))
        return Inspection(contents, self.pool, progress=self.progress)

    @property
    def file(self) -> str:
        if self.published.croissant is None:
            raise (Idle if isinstance(self.published, Draft) else Skipped)("there is no Croissant file")
        return self.published.croissant

    @property
    def document(self) -> Json:
        return self.published.declared.document if self.file else {}

    @cached_property
    def has_data(self) -> bool:
        declared = self.published.declared
        named = [*self.published.digests, *(file.path for file in declared.files if file.path)]
        data = [path for path in named if path not in self.published.metadata_paths]
        if self.store.is_remote or not self.published.croissant or any(map(self.store.has, data)):
            return True
        is_inline = not data and not declared.file_sets and not any(f.path is None for f in declared.files)
        return is_inline or any(map(self.published.members, declared.file_sets))

    def need_data(self) -> None:
        if not self.has_data:
            raise Skipped("the data is not at hand")

    @cached_property
    def local_paths(self) -> set[str] | None:
        """Of a remote release, the files that were downloaded. None for a folder, where all can be read."""
        if not self.store.is_remote:
            return None
        wanted = self._to_download()
        self.store.prefetch(sorted(wanted))
        return {path for path, entry in self.store.files.items() if entry.location} | set(
            filter(self.store.has, wanted)
        )

    def _to_download(self) -> set[str]:
        published, files = self.published, self.store.files
        if self.options.fetch is None:
            return set(files)
        in_sets = {s.id: list(s.archives) or published.members(s) for s in published.declared.file_sets}
        members = {path for paths in in_sets.values() for path in paths}
        wanted = {
            p for p in files if p not in members and not array_format(p) and files[p].size <= _SMALL_ENOUGH_TO_FETCH
        }
        if len(wanted) > _MOST_SMALL_FILES:
            wanted &= {file.path for file in published.declared.files}
        for table in published.declared.record_sets:
            wanted |= {*table.paths, *table.splits.files.values(), table.twin or ""}
        for paths in in_sets.values():
            wanted |= set(random.Random(0).sample(paths, min(self.options.fetch, len(paths))))
        published.local_paths = (wanted | self.published.metadata_paths) & set(files)
        return published.local_paths

    @cached_property
    def requests(self) -> list[Request]:
        paths = [
            p
            for p in dict.fromkeys([*self.published.paths, *self.published.digests])
            if p in self.store.files or self.store.has(p)
        ]
        if self.local_paths is not None:
            paths = [path for path in paths if path in self.local_paths]
        sets = [s for s in self.published.declared.file_sets if s.format or s.archives]
        kinds = {path: kind for s in sets for kind in [Kind.of(s)] for path in self.published.members(s)}
        paths += [path for s in sets if s.archives for path in self.published.members(s)]
        digests = {} if self.options.quick else self.published.digests
        return [
            request(self.store, path, {a for a, _, _ in digests.get(path, ())}, kind=kinds.get(path, BY_EXTENSION))
            for path in (dict.fromkeys(paths) if self.has_data else [])
        ]

    @cached_property
    def facts(self) -> dict[str, Facts]:
        """Always from the files themselves, never from the cache."""
        return scan_store(self.store, self.requests, pool=self.pool, progress=self.progress)

    @cached_property
    def related(self) -> Release:
        self.need_data()
        if isinstance(self.published, Draft):
            return self.published.release
        if self.published.croissant is None:
            raise Skipped("there is no Croissant file")
        return with_relations(self.published)

    @cached_property
    def release(self) -> Release:
        if isinstance(self.published, Draft):
            return self.related
        return with_array_fields(self.published, self.related, self.facts)

    @cached_property
    def tables(self) -> dict[str, Table]:
        return self.published.tables(self.related)
