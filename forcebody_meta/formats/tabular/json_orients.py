"""Records from the JSON shapes that do not hold an object for each row. They have pandas' names for them."""

import re
from collections.abc import Iterator
from typing import Any

from forcebody_meta.core.text import claim

from .json_cursor import Cursor

Record = dict[str, Any]

VALUE = "value"  # the column of rows that are no objects
_ID = "id"


def keyed_records(cursor: Cursor) -> Iterator[tuple[Record, int]]:
    """`{id: {column: value}}`, with each record's line."""
    name = None
    for key in cursor.entries():
        line, value = cursor.line, cursor.value()
        record = value if isinstance(value, dict) else {VALUE: value}
        name = name or (claim("key", set(record)) if _ID in record else _ID)
        if name in record:
            raise ValueError(f"`{key}` has its own `{name}`, which the first record lacks")
        yield {name: _id(key)} | record, line


def records_of(whole: Any, orient: str) -> Iterator[Record]:
    """For the orients that store a column after another, and so are read whole."""
    kind = dict if orient == "columns" else list
    parts = {"data": whole.get("data")} if orient == "split" else whole
    if not all(isinstance(part, kind) for part in parts.values()):
        raise ValueError(f"it does not have the shape of `orient: {orient}`")
    if orient == "lists":
        if len(set(map(len, whole.values()))) > 1:
            raise ValueError("its lists differ in length")
        return (dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True))
    if orient == "columns":
        name, ids = claim(_ID, set(whole)), dict.fromkeys(key for column in whole.values() for key in column)
        return ({name: _id(key)} | {header: column.get(key) for header, column in whole.items()} for key in ids)
    return _split_records(whole)


def _split_records(whole: Record) -> Iterator[Record]:
    is_frame = isinstance(whole.get("columns"), list)
    names = [_name(name) for name in whole["columns"]] if is_frame else [_name(whole.get("name") or VALUE)]
    rows = whole["data"] if is_frame else [[value] for value in whole["data"]]
    if len(set(names)) < len(names) or any(not isinstance(row, list) or len(row) != len(names) for row in rows):
        raise ValueError("its `columns` do not give each cell of `data` a name of its own")
    if isinstance(whole.get("index"), list):
        names, rows = [claim(_ID, set(names)), *names], [[i, *row] for i, row in zip(whole["index"], rows, strict=True)]
    return (dict(zip(names, row, strict=True)) for row in rows)


def as_record(item: Any) -> Record:
    """An item of a list that holds no objects."""
    if isinstance(item, list):
        return {f"column_{number}": value for number, value in enumerate(item, 1)}
    return {VALUE: item}


def _name(label: Any) -> str:
    return "_".join(map(str, label)) if isinstance(label, list) else str(label)


def _id(key: str) -> int | str:
    """JSON makes text of every key."""
    return int(key) if re.fullmatch(r"0|[1-9][0-9]{0,17}", key) else key
