"""Every rule of `check`, in the order in which they run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ..codes import CODES
from ..findings import CannotRun, Finding, Outcome, Report, Unreadable
from ..model import Json
from ..read.card import Card
from ..recordings.shapes import contradictions, dimension_sizes, oddities, survey_set
from ..scan.scanner import layouts_of
from ..text import counted, listing, suggest
from . import card, files, metadata, neurips, privacy, prose, round_trip, tables
from .evidence import Evidence, Results, Rule, Skipped, Unverified


def _on_document(rule: Callable[[Json, str], Results]) -> Callable[[Evidence], Results]:
    def run(evidence: Evidence) -> Results:
        if rule is not metadata.context and not isinstance(evidence.document.get("@context"), dict):
            raise Skipped("the context is at fault")
        return rule(evidence.document, evidence.file)

    return run


def _card(evidence: Evidence) -> Card:
    if evidence.published.card is None:
        raise Skipped("there is no README.md")
    return evidence.published.card


def _placeholders(evidence: Evidence) -> Results:
    yield from metadata.placeholders(evidence.document, evidence.file)
    yield from card.placeholders(evidence.published.card) if evidence.published.card else ()


def _configs(evidence: Evidence) -> Results:
    yield from card.configs(_card(evidence), evidence.published.paths if evidence.has_data else None)
    if not evidence.has_data:
        yield Unverified("card-config", "the data is not at hand")


def _agreement(evidence: Evidence) -> Results:
    rows = [table.rows for table in evidence.tables.values()] if evidence.has_data else []
    sets = [len(evidence.published.members(s)) for s in evidence.published.declared.file_sets] if rows else []
    yield from card.agreement(_card(evidence), evidence.document, [*rows, *sets])
    if not rows:
        yield Unverified("size-category", "no table is at hand")


def _hub_limits(evidence: Evidence) -> Results:
    evidence.need_data()
    sizes = {path: evidence.store.files[path].size for path in evidence.published.paths}
    return card.hub_limits(sizes, "warning")


def _on_tables(rule: Callable[[Evidence], Results], *codes: str) -> Rule:
    def run(evidence: Evidence) -> Results:
        if not evidence.tables:
            declared = evidence.published.declared
            is_idle = evidence.published.is_ours and not declared.tables
            raise Skipped("nothing to check: there is no table" if is_idle else "there is no table that we can read")
        yield from rule(evidence)
        if unread := [name for name in evidence.related.tables if name not in evidence.tables]:
            yield from (Unverified(code, f"{listing(unread)} could not be read") for code in codes)

    return Rule(run, codes)


def _reading(evidence: Evidence) -> Results:
    for name, table in evidence.tables.items():
        is_declared = "table" not in evidence.related.tables[name].inferred
        for finding in table.findings:
            if finding.severity == "error":
                yield finding if is_declared else replace(finding, severity="warning")
            elif is_declared and not evidence.published.is_ours:  # `build` has told our author
                yield finding
    yield from tables.columns(evidence.related, evidence.tables)


def _rows_against_files(evidence: Evidence) -> Results:
    linked = [file_set for file_set in evidence.related.file_sets if file_set.row]
    if not linked:
        is_doubt = any(file_set.inferred for file_set in evidence.related.array_sets)
        raise Skipped("no column seems to name the files" if is_doubt else "nothing to check: no column names files")
    for file_set in linked:
        yield from tables.rows_against_files(
            file_set, evidence.published.members(file_set), evidence.store.files, evidence.tables
        )


def _arrays(evidence: Evidence) -> Results:
    if not evidence.release.array_sets:
        raise Skipped("nothing to check: there are no array files")
    for file_set in evidence.release.array_sets:
        members = evidence.published.members(file_set)
        found = survey_set([field.name for field in file_set.fields], layouts_of(members, evidence.facts))
        sizes = dimension_sizes(file_set, found, evidence.tables)
        yield from contradictions(file_set, found, sizes)
        if not evidence.published.is_ours:
            yield from oddities(found, file_set.fields, sizes)
        elif unlisted := sorted(set(found.forms) - {field.name for field in file_set.fields}):
            for name in (n for n in unlisted if not found.is_opaque and not found.is_incidental(n)):
                yield Finding(
                    "odd-file", f"It has `{name}`, which SCHEMA lacks.", found.paths[found.holders(name).argmax()]
                )
        unread = sum(path not in evidence.facts for path in members)
        reasons = {
            f"{counted(unread, 'file')} of `{file_set.name}` not downloaded": unread,
            f"no SCHEMA file describes `{file_set.name}`": not file_set.fields,
            f"`{file_set.name}` is pickled": found.is_opaque,
        }
        for reason in (reason for reason, applies in reasons.items() if applies):
            yield from (Unverified(code, reason) for code in ("missing-field", "wrong-shape", "wrong-dtype"))
        if unread:
            yield from (Unverified(code, next(iter(reasons))) for code in ("damaged-array", "odd-file", "lfs-pointer"))


RULES = (
    Rule(_on_document(metadata.context), ("bad-context",)),
    Rule(_on_document(metadata.properties), ("missing-property", "invalid-property")),
    Rule(_on_document(metadata.rai_properties), ("unknown-rai-key", "rai-value")),
    Rule(_on_document(metadata.identifiers), ("bad-id", "dangling-id")),
    Rule(_on_document(metadata.digests), ("bad-digest", "unsafe-path")),
    Rule(_on_document(metadata.pinned_urls), ("unpinned-url",)),
    Rule(_on_document(metadata.loadability), ("no-record-set", "unloadable-file-set")),
    Rule(_on_document(metadata.stock_traps), ("mlcroissant-trap",)),
    Rule(_placeholders, ("placeholder",)),
    Rule(round_trip.validation, ("mlcroissant-invalid",)),
    Rule(lambda evidence: card.front_matter(_card(evidence)), ("card-front-matter", "card-vocabulary")),
    Rule(_configs, ("card-config", "split-name")),
    Rule(_agreement, ("licence-mismatch", "size-category")),
    Rule(_hub_limits, ("hub-limit",)),
    _on_tables(
        _reading, "unreadable-table", "duplicate-header", "ragged-row", "wrong-type", "missing-column", "row-count"
    ),
    _on_tables(lambda e: tables.keys(e.related, e.tables), "duplicate-key", "missing-key-value"),
    _on_tables(lambda e: tables.references(e.related, e.tables), "broken-reference"),
    _on_tables(lambda e: tables.splits(e.related, e.tables, e.published.split_file), "split-mismatch", "split-leak"),
    _on_tables(_rows_against_files, "row-without-file", "file-without-row", "missing-partner"),
    _on_tables(prose.stale_counts, "stale-count"),
    Rule(files.checksum_lists, ("checksum-list",)),
    Rule(files.listing_faults, ("unreadable-file", "outside-link", "lfs-pointer", "partial-download", "damaged-array")),
    Rule(files.unopened, ("damaged-file", "empty-file", "doubtful-file", "odd-member")),
    Rule(lambda evidence: files.unportable(evidence.published.paths), ("unportable-name",)),
    Rule(files.missing, ("missing-file", "empty-pattern")),
    Rule(files.extra, ("extra-file", "no-checksum")),
    Rule(files.changed, ("digest-mismatch", "size-mismatch", "card-edited", "output-mismatch")),
    Rule(_arrays, ("missing-field", "wrong-shape", "wrong-dtype", "odd-file")),
    Rule(round_trip.round_trip, round_trip.CODES),
    Rule(neurips.profile, ("neurips-field", "neurips-url", "neurips-sample")),
    Rule(privacy.anonymity, ("identity-trace",)),
    Rule(privacy.absence, ("trace-found",)),
)


def run_rules(evidence: Evidence) -> Report:
    findings: list[Finding] = []
    skipped: dict[str, list[str]] = {}
    for rule in RULES:
        try:
            for result in rule.run(evidence):
                if isinstance(result, Finding):
                    findings.append(result)
                else:
                    skipped.setdefault(result.code, []).append(result.reason)
        except (Skipped, Unreadable) as reason:
            findings += [reason.finding] if isinstance(reason, Unreadable) else []
            for code in rule.codes:
                skipped.setdefault(code, []).append(str(reason))
    findings = list(dict.fromkeys(findings + evidence.published.problems))
    if evidence.options.profile:
        findings = [replace(f, severity="error") if f.code in neurips.RAISED_TO_ERRORS else f for f in findings]
    failed = {finding.code for finding in findings if finding.severity != "note"}
    outcomes = [
        Outcome(
            code, "failed" if code in failed else "skipped" if code in skipped else "passed", _reason(skipped.get(code))
        )
        for rule in RULES
        for code in rule.codes
    ]
    return Report(findings, outcomes)


def _reason(reasons: list[str] | None) -> str | None:
    unique = list(dict.fromkeys(reasons or ()))
    return "; ".join(unique[:4]) + (f"; and {len(unique) - 4} more" if len(unique) > 4 else "") or None


def with_ignores(
    findings: Iterable[Finding], by_author: Mapping[str, str], by_user: Mapping[str, str]
) -> list[Finding]:
    """An ignored finding stays, as a note with its reason. A release cannot excuse its own errors."""
    for code, reason in by_user.items():
        if code not in CODES:
            raise CannotRun(f"`{code}` is no finding code. {suggest(code, CODES)}")
        if not reason.strip():
            raise CannotRun(f"Give a reason for ignoring {code}: --ignore '{code}=the reason'.")
    return [
        replace(finding, severity="note", ignored=str(reason)) if reason else finding
        for finding in findings
        for reason in [by_user.get(finding.code) or (finding.severity == "warning" and by_author.get(finding.code))]
    ]
