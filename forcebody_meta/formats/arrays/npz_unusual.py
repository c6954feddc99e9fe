"""An npz file that `np.savez` did not write, read as `np.load` would: any packing, and members that are no arrays."""

import lzma
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from forcebody_meta.core import limits
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported, OverLimit, Stated

from .npy import MAGIC, array_of, header_length, parse_header
from .npz import is_clutter

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError)


def describe(file: File) -> Description:
    forms: dict[str, tuple] = {}
    stated = {}
    with _members(file) as (archive, members):
        for name, info in members.items():
            with archive.open(info) as member:
                start = member.read(12)
                if not start.startswith(MAGIC):
                    forms[name], stated[name] = ("bytes", ()), Stated(incidental=True)
                    continue
                header = parse_header(start + member.read(max(header_length(start) - len(start), 0)))
            if info.file_size < header.end:
                raise Damaged(f"member `{name}` is shorter than its shape needs")
            forms[name], stated[name] = (header.dtype, header.shape), Stated()
    return Description(tuple(forms), list(forms.values()), stated)


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _members(file) as (archive, members):
        streams = {name: archive.read(members[name]) for name in names if name in members}
    return {
        name: array_of(data, file, f"`{name}` in {file.path}") if data.startswith(MAGIC) else np.bytes_(data)
        for name, data in streams.items()
    }


@contextmanager
def _members(file: File) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
    try:
        with zipfile.ZipFile(file.stream()) as archive:
            infos = [info for info in archive.infolist() if not is_clutter(info.filename)]
            most = limits.READER_MEMORY + limits.READER_MEMORY_RATIO["read"] * len(file.content)
            if any(info.file_size > most for info in infos):  # bzip2 packs a gigabyte of zeros into a kilobyte
                raise OverLimit(f"a member unpacks to more than {most:,} bytes")
            yield archive, {info.filename.removesuffix(".npy"): info for info in infos}
    except NotImplementedError:  # such as Deflate64, which Windows uses for large files
        raise NotSupported("its kind of zip compression is not supported") from None
    except _FAULTS as error:
        raise Damaged(str(error)) from None
