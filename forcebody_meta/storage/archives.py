"""The members of zip and tar files, listed and opened where they lie. An archive is told from its first bytes."""

import bz2
import functools
import gzip
import io
import lzma
import os
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple

from forcebody_meta.core import limits
from forcebody_meta.core.text import human_size, shown

from .entry import Entry
from .paths import is_hidden, is_safe, tidy

_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_FAULTS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_HEADER_FAULTS = (NotImplementedError, ValueError, OverflowError, RuntimeError)  # of numbers and names that are damaged
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_OTHER_ZIP_METHODS = {1: "Shrink", 6: "Implode", 9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_IN_MEMORY_BYTES = 8 * limits.MIB
_MOST_OPEN = 16


class BadArchive(OSError):
    """`strerror` says why."""

    def __init__(self, why: str) -> None:
        super().__init__(0, why)


class OversizedArchive(BadArchive):
    pass


class UnsupportedArchive(BadArchive):
    """It may well be sound."""


class Listing(NamedTuple):
    members: dict[str, Entry]  # by name, sorted
    left_out: list[str]  # a sentence for each
    hidden: dict[str, Entry]  # such as `.env`: no data, but published with the archive all the same


def list_members(archive: Entry) -> Listing:
    """Raises BadArchive."""
    if archive.depth >= limits.ARCHIVE_NESTING:
        raise OversizedArchive(f"archives within archives are opened only {limits.ARCHIVE_NESTING} deep")
    members, left_out, hidden = {}, [], {}
    room = most = limits.expansion(archive.outermost.size)
    with _faults():
        for count, (given, size, at, flaw) in enumerate(_opened(archive, os.getpid()).entries(), 1):
            room -= size
            if count > limits.ARCHIVE_MEMBERS:
                raise OversizedArchive(f"it has more than {limits.ARCHIVE_MEMBERS:,} members")
            if room < 0:
                ratio = limits.EXPANSION_RATIO
                raise OversizedArchive(f"it unpacks to more than {human_size(most)}, over {ratio} times its size")
            name = tidy(given.replace("\\", "/"))
            flaw = flaw or ("" if is_safe(name) else "leads out of the archive")
            if name.endswith("/") or not name:
                continue
            if is_safe(name) and is_hidden(name):
                if not flaw:
                    hidden[name] = Entry(size, archive.mtime, archive.ctime, archive=archive, at=at)
                continue
            if flaw or name in members:
                left_out.append(f"Its member {shown(name)} {flaw or 'comes again later'}, and is left out.")
            if not flaw:
                members[name] = Entry(size, archive.mtime, archive.ctime, archive=archive, at=at)
    return Listing(dict(sorted(members.items())), left_out, hidden)


def open_entry(entry: Entry) -> BinaryIO:
    """A file on disk, an object or a member, seekable. Raises OSError, as reading it may."""
    if entry.address:
        from .objects.file import open_object

        return open_object(entry)
    if entry.archive is None:
        return open(entry.location, "rb")
    with _faults():
        read = _opened(entry.archive, os.getpid()).reader(entry)
    window = _Window(read, entry.size)
    return io.BytesIO(window.take(entry.size)) if entry.size <= _IN_MEMORY_BYTES else io.BufferedReader(window)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except BadArchive:
        raise
    except (*_FAULTS, *_HEADER_FAULTS) as error:
        raise BadArchive(f"the archive is cut short or damaged ({getattr(error, 'strerror', 0) or error})") from None


_ReadAt = Callable[[int, int], bytes]
_Listed = Iterator[tuple[str, int, int, str]]  # a member's name, size and place, and why it cannot be read


class _Window(io.RawIOBase):
    """It moves only when it is read, so that asking for its size costs nothing."""

    def __init__(self, read_at: _ReadAt, size: int) -> None:
        self._read_at, self._size, self._at = read_at, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def take(self, count: int) -> bytes:
        count = max(min(count, self._size - self._at), 0)
        with _faults():
            data = self._read_at(self._at, count) if count else b""
        if len(data) < count:
            raise BadArchive("the archive is cut short")
        self._at += count
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self.take(self._size)


class _Zip:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._zip = zipfile.ZipFile(file)  # it has a lock of its own

    def entries(self) -> _Listed:
        for index, info in enumerate(self._zip.infolist()):
            if method := _OTHER_ZIP_METHODS.get(info.compress_type):
                raise UnsupportedArchive(f"it is packed with {method}, which is not supported")
            flaw = "is encrypted" if info.flag_bits & _ENCRYPTED else ""
            yield _zip_name(info), info.file_size, index, flaw

    def reader(self, member: Entry) -> _ReadAt:
        """It checks the CRC when it reaches the member's end."""
        stream = self._zip.open(self._zip.infolist()[member.at])

        def read_at(start: int, count: int) -> bytes:
            if stream.tell() != start:
                stream.seek(start)
            return stream.read(count)

        return read_at


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without the flag that says so."""
    try:
        return info.filename if info.flag_bits & _UTF8_NAME else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


class _Tar:
    def __init__(self, file: BinaryIO, unpack: Callable[[BinaryIO], BinaryIO] | None) -> None:
        self._file, self._unpack, self._lock = file, unpack, threading.RLock()
        self._stream: BinaryIO | None = None if unpack else file

    def entries(self) -> _Listed:
        with self._lock:
            self._file.seek(0)
            stream = self._unpack(self._file) if self._unpack else self._file
            self._stream = None if self._unpack else self._stream  # the file moves under it
            with tarfile.open(fileobj=_Bounded(stream), mode="r:") as tar:  # type: ignore[call-overload]
                for info in tar:
                    flaw = "" if info.isreg() and not info.issparse() else "is a link, a device or a sparse file"
                    name = f"{info.name}/" if info.isdir() else info.name
                    yield name, max(info.size, 0), info.offset_data, flaw
                stream.seek(tar.offset)  # tarfile takes a cut or a damaged header for the end
                if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    raise BadArchive("the archive is cut short or damaged (it lacks its end marker)")

    def reader(self, member: Entry) -> _ReadAt:
        return lambda start, count: self._read_at(member.at + start, count)

    def _read_at(self, start: int, count: int) -> bytes:
        with self._lock:
            if self._unpack and (self._stream is None or start < self._stream.tell()):
                self._rewind(self._unpack)
            assert self._stream
            self._stream.seek(start)
            return self._stream.read(count)

    def _rewind(self, unpack: Callable[[BinaryIO], BinaryIO]) -> None:
        """A compressed tar streams while it is read in order. Otherwise each step back would start it again."""
        self._file.seek(0)
        if self._stream is None:
            self._stream = unpack(self._file)
            return
        spool = TemporaryFile()  # noqa: SIM115
        copyfileobj(_Bounded(unpack(self._file), limits.expansion(_size(self._file))), spool)
        self._file = self._stream = spool
        self._unpack = None


def _size(file: BinaryIO) -> int:
    at, size = file.tell(), file.seek(0, 2)
    file.seek(at)
    return size


class _Bounded:
    """tarfile would read a long name whole, whatever length a damaged header gives it."""

    def __init__(self, stream: BinaryIO, end: int | None = None) -> None:
        self._stream, self._end, self.seek, self.tell = stream, end, stream.seek, stream.tell

    def read(self, count: int = -1) -> bytes:
        if not 0 <= count <= limits.MIB:
            raise BadArchive("the archive is damaged (a header is too long)")
        return b"" if self._end is not None and self.tell() > self._end else self._stream.read(count)


@functools.lru_cache(maxsize=_MOST_OPEN)
def _opened(archive: Entry, process: int) -> _Zip | _Tar:
    """By process, since a forked one would share the file's position with its parent."""
    file = _Owned(open_entry(archive))
    start = file.read(8)
    if not start:
        raise BadArchive("it is empty")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _Zip(file)  # type: ignore[arg-type]
    unpack = next((opener for magic, opener in _PACKINGS.items() if start.startswith(magic)), None)
    return _Tar(file, unpack)  # type: ignore[arg-type]


class _Owned:
    """A file that stays open for as long as anything reads from it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.read, self.seek, self.tell, self.seekable = (
            file,
            file.read,
            file.seek,
            file.tell,
            file.seekable,
        )

    def __del__(self) -> None:
        self._file.close()
