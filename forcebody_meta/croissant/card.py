"""A dataset card, split into its front matter and its body."""

import re
from dataclasses import dataclass

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import CARD, Json

_FRONT_MATTER = re.compile(r"\ufeff?\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)


@dataclass(frozen=True)
class Card:
    front: Json
    body: str
    body_line: int = 1
    problem: Finding | None = None

    @property
    def has_front_matter(self) -> bool:
        return self.body_line > 1


def parse_card(content: bytes) -> Card:
    from forcebody_meta.core.yaml_nodes import parse, untyped  # late: `load` seldom needs PyYAML

    text = content.decode(errors="replace")
    match = _FRONT_MATTER.match(text)
    if not match:
        return Card(
            {}, text, problem=Finding("card-front-matter", "It has no front matter.", CARD, 1, severity="warning")
        )
    body, body_line = text[match.end() :], match[0].count("\n") + 1
    try:
        root, _, duplicates = parse(("\n" * text.count("\n", 0, match.start(1)) + match[1]).encode(), CARD)
        fault = duplicates[0] if duplicates else None
        front = untyped(root)
    except Unreadable as error:
        fault, front = error.finding, {}
    if not isinstance(front, dict):
        fault, front = Finding("card-front-matter", "The front matter is not keys with values.", CARD, 2), {}
    return Card(front, body, body_line, fault and Finding("card-front-matter", fault.message, CARD, fault.line))
