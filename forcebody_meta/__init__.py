"""Derive a dataset's release metadata from one YAML source, prove it, and load the records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .findings import CannotRun, Finding, ReleaseWarning, Report
    from .loading.collection import load_collection
    from .loading.dataset import load
    from .loading.torch_data import pad_collate
    from .verbs.build import build
    from .verbs.check import check

__all__ = [
    "CannotRun",
    "Finding",
    "ReleaseWarning",
    "Report",
    "build",
    "check",
    "load",
    "load_collection",
    "pad_collate",
]

_HOMES = {
    "build": ".verbs.build",
    "check": ".verbs.check",
    "load": ".loading.dataset",
    "load_collection": ".loading.collection",
    "pad_collate": ".loading.torch_data",
}


def __getattr__(name: str) -> Any:
    # Late imports keep `--help` and worker processes quick to start.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".findings"), __name__), name)
