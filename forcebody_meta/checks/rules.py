"""Runs the rules, and tallies how each ended. `build` runs those that see only Contents or Metadata."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from forcebody_meta.checks.privacy.credentials import without_credentials
from forcebody_meta.core.codes import all_codes
from forcebody_meta.core.findings import CannotRun, Finding, Outcome, Report, Unreadable
from forcebody_meta.core.personal import redacted_message
from forcebody_meta.core.text import suggest
from forcebody_meta.core.watching import told
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.privacy import PrivacyFilter

from .evidence import Evidence, Metadata
from .registry import Rule, all_rules, build_rules
from .results import Examined, Idle, Skipped, Unverified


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
    if rule.needs_hub and not published.build_info and not published.is_for_hub:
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
    for rule in (rule for rule in build_rules() if isinstance(seen, rule.sees)):
        tally.add(rule, results(rule))
    return tally.findings


def run_rules(evidence: Evidence) -> Report:
    tally = _Tally()
    for rule in told("Running rules", all_rules(), len(all_rules())):
        tally.add(rule, _results(rule, evidence))
    findings = [
        replace(f, message=without_credentials(f.message)) for f in tally.findings + evidence.published.problems
    ]
    findings = _privacy_filter(evidence).findings(dict.fromkeys(findings))
    failed = {finding.code for finding in findings if finding.severity != "note"}
    codes = dict.fromkeys(code for rule in all_rules() for code in rule.codes)  # two rules may share one
    return Report(findings, [tally.outcome(code, code in failed) for code in codes])


def with_findings(report: Report, findings: list[Finding]) -> Report:
    """A rule that is left with notes alone has not failed."""
    failed = {finding.code for finding in findings if finding.severity != "note"}
    checks = [
        replace(o, status="skipped" if o.reason else "passed") if o.status == "failed" and o.code not in failed else o
        for o in report.checks
    ]
    return replace(report, findings=findings, checks=checks)


def _privacy_filter(evidence: Evidence) -> PrivacyFilter:
    try:
        return PrivacyFilter.of(evidence.contents)
    except (Skipped, Unreadable):  # then no rule has read a value
        return PrivacyFilter()


def _reason(reasons: list[str] | None) -> str | None:
    unique = list(dict.fromkeys(redacted_message(without_credentials(reason)) for reason in reasons or ()))
    return "; ".join(unique[:4]) + (f"; and {len(unique) - 4} more" if len(unique) > 4 else "") or None


def with_ignores(
    findings: Iterable[Finding], by_author: Mapping[str, str], by_user: Mapping[str, str]
) -> list[Finding]:
    """An ignored finding stays, as a note with its reason. A release cannot excuse its own errors."""
    for code, reason in by_user.items():
        if code not in all_codes():
            raise CannotRun(f"`{code}` is no finding code. {suggest(code, all_codes())}")
        if not reason.strip():
            raise CannotRun(f"Give a reason for ignoring {code}: --ignore '{code}=the reason'.")
    return [
        replace(finding, severity="note", ignored=str(reason)) if reason else finding
        for finding in findings
        for reason in [by_user.get(finding.code) or (finding.severity == "warning" and by_author.get(finding.code))]
    ]
