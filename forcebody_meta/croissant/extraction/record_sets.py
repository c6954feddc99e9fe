"""A record set as a table: its fields are gathered by where they come from, and those frames are joined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from forcebody_meta.core import limits
from forcebody_meta.core.field_sources import Origin, Source
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Field, RecordSet, Release
from forcebody_meta.core.text import listing
from forcebody_meta.data.tables.spool import Spool
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.text_files import Opener

from .derived import Derived, Frame, PerProcess
from .frames import FileFrames, inline_frame, is_guessed, table_frame
from .joins import joined, nested
from .nesting import struct_of

_INLINE = ""  # as the name of a frame; any other is the id of a file, a file set or a record set


class Join(NamedTuple):
    frame: str
    key: str
    other: str
    other_key: str


@dataclass(frozen=True)
class Extraction:
    """All that it takes to read one record set. It can be sent to another process."""

    name: str
    record_sets: Mapping[str, RecordSet]
    origins: Mapping[str, Origin]  # at least those of `origins_needed`
    open_file: Opener

    def table(self) -> Table:
        """Raises Unreadable where no table can be had. Lesser faults are in its findings."""
        rows = PerProcess(self._read)
        return replace(rows.table(), read=rows.read, locate=rows.place)

    def _read(self) -> Table:
        frame = _Reader(self.record_sets, self.origins, self.open_file).frame(self.name, ())
        columns = {str(field.header): frame.columns[field.id] for field in self.record_sets[self.name].fields}
        return Frame(frame.base, columns, frame.findings).table()


def origins_needed(name: str, release: Release) -> list[str]:
    """The files and file sets that give a record set its values. What it only refers to is not among them."""
    record_sets = {record_set.name: record_set for record_set in release.record_sets}
    owners = _owners(record_sets)
    pending = [name]
    origins: dict[str, None] = {}
    for reached in pending:
        for source in (field.source for field in record_sets[reached].all_fields if field.source):
            if source.origin:
                origins[source.origin] = None
            elif source.field in owners and owners[source.field][0] not in pending:
                pending.append(owners[source.field][0])
    return list(origins)


def _owners(record_sets: Mapping[str, RecordSet]) -> dict[str, tuple[str, Field]]:
    return {field.id: (name, field) for name, record_set in record_sets.items() for field in record_set.all_fields}


class _Reader:
    def __init__(self, record_sets: Mapping[str, RecordSet], origins: Mapping[str, Origin], open_file: Opener) -> None:
        self.record_sets, self.origins, self.open_file = record_sets, origins, open_file
        self.owners, self.spool = _owners(record_sets), Spool()
        self._frames: dict[str, Frame] = {}

    def frame(self, name: str, waiting: tuple[str, ...]) -> Frame:
        """With a column for every field and sub-field, under its id. `waiting` are the record sets that need it."""
        if name in waiting or len(waiting) > limits.NESTING:
            raise _fault("bad-source", name, "takes its fields from itself, by way of another record set")
        if name not in self._frames:
            self._frames[name] = _FrameBuilder(self, self.record_sets[name], (*waiting, name)).frame()
        return self._frames[name]


class _FrameBuilder:
    def __init__(self, reader: _Reader, record_set: RecordSet, waiting: tuple[str, ...]) -> None:
        self.reader, self.record_set, self.waiting, self.name = reader, record_set, waiting, record_set.name
        self.leaves = [self._with_own_source(leaf) for field in record_set.fields for leaf in _leaves(field)]
        self.wanted: dict[str, list[Field]] = {}  # by frame
        for field in self.leaves:
            if field.source or (record_set.data is not None and field.constant is None):
                self.wanted.setdefault(self._frame_of(field.source), []).append(field)

    def frame(self) -> Frame:
        nests = [field for field in self.record_set.all_fields if field.nests]
        keys = [self._key(Source(field=field.nests[1]), field) for field in nests if field.nests]
        frame = self._joined()
        for field in (field for field in self.leaves if field.id not in frame.columns):
            frame.columns[field.id] = self._constant(field, frame)
        for field, key in zip(nests, keys, strict=True):
            frame.columns[field.id] = self._nested(field, frame, key)
        for field in self.record_set.fields:
            _assemble(field, frame)
        self._judge_the_guess(frame)
        return frame

    def _with_own_source(self, field: Field) -> Field:
        """A field that is made from another of this record set has that one's source, and its transforms first."""
        for _ in range(limits.NESTING):
            source = field.source
            if not source or self.reader.owners.get(source.field, ("",))[0] != self.name:
                return field
            other = self.reader.owners[source.field][1]
            if other.source is None:
                break
            source = replace(other.source, transforms=other.source.transforms + source.transforms)
            field = replace(field, dtype=field.dtype or other.dtype, source=source)
        raise _fault("bad-source", self.name, f"has the field `{field.name}`, whose sources lead to no file")

    def _frame_of(self, source: Source | None) -> str:
        if source is None:
            return _INLINE
        if source.origin in self.reader.origins:
            return source.origin
        if source.field not in self.reader.owners:
            raise _fault("unclear-source", self.name, f"reads `{source.origin or source.field}`, which nothing defines")
        return self.reader.owners[source.field][0]

    def _key(self, target: Source, of: Field) -> tuple[str, str] | None:
        """The frame and the column that a reference points at, if any field is taken from that frame."""
        owner, field = self.reader.owners.get(target.field, ("", None))
        if owner == self.name and field:
            return None if of.joins_on is target else (self.name, field.id)
        key = Field(of.name, _leaf_type(field or of), id=f"\0key of {of.id}", source=target)
        if field and field.source and owner not in self.wanted:
            key = replace(key, source=field.source)  # the file itself is read, and not the record set over it
        frame = owner if owner and owner in self.wanted else key.source.origin if key.source else ""
        if not frame or frame not in self.wanted:
            return None
        self.wanted[frame].append(key)
        return frame, key.id

    def _joins(self) -> list[Join]:
        joins = []
        for frame, field in [(frame, field) for frame, fields in self.wanted.items() for field in fields]:
            key = field.joins_on and len(self.wanted) > 1 and self._key(field.joins_on, field)
            if key and key[0] != frame:
                joins.append(Join(frame, field.id, *key))
        return joins

    def _joined(self) -> Frame:
        if not self.wanted:
            if self.record_set.data is None and all(field.constant is None for field in self.leaves):
                raise _fault("unclear-source", self.name, "has no field with a source")
            records = [{}] if self.record_set.data is None else self.record_set.data
            return inline_frame(self.name, records, [], Spool())
        joins = self._joins()
        first = next((name for name in self.wanted if all(join.other != name for join in joins)), None)
        reached = [next(iter(self.wanted)) if first is None else first]
        steps = []
        for name in reached:
            for join in (join for join in joins if join.frame == name and join.other not in reached):
                reached.append(join.other)
                steps.append(join)
        if loose := [name for name in self.wanted if name not in reached]:
            what = f"reads `{reached[0] or 'data'}` and `{loose[0] or 'data'}`"
            raise _fault(
                "unclear-source", self.name, f"{what}, and no `references` says how their rows belong together"
            )
        frame = self._read(reached[0], self.wanted[reached[0]])
        for join in steps:
            frame = joined(frame, join.key, self._read(join.other, self.wanted[join.other]), join.other_key)
        return frame

    def _read(self, name: str, fields: Sequence[Field]) -> Frame:
        reader = self.reader
        if name == _INLINE:
            return inline_frame(self.name, self.record_set.data or (), fields, reader.spool)
        if name in reader.origins and fields[0].source and fields[0].source.origin:
            return FileFrames(reader.origins[name], fields, reader.open_file, reader.spool).frame()
        other = reader.frame(name, self.waiting)
        columns = [(field, field.source.field) for field in fields if field.source]
        frame = table_frame(other.table(), columns, reader.spool)
        for field, id in (pair for pair in columns if pair[1] in other.columns):
            frame.columns[field.id] = replace(frame.columns[field.id], is_heavy=other.columns[id].is_heavy)
        names = {reader.owners[id][1].name: field.name for field, id in columns}
        frame.findings += [
            replace(f, field=names.get(f.field or "")) for f in other.findings if f.field in (None, *names)
        ]
        return frame

    def _constant(self, field: Field, frame: Frame) -> Derived:
        """A field with neither a source nor a value has missing values."""
        single = inline_frame(self.name, [{field.id: field.constant}], [field], self.reader.spool)
        frame.findings += single.findings
        if field.constant is None:
            message = f"`{field.name}` of `{self.name}` has neither a source nor a value, so it is empty."
            frame.findings.append(Finding("unclear-source", message, field=field.name))
        value = single.table().gathered([field.id]).column(0).combine_chunks()
        is_complete = not value.null_count
        return Derived(value.type, lambda _, batch: value.take(np.zeros(len(batch), np.int8)), is_complete=is_complete)

    def _nested(self, field: Field, frame: Frame, key: tuple[str, str] | None) -> Derived:
        child_key = Field(field.name, id="\0parent", source=Source(field=field.nests[0] if field.nests else ""))
        parts = [leaf for part in field.parts for leaf in _leaves(part)]
        names = {self._frame_of(part.source) for part in (child_key, *parts)}
        if key is None or len(names) > 1:
            raise _fault("unclear-source", self.name, f"nests records in `{field.name}` by a key that it does not have")
        children = self._read(names.pop(), [*parts, child_key])
        frame.findings += children.findings
        _assemble(replace(field, nests=None, shape=()), children)
        return nested(frame, key[1], children, child_key.id, field.id)

    def _judge_the_guess(self, frame: Frame) -> None:
        """Fields without a source are looked for under their names, which proves right only if most are there."""
        absent = {finding.field for finding in frame.findings if finding.code == "missing-column"}
        guessed = [field.name for field in self.leaves if is_guessed(field)]
        if len(guessed) == len(self.leaves) and 2 * len(absent.intersection(guessed)) >= len(guessed):
            reason = f"has no field with a source, and most of their names are not in {frame.base.label}"
            raise _fault("unclear-source", self.name, reason)
        if guessed:
            message = f"`{self.name}` gives no source for {listing(guessed, 3)}. Each is read here under its name."
            frame.findings.append(Finding("unclear-source", message, frame.base.label, severity="note"))


def _leaf_type(field: Field) -> str:
    return "" if field.parts else field.dtype


def _leaves(field: Field, outer_shape: tuple[str, ...] = ()) -> Iterator[Field]:
    """A part of an array is an array too. Nested records are read apart."""
    shape = (*outer_shape, *(field.shape or ()))
    if not field.parts:
        yield replace(field, shape=shape)
    for part in field.parts if not field.nests else ():
        yield from _leaves(part, shape)


def _assemble(field: Field, frame: Frame, depth: int = 0) -> None:
    if field.parts and not field.nests:
        for part in field.parts:
            _assemble(part, frame, depth + field.depth)
        parts = {field.key_of(part): frame.columns[part.id] for part in field.parts}
        frame.columns[field.id] = struct_of(parts, depth + field.depth)


def _fault(code: str, name: str, what: str) -> Unreadable:
    return Unreadable(Finding(code, f"`{name}` {what}.", field=name))
