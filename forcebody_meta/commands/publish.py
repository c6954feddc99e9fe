"""`publish`: checks a release, uploads what differs, verifies the Hub's listing, and pins the version."""

from collections.abc import Mapping

from forcebody_meta.checks.evidence import Options
from forcebody_meta.checks.metadata.card import hub_limits
from forcebody_meta.commands.publishing.plan import Plan, card_objections, destination, make_plan
from forcebody_meta.commands.publishing.release import Publication, carry_out, planned
from forcebody_meta.core.findings import CannotRun, Report, has_errors
from forcebody_meta.core.workers import Progress, job_count, silent
from forcebody_meta.data.scan.scanner import problems, request, scan
from forcebody_meta.storage.address import Address, is_remote

from .check import examine


def publish(
    release: Address,
    data: Address | None = None,
    *,
    dry_run: bool = False,
    delete: bool = False,
    private: bool = False,
    quick: bool = False,
    ignore: Mapping[str, str] | None = None,
    follow_links: bool = False,
    progress: Progress = silent,
) -> Publication:
    """Checks a built release, uploads what differs to the Hub, and makes the version's tag and branch.

    Unlike the command, it does not ask first. Nothing is uploaded if the check or the Hub finds an error in it.

    Args:
        release: A built folder.
        data: The folder that contains the data, if it lies elsewhere.
        dry_run: Stop at the plan, which is then the summary.
        delete: Delete the remote files that the release lacks.
        private: Make a new repository private.
        quick: Run the quick check first, in place of the full one.
        ignore: Finding codes to turn into notes, each with its reason.
        follow_links: Follow links that lead out of the release.
        progress: Called with a task's name, the work done and the total.
    """
    report, plan = prepare(release, data, quick, ignore or {}, follow_links, delete, progress)
    if plan is None:
        return Publication(**vars(report))
    result = planned(plan) if dry_run else carry_out(plan, private, progress)
    result.findings, result.checks = [*report.findings, *result.findings], report.checks
    return result


def prepare(
    release: Address,
    data: Address | None,
    quick: bool,
    ignore: Mapping[str, str],
    follow_links: bool,
    delete: bool,
    progress: Progress,
) -> tuple[Report, Plan | None]:
    """All that comes before the first byte is uploaded. There is no plan if the report has errors."""
    if is_remote(release):
        raise CannotRun(f"{release} is an address. `publish` takes a built folder.")
    report, evidence = examine(release, data, Options(quick=quick), ignore, follow_links, None, progress)
    if evidence is None or not report.ok:
        return report, None
    published, store = evidence.published, evidence.store
    if not evidence.has_data:
        raise CannotRun(f"The data is not in {store.label}. Name its folder with --data.")
    repo, tag = destination(published)
    faults = list(hub_limits({path: store.files[path].size for path in published.paths}))
    if not has_errors(faults):
        faults += card_objections(published, repo)
    if not has_errors(faults):
        requests = [request(store, path, ("sha256", "blob"), False) for path in published.paths]
        facts = scan(requests, job_count(None), progress=progress)
        faults += problems(facts)
    if has_errors(faults):
        return Report(faults, summary="Nothing was uploaded."), None
    report.findings += [fault for fault in faults if fault not in report.findings]
    return report, make_plan(published, repo, tag, {path: facts[path].digests for path in published.paths}, delete)
