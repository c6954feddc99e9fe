"""What a rule gives besides findings: what it examined, and what it could not."""

from collections.abc import Iterable
from dataclasses import dataclass

from forcebody_meta.core.findings import Finding


@dataclass(frozen=True)
class Examined:
    """What a rule looked at. A rule that yields none of these, or only with a count of 0, does not pass.

    Attributes:
        count: How many. The counts for one noun add up.
        noun: What they are, in the singular.
        code: The code that it counts for, if not for all of the rule's.
    """

    count: int
    noun: str
    code: str = ""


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
