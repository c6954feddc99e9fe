"""What an export takes over from its parent besides rows: prose, without the parent's figures, and licence files."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Outage, Unreadable
from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.text import as_list
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.figures.prose import escape, interpolate, outside_verbatim, split_format
from forcebody_meta.data.figures.values import FigureError
from forcebody_meta.source.loader import load_source, map_prose
from forcebody_meta.source.resolve.figures import UNAVAILABLE
from forcebody_meta.storage.copies import on_disk
from forcebody_meta.storage.paths import is_safe

_LICENCE_FILE = re.compile(r"(?:LICEN[CS]E|COPYING|NOTICE)(?:[-._][^/]*)?", re.I)


def with_own_figures(document: Json, parent: Published, unchanged: Collection[str]) -> Json:
    """The document's prose, which is as the parent published it, as that of a source.

    A figure of the `unchanged` tables keeps its value. Any other is computed anew if the parent's source is there to
    tell where it stands, and else reads n/a.
    """
    ledger = {entry["expression"]: entry for entry in parent.declared.ledger}
    outdated = {
        written: entry["value"]
        for written, entry in ledger.items()
        if "stated" not in entry and not set(unchanged) & set(re.findall(r"\w+", written))
    }
    if not outdated:
        return map_prose(document, lambda text, _: escape(text))
    source = _source_of(parent)
    templates: dict[str, str] = {}

    def value_of(inside: str | None) -> str:
        return ledger[_as_written(inside)]["value"]

    def expression_or_value(inside: str | None) -> str:
        return f"\0{inside}}}}}" if _as_written(inside) in outdated else value_of(inside)

    def remember(text: str, _: object) -> str:
        try:
            template = escape(interpolate(text, expression_or_value)).replace("\0", "{{")
            templates[interpolate(text, value_of).strip()] = template
        except (KeyError, FigureError):  # edited since the build
            pass
        return text

    map_prose(source, remember)
    values = "|".join(map(re.escape, sorted(filter(None, outdated.values()), key=len, reverse=True))) or "(?!)"
    figure = re.compile(rf"(?<![\w.,/-])(?:{values})(?![\w/-]|[.,]\d)")

    def rewritten(text: str, path: tuple[object, ...]) -> str:
        if text.strip() in templates:
            return templates[text.strip()]
        is_a_sentence = " " in text and (path[0] != "dataset" or path[-1] == "description")
        return escape(outside_verbatim(text, lambda piece: figure.sub(UNAVAILABLE, piece)) if is_a_sentence else text)

    named = {key: source[key] for key in ("figures", "stated") if key in source}
    return map_prose(document, rewritten) | named


def _as_written(inside: str | None) -> str:
    expression, spec = split_format(inside)
    return " ".join(expression.split()) + (f":{spec}" if spec else "")


def _source_of(parent: Published) -> Json:
    """Empty unless it lies in the release's folder."""
    name = parent.build_info and parent.build_info.source
    if not name or not parent.store.has(name):
        return {}
    try:
        with on_disk(parent.store.entry(name), name) as location:
            return load_source(location).document
    except Outage:
        raise
    except (CannotRun, Unreadable):
        return {}


def copy_licence_files(parent: Published, out: Path) -> list[str]:
    """Those that the parent's licence links to, and those named like one. Returns their paths."""
    paths = [*_linked_licence_files(parent).values(), *filter(_LICENCE_FILE.fullmatch, parent.paths)]
    for path in paths:
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        with parent.store.open(path) as original, (out / path).open("wb") as copy:
            shutil.copyfileobj(original, copy)
    return paths


def licences_with_files(parent: Published, others: object) -> list[object]:
    """`dataset.license` for the copies. `others` is that key as drafted from the parent, which knows no files."""
    linked = _linked_licence_files(parent)
    name = str(parent.card.front.get("license_name") or "") if parent.card else ""
    custom = [{"name": name or "Custom licence", "url": path} for path in linked.values()]
    return [*(entry for entry in as_list(others) if entry not in linked), *custom]


def _linked_licence_files(parent: Published) -> dict[str, str]:
    """Paths by the link that the parent gives."""
    links = {plain_text(link) for link in as_list(parent.declared.about.get("license"))}
    files = (file for file in parent.declared.files if file.url in links and file.path and is_safe(file.path))
    return {file.url: str(file.path) for file in files if parent.store.has(str(file.path))}
