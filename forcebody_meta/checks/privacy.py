"""Traces of the authors in an anonymous release, and of a withdrawn subject in any."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..findings import MOST_PER_COLUMN, Finding, Unreadable, capped
from ..formats.registry import array_format
from ..formats.text_stream import unpacked_blocks
from ..limits import MIB
from ..model import Json, plain_text
from ..recordings.values import read_arrays
from ..store.base import Store
from ..store.paths import suffix
from ..tables import queries
from ..tables.table import Table
from ..text import as_list, counted, shown
from .evidence import Evidence
from .results import Examined, Idle, Results, Unverified

Search = Callable[[str], re.Match[str] | None]

ANONYMOUS = "Anonymous"
_TELLTALES = [
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b",
    r"(?<![\w.])/(?:home|Users)/[\w.-]+",
    r"\b[A-Za-z]:\\+Users\\+[\w. -]+",
    r"orcid\.org/\d{4}[\dX-]+",
]
_LARGEST_TEXT = 64 * MIB
_MOST_TEXT_ITEMS = 10_000


def author_terms(agents: Iterable[Json]) -> list[str]:
    terms = []
    for agent in agents:
        name = plain_text(agent.get("name"))
        family = name.partition(",")[0] if "," in name else name.rpartition(" ")[2]
        terms += [name, plain_text(agent.get("affiliation")), plain_text(agent.get("url"))]
        terms += [family] if "Organization" not in str(agent.get("@type")) and len(family) > 2 else []
    return [term for term in dict.fromkeys(terms) if term and not term.lower().startswith("anonym")]


def identity_search(terms: Iterable[str]) -> Search:
    patterns = list(_TELLTALES)
    for term in terms:
        words = r"[\s_-]+".join(map(re.escape, term.split()))
        # One word must match in case, so that the author Long is not found in "a long walk".
        patterns.append(rf"(?<![A-Za-z])(?i:{words})(?![a-z])" if " " in term else rf"(?<![A-Za-z]){words}(?![a-z])")
        if term.isalpha() and len(term) > 3:  # in an account name or a citation key
            patterns.append(rf"(?i:(?:datasets|\.com|\.co)/[\w.-]{{0,40}}{words}|\b{words}\d{{4}})")
    return re.compile("|".join(patterns)).search


def value_search(value: str) -> Search:
    """S1 is found in S1_walk, and not in S10."""
    return re.compile(rf"(?<![^\W_])(?<!\d\.){re.escape(value)}(?![^\W_]|\.\d)", re.I).search


def traces(
    code: str, search: Search, paths: Iterable[str], texts: Mapping[str, str], tables: Iterable[Table]
) -> Iterator[Finding]:
    for path in paths:
        if found := search(path):
            yield Finding(code, f"Its name holds {shown(found[0])}.", path)
    for path, text in texts.items():
        hits = ((number, search(line)) for number, line in enumerate(text.split("\n"), 1))
        yield from capped(Finding(code, f"It holds {shown(hit[0])}.", path, number) for number, hit in hits if hit)
    for table in tables:
        for name in (name for name, column in table.flat.items() if column.type in ("text", "integer")):
            cells = queries.first_rows(table, name, queries.python_test(lambda v: search(str(v))), MOST_PER_COLUMN + 1)
            yield from capped(
                Finding(code, f"`{name}` holds {shown(value)}.", *table.place(row), name)
                for value, row in cells.items()
            )


def text_files(store: Store, paths: Iterable[str]) -> dict[str, str]:
    """The files that are text, packed or not."""
    texts = {}
    for path in paths:
        if not array_format(path) and suffix(path) != ".parquet" and store.files[path].size <= _LARGEST_TEXT:
            try:
                with store.open(path) as file:
                    content = b"".join(unpacked_blocks(path, file))
            except Unreadable:
                continue  # the scan reports it
            if b"\0" not in content[:1024]:
                texts[path] = content.decode(errors="replace")
    return texts


def _search_release(evidence: Evidence, code: str, searches: list[Search]) -> Results:
    published = evidence.published
    tables = evidence.tables if evidence.has_data and published.croissant else {}
    in_tables = {path for name in tables for path in evidence.related.tables[name].paths}
    readable = [
        p for p in published.paths if p not in in_tables and (evidence.at_hand is None or p in evidence.at_hand)
    ]
    texts = text_files(evidence.store, readable)
    yield Examined(len(published.paths), "file")
    for search in searches:
        yield from traces(code, search, published.paths, texts, tables.values())
    unread = sum(bool(array_format(path)) and path not in evidence.facts for path in published.paths)
    for path, facts in evidence.facts.items():
        fields = list(facts.layout.fields()) if facts.layout else []
        unread += any(dtype == "object" for _, dtype, _ in fields)
        names = [n for n, dtype, shape in fields if _may_identify(dtype, shape)]
        try:
            values = read_arrays(evidence.store.local(path), path, names) if names else {}
        except Unreadable as error:
            yield error.finding
            continue
        for name, array in values.items():
            text = "\n".join(
                v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in array.ravel().tolist()
            )
            for found in filter(None, (search(text) for search in searches)):
                yield Finding(code, f"`{name}` holds {shown(found[0])}.", path, field=name)
    if unread or not evidence.has_data:
        yield Unverified(
            code, f"{counted(unread, 'array file')} pickled or not downloaded" if unread else "the data is not at hand"
        )


def _may_identify(dtype: str, shape: tuple[int, ...]) -> bool:
    return (dtype in ("str", "bytes") and sum(shape) <= _MOST_TEXT_ITEMS) or ("int" in dtype[:4] and not shape)


def anonymity(evidence: Evidence) -> Results:
    if not evidence.options.anonymous:
        raise Idle("only with --anonymous")
    named = [agent for key in ("creator", "publisher") for agent in as_list(evidence.document.get(key))]
    agents = [agent if isinstance(agent, dict) else {"name": agent} for agent in named]
    yield from _search_release(
        evidence, "identity-trace", [identity_search([*author_terms(agents), *evidence.options.names])]
    )


def absence(evidence: Evidence) -> Results:
    if not evidence.options.absent:
        raise Idle("only with --absent")
    yield from _search_release(evidence, "trace-found", list(map(value_search, evidence.options.absent)))
