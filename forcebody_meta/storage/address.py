"""From what a user types as RELEASE to a store and its Croissant file."""

import os
import re
from pathlib import Path

from forcebody_meta.core.findings import CannotRun

from .base import Store
from .discovery import find_croissant
from .local import LocalStore

Address = str | os.PathLike[str]


def open_store(release: Address, data: Address | None = None, follow_links: bool = False) -> tuple[Store, str | None]:
    """The store, and the path in it of the Croissant file, if there is one."""
    store: Store
    if is_object_address(release) or is_object_address(data):
        return _open_objects(release, data, follow_links)
    if str(release).startswith("hf://"):
        if data is not None:
            raise CannotRun("--data goes with a local release, not with hf://.")
        from .hub import HubStore

        store = HubStore.at(str(release))
    elif is_remote(release):
        return _open_url(str(release), data, follow_links)
    else:
        path = Path(release)
        if not path.exists():
            raise CannotRun(
                f"{release} does not exist. Name a folder, a Croissant file, its URL, or hf://datasets/OWNER/NAME@REV."
            )
        if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
            raise CannotRun(f"{release} is a source. Build it, then name the folder that holds croissant.json.")
        folders = [path if path.is_dir() else path.parent, *([Path(data)] if data is not None else [])]
        store = LocalStore(*folders, follow_links=follow_links)
        if not path.is_dir():
            return store, path.name
    return store, find_croissant(store)


def open_data(data: Address, follow_links: bool = False) -> Store:
    """A folder, or a prefix in an object store."""
    if is_object_address(data):
        from .objects.store import ObjectStore

        return ObjectStore(str(data))
    if is_remote(data):
        raise CannotRun("The data must be a folder, or an s3:// or gs:// address.")
    return LocalStore(Path(data), follow_links=follow_links)


def is_object_address(address: Address | None) -> bool:
    return isinstance(address, str) and address.startswith(("s3://", "gs://"))


def _open_objects(release: Address, data: Address | None, follow_links: bool) -> tuple[Store, str | None]:
    from .objects.store import ObjectStore

    if data is not None and is_remote(release):
        raise CannotRun("With an object store, name either the release there, or a local release and its --data there.")
    if data is not None:
        folder, croissant = open_store(release, None, follow_links)
        assert isinstance(folder, LocalStore)
        store = ObjectStore(str(data), folder)
        return store, croissant or find_croissant(store)
    prefix, _, name = str(release).rpartition("/")
    if not name.endswith((".json", ".jsonld")) or prefix.endswith("/"):
        prefix, name = str(release), ""
    store = ObjectStore(prefix)
    if name and not store.has(name):
        raise CannotRun(f"{store.label} has no {name}.")
    return store, name or find_croissant(store)


def is_remote(release: Address) -> bool:
    return isinstance(release, str) and bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", release))


def _open_url(url: str, data: Address | None, follow_links: bool) -> tuple[Store, str | None]:
    from .hub_pages import hub_page
    from .web import is_web
    from .web_store import croissant_at

    if not is_web(url):
        raise CannotRun(
            f"{url.partition(':')[0]}:// is not supported. Give an https://, hf://, s3:// or gs:// address, or a path."
        )
    page = hub_page(url)
    if page and data is None:
        from .hub import HubStore

        store = HubStore(page.repo, page.revision)
        if store.has(page.path) and page.path.endswith((".json", ".jsonld")):
            return store, page.path
        if (croissant_path := find_croissant(store)) or page.revision:
            return store, croissant_path
        url = page.generated_croissant
    elif page and not page.path:
        raise CannotRun("--data goes with a local release or the URL of a Croissant file, not with a page of the Hub.")
    return croissant_at(url, None if data is None else Path(data), follow_links)
