"""Progress from loops that lie too deep to be handed a callback, such as those over a table's batches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from .workers import Progress, silent

Item = TypeVar("Item")

_WATCHER: ContextVar[Progress] = ContextVar("watcher", default=silent)  # other threads and workers have none


@contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    before = _WATCHER.set(progress)
    try:
        yield
    finally:
        _WATCHER.reset(before)


def tell(task: str, done: int, total: int) -> None:
    _WATCHER.get()(task, done, total)


def told(task: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        yield item
        tell(task, done, total)
