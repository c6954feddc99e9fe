"""The general inference: tables and sets from files that follow no known convention."""

import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import FileSet, Json, Link, RecordSet, Release, Splits
from forcebody_meta.core.reading import WHOLE_FILE, Reading
from forcebody_meta.core.text import claim, identifier
from forcebody_meta.core.workers import Progress, job_count
from forcebody_meta.data.contents import Contents, OpenTables
from forcebody_meta.data.infer.patterns import Pattern, globs_for, is_exact, propose, split_in, stretched
from forcebody_meta.data.infer.relations import guess_key, row_link, split_files_of
from forcebody_meta.data.infer.release import MOSTLY
from forcebody_meta.data.infer.uneven_patterns import propose_any
from forcebody_meta.data.recordings.opening import BY_EXTENSION, Kind
from forcebody_meta.data.scan.scanner import problems, request, scan
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.reader import is_parquet, read_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.writing import csv_bytes
from forcebody_meta.formats.datasets_configs import split_of_shard
from forcebody_meta.formats.gridded.zarr_paths import store_roots
from forcebody_meta.formats.registry import ZARR, format_named, format_of, is_archive, media_type, recording_format
from forcebody_meta.formats.tabular.json_outline import SPLIT_COLUMN, SPLITS
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import matching, stem, suffix
from forcebody_meta.storage.patterns import PART, pattern_regex

from .grouping import FEWEST, are_named_for_splits, grouped, set_groups, table_groups
from .probes import Probe, is_documentation, probes_of, with_headers_agreed
from .split_paths import located_by_split, pools_splits
from .table_names import distinct_name, is_plain_name, places_of_words, telling_name

_SHARD = re.compile(
    r"((part|shard|data|chunk|file)[-_.]?)?\d+|.*[-_.]\d+[-_]of[-_]\d+.*|part-\d+-.*|[a-z]+[-_]\d{4,}", re.I
)
_NUMBERED_PIECE = re.compile(r"(part|shard|chunk|file|batch)[-_.]?\d*", re.I)
_NO_NAMES = {"of", "part", "shard", "chunk", "train", "metadata", "snappy"}
_MOST_KEY_VALUES = 100_000
_FEWEST_TEXTS = 6
_BY_MEDIUM = {"image": "images", "audio": "audio", "video": "videos"}
_AS_TABLE, _AS_SAMPLES, _AS_STORE = Kind("table"), Kind("webdataset"), Kind(ZARR.name)


@dataclass
class Outline:
    """A folder as tables and sets of files, before anything is known of how they relate."""

    store: Store
    paths: list[str]  # with the members of archives
    progress: Progress
    name: str = ""  # the dataset's
    shards: list[str] = field(default_factory=list)  # of a WebDataset
    findings: list[Finding] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    record_sets: list[RecordSet] = field(default_factory=list)
    located: dict[str, Json] = field(default_factory=dict)  # by table: the keys that find and read its files
    file_sets: list[FileSet] = field(default_factory=list)
    members: dict[str, list[str]] = field(default_factory=dict)
    facts: dict[str, Facts] = field(default_factory=dict)
    companions: set[str] = field(default_factory=set)
    patterns: dict[str, Pattern] = field(default_factory=dict)  # by set: of those that no table of the folder names
    taken: set[str] = field(default_factory=lambda: {"dataset"})
    places: dict[str, set[str]] = field(default_factory=dict)  # by a name in tables' paths: the folders with it
    files_with_list: Counter[str | None] = field(default_factory=Counter)  # by its key
    _probes: dict[str, list[Probe]] = field(default_factory=dict)

    def probes(self, paths: Sequence[str]) -> list[Probe]:
        """The tables in these files. Each file is looked at once."""
        unseen = [path for path in paths if path not in self._probes]
        for done, path in enumerate(unseen, 1):
            self._probes[path] = list(probes_of(self.store, path, self.findings, self._recordings))
            self.progress("Looking for tables", done, len(unseen))
        return with_headers_agreed(self.store, [probe for path in paths for probe in self._probes[path]])

    @cached_property
    def _recordings(self) -> set[str]:
        return {stem(path) for path in self.paths if media_type(path).startswith(("audio/", "video/"))}

    def contents(self) -> Contents:
        release = Release({}, file_sets=tuple(self.file_sets), record_sets=tuple(self.record_sets))
        return Contents(
            release=release,
            opened=OpenTables(self.store),
            paths=self.paths,
            tables=self.tables,
            members=self.members,
            facts=self.facts,
        )

    def keys(self) -> dict[str, set[str]]:
        """The text keys of the tables so far, each under the name by which a column refers to it."""
        found = {}
        for name, table in self.tables.items():
            key = guess_key(table, 1) if table.rows <= _MOST_KEY_VALUES else None
            if key and table.columns[key].type == "text" and "derive" not in self.located[name]:
                found[f"{name}_{key}" if key.lower() in ("id", "name", "key") else key] = set(queries.tally(table, key))
        return found


def outline_of(store: Store, paths: list[str], progress: Progress) -> Outline:
    """With the folder's files listed, and nothing yet made of them."""
    outline = Outline(store, [], progress)
    outline.shards = _open_archives(outline, paths)
    return outline


def infer(outline: Outline, paths: list[str], repeats: Collection[str] = ()) -> None:
    """Adds tables and sets for these files, which no layout has claimed. `repeats` are not pooled with the others."""
    store = outline.store
    probes = outline.probes(paths)
    outline.files_with_list = Counter(probe.records for probe in probes)
    groups = table_groups([probe for probe in probes if probe.path not in repeats])
    groups += table_groups([probe for probe in probes if probe.path in repeats])
    claimed = (path for record_set in outline.record_sets for path in record_set.paths)
    outline.places = places_of_words([*claimed, *(probe.path for group in groups for probe in group)])
    trials = [[probe.path for probe in group] for group in groups if _are_trials(group)]
    for group in sorted((g for g in groups if not _are_trials(g)), key=lambda group: len(group) > 1):
        for own in ([probe] for probe in group) if _are_copies(group, outline) else [group]:
            _add_table(outline, own)
    used = {path for r in outline.record_sets for path in r.paths} | {path for group in trials for path in group}
    rest = [path for path in paths if path not in used and not is_documentation(path)]
    kinds = dict.fromkeys(filter(recording_format, rest), BY_EXTENSION) | {p: _AS_TABLE for g in trials for p in g}
    kinds |= dict.fromkeys(store_roots(rest), _AS_STORE)
    requests = [request(store, path, (), kind=kind) for path, kind in kinds.items()]
    outline.companions |= {path for wanted in requests for path, _ in wanted.companions}
    facts = scan(requests, job_count(None), progress=outline.progress)
    outline.facts |= facts
    outline.findings += problems(facts)
    for members in trials:
        _add_set(outline, members, _AS_TABLE)
    for members in set_groups([path for path in rest if path not in outline.companions], outline.facts, store):
        if not all(split_in(path) and suffix(path) == ".txt" for path in members):  # those list the splits
            _add_set(outline, members, kinds.get(members[0], BY_EXTENSION))
    for archives in grouped(outline.shards, lambda path: (path.count("/"), suffix(path))):
        name = claim(_name_of(archives, propose(archives)), outline.taken)
        globs = tuple(globs_for(archives, [*outline.shards, *outline.paths]))
        outline.file_sets.append(FileSet(name, name, globs, holds_arrays=True, format=_AS_SAMPLES.format))
        outline.members[name] = archives


def _open_archives(outline: Outline, paths: list[str]) -> list[str]:
    """Lists the members in place of their archives. Returns the WebDataset shards, which stay whole."""
    shards = []
    for path in paths:
        try:
            members = list(outline.store.members(path)) if is_archive(path) else [path]
        except Unreadable as error:
            outline.findings.append(error.finding)
            continue
        stems = Counter(re.sub(r"\.[^/]*$", "", member[len(path) :]) for member in members)
        format = format_of(path)
        if format and format.sequential and len(members) >= 2 * len(stems) > 2:
            shards.append(path)
        else:
            outline.paths += [member for member in members if member == path or not is_archive(member)]
    return shards


def _are_trials(group: list[Probe]) -> bool:
    signals = sum(probe.is_signal for probe in group)
    return len(group) > 1 and 2 * signals > len(group) and not all(_is_shard(probe.path) for probe in group)


def _are_copies(group: list[Probe], outline: Outline) -> bool:
    """Such as manifest_train.csv and manifest_test.csv beside manifest.csv. The inference ties them to that."""
    parents = [table for table in outline.tables.values() if set(table.names) == group[0].names]
    if not parents or len(group) < 2 or len({split_in(probe.path) for probe in group} - {None}) < len(group):
        return False
    try:
        parts = {probe.path: read_table(outline.store.open, [probe.path], Reading()) for probe in group}
    except Unreadable:
        return False
    return any(len(split_files_of(parent, parts, MOSTLY)) == len(group) for parent in parents)


def _is_shard(path: str) -> bool:
    name = stem(path)
    return bool(re.search(r"\d-of-\d|^(part|shard|chunk)\W?\d", name)) or name == split_in(path)


def _name_of(members: Sequence[str], pattern: Pattern | None) -> str:
    """The last word that all its paths have, or else what the files are."""
    if len(members) == 1 and not _SHARD.fullmatch(stem(members[0])) and stem(members[0]) not in _NO_NAMES:
        return identifier(stem(members[0]))
    *folders, name = (pattern.text if pattern else members[0]).removesuffix(suffix(members[0])).split("/")
    words = [word for word in re.split(r"[-_.]", PART.sub("#", name)) if re.fullmatch(r"[^\W\d_]\w+", word)]
    words = [word for word in words if word.lower() not in pattern.parts] if pattern else []
    words = words or (_shared_words(members) if not pattern or name == "{name}" else [])
    constant = [f.removesuffix(suffix(f)) for f in folders if "{" not in f and all(f"{f}/" in p for p in members)]
    found = [word for word in (*constant, "_".join(words)) if word and word not in _NO_NAMES and not split_in(word)]
    found = [word for word in found if not _NUMBERED_PIECE.fullmatch(word)]
    medium, format = media_type(members[0]).partition("/")[0], recording_format(members[0])
    return identifier(found[-1] if found else _BY_MEDIUM.get(medium) or (format.name if format else "data"))


def _shared_words(members: Sequence[str]) -> list[str]:
    """Of names that have no one pattern."""
    first, *others = (re.split(r"[-_.]", stem(path)) for path in members)
    return [word for word in first if word.isalpha() and len(word) > 1 and others and all(word in o for o in others)]


def _table_name(outline: Outline, group: list[Probe], pattern: Pattern | None) -> str:
    """The key of its list, unless that says nothing or other files have it too, as each task has its `examples`."""
    members, records = [probe.path for probe in group], group[0].records
    if records and records != WHOLE_FILE:
        key, is_shared = records.rpartition(".")[2], outline.files_with_list[records] > len(group)
        if len(outline.probes(members[:1])) > 1 or not (is_shared or is_plain_name(key)):
            return key
    return telling_name(_name_of(members, pattern), members, outline.name, outline.taken)


def _add_table(outline: Outline, group: list[Probe]) -> None:
    members, records = [probe.path for probe in group], group[0].records
    keys = group[0].keys
    pattern = propose(members, outline.keys()) if len(members) > 1 else None
    if pattern and not is_exact(pattern, members, outline.paths):
        pattern = stretched(members, outline.keys()) or pattern
    located = _locate(members, pattern, outline.paths)
    apart = [[probe] for probe in group]
    if pools_splits(members, located or {}):
        located = located_by_split(members, outline.paths)
        folders = grouped(group, lambda probe: probe.path.rpartition("/")[0])
        apart = folders if len(folders) > 1 else apart
    if located is None:  # no one pattern finds just these
        for own in apart:
            _add_table(outline, own)
        return
    files = located.get("splits", {}).get("files", {})
    split_of = {path: split for split, wanted in files.items() for path in matching([wanted], members)}
    has_parts = len(members) > 1 and PART.search(located.get("path", ""))
    reading = Reading(**keys, pattern=located["path"] if has_parts else None)
    try:
        table = read_table(outline.store.open, members, replace(reading, split_column="split", split_of=split_of))
    except Unreadable as error:
        for probe in group if len(group) > 1 else ():
            _add_table(outline, [probe])
        outline.findings += [error.finding] if len(group) == 1 else []
        return
    outline.findings += table.findings
    name = group[0].sheet or _table_name(outline, group, pattern)
    if records == WHOLE_FILE and any(recording_format(path) and stem(path).endswith(name) for path in outline.paths):
        name += "_sidecars"
    name = distinct_name(identifier(name), members, outline.places.get(identifier(name), ()), outline.taken)
    by = "split" if split_of or (has_parts and "split" in pattern_regex(located["path"]).groupindex) else None
    by = SPLIT_COLUMN if group[0].orient == SPLITS else by
    inferred = frozenset({"table"} if records is None else ())
    outline.record_sets.append(RecordSet(name, paths=tuple(members), splits=Splits(by), inferred=inferred))
    outline.tables[name], outline.located[name] = table, located | keys


def _locate(members: list[str], pattern: Pattern | None, paths: list[str]) -> Json | None:
    """The keys of a source that find just these files, and keep what their paths say."""
    if len(members) == 1:
        return {"path": members[0]}
    parts = dict(pattern.parts) if pattern else {}
    splits = parts.pop("split", None)
    says_nothing = all(_SHARD.fullmatch(stem(p)) for p in members) and not _vary_in_folders(members, splits)
    says_nothing |= are_named_for_splits(members)
    if splits and says_nothing and _differ_by_split_alone(members, splits):
        splits = [str(split_in(path)).lower() for path in members]
    if all(map(split_of_shard, members)) and all(map(split_in, members)):
        splits, says_nothing = [str(split_of_shard(path)) for path in members], True
    is_partitioned = is_parquet(members, Reading()) and all("=" in path.rpartition("/")[0] for path in members)
    if pattern and parts and not says_nothing and not is_partitioned and is_exact(pattern, members, paths):
        return {"path": pattern.text}
    names = splits or [split_in(path) or "" for path in members]
    by_split = grouped(zip(names, members, strict=True), lambda pair: pair[0]) if all(names) else []
    groups = {own[0][0]: [path for _, path in own] for own in by_split} if len(by_split) > 1 else {"": members}
    globs = {name: [own[0]] if len(own) == 1 else globs_for(own, paths) for name, own in groups.items()}
    if any(len(own) > 1 for own in globs.values()):
        return None
    return {"path": globs[""][0]} if "" in globs else {"splits": {"files": {n: own[0] for n, own in globs.items()}}}


def _differ_by_split_alone(members: list[str], splits: list[str]) -> bool:
    """As Train-word.csv and Test-word.csv do. The ending that all share is no part of a split's name."""
    endings = {name.removeprefix(split_in(name) or "") for name in splits}
    return are_named_for_splits(members) and len(endings) == 1 and endings != {""}


def _vary_in_folders(members: list[str], splits: list[str] | None) -> bool:
    """Beyond their splits."""
    return len({path.rpartition("/")[0] for path in members}) > len(set(splits or [""]))


def _add_set(outline: Outline, members: list[str], kind: Kind) -> None:
    is_text = suffix(members[0]) == ".txt" and not any(kind)
    is_media = is_text or media_type(members[0]).partition("/")[0] in _BY_MEDIUM
    keys = outline.keys()
    pattern = propose(members, keys, is_media) if len(members) > 1 else None
    name, row = _name_of(members, pattern), None
    if len(members) >= FEWEST and (kind.format or recording_format(members[0])):
        pattern = propose_any(members, keys, is_media)
    if format_named(kind.format).is_folder:  # their documents all have one name
        folders = [path.rpartition("/")[0] or "store" for path in members]
        name = _name_of(folders, propose(folders) if len(folders) > 1 else None)
    is_tied = row_link(members, outline.record_sets, outline.tables, 1) is not None
    pattern = pattern if pattern and not is_tied and is_exact(pattern, members, outline.paths) else None
    if is_text and outline.tables and len(members) < _FEWEST_TEXTS:
        pattern = None  # such as lists of class names
    partner = next((s for s in outline.file_sets if pattern and _pair_up(pattern, outline.patterns.get(s.name))), None)
    if partner and pattern:
        row = _add_column(outline, partner, name, members, pattern)
    elif pattern:
        is_listed = any(split_in(path) and suffix(path) == ".txt" and path not in members for path in outline.paths)
        is_uneven = ":**}" in pattern.text and not outline.tables  # nothing else would give its files a row each
        if pattern.repeating() or is_listed or is_uneven or set(pattern.parts) & {"split", *keys}:
            row = _add_derived_table(outline, name, members, pattern)
    is_first = row and not partner
    name = claim(
        f"{row.table if row and is_first else name}_files" if is_first or name in outline.taken else name, outline.taken
    )
    is_described = bool(kind.format or recording_format(members[0]))
    globs = tuple(globs_for(members, outline.paths))
    outline.file_sets.append(FileSet(name, name, globs, row=row, holds_arrays=is_described, format=kind.format))
    outline.members[name] = members
    outline.patterns |= {name: pattern} if pattern else {}


def _pair_up(pattern: Pattern, other: Pattern | None) -> bool:
    """Whether each file has its partner in the other set, as an image has its mask, or a trial its forces."""
    if not other or set(other.parts) != set(pattern.parts):
        return False
    own, theirs = (set(zip(*(p.parts[name] for name in pattern.parts), strict=True)) for p in (pattern, other))
    return own == theirs


def _add_column(outline: Outline, partner: FileSet, name: str, members: list[str], pattern: Pattern) -> Link:
    """Gives the files a column in the table of their partners, which is made if need be."""
    theirs = outline.patterns[partner.name]
    row = partner.row or _add_derived_table(outline, "records", outline.members[partner.name], theirs)
    outline.file_sets[outline.file_sets.index(partner)] = replace(partner, row=row)
    table = outline.tables[row.table]
    column = claim(f"{name}_path", set(table.names))
    by_parts = dict(zip(zip(*(pattern.parts[part] for part in theirs.parts), strict=True), members, strict=True))
    paths = [by_parts[parts] for parts in zip(*theirs.parts.values(), strict=True)]  # the first partner made the rows
    columns = dict(zip(table.names, (c.combine_chunks() for c in table.gathered(table.names).columns), strict=True))
    outline.tables[row.table] = Table.of(table.label, columns | {column: paths})
    outline.located[row.table]["derive"]["files"][column] = pattern.text
    return Link(row.table, column)


def _add_derived_table(outline: Outline, name: str, members: list[str], pattern: Pattern) -> Link:
    """A row for each file, with the parts of its path. `build` will write it."""
    in_use = {stem(path) for path in outline.paths if "/" not in path}
    name = claim(name if name not in outline.taken | in_use else f"{name}_index", outline.taken)
    column = claim("path", set(pattern.parts))
    content = csv_bytes([*pattern.parts, column], zip(*pattern.parts.values(), members, strict=True))
    numbers = {part: "integer" for part in pattern.parts if f"{{{part}:d}}" in pattern.text}
    reading = Reading(guesses=False).with_types(numbers)
    outline.tables[name] = read_table(lambda _: io.BytesIO(content), [f"{name}.csv"], reading)
    splits = Splits("split" if "split" in pattern.parts else None)
    outline.record_sets.append(RecordSet(name, paths=(f"{name}.csv",), key=(column,), splits=splits))
    outline.located[name] = {"derive": {"files": {column: pattern.text}}}
    return Link(name, column)
