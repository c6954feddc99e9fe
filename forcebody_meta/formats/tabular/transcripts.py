"""Lines of an id, a space and a text, as LibriSpeech and Kaldi list what is said in each recording."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from forcebody_meta.core.reading import NO_HEADER, Reading

from .grid import Batch, Grid
from .lines import line_blocks


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    lines = chain.from_iterable(line_blocks(file, grid, reading))
    rows = ([*line.split(maxsplit=1), "", ""][:2] for line in lines)
    yield from grid.from_rows(rows, replace(reading, header_row=NO_HEADER, names=reading.names or ("id", "text")))
