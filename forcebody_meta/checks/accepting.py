"""Warnings that an author has accepted, with a reason, for some files or fields."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from forcebody_meta.core.codes import lookup
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Release
from forcebody_meta.core.names import name_matches
from forcebody_meta.core.personal import redacted_message
from forcebody_meta.core.text import as_list
from forcebody_meta.storage.paths import matching


class Acceptance(NamedTuple):
    code: str
    reason: str
    files: tuple[str, ...]  # paths or globs; none for any
    fields: tuple[str, ...]

    def covers(self, file: str | None, field: str | None) -> bool:
        if self.fields and not any(name_matches(name, field or "") for name in self.fields):
            return False
        is_named = file in (*self.files, *map(redacted_message, self.files))  # as a finding gives it
        return not self.files or is_named or bool(file and matching(self.files, [file]))


@dataclass(frozen=True)
class Accepted:
    entries: tuple[Acceptance, ...] = ()

    @classmethod
    def of(cls, entries: Any) -> "Accepted":
        """From the `accept` list of a source, or its copy in a release. An entry without a reason accepts nothing."""
        return cls(
            tuple(
                Acceptance(
                    str(entry.get("code")),
                    str(entry["reason"]),
                    *(tuple(map(str, as_list(entry.get(key)))) for key in ("file", "field")),
                )
                for entry in as_list(entries)
                if isinstance(entry, dict) and entry.get("reason")
            )
        )

    @classmethod
    def by(cls, release: Release) -> "Accepted":
        return cls.of(list(release.build_info.accept) if release.build_info else [])

    def reason(self, code: str, file: str | None, field: str | None, severity: str = "") -> str | None:
        """A release cannot excuse its own errors."""
        if (severity or lookup(code).severity) != "warning":
            return None
        return next((entry.reason for entry in self.entries if entry.code == code and entry.covers(file, field)), None)

    def applied(self, findings: Iterable[Finding]) -> list[Finding]:
        """An accepted finding stays, as a note. One about several files is accepted only if each of them is."""
        result = []
        for original in findings:
            reasons = [
                self.reason(original.code, file, original.field, original.severity)
                for file in (original.file, *original.also)
            ]
            result.append(replace(original, severity="note", ignored=reasons[0]) if all(reasons) else original)
        return result
