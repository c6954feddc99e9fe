"""`publish`: checks a release, uploads what differs, verifies the Hub's listing, and pins the version."""

from collections.abc import Mapping

from forcebody_meta.checks.metadata.card import hub_limits
from forcebody_meta.commands.publishing.gate import Candidate, admit
from forcebody_meta.commands.publishing.plan import UploadPlan, card_objections, destination, make_plan
from forcebody_meta.commands.publishing.release import Publication, carry_out, planned
from forcebody_meta.commands.publishing.visibility import Wish, wish_of
from forcebody_meta.core.findings import Report, has_errors
from forcebody_meta.core.workers import Progress, job_count, silent
from forcebody_meta.data.scan.scanner import problems, request, scan
from forcebody_meta.storage.address import Address

_NOT_UPLOADED = "Nothing was uploaded."


def publish(
    release: Address,
    data: Address | None = None,
    *,
    source: Address | None = None,
    dry_run: bool = False,
    delete: bool = False,
    public: bool = False,
    private: bool = False,
    quick: bool = False,
    ignore: Mapping[str, str] | None = None,
    follow_links: bool = False,
    allow_template: bool = False,
    progress: Progress = silent,
) -> Publication:
    """Checks a built release, uploads what differs to the Hub, and makes the version's tag and branch.

    Unlike the command, it does not ask first. Nothing is uploaded if the check or the Hub finds an error in it, or if
    the build is not current. A new repository is private.

    Args:
        release: A built folder.
        data: The folder that contains the data, if it lies elsewhere.
        source: The YAML source. By default, the one that the folder was built from.
        dry_run: Stop at the plan, which is then the summary.
        delete: Delete the remote files that the release lacks. Without it, they are an error.
        public: Make the repository public, once every file is verified.
        private: Refuse to upload if the repository is public.
        quick: Compare only the first records with mlcroissant's. Every file is still hashed and searched.
        ignore: Finding codes to turn into notes, each with its reason.
        follow_links: Follow links that lead out of the release.
        allow_template: Run the source's own card template, which can run code, to see that the card is current.
        progress: Called with a task's name, the work done and the total.
    """
    candidate = Candidate(
        release=release,
        data=data,
        source=source,
        quick=quick,
        ignore=ignore or {},
        follow_links=follow_links,
        allow_template=allow_template,
    )
    report, plan = prepare(candidate, wish_of(private=private, public=public), delete=delete, progress=progress)
    if plan is None:
        return Publication(**vars(report))
    result = carry_out(plan, progress) if report.ok and not dry_run else planned(plan)
    result.findings, result.checks = [*report.findings, *result.findings], report.checks
    return result


def prepare(candidate: Candidate, wish: Wish, *, delete: bool, progress: Progress) -> tuple[Report, UploadPlan | None]:
    """All that comes before the first byte is uploaded. A plan may be carried out only if the report is ok."""
    report, published = admit(candidate, progress)
    if published is None:
        return report, None
    store, (repo, tag) = published.store, destination(published)
    faults = list(hub_limits({path: store.size_of(path) for path in published.paths}))
    if not has_errors(faults):
        faults += card_objections(published, repo)
    if not has_errors(faults):
        requests = [request(store, path, ("sha256", "blob"), structure=False) for path in published.paths]
        facts = scan(requests, job_count(None), progress=progress)
        faults += problems(facts)
    if has_errors(faults):
        return Report(faults, summary=_NOT_UPLOADED), None
    report.findings += [fault for fault in faults if fault not in report.findings]
    digests = {path: facts[path].digests for path in published.paths}
    plan = make_plan(published, repo, tag, digests, wish, delete=delete)
    report.findings += plan.objections()
    if not report.ok:
        report.summary = _NOT_UPLOADED
    return report, plan
