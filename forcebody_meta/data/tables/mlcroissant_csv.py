"""Predicts where mlcroissant, which calls a bare `pandas.read_csv`, would alter a column.

A prediction keeps `build` quick and its bytes independent of the pandas version. `check` runs the real thing.
"""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.text import shown

from . import dates, numbers
from .conversion import Conversion
from .texts import Texts, among, fits_not, without

PANDAS_MISSING = frozenset(
    ["", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>"]
    + ["N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"]
)
_LIKELY_WITNESSES = 16  # the first cells, among which a column of words mostly has one
_LONGEST_PLAIN_FLOAT = 24  # as long as Python ever prints one


def text_trouble(texts: Texts, conversion: Conversion, width: int) -> str | None:
    """Why pandas would not give this column of text as we do, if so."""

    def differs(raw: Any) -> Any:
        ours, theirs = conversion.values(raw), without(raw, PANDAS_MISSING)
        return pc.or_(pc.xor(ours.is_null(), theirs.is_null()), pc.not_equal(ours, theirs).fill_null(False))

    is_missing_to_one = among(PANDAS_MISSING.symmetric_difference(conversion.markers))
    for text in texts.find(differs if conversion.trims else is_missing_to_one, raw=True):
        return f"holds {shown(text)}, which it would read differently"
    # pandas settles a column's type anew for each block of rows, so one block without a word is enough.
    for block in _blocks(texts, width):
        if (example := _example_if_wordless(block)) is not None:
            return f"is text, but it would turn {shown(example)} into a number or a truth value"
    return None


def _blocks(texts: Texts, width: int) -> Iterator[list[Any]]:
    rows = 1
    while rows * 2 < 2**20 // width:
        rows *= 2
    block: list[Any] = []
    room = rows
    for array in texts.raw():
        while len(array) >= room:
            yield [*block, array[:room]]
            array, block, room = array[room:], [], rows
        block, room = [*block, _witness(array)], room - len(array)
    yield block


def _witness(array: Any) -> Any:
    """A word alone settles its block, so the rest need not be kept, as a slice would keep it."""
    word = next(filter(_is_word, filter(None, array[:_LIKELY_WITNESSES].to_pylist())), None)
    return array if word is None else pa.array([word], array.type)


def _is_word(text: str) -> bool:
    return text not in PANDAS_MISSING and not re.fullmatch(numbers.PANDAS_CONVERTS, text)


def _example_if_wordless(block: list[Any]) -> str | None:
    example = None
    for array in block:
        present = without(_witness(array), PANDAS_MISSING).drop_null()
        if len(present) and _is_word(present[0].as_py()):
            return None
        others = present.filter(fits_not(numbers.PANDAS_CONVERTS)(present))
        if any(_is_word(text.as_py()) for text in others):
            return None
        example = example or (present[0].as_py() if len(present) else None)
    return example


def is_read_alike(texts: Texts, conversion: Conversion, is_rounded: bool) -> bool:
    """Whether pandas reads the cells of a typed column as the values that we gave them."""

    def is_odd_to_pandas(raw: Any) -> Any:
        is_odd_marker = among(set(texts.markers) - PANDAS_MISSING)(raw)
        return pc.or_(is_odd_marker, pc.not_equal(raw, pc.utf8_trim_whitespace(raw)))

    if not texts.is_bare and texts.find(is_odd_to_pandas, raw=True):
        return False
    if conversion.kind == "boolean":
        return texts.all("true|false|True|False|TRUE|FALSE") or texts.all("[01]")
    if conversion.states:
        return any(map(texts.all, dates.ISO.values()))
    if conversion.kind == "integer":
        return texts.all(numbers.INTEGER) and not is_rounded
    is_as_python = texts.all(numbers.FLOAT) and not (conversion.mark == "," and texts.any(r".*\..*"))
    return is_as_python and not texts.find(lambda array: pc.greater(pc.binary_length(array), _LONGEST_PLAIN_FLOAT))
