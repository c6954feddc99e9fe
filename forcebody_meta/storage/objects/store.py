"""Data under a prefix at s3:// or gs://, perhaps with its metadata in a folder. Objects are read where they lie."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Finding
from forcebody_meta.storage.base import Entry, Store
from forcebody_meta.storage.exclusions import folders_above
from forcebody_meta.storage.local import LocalStore
from forcebody_meta.storage.paths import composed, is_expected_hidden, is_hidden_name, is_safe, may_be_revealed

from .buckets import list_objects
from .place import Place


class ObjectStore(Store):
    def __init__(self, address: str, folder: LocalStore | None = None) -> None:
        """Where the folder has a path too, it wins."""
        self.prefix, self.folder = Place.typed(address), folder
        self.label = f"{folder.label} or {self.prefix}" if folder else str(self.prefix)
        objects = _objects_under(self.prefix)
        self._objects = {key: entry for key, entry in objects.items() if _is_a_path(key)}  # hidden ones too
        self._odd_keys = objects.keys() - self._objects.keys()
        self._revealed: set[str] = set()  # hidden files, and the folders above them
        self.findings = []
        self.roots = folder.roots if folder else ()

    @cached_property
    def files(self) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        hidden: set[str] = set()
        for path, entry in self._objects.items():
            if step := self._first_hidden_step(path):
                hidden.add(step)
            else:
                found[path] = entry
        unexpected = (path for path in hidden if not is_expected_hidden(path.rpartition("/")[2]))
        self.findings = [Finding("hidden-file", "It is hidden, so it is left out.", path) for path in unexpected]
        odd = "Its key has an empty step, `.` or `..`, and so is no path."
        self.findings += [Finding("unreadable-file", odd, key, fix="Rename the object.") for key in self._odd_keys]
        if self.folder:
            found |= self.folder.files
            self.findings += self.folder.findings
        self.findings.sort(key=str)
        return dict(sorted(found.items()))

    def _first_hidden_step(self, path: str) -> str | None:
        """The file or folder at which a walk through folders would stop."""
        names, is_below_hidden = path.split("/"), False
        for end, name in enumerate(names, 1):
            is_below_hidden = is_below_hidden or is_hidden_name(name)
            if is_below_hidden and (step := "/".join(names[:end])) not in self._revealed:
                return step
        return None

    def reveal(self, paths: Iterable[str]) -> None:
        if wanted := set(filter(may_be_revealed, paths)) - self._revealed:
            self._revealed |= wanted | {folder[:-1] for path in wanted for folder in folders_above(path)}
            vars(self).pop("files", None)
            if self.folder:
                self.folder.reveal(wanted)

    def spell_as(self, paths: Iterable[str]) -> None:
        if spellings := {composed(path): path for path in paths if path not in self.files}:
            self.files = dict(sorted((spellings.get(composed(path), path), e) for path, e in self.files.items()))

    def all_entries(self) -> list[str]:
        folders = {folder for path in self._objects for folder in folders_above(path)}
        return sorted({*self._objects, *folders, *(self.folder.all_entries() if self.folder else ())})

    @property
    def shared_folder(self) -> None:
        return None

    def is_shared(self, entry: Entry) -> bool:
        return bool(entry.outermost.address)

    def has(self, path: str) -> bool:
        return self._streamed(path) is not None or (self.folder is not None and self.folder.has(path))

    def _locate(self, path: str) -> Path | None:
        return self.folder._locate(path) if self.folder else None

    def _streamed(self, path: str) -> Entry | None:
        if entry := self.files.get(path):
            return entry if entry.address else None
        if self.folder and self.folder.has(path):
            return None
        return self._objects.get(path) or (None if path.isascii() else self._accented.get(composed(path)))

    @cached_property
    def _accented(self) -> dict[str, Entry]:
        return {composed(path): entry for path, entry in self._objects.items() if not path.isascii()}


def _objects_under(prefix: Place) -> dict[str, Entry]:
    try:
        listed = list_objects(prefix)
    except OSError as error:
        raise CannotRun(f"{prefix} cannot be listed: {error.strerror}. Check the credentials' rights.") from None
    if not listed:
        raise CannotRun(f"There are no objects under {prefix}/. Name the prefix that the data's paths start from.")
    start = len(prefix.key) + bool(prefix.key)
    return {key[start:]: Entry(size, address=str(prefix._replace(key=key)), etag=etag) for key, size, etag in listed}


def _is_a_path(key: str) -> bool:
    return is_safe(key) and not {"", "."} & set(key.split("/"))
