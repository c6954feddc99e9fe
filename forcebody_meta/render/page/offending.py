"""The rows and files that a finding is about, as the page shows them: the cell marked, and pairs side by side."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import topic_of
from forcebody_meta.core.findings import Finding
from forcebody_meta.data.affected_rows import Offender, offenders
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.objects import object_columns
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables.file_names import files_of_rows, stretches

from .boxes import boxed_rows
from .cells import Cell, as_stored, cell
from .previews import Preview, preview_of

_MOST_ROWS = 30
_MOST_PAIRS = 12
_MOST_PICTURED = 6  # rows or pairs
_MOST_PARTS = 6  # tables of one finding
_MOST_COLUMNS = 8
_MOST_COLUMNS_OF_A_PAIR = 6
_LONGEST_CELL = 300
_LONGEST_OF_A_PAIR = 700
_LONGEST_COMPARED = 20_000
_LONGEST_EQUAL_RUN = 160
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\W")


@dataclass
class Item:
    """One row or file."""

    file: str
    where: str = ""
    split: str = ""
    cells: dict[str, Cell] = field(default_factory=dict)
    preview: Preview | None = None


@dataclass
class Offending:
    """Of one table, or of files. It has either `items` or `pairs`."""

    items: list[Item]
    pairs: list[tuple[Item, Item]]
    size: int  # the affected rows or files that these cover


class _Stretch(NamedTuple):
    table: str
    start: int
    stop: int


@dataclass
class Offences:
    inspection: Inspection
    privacy: PrivacyFilter
    withheld: set[str | None]  # files whose pixels are not shown
    room: int  # bytes of pictures and sounds

    def is_about_rows(self, finding: Finding) -> bool:
        """For one that lists none as affected, and only names its line."""
        return not finding.affected and self._row_of(finding) is not None

    def of(self, findings: Sequence[Finding]) -> list[Offending]:
        """Of one finding, or of several about the same column."""
        if topic_of(findings[0].code) == "Privacy":  # the rest of the row would say whose it is
            return []
        parts = [part for finding in findings for part in finding.affected] or self._as_affected(findings)
        parts = [part for part in parts if not part.table or part.table in self.inspection.contents.tables]
        parts = parts[:_MOST_PARTS]
        return [shown for part in parts if (shown := self._shown(part, len(parts))).size]

    @cached_property
    def _stretches(self) -> dict[str, _Stretch]:
        """By path. A file that several tables share, as sheets do, is left out."""
        found: dict[str, list[_Stretch]] = {}
        for record_set, table in self.inspection.tables:
            for path, start, stop in stretches(table):
                found.setdefault(path, []).append(_Stretch(record_set.name, start, stop))
        return {path: own[0] for path, own in found.items() if len(own) == 1}

    @cached_property
    def _splits_of_files(self) -> dict[str, str | None]:
        cohorts = self.inspection.cohorts.values()
        return {path: split for own in cohorts for path, split in zip(own.paths, own.splits or (), strict=False)}

    def _row_of(self, finding: Finding) -> tuple[str, int] | None:
        """The table and the row on its line, unless that line has several."""
        if topic_of(finding.code) not in ("Tables", "Values") or not finding.line:
            return None
        if (stretch := self._stretches.get(finding.file or "")) is None:
            return None
        table, stop = self.inspection.contents.tables[stretch.table], stretch.stop
        row = bisect_left(range(stop), finding.line, stretch.start, key=lambda row: table.place(row)[1] or 0)
        on_that_line = [other for other in (row, row + 1) if other < stop and table.place(other)[1] == finding.line]
        return (stretch.table, row) if on_that_line == [row] else None

    def _as_affected(self, findings: Sequence[Finding]) -> list[Affected]:
        """For findings that give only a file and a line."""
        places = list(dict.fromkeys(filter(None, map(self._row_of, findings[:_MOST_ROWS]))))
        rows = [row for _, row in places]
        return [Affected.of_rows(places[0][0], rows, [findings[0].field or ""])] if places else []

    def _shown(self, part: Affected, parts: int) -> Offending:
        most = max((_MOST_PAIRS if part.partner else _MOST_ROWS) // parts, 2)
        if not part.partner:
            items = self._items(part, most, _MOST_COLUMNS, _LONGEST_CELL)
            for marked in (item.cells[name] for item in items for name in part.columns[:1] if name in item.cells):
                marked.is_marked = True
            return Offending(items, [], len(items))
        sides = (self._items(side, most, _MOST_COLUMNS_OF_A_PAIR, _LONGEST_COMPARED) for side in (part, part.partner))
        listed = list(zip(*sides, strict=False))
        pairs: dict[frozenset[tuple[str, str]], tuple[Item, Item]] = {}  # two that name each other are one pair
        for one, other in listed:
            pairs.setdefault(frozenset([(one.file, one.where), (other.file, other.where)]), (one, other))
        for one, other in pairs.values():
            _mark_differences(one, other, part.columns)
        return Offending([], list(pairs.values()), len(listed))

    def _items(self, part: Affected, most: int, columns: int, longest: int) -> list[Item]:
        contents = self.inspection.contents
        if not part.table:
            return [
                Item(
                    self.privacy.text(path),
                    split=self._splits_of_files.get(path) or "",
                    preview=self._preview(path) if at < _MOST_PICTURED else None,
                )
                for at, path in enumerate(part.files[:most])
            ]
        table, by = contents.tables[part.table], contents.release.tables[part.table].splits.by
        rows, names = part.rows[:most].tolist(), self._with_context(part, columns)
        wanted = Affected.of_rows(part.table, rows, dict.fromkeys([*names, *filter(None, [by])]))
        previews = self._previews(part, rows[:_MOST_PICTURED])
        items = [
            Item(
                found.file,
                _where(found),
                as_stored(table, by, found.values.get(by)) if by and by in table.flat else "",
                {name: cell(table, name, found.values[name], longest) for name in names},
                previews.get(row),
            )
            for row, (found, _) in zip(rows, offenders(contents, wanted, self.privacy), strict=True)
        ]
        for item in items:
            if item.preview and item.preview.svg:  # the picture has the boxes, and a path says more than an index
                item.file, item.where, item.cells = item.preview.caption, "", {}
        return items

    def _with_context(self, part: Affected, most: int) -> list[str]:
        """The columns that show the fault, and then those by which a reader knows the row."""
        table, record_set = (
            self.inspection.contents.tables[part.table],
            self.inspection.contents.release.tables[part.table],
        )
        telling = [field.header for field in record_set.fields if field.role in ("input", "label", "option")]
        context = [*record_set.key, *telling, *table.flat]
        context = [name for name in context if name != record_set.splits.by and name not in table.path_regexes]
        wanted = [name for name in dict.fromkeys([*part.columns, *context]) if name and name in table.columns]
        chosen = set(wanted[: max(most, min(len(part.columns), 2 * most))])
        # The marked one goes first, where a narrow screen shows it without scrolling.
        return sorted((name for name in table.names if name in chosen), key=lambda name: name not in part.columns[:1])

    def _previews(self, part: Affected, rows: list[int]) -> dict[int, Preview | None]:
        contents = self.inspection.contents
        table = contents.tables[part.table]
        if self.room > 0 and part.columns and part.columns[0] in object_columns(table):
            boxed = boxed_rows(contents, table, part.columns[0], rows, self.privacy)
            self.room -= sum(len(picture.svg) for picture in boxed.values())
            return {row: Preview(svg=picture.svg, caption=picture.caption) for row, picture in boxed.items()}
        for file_set in contents.release.file_sets:
            link, members = file_set.row, contents.members[file_set.id]
            if link and link.table == part.table and link.column in part.columns and link.column in table.flat:
                files = files_of_rows(table, link.column, members)
                return {row: self._preview(members[files[row]]) for row in rows if files[row] >= 0}
        return {}

    def _preview(self, path: str) -> Preview | None:
        preview = preview_of(self.inspection, path) if self.room > 0 and path not in self.withheld else None
        self.room -= preview.size if preview else 0
        return preview


def _where(found: Offender) -> str:
    return f"line {found.line:,}" if found.line else f"row {(found.index or 0) + 1:,} (index {found.index})"


def _mark_differences(one: Item, other: Item, faulty: Sequence[str]) -> None:
    """Only in the columns that the finding is about. A long text keeps the words around each difference."""
    for name in (name for name in faulty if name in one.cells and name in other.cells):
        left, right = one.cells[name], other.cells[name]
        if left.image or (one.preview and name == faulty[-1]):  # the images speak for themselves
            continue
        if left.text == right.text:
            left.is_marked = right.is_marked = name == faulty[0]
            continue
        words = [_WORD.findall(side.text) for side in (left, right)]
        ours, theirs = ([word.casefold() for word in side] for side in words)
        matcher = difflib.SequenceMatcher(None, ours, theirs)
        if not 0.5 < matcher.ratio() < 1 or max(map(len, words)) < 3:
            left.is_marked = right.is_marked = True
            continue
        is_long = max(len(left.text), len(right.text)) > _LONGEST_OF_A_PAIR
        for tag, i, j, k, m in matcher.get_opcodes():
            left.pieces += _pieces("".join(words[0][i:j]), tag != "equal", is_long)
            right.pieces += _pieces("".join(words[1][k:m]), tag != "equal", is_long)
    for own in (own for item in (one, other) for own in item.cells.values()):
        own.pieces = list(_cut(own.pieces or [(own.text, False)]))
        own.text = "".join(text for text, _ in own.pieces)


def _pieces(text: str, differs: bool, is_long: bool) -> list[tuple[str, bool]]:
    if is_long and not differs and len(text) > _LONGEST_EQUAL_RUN:
        half = _LONGEST_EQUAL_RUN // 2
        text = f"{text[:half]} … {text[-half:]}"
    return [(text, differs)] if text else []


def _cut(pieces: list[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    room = _LONGEST_OF_A_PAIR
    for text, differs in pieces:
        if len(text) > room:
            yield text[:room] + "…", differs
            return
        room -= len(text)
        yield text, differs
