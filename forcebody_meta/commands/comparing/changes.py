"""The changes between two releases, and the version bump that Croissant's rule demands for them."""

import re
from dataclasses import asdict, dataclass, field

from forcebody_meta.core import notebook
from forcebody_meta.core.findings import Finding, Outcome, Report
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import listing

from .fields import FieldChanges
from .rows import RowChanges

BUMPS = ("none", "patch", "minor", "major")


@dataclass
class Changes:
    """What differs between two releases.

    Attributes:
        old_version: The version of the earlier release.
        new_version: That of the later one.
        files: The paths that were `added`, `removed` and `changed`.
        rows: By table, the rows that were added, removed, edited, or moved to another split.
        fields: By table or set, the fields that differ.
        figures: By expression, the old and the new value of each figure that differs.
        prose: By place, the old and the new text.
        entries: Each change, as the version bump that it needs and a sentence.
        unread: The tables that could not be compared.
    """

    old_version: str
    new_version: str
    files: dict[str, list[str]] = field(default_factory=dict)
    rows: dict[str, RowChanges] = field(default_factory=dict)
    fields: dict[str, FieldChanges] = field(default_factory=dict)
    figures: dict[str, list[str]] = field(default_factory=dict)
    prose: dict[str, list[str]] = field(default_factory=dict)
    entries: list[tuple[str, str]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def needed(self) -> str:
        """The version bump that the changes need: `none`, `patch`, `minor` or `major`."""
        return max((bump for bump, _ in self.entries), key=BUMPS.index, default="none")

    @property
    def made(self) -> str:
        """The bump that was made, or `unknown`."""
        old, new = (re.match(r"(\d+)\.(\d+)\.(\d+)", version) for version in (self.old_version, self.new_version))
        if not old or not new:
            return "unknown"
        steps = [int(after) - int(before) for before, after in zip(old.groups(), new.groups(), strict=True)]
        return next(("none" if step < 0 else BUMPS[3 - i] for i, step in enumerate(steps) if step), "none")

    @property
    def changelog(self) -> str:
        """A draft, as Markdown."""
        ordered = sorted(self.entries, key=lambda entry: -BUMPS.index(entry[0]))
        return f"## {self.new_version}\n\n" + "".join(f"- {words}\n" for _, words in ordered or [("", "No changes.")])

    @property
    def report(self) -> Report:
        """It has an error if the version rose too little."""
        versions = f"{self.old_version or '?'} to {self.new_version or '?'}"
        report = Report(summary=f"Version bump needed: {self.needed}. Made: {self.made} ({versions}).")
        if self.made != "unknown" and BUMPS.index(self.made) < BUMPS.index(self.needed):
            reason = next(words for bump, words in self.entries if bump == self.needed)
            message = f"This needs a {self.needed} version, and {versions} is not one. {reason}"
            report.findings.append(
                Finding("version-bump", message, severity="warning" if self.needed == "patch" else "")
            )
        doubt = (
            "a version is not x.y.z"
            if self.made == "unknown"
            else self.unread and f"{listing(self.unread)} could not be read"
        )
        report.checks = [
            Outcome("version-bump", "failed" if report.findings else "skipped" if doubt else "passed", doubt or None)
        ]
        return report

    def to_json(self) -> Json:
        """As `--json` prints it."""
        own = {key: value for key, value in asdict(self).items() if key != "entries"}
        return (
            self.report.to_json()
            | own
            | {"bump_needed": self.needed, "bump_made": self.made, "changelog": self.changelog}
        )

    def __str__(self) -> str:
        return f"{self.changelog}\n{self.report}"

    def _repr_html_(self) -> str:
        ordered = sorted(self.entries, key=lambda entry: -BUMPS.index(entry[0]))
        return notebook.document(
            self.report._repr_html_(), notebook.table(["Needs", "Change"], ordered) if ordered else ""
        )
