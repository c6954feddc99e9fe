"""Requests to the Hub: time limits, waits for a rate limit, and failures in plain words.

huggingface_hub's session and progress bars belong to the program that imports us, and are left as they are.
"""

import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

import httpx2
from huggingface_hub import constants, errors, get_session, get_token
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, parse_ratelimit_headers

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.resources import timeout

from .retries import ATTEMPTS, TRANSIENT_STATUSES, RequestFault, retry_after, retrying

T = TypeVar("T")

_WINDOW_SECONDS = 300  # of the Hub's rate limits
_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600}


class HubFault(RequestFault, CannotRun):
    def __init__(self, message: str, *, is_transient: bool = False, wait: int | None = None) -> None:
        token = get_token()
        super().__init__(message.replace(token, "<token>") if token else message, is_transient=is_transient, wait=wait)


class Gated(HubFault):
    """The repository's files need an account that has accepted its terms."""


class NotOnHub(HubFault):
    """The repository or the revision does not exist."""


class Unreachable(HubFault):
    """No answer came."""


class RateLimited(HubFault):
    is_rate_limit = True


def ask(repo: str, request: Callable[[], T], attempts: int = ATTEMPTS) -> T:
    """Runs a request, and again for as long as its fault may pass."""
    return retrying(attempts)(ask_once, repo, request)


def ask_once(repo: str, request: Callable[[], T]) -> T:
    try:
        return request()
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:  # the client raises each of these
        raise _explain(error, repo) from None


def send(method: str, url: str, anonymous: bool = False, **options: Any) -> httpx2.Response:
    """For the endpoints where the client's own method would wait out of our sight, or lose the status."""
    headers = build_hf_headers(token=False if anonymous else None)
    response = get_session().request(method, url, headers=headers, timeout=timeout(), **options)
    hf_raise_for_status(response)
    return response


def in_time(call: Callable[[], T], extra_seconds: float = 0) -> T:
    """Most of the client's methods take no time limit, and wait for ever. One that stalls is left to its thread."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome.result(timeout() + extra_seconds)


def _explain(error: BaseException, repo: str) -> HubFault:
    # A failed download, a failed upload of one file and a refused card each come wrapped.
    is_wrapper = isinstance(error, errors.LocalEntryNotFoundError) or type(error) in (RuntimeError, ValueError)
    if is_wrapper and error.__cause__:
        return _explain(error.__cause__, repo)
    if isinstance(error, errors.GatedRepoError):
        return Gated(f"{repo} is gated. Accept its terms on the Hub, then run `hf auth login`.")
    if isinstance(error, errors.RepositoryNotFoundError):
        return NotOnHub(f"The Hub has no dataset {repo}, or it is private. Check the name, or run `hf auth login`.")
    if isinstance(error, errors.RevisionNotFoundError):
        return NotOnHub(f"{repo} has no such branch, tag or commit. Check the part after `@`.")
    if isinstance(error, errors.HfHubHTTPError):
        return _explain_answer(error.response, " ".join((error.server_message or "").split()), repo)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return Unreachable(f"{repo} cannot be reached offline. Unset HF_HUB_OFFLINE, or name a downloaded folder.")
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return Unreachable(
            f"The connection to the Hub stalled for {timeout():g} s. Try again later.", is_transient=True
        )
    if isinstance(error, httpx2.TransportError):
        return Unreachable(
            f"The Hub at {constants.ENDPOINT} cannot be reached. Are you offline? ({error})", is_transient=True
        )
    if isinstance(error, json.JSONDecodeError):
        return HubFault(
            f"{constants.ENDPOINT} answered with a web page in place of data. Try again later.", is_transient=True
        )
    return HubFault(f"{repo}: {error}")


def _explain_answer(response: httpx2.Response, reason: str, repo: str) -> HubFault:
    status = response.status_code
    said = f": {reason.rstrip('.')}." if reason else "."
    wait = retry_after(response.headers.get("Retry-After", ""))
    if status == 429:
        message = f"A rate limit of the Hub was reached (429){said}"
        return RateLimited(message, is_transient=True, wait=_rate_limit_seconds(response, reason, wait))
    if status in TRANSIENT_STATUSES:
        return HubFault(f"The Hub answered {status} for {repo}{said}", is_transient=True, wait=wait)
    is_about_storage = re.search("storage|quota", reason, re.IGNORECASE)
    needs_login = status == 401 or (status == 403 and not is_about_storage)
    advice = " Run `hf auth login` with a token that has the right." if needs_login else ""
    return HubFault(f"The Hub refused a request for {repo} ({status}){said}{advice}")


def _rate_limit_seconds(response: httpx2.Response, reason: str, asked_for: int | None) -> int:
    """The quota of commits has no header: beside it, `RateLimit` tells of another limit that is not used up."""
    limit = parse_ratelimit_headers(response.headers)
    if limit and limit.remaining == 0:
        return limit.reset_in_seconds + 1  # the header rounds down
    if asked_for is not None:
        return asked_for
    stated = re.search(r"\bin (?:about )?(\d+) (second|minute|hour)", reason)
    # "In about 1 hour" is rough, so the Hub is asked again after a window at the latest.
    return min(int(stated[1]) * _SECONDS_IN[stated[2]], _WINDOW_SECONDS) if stated else _WINDOW_SECONDS
