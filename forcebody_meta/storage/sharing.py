"""Lets the workers of a cluster read a store."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.workers import cluster_at

from .base import Entry, Store


@contextmanager
def on_cluster(store: Store, scheduler: str | None) -> Iterator[None]:
    """Meanwhile `store.cluster_for` offers that cluster, if there is an address."""
    if not scheduler:
        yield
        return
    if store.is_remote:
        raise CannotRun("--scheduler needs data that the workers can read: a folder that they share, s3:// or gs://.")
    with cluster_at(scheduler) as cluster:
        if store.shared_folder and (lacking := cluster.workers_without(os.path.isdir, store.shared_folder)):
            raise CannotRun(
                f"The worker {lacking[0]} has no folder {store.shared_folder}. Mount the data at that path on each "
                "worker, or put it in an object store."
            )
        store.cluster = cluster
        try:
            yield
        finally:
            store.cluster = None


class Excerpt(Store):
    """A few files or members of another store. It is small enough to send to a worker with each task."""

    def __init__(self, label: str, entries: Mapping[str, Entry]) -> None:
        self.label, self.findings, self._entries = label, [], dict(sorted(entries.items()))

    @classmethod
    def of(cls, store: Store, paths: Iterable[str]) -> "Excerpt":
        """Without those that the store lacks, which then fail to open in just the same way."""
        return cls(store.label, {path: store.entry(path) for path in paths if store.contains(path)})

    @property
    def files(self) -> dict[str, Entry]:
        return self._entries

    def has(self, path: str) -> bool:
        return path in self._entries

    def _locate(self, path: str) -> Path | None:
        return None

    def _streamed(self, path: str) -> Entry | None:
        return self._entries.get(path)
