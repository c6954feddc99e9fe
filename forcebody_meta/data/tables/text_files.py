"""The cells of a table's files: parsed as a stream, or spooled for more than one pass."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted, listing
from forcebody_meta.core.watching import tell
from forcebody_meta.core.workers import behind
from forcebody_meta.formats.registry import format_of, table_reader
from forcebody_meta.formats.tabular.cells import concatenated, is_text, parts_of
from forcebody_meta.formats.tabular.grid import BLANK_HEADER, Batch, Grid
from forcebody_meta.formats.tabular.json_shapes import Shape
from forcebody_meta.formats.tabular.questions import LEFT_OUT, QUESTION
from forcebody_meta.storage.base import LFS_POINTER

from .columns import changed, plainer
from .shards import Opener as Opener
from .shards import is_spread, over_shards
from .spool import Slot, Spool
from .table import Place

_LEAST_CHUNK_BYTES = MIB  # the rows of small files are put together, as each chunk has a fixed cost
_MOST_FILES_A_CHUNK = 1000
_LARGEST_SENT_BACK = 32 * MIB  # of a file whose cells a worker returns in one piece
_BYTES_WORTH_TELLING = 8 * MIB


class Chunk(NamedTuple):
    """Some rows, of one file or several. A column that they lack is absent."""

    columns: dict[str, Any]
    lines: np.ndarray
    files: np.ndarray  # for each row, the number of its file

    def column(self, name: str) -> Any:
        return self.columns[name] if name in self.columns else pa.nulls(len(self.lines), pa.string())


def refuse_pointer(path: str, file: BinaryIO) -> None:
    if file.read(len(LFS_POINTER)) == LFS_POINTER:
        raise Unreadable(Finding("lfs-pointer", "It is a Git LFS pointer, not the data.", path))
    file.seek(0)


@dataclass(frozen=True)
class TextFiles:
    open_file: Opener
    paths: tuple[str, ...]
    reading: Reading

    def chunks(self, grids: list[Grid]) -> Iterator[Chunk]:
        """Adds to `grids` what is learnt of each file."""
        pending: list[Chunk] = []
        size = 0
        for number, (grid, batches) in enumerate(self._parsed()):
            grids.append(grid)
            for batch in batches:
                grid.rows += len(batch.lines)
                pending.append(Chunk(*batch, np.full(len(batch.lines), number, np.int32)))
                size += sum(column.get_total_buffer_size() for column in batch.columns.values())
                if size >= _LEAST_CHUNK_BYTES or len(pending) == _MOST_FILES_A_CHUNK:
                    yield _joined(pending)
                    pending, size = [], 0
        if pending:
            yield _joined(pending)

    def _parsed(self) -> Iterator[tuple[Grid, Iterable[Batch]]]:
        if is_spread(self.open_file, self.paths, _LARGEST_SENT_BACK):
            runs = over_shards(self.open_file, self.paths, lambda run: partial(_parsed_whole, run, self.reading))
            return chain.from_iterable(runs)
        grids = (Grid(path, is_alone=len(self.paths) == 1) for path in self.paths)
        return ((grid, self._batches(grid)) for grid in grids)

    def _batches(self, grid: Grid) -> Iterator[Batch]:
        with self.open_file(grid.path) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            refuse_pointer(grid.path, file)
            for batch in table_reader(grid.path, self.reading.format).batches(
                file, grid, self.reading.of_file(grid.path)
            ):
                if size >= _BYTES_WORTH_TELLING and not file.closed:
                    tell("Parsing a large table", min(file.tell(), size), size)
                yield batch if isinstance(batch, Batch) else _from_arrow(batch, grid)
        if (format := format_of(grid.path)) and not format.mlcroissant and not grid.quirks:
            grid.quirks.append(f"it has no reader for {format.name}")
        if not grid.names:
            raise Unreadable(Finding("unreadable-table", "It holds no records.", grid.path))

    def under(self, **settled: Any) -> "TextFiles":
        return replace(self, reading=replace(self.reading, **settled))


def _parsed_whole(paths: Sequence[str], reading: Reading, open_file: Opener) -> list[tuple[Grid, list[Batch]]]:
    """Some of a table's files, on a worker."""
    files, grids = TextFiles(open_file, tuple(paths), reading), [Grid(path, is_alone=False) for path in paths]
    return [(grid, list(files._batches(grid))) for grid in grids]


def _from_arrow(batch: pa.RecordBatch, grid: Grid) -> Batch:
    names = batch.schema.names
    if len(set(names)) < len(names):
        raise Unreadable(Finding("duplicate-header", "Two columns have one name.", grid.path))
    grid.names, grid.states_types = list(dict.fromkeys([*grid.names, *names])), True
    columns = {name: changed(column, plainer) for name, column in zip(names, batch.columns, strict=True)}
    return Batch(columns, np.zeros(len(batch), int))


def _joined(chunks: list[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    names = dict.fromkeys(name for chunk in chunks for name in chunk.columns)
    columns = {name: concatenated([chunk.column(name) for chunk in chunks]) for name in names}
    return Chunk(columns, np.concatenate([c.lines for c in chunks]), np.concatenate([c.files for c in chunks]))


def merged_grid(grids: list[Grid]) -> Grid:
    """Files with unlike columns make one table over their union."""
    first = grids[0]
    if len(grids) == 1:
        return first
    names = list(dict.fromkeys(name for grid in grids for name in grid.names))
    findings = _once_each([finding for grid in grids for finding in grid.findings]) + _unit_conflicts(grids)
    findings += union_findings({grid.path: grid.names for grid in grids}, names)
    whole = Grid(first.path, names, findings, ["it is in several files"], separator=first.separator)
    if all(BLANK_HEADER in grid.quirks for grid in grids):
        whole.quirks.append(BLANK_HEADER)
    whole.features = first.features if all(grid.features == first.features for grid in grids) else ""
    whole.states_types = all(grid.states_types for grid in grids)
    for grid in grids:
        whole.units |= grid.units
        for name, shape in grid.shapes.items():
            whole.shapes.setdefault(name, Shape()).merge(shape)
    return whole


def _once_each(findings: list[Finding]) -> list[Finding]:
    """What many files have in common is said once."""
    alike: dict[object, list[Finding]] = {}
    for number, finding in enumerate(findings):
        alike.setdefault(
            finding.message if finding.code in ("table-tidied", LEFT_OUT, QUESTION) else number, []
        ).append(finding)
    return [
        replace(first, message=f"{first.message} So too in {counted(len(others), 'other file')}.") if others else first
        for first, *others in alike.values()
    ]


def _unit_conflicts(grids: list[Grid]) -> list[Finding]:
    first: dict[str, tuple[str, str]] = {}
    for grid in grids:
        for name, unit in grid.units.items():
            usual, path = first.setdefault(name, (unit, grid.path))
            if unit != usual:
                message = f"`{name}` is in {unit} here, and in {usual} in {path}. One column cannot have both."
                return [
                    Finding("unreadable-table", message, grid.path, field=name, fix="Convert it, or make two tables.")
                ]
    return []


def settled_keys(grids: list[Grid], reading: Reading) -> dict[str, Any]:
    """A key holds for the whole table only if each file has settled it alike. One file's footer is not another's."""
    shared = {key: value for key, value in grids[0].settled.items() if all(g.settled.get(key) == value for g in grids)}
    by_file = {
        grid.path: reading.by_file.get(grid.path, {}) | keys
        for grid in grids
        if (keys := {key: value for key, value in grid.settled.items() if key not in shared and key != "missing"})
    }
    markers = next(({"missing": g.settled["missing"]} for g in grids if "missing" in g.settled), {})
    if not all(grid.quotes_its_text for grid in grids):
        markers = {}
    return shared | markers | ({"by_file": reading.by_file | by_file} if by_file else {})


def union_findings(names_by_path: dict[str, Sequence[str]], names: Sequence[str]) -> list[Finding]:
    (first, own), *_ = names_by_path.items()
    for path, others in names_by_path.items():
        if set(others).isdisjoint(own):
            message = f"It has none of the columns of {first}, such as `{own[0]}`."
            raise Unreadable(Finding("unreadable-table", message, path, fix="Make it a table of its own."))
    lacking = [path for path, others in names_by_path.items() if len(others) < len(names)]
    if not lacking:
        return []
    absent = listing(f"`{name}`" for name in names if name not in names_by_path[lacking[0]])
    more = f" So too in {counted(len(lacking) - 1, 'other file')}." if len(lacking) > 1 else ""
    message = f"It lacks {absent}, which other files of the table have. Its rows have missing values there.{more}"
    return [Finding("table-tidied", message, lacking[0])]


class Spooled:
    """Chunks in a spool. Any column of any chunk can be read alone."""

    def __init__(self, paths: Sequence[str], chunks: Iterator[Chunk]) -> None:
        self.paths, self.spool = paths, Spool()
        self.starts = [0]
        self.slots: list[dict[str, Slot]] = []
        self.types: dict[str, dict[pa.DataType, None]] = {}  # by column: those of its cells that are not text
        self._places: list[tuple[Slot, Slot]] = []
        self._last_places: tuple[int, Any, Any] | None = None
        with behind(self._add, most_waiting=1) as add:
            for chunk in chunks:
                add(chunk)

    def _add(self, chunk: Chunk) -> None:
        for name, cells in chunk.columns.items():
            for part in (part for part in parts_of(cells) if not is_text(part)):
                self.types.setdefault(name, {})[part.type] = None
        self.slots.append({name: self.spool.put(array) for name, array in chunk.columns.items()})
        self._places.append((self.spool.put(pa.array(chunk.files)), self.spool.put(pa.array(chunk.lines))))
        self.starts.append(self.starts[-1] + len(chunk.lines))

    def array(self, index: int, name: str) -> Any:
        slot = self.slots[index].get(name)
        return self.spool.get(slot) if slot else pa.nulls(self.starts[index + 1] - self.starts[index], pa.string())

    def arrays(self, name: str) -> Iterator[Any]:
        return (self.array(index, name) for index in range(len(self.slots)))

    def between(self, name: str, rows: range) -> Iterator[pa.Array]:
        for index in range(bisect_right(self.starts, rows.start) - 1, bisect_right(self.starts, rows.stop - 1)):
            start = self.starts[index]
            yield self.array(index, name)[max(rows.start - start, 0) : rows.stop - start]

    def files(self, index: int) -> Any:
        return self.spool.get(self._places[index][0])

    def place(self, row: int) -> Place:
        index, last = bisect_right(self.starts, row) - 1, self._last_places
        if last is None or last[0] != index:
            last = self._last_places = index, self.files(index), self.spool.get(self._places[index][1])
        file, line = (array[row - self.starts[index]].as_py() for array in last[1:])
        return self.paths[file], line or None
