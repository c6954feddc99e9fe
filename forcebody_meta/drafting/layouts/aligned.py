"""Files whose lines correspond: train.en and train.de, or seq.in, seq.out and label in a folder for each split."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import in_words, without_empty
from forcebody_meta.data.infer.patterns import is_split_name, split_in
from forcebody_meta.drafting.derived_entries import (
    PATTERN_SYNTAX,
    Entries,
    column_name,
    files_of,
    folder_pattern,
    parts_of,
)
from forcebody_meta.drafting.grouping import clusters, grouped
from forcebody_meta.drafting.probes import is_documentation
from forcebody_meta.drafting.task_names import are_languages
from forcebody_meta.drafting.text_kinds import LINES, are_rows_of_numbers, first_lines, is_prose
from forcebody_meta.formats.registry import PACKINGS, format_of, is_code, media_type
from forcebody_meta.formats.tabular.grid import Grid
from forcebody_meta.formats.tabular.lines import line_blocks

from .base import Claim, Folder

_ROLE, _SPLIT = "\1", "\2"  # in a file's name, while names are compared
_ENDING = re.compile(rf"(\.txt)?(\.({'|'.join(PACKINGS)}))?$")
_USUAL_ROLE = re.compile(r"src|tgt|trg|source|target|in|out|inputs?|outputs?|labels?|tags|words|texts?|complex|simple")
_LABELS = re.compile(r"y|labels?|targets?|class(es)?", re.I)
_ALSO_LANGUAGES = re.compile(r"\.(pt|ts)$")
_MOST_ROLES = 250  # FLORES has a file for each of 204 languages
_MOST_UNSPLIT = 20  # bundles. More are pairs of documents
_FEWEST_LINES = 10  # for equal lengths to be no chance


@dataclass(frozen=True)
class _Bundle:
    """The files of one split."""

    folders: tuple[str, ...]
    name: str  # with a mark for the role
    files: dict[str, str]  # by role

    @property
    def split_in_name(self) -> str | None:
        """With what qualifies it, as in test_2016_flickr."""
        word = split_in(f"{self.name}.txt")
        found = word and re.search(rf"(?<![A-Za-z]){word}([-_][A-Za-z0-9]+)*", self.name)
        return found[0] if found else None

    @property
    def has_split(self) -> bool:
        return bool(self.split_in_name) or any(map(is_split_name, self.folders))

    @property
    def form(self) -> str:
        return self.name.replace(self.split_in_name, _SPLIT, 1) if self.split_in_name else self.name


def recognise(folder: Folder) -> Claim | None:
    entries, roles = Entries(folder), dict[str, None]()
    bundles = list(_bundles(folder))
    for alike in grouped(bundles, lambda bundle: (len(bundle.folders), bundle.form)):
        for family in clusters(alike, lambda bundle: frozenset(bundle.files), 0.6):
            roles |= dict.fromkeys(_add_table(family, entries))
    if not entries.tables:
        return None
    named = [f"`{role}`" for role in roles]
    evidence = f"files whose lines correspond, for {in_words(named) if len(named) < 7 else f'{len(named)} columns'}"
    return Claim(evidence=evidence, source=entries.source, paths=entries.paths)


def _bundles(folder: Folder) -> Iterator[_Bundle]:
    by_name: dict[tuple[str, str], dict[str, str]] = {}
    for path in filter(_may_have_lines, folder.paths):
        for name, role in _ways_to_read(path):
            by_name.setdefault((path.rpartition("/")[0], name), {})[role] = path
    named = [
        _Bundle(tuple(filter(None, place.split("/"))), name, files)
        for (place, name), files in by_name.items()
        if 1 < len(files) <= _MOST_ROLES
    ]
    if sum(not bundle.has_split for bundle in named) > _MOST_UNSPLIT and not folder.is_named:
        named = [bundle for bundle in named if bundle.has_split]
    taken: set[str] = set()
    for alike in sorted(grouped(named, lambda bundle: bundle.form), key=lambda own: -len(own[0].files)):
        if len(alike) <= _MOST_ROLES or folder.is_named:
            for bundle in (bundle for bundle in alike if taken.isdisjoint(bundle.files.values())):
                if len(files := _corresponding(bundle, folder)) > 1:
                    taken.update(files.values())
                    yield replace(bundle, files=files)


def _may_have_lines(path: str) -> bool:
    has_format = (format_of(path) or is_code(path)) and not _ALSO_LANGUAGES.search(path)
    is_other = has_format or is_documentation(path) or PATTERN_SYNTAX.search(path)
    return not is_other and not media_type(path).endswith(("xml", "yaml"))


def _ways_to_read(path: str) -> Iterator[tuple[str, str]]:
    """The role is the last word of the name or its first, or all of it where the folder is the split."""
    place, _, name = path.rpartition("/")
    base = _ENDING.sub("", name, 1)
    found = [re.search(r"(?<=\.)[^.]+$", base) or re.search(r"(?<=[-_])[^-_]+$", base)]
    found += [re.match(r"[^-_.]+(?=[-_.])", base)] if split_in(f"{base}.txt") else []
    found += [re.match(r"[^.]+(?=\.)", base)] if is_split_name(base.rpartition(".")[2]) else []
    found += [re.match(".+", base)] if is_split_name(place.rpartition("/")[2]) else []
    for role in filter(None, found):
        if role[0][0].isalpha() and not is_split_name(role[0]) and not re.search(r"\d\d", role[0]):
            yield name[: role.start()] + _ROLE + name[role.end() :], role[0]


def _corresponding(bundle: _Bundle, folder: Folder) -> dict[str, str]:
    """Files whose names say that they belong together are kept even if their lengths differ, which is a fault."""
    tables = {probe.path for probe in folder.probes(list(bundle.files.values())) if probe.format != LINES}
    has_labels = any(_LABELS.fullmatch(role) for role, path in bundle.files.items() if path not in tables)
    starts = {
        role: first_lines(folder.store, path) for role, path in bundle.files.items() if has_labels or path not in tables
    }
    features = {role for role, lines in starts.items() if has_labels and are_rows_of_numbers(lines)}
    starts = {role: lines for role, lines in starts.items() if role in features or bundle.files[role] not in tables}
    files = {role: bundle.files[role] for role, lines in starts.items() if lines}
    are_usual = len(files) > 1 and (_are_usual(list(files)) or folder.is_named)
    if are_usual and (bundle.has_split or folder.is_named):
        return files
    if len(files) < 2 or not (are_usual or features or any(is_prose(starts[role]) for role in files)):
        return {}
    lengths = {role: _length(folder, path) for role, path in files.items()}
    length = Counter(lengths.values()).most_common(1)[0][0]
    return {role: path for role, path in files.items() if lengths[role] == length >= _FEWEST_LINES}


def _are_usual(roles: Sequence[str]) -> bool:
    return all(_USUAL_ROLE.fullmatch(role.rpartition(".")[2]) for role in roles) or are_languages(set(roles))


def _length(folder: Folder, path: str) -> int:
    try:
        with folder.store.open(path) as file:
            return sum(map(len, line_blocks(file, Grid(path), Reading(), ends_at_return=False)))
    except Unreadable:
        return 0


def _add_table(family: list[_Bundle], entries: Entries) -> list[str]:
    """Returns its roles. Bundles that no one pattern finds alone get a table each."""
    first, members = family[0], [path for bundle in family for path in bundle.files.values()]
    taken = {"split"} if first.split_in_name else set()
    folders = [[_SPLIT if step == bundle.split_in_name else step for step in bundle.folders] for bundle in family]
    steps = folder_pattern(folders, "subset", taken)
    subsets = [part for part in parts_of(steps) if part != "split"]
    has_splits, roles = "split" in taken, sorted({role for bundle in family for role in bundle.files})
    columns = {column_name(role, taken): role for role in roles}
    splits = "|".join(sorted({bundle.split_in_name or "" for bundle in family}))
    for split_part in ("{split}", f"{{split:{splits}}}"):
        template = "/".join([*steps, first.form]).replace(_SPLIT, split_part)
        patterns = {column: template.replace(_ROLE, role) for column, role in columns.items()}
        if files_of(patterns.values(), entries.folder.all_paths) == set(members):
            break
    else:
        return [role for bundle in family if len(family) > 1 for role in _add_table([bundle], entries)]
    words = [word for word in re.split(rf"[_.{_ROLE}{_SPLIT}]", _ENDING.sub("", first.form, 1)) if word.strip("-")]
    wanted = "_".join(words) or next((step for step in reversed(steps) if step.isalnum() and entries.tables), None)
    name = entries.folder.free_name(wanted or entries.folder.name)
    configs = {own for step, *values in zip(steps, *folders, strict=True) if "{" in step for own in values}
    configs = {name for name in configs if not is_split_name(name)}
    has_configs = entries.configs.isdisjoint(configs)  # two cannot have one name
    entries.configs |= configs
    entry = {"tasks": subsets[0] if len(subsets) == 1 else subsets} if has_configs else {}
    entries.tables[name] = without_empty({"derive": {"lines": patterns}, **entry})
    entries.tables[name] |= {"splits": {"by": "split"}} if has_splits else {}
    entries.add_originals(name, members, patterns.values())
    return roles
