"""The one adapter to mlcroissant. It is shown local files only, and is imported late."""

import copy
import logging
import os
import re
import shutil
import sys
import tarfile
import tempfile
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import FileObject, FileSet, Json, RecordSet
from forcebody_meta.croissant.extraction.regexes import LimitedRegex
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.base import LFS_POINTER, LFS_POINTER_LIMIT, Entry
from forcebody_meta.storage.copies import on_disk
from forcebody_meta.storage.paths import is_safe, tidy
from forcebody_meta.storage.read_ahead import with_read_ahead

from .jsonld import remote_contexts
from .locating import is_url
from .origins import Unavailable
from .published import Published

_ARCHIVES = {"application/zip", "application/x-tar"}


@dataclass(frozen=True)
class MlcroissantInput:
    """All that mlcroissant may see of a release for one record set. It can be sent to a worker."""

    document: Json
    record_set: str
    files: dict[str, Entry]  # by id
    members: dict[str, Entry]  # by path: the files of its sets
    unpacked: frozenset[str] = frozenset()  # the ids of archives that are here only as their contents


def mlcroissant_input(
    published: Published, record_set: RecordSet, local_paths: set[str] | None = None
) -> MlcroissantInput:
    """`local_paths` narrows file sets to these paths, so that nothing else is fetched."""
    release, store = published.declared, published.store
    files: dict[str, Entry] = {}
    members: dict[str, str] = {}  # paths in the store, by the path under which mlcroissant looks for each
    needed = [resource for resource in release.distribution if resource.id in record_set.needs]
    if sys.platform == "win32" and any(isinstance(resource, FileSet) for resource in needed):
        raise Unavailable("on Windows, mlcroissant matches no file of a set")  # it compares `\\a\\b` with `a/*`
    is_inside = {id for resource in needed for id in resource.containers if _is_in_an_archive(resource)}
    unpacked = {id for resource in needed for id in resource.containers if not _is_in_an_archive(resource)} - is_inside
    for resource in needed:
        if (
            _is_in_an_archive(resource)
            or resource.id in unpacked
            or (isinstance(resource, FileObject) and resource.is_repository)
        ):
            continue
        if isinstance(resource, FileSet):
            paths = [path for path in published.members(resource) if local_paths is None or path in local_paths]
            if not paths:
                raise Unavailable(f"no file of `{resource.id}` is at hand")
            members |= {path[len(resource.root) :]: path for path in paths}
        elif (
            resource.path is None
            or not store.has(resource.path)
            or (local_paths is not None and resource.path not in local_paths)
        ):
            raise Unavailable(f"{resource.path or f'`{resource.id}`'} is not at hand")
        else:
            files[resource.id] = vetted(store.entry(resource.path), resource.path)
            members |= (
                {tidy(resource.url): resource.path}
                if resource.containers and is_safe(resource.url) and not is_url(resource.url)
                else {}
            )
    store.prefetch(members.values())
    located = {name: store.entry(path) for name, path in members.items()}
    archives = frozenset(file.id for file in release.files if file.id in unpacked and not file.is_repository)
    return MlcroissantInput(published.excerpts.of(record_set), record_set.name, files, located, unpacked=archives)


def _is_in_an_archive(resource: FileObject | FileSet) -> bool:
    return resource.in_archive if isinstance(resource, FileSet) else resource.path is None and bool(resource.containers)


def vetted(entry: Entry, path: str) -> Entry:
    """mlcroissant would answer a pointer by running `git lfs pull`."""
    if entry.size < LFS_POINTER_LIMIT:
        with _readable(path), open_entry(entry) as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise Unavailable(f"{path} is a Git LFS pointer")
    return entry


@contextmanager
def _readable(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{path} cannot be given to mlcroissant: {error.strerror}") from None


@contextmanager
def with_files_on_disk(given: MlcroissantInput) -> Iterator[MlcroissantInput]:
    """mlcroissant reads only from disk, so it gets a scratch copy of each object for the length of one pass."""
    objects = [entry for entry in dict.fromkeys([*given.files.values(), *given.members.values()]) if entry.address]
    with ExitStack() as scratch:
        copies: dict[Entry, Entry] = {}
        for entry in with_read_ahead(objects, objects):
            with _readable(entry.address):
                location = scratch.enter_context(on_disk(entry, entry.address))
            copies[entry] = Entry(entry.size, location=str(location), etag=entry.etag)
        files, members = ({key: copies.get(e, e) for key, e in named.items()} for named in (given.files, given.members))
        yield replace(given, files=files, members=members)


def _version(entry: Entry) -> str:
    status = os.stat(entry.location)
    return entry.etag or f"{status.st_ino}-{status.st_ctime_ns}-{status.st_mtime_ns}"


def _vet_archive(location: Path) -> None:
    """mlcroissant unpacks without looking."""
    most, total = limits.expansion(location.stat().st_size), 0
    for number, (name, size, is_regular) in enumerate(_archive_members(location)):
        total += size
        if not is_regular or not is_safe(name):
            raise Unavailable(f"`{name}` in {location.name} is a link, or leads out of the archive")
        if total > most or number >= limits.ARCHIVE_MEMBERS:
            raise Unavailable(f"{location.name} unpacks to more than the limits allow")


def _archive_members(location: Path) -> Iterator[tuple[str, int, bool]]:
    if zipfile.is_zipfile(location):
        with zipfile.ZipFile(location) as zipped:
            yield from ((member.filename, member.file_size, True) for member in zipped.infolist())
    else:
        with tarfile.open(location) as tarred:
            yield from ((member.name, member.size, member.isfile() or member.isdir()) for member in tarred)


@contextmanager
def quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


@contextmanager
def _limited_regexes() -> Iterator[None]:
    """It applies a file's regular expressions with `re`, which has no limit on time."""
    from mlcroissant._src.operation_graph.operations import field

    field.re = SimpleNamespace(compile=cache(LimitedRegex))
    try:
        yield
    finally:
        field.re = re


def _metadata(document: Json, folder: Path | None = None) -> Any:
    if remote := remote_contexts(document):
        raise Unavailable(f"its context would have to be fetched from {remote[0]}")
    import mlcroissant
    from etils import epath

    context = mlcroissant.Context(folder=folder and epath.Path(folder), mapping={})
    return mlcroissant.Metadata.from_json(ctx=context, json_=copy.deepcopy(document))


def validate(document: Json) -> tuple[list[str], list[str]]:
    """The errors and warnings of `mlcroissant validate`."""
    import mlcroissant

    try:
        with quiet():
            metadata = _metadata(document)
            mlcroissant.Dataset.from_metadata(metadata)
        return [], sorted(metadata.issues.warnings)
    except mlcroissant.ValidationError as error:
        errors = str(error).partition("warning(s)")[0].split("\n  -  ")[1:]
        return [line.partition("\nFound the following")[0].strip() for line in errors] or [str(error)], []
    except Exception as error:  # on many faults it crashes instead of reporting
        return [f"It crashes with {cause_of(error)}"], []


def mlcroissant_records(given: MlcroissantInput) -> Generator[Json, None, None]:
    with mlcroissant_dataset(given) as dataset:
        with quiet():
            records = iter(dataset.records(given.record_set))
            record = next(records, None)
        if record is not None:
            yield record
            yield from records


@contextmanager
def mlcroissant_dataset(given: MlcroissantInput) -> Iterator[Any]:
    """A new Dataset for each pass: one that has been iterated yields nothing, or keeps its filters."""
    import mlcroissant
    from etils import epath

    with (
        tempfile.TemporaryDirectory(prefix="forcebody-meta-") as name,
        _limited_regexes(),
        with_files_on_disk(given) as given,
    ):
        # A folder of links holds just the published files, as a download would.
        folder = Path(name)
        for path, entry in given.members.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            try:
                (folder / path).symlink_to(vetted(entry, path).location)
            except OSError:
                shutil.copyfile(entry.location, folder / path)
        with quiet():
            metadata = _metadata(given.document, folder)
            for node in metadata.file_objects:
                if node.contained_in and not is_safe(node.content_url or ""):
                    raise Unavailable(f"`{node.content_url}` leads out of its container")
                if node.id in given.unpacked:
                    node.encoding_formats = ["git+https"]  # the one kind of container that is a folder
                # Whatever is left unmapped, it would download.
                metadata.ctx.mapping[node.id] = epath.Path(
                    given.files[node.id].location if node.id in given.files else folder
                )
                if node.id in given.files and _ARCHIVES & set(node.encoding_formats or ()):
                    _vet_archive(Path(given.files[node.id].location))
                    # It keeps what it unpacked under the URL, and would serve a changed archive's old content.
                    node.content_url += f"#{_version(given.files[node.id])}"
            dataset = mlcroissant.Dataset.from_metadata(metadata)
        yield dataset


def refusal_in(error: BaseException | None) -> Unreadable | None:
    """One of our limits, if that is what stopped mlcroissant."""
    return error if error is None or isinstance(error, Unreadable) else refusal_in(error.__cause__)


def cause_of(error: BaseException) -> str:
    """mlcroissant wraps the error that says what went wrong in several that do not."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}"


def lacks_package(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, ImportError) or lacks_package(error.__cause__ or error.__context__))
