"""Markdown as HTML that can do nothing: no tag of the author's own, no image, and links only to the web or to mail."""

from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

_SCHEMES = ("http://", "https://", "mailto:")
_LONGEST = 100_000
_HEADING_STEP = 3  # so that no heading of the prose looks like one of the page


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.strip().lower().startswith(_SCHEMES)


def _image(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    return str(escape(f"[picture: {tokens[at].content}]"))


def _link(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    tokens[at].attrSet("rel", "noreferrer nofollow")
    return renderer.renderToken(tokens, at, options, env)


def _heading(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    tokens[at].tag = f"h{min(int(tokens[at].tag[1]) + _HEADING_STEP, 6)}"
    return renderer.renderToken(tokens, at, options, env)


_MARKDOWN = _Markdown("js-default", {"html": False})
for _name, _rule in ("image", _image), ("link_open", _link), ("heading_open", _heading), ("heading_close", _heading):
    _MARKDOWN.add_render_rule(_name, _rule)


def block(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text)) if len(text) <= _LONGEST else Markup("<p>{}</p>").format(text)


def inline(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text)) if len(text) <= _LONGEST else escape(text)
