"""`publish`: uploads what differs, the metadata last, then verifies the Hub's listing and tags it."""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants
from huggingface_hub.utils import disable_progress_bars

from ..checks.card import hub_limits
from ..checks.evidence import Options
from ..findings import CannotRun, Finding, Report, has_errors
from ..read.croissant import HUB_URL
from ..read.published import Published
from ..scan.scanner import problems, request, scan
from ..scan.visit import Facts
from ..store.base import Entry
from ..store.hub import HubFault, HubStore, NotOnHub, ask
from ..text import counted, human_size, listing
from ..workers import Progress, job_count
from .check import examine

# The Hub advises 100 files a commit, and takes at most 1 GB of content outside LFS.
_COMMIT_FILES = 100
_COMMIT_BYTES = 900 * 10**6
_COMMIT_ATTEMPTS = 4


@dataclass
class Plan:
    published: Published
    repo: str
    tag: str | None
    facts: dict[str, Facts]
    head: str | None = None  # None if the repository does not exist yet
    remote: dict[str, Entry] = field(default_factory=dict)
    is_tagged: bool = False
    delete: bool = False

    def matches(self, path: str, entry: Entry | None) -> bool:
        digests = self.facts[path].digests
        return entry is not None and (
            digests["sha256"] == entry.sha256 if entry.sha256 else digests["blob"] == entry.blob
        )

    @property
    def uploads(self) -> list[str]:
        return [path for path in self.facts if not self.matches(path, self.remote.get(path))]

    @property
    def remote_only(self) -> list[str]:
        return [path for path in self.remote if path not in self.facts]

    @property
    def deletions(self) -> list[str]:
        return self.remote_only if self.delete else []

    @property
    def has_work(self) -> bool:
        return bool(self.uploads or self.deletions or (self.tag and not self.is_tagged))

    def describe(self) -> str:
        sizes, uploads = {**self.remote, **{p: self.published.store.files[p] for p in self.facts}}, set(self.uploads)
        groups = {
            "new": [path for path in self.uploads if path not in self.remote],
            "changed": [path for path in self.uploads if path in self.remote],
            "unchanged": [path for path in self.facts if path not in uploads],
            "remote-only, " + ("to delete" if self.delete else "kept (--delete removes them)"): self.remote_only,
        }
        lines = [f"\nPlan for {constants.ENDPOINT}/datasets/{self.repo}" + ("" if self.head else " (a new repository)")]
        for label, paths in groups.items():
            names = f": {listing(paths, 6)}" if paths and label != "unchanged" else ""
            lines.append(
                f"  {label}: {counted(len(paths), 'file')}, {human_size(sum(sizes[p].size for p in paths))}{names}"
            )
        return "\n".join(
            [*lines, f"  tag: {self.tag or 'none, as the URLs follow main'}" + " (exists)" * self.is_tagged]
        )


def prepare(
    folder: Path,
    data: Path | None,
    quick: bool,
    ignore: Mapping[str, str],
    follow_links: bool,
    delete: bool,
    progress: Progress,
) -> tuple[Report, Plan | None]:
    report, evidence = examine(folder, data, Options(quick=quick), ignore, follow_links, None, progress)
    if evidence is None or not report.ok:
        return report, None
    published, store = evidence.published, evidence.store
    if not evidence.has_data:
        raise CannotRun(f"The data is not in {store.label}. Name its folder with --data.")
    repo, tag = _destination(published)
    faults = list(hub_limits({path: store.files[path].size for path in published.paths}))
    if not has_errors(faults):
        requests = [request(store, path, ("sha256", "blob"), False) for path in published.paths]
        plan = Plan(published, repo, tag, scan(requests, job_count(None), progress=progress), delete=delete)
        faults = list(problems(plan.facts))
    if faults:
        return Report(faults, summary="Nothing was uploaded."), None
    try:
        remote = HubStore(repo)
    except NotOnHub:
        return report, plan
    plan.head, plan.remote = remote.commit, remote.files
    if tag and (tagged := _tagged_commit(repo, tag)):
        if tagged != plan.head or plan.uploads or plan.deletions:
            raise _tag_taken(repo, tag, tagged)
        plan.is_tagged = True
    return report, plan


def _destination(published: Published) -> tuple[str, str | None]:
    extension = published.declared.extension
    places = {
        (m["repo"], unquote(m["revision"])) for f in published.declared.files if f.path and (m := HUB_URL.match(f.url))
    }
    if "hub" in extension:
        places = {(str(extension["hub"]), str(extension.get("revision", "main")))}
    if len(places) != 1:
        raise CannotRun("The release names no one Hub repository. Set `dataset.hub` in the source, and build again.")
    repo, revision = places.pop()
    if re.fullmatch("[0-9a-f]{40}|refs/(?!tags/).*", revision):
        raise CannotRun(
            f"The URLs are pinned to {revision}, which is no tag. Remove `hosting.revision`, and build again."
        )
    return repo, None if revision == "main" else revision.removeprefix("refs/tags/")


def _tagged_commit(repo: str, tag: str) -> str | None:
    refs = ask(repo, lambda: HfApi().list_repo_refs(repo, repo_type="dataset"))
    return HubStore(repo, tag).commit if any(ref.name == tag for ref in refs.tags) else None


def _tag_taken(repo: str, tag: str, commit: str) -> CannotRun:
    return CannotRun(
        f"{repo} has the tag {tag} at {commit[:8]}, and a tag is never moved. Raise the version, and build again."
    )


def upload(plan: Plan, private: bool, progress: Progress) -> Report:
    repo, name = plan.repo, f"{plan.published.declared.name} {plan.published.declared.version}"
    disable_progress_bars()
    if plan.head is None:
        ask(repo, lambda: HfApi().create_repo(repo, repo_type="dataset", private=private or None, exist_ok=True))
    head = plan.head or HubStore(repo).commit
    batches = list(_batches(plan))
    for done, paths in enumerate(batches, 1):
        message = f"Release {name}" if done == len(batches) else f"Files of {name} ({done} of {len(batches) - 1})"
        head = _commit(plan, paths, head, message)
        progress("Uploading", done, len(batches))
    listed = HubStore(repo, head).files
    wrong = [path for path in (*plan.facts, *plan.deletions) if not _has_landed(plan, path, listed)]
    if wrong:
        findings = [Finding("remote-mismatch", "The Hub does not have it as the release does.", path) for path in wrong]
        return Report(findings, summary=f"{counted(len(wrong), 'file')} did not arrive as sent, so nothing was tagged.")
    if plan.tag and not plan.is_tagged:
        _tag(repo, plan.tag, head)
    sent = f"{counted(len(plan.uploads), 'file')} uploaded in {counted(len(batches), 'commit')}"
    return Report(
        written=plan.uploads,
        summary=f"{name} is at {repo}@{plan.tag or head[:8]}: {sent}, {len(plan.facts):,} verified.",
    )


def _batches(plan: Plan) -> Iterator[list[str]]:
    """The metadata goes last, so that the Hub never describes files that have not arrived."""
    batch: list[str] = []
    metadata, size = [], 0
    for path in (*plan.uploads, *plan.deletions):
        own_size = plan.published.store.files[path].size if path in plan.facts else 0
        if path in plan.published.metadata_paths and not path.endswith(".parquet"):
            metadata.append(path)
            continue
        if batch and (len(batch) == _COMMIT_FILES or size + own_size > _COMMIT_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(path)
        size += own_size
    yield from filter(None, (batch, metadata))


def _has_landed(plan: Plan, path: str, listed: Mapping[str, Entry]) -> bool:
    return plan.matches(path, listed.get(path)) if path in plan.facts else path not in listed


def _commit(plan: Plan, paths: list[str], parent: str, message: str) -> str:
    """A commit whose reply is lost may have landed, so the Hub is asked before it is sent again."""
    store, attempt = plan.published.store, 1
    while True:
        operations = [
            CommitOperationAdd(p, store.local(p)) if p in plan.facts else CommitOperationDelete(p) for p in paths
        ]
        send = partial(
            HfApi().create_commit,
            plan.repo,
            operations,
            commit_message=message,
            repo_type="dataset",
            parent_commit=parent,
        )
        try:
            return str(ask(plan.repo, send, attempts=1).oid)
        except ValueError as error:  # the client's word for a card that the Hub refuses
            raise HubFault(f"The Hub refuses the commit: {error}") from None
        except HubFault as fault:
            time.sleep(fault.pause(attempt) if fault.may_pass else 0)
            now = HubStore(plan.repo)
            if now.commit != parent:
                if all(_has_landed(plan, path, now.files) for path in paths):
                    return now.commit
                raise HubFault(
                    f"Someone else changed {plan.repo} meanwhile. Publish again to see a new plan."
                ) from None
            if not fault.may_pass or attempt == _COMMIT_ATTEMPTS:
                raise HubFault(f"{fault} What has arrived is kept: publish again to resume.") from None
            attempt += 1


def _tag(repo: str, tag: str, commit: str) -> None:
    # No message: that would make an annotated tag, which mlcroissant cannot check out.
    ask(repo, lambda: HfApi().create_tag(repo, tag=tag, revision=commit, repo_type="dataset", exist_ok=True))
    if (tagged := _tagged_commit(repo, tag)) != commit:
        raise _tag_taken(repo, tag, tagged or "no commit")
