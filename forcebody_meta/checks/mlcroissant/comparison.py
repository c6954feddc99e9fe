"""Compares the records that mlcroissant yields with our own reading of a record set."""

import dataclasses
import hashlib
import io
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core.model import Field, Json, RecordSet
from forcebody_meta.core.text import shown
from forcebody_meta.data.tables.table import Place, Table

from . import subfields

CELLS_SHOWN = 3
_FLOAT_TOLERANCE = 1e-11  # pandas 2 parses the 17th digit inexactly
_MOST_WAITING = 100_000  # records that have no equal yet, and may find one in a later file

Row = tuple[Any, ...]


class Picture(NamedTuple):
    size: tuple[int, int]
    pixels: str  # their digest

    def __repr__(self) -> str:
        return f"an image of {self.size[0]}x{self.size[1]} ({self.pixels[:8]})"


class Difference(NamedTuple):
    row: int
    place: Place
    field: str
    message: str


@dataclass
class Compared:
    loaded: int = 0  # records that mlcroissant yields
    expected: int = 0
    compared: int = 0
    yielded: int = 0  # of those, the ones that were compared as records, and not in bulk
    differences: list[Difference] = dataclasses.field(default_factory=list)  # the first few of each field
    altered: Counter[str] = dataclasses.field(default_factory=Counter)  # cells, by field
    inexact: int = 0  # floats that differ in their last digits
    odd_field: str | None = None  # one that only mlcroissant has, or only the file declares


class Comparison:
    """The files of a set come in an order that Croissant leaves open, so records are paired by their values."""

    def __init__(self, record_set: RecordSet, table: Table, most: int | None, is_ordered: bool) -> None:
        if record_set.is_extracted:  # a struct is then compared as a whole
            whole = tuple(dataclasses.replace(field, parts=()) for field in record_set.fields)
            record_set = dataclasses.replace(record_set, fields=whole)
        self.record_set, self.table, self.most, self.is_ordered = record_set, table, most, is_ordered
        # A value that does not fit its type has a finding already, and gives mlcroissant nothing to agree with.
        faulty = {finding.field for finding in table.findings if finding.code == "wrong-type"}
        self.columns = [f for f in record_set.fields if f.header in table.columns and f.name not in faulty]
        self.fields = [leaf for column in self.columns for leaf in subfields.leaves(column)]
        self._is_nested = any(column.parts for column in self.columns)
        self._shown = Counter[str]()
        self.found = Compared(expected=min(table.rows, most or table.rows))

    def of(self, records: Iterable[Json]) -> Compared:
        ours = self.our_rows(islice(self.table.tuples([str(field.header) for field in self.columns]), self.most))
        pairs = enumerate(zip_longest(self.their_rows(records), ours))
        return self.of_pairs((row, own, theirs) for row, (theirs, own) in pairs)

    def of_pairs(self, pairs: Iterable[tuple[int, Row | None, Row | None]]) -> Compared:
        """Each is a row's number, our values and mlcroissant's."""
        waiting: list[tuple[int, Row, Row]] = []
        for row, own, theirs in pairs:
            if theirs is None or own is None:
                continue
            self.found.yielded += 1
            if self._are_equal(own, theirs):
                self.found.compared += 1
            else:
                waiting.append((row, own, theirs))
            if len(waiting) >= (1 if self.is_ordered else _MOST_WAITING):
                self._settle(waiting)
        if self.is_ordered or self.most is None:
            self._settle(waiting)
        self.found.yielded -= len(waiting)
        return self.found

    def our_rows(self, rows: Iterable[Row]) -> Iterable[Row]:
        """In the form of `their_rows`."""
        if self._is_nested:
            rows = (subfields.our_leaves(self.columns, row) for row in rows)
        return map(self._with_pictures, rows) if any(field.dtype == "image" for field in self.fields) else rows

    def _are_equal(self, ours: Row, theirs: Row) -> bool:
        """The inexact floats of unequal rows are counted later, when the rows are settled."""
        inexact = self.found.inexact
        if differences := self.differences(ours, theirs):
            self.found.inexact = inexact
        return not differences

    def _with_pictures(self, row: Row) -> Row:
        return tuple(_picture(v) if field.dtype == "image" else v for field, v in zip(self.fields, row, strict=True))

    def their_rows(self, records: Iterable[Json]) -> Iterator[Row]:
        keys: Sequence[str] = ()
        for record in records:
            keys = keys or self._keys(record)
            self.found.loaded += 1
            yield subfields.their_leaves(self.columns, record) if self._is_nested else tuple(map(record.get, keys))

    def _keys(self, record: Json) -> list[str]:
        """A field without an @id gets one from mlcroissant, which keeps the order of the fields."""
        declared = self.record_set.fields
        ids = {id for field in declared for id in subfields.keys(field)}
        if len(record) == len(declared) and record.keys().isdisjoint(ids):
            return [key for key, field in zip(record, declared, strict=True) if field in self.fields]
        if not self.record_set.is_extracted:
            self.found.odd_field = min(record.keys() ^ ids, default=None)
        return [field.id if field.id in record else field.name for field in self.fields]

    def differences(self, ours: Row, theirs: Row) -> list[tuple[Field, Any, Any]]:
        found = []
        for field, own, other in zip(self.fields, ours, theirs, strict=True):
            if type(other) is bytes and type(own) is str:
                other = other.decode(errors="replace")
            if not (type(other) is type(own) and type(own) in (str, int, float) and other == own):
                found += [] if self.is_same(own, other) else [(field, own, other)]
        return found

    def _settle(self, waiting: list[tuple[int, Row, Row]]) -> None:
        ours, theirs = [(row, own) for row, own, _ in waiting], [other for _, _, other in waiting]
        self.found.compared += len(waiting)
        waiting.clear()
        if not self.is_ordered:
            ours, theirs = self._without_equals(ours, theirs)
        for (row, own), other in zip(ours, theirs, strict=True):
            for field, value, given in self.differences(own, other):
                self.found.altered[field.name] += 1
                self._shown[field.name] += 1
                if self._shown[field.name] <= CELLS_SHOWN:
                    message = f"`{field.name}` is {shown(_plain(value))}, and mlcroissant gives {shown(_plain(given))}."
                    self.found.differences.append(Difference(row, self.table.place(row), field.name, message))

    def _without_equals(
        self, ours: list[tuple[int, Row]], theirs: list[Row]
    ) -> tuple[list[tuple[int, Row]], list[Row]]:
        by_values = defaultdict(list)
        for number, other in enumerate(theirs):
            by_values[_outline(other)].append(number)
        left, paired = [], set()
        for row, own in ours:
            alike = by_values[_outline(own)]
            if alike and self._are_equal(own, theirs[alike[-1]]):
                paired.add(alike.pop())
            else:
                left.append((row, own))
        return left, [other for number, other in enumerate(theirs) if number not in paired]

    def is_same(self, ours: Any, theirs: Any) -> bool:
        if isinstance(theirs, np.float32 | np.float16) and isinstance(ours, float):  # as the field declares
            ours = float(type(theirs)(ours))
        if isinstance(theirs, np.ndarray | tuple) and not isinstance(ours, bytes):
            theirs = list(theirs)
        if isinstance(ours, list) and not isinstance(theirs, str | bytes):
            # We make a list of a single value that stands among lists.
            items = theirs if isinstance(theirs, list) else [theirs]
            return len(ours) == len(items) and all(map(self.is_same, ours, items))
        if isinstance(ours, dict):
            return isinstance(theirs, dict) and len(ours) == len(theirs) and self._same_parts(ours, theirs)
        if isinstance(ours, bytes) and isinstance(theirs, tuple | np.ndarray):
            return True  # audio or a scan, which mlcroissant decodes and resamples
        own, other = _plain(ours), _plain(theirs)
        if isinstance(own, float) and isinstance(other, float) and own != other:
            is_close = math.isclose(own, other, rel_tol=_FLOAT_TOLERANCE)
            self.found.inexact += is_close
            return is_close
        if isinstance(own, bool) == isinstance(other, bool) and own == other:
            return True
        return self._same_in_another_form(own, other)

    def _same_parts(self, ours: Json, theirs: Json) -> bool:
        by_name = {key.rpartition("/")[2]: value for key, value in theirs.items()}
        paired = [by_name[name] for name in ours] if by_name.keys() == ours.keys() else theirs.values()
        return all(map(self.is_same, ours.values(), paired))

    def _same_in_another_form(self, ours: Any, theirs: Any) -> bool:
        if not self.record_set.is_extracted or ours is None or theirs is None:
            return False
        if isinstance(ours, list):
            return ours == [theirs]
        if isinstance(ours, str) and isinstance(theirs, str):
            return ours in ("true", "false") and ours == theirs.lower()
        if isinstance(ours, str):  # JSON text; or a value of inline data, which mlcroissant does not cast
            return ours == json.dumps(theirs, ensure_ascii=False, default=str) or _is_json_of(ours, theirs)
        if isinstance(ours, datetime) and isinstance(theirs, str):
            with suppress(ValueError):
                return _plain(datetime.fromisoformat(theirs)) == ours
        return isinstance(theirs, str) and str(ours).lower() == theirs.lower()


def _is_json_of(text: str, items: Any) -> bool:
    try:
        return isinstance(items, list) and [str(item) for item in json.loads(text)] == items
    except (ValueError, TypeError):
        return False


def _plain(value: Any) -> Any:
    """One form for what the two readers express in different ways."""
    if isinstance(value, list | np.ndarray):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key.rpartition("/")[2]: _plain(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if hasattr(value, "getbands"):
        return Picture(value.size, hashlib.sha256(value.convert("RGB").tobytes()).hexdigest())
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or (isinstance(value, float | datetime) and value != value):
        return None
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    return datetime(value.year, value.month, value.day) if isinstance(value, date) else value


def _outline(row: Row) -> int:
    """Equal for rows that are the same, and seldom otherwise."""
    return hash(tuple(value for value in map(_plain, row) if isinstance(value, str | int | Picture)))


def _picture(content: Any) -> Any:
    from PIL import Image

    if isinstance(content, list):
        return list(map(_picture, content))
    try:
        return content and _plain(Image.open(io.BytesIO(content)))
    except (OSError, ValueError, Image.DecompressionBombError):
        return content
