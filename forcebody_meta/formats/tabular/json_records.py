"""JSON Lines, and JSON whose records are one list, a list under a key, or the whole file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import WHOLE_FILE, Reading
from forcebody_meta.core.text import listing, suggest

from .cells import cells_of
from .grid import Batch, Grid, respelt
from .json_cursor import Cursor, TooLong
from .json_shapes import Shape
from .text_stream import BLOCK_BYTES, Decoding, too_long, unpacked_blocks

_DEEPEST_LIST = 3  # in keys, when lists of records are looked for
_BATCH_CELLS = 500_000
_SEAM = "\0"
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class _NoObject(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__("a record must be an object, {...}")
        self.line = line


@contextmanager
def json_cursor(file: BinaryIO, decoding: Decoding, keys_are_unique: bool = True) -> Iterator[Cursor]:
    packed = unpacked_blocks(decoding.path, file)
    cursor = Cursor(decoding.utf8(next(packed, b""), packed), keys_are_unique)
    try:
        yield cursor
    except TooLong:
        raise too_long(decoding.path, cursor.line) from None
    except (ValueError, RecursionError) as error:
        fix = "Write one object a line, or one list of objects, without comments, fences or trailing commas."
        line = error.line if isinstance(error, _NoObject) else cursor.line
        finding = Finding("unreadable-table", f"It is no JSON table: {error}.", decoding.path, line, fix=fix)
        raise Unreadable(finding) from None


def record_lists(path: str, file: BinaryIO, reading: Reading) -> dict[str, int]:
    """In a file that is one object: the length of each list of objects, by the `records` key that picks it."""
    found: dict[str, int] = {}

    def look(cursor: Cursor, keys: tuple[str, ...]) -> None:
        if cursor.peek() == "[":
            kinds = [type(cursor.value()) is dict for _ in cursor.items()]
            found.update({".".join(keys): len(kinds)} if kinds and all(kinds) else {})
        elif cursor.peek() == "{" and len(keys) < _DEEPEST_LIST:
            for key in cursor.entries():
                look(cursor, (*keys, key))
        else:
            cursor.skip()

    with json_cursor(file, Decoding(path, reading.encoding)) as cursor:
        if cursor.peek() != "{" or not re.search(r"\.json(\.\w+)?$", path, re.I):
            return {}
        look(cursor, ())
        return {} if cursor.peek() else found


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    decoding, names = Decoding(grid.path, reading.encoding), _Names(grid, reading)
    most_cells = limits.expansion(file.seek(0, 2)) // 4
    grid.quirks.append("it is JSON")
    rows = 0
    with json_cursor(file, decoding) as cursor:
        for records, lines in _grouped(cursor, _before_each_record(cursor, grid.path, reading.records)):
            keys = dict.fromkeys(chain.from_iterable(records))
            rows += len(records)
            width = len(names.of(keys))
            if width > limits.TABLE_COLUMNS or width * rows > max(most_cells, 50 * cursor.position):
                raise Unreadable(Finding("limit-exceeded", f"Its records have {width:,} different keys.", grid.path))
            columns = {
                names.by_key[key]: _cells(grid, names.by_key[key], [record.get(key) for record in records])
                for key in keys
            }
            yield Batch(columns, np.array(lines) if len(set(lines)) == len(lines) else np.zeros(len(lines), int))
    grid.names = list(names.by_key.values())
    grid.findings += decoding.findings
    if not grid.names:
        raise Unreadable(Finding("unreadable-table", "It holds no records.", grid.path))


class _Names:
    """The column that each key has been given so far."""

    def __init__(self, grid: Grid, reading: Reading) -> None:
        self.grid, self.reading = grid, reading
        self.by_key: dict[str, str] = {}

    def of(self, keys: dict[str, None]) -> dict[str, str]:
        if new := [key for key in keys if key not in self.by_key]:
            spelt = respelt(self.grid, [*self.by_key.values(), *new], self.reading)
            self.by_key |= zip(new, spelt[len(self.by_key) :], strict=True)
        return self.by_key


def _before_each_record(cursor: Cursor, path: str, key: str | None) -> Iterator[bool]:
    """Takes either layout under either extension. Each stop says whether it is in a list."""
    if key not in (None, WHOLE_FILE):
        seen: list[str] = []
        if not (yield from _under(cursor, str(key), "", seen)):
            message = f"It has no list under `{key}`." + (f" Its keys are {listing(seen)}." if seen else "")
            raise Unreadable(Finding("unreadable-table", message, path, fix=suggest(str(key), seen)))
    elif cursor.peek() == "[":
        yield from (True for _ in cursor.items())
    else:
        while cursor.peek():
            yield False
    if cursor.peek():
        raise ValueError("text follows the end of the list")


def _under(cursor: Cursor, wanted: str, prefix: str, seen: list[str]) -> Any:
    """Stops before each item of the list at a dotted key. Returns whether there is one."""
    is_found = False
    for key in cursor.entries() if cursor.peek() == "{" else ():
        name = prefix + key
        if name == wanted and cursor.peek() == "[":
            is_found = True
            yield from (True for _ in cursor.items())
        elif wanted.startswith(f"{name}.") and cursor.peek() == "{":
            is_found |= yield from _under(cursor, wanted, f"{name}.", seen)
        else:
            seen += [name] if len(seen) < limits.TABLE_COLUMNS else []
            cursor.skip()
    return is_found


def _grouped(cursor: Cursor, stops: Iterator[bool]) -> Iterator[tuple[list[dict[str, Any]], list[int]]]:
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    keys: set[str] = set()
    start = 0
    for in_a_list in stops:
        values, own_lines = cursor.run(in_a_list)
        if set(map(type, values)) != {dict}:
            line = next(line for value, line in zip(values, own_lines, strict=True) if type(value) is not dict)
            raise _NoObject(line)
        records += values
        lines += own_lines
        keys.update(*values)
        if cursor.position - start > BLOCK_BYTES or len(keys) * len(records) > _BATCH_CELLS:
            yield records, lines
            records, lines, keys, start = [], [], set(), cursor.position
    if records:
        yield records, lines


def _each_as_json(values: list[Any]) -> list[str]:
    """In one call, which is several times as quick as one for each. A text stands between them, to part them again."""
    parted = [_SEAM] * (2 * len(values) - 1)
    parted[::2] = values
    texts = _to_json(parted)[1:-1].split(f", {_to_json(_SEAM)}, ")
    return texts if len(texts) == len(values) else list(map(_to_json, values))


def _cells(grid: Grid, name: str, values: list[Any]) -> pa.Array:
    """Lists and objects wait as JSON until all rows have shown their shape."""
    shape = grid.shapes.setdefault(name, Shape())
    shape.add(values)
    if shape.is_nested and (nested := [value for value in values if type(value) in (list, dict)]):
        spelt = iter(_each_as_json(nested))
        values = [next(spelt) if type(value) in (list, dict) else value for value in values]
    return cells_of(values)
