"""A SCHEMA file, ours or hand-made, to fields."""

import hashlib
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.csv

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

_Rows = tuple[list[str], Iterable[Sequence[str | None]]]  # the headings that a file has, and its cells under them


def is_schema_name(path: str) -> bool:
    return bool(_NAME.fullmatch(path))


def read_schema(store: Store, path: str, is_built: bool, sha256: str | None) -> dict[str, list[Field]]:
    """Fields by container. A hand-made file has one container, with an empty name. `sha256` is its recorded one."""
    names, rows = _rows(store, path, is_built, sha256)
    fields = defaultdict(list)
    for cells in rows:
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


def _rows(store: Store, path: str, is_built: bool, sha256: str | None) -> _Rows:
    if is_built and hashlib.sha256(content := store.read_metadata(path)).hexdigest() == sha256:
        with suppress(pa.ArrowInvalid, KeyError):  # the digest may have been edited too
            return _rows_as_built(content)
    return _rows_as_saved(store, path, is_built)


def _rows_as_built(content: bytes) -> _Rows:
    """Our own bytes leave nothing to find out, so the first record of `load` need not wait for that."""
    table = pyarrow.csv.read_csv(
        io.BytesIO(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_HEADINGS, pa.string())),
    )
    names = [name for name in _HEADINGS if name in table.column_names]
    return names, zip(*(table[name].to_pylist() for name in names), strict=True)


def _rows_as_saved(store: Store, path: str, is_built: bool) -> _Rows:
    options = {"columns": {name: {"type": "text"} for name in _HEADINGS}} | ({"header_row": 1} if is_built else {})
    table = read_table(store.open, [path], replace(Reading.from_json(options), guesses=False))
    names = [name for name in _HEADINGS if name in table.flat]
    return names, table.tuples(names)


def _channels(text: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads(text))) if text.startswith("[") else ()
    except (ValueError, RecursionError):
        return ()


def _shape(text: str) -> tuple[str, ...] | None:
    match = _SHAPE.fullmatch(text.strip())
    return tuple(re.findall(r"[\w*]+", match[1] or "")) if match else None
