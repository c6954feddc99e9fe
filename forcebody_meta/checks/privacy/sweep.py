"""Takes a search through every file of a release, each in the way that its kind needs."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.checks.values.numbers import NAMES_A_THING
from forcebody_meta.core import limits, watching
from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.core.findings import CannotRun, Outage, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.personal_columns import is_suspect_header
from forcebody_meta.data.privacy import personal_fields
from forcebody_meta.data.recordings.access import NeedsExtra, format_for
from forcebody_meta.data.recordings.headers import has_header_texts, header_texts
from forcebody_meta.data.recordings.layout import Layout, parse_stated_unfiltered, read_layout
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind, companions_of, locate, opened
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.gridded.zarr_paths import is_chunk
from forcebody_meta.formats.recording import PICKLED, Damaged
from forcebody_meta.formats.registry import FORMATS, as_table, format_named, is_archive, table_format
from forcebody_meta.formats.signatures import format_by_signature
from forcebody_meta.formats.tabular.text_stream import unpacked_blocks

from .disclosures import Disclosures
from .searching import Hit, Searcher

_BYTES_A_TEXT = 64
_HEADER_BYTES = 1 << 16  # of a binary recording, where the tags lie that its reader passes over
_FIRST_LINES_BYTES = 4096


@dataclass
class Sweep:
    contents: Contents
    searcher: Searcher
    local_paths: Collection[str] | None = None  # None where every file is
    profiled: Collection[str] = ()  # recordings whose fields the caller has searched already
    disclosures: Disclosures | None = None  # to collect the fields that are about a person, on the way
    _is_binary: set[str] = field(default_factory=set)  # the formats of recordings that have shown themselves so
    _declared: set[str] = field(default_factory=set)  # the files of the tables that have been searched
    _headers: dict[tuple[str, str], list[tuple[int, Any, str]]] = field(default_factory=dict)

    def _kind(self, path: str) -> Kind:
        return self.contents.facts[path].kind if path in self.contents.facts else BY_EXTENSION

    def hits(self, left_out: Collection[str] = ()) -> Iterator[Hit]:
        """A table's file is searched as text too, for what lies around the rows, unless that would repeat its hits."""
        contents, told, copies = self.contents, set[str](), set[str]()
        for record_set, table in (entry for entry in contents.readable() if entry[0].inline is None):
            if record_set.paths and set(record_set.paths) <= set(left_out):
                continue
            for hit in self._in_table(table):
                told.add(hit.file)
                yield hit
            self._declared |= set(record_set.paths)
            copies |= {path for path in record_set.paths if as_table(path).columnar}
        yield from self._in_files(contents.paths, {*told, *copies, *left_out})

    def in_names(self) -> Iterator[Hit]:
        """Only in the names of files, columns and fields, which takes no reading."""
        yield from self._in_paths(list(self.contents.paths))
        headers = [
            (part.name, record_set.paths[0] if record_set.paths else table.label)
            for record_set, table in self.contents.readable()
            for column in table.columns.values()
            for part in (column, *column.descendants())
        ]
        for at, search, match in self.searcher.in_strings(name for name, _ in headers):
            yield Hit(search, match, headers[at][1], part="Its header")
        for path, facts in self.contents.facts.items():
            if facts.layout:
                yield from self._in_layout(path, facts.layout)

    def _in_paths(self, paths: list[str]) -> Iterator[Hit]:
        if self.disclosures:
            self.disclosures.in_paths(paths)
        return (Hit(search, match, paths[at], part="Its name") for at, search, match in self.searcher.in_strings(paths))

    def _in_table(self, table: Table) -> Iterator[Hit]:
        if self.disclosures:
            self.disclosures.in_table(table)
        return self.searcher.in_table(table)

    def _in_files(self, paths: Iterable[str], done: Collection[str], depth: int = 0) -> Iterator[Hit]:
        listed, unsearched = list(paths), self.searcher.unsearched
        yield from self._in_paths(listed)
        for path in (path for path in watching.told("Searching files", listed, len(listed)) if path not in done):
            try:
                if self.local_paths is not None and not depth and path not in self.local_paths:
                    unsearched["it is not downloaded"].append(path)
                elif is_archive(path) and depth < limits.ARCHIVE_NESTING:
                    store = self.contents.store
                    yield from self._in_files([*store.members(path), *store.hidden_members(path)], done, depth + 1)
                else:
                    yield from self._in_file(path)
            except (Unreadable, Damaged, OSError):  # other rules say what is wrong with it
                unsearched["it cannot be read"].append(path)
            except Outage:
                raise
            except (CannotRun, NeedsExtra):
                unsearched["it needs an extra"].append(path)

    def _in_file(self, path: str) -> Iterator[Hit]:
        store, kind = self.contents.store, self._kind(path)
        if is_chunk(path) and path in self._companions:  # packed numbers can look like a token; fields are searched
            return
        format, table_kind = format_for(path, kind.format), table_format(path)
        may_be_text = not format or not (format.arrays or format.is_folder or format.name in self._is_binary)
        if (
            may_be_text
            and not format_named(table_kind).columnar
            and (hits := self.searcher.in_text_file(store, path)) is not None
        ):
            yield from hits
            if known := self.contents.facts.get(path):
                self._note_labels(path, known.layout)
            if table_kind and not format and self._has_suspect_header(path):
                self._note_undeclared_table(path)
        elif format:
            self._is_binary.add(format.name if not format.companions else "")
            yield from self._in_binary_recording(path, kind)
        elif table_kind and hasattr(module := FORMATS[table_kind].load(), "texts"):
            with store.open(path) as file:
                for part, texts in module.texts(file, path):
                    found = self.searcher.in_strings(texts)
                    yield from (Hit(search, match, path, at + 1, part=part) for at, search, match in found)
            self._note_undeclared_table(path)
        elif table_kind:
            yield from self._in_table(self.contents.opened.read([path], replace(Reading(), guesses=False)))
        elif path not in self._companions:
            yield from self._in_unknown_file(path)

    def _in_unknown_file(self, path: str) -> Iterator[Hit]:
        with self.contents.store.open(path) as file:
            named_format = format_by_signature(file.read(_FIRST_LINES_BYTES))
        if named_format:
            yield from self._in_recording(path, Kind(named_format))
        else:
            self.searcher.unsearched["it is in no format that we read"].append(path)
            yield from self.searcher.in_binary_file(self.contents.store, path)

    def _has_suspect_header(self, path: str) -> bool:
        """Spares parsing each of many small tables."""
        if not self.disclosures or path in self._declared:
            return False
        with self.contents.store.open(path) as file:
            start = next(unpacked_blocks(path, file), b"")[:_FIRST_LINES_BYTES]
        cells = set(re.findall(r"[^\W\d][^,;|\t\r\n\":]*", start.decode(encoding_of(start), "replace")))
        return any(map(is_suspect_header, cells))

    def _note_undeclared_table(self, path: str) -> None:
        if self.disclosures and path not in self._declared:
            with suppress(Unreadable):  # it is no table, and has been searched as text
                self.disclosures.in_table(self.contents.opened.read([path], Reading()))

    def _note_labels(self, path: str, layout: Layout | None) -> None:
        if self.disclosures and layout:
            self.disclosures.in_labels(path, layout)

    def _in_binary_recording(self, path: str, kind: Kind) -> Iterator[Hit]:
        """Its bytes are searched too: all of a pickle's, and otherwise the first, for tags that are no field."""
        known = self.contents.facts.get(path)
        layout = known.layout if known else None
        format = format_for(path, kind.format)
        try:
            if layout and path in self.profiled and not has_header_texts(path, kind.format):
                hits = self._in_layout(path, layout)
            else:
                hits = list(self._in_recording(path, kind))
        except Outage:
            raise
        except (Unreadable, Damaged, NeedsExtra, CannotRun):
            yield from self.searcher.in_binary_file(self.contents.store, path)
            raise
        yield from hits
        is_pickled = layout is None or any(dtype == PICKLED for _, dtype, _ in layout.fields())
        if is_pickled or (format and not format.arrays):
            in_bytes = self.searcher.in_binary_file(
                self.contents.store, path, math.inf if is_pickled else _HEADER_BYTES
            )
            yield from (hit for hit in in_bytes if all(hit.search != other.search for other in hits))

    @cached_property
    def _companions(self) -> set[str]:
        """They are read along with their recording."""
        store, facts = self.contents.store, self.contents.facts
        return {own for p, known in facts.items() if known.layout for own in companions_of(store, p, known.kind)}

    def _in_recording(self, path: str, kind: Kind) -> Iterator[Hit]:
        recording, known = locate(self.contents.store, path, kind), self.contents.facts.get(path)
        if has_header_texts(path, kind.format):
            texts = header_texts(recording)
            if self.disclosures:
                self.disclosures.in_header(path, texts)
            matches = self.searcher.in_strings(text.value for text in texts)
            yield from dict.fromkeys(Hit(search, match, path, field=texts[at].name) for at, search, match in matches)
            return
        if known and known.layout:
            layout = known.layout
        else:
            with opened(recording) as file:
                layout = read_layout(file)
        yield from self._in_layout(path, layout)
        personal = personal_fields([layout]) if self.disclosures else {}
        names = [name for name, dtype, shape in layout.fields() if name in personal and not shape and dtype != PICKLED]
        for name, dtype, shape in layout.fields():
            if dtype in (PICKLED, "vlen"):
                self.searcher.unsearched["it is pickled" if dtype == PICKLED else "it is ragged"].append(path)
            elif self._may_match(name, dtype, shape) and math.prod(shape) * _BYTES_A_TEXT > limits.PROFILED_BYTES:
                self.searcher.unsearched["it is too large"].append(f"`{name}` of {path}")
            elif self._may_match(name, dtype, shape):
                names.append(name)
        for name, value in read_fields(recording, names).items() if names else ():
            if self.disclosures and name in personal:
                self.disclosures.in_field(path, name, personal[name], _texts_in(value) or np.ravel(value).tolist())
            found = {search: match for _, search, match in self.searcher.in_strings(_texts_in(value))}
            yield from (Hit(search, match, path, field=name) for search, match in found.items())

    def _in_layout(self, path: str, layout: Layout) -> list[Hit]:
        """The names of its fields and channels. Files of one kind share them."""
        self._note_labels(path, layout)
        key = layout.outline, layout.stated
        if key not in self._headers:
            names = [name for name, _, _ in layout.fields()]
            for said in parse_stated_unfiltered(layout.stated).values():
                names += [*said.channels, said.description, said.unit]
            self._headers[key] = list({hit[1]: hit for hit in self.searcher.in_strings(names)}.values())
        return [
            Hit(search, found, path, part="A field's name, unit or description")
            for _, search, found in self._headers[key]
        ]

    def _may_match(self, name: str, dtype: str, shape: tuple[int, ...]) -> bool:
        """An id may be a number, but a sample of a signal is no id."""
        is_id = dtype.startswith(("int", "uint")) and (not shape or bool(NAMES_A_THING.search(name)))
        has_text = dtype in ("str", "bytes") or dtype.startswith("struct")
        return has_text or (is_id and any(search.in_numbers for search in self.searcher.searches))


def _texts_in(value: Any) -> list[str]:
    array = np.asarray(value)
    if array.dtype.names:
        return [text for name in array.dtype.names for text in _texts_in(array[name])]
    items = dict.fromkeys(array.ravel().tolist()) if array.dtype.kind in "SUiu" else ()
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items]
