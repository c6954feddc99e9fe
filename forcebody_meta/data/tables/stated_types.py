"""Cells whose type their file states. They are cast as values, so no decimal mark or date format can change them."""

import base64
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.formats.tabular.cells import as_text, first_present, is_text, parts_of

from . import numbers
from .columns import column_of
from .conversion import EXACT_AS_FLOAT, Conversion

# The types within a family can be cast to each other.
FAMILIES = {"integer": "number", "float": "number", "boolean": "boolean", "date": "time", "datetime": "time"}
_INT64_END = float(2**63)


@dataclass(frozen=True)
class AsStated:
    """In place of a Conversion, for a column of a format that gives Arrow batches."""

    type: pa.DataType


def family_of(arrow_type: pa.DataType) -> str | None:
    column = column_of("", arrow_type)
    return None if column.depth else FAMILIES.get(column.type)


def text_beside(family: str | None, cells: pa.Array) -> pa.Array:
    """The cells that are not of this family, as text."""
    if is_text(cells):
        return cells
    others = [as_text(part) for part in parts_of(cells) if family is None or family_of(part.type) != family]
    return first_present(others) if others else pa.nulls(len(cells), pa.string())


def widened(conversion: Conversion | None, stated: Iterable[pa.DataType]) -> Conversion:
    """For typed cells of one family, beside text cells that `conversion` reads, if there are any."""
    kinds = {column_of("", arrow_type).type for arrow_type in stated} | ({conversion.kind} if conversion else set())
    kind = next(kind for kind in ("float", "integer", "datetime", "date", "boolean") if kind in kinds)
    states = {"date": "day", "datetime": "naive"}.get(kind)
    return replace(conversion or Conversion(), kind=kind, states=states, refuses_rounding=kind == "float")


def stated_values(conversion: Conversion, cells: pa.Array) -> list[tuple[pa.Array, pa.Array]]:
    """Each part of the conversion's family without its missing values, and cast. A misfit becomes null."""
    family = FAMILIES.get(conversion.kind)
    parts = [part for part in parts_of(cells) if family and not is_text(part) and family_of(part.type) == family]
    present = [_without_missing(part, conversion.markers) for part in parts]
    return [(part, _cast(part, conversion)) for part in present]


def converted(conversion: Conversion | AsStated, cells: pa.Array) -> pa.Array:
    if isinstance(conversion, AsStated):
        parts = [part.cast(conversion.type) for part in parts_of(cells) if part.null_count < len(part)]
        return first_present(parts) if parts else pa.nulls(len(cells)).cast(conversion.type)
    of_text = conversion.values(text_beside(FAMILIES.get(conversion.kind), cells))
    return first_present([of_text, *(values for _, values in stated_values(conversion, cells))])


def _without_missing(part: pa.Array, markers: Collection[str]) -> pa.Array:
    family = family_of(part.type)
    if family == "number":
        codes = pa.array([float(marker) for marker in markers if re.fullmatch(numbers.FLOAT, marker)], pa.float64())
        is_missing = pc.or_(pc.is_null(part, nan_is_null=True), pc.is_in(part.cast(pa.float64(), safe=False), codes))
    elif family == "time" and (days := [marker for marker in markers if marker[:4].isdigit()]):
        is_missing = pc.is_in(as_text(part), pa.array(days))
    else:
        return part
    return pc.if_else(is_missing, None, part) if is_missing.true_count else part


def _cast(part: pa.Array, conversion: Conversion) -> pa.Array:
    target = conversion.type
    if pa.types.is_floating(part.type) and pa.types.is_integer(target):
        part = pc.if_else(pc.and_(pc.equal(pc.floor(part), part), pc.less(pc.abs(part), _INT64_END)), part, None)
    elif pa.types.is_integer(part.type) and pa.types.is_floating(target) and conversion.refuses_rounding:
        is_exact = pc.and_(pc.less_equal(part, EXACT_AS_FLOAT), pc.greater_equal(part, -EXACT_AS_FLOAT))
        part = pc.if_else(is_exact, part, None)
    elif pa.types.is_timestamp(part.type) and pa.types.is_date(target):
        part = pc.if_else(pc.equal(pc.floor_temporal(part, unit="day"), part), part, None)
    return part.cast(target, safe=False)


def conversion_to_json(conversion: Conversion | AsStated) -> dict[str, Any] | str:
    if isinstance(conversion, AsStated):
        return base64.b64encode(pa.schema({"": conversion.type}).serialize()).decode()
    return vars(conversion)


def conversion_from_json(kept: dict[str, Any] | str) -> Conversion | AsStated:
    if isinstance(kept, str):
        return AsStated(pa.ipc.read_schema(pa.py_buffer(base64.b64decode(kept))).field(0).type)
    return Conversion(**kept)
