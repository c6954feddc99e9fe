"""Carries out a plan: the commits, a comparison with the Hub's listing, and then the tag and the branch."""

from dataclasses import dataclass, field
from functools import partial

from huggingface_hub import HfApi

from forcebody_meta.core.findings import Finding, Report
from forcebody_meta.core.text import counted
from forcebody_meta.core.workers import Progress
from forcebody_meta.storage.hub import commit_at, listing_at
from forcebody_meta.storage.hub_requests import HubFault, ask, in_time

from .commits import Uploader
from .pins import make_pins
from .plan import Plan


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
    """

    address: str = ""
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    remote_only: list[str] = field(default_factory=list)
    commit: str | None = None
    commits: int = 0


def planned(plan: Plan) -> Publication:
    return Publication(
        summary=plan.describe(),
        address=f"hf://datasets/{plan.repo}@{plan.pins.tag if plan.pins else 'main'}",
        new=plan.new,
        changed=plan.changed,
        unchanged=plan.unchanged,
        remote_only=plan.remote_only,
    )


def carry_out(plan: Plan, private: bool, progress: Progress) -> Publication:
    repo, title, result = plan.repo, f"{plan.published.declared.name} {plan.published.declared.version}", planned(plan)
    if plan.base is None:
        create = partial(HfApi().create_repo, repo, repo_type="dataset", private=private or None, exist_ok=True)
        ask(repo, partial(in_time, create))
    uploader = Uploader(plan, plan.base or commit_at(repo), title, progress)
    try:
        uploader.run()
    except HubFault as fault:
        raise HubFault(f"{fault} What has arrived is kept: publish again to resume.") from None
    head, result.commits = uploader.head, uploader.commits
    listed = plan.remote if head == plan.base else listing_at(repo, head)
    if wrong := [path for path in (*plan.digests, *plan.deletions) if not plan.has_landed(path, listed)]:
        result.findings = [
            Finding("remote-mismatch", "The Hub does not have it as the release does.", p) for p in wrong
        ]
        result.summary = f"{counted(len(wrong), 'file')} did not arrive as sent, so nothing was tagged."
        return result
    if plan.pins:
        make_pins(repo, plan.pins, head)
    sent = f"{counted(len(plan.uploads), 'file')} uploaded in {counted(result.commits, 'commit')}"
    place = f"{repo}@{plan.pins.tag if plan.pins else head[:8]}"
    result.summary = f"{title} is at {place}: {sent}, {len(plan.digests):,} verified."
    result.commit, result.written = head, plan.uploads
    return result
