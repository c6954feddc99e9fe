"""Tells whether a file's first row is a header or data, by how like the rows below it is."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from .headers import Row, is_missing, is_number, is_numberlike

_ROWS_TO_JUDGE_BY = 5
_MOSTLY = 0.8
_FEWEST_WORDS = 3  # of a sentence
_FEWEST_FOR_CATEGORIES = 10
_FEWEST_ON_AN_AXIS = 6  # fewer numbers are often in order by chance
_WORDS_BEYOND_A_NAME = 5
_LETTERS_A_WORD = 4  # in scripts without spaces
_FEW_CLASSES = 4
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")  # Thai to Chinese
_NAME_OF_TEXTS = re.compile(
    r"(.*[\W_])?(text|sentence|review|tweet|message|comment|content|body|question|title|description|e?mail|sms)s?\d*",
    re.I,
)
_YEAR = re.compile(r"(1[89]|20)\d\d")
_FILE_NAME = re.compile(r".+\.([A-Za-z][A-Za-z0-9]{1,4})")


class FirstRow(Enum):
    HEADER = auto()
    DATA = auto()
    UNCLEAR = auto()


class _Cell(Enum):
    """How a word in the first row compares with its column."""

    SAME_FORM = auto()  # `u000` over `u001`, or `a.png` over `b.png`
    RECURS = auto()
    SENTENCE = auto()
    UNLIKE = auto()
    NAMES_NUMBERS = auto()
    UNTOLD = auto()


def first_row_of(first: Row, below: Sequence[Row]) -> FirstRow:
    below = [row for row in below if len(row) == len(first)]
    below = [row for row in below if list(row) != list(first)] or below  # joined files repeat their header
    if not below:
        return FirstRow.HEADER
    columns = [[row[index].strip() for row in below] for index in range(len(first))]
    if verdict := _as_a_labelled_text([cell.strip() for cell in first], columns):
        return verdict
    words = set()
    for cell, column in zip(first, columns, strict=True):
        if not is_number(cell) and not is_missing(cell):
            words.add(_compared(cell.strip(), [other for other in column if not is_missing(other)]))
            if _Cell.NAMES_NUMBERS in words:
                return FirstRow.HEADER
    numeric = [index for index, cell in enumerate(first) if is_number(cell)]
    is_unlike = _Cell.UNLIKE in words
    if _Cell.SAME_FORM in words:
        return FirstRow.UNCLEAR if is_unlike and not numeric else FirstRow.DATA
    if not numeric:
        is_index_header = not first[0].strip() and all(columns[0])
        is_alike = bool(words & {_Cell.RECURS, _Cell.SENTENCE}) and not is_unlike and not is_index_header
        return FirstRow.UNCLEAR if is_alike else FirstRow.HEADER
    if not all(any(map(is_number, columns[index])) for index in numeric):
        return FirstRow.HEADER
    if words & {_Cell.RECURS, _Cell.SENTENCE} and not is_unlike:
        return FirstRow.DATA
    labels, numbers = [first[index] for index in numeric], [[row[index] for index in numeric] for row in below]
    is_one_integer = len(labels) == 1 and "." not in labels[0]
    is_in_a_row = numeric[-1] - numeric[0] < len(numeric)
    if is_in_a_row and (verdict := _as_an_axis(labels, numbers[:_ROWS_TO_JUDGE_BY])):
        return verdict
    if is_unlike and is_one_integer:
        return FirstRow.HEADER
    return FirstRow.UNCLEAR if words or is_one_integer else FirstRow.DATA


def _as_a_labelled_text(first: Row, columns: list[list[str]]) -> FirstRow | None:
    """A benchmark's row has a text and a class. Its other cells, such as options, may look like anything."""
    is_lone_number = sum(map(is_number, first)) == 1
    classes = [
        index
        for index, cell in enumerate(first)
        if (is_lone_number or not is_number(cell)) and _is_a_class(cell, columns[index])
    ]
    if not classes:
        return None
    others = [
        (cell, [other for other in columns[index] if not is_missing(other)])
        for index, cell in enumerate(first)
        if index not in classes and not is_missing(cell)
    ]
    if not others:
        return FirstRow.DATA if len(classes) == len(first) > 1 and len(columns[0]) >= _FEWEST_FOR_CATEGORIES else None
    has_a_stranger = any(_is_categorical(column) and cell not in column for cell, column in others)
    texts = [(cell, column) for cell, column in others if _are_sentences(column)]
    if any(_is_like_the_sentences(cell, column) for cell, column in texts):
        return FirstRow.UNCLEAR if has_a_stranger else FirstRow.DATA
    # `great,positive` may be data, and `posting,spam` a header.
    is_in_doubt = len(texts) == len(others) and not any(_NAME_OF_TEXTS.fullmatch(cell) for cell, _ in texts)
    return FirstRow.UNCLEAR if is_in_doubt and not any(_is_sentence(cell) for cell, _ in texts) else None


def _is_a_class(cell: str, column: list[str]) -> bool:
    """A survey's box, whose cells repeat its header where it is ticked, has blanks."""
    if not cell or sum(map(bool, column)) < _MOSTLY * len(column):
        return False
    are_letters = all(re.fullmatch("[A-Z]", other) for other in (cell, *column))
    return are_letters or (cell in column and len(set(column)) <= max(len(column) / 2, _FEW_CLASSES))


def _is_like_the_sentences(cell: str, column: list[str]) -> bool:
    return _words(cell) >= _WORDS_BEYOND_A_NAME or (_is_sentence(cell) and len(cell) >= min(map(len, column)))


def _compared(cell: str, column: list[str]) -> _Cell:
    if not column:
        return _Cell.UNTOLD
    if all(map(is_numberlike, column)):
        if not is_numberlike(cell):
            return _Cell.NAMES_NUMBERS
        if not any(map(is_number, column)) or re.fullmatch(r"-?\d+,\d+", cell):
            return _Cell.SAME_FORM
    form, times = Counter(map(_form, column)).most_common(1)[0]
    if form and times >= _MOSTLY * len(column):
        return _Cell.SAME_FORM if _form(cell) == form else _Cell.UNLIKE
    if cell in column:
        return _Cell.RECURS
    if _are_sentences(column):
        return _Cell.SENTENCE if _is_sentence(cell) else _Cell.UNLIKE
    return _Cell.UNLIKE if _is_categorical(column) else _Cell.UNTOLD


def _is_categorical(column: list[str]) -> bool:
    return len(column) >= _FEWEST_FOR_CATEGORIES and min(Counter(column).values()) > 1


def _form(cell: str) -> str | None:
    """What ids or file names of one kind have in common. None for other text."""
    if name := _FILE_NAME.fullmatch(cell):
        return f".{name[1].lower()}"
    if re.fullmatch(r"[0-9a-f-]{16,}", cell):
        return f"{len(cell)} hex digits"
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else None


def _is_sentence(cell: str) -> bool:
    return _words(cell) >= _FEWEST_WORDS


def _are_sentences(column: list[str]) -> bool:
    return 2 * sum(map(_is_sentence, column)) > len(column)


def _words(cell: str) -> int:
    return max(len(cell.split()), len(_UNSPACED.findall(cell)) // _LETTERS_A_WORD)


def _as_an_axis(labels: Row, below: Sequence[Row]) -> FirstRow | None:
    """Years, wavelengths or pandas' 0, 1, 2 can name columns. None if these numbers cannot be such names."""
    if _are_years(labels) and not any(map(_are_years, below)):
        return FirstRow.HEADER
    if not _runs_one_way(labels):
        return None
    if [label.strip() for label in labels] == [str(number) for number in range(len(labels))]:
        return FirstRow.HEADER
    if all(map(_runs_one_way, below)):
        steps = {float(after) - float(before) for before, after in pairwise(labels)}
        return FirstRow.UNCLEAR if steps == {1} or (len(steps) == 1 and len(labels) > 2) else None
    return FirstRow.HEADER if len(labels) >= _FEWEST_ON_AN_AXIS else FirstRow.UNCLEAR


def _are_years(cells: Row) -> bool:
    return all(_YEAR.fullmatch(cell.strip()) for cell in cells)


def _runs_one_way(cells: Row) -> bool:
    pairs = list(pairwise(map(float, cells))) if all(map(is_number, cells)) else []
    return bool(pairs) and (all(a < b for a, b in pairs) or all(a > b for a, b in pairs))
