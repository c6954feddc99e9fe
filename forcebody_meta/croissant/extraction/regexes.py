"""Regular expressions from a stranger's file, run under a limit on processor time."""

import math
import re
import time
from typing import Any

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.text import shown

_SECONDS_A_VALUE = 1e-4  # added to the limit by each value, so that it does not bound the length of a table
_MOST_REPEATS = 100_000


class LimitedRegex:
    """The limit is for all its values together."""

    def __init__(self, pattern: str) -> None:
        import regex  # late: few releases have a regular expression

        self.pattern, self._seconds = pattern, float(limits.REGEX_SECONDS)
        if _repeats(pattern) > _MOST_REPEATS:  # which are written out when it is compiled
            raise self._refusal("limit-exceeded", f"repeats a part more than {_MOST_REPEATS:,} times")
        try:
            self._compiled = regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise self._refusal("bad-source", f"is malformed: {error}") from None

    def match(self, text: str) -> Any:
        return self._timed(self._compiled.match, text)

    def search(self, text: str) -> Any:
        return self._timed(self._compiled.search, text)

    def _timed(self, find: Any, text: str) -> Any:
        start = time.thread_time()
        try:
            match = find(text, timeout=max(min(self._seconds, limits.REGEX_SECONDS), 1e-6))
        except TimeoutError:
            raise self._refusal("limit-exceeded", f"was stopped after {limits.REGEX_SECONDS} s") from None
        self._seconds += _SECONDS_A_VALUE + len(text) * 1e-6 - (time.thread_time() - start)
        return match

    def _refusal(self, code: str, what: str) -> Unreadable:
        fix = "Write a simpler one, without a repeat inside a repeat." if code == "limit-exceeded" else ""
        return Unreadable(Finding(code, f"The regular expression {shown(self.pattern)} {what}.", fix=fix))


def _repeats(pattern: str) -> int:
    """No less than the most times that a part must repeat."""
    of_groups = [int(count[:9]) or 1 for count in re.findall(r"\)\s*\{(\d+)", pattern)]
    of_atoms = [int(count[:9]) for count in re.findall(r"(?<!\))\{(\d+)", pattern)]
    return math.prod(of_groups) * max([1, *of_atoms])
