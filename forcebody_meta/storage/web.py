"""Downloads one file into the cache: over http or https, without credentials, and up to a size."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.core.resources import cache_folder, timeout
from forcebody_meta.core.text import human_size

from .public import peer_watch, private_address
from .retries import TRANSIENT_STATUSES, RequestFault, retry_after, retrying

_LOGIN_STATUSES = (401, 403, 407)
_LONGEST_PAUSE_SECONDS = 60
_REDIRECTS = 10
_GZIP_NAMES = (".gz", ".tgz")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<!--[^>]*>\s*)*<(!doctype html|html|head)[\s>]", re.IGNORECASE)
# Each header that tells of a file's version, with the one that asks whether it is still that.
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True)
class Wanted:
    url: str
    path: str  # in the release
    digests: Mapping[str, str] = field(default_factory=dict)  # by algorithm
    size: int | None = None
    is_page: bool = False  # it is meant to be HTML


@dataclass(frozen=True)
class Fetching:
    allow_private: bool = False
    verify: bool = True  # off where the caller compares the digests itself
    ask_again: bool = False  # ask the server even about a cached file that has the right digest
    typed_host: str | None = None  # the user named it, so it need not be public
    most_bytes: int | None = None


def is_web(address: str) -> bool:
    return address.lower().startswith(("https://", "http://"))


def without_secrets(url: str) -> str:
    """For messages: a user name, a password and a query may each be a credential."""
    return re.sub(r"(?<=://)[^/?#]*@", "", re.split("[?#]", url)[0])


class Downloaded(NamedTuple):
    file: Path  # alone in its folder
    url: str  # after any redirects, and so the base of the relative addresses in the file


def download(wanted: Wanted, fetching: Fetching) -> Downloaded:
    """Raises Unreadable with the reason why the file cannot be had."""
    transfer = _Download(wanted, fetching)
    return Downloaded(transfer.run(), transfer.final_url)


class _Download:
    def __init__(self, wanted: Wanted, fetching: Fetching) -> None:
        self.wanted, self.fetching, self.final_url = wanted, fetching, wanted.url
        key = hashlib.sha256(ascii((wanted.url, wanted.path)).encode()).hexdigest()[:32]
        self.folder = cache_folder() / "downloads" / key
        self.file = self.folder / "content" / re.sub(r"[^\w.-]", "_", wanted.path.rpartition("/")[2])[-60:]
        self.validators = self.folder / "validators.json"

    def run(self) -> Path:
        is_cached = self.file.is_file() and not self._wrong_digest()
        if is_cached and self.wanted.digests and not self.fetching.ask_again:
            return self.file
        try:
            retrying()(self._request, self._conditions() if is_cached else {})
        except RequestFault as fault:
            if not is_cached or self.fetching.ask_again:
                raise Unreadable(Finding("dead-link", str(fault), self.wanted.path)) from None
        self._vet_content()
        return self.file

    def _fault(self, code: str, what: str, fix: str = "") -> Unreadable:
        return Unreadable(Finding(code, f"{without_secrets(self.wanted.url)} {what}.", self.wanted.path, fix=fix))

    def _transient(self, what: str, wait: int | None = None) -> RequestFault:
        wait = wait and min(wait, _LONGEST_PAUSE_SECONDS)
        return RequestFault(f"{without_secrets(self.wanted.url)} {what}.", is_transient=True, wait=wait)

    def _conditions(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self.validators.read_bytes()))
        return {}

    def _request(self, conditions: dict[str, str]) -> None:
        headers = {"User-Agent": "forcebody-meta", "Accept-Encoding": "identity", **conditions}
        try:
            url = httpx2.URL(self.wanted.url)
            with httpx2.Client(timeout=timeout(), headers=headers) as client:
                for _ in range(_REDIRECTS + 1):
                    watch = self._vet_address(url)
                    with client.stream("GET", url.copy_with(userinfo=b""), extensions=watch) as response:
                        if response.next_request is None:
                            self.final_url = str(response.url)
                            return self._receive(response, bool(conditions))
                        url = response.next_request.url
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
            raise self._fault("dead-link", "is no valid address") from None
        except httpx2.TimeoutException:
            raise self._transient(f"did not answer within {timeout():g} s") from None
        except httpx2.HTTPError as error:
            raise self._transient(f"cannot be fetched: {str(error).rstrip('.')}") from None
        raise self._fault("dead-link", f"redirects more than {_REDIRECTS} times")

    def _vet_address(self, url: httpx2.URL) -> dict[str, Any]:
        """Returns the request's extensions, which vet the connection too."""
        if url.scheme not in ("http", "https"):
            raise self._fault("dead-link", f"leads to {url.scheme}:, and only http and https are followed")
        if self.fetching.allow_private or url.host == self.fetching.typed_host:
            return {}
        host = url.raw_host.decode()
        if address := private_address(host):
            raise self._refusal(address)
        return {"trace": peer_watch(host, self._refusal)}

    def _refusal(self, address: str) -> Unreadable:
        return self._fault("private-address", f"leads to {address}, which is not on the public internet")

    def _receive(self, response: httpx2.Response, is_conditional: bool) -> None:
        status = response.status_code
        if status == 304 and is_conditional:
            return
        if status in TRANSIENT_STATUSES:
            raise self._transient(f"answers {status}", retry_after(response.headers.get("Retry-After", "")))
        if response.headers.get("X-Error-Code") == "GatedRepo":
            fix = "No token is sent to such an address. Download the files with `hf download`, and pass --data."
            raise self._fault("login-page", "lies in a gated repository", fix)
        if status in _LOGIN_STATUSES:
            raise self._fault("login-page", f"answers {status}, so it is not open to everyone")
        if status != 200:
            raise self._fault("dead-link", f"answers {status}")
        length = response.headers.get("Content-Length", "")
        self._vet_size(int(length) if length.isdecimal() else 0)
        try:
            self._save(response)
        except OSError as error:
            raise CannotRun(f"Cannot save a download in {self.folder}: {error.strerror}.") from None

    def _vet_size(self, size: int) -> None:
        most = self.fetching.most_bytes or _most_bytes()
        if size > most:
            fix = "" if self.fetching.most_bytes else "Download it yourself, or raise FORCEBODY_META_DOWNLOAD_GB."
            raise self._fault("limit-exceeded", f"is larger than {human_size(most)}", fix)

    def _save(self, response: httpx2.Response) -> None:
        """The cached file is at any moment wholly old or wholly new."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        # Servers label a stored .gz file with `Content-Encoding: gzip`. Its digest is that of the packed bytes.
        chunks = response.iter_raw() if self.wanted.path.lower().endswith(_GZIP_NAMES) else response.iter_bytes()
        with tempfile.TemporaryDirectory(dir=self.folder) as staging:
            staged = Path(staging, "file")
            with staged.open("wb") as file:
                for chunk in chunks:
                    self._vet_size(file.tell() + len(chunk))
                    file.write(chunk)
            self.validators.unlink(missing_ok=True)
            staged.replace(self.file)
        # A file that was changed in the second of the reply could change again under the same date.
        given = {name: value for name in _VALIDATORS if (value := response.headers.get(name, "")).isascii()}
        conditions = {_VALIDATORS[n]: v for n, v in given.items() if v and v != response.headers.get("Date")}
        self.validators.write_text(json.dumps(conditions), encoding="utf-8")

    def _wrong_digest(self) -> str | None:
        for algorithm, given in self.wanted.digests.items():
            with self.file.open("rb") as file:
                if (actual := hashlib.file_digest(file, algorithm).hexdigest()) != given:
                    return f"has the {algorithm} {actual}, and the release says {given}"
        return None

    def _vet_content(self) -> None:
        with self.file.open("rb") as file:
            is_stray_page = not self.wanted.is_page and _WEB_PAGE.match(file.read(2048))
        mismatch = self._wrong_digest() if self.fetching.verify or is_stray_page else None
        if is_stray_page and (mismatch or not self.wanted.digests):
            raise self._fault("login-page", "gives a web page in place of the file")
        if mismatch:
            raise self._fault("digest-mismatch", mismatch, "Ask its authors whether the file has changed.")


def _most_bytes() -> int:
    setting = os.environ.get("FORCEBODY_META_DOWNLOAD_GB")
    try:
        return int(float(setting) * 10**9) if setting else limits.DOWNLOAD_BYTES
    except (ValueError, OverflowError):
        raise CannotRun(f"FORCEBODY_META_DOWNLOAD_GB is `{setting}`. Set it to a number, such as 50.") from None
