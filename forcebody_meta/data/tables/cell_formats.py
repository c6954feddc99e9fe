"""The patterns that a Croissant `format` gives for a cell: CLDR's, `strptime`'s and `printf`'s."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from . import numbers

_CLDR_LETTERS = re.compile(r"'([^']*)'|([A-Za-z])\2*")
# By a letter of a CLDR pattern, or by a run of it where the length matters.
_STRPTIME = {
    **{"yy": "%y", "y": "%Y", "Y": "%Y", "u": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"X": "%z", "x": "%z", "Z": "%z", "DD": "%d"},  # people write YYYY-MM-DD
}

_PRINTF = re.compile(r"((?:[^%]|%%)*)%[-+ #0',]*[0-9]*(?:\.[0-9]+)?l{0,2}([diufFeEgGxXo])((?:[^%]|%%)*)")
_AFFIX = r"((?:'[^']*'|[^'#0-9@;])*?)"
_CLDR_NUMBER = re.compile(rf"{_AFFIX}([.,]?[#0-9@][#0-9@.,]*)(?:E\+?0+)?{_AFFIX}")
_AFFIX_PART = re.compile(r"'([^']*)'|(¤+|.)", re.S)
_SYMBOLS = {"¤": r"(?:[A-Z]{3}|[A-Z]{0,3}[$¢-¥₠-⃀])", "-": "[-−]", " ": "", "\u00a0": ""}
_EXPONENTS = {"%": -2, "‰": -3}
_COMPACT_SUFFIXES = ("K", "M", "B", "T")  # which multiply the number in CLDR's compact forms, and are units elsewhere


def strptime_format(pattern: str) -> str:
    """From a CLDR pattern, such as `MM/dd/yyyy`. One with `%` is taken as it is."""

    def directive(match: re.Match[str]) -> str:
        return (match[1] or "'") if match[2] is None else _STRPTIME.get(match[0]) or _STRPTIME.get(match[2], match[0])

    return pattern if "%" in pattern else _CLDR_LETTERS.sub(directive, pattern)


@dataclass(frozen=True)
class _Spelling:
    """One way in which a format writes a number."""

    regex: re.Pattern[str]  # with the groups `digits` and, unless it is negative, `sign`
    mark: str = "."
    exponent: int = 0  # of ten
    is_negative: bool = False


def is_number_format(pattern: str) -> bool:
    """A bounding box's `format`, such as XYWH, says nothing of how its numbers are written."""
    return bool(re.search("[#0@%]", pattern))


def parse_number(text: str, pattern: str) -> Decimal:
    """Raises ValueError unless the whole text is a number in this format, or a bare one."""
    for spelling in _spellings(pattern):
        if match := spelling.regex.fullmatch(text):
            digits = re.sub(numbers.GROUPING[spelling.mark], "", match["digits"]).replace(",", ".")
            is_negative = spelling.is_negative or match["sign"] in ("-", "−")
            _, figures, exponent = Decimal(digits).as_tuple()
            return Decimal((is_negative, figures, int(exponent) + spelling.exponent))  # arithmetic would round
    raise ValueError("not in the format")


@lru_cache(maxsize=256)
def _spellings(pattern: str) -> tuple[_Spelling, ...]:
    bare = _spelling("", "")
    if printf := _PRINTF.fullmatch(pattern):
        if printf[2] in "xXo":
            return ()  # not even a bare 10 is ten
        prefix, suffix = (re.escape(affix.replace("%%", "%").strip()) for affix in (printf[1], printf[3]))
        return _spelling(prefix, suffix, is_grouped=bool(re.search("%[-+ #0]*[',]", pattern))), bare
    forms = [_CLDR_NUMBER.fullmatch(form) for form in pattern.split(";")[:2]]
    if not forms[0] or forms[0][3].strip() in _COMPACT_SUFFIXES:
        return (bare,)
    # CLDR always writes `.` for the decimal mark, but people write patterns as their numbers look: #.##0,00
    mark = "," if re.search(r"\..*,|,[#0]{1,2}$", forms[0][2]) else "."
    is_grouped = bool(re.search(numbers.GROUPING[mark], forms[0][2]))
    spellings = [
        _spelling(
            _affix_regex(form[1]),
            _affix_regex(form[3]),
            mark=mark,
            is_grouped=is_grouped,
            exponent=sum(_EXPONENTS.get(symbol, 0) for _, symbol in _AFFIX_PART.findall(form[1] + form[3])),
            is_negative=position == 1,
        )
        for position, form in enumerate(forms)
        if form
    ]
    return *spellings, bare


def _affix_regex(affix: str) -> str:
    parts = (
        _SYMBOLS.get(symbol[0], re.escape(symbol)) if symbol else re.escape(quoted.strip() if quoted else "'")
        for quoted, symbol in _AFFIX_PART.findall(affix)
    )
    return r"\s*+".join(filter(None, parts))


def _spelling(
    prefix: str, suffix: str, *, mark: str = ".", is_grouped: bool = False, exponent: int = 0, is_negative: bool = False
) -> _Spelling:
    group = numbers.GROUPING[mark]
    grouped = rf"[1-9][0-9]{{0,3}}(?:{group}[0-9]{{2,4}})*{group}[0-9]{{3,4}}|" if is_grouped else ""
    digits = rf"(?:(?:{grouped}[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    # A sign stands before the prefix in CLDR, and after it in printf.
    start = prefix if is_negative else rf"(?=(?:{prefix})?\s*+(?P<sign>[-−]?))(?:[-+−]?{prefix}|{prefix}\s*+[-+−])"
    return _Spelling(re.compile(rf"{start}\s*+(?P<digits>{digits})\s*+{suffix}"), mark, exponent, is_negative)
