"""Annotations as Arrow columns. Whatever their files' own keys hold is kept."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.data.tables.columns import column_of, is_list
from forcebody_meta.formats.annotations.records import BOX, CATEGORY, DECIMALS, KEYPOINTS, POLYGONS, Item

_TYPES = {BOX: pa.list_(pa.float64()), CATEGORY: pa.string(), POLYGONS: pa.list_(pa.list_(pa.float64()))}
_NUMBERS_OF_A_POINT = {BOX: 2, POLYGONS: 2, KEYPOINTS: 3}


def objects_array(images: list[list[Item] | None], sizes: np.ndarray | None = None) -> pa.Array:
    """A struct of lists with an item for each object, as the Hub has it. Null for an image that was not annotated.

    With `sizes`, the width and height of each image, coordinates are shares of those, and become pixels.
    """
    items = [item for objects in images for item in objects or ()]
    counts = [len(objects or ()) for objects in images]
    offsets = pa.array(np.cumsum([0, *counts]), pa.int32())
    parts = {}
    for key in dict.fromkeys([BOX, CATEGORY, *(key for item in items for key in item)]):
        values = [item.get(key) for item in items]
        flat = pa.array(values, _TYPES[key]) if key in _TYPES else plain_array(values)
        if sizes is not None and key in _NUMBERS_OF_A_POINT:
            flat = _in_pixels(flat, np.repeat(sizes, counts, axis=0), _NUMBERS_OF_A_POINT[key])
        parts[key] = pa.ListArray.from_arrays(offsets, flat)
    is_unknown = pa.array([objects is None for objects in images], pa.bool_())
    return pa.StructArray.from_arrays(list(parts.values()), list(parts), mask=is_unknown)


def _in_pixels(lists: Any, sizes: np.ndarray, step: int) -> pa.Array:
    """`sizes` has an entry for each list. Of each `step` numbers in an innermost list, the first two are x and y."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    offsets, inner = np.concatenate([[0], np.cumsum(lengths)]), lists.flatten()
    sizes = np.repeat(sizes, lengths, axis=0)
    if is_list(inner.type):
        values = _in_pixels(inner, sizes, step)
    else:
        axes = (np.arange(len(inner)) - np.repeat(offsets[:-1], lengths)) % step
        values = pa.array((inner.to_numpy() * np.choose(axes, [sizes[:, 0], sizes[:, 1], 1.0])).round(DECIMALS))
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values, mask=lists.is_null())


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
