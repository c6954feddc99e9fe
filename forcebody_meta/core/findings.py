"""What every verb reports."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from . import notebook
from .affected import Affected
from .codes import lookup
from .personal import redacted_message
from .text import counted, listing

SEVERITIES = ("error", "warning", "note")
MOST_PER_COLUMN = 1000
SHOWN_EXAMPLES = 3
_SHOWN_PER_CODE = 5
_INTERNAL = ("affected", "common")
_SHOWN_IN_A_NOTEBOOK = 20
_NAMED_FILES = 5
# Within a severity these come first: what harms people, then what makes a score wrong, then what spoils some rows.
_BY_HARM = (
    "secret",
    "personal-data",
    "split-leak",
    "label-leak",
    "answer-bias",
    "label-conflict",
    "bad-choice",
    "unseen-label",
    "near-copy",
    "bad-box",
    "duplicate-content",
    "false-claim",
    "garbled-text",
)


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong or worth knowing.

    Attributes:
        code: Its entry in [the list of findings](findings.md). Codes are stable.
        message: What was found.
        file: The file that it concerns, if any.
        line: The line or row in that file, if any.
        field: The key, column or field, if any.
        fix: What to do about it. By default, the advice of its code.
        severity: `error`, `warning` or `note`. By default, that of its code.
        ignored: The reason that was given for turning it into a note.
        also: The other files that it concerns.
        count: How many rows or files are affected, where it is about some of many.
        total: How many were examined.
        examples: The first few, each with its place. Where findings were merged, each of those.
        affected: All of them, for `check`'s `rows` and the review page. `--json` leaves it out.
        common: What it shares with other findings of one cause, which are then reported as one. It follows their
            number, as in "columns have no value."
    """

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    field: str | None = None
    fix: str = ""
    severity: str = ""
    ignored: str | None = None
    also: tuple[str, ...] = ()
    count: int | None = None
    total: int | None = None
    examples: tuple[str, ...] = ()
    affected: tuple[Affected, ...] = dataclasses.field(default=(), repr=False)
    common: str = dataclasses.field(default="", repr=False)

    def __post_init__(self) -> None:
        entry = lookup(self.code)
        object.__setattr__(self, "severity", self.severity or entry.severity)
        object.__setattr__(self, "also", tuple(map(redacted_message, self.also)))
        object.__setattr__(self, "examples", tuple(map(redacted_message, self.examples)))
        object.__setattr__(self, "affected", tuple(map(Affected.restored, self.affected)))
        object.__setattr__(self, "fix", redacted_message(self.fix) or entry.fix)
        for name in ("message", "file", "field", "common"):  # here, so that no rule can repeat a secret or an address
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, redacted_message(text))

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part is not None)

    def __str__(self) -> str:
        example = f" For example: {'; '.join(self.examples[:SHOWN_EXAMPLES])}." if self.examples else ""
        return f"{self.place}: {self.message}{example} {self.fix}".lstrip(": ")


@dataclass(frozen=True)
class Outcome:
    """How one rule ended.

    Attributes:
        code: The finding code that the rule can give.
        status: `passed`, `failed` or `skipped`.
        reason: What it could not look at, and why.
        examined: How many things of each kind it looked at, such as `{"record": 24}`.
        is_idle: It was skipped because nobody asked for it, or because the release has nothing of its kind.
    """

    code: str
    status: str
    reason: str | None = None
    examined: dict[str, int] = field(default_factory=dict, hash=False)
    is_idle: bool = False


@dataclass(frozen=True)
class Coverage:
    """How much of a release `check` saw.

    Attributes:
        record_sets: How many record sets the release has.
        record_sets_loaded: How many of them our own reader loaded.
        record_sets_compared: How many were compared with mlcroissant's, in every value.
        records_compared: How many records were compared.
        files_hashed: How many files were compared with a digest.
        files_only_listed: How many were seen, but not compared with one.
        files_not_at_hand: How many were absent. A file set without members counts as one.
        metadata_only: No data was read at all.
        records_yielded: How many of the compared records mlcroissant yielded. The cells of the others were compared
            as it had read them.
        files_not_read: The data files of a format, or a variant of one, that we do not read.
    """

    record_sets: int = 0
    record_sets_loaded: int = 0
    record_sets_compared: int = 0
    records_compared: int = 0
    files_hashed: int = 0
    files_only_listed: int = 0
    files_not_at_hand: int = 0
    metadata_only: bool = True
    records_yielded: int = 0
    files_not_read: tuple[str, ...] = ()

    @property
    def caveat(self) -> str:
        """What the verdict must not be read without, if anything."""
        return "metadata only" if self.metadata_only else ""

    @property
    def has_gaps(self) -> bool:
        is_whole = self.record_sets_compared == self.record_sets
        return self.metadata_only or not is_whole or bool(self.files_only_listed or self.files_not_at_hand)

    def __str__(self) -> str:
        sets = f"{self.record_sets_loaded:,} of {self.record_sets:,} loaded"
        sets += f", {self.record_sets_compared:,} compared in full"
        records = f"{counted(self.records_compared, 'record')} compared with mlcroissant's"
        if self.records_yielded < self.records_compared:
            records += f" (each cell as it reads it, and {counted(self.records_yielded, 'record')} as it yields them)"
        elif self.records_compared:
            records += " (as it yields them)"
        absent = f", {self.files_not_at_hand:,} not at hand" if self.files_not_at_hand else ""
        files = f"{self.files_hashed:,} hashed, {self.files_only_listed:,} only listed{absent}"
        seen = f"Record sets: {f'{sets}; {records}' if self.record_sets else 'none'}. Files: {files}."
        if not self.files_not_read:
            return seen
        one_of_each = {PurePosixPath(path).suffix.lower(): path for path in reversed(self.files_not_read)}
        named = self.files_not_read if len(self.files_not_read) <= _NAMED_FILES else sorted(one_of_each.values())
        return f"{seen} Of a format that is not read: {listing(named, _NAMED_FILES, len(self.files_not_read))}."


@dataclass
class Report:
    """What a command found, how each rule ended, and which files it wrote.

    Attributes:
        findings: Each `Finding`.
        checks: The `Outcome` of each rule.
        written: The files that were written.
        summary: The result in a few sentences.
        coverage: For `check` and `review`, how much of the release they saw.
        strict: A warning, or anything that was not seen, counts as a failure.
    """

    findings: list[Finding] = field(default_factory=list)
    checks: list[Outcome] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    summary: str = ""
    coverage: Coverage | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        self.summary = redacted_message(self.summary)

    @property
    def ok(self) -> bool:
        """Whether the command would exit with 0."""
        return not has_errors(self.findings) and not (self.strict and (self.count("warning") or self.has_gaps))

    @property
    def has_gaps(self) -> bool:
        return bool(self.unseen or (self.coverage and self.coverage.has_gaps))

    @property
    def verdict(self) -> str:
        """Such as `no errors, 2 warnings`."""
        errors = counted(self.count("error"), "error") if self.count("error") else "no errors"
        scope = f"{self.coverage.caveat}, " if self.coverage and self.coverage.caveat else ""
        ignored = f", {self.ignored:,} ignored" if self.ignored else ""
        return f"{scope}{errors}, {counted(self.count('warning'), 'warning')}{ignored}"

    @property
    def ignored(self) -> int:
        """The number of findings that were turned into notes."""
        return sum(bool(finding.ignored) for finding in self.findings)

    @property
    def unseen(self) -> list[Outcome]:
        """The skipped rules that had something to look at."""
        return [o for o in self.checks if o.status == "skipped" and not o.is_idle]

    def count(self, severity: str) -> int:
        """The number of findings of that severity."""
        return sum(finding.severity == severity for finding in self.findings)

    def grouped(self) -> list[list[Finding]]:
        """Findings of one code and severity together, the gravest first."""
        groups: dict[tuple[str, str], list[Finding]] = {}
        for finding in by_harm(self.findings):
            groups.setdefault((finding.severity, finding.code), []).append(finding)
        return list(groups.values())

    def to_json(self) -> dict[str, Any]:
        """As `--json` prints it."""
        findings = [
            {k: v for k, v in vars(finding).items() if k not in _INTERNAL} for finding in by_harm(self.findings)
        ]
        return {"ok": self.ok, **asdict(dataclasses.replace(self, findings=[])), "findings": findings}

    def __str__(self) -> str:
        lines = []
        for group in self.grouped():
            lines += [f"{finding.severity}: {finding.code}: {finding}" for finding in group[:_SHOWN_PER_CODE]]
            if len(group) > _SHOWN_PER_CODE:
                lines.append(f"... and {len(group) - _SHOWN_PER_CODE:,} more")
        return "\n".join([*lines, self.summary or self.verdict])

    def _repr_html_(self) -> str:
        tone = "error" if not self.ok else "warning" if self.count("warning") else "ok"
        parts = [notebook.headline(self.summary or self.verdict, tone)]
        for group in self.grouped():
            first, shown = group[0], group[:_SHOWN_IN_A_NOTEBOOK]
            count = f"{len(group):,}" if shown == group else f"the first {len(shown)} of {len(group):,}"
            table = notebook.table(["Where", "What", "Fix"], ([f.place, f.message, f.fix] for f in shown))
            title = f"{first.severity}: {first.code} ({count})"
            parts.append(notebook.folded(title, table, first.severity, is_open=first.severity != "note"))
        if self.unseen:
            table = notebook.table(["Rule", "Why"], ([outcome.code, outcome.reason] for outcome in self.unseen))
            parts.append(notebook.folded(f"{counted(len(self.unseen), 'rule')} skipped", table))
        return notebook.document(*parts)


class CannotRun(Exception):
    """The work could not start or go on: bad arguments, or input that cannot be read."""


class Unreadable(CannotRun):
    """One file cannot be read. A caller with more files to see keeps the finding and goes on."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class Outage(CannotRun):
    """An object store or a cluster has failed us. That says nothing of any file, so it must never become a finding."""


class ReleaseWarning(UserWarning):
    """A record was loaded, but something in it needs the user's attention."""


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    """By severity, then by the harm of the code, then by the share that is affected. Others keep their order."""

    def rank(finding: Finding) -> tuple[int, int, float]:
        harm = _BY_HARM.index(finding.code) if finding.code in _BY_HARM else len(_BY_HARM)
        return SEVERITIES.index(finding.severity), harm, -(finding.count or 0) / (finding.total or 1)

    return sorted(findings, key=rank)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Bounds the findings about one column, which may be wrong in each of millions of rows."""
    remaining = iter(findings)
    yield from islice(remaining, MOST_PER_COLUMN)
    if (more := next(remaining, None)) is not None:
        message = f"More follow the first {MOST_PER_COLUMN:,}."
        yield Finding(more.code, message, more.file, more.line, more.field, severity=more.severity)
