"""Derive a dataset's release metadata from one YAML source, prove it, and load the records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.build import build
    from .commands.check import check
    from .commands.comparing.changes import Changes
    from .commands.demo import demo
    from .commands.diff import diff
    from .commands.export import export
    from .commands.importer import import_release
    from .commands.init import init
    from .commands.publish import publish
    from .commands.publishing.release import Publication
    from .commands.review import review
    from .commands.sample import sample
    from .core.findings import CannotRun, Coverage, Finding, Outcome, ReleaseWarning, Report
    from .data.recordings.lazy import LazyArray
    from .loading.adapters import FieldInfo
    from .loading.collection import Collection, load_collection
    from .loading.dataset import Dataset, load
    from .loading.records import Records
    from .loading.torch_data import pad_collate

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
    "LazyArray",
    "Collection",
    "CannotRun",
    "ReleaseWarning",
]

_HOMES = {
    **{verb: f".commands.{verb}" for verb in ("demo", "init", "build", "check", "review", "diff", "sample", "export")},
    "import_release": ".commands.importer",
    "publish": ".commands.publish",
    "load": ".loading.dataset",
    "load_collection": ".loading.collection",
    "pad_collate": ".loading.torch_data",
    "Changes": ".commands.comparing.changes",
    "Publication": ".commands.publishing.release",
    "Dataset": ".loading.dataset",
    "Records": ".loading.records",
    "FieldInfo": ".loading.adapters",
    "LazyArray": ".data.recordings.lazy",
    "Collection": ".loading.collection",
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> Any:
        # Late imports keep `--help` and worker processes quick to start.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, ".core.findings"), __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
