"""Puts the files that a release names by address within reach, to be downloaded when they are opened."""

import mimetypes
from collections.abc import Iterator
from urllib.parse import quote, unquote, urljoin, urlsplit

from forcebody_meta.core.model import FileObject
from forcebody_meta.core.text import claim
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import is_hidden, is_safe, suffix
from forcebody_meta.storage.web import Fetching, Wanted, is_web
from forcebody_meta.storage.web_store import WebStore

from .published import Published
from .sums import hex_digest, list_paths


def with_downloads(published: Published, fetching: Fetching) -> Published:
    """The same release, in a store that can fetch what is not local."""
    offers, repositories = list(_named_files(published)), list(_repositories(published))
    if not offers and not repositories:
        return published
    store = WebStore(published.store, fetching, repositories)
    for file in published.declared.files:
        if file.path and not file.containers and published.store.has(file.path):
            store.place(file.url, file.path)
    store.offer(offers)
    store.offer(list(_listed_files(Published(store, published.croissant), store)))
    return Published(store, published.croissant)


def _named_files(published: Published) -> Iterator[tuple[str, Wanted]]:
    store = published.store
    taken = {*store.files, *(file.path for file in published.declared.files if file.path)}
    paths: dict[str, str] = {}
    for file in published.declared.files:
        url = _absolute(file.url, store.url)
        path = file.path if file.path and is_safe(file.path) else None  # `../a.csv` has an address, but no place here
        if url is None or (path and store.has(path)) or file.containers or file.is_repository:
            continue
        if url not in paths:
            paths[url] = path or _free_path(_file_name(file), taken)
        given = {"sha256": hex_digest(file.sha256, "sha256"), "md5": hex_digest(file.md5, "md5")}
        digests = {algorithm: digest for algorithm, digest in given.items() if digest}
        yield file.url, Wanted(url, paths[url], digests, file.size, "text/html" in file.formats)


def _absolute(url: str, base: str | None) -> str | None:
    """None for what is not to be had over http or https."""
    if is_web(url):
        return url
    if base is None or not url or "://" in url or url.startswith("file:"):
        return None
    return urljoin(base, quote(url, safe="/%"))


def _file_name(file: FileObject) -> str:
    """A name that tells the format, which an address such as /api/access/datafile/42 does not."""
    try:
        in_url = unquote(urlsplit(file.url).path).rpartition("/")[2]
    except ValueError:
        in_url = ""
    names = [name for name in (in_url, file.id.rpartition("/")[2]) if is_safe(name) and not is_hidden(name)]
    extension = next(filter(None, map(mimetypes.guess_extension, file.formats)), "")
    named_files = [name for name in names if suffix(name).lower() not in ("", ".php", ".aspx", ".cgi")]
    return named_files[0] if named_files else (names[-1] if names else "file") + extension


def _free_path(name: str, taken: set[str]) -> str:
    """Files of one name get a folder each, so that the name stays as it is."""
    path = name if name not in taken else f"{claim('downloads', taken)}/{name}"
    taken.add(path)
    return path


def _repositories(published: Published) -> Iterator[Store]:
    """The Hub repositories that contain a file or a set which is not local. Other hosts cannot be listed."""
    declared = published.declared
    absent = [s.containers for s in declared.file_sets if not published.members(s)]
    absent += [f.containers for f in declared.files if f.path and not published.store.has(f.path)]
    needed = {id for containers in absent for id in containers}
    for file in declared.files:
        if file.is_repository and file.id in needed:
            from forcebody_meta.storage.hub import HubStore
            from forcebody_meta.storage.hub_pages import hub_page

            if page := hub_page(file.url):
                revision = page.revision and page.revision.removeprefix("refs/heads/").removeprefix("refs/tags/")
                yield HubStore(page.repo, revision, anonymous=True)


def _listed_files(published: Published, store: WebStore) -> Iterator[tuple[str, Wanted]]:
    """A web server lists no folder, so the members of a set are known from a checksum list that lies beside them."""
    store.prefetch(list_paths(store))
    for sums in published.sums:
        if sums.path in store.offered:
            for path, (algorithm, digest) in sums.digests.items():
                if path not in store.offered and not store.has(path):
                    url = urljoin(store.offered[sums.path].url, "./" + quote(path, errors="surrogateescape"))
                    yield url, Wanted(url, path, {algorithm: digest})
