"""Patterns for paths that differ in their number of words or folders, such as `{name}[_level{level:d}]?.npz`."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from forcebody_meta.core.text import claim, identifier
from forcebody_meta.storage.paths import stem, suffix
from forcebody_meta.storage.patterns import pattern_regex

from .part_names import meaning
from .patterns import Keys, Pattern, propose

_WORD = re.compile(r"([^\W\d_]*)([0-9]{0,15})")
_NO_FOLDER = "\x7f"
_FEWEST = 3  # names that have an optional word
_LEAST_SHARE = 1 / 3
_MOST_PIECES = 5


def propose_any(members: Sequence[str], keys: Keys, are_labelled: bool) -> Pattern | None:
    """Like `propose`, with optional pieces. At worst, one part takes all that differs."""
    if any(re.search(r"[{}]|\]\?", path) for path in members):
        return None
    pattern = propose(members, keys, are_labelled) or _with_optional_folder(members, keys, are_labelled)
    if pattern is None:
        top, endings = os.path.commonprefix(list(members)).rpartition("/"), set(map(suffix, members))
        return _parsed(f"{top[0]}{top[1]}{{name:**}}{endings.pop() if len(endings) == 1 else ''}", members)
    place, slash, name = pattern.text.rpartition("/")
    start, ending = place + slash + name[: name.find("{name}")], suffix(members[0])
    is_whole = name.removeprefix("]?") == f"{{name}}{ending}" and not (are_labelled and "label" in pattern.parts)
    if is_whole and (finer := _by_words(list(map(stem, members)), pattern)):
        return _parsed(start + finer + ending, members) or pattern
    return pattern


def _parsed(text: str, members: Sequence[str]) -> Pattern | None:
    regex = pattern_regex(text)
    matches = list(filter(None, map(regex.fullmatch, members)))
    parts = {name: [match[name] or "" for match in matches] for name in regex.groupindex}
    return Pattern(text, parts) if len(matches) == len(members) else None


def _with_optional_folder(members: Sequence[str], keys: Keys, are_labelled: bool) -> Pattern | None:
    """Such as the class in train/cat/1.png, which test/1.png lacks."""
    depths = sorted({path.count("/") for path in members})
    if len(depths) != 2 or depths[1] - depths[0] != 1:
        return None
    found: list[Pattern] = []
    for at in reversed(range(depths[1])):
        steps = [path.split("/") for path in members]
        even = ["/".join(own if len(own) > depths[1] else [*own[:at], _NO_FOLDER, *own[at:]]) for own in steps]
        if pattern := propose(even, keys, are_labelled):
            texts = pattern.text.split("/")
            text = "".join(f"[{step}/]?" if n == at else f"{step}/" for n, step in enumerate(texts[:-1])) + texts[-1]
            found += filter(None, [_parsed(text, members)])
    return min(found, key=lambda own: ("split" not in own.parts, len(own.parts)), default=None)


def _by_words(stems: list[str], whole: Pattern) -> str | None:
    """Takes the words that recur off both ends. What is left is `name`."""
    separator = max("_-", key=lambda mark: sum(mark in own for own in stems))
    names, taken = [own.split(separator) for own in stems], set(whole.parts)
    start, end = "", ""
    # Where all have equally many words, one that some lack is no optional piece: the others have another in its place.
    fewest = len(names) if len(set(map(len, names))) == 1 else max(_FEWEST, _LEAST_SHARE * len(names))
    for _ in range(_MOST_PIECES):
        if (piece := _take_word(names, 0, taken, len(names))) is None:
            break
        start += piece[0] + separator
    for _ in range(_MOST_PIECES):
        if (piece := _take_word(names, -1, taken, fewest)) is None:
            break
        end = (f"[{separator}{piece[0]}]?" if piece[1] else separator + piece[0]) + end
    return f"{start}{{name}}{end}" if "{" in start + end else None


def _take_word(names: list[list[str]], at: int, taken: set[str], fewest: float) -> tuple[str, bool] | None:
    """The pattern of the commonest word at that end, and whether some names lack it. It leaves those that have it."""

    def form(words: list[str]) -> tuple[str, bool] | None:
        word = _WORD.fullmatch(words[at]) if len(words) > 1 and words[at] else None
        return (word[1], bool(word[2])) if word else None

    forms = Counter(filter(None, map(form, names)))
    (letters, is_numbered), count = forms.most_common(1)[0] if forms else (("", False), 0)
    if count < fewest or (not letters and count < len(names)):  # a bare number that some lack could be anything
        return None
    words = [own.pop(at) for own in names if form(own) == (letters, is_numbered)]
    is_optional = count < len(names)
    if len(set(words)) == 1 and not is_optional:
        return words[0], False
    if not is_numbered:
        return f"{{{claim('variant', taken)}:{letters}}}", is_optional
    name = claim(identifier(meaning(letters) if letters else "number"), taken)
    keeps_apart = len({int(word.removeprefix(letters)) for word in words}) == len(set(words))
    if name != letters.lower() and letters and not is_optional:  # s01 is a subject's name, where level1 is a number
        return f"{{{name}}}", False
    return f"{letters}{{{name}{':d' if keeps_apart or is_optional else ''}}}", is_optional
