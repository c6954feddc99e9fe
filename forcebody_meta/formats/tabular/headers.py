"""Finds the header among a file's first rows, below any title or details."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Row = Sequence[str]

SAMPLE_ROWS = 60
_MOST_ROWS_ABOVE = 11
_MOST_DETAIL_ROWS = 5
_ROWS_TO_JUDGE_BY = 5
_NUMBERLIKE = re.compile(r"\s*[-+(−]?[\d.,]*\d[\d.,:/\s-]*\)?\s*")
_MISSING = re.compile(r"\s*([-–—.?]*|#?n/?a|nan|null|none|n\.?d\.?|missing|unknown)\s*", re.I)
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


def is_numberlike(cell: str) -> bool:
    """A number in any spelling, a date or a time."""
    return bool(_NUMBERLIKE.fullmatch(cell) or _NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))
