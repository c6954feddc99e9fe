"""Lines of measurements in `derive.lines`, such as the features beside a file of labels. Each becomes a list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa


def as_vectors(lines: Sequence[Any]) -> pa.Array | None:
    """None unless all have equally many numbers, with a fraction among them. Whole numbers may be ids of tokens."""
    if not lines or None in lines or len(lines[0].split()) < 2 or not any("." in line for line in lines):
        return None
    try:
        numbers = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        return None
    if len(numbers) < len(lines):  # it passes over blank lines
        return None
    offsets: Any = pa.array(np.arange(0, numbers.size + 1, numbers.shape[1], dtype=np.int32))
    return pa.ListArray.from_arrays(offsets, pa.array(numbers.ravel()))
