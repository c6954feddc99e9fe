"""Every rule, in the order in which they run. `build` runs those that see only Contents or Metadata."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forcebody_meta.checks.privacy.credentials import credentials, without_credentials
from forcebody_meta.core.codes import CODES
from forcebody_meta.core.findings import CannotRun, Finding, Outcome, Report, Unreadable
from forcebody_meta.core.model import EXTENSION, Json
from forcebody_meta.core.text import suggest
from forcebody_meta.croissant.card import Card
from forcebody_meta.data.contents import Contents
from forcebody_meta.formats.registry import table_format

from .evidence import Evidence, Metadata
from .files import arrays
from .files import integrity as files
from .metadata import card, card_values, claims, datasets_card, hosting, neurips, prose, sizes
from .metadata import document as metadata
from .mlcroissant import round_trip
from .privacy import exposure
from .privacy import traces as privacy
from .results import Examined, Idle, Results, Skipped, Unverified
from .tables import habits, splits
from .tables import structure as tables
from .values import rules as values


@dataclass(frozen=True)
class Rule:
    run: Callable[[Any], Results]
    codes: tuple[str, ...]
    sees: type = Evidence
    reads_tables: bool = False  # then a table that cannot be read is a gap in it
    needs_hub: bool = False  # then it is idle on a hand-made release that is not meant for the Hub


def _on_document(rule: Callable[[Json, str], Results], *codes: str, at_build: bool = False) -> Rule:
    def run(seen: Metadata) -> Results:
        if seen.file is None:
            raise Skipped("there is no Croissant file")
        if rule is not metadata.context and not isinstance(seen.document.get("@context"), dict):
            raise Skipped("the context is at fault")
        yield from rule(seen.document, seen.file)
        yield Examined(1, "Croissant file")

    return Rule(run, codes, Metadata) if at_build else Rule(lambda evidence: run(evidence.metadata), codes)


def _on_tables(rule: Callable[[Contents], Results], *codes: str) -> Rule:
    return Rule(rule, codes, Contents, reads_tables=True)


def _card(seen: Metadata) -> Card:
    if seen.card is None:
        raise Idle("there is no dataset card")
    return seen.card


def _placeholders(evidence: Evidence) -> Results:
    yield from metadata.placeholders(evidence.document, evidence.file)
    yield from card.placeholders(evidence.published.card) if evidence.published.card else ()
    yield Examined(2 if evidence.published.card else 1, "file")


def _front_matter(seen: Metadata) -> Results:
    yield from card.front_matter(_card(seen))
    own = seen.document.get(EXTENSION)
    if not own or own.get("hub"):  # a hand-made card may have gone up before the Hub grew strict
        yield from card_values.refused_values(_card(seen), "error" if own else "warning")
    yield Examined(1, "card")


def _configs(seen: Metadata) -> Results:
    yield from card.configs(_card(seen), seen.paths)
    yield Examined(1, "card")
    if seen.paths is None:
        yield Unverified("card-config", "the data is not at hand")


def _datasets(seen: Metadata) -> Results:
    if seen.paths is None:
        raise Skipped("the data is not at hand")
    yield from datasets_card.misleads_datasets(_card(seen), seen.paths, seen.file)
    yield Examined(1, "card")


def _agreement(evidence: Evidence) -> Results:
    absent = [f.path or f.url for f in evidence.published.declared.files if not evidence.store.has(f.path or "")]
    has_tables = evidence.has_data and not any(map(table_format, absent))
    rows = [table.rows for table in evidence.tables.values()] if has_tables else []
    sets = [len(evidence.published.members(s)) for s in evidence.published.declared.file_sets] if rows else []
    yield from card.agreement(_card(evidence.metadata), evidence.document, [*rows, *sets])
    yield Examined(1, "card")
    if not rows:
        yield Unverified("size-category", "not every table is at hand" if evidence.tables else "no table is at hand")


def _hub_limits(contents: Contents) -> Results:
    if contents.release.extension and not contents.release.extension.get("hub"):
        raise Idle("only for a release on the Hub")
    yield from card.hub_limits({path: contents.store.files[path].size for path in contents.paths}, "warning")
    yield Examined(len(contents.paths), "file")


RULES = (
    _on_document(metadata.context, "bad-context", at_build=True),
    _on_document(metadata.properties, "missing-property", "invalid-property", at_build=True),
    _on_document(metadata.rai_properties, "unknown-rai-key", "rai-value", at_build=True),
    _on_document(metadata.identifiers, "bad-id", "dangling-id", at_build=True),
    _on_document(metadata.repeated_sources, "repeated-source"),
    _on_document(metadata.digests, "bad-digest", "unsafe-path"),
    _on_document(metadata.pinned_urls, "unpinned-url"),
    _on_document(credentials, "credential-in-url", at_build=True),
    _on_document(metadata.loadability, "no-record-set", "unloadable-file-set"),
    _on_document(metadata.stock_traps, "mlcroissant-trap"),
    Rule(_placeholders, ("placeholder",)),
    Rule(round_trip.validation, ("mlcroissant-invalid",)),
    Rule(_front_matter, ("card-front-matter", "card-vocabulary"), Metadata),
    Rule(_configs, ("card-config", "split-name"), Metadata),
    Rule(_datasets, ("card-misleads-datasets",), Metadata),
    Rule(_agreement, ("licence-mismatch", "size-category")),
    Rule(_hub_limits, ("hub-limit",), Contents, needs_hub=True),
    _on_tables(
        tables.reading,
        "unreadable-table",
        "duplicate-header",
        "ragged-row",
        "wrong-type",
        "missing-column",
        "row-count",
        "bad-source",
        "unclear-source",
        "transform-failed",
    ),
    _on_tables(tables.keys, "duplicate-key", "missing-key-value"),
    _on_tables(tables.references, "broken-reference"),
    _on_tables(splits.agreement, "split-mismatch"),
    _on_tables(splits.leaks, "split-leak"),
    _on_tables(tables.rows_against_files, "row-without-file", "file-without-row", "missing-partner"),
    Rule(prose.stale_counts, ("stale-count",), reads_tables=True),
    Rule(claims.statistics, ("wrong-statistic",)),
    Rule(claims.enumerations, ("enumeration-mismatch",)),
    Rule(claims.measured_variables, ("variable-mismatch",)),
    _on_document(claims.terms, "bad-doi", "usage-conflict", at_build=True),
    Rule(hosting.links, hosting.LINK_CODES),
    Rule(hosting.branch_beside_tag, ("branch-mismatch",)),
    Rule(files.checksum_lists, ("checksum-list",)),
    Rule(files.listing_faults, ("unreadable-file", "outside-link", "lfs-pointer", "partial-download", "damaged-array")),
    Rule(files.unopened, ("damaged-file", "empty-file", "doubtful-file", "not-supported", "odd-member")),
    Rule(files.names, ("unportable-name",), Contents),
    Rule(files.missing, ("missing-file", "empty-pattern")),
    Rule(files.extra, ("extra-file", "no-checksum")),
    Rule(files.changed, ("digest-mismatch", "size-mismatch", "card-edited", "output-mismatch")),
    Rule(arrays.fields, ("missing-field", "wrong-shape", "wrong-dtype", "odd-file", "mixed-units", "mixed-channels")),
    Rule(sizes.rounded_sizes, ("wrong-size",)),
    Rule(habits.exceptions, ()),
    Rule(values.faults, values.FAULTS),
    Rule(values.bounds, values.BOUNDS),
    Rule(values.repeated, ("duplicate-content",)),
    Rule(values.contradicted, ("contradicts-row",)),
    Rule(exposure.exposure, ("personal-data", "secret")),
    Rule(round_trip.round_trip, round_trip.CODES),
    Rule(neurips.profile, ("neurips-field", "neurips-url", "neurips-sample")),
    Rule(privacy.anonymity, ("identity-trace",)),
    Rule(privacy.absence, ("trace-found",)),
)


@dataclass
class _Tally:
    """What the rules have given so far."""

    findings: list[Finding] = field(default_factory=list)
    gaps: dict[str, list[str]] = field(default_factory=dict)  # this and the next two by code
    idle: dict[str, str] = field(default_factory=dict)
    examined: dict[str, Counter[str]] = field(default_factory=dict)

    def add(self, rule: Rule, results: Iterator[Finding | Unverified | Examined]) -> None:
        self.examined |= {code: Counter() for code in rule.codes}
        try:
            for result in results:
                if isinstance(result, Finding):
                    self.findings.append(result)
                elif isinstance(result, Examined):
                    for code in [result.code] if result.code else rule.codes:
                        self.examined.setdefault(code, Counter())[result.noun] += result.count
                else:
                    self.gaps.setdefault(result.code, []).append(result.reason)
        except Idle as reason:
            self.idle |= dict.fromkeys(rule.codes, str(reason))
        except (Skipped, Unreadable) as reason:
            self.findings += [reason.finding] if isinstance(reason, Unreadable) else []
            for code in rule.codes:
                self.gaps.setdefault(code, []).append(str(reason))

    def outcome(self, code: str, has_failed: bool) -> Outcome:
        examined, gap = dict(+self.examined[code]), _reason(self.gaps.get(code))
        if has_failed or gap:
            return Outcome(code, "failed" if has_failed else "skipped", gap, examined)
        if not examined:
            return Outcome(code, "skipped", self.idle.get(code, "nothing to check"), is_idle=True)
        return Outcome(code, "passed", None, examined)


def _results(rule: Rule, evidence: Evidence) -> Iterator[Finding | Unverified | Examined]:
    published = evidence.published
    if rule.needs_hub and not published.is_ours and not published.is_for_hub:
        raise Idle("only for a release on the Hub")
    if rule.reads_tables:
        unread = [name for name in evidence.related.tables if name not in evidence.tables]
        reasons = [f"`{name}`: {published.unread.get(name, 'it cannot be read')}" for name in unread]
        yield from (Unverified(code, reason) for code in rule.codes for reason in reasons)
    yield from rule.run(
        evidence.contents if rule.sees is Contents else evidence.metadata if rule.sees is Metadata else evidence
    )


def findings_in(seen: Contents | Metadata) -> list[Finding]:
    """For `build`: the findings of the rules that need no more than this."""

    def results(rule: Rule) -> Iterator[Finding | Unverified | Examined]:
        yield from rule.run(seen)

    tally = _Tally()
    for rule in (rule for rule in RULES if isinstance(seen, rule.sees)):
        tally.add(rule, results(rule))
    return tally.findings


def run_rules(evidence: Evidence) -> Report:
    tally = _Tally()
    for rule in RULES:
        tally.add(rule, _results(rule, evidence))
    findings = [
        replace(f, message=without_credentials(f.message)) for f in tally.findings + evidence.published.problems
    ]
    findings = list(dict.fromkeys(findings))
    failed = {finding.code for finding in findings if finding.severity != "note"}
    return Report(findings, [tally.outcome(code, code in failed) for rule in RULES for code in rule.codes])


def _reason(reasons: list[str] | None) -> str | None:
    unique = list(dict.fromkeys(map(without_credentials, reasons or ())))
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
