"""Google Cloud Storage, through obstore."""

import functools
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from obstore import exceptions
from obstore.store import GCSStore

from forcebody_meta.core.findings import Outage
from forcebody_meta.core.resources import timeout
from forcebody_meta.storage.exclusions import folders_above

from .buckets import patiently
from .place import HOW_TO_LOG_IN, Listed, Place, is_set, no_credentials, refusal, settings

_KEYS_A_PAGE = 1000
_REQUESTS_AT_ONCE = 16
_STATUSES = {
    exceptions.UnauthenticatedError: 401,
    exceptions.PermissionDeniedError: 403,
    FileNotFoundError: 404,
    exceptions.PreconditionError: 412,
}
_FIRST_PROCESS = os.getpid()


def listing(prefix: Place, after: str | None) -> Iterator[Listed]:
    with _client(prefix) as client:
        for page in client.list(prefix.key or None, offset=after, chunk_size=_KEYS_A_PAGE):
            yield from (Listed(one["path"], one["size"], one["e_tag"] or "") for one in page)


def folder_markers(prefix: Place, objects: list[Listed]) -> set[str]:
    """obstore lists them without their slash, so that only asking for one tells it from an empty file."""
    empty = {one.key for one in objects if not one.size}
    folders = {prefix.key, *(folder[:-1] for one in objects for folder in folders_above(one.key))} if empty else set()
    doubtful = [prefix._replace(key=key) for key in empty - folders]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        are_files = threads.map(lambda place: patiently(place, lambda: _exists(place)), doubtful)
        return empty - {place.key for place, is_file in zip(doubtful, are_files, strict=True) if is_file}


def _exists(place: Place) -> bool:
    try:
        with _client(place) as client:
            client.head(place.key)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


def read_range(place: Place, etag: str, start: int, stop: int) -> bytes:
    options = {"range": (start, stop), **({"if_match": etag} if etag else {})}
    with _client(place) as client:
        return bytes(client.get(place.key, options=options).bytes())


@contextmanager
def _client(place: Place) -> Iterator[Any]:
    if os.getpid() != _FIRST_PROCESS:  # obstore would hang, in this process and in its parent
        raise Outage('A forked process cannot read gs://. Give the DataLoader multiprocessing_context="spawn".')
    client = _connected(place.bucket, settings("GOOGLE_", "STORAGE_EMULATOR_HOST"))
    try:
        yield client
    except (exceptions.BaseError, OSError, ValueError) as error:
        raise _fault(place, error) from None


def _fault(place: Place, error: Exception) -> Exception:
    text = str(error)
    if "token request" in text:
        return no_credentials(place)
    if isinstance(error, exceptions.InvalidPathError) or re.search("empty path segment|illegal character", text):
        return Outage(f"{place} has a key with `//`, `.`, `..` or a control character in it. Rename that object.")
    code, status = re.search(r"<Code>(\w+)</Code>", text), re.search(r"status code: (\d{3})", text)
    return refusal(place, int(status[1]) if status else _STATUSES.get(type(error), 0), code[1] if code else "")


@functools.lru_cache(maxsize=8)
def _connected(bucket: str, environment: tuple) -> GCSStore:
    config: Any = {"skip_signature": is_set("GOOGLE_SKIP_SIGNATURE")}
    if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):  # as with Google's own clients, it gets no credentials
        url = emulator if "://" in emulator else f"http://{emulator}"
        config = {"base_url": url.rstrip("/"), "skip_signature": True}
    wait = timedelta(seconds=timeout())
    options: Any = {"allow_http": bool(emulator), "read_timeout": wait, "timeout": 10 * wait}
    try:
        return GCSStore(bucket, config=config, client_options=options, retry_config={"max_retries": 0})
    except (exceptions.BaseError, ValueError):
        raise Outage(f"The settings for gs:// cannot be used. {HOW_TO_LOG_IN['gs']}") from None
