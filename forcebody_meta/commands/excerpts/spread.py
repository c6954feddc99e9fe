"""Has a cluster read and decode the recordings of an export. The shards are still written here, in order."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import FileSet
from forcebody_meta.core.workers import batched, in_order
from forcebody_meta.data.recordings.lazy import in_memory
from forcebody_meta.data.recordings.opening import Kind
from forcebody_meta.loading.files import Row, Wanted
from forcebody_meta.storage.paths import tidy
from forcebody_meta.storage.sharing import Excerpt

from .media import StoredFiles

_ROW_COST = MIB // 8  # in bytes read
_TASK_COST = 8 * MIB

_Values = dict[str, Any]
_Ready = dict[tuple[str, ...], _Values]  # by the set's id, the path and the names


class SpreadFiles(StoredFiles):
    _ready: _Ready = {}  # for the row whose turn it is

    def ahead(self, rows: Sequence[tuple[Row, list[Wanted]]]) -> Iterator[Row]:
        parts = [self._parts(wanted) for _, wanted in rows] if self.store.cluster else []
        if not (cluster := self.store.cluster_for(entry for part in parts for entry in part.files.values())):
            yield from super().ahead(rows)
            return

        def task(run: list[int]) -> tuple[StoredFiles, list[list[Wanted]]]:
            store = Excerpt(self.store.label, {path: e for at in run for path, e in parts[at].files.items()})
            return StoredFiles(store, None, self.allow_pickle), [rows[at][1] for at in run]

        runs = batched(range(len(rows)), lambda at: _cost(parts[at]), _TASK_COST)
        results = (values for some in in_order(cluster, _read_rows, map(task, runs)) for values in some)
        for (row, _), self._ready in zip(rows, results, strict=True):
            yield row
        self._ready = {}

    def _parts(self, wanted: list[Wanted]) -> Excerpt:
        """All that one row's recordings are made of."""
        recordings = [self._located(tidy(one.path), Kind.of(one.file_set)) for one in wanted]
        return Excerpt(
            self.store.label, dict(pair for one in recordings for pair in ((one.path, one.entry), *one.companions))
        )

    def read(self, named: str, names: Collection[str], file_set: FileSet) -> _Values:
        ready = self._ready.get((file_set.id, named, *names))
        return super().read(named, names, file_set) if ready is None else ready


def _cost(part: Excerpt) -> int:
    return _ROW_COST + sum(entry.size for entry in part.files.values())


def _read_rows(files: StoredFiles, rows: list[list[Wanted]]) -> list[_Ready]:
    def values(one: Wanted) -> _Values:
        return {name: in_memory(value) for name, value in files.read(*one).items()}

    return [{(one.file_set.id, one.path, *one.names): values(one) for one in wanted} for wanted in rows]
