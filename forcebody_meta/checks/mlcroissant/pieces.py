"""Cuts a large table into pieces for mlcroissant, which reads a whole file into memory and is slow on wide ones."""

import gzip
import hashlib
import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import EXTENSION, Json, RecordSet
from forcebody_meta.croissant.jsonld import node_id, nodes
from forcebody_meta.croissant.mlcroissant_adapter import MlcroissantInput
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import as_table
from forcebody_meta.formats.tabular import parquet
from forcebody_meta.storage.archives import open_entry
from forcebody_meta.storage.base import Entry

_MOST_BYTES = 24 * MIB
_PANDAS_CELLS = 1 << 20  # its CSV parser types a column anew after about so many
_FIELDS_A_PASS = 100  # its time for a record grows with the square of the fields


@dataclass(frozen=True)
class Piece:
    """Some rows of one file, in a file of their own."""

    path: str  # in the release
    location: Path
    start: int  # among the rows of the table
    stop: int


def can_be_cut(paths: Sequence[str]) -> bool:
    has_parts = all(format.columnar or format.has_record_lines for format in map(as_table, paths))
    return has_parts and not any(path.lower().endswith((".bz2", ".xz", ".zst")) for path in paths)


def cut(files: dict[str, Entry], table: Table, most: int | None, scratch: Path) -> Iterator[Piece]:
    """`files` are those that mlcroissant reads, by path. With `most`, only the pieces that have those first rows."""
    paths, start = list(files), 0
    order = {path: number for number, path in enumerate(paths)}
    for number, (path, entry) in enumerate(files.items()):
        stop = table.rows
        if number + 1 < len(paths):
            stop = bisect_left(range(table.rows), number + 1, start, key=lambda row: order[table.place(row)[0]])
        wanted = stop if most is None else min(stop, most)
        if start < wanted:
            folder = scratch / str(number)
            folder.mkdir(parents=True)
            if as_table(path).columnar:
                yield from _of_parquet(path, entry, start, wanted, folder)
            else:
                yield from _of_text(path, entry, table, range(start, stop), wanted, folder)
        start = stop


def _of_parquet(path: str, entry: Entry, start: int, stop: int, folder: Path) -> Iterator[Piece]:
    with open_entry(entry) as file:
        footer = parquet.footer(path, file)
        pending: list[Any] = []
        rows = size = 0
        for _, _, batch in parquet.batches(path, file, footer.schema.names, range(len(footer.group_rows))):
            pending.append(batch.slice(0, stop - start - rows))
            rows, size = rows + len(pending[-1]), size + batch.get_total_buffer_size()
            if size >= _MOST_BYTES or rows * batch.num_columns >= _PANDAS_CELLS or start + rows == stop:
                with pq.ParquetWriter(folder / f"{start}.parquet", footer.schema, compression="none") as writer:
                    for part in pending:
                        writer.write_batch(part)
                yield Piece(path, folder / f"{start}.parquet", start, start + rows)
                start, pending, rows, size = start + rows, [], 0, 0
                if start == stop:
                    return


def _of_text(path: str, entry: Entry, table: Table, rows: range, wanted: int, folder: Path) -> Iterator[Piece]:
    """Lines are copied byte for byte. A piece has the rows that pandas types together, unless they are very long."""
    is_packed = path.lower().endswith(".gz")
    step = 1 << max((_PANDAS_CELLS // len(table.names) - 1).bit_length() - 1, 0)
    while step > 1 and step * entry.size * (4 if is_packed else 1) > _MOST_BYTES * len(rows):
        step //= 2

    def as_text(file: Any, mode: str) -> Any:
        settings: Json = {"encoding": "latin-1", "newline": ""}
        return gzip.open(file, mode, 1, **settings) if is_packed else io.TextIOWrapper(file, **settings)

    with open_entry(entry) as file, as_text(file, "rt") as lines:
        line = table.place(rows.start)[1] or 1
        header = list(islice(lines, line - 1))
        for start in range(rows.start, wanted, step):
            end = table.place(start + step)[1] if start + step < rows.stop else None
            target = folder / f"{start}{'.gz' if is_packed else ''}"
            with target.open("wb") as written, as_text(written, "wt") as piece:
                piece.writelines(header)
                piece.writelines(islice(lines, end and end - line))
            yield Piece(path, target, start, min(start + step, rows.stop))
            line = end or line


def field_groups(record_set: RecordSet) -> list[RecordSet]:
    fields = record_set.fields
    if len(fields) <= 2 * _FIELDS_A_PASS:
        return [record_set]
    return [
        replace(record_set, fields=fields[at : at + _FIELDS_A_PASS]) for at in range(0, len(fields), _FIELDS_A_PASS)
    ]


def input_for(whole: MlcroissantInput, record_set: RecordSet, file_id: str | None, piece: Piece) -> MlcroissantInput:
    """A Croissant file of just these fields, without joins, in which the piece stands for the file or the set."""
    wanted = {field.id for field in record_set.fields}
    node = next(node for node in nodes(whole.document, "recordSet") if node_id(node) == record_set.name)
    fields = [{k: v for k, v in f.items() if k != "references"} for f in nodes(node, "field") if node_id(f) in wanted]
    alone = {key: node[key] for key in ("@type", "@id", "name") if key in node} | {"field": fields}
    with piece.location.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest() if file_id else None
    files = [
        {k: v for k, v in own.items() if k != "md5"} | {"sha256": digest} if node_id(own) == file_id else own
        for own in nodes(whole.document, "distribution")
        if node_id(own) in record_set.needs
    ]
    document = {k: v for k, v in whole.document.items() if k != EXTENSION} | {
        "distribution": files,
        "recordSet": [alone],
    }
    at = Entry(piece.location.stat().st_size, location=str(piece.location))
    name = max(filter(piece.path.endswith, whole.members), key=len, default=piece.path)  # from the set's own root
    return replace(
        whole,
        document=document,
        files={file_id: at} if file_id else {},
        members={name: at},
    )
