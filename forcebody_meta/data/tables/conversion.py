"""From a batch of one column's text to its values, once the column's type is settled."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.formats.tabular.json_shapes import arrow_type, untyped_parts

from . import dates, numbers
from .columns import by_value
from .texts import among, cleaned, fits, without

EXACT_AS_FLOAT = 2**53
_TRUE = ("true", "yes", "y", "t", "1", "1.0")
_FALSE = ("false", "no", "n", "f", "0", "0.0")
_TYPES = {"text": pa.string(), "integer": pa.int64(), "float": pa.float64(), "boolean": pa.bool_()}
_TIME_TYPES = {"day": pa.date32(), "naive": pa.timestamp("us"), "zoned": pa.timestamp("us", "UTC")}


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
    plan: Any = None  # of nested JSON

    @property
    def type(self) -> Any:
        if self.plan:
            return arrow_type(self.plan)
        return _TIME_TYPES[self.states] if self.states else _TYPES[self.kind]

    def values(self, raw: Any) -> Any:
        if self.plan:
            return _nested(raw, self.plan)
        if self.kind == "text":
            return without(pc.utf8_trim_whitespace(raw) if self.trims else raw, self.markers)
        return self.of_cleaned(cleaned(raw, self.markers))

    def of_cleaned(self, texts: Any) -> Any:
        if self.pattern:
            texts = pc.if_else(fits(self.pattern)(texts), texts, None)
        if self.kind == "boolean":
            lower = pc.utf8_lower(texts)
            return pc.if_else(among(_TRUE + _FALSE)(lower), among(_TRUE)(lower), None)
        if self.states:
            # Arrow reads ISO 8601 itself, but it takes the year 0, which Python cannot express.
            is_for_arrow = not self.date_format and not pc.starts_with(texts, "000").true_count
            return self._cast(texts, dates.parser(self.states, self.date_format), is_for_arrow)
        if self.mark:
            texts = pc.replace_substring_regex(texts, numbers.GROUPING[self.mark], "")
            texts = pc.replace_substring(pc.replace_substring(texts, "−", "-"), ",", ".")
        values = self._cast(texts, _integer if self.kind == "integer" else float, True)
        return _unrounded(texts, values) if self.refuses_rounding else values

    def _cast(self, texts: Any, parse: Callable[[str], Any], is_for_arrow: bool) -> Any:
        try:
            if is_for_arrow:
                return texts.cast(self.type)
        except pa.ArrowInvalid:
            pass  # Python finds out which cells are at fault

        def parsed(text: str) -> Any:
            try:
                return parse(text)
            except (ValueError, ArithmeticError):
                return None

        return by_value(parsed, self.type)(texts)


def _integer(text: str) -> int:
    number = Decimal(text)
    if not -(2**63) <= number < 2**63 or number != number.to_integral_value():
        raise ValueError("not a 64-bit integer")
    return int(number)


def _unrounded(texts: Any, values: Any) -> Any:
    """Without what a float would round or overflow, such as a long id among decimals."""
    is_large = pc.greater_equal(pc.abs(values), float(EXACT_AS_FLOAT))
    if not is_large.true_count:
        return values
    overflows = pc.and_(pc.is_inf(values), fits(".*[0-9]")(texts))
    return pc.if_else(pc.and_(is_large, pc.or_(fits("-?[0-9]+")(texts), overflows)), None, values)


def _nested(texts: Any, plan: Any) -> Any:
    values = json.loads("[" + ",".join(texts.fill_null("null").to_pylist()) + "]")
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
