"""A folder without a Croissant file declares nothing. What rests on our guess about it is a note, not a fault."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.personal import EMAIL
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.examples.pools import Pool
from forcebody_meta.data.infer.part_names import PLACEHOLDERS
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.formats.registry import is_code
from forcebody_meta.formats.tabular.questions import QUESTION

from .evidence import Evidence

# These are errors where a layout or a standard states the relation, and warnings where it is inferred.
_OF_RELATIONS = ("duplicate-key", "missing-key-value", "broken-reference", "split-mismatch")
_OF_READING = (QUESTION, "table-guess", "layout-not-used")
_OF_COLUMNS = ("label-near-miss", "odd-scale", "absurd-value", "missing-code", "not-a-number")
_TOLD_BETTER_BY = {
    "duplicate-key": ("duplicate-content", "label-conflict", "split-leak"),
    "contradicts-row": ("garbled-text",),
}
_WHEREVER_IT_IS = ("secret", "personal-data", "digest-mismatch")
_OF_MODELS = re.compile(
    r"(^|/)(results?|logs|leaderboard|checkpoints|model_outputs?)/|(^|[\W_])(predictions?|preds|submissions?)[\W_]",
    re.I,
)


def as_guessed(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    contents, listed = evidence.contents, list(findings)
    pools = [] if evidence.options.quick else evidence.inspection.examples.pools
    benchmarks = [pool for pool in pools if pool.is_comparable and not _is_of_models(_paths(pool))]
    weighed = (
        replace(finding, severity="note") if _rests_on_a_guess(finding, contents, benchmarks) else finding
        for finding in listed
        if not _is_told_already(finding, listed)
    )
    told = _once(_in_real_files(finding, contents) for finding in weighed)
    return PrivacyFilter.of(contents).findings(told)


def _once(findings: Iterable[Finding]) -> list[Finding]:
    """At its highest severity, and a header that several files share for all of them."""
    by_cause: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity == "note"):
        is_of_header = finding.code == "duplicate-header"
        first = by_cause.setdefault(
            key := finding.message if is_of_header else replace(finding, severity="note"), finding
        )
        if finding.file and finding.file not in (first.file, *first.also):
            by_cause[key] = replace(first, also=(*first.also, finding.file))
    return list(by_cause.values())


def _paths(pool: Pool) -> list[str]:
    return [path for member in pool.members for path in member.record_set.paths]


def _is_of_models(paths: list[str]) -> bool:
    return bool(paths) and all(map(_OF_MODELS.search, paths))


def _rests_on_a_guess(finding: Finding, contents: Contents, benchmarks: list[Pool]) -> bool:
    code = finding.code
    table = finding.affected[0].table if finding.affected else ""
    record_set = contents.release.tables.get(table)
    if code in _OF_READING or (code in _OF_RELATIONS and finding.severity == "warning"):
        return True
    if code == "contradicts-row" and record_set:
        return any(name.startswith("references:") for name in record_set.inferred)
    if (
        code == "absurd-value"
        and record_set
        and not any(f.unit for f in record_set.fields if f.header == finding.field)
    ):
        return True
    if code == "label-near-miss" and table and contents.tables[table].origin:
        if PLACEHOLDERS.fullmatch(finding.field or ""):  # a part of the paths, of unknown meaning
            return True
    if code == "personal-data" and finding.file and all(map(is_code, (finding.file, *finding.also))):
        return True  # a script's author, and not someone in the data
    if code == "personal-data" and _is_published_on_purpose(finding, benchmarks):
        return True
    if not benchmarks or code in _WHEREVER_IT_IS:
        return False
    if finding.file and _is_of_models([finding.file, *finding.also]):
        return True
    if code == "padded-text":  # inputs are compared without their spacing, and labels have `label-near-miss`
        return True
    if code == "empty-values":  # such as the labels of a test split
        return not any(finding.field in pool.roles.inputs for pool in benchmarks)
    return code in _OF_COLUMNS and bool(table) and finding.field not in set(_columns_in_use(table, benchmarks))


def _is_published_on_purpose(finding: Finding, benchmarks: list[Pool]) -> bool:
    """A photographer's credit, or an address in the running text of a benchmark, which comes from public sources."""
    if not (EMAIL.what in finding.message and finding.field):
        return f"holds {Personal.CREDIT.value}." in finding.message
    texts = [pool.roles for pool in benchmarks if not pool.roles.are_features]
    return any(finding.field in (*roles.inputs, *roles.options) for roles in texts) or any(
        finding.field == member.nest for pool in benchmarks for member in pool.members
    )


def _columns_in_use(table: str, benchmarks: list[Pool]) -> Iterator[str | None]:
    for pool in benchmarks:
        for member in (member for member in pool.members if member.record_set.name == table):
            yield from (*pool.roles.inputs, *pool.roles.labels, *pool.roles.tasks, member.record_set.splits.by)


def _is_told_already(finding: Finding, findings: list[Finding]) -> bool:
    """A row that is there twice has its id twice, too."""
    codes = _TOLD_BETTER_BY.get(finding.code)
    if not codes or not finding.affected or not finding.affected[0].table:
        return False
    told = [part for other in findings if other.code in codes for part in other.affected]
    return all(
        np.isin(part.rows, np.concatenate([[], *(other.rows for other in told if other.table == part.table)])).all()
        for part in finding.affected
    )


def _in_real_files(finding: Finding, contents: Contents) -> Finding:
    """A table that is derived from other files is not on disk, so its name tells a reviewer nothing."""
    derived = {table.label: table for table in contents.tables.values() if table.origin and table.rows}
    message, also = finding.message, tuple(derived[p].cited(0)[0] if p in derived else p for p in finding.also)
    for label, table in derived.items():
        message = re.sub(rf"(?<![\w/.-]){re.escape(label)}\b", f"the table of {_literal(table.cited(0)[0])}", message)
    file, line = finding.file, finding.line
    if file in derived:
        part = finding.affected[0] if finding.affected else None
        if part and part.table and part.size:
            file, line = contents.tables[part.table].cited(int(part.rows[0]))
        else:
            message = f"In the table made of this file and its like: {message}"
            file, line = derived[file].cited(0)[0], None
    return replace(finding, message=message, file=file, line=line, also=also)


def _literal(text: str) -> str:
    return text.replace("\\", r"\\")
