"""From a batch of one column's text to its values, once `casting` or inference has settled how to read it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.formats.tabular.json_shapes import arrow_type, untyped_parts

from . import dates, numbers
from .cell_formats import parse_number
from .columns import by_value
from .texts import among, cleaned, fits, without

EXACT_AS_FLOAT = 2**53
_TRUE = ("true", "yes", "y", "t", "1", "1.0")
_FALSE = ("false", "no", "n", "f", "0", "0.0")
_TYPES: dict[str, pa.DataType] = {
    "text": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.time64("us"),
}
_TIME_TYPES: dict[str, pa.DataType] = {
    "day": pa.date32(),
    "naive": pa.timestamp("us"),
    "zoned": pa.timestamp("us", "UTC"),
}


@dataclass(frozen=True)
class Conversion:
    """Plain data, so that it can be cached. A cell that does not fit becomes a missing value."""

    kind: str = "text"
    markers: tuple[str, ...] = ()  # the texts that mean a missing value
    trims: bool = False
    pattern: str | None = None  # that each cell must fit; None where all are known to
    mark: str | None = None  # the decimal mark; None for numbers that are spelt as Python spells them
    refuses_rounding: bool = False
    states: str | None = None  # of a date or a time: a key of `dates.ISO`
    date_format: str | None = None
    first_year: int | None = None  # of the hundred that a year of two digits can stand for
    plan: Any = None  # of nested JSON
    number_format: str | None = None  # a CLDR or printf pattern
    is_unsigned: bool = False  # of integers that reach 2^63
    takes_any_iso: bool = False  # every form of ISO 8601, also beside a `date_format`
    json_kinds: tuple[str, ...] = ()  # of the values, where text stands for JSON that no one type fits

    @property
    def type(self) -> pa.DataType:
        if self.plan:
            return arrow_type(self.plan)
        if self.is_unsigned:
            return pa.uint64()
        return _TIME_TYPES[self.states] if self.states else _TYPES[self.kind]

    def values(self, raw: pa.Array) -> pa.Array:
        if self.plan:
            return _nested(raw, self.plan)
        if self.kind == "text":
            return without(pc.utf8_trim_whitespace(raw) if self.trims else raw, self.markers)
        return self.of_cleaned(cleaned(raw, self.markers))

    def of_cleaned(self, texts: pa.Array) -> pa.Array:
        if self.pattern:
            texts = pc.if_else(fits(self.pattern)(texts), texts, None)
        if self.kind == "boolean":
            lower = pc.utf8_lower(texts)
            return pc.if_else(among(_TRUE + _FALSE)(lower), among(_TRUE)(lower), None)
        if self.kind == "time":
            return self._parsed(texts, self._time)
        if self.states:
            # Arrow reads ISO 8601 itself, but it takes the year 0, which Python cannot express.
            is_for_arrow = not self.date_format and not pc.starts_with(texts, "000").true_count
            return self._cast(texts, self._moment) if is_for_arrow else self._parsed(texts, self._moment)
        if self.number_format:
            return self._parsed(texts, self._number)
        if self.mark:
            texts = pc.replace_substring_regex(texts, numbers.GROUPING[self.mark], "")
            texts = pc.replace_substring(pc.replace_substring(texts, "−", "-"), ",", ".")
        values = self._cast(texts, self._number)
        return _unrounded(texts, values) if self.refuses_rounding else values

    def _cast(self, texts: pa.Array, parse: Callable[[str], object]) -> pa.Array:
        try:
            return texts.cast(self.type)
        except pa.ArrowInvalid:
            return self._parsed(texts, parse)  # Python finds out which cells are at fault

    def _parsed(self, texts: pa.Array, parse: Callable[[str], object]) -> pa.Array:
        def parsed(text: str) -> object:
            try:
                return parse(text)
            except (ValueError, ArithmeticError, re.error):  # strptime makes a regular expression of its format
                return None

        return by_value(parsed, self.type)(texts)

    def _number(self, text: str) -> int | float:
        number = parse_number(text, self.number_format) if self.number_format else Decimal(text)
        if self.kind == "float":
            return float(number)
        least, limit = (0, 2**64) if self.is_unsigned else (-(2**63), 2**63)
        if not least <= number < limit or number != number.to_integral_value():
            raise ValueError("not a 64-bit integer")
        return int(number)

    def _time(self, text: str) -> time:
        value = datetime.strptime(text, self.date_format).timetz() if self.date_format else time.fromisoformat(text)
        if value.utcoffset():
            raise ValueError("Arrow's times have no zone")
        return value

    def _moment(self, text: str) -> date:
        if not self.takes_any_iso:
            return dates.parser(str(self.states), self.date_format, self.first_year)(text)
        moment = _in_format_or_iso(text, self.date_format)
        if self.states == "day":
            return moment.date()
        return moment.astimezone(UTC) if moment.tzinfo else moment


def _in_format_or_iso(text: str, date_format: str | None) -> datetime:
    """mlcroissant takes `format` for how to print a date, so files have ISO dates beside any format."""
    if date_format:
        with suppress(ValueError):
            return datetime.strptime(text, date_format)
    is_year_or_month = re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", text)
    return datetime.fromisoformat(f"{text}-01-01"[:10] if is_year_or_month else text)


def _unrounded(texts: pa.Array, values: pa.Array) -> pa.Array:
    """Without what a float would round or overflow, such as a long id among decimals."""
    is_large = pc.greater_equal(pc.abs(values), float(EXACT_AS_FLOAT))
    if not is_large.true_count:
        return values
    overflows = pc.and_(pc.is_inf(values), fits(".*[0-9]")(texts))
    return pc.if_else(pc.and_(is_large, pc.or_(fits("-?[0-9]+")(texts), overflows)), None, values)


def _nested(texts: pa.Array, plan: Any) -> pa.Array:
    values = json.loads("[" + ",".join(text or "null" for text in texts.to_pylist()) + "]")
    if untyped_parts(plan, ""):
        values = [_with_json_text(value, plan) for value in values]
    return pa.array(values, arrow_type(plan))


def _with_json_text(value: Any, plan: Any) -> Any:
    if value is None:
        return None
    if isinstance(plan, list):
        return [_with_json_text(item, plan[0]) for item in value]
    if isinstance(plan, dict):
        return {key: _with_json_text(item, plan[key]) for key, item in value.items()}
    return json.dumps(value, ensure_ascii=False) if plan == "json" else value
