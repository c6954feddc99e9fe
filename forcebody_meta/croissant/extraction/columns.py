"""One field's column, made from Python values. They wait in a spool until all have been seen and its type is known."""

import json
import pickle
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from itertools import chain
from typing import Any

import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.field_sources import Source
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Field
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.tables import dates
from forcebody_meta.data.tables.conversion import Conversion
from forcebody_meta.data.tables.spool import Slot, Spool
from forcebody_meta.data.tables.table import Place
from forcebody_meta.formats.tabular.json_shapes import Shape

from .casting import MISFITS, Fraction, as_text, cast_to
from .transforms import for_each_item, spelt_list, transform_of

_ARROW = {
    "text": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.time64("us"),
    "binary": pa.binary(),
    "image": pa.binary(),
}
_MOMENTS = [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")]  # each can express those before it
_READY: dict[str, set[type]] = {
    "text": {str},
    "integer": {int},
    "float": {float, int},
    "boolean": {bool},
    "binary": {bytes},
}
_NOUNS = {"boolean": "truth value", "float": "number", "datetime": "date and time"}
_NONE = type(None)


class ColumnBuilder:
    def __init__(self, field: Field, spool: Spool) -> None:
        self.field, self._spool, source = field, spool, field.source or Source()
        self._transforms = [transform_of(step, self._note_miss) for step in source.transforms]
        self._transforms += [spelt_list] if field.depth else []
        self._odd_dates: set[str] = set()  # the texts of a date field that have no format and are not ISO 8601
        self._cast = for_each_item(self._checked(cast_to(field.dtype, source.format)))
        self._slots: list[Slot] = []
        self._ready: set[int] = set()  # the slots that hold single values of the declared type, and no pickle
        self._starts = [0]
        self._depths: set[int] = set()
        self._shape = Shape()  # where no type is declared
        self._moment = int(field.dtype == "datetime")  # in _MOMENTS
        self._row = 0  # that is being worked on
        self._faults: Counter[str] = Counter()
        self._first_faults: dict[str, tuple[int, Any]] = {}
        self.has_values = self.has_missing = False
        self.type: Any = None

    def add(self, values: list[Any]) -> None:
        self.has_values = self.has_values or values.count(None) < len(values)
        for transform in self._transforms:
            values = self._mapped(transform, values, self._starts[-1])
        self._starts.append(self._starts[-1] + len(values))
        if (array := self._as_they_are(values, 0)) is not None and array.null_count < len(array):
            self._depths.add(0)
            self._ready.add(len(self._slots))
            self._slots.append(self._spool.put(array))
            return
        try:
            if self.field.dtype:
                self._depths |= _depths(values)
            else:
                values = json.loads(json.dumps(values, default=as_text))
                self._shape.add(values)
        except RecursionError:
            message = f"A value of `{self.field.name}` is nested more than {limits.NESTING} levels deep."
            raise Unreadable(Finding("limit-exceeded", message, field=self.field.name)) from None
        if self.field.dtype in ("date", "datetime") and not (self.field.source and self.field.source.format):
            texts = (value.strip() for value in set(filter(lambda value: type(value) is str, values)))
            self._odd_dates |= {text for text in texts if dates.DATELIKE.fullmatch(text)}
        self._slots.append(self._spool.put(pa.array([pickle.dumps(values)], pa.large_binary())))

    def finish(self, place: Callable[[int], Place]) -> list[Finding]:
        doubts = self._settle_date_format(place) if self._odd_dates else []
        convert = self._typed if self.field.dtype else self._untyped
        for number, slot in enumerate(self._slots):
            array = self._spool.get(slot)
            if number not in self._ready:
                array = convert(pickle.loads(array[0].as_buffer()), self._starts[number])
            elif self.field.depth or self._depths != {0}:
                array = convert(array.to_pylist(), self._starts[number])
            self.has_missing |= bool(array.null_count)
            self._slots[number] = self._spool.put(array)
        self.type = convert([], 0).type
        return [*doubts, *(self._finding(fault, place) for fault in self._faults)]

    def _settle_date_format(self, place: Callable[[int], Place]) -> list[Finding]:
        """Where day and month could be either way round, the month comes first, as it does for mlcroissant."""
        formats = sorted(dates.fitting_formats(sorted(self._odd_dates)), key=lambda format: not format.startswith("%m"))
        if formats:
            self._cast = for_each_item(self._checked(cast_to(self.field.dtype, formats[0])))
        message = f"The dates of `{self.field.name}` can be read in two ways. The month is taken to come first."
        fix = "Give its source a `format`, such as MM/dd/yyyy."
        return [Finding("table-guess", message, place(0)[0], None, self.field.name, fix)] if len(formats) > 1 else []

    def rows(self, start: int, count: int) -> Any:
        parts = []
        for number in range(bisect_right(self._starts, start) - 1, len(self._slots)):
            first = self._starts[number]
            if first >= start + count:
                break
            parts.append(self._spool.get(self._slots[number])[max(start - first, 0) : start + count - first])
        parts = [part.cast(self.type) for part in parts] or [pa.nulls(0, self.type)]
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)

    def _mapped(self, apply: Callable[[Any], Any], values: list[Any], start: int) -> list[Any]:
        mapped = []
        for row, value in enumerate(values, start):
            self._row = row
            try:
                mapped.append(None if value is None else apply(value))
            except UnicodeError:
                mapped.append(None)
                self._note("misfit", value)
        return mapped

    def _untyped(self, values: list[Any], start: int) -> Any:
        texts = pa.array([None if value is None else json.dumps(value) for value in values], pa.string())
        return Conversion("nested", plan=self._shape.plan()).values(texts)

    def _typed(self, values: list[Any], start: int) -> Any:
        kind, depth = self.field.dtype, max([self.field.depth, *self._depths])
        if kind == "text" and not self.field.depth and 0 in self._depths:
            depth = 0  # the lists among single texts stay JSON text
        if len(self._depths | {depth}) > 1:
            values = [_at_depth(value, depth) for value in values]
        if (array := self._as_they_are(values, depth)) is not None:
            return array
        values = self._mapped(self._cast, values, start)
        if kind in ("date", "datetime"):
            values = self._as_one_kind_of_moment(values, depth)
        return pa.array(values, self._arrow_type(depth))

    def _as_they_are(self, values: list[Any], depth: int) -> Any:
        """None if they need a cast, which also finds out which of them are at fault."""
        if set(map(type, _items(values, depth))) <= _READY.get(self.field.dtype, set()) | {_NONE}:
            with suppress(pa.ArrowException, OverflowError, UnicodeError):
                return pa.array(values, self._arrow_type(depth))
        return None

    def _as_one_kind_of_moment(self, values: list[Any], depth: int) -> list[Any]:
        times = [item for item in _items(values, depth) if isinstance(item, datetime)]
        self._moment = max(self._moment, bool(times) + any(moment.tzinfo for moment in times))
        at_midnight = for_each_item(lambda day: datetime(day.year, day.month, day.day) if type(day) is date else day)
        return at_midnight(values) if self._moment else values

    def _arrow_type(self, depth: int) -> Any:
        kind = _ARROW.get(self.field.dtype, _MOMENTS[self._moment])
        for _ in range(depth):
            kind = pa.list_(kind)  # type: ignore[call-overload]
        return kind

    def _checked(self, cast: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def checked(value: Any) -> Any:
            try:
                result = cast(value)
                if type(result) is str:
                    result.encode()  # JSON can spell half of a character
                return result
            except Fraction as fraction:
                self._note("fraction", value)
                return fraction.args[0]
            except MISFITS:
                self._note("misfit", value)
                return None

        return checked

    def _note_miss(self, text: str) -> None:
        self._note("miss", text)

    def _note(self, fault: str, value: Any) -> None:
        self._faults[fault] += 1
        self._first_faults.setdefault(fault, (self._row, value))

    def _finding(self, fault: str, place: Callable[[int], Place]) -> Finding:
        (row, value), name = self._first_faults[fault], self.field.name
        more = f" So too for {counted(self._faults[fault] - 1, 'more value')}." if self._faults[fault] > 1 else ""
        if fault == "miss":
            message = f"The regular expression of `{name}` does not match {shown(value)}, so it has no value.{more}"
            return Finding("transform-failed", message, *place(row), name)
        if fault == "fraction":
            message = f"`{name}` is declared an integer, so {shown(value)} loses its fraction.{more}"
            return Finding("wrong-type", message, *place(row), name, "Declare it sc:Float.", "warning")
        noun = _NOUNS.get(self.field.dtype, self.field.dtype or "text")
        return Finding("wrong-type", f"`{name}` is {shown(value)}, which is no {noun}.{more}", *place(row), name)


def _depths(values: list[Any]) -> set[int]:
    """At which values lie. An empty list fits any depth, so it counts only where nothing lies deeper."""
    found, depth = set(), 0
    while True:
        kinds = set(map(type, values)) - {_NONE}
        if kinds - {list} or (depth and not kinds):
            found.add(depth)
        if list not in kinds:
            return found
        if depth == limits.NESTING:
            raise RecursionError
        values, depth = list(chain.from_iterable(value for value in values if type(value) is list)), depth + 1


def _items(values: Any, depth: int) -> Any:
    for _ in range(depth):
        values = chain.from_iterable(filter(None, values))
    return values


def _at_depth(value: Any, depth: int) -> Any:
    if value is None:
        return None
    if not depth:
        return as_text(value) if type(value) is list else value
    return [_at_depth(item, depth - 1) for item in (value if type(value) is list else [value])]
