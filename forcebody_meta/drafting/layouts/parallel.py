"""Files that share ids: motions and their captions, sounds and their transcripts, blurred and sharp images."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forcebody_meta.core.text import claim, counted, in_words, without_empty
from forcebody_meta.data.infer.patterns import is_split_name
from forcebody_meta.drafting.derived_entries import (
    PATTERN_SYNTAX,
    Entries,
    column_name,
    files_of,
    folder_pattern,
    medium_of,
    parts_of,
)
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.drafting.task_names import are_languages
from forcebody_meta.drafting.text_files import are_texts, fit_in_cells, is_about_the_others, is_named_by_a_table
from forcebody_meta.formats.registry import format_of, recording_format
from forcebody_meta.storage.paths import stem, suffix

from .base import Claim, Folder
from .pairing import are_versions

_TEXTS = {".txt", ".text", ".lab", ".caption", ".captions", ".srt", ".vtt", ".tex", ".md", ".in", ".ann", ".en"}
# Without such a word, pos/1.txt and neg/1.txt are two documents with a class each.
_ROLES = re.compile(
    r"article|summar|abstract|source|target|src|tgt|input|output|question|answer|prompt|response|solution|original"
    r"|translat|caption|transcri|simpl|complex|reference",
    re.I,
)
_MEDIA = ("image", "audio", "video")
# Tables elsewhere, but text where each belongs to one file of such a medium. A CSV beside a video may be a signal.
_SIDECARS = {".csv": ("image",), ".tsv": ("image",), ".json": _MEDIA}
_LAST_WORD = re.compile(r"(?<=.)[-_.][^\W\d_]{2,}$")
_WHOLE_FOLDER = -1
_ANY_FOLDER = "{*}"
_NEARLY_ALL = 0.8
_FEWEST_IDS = 3
_MOST_KINDS = 8
_MOST_TABLES = 10
_MOST_EXCEPTED = 12

Id = tuple[str, ...]  # the folders that are no part of the kind, and the stem


class _Kind(NamedTuple):
    depth: int
    level: int | None  # of the folder that tells the kind
    folder: str
    word: str  # that ends the stem, with its separator
    ending: str  # the extension, or the medium, which may have several


class _Name(NamedTuple):
    path: str
    folders: tuple[str, ...]
    stem: str
    ending: str


Group = dict[_Kind, dict[Id, str]]


def recognise(folder: Folder) -> Claim | None:
    if sum(suffix(path).lower() in _TEXTS or bool(medium_of(path)) for path in folder.paths) < _FEWEST_IDS:
        return None
    media = {stem(path): medium for path in folder.paths if (medium := medium_of(path))}
    names = [_name(path) for path in folder.paths if _may_be_a_partner(path, folder, media)]
    entries, said = Entries(folder), []
    for _ in range(_MOST_TABLES):
        group = max(_groups(names, folder), key=lambda own: (sum(map(len, own.values())), -len(own)), default=None)
        group = _with_distant_texts(group, names) if group else _media_with_distant_texts(names)
        if not group:
            break
        members = [list(files.values()) for files in group.values()]
        if folder.is_named or not any(is_named_by_a_table(folder, own) for own in members):
            said += _add_table(group, entries)
        used = {path for own in members for path in own}
        names = [name for name in names if name.path not in used]
    return Claim(evidence="; ".join(said), source=entries.source, paths=entries.paths) if said else None


def _may_be_a_partner(path: str, folder: Folder, media: dict[str, str]) -> bool:
    format = format_of(path)
    is_own_kind = format is None or (format.kind == "recording" and not format.companions)
    is_own_kind |= media.get(stem(path)) in _SIDECARS.get(suffix(path).lower(), ())
    is_plain = not PATTERN_SYNTAX.search(path) and not folder.store.archive_of(path)
    return is_own_kind and is_plain and not is_about_the_others(path)


def _name(path: str) -> _Name:
    return _Name(path, tuple(path.split("/")[:-1]), stem(path), medium_of(path) or suffix(path))


def _groups(names: Sequence[_Name], folder: Folder) -> Iterator[Group]:
    """For each way to cut the paths into a kind and an id: the most numerous texts or media, with their partners."""
    words = Counter((word[0], name.ending) for name in names if (word := _LAST_WORD.search(name.stem)))
    endings = Counter(name.ending for name in names)
    usual = {own for own, count in words.items() if count >= max(_FEWEST_IDS, endings[own[1]] / _MOST_KINDS)}
    for level in (None, *range(max((len(name.folders) for name in names), default=0)), _WHOLE_FOLDER):
        for known_words in [set(), usual] if usual else [set()]:
            kinds = _cut(names, level, known_words)
            texts = [kind for kind in kinds if kind.ending.lower() in _TEXTS and len(kinds[kind]) >= _FEWEST_IDS]
            for anchor in sorted(texts, key=lambda kind: -len(kinds[kind]))[:_MOST_KINDS]:
                group = {kind: files for kind, files in kinds.items() if _share_ids(files, kinds[anchor])}
                if 1 < len(group) <= _MOST_KINDS and _are_roles(group) and are_texts(folder, [*group[anchor].values()]):
                    yield group
                    break
            else:
                yield from _around_media(kinds)


def _around_media(kinds: Group) -> Iterator[Group]:
    """Only if that takes in all files of the medium: `datasets` gave them together, and must go on doing so."""
    media = [kind for kind in kinds if kind.ending in _MEDIA and len(kinds[kind]) >= _FEWEST_IDS]
    if not media:
        return
    anchor = max(media, key=lambda kind: len(kinds[kind]))
    group = {kind: files for kind, files in kinds.items() if _share_ids(files, kinds[anchor])}
    alike = {kind.folder + kind.word: group[kind] for kind in group if kind.ending == anchor.ending}
    others = sum(len(files) for kind, files in kinds.items() if kind.ending == anchor.ending and kind not in group)
    if not 1 < len(group) <= _MOST_KINDS or others >= _FEWEST_IDS:
        return
    if len(alike) == 1 and _are_roles(group) or len(alike) > 1 and are_versions(alike, anchor.ending):
        yield group


def _media_with_distant_texts(names: Sequence[_Name]) -> Group:
    media = {kind: files for kind, files in _cut(names, None, set()).items() if kind.ending in _MEDIA}
    group = _with_distant_texts(media, names) if len(media) == 1 else {}
    return group if len(group) > 1 else {}


def _with_distant_texts(group: Group, names: Sequence[_Name]) -> Group:
    """Media with the texts that have just their names, in folders that no pattern relates, as 41/ and 41_notes/."""
    ids = {id for files in group.values() for id in files}
    by_stem = {id[-1]: id for id in ids}
    if len(by_stem) < max(len(ids), _FEWEST_IDS) or any(kind.ending not in _MEDIA for kind in group):
        return group
    texts = [name for name in names if name.ending.lower() in _TEXTS and name.stem in by_stem]
    for alike in grouped(texts, lambda name: (len(name.folders), name.ending)):
        files = {by_stem[name.stem]: name.path for name in alike}
        if len(files) == len(alike) and len(files) >= _NEARLY_ALL * len(ids):
            levels = zip(*(name.folders for name in alike), strict=True)
            place = "/".join(own[0] if len(set(own)) == 1 else _ANY_FOLDER for own in levels)
            if _ANY_FOLDER in place:
                return group | {_Kind(len(alike[0].folders), _WHOLE_FOLDER, place, "", alike[0].ending): files}
    return group


def _cut(names: Sequence[_Name], level: int | None, known_words: set[tuple[str, str]]) -> Group:
    kinds: Group = {}
    for path, folders, own_stem, ending in names:
        found = _LAST_WORD.search(own_stem) if known_words else None
        word = found[0] if found and (found[0], ending) in known_words else ""
        if level == _WHOLE_FOLDER:
            place, rest = "/".join(folders), folders[:0]
        elif level is None or level >= len(folders):
            place, rest = "", folders
        else:
            place, rest = folders[level], folders[:level] + folders[level + 1 :]
        kind = _Kind(len(folders), level if place else None, place, word, ending)
        kinds.setdefault(kind, {})[*rest, own_stem.removesuffix(word)] = path
    return kinds


def _share_ids(files: dict[Id, str], others: dict[Id, str]) -> bool:
    most = max(len(files), len(others))
    return 2 * min(len(files), len(others)) > most and 2 * len(files.keys() & others.keys()) > most


def _are_roles(group: Group) -> bool:
    """Splits, classes and speakers may number their files alike too."""
    if any(is_split_name(kind.folder.rpartition("/")[2]) for kind in group):
        return False
    for ending in {kind.ending for kind in group}:
        words = [kind.folder + kind.word for kind in group if kind.ending == ending]
        others = {kind.folder + kind.word for kind in group if kind.ending != ending}
        are_named_so = any(map(_ROLES.search, words)) or are_languages({word.strip("-_.") for word in words})
        if len(words) > 1 and not are_named_so and (not others or others.issuperset(words)):
            return False
    return True


def _add_table(group: Group, entries: Entries) -> list[str]:
    """Returns what it went by, or nothing where the patterns would find other files too."""
    folder, ids = entries.folder, sorted({id for files in group.values() for id in files})
    taken = {"id"}
    steps = folder_pattern((id[:-1] for id in ids), "group", taken)
    if steps[-1:] == ["{group}"] and sum(kind.ending in _MEDIA for kind in group) == 1:
        steps[-1] = f"{{{claim('label', taken)}}}"  # as `datasets` called these folders
    parts = parts_of(steps)
    members = {path for files in group.values() for path in files.values()}
    patterns = {kind: _pattern(kind, steps, list(files.values()), taken) for kind, files in group.items()}
    strays = {stem(path) for path in files_of(patterns.values(), folder.all_paths) - members}
    if 0 < len(strays) <= _MOST_EXCEPTED:
        excepted = f"{{id:!{'|'.join(sorted(strays))}}}"
        patterns = {kind: pattern.replace("{id}", excepted) for kind, pattern in patterns.items()}
    if files_of(patterns.values(), folder.all_paths) != members:
        return []
    name, words = folder.free_name(folder.name), _words(group)
    derive: dict[str, dict[str, str]] = {"files": {}, "texts": {}}
    originals = []
    for kind, files in group.items():
        paths = sorted(files.values())
        # Beside an image, a line such as `12 40 plate` is its label, and no table of its own.
        is_label = kind.ending.lower() in _SIDECARS or any(other.ending == "image" for other in group)
        if not recording_format(paths[0]) and (fit_in_cells if is_label else are_texts)(folder, paths):
            derive["texts"][column_name(words[kind], taken)] = patterns[kind]
            originals += paths
        else:
            column = column_name(f"{words[kind]}_path", taken)
            derive["files"][column] = patterns[kind]
            entries.add_tied_set(words[kind], paths, f"{name}.{column}")
    is_unique = len({id[-1] for id in ids}) == len(ids)
    entry = {"derive": without_empty(derive), "key": "id" if is_unique else [*parts, "id"]}
    entries.tables[name] = entry | ({"splits": {"by": "split"}} if "split" in parts else {})
    if originals:
        entries.add_originals(name, originals, derive["texts"].values())
    return [f"{counted(len(ids), 'id')} with {in_words(f'`{word}`' for word in words.values())}"]


def _pattern(kind: _Kind, steps: list[str], paths: Sequence[str], taken: set[str]) -> str:
    if kind.level == _WHOLE_FOLDER:
        steps = [kind.folder]
    elif kind.level is not None:
        steps = [*steps[: kind.level], kind.folder, *steps[kind.level :]]
    endings = sorted(set(map(suffix, paths)))
    choices = "|".join(ending[1:] for ending in endings)
    ending = endings[0] if len(endings) == 1 else f".{{{claim('extension', taken)}:{choices}}}"
    return "/".join([*steps, f"{{id}}{kind.word}{ending}"])


def _words(group: Group) -> dict[_Kind, str]:
    """The dataset's own word for each kind: the end of its names, its folder, or else what its files are."""
    words = {}
    for kind in group:
        is_own_folder = sum(other.folder == kind.folder for other in group) == 1
        is_own_folder &= not kind.folder.endswith(_ANY_FOLDER)
        plain = "text" if kind.ending.lower() in ("", ".txt") else kind.ending.lstrip(".")
        words[kind] = kind.word[1:] or (is_own_folder and kind.folder.rpartition("/")[2]) or plain
    return words
