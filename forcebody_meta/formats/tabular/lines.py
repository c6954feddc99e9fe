"""Plain text, with a record for each line. As in `datasets`, the column is `text` and a blank line is a record."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.reading import Reading

from .grid import Batch, Grid
from .text_stream import Decoding, too_long, unpacked_blocks

_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also break at form feeds and U+2028
_LINE_FEED = re.compile(r"\r?\n")


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    grid.names, grid.states_types = [reading.names[0] if reading.names else "text"], True
    grid.quirks.append("its records are lines of text")
    first = 1
    for lines in line_blocks(file, grid, reading):
        yield Batch({grid.names[0]: pa.array(lines, pa.string())}, np.arange(first, first + len(lines)))
        first += len(lines)


def line_blocks(file: BinaryIO, grid: Grid, reading: Reading, *, ends_at_return: bool = True) -> Iterator[list[str]]:
    """The lines without their ends, some at a time."""
    decoding, blocks = Decoding(grid.path, reading.encoding), unpacked_blocks(grid.path, file)
    unfinished, count = "", 0
    for block in decoding.utf8(next(blocks, b""), blocks):
        text = unfinished + block.decode()
        held_back = "\r" if text.endswith("\r") else ""  # its line feed may start the next block
        *lines, unfinished = (_LINE_END if ends_at_return else _LINE_FEED).split(text.removesuffix(held_back))
        unfinished += held_back
        count += len(lines)
        if len(unfinished) > limits.ROW_BYTES:
            raise too_long(grid.path, count + 1)
        if lines:
            yield lines
    if unfinished:
        yield [unfinished.removesuffix("\r")]
    grid.findings += decoding.findings
    grid.settled |= decoding.settled
