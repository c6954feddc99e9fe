"""The files of one of our sets that lies in archives."""

from collections.abc import Collection
from contextlib import suppress

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import FileSet

from .base import Store
from .paths import included


def members_in_archives(file_set: FileSet, store: Store, local_paths: Collection[str] | None = None) -> list[str]:
    """Of those archives that are there, and can be read. Rules on the files report the others."""
    members: list[str] = []
    for archive in (
        path for path in file_set.archives if store.has(path) and (local_paths is None or path in local_paths)
    ):
        with suppress(Unreadable):
            names = [path[len(archive) + 1 :] for path in store.members(archive)]
            members += [f"{archive}/{name}" for name in included(file_set.includes, names)]
    return members
