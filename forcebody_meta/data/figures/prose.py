"""Finds the `{{ figures }}` in prose, outside fenced code and BibTeX."""

import re
from collections.abc import Callable, Iterator

from .values import FigureError, is_format

_VERBATIM_START = re.compile(r"^ {0,8}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|^[ \t]*@[A-Za-z]+\{(?=[^\s{},]+,)", re.M)
_FIGURE = re.compile(r"\\\{\{|\{\{(?:(?P<inside>[^{}]*)\}\})?")


def segments(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each marked as verbatim or not."""
    at = 0
    while start := _VERBATIM_START.search(text, at):
        yield text[at : start.start()], False
        at = _fence_end(text, start) if start["fence"] else _entry_end(text, start.end())
        yield text[start.start() : at], True
    yield text[at:], False


def _fence_end(text: str, start: re.Match[str]) -> int:
    closing = re.compile(rf"\n *{start['fence']}+[ \t\r]*$", re.M).search(text, start.end())
    return closing.end() if closing else len(text)


def _entry_end(text: str, at: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, at):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(text)


def outside_verbatim(text: str, change: Callable[[str], str]) -> str:
    return "".join(piece if verbatim else change(piece) for piece, verbatim in segments(text))


def interpolate(text: str, figure: Callable[[str | None], str]) -> str:
    """`figure` is given what stands between the braces, or None if they are never closed."""

    def replacement(match: re.Match[str]) -> str:
        return "{{" if match[0].startswith("\\") else figure(match["inside"])

    return outside_verbatim(text, lambda piece: _FIGURE.sub(replacement, piece)) if "{{" in text else text


def escape(text: str) -> str:
    """The source text that interpolates to exactly this."""
    return outside_verbatim(text, lambda piece: piece.replace("{{", "\\{{"))


def split_format(inside: str | None) -> tuple[str, str]:
    if inside is None:
        raise FigureError("A `{{` is never closed.", "Close it with `}}`, or write `\\{{` for the braces themselves.")
    expression, colon, spec = inside.strip().rpartition(":")
    if colon and (is_format(spec.strip()) or not re.search(r"[\"')\]]", spec)):
        return expression.strip(), spec.strip()
    return inside.strip(), ""
