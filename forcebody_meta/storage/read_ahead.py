"""Fetches the starts of objects before their turn. Small ones, fetched one by one, would be all waiting."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from .archives import open_entry
from .entry import Entry

_OBJECTS_AT_ONCE = 16

_Item = TypeVar("_Item")


def with_read_ahead(items: Sequence[_Item], entries: Sequence[Entry]) -> Iterator[_Item]:
    """Each item, once its entry can be opened without delay."""
    if not any(entry.address for entry in entries):
        yield from items
        return
    with ThreadPoolExecutor(_OBJECTS_AT_ONCE) as threads:
        for start in range(0, len(items), _OBJECTS_AT_ONCE):
            list(threads.map(_fetch, (entry for entry in entries[start : start + _OBJECTS_AT_ONCE] if entry.address)))
            yield from items[start : start + _OBJECTS_AT_ONCE]


def _fetch(entry: Entry) -> None:
    with suppress(OSError):  # whoever opens it next reports that
        open_entry(entry).close()
