"""Questions about one column of text. Each is a pass over its batches that stops once the answer is known."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.formats.tabular.counting import count_byte

from .columns import as_mask

Test = Callable[[Any], Any]  # an array to booleans

_FEW_CELLS = 200


def fits(pattern: str) -> Test:
    return lambda array: pc.match_substring_regex(array, f"^(?:{pattern})$")


def fits_not(pattern: str) -> Test:
    return lambda array: pc.invert(fits(pattern)(array))


def _all_fit(array: pa.Array, pattern: str) -> bool:
    """One match over all cells as lines takes a fraction of the time of one match a cell. False where in doubt."""
    if "\\s" in pattern or "[^" in pattern:  # it could match a line end
        return False
    if len(array) <= _FEW_CELLS:  # Arrow compiles the pattern at every call, which a wide table cannot afford
        fullmatch = re.compile(pattern, re.ASCII).fullmatch
        return all(text is None or fullmatch(text) for text in array.to_pylist())
    present = array.drop_null()
    lines = pc.binary_join(pa.ListArray.from_arrays([0, len(present)], present), "\n")
    are_cells = count_byte(memoryview(lines.buffers()[2]), b"\n") == len(present) - 1
    return are_cells and pc.match_substring_regex(lines, f"^(?:(?:{pattern})\n)*(?:{pattern})$")[0].as_py()


def among(texts: Collection[str]) -> Test:
    return _among(frozenset(texts))


@lru_cache(maxsize=64)  # most columns ask about the same markers
def _among(texts: frozenset[str]) -> Test:
    lengths = {len(text.encode(errors="replace")) for text in texts}
    options = pc.SetLookupOptions(pa.array(list(texts), pa.string()))

    def test(array: Any) -> Any:
        if len(array) > _FEW_CELLS and array.type == pa.string():  # lengths mostly spare hashing every cell
            own = np.diff(np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset))
            if lengths == {0} and not array.null_count:
                return pa.array(own == 0)
            if not lengths or own.min() > max(lengths):
                return pa.array(np.zeros(len(array), bool))
        return pc.is_in(array, options=options)

    return test


def without(array: pa.Array, markers: Collection[str]) -> Any:
    """With nulls in place of these texts."""
    is_marker = among(markers)(array)
    return pc.if_else(is_marker, None, array) if is_marker.true_count else array


def cleaned(array: pa.Array, markers: Collection[str]) -> Any:
    return without(pc.utf8_trim_whitespace(array), markers)


class Texts:
    """Unless a method says `raw`, it is about the cells stripped, and without those that mean a missing value."""

    def __init__(self, raw: Callable[[], Iterator[Any]], markers: Collection[str]) -> None:
        self.raw, self.markers = raw, markers
        self.is_bare = False  # known to need no stripping, and to have no marker
        self._all: dict[str, bool] = {}

    def __iter__(self) -> Iterator[Any]:
        return self.raw() if self.is_bare else (cleaned(array, self.markers) for array in self.raw())

    @cached_property
    def first(self) -> str | None:
        for array in self.raw():
            if len(array) and (text := (array[0].as_py() or "").strip()) not in self.markers:
                return text
            if len(present := cleaned(array, self.markers).drop_null()):
                return present[0].as_py()
        return None

    def all(self, pattern: str) -> bool:
        """The pattern must fit no text with spaces around it."""
        if pattern not in self._all:
            self._all[pattern] = self.first is None or bool(re.fullmatch(pattern, self.first)) and self._fit(pattern)
        return self._all[pattern]

    def _fit(self, pattern: str) -> bool:
        # Most columns are clean, so only the cells that do not fit as they are get cleaned.
        is_bare = not any(re.fullmatch(pattern, marker) for marker in self.markers)
        for array in self.raw():
            if not _all_fit(array, pattern) and (is_odd := fits_not(pattern)(array)).true_count:
                is_bare = False
                if fits_not(pattern)(cleaned(array.filter(is_odd).unique(), self.markers)).true_count:
                    return False
        self.is_bare |= is_bare
        return True

    def find(self, test: Test, most: int = 1, raw: bool = False) -> dict[str, int]:
        """The first different texts that pass the test, each with its first row."""
        found: dict[str, int] = {}
        start = 0
        for array in self.raw() if raw else self:
            passes = test(array)
            if passes.true_count:
                rows = np.flatnonzero(as_mask(passes))
                encoded = array.take(rows).dictionary_encode()
                firsts = rows[np.unique(encoded.indices.to_numpy(), return_index=True)[1]]
                for text, row in zip(encoded.dictionary[:most].to_pylist(), firsts.tolist(), strict=False):
                    found.setdefault(text, start + row)
                    if len(found) == most:
                        return found
            start += len(array)
        return found

    def any(self, pattern: str) -> bool:
        return bool(self.first and (re.fullmatch(pattern, self.first) or self.find(fits(pattern))))

    def tally(self, test: Test, most: int) -> tuple[Counter[str], int]:
        """The rows of each text that passes the test, and the count of the other cells. Empty past `most` texts."""
        passing, others = Counter[str](), 0
        for array in self:
            if len(array) > _FEW_CELLS and test(array[:_FEW_CELLS].unique()).true_count > most:
                return Counter(), 0
            counted = pc.value_counts(array.drop_null())
            chosen = counted.filter(test(counted.field("values")))
            texts, rows = (part.to_pylist() for part in chosen[: most + 1].flatten())
            passing.update(dict(zip(texts, rows, strict=True)))
            if len(passing) > most:
                return Counter(), 0
            others += len(array) - array.null_count - sum(rows)
        return passing, others

    def values(self) -> Iterator[str]:
        """Each at least once."""
        return (text for array in self for text in array.drop_null().unique().to_pylist())
