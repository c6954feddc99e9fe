"""The tag and the branch of a version. Both lead to one commit, and neither is ever moved."""

from dataclasses import dataclass
from functools import partial

from huggingface_hub import HfApi

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.vocabulary import version_branch
from forcebody_meta.storage.hub import commit_at
from forcebody_meta.storage.hub_requests import ask, in_time


@dataclass(frozen=True)
class Pins:
    tag: str
    tagged: str | None = None  # the commit of each, where it exists
    branched: str | None = None

    @property
    def branch(self) -> str:
        return version_branch(self.tag)

    @property
    def commit(self) -> str | None:
        return self.tagged or self.branched

    @property
    def are_made(self) -> bool:
        return bool(self.tagged and self.branched)


def pins_of(repo: str, tag: str) -> Pins:
    refs = ask(repo, partial(in_time, partial(HfApi().list_repo_refs, repo, repo_type="dataset")))
    tagged = commit_at(repo, tag) if any(ref.name == tag for ref in refs.tags) else None
    branch = version_branch(tag)
    branched = next((ref.target_commit for ref in refs.branches if ref.name == branch), None)
    if tagged and branched and tagged != branched:
        raise CannotRun(
            f"{repo} has the tag {tag} at {tagged[:8]} and the branch {branch} at {branched[:8]}. "
            "Delete the branch on the Hub, and publish again to make it at the tag."
        )
    return Pins(tag, tagged, branched)


def make_pins(repo: str, pins: Pins, commit: str) -> None:
    api = HfApi()
    tag = partial(api.create_tag, repo, tag=pins.tag, revision=commit, repo_type="dataset", exist_ok=True)
    branch = partial(api.create_branch, repo, branch=pins.branch, revision=commit, repo_type="dataset", exist_ok=True)
    if not pins.tagged:
        ask(repo, partial(in_time, tag))
        # `exist_ok` also hides a tag that someone else made meanwhile.
        if (made := pins_of(repo, pins.tag)).tagged != commit:
            raise version_taken(repo, made, "It was made during the upload.")
    if not pins.branched:
        ask(repo, partial(in_time, branch))
        pins_of(repo, pins.tag)  # raises if the two disagree


def version_taken(repo: str, pins: Pins, detail: str) -> CannotRun:
    kind, name = ("tag", pins.tag) if pins.tagged else ("branch", pins.branch)
    return CannotRun(
        f"{repo} has the {kind} {name} at {str(pins.commit)[:8]}, and a version's {kind} is never moved. {detail} "
        "Raise the version, and build again."
    )
