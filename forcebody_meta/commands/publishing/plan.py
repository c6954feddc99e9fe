"""What a publish would change on the Hub. Making a plan changes nothing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import unquote

from huggingface_hub import constants, errors

from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import counted, human_size, listing
from forcebody_meta.core.vocabulary import HUB
from forcebody_meta.croissant.locating import HUB_URL
from forcebody_meta.croissant.published import Published
from forcebody_meta.storage.base import Entry
from forcebody_meta.storage.hub import commit_at, listing_at
from forcebody_meta.storage.hub_requests import ask, send

from .format_tag import FormatTag, as_on_hub, format_tag_of
from .pins import Pins, pins_of, version_taken
from .visibility import Visibility, Wish, visibility_of

_HUBS_OWN = ".gitattributes"  # every repository has it, and it tells which files lie outside git
KEPT_IN_HISTORY = "Earlier commits and versions still hold a deleted file; docs/versions.md shows how to erase it."


@dataclass(frozen=True, kw_only=True)
class UploadPlan:
    published: Published
    repo: str
    digests: Mapping[str, Mapping[str, str]]  # of each file of the release
    pins: Pins | None  # None where the URLs follow main
    format_tag: FormatTag | None = None
    is_on_main: bool = True  # False for a pinned version that main has left behind
    visibility: Visibility
    delete: bool
    base: str | None = None  # the commit that the release is compared with; None if there is no repository yet
    remote: Mapping[str, Entry] = field(default_factory=dict)

    def has_landed(self, path: str, listed: Mapping[str, Entry]) -> bool:
        """Whether a listing has the file as the release does, or lacks it as the release does."""
        if path not in self.digests or path not in listed:
            return path not in self.digests and path not in listed
        digests, entry = self.digests[path], listed[path]
        return digests["sha256"] == entry.sha256 if entry.sha256 else digests["blob"] == entry.blob

    def size(self, path: str) -> int:
        return (self.published.store.files if path in self.digests else self.remote)[path].size

    @cached_property
    def uploads(self) -> list[str]:
        return [path for path in self.digests if not self.has_landed(path, self.remote)]

    @property
    def new(self) -> list[str]:
        return [path for path in self.uploads if path not in self.remote]

    @property
    def changed(self) -> list[str]:
        return [path for path in self.uploads if path in self.remote]

    @property
    def unchanged(self) -> list[str]:
        return [path for path in self.digests if self.has_landed(path, self.remote)]

    @property
    def remote_only(self) -> list[str]:
        return self.strays(self.remote)

    def strays(self, listed: Mapping[str, Entry]) -> list[str]:
        """The files of a listing that are not the release's."""
        return [path for path in listed if path not in self.digests and path != _HUBS_OWN]

    def objections(self) -> Iterator[Finding]:
        if self.remote_only and not self.delete:
            files = counted(len(self.remote_only), "file")
            message = f"{self.repo} has {files} that the release lacks: {listing(self.remote_only, 20)}."
            yield Finding("remote-only", message)

    @property
    def deletions(self) -> list[str]:
        return self.remote_only if self.delete else []

    @property
    def moves_format_tag(self) -> bool:
        if self.format_tag is None:
            return False
        is_behind = bool(self.uploads or self.deletions) or self.format_tag.commit != self.base
        return self.format_tag.commit is None or (self.is_on_main and is_behind)

    @property
    def has_work(self) -> bool:
        return self.moves_format_tag or bool(
            self.uploads or self.deletions or (self.pins and not self.pins.are_made) or self.visibility.will_open
        )

    def describe(self) -> str:
        groups = {
            "new": self.new,
            "changed": self.changed,
            "unchanged": self.unchanged,
            "remote-only, " + ("to delete" if self.delete else "in the way (--delete removes them)"): self.remote_only,
        }
        lines = [f"Plan for {constants.ENDPOINT}/datasets/{self.repo}" + ("" if self.base else " (a new repository)")]
        lines.append(f"  {self.visibility.describe(self.repo)}")
        for label, paths in groups.items():
            names = f": {listing(paths, 6)}" if paths and label != "unchanged" else ""
            lines.append(f"  {label}: {counted(len(paths), 'file')}, {human_size(sum(map(self.size, paths)))}{names}")
        if self.remote_only:
            lines.append(f"    {KEPT_IN_HISTORY}")
        if self.format_tag:
            lines.append(f"  {self.format_tag.describe(self.moves_format_tag)}")
        if self.pins is None:
            return "\n".join([*lines, "  tag: none, as the URLs follow main"])
        lines.append(f"  tag: {self.pins.tag}" + (" (exists)" if self.pins.tagged else ""))
        lines.append(f"  branch: {self.pins.branch}" + (" (exists)" if self.pins.branched else ""))
        return "\n".join(lines)


def destination(published: Published) -> tuple[str, str | None]:
    """The repository and the tag that the release's URLs name."""
    built = published.build_info
    places = {
        (m["repo"], unquote(m["revision"])) for f in published.declared.files if f.path and (m := HUB_URL.match(f.url))
    }
    _require_same_endpoint(published)
    if built and built.hub:
        places = {(built.hub, built.revision or "main")}
    if len(places) != 1:
        raise CannotRun("The release names no one Hub repository. Set `dataset.hub` in the source, and build again.")
    repo, revision = places.pop()
    if re.fullmatch("[0-9a-f]{40}|refs/(?!tags/).*", revision):
        raise CannotRun(
            f"The URLs are pinned to {revision}, which is no tag. Remove `hosting.revision`, and build again."
        )
    return repo, None if revision == "main" else revision.removeprefix("refs/tags/")


def _require_same_endpoint(published: Published) -> None:
    """A release that is meant for an institution's own Hub must not go to the public one for want of a setting."""
    named = {match["endpoint"] for file in published.declared.files if file.path and (match := HUB_URL.match(file.url))}
    if others := sorted(named - {HUB, constants.ENDPOINT}):
        raise CannotRun(
            f"The release's URLs name {others[0]}, but it would be sent to {constants.ENDPOINT}. "
            f"Set HF_ENDPOINT={others[0]}, or correct `hosting.endpoint` and build again."
        )


def card_objections(published: Published, repo: str) -> Iterator[Finding]:
    """The Hub would otherwise judge the card only with the last commit, after all the data."""
    if CARD not in published.paths:
        return
    card = {"content": published.store.read_metadata(CARD).decode(errors="replace"), "repoType": "dataset"}

    def verdict() -> dict[str, list[dict[str, str]]]:
        try:
            return send("POST", f"{constants.ENDPOINT}/api/validate-yaml", json=card).json()
        except errors.BadRequestError as refusal:
            reasons = (refusal.server_message or "It gives no reason.").splitlines()
            return {"errors": [{"message": reason} for reason in reasons]}

    answer = ask(repo, verdict)
    for key, severity in (("errors", "error"), ("warnings", "warning")):
        for objection in answer.get(key, []):
            yield Finding("card-refused", f"The Hub says: {objection.get('message')}", CARD, severity=severity)


def make_plan(
    published: Published,
    repo: str,
    tag: str | None,
    digests: Mapping[str, Mapping[str, str]],
    wish: Wish,
    *,
    delete: bool,
) -> UploadPlan:
    """A version that is already pinned is compared with its own commit, wherever main has gone since."""
    visibility = visibility_of(repo, wish)
    plan = UploadPlan(
        published=published,
        repo=repo,
        digests=digests,
        pins=Pins(tag) if tag else None,
        format_tag=format_tag_of(published, tag),
        visibility=visibility,
        delete=delete,
    )
    if not visibility.exists:
        return plan
    pins = pins_of(repo, tag) if tag else None
    base = (pins and pins.commit) or commit_at(repo)
    plan = replace(plan, pins=pins, base=base, remote=listing_at(repo, base))
    if plan.format_tag:
        plan = replace(plan, format_tag=as_on_hub(repo, plan.format_tag), is_on_main=base == commit_at(repo))
    if pins and pins.commit and (differing := [*plan.uploads, *plan.remote_only]):
        raise version_taken(repo, pins, f"The release differs from it in {listing(differing, 3)}.")
    return plan
