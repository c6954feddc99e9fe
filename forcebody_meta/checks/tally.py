"""Gathers a fault from every table and task into one finding."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from forcebody_meta.checks.causes import cause
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import listing
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.examples.pools import Pool

LEAK_FIX = "Remove the copies, or move them into one split."
_NAMED_TASKS = 4


@dataclass
class Tally:
    code: str
    says: str | tuple[str, str]
    noun: str = "row"
    severity: str = ""
    fix: str = ""
    total: int = 0
    affected: list[Affected] = field(default_factory=list)
    by_task: Counter[str] = field(default_factory=Counter)
    by_table: Counter[str] = field(default_factory=Counter)  # of the tables without tasks
    assumed: dict[str, None] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on the first rows, in place of their values

    def add(
        self,
        pool: Pool,
        rows: np.ndarray,
        columns: Sequence[str],
        partners: np.ndarray | None = None,
        roles: Sequence[str] = ("input", "option"),
    ) -> None:
        """`roles` are those that the rule relied on."""
        if not len(rows):
            return
        self.affected += pool.affected(rows, columns, partners)
        self.assumed[pool.roles.assumed(*roles)] = None
        if len(pool.tasks.names) > 1:
            self.by_task.update(pool.tasks.names[task] for task in pool.tasks.codes[rows].tolist())
        else:
            self.by_table[pool.members[0].record_set.name] += len(rows)

    def findings(self, contents: Contents, more: str = "") -> Iterator[Finding]:
        places = self.by_task + self.by_table if self.by_task or len(self.by_table) > 1 else Counter()
        tasks = listing((f"`{name}` ({count:,})" for name, count in places.most_common()), _NAMED_TASKS)
        ending = (f" {more}" if more else "") + (f" In {tasks}." if tasks else "")
        one, several = (self.says, self.says) if isinstance(self.says, str) else self.says
        assumed = list(filter(None, self.assumed))
        return cause(
            contents,
            self.code,
            self.affected,
            total=self.total,
            says=(one + ending, several + ending),
            noun=self.noun,
            assumed="; ".join(assumed[:1] + (["and the like in other tables"] if len(assumed) > 1 else [])),
            remarks=self.remarks,
            severity=self.severity,
            fix=self.fix,
        )


class AcrossSplits:
    """A tally for each split that has rows of an earlier one."""

    def __init__(self, code: str, one: str, several: str, severity: str = "warning") -> None:
        """Each text has `{}` for the earlier splits."""
        self.code, self.texts, self.severity = code, (one, several), severity
        self.tallies: dict[str, Tally] = {}
        self.pools: set[Pool] = set()
        self.sources: dict[str, dict[str, None]] = {}

    def add(
        self,
        pool: Pool,
        rows: np.ndarray,
        columns: Sequence[str],
        partners: np.ndarray,
        roles: Sequence[str] = ("input", "option"),
    ) -> None:
        codes, names = pool.splits
        for code, name in enumerate(names):
            tally = self.tallies.setdefault(name, Tally(self.code, "", f"{name} row", self.severity, LEAK_FIX))
            tally.total += 0 if pool in self.pools else int((codes == code).sum())
            is_own = codes[rows] == code
            tally.add(pool, rows[is_own], columns, partners[is_own], roles)
            self.sources.setdefault(name, {}).update(
                dict.fromkeys(names[c] for c in np.unique(codes[partners[is_own]]))
            )
        self.pools.add(pool)

    def findings(self, contents: Contents) -> Iterator[Finding]:
        for name, tally in self.tallies.items():
            sources = " or ".join(self.sources[name])
            tally.says = self.texts[0].format(sources), self.texts[1].format(sources)
            yield from tally.findings(contents)


class ByChance:
    """Equal rows of a few categories and counts. They prove no fault, but a reviewer wants their figure."""

    def __init__(self) -> None:
        why = " Rows of so few values may be equal by chance."
        self.leaks = AcrossSplits("split-leak", "is in {}." + why, "are in {}." + why, "note")
        says = f"repeats another row.{why}", f"repeat another row.{why}"
        self.copies = Tally("duplicate-content", says, severity="note")

    def findings(self, contents: Contents) -> Iterator[Finding]:
        yield from self.leaks.findings(contents)
        yield from self.copies.findings(contents)
