"""Rows between a header and its data: units, a survey's questions, or the lower levels of the columns' names."""

import re
from collections.abc import Sequence

from .headers import Row, filled, is_missing, is_numberlike

MOST_ROWS = 4
_ONE_UNIT = (
    r"(?:[kMGcdmµμun]?(?:m|g|s|N|Nm|Pa|Hz|V|A|W|J|[lL]|mol|Ω|Gy|T|S|rad|cal|B)|°[CF]?|deg(?:rees?|C)?|[CFKh%‰$€£1]"
    r"|y(?:rs?|ears?)?|months?|weeks?|d(?:ays?)?|hours?|hrs?|min(?:utes)?|m?sec(?:onds)?|(?:centi|milli)?met(?:er|re)s"
    r"|kilograms|lbs?|oz|in(?:ch(?:es)?)?|ft|mmHg|hPa|m?bar|bpm|rpm|pp[mb]|dB|px|BW|a\.u\.|USD|EUR|GBP|steps|frames)"
    r"(?:\^?-?[1-4²³])?"
)
_UNIT = re.compile(rf"{_ONE_UNIT}(?:\s?[/*·. ]\s?{_ONE_UNIT})*")
_BRACKETED = re.compile(r"\[([^\[\]]{1,20})\]|\(([^()]{1,20})\)")
_NO_UNIT = re.compile(r"[-–—#]*|units?:?|text|string|id|n/?a|none|[dmyhs]+([-/.: ][dmyhs]+)+", re.I)


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those that have numbers, and no words."""
    columns = ([cell for cell in column if not is_missing(cell)] for column in zip(*rows, strict=True))
    return [index for index, cells in enumerate(columns) if cells and all(map(is_numberlike, cells))]


def wordy_rows(below: Sequence[Row]) -> tuple[int, list[int]]:
    """How many of the first rows have no number, and the columns that hold only numbers from there on."""
    count = next((index for index, row in enumerate(below[: MOST_ROWS + 1]) if any(map(is_numberlike, row))), 0)
    numeric = numeric_columns(below[count:]) if count else []
    return (count, numeric) if any(not is_missing(below[0][index]) for index in numeric) else (0, [])


def units_in(row: Row, numeric: Sequence[int]) -> dict[int, str]:
    """By column. Empty unless it is a row of units."""
    units = {}
    for index, cell in enumerate(cell.strip() for cell in row):
        bracketed = _BRACKETED.fullmatch(cell)
        unit = (bracketed[1] or bracketed[2]).strip() if bracketed else cell
        if index in numeric and (_UNIT.fullmatch(unit) or (bracketed and not _NO_UNIT.fullmatch(unit))):
            units[index] = unit
        elif not _NO_UNIT.fullmatch(unit) and not _UNIT.fullmatch(unit):
            return {}
    return units


def survey_rows(below: Sequence[Row]) -> int:
    """Qualtrics writes the questions and then their import ids between the header and the answers."""
    return next((n for n, row in enumerate(below[:2], 1) if all(cell.startswith('{"ImportId"') for cell in row)), 0)


def are_names(row: Row) -> bool:
    names = [cell.strip() for cell in row]
    return len(set(names)) == len(names) and all(names[1:])


def levels_that_name(rows: Sequence[Row]) -> int:
    """How many of these rows it takes to give each column a name of its own. 0 if they do not."""
    for count in range(2, len(rows) + 1):
        if are_names(joined(rows[:count])):
            is_index_name = len(rows) > count and filled(rows[count]) == 1 and bool(rows[count][0].strip())  # pandas
            return count + is_index_name
    return 0


def joined(levels: Sequence[Row]) -> list[str]:
    """`nose` over `x` is `nose_x`. A name spans the blanks to its right, and one that spans all columns is dropped."""
    width = max(map(len, levels))
    rows = [[*(cell.strip() for cell in row), *[""] * (width - len(row))] for row in levels]
    index_name = rows.pop()[0] if len(rows) > 2 and filled(rows[-1]) == 1 else ""
    if rows[0][0] == "scorer" and rows[-1][0] == "coords":  # DeepLabCut names its levels above the frame numbers
        index_name = "frame"
    for level, row in enumerate(rows[:-1]):
        for index in range(2 if index_name else 1, width):
            if not row[index] and any(lower[index] for lower in rows[level + 1 :]):
                row[index] = row[index - 1]
    telling = [row for row in rows[:-1] if width < 3 or len(set(row[1:])) > 1] + rows[-1:]
    names = ["_".join(filter(None, parts)) for parts in zip(*telling, strict=True)]
    return [index_name or names[0] or rows[0][0], *names[1:]]
