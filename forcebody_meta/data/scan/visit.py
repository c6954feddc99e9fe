"""What one read of a file yields. Workers import this module, so it stays light."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from forcebody_meta.core.limits import MIB
from forcebody_meta.data.recordings.access import Empty, NeedsExtra, code_for, format_for
from forcebody_meta.data.recordings.layout import Layout, read_layout
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind, Recording, opened
from forcebody_meta.formats.recording import Content, Damaged, FileView
from forcebody_meta.formats.registry import is_archive
from forcebody_meta.storage.archives import BadArchive, OversizedArchive, UnsupportedArchive, list_members, open_entry
from forcebody_meta.storage.base import LFS_POINTER, LFS_POINTER_LIMIT, Entry
from forcebody_meta.storage.local import has_changed
from forcebody_meta.storage.read_ahead import with_read_ahead

MISSING_EXTRA = "missing-extra"  # as a problem's code; its message is the extra's name
_READ_WHOLE_BYTES = 32 * MIB
_SMALL_BYTES = MIB // 16  # one read of these beats the many small ones of a header


class Request(NamedTuple):
    path: str
    entry: Entry
    digests: tuple[str, ...]  # hashlib's names, and `blob` for git's id
    structure: bool = True
    kind: Kind = BY_EXTENSION
    companions: tuple[tuple[str, Entry], ...] = ()

    @property
    def recording(self) -> Recording:
        return Recording(self.path, self.entry, self.kind, self.companions)


class Facts(NamedTuple):
    digests: dict[str, str]
    layout: Layout | None = None
    problem: tuple[str, str] | None = None  # a finding's code and message
    kind: Kind = BY_EXTENSION  # as which it was read


def visit_all(requests: Sequence[Request]) -> list[Facts]:
    return [visit(request) for request in with_read_ahead(requests, [request.entry for request in requests])]


def visit(request: Request) -> Facts:
    try:
        facts = _read(request)
    except BadArchive as error:
        return Facts({}, problem=("damaged-file", f"It cannot be read: {error.strerror}."))
    except OSError as error:
        return Facts({}, problem=("unreadable-file", f"It cannot be read: {error.strerror}."))
    if request.entry.ctime and has_changed(request.entry):
        return Facts({}, problem=("file-changed", "It changed while it was being read."))
    return facts


def _read(request: Request) -> Facts:
    entry, size = request.entry, request.entry.size
    hashes = {
        name: hashlib.sha1(b"blob %d\0" % size) if name == "blob" else hashlib.new(name, usedforsecurity=False)
        for name in request.digests
    }
    with open(entry.location, "rb", buffering=0) if entry.location else open_entry(entry) as file:
        content: Content
        if size <= (_READ_WHOLE_BYTES if hashes else _SMALL_BYTES):
            content = file.read()
            for running in hashes.values():
                running.update(content)
        else:
            while hashes and (chunk := file.read(MIB)):
                for running in hashes.values():
                    running.update(chunk)
            content = FileView(file)
        if size < LFS_POINTER_LIMIT and content[: len(LFS_POINTER)] == LFS_POINTER:
            return Facts({}, problem=("lfs-pointer", "It is a Git LFS pointer, not the data."))
        digests = {name: running.hexdigest() for name, running in hashes.items()}
        return Facts(digests, *_structure(request, content)) if request.structure else Facts(digests)


def _structure(request: Request, content: Content) -> tuple[Layout | None, tuple[str, str] | None]:
    format = format_for(request.path, request.kind.format)
    if not format:
        return None, _archive_problem(request.entry) if is_archive(request.path) else None
    try:
        with opened(request.recording, content=content) as file:
            return read_layout(file), None
    except Damaged as error:
        return None, (
            code_for(error, format),
            "It is empty." if isinstance(error, Empty) else f"It cannot be read: {error}.",
        )
    except NeedsExtra as error:
        return None, (MISSING_EXTRA, error.extra)


def _archive_problem(entry: Entry) -> tuple[str, str] | None:
    if not entry.size:
        return "empty-file", "It is empty."
    try:
        left_out = list_members(entry).left_out
    except (UnsupportedArchive, OversizedArchive) as error:
        return "not-supported", f"It cannot be read: {error.strerror}."
    except BadArchive as error:
        return "damaged-file", f"It cannot be read: {error.strerror}."
    more = f" So are {len(left_out) - 1:,} more." if len(left_out) > 1 else ""
    return ("odd-member", left_out[0] + more) if left_out else None
