"""Indexes and slices as a list takes them, for anything that can give its nth record."""

from abc import ABC, abstractmethod
from typing import overload

from .adapters import Record


class Indexed(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _record(self, index: int) -> Record:
        """The index is within the length, and not negative."""

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        picked = range(len(self))[index]
        return list(map(self._record, picked)) if isinstance(picked, range) else self._record(picked)
