"""The findings as the page has them: by harm, each cause once, with what shows it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from forcebody_meta.core.codes import lookup
from forcebody_meta.core.findings import Finding, Report

from .anchors import Anchors
from .exhibits import Exhibit
from .offending import Offences, Offending
from .previews import Preview

_MOST_TOLD_APART = 2  # findings about one column
_MOST_CAUSES = 200
_MOST_ILLUSTRATED = 15


@dataclass
class Cause:
    """One finding, or those of one code about many rows of one column."""

    findings: list[Finding]
    id: str = ""
    offending: list[Offending] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def shown(self) -> int:
        return sum(part.size for part in self.offending)

    @property
    def previews(self) -> list[Preview]:
        items = (item for part in self.offending for item in (*part.items, *chain.from_iterable(part.pairs)))
        return [item.preview for item in items if item.preview]

    @property
    def examples(self) -> tuple[str, ...]:
        """Unless the rows on the page say the same."""
        is_merged = bool(self.first.common) and len(self.first.affected) > 1
        has_boxes = any(preview.svg for preview in self.previews)
        return self.first.examples if is_merged or has_boxes or not self.offending else ()

    @property
    def listed(self) -> int:
        """The rows or files that `check --rows` writes."""
        return sum(part.size for part in self.first.affected) or len(self.findings)


@dataclass
class Group:
    """The findings of one code and severity."""

    id: str
    title: str
    findings: list[Finding]
    causes: list[Cause]
    left_out: int  # causes

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def has_one_fix(self) -> bool:
        return len({finding.fix for finding in self.findings}) == 1


def groups_of(
    report: Report, anchor: Anchors, offences: Offences | None, exhibits_of: Callable[[Finding], list[Exhibit]]
) -> list[Group]:
    groups: list[Group] = []
    for findings in report.grouped():
        code = findings[0].code
        is_first = all(group.first.code != code for group in groups)
        id = anchor("finding", code) if is_first else anchor("finding", code, findings[0].severity)
        causes = _causes(findings, offences)
        for number, cause in enumerate(causes[:_MOST_CAUSES], 1):
            cause.id = f"{id}-{number}"
            if number <= _MOST_ILLUSTRATED:
                cause.offending = offences.of(cause.findings) if offences else []
                cause.exhibits = [] if cause.previews else exhibits_of(cause.first)
        left_out = max(len(causes) - _MOST_CAUSES, 0)
        groups.append(Group(id, lookup(code).meaning, findings, causes[:_MOST_CAUSES], left_out))
    return groups


def _causes(findings: list[Finding], offences: Offences | None) -> list[Cause]:
    """Each field has its turn before any has a second, so that no cause hides behind a commoner one."""
    by_column: dict[tuple[str | None, str | None], list[Finding]] = {}
    for finding in findings:
        by_column.setdefault((finding.file, finding.field), []).append(finding)
    by_field: dict[str | None, list[Cause]] = {}
    for (_, name), alike in by_column.items():
        is_one_cause = len(alike) > _MOST_TOLD_APART and offences and name and offences.is_about_rows(alike[0])
        by_field.setdefault(name, []).extend([Cause(alike)] if is_one_cause else (Cause([one]) for one in alike))
    return list(filter(None, chain.from_iterable(zip_longest(*by_field.values()))))
