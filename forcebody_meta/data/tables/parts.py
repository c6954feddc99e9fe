"""Columns and the parts of their structs, by dotted name, as Python values."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow.compute as pc

from .columns import Column
from .table import Table, sliced


def way_to(table: Table, name: str) -> list[Column]:
    """The column and its parts down to the one of that name. Empty if there is none, or it lies inside a list."""
    if name in table.columns:
        return [table.columns[name]]
    way = next(filter(None, (column.way_to(name) for column in table.columns.values())), [])
    return [] if any(step.depth for step in way[:-1]) else way


def top_names(table: Table, names: Sequence[str]) -> list[str]:
    """The table's own columns that contain these."""
    return list(dict.fromkeys(way[0].name for name in names if (way := way_to(table, name))))


def part_arrays(table: Table, names: Sequence[str]) -> Iterator[list[Any]]:
    """An array for each name, for a few thousand rows at a time."""
    ways = [way_to(table, name) for name in names]
    for batch in sliced(table.batches(top_names(table, names)), len(names)):
        yield [
            pc.struct_field(batch.column(top.name), [part.key for part in parts]) if parts else batch.column(top.name)
            for top, *parts in ways
        ]


def part_values(table: Table, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for arrays in part_arrays(table, names):
        yield from zip(*(array.to_pylist() for array in arrays), strict=True)


def is_embedded_file(column: Column) -> bool:
    return not column.depth and (column.type == "binary" or any(part.key == "bytes" for part in column.parts))
