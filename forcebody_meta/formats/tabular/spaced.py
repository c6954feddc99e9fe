"""A table whose columns are lined up with runs of spaces, as Fortran and MATLAB's `save -ascii` write it."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from forcebody_meta.core.reading import Reading

from .grid import Batch, Grid
from .lines import line_blocks


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    grid.separator = " "
    grid.quirks.append("its columns are lined up with spaces")
    yield from grid.from_rows(map(str.split, chain.from_iterable(line_blocks(file, grid, reading))), reading)
