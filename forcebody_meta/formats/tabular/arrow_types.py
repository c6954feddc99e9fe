"""Which of Arrow's types and values a table may have. Others are refused by name before any kernel sees them."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import Finding, Unreadable

_PLAIN = (
    *(pa.types.is_null, pa.types.is_boolean, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
    *(pa.types.is_date, pa.types.is_time, pa.types.is_timestamp, pa.types.is_duration),
    *(pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.types.is_fixed_size_binary),
    *(pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view),
)
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType, pa.MapType)
_FIX = "Store the column in another type, such as integers or text."


def not_supported(path: str, message: str, fix: str, column: str | None = None) -> Unreadable:
    """An error, as no table can do without one of its files."""
    return Unreadable(Finding("not-supported", message, path, field=column, fix=fix, severity="error"))


def require_known_types(path: str, schema: pa.Schema) -> None:
    for column in schema:
        if not _is_known(column.type):
            message = f"`{column.name}` has the type {column.type}, which is not supported."
            raise not_supported(path, message, _FIX, column.name)


def _is_known(kind: Any) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return _is_known(kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _is_known(kind.value_type)
    if pa.types.is_struct(kind) or isinstance(kind, _LISTS):
        parts = [kind.field(at) for at in range(kind.num_fields)]
        return 0 < len({part.name for part in parts}) == len(parts) and all(_is_known(part.type) for part in parts)
    if pa.types.is_timestamp(kind) and kind.tz:
        return _is_expressible(pa.array([0], kind))
    return any(test(kind) for test in _PLAIN)


def _is_expressible(array: Any) -> bool:
    numbers = array.view(pa.int64() if array.type.bit_width == 64 else pa.int32())
    try:
        pa.array(list(pc.min_max(numbers).as_py().values()), numbers.type).view(array.type).to_pylist()
    except (OverflowError, ValueError, KeyError):  # the last for a time zone
        return False
    return True


def require_expressible(
    path: str, batch: pa.RecordBatch, applies: Callable[[Any], bool] = pa.types.is_temporal
) -> None:
    """Arrow's dates and durations reach further than Python's."""
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        for leaf in (leaf for leaf in _leaves(column) if applies(leaf.type)):
            if not _is_expressible(leaf):
                message = f"`{name}` has a {leaf.type} that Python cannot express, which is not supported."
                raise not_supported(path, message, _FIX, name)


def _leaves(array: Any) -> Iterator[Any]:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(array.storage)
    elif pa.types.is_dictionary(kind):
        yield from _leaves(array.dictionary)
    elif pa.types.is_struct(kind):
        for part in array.flatten():
            yield from _leaves(part)
    elif isinstance(kind, _LISTS):
        yield from _leaves(array.values if pa.types.is_map(kind) else array.flatten())
    else:
        yield array
