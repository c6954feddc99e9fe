"""The HTML in which a notebook shows our results. All text is escaped, as much of it comes from strangers' files."""

from collections.abc import Iterable, Sequence
from html import escape

_COLOURS = {"error": "#d1242f", "warning": "#bf8700", "note": "#218bff", "ok": "#2da44e"}  # legible on light and dark
_CELL = 'style="text-align: left; vertical-align: top; overflow-wrap: anywhere"'


def document(*parts: str) -> str:
    """The classes keep MathJax from typesetting what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def headline(text: str, tone: str) -> str:
    style = f"white-space: pre-wrap; font-weight: bold; padding-left: 0.6em; border-left: 4px solid {_COLOURS[tone]}"
    return f'<p style="{style}">{escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag} {_CELL}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return (
        f"<table><thead>{line('th', header)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
    )


def folded(title: str, content: str, tone: str | None = None, is_open: bool = False) -> str:
    """`content` is HTML."""
    style = "cursor: pointer" + (f"; color: {_COLOURS[tone]}" if tone else "")
    attribute = " open" if is_open else ""
    return f'<details{attribute}><summary style="{style}">{escape(title)}</summary>{content}</details>'
