"""Derive a dataset's release metadata from one YAML source, prove it, and load the records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .comparing.changes import Changes
    from .findings import CannotRun, Coverage, Finding, Outcome, ReleaseWarning, Report
    from .loading.adapters import FieldInfo
    from .loading.collection import Collection, load_collection
    from .loading.dataset import Dataset, load
    from .loading.records import Records
    from .loading.torch_data import pad_collate
    from .publishing.release import Publication
    from .verbs.build import build
    from .verbs.check import check
    from .verbs.demo import demo
    from .verbs.diff import diff
    from .verbs.export import export
    from .verbs.importer import import_release
    from .verbs.init import init
    from .verbs.publish import publish
    from .verbs.review import review
    from .verbs.sample import sample

# In the order of docs/api.md.
__all__ = [
    "demo",
    "init",
    "import_release",
    "build",
    "check",
    "review",
    "diff",
    "sample",
    "export",
    "publish",
    "load",
    "load_collection",
    "pad_collate",
    "Report",
    "Finding",
    "Outcome",
    "Coverage",
    "Changes",
    "Publication",
    "Dataset",
    "Records",
    "FieldInfo",
    "Collection",
    "CannotRun",
    "ReleaseWarning",
]

_HOMES = {
    **{verb: f".verbs.{verb}" for verb in ("demo", "init", "build", "check", "review", "diff", "sample", "export")},
    "import_release": ".verbs.importer",
    "publish": ".verbs.publish",
    "load": ".loading.dataset",
    "load_collection": ".loading.collection",
    "pad_collate": ".loading.torch_data",
    "Changes": ".comparing.changes",
    "Publication": ".publishing.release",
    "Dataset": ".loading.dataset",
    "Records": ".loading.records",
    "FieldInfo": ".loading.adapters",
    "Collection": ".loading.collection",
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> Any:
        # Late imports keep `--help` and worker processes quick to start.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, ".findings"), __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
