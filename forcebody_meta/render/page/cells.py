"""A value of a table as the page shows it: as it is stored, or its start, or a thumbnail."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from forcebody_meta.core.text import human_size
from forcebody_meta.data.pictures import thumbnails
from forcebody_meta.data.tables.table import Table

GOLDEN = 0.618034  # its multiples spread evenly over a list, and fall in with no period of it
_MOST_ITEMS = 8


@dataclass
class Cell:
    text: str
    image: str | None = None
    is_blank: bool = False
    is_marked: bool = False
    pieces: list[tuple[str, bool]] = field(default_factory=list)  # of the text, each with whether it stands out


def cell(table: Table, name: str, value: Any, longest: int) -> Cell:
    """`value` has passed the privacy filter."""
    content = value.get("bytes") if isinstance(value, dict) else value
    if isinstance(content, bytes):
        return Cell(human_size(len(content)), thumbnails.of_bytes(content))
    text = as_stored(table, name, value)
    return Cell(text if len(text) <= longest else text[: longest - 1] + "…", is_blank=value is None)


def as_stored(table: Table, name: str, value: Any) -> str:
    """With the fewest digits that give the stored number back."""
    kind = str((table.stored if table.stored and name in table.stored.names else table).schema.field(name).type)
    return _words(value, is_single="float" in kind and "double" not in kind)


def _words(value: Any, is_single: bool) -> str:
    if isinstance(value, list | tuple):
        items = [_words(item, is_single) for item in value[:_MOST_ITEMS]]
        if len(value) > _MOST_ITEMS:
            items.append(f"… {len(value):,} in all")
        return f"[{', '.join(items)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_words(item, is_single)}" for key, item in value.items()) + "}"
    if isinstance(value, bytes):
        return human_size(len(value))
    if isinstance(value, float):
        return repr(float(str(np.float32(value))) if is_single else value)
    return "" if value is None else str(value)


def share(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    percent = 100 * part / max(whole, 1)
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "<0.1%" if percent < 1 else ">99.9%"
    return f"{percent:.1f}".removesuffix(".0") + "%"
