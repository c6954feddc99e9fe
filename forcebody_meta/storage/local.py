"""A release in a folder, or in two: metadata in one and data in the other."""

import os
import stat
import sys
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Finding

from .base import Entry, Store
from .exclusions import folders_above
from .paths import composed, is_expected_hidden, is_hidden, is_hidden_name, may_be_revealed


class LocalStore(Store):
    def __init__(self, *folders: Path, follow_links: bool = False) -> None:
        """Where two folders hold one path, the first wins."""
        for folder in folders:
            if not folder.is_dir() and folder.parts[:1] in (("s3:",), ("gs:",)):
                raise CannotRun(f"This command takes a folder, and no {folder.parts[0]}// address.")
            if not folder.is_dir():
                raise CannotRun(f"{folder} is not a folder.")
        self.roots = list(dict.fromkeys(os.path.realpath(folder) for folder in folders))
        self.label = " or ".join(dict.fromkeys(map(str, folders)))
        self.follow_links = follow_links
        self.findings = []
        self._revealed: set[str] = set()  # hidden files, and the folders above them

    @cached_property
    def files(self) -> dict[str, Entry]:
        by_path: dict[str, Entry] = {}
        for root in reversed(self.roots):
            self._walk(root, "", (root,), by_path)
        self.findings.sort(key=str)
        return dict(sorted(by_path.items()))

    def _walk(self, folder: str, prefix: str, above: tuple[str, ...], by_path: dict[str, Entry]) -> None:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))  # later passes then meet them in the order of memory
        except OSError as error:
            self.findings.append(Finding("unreadable-file", f"The folder cannot be listed: {error.strerror}.", prefix))
            return
        is_in_hidden = is_hidden(prefix)
        for entry in entries:
            name = entry.name if entry.name.isascii() else os.fsencode(entry.name).decode(errors="surrogateescape")
            path, location = prefix + name, entry.path
            if (is_in_hidden or is_hidden_name(name)) and path not in self._revealed:
                if not is_expected_hidden(name):
                    self.findings.append(Finding("hidden-file", "It is hidden, so it is left out.", path))
                continue
            if entry.is_symlink():
                location = os.path.realpath(location)
                if not self._may_read(location):
                    self.findings.append(Finding("outside-link", "It links to a place outside the release.", path))
                    continue
            try:
                status = entry.stat()
            except OSError as error:
                self.findings.append(Finding("unreadable-file", f"It cannot be read: {error.strerror}.", path))
                continue
            if stat.S_ISREG(status.st_mode):
                by_path[path] = entry_of(status, location)
            elif not stat.S_ISDIR(status.st_mode) or location in above:
                self.findings.append(Finding("unreadable-file", "It is a device, a pipe or a loop of links.", path))
            elif location not in self.roots:
                self._walk(location, path + "/", (*above, location), by_path)

    def reveal(self, paths: Iterable[str]) -> None:
        if wanted := set(filter(may_be_revealed, paths)) - self._revealed:
            self._revealed |= wanted | {folder[:-1] for path in wanted for folder in folders_above(path)}
            self.findings = []
            vars(self).pop("files", None)

    def all_entries(self) -> list[str]:
        entries = set(self.files)  # some lie behind links, which the walk below does not follow
        for root in self.roots:
            for folder, folders, files in os.walk(root):
                prefix = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
                entries.update([*(f"{prefix}{name}/" for name in folders), *(prefix + name for name in files)])
                folders[:] = [name for name in folders if name != ".git"]
        return sorted(entries)

    def _may_read(self, location: str) -> bool:
        return self.follow_links or location.startswith(self._allowed)

    @cached_property
    def _allowed(self) -> tuple[str, ...]:
        """The roots and, for a snapshot in the Hub client's cache, the blobs that its files link to."""
        folders = [Path(root) for root in self.roots]
        for root in self.roots:
            for parent in Path(root).parents:
                if parent.name == "snapshots" and parent.parent.name.startswith("datasets--"):
                    folders += [parent.parent / "blobs", parent.parent.parent / "blobs"]
        return tuple(os.path.join(folder, "") for folder in folders)

    def _locate(self, path: str) -> Path | None:
        entry = vars(self).get("files", {}).get(path)  # if the folder has been listed, which resolves its links
        if entry and entry.inode and entry.location == os.path.join(self.roots[0], path) and not has_changed(entry):
            return Path(entry.location)
        name = path if path.isascii() else os.fsdecode(path.encode(errors="surrogateescape"))
        for root in self.roots:
            location = os.path.realpath(os.path.join(root, name))
            if self._may_read(location) and os.path.isfile(location):
                return Path(location)
        listed = None if path.isascii() else self._accented.get(composed(path))
        return Path(listed.location) if listed else None

    @cached_property
    def _accented(self) -> dict[str, Entry]:
        return {composed(path): entry for path, entry in self.files.items() if not path.isascii()}

    def spell_as(self, paths: Iterable[str]) -> None:
        """Lists files under these paths, where their own differ only in how accents are encoded."""
        spellings = {composed(path): path for path in paths if path not in self.files}
        if spellings:
            self.files = dict(sorted((spellings.get(composed(path), path), e) for path, e in self.files.items()))


def entry_of(status: os.stat_result, location: str) -> Entry:
    if sys.platform == "win32":  # its ctime is the time of creation, and no cache keeps a file that has none
        return Entry(status.st_size, status.st_mtime_ns, 0, location)
    return Entry(status.st_size, status.st_mtime_ns, status.st_ctime_ns, location, inode=status.st_ino)


def folders_of(store: Store) -> list[str]:
    """Empty for a store that is not on this machine."""
    return list(store.roots)


def has_changed(entry: Entry) -> bool:
    """Whether the file is no longer the one that was listed. An object is only ever read in the listed version."""
    entry = entry.outermost
    if entry.address:
        return False
    try:
        now = os.stat(entry.location)
    except OSError:
        return True
    return entry_of(now, entry.location).stamp != entry.stamp
