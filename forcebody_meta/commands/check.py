"""`check`: validates a release, ours or not, against its data."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.coverage import coverage_of
from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.guesses import as_guessed
from forcebody_meta.checks.metadata.neurips import profile_names
from forcebody_meta.checks.mlcroissant import round_trip
from forcebody_meta.checks.registry import all_rules
from forcebody_meta.checks.results import Skipped
from forcebody_meta.checks.rules import run_rules, with_findings, with_ignores
from forcebody_meta.core.findings import CannotRun, Coverage, Outcome, Report, Unreadable, by_harm
from forcebody_meta.core.merging import merged
from forcebody_meta.core.text import as_list, suggest
from forcebody_meta.core.watching import watched_by
from forcebody_meta.core.workers import Progress, executor, job_count, silent
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.croissant.opening import open_release
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.affected_rows import is_rows_file, write_rows
from forcebody_meta.data.scan.scanner import is_worth_a_pool
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.destinations import check_destination
from forcebody_meta.storage.sharing import on_cluster

_SECONDS_WORTH_A_POOL = 3


def check(
    release: Address,
    data: Address | None = None,
    *,
    quick: bool = False,
    full: bool = False,
    profile: str | None = None,
    anonymous: bool = False,
    names: Iterable[str] = (),
    absent: Iterable[str] = (),
    ignore: Mapping[str, str] | None = None,
    fetch: int | Literal["all"] = 0,
    allow_private: bool = False,
    max_records: int | None = None,
    strict: bool = False,
    rows: Address | None = None,
    follow_links: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Checks any Croissant release against its data, or audits a folder that has no Croissant file.

    Args:
        release: A folder, a Croissant file or its URL, a dataset's page on the Hub, or an `hf://`, `s3://` or `gs://`
            address.
        data: The folder or the `s3://` or `gs://` prefix that contains the data, if it lies elsewhere.
        quick: Hash nothing, and compare only the first records.
        full: Have mlcroissant yield every record, and not only a sample beside the cells that it reads. It is slow.
        profile: A venue whose rules are added, such as `neurips`.
        anonymous: Look for traces of the authors.
        names: Further names to look for. They imply `anonymous`.
        absent: Values of which every trace is reported, such as a withdrawn subject's id.
        ignore: Finding codes to turn into notes, each with its reason.
        fetch: Download the files that are not local: `"all"`, or this many of each set.
        allow_private: With `fetch`, also from addresses that are not on the public internet.
        max_records: Compare at most this many records of each record set.
        strict: Count a warning, or anything that could not be checked, as a failure.
        rows: A CSV file to write, with a line for every row or file that a finding is about.
        follow_links: Follow links that lead out of the release.
        jobs: The processes to use. By default, one for each core.
        scheduler: The address of a Dask cluster to read the files on.
        progress: Called with a task's name, the work done and the total.
    """
    options = options_of(quick, profile, anonymous, names, absent, fetch, max_records, allow_private, full)
    if rows is not None:
        _check_rows_destination(Path(rows), release, data)
    options = replace(options, strict=strict, scheduler=scheduler)
    report, evidence = examine(release, data, options, ignore or {}, follow_links, jobs, progress)
    if rows is not None:
        contents = evidence.contents if evidence and any(finding.affected for finding in report.findings) else None
        with open(rows, "w", encoding="utf-8-sig", errors="replace", newline="") as output:  # Excel needs the mark
            write_rows(output, by_harm(report.findings), contents)
        report.written.append(str(rows))
    return report


def _check_rows_destination(path: Path, release: Address, data: Address | None) -> None:
    if path.suffix.lower() != ".csv" or not path.resolve().parent.is_dir():
        raise CannotRun(f"--rows takes a .csv file in a folder that exists, not {path}.")
    check_destination(path, None, [Path(release).parent if os.path.isfile(release) else release, data])
    if path.exists() and not is_rows_file(path):
        raise CannotRun(f"{path} exists, and --rows did not write it. Name another file.")


def file_count(fetch: int | str) -> int | Literal["all"]:
    if fetch != "all" and not str(fetch).isdecimal():
        raise CannotRun("--fetch takes a number of files for each set, or `all`.")
    return "all" if fetch == "all" else int(fetch)


def options_of(
    quick: bool = False,
    profile: str | None = None,
    anonymous: bool = False,
    names: Iterable[str] = (),
    absent: Iterable[str] = (),
    fetch: int | str = 0,
    max_records: int | None = None,
    allow_private: bool = False,
    full: bool = False,
) -> Options:
    if full and (quick or max_records is not None):
        raise CannotRun("--full yields every record, so it goes with neither --quick nor --max-records.")
    if profile is not None and profile not in (known := profile_names()):
        raise CannotRun(f"There is no profile `{profile}`. {suggest(profile, known)}")
    count = file_count(fetch)
    terms, values = (tuple(as_list(x) if isinstance(x, str) else x) for x in (names, absent))
    if not all(map(str.strip, (*terms, *values))):
        raise CannotRun("--name and --absent need a value that is not blank.")
    if max_records is not None and max_records < 1:
        raise CannotRun("--max-records must be 1 or more.")
    files = None if count == "all" else count
    return Options(
        quick=quick,
        profile=profile,
        anonymous=anonymous or bool(terms),
        names=terms,
        absent=values,
        fetch=files,
        max_records=max_records,
        allow_private=allow_private,
        full=full,
    )


def examine(
    release: Address,
    data: Address | None,
    options: Options,
    ignore: Mapping[str, str],
    follow_links: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> tuple[Report, Evidence | None]:
    """The report and, unless the Croissant file is unreadable, what it was drawn from."""
    with_ignores([], {}, ignore)  # a mistyped code should not wait for the end of a long check
    store, croissant = open_release(release, data, follow_links)
    if croissant is None and not store.is_remote:
        from .auditing import drafted

        with on_cluster(store, options.scheduler):
            draft = drafted(store, Path(release).resolve().name, jobs, progress)
            report, evidence = check_published(draft, options, ignore=ignore, jobs=jobs, progress=progress)
        report.summary = f"{draft.account}\n{report.summary}"
        return report, evidence
    try:
        published = Published(store, croissant)
    except Unreadable as error:
        reason = f"{croissant} cannot be read"
        outcomes = [Outcome(code, "skipped", reason) for rule in all_rules() for code in rule.codes]
        summary = f"{store.label}: {croissant} cannot be read."
        return Report(
            findings=[error.finding],
            checks=outcomes,
            written=[],
            summary=summary,
            coverage=Coverage(),
            strict=options.strict,
        ), None
    if croissant is None and not published.sums:
        raise CannotRun(
            f"{store.label} has neither a croissant.json nor a checksum list. Make them with `init` and `build`."
        )
    if options.fetch != 0:
        from forcebody_meta.croissant.downloads import with_downloads
        from forcebody_meta.storage.web import Fetching

        published = with_downloads(published, Fetching(options.allow_private, verify=options.quick, ask_again=True))
    with on_cluster(published.store, options.scheduler):
        return check_published(published, options, ignore=ignore, jobs=jobs, progress=progress)


def check_published(
    published: Published,
    options: Options,
    *,
    ignore: Mapping[str, str] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> tuple[Report, Evidence]:
    """Runs every rule on a release that is open, or on a `Draft`."""
    evidence = Evidence(published, options, progress)
    workers = job_count(jobs)
    is_long = workers > 1 and (
        round_trip.seconds(evidence) > _SECONDS_WORTH_A_POOL
        or (not published.store.cluster and is_worth_a_pool(evidence.requests))
    )
    with (
        TemporaryDirectory(prefix="forcebody-meta-") as scratch,
        executor(workers) if is_long else nullcontext() as pool,
        watched_by(progress),
    ):
        evidence.pool = pool
        _start_work(evidence, Path(scratch))
        report = run_rules(evidence)
        evidence.pool = None
        if isinstance(published, Draft):
            report = with_findings(report, as_guessed(report.findings, evidence))
    report.findings = Accepted.by(published.declared).applied(report.findings)
    by_author = published.build_info.ignore if published.build_info else {}
    report.findings = merged(with_ignores(report.findings, by_author, ignore or {}))
    compared = next(o.examined.get("record", 0) for o in report.checks if o.code == "value-mismatch")
    report.coverage, report.strict = coverage_of(evidence, compared), options.strict
    report.summary = _summary(
        report, f"{published.declared.name} {published.declared.version}".strip() or published.store.label
    )
    return report, evidence


def _start_work(evidence: Evidence, scratch: Path) -> None:
    """What the rules wait for goes to the workers first. mlcroissant's passes fill the time that the rules take."""
    with suppress(Skipped, Unreadable):  # the rules meet these again, and report them
        _ = evidence.facts
    evidence.round_trip = round_trip.RoundTrip(evidence, evidence.pool, scratch)
    with suppress(Skipped, Unreadable):
        _ = evidence.pool and evidence.published.declared.file_sets and evidence.inspection.cohorts
    evidence.round_trip.start_on_files()


def _summary(report: Report, name: str) -> str:
    statuses = [outcome.status for outcome in report.checks if not outcome.is_idle]
    rules = ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "failed", "skipped"))
    rules += f", {len(report.checks) - len(statuses)} did not apply"
    summary = f"{name}: {report.verdict}. Rules: {rules}. {report.coverage}"
    if report.ok or report.count("error"):
        return summary
    causes = {"warnings": report.count("warning"), "gaps in coverage": report.has_gaps}
    return f"{summary} --strict fails on {' and '.join(cause for cause, applies in causes.items() if applies)}."
