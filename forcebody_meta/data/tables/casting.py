"""The one policy on declared types: a value gives the same result from any format, with or without a transform.

A value fits a type if nothing of it is lost, so 2.0 is an integer and 2.5 is not. How numbers and dates are written is
settled from all the values of a column.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from . import dates, numbers
from .cell_formats import is_number_format, strptime_format
from .conversion import Conversion
from .mlcroissant_csv import PANDAS_MISSING
from .texts import Texts, cleaned, fits, fits_not

MISSING_MARKERS = PANDAS_MISSING | {"na", "Na", "NAN", "none", "NONE", "Null"}  # in any column but one of text

_LEAST_UNSIGNED = 2**63
_ZERO_PADDED = r"[-+]?[0-9]+\.[0-9]*"  # such as 05.3, which only a declared type makes a number
_ANY_ISO_TIME = "[-0-9W]{7,10}[T ][0-9].*"
_ANY_ISO_ZONE = _ANY_ISO_TIME + "(?:Z|[-+][0-9:]{2,5})"
_STATES = ("day", "naive", "zoned")  # each can express those before it


def iso_states(texts: Texts) -> str | None:
    """The key of `dates.ISO` that every cell fits."""
    return next((states for states, pattern in dates.ISO.items() if texts.all(pattern)), None)


def declared_number(
    kind: str,
    texts: Texts,
    *,
    decimal: str | None = None,
    is_comma_separated: bool = True,
    table_mark: Callable[[], str | None] = lambda: None,
) -> Conversion:
    """For an integer, a float or a boolean. `table_mark` gives the decimal mark of the file's other columns."""
    is_unsigned = kind == "integer" and _needs_unsigned(texts)
    if kind == "boolean" or (kind == "integer" and texts.all(numbers.INTEGER)):
        return Conversion(kind, is_unsigned=is_unsigned)
    if kind == "float" and decimal != "," and texts.all(numbers.FLOAT) and (is_comma_separated or table_mark() != ","):
        return Conversion(kind)
    marks = [mark for mark in numbers.NUMBER if _fits_every_number(texts, mark)]
    mark = decimal or (marks[0] if len(marks) == 1 else table_mark())
    # With the mark in doubt, a comma fits nothing.
    patterns = [numbers.NUMBER[mark] if mark else numbers.NUMBER["."].replace("[,", "["), numbers.DIGITS]
    if mark != ",":
        patterns.append(_ZERO_PADDED)
    return Conversion(kind, pattern="|".join(patterns), mark=mark or ".", is_unsigned=is_unsigned)


def _fits_every_number(texts: Texts, mark: str) -> bool:
    return not texts.find(lambda cells: pc.and_(fits(numbers.ANY_NUMBER)(cells), fits_not(numbers.NUMBER[mark])(cells)))


def _needs_unsigned(texts: Texts) -> bool:
    digits = len(str(_LEAST_UNSIGNED))
    if all((pc.max(pc.binary_length(cells)).as_py() or 0) < digits for cells in texts.raw()):
        return False

    def is_large(cells: pa.Array) -> pa.Array:
        padded = pc.ascii_lpad(cells, digits + 1, "0")
        return pc.and_(fits("[0-9]{19,20}")(cells), pc.greater_equal(padded, pa.scalar(f"0{_LEAST_UNSIGNED}")))

    return bool(texts.find(is_large)) and not texts.any("-.*[1-9].*")


def declared_date(kind: str, texts: Texts, date_format: str | None = None) -> Conversion:
    """For a date or a datetime. A date that states a time keeps it."""
    if states := iso_states(texts):
        return Conversion(kind, states=_widest(kind, states))
    formats = [date_format] if date_format else dates.fitting_formats(texts.values())
    if len(formats) == 1:
        return Conversion(kind, states=dates.stated_by(formats[0]), date_format=formats[0])
    return Conversion(kind, pattern=f"{dates.ISO['day']}|{dates.ISO['naive']}", states="naive")


def _widest(kind: str, *states: str) -> str:
    return max("naive" if kind == "datetime" else "day", *states, key=_STATES.index)


def croissant_conversion(kind: str, texts: Texts, pattern: str) -> Conversion:
    """For a field of a Croissant file, whose source has the `format` `pattern`. Its dates may be any of ISO 8601."""
    date_format = strptime_format(pattern) or None
    if kind == "time":
        return Conversion(kind, date_format=date_format)
    if kind not in ("date", "datetime"):
        conversion = declared_number(kind, texts)
        if kind == "boolean" or not is_number_format(pattern):
            return conversion
        return Conversion(kind, number_format=pattern, is_unsigned=conversion.is_unsigned)
    if not date_format and iso_states(texts):
        return declared_date(kind, texts)
    states = ["zoned" if texts.any(_ANY_ISO_ZONE) else "naive" if texts.any(_ANY_ISO_TIME) else "day"]
    if date_format:
        states.append(dates.stated_by(date_format))
    return Conversion(kind, states=_widest(kind, *states), date_format=date_format, takes_any_iso=True)


def as_text(value: object) -> str:
    """Raises UnicodeError for bytes that are no UTF-8."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_cells(values: Sequence[object]) -> pa.Array:
    """Values of any type as text. What is no valid Unicode is marked, and so fits no type."""

    def cell(value: object) -> str:
        text = value.decode(errors="replace") if isinstance(value, bytes) else as_text(value)
        return text.encode(errors="replace").decode()

    if set(map(type, values)) <= {str, type(None)} and all(map(str.isascii, filter(None, values))):  # type: ignore[arg-type]
        return pa.array(values, pa.string())
    return pa.array([None if value is None else cell(value) for value in values], pa.string())


def cast_values(values: Sequence[object], conversion: Conversion) -> tuple[pa.Array, pa.Array]:
    """The values in the conversion's type, and a mask of those that do not fit, which have become missing.

    A number or a date that its file states as one is not read by the decimal mark or the format of the column's texts.
    """
    cells = cleaned(as_cells(values), MISSING_MARKERS)
    converted = conversion.of_cleaned(cells)
    stated_types = (int, float, Decimal) if conversion.kind in ("integer", "float") else (date, time)
    plain = replace(conversion, pattern=None, mark=None, number_format=None, date_format=None)
    if plain != conversion and any(is_stated := [isinstance(value, stated_types) for value in values]):
        mask = pa.array(is_stated, pa.bool_())
        converted = pc.if_else(mask, plain.of_cleaned(pc.if_else(mask, cells, None)), converted)
    return converted, pc.and_(cells.is_valid(), converted.is_null())
