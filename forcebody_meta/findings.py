"""What every verb reports."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from .codes import CODES
from .text import counted

SEVERITIES = ("error", "warning", "note")
MOST_PER_COLUMN = 1000


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong or worth knowing. Severity and fix default to those of the code."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    field: str | None = None
    fix: str = ""
    severity: str = ""
    ignored: str | None = None
    also: tuple[str, ...] = ()  # the other files that it is about

    def __post_init__(self) -> None:
        entry = CODES[self.code]
        object.__setattr__(self, "severity", self.severity or entry.severity)
        object.__setattr__(self, "also", tuple(self.also))  # JSON gives a list back
        object.__setattr__(self, "fix", self.fix or entry.fix)

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part is not None)

    def __str__(self) -> str:
        return f"{self.place}: {self.message} {self.fix}".lstrip(": ")


@dataclass(frozen=True)
class Outcome:
    """How one rule ended: passed, failed or skipped."""

    code: str
    status: str
    reason: str | None = None
    examined: dict[str, int] = field(default_factory=dict, hash=False)  # how many of what, such as `record`
    is_idle: bool = False  # skipped because nobody asked for it, or the release has nothing of its kind


@dataclass(frozen=True)
class Coverage:
    """How much of a release `check` saw."""

    record_sets: int = 0
    record_sets_loaded: int = 0  # by our own reader
    record_sets_compared: int = 0  # with mlcroissant, in every value
    records_compared: int = 0
    files_hashed: int = 0  # and compared with a digest
    files_only_listed: int = 0
    files_not_at_hand: int = 0  # a file set without members counts as one
    metadata_only: bool = True

    @property
    def has_gaps(self) -> bool:
        is_whole = self.record_sets_compared == self.record_sets
        return self.metadata_only or not is_whole or bool(self.files_only_listed or self.files_not_at_hand)

    def __str__(self) -> str:
        sets = f"{self.record_sets_loaded:,} of {self.record_sets:,} loaded, {self.record_sets_compared:,} compared"
        records = f"{counted(self.records_compared, 'record')} compared with mlcroissant's"
        absent = f", {self.files_not_at_hand:,} not at hand" if self.files_not_at_hand else ""
        files = f"{self.files_hashed:,} hashed, {self.files_only_listed:,} only listed{absent}"
        return f"Record sets: {f'{sets}; {records}' if self.record_sets else 'none'}. Files: {files}."


@dataclass
class Report:
    """What a verb found, how each rule ended, and which files it wrote."""

    findings: list[Finding] = field(default_factory=list)
    checks: list[Outcome] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    summary: str = ""
    coverage: Coverage | None = None  # of `check` and `review`
    strict: bool = False  # whether a warning, or anything that was not seen, counts as a failure

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings) and not (self.strict and (self.count("warning") or self.has_gaps))

    @property
    def has_gaps(self) -> bool:
        return bool(self.unseen or (self.coverage and self.coverage.has_gaps))

    @property
    def verdict(self) -> str:
        """Such as `no errors, 2 warnings`."""
        errors = counted(self.count("error"), "error") if self.count("error") else "no errors"
        scope = "metadata only, " if self.coverage and self.coverage.metadata_only else ""
        return f"{scope}{errors}, {counted(self.count('warning'), 'warning')}"

    @property
    def unseen(self) -> list[Outcome]:
        """The skipped rules that had something to look at."""
        return [o for o in self.checks if o.status == "skipped" and not o.is_idle]

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def grouped(self) -> list[list[Finding]]:
        """Findings of one code and severity together, the gravest first."""
        groups: dict[tuple[str, str], list[Finding]] = {}
        for finding in sorted(self.findings, key=lambda f: SEVERITIES.index(f.severity)):
            groups.setdefault((finding.severity, finding.code), []).append(finding)
        return list(groups.values())

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}


class CannotRun(Exception):
    """The work could not start or go on: bad arguments, or input that cannot be read."""


class Unreadable(CannotRun):
    """One file cannot be read. A caller with more files to see keeps the finding and goes on."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class ReleaseWarning(UserWarning):
    """A record was loaded, but something in it needs the user's attention."""


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Bounds the findings about one column, which may be wrong in each of millions of rows."""
    remaining = iter(findings)
    yield from islice(remaining, MOST_PER_COLUMN)
    if (more := next(remaining, None)) is not None:
        message = f"More follow the first {MOST_PER_COLUMN:,}."
        yield Finding(more.code, message, more.file, more.line, more.field, severity=more.severity)
