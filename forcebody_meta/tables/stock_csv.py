"""Predicts where stock mlcroissant, which calls a bare `pandas.read_csv`, would alter a column of text.

A prediction keeps `build` quick and its bytes independent of the pandas version. `check` runs the real thing.
"""

import numpy as np

from ..text import shown
from .numbers import PANDAS_CONVERTS
from .table import Cells

PANDAS_MISSING = frozenset(
    ["", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>"]
    + ["N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"]
)


def text_trouble(raw: Cells, read: Cells, width: int) -> str | None:
    """Why pandas would not give the values that we `read` from the `raw` cells, if so."""
    if read.values != raw.values or not PANDAS_MISSING.isdisjoint(raw.values):
        for text, value in zip(raw.values, read.values, strict=True):
            if value != (None if text in PANDAS_MISSING else text):
                return f"holds {shown(text)}, which it would read differently"
    # pandas settles a column's type anew for each block of rows, so one block without a word is enough.
    block = _block_rows(width)
    for start in range(0, len(raw), block):
        example = _example_if_wordless(raw.values, raw.codes[start : start + block])
        if example is not None:
            return f"is text, but it would turn {shown(example)} into a number or a truth value"
    return None


def _example_if_wordless(values: list[str], codes: np.ndarray) -> str | None:
    example = None
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        text = values[code]
        if text in PANDAS_MISSING:
            continue
        if not PANDAS_CONVERTS.fullmatch(text):
            return None
        example = example or text
    return example


def _block_rows(width: int) -> int:
    rows = 1
    while rows * 2 < 2**20 // width:
        rows *= 2
    return rows
