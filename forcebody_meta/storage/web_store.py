"""A release whose Croissant file, or whose data, lies at web addresses."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.core.model import CROISSANT

from .base import Entry, Store
from .local import LocalStore, entry_of
from .paths import is_hidden
from .web import Fetching, Wanted, download, without_secrets

_DOWNLOADS_AT_ONCE = 4
_GITHUB_PAGE = re.compile(r"https://github\.com/([^/]+/[^/]+)/blob/([^?#]+).*")


def croissant_at(url: str, data: Path | None, follow_links: bool) -> tuple[Store, str]:
    """A store with the Croissant file alone, or beside the user's own copy of the data."""
    url = _GITHUB_PAGE.sub(r"https://raw.githubusercontent.com/\1/\2", url)
    try:
        host, name = urlsplit(url).hostname, urlsplit(url).path.rpartition("/")[2]
        wanted = Wanted(url, name if re.fullmatch(r"\w[\w.-]{0,50}\.json(ld)?", name) else CROISSANT)
        file, final_url = download(wanted, Fetching(ask_again=True, typed_host=host, most_bytes=limits.METADATA_BYTES))
    except ValueError:
        raise CannotRun(f"{without_secrets(url)} is no valid address.") from None
    except Unreadable as error:
        advice = "Name the Croissant file itself, or a dataset's page on the Hugging Face Hub."
        raise CannotRun(f"{error.finding.message} {advice}") from None
    store = LocalStore(file.parent, *([data] if data else []), follow_links=follow_links)
    store.url, store.label = final_url, without_secrets(url) + (f" or {data}" if data else "")
    return store, file.name


class WebStore(Store):
    """Another store, and beside its files those that its Croissant file names by address.

    Each is downloaded when it is first opened. One that cannot be had stays in `files`, and `has` denies it.
    """

    is_remote = True

    def __init__(self, base: Store, fetching: Fetching, repositories: Iterable[Store] = ()) -> None:
        self.base, self.fetching, self.label, self.url = base, fetching, base.label, base.url
        self._stores = [base, *repositories]
        self._files = {path: entry for store in reversed(self._stores) for path, entry in store.files.items()}
        self.findings = list(base.findings)
        self.failures: dict[str, Finding] = {}
        self.offered: dict[str, Wanted] = {}
        self._paths: dict[str, str] = {}
        self._fetched: dict[str, Path] = {}

    def offer(self, files: Iterable[tuple[str, Wanted]]) -> None:
        """Each file comes with the address as the release spells it, which may be relative."""
        for spelt, wanted in files:
            self._paths[spelt] = wanted.path
            self.offered[wanted.path] = wanted
            if not is_hidden(wanted.path):
                self._files[wanted.path] = Entry(wanted.size or 0)
        self._files = dict(sorted(self._files.items()))

    def place(self, url: str, path: str) -> None:
        """Records where the file with this address was found locally."""
        self._paths[url] = path

    @property
    def files(self) -> dict[str, Entry]:
        return self._files

    def path_of_url(self, url: str) -> str | None:
        return self._paths.get(url)

    def knows_size(self, path: str) -> bool:
        return path not in self.offered or path in self._fetched

    def has(self, path: str) -> bool:
        return path not in self.failures if path in self.offered else self._holder(path) is not None

    def _holder(self, path: str) -> Store | None:
        return next((store for store in self._stores if store.has(path)), None)

    def prefetch(self, paths: Iterable[str]) -> None:
        asked = dict.fromkeys(paths)
        pending = [p for p in asked if p in self.offered and p not in self._fetched and p not in self.failures]
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
            list(threads.map(self._fetch, pending))
        for store in (store for store in self._stores if store.is_remote):
            store.prefetch(path for path in asked if path not in self.offered and self._holder(path) is store)

    def _fetch(self, path: str) -> None:
        try:
            location = self._fetched[path] = download(self.offered[path], self.fetching).file
        except Unreadable as error:
            self.failures[path] = error.finding
        else:
            if path in self._files:
                self._files[path] = entry_of(location.stat(), str(location))

    def _locate(self, path: str) -> Path | None:
        if path not in self.offered:
            holder = self._holder(path)
            return holder.local(path) if holder else None
        self.prefetch([path])
        if path in self.failures:
            raise Unreadable(self.failures[path])
        return self._fetched[path]
