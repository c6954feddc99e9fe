"""One value of a file to the type that its field declares."""

import json
import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from forcebody_meta.data.tables.stock_csv import PANDAS_MISSING

Cast = Callable[[Any], Any]  # raises one of MISFITS
MISFITS = (ValueError, TypeError, ArithmeticError, re.error)

_TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(("false", "no", "n", "f", "0"), False)
_CLDR_LETTERS = re.compile(r"'([^']*)'|([A-Za-z])\2*")
# By a letter of a CLDR pattern, or by a run of it where the length matters.
_STRPTIME = {
    **{"yy": "%y", "y": "%Y", "Y": "%Y", "u": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"X": "%z", "x": "%z", "Z": "%z", "DD": "%d"},  # people write YYYY-MM-DD
}


class Fraction(ValueError):
    """A number that is declared an integer, and is not whole."""


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def strptime_format(pattern: str) -> str:
    """From a CLDR pattern, such as `MM/dd/yyyy`. One with `%` is taken as it is."""

    def directive(match: re.Match[str]) -> str:
        return (match[1] or "'") if match[2] is None else _STRPTIME.get(match[0]) or _STRPTIME.get(match[2], match[0])

    return pattern if "%" in pattern else _CLDR_LETTERS.sub(directive, pattern)


def cast_to(kind: str, pattern: str) -> Cast:
    """`pattern` is the source's `format`."""
    if kind == "text":
        return as_text
    if kind in ("binary", "image"):
        return lambda value: value if isinstance(value, bytes) else as_text(value).encode()
    casts: dict[str, Cast] = {
        "integer": lambda value: _integer(_number(value, pattern)),
        "float": lambda value: float(_number(value, pattern)),
        "boolean": _boolean,
        "time": lambda value: _time(value, pattern),
    }
    cast = casts.get(kind) or (lambda value: _moment(value, kind, pattern))
    return lambda value: None if isinstance(value, str) and value.strip() in PANDAS_MISSING else cast(value)


def _number(value: Any, pattern: str) -> Any:
    """A CLDR number pattern says whether groups, a percent sign or a currency may stand around the digits."""
    if not isinstance(value, str):
        if not isinstance(value, int | float | Decimal):
            raise TypeError("no number")
        return value
    if "_" in value:
        raise ValueError("only Python spells numbers so")
    if not pattern:
        return Decimal(value)
    digits = re.search(r"[0-9.][0-9.,]*(?:[eE][-+]?[0-9]+)?", value)
    if not digits:
        raise ValueError("no digits")
    is_negative = bool(re.search("[-−(]", value[: digits.start()]))
    return Decimal(digits[0].replace(",", "")) / (100 if "%" in pattern else 1) * (-1 if is_negative else 1)


def _integer(number: Any) -> int | None:
    if math.isnan(number):
        return None
    if not -(2**63) <= number < 2**63:
        raise ValueError("not a 64-bit integer")
    if number != int(number):
        raise Fraction(int(number))
    return int(number)


def _boolean(value: Any) -> bool:
    truth = _TRUTHS.get(as_text(value).strip().lower().removesuffix(".0"))
    if truth is None:
        raise ValueError("neither true nor false")
    return truth


def _time(value: Any, pattern: str) -> time:
    if isinstance(value, time):
        return value
    text = as_text(value).strip()
    return datetime.strptime(text, strptime_format(pattern)).time() if pattern else time.fromisoformat(text)


def _moment(value: Any, kind: str, pattern: str) -> date:
    """An sc:Date may state a time, which is kept."""
    moment = value if isinstance(value, date) else _parsed_moment(as_text(value).strip(), pattern)
    if not isinstance(moment, datetime):
        return moment if kind == "date" else datetime.combine(moment, time())
    if moment.tzinfo:
        return moment.astimezone(UTC)
    return moment.date() if kind == "date" and moment.time() == time() else moment


@lru_cache(maxsize=1 << 14)
def _parsed_moment(text: str, pattern: str) -> datetime:
    if pattern:
        try:
            return datetime.strptime(text, strptime_format(pattern))
        except ValueError:
            pass  # mlcroissant takes `format` for how to print a date, so files have ISO dates beside any format
    if re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", text):  # which ISO 8601 allows
        return datetime.fromisoformat(f"{text}-01-01"[:10])
    return datetime.fromisoformat(text)
