"""The default comparison: every cell as mlcroissant has read it, and a sample of the records that it yields.

A cell is shown equal in bulk, or cast by mlcroissant on its own. Where neither can be done, its record is yielded.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from forcebody_meta.core.model import Field, Json, RecordSet
from forcebody_meta.croissant.mlcroissant_adapter import MlcroissantInput
from forcebody_meta.croissant.mlcroissant_bulk import Frame, FrameField, chosen_records
from forcebody_meta.data.tables.table import Table, tuples_of

from .comparison import CELLS_SHOWN, Compared, Comparison, Row
from .equality import as_arrow, certainly_equal, plain
from .forms import first_of_each_form, first_of_each_value

_FEW_ROWS = 4  # are yielded sooner than compared in bulk


class SampleDisagrees(Exception):
    """A record differs although its cells seemed equal, so only its records can vouch for this record set."""


@dataclass
class _Cells:
    """What is known of one field's cells in a frame. Each is a list of rows."""

    altered: list[int] = field(default_factory=list)
    inexact: list[int] = field(default_factory=list)
    undecided: list[int] = field(default_factory=list)


class BulkComparison:
    def __init__(self, record_set: RecordSet, table: Table, is_ordered: bool, tell: Callable[[int], None]) -> None:
        """`tell` is given the number of rows that are done."""
        self._tell = tell
        self._records = Comparison(record_set, table, None, is_ordered)
        self._cells = Comparison(record_set, table, None, is_ordered)  # apart, since it keeps counts
        self._headers = list(dict.fromkeys(str(column.header) for column in self._records.columns))
        self._schema = pa.schema({name: table.schema.field(name).type for name in self._headers})
        self._batches = table.batches(self._headers)
        self._read_ahead: list[pa.RecordBatch] = []
        self._rows = self._rows_in_bulk = 0
        self._forms_seen: set[Hashable] = set()
        self._awaited: deque[tuple[int, Row | None, bool]] = deque()  # row, our values, whether they seemed equal

    def of(self, given: MlcroissantInput) -> Compared:
        with closing(chosen_records(given, self._choose)) as records:
            found = self._records.of_pairs(self._pairs(records))
        found.loaded, found.compared = self._rows, found.compared + self._rows_in_bulk
        return found

    def _pairs(self, records: Iterator[Json]) -> Iterator[tuple[int, Row | None, Row]]:
        for theirs in self._records.their_rows(records):
            row, ours, seemed_equal = self._awaited.popleft()
            if seemed_equal and ours is not None and self._cells.differences(ours, theirs):
                raise SampleDisagrees
            self._tell(row)
            yield row, ours, theirs

    def _choose(self, frame: Frame) -> np.ndarray:
        ours = self._next_rows(frame.rows)
        shared, start = ours.num_rows, self._rows
        self._rows += frame.rows
        is_chosen, is_suspect = np.ones(frame.rows, bool), np.ones(shared, bool)
        if shared > _FEW_ROWS and frame.fields:
            is_chosen[:shared], is_suspect = self._screen(frame, ours)
        chosen = np.flatnonzero(is_chosen)
        paired = chosen[chosen < shared]
        self._rows_in_bulk += shared - len(paired)
        columns = [str(column.header) for column in self._records.columns]
        our_rows = self._records.our_rows(tuples_of(ours.take(paired), columns) if columns else [()] * len(paired))
        for row, values in zip(paired.tolist(), our_rows, strict=True):
            self._awaited.append((start + row, values, not is_suspect[row]))
        self._awaited += [(start + row, None, False) for row in range(shared, frame.rows)]
        return chosen

    def _next_rows(self, wanted: int) -> pa.Table:
        """Fewer, where our table ends."""
        batches = self._read_ahead
        rows = sum(map(len, batches))
        while rows < wanted and (batch := next(self._batches, None)) is not None:
            batches.append(batch.cast(self._schema) if self._headers else batch)
            rows += len(batch)
        table = pa.Table.from_batches(batches, self._schema)
        self._read_ahead = table.slice(wanted).to_batches() if rows > wanted else []
        return table.slice(0, min(rows, wanted))

    def _screen(self, frame: Frame, ours: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """The rows that mlcroissant must yield, and those with a cell that is not known to be equal."""
        rows, found = ours.num_rows, self._records.found
        is_chosen, is_suspect = np.zeros(rows, bool), np.zeros(rows, bool)
        is_chosen[[0, rows - 1, *frame.file_starts[frame.file_starts < rows]]] = True
        if (by := self._records.record_set.splits.by) in self._headers:
            is_chosen[self._new_forms("split", first_of_each_value(ours.column(by)))] = True  # type: ignore[arg-type]
        judged: dict[str, _Cells] = {}
        for column, theirs in self._paired_fields(frame):
            if column is None or theirs is None:
                is_chosen |= not _cast_alone(theirs)
                continue
            our_values, their_values = plain(ours.column(str(column.header))), as_arrow(theirs)
            is_chosen[self._new_forms(column.name, first_of_each_form(our_values))] = True
            is_equal = np.zeros(rows, bool)
            if their_values is not None and not (theirs.parts and self._records.record_set.is_extracted):
                if their_values.type != our_values.type:
                    is_chosen[self._new_forms(column.name, first_of_each_form(their_values[:rows]))] = True
                is_equal = certainly_equal(column, our_values, theirs, their_values[:rows])
            cells = judged[column.name] = self._judge(column, our_values, theirs, np.flatnonzero(~is_equal))
            is_suspect[cells.altered + cells.undecided] = True
            # Rows that come in another order may yet find their equals, which takes their records.
            is_chosen[cells.undecided + cells.altered[: CELLS_SHOWN if self._records.is_ordered else None]] = True
        for name, cells in judged.items():  # the yielded ones are counted when they come
            found.altered.update({name: unseen} if (unseen := int((~is_chosen[cells.altered]).sum())) else {})
            found.inexact += int((~is_chosen[cells.inexact]).sum())
        return is_chosen, is_suspect

    def _paired_fields(self, frame: Frame) -> Iterator[tuple[Field | None, FrameField | None]]:
        """A field without an @id gets one from mlcroissant, which keeps the order of the fields."""
        declared, unpaired = self._records.record_set.fields, {theirs.id: theirs for theirs in frame.fields}
        ids = [field.id if field.id in unpaired else field.name for field in declared]
        if len(declared) == len(unpaired) and unpaired.keys().isdisjoint(ids):
            ids = list(unpaired)
        id_of = {field.name: id for field, id in zip(declared, ids, strict=True)}
        yield from ((column, unpaired.pop(id_of[column.name], None)) for column in self._records.columns)
        yield from ((None, theirs) for theirs in unpaired.values())

    def _new_forms(self, name: str, first_rows: Iterator[tuple[Hashable, int]]) -> list[int]:
        unseen = {(name, form): row for form, row in first_rows if (name, form) not in self._forms_seen}
        self._forms_seen.update(unseen)
        return list(unseen.values())

    def _judge(self, column: Field, ours: pa.Array, theirs: FrameField, rows: np.ndarray) -> _Cells:
        """Has mlcroissant cast these cells one by one."""
        if not len(rows) or theirs.cast is None or theirs.values is None or column.parts or column.dtype == "image":
            return _Cells(undecided=rows.tolist())
        cells, counts = _Cells(), self._cells.found
        our_values = tuples_of(pa.table({"": ours.take(rows)}), [""])
        for row, (value,), raw in zip(rows.tolist(), our_values, theirs.values.iloc[rows].astype(object), strict=True):
            inexact_before = counts.inexact
            if not self._cells.is_same(value, theirs.cast(raw)):
                cells.altered.append(row)
            cells.inexact += [row] * (counts.inexact - inexact_before)
        return cells


def _cast_alone(theirs: FrameField | None) -> bool:
    """A field that only one side has leaves nothing to compare, but mlcroissant must get through it.

    False if only its records can show that.
    """
    if theirs is None or theirs.cast is None or theirs.values is None:
        return False
    deque(map(theirs.cast, theirs.values.astype(object)), maxlen=0)
    return True
