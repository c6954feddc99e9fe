"""What a few values of a column tell about its role."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.data.tables.columns import Column

from .options import as_text

_SAMPLE_CHARACTERS = 300  # of a cell
_MOST_CLASSES = 200
_PROSE_WORDS = 3  # in a cell, on average
_PHRASE_WORDS, _STOCK_SHARE, _FEWEST_STOCK = 8, 0.015, 8
_SHARE_ASCENDING = 0.7  # of the steps between row numbers
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")


@dataclass
class ColumnSample:
    """Some values of a column."""

    column: Column
    values: list[Any]

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, map(as_text, self.values)))

    @cached_property
    def distinct(self) -> int:
        return len(set(self.texts))

    @cached_property
    def words(self) -> float:
        if self.column.type not in ("text", "struct") or not self.texts:
            return 0
        some = self.texts[:: len(self.texts) // 100 + 1]
        return sum(len(_WORD.findall(text[:_SAMPLE_CHARACTERS])) for text in some) / len(some)

    @property
    def is_varied(self) -> bool:
        return 2 * self.distinct > len(self.texts)

    @property
    def is_prose(self) -> bool:
        return self.words >= _PROSE_WORDS and 4 * self.distinct > len(self.texts)

    @property
    def has_stock_phrases(self) -> bool:
        """Short texts of which some come again and again, as venues and job titles do."""
        commonest = max(Counter(self.texts).values(), default=0)
        return self.words < _PHRASE_WORDS and commonest >= max(_STOCK_SHARE * len(self.texts), _FEWEST_STOCK)

    @property
    def is_flag(self) -> bool:
        return self.column.is_flat and bool(self.texts) and set(self.values) <= {0, 1, None}

    @property
    def is_class(self) -> bool:
        return self.column.is_flat and 0 < self.distinct <= min(_MOST_CLASSES, max(len(self.texts) / 2, 2))

    @property
    def sorts_rows(self) -> bool:
        """Whether some rows share a value and some do not. Else nothing tells it from an id or a constant."""
        return 1 < self.distinct < len(self.texts)


def is_bulky(column: Column) -> bool:
    """Files and arrays of numbers are large, and their values tell nothing of their role."""
    has_files = any(part.type == "binary" for part in (column, *column.descendants()))
    return has_files or (column.type == "float" and column.depth > 0) or (column.type == "integer" and column.depth > 1)


def counts_up(sample: ColumnSample) -> bool:
    """As the row numbers that pandas writes without a name. They start again in each file."""
    numbers = [value for value in sample.values if isinstance(value, int)]
    return len(numbers) > 1 and bool(np.mean(np.diff(numbers) > 0) > _SHARE_ASCENDING)
