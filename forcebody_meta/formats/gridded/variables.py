"""A variable of NetCDF or Zarr as fields, decoded by the CF conventions."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import cftime
import numpy as np

from forcebody_meta.formats.fields import Fields, header_text
from forcebody_meta.formats.packing import Packing, applied_cf_attributes, unclear_cf_scale

from .time_units import spelt_out

DATES = "_iso"  # ends the name of the field that has a time variable's dates
_MOST_DATES = 100_000
_NOT_A_TIME = np.iinfo(np.int64).min  # as xarray writes it


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str  # with its groups, as in `forecast/wind`
    dimensions: tuple[str, ...]  # blank where one has no name
    shape: tuple[int, ...]
    dtype: np.dtype  # as stored; `str` for any text
    attributes: Mapping[str, Any]
    load: Callable[[Any], np.ndarray]  # the stored values of a Selection, or all for `...`
    note: str = ""  # for its description
    meanings: str = ""  # of an enum's codes
    implied_fill: float | None = None  # what marks a gap, if it has no `_FillValue`

    @property
    def is_lazy(self) -> bool:
        """A coordinate is small, and more useful as an array."""
        is_coordinate = self.dimensions == (self.name.rpartition("/")[2],)
        return bool(self.shape) and self.dtype.kind in "biufc" and not is_coordinate

    def text(self, key: str) -> str:
        value = self.attributes.get(key)
        return value.strip() if isinstance(value, str) else ""


def owners(names: Collection[str]) -> set[str]:
    """The variables from which these fields may come."""
    of_attributes = (name[:at] for name in names for at, mark in enumerate(name) if mark == "@")
    return {*names, *(name.removesuffix(DATES) for name in names), *of_attributes}


def add_variable(fields: Fields, variable: Variable, taken: Collection[str]) -> None:
    """`taken` are the names of all variables."""
    is_number = variable.dtype.kind in "iuf"
    implied = {} if variable.implied_fill is None else {"_FillValue": variable.implied_fill}
    packing = Packing.from_cf(implied | dict(variable.attributes)) if is_number else Packing()
    stored = variable.dtype.newbyteorder("=")

    def load(selection: Any = ...) -> np.ndarray:
        values = np.asarray(variable.load(selection))
        return _texts(values) if stored.kind == "U" else values.astype(stored, copy=False)

    axes = " ".join(_symbol(dimension) for dimension in variable.dimensions) if all(variable.dimensions) else ""
    title = variable.text("long_name") or variable.text("standard_name").replace("_", " ")
    what = " ".join(filter(None, [title and f"{title.rstrip('.')}.", variable.meanings, variable.note]))
    unit = variable.text("units")
    if is_number and unclear_cf_scale(variable.attributes):
        fields.leave_out(f"the unpacked values of `{variable.name}`, whose scale or offset is not one number")
        unit = ""  # it is that of the unpacked values
    fields.add_packed(
        variable.name,
        stored,
        variable.shape,
        load,
        packing,
        axes,
        what,
        unit=unit,
        is_lazy=variable.is_lazy,
        is_grid=True,
        meanings=variable.meanings,
    )
    is_time = is_number and " since " in unit.lower() and variable.name + DATES not in taken
    if is_time and not spelt_out(unit):
        fields.leave_out(f"the dates of `{variable.name}`, whose origin is not year-month-day, time and offset")
    elif is_time and (dates := _dates_of(variable, packing)):
        what = f"`{variable.name}` as dates in its calendar; blank for a gap."
        name, shape = variable.name + DATES, variable.shape
        fields.add_unread(name, "str", shape, lambda: dates(packing.unpack(load())), axes, what, incidental=True)
    applied = applied_cf_attributes(variable.attributes) if is_number else ()
    for key, value in variable.attributes.items():
        state = ", already applied to it" if key in applied else ""
        add_attribute(fields, f"{variable.name}@{key}", value, f"An attribute of `{variable.name}`{state}.")


def add_group(fields: Fields, name: str, attributes: Mapping[str, Any], taken: Collection[str]) -> None:
    """The root's name is blank."""
    for key, value in attributes.items():
        what = f"An attribute of `{name}`." if name else "An attribute of the whole."
        add_attribute(fields, f"{name}@{key}" if name or key in taken else key, value, what)


def add_attribute(fields: Fields, name: str, value: Any, what: str) -> None:
    """What is neither numbers nor text is given as JSON."""
    items = value if isinstance(value, list) else [value]
    kinds = {float if type(item) is int else type(item) for item in items}
    is_plain = len(kinds) == 1 and not kinds & {dict, list, type(None)}
    array = np.asarray(value) if is_plain else None
    if array is None or array.dtype.hasobject:
        array = np.asarray(json.dumps(value, ensure_ascii=False))
    fields.add(name, _texts(array) if array.dtype.kind == "S" else array, "", what, incidental=True)


def _symbol(dimension: str) -> str:
    word = re.sub(r"\W", "_", dimension, flags=re.ASCII)
    return word if word[0].isalpha() else f"D{word}"


def _texts(values: np.ndarray) -> np.ndarray:
    items = (header_text(item) if isinstance(item, bytes) else item for item in values.ravel().tolist())
    return np.array(list(items), str).reshape(values.shape)


def _dates_of(variable: Variable, packing: Packing) -> Callable[[np.ndarray], np.ndarray] | None:
    """Text serves every calendar, where NumPy's dates have no 30 February."""
    unit = spelt_out(variable.text("units"))
    calendar = variable.text("calendar").lower() or "standard"
    if not unit or math.prod(variable.shape) > _MOST_DATES:
        return None
    is_too_fine = unit.startswith("nanoseconds")  # for cftime
    unit = unit.replace("nano", "micro", 1)
    try:
        cftime.num2date(0, unit, calendar)
    except (ValueError, TypeError):  # such as `years since`, to which CF gives no calendar date
        return None

    gaps = {_NOT_A_TIME, *(packing.fills if packing.keeps_fills(variable.dtype) else ())}

    def date(number: float) -> str:
        try:
            return cftime.num2date(number // 1000 if is_too_fine else number, unit, calendar).isoformat()
        except (ValueError, OverflowError):
            return ""

    def dates(numbers: np.ndarray) -> np.ndarray:
        texts = [
            date(number) if math.isfinite(number) and number not in gaps else "" for number in numbers.ravel().tolist()
        ]
        return np.array(texts, str).reshape(numbers.shape)

    return dates
