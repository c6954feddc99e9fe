"""Requests to S3 and Google Cloud Storage. Each process finds its own credentials, and none is ever passed on."""

import errno
import functools
import os
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.resources import timeout

from .retries import ATTEMPTS, TRANSIENT_STATUSES, RequestFault, retrying

_KEYS_A_PAGE = 1000
_SETTINGS = ("AWS_", "GOOGLE_", "STORAGE_EMULATOR_HOST")
_HOW_TO_LOG_IN = {
    "s3": "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. For a public bucket, set "
    "AWS_SKIP_SIGNATURE=true.",
    "gs": "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. For a public bucket, "
    "set GOOGLE_SKIP_SIGNATURE=true.",
}
_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "InvalidTokenId")

_Result = TypeVar("_Result")


class Place(NamedTuple):
    scheme: str
    bucket: str
    key: str

    @classmethod
    def of(cls, address: str) -> "Place":
        scheme, _, rest = address.partition("://")
        bucket, _, key = rest.partition("/")
        # The address is not repeated, as what is wrong with it may be a key or a signature.
        if not re.fullmatch(r"\w[\w.-]*", bucket, re.ASCII) or re.search(r"\?.*(signature|credential)=", key, re.I):
            raise CannotRun(
                f"An address has the form {scheme}://BUCKET/PREFIX, with no credentials. {_HOW_TO_LOG_IN[scheme]}"
            )
        return cls(scheme, bucket, key.strip("/"))

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.key}".removesuffix("/")


class Listed(NamedTuple):
    size: int
    etag: str


def list_objects(prefix: Place) -> dict[str, Listed]:
    """By key. A listing that breaks off goes on from its last key. Raises OSError if it is denied."""
    found: dict[str, Listed] = {}

    def rest(client: Any) -> None:
        for page in client.list(prefix.key or None, offset=next(reversed(found), None), chunk_size=_KEYS_A_PAGE):
            found.update((one["path"], Listed(one["size"], one["e_tag"] or "")) for one in page)

    _ask(prefix, rest)
    return found


def exists(place: Place) -> bool:
    try:
        _ask(place, lambda client: client.head(place.key))
    except OSError as error:
        return error.errno != errno.ENOENT
    return True


def read_range(place: Place, etag: str, start: int, stop: int) -> bytes:
    """Of that version only, so that no read mixes two. Raises OSError if the object is denied or gone."""
    options = {"range": (start, stop), **({"if_match": etag} if etag else {})}
    return bytes(_ask(place, lambda client: client.get(place.key, options=options).bytes()))


def _ask(place: Place, request: Callable[[Any], _Result]) -> _Result:
    def attempt() -> _Result:
        client = _client(place)
        from obstore.exceptions import BaseError

        try:
            return request(client)
        except (BaseError, OSError, ValueError) as error:
            raise _fault(place, error) from None

    try:
        return retrying()(attempt)
    except RequestFault as fault:
        advice = "See to the network and the endpoint, and run it again."
        raise CannotRun(f"{place} cannot be read: {fault}, in {ATTEMPTS} attempts. {advice}") from None


def _fault(place: Place, error: Exception) -> Exception:
    """In our own words: a server's reply can repeat the key's id and the session's token."""
    kind, text = type(error).__name__, str(error)
    code = match[1] if (match := re.search(r"<Code>([A-Za-z]+)</Code>", text)) else ""
    status = int(match[1]) if (match := re.search(r"status code: (\d{3})", text)) else 0
    if code in _BAD_CREDENTIALS or kind == "UnauthenticatedError" or status == 401:
        return CannotRun(f"{place} refuses the credentials ({code or 401}). {_HOW_TO_LOG_IN[place.scheme]}")
    if "token request" in text:
        return _no_credentials(place)
    if code == "NoSuchBucket":
        return CannotRun(f"There is no bucket {place._replace(key='')}. See to its name and to the endpoint.")
    if kind == "PermissionDeniedError" or status == 403:
        return PermissionError(errno.EACCES, "access is denied", str(place))
    if isinstance(error, FileNotFoundError) or status == 404:
        return FileNotFoundError(errno.ENOENT, "it is not there", str(place))
    if kind == "PreconditionError" or status == 412:
        return CannotRun(f"{place} changed while it was being read. Run it again.")
    if code == "AuthorizationHeaderMalformed" or status == 301 or "redirect without LOCATION" in text:
        return CannotRun(f"{place} lies in another region. Name that in AWS_REGION.")
    if kind == "InvalidPathError" or re.search("empty path segment|illegal character sequence", text):
        return CannotRun(f"{place} has a key with `//`, `.`, `..` or a control character in it. Rename that object.")
    if status and status not in TRANSIENT_STATUSES:
        return CannotRun(f"{place} cannot be read: the server answers {status} {code}".rstrip() + ".")
    return RequestFault(f"the server answers {status}" if status else "the connection failed", is_transient=True)


def _no_credentials(place: Place) -> CannotRun:
    return CannotRun(f"No credentials were found for {place._replace(key='')}. {_HOW_TO_LOG_IN[place.scheme]}")


def _client(place: Place) -> Any:
    environment = tuple(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
    try:
        config = _s3_config(place, environment) if place.scheme == "s3" else _gs_config()
        return _connected(place.scheme, place.bucket, tuple(config.items()), environment, os.getpid())
    except ImportError:
        raise CannotRun(f"{place.scheme}:// needs forcebody-meta's `cloud` extra. Install it.") from None


@functools.lru_cache(maxsize=8)
def _connected(scheme: str, bucket: str, config: tuple, environment: tuple, process: int) -> Any:
    """By process, since a forked one would share its parent's connections."""
    from obstore.exceptions import BaseError
    from obstore.store import GCSStore, S3Store

    settings = dict(config)
    wait = timedelta(seconds=timeout())
    is_plain = str(settings.get("endpoint") or settings.get("base_url")).startswith("http://")
    options: Any = {"allow_http": is_plain, "read_timeout": wait, "timeout": 10 * wait}
    store: Any = S3Store if scheme == "s3" else GCSStore
    try:
        return store(bucket, config=settings, client_options=options, retry_config={"max_retries": 0})
    except (BaseError, ValueError):
        raise CannotRun(f"The settings for {scheme}:// cannot be used. {_HOW_TO_LOG_IN[scheme]}") from None


def _s3_config(place: Place, environment: tuple) -> dict[str, Any]:
    """botocore finds the credentials. obstore reads no profile, and ignores AWS_EC2_METADATA_DISABLED."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        config, credentials = _aws_settings(environment, os.getpid())
        keys = credentials and credentials.get_frozen_credentials()  # renewed when they near their end
    except (BotoCoreError, ClientError, ValueError) as error:
        raise CannotRun(f"The AWS settings cannot be used ({type(error).__name__}). {_HOW_TO_LOG_IN['s3']}") from None
    if config["skip_signature"]:
        return config
    if not keys:
        raise _no_credentials(place)
    token = {"session_token": keys.token} if keys.token else {}
    return config | {"access_key_id": keys.access_key, "secret_access_key": keys.secret_key} | token


@functools.lru_cache(maxsize=1)
def _aws_settings(environment: tuple, process: int) -> tuple[dict[str, Any], Any]:
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.session import Session

    session, is_unsigned = Session(), _is_set("AWS_SKIP_SIGNATURE")
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
    endpoint = session.create_client("s3", region, config=Config(signature_version=UNSIGNED)).meta.endpoint_url
    config = {"region": region, "endpoint": endpoint, "skip_signature": is_unsigned}
    return config, None if is_unsigned else session.get_credentials()


def _gs_config() -> dict[str, Any]:
    """As Google's own clients do, it sends no credentials to an emulator."""
    if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
        return {
            "base_url": (emulator if "://" in emulator else f"http://{emulator}").rstrip("/"),
            "skip_signature": True,
        }
    return {"skip_signature": _is_set("GOOGLE_SKIP_SIGNATURE")}


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true", "yes", "on")
