"""What a recording's module is given and gives back. Workers import this, so it stays light.

Such a module has `describe(file: File) -> Description`, which is cheap, and `read(file: File, names) -> dict`, which
gives those of the named fields that the file has. Callers go through `recordings.access`, which guards libraries.
One with lazy fields also has `read_part(file, name, selection) -> np.ndarray`.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, BinaryIO, NamedTuple, Protocol

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.core.reading import Reading
from forcebody_meta.storage.entry import Entry

SINGLE = "array"  # the field name of a file that holds one unnamed thing
PICKLED = "object"  # the dtype of what only unpickling would show

# Ascending indices for the first axis, then a slice with a positive step for each other one. None of them is empty.
Selection = tuple[Any, ...]


class Unread(NamedTuple):
    """What `read` gives for a lazy field. Callers get a LazyArray in its place."""

    dtype: str
    shape: tuple[int, ...]


Source = str | Entry  # a place on disk, or an object


class Damaged(Exception):
    """A file cannot be read. The message says why."""

    code = "damaged-array"


class OverLimit(Damaged):
    code = "limit-exceeded"


class NotSupported(Damaged):
    """A file that may be sound, in a variant that we cannot read exactly. The message names the variant.

    Where only a part of a file is such, `Fields.leave_out` names the part, and the rest is read.
    """

    code = "not-supported"


class Undecided(Damaged):
    """A sound table that can be read in two ways. The message has the answers."""

    code = "table-question"


class Content(Protocol):
    """A file's bytes, in memory or behind a FileView."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes: ...


class FileView:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, 2)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self.size)
        self.file.seek(start)
        return self.file.read(max(stop - start, 0))


class ClosedView:
    """Opens its file for each read, as a store has more chunks than may be open at once."""

    def __init__(self, size: int, open_file: Callable[[], BinaryIO]) -> None:
        self._size, self._open = size, open_file

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        with self._open() as file:
            return FileView(file)[part]


class File(NamedTuple):
    path: str  # in the release
    content: Content
    location: str = ""  # on disk; a guarded format gets one, with the companions beside it, unless it `streams`
    allow_pickle: bool = False
    companions: Sequence["File"] = ()  # the files beside it that share its stem, if its format asks for them
    format: str = ""  # where the extension does not say
    reading: Reading | None = None  # of a trial's table
    entry: Entry | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def source(self) -> Source:
        """For a format that `streams` and opens its file more than once."""
        return self.location or self.entry or ""

    def stream(self) -> BinaryIO:
        """The content from its start. The caller does not close it."""
        if isinstance(self.content, FileView):
            self.content.file.seek(0)
            return self.content.file
        return io.BytesIO(self.content[:])

    def require_consent_to_unpickle(self, label: str) -> None:
        if not self.allow_pickle:
            raise CannotRun(
                f"{label} is pickled, and unpickling runs code from the file. If you trust it, pass allow_pickle=True "
                "(on the command line, --allow-pickle)."
            )


class Stated(NamedTuple):
    """What a file says of one of its fields."""

    unit: str = ""
    rate: float | None = None  # frames a second, along the first axis
    channels: tuple[str, ...] = ()  # the names along the second axis
    axes: tuple[str, ...] = ()  # the usual symbol of each axis, such as T
    description: str = ""
    rate_field: str = ""  # the scalar that gives the rate, for sets whose files differ in it
    incidental: bool = False  # a header's detail: it is not odd that some files lack it, or differ in its form
    personal: str = (
        ""  # a `Personal` kind, if it is about a person: it is then hidden, and reported unless it is a code
    )
    is_lazy: bool = False  # it is read in parts, so it may be larger than memory
    is_video: bool = False  # it is too costly to decode for a profile
    is_grid: bool = False  # its axes may be any dimensions, so the first need not be time, nor the others channels
    meanings: str = ""  # of an enum's codes, as they also stand in the description


class HeaderText(NamedTuple):
    """A module whose fields are only a part of the header also has `header_texts(file)`, which lists all of it."""

    name: str
    value: str
    personal: Personal | None = None
    admits: str = ""  # what it says the file has, where no search could see that, such as "a face"


class Description(NamedTuple):
    names: tuple[str, ...]
    forms: Sequence[tuple]  # for each name, a tuple that starts with dtype and shape
    stated: Mapping[str, Stated] = MappingProxyType({})
    doubts: tuple[str, ...] = ()  # sentences on what is odd about a file that can still be read
    left_out: tuple[str, ...] = ()  # the parts that no field gives, each as a phrase such as "the table `t`"
