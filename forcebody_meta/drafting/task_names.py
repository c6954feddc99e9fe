"""Reads each file's task and split from its path, as in `{split}/{task}_{split}.csv`."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from forcebody_meta.core.vocabulary import SPLIT_WORDS
from forcebody_meta.data.infer.patterns import outline
from forcebody_meta.storage.paths import suffix
from forcebody_meta.storage.patterns import pattern_regex

from .grouping import grouped

# While paths are compared, these stand for a split, a shard's number, and the parts that name the task.
_SPLIT, _SHARD, _TASK_PARTS = "\1", "\2", "\3\4"
_WORD = "|".join(sorted(SPLIT_WORDS, key=len, reverse=True))
_SPLIT_WORD = re.compile(rf"(?:{_WORD})", re.I)
_SPLIT_AT_AN_END = re.compile(rf"(?<![^-_.])(?:{_WORD})$|^(?:{_WORD})(?=[-_.])", re.I)
_SHARD_NUMBER = re.compile(r"[-_.]\d+-of-\d+.*$|[-_](0\d{3,4}|(19|20)\d\d)$")
_NUMBERED_NAME = re.compile(r"([^\W\d_]{3,})\d")
# Numbered, these are pieces of one table.
_PIECES = re.compile(
    r".*(part|shard|chunk|file|batch|data|set|table|sheet|page|split|block|output|results?|log|export|sample"
    r"|sub|subj|subject|participant|patient|person|user|animal|mouse|rat|ses|session|run|trial|take|rep|day|week|month)",
    re.I,
)
_ODDS_OF_A_SPLIT = 2.5  # that a word such as `test` in a file's name is its split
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
        return *(re.sub(f"[^{_SPLIT}{_SHARD}]+", "x", step) for step in self.steps), suffix(self.path)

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
        start = re.match(rf"[^\W\d_]{{2,}}(?=.*[{_TASK_PARTS}])", name)
        return shared[-1] if shared else start[0] if start else ""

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
    options = {path: list(_markings(path)) for path in paths if not _NOT_OF_A_TASK.search(path)}
    support = Counter(marked.form for markings in options.values() for marked in markings)
    # A lone unit_test.csv among many files without splits is a task like them.
    chosen = [max(markings, key=lambda own: support[own.form] * own.weight) for markings in options.values()]
    found = []
    for family in grouped(chosen, lambda marked: marked.form):
        names = _names(family)
        # Folders such as questions/ and answers/ hold different things, whose files have the same names.
        are_named = len(family[0].steps) > 1 and _are_names([marked.steps[0] for marked in family])
        by_folder = grouped(family, lambda marked: marked.steps[0]) if are_named and not names else []
        found += [names, *map(_names, by_folder)]
    return [names for names in found if names]


def _markings(path: str) -> Iterator[_Marked]:
    """Each way to read a split from the path."""
    *folders, name = path.removesuffix(suffix(path)).split("/")
    shard = _SHARD_NUMBER.search(name)
    name, ending = (name[: shard.start()], shard[0][0] + _SHARD) if shard else (name, "")
    split = next(filter(_SPLIT_WORD.fullmatch, folders), None)
    folders = [_SPLIT if folder == split else folder for folder in folders]
    for word in _SPLIT_AT_AN_END.finditer(name):
        if split in (None, word[0]):
            yield _Marked(path, [*folders, name[: word.start()] + _SPLIT + name[word.end() :] + ending], word[0])
    if not _SPLIT_WORD.fullmatch(name) or split not in (None, name):
        yield _Marked(path, [*folders, name + ending], split)


def _names(family: Sequence[_Marked]) -> TaskNames | None:
    template, parts = list[str](), list[list[str]]()
    for steps in zip(*(marked.steps for marked in family), strict=True):
        start, varying, end = shared_ends(steps)
        is_folder = len(template) < len(family[0].steps) - 1
        if is_folder and varying and start + end and (start + end).isprintable() and _is_cut_short(family, varying):
            start, varying, end = "", list(steps), ""
        if varying and varying not in parts:
            parts.append(varying)
        if len(parts) > len(_TASK_PARTS):
            return None
        template.append(start + (_TASK_PARTS[parts.index(varying)] if varying else "") + end)
    if not parts or not all(map(_are_names, parts)):
        return None
    paths = [marked.path for marked in family]
    return TaskNames(
        "/".join(template) + suffix(paths[0]),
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
    end = _whole_words(os.path.commonprefix([rest[::-1] for rest in rests]))[::-1]
    return start, [rest.removesuffix(end) for rest in rests], end


def _whole_words(text: str) -> str:
    return text[: max(map(text.rfind, _SEPARATORS)) + 1]


def _are_names(values: Sequence[str]) -> bool:
    """Numbers and dates are those of subjects or shards, but ETTh1 and fold2 are names."""
    different = set(values)
    is_plain = all(value and value.isprintable() for value in different)
    if is_plain and len(set(map(outline, different))) == 1:
        numbered = [_NUMBERED_NAME.fullmatch(value) for value in different]
        word = numbered[0][1] if len(numbered) > 1 and all(numbered) and numbered[0] else None
        return word is not None and not _PIECES.fullmatch(word) and not _SPLIT_WORD.search(word)
    return is_plain and not all(value[0].isdigit() for value in different)


def are_languages(values: set[str]) -> bool:
    """Nearly any three letters are some language's code, so those count only with a script, as in `eng_Latn`."""
    from iso639 import is_language

    def is_code(value: str) -> bool:
        code = re.fullmatch(r"([a-z]{2})([-_][A-Za-z]{2,4})?|([a-z]{3})_[A-Z][a-z]{3}", value)
        return is_language(code[1] or code[3]) if code else is_language(value.capitalize(), "name") and len(value) > 4

    known = list(filter(is_code, values))
    spelt_out = sum(len(value) > 4 and value.isalpha() for value in known)  # many names have other spellings
    return 10 * len(known) >= 9 * len(values) or (spelt_out > 2 and 2 * spelt_out >= len(values))
