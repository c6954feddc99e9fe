"""A release on the Hugging Face Hub, at one commit. All transport is huggingface_hub's."""

import os
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import httpx2
from huggingface_hub import HfApi, RepoFile, constants, errors, get_session, get_token
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from ..findings import CannotRun
from .base import Entry, Store
from .paths import is_hidden, is_safe

T = TypeVar("T")

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(.+?))?/?")
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_ATTEMPTS = 4
_DOWNLOADS_AT_ONCE = 8


class HubFault(CannotRun):
    def __init__(self, message: str, may_pass: bool = False, retry_after: str = "") -> None:
        token = get_token()
        super().__init__(message.replace(token, "<token>") if token else message)
        self.may_pass, self.retry_after = may_pass, retry_after

    def pause(self, attempt: int) -> float:
        return min(int(self.retry_after), 300) if self.retry_after.isdigit() else 2 ** (attempt - 2)


class NotOnHub(HubFault):
    """The repository or the revision does not exist."""


def timeout() -> float:
    return float(os.environ.get("FORCEBODY_META_TIMEOUT", "60"))


def ask(repo: str, request: Callable[[], T], attempts: int = _ATTEMPTS) -> T:
    """Runs one request, again if the fault may pass, and turns its failure into a clear message."""
    attempt = 1
    while True:
        session = get_session()
        if session.timeout.read is None:  # the client's default is to wait for ever
            session.timeout = httpx2.Timeout(timeout())
        try:
            return request()
        except (OSError, httpx2.HTTPError, errors.HFValidationError) as error:
            fault = _explain(error, repo)
            if not fault.may_pass or attempt == attempts:
                raise fault from None
            time.sleep(fault.pause(attempt))
            attempt += 1


def _explain(error: BaseException, repo: str) -> HubFault:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.GatedRepoError):
        return HubFault(f"{repo} is gated. Accept its terms on the Hub, then run `hf auth login`.")
    if isinstance(error, errors.RepositoryNotFoundError):
        return NotOnHub(f"The Hub has no dataset {repo}, or it is private. Check the name, or run `hf auth login`.")
    if isinstance(error, errors.RevisionNotFoundError):
        return NotOnHub(f"{repo} has no such branch, tag or commit. Check the part after `@`.")
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        if status in (401, 403):
            return HubFault(
                f"The Hub refused access to {repo} ({status}). Run `hf auth login` with a token that has it."
            )
        advice = "Try again later." if status in _PASSING_STATUSES else error.server_message or ""
        wait = error.response.headers.get("Retry-After", "")
        return HubFault(f"The Hub answered {status} for {repo}. {advice}", status in _PASSING_STATUSES, wait)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return HubFault(f"{repo} cannot be reached offline. Unset HF_HUB_OFFLINE, or name a downloaded folder.")
    if isinstance(error, httpx2.TimeoutException):
        return HubFault(f"The connection to the Hub stalled for {timeout():g} s. Try again later.", True)
    if isinstance(error, httpx2.TransportError):
        return HubFault(f"The Hub at {constants.ENDPOINT} cannot be reached. Are you offline? ({error})", True)
    return HubFault(f"{repo}: {error}")


class HubStore(Store):
    is_remote = True

    def __init__(self, repo: str, revision: str | None = None) -> None:
        self.repo = repo
        self.commit = str(ask(repo, lambda: HfApi().dataset_info(repo, revision=revision, timeout=timeout())).sha)
        self.label = f"hf://datasets/{repo}@{revision or 'main'}"
        self.findings = []
        self._listed: dict[str, Entry] | None = None
        self._fetched: dict[str, Path] = {}

    @classmethod
    def at(cls, address: str) -> "HubStore":
        match = _ADDRESS.fullmatch(address)
        if not match:
            raise CannotRun(f"`{address}` is not of the form hf://datasets/OWNER/NAME@REVISION.")
        return cls(match[1], match[2])

    @property
    def listing(self) -> dict[str, Entry]:
        """Hidden files too."""
        if self._listed is None:
            tree = ask(self.repo, lambda: list(self._tree()))
            self._listed = {
                f.path: Entry(f.size, sha256=f.lfs.sha256) if f.lfs else Entry(f.size, blob=f.blob_id)
                for f in sorted(tree, key=lambda f: f.path)
                if isinstance(f, RepoFile) and is_safe(f.path)
            }
            self._visible = {path: entry for path, entry in self._listed.items() if not is_hidden(path)}
        return self._listed

    def _tree(self) -> Iterable:
        return HfApi().list_repo_tree(self.repo, recursive=True, revision=self.commit, repo_type="dataset")

    @property
    def files(self) -> dict[str, Entry]:
        return self._visible if self.listing else {}

    def has(self, path: str) -> bool:
        return path in self.listing

    def prefetch(self, paths: Iterable[str]) -> None:
        wanted = [path for path in dict.fromkeys(paths) if self.has(path) and path not in self._fetched]
        was_quiet = are_progress_bars_disabled()
        if not was_quiet:
            disable_progress_bars()
        try:
            with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
                self._fetched.update(zip(wanted, threads.map(self._download, wanted), strict=True))
        finally:
            if not was_quiet:
                enable_progress_bars()

    def _download(self, path: str) -> Path:
        def request() -> str:
            return HfApi().hf_hub_download(
                self.repo, path, repo_type="dataset", revision=self.commit, etag_timeout=timeout()
            )

        return Path(ask(self.repo, request))

    def _locate(self, path: str) -> Path | None:
        self.prefetch([path])
        return self._fetched.get(path)
