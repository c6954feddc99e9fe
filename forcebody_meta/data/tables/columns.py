"""Our names for Arrow's types, and a walk over nested values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_KINDS = {
    "integer": pa.types.is_integer,
    "float": pa.types.is_floating,
    "boolean": pa.types.is_boolean,
    "date": pa.types.is_date,
    "datetime": pa.types.is_timestamp,
    "time": pa.types.is_time,
    "duration": pa.types.is_duration,
    "decimal": pa.types.is_decimal,
    "struct": pa.types.is_struct,
    "map": pa.types.is_map,
    "binary": lambda kind: "binary" in str(kind),
}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_PLAINER = {
    pa.string_view(): pa.string(),
    pa.binary_view(): pa.binary(),
    pa.null(): pa.string(),
    pa.float16(): pa.float32(),
}

Change = Callable[[Any], Any]  # gives another array, or None to leave this one to the walk


@dataclass(frozen=True)
class Column:
    """A column, or a part of a struct."""

    name: str  # dotted, for a part
    type: str  # of the items, where they lie in lists
    depth: int = 0  # of those lists
    has_missing: bool = True
    parts: tuple["Column", ...] = ()
    key: str = ""  # of a part, in its struct

    @property
    def is_flat(self) -> bool:
        """Whether each value is one that can be compared, counted and shown."""
        return not self.depth and self.type not in ("binary", "struct", "map")

    def descendants(self) -> Iterator["Column"]:
        for part in self.parts:
            yield part
            yield from part.descendants()

    def way_to(self, name: str) -> list["Column"]:
        """Itself and its parts down to the one of that name. Empty if there is none."""
        below = next(filter(None, (part.way_to(name) for part in self.parts)), [])
        return [self] if self.name == name else [self, *below] if below else []


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS) and not pa.types.is_map(kind)


def is_list_view(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListViewType | pa.LargeListViewType)


def types_within(kind: Any) -> Iterator[Any]:
    for at in range(kind.num_fields):
        yield kind.field(at).type
        yield from types_within(kind.field(at).type)


def column_of(name: str, kind: Any, has_missing: bool = True, key: str = "") -> Column:
    depth = 0
    while is_list(kind):
        kind, depth = kind.value_type, depth + 1
    type_name = next((word for word, test in _KINDS.items() if test(kind)), "text")
    parts = [column_of(f"{name}.{f.name}", f.type, True, f.name) for f in kind] if type_name == "struct" else []
    return Column(name=name, type=type_name, depth=depth, has_missing=has_missing, parts=tuple(parts), key=key)


def changed(array: Any, change: Change) -> Any:
    """The array with `change` applied wherever it answers, at any depth. The rest keeps its type."""
    if (result := change(array)) is not None:
        return result
    if pa.types.is_struct(array.type):
        parts = [changed(part, change) for part in array.flatten()]
        if [part.type for part in parts] != [field.type for field in array.type]:
            return pa.StructArray.from_arrays(parts, [field.name for field in array.type], mask=array.is_null())
    elif pa.types.is_map(array.type):
        pairs = as_pairs(array)
        if (new := changed(pairs, change)).type != pairs.type:
            return pa.MapArray.from_arrays(new.offsets, *new.values.flatten(), mask=array.is_null())
    elif is_list(array.type) and (items := changed(array.flatten(), change)).type != array.type.value_type:
        return _list_like(array, items)
    return array


def _list_like(array: pa.Array, items: Any) -> Any:
    lengths = pc.list_value_length(array).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), items, mask=array.is_null())  # type: ignore[call-overload]


def as_pairs(array: pa.Array) -> Any:
    """A map as a list of structs of `key` and `value`."""
    return array.cast(pa.list_(pa.struct({"key": array.type.key_type, "value": array.type.item_type})))


def changed_type(kind: Any, change: Change) -> Any:
    return changed(pa.nulls(0, kind), change).type


def leaves(array: pa.Array) -> list[Any]:
    """The innermost arrays."""
    arrays: list[Any] = []
    changed(array, lambda part: None if pa.types.is_nested(part.type) else arrays.append(part))
    return arrays


def plainer(array: Any) -> Any:
    """A Change to the same values in the types that Arrow's kernels take."""
    if isinstance(array.type, pa.BaseExtensionType):
        return changed(array.storage, plainer)
    if pa.types.is_dictionary(array.type):
        return changed(array.dictionary, plainer).take(array.indices)
    if is_list_view(array.type):
        return _list_like(array, changed(array.flatten(), plainer))
    if pa.types.is_decimal(array.type) and array.type.bit_width < 128:
        return array.cast(pa.decimal128(array.type.precision, array.type.scale))
    return array.cast(_PLAINER[array.type]) if array.type in _PLAINER else None


def missing_in(array: pa.Array) -> pa.BooleanArray:
    """NaN is a missing value too."""
    return pc.is_null(array, nan_is_null=True)


def as_mask(array: pa.Array) -> np.ndarray:
    """Booleans, with false for a missing one."""
    return (array.fill_null(False) if array.null_count else array).to_numpy(zero_copy_only=False)


def by_value(apply: Callable[[Any], Any], kind: Any) -> Callable[[Any], Any]:
    """Makes a kernel of a Python function, which is called once for each different value that is not missing."""

    def kernel(array: pa.Array) -> Any:
        encoded = pc.dictionary_encode(array)
        return pa.array(list(map(apply, encoded.dictionary.to_pylist())), kind).take(encoded.indices)

    return kernel
