"""One column of a batch. Its cells are text that still needs a type, or values of the type that the file states.

A sheet or a JSON file can have both in one column. That is a struct with a child for each type, of which each row
fills at most one.
"""

import datetime
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_CHILD = "cells of "
_ARROW_TYPES: dict[type, pa.DataType] = {
    str: pa.string(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    datetime.date: pa.date32(),
    datetime.datetime: pa.timestamp("us"),
}


def cells_of(values: Sequence[Any]) -> pa.Array:
    """From None and values of the types above. An integer beyond 64 bits becomes text, which keeps its digits."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if len(kinds) <= 1:
            return pa.array(values, _ARROW_TYPES[next(iter(kinds), str)])
        return _mixed(
            [
                pa.array([value if type(value) is kind else None for value in values], arrow_type)
                for kind, arrow_type in _ARROW_TYPES.items()
                if kind in kinds
            ]
        )
    except OverflowError:
        return cells_of([str(v) if type(v) is int and not -(2**63) <= v < 2**63 else v for v in values])


def _mixed(parts: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(parts, [f"{_CHILD}{part.type}" for part in parts])


def parts_of(cells: pa.Array) -> list[pa.Array]:
    """An array for each type, as long as the column, with nulls in the rows of the other types."""
    if isinstance(cells, pa.StructArray) and cells.type.num_fields and cells.type.field(0).name.startswith(_CHILD):
        return list(cells.flatten())
    return [cells]


def is_text(part: pa.Array) -> bool:
    return part.type == pa.string()


def as_text(cells: pa.Array) -> pa.Array:
    """For a column that ends up as text."""
    return first_present([_spelt(part) for part in parts_of(cells)])


def _spelt(part: pa.Array) -> pa.Array:
    if is_text(part) or pa.types.is_integer(part.type) or pa.types.is_boolean(part.type):
        return part.cast(pa.string())
    return pa.array([None if value is None else str(value) for value in part.to_pylist()], pa.string())


def first_present(parts: Sequence[pa.Array]) -> pa.Array:
    return parts[0] if len(parts) == 1 else pc.coalesce(*parts)


def concatenated(columns: Sequence[pa.Array]) -> pa.Array:
    if len({column.type for column in columns}) == 1:
        return pa.concat_arrays(columns)
    by_type = [{part.type: part for part in parts_of(column) if part.null_count < len(part)} for column in columns]
    types = dict.fromkeys(kind for parts in by_type for kind in parts) or [columns[0].type]
    joined = [
        pa.concat_arrays(
            [
                parts[kind] if kind in parts else pa.nulls(len(column), kind)
                for column, parts in zip(columns, by_type, strict=True)
            ]
        )
        for kind in types
    ]
    return joined[0] if len(joined) == 1 else _mixed(joined)


class ShownCell(str):
    """A sheet's typed cell. The search for the header reads it as text, and the column gets its `value`."""

    value: object

    @classmethod
    def of(cls, value: object) -> "ShownCell":
        cell = cls(value)
        cell.value = value
        return cell


def cells_of_row_texts(texts: Sequence[str]) -> pa.Array:
    if ShownCell not in set(map(type, texts)):
        return pa.array(texts, pa.string())
    return cells_of([text.value if isinstance(text, ShownCell) else text or None for text in texts])
