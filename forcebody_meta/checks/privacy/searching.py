"""Looks for patterns in all the text of a release, and keeps account of what it could not look into."""

import codecs
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.core.findings import MOST_PER_COLUMN
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.text import listing
from forcebody_meta.data.tables.columns import as_mask, as_pairs, is_list
from forcebody_meta.data.tables.file_names import row_in_file
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.tabular.text_stream import unpacked_blocks
from forcebody_meta.storage.base import Store

_LONGEST_LINE = 8 * MIB
_OVERLAP = 2000  # of the parts of a longer line
_SNIFFED = 1 << 16
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_JSON_ESCAPE = re.compile(r"\\u(?!d[89a-f]|000a)([0-9a-f]{4})", re.I)
_AS_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_PRINTABLE_RUN = re.compile(rb"[\x20-\x7e]{20,}")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Search(NamedTuple):
    pattern: re.Pattern[str]
    hint: str  # for RE2: it matches wherever the pattern does
    in_numbers: bool = False  # whether an integer can match
    in_binary: bool = False  # whether a match among arbitrary bytes is too unlikely to be chance


class Hit(NamedTuple):
    search: Search
    found: str
    file: str
    line: int | None = None
    field: str | None = None
    row: int | None = None  # where there is no line
    part: str = "It"  # what holds it, if no field does


@dataclass
class Searcher:
    searches: Sequence[Search]
    unsearched: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by what they are

    def gaps(self) -> list[str]:
        return [f"not searched, as {why}: {listing(dict.fromkeys(what), 3)}" for why, what in self.unsearched.items()]

    def in_strings(self, strings: Iterable[str], every_match: bool = False) -> Iterator[tuple[int, Search, str]]:
        """The first match of each search in each string, with the number of the string."""
        plain = [text if text.isascii() else text.encode(errors="replace").decode() for text in strings]
        return self._in_array(pa.array(plain, pa.large_string()), every_match)

    def _in_array(self, strings: Any, every_match: bool = False) -> Iterator[tuple[int, Search, str]]:
        hint = "|".join(f"(?:{search.hint})" for search in self.searches)
        for at in np.flatnonzero(as_mask(pc.match_substring_regex(strings, hint))).tolist():
            text = strings[at].as_py()
            for search in self.searches:
                yield from (
                    (at, search, match[0])
                    for match in islice(search.pattern.finditer(text), None if every_match else 1)
                )

    def _narrowed(self, hit_counts: Counter[Search]) -> "Searcher | None":
        """Without the searches that have found enough. A thousand addresses must not hide a key that follows them."""
        searches = [search for search in self.searches if hit_counts[search] <= MOST_PER_COLUMN]
        return Searcher(searches) if searches else None

    def in_binary_file(self, store: Store, path: str, most_bytes: float = math.inf) -> Iterator[Hit]:
        """In its runs of printable characters, as `strings` would list them."""
        searcher = Searcher([search for search in self.searches if search.in_binary])
        if not searcher.searches:
            return
        hint, tail = "|".join(f"(?:{search.hint})" for search in searcher.searches), b""
        matches: dict[Search, str] = {}
        with store.open(path) as file:
            while most_bytes > 0 and (block := file.read(int(min(most_bytes, _LONGEST_LINE)))):
                if pc.match_substring_regex(pa.array([tail + block], pa.large_binary()), hint).true_count:
                    runs = (run.decode() for run in _PRINTABLE_RUN.findall(tail + block))
                    matches |= {search: match for _, search, match in searcher.in_strings(runs)}
                tail, most_bytes = block[-_OVERLAP:], most_bytes - len(block)
        yield from (Hit(search, match, path) for search, match in matches.items())

    def in_table(self, table: Table) -> Iterator[Hit]:
        """Each different value once, at any depth. The header and the file's own metadata count too."""
        first_file = table.place(0)[0] if table.rows else table.label
        notes = [value.decode(errors="replace") for value in (table.schema.metadata or {}).values()]
        for _, search, found in self.in_strings([*table.names, *notes]):
            yield Hit(search, found, first_file, part="Its header")
        kinds = (
            ("text", "struct", "map", "integer")
            if any(s.in_numbers for s in self.searches)
            else ("text", "struct", "map")
        )
        for column in chain.from_iterable((one, *one.descendants()) for one in table.columns.values()):
            if column.type == "binary":
                self.unsearched["it is binary"].append(f"`{column.name}` of {table.label}")
        seen: dict[str, set[tuple[Search, str]]] = {n: set() for n, c in table.columns.items() if c.type in kinds}
        for start, batch in table.numbered(list(seen)) if seen else ():
            for name, known in seen.items():
                hit_counts = Counter(search for search, _ in known)
                for texts, rows in self._leaves(batch.column(name), np.arange(start, start + len(batch))):
                    encoded = pc.dictionary_encode(texts)
                    searcher = self._narrowed(hit_counts)
                    for at, search, found in searcher._in_array(encoded.dictionary) if searcher else ():
                        key = search, encoded.dictionary[at].as_py()
                        if key not in known and hit_counts[search] <= MOST_PER_COLUMN:
                            known.add(key)
                            hit_counts[search] += 1
                            row = int(rows[pc.index(encoded.indices, at).as_py()])
                            file, line = table.cited(row)
                            is_placed = line or table.origin
                            yield Hit(
                                search=search,
                                found=found,
                                file=file,
                                line=line,
                                field=name,
                                row=None if is_placed else row_in_file(table, row),
                            )

    def _leaves(self, array: Any, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        kind = array.type
        if pa.types.is_map(kind):
            yield from self._leaves(as_pairs(array), rows)
        elif is_list(kind):
            lengths = pc.list_value_length(array).fill_null(0).to_numpy()
            yield from self._leaves(array.flatten(), np.repeat(rows, lengths))
        elif pa.types.is_struct(kind):
            yield from chain.from_iterable(self._leaves(part, rows) for part in array.flatten())
        elif pa.types.is_string(kind) or pa.types.is_large_string(kind):
            yield array, rows
        elif pa.types.is_integer(kind) and any(search.in_numbers for search in self.searches):
            yield array.cast(pa.string()), rows

    def in_text_file(self, store: Store, path: str) -> list[Hit] | None:
        """Of any size and in any usual encoding, packed or not. None if it is no text. Raises Unreadable."""
        hits: list[Hit] = []
        hit_counts: Counter[Search] = Counter()
        with store.open(path) as file:
            blocks = unpacked_blocks(path, file)
            first = next(blocks, b"")
            if not is_text(first):
                return None
            for line, text in _whole_lines(_decoded(first, blocks)):
                if (searcher := self._narrowed(hit_counts)) is None:
                    break
                if "\\u" in text:
                    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
                lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
                for at, search, found in searcher._in_array(lines):
                    if hit_counts[search] <= MOST_PER_COLUMN:
                        hit_counts[search] += 1
                        hits.append(Hit(search, found, path, line + at))
        return hits


def is_text(start: bytes) -> bool:
    encoding = encoding_of(start)
    text = start[:_SNIFFED].decode(encoding, "replace")
    is_guessed_wide = encoding.endswith(("-le", "-be"))  # from a zero among the first bytes
    if is_guessed_wide and 2 * sum(map(str.isascii, text[:200])) < len(text[:200]):
        return False
    return len(_CONTROLS.findall(text)) <= len(text) // 1000 and not text.startswith("%PDF")


def _decoded(first: bytes, rest: Iterator[bytes]) -> Iterator[str]:
    """Bytes that are no UTF-8 are taken for Windows' code page."""
    encoding = encoding_of(first)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "8" in encoding else "replace")
    for block, is_last in chain(((block, False) for block in chain([first], rest)), [(b"", True)]):
        text = decoder.decode(block, is_last)
        yield text.translate(_AS_CP1252) if not text.isascii() and _STRAY_BYTE.search(text) else text


def _whole_lines(pieces: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Runs of lines, each with the number of its first."""
    line, held = 1, ""
    for piece in pieces:
        whole, newline, held = (held + piece).rpartition("\n")
        if newline:
            yield line, whole
            line += whole.count("\n") + 1
        if len(held) > _LONGEST_LINE:
            yield line, held
            held = held[-_OVERLAP:]
    if held:
        yield line, held
