"""The pattern behind a list of paths, such as `{split}/{label}/take{take:d}.wav`."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from forcebody_meta.core.split_words import SPLIT_WORD
from forcebody_meta.core.text import claim, identifier
from forcebody_meta.formats.registry import is_archive
from forcebody_meta.storage.paths import matching, suffix
from forcebody_meta.storage.patterns import PART, as_glob, pattern_regex

from .class_folders import class_level
from .part_names import MEANINGS, PLACEHOLDERS, meaning, name_by_values

_KEYED = re.compile(r"(?<![^/_])([a-z]+-)[A-Za-z0-9]+(?=[/_])|([^/=]+=)[^/]*")  # run-01_, as in BIDS; year=2024
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_NUMBER = re.compile(_UUID.pattern + r"|(?<![A-Za-z])[0-9a-f]{16,}|\d+")
_PREFIX = re.compile(r"([A-Za-z]+)(-|=|(?=\d))")
_MOST_PARTS = 8
_FEW_GLOBS = 4

Keys = Mapping[str, Collection[str]]  # the values of other tables' keys, by the name that a column would need


def split_in(path: str) -> str | None:
    """`test` for manifest_test.csv or test/data.csv."""
    folder, _, name = path.rpartition("/")
    found = SPLIT_WORD.search(name) or SPLIT_WORD.search(folder)
    return found[0] if found else None


def is_split_name(name: str) -> bool:
    """Such as train, val2017 or test-ood, but not the path train/1.jpg."""
    return bool(SPLIT_WORD.match(name)) and len(name) <= 24 and "/" not in name


def outline(path: str) -> str:
    """Equal for paths that differ only in numbers, in splits, and in what follows a key."""
    return _NUMBER.sub("0", _KEYED.sub(lambda keyed: keyed[1] or keyed[2], SPLIT_WORD.sub("train", path)))


@dataclass
class Pattern:
    text: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)  # each one's value in each path

    @property
    def glob(self) -> str:
        return as_glob(self.text, glob.escape)

    def repeating(self) -> list[str]:
        """The parts that several files share, and which so say something about them."""
        return [name for name, values in self.parts.items() if len(set(values)) < len(values)]


def propose(members: Sequence[str], keys: Keys | None = None, are_labelled: bool = False) -> Pattern | None:
    """None if they have no one pattern. With `are_labelled`, folders with plain names are classes."""
    is_mixed = len(set(map(suffix, members))) > 1  # as with .jpg and .JPG. The name then keeps its extension
    ending = "" if is_mixed else suffix(members[0])
    steps = [path.removesuffix(ending).split("/") for path in members]
    if len({len(own) for own in steps}) > 1 or any("{" in path or "}" in path for path in members):
        return None
    *folders, stems = map(list, zip(*steps, strict=True))
    for is_fine in (False,) if is_mixed else (True, False):
        builder = _Builder(keys or {}, are_labelled)
        texts = [*map(builder.folder, folders), builder.stem(stems) if is_fine else builder.whole(stems, "name")]
        pattern = Pattern("/".join(texts) + ending, builder.parts)
        if is_fine and are_labelled and "label" in pattern.parts and _has_nameless_parts(texts[-1]):
            continue  # the folders give the classes, and a whole name is better than pieces that mean nothing
        if len(pattern.parts) <= _MOST_PARTS and all(map(pattern_regex(pattern.text).fullmatch, members)):
            return with_one_class(pattern, builder.unnamed_folders) if are_labelled else pattern
    return None


def with_one_class(pattern: Pattern, rivals: Sequence[str]) -> Pattern:
    """Of the parts that were each taken for the class, at most one stays so. The others are just folders."""
    if len(rivals) < 2:
        return pattern
    chosen, taken = class_level([pattern.parts[name] for name in rivals]), set(pattern.parts) - set(rivals)
    names = {name: claim("label" if at == chosen else "folder", taken) for at, name in enumerate(rivals)}
    text = PART.sub(lambda part: f"{{{names.get(part[1], part[1])}{part[2] or ''}}}", pattern.text)
    return Pattern(text, {names.get(name, name): values for name, values in pattern.parts.items()})


def _has_nameless_parts(text: str) -> bool:
    return any(PLACEHOLDERS.fullmatch(part[1]) for part in PART.finditer(text))


def stretched(members: Sequence[str], keys: Keys) -> Pattern | None:
    """That of the plainest names, if it fits all. A part then takes in an optional piece, such as `run-1`."""
    plainest = min(map(outline, members), key=len)
    pattern = propose([path for path in members if outline(path) == plainest], keys)
    found = [pattern_regex(pattern.text).fullmatch(path) for path in members] if pattern else []
    if not pattern or not all(found):
        return None
    return Pattern(pattern.text, {name: [match[name] for match in found if match] for name in pattern.parts})


def is_exact(pattern: Pattern, members: Sequence[str], paths: Sequence[str]) -> bool:
    return sum(1 for _ in filter(pattern_regex(pattern.text).fullmatch, paths)) == len(members)


def globs_for(members: Sequence[str], paths: Iterable[str], allowed: Iterable[str] = ()) -> list[str]:
    """Few and plain patterns that match the members and, of the other paths, at most the allowed ones.

    At worst, they are the members' names.
    """
    if len(members) > 1:
        wanted = {*members, *allowed}
        others = [path for path in paths if path not in wanted]
        exact = (patterns for own in _candidate_globs(members) if not matching(patterns := _unique(own), others))
        found = next(exact, None) or list(map(glob.escape, members))
        deep = (patterns for patterns in _deep_globs(members) if len(patterns) < len(found))
        return next((own for own in deep if not matching(own, others)), found) if len(found) > _FEW_GLOBS else found
    return list(map(glob.escape, members))


def _unique(patterns: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(patterns))


def _deep_globs(members: Sequence[str]) -> Iterator[list[str]]:
    """At any depth below the folder that they share."""
    top = os.path.commonprefix(list(members)).rpartition("/")[0]
    if any(is_archive(step) for path in members for step in path.split("/")[:-1]):
        return
    start = f"{glob.escape(top)}/" if top else ""
    endings = _unique(map(suffix, members))
    if all(endings) and len(endings) <= _FEW_GLOBS:
        yield [f"{start}**/*{ending}" for ending in endings]
    if top:
        yield [f"{start}**"]
    if all(endings):
        yield [f"{start}**/*{ending}" for ending in endings]
    yield _unique(f"{glob.escape(path.partition('/')[0])}/**" if "/" in path else glob.escape(path) for path in members)


def _candidate_globs(members: Sequence[str]) -> Iterator[Iterable[str]]:
    """From the plainest to the most particular."""

    def grouped(place: Callable[[str], object]) -> list[list[str]]:
        groups = defaultdict(list)
        for path in members:
            groups[place(path), suffix(path)].append(path)
        return list(groups.values())

    by_depth = grouped(lambda path: path.count("/"))
    yield map(_plain_glob, by_depth)
    yield (pattern.glob if (pattern := propose(group)) else _plain_glob(group) for group in by_depth)
    yield map(_plain_glob, grouped(lambda path: (path[: path.find("/") + 1], path.count("/"))))
    yield map(_plain_glob, grouped(lambda path: path.rpartition("/")[0]))


def _plain_glob(members: Sequence[str]) -> str:
    one_a_folder = {path.rpartition("/")[0]: path for path in members}.values()
    *folders, _ = zip(*(path.split("/") for path in one_a_folder), strict=True)
    steps = [glob.escape(names[0]) if len(set(names)) == 1 else _any_of(names) for names in folders]
    return "/".join([*steps, "*" + suffix(members[0])])


def _any_of(names: Sequence[str]) -> str:
    """An archive is looked into only where the pattern has its extension."""
    return "*" + (suffix(names[0]) if is_archive(names[0]) else "")


class _Builder:
    def __init__(self, keys: Keys, are_labelled: bool) -> None:
        self.keys, self.are_labelled = keys, are_labelled
        self.parts: dict[str, list[str]] = {}
        self.unnamed_folders: list[str] = []  # those of the parts that no word explains

    def whole(self, values: list[str], name: str) -> str:
        return self._known(values) or self._part(values, name)

    def folder(self, values: list[str]) -> str:
        if known := self._known(values):
            return known
        if is_archive(values[0]):
            ending = suffix(values[0])
            return self.whole([value.removesuffix(ending) for value in values], "archive") + ending
        prefix = self._prefix(values)
        if prefix and prefix[2] == "=":
            return prefix[0] + self._part([value.removeprefix(prefix[0]) for value in values], prefix[1])
        text = self._part(values, meaning(prefix[1]) if prefix else "label" if self.are_labelled else "folder")
        self.unnamed_folders += [] if prefix else list(self.parts)[-1:]
        return text

    def stem(self, values: list[str], separators: str = "_-", before: str = "", is_last: bool = True) -> str:
        """`before` is the constant word that precedes it, if there is one."""
        if known := self._known(values):
            return known
        if all(map(_UUID.fullmatch, values)):
            return self._part(values, "name")
        prefix = self._prefix(values)
        is_one_word = all(re.fullmatch(r"[^\W_]+", value.removeprefix(prefix[0])) for value in values) if prefix else 0
        if prefix and is_one_word and len(prefix[1]) > 2:
            return prefix[0] + self._part([value.removeprefix(prefix[0]) for value in values], meaning(prefix[1]))
        for separator in separators:
            words = [value.split(separator) for value in values]
            if len(set(map(len, words))) == 1 and len(words[0]) > 1 and all(map(all, words)):
                texts: list[str] = []
                for number, column in enumerate(zip(*words, strict=True), 1):
                    word = texts[-1] if texts and texts[-1].isalpha() and len(texts[-1]) > 2 else ""
                    ends = is_last and number == len(words[0])
                    texts.append(self.stem(list(column), separators.partition(separator)[2], word, ends))
                return separator.join(texts)
        if prefix and is_one_word and prefix[1].lower() in MEANINGS:
            return self._part(values, meaning(prefix[1]))
        if before and all(map(str.isdecimal, values)):
            return self._part(values, meaning(before))
        is_unique = len(set(values)) == len(values)
        return self._part(values, "name" if is_unique else name_by_values(values, is_last=is_last))

    def _known(self, values: list[str]) -> str | None:
        """A constant, a part that has stood before, a split, or the key of a table."""
        different = set(values)
        if len(different) == 1:
            return values[0]
        if earlier := next((name for name, own in self.parts.items() if own == values), None):
            return f"{{{earlier}}}"
        if "split" not in self.parts and len(different) <= 12 and all(map(_is_just_a_split, different)):
            return self._part(values, "split")
        key = next((name for name, known in self.keys.items() if all(value in known for value in different)), None)
        return key and self._part(values, key)

    def _prefix(self, values: list[str]) -> re.Match[str] | None:
        first = _PREFIX.match(values[0])
        is_shared = first and all((own := _PREFIX.match(v)) and own[0] == first[0] and v != own[0] for v in values)
        return first if is_shared else None

    def _part(self, values: list[str], name: str) -> str:
        name = claim(identifier(name), set(self.parts))
        self.parts[name] = values
        is_number = all(value.isascii() and value.isdecimal() and len(value) < 16 for value in values)
        keeps_apart = is_number and len(set(map(int, values))) == len(set(values))
        return f"{{{name}:d}}" if keeps_apart else f"{{{name}}}"


def _is_just_a_split(text: str) -> bool:
    """Not train_001 or train-00000-of-00002, which have a number of their own."""
    return is_split_name(text) and not re.search(r"[-_.]\d", text)
