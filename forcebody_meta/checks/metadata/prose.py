"""Counts in prose that the data contradicts. Words are guessed at, so the rule is built to stay quiet in doubt."""

import re
from collections.abc import Iterator
from functools import cache, partial

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, Release
from forcebody_meta.core.text import identifier
from forcebody_meta.croissant.jsonld import node_id, prose
from forcebody_meta.data.figures.prose import segments
from forcebody_meta.data.infer.statistics import NUMBER, Kind, statistics

_CLAIM = re.compile(rf"(?P<number>{NUMBER.pattern})\s+(?:(?P<adjective>[A-Za-z-]+)\s+)??(?P<noun>[A-Za-z]+s|people)\b")
_ELSEWHERE = re.compile(
    r"\b(sources?|original(ly)?|raw|initial(ly)?|before|upstream|previous|candidate|excluded|removed)\b|(?<![a-z])v\d",
    re.I,
)
_HEDGE = re.compile(
    r"(about|over|under|around|nearly|approximately|than|least|most|up to|first|last|per|each|every|~|≈)\s*$", re.I
)
_RATE = re.compile(r"\s+(per|each|for each|apiece)\b", re.I)
_SUBJECTS = {"subjects", "persons", "participants", "patients", "people"}
_NEAR = 0.02


class _Counts:
    def __init__(self, evidence: Evidence) -> None:
        release, tables, published = evidence.related, evidence.tables, evidence.published
        self.files = {s.id: len(published.members(s)) for s in release.file_sets if not s.in_archive}
        self._statistics = cache(partial(statistics, release, tables, self.files))
        self._plain = {len(published.paths), *self.files.values(), *(table.rows for table in tables.values())}
        self._plain |= {
            int(e["value"].replace(",", "")) for e in release.ledger if NUMBER.fullmatch(e.get("value", ""))
        }
        self.rows = {name: table.rows for name, table in tables.items()}
        self.rows_of_node = dict(self.rows)
        by_path = {
            r.paths[0]: self.rows[r.name] for r in release.record_sets if r.name in self.rows and len(r.paths) == 1
        }
        for record_set in (r for r in release.record_sets if r.name in tables):
            for path in filter(evidence.store.has, record_set.splits.files.values()):
                by_path[path] = published.opened.split_file(record_set, path).rows
        self.rows_of_node |= {file.id: by_path[file.path] for file in release.files if file.path in by_path}
        self._plain |= set(by_path.values())
        used = {id for record_set in release.record_sets for id in record_set.needs}
        unread = [s for s in release.file_sets if s.id not in used and s.includes and not s.row]
        formats = {kind for one in release.distribution if one.id in used for kind in one.formats}
        unread_files = [f for f in release.files if f.id not in used and not f.is_repository and f.path not in by_path]
        unread_files = [file for file in unread_files if file.path != published.schema_path]
        # Then a table may be only a part of what the prose counts.
        is_partial = any(
            formats.intersection(kinds) for kinds in [s.formats for s in unread] + [f.formats for f in unread_files]
        )
        is_hand_made = not published.build_info or any(record_set.is_extracted for record_set in release.record_sets)
        self.totals = {} if is_partial and is_hand_made else _totals_by_noun(release, self.rows)

    def is_true(self, number: int) -> bool:
        """The tables are read for their statistics only if the number is no plain count."""
        return number in self._plain or any(s.value == number for s in self._statistics())

    def split_sizes(self, table: str) -> set[int]:
        return {s.value for s in self._statistics() if s.owner == table and s.kind == Kind.SPLIT}


def _totals_by_noun(release: Release, rows: dict[str, int]) -> dict[str, dict[str, int]]:
    totals: dict[str, dict[str, int]] = {}
    for name, count in rows.items():
        per = re.search(r"\bone (?:row|record) (?:per|for each) (\w+)", release.tables[name].description, re.I)
        nouns = {identifier(name).lower().removesuffix("s") + "s", *([per[1].lower() + "s"] if per else [])}
        for noun in nouns | (_SUBJECTS if nouns & _SUBJECTS else set()):
            totals.setdefault(noun, {})[name] = count
    return totals


@rule(
    Code(
        "stale-count",
        "warning",
        "The data contradicts a count in prose.",
        "Correct it, or let `import --link-figures` compute it.",
    ),
    reads_tables=True,
)
def stale_counts(evidence: Evidence) -> Results:
    if not evidence.tables:
        raise Idle("nothing to check: there is no table")
    texts = [text for _, _, text in prose(evidence.document)]
    texts += [evidence.published.card.body] if evidence.published.card else []
    yield Examined(len(texts), "text")
    counts = _Counts(evidence)
    for label, node, text in prose(evidence.document):
        is_headline = node is evidence.document and label == "description"
        for message, is_certain, _ in _contradictions(text, node_id(node), is_headline, counts):
            yield Finding(
                "stale-count",
                f"`{label}` {message}",
                evidence.file,
                field=label,
                severity="error" if is_certain else "",
            )
    card = evidence.published.card
    line = card.body_line if card else 0
    for piece, verbatim in segments(card.body if card else ""):
        for message, _, at in _contradictions("" if verbatim else piece, "", False, counts):
            yield Finding("stale-count", f"The card {message}", CARD, line + piece.count("\n", 0, at))
        line += piece.count("\n")


def _contradictions(text: str, node: str, is_headline: bool, counts: _Counts) -> Iterator[tuple[str, bool, int]]:
    """Each message, whether it is beyond doubt, and where in the text."""
    own = {
        "rows": counts.rows_of_node.get(node),
        "records": counts.rows_of_node.get(node),
        "files": counts.files.get(node),
    }
    claims = [
        (int(claim["number"].replace(",", "")[:30]), claim["noun"].lower(), claim)
        for claim in _CLAIM.finditer(text)
        if not _RATE.match(text, claim.end())
    ]
    seen = set()
    for number, noun, claim in claims:
        before = re.split(r"[.;]\s", text[max(claim.start() - 80, 0) : claim.start()])[-1]
        is_first = noun not in seen
        seen.add(noun)
        if _HEDGE.search(before) or _ELSEWHERE.search(claim[0]) or _ELSEWHERE.search(before[-40:]):
            continue
        words = " ".join(claim[0].split())
        if (actual := own.get(noun)) is not None and not claim["adjective"]:
            if is_first and all(n != actual for n, other, _ in claims if other == noun):
                is_bracketed, is_unknown = before.endswith("("), not counts.is_true(number)
                if is_bracketed or is_unknown or number > actual:
                    is_certain = number > actual or (is_bracketed and is_unknown)
                    yield f'says "{words}", and there are {actual:,}.', is_certain, claim.start()
        elif noun in counts.totals and not counts.is_true(number):
            totals = counts.totals[noun]
            landmarks = [n for name, total in totals.items() for n in (total, *counts.split_sizes(name))]
            near = min(landmarks, key=lambda n: abs(n - number))
            if number > max(totals.values()) or (is_headline and is_first):
                yield f'says "{words}", and the data has {max(totals.values()):,}.', False, claim.start()
            elif abs(near - number) <= _NEAR * near:
                yield f'says "{words}", and the nearest count in the data is {near:,}.', False, claim.start()
