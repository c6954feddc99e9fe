"""Reads each file's task and split from its path, as in `{split}/{task}_{split}.csv`."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from forcebody_meta.core.split_words import SPLIT_WORD, is_bare_split
from forcebody_meta.data.infer.patterns import outline
from forcebody_meta.storage.paths import suffix
from forcebody_meta.storage.patterns import pattern_regex

from .grouping import grouped

# While paths are compared, these stand for a split, a shard's number, and the parts that name the task.
_SPLIT, _SHARD, _TASK_PARTS = "\1", "\2", "\3\4"
_VARIANT = "{variant}"  # a part that the task determines, as a language does its script
_SHARD_NUMBER = re.compile(r"[-_.]\d+-of-\d+.*$|[-_](0\d{3,4}|(19|20)\d\d)$")
_NUMBERED_NAME = re.compile(r"([^\W\d_]{3,})\d")
# Numbered, these are pieces of one table.
_PIECES = re.compile(
    r".*(part|shard|chunk|file|batch|data|set|table|sheet|page|split|block|output|results?|log|export|sample"
    r"|sub|subj|subject|participant|patient|person|user|animal|mouse|rat|ses|session|run|trial|take|rep|day|week|month)",
    re.I,
)
_ODDS_OF_A_SPLIT = 2.5  # that a word such as `test` in a file's name is its split
_MOST_KINDS = 4  # of data, in the folders below a shared one
_SEPARATORS = "-_. "
_PLAIN_FOLDERS = {"data", "dataset", "datasets", "files", "raw", "tasks"}
# What a pattern cannot spell, partitions, and files that belong to a participant.
_NOT_OF_A_TASK = re.compile(r"[{}|=]|(^|/)sub-[A-Za-z0-9]+[_/]")


@dataclass(frozen=True)
class _Marked:
    path: str
    steps: list[str]  # with marks for its split and its shard's number
    split: str | None

    @cached_property
    def form(self) -> tuple[str, ...]:
        return *(re.sub(f"[^{_SPLIT}{_SHARD}]+", "x", step) for step in self.steps), _extension(self.path)

    @property
    def weight(self) -> float:
        return _ODDS_OF_A_SPLIT if _SPLIT in self.steps[-1] else 1


@dataclass(frozen=True)
class TaskNames:
    template: str
    parts_of: dict[str, tuple[str, ...]]  # by path: the one or two texts that name its task
    split_of: dict[str, str]  # empty if the paths name no splits

    @property
    def task_of(self) -> dict[str, str]:
        return {path: "-".join(parts) for path, parts in self.parts_of.items()}

    @property
    def values(self) -> list[set[str]]:
        return [set(column) for column in zip(*self.parts_of.values(), strict=True)]

    @property
    def subject(self) -> str:
        """What all the paths call the data: their last shared folder, or else the start of their names."""
        *folders, name = self.template.split("/")
        shared = [folder for folder in folders if folder.isprintable() and folder.lower() not in _PLAIN_FOLDERS]
        shared = [folder for folder in shared if _VARIANT not in folder]
        start = re.match(rf"[^\W\d_]{{2,}}(?=.*[{_TASK_PARTS}])", name)
        return shared[-1] if shared else start[0] if start else ""

    def with_folder_as_split(self) -> "TaskNames | None":
        """For paths such as `{group}/{task}.json` that name no split."""
        group, task = _TASK_PARTS[0], _TASK_PARTS[1]
        if self.split_of or task not in self.template or group not in self.template.split("/")[:-1]:
            return None
        return TaskNames(
            self.template.replace(group, _SPLIT).replace(task, group),
            {path: parts[1:] for path, parts in self.parts_of.items()},
            {path: parts[0] for path, parts in self.parts_of.items()},
        )

    def patterns(
        self, members: Sequence[str], names: Sequence[str], split: str, *, is_open: bool, paths: Sequence[str]
    ) -> Iterator[str]:
        """Patterns that read these members' parts rightly, the most general first."""
        values = [sorted(set(column)) for column in zip(*map(self.parts_of.__getitem__, members), strict=True)]
        splits = sorted({self.split_of[path] for path in members if self.split_of})
        split_forms = [f"{{{split}}}", f"{{{split}:{'|'.join(splits)}}}"]
        listed = [own[0] if len(own) == 1 else f"{{{n}:{'|'.join(own)}}}" for n, own in zip(names, values, strict=True)]
        if len(members) == 1:
            yield members[0]
        for split_form in split_forms if is_open else ():
            pattern = self._filled([f"{{{name}}}" for name in names], split_form)
            matches = filter(None, map(pattern_regex(pattern).fullmatch, set(paths) - set(members)))
            if others := sorted({match[names[0]] for match in matches}):
                if len(names) > 1 or len(others) > len(values[0]):
                    continue
                pattern = self._filled([f"{{{names[0]}:!{'|'.join(others)}}}"], split_form)
            if self._reads(pattern, members, names, split):
                yield pattern
        yield from (p for form in split_forms if self._reads(p := self._filled(listed, form), members, names, split))

    def _filled(self, task_forms: Sequence[str], split_form: str) -> str:
        text = self.template.replace(_SHARD, "{shard}")
        for mark, form in (*zip(_TASK_PARTS, task_forms, strict=False), (_SPLIT, split_form)):
            text = text.replace(mark, form, 1).replace(mark, re.sub(r":[^}]*", "", form) if "{" in form else form)
        return text

    def _reads(self, pattern: str, members: Sequence[str], names: Sequence[str], split: str) -> bool:
        for path in members:
            match = pattern_regex(pattern).fullmatch(path)
            meant = dict(zip(names, self.parts_of[path], strict=True)) | {split: self.split_of.get(path)}
            if not match or any(meant.get(name, text) != text for name, text in match.groupdict().items()):
                return False
        return True


def task_names(paths: Sequence[str]) -> list[TaskNames]:
    """For each family of paths that differ by a name, and not just by a number."""
    paths = [path for path in paths if not _NOT_OF_A_TASK.search(path)]
    named, reads_folders = _named_for_splits(paths), len(_words_in(path.rpartition("/")[0] for path in paths)) > 1
    options = {path: list(_markings(path, needs_split=path in named, reads_folders=reads_folders)) for path in paths}
    support = Counter(marked.form for markings in options.values() for marked in markings)
    # A lone unit_test.csv among many files without splits is a task like them.
    chosen = [max(markings, key=lambda own: support[own.form] * own.weight) for markings in options.values()]
    found: list[TaskNames | None] = []
    for family in grouped(chosen, lambda marked: marked.form):
        names = _names(family)
        found += [names] if names else map(_names, _by_top_folder(family))
    return [names for names in found if names]


def _extension(path: str) -> str:
    """That of wsj.train is part of its name."""
    return "" if SPLIT_WORD.search(suffix(path)) else suffix(path)


def _by_top_folder(family: list[_Marked]) -> list[list[_Marked]]:
    """Folders such as questions/ and answers/ hold different things, whose files have the same names."""
    for depth in range(len(family[0].steps) - 1):
        folders = [marked.steps[depth] for marked in family]
        if len(set(folders)) > 1:
            are_kinds = _are_names(folders) and (depth == 0 or len(set(folders)) <= _MOST_KINDS)
            return [[m for m in family if m.steps[depth] == own] for own in dict.fromkeys(folders) if are_kinds]
    return []


def _words_in(steps: Iterable[str]) -> set[str]:
    return {word.lower() for step in steps for word in SPLIT_WORD.findall(step)}


def _named_for_splits(paths: Sequence[str]) -> set[str]:
    """Where most names in a folder have a split's word, and not all the same one, none of those is a task's."""
    found: set[str] = set()
    for beside in grouped(paths, lambda path: path.rpartition("/")[0]):
        named = {path: name for path in beside if SPLIT_WORD.search(name := path.rpartition("/")[2])}
        if 2 * len(named) > len(beside) and len(_words_in(named.values())) > 1:
            found.update(named)
    return found


def _markings(path: str, *, needs_split: bool, reads_folders: bool) -> Iterator[_Marked]:
    """Each way to read a split from the path, the likeliest first."""
    *folders, name = path.removesuffix(_extension(path)).split("/")
    shard = _SHARD_NUMBER.search(name)
    name, ending = (name[: shard.start()], shard[0][0] + _SHARD) if shard else (name, "")
    split = next(filter(is_bare_split, folders), None)
    steps = [*(_SPLIT if folder == split else folder for folder in folders), name + ending]

    def marked(depth: int, word: re.Match[str]) -> _Marked:
        step = steps[depth][: word.start()] + _SPLIT + steps[depth][word.end() :]
        return _Marked(path, [*steps[:depth], step, *steps[depth + 1 :]], word[0])

    words = [word for word in SPLIT_WORD.finditer(name) if split in (None, word[0])]
    words.sort(key=lambda word: word.start() > 0 and word.end() < len(name))
    yield from (marked(len(folders), word) for word in words)
    if reads_folders and not split:
        yield from (marked(depth, word) for depth, step in enumerate(folders) for word in SPLIT_WORD.finditer(step))
    if not words or not (is_bare_split(name) or (needs_split and not split)):
        yield _Marked(path, steps, split)


def _determined(varying: list[str], parts: list[list[str]]) -> str | None:
    """The template of a text that varies together with an earlier part, as `fon.fr` does in fon/fon.fr.json."""
    for mark, part in zip(_TASK_PARTS, parts, strict=False):
        pairs = set(zip(part, varying, strict=True))
        if len(pairs) == len(set(part)) and all(map(str.isprintable, varying)):
            for separator in _SEPARATORS:
                if all(text.startswith(own + separator) for own, text in pairs):
                    return mark + separator + _VARIANT
                if all(text.endswith(separator + own) for own, text in pairs):
                    return _VARIANT + separator + mark
            if _are_names(varying) and len(set(part)) < len(part):
                return _VARIANT
    return None


def _names(family: Sequence[_Marked]) -> TaskNames | None:
    template, parts = list[str](), list[list[str]]()
    for steps in zip(*(marked.steps for marked in family), strict=True):
        start, varying, end = shared_ends(steps)
        is_folder = len(template) < len(family[0].steps) - 1
        if is_folder and varying and start + end and (start + end).isprintable() and _is_cut_short(family, varying):
            start, varying, end = "", list(steps), ""
        if varying and varying not in parts:
            if determined := _determined(varying, parts):
                template.append(start + determined + end)
                continue
            parts.append(varying)
        if len(parts) > len(_TASK_PARTS):
            return None
        template.append(start + (_TASK_PARTS[parts.index(varying)] if varying else "") + end)
    if not parts or not all(map(_are_names, parts)):
        return None
    paths = [marked.path for marked in family]
    return TaskNames(
        "/".join(template) + _extension(paths[0]),
        dict(zip(paths, zip(*parts, strict=True), strict=True)),
        {marked.path: marked.split for marked in family if marked.split},
    )


def _is_cut_short(family: Sequence[_Marked], varying: Sequence[str]) -> bool:
    """A folder such as helpful-base is named as its author names the task, unless its files use the short name."""
    is_repeated = all(value in marked.steps[-1] for marked, value in zip(family, varying, strict=True))
    return _are_names(varying) and not is_repeated and not are_languages(set(varying))


def shared_ends(steps: Sequence[str]) -> tuple[str, list[str], str]:
    """The whole words that all start with, what differs, and those that all end with."""
    if len(set(steps)) == 1:
        return steps[0], [], ""
    start = _whole_words(os.path.commonprefix(steps))
    rests = [step.removeprefix(start) for step in steps]
    end = _whole_words(os.path.commonprefix([rest[::-1] for rest in rests]), _SEPARATORS + _SPLIT)[::-1]
    return start, [rest.removesuffix(end) for rest in rests], end


def _whole_words(text: str, separators: str = _SEPARATORS) -> str:
    return text[: max(map(text.rfind, separators)) + 1]


def _are_names(values: Sequence[str]) -> bool:
    """Numbers and dates are those of subjects or shards, but ETTh1 and fold2 are names."""
    different = set(values)
    is_plain = all(value and value.isprintable() for value in different)
    if is_plain and len(set(map(outline, different))) == 1:
        numbered = [_NUMBERED_NAME.fullmatch(value) for value in different]
        word = numbered[0][1] if len(numbered) > 1 and all(numbered) and numbered[0] else None
        return word is not None and not _PIECES.fullmatch(word) and not SPLIT_WORD.search(word)
    return is_plain and not all(value[0].isdigit() for value in different)


def are_languages(values: set[str]) -> bool:
    """Nearly any three letters are some language's code. They count with a script, or as several of ISO 639-2."""
    from iso639 import is_language

    def is_code(value: str) -> bool:
        if len(values) > 3 and re.fullmatch("[a-z]{3}", value):
            return is_language(value, ("pt2b", "pt2t"))
        code = re.fullmatch(r"([a-z]{2})([-_][A-Za-z]{2,4})?|([a-z]{3})_[A-Z][a-z]{3}", value)
        return is_language(code[1] or code[3]) if code else is_language(value.capitalize(), "name") and len(value) > 4

    known = list(filter(is_code, values))
    spelt_out = sum(len(value) > 4 and value.isalpha() for value in known)  # many names have other spellings
    return 10 * len(known) >= 9 * len(values) or (spelt_out > 2 and 2 * spelt_out >= len(values))
