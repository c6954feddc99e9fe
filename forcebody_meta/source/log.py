"""Gathers the findings of one pass over a source and its data, so that every mistake is reported in one run."""

from collections.abc import Iterable
from typing import Any

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.yaml_nodes import line_of
from forcebody_meta.data.privacy import PrivacyFilter

from .loader import Source


class Log:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.privacy = PrivacyFilter()  # replaced once the data has been read
        self._in_source = dict.fromkeys(source.findings)
        self._in_data: dict[Finding, None] = {}

    @property
    def findings(self) -> list[Finding]:
        """Those of the source by line, then those of the data."""
        return self.privacy.findings([*sorted(self._in_source, key=lambda finding: finding.line or 0), *self._in_data])

    def report(self, code: str, message: str, at: Any, fix: str = "", key: str | None = None) -> None:
        """A mistake in the source. `at` is a string from it, or a line."""
        line = at if isinstance(at, int) else line_of(at)
        self._in_source[Finding(code, message, str(self.source.path), line=line, field=key, fix=fix)] = None

    def add(self, *findings: Finding) -> None:
        self.extend(findings)

    def extend(self, findings: Iterable[Finding]) -> None:
        self._in_data |= dict.fromkeys(findings)
