"""Takes a search through every file of a release, each in the way that its kind needs."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.checks.values.numbers import NAMES_A_THING
from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.recordings.access import NeedsExtra, format_for
from forcebody_meta.data.recordings.layout import Layout, read_layout
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind, companions_of, locate, opened
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.formats.recording import PICKLED, Damaged
from forcebody_meta.formats.registry import FORMATS, is_archive, table_format

from .searching import Hit, Searcher

_BYTES_A_TEXT = 64


@dataclass
class Sweep:
    contents: Contents
    searcher: Searcher
    at_hand: Collection[str] | None = None  # None where every file is
    profiled: Collection[str] = ()  # recordings whose fields the caller has searched already
    _is_binary: set[str] = field(default_factory=set)  # the formats of recordings that have shown themselves so
    _headers: dict[tuple[str, str], list[tuple[int, Any, str]]] = field(default_factory=dict)

    def _kind(self, path: str) -> Kind:
        return self.contents.facts[path].kind if path in self.contents.facts else BY_EXTENSION

    def hits(self, left_out: Collection[str] = ()) -> Iterator[Hit]:
        """A table's file is searched as text too, for what lies around the rows, unless that would repeat its hits."""
        contents, told, copies = self.contents, set[str](), set[str]()
        for record_set, table in (entry for entry in contents.readable() if entry[0].inline is None):
            if record_set.paths and set(record_set.paths) <= set(left_out):
                continue
            for hit in self.searcher.in_table(table):
                told.add(hit.file)
                yield hit
            copies |= {path for path in record_set.paths if table_format(path) == "parquet"}
        yield from self._in_files(contents.paths, {*told, *copies, *left_out})

    def _in_files(self, paths: Iterable[str], done: Collection[str], depth: int = 0) -> Iterator[Hit]:
        listed, unsearched = list(paths), self.searcher.unsearched
        yield from (Hit(s, found, listed[at], part="Its name") for at, s, found in self.searcher.in_strings(listed))
        for path in (path for path in listed if path not in done):
            try:
                if self.at_hand is not None and not depth and path not in self.at_hand:
                    unsearched["it is not downloaded"].append(path)
                elif is_archive(path) and depth < limits.ARCHIVE_NESTING:
                    yield from self._in_files(self.contents.store.members(path), done, depth + 1)
                else:
                    yield from self._in_file(path)
            except (Unreadable, Damaged, OSError):  # other rules say what is wrong with it
                unsearched["it cannot be read"].append(path)
            except (CannotRun, NeedsExtra):
                unsearched["it needs an extra"].append(path)

    def _in_file(self, path: str) -> Iterator[Hit]:
        store, kind = self.contents.store, self._kind(path)
        format, as_table = format_for(path, kind.format), table_format(path)
        may_be_text = not format or not (format.arrays or format.name in self._is_binary)
        if may_be_text and as_table != "parquet" and (hits := self.searcher.in_text_file(store, path)) is not None:
            yield from hits
        elif format:
            self._is_binary.add(format.name if not format.companions else "")
            if path in self.profiled and (layout := self.contents.facts[path].layout):
                yield from self._in_header(path, layout)
            else:
                yield from self._in_recording(path, kind)
        elif as_table and hasattr(module := FORMATS[as_table].load(), "texts"):
            with store.open(path) as file:
                for part, texts in module.texts(file, path):
                    found = self.searcher.in_strings(texts)
                    yield from (Hit(search, match, path, at + 1, part=part) for at, search, match in found)
        elif as_table:
            yield from self.searcher.in_table(self.contents.opened.read([path], replace(Reading(), guesses=False)))
        elif path not in self._companions:
            self.searcher.unsearched["it is in no format that we read"].append(path)

    @cached_property
    def _companions(self) -> set[str]:
        """They are read along with their recording."""
        store, facts = self.contents.store, self.contents.facts
        return {own for p, known in facts.items() if known.layout for own in companions_of(store, p, known.kind)}

    def _in_recording(self, path: str, kind: Kind) -> Iterator[Hit]:
        recording, known = locate(self.contents.store, path, kind), self.contents.facts.get(path)
        if known and known.layout:
            layout = known.layout
        else:
            with opened(recording) as file:
                layout = read_layout(file)
        yield from self._in_header(path, layout)
        names = []
        for name, dtype, shape in layout.fields():
            if dtype in (PICKLED, "vlen"):
                self.searcher.unsearched["it is pickled" if dtype == PICKLED else "it is ragged"].append(path)
            elif self._may_match(name, dtype, shape) and math.prod(shape) * _BYTES_A_TEXT > limits.PROFILED_BYTES:
                self.searcher.unsearched["it is too large"].append(f"`{name}` of {path}")
            elif self._may_match(name, dtype, shape):
                names.append(name)
        for name, value in read_fields(recording, names).items() if names else ():
            found = {search: match for _, search, match in self.searcher.in_strings(_texts_in(value))}
            yield from (Hit(search, match, path, field=name) for search, match in found.items())

    def _in_header(self, path: str, layout: Layout) -> Iterator[Hit]:
        """The names of its fields and channels. Files of one kind share them."""
        key = layout.outline, layout.stated
        if key not in self._headers:
            names = [name for name, _, _ in layout.fields()]
            names += [text for said in layout.said().values() for text in (*said.channels, said.description)]
            self._headers[key] = list({hit[1]: hit for hit in self.searcher.in_strings(names)}.values())
        return (Hit(search, found, path, part="A field's or channel's name") for _, search, found in self._headers[key])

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
