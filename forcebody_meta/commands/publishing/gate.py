"""What is published is what was checked: the files of a current build, and nothing private.

Every publish passes `admit`, which makes no request to the Hub.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from forcebody_meta.checks.evidence import Options
from forcebody_meta.checks.privacy.traces import ANONYMOUS
from forcebody_meta.commands.building.last_source import last_source
from forcebody_meta.commands.building.pipeline import Settings, build_source
from forcebody_meta.commands.check import examine
from forcebody_meta.core.findings import CannotRun, Finding, Report
from forcebody_meta.core.text import counted
from forcebody_meta.core.workers import Progress
from forcebody_meta.croissant.jsonld import nodes, text
from forcebody_meta.croissant.published import Published
from forcebody_meta.source.loader import load_source
from forcebody_meta.storage.address import Address, is_remote
from forcebody_meta.storage.local import LocalStore

# Warnings to `check`. Once they are published, the harm is done.
_BLOCKING_CODES = ("secret", "credential-in-url", "personal-data", "split-leak")
_QUICK_RECORDS = 5


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A folder to publish, and how to check it."""

    release: Address
    data: Address | None = None
    source: Address | None = None
    quick: bool = False
    ignore: Mapping[str, str] = field(default_factory=dict)
    follow_links: bool = False
    allow_template: bool = False


def admit(candidate: Candidate, progress: Progress) -> tuple[Report, Published | None]:
    """The report and, if nothing stands against publishing it, the release."""
    if is_remote(candidate.release):
        raise CannotRun(f"{candidate.release} is an address. `publish` takes a built folder.")
    # `check --quick` reads no values, so it would miss all that blocks. Only mlcroissant's part may be cut short.
    options = Options(max_records=_QUICK_RECORDS if candidate.quick else None)
    report, evidence = examine(
        candidate.release, candidate.data, options, candidate.ignore, candidate.follow_links, None, progress
    )
    if evidence is None:
        return report, None
    if not evidence.has_data:
        raise CannotRun(f"The data is not in {evidence.store.label}. Name its folder with --data.")
    report.findings = list(map(_blocking, report.findings))
    if evidence.published.build_info:
        report.findings += _staleness(evidence.published, candidate, progress)
    if not report.ok:
        report.summary = f"{counted(report.count('error'), 'error')}. Nothing was uploaded."
    return report, evidence.published if report.ok else None


def _blocking(finding: Finding) -> Finding:
    """One that was accepted with a reason is a note by now."""
    if finding.code not in _BLOCKING_CODES or finding.severity != "warning":
        return finding
    fix = f"{finding.fix} It stops `publish` unless it is accepted with a reason."
    return replace(finding, severity="error", fix=fix)


def _staleness(published: Published, candidate: Candidate, progress: Progress) -> Iterator[Finding]:
    """What `build --check` finds. No reason excuses it."""
    assert isinstance(published.store, LocalStore)
    out, data = Path(published.store.roots[0]), Path(published.store.roots[-1])
    source = load_source(_source_path(published, candidate, out, data))
    if source.spec.card.template is not None and not candidate.allow_template:
        raise CannotRun(f"{source.path} names a template, which can run code. If you trust it, pass --allow-template.")
    built_by = [text(creator, "name") for creator in nodes(published.declared.document, "creator")]
    is_anonymous = built_by == [ANONYMOUS] and [agent.name for agent in source.spec.dataset.creators] != built_by
    settings = Settings(
        check=True, anonymous=is_anonymous, follow_links=candidate.follow_links, progress=progress, lenient=True
    )
    errors = [finding for finding in build_source(source, data, out, settings).findings if finding.severity == "error"]
    if stale := [finding for finding in errors if finding.code == "stale-output"]:
        yield from stale
    elif errors:
        message = f"It has changed since the build, or the data has, and a build would fail: {errors[0].message}"
        yield Finding("stale-output", message, str(source.path))


def _source_path(published: Published, candidate: Candidate, out: Path, data: Path) -> Path:
    if candidate.source is not None:
        return Path(candidate.source)
    recorded = published.build_info and published.build_info.source
    path = data / recorded if recorded else last_source(out)
    if path is None or not path.is_file():
        raise CannotRun("`publish` needs the source, to see that the build is current. Name it with --source.")
    return path
