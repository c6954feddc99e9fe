"""The one policy for sending a request again, to the Hub or to any web server."""

import logging
from time import sleep

from tenacity import RetryCallState, Retrying, retry_if_exception

from forcebody_meta.core import limits

TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
ATTEMPTS = 4
_RATE_LIMIT_WAITS = 15
_FIRST_PAUSE_SECONDS = 0.5

_log = logging.getLogger(__name__)


class RequestFault(Exception):
    """`is_transient` says that the same request may succeed later, and `wait` how many seconds the server asked for."""

    is_rate_limit = False  # then the request was turned away unread, and waiting uses up no attempt

    def __init__(self, message: str, *, is_transient: bool = False, wait: int | None = None) -> None:
        super().__init__(message)
        self.is_transient, self.wait = is_transient, wait


def retry_after(header: str) -> int | None:
    return int(header) if header.isdecimal() else None


def retrying(attempts: int = ATTEMPTS) -> Retrying:
    """Call it with a function, which it runs until that returns or its `RequestFault` is final. Use it once."""
    budget = _Budget(attempts)
    return Retrying(
        retry=retry_if_exception(_is_worth_retrying),
        after=budget.count,
        stop=budget.is_spent,
        wait=budget.pause,
        sleep=budget.wait_out,
        reraise=True,
    )


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, RequestFault) and error.is_transient and (error.wait or 0) <= limits.HUB_WAIT_SECONDS


class _Budget:
    """Failures and waits for a rate limit are counted apart."""

    def __init__(self, attempts: int) -> None:
        self.attempts, self.failures, self.waits = attempts, 0, 0
        self.fault = RequestFault("")

    def count(self, state: RetryCallState) -> None:
        fault = state.outcome and state.outcome.exception()
        assert isinstance(fault, RequestFault)
        self.fault = fault
        if fault.is_rate_limit:
            self.waits += 1
        else:
            self.failures += 1

    def is_spent(self, state: RetryCallState) -> bool:
        return self.failures >= self.attempts or self.waits > _RATE_LIMIT_WAITS

    def pause(self, state: RetryCallState) -> float:
        return _FIRST_PAUSE_SECONDS * 2 ** (self.failures - 1) if self.fault.wait is None else self.fault.wait

    def wait_out(self, seconds: float) -> None:
        if self.fault.wait is None:
            sleep(seconds)
        else:
            _count_down(self.fault.wait, str(self.fault))


def _count_down(seconds: int, reason: str) -> None:
    """In whole lines, which suit a terminal, a log and a notebook alike."""
    while seconds > 0:
        _log.warning("%s", f"{reason} Resuming in {seconds // 60}:{seconds % 60:02}.".lstrip())
        step = 60 if seconds > 60 else 10
        pause = seconds % step or step
        reason = ""
        sleep(pause)
        seconds -= pause
