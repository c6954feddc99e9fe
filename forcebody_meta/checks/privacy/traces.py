"""Traces of the authors in an anonymous release, and of a withdrawn subject in any."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding, capped
from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.personal import TELLTALES
from forcebody_meta.core.text import as_list, shown
from forcebody_meta.data.contents import Contents

from .searching import Hit, Search, Searcher
from .sweep import Sweep

ANONYMOUS = "Anonymous"
_SHORTEST_IN_BINARY = 8  # characters. A shorter text would be found in any large file
_TELLTALES = [
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b",
    r"(?<![\w.])/(?:home|Users)/[\w.-]+",
    r"\b[A-Za-z]:\\+Users\\+[\w. -]+",
    r"orcid\.org/\d{4}[\dX-]+",
]


def author_terms(agents: Iterable[Json]) -> list[str]:
    terms = []
    for agent in agents:
        name = plain_text(agent.get("name"))
        family = name.partition(",")[0] if "," in name else name.rpartition(" ")[2]
        terms += [name, plain_text(agent.get("affiliation")), plain_text(agent.get("url"))]
        terms += [family] if "Organization" not in str(agent.get("@type")) and len(family) > 2 else []
    return [term for term in dict.fromkeys(terms) if term and not term.lower().startswith("anonym")]


def identity_search(terms: Iterable[str]) -> Search:
    patterns, hints = list(_TELLTALES), [r"@|/home/|Users|orcid\.org"]
    for term in terms:
        words = r"[\s_-]+".join(map(re.escape, term.split()))
        # One word must match in case, so that the author Long is not found in "a long walk".
        patterns.append(rf"(?<![A-Za-z])(?i:{words})(?![a-z])" if " " in term else rf"(?<![A-Za-z]){words}(?![a-z])")
        if term.isalpha() and len(term) > 3:  # in an account name or a citation key
            patterns.append(rf"(?i:(?:datasets|\.com|\.co)/[\w.-]{{0,40}}{words}|\b{words}\d{{4}})")
        if len(names := term.split()) == 2:  # as DICOM writes it
            patterns.append(rf"(?i:{re.escape(names[1])}\^{re.escape(names[0])})")
        hints.append(f"(?i:{re.escape(max(term.split(), key=len, default=''))})")
    return Search(re.compile("|".join(patterns)), "|".join(hints))


def identity_searches(terms: Iterable[str]) -> list[Search]:
    """In a file that we cannot read, such as a PDF, only a whole name counts."""
    listed = list(terms)
    names = "|".join(re.escape(term) for term in listed if " " in term and len(term) >= _SHORTEST_IN_BINARY)
    in_binary = [Search(re.compile(rf"(?<![A-Za-z])(?:{names})(?![a-z])"), names, in_binary=True)] if names else []
    return [identity_search(listed), *in_binary]


def value_search(value: str) -> Search:
    """S1 is found in S1_walk, and not in S10. Jane Doe is also found as `Doe^Jane` and `jane_doe`."""
    words = [re.escape(word) for word in re.split(r"[\s^]+", value.strip())]
    spellings = "|".join(r"[\s^_,.-]{0,3}".join(order) for order in (words, words[-1:] + words[:-1]))
    pattern = re.compile(rf"(?<![^\W_])(?<!\d\.)(?:{spellings})(?![^\W_]|\.\d)", re.I)
    is_number, is_long = value.lstrip("-").isdigit(), len(value) >= _SHORTEST_IN_BINARY
    return Search(pattern, f"(?i:{max(words, key=len)})", in_numbers=is_number, in_binary=is_long)


def traces(code: str, hits: Iterable[Hit]) -> Iterator[Finding]:
    for hit in hits:
        row = f" in row {hit.row + 1:,}" if hit.row is not None and hit.line is None else ""
        holder = f"`{hit.field}`" if hit.field else hit.part
        what = next((each.what for each in TELLTALES if each.pattern.search(hit.found)), shown(hit.found))
        yield Finding(code, f"{holder} holds {what}{row}.", hit.file, hit.line, hit.field)


def _everything(evidence: Evidence) -> Contents:
    """With any code that is published beside the dataset. Without its data, a release still has files."""
    published = evidence.published
    if evidence.has_data:
        return replace(evidence.contents, paths=published.all_paths)
    return replace(published.contents(published.declared, {}), paths=published.all_paths)


def _search_release(evidence: Evidence, code: str, searches: list[Search]) -> Results:
    searcher = Searcher(searches)
    yield from traces(code, Sweep(_everything(evidence), searcher, evidence.local_paths).hits())
    yield Examined(len(evidence.published.all_paths), "file")
    yield from (Unverified(code, reason) for reason in searcher.gaps())
    if not evidence.has_data:
        yield Unverified(code, "the data is not at hand")


@rule(
    Code(
        "identity-trace",
        "error",
        "Something names an author.",
        "Remove it, or replace it under `anonymous` in the source.",
    )
)
def anonymity(evidence: Evidence) -> Results:
    if not evidence.options.anonymous:
        raise Idle("only with --anonymous")
    named = [
        agent for key in ("creator", "publisher") for agent in as_list(evidence.published.declared.document.get(key))
    ]
    agents = [agent if isinstance(agent, dict) else {"name": agent} for agent in named]
    yield from _search_release(
        evidence, "identity-trace", identity_searches([*author_terms(agents), *evidence.options.names])
    )


@rule(Code("trace-found", "error", "A value that should be absent is there.", "Remove it, and build again."))
def absence(evidence: Evidence) -> Results:
    if not evidence.options.absent:
        raise Idle("only with --absent")
    yield from _search_release(evidence, "trace-found", list(map(value_search, evidence.options.absent)))


def authors_in(contents: Contents, outputs: Mapping[str, str], terms: Iterable[str]) -> Iterator[Finding]:
    """For an anonymous build. `outputs` are the texts that it is about to write, by path."""
    searcher = Searcher(identity_searches(terms))
    for path, text in outputs.items():
        found = searcher.in_strings(text.split("\n"))
        yield from capped(traces("identity-trace", (Hit(search, match, path, at + 1) for at, search, match in found)))
    yield from traces("identity-trace", Sweep(contents, searcher).hits())
    for reason in searcher.gaps():
        yield Finding("identity-trace", f"Some files were {reason}.", fix="Look into them yourself.", severity="note")
