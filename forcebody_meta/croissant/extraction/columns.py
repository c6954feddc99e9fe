"""One field's column, made from Python values. They wait in a spool until all have been seen and its type is known."""

import json
import pickle
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.data_types import DataType
from forcebody_meta.core.field_sources import Source
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Field
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.tables import dates
from forcebody_meta.data.tables.casting import MISSING_MARKERS, as_cells, as_text, cast_values, croissant_conversion
from forcebody_meta.data.tables.columns import as_mask
from forcebody_meta.data.tables.conversion import Conversion
from forcebody_meta.data.tables.spool import Slot, Spool
from forcebody_meta.data.tables.table import Place
from forcebody_meta.data.tables.texts import Texts
from forcebody_meta.formats.tabular.json_shapes import Shape

from .transforms import spelt_list, spelt_vectors, transform_of

_NONE = type(None)
# The types that take any value, and so need no conversion.
_UNPARSED = {DataType.TEXT: pa.string(), DataType.BINARY: pa.binary(), DataType.IMAGE: pa.binary()}
# By a declared type: the Python types that Arrow takes for it as they are.
_NATIVE: dict[DataType | None, tuple[set[type], pa.DataType]] = {
    DataType.TEXT: ({str, _NONE}, pa.string()),
    DataType.INTEGER: ({int, _NONE}, pa.int64()),
    DataType.FLOAT: ({float, int, _NONE}, pa.float64()),
    DataType.BOOLEAN: ({bool, _NONE}, pa.bool_()),
    DataType.BINARY: ({bytes, _NONE}, pa.binary()),
}
_NOUNS = {"boolean": "truth value", "float": "number", "datetime": "date and time"}
_MISFIT, _NO_MATCH = "misfit", "no match"


class ColumnBuilder:
    """Call `add` for each batch, then `finish`. After that, `rows` gives the values."""

    def __init__(self, field: Field, spool: Spool) -> None:
        self.field = field
        self._spool = spool
        self._source = field.source or Source()
        self._transforms = [transform_of(step, self._note_no_match) for step in self._source.transforms]
        if field.shape:
            self._transforms.append(spelt_list)
            if field.data_type and field.data_type.is_number and field.shape[-1].isdigit():
                self._transforms.append(spelt_vectors(int(field.shape[-1]), field.depth))
        self._slots: list[Slot] = []
        self._native: set[int] = set()  # the slots that hold single values of the declared type, and no pickle
        self._clues: list[Slot] = []  # the values, as text, from which the conversion is settled
        self._conversion: Conversion | None = None
        self._starts = [0]
        self._depths: set[int] = set()
        self._shape = Shape()  # where no type is declared
        self._row = 0  # that is being transformed
        self._faults: Counter[str] = Counter()
        self._first_faults: dict[str, tuple[int, object]] = {}
        self.has_values = self.has_missing = False
        self.type: pa.DataType = pa.null()

    def add(self, values: list[Any]) -> None:
        self.has_values = self.has_values or values.count(None) < len(values)
        for transform in self._transforms:
            values = self._transformed(transform, values, self._starts[-1])
        self._starts.append(self._starts[-1] + len(values))
        if (array := self._as_native(values)) is not None and array.null_count < len(array):
            self._depths.add(0)
            self._native.add(len(self._slots))
            self._slots.append(self._spool.put(array))
            self._keep_clues(values, _NATIVE[self.field.data_type][0])
            return
        try:
            if self.field.data_type:
                self._survey(values)
            else:
                values = json.loads(json.dumps(values, default=as_text))
                self._shape.add(values)
        except RecursionError:
            message = f"A value of `{self.field.name}` is nested more than {limits.NESTING} levels deep."
            raise Unreadable(Finding("limit-exceeded", message, field=self.field.name)) from None
        self._slots.append(self._spool.put(pa.array([pickle.dumps(values)], pa.large_binary())))

    def _survey(self, values: list[Any]) -> None:
        """Notes the depths at which values lie. An empty list fits any depth, so it counts only at the deepest."""
        for depth in range(limits.NESTING + 1):
            kinds = set(map(type, values)) - {_NONE}
            if kinds - {list} or (depth and not kinds):
                self._depths.add(depth)
            self._keep_clues(values, kinds)
            if list not in kinds:
                return
            values = list(chain.from_iterable(value for value in values if type(value) is list))
        raise RecursionError

    def _keep_clues(self, values: list[Any], kinds: set[type]) -> None:
        """A float says nothing of how the texts beside it are written, and of integers only the range matters."""
        if self.field.data_type in _UNPARSED or self.field.data_type is DataType.BOOLEAN:
            return
        if self.field.data_type is DataType.FLOAT and str not in kinds:
            return
        if self.field.data_type is DataType.INTEGER and kinds <= {int, _NONE}:
            clues = [min(filter(None, values), default=0), max(filter(None, values), default=0)]
        else:
            clues = [value for value in values if type(value) not in (float, list, _NONE)]
        self._clues.append(self._spool.put(as_cells(clues)))

    def finish(self, place: Callable[[int], Place]) -> list[Finding]:
        is_parsed = self.field.data_type and self.field.data_type not in _UNPARSED
        doubts = list(self._settle_conversion(place)) if is_parsed else []
        convert = self._typed if self.field.data_type else self._untyped
        for number, slot in enumerate(self._slots):
            array = self._spool.get(slot)
            if number not in self._native:
                array = convert(pickle.loads(array[0].as_buffer()), self._starts[number])
            elif self.field.depth or self._depths != {0}:
                array = convert(array.to_pylist(), self._starts[number])
            self.has_missing |= bool(array.null_count)
            self._slots[number] = self._spool.put(array)
        self.type = convert([], 0).type
        return [*doubts, *(self._finding(fault, place) for fault in self._faults)]

    def _settle_conversion(self, place: Callable[[int], Place]) -> Iterator[Finding]:
        """Where day and month could be either way round, the month comes first, as it does for mlcroissant."""
        texts = Texts(lambda: map(self._spool.get, self._clues), MISSING_MARKERS)
        formats = [self._source.format]
        is_date = self.field.data_type in (DataType.DATE, DataType.DATETIME)
        if is_date and not self._source.format and texts.any(dates.DATELIKE.pattern):
            fitting = dates.fitting_formats(filter(dates.DATELIKE.fullmatch, texts.values()))
            formats = sorted(fitting, key=lambda format: not format.startswith("%m")) or formats
        self._conversion = croissant_conversion(self.field.dtype, texts, formats[0])
        if len(formats) > 1:
            message = f"The dates of `{self.field.name}` can be read in two ways. The month is taken to come first."
            fix = "Give its source a `format`, such as MM/dd/yyyy."
            yield Finding("table-guess", message, place(0)[0], field=self.field.name, fix=fix)

    def rows(self, start: int, count: int) -> pa.Array:
        parts = []
        for number in range(bisect_right(self._starts, start) - 1, len(self._slots)):
            first = self._starts[number]
            if first >= start + count:
                break
            parts.append(self._spool.get(self._slots[number])[max(start - first, 0) : start + count - first])
        parts = [part.cast(self.type) for part in parts] or [pa.array([], self.type)]
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)

    def _transformed(self, transform: Callable[[Any], Any], values: list[Any], start: int) -> list[Any]:
        transformed = []
        for row, value in enumerate(values, start):
            self._row = row
            try:
                transformed.append(None if value is None else transform(value))
            except UnicodeError:
                transformed.append(None)
                self._note(_MISFIT, row, value)
        return transformed

    def _untyped(self, values: list[Any], start: int) -> pa.Array:
        texts = pa.array([None if value is None else json.dumps(value) for value in values], pa.string())
        return Conversion("nested", plan=self._shape.plan()).values(texts)

    def _typed(self, values: list[Any], start: int) -> pa.Array:
        depth = max([self.field.depth, *self._depths])
        if self.field.data_type is DataType.TEXT and not self.field.depth and 0 in self._depths:
            depth = 0  # the lists among single texts stay JSON text
        if len(self._depths | {depth}) > 1:
            values = [_at_depth(value, depth) for value in values]
        return self._cast(values, depth, np.arange(start, start + len(values)))

    def _cast(self, values: list[Any], depth: int, rows: np.ndarray) -> pa.Array:
        """`rows` has the row that each value lies in."""
        if depth:
            lengths = np.array([len(value or ()) for value in values], np.int32)
            items = self._cast(list(chain.from_iterable(filter(None, values))), depth - 1, np.repeat(rows, lengths))
            offsets = pa.array(np.append(0, np.cumsum(lengths)), pa.int32())
            return pa.ListArray.from_arrays(offsets, items, mask=pa.array([v is None for v in values], pa.bool_()))
        if not (self._conversion and self._conversion.is_unsigned) and (array := self._as_native(values)) is not None:
            return array
        if self._conversion is None:
            encoded = [self._encoded(value, row) for value, row in zip(values, rows.tolist(), strict=True)]
            return pa.array(encoded, _UNPARSED[DataType(self.field.dtype)])
        array, is_misfit = cast_values(values, self._conversion)
        for position in np.flatnonzero(as_mask(is_misfit)).tolist():
            self._note(_MISFIT, int(rows[position]), values[position])
        return array

    def _as_native(self, values: list[Any]) -> pa.Array | None:
        """None if they need a cast, which also finds out which of them are at fault."""
        native = _NATIVE.get(self.field.data_type)
        if native and set(map(type, values)) <= native[0]:
            with suppress(pa.ArrowException, OverflowError, UnicodeError):
                return pa.array(values, native[1])
        return None

    def _encoded(self, value: object, row: int) -> bytes | None:
        if value is None or (isinstance(value, bytes) and self.field.data_type is not DataType.TEXT):
            return value
        try:
            return as_text(value).encode()
        except UnicodeError:  # JSON can spell half of a character
            self._note(_MISFIT, row, value)
            return None

    def _note_no_match(self, text: str) -> None:
        self._note(_NO_MATCH, self._row, text)

    def _note(self, fault: str, row: int, value: object) -> None:
        self._faults[fault] += 1
        self._first_faults.setdefault(fault, (row, value))

    def _finding(self, fault: str, place: Callable[[int], Place]) -> Finding:
        (row, value), name = self._first_faults[fault], self.field.name
        more = f" So too for {counted(self._faults[fault] - 1, 'more value')}." if self._faults[fault] > 1 else ""
        if fault == _NO_MATCH:
            message = f"The regular expression of `{name}` does not match {shown(value)}, so it has no value.{more}"
            return Finding("transform-failed", message, *place(row), name)
        noun = _NOUNS.get(self.field.dtype, self.field.dtype or "text")
        if self._source.format:
            noun += f" that we can read by the format {shown(self._source.format)}"
        is_fraction = self.field.data_type is DataType.INTEGER and _has_fraction(value)
        fix = "Correct the value, or declare the field sc:Float." if is_fraction else ""
        return Finding("wrong-type", f"`{name}` is {shown(value)}, which is no {noun}.{more}", *place(row), name, fix)


def _has_fraction(value: object) -> bool:
    number = cast_values([value], Conversion("float"))[0][0].as_py()
    return number is not None and not number.is_integer()


def _at_depth(value: Any, depth: int) -> Any:
    if value is None:
        return None
    if not depth:
        return as_text(value) if type(value) is list else value
    return [_at_depth(item, depth - 1) for item in (value if type(value) is list else [value])]
