"""The options of a multiple-choice item, from any of the forms in which benchmarks store them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

_LONGEST_LITERAL = 20_000
_KEY_NAMES = ("label", "labels", "key", "letter", "id")
_TEXT_NAMES = ("text", "texts", "choices", "content", "value", "option", "answer")
_LINE_MARK = re.compile(r"^[ \t]*[(（\[]?([A-Za-z]) ?[)）\].．、:：][ \t]*", re.M)
_INLINE_MARK = re.compile(r"(?:^|(?<=\s))\(?([A-Za-z]) ?[).:]\s*")
_BRACKETED_MARK = re.compile(r"[(（]([A-Z])[)）]\s*")
_DASHED = re.compile(r"^(?:Options|Choices):\n((?:- .*\n?)+)\Z", re.M)
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\"")


class Options(NamedTuple):
    texts: tuple[str, ...] = ()  # empty for a blank one
    keys: tuple[str, ...] = ()  # what the item itself calls them, if anything
    marked: tuple[int, ...] | None = None  # the right ones, where the options carry scores


def as_text(value: Any) -> str:
    """Empty for a missing value. A whole number reads the same as an integer and as a float."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, list | tuple | dict):
        return " ".join(filter(None, map(as_text, value.values() if isinstance(value, dict) else value)))
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def options_in_cells(cells: Sequence[Any]) -> Options:
    """From a cell for each option, or from one cell with all of them."""
    if len(cells) > 1:
        return Options(tuple(map(as_text, cells)))
    value = literal(cells[0]) if isinstance(cells[0], str) else cells[0]
    if isinstance(value, str):
        by_line, inline = _lettered(value, _LINE_MARK), _lettered(value, _INLINE_MARK)
        return by_line if len(by_line.texts) > 1 else inline
    if isinstance(value, dict):
        return _of_mapping(value)
    return _of_list(value) if isinstance(value, list | tuple) else Options()


def options_in_question(question: str) -> Options:
    """Lettered lines, `(A) … (B) …` on the last line, or dashes under `Options:`."""
    if dashed := _DASHED.search(question):
        return Options(tuple(line[2:].strip() for line in dashed[1].split("\n") if line))
    by_line = _lettered(question, _LINE_MARK)
    if len(by_line.texts) > 1:
        # What follows the last option's line, such as `Answer:`, is no part of it.
        return by_line._replace(texts=(*by_line.texts[:-1], by_line.texts[-1].partition("\n")[0].strip()))
    inline = _lettered(question, _BRACKETED_MARK)
    return inline if len(inline.texts) > 1 else by_line


def literal(text: str) -> Any:
    """The list or mapping that a cell spells in JSON, or as Python or NumPy prints it. Else the text itself."""
    if text[:1] + text[-1:] not in ("[]", "{}") or len(text) > _LONGEST_LITERAL:
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    # NumPy prints no commas, and Python would join the neighbouring texts.
    lacks_commas = text[0] == "[" and not _QUOTED.sub("", text[1:-1]).strip()
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            return ast.literal_eval(f"[{','.join(_QUOTED.findall(text))}]" if lacks_commas else text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _lettered(text: str, mark: re.Pattern[str]) -> Options:
    """The last run of marks that goes A, B, C: earlier ones belong to worked examples or to the passage."""
    run: list[re.Match[str]] = []
    longest: list[re.Match[str]] = []
    for match in mark.finditer(text):
        if match[1] in "Aa":
            run = [match]
        elif run and ord(match[1]) == ord(run[-1][1]) + 1:
            run.append(match)
        if len(run) > 1 or len(longest) < 2:
            longest = run
    ends = [*(match.start() for match in longest[1:]), len(text)]
    texts = (text[match.end() : end].strip().removesuffix(" ,") for match, end in zip(longest, ends, strict=False))
    return Options(tuple(texts), tuple(match[1] for match in longest))


def _of_list(items: Sequence[Any]) -> Options:
    if items and all(isinstance(item, dict) for item in items):
        return _of_mapping({name: [item.get(name) for item in items] for name in items[0]})
    if items and all(isinstance(item, tuple) and len(item) == 2 for item in items):  # an Arrow map
        return _of_mapping(dict(items))
    texts = tuple(map(as_text, items))
    marks = [_LINE_MARK.match(text) for text in texts]
    if texts and all(mark and mark[1].upper() == letter for mark, letter in zip(marks, ascii_uppercase, strict=False)):
        return Options(tuple(text[mark.end() :] if mark else text for text, mark in zip(texts, marks, strict=True)))
    return Options(texts)


def _of_mapping(mapping: dict[Any, Any]) -> Options:
    lists = {name: value for name, value in mapping.items() if isinstance(value, list)}
    if lists:
        texts = next((lists[name] for name in _TEXT_NAMES if name in lists), [])
        keys = next((lists[name] for name in _KEY_NAMES if len(lists.get(name, ())) == len(texts) > 0), [])
        if _are_scores(keys) and sorted(keys) != list(range(len(keys))):
            return Options(tuple(map(as_text, texts)), (), _marked(keys))
        return Options(tuple(map(as_text, texts)), tuple(map(as_text, keys)))
    present = {str(key): value for key, value in mapping.items() if value is not None}
    are_keys_letters = all(len(key) == 1 for key in present)
    if _are_scores(list(present.values())) and not are_keys_letters:
        return Options(tuple(key.strip() for key in present), (), _marked(list(present.values())))
    return Options(tuple(map(as_text, present.values())), tuple(present))


def _are_scores(values: Sequence[Any]) -> bool:
    return bool(values) and all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)


def _marked(scores: Sequence[float]) -> tuple[int, ...]:
    return tuple(place for place, score in enumerate(scores) if score == max(scores) > 0)
