"""A release on the Hugging Face Hub, at one commit. Files are kept in huggingface_hub's cache."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from huggingface_hub import HfApi, constants, errors, get_cached_repo_tree, try_to_load_from_cache
from huggingface_hub.utils import tqdm

from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.core.resources import cache_folder, timeout

from .base import Entry, Store
from .hub_requests import Gated, NotOnHub, Unreachable, ask, send
from .paths import is_hidden, is_safe, may_be_revealed
from .retries import ATTEMPTS

_ADDRESS = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@(.+?))?/?")
_DOWNLOADS_AT_ONCE = 8


class Snapshot(NamedTuple):
    commit: str
    listing: dict[str, Entry]  # hidden files too


def commit_at(repo: str, revision: str | None = None, attempts: int = ATTEMPTS, anonymous: bool = False) -> str:
    """The commit that a branch or a tag leads to. The list of refs would give an annotated tag's own id."""
    api = HfApi(token=False if anonymous else None)
    return str(ask(repo, partial(api.dataset_info, repo, revision=revision, timeout=timeout()), attempts).sha)


def commit_if_any(repo: str, revision: str | None = None) -> str | None:
    try:
        return commit_at(repo, revision)
    except NotOnHub:
        return None


def listing_at(repo: str, commit: str, anonymous: bool = False) -> dict[str, Entry]:
    """A page at a time, so that a rate limit halfway costs no page twice."""

    def page_at(url: str) -> tuple[list[dict[str, Any]], str | None]:
        response = send("GET", url, anonymous)
        return response.json(), response.links.get("next", {}).get("url")

    entries: dict[str, Entry] = {}
    url: str | None = f"{constants.ENDPOINT}/api/datasets/{repo}/tree/{quote(commit)}?recursive=true"
    while url:
        page, url = ask(repo, partial(page_at, url))
        for file in page:
            if file["type"] == "file" and is_safe(file["path"]):
                digest = {"sha256": file["lfs"]["oid"]} if file.get("lfs") else {"blob": file["oid"]}
                entries[file["path"]] = Entry(file["size"], **digest)
    return dict(sorted(entries.items()))


class HubStore(Store):
    is_remote = True

    def __init__(self, repo: str, revision: str | None = None, anonymous: bool = False) -> None:
        """Where the Hub cannot be reached, the store holds what was downloaded before."""
        self.repo = repo
        self.revision = revision or "main"
        self._anonymous = anonymous
        self.label = f"hf://datasets/{repo}@{self.revision}"
        self.findings = []
        self.outage: Unreachable | None = None
        self._fetched: dict[str, Path] = {}
        remembered = self._recall()
        try:
            with self._without_advice_to_log_in():
                commit = commit_at(repo, revision, 1 if remembered else ATTEMPTS, anonymous)
        except Unreachable as outage:
            if remembered is None:
                raise
            self.commit, self.listing = remembered
            self.outage = outage
            message = f"The Hub cannot be reached, so the cached copy of commit {self.commit[:8]} is used."
            self.findings.append(Finding("cached-copy", message))
        else:
            with self._without_advice_to_log_in():
                self.commit, self.listing = commit, listing_at(repo, commit, anonymous)
            self._remember()

    @classmethod
    def at(cls, address: str) -> "HubStore":
        match = _ADDRESS.fullmatch(address)
        if not match:
            raise CannotRun(f"`{address}` is not of the form hf://datasets/OWNER/NAME@REVISION.")
        return cls(match[1], match[2])

    @property
    def _saved_listing(self) -> Path:
        name = hashlib.sha256(f"{constants.ENDPOINT} {self.label}".encode()).hexdigest()[:24]
        return cache_folder() / "hub" / f"{name}.json"

    def _remember(self) -> None:
        with suppress(OSError):
            self._saved_listing.parent.mkdir(parents=True, exist_ok=True)
            self._saved_listing.write_text(json.dumps([self.commit, self.listing]), encoding="utf-8")

    def _recall(self) -> Snapshot | None:
        """The listing that we saved, or else the one that `hf download` did."""
        with suppress(OSError, ValueError, TypeError):
            commit, listing = json.loads(self._saved_listing.read_bytes())
            return Snapshot(commit, {path: Entry(*entry) for path, entry in listing.items()})
        place = {"repo_type": "dataset", "revision": self.revision}
        with suppress(errors.CachedRepoTreeNotFoundError, errors.RevisionResolutionError, errors.HFValidationError):
            files = sorted(get_cached_repo_tree(self.repo, **place), key=lambda file: file.path)
            commit = HfApi().resolve_revision(self.repo, local_files_only=True, **place).resolved
            return Snapshot(
                commit, {file.path: Entry(file.size, blob=file.blob_id) for file in files if is_safe(file.path)}
            )
        return None

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.listing.items() if not is_hidden(path)}

    def reveal(self, paths: Iterable[str]) -> None:
        # Every repository has a .gitattributes. For that alone, the checksum list is not worth a request.
        if hidden := self.listing.keys() - self.files.keys() - {".gitattributes"}:
            named = {path for path in paths if path in hidden and may_be_revealed(path)}
            self.files = {path: entry for path, entry in self.listing.items() if path in self.files or path in named}

    def has(self, path: str) -> bool:
        return path in self.listing

    def prefetch(self, paths: Iterable[str]) -> None:
        wanted = [path for path in dict.fromkeys(paths) if self.has(path) and path not in self._fetched]
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
            self._fetched.update(zip(wanted, threads.map(self._download, wanted), strict=True))

    def _download(self, path: str) -> Path:
        cached = try_to_load_from_cache(self.repo, path, revision=self.commit, repo_type="dataset")
        if isinstance(cached, str):
            return Path(cached)
        if self.outage:
            raise Unreachable(f"{path} has not been downloaded yet. {self.outage}")

        def request() -> str:
            return HfApi(token=False if self._anonymous else None).hf_hub_download(
                self.repo, path, repo_type="dataset", revision=self.commit, etag_timeout=timeout(), tqdm_class=_NoBar
            )

        with self._without_advice_to_log_in():
            return Path(ask(self.repo, request))

    @contextmanager
    def _without_advice_to_log_in(self) -> Iterator[None]:
        """A login cannot help where no token is sent."""
        try:
            yield
        except (Gated, NotOnHub) as fault:
            if not self._anonymous:
                raise
            state = "is gated" if isinstance(fault, Gated) else f"is private, or has no revision {self.revision}"
            raise type(fault)(
                f"The repository {self.repo} {state}, and your token is never sent to an address that a Croissant file "
                f"names. If you have access, run `hf download {self.repo} --repo-type dataset --local-dir FOLDER`, "
                "and name that folder with --data."
            ) from None

    def _locate(self, path: str) -> Path | None:
        self.prefetch([path])
        return self._fetched.get(path)


class _NoBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})
