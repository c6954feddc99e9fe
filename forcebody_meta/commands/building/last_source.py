"""Which source a folder was last built from. A release names none outside it, as that path would be public."""

import os
from pathlib import Path

from forcebody_meta.data.scan.cache import Cache

_KEY = "last source"


def remember_source(out: Path, source: Path) -> None:
    Cache(os.path.realpath(out)).remember(_KEY, os.fsencode(source.absolute()))


def last_source(out: Path) -> Path | None:
    saved = Cache(os.path.realpath(out)).recall(_KEY)
    return Path(os.fsdecode(saved)) if saved else None
