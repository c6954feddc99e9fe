"""What one read of a file yields. Workers import this module, so it stays light."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from ..formats.recording import Content, Damaged, File, FileView
from ..formats.registry import format_of
from ..limits import MIB
from ..recordings.layout import Layout, read_layout
from ..store.base import LFS_POINTER, Entry
from ..store.local import has_changed

_READ_WHOLE_BYTES = 32 * MIB


class Request(NamedTuple):
    path: str
    entry: Entry
    digests: tuple[str, ...]  # hashlib's names, and `blob` for git's id
    structure: bool = True


class Facts(NamedTuple):
    digests: dict[str, str]
    layout: Layout | None = None
    problem: tuple[str, str] | None = None  # a finding's code and message


def visit_all(requests: Sequence[Request]) -> list[Facts]:
    return [visit(request) for request in requests]


def visit(request: Request) -> Facts:
    try:
        facts = _read(request)
    except OSError as error:
        return Facts({}, problem=("unreadable-file", f"It cannot be read: {error.strerror}."))
    if request.entry.ctime and has_changed(request.entry):
        return Facts({}, problem=("file-changed", "It changed while it was being read."))
    return facts


def _read(request: Request) -> Facts:
    size = request.entry.size
    hashes = {
        name: hashlib.sha1(b"blob %d\0" % size) if name == "blob" else hashlib.new(name, usedforsecurity=False)
        for name in request.digests
    }
    with open(request.entry.location, "rb", buffering=0) as file:
        content: Content
        if hashes and size <= _READ_WHOLE_BYTES:
            content = file.read()
            for running in hashes.values():
                running.update(content)
        else:
            while hashes and (chunk := file.read(MIB)):
                for running in hashes.values():
                    running.update(chunk)
            content = FileView(file)
        if size < 1024 and content[: len(LFS_POINTER)] == LFS_POINTER:
            return Facts({}, problem=("lfs-pointer", "It is a Git LFS pointer, not the data."))
        digests = {name: running.hexdigest() for name, running in hashes.items()}
        format = format_of(request.path) if request.structure else None
        if not format or format.kind != "recording":
            return Facts(digests)
        try:
            return Facts(digests, read_layout(format, File(request.path, content, request.entry.location)))
        except Damaged as error:
            return Facts(digests, problem=(error.code, f"It cannot be read: {error}."))
