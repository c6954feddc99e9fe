"""From what a user types as RELEASE to a store and its Croissant file."""

import os
from pathlib import Path

from ..findings import CannotRun
from ..model import CROISSANT
from .base import Store
from .local import LocalStore

Address = str | os.PathLike[str]


def open_store(release: Address, data: Address | None = None, follow_links: bool = False) -> tuple[Store, str | None]:
    """The store, and the path in it of the Croissant file, if there is one."""
    store: Store
    if str(release).startswith("hf://"):
        if data is not None:
            raise CannotRun("--data goes with a local release, not with hf://.")
        from .hub import HubStore

        store = HubStore.at(str(release))
    else:
        path = Path(release)
        if not path.exists():
            raise CannotRun(
                f"{release} does not exist. Name a folder, a croissant.json or hf://datasets/OWNER/NAME@REVISION."
            )
        if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
            raise CannotRun(f"{release} is a source. Build it, then name the folder that holds croissant.json.")
        folders = [path if path.is_dir() else path.parent, *([Path(data)] if data is not None else [])]
        store = LocalStore(*folders, follow_links=follow_links)
        if not path.is_dir():
            return store, path.name
    return store, CROISSANT if store.has(CROISSANT) else "metadata.json" if _is_croissant(store) else None


def _is_croissant(store: Store) -> bool:
    return store.has("metadata.json") and b"mlcommons.org/croissant" in store.read_metadata("metadata.json")
