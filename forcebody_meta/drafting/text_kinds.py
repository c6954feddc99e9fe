"""What a file of plain text holds, by its first lines: tagged tokens, prose, or neither."""

import re
from collections import Counter
from collections.abc import Collection
from statistics import median

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.formats.registry import PACKINGS, as_table, format_of, is_code, recording_format
from forcebody_meta.formats.tabular import conll
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.headers import is_number
from forcebody_meta.formats.tabular.lines import line_blocks
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import suffix

TOKENS, LINES, SPACED, TRANSCRIPTS = "conll", "lines", "spaced", "transcripts"  # as `format`
_FIRST_LINES = 400
_WORD = re.compile(r"[^\W\d_]+")
_EXPONENT = re.compile(r"\d[eE][-+]?\d")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")  # Thai to Chinese
_FEWEST_WORDS = 3
_OF_LINES = (".txt", ".text", ".tokens", ".raw", ".train", ".dev", ".valid", ".test")


def extension(path: str) -> str:
    """In lower case, and without that of a packing."""
    ending = suffix(path).lower()
    return ending.rpartition(".")[0] if ending.rpartition(".")[2] in PACKINGS else ending


def first_lines(store: Store, path: str) -> list[str]:
    """Empty for a file that is no text."""
    try:
        with store.open(path) as file:
            lines = next(line_blocks(file, Grid(path), Reading()), [])[:_FIRST_LINES]
    except Unreadable:
        return []
    return [] if any("\0" in line for line in lines) else lines


def is_prose(lines: list[str]) -> bool:
    """Lists of ids, paths or class names have a word or two on each line, and tables mostly numbers."""

    def words(line: str) -> int:
        pieces = line.split()
        worded = sum(bool(_WORD.search(piece)) and not _EXPONENT.search(piece) for piece in pieces)
        return (worded if 2 * worded > len(pieces) else 0) + len(_UNSPACED.findall(line)) // 2

    counts = [words(line) for line in lines if line.strip()]
    return bool(counts) and median(counts) >= _FEWEST_WORDS


def is_named_for_a_split(path: str) -> bool:
    """Such as wiki.train.tokens or eng.testa."""
    return bool(split_in(path.rpartition("/")[2]))


def has_tagged_tokens(store: Store, path: str) -> bool:
    """CoNLL data is as often in .txt or .tsv as under its own extensions."""
    is_unknown = format_of(path) is None and not is_code(path) and is_named_for_a_split(path)
    has_tabs = as_table(path).delimiter == "\t"
    return (is_unknown or has_tabs or extension(path) == ".txt") and conll.looks_like_it(first_lines(store, path))


def has_transcripts(store: Store, path: str, recordings: Collection[str]) -> bool:
    """Most lines start with another recording's name, and then a space. Tabs and bars make an ordinary table."""
    if not recordings or (extension(path) != ".txt" and path.rpartition("/")[2] != "text"):
        return False
    lines = [line for line in first_lines(store, path) if line.strip()]
    parted = (line.partition(" ") for line in lines if "\t" not in line)
    named = {name for name, _, text in parted if name in recordings and _WORD.search(text)}
    return 2 * len(named) > len(lines)


def are_rows_of_numbers(lines: list[str]) -> bool:
    """Equally many in each, with spaces between them."""
    rows = [line.split() for line in lines if line.strip()]
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(is_number(cell) for row in rows for cell in row)


def are_tabbed(lines: list[str]) -> bool:
    """Equally many tabs in each."""
    counts = [line.count("\t") for line in lines if line.strip()]
    return len(counts) > 1 and len(set(counts)) == 1 and counts[0] > 0


def are_delimited(lines: list[str]) -> bool:
    """Equally many tabs, commas or semicolons in most lines. Prose has a space after its commas."""
    body = [line for line in lines[1:] if line.strip()]
    counts = (Counter(len(re.findall(mark, line)) for line in body) for mark in (r"(?<!^)\t", ",(?! )", ";(?! |$)"))
    return len(body) > 1 and any(marks and 2 * alike > len(body) for own in counts for marks, alike in own.items())


def are_files_with_labels(lines: list[str]) -> bool:
    """Each has a recording's path, and then equally many words with spaces between them."""
    rows = [line.split() for line in lines if line.strip()]
    is_even = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    return (
        is_even and not any(re.search("[,;|\t]", line) for line in lines) and all(recording_format(r[0]) for r in rows)
    )


def has_a_splits_lines(store: Store, path: str) -> bool:
    """Any other file of prose may be a note, or one document of many. The layouts decide on those."""
    return extension(path) in _OF_LINES and is_named_for_a_split(path) and is_prose(first_lines(store, path))
