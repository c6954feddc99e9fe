"""Tells once what many findings have in common."""

from collections.abc import Iterable
from dataclasses import replace

from .affected import Affected
from .findings import SHOWN_EXAMPLES, Finding
from .text import counted

_MOST_APART = 3  # findings that differ only in their file
_MOST_EXAMPLES = 1000


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Call it last: a reason under `accept` may cover only some of one cause's findings."""
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        common = finding.common or (finding.message, finding.fix, finding.line, finding.field, finding.count)
        groups.setdefault((finding.code, finding.severity, finding.ignored, common), []).append(finding)
    result = []
    for group in groups.values():
        is_many = len(group) > (1 if group[0].common else _MOST_APART)
        result += [_as_one(group)] if is_many else group
    return result


def _as_one(group: list[Finding]) -> Finding:
    first = group[0]
    files = list(dict.fromkeys(path for finding in group for path in (finding.file, *finding.also) if path))
    also = tuple(path for path in files if path != first.file)
    affected = (
        tuple(part for finding in group for part in finding.affected)
        if all(finding.affected for finding in group)
        else ()
    )
    if not first.common:
        message = f"{first.message} The same goes for {counted(len(also), 'more file')}."
        return replace(
            first, message=message, also=also, count=len(files), examples=also[:SHOWN_EXAMPLES], affected=affected
        )
    has_one_fix = all(finding.fix == first.fix for finding in group)
    details = (
        f"{finding.place}: {finding.message}" + ("" if has_one_fix else f" {finding.fix}")
        for finding in group[:_MOST_EXAMPLES]
    )
    count, total = _rows(affected), sum({finding.file: finding.total or 0 for finding in group}.values())
    return replace(
        first,
        message=f"{len(group):,} {first.common}",
        fix=first.fix if has_one_fix else "",
        also=also,
        count=count or None,
        total=max(total, count) if count else None,
        examples=tuple(detail.removeprefix(": ").removesuffix(".") for detail in details),
        affected=affected,
    )


def _rows(affected: tuple[Affected, ...]) -> int:
    """A row or file counts once, however many of its fields have the fault."""
    import numpy as np

    by_table: dict[str, list[np.ndarray]] = {}
    for part in affected:
        by_table.setdefault(part.table, []).append(part.rows)
    files = {path for part in affected for path in part.files}
    return len(files) + sum(len(np.unique(np.concatenate(rows))) for rows in by_table.values())
