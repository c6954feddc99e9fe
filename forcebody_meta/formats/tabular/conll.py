"""CoNLL and CoNLL-U: a line for each token, and a blank line after each sentence. A sentence is a record."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import claim, counted

from .arrow_types import not_supported
from .grid import Batch, Grid
from .lines import line_blocks

_UNIVERSAL = ("ids", "tokens", "lemmas", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_SHARED_TASK_2003 = ("tokens", "pos_tags", "chunk_tags", "ner_tags")
_TOKEN_ID = re.compile(r"\d+([-.]\d+)?")  # a word, a multiword token such as 1-2, or an empty node such as 8.1
_SPAN_TAG = re.compile(r"O|[BIESLUM]-\S+|[BI]")
_CHUNK_TAG = re.compile(r"[BI]-(NP|VP)")
_COMMENT = re.compile(r"# [^\t]*\w ?=|# id \S+\t|# \S+ \S+ \S+ \S+ \S|# ?new(doc|par)$|#(begin|end) document")
_STATED_COLUMNS = "global.columns"  # of CoNLL-U Plus
_WORD_CLASSES = {"NOUN", "VERB", "ADJ", "ADP", "DET", "PRON", "PUNCT", "NN", "NNS", "NNP", "VBD", "VBZ", "JJ", "DT"}
_FEWEST_WORD_CLASSES = 3
_FEWEST_NUMBERED_COLUMNS = 3
_NEW_DOCUMENT = "-DOCSTART-"
_BATCH_SENTENCES = 2000
_FEWEST_SENTENCES = 2  # from which to recognise a .txt file


class _Sentence(NamedTuple):
    line: int
    document: int  # how many have started so far
    comments: list[str]
    rows: list[list[str]]


def batches(file: BinaryIO, grid: Grid, reading: Reading) -> Iterator[Batch]:
    grid.states_types = True
    grid.quirks.append("it has a line for each token")
    sentences = _sentences(chain.from_iterable(line_blocks(file, grid, reading)), grid.path)
    names = list(reading.names)
    while some := list(islice(sentences, _BATCH_SENTENCES)):
        names = names or _stated_names(some[0]) or _names([row for sentence in some for row in sentence.rows])
        for sentence in some:
            _require_width(sentence, len(names), grid.path)
        columns = _about_sentences(some, set(names))
        for at, name in enumerate(names):
            columns[name] = pa.array([[row[at] for row in sentence.rows] for sentence in some], pa.list_(pa.string()))
        grid.names = list(dict.fromkeys([*grid.names, *columns]))
        yield Batch(columns, np.array([sentence.line for sentence in some]))


def looks_like_it(lines: Sequence[str]) -> bool:
    """For the first lines of a file whose extension does not say."""
    try:
        sentences = list(_sentences(lines, ""))
    except Unreadable:
        return False
    rows = [row for sentence in sentences for row in sentence.rows]
    if len(sentences) < _FEWEST_SENTENCES or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    return _is_universal(rows) or any(map(_are_span_tags, zip(*rows, strict=True))) or _are_word_classes(rows)


def _are_word_classes(rows: Sequence[list[str]]) -> bool:
    tags = [row[-1] for row in rows]
    return len(rows[0]) == 2 and len(_WORD_CLASSES.intersection(tags)) >= _FEWEST_WORD_CLASSES


def _sentences(lines: Iterable[str], path: str) -> Iterator[_Sentence]:
    document, start, comments, rows = 0, 0, list[str](), list[list[str]]()
    for number, line in enumerate(chain(lines, [""]), 1):
        is_marker = line.startswith(_NEW_DOCUMENT)
        if is_marker or not line.strip():
            if rows:
                yield _with_bare_comments(_Sentence(start, document, comments, rows))
                comments, rows = [], []
            document += is_marker
        elif not rows and _is_comment(line, path):
            comments.append(line[1:].strip())
        else:
            start = start if rows else number
            rows.append(line.rstrip("\t ").split("\t") if "\t" in line else re.split(" +", line.strip(" ")))


def _with_bare_comments(sentence: _Sentence) -> _Sentence:
    """Above tokens that are numbered from 1, any line that starts with `#` is a comment."""
    count = sum(1 for _ in takewhile(lambda row: row[0].startswith("#"), sentence.rows))
    above, rows = sentence.rows[:count], sentence.rows[count:]
    if not above or not rows or rows[0][0] != "1" or not all(_TOKEN_ID.fullmatch(row[0]) for row in rows):
        return sentence
    if len(rows[0]) < _FEWEST_NUMBERED_COLUMNS or (len(rows) == 1 and len(above[0]) == len(rows[0])):
        return sentence  # it may be the words "# 1"
    comments = [*sentence.comments, *("\t".join(row)[1:].strip() for row in above)]
    return _Sentence(sentence.line + count, sentence.document, comments, rows)


def _is_comment(line: str, path: str) -> bool:
    """Outside CoNLL-U a sentence may start with the token `#`, or with a hashtag."""
    return line.startswith("#") and (".conllu" in path.lower() or bool(_COMMENT.match(line)))


def _require_width(sentence: _Sentence, width: int, path: str) -> None:
    for line, row in enumerate(sentence.rows, sentence.line):
        if len(row) != width:
            if re.fullmatch(r"<.*>", " ".join(row)):
                message = f"Line {line:,} is markup, which is not supported between tokens."
                raise not_supported(path, message, "Remove such lines.")
            if len(sentence.rows) > 1 and {len(other) for other in sentence.rows} == {len(row)}:
                message = f"The sentence at line {line:,} has {len(row)} columns, and others have {width}."
                fix = "Columns that vary by sentence are not supported. Give all sentences the same."
                raise not_supported(path, message, fix)
            message = f"The token has {counted(len(row), 'column')}, and the others {width}."
            raise Unreadable(Finding("ragged-row", message, path, line))


def _is_universal(rows: Sequence[list[str]]) -> bool:
    return len(rows[0]) == len(_UNIVERSAL) and all(_TOKEN_ID.fullmatch(row[0]) for row in rows)


def _are_span_tags(values: Sequence[str]) -> bool:
    return all(map(_SPAN_TAG.fullmatch, values))


def _stated_names(first: _Sentence) -> list[str]:
    usual, taken = {"id": "ids", "form": "tokens", "lemma": "lemmas"}, set[str]()
    stated = (_take_value(list(first.comments), _STATED_COLUMNS) or "").lower().split()
    return [claim(usual.get(name, name.replace(":", "_")), taken) for name in stated]


def _names(rows: list[list[str]]) -> list[str]:
    """By the number of columns, and by the look of the first ones only, so that all splits get the same names."""
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    rows = [row for row in rows if len(row) == width]
    if _is_universal(rows):
        has_projective_heads = all(row[8:9] and row[8].isdecimal() for row in rows)  # as in CoNLL-X
        return [*_UNIVERSAL[:8], "phead", "pdeprel"] if has_projective_heads else list(_UNIVERSAL)
    columns = list(zip(*rows, strict=True))
    is_numbered = len(columns) > 2 and all(map(_TOKEN_ID.fullmatch, columns[0]))
    if len(columns) == len(_SHARED_TASK_2003) and any(map(_CHUNK_TAG.fullmatch, columns[2])):
        return list(_SHARED_TASK_2003)
    if len(columns) == 2 and _are_span_tags(columns[0]):
        return ["tags", "tokens"]
    names = ["ids", "tokens"] if is_numbered else ["tokens"]
    taken = set(names)
    return names + [claim("tags", taken) for _ in columns[len(names) :]]


def _about_sentences(sentences: Sequence[_Sentence], taken: set[str]) -> dict[str, pa.Array]:
    """`sent_id` and `text` get columns, and the other comments stay together."""
    columns: dict[str, pa.Array] = {}
    if sentences[-1].document:
        columns["document"] = pa.array([sentence.document for sentence in sentences], pa.int64())
    others = [list(sentence.comments) for sentence in sentences]
    for key in (key for key in ("sent_id", "text") if key not in taken):
        values = [_take_value(comments, key) for comments in others]
        if any(value is not None for value in values):
            columns[key] = pa.array(values, pa.string())
    if any(others):
        columns["comments"] = pa.array([comments or None for comments in others], pa.list_(pa.string()))
    return columns


def _take_value(comments: list[str], key: str) -> str | None:
    for comment in comments:
        name, sign, value = comment.partition("=")
        if sign and name.strip() == key:
            comments.remove(comment)
            return value.strip()
    return None
