"""Replaces typed numbers in prose with the expressions that give them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Release
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.figures.prose import outside_verbatim
from forcebody_meta.data.infer.statistics import NUMBER, Kind, Statistic

_LEAST_UNMISTAKABLE = 1000  # a smaller number matches some statistic by chance
_LEAST_WORTH_LISTING = 10


class FigureLinker:
    def __init__(self, release: Release, found: list[Statistic], owners: Mapping[tuple[str, str], str]) -> None:
        """`owners` gives the table or set that a section's entry, such as a file, is about."""
        self.owners = owners
        self.by_value: dict[int, list[Statistic]] = defaultdict(list)
        for statistic in sorted(found, key=lambda statistic: statistic.kind):
            self.by_value[statistic.value].append(statistic)
        self.related = {(t.name, link.table) for t in release.record_sets for link in t.references.values()}
        self.related |= {(s.name, s.row.table) for s in release.file_sets if s.row}
        self.linked = 0
        self.doubtful: dict[int, list[str]] = defaultdict(list)

    def link(self, text: str, path: tuple[Any, ...]) -> str:
        def replacement(match: re.Match[str]) -> str:
            value = int(match[0].replace(",", "")[:30])
            statistic = self._choice(value, match[0], self.owners.get(path[:2]))
            if statistic is None or match.string[match.start() - 1 : match.start()] in ("{", "\\"):
                if value in self.by_value and value >= _LEAST_WORTH_LISTING:
                    self.doubtful[value].append(".".join(map(str, path)))
                return match[0]
            self.linked += 1
            return f"{{{{ {statistic.expression}{'' if ',' in match[0] else ':d'} }}}}"

        return outside_verbatim(text, lambda piece: NUMBER.sub(replacement, piece)) if " " in text else text

    def _choice(self, value: int, typed: str, owner: str | None) -> Statistic | None:
        candidates = self.by_value.get(value)
        may_be_a_year = "," not in typed and 1900 <= value <= 2100
        if not candidates or value < _LEAST_UNMISTAKABLE or may_be_a_year or typed[0] == "0":
            return None
        best = [statistic for statistic in candidates if statistic.kind == candidates[0].kind]
        if best[0].kind == Kind.TOTAL:
            # Tables and sets that are tied row for row count the same things.
            is_one_count = all({(s.owner, best[0].owner), (best[0].owner, s.owner)} & self.related for s in best[1:])
            return next((s for s in best if s.owner == owner), best[0] if is_one_count and value % 1000 else None)
        return best[0] if value % 1000 and len({(s.owner, s.rows) for s in best}) == 1 else None

    def doubts(self, file: str) -> Iterator[Finding]:
        for value, places in sorted(self.doubtful.items(), reverse=True):
            guesses = " or ".join(f"{{{{ {statistic.expression} }}}}" for statistic in self.by_value[value][:2])
            where = f"{counted(len(places), 'place')}: {listing(dict.fromkeys(places), 3)}"
            message = f"{value:,} may be {guesses}. It stands in {where}."
            yield Finding("doubtful-figure", message, file)
