"""The tag by which LeRobot finds a dataset. It takes any ref that looks like a version for a version of its format."""

from dataclasses import dataclass
from functools import partial

from huggingface_hub import HfApi

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.croissant.published import Published
from forcebody_meta.formats.robots.lerobot_info import INFO, VERSIONS, stated_version
from forcebody_meta.storage.hub import commit_at
from forcebody_meta.storage.hub_requests import ask, in_time


@dataclass(frozen=True)
class FormatTag:
    """Unlike a version's tag it follows main, as it does when LeRobot itself uploads."""

    name: str
    commit: str | None = None  # where it exists

    def describe(self, is_due: bool) -> str:
        state = "" if not self.commit else f" (moves from {self.commit[:8]})" if is_due else " (exists)"
        return f"tag for LeRobot: {self.name}{state}"


def format_tag_of(published: Published, version_tag: str | None) -> FormatTag | None:
    """None unless the release is a LeRobot dataset."""
    name = stated_version(published.store.read_metadata(INFO)) if INFO in published.paths else None
    if name is None:
        return None
    newer = [other for other in VERSIONS if other > name]
    if version_tag == name or (version_tag or "").removesuffix(".0") in newer or version_tag in newer:
        raise CannotRun(
            f"LeRobot would take the tag {version_tag} for a version of its format, and these files are in {name}. "
            f"Set `hosting.revision: data-{published.declared.version}`, and build again."
        )
    return FormatTag(name)


def as_on_hub(repo: str, tag: FormatTag) -> FormatTag:
    refs = ask(repo, partial(in_time, partial(HfApi().list_repo_refs, repo, repo_type="dataset")))
    if any(ref.name == tag.name for ref in refs.branches):
        raise CannotRun(
            f"{repo} has a branch {tag.name}, which LeRobot would go on reading in place of this release. "
            "Keep it under another name if it has work of its own, delete it, and publish again."
        )
    return FormatTag(tag.name, commit_at(repo, tag.name) if any(ref.name == tag.name for ref in refs.tags) else None)


def move_format_tag(repo: str, tag: FormatTag, commit: str) -> None:
    if tag.commit == commit:
        return
    api = HfApi()

    def delete() -> None:
        if as_on_hub(repo, tag).commit:  # a reply may have been lost
            in_time(partial(api.delete_tag, repo, tag=tag.name, repo_type="dataset"))

    if tag.commit:
        ask(repo, delete)
    create = partial(api.create_tag, repo, tag=tag.name, revision=commit, repo_type="dataset", exist_ok=True)
    ask(repo, partial(in_time, create))
    if as_on_hub(repo, tag).commit != commit:
        raise CannotRun(f"Someone else set the tag {tag.name} of {repo} meanwhile. Publish again to move it.")
