"""Settings of huggingface_hub that are process-wide, and so are for the command line alone to make."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
from huggingface_hub import get_session
from huggingface_hub.utils import disable_progress_bars, hf_raise_for_status

from forcebody_meta.core.resources import timeout


@contextmanager
def supervised_transfers() -> Iterator[None]:
    """Gives uploads our progress bar, our time limit and our countdown in place of the client's."""
    session = get_session()
    before, session.timeout = session.timeout, httpx2.Timeout(timeout())
    session.event_hooks["response"].append(_raise_rate_limit)
    try:
        with disable_progress_bars():
            yield
    finally:
        session.timeout = before
        session.event_hooks["response"].remove(_raise_rate_limit)


def _raise_rate_limit(response: httpx2.Response) -> None:
    if response.status_code == 429:
        hf_raise_for_status(response)
