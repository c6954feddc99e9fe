"""What the layouts share that derive a table from the paths and texts of files."""

import glob
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim, identifier, without_empty
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.infer.part_names import meaning
from forcebody_meta.data.infer.patterns import Pattern, globs_for, is_split_name, with_one_class
from forcebody_meta.formats.registry import media_type, recording_format
from forcebody_meta.source.resolve.derived.cells import regex_of
from forcebody_meta.storage.paths import composed, matching
from forcebody_meta.storage.patterns import PART, as_glob

from .layouts.base import Folder
from .task_names import are_languages, shared_ends

PATTERN_SYNTAX = re.compile(r"[{}|]|\]\?")
_MEDIA = re.compile("image|audio|video")
_NUMBERED = re.compile(r"([A-Za-z]+)[-_ ]?\d+")
_PLAINER = {"in": "input", "out": "output"}
_SAMPLE = 8


def sample_of(paths: Sequence[str]) -> list[str]:
    return list(paths[:: max(len(paths) // _SAMPLE, 1)][:_SAMPLE])


def medium_of(path: str) -> str | None:
    medium = media_type(path).partition("/")[0]
    return medium if _MEDIA.fullmatch(medium) and recording_format(path) else None


def folder_pattern(folders: Iterable[Sequence[str]], usual: str, taken: set[str]) -> list[str]:
    """The steps of a pattern for equally deep folders. A part is `usual` unless its values say what it is."""
    steps: list[str] = []
    classes: dict[str, list[str]] = {}
    columns = list(zip(*dict.fromkeys(map(tuple, folders)), strict=True))
    for at, column in enumerate(columns):
        values = sorted(set(column))
        start, middles, end = shared_ends(values)
        if "split" not in taken and middles and all(map(split_role, middles)):
            steps.append(f"{start}{{{claim('split', taken)}}}{end}")
        elif "split" not in taken and all(map(is_split_name, values)):
            name = claim("split", taken)
            steps.append(f"{{{name}}}" if len(values) > 1 else f"{{{name}:{values[0]}}}")
        elif len(values) == 1:
            steps.append(values[0])
        elif column in columns[:at]:
            steps.append(steps[columns.index(column)])
        else:
            wanted = part_name(values, usual)
            name = claim(wanted, taken)
            steps.append(f"{{{name}}}")
            classes |= {name: list(column)} if wanted == "label" else {}
    if len(classes) > 1:
        steps = with_one_class(Pattern("/".join(steps), classes), list(classes)).text.split("/")
        taken.update(parts_of(steps))
    return steps


def part_name(values: Sequence[str], usual: str) -> str:
    """`subject` for p225 and p226, and `problem` for problem_1 and problem_2."""
    if usual != "label" and are_languages(set(values)):
        return "language"
    words = {numbered[1] if (numbered := _NUMBERED.fullmatch(value)) else "" for value in values}
    word = words.pop() if len(words) == 1 else ""
    name = meaning(word) if usual == "group" or len(word) > 2 else ""
    return identifier(name) if len(name) > 2 else usual


def parts_of(steps: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(part[1] for step in steps for part in PART.finditer(step)))


def files_of(patterns: Iterable[str], paths: Iterable[str]) -> set[str]:
    regexes = list(map(regex_of, patterns))
    return {path for path in paths if any(regex.fullmatch(composed(path)) for regex in regexes)}


@dataclass
class Entries:
    """The source keys of a claim, as they are gathered."""

    folder: Folder
    tables: Json = field(default_factory=dict)
    arrays: Json = field(default_factory=dict)
    files: Json = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    configs: set[str] = field(default_factory=set)  # the names that `tasks` give

    @property
    def source(self) -> Json:
        return without_empty({"tables": self.tables, "arrays": self.arrays, "files": self.files})

    def add_tied_set(self, name: str, members: Sequence[str], row: str) -> None:
        section = self.arrays if recording_format(members[0]) else self.files
        section[self.folder.free_name(name)] = {"glob": self._globs(members), "row": row}
        self.paths += members

    def add_originals(self, table: str, members: Sequence[str], patterns: Iterable[str]) -> None:
        """The files whose text a table has. They are published too, and need no records of their own."""
        description = f"The files from which `{table}` is made."
        entry = {"glob": self._globs(members, patterns), "description": description, "records": False}
        self.files[self.folder.free_name(f"{table}_files")] = entry
        self.paths += members

    def _globs(self, members: Sequence[str], patterns: Iterable[str] = ()) -> str | list[str]:
        globs = globs_for(sorted(members), self.folder.all_paths)
        own = list(dict.fromkeys(as_glob(pattern, glob.escape) for pattern in patterns))
        if 0 < len(own) < len(globs) and set(matching(own, {*members, *self.folder.all_paths})) == set(members):
            globs = own
        return globs[0] if len(globs) == 1 else globs


def column_name(word: str, taken: set[str]) -> str:
    return claim(identifier(_PLAINER.get(word, word)).lower(), taken)
