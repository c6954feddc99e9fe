"""JSON Lines, and JSON whose records are one list, a list under a key, the whole file, or a shape of pandas'."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import WHOLE_FILE, Reading
from forcebody_meta.core.text import claim, listing, suggest
from forcebody_meta.core.vocabulary import split_role

from .cells import cells_of
from .grid import Batch, Grid, with_declared_case
from .json_cursor import Cursor, TooLong
from .json_orients import Record, as_record, keyed_records, records_of
from .json_outline import SPLIT_COLUMN, SPLITS, outline, tables_in
from .json_shapes import Shape
from .questions import yaml_text
from .text_stream import BLOCK_BYTES, Decoding, too_long, unpacked_blocks

Run = tuple[list[Any], list[int]]  # some records, and the line of each

_RUN_RECORDS = 1000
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


def tables(path: str, file: BinaryIO, encoding: str | None = None) -> list[dict[str, str]]:
    """A file that is one object, and holds no table, is one record."""
    with json_cursor(file, Decoding(path, encoding, may_ask=True)) as cursor:
        if cursor.peek() != "{" or not re.search(r"\.json(\.\w+)?$", path, re.I):
            return [{}]
        root = outline(cursor)
        return [{}] if cursor.peek() else tables_in(root) or [{"records": WHOLE_FILE}]


def _with_its_table(file: BinaryIO, grid: Grid, reading: Reading) -> Reading:
    """Of several files, each is one record unless the source says otherwise."""
    if not reading.guesses or not grid.is_alone or reading.records or reading.orient:
        return reading
    first, *others = found = tables(grid.path, file, reading.encoding)
    keys: dict[str, Any] = first
    if others:
        answers = {f"{key}: {yaml_text(value)}": "to read those" for table in found for key, value in table.items()}
        answers['records: "."'] = "to read the whole file as one record"
        grid.ask("It has several lists of records. Each needs an entry under `tables`.", None, answers, reading)
        grid.settled |= keys
    elif keys and keys.get("records") != WHOLE_FILE:
        [(key, value)] = keys.items()
        grid.settle(f"Its records are read as with `{key}: {yaml_text(value)}`.", None, 'records: "."', **keys)
    return replace(reading, **keys)


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    reading = _with_its_table(file, grid, reading)
    decoding, names = Decoding(grid.path, reading.encoding, may_ask=reading.guesses), _Names(grid, reading)
    most_cells = limits.expansion(file.seek(0, 2)) // 4
    grid.quirks.append("it is JSON")
    rows = 0
    with json_cursor(file, decoding) as cursor:
        for records, lines in _grouped(cursor, _runs(cursor, grid, reading)):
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
    grid.settled |= decoding.settled


class _Names:
    """The column that each key has been given so far."""

    def __init__(self, grid: Grid, reading: Reading) -> None:
        self.grid, self.reading = grid, reading
        self.by_key: dict[str, str] = {}

    def of(self, keys: dict[str, None]) -> dict[str, str]:
        if new := [key for key in keys if key not in self.by_key]:
            spelt = with_declared_case(self.grid, [*self.by_key.values(), *new], self.reading)
            self.by_key |= zip(new, spelt[len(self.by_key) :], strict=True)
        return self.by_key


def _runs(cursor: Cursor, grid: Grid, reading: Reading) -> Iterator[Run]:
    """Takes lines or a list under either extension."""
    key = "data" if reading.orient == "table" else reading.records
    if key not in (None, WHOLE_FILE):
        seen: list[str] = []
        if not (yield from _under(cursor, str(key), "", seen)):
            message = f"It has no list under `{key}`." + (f" Its keys are {listing(seen)}." if seen else "")
            raise Unreadable(Finding("unreadable-table", message, grid.path, fix=suggest(str(key), seen)))
        grid.passed_over = [] if reading.orient else seen
    elif reading.orient and cursor.peek() != "{":
        raise ValueError(f"`orient: {reading.orient}` needs one object")
    elif reading.orient == SPLITS:
        yield from _of_splits(cursor, grid)
    elif reading.orient == "index":
        yield from _in_runs(keyed_records(cursor))
    elif reading.orient:
        yield from _in_runs((record, 0) for record in records_of(cursor.value(), reading.orient))
    elif cursor.peek() == "[":
        yield from _items(cursor)
    else:
        while cursor.peek():
            yield cursor.run(in_a_list=False)
    if cursor.peek():
        raise ValueError("text follows the end of the list")


def _items(cursor: Cursor) -> Iterator[Run]:
    """A list whose first item is no object has rows without names, or the values of one column."""
    has_objects = None
    for _ in cursor.items():
        items, lines = cursor.run(in_a_list=True)
        has_objects = isinstance(items[0], dict) if has_objects is None else has_objects
        yield (items if has_objects else list(map(as_record, items))), lines


def _of_splits(cursor: Cursor, grid: Grid) -> Iterator[Run]:
    """`{split: [record]}`. The key becomes a column."""
    for key in cursor.entries():
        if split_role(key) and cursor.peek() == "[":
            for items, lines in _items(cursor):
                yield [_in_split(item, key) if isinstance(item, dict) else item for item in items], lines
        else:
            grid.passed_over += [key] if len(grid.passed_over) < limits.TABLE_COLUMNS else []
            cursor.skip()


def _in_split(record: Record, split: str) -> Record:
    own = record.get(SPLIT_COLUMN, split)
    return record | {SPLIT_COLUMN: split} | ({} if own == split else {claim("own_split", set(record)): own})


def _in_runs(numbered: Iterator[tuple[Record, int]]) -> Iterator[Run]:
    while run := list(islice(numbered, _RUN_RECORDS)):
        yield [record for record, _ in run], [line for _, line in run]


def _under(cursor: Cursor, wanted: str, prefix: str, seen: list[str]) -> Generator[Run, None, bool]:
    """The records at a dotted key. Returns whether there is such a key, and adds the others to `seen`."""
    is_found = False
    for key in cursor.entries() if cursor.peek() == "{" else ():
        name = prefix + key
        if name == wanted and cursor.peek() in ("[", "{"):
            is_found = True
            yield from _items(cursor) if cursor.peek() == "[" else _in_runs(keyed_records(cursor))
        elif wanted.startswith(f"{name}.") and cursor.peek() == "{":
            is_found |= yield from _under(cursor, wanted, f"{name}.", seen)
        else:
            seen += [name] if len(seen) < limits.TABLE_COLUMNS else []
            cursor.skip()
    return is_found


def _grouped(cursor: Cursor, runs: Iterator[Run]) -> Iterator[Run]:
    records: list[Record] = []
    lines: list[int] = []
    keys: set[str] = set()
    start = 0
    for values, run_lines in runs:
        if set(map(type, values)) != {dict}:
            raise _NoObject(next(n for value, n in zip(values, run_lines, strict=True) if type(value) is not dict))
        records += values
        lines += run_lines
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
