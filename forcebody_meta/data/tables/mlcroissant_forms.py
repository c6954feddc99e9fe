"""The form in which mlcroissant, which reads Parquet through pandas, gives a column's values exactly."""

import base64
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .columns import Column, as_pairs, changed, column_of, leaves
from .conversion import EXACT_AS_FLOAT
from .table import Table


def is_rounded_by_pandas(array: pa.Array) -> bool:
    """Whether it has integers that a float cannot hold. pandas makes floats of those that stand beside a blank."""
    for leaf in (leaf for leaf in leaves(array) if leaf.type in (pa.int64(), pa.uint64())):
        if any(abs(end or 0) > EXACT_AS_FLOAT for end in pc.min_max(leaf).as_py().values()):
            return True
    return False


def loadable(column: Column, lists_above: int = 0) -> Column | None:
    """Without the parts that mlcroissant cannot reach: it follows a key through one list, and not through two."""
    if column.type != "struct":
        return column
    lists = lists_above + column.depth
    named = [part for part in column.parts if lists < 2 and part.key not in ("", "*") and "\\" not in part.key]
    parts = tuple(filter(None, (loadable(part, lists) for part in named)))
    return replace(column, parts=parts) if parts else None


def for_mlcroissant(array: pa.Array, is_rounded: bool) -> Any:
    """What it cannot cast becomes exact text, and a map becomes a list of `key` and `value`."""

    def change(part: Any) -> Any:
        kind = part.type
        if pa.types.is_map(kind):
            return changed(as_pairs(part), change)
        if pa.types.is_duration(kind):
            return pc.binary_join_element_wise(part.cast(pa.int64()).cast(pa.string()), kind.unit, " ")
        if pa.types.is_fixed_size_binary(kind) and part is not array:  # pandas takes no list of these
            return part.cast(pa.binary())
        is_large = is_rounded and part is not array and kind in (pa.int64(), pa.uint64())
        return part.cast(pa.string()) if is_large or pa.types.is_decimal(kind) or kind == pa.time64("ns") else None

    result = changed(array, change)
    return result if loadable(column_of("", result.type)) else as_json_text(result)


def as_json_text(array: pa.Array) -> Any:
    def spell(value: Any) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)

    texts = (None if v is None else json.dumps(v, ensure_ascii=False, default=spell) for v in array.to_pylist())
    return pa.array(list(texts), pa.string())


def mlcroissant_table(table: Table) -> Table:
    """The table as its twin holds it, and as Croissant describes it."""
    return _converted(table, "mlcroissant", lambda name, array: for_mlcroissant(array, name in table.rounded))


def without_maps(table: Table) -> Table:
    """`datasets` has no type for a map, so each becomes a list of `key` and `value`. The same table if it has none."""
    return _converted(table, "pairs", lambda _, array: changed(array, _map_as_pairs))


def _map_as_pairs(part: Any) -> Any:
    return changed(as_pairs(part), _map_as_pairs) if pa.types.is_map(part.type) else None


def _converted(table: Table, form: str, convert: Callable[[str, Any], Any]) -> Table:
    kinds = {f.name: convert(f.name, pa.nulls(0, f.type)).type for f in table.schema}
    differing = {f.name for f in table.schema if kinds[f.name] != f.type}
    if not differing:
        return table

    def read(*arguments: Any) -> Iterator[tuple[int, Any]]:
        for start, batch in table.read(*arguments):
            for index, name in enumerate(batch.schema.names):
                if name in differing:
                    batch = batch.set_column(index, name, convert(name, batch.column(index)))
            yield start, batch

    return replace(table, schema=pa.schema(kinds), read=read, answers=table.answers.derived(form), stored=None)


def cast_for_mlcroissant(table: Table) -> list[str]:
    """The columns that only a twin can give to mlcroissant."""
    return [
        f.name for f, theirs in zip(table.schema, mlcroissant_table(table).schema, strict=True) if f.type != theirs.type
    ]
