"""Dates as people spell them."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, date, datetime, timedelta

Parser = Callable[[str], date]

ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ISO_TIME = ISO_DATE.pattern + r"[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?"
_NAIVE = re.compile(_ISO_TIME)
_ZONED = re.compile(_ISO_TIME + r"(?:Z|[-+][0-9]{2}:?[0-9]{2})")
DATELIKE = re.compile(
    r"(?:\d{1,2}([/.-])\d{1,2}\1\d{4}|\d{1,2}/\d{1,2}/\d{2}|\d{4}([/.])\d{1,2}\2\d{1,2}"
    r"|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d{1,2},? \d{4})(?: \d{1,2}:\d{2}(?::\d{2})?(?: [AP]M)?)?"
)
_DAYS = [
    *(f"%d{s}%m{s}%Y" for s in "/.-"),
    *(f"%m{s}%d{s}%Y" for s in "/-"),
    *(f"%Y{s}%m{s}%d" for s in "/."),
    *(f"%d{s}%{m}{s}%Y" for s in " -" for m in "bB"),
    *(f"%{m} %d{c} %Y" for c in ("", ",") for m in "bB"),
]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
ISO_PARSERS = (date.fromisoformat, datetime.fromisoformat)


def iso_parser(texts: Collection[str]) -> tuple[str, Parser] | None:
    if all(map(ISO_DATE.fullmatch, texts)):
        return "date", date.fromisoformat
    if all(map(_NAIVE.fullmatch, texts)):
        return "datetime", datetime.fromisoformat
    if all(map(_ZONED.fullmatch, texts)):
        return "datetime", lambda text: datetime.fromisoformat(text).astimezone(UTC)
    return None


def format_parser(date_format: str) -> tuple[str, Parser]:
    if date_format == "excel":
        return "date", lambda text: date(1899, 12, 30) + timedelta(int(text))
    if "%z" in date_format:
        return "datetime", lambda text: datetime.strptime(text, date_format).astimezone(UTC)
    if re.search("%[HIMS]", date_format):
        return "datetime", lambda text: datetime.strptime(text, date_format)
    return "date", lambda text: datetime.strptime(text, date_format).date()


def fitting_formats(texts: Collection[str]) -> list[str]:
    """One format for each different reading of the texts. More than one means that they are ambiguous."""
    readings: dict[tuple[datetime, ...], str] = {}
    for candidate in (day + time for day in _DAYS for time in _TIMES):
        try:
            readings.setdefault(tuple(datetime.strptime(text, candidate) for text in texts), candidate)
        except ValueError:
            continue
    return list(readings.values())
