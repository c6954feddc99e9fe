"""Carries out a plan: the commits, a comparison with the listing, the tag and the branch, and last the visibility."""

from dataclasses import dataclass, field

from forcebody_meta.core.findings import Finding, Report
from forcebody_meta.core.text import counted
from forcebody_meta.core.workers import Progress
from forcebody_meta.storage.hub import commit_at, listing_at
from forcebody_meta.storage.hub_requests import HubFault

from .commits import Uploader
from .format_tag import move_format_tag
from .pins import make_pins
from .plan import KEPT_IN_HISTORY, UploadPlan
from .visibility import make_public, ready_repository


@dataclass
class Publication(Report):
    """The report of `publish`, with what differed between the release and the Hub.

    Attributes:
        address: The `hf://` address of the version. It is empty if errors stopped the work before a plan was made.
        new: The files that the Hub lacked.
        changed: The files that it had with other content.
        unchanged: The files that it had already.
        remote_only: Its files that the release lacks.
        commit: The commit that was verified to contain the release. None after a dry run or an error.
        commits: How many commits were made.
        is_public: Whether the repository is public now.
    """

    address: str = ""
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    remote_only: list[str] = field(default_factory=list)
    commit: str | None = None
    commits: int = 0
    is_public: bool = False


def planned(plan: UploadPlan) -> Publication:
    return Publication(
        summary=plan.describe(),
        address=f"hf://datasets/{plan.repo}@{plan.pins.tag if plan.pins else 'main'}",
        new=plan.new,
        changed=plan.changed,
        unchanged=plan.unchanged,
        remote_only=plan.remote_only,
        is_public=not plan.visibility.is_private,
    )


def carry_out(plan: UploadPlan, progress: Progress) -> Publication:
    repo, title, result = plan.repo, f"{plan.published.declared.name} {plan.published.declared.version}", planned(plan)
    ready_repository(repo, plan.visibility)
    uploader = Uploader(plan, plan.base or commit_at(repo), title, progress)
    try:
        uploader.run()
    except HubFault as fault:
        raise HubFault(f"{fault} What has arrived is kept: publish again to resume.") from None
    head, result.commits = uploader.head, uploader.commits
    listed = plan.remote if head == plan.base else listing_at(repo, head)
    if wrong := [*(path for path in plan.digests if not plan.has_landed(path, listed)), *plan.strays(listed)]:
        result.findings = [
            Finding("remote-mismatch", "The Hub does not have it as the release does.", p) for p in wrong
        ]
        result.summary = f"{counted(len(wrong), 'file')} did not arrive as sent, so nothing was tagged."
        return result
    if plan.format_tag and plan.moves_format_tag:  # first, as LeRobot would refuse a version's tag that stood alone
        move_format_tag(repo, plan.format_tag, head)
    if plan.pins:
        make_pins(repo, plan.pins, head)
    if plan.visibility.will_open:
        make_public(repo)
        result.is_public = True
    sent = f"{counted(len(plan.uploads), 'file')} uploaded in {counted(result.commits, 'commit')}"
    place = f"{repo}@{plan.pins.tag if plan.pins else head[:8]}"
    result.summary = f"{title} is at {place}: {sent}, {len(plan.digests):,} verified."
    result.summary += " It is public." if result.is_public else " It is private; --public opens it."
    if plan.deletions:
        result.summary += f" {KEPT_IN_HISTORY}"
    result.commit, result.written = head, plan.uploads
    return result
