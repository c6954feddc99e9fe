"""A SCHEMA file, ours or hand-made, to fields."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from forcebody_meta.core.model import FIELD_TEXTS, Field, parse_rate
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.storage.base import Store

_NAME = re.compile(r"schema[^/]*\.csv", re.I)
_HEADINGS = [
    "container",
    "field",
    "name",
    "key",
    "dtype",
    "shape",
    *FIELD_TEXTS,
    "rate",
    "presence",
    "status",
    "channels",
    "role",
    "role_status",
]
_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)|str")
_SHAPE = re.compile(r"[\[(]([\w*, ]*)[\])]|scalar")


def is_schema_name(path: str) -> bool:
    return bool(_NAME.fullmatch(path))


def read_schema(store: Store, path: str, is_built: bool) -> dict[str, list[Field]]:
    """Fields by container. A hand-made file has one container, with an empty name."""
    options = {"columns": {name: {"type": "text"} for name in _HEADINGS}} | ({"header_row": 1} if is_built else {})
    table = read_table(store.open, [path], replace(Reading.from_json(options), guesses=False))
    names = [name for name in _HEADINGS if name in table.flat]
    fields = defaultdict(list)
    for cells in table.tuples(names):
        row: dict[str, Any] = defaultdict(
            str, {n: (c or "").removeprefix("'" if is_built else "") for n, c in zip(names, cells, strict=True)}
        )
        name = row["field"] or row["name"] or row["key"]
        if name and (is_built or "shape" in names):
            fields[row["container"] if is_built else ""].append(
                Field(
                    name,
                    row["dtype"] if is_built or _DTYPE.fullmatch(row["dtype"]) else "",
                    _shape(row["shape"]),
                    **{key: row[key] for key in FIELD_TEXTS},
                    role=row["role"] if is_built else "",
                    is_role_inferred=row["role_status"] == "inferred",
                    optional=row["presence"] == "optional",
                    verified=row["status"] != "unverified",
                    rate=parse_rate(row["rate"]),
                    channels=_channels(row["channels"]),
                )
            )
    return dict(fields)


def _channels(text: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads(text))) if text.startswith("[") else ()
    except (ValueError, RecursionError):
        return ()


def _shape(text: str) -> tuple[str, ...] | None:
    match = _SHAPE.fullmatch(text.strip())
    return tuple(re.findall(r"[\w*]+", match[1] or "")) if match else None
