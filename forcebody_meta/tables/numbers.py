"""Numbers as people spell them."""

import re
from collections.abc import Collection

_WHOLE = r"(?:0|[1-9][0-9]*)"
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,3})"
INTEGER = re.compile(f"-?{_WHOLE}")
FLOAT = re.compile(
    rf"[-+]?(?:(?:{_WHOLE}\.[0-9]*|\.[0-9]+){_EXPONENT}?|{_WHOLE}{_EXPONENT}|[iI]nf(?:inity)?|INF)|-?{_WHOLE}"
)
# Anything that pandas, and so mlcroissant, might take for a number or a truth value.
PANDAS_CONVERTS = re.compile(
    r"\s*(?:[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed]\s*[-+]?\d*)?|inf(?:inity)?|nan)|true|false)\s*", re.I
)

_SPACES = "\u00a0\u202f\u2009'’"
_SPELLINGS = {
    mark: re.compile(
        rf"[-−]?(?:[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})+|{_WHOLE})(?:[{mark}][0-9]+)?{_EXPONENT}?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_TO_PLAIN = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def respell(text: str, mark: str) -> str | None:
    """The number as Python spells it, if the text is one under this decimal mark."""
    if _SPELLINGS[mark].fullmatch(text):
        return text.translate(_TO_PLAIN[mark])
    return text if (mark == "." or "." not in text) and FLOAT.fullmatch(text) else None


def possible_marks(texts: Collection[str]) -> list[str]:
    """The decimal marks under which every text is a number."""
    return [mark for mark in ".," if all(respell(text, mark) for text in texts)]


def depends_on_mark(texts: Collection[str]) -> bool:
    return any("." in text or "," in text for text in texts)
