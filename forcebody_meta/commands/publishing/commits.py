"""Sends a plan's files in few commits, each against a known parent.

The batches are as large as those of the client's `upload_folder`. That function does not serve: it names a parent for
its first commit only, makes one commit of everything where Xet is off, and takes its files from a single folder.
"""

import time
from collections.abc import Iterator
from copy import copy
from functools import partial

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.workers import Progress
from forcebody_meta.formats.registry import as_table
from forcebody_meta.storage.hub import commit_at, listing_at
from forcebody_meta.storage.hub_requests import HubFault, RateLimited, ask, ask_once, in_time
from forcebody_meta.storage.local import has_changed
from forcebody_meta.storage.retries import retrying

from .plan import UploadPlan

Operation = CommitOperationAdd | CommitOperationDelete

_FIRST_FILES, _FEWEST_FILES, _MOST_FILES = 250, 50, 1000
_QUICK_SECONDS = 30  # the Hub gives a commit 60
_INLINE_BYTES = 100 * 10**6  # of small files, whose content travels in the commit itself
_SLOW_BYTES_A_SECOND = 100_000
# Large files are stored ahead of their commit, in lots small enough for progress to show.
_LOT_FILES, _LOT_BYTES = 250, 10**9


class Uploader:
    def __init__(self, plan: UploadPlan, head: str, title: str, progress: Progress) -> None:
        self.plan, self.head, self.title, self.progress = plan, head, title, progress
        self.commits = 0
        self._batch_files = _FIRST_FILES
        self._sent, self._total = 0, sum(plan.size(path) + 1 for path in plan.uploads)

    def run(self) -> None:
        """The metadata goes last and together, so that the Hub never describes files that have not arrived."""
        metadata = {path for path in self.plan.published.metadata_paths if not as_table(path).columnar}
        waiting: list[Operation] = []
        for lot in self._lots([path for path in self.plan.uploads if path not in metadata]):
            waiting += self._stored(lot)
            while len(waiting) >= self._batch_files or _inline_bytes(waiting) >= _INLINE_BYTES:
                waiting = self._commit_some(waiting)
        waiting += map(CommitOperationDelete, self.plan.deletions)
        while waiting:
            waiting = self._commit_some(waiting)
        if last := self._stored([path for path in self.plan.uploads if path in metadata]):
            retrying()(self._commit, last, f"Release {self.title}")

    def _lots(self, paths: list[str]) -> Iterator[list[str]]:
        lot: list[str] = []
        size = 0
        for path in paths:
            lot.append(path)
            size += self.plan.size(path)
            if len(lot) == _LOT_FILES or size >= _LOT_BYTES:
                yield lot
                lot, size = [], 0
        if lot:
            yield lot

    def _stored(self, paths: list[str]) -> list[Operation]:
        """Uploads the content of the files that the Hub keeps outside git. What it has already is not sent."""
        if not paths:
            return []
        repo, store = self.plan.repo, self.plan.published.store
        for path in paths:
            if has_changed(store.entry(path)):
                raise Unreadable(Finding("file-changed", "It changed after it was checked, and was not sent.", path))
        additions = [CommitOperationAdd(path, store.local(path)) for path in paths]
        ask(repo, partial(HfApi().preupload_lfs_files, repo, additions, repo_type="dataset"))
        self._sent += sum(self.plan.size(path) + 1 for path in paths)
        self.progress("Uploading", self._sent, self._total)
        return [*additions]

    def _commit_some(self, waiting: list[Operation]) -> list[Operation]:
        """Returns the rest. Batches grow while the Hub is quick, and shrink when it fails."""
        has_failed = False
        for attempt in retrying():
            with attempt:
                batch, started = self._first_batch(waiting), time.monotonic()
                try:
                    self._commit(batch, f"Files of {self.title}, part {self.commits + 1}")
                except HubFault as fault:
                    if not fault.is_rate_limit:
                        has_failed, self._batch_files = True, max(len(batch) // 2, _FEWEST_FILES)
                    raise
        if not has_failed and time.monotonic() - started < _QUICK_SECONDS:
            self._batch_files = min(self._batch_files * 2, _MOST_FILES)
        rest = waiting[len(batch) :]
        if has_failed:  # the larger batch that seemed lost may have landed late
            listed = listing_at(self.plan.repo, self.head)
            return [operation for operation in rest if not self.plan.has_landed(operation.path_in_repo, listed)]
        return rest

    def _first_batch(self, waiting: list[Operation]) -> list[Operation]:
        size = 0
        for count, operation in enumerate(waiting[: self._batch_files], 1):
            size += _inline_bytes([operation])
            if size >= _INLINE_BYTES:
                return waiting[:count]
        return waiting[: self._batch_files]

    def _commit(self, batch: list[Operation], message: str) -> None:
        """A commit whose reply is lost may have landed, so the Hub is asked."""
        repo = self.plan.repo
        # The client marks what it has committed, even in a call that we have stopped waiting for.
        operations = [copy(operation) for operation in batch]
        commit = partial(
            HfApi().create_commit,
            repo,
            operations,
            commit_message=message,
            repo_type="dataset",
            parent_commit=self.head,
        )
        try:
            head = str(ask_once(repo, partial(in_time, commit, _inline_bytes(batch) / _SLOW_BYTES_A_SECOND)).oid)
        except RateLimited:
            raise
        except HubFault:
            head = commit_at(repo)
            if head == self.head:
                raise
            listed = listing_at(repo, head)
            if not all(self.plan.has_landed(operation.path_in_repo, listed) for operation in batch):
                raise HubFault(f"Someone else changed {repo} meanwhile.") from None
        self.head = head
        self.commits += 1


def _inline_bytes(operations: list[Operation]) -> int:
    """`preupload_lfs_files` empties each addition whose content it has stored."""
    return sum(o.upload_info.size for o in operations if isinstance(o, CommitOperationAdd) and o.path_or_fileobj)
