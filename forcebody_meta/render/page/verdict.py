"""What the top of the page says: the result, how far it can be trusted, and figures that add up."""

import datetime
from collections import Counter
from importlib.metadata import version

from forcebody_meta.core.codes import lookup
from forcebody_meta.core.findings import Outcome, Report
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import counted, in_words

_RESULTS = {"failed": "failed", "partial": "not checked in full", "passed": "passed", "idle": "did not apply"}


def verdict_of(report: Report, shortcuts: list[str]) -> Json:
    """`shortcuts` are sentences on what the reviewer's own flags left out."""
    errors, warnings = report.count("error"), report.count("warning")
    parts = [counted(errors, "error") if errors else "no errors", *([counted(warnings, "warning")] if warnings else [])]
    if report.coverage and report.coverage.caveat:
        parts.insert(0, report.coverage.caveat)
    if report.ignored:
        parts.append(f"{report.ignored:,} ignored")
    results = Counter(map(_result, report.checks))
    is_in_doubt = report.unseen or report.ignored or (report.coverage and report.coverage.caveat)
    return {
        "headline": ", ".join(parts).capitalize(),
        "tone": "error" if errors else "warning" if warnings or is_in_doubt else "good",
        "caveats": [*shortcuts, *_ignored(report)],
        "results": [(key, words, results[key]) for key, words in _RESULTS.items() if results[key]],
        "date": datetime.date.today().isoformat(),
        "version": version("forcebody-meta"),
    }


def _ignored(report: Report) -> list[str]:
    reasons = Counter((finding.code, finding.ignored) for finding in report.findings if finding.ignored)
    return [
        f"Ignored: {counted(count, 'finding')} of `{code}`, a rule that gives {lookup(code).severity}s. "
        f"The reason given: {reason}"
        for (code, reason), count in reasons.items()
    ]


def _result(outcome: Outcome) -> str:
    return outcome.status if outcome.status != "skipped" else "idle" if outcome.is_idle else "partial"


def rule_lists(report: Report) -> list[Json]:
    """The rules by how they ended."""
    lists = {key: list[Json]() for key in _RESULTS}
    for outcome in report.checks:
        examined = in_words(counted(count, noun) for noun, count in outcome.examined.items())
        lists[_result(outcome)].append(
            {"outcome": outcome, "meaning": lookup(outcome.code).meaning, "examined": examined}
        )
    return [{"key": key, "words": _RESULTS[key], "rules": rules} for key, rules in lists.items() if rules]
