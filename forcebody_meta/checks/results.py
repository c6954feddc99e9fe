"""What a rule gives besides findings: what it examined, and what it could not."""

from collections.abc import Iterable
from dataclasses import dataclass

from forcebody_meta.core.findings import Finding


@dataclass(frozen=True)
class Examined:
    """A rule that yields none of these, or only with a count of 0, does not pass."""

    count: int
    noun: str  # in the singular
    code: str = ""  # the one that it counts for, if not for all of the rule's


@dataclass(frozen=True)
class Unverified:
    """Yielded by a rule that could not see everything."""

    code: str
    reason: str


class Skipped(Exception):
    """Raised by a rule that cannot run at all."""


class Idle(Skipped):
    """Raised by a rule that nobody asked for, or that has nothing of its kind to look at. That is no gap."""


Results = Iterable[Finding | Unverified | Examined]
