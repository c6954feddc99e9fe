"""Dates as people spell them. The patterns are for Python and for Arrow's RE2 alike."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta

_ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_TIME = _ISO_DATE + r"[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?"
# By what a value states: a day, a time without a zone, or a time with one.
ISO = {"day": _ISO_DATE, "naive": _ISO_TIME, "zoned": _ISO_TIME + r"(?:Z|[-+][0-9]{2}:?[0-9]{2})"}
DATELIKE = re.compile(
    r"(?:\d{1,2}(?:/\d{1,2}/|\.\d{1,2}\.|-\d{1,2}-)\d{4}|\d{1,2}/\d{1,2}/\d{2}|\d{4}(?:/\d{1,2}/|\.\d{1,2}\.)\d{1,2}"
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


def stated_by(date_format: str) -> str:
    """Which key of ISO a value in this format answers to."""
    return "zoned" if "%z" in date_format else "naive" if re.search("%[HIMS]", date_format) else "day"


def parser(states: str, date_format: str | None, first_year: int | None = None) -> Callable[[str], date]:
    """Without a format it takes ISO 8601. It raises ValueError or ArithmeticError.

    A year of two digits is one of the hundred from `first_year` on.
    """

    def parse(text: str) -> date:
        if date_format == "excel":
            return date(1899, 12, 30) + timedelta(int(text))
        moment = datetime.strptime(text, date_format) if date_format else datetime.fromisoformat(text)
        if first_year is not None:
            moment = moment.replace(year=first_year + (moment.year - first_year) % 100)
        return moment.date() if states == "day" else moment.astimezone(UTC) if states == "zoned" else moment

    return parse


def fitting_formats(texts: Iterable[str]) -> list[str]:
    """One format for each different reading of the texts. More than one means that they are ambiguous."""
    alike = [[day + time for day in _DAYS for time in _TIMES]]  # formats that have read every text the same
    for text in texts:
        readings: dict[tuple[int, datetime], list[str]] = {}
        for number, formats in enumerate(alike):
            for candidate in formats:
                try:
                    readings.setdefault((number, datetime.strptime(text, candidate)), []).append(candidate)
                except ValueError:
                    continue
        if not (alike := list(readings.values())):
            break
    return [formats[0] for formats in alike]
