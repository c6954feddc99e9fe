"""Addresses in an object store, and what to tell the user when a request about one fails."""

import errno
import os
import re
from typing import NamedTuple

from forcebody_meta.core.findings import CannotRun, Outage
from forcebody_meta.storage.retries import TRANSIENT_STATUSES, RequestFault

HOW_TO_LOG_IN = {
    "s3": "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. For a public bucket, set "
    "AWS_SKIP_SIGNATURE=true.",
    "gs": "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. For a public bucket, "
    "set GOOGLE_SKIP_SIGNATURE=true.",
}
_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "InvalidTokenId")


class Place(NamedTuple):
    scheme: str
    bucket: str
    key: str

    @classmethod
    def of(cls, address: str) -> "Place":
        scheme, _, rest = address.partition("://")
        bucket, _, key = rest.partition("/")
        return cls(scheme, bucket, key)

    @classmethod
    def typed(cls, address: str) -> "Place":
        """A wrong address is not repeated, as what is wrong with it may be a key or a signature."""
        scheme, bucket, key = cls.of(address)
        if not re.fullmatch(r"\w[\w.-]*", bucket, re.ASCII) or re.search(r"\?.*(signature|credential)=", key, re.I):
            form = f"An address has the form {scheme}://BUCKET/PREFIX, with no credentials."
            raise CannotRun(f"{form} {HOW_TO_LOG_IN[scheme]}")
        return cls(scheme, bucket, key.strip("/"))

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.key}".removesuffix("/")


class Listed(NamedTuple):
    key: str
    size: int
    etag: str


def refusal(place: Place, status: int, code: str) -> Exception:
    """In our own words, as a server's reply can repeat the key's id and the session's token. No status: no reply."""
    code = code if re.fullmatch("[A-Za-z]+", code) else ""
    if code in _BAD_CREDENTIALS or status == 401:
        return Outage(f"{place} refuses the credentials ({code or status}). {HOW_TO_LOG_IN[place.scheme]}")
    if code == "NoSuchBucket":
        return Outage(f"There is no bucket {place._replace(key='')}. Check its name and the endpoint.")
    if status == 403:
        why = "it is archived, and must be restored" if code == "InvalidObjectState" else "access is denied"
        return PermissionError(errno.EACCES, why, str(place))
    if status == 404:
        return FileNotFoundError(errno.ENOENT, "it is not there", str(place))
    if status in (412, 416):
        return Outage(f"{place} changed while it was being read. Run it again.")
    if status and status not in TRANSIENT_STATUSES:
        return Outage(f"{place} cannot be read: the server answers {status} {code}".rstrip() + ".")
    return RequestFault(f"the server answers {status}" if status else "the connection failed", is_transient=True)


def no_credentials(place: Place) -> Outage:
    return Outage(f"No credentials were found for {place._replace(key='')}. {HOW_TO_LOG_IN[place.scheme]}")


def settings(*prefixes: str) -> tuple[tuple[str, str], ...]:
    """To keep a client by, since a notebook may change them."""
    return tuple((name, os.environ[name]) for name in os.environ if name.startswith(prefixes))


def is_set(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true", "yes", "on")
