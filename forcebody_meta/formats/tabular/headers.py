"""Finds the header among a file's first rows, or finds that there is none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

Row = Sequence[str]

SAMPLE_ROWS = 60
_MOST_ROWS_ABOVE = 11
_MOST_DETAIL_ROWS = 5
_ROWS_TO_JUDGE_BY = 5
_NUMBERLIKE = re.compile(r"\s*[-+(−]?[\d.,]*\d[\d.,:/\s-]*\)?\s*")
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


@dataclass(frozen=True)
class _Candidate:
    """A full row of names below the first row, and what stands around it. Blank rows are left out."""

    row: Row
    above: list[Row]
    below: list[Row]
    follows_a_gap: bool
    widest: int

    @property
    def is_wider(self) -> bool:
        return max(map(filled, self.above)) < filled(self.row)

    @property
    def starts_the_numbers(self) -> bool:
        is_data_above = self.widest > 2 and any(filled(r) == self.widest and _has_numbers([r]) for r in self.above)
        return _has_numbers(self.below) and not is_data_above

    def follows_details(self) -> bool:
        """`Exported,2024-05-01`, then a blank line."""
        is_as_wide = self.widest == 2 and self.starts_the_numbers and len(self.above) <= _MOST_DETAIL_ROWS
        return self.follows_a_gap and (self.is_wider or is_as_wide)

    def follows_comments(self) -> bool:
        """`# written by a logger`."""
        return all(row[0].startswith("#") for row in self.above) and (self.is_wider or self.starts_the_numbers)

    def follows_a_title(self) -> bool:
        """`Subjects of the study`."""
        is_sentence = " " in "".join(self.above[0]).strip()
        return max(map(filled, self.above)) == 1 and (self.starts_the_numbers or is_sentence)

    def follows_group_names(self) -> bool:
        """`Left,,Right,` over `x,y,x2,y2`."""
        is_sparse = len(self.above[0]) == len(self.row) and 2 * filled(self.above[0]) <= self.widest + 1
        return len(self.above) == 1 and is_sparse and self.starts_the_numbers

    def follows_an_index_header(self) -> bool:
        """`,a,b`, as pandas writes it: that is the header."""
        return not self.above[0][0].strip() and filled(self.above[0]) == self.widest - 1

    @property
    def is_header(self) -> bool:
        is_below_a_heading = self.is_wider and (self.follows_a_title() or self.follows_group_names())
        return (
            self.follows_details()
            or self.follows_comments()
            or (is_below_a_heading and not self.follows_an_index_header())
        )


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header: the first row that is not blank, unless that starts a preamble."""
    used = [i for i, row in enumerate(rows) if filled(row)]
    if not used:
        return 0
    widest = max(filled(rows[i]) for i in used)
    for position, i in enumerate(used[1 : _MOST_ROWS_ABOVE + 1], 1):
        is_full = filled(rows[i]) >= max(widest - (not rows[i][0].strip()), 2)
        if is_full and _has_only_names(rows[i]):
            above, below = ([rows[j] for j in part] for part in (used[:position], used[position + 1 :]))
            return i if _Candidate(rows[i], above, below, not filled(rows[i - 1]), widest).is_header else used[0]
    return used[0]


def _has_only_names(row: Row) -> bool:
    names = [cell.strip() for cell in row if cell.strip()]
    return len(set(names)) == len(names) and not any(map(_NUMBERLIKE.fullmatch, names))


def _has_numbers(rows: Sequence[Row]) -> bool:
    return bool(rows) and all(any(map(_NUMBERLIKE.fullmatch, row)) for row in rows[:_ROWS_TO_JUDGE_BY])


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_data(first: Row, below: Sequence[Row]) -> bool:
    """Whether the first row is like those below it, and so no header: it has numbers just where they do."""
    below = [row for row in below if len(row) == len(first)]
    numeric = [i for i, cell in enumerate(first) if is_number(cell)]
    if not below or not numeric or numeric != [i for i, cell in enumerate(below[0]) if is_number(cell)]:
        return False
    words = [i for i, cell in enumerate(first) if cell.strip() and not is_number(cell)]
    if any(first[i] == row[i] for i in words for row in below):
        return True
    return not _is_an_axis([first[i] for i in numeric], [[row[i] for i in numeric] for row in below])


def _is_an_axis(labels: Row, below: Sequence[Row]) -> bool:
    """Years, wavelengths or pandas' 0, 1, 2 can name columns: they run one way, and the rows below do not all."""
    if len(labels) == 1:
        return "." not in labels[0]
    steps = {float(after) - float(before) for before, after in pairwise(labels)}
    is_regular = len(labels) > 2 and len(steps) == 1 or steps == {1}
    return _runs_one_way(labels) and (is_regular or not all(map(_runs_one_way, below[:_ROWS_TO_JUDGE_BY])))


def _runs_one_way(cells: Row) -> bool:
    pairs = list(pairwise(map(float, cells))) if all(map(is_number, cells)) else []
    return bool(pairs) and (all(a < b for a, b in pairs) or all(a > b for a, b in pairs))
