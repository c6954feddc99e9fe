"""Fields whose values need no Python: a table's column, or a part of one, that has the declared type already."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.field_sources import JSON_PATH
from forcebody_meta.core.model import Field
from forcebody_meta.data.tables.columns import changed, column_of, is_list
from forcebody_meta.data.tables.table import Table

from .derived import Derived, taken
from .json_paths import Segment, parse_path

_SERVES = {"image": ("binary",), "date": ("date", "datetime"), "text": ("text", "binary")}


def as_stored(table: Table, column: str, field: Field) -> Derived | None:
    """None if the values must be transformed or cast one by one."""
    steps = field.source.transforms if field.source else ()
    if any(step.kind != JSON_PATH for step in steps):
        return None
    keys = [key for step in steps for key in parse_path(step.argument)]
    empty = pa.nulls(0, table.schema.field(column).type)
    for key in keys:
        if not _has_part(empty.type, key):
            return None
        empty = _part(key, empty)
    stored = column_of(column, empty.type)
    if stored.depth < field.depth or (field.dtype and stored.type not in _SERVES.get(field.dtype, (field.dtype,))):
        return None
    if not keys:
        return taken(table, column)

    def compute(_: int, batch: pa.RecordBatch) -> pa.Array:
        array = batch.column(column)
        for key in keys:
            array = _part(key, array)
        return array

    return Derived(empty.type, compute, (column,))


def _has_part(kind: pa.DataType, key: Segment) -> bool:
    while is_list(kind):
        kind = kind.field(0).type
    return type(key) is str and pa.types.is_struct(kind) and kind.get_field_index(key) >= 0


def _part(key: Segment, array: pa.Array) -> pa.Array:
    return changed(array, partial(_of_struct, str(key)))


def _of_struct(key: str, array: pa.Array) -> pa.Array | None:
    return pc.struct_field(array, [key]) if pa.types.is_struct(array.type) else None
