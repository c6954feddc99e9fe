"""The files that a FileObject or a FileSet stands for, also inside archives."""

from collections.abc import Callable
from typing import NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.core.field_sources import Origin
from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import FileObject, FileSet, Release
from forcebody_meta.formats.tabular.text_stream import packing_of
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import is_safe, tidy

from .distribution import members_among
from .jsonld import get, node_id, nodes
from .locating import is_url, url_path


class Unavailable(CannotRun):
    """What a record set needs cannot be had, safely and without the network."""


class Found(NamedTuple):
    path: str
    fullpath: str


class Origins:
    def __init__(self, release: Release, store: Store, members: Callable[[FileSet], list[str]]) -> None:
        self.store, self.members, self.document = store, members, release.document
        self.holders = {resource.id: resource for resource in release.distribution}

    def of(self, id: str) -> Origin:
        """Raises Unavailable, or Unreadable for a damaged archive."""
        files = self._found(id, 0)
        return Origin(
            tuple(file.path for file in files), tuple(file.fullpath for file in files), self.holders[id].formats
        )

    def _found(self, id: str, depth: int) -> list[Found]:
        holder = self.holders.get(id)
        if holder is None or depth > limits.NESTING:
            raise Unavailable(f"`{id}` is not defined, or lies inside itself")
        files = self._of_set(holder, depth) if isinstance(holder, FileSet) else self._of_file(holder, depth)
        if not files:
            what = f"no file of `{id}` is" if isinstance(holder, FileSet) else f"{holder.path or f'`{id}`'} is not"
            raise Unavailable(f"{what} at hand")
        return files

    def _of_file(self, file: FileObject, depth: int) -> list[Found]:
        named = url_path(file.url).rpartition("/")[2] if is_url(file.url) else tidy(file.url)
        if file.path is not None:
            is_here = is_safe(file.path) and self.store.has(file.path)
            return [Found(file.path, file.path if is_url(file.url) else named)] if is_here else []
        contents = [member for id in file.containers for member in self._contents(id, depth + 1)]
        if len(contents) == 1 and not contents[0].fullpath:
            return [Found(contents[0].path, named)]
        exact = [member for member in contents if member.fullpath == named]
        # An archive often wraps all that it has in one folder.
        return (exact or [member for member in contents if member.fullpath.partition("/")[2] == named])[:1]

    def _of_set(self, file_set: FileSet, depth: int) -> list[Found]:
        if not file_set.in_archive:
            return [Found(path, path[len(file_set.root) :]) for path in self.members(file_set)]
        members = []
        for id in file_set.containers:
            contents = self._contents(id, depth + 1)
            contents = self._listed_in(contents) if self._reads_lines(file_set) else contents
            kept = set(members_among(file_set, [member.fullpath for member in contents], ""))
            members += [member for member in contents if member.fullpath in kept or not file_set.includes]
        return members

    def _contents(self, id: str, depth: int) -> list[Found]:
        """The members of those of its files that are archives, and the other files themselves."""
        contents = []
        for container in self._found(id, depth):
            with self.store.open(container.path) as file:
                is_packed, start = packing_of(file), file.read(512)
            is_tar = start[257:262] == b"ustar" or (is_packed and _is_packed_tar(container, self.holders[id].formats))
            if is_tar or start.startswith((b"PK\3\4", b"PK\5\6")):
                contents += [
                    Found(path, path[len(container.path) + 1 :]) for path in self.store.members(container.path)
                ]
            else:
                contents.append(Found(container.path, "") if is_packed else container)  # the readers unpack a lone file
        return contents

    def _reads_lines(self, file_set: FileSet) -> bool:
        node = next(n for n in nodes(self.document, "distribution") if node_id(n) == file_set.id)
        return any(get(step, "readLines") for use in nodes(node, "containedIn") for step in nodes(use, "transform"))

    def _listed_in(self, manifests: list[Found]) -> list[Found]:
        """A manifest has a path or a URL on each line."""
        listed = []
        for manifest in manifests:
            for line in self.store.read_metadata(manifest.path).decode("utf-8-sig", "replace").split():
                path = self.store.path_of_url(line) if is_url(line) else tidy(line)
                if not path or not is_safe(path) or not self.store.has(path):
                    raise Unavailable(f"a file that {manifest.path} lists is not at hand")
                listed.append(Found(path, path))
        return listed


def _is_packed_tar(file: Found, formats: tuple[str, ...]) -> bool:
    name = file.fullpath.lower()
    return ".tar" in name or name.endswith(("tgz", "tbz2", "txz")) or any("tar" in format for format in formats)
