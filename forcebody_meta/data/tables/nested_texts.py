"""The texts of a column at any depth, each with the row that it stands in."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .columns import is_list


def has_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return has_text(kind.value_type)
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    return is_text or any(has_text(kind.field(n).type) for n in range(kind.num_fields))


def texts_in(array: pa.Array, rows: np.ndarray) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """`rows` has the number of each element of `array`."""
    if not has_text(array.type):
        return
    if isinstance(array, pa.MapArray):
        entry = pa.struct([array.type.key_field, array.type.item_field])
        yield from texts_in(array.cast(pa.list_(entry)), rows)
    elif isinstance(array, pa.StructArray):
        for part in array.flatten():
            yield from texts_in(part, rows)
    elif is_list(array.type):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        yield from texts_in(pc.list_flatten(array), np.repeat(rows, lengths))
    else:
        yield array.cast(pa.large_string()), rows
