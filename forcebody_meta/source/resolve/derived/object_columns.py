"""Annotations as Arrow columns. Whatever their files' own keys hold is kept."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.data.tables.columns import column_of
from forcebody_meta.formats.annotations.records import BOX, CATEGORY, POLYGONS, Item

_TYPES = {BOX: pa.list_(pa.float64()), CATEGORY: pa.string(), POLYGONS: pa.list_(pa.list_(pa.float64()))}


def objects_array(images: list[list[Item] | None]) -> pa.Array:
    """A struct of lists with an item for each object, as the Hub has it. Null for an image that was not annotated."""
    items = [item for objects in images for item in objects or ()]
    offsets = pa.array(np.cumsum([0, *(len(objects or ()) for objects in images)]), pa.int32())
    parts = {}
    for key in dict.fromkeys([BOX, CATEGORY, *(key for item in items for key in item)]):
        values = [item.get(key) for item in items]
        flat = pa.array(values, _TYPES[key]) if key in _TYPES else plain_array(values)
        parts[key] = pa.ListArray.from_arrays(offsets, flat)
    is_unknown = pa.array([objects is None for objects in images], pa.bool_())
    return pa.StructArray.from_arrays(list(parts.values()), list(parts), mask=is_unknown)


def plain_array(values: list[Any]) -> pa.Array:
    """Mappings, and values of mixed types, become JSON text."""
    try:
        array = pa.array(values)
        if column_of("", array.type).type != "struct" and "null" not in str(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    return pa.array(texts, pa.string())
