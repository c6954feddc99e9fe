"""JSON lists of objects, and JSON Lines."""

import json
import re
from typing import Any

from .. import limits
from ..findings import Finding, Unreadable
from ..model import Json
from .decoding import to_utf8, unpack
from .grid import Grid
from .table import Cells

_SPACE = re.compile(r"\s*")
_LIST_GAP = re.compile(r"\s*(?:,\s*|(?=\]))")


def read_json_records(path: str, content: bytes, options: Json) -> Grid:
    content, _, findings = to_utf8(path, unpack(path, content)[0], options.get("encoding"))
    records, lines = _records(path, content.decode())
    names = list(dict.fromkeys(name for record in records for name in record))
    if not names:
        raise Unreadable(Finding("unreadable-table", "It holds no records.", path))
    if len(names) > limits.TABLE_COLUMNS or len(names) * len(records) > limits.expansion(len(content)) // 4:
        raise Unreadable(Finding("limit-exceeded", f"Its records have {len(names):,} different keys.", path))
    grid = Grid(names, [], lines.__getitem__, findings, ["it is JSON"])
    for name in names:
        values = [record.get(name) for record in records]
        if all(isinstance(value, str | list | dict | None) for value in values):
            grid.strings.add(name)
        grid.columns.append(Cells.of(map(_as_text, values)))
    return grid


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key `{next(key for key in keys if keys.count(key) > 1)}` occurs twice")
    return record


def _records(path: str, text: str) -> tuple[list[Json], list[int]]:
    """Takes either layout under either extension, and keeps each record's line."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys)
    is_list = text.lstrip().startswith("[")
    at = _past(_SPACE, text, text.index("[") + 1 if is_list else 0)
    records, lines, line, counted_to = [], [], 1, 0
    try:
        while not (text.startswith("]", at) if is_list else at == len(text)):
            line += text.count("\n", counted_to, at)
            counted_to = at
            record, at = decoder.raw_decode(text, at)
            if not isinstance(record, dict):
                raise ValueError("a record must be an object, {...}")
            records.append(record)
            lines.append(line)
            at = _past(_LIST_GAP if is_list else _SPACE, text, at)
        if is_list and text[at + 1 :].strip():
            raise ValueError("text follows the end of the list")
    except (ValueError, RecursionError) as error:
        message = f"It is no JSON table: {getattr(error, 'msg', error)}."
        fix = "Write one object a line, or one list of objects, without comments, fences or trailing commas."
        raise Unreadable(Finding("unreadable-table", message, path, getattr(error, "lineno", line), fix=fix)) from None
    return records, lines


def _past(gap: re.Pattern[str], text: str, at: int) -> int:
    match = gap.match(text, at)
    if not match:
        raise ValueError("a comma or the closing bracket is missing")
    return match.end()
