"""Lists and reads objects, whichever service has them, and tries again where that can help."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from forcebody_meta.core.findings import Outage
from forcebody_meta.storage.retries import ATTEMPTS, RequestFault, retrying

from .place import Listed, Place, refusal

_Result = TypeVar("_Result")


def list_objects(prefix: Place) -> list[Listed]:
    """Without the empty objects by which a console makes folders. Raises OSError if it is denied."""
    service = _service(prefix)
    found: dict[str, Listed] = {}

    def go_on() -> None:
        for one in service.listing(prefix, next(reversed(found), None)):
            found[one.key] = one

    patiently(prefix, go_on)
    markers = service.folder_markers(prefix, list(found.values()))
    return [one for one in found.values() if one.key not in markers]


def read_range(place: Place, etag: str, start: int, stop: int) -> bytes:
    """Of that version only, so that no read mixes two. Raises OSError if the object is denied or gone."""

    def read() -> bytes:
        content = _service(place).read_range(place, etag, start, stop)
        if len(content) != stop - start:
            raise refusal(place, 0, "")
        return content

    return patiently(place, read)


def patiently(place: Place, request: Callable[[], _Result]) -> _Result:
    try:
        return retrying()(request)
    except RequestFault as fault:
        advice = "Check the network and the endpoint, and run it again."
        raise Outage(f"{place} cannot be read: {fault}, in {ATTEMPTS} attempts. {advice}") from None


def _service(place: Place) -> ModuleType:
    try:
        return import_module(f"{__package__}.{place.scheme}")
    except ImportError:
        raise Outage(f"{place.scheme}:// needs forcebody-meta's `cloud` extra. Install it.") from None
