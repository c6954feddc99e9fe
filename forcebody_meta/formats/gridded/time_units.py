"""The CF form of a time's unit. cftime takes `1-1-1970` for the year 1, and drops what it cannot parse."""

import re

_UNIT = re.compile(
    r"""(?P<step>\w+) \s+ since \s+
    (?P<day> -?\d{3,4}-\d\d?-\d\d? | 0?[01]-0?1-0?1 )  # other short years may be days
    (?: (?:T|\s+) (?P<hour>\d\d?) (?: :(?P<minute>\d\d?) (?: :(?P<second>\d\d?(?:\.\d*)?) )? )? )?
    (?: \s* (?:Z|UTC|GMT) | \s+ 0?0:00 )?
    (?: \s* (?P<sign>[+-]) (?P<zone_hours>\d\d?) (?: :?(?P<zone_minutes>\d\d) )? )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def spelt_out(unit: str) -> str | None:
    """With every part of its origin. None if it is not in CF's form."""
    parts = _UNIT.fullmatch(unit)
    if not parts or (parts["sign"] and not parts["hour"]):  # `2000-01-01-06` may end with an hour or a zone
        return None
    clock = ":".join((parts[name] or "0").zfill(2) for name in ("hour", "minute", "second"))
    zone = f" {parts['sign']}{parts['zone_hours']:0>2}:{parts['zone_minutes'] or '00'}" if parts["sign"] else ""
    return f"{parts['step'].lower()} since {parts['day']} {clock}{zone}"
