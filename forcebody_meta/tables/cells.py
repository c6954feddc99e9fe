"""A column in memory, for the modules that do not yet put queries to a table."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Cells:
    codes: np.ndarray  # for each row, an index into `values`
    values: list[Any]  # None is a missing value; entries may repeat or go unused
    type: str = "text"

    @classmethod
    def of(cls, cells: Iterable[Hashable], type: str = "text") -> "Cells":
        seen: dict[Hashable, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(np.array(codes, dtype=np.int32), list(seen), type)

    @classmethod
    def from_arrow(cls, column: Any, type: str = "text") -> "Cells":
        is_encoded = hasattr(column.type, "index_type")
        encoded = (column if is_encoded else column.dictionary_encode(null_encoding="encode")).combine_chunks()
        indices = encoded.indices
        # `to_numpy` would import pandas, which takes as long as the rest of a rebuild.
        codes = np.frombuffer(indices.buffers()[1] or b"", np.int32, len(indices), indices.offset * 4)
        return cls(codes, encoded.dictionary.to_pylist(), type)

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        seen: dict[Hashable, int] = {}
        codes = [np.array([seen.setdefault(v, len(seen)) for v in p.values], np.int32)[p.codes] for p in parts]
        return cls(np.concatenate(codes), list(seen), parts[0].type)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def to_list(self) -> list[Any]:
        return np.fromiter(self.values, object, len(self.values))[self.codes].tolist()

    def take(self, rows: np.ndarray) -> "Cells":
        return Cells(self.codes[rows], self.values, self.type)

    def compact(self) -> "Cells":
        used, codes = np.unique(self.codes, return_inverse=True)
        return Cells(codes.astype(np.int32), [self.values[i] for i in used.tolist()], self.type)

    def mask(self, test: Callable[[Any], object]) -> np.ndarray:
        return np.fromiter(map(test, self.values), bool, len(self.values))[self.codes]

    def equals_text(self, text: str) -> np.ndarray:
        return self.mask(lambda value: value is not None and str(value) == text)

    def counts(self) -> dict[Any, int]:
        """Rows for each value that occurs, missing values left out."""
        totals: dict[Any, int] = {}
        for value, n in zip(self.values, np.bincount(self.codes, minlength=len(self.values)).tolist(), strict=True):
            if n and value is not None:
                totals[value] = totals.get(value, 0) + n
        return totals

    def missing(self) -> np.ndarray:
        return self.mask(lambda value: value is None) if None in self.values else np.zeros(len(self), bool)

    def identities(self) -> np.ndarray:
        """For each row a number, equal where the values are equal."""
        return Cells.of(self.values).codes[self.codes]

    def first_rows(self, test: Callable[[Any], object]) -> list[int]:
        """The first row of each value that passes the test."""
        rows = np.flatnonzero(self.mask(test))
        return np.sort(rows[np.unique(self.codes[rows], return_index=True)[1]]).tolist()

    def is_key(self) -> bool:
        return 0 < len(self) <= len(self.values) and len({*self.to_list(), None}) == len(self) + 1


@dataclass(frozen=True)
class Nested:
    """A column of lists or bytes. It may be huge, so it is streamed and never held."""

    type: str
    depth: int
