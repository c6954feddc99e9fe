"""Plain text: many files are a document each, as in train/pos/1.txt, and a few have a record on each line."""

import re
from collections.abc import Iterator

from forcebody_meta.core.split_words import role_in
from forcebody_meta.core.text import counted
from forcebody_meta.drafting.derived_entries import (
    PATTERN_SYNTAX,
    Entries,
    files_of,
    folder_pattern,
    parts_of,
    sample_of,
)
from forcebody_meta.drafting.document_names import cut_names
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.drafting.text_files import are_texts, is_about_the_others, is_named_by_a_table
from forcebody_meta.drafting.text_kinds import LINES, extension, first_lines, is_named_for_a_split, is_prose
from forcebody_meta.formats.registry import format_of
from forcebody_meta.storage.paths import stem, suffix

from .base import Claim, Folder

_PLAIN = (".txt", ".text", ".story")
_PLAIN_IF_MOST = (".md", ".rst", ".tex", ".eml", "")  # otherwise they are a repository's documentation or scripts
_FEWEST_DOCUMENTS = 6
_MOST_EXCEPTED = 12
_MOST_FOLDERS_APART = 12


def recognise(folder: Folder) -> Claim | None:
    paths = [path for path in folder.paths if not is_about_the_others(path) and not PATTERN_SYNTAX.search(path)]
    paths = [path for path in paths if not folder.store.archive_of(path)]
    entries, documents = Entries(folder), 0
    for members in _collections(paths, folder):
        documents += sum(_add_documents(part, entries) for part in _with_splits_apart(members))
    if documents:
        return Claim(evidence=counted(documents, "document"), source=entries.source, paths=entries.paths)
    if not folder.is_named and any(map(format_of, folder.all_paths)):
        return None  # beside other data, a text or two are notes
    plain = [path for path in paths if extension(path) in _PLAIN]
    plain = [path for path in plain if len(plain) < _FEWEST_DOCUMENTS and not folder.probes([path])]
    corpora = [path for path in plain if folder.is_named or is_prose(first_lines(folder.store, path))]
    if not corpora or (folder.probes(folder.paths) and not folder.is_named):
        return None
    tables = {folder.free_name(stem(path)): {"path": path, "format": LINES} for path in corpora}
    evidence = f"{counted(len(corpora), 'file')} with a record on each line"
    return Claim(evidence=evidence, source={"tables": tables}, paths=corpora)


def _collections(paths: list[str], folder: Folder) -> Iterator[list[str]]:
    for alike in grouped(paths, lambda path: (suffix(path), path.count("/"))):
        ending = suffix(alike[0]).lower()
        if ending in _PLAIN or (ending in _PLAIN_IF_MOST and 2 * len(alike) > len(paths)):
            tops = grouped(alike, lambda path: path.partition("/")[0] if "/" in path else "")
            if len(tops) > _MOST_FOLDERS_APART:
                tops = [alike]
            members = [path for own in tops if _are_documents(own, folder) for path in own]
            # Such as en/train.txt and de/train.txt, which have a record on each line.
            are_splits = all(is_named_for_a_split(path) and not re.search(r"\d", stem(path)) for path in members)
            is_enough = len(members) >= (2 if folder.is_named else _FEWEST_DOCUMENTS) and not are_splits
            # Such as a notes.txt among each subject's recordings.
            is_enough &= len(set(map(stem, members))) > 1 or 2 * len(members) > len(folder.all_paths)
            if is_enough and (folder.is_named or not is_named_by_a_table(folder, members)):
                yield members


def _with_splits_apart(members: list[str]) -> list[list[str]]:
    """Beside all_files/ or unlabelled/, the folders sampled_train/ and sampled_test/ are still splits, not classes."""
    roles = {path: role_in(path.rpartition("/")[0].partition("/")[0]) for path in members}
    if len(set(roles.values()) - {None}) < 2:
        return [members]
    parts = [path for path in members if roles[path]], [path for path in members if not roles[path]]
    return [part for part in parts if part]


def _are_documents(paths: list[str], folder: Folder) -> bool:
    if not are_texts(folder, paths):
        return False
    starts = [first_lines(folder.store, path) for path in sample_of(paths)]
    return folder.is_named or 2 * sum(map(is_prose, starts)) > len(starts)


def _add_documents(members: list[str], entries: Entries) -> int:
    """How many, or 0 where the pattern would find other files too."""
    folder, taken = entries.folder, {"id", "text"}
    steps = folder_pattern((path.split("/")[:-1] for path in members), "label", taken)
    parts = parts_of(steps)
    tops = sorted({path.partition("/")[0] for path in members})
    if steps and steps[0] == "{split}" and _others("/".join([*steps, "{id}" + suffix(members[0])]), members, folder):
        steps[0] = f"{{split:{'|'.join(tops)}}}"
    pattern = "/".join([*steps, "{id}" + suffix(members[0])])
    strays = {
        stem(path) if suffix(members[0]) else path.rpartition("/")[2] for path in _others(pattern, members, folder)
    }
    if 0 < len(strays) <= _MOST_EXCEPTED:
        pattern = pattern.replace("{id}", f"{{id:!{'|'.join(sorted(strays))}}}")
    if files_of([pattern], folder.all_paths) != set(members):
        return 0
    derive = {"texts": {"text": pattern}}
    if "label" not in parts and not strays and (finer := cut_names(list(map(stem, members)), taken)):
        derive = {"texts": {"text": pattern.replace("{id}", finer)}, "columns": {"id": finer}}
    name = folder.free_name(next((step for step in reversed(steps) if "{" not in step), folder.name))
    is_unique = len(set(map(stem, members))) == len(members)
    entry = {"derive": derive, "key": "id" if is_unique else [*parts, "id"]}
    entries.tables[name] = entry | ({"splits": {"by": "split"}} if "split" in taken else {})
    entries.add_originals(name, members, [pattern])
    return len(members)


def _others(pattern: str, members: list[str], folder: Folder) -> set[str]:
    return files_of([pattern], folder.store.files).difference(members)
