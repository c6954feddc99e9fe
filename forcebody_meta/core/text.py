"""Small helpers for messages and names."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from .personal import redacted

_REDACTED_MARGIN = 2000  # past the cut, so that no secret is cut into something unrecognisable


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The closest choice, with case and separators ignored so that `data_bias` finds `dataBiases`."""
    plain = {re.sub(r"[\W_]", "", choice).lower(): choice for choice in choices}
    close = difflib.get_close_matches(re.sub(r"[\W_]", "", word).lower(), plain, n=1, cutoff=0.6)
    return plain[close[0]] if close else None


def spelling(name: str, names: Collection[str]) -> str | None:
    """The name if it is among them, or else the only one that differs from it just in case."""
    alike = [name] if name in names else [other for other in names if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def suggest(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    match = nearest(word, known)
    return f"Did you mean `{match}`?" if match else f"Known: {listing(known, 12) or 'none'}."


def listing(items: Iterable[object], most: int = 5, total: int = 0) -> str:
    """`total` counts them all, where only the first are given."""
    words = [str(item) for item in items]
    left_out = max(total, len(words)) - min(most, len(words))
    more = f" and {left_out:,} more" if left_out else ""
    return ", ".join(words[:most]) + more


def in_words(items: Iterable[object]) -> str:
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def shown(value: object, most: int = 80) -> str:
    """A value for a message: quoted, short, and without secrets or addresses."""
    if isinstance(value, str):
        text = repr(redacted(value[: most + _REDACTED_MARGIN]))
    else:
        text = redacted(str(value)[: most + _REDACTED_MARGIN])
    return text if len(text) <= most else text[: most - 3] + "..."


def human_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if size < 999.95 or unit == "TB":
            break
        size /= 1000
    return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"


def slug(text: str, keep: str = "") -> str:
    """ASCII letters, digits, underscores and the characters in `keep`."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(f"[^A-Za-z0-9_{re.escape(keep)}]+", "_", unaccented).strip("_")


def identifier(text: str) -> str:
    """A name that an expression can use."""
    import keyword

    name = slug(text) or "data"
    return f"x_{name}" if name[0].isdigit() or keyword.iskeyword(name) else name


def claim(name: str, taken: set[str]) -> str:
    """Adds `name` to `taken`, numbered if it is there already."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free)
    return free


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def strings(given: Iterable[str]) -> list[str]:
    """For an argument that takes several texts, and so also one alone."""
    return [given] if isinstance(given, str) else list(given)


def strings_within(value: object) -> Iterator[str]:
    """Every string among the nested lists and mapping values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_within(item)


def without_empty(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value not in (None, "", [], {}, ())}


def _without_controls(text: str) -> str:
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda c: ascii(c[0])[1:-1], text)


def inert(text: str) -> str:
    """A text from the data as Markdown that stays on its line, and makes no tag, link, heading or code."""
    line = " ".join(_without_controls(text).splitlines())
    escaped = re.sub(r"\\(?=[`\[(#])|`|(?<=\])[(\[:]|^(?=#{1,6}(\s|$)|~~~)", lambda match: "\\" + match[0], line)
    return re.sub(r"<(?=[A-Za-z/!?])", "&lt;", escaped)


def code_span(text: object, in_a_cell: bool = False) -> str:
    """A name from the data, in as many backticks as it takes. `markdown_cell` deals with a cell's line breaks."""
    name = _without_controls(str(text))
    name = name if in_a_cell else " ".join(name.splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    return f"{fence} {name} {fence}" if "`" in name else f"`{name}`"


def markdown_cell(value: object) -> str:
    return "<br>".join(str(value).strip().replace("|", "\\|").splitlines())


def markdown_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    head = list(header)
    lines = ["| " + " | ".join(map(markdown_cell, row)) + " |" for row in (head, *rows)]
    lines.insert(1, "|" + "---|" * len(head))
    return "\n".join(lines)
