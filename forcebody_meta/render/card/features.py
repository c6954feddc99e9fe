"""A table's columns as the `features` of a card, in the form that `datasets` writes."""

import json
import re
from typing import Any

import pyarrow as pa

from forcebody_meta.core.model import Json
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table

_OF_TEXT = {"integer": "int64", "float": "float64", "boolean": "bool"}
_RENAMED = {"halffloat": "float16", "float": "float32", "double": "float64", "date32[day]": "date32"}
_AS_IN_ARROW = re.compile(r"u?int\d+|bool|(large_)?(string|binary)|(time\w+|duration)\[.*\]|decimal(128|256)\(.*\)")


class _NoFeature(Exception):
    """We know no spelling for it."""


def text_features(table: Table) -> list[Json]:
    """Without these, `datasets` types a CSV by its first rows, and fails where later ones differ."""
    features = []
    for name, column in table.columns.items():
        dtype = _OF_TEXT.get(column.type, "string")
        if queries.present(table, name) < table.rows:  # pandas, which it uses, has no blank in these two
            dtype = {"int64": "float64", "bool": "string"}.get(dtype, dtype)
        features.append({"name": name, "dtype": dtype})
    return features


def parquet_features(schema: Any) -> list[Json]:
    """With the images, audio and labels that `datasets` noted in the files. Empty where it must go by the files."""
    try:
        noted = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        return _named(schema, noted)
    except (_NoFeature, ValueError, AttributeError, TypeError, KeyError):
        return []


def _named(fields: Any, noted: Json) -> list[Json]:
    return [{"name": field.name, **_feature(field.type, noted.get(field.name) or {})} for field in fields]


def _feature(kind: Any, noted: Any) -> Json:
    noted = {"_type": "List", "feature": noted[0]} if isinstance(noted, list) else noted
    settings = {key: value for key, value in noted.items() if key != "_type" and value is not None}
    match noted.get("_type"):
        case "ClassLabel":
            return {"dtype": {"class_label": {"names": {str(n): name for n, name in enumerate(noted["names"])}}}}
        case "Image" | "Audio" as medium:
            unusual = {key: value for key, value in settings.items() if (key, value) != ("decode", True)}
            return {"dtype": {medium.lower(): unusual} if unusual else medium.lower()}
        case None | "Value" | "List" | "LargeList" | "Sequence":
            return _by_type(kind, noted)
    raise _NoFeature


def _by_type(kind: Any, noted: Json) -> Json:
    if pa.types.is_struct(kind) and "_type" not in noted:
        return {"struct": _named(kind, noted)}
    if type(kind) in (pa.ListType, pa.LargeListType, pa.FixedSizeListType):
        item = _feature(kind.value_type, noted.get("feature", {}))
        short = item.get("struct") or (item["dtype"] if isinstance(item.get("dtype"), str) else item)
        length = {"length": kind.list_size} if pa.types.is_fixed_size_list(kind) else {}
        return {"large_list" if pa.types.is_large_list(kind) else "list": short, **length}
    if kind == pa.json_():
        return {"dtype": "json"}
    if str(kind) in _RENAMED or _AS_IN_ARROW.fullmatch(str(kind)):
        return {"dtype": _RENAMED.get(str(kind), str(kind))}
    raise _NoFeature
