"""Finds `templates/` and `metadata/`, in a wheel or a checkout, and the user's settings."""

import functools
import json
import os
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(relative: str) -> Path:
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / relative


@functools.cache
def bundled_json(relative: str) -> Any:
    return json.loads(bundled(relative).read_text(encoding="utf-8"))


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("FORCEBODY_META_CACHE") or platformdirs.user_cache_dir("forcebody-meta"))


def timeout() -> float:
    """The seconds to wait for a server's reply."""
    return float(os.environ.get("FORCEBODY_META_TIMEOUT", "60"))
