"""A folder for each item, such as a coding exercise. Files that most items have are its fields."""

import glob
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import median

from forcebody_meta.core.text import claim, counted, without_empty
from forcebody_meta.data.infer.patterns import is_split_name
from forcebody_meta.drafting.derived_entries import (
    PATTERN_SYNTAX,
    Entries,
    column_name,
    files_of,
    folder_pattern,
    medium_of,
    part_name,
    parts_of,
    sample_of,
)
from forcebody_meta.drafting.grouping import clusters, grouped
from forcebody_meta.drafting.text_files import LONGEST_TEXT, are_texts, is_about_the_others
from forcebody_meta.drafting.text_kinds import first_lines
from forcebody_meta.formats.registry import as_table, format_of, is_code, recording_format
from forcebody_meta.source.resolve.derived.cells import chosen, fitting_files, folded
from forcebody_meta.storage.paths import is_hidden, stem, suffix

from .base import Claim, Folder

# Where Exercism keeps an exercise's instructions and its solution. Other dotfiles stay unpublished.
_HIDDEN_FOLDERS = (".docs", ".meta")
_ITEMS = re.compile(r"(exercise|problem|task|challenge|question|puzzle|example|sample|case|instance|kata|bug)s?", re.I)
_TEST_AFFIX = re.compile(r"^test_|[-_.]?(?:[Tt]ests?|[Ss]pec)$")
_BOILERPLATE = re.compile(r"(^|/)(__init__\.py|licen[cs]e[^/]*|gradlew[^/]*|gradle/.*|[^/]*lock[^/]*)$", re.I)
_ROLE_FOLDERS = {"test": "test", "tests": "test", "reference": "reference", "solution": "solution"}
_SETTINGS = (".json", ".toml", ".yaml", ".yml", ".xml", ".mod", ".gradle")
_FEWEST_ITEMS = 3
_MOST_ROLES = 20
_MOST_FILES = 500  # of the usual item
_LIKE_ROLES = 0.7
_RAREST_ROLE = 0.1  # the share of the items that have it


@dataclass(frozen=True)
class _Shelf:
    """A folder of items."""

    path: str
    items: dict[str, list[str]]  # by name: its files, from its own folder

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(role for name, files in self.items.items() for role in {_role(name, own) for own in files})

    @cached_property
    def usual_roles(self) -> frozenset[str]:
        return frozenset(role for role, count in self.counts.items() if 2 * count > len(self.items))

    @property
    def files(self) -> list[str]:
        return [posixpath.join(self.path, name, own) for name, files in self.items.items() for own in files]

    def files_with(self, role: str) -> list[str]:
        having = ((name, own) for name, files in self.items.items() for own in files if _role(name, own) == role)
        return [posixpath.join(self.path, name, own) for name, own in having]


def recognise(folder: Folder) -> Claim | None:
    if folder.card.get("configs") and not folder.is_named:
        return None
    shelves = list(_shelves(folder))
    entries, restored, items = Entries(folder), [], 0
    for deep in grouped(shelves, lambda shelf: len(shelf.path.split("/")) if shelf.path else 0):
        for alike in clusters(deep, lambda shelf: shelf.usual_roles, _LIKE_ROLES, takes_subsets=False):
            for family in [alike] if _finds_just(alike, folder) else ([shelf] for shelf in alike):
                if _add_table(family, entries, is_alone=len(family) == len(shelves)):
                    items += sum(len(shelf.items) for shelf in family)
                    restored += [pattern for shelf in family for pattern in _hidden_folders(shelf)]
    if not items:
        return None
    source = entries.source | without_empty({"exclude": restored})
    evidence = f"a folder for each of {counted(items, 'item')}"
    if restored:
        evidence += ", with the hidden folders that `exclude` brings in"
    return Claim(evidence=evidence, source=source, paths=entries.paths)


@lru_cache(maxsize=64)
def _spellings(item: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?i:{'[-_ ]?'.join(map(re.escape, folded(item)))})(?![a-z0-9])")


def _role(item: str, path: str) -> str:
    """The path with a wildcard for the item's name, however that is spelt."""
    place, _, name = path.rpartition("/")
    spelt = _spellings(item).search(stem(name)) if folded(item) and folded(item) in folded(name) else None
    return posixpath.join(place, name[: spelt.start()] + "{*}" + name[spelt.end() :]) if spelt else path


def _shelves(folder: Folder) -> Iterator[_Shelf]:
    """Those with the most items go first, since six languages that share their exercises look like six items."""
    by_place: dict[str, dict[str, list[str]]] = {}
    plain = [path for path in folder.paths if not folder.store.archive_of(path) and not PATTERN_SYNTAX.search(path)]
    if not any(format_of(path) is None and "/" in path for path in plain):
        return
    for path in [*plain, *_hidden_files(folder)]:
        steps = path.split("/")
        for at in range(len(steps) - 1):
            if not is_hidden("/".join(steps[: at + 1])):
                by_place.setdefault("/".join(steps[:at]), {}).setdefault(steps[at], []).append(
                    "/".join(steps[at + 1 :])
                )
    taken: set[str] = set()
    for place, items in sorted(by_place.items(), key=lambda entry: -len(entry[1])):
        shelf = _Shelf(place, items)
        is_enough = len(items) >= (2 if folder.is_named else _FEWEST_ITEMS)
        are_splits = any(map(is_split_name, _unnumbered(items)))
        if is_enough and not are_splits and median(map(len, items.values())) <= _MOST_FILES:
            shelf = _Shelf(place, {n: own for n, own in items.items() if _has_a_role(n, own, shelf)})
            if len(shelf.items) > 1 and taken.isdisjoint(shelf.files) and _has_items(shelf, folder):
                taken.update(shelf.files)
                yield shelf


def _unnumbered(names: dict[str, list[str]]) -> list[str]:
    return [name for name in names if name.isalpha()] if len(names) < 10 else []


def _has_a_role(name: str, files: list[str], shelf: _Shelf) -> bool:
    return any(_role(name, own) in shelf.usual_roles for own in files)


def _hidden_files(folder: Folder) -> list[str]:
    places = {finding.file for finding in folder.store.findings if finding.code == "hidden-file"}
    wanted = {place for place in places if place and "/" in place and posixpath.basename(place) in _HIDDEN_FOLDERS}
    if not wanted:
        return []
    inside = re.compile(rf"(.*?/(?:{'|'.join(map(re.escape, _HIDDEN_FOLDERS))}))/(.*[^/])")
    found = filter(None, map(inside.fullmatch, folder.store.all_entries()))
    return [match[0] for match in found if match[1] in wanted and not is_hidden(match[2])]


def _hidden_folders(shelf: _Shelf) -> list[str]:
    present = {own.partition("/")[0] for files in shelf.items.values() for own in files}
    root = f"/{glob.escape(shelf.path)}/" if shelf.path else "/"
    return [f"!{root}*/{name}/" for name in _HIDDEN_FOLDERS if name in present]


def _has_items(shelf: _Shelf, folder: Folder) -> bool:
    """A folder for each subject or task has mostly tables and recordings, and one for each class has numbered files."""
    roles = [role for role in shelf.usual_roles if not _BOILERPLATE.search(role)]
    roles = [role for role in roles if "/" not in role or not _is_one_of_many(role, shelf.counts)]
    if not 2 <= len(roles) <= 2 * _MOST_ROLES or folder.is_named:
        return folder.is_named and bool(roles)
    worded = [role for role in roles if stem(role).strip("0123456789_-") and not is_about_the_others(role)]
    written = [role for role in worded if format_of(role) is None]
    texts = [r for r in written if is_hidden(r) or is_code(r) or are_texts(folder, shelf.files_with(r))]
    data = [
        role for role in roles if role not in texts and not as_table(role).document and not is_about_the_others(role)
    ]
    has_readme = any(stem(role).lower() == "readme" for role in roles)
    is_mostly_text = len(texts) >= max(len(data), 1) and len(worded) + has_readme >= 2
    numbered = [role for role in roles if role not in worded and "/" not in role and not is_about_the_others(role)]
    return is_mostly_text and not numbered


def _root(family: Sequence[_Shelf], taken: set[str]) -> list[str]:
    return folder_pattern((shelf.path.split("/") for shelf in family), "group", taken) if family[0].path else []


def _finds_just(family: Sequence[_Shelf], folder: Folder) -> bool:
    pattern = "/".join([*_root(family, set()), "{*}/{**}"])
    return files_of([pattern], folder.all_paths) <= {path for shelf in family for path in shelf.files}


def _add_table(family: Sequence[_Shelf], entries: Entries, *, is_alone: bool) -> bool:
    folder, taken = entries.folder, set[str]()
    steps, names = _root(family, taken), [name for shelf in family for name in shelf.items]
    parts = parts_of(steps)
    usual = next((word[1].lower() for word in map(_ITEMS.fullmatch, reversed(steps)) if word), "item")
    item = claim(part_name(sorted(set(names)), usual), taken)
    members = [path for shelf in family for path in shelf.files]
    folder.store.reveal(filter(is_hidden, members))
    members = [path for path in members if path in folder.store.files]
    strays = files_of(["/".join([*steps, "{*}/{**}"])], folder.all_paths).difference(members)
    others = "|".join(sorted({path.split("/")[len(steps)] for path in strays}))
    root = "/".join([*steps, f"{{{item}:!{others}}}" if others else f"{{{item}}}"])
    cells = _cells(family, root, item, members)
    if not cells:
        return False
    fixed = [step for step in steps if "{" not in step]
    name = folder.free_name(
        folder.name if is_alone or not fixed else fixed[0] if _is_own(fixed[0], family, folder) else fixed[-1]
    )
    derive: dict[str, dict[str, str]] = {"files": {}, "texts": {}, "lists": {}}
    rest, originals = set(members), set(members)
    for role, (pattern, paths) in cells.items():
        word = _word(role, cells)
        if recording_format(role):
            column = column_name(f"{word}_path", taken)
            derive["files"][column] = pattern
            entries.add_tied_set(word, paths, f"{name}.{column}")
            originals.difference_update(paths)
        elif _are_small_texts(role, paths, folder) and not _are_copies(paths, folder):
            derive["texts"][column_name(word, taken)] = pattern
        else:
            continue
        rest.difference_update(paths)
    derive["lists"] = {claim("other_files", taken): f"{root}/{{**}}"} if rest else {}
    entry = {"derive": without_empty(derive), "key": item if len(set(names)) == len(names) else [*parts, item]}
    entries.tables[name] = entry | ({"splits": {"by": "split"}} if "split" in parts else {})
    entries.add_originals(name, sorted(originals), [f"{root}/{{**}}"])
    return True


def _is_own(top: str, family: Sequence[_Shelf], folder: Folder) -> bool:
    """Whether the top folder has little else, as python/ in python/exercises/practice/."""
    own = {path for shelf in family for path in shelf.files}
    return sum(path.startswith(f"{top}/") and path not in own for path in folder.all_paths) < len(own) / 4


def _cells(family: Sequence[_Shelf], root: str, item: str, members: list[str]) -> dict[str, tuple[str, list[str]]]:
    """By role: its pattern, and the files that `build` will put into its column."""
    counts: Counter[str] = sum((shelf.counts for shelf in family), Counter())
    items = sum(len(shelf.items) for shelf in family)
    fewest = max(items * _RAREST_ROLE, min(_FEWEST_ITEMS, items // 2 + 1))
    common = (role for role, count in counts.most_common() if count >= fewest and not _BOILERPLATE.search(role))
    roles = [role for role in common if not _is_one_of_many(role, counts)][:_MOST_ROLES]
    # Such as a Java class, whose name need not be the item's.
    loose = Counter(_loosened(role) for role in counts.elements() if role not in roles and is_code(role))
    roles += [role for role, count in loose.items() if 2 * count > items and role not in roles]
    patterns = {role: f"{root}/{role}" for role in sorted(roles, key=lambda role: (not is_hidden(role), role))}
    cells = {}
    for role, rows in (fitting_files(patterns, patterns, members) if patterns else {}).items():
        paths = [path for key, matches in rows.items() if (path := chosen(key, matches))]
        if len(paths) >= fewest:
            exact = patterns[role].replace("{*}", f"{{{item}}}")
            cells[role] = exact if files_of([exact], paths) == set(paths) else patterns[role], paths
    return cells


def _is_one_of_many(role: str, counts: Counter[str]) -> bool:
    """Such as tests/1.in, of which an item has any number."""
    return not stem(role).strip("0123456789_-") or (
        bool(re.search(r"\d", role)) and sum(re.sub(r"\d+", "", r) == re.sub(r"\d+", "", role) for r in counts) > 2
    )


def _loosened(role: str) -> str:
    own, affix = stem(role), _TEST_AFFIX.search(stem(role))
    name = "{*}" if not affix else affix[0] + "{*}" if own.startswith("test_") else "{*}" + affix[0]
    return posixpath.join(posixpath.dirname(role), name + suffix(role))


def _are_small_texts(role: str, paths: list[str], folder: Folder) -> bool:
    sample = [path for path in sample_of(paths) if folder.store.size_of(path)]
    is_small = max(map(folder.store.size_of, paths)) <= LONGEST_TEXT
    return is_small and not as_table(role).always_a_table and all(first_lines(folder.store, path) for path in sample)


def _are_copies(paths: list[str], folder: Folder) -> bool:
    """Such as a test framework's header, which says nothing of any item."""
    sample = sample_of(paths)
    return len(sample) > _FEWEST_ITEMS and len({folder.store.read_metadata(path) for path in sample}) == 1


def _word(role: str, roles: dict[str, tuple[str, list[str]]]) -> str:
    """With its extension where that tells it from another, as for example.h and example.cpp, or tests.toml."""

    def plain(role: str) -> str:
        own = stem(role).replace("{*}", "").strip("-_. ")
        above = next((_ROLE_FOLDERS[step] for step in role.lower().split("/")[:-1] if step in _ROLE_FOLDERS), None)
        return own.lower() or above or medium_of(role) or ("code" if is_code(role) or suffix(role) == ".h" else "text")

    is_shared = sum(plain(other) == plain(role) for other in roles) > 1
    return plain(role) + suffix(role).replace(".", "_") if is_shared or suffix(role) in _SETTINGS else plain(role)
