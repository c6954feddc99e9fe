"""Opens the files of tables, and spreads the work on a table of many files over a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO, TypeVar

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.workers import batched, in_order
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.hashing import hashed_on_the_way
from forcebody_meta.storage.sharing import Excerpt

Opener = Callable[[str], BinaryIO]
Digests = dict[str, dict[str, str]]  # by path and algorithm

_FILE_COST = MIB // 8  # opening a file, in bytes read
_TASK_COST = 16 * MIB

_Result = TypeVar("_Result")


@dataclass
class Shards:
    """An Opener. With `digests`, it adds to them those of each object that is read to its end."""

    store: Store
    digests: Digests | None = field(default=None, repr=False)

    def __call__(self, path: str) -> BinaryIO:
        file = self.store.open(path)
        entry = None if self.digests is None or path in self.digests else self.store.files.get(path)
        if self.digests is None or entry is None or not entry.address:
            return file
        return hashed_on_the_way(file, entry.size, partial(self.digests.__setitem__, path))


def is_spread(open_file: Opener, paths: Sequence[str], largest: float = float("inf")) -> bool:
    """Whether a cluster can read these files, of which there must be several, and none above `largest` bytes."""
    if not isinstance(open_file, Shards) or not open_file.store.cluster or len(paths) < 2:
        return False
    store = open_file.store
    if not all(map(store.contains, paths)):
        return False
    entries = list(map(store.entry, paths))
    return store.cluster_for(entries) is not None and all(entry.size <= largest for entry in entries)


def over_shards(
    open_file: Opener, paths: Sequence[str], task_for: Callable[[Sequence[str]], Callable[[Opener], _Result]]
) -> Iterator[_Result]:
    """In order, what the task for each run of these files gives. Without a cluster, one task here has them all."""
    if not is_spread(open_file, paths):
        yield task_for(paths)(open_file)
        return
    assert isinstance(open_file, Shards)
    store, known = open_file.store, open_file.digests
    runs = batched(paths, lambda path: _FILE_COST + store.size_of(path), _TASK_COST)
    tasks = ((task_for(run), Shards(Excerpt.of(store, run), None if known is None else {})) for run in runs)
    for result, digests in in_order(store.cluster, _with_digests, tasks):
        if known is not None:
            known.update(digests or {})
        yield result


def _with_digests(task: Callable[[Opener], _Result], shards: Shards) -> tuple[_Result, Digests | None]:
    return task(shards), shards.digests
