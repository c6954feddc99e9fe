"""The rows or files that a finding is about."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Affected(NamedTuple):
    """Rows of one table, or files. It is made of texts alone, so that it survives pickling and the JSON of the cache.

    Attributes:
        table: The name of the record set, or empty for files.
        packed: The row numbers, compressed. `rows` unpacks them.
        files: The paths, where it is about files.
        columns: The columns that show the fault, the faulty one first.
        partner: For pairs: the counterpart of each row or file, in the same order.
        quotes: Where the fault is in an item nested in a row: what the first few items say, unfiltered.
    """

    table: str = ""
    packed: str = ""
    files: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    partner: "Affected | None" = None
    quotes: tuple[str, ...] = ()

    @classmethod
    def of_rows(
        cls,
        table: str,
        rows: "Sequence[int] | np.ndarray",
        columns: Iterable[str] = (),
        partner: "Affected | None" = None,
    ) -> "Affected":
        import numpy as np

        steps = np.diff(np.asarray(rows, np.int64), prepend=0).astype("<i8")
        return cls(table, base64.b64encode(zlib.compress(steps.tobytes(), 1)).decode(), (), tuple(columns), partner)

    @classmethod
    def of_files(cls, paths: Iterable[str], partners: Iterable[str] | None = None) -> "Affected":
        return cls(files=tuple(paths), partner=None if partners is None else cls.of_files(partners))

    @classmethod
    def restored(cls, stored: Sequence[Any]) -> "Affected":
        """From the lists that JSON makes of one."""
        table, packed, files, columns, partner, quotes = stored
        return cls(table, packed, tuple(files), tuple(columns), partner and cls.restored(partner), tuple(quotes))

    @property
    def rows(self) -> "np.ndarray":
        """Counted from 0 over the whole record set."""
        import numpy as np

        steps = zlib.decompress(base64.b64decode(self.packed)) if self.packed else b""
        return np.cumsum(np.frombuffer(steps, "<i8"))

    @property
    def size(self) -> int:
        return len(self.rows) if self.table else len(self.files)
