"""Opens a release at the folder from which its Croissant file names its data."""

from pathlib import Path

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import EXTENSION, Json
from forcebody_meta.storage.address import Address, open_store
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.local import LocalStore
from forcebody_meta.storage.paths import is_glob, tidy

from .distribution import Distribution, members_among
from .jsonld import parse_document

_INNER_FOLDERS = {"metadata", "meta", "croissant", "data", "dataset", "docs"}  # that usually lie in a project's root
_MOST_LEVELS_UP = 3


def open_release(release: Address, data: Address | None = None, follow_links: bool = False) -> tuple[Store, str | None]:
    """The store, and the path in it of the Croissant file, if there is one."""
    store, croissant = open_store(release, data, follow_links)
    if croissant is None or type(store) is not LocalStore:
        return store, croissant
    try:
        document = parse_document(store.read_metadata(croissant), croissant)
    except Unreadable:
        return store, croissant  # whoever reads it reports that
    file = Path(store.roots[0], croissant)

    def at(root: Path) -> tuple[Store, str]:
        return LocalStore(root, follow_links=follow_links), file.relative_to(root).as_posix()

    if data is not None:
        root = Path(data).resolve()
        return at(root) if EXTENSION not in document and root in file.parent.parents else (store, croissant)
    if "/" in croissant:
        own = at(Path(release, croissant).parent.resolve()) if file.parent.resolve() == file.parent else None
        if own and EXTENSION in document:
            return own
        return own if own and _found(document, *own) >= _found(document, store, croissant) else (store, croissant)
    above = None if EXTENSION in document else _project_root(file.parent)
    is_better = above and _found(document, *at(above)) > _found(document, store, croissant)
    return at(above) if above and is_better else (store, croissant)


def _project_root(folder: Path) -> Path | None:
    if (folder / ".git").exists():
        return None
    repository = next((above for above in folder.parents[:_MOST_LEVELS_UP] if (above / ".git").exists()), None)
    return repository or (folder.parent if folder.name.lower() in _INNER_FOLDERS else None)


def _found(document: Json, store: Store, croissant: str) -> int:
    """How many files and file sets lie where they are named. A bare `*.csv` fits any folder, so it tells nothing."""
    distribution = Distribution(document, None, store, croissant, searches=False)
    files = [file for file in distribution.files.values() if file.path and store.has(file.path)]
    sets = [s for s in distribution.sets.values() if any(not is_glob(tidy(p).partition("/")[0]) for p in s.includes)]
    return len(files) + sum(bool(members_among(file_set, list(store.files))) for file_set in sets)
