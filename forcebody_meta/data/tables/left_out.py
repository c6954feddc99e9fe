"""Nothing is dropped in silence: names the sheets and JSON keys that are in no table."""

from collections.abc import Iterable

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import listing

from .table import Table


def parts_left_out(tables: Iterable[Table]) -> dict[str, list[str]]:
    """By file. Each table says which parts of its files it passes over, and a part is lost only if all do."""
    passed_over: dict[str, list[list[str]]] = {}
    for table in tables:
        for path, parts in table.passed_over.items():
            passed_over.setdefault(path, []).append(parts)
    lost = {
        path: [
            part
            for part in dict.fromkeys(part for parts in by_table for part in parts)
            if all(any(_is_within(part, other) for other in parts) for parts in by_table)
        ]
        for path, by_table in passed_over.items()
    }
    return {path: parts for path, parts in lost.items() if parts}


def _is_within(part: str, other: str) -> bool:
    return part == other or part.startswith(f"{other}.")


def left_out_findings(tables: Iterable[Table]) -> list[Finding]:
    """One for all the files that lose the same parts."""
    by_parts: dict[tuple[str, ...], list[str]] = {}
    for path, parts in parts_left_out(tables).items():
        by_parts.setdefault(tuple(parts), []).append(path)
    findings = []
    for lost, (path, *others) in by_parts.items():
        more = f" So too in {listing(others, 2)}." if others else ""
        message = f"In no record: {listing(f'`{part}`' for part in lost)}.{more}"
        findings.append(Finding("part-left-out", message, path, also=tuple(others)))
    return findings
