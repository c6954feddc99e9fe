"""Proves the card through `datasets` itself: each config loads, and each split has the rows that we count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Skipped, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import CARD, Json, RecordSet
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import as_list, counted, listing
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.scan.scanner import MISSING_EXTRA
from forcebody_meta.data.tables import queries
from forcebody_meta.formats import datasets_adapter
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG, SplitFiles, config_files, split_patterns
from forcebody_meta.formats.datasets_view import builder_of, is_read_safely, reads_whole_files
from forcebody_meta.formats.registry import PACKINGS, as_table
from forcebody_meta.storage.paths import is_safe, suffix

from .card import card_of
from .card import configs as config_faults
from .datasets_card import misleads_datasets

_CODE = "datasets-mismatch"
# What a default check spends on this, which keeps it to a few seconds.
_MOST_CONFIGS = 12
_MOST_FILES = 5000
_MOST_BYTES = 32 * MIB
_EXPANSION = 5  # assumed of a compressed file
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class _Config:
    name: str | None
    files: SplitFiles
    size: int  # that `datasets` parses


@rule(
    Code(
        "datasets-mismatch",
        "warning",
        "`datasets` fails on a config, or gives other rows than the data has.",
        "Correct the entry under `configs` or `dataset_info`, or build the card again.",
    )
)
def datasets_gives_the_rows(evidence: Evidence) -> Results:
    entries = _entries(evidence)
    paths = [path for path in evidence.published.paths if builder_of(path) is not None]
    is_unbounded = evidence.options.full or evidence.options.strict
    if not datasets_adapter.is_installed():
        yield _not_run("Without the `datasets` extra, the card's configs were not loaded.", "the `datasets` extra")
        raise Idle("the `datasets` extra is not installed")
    if len(paths) > _MOST_FILES and not is_unbounded:
        raise Skipped(f"above {_MOST_FILES:,} files, only --full loads the card in `datasets`")
    if _has_known_fault(evidence):
        raise Skipped("the faults of the card's configs or of their files come first")
    configs = _affordable(entries, paths, evidence.contents, is_unbounded)
    if left_out := len(entries) - len(configs):
        yield Unverified(_CODE, f"only --full loads {left_out:,} of {counted(len(entries), 'config')} in `datasets`")
    if not configs:
        return
    if not all(is_read_safely(builder_of(p)) for c in configs for files in c.files.values() for p in files):
        raise Idle("`datasets` would open archives, or files that need a native library")
    locations = {path: evidence.store.files[path].location for path in (*paths, CARD)}
    with datasets_adapter.download_of(locations) as download:
        yield from _compared(configs, download, evidence.contents)


def _entries(evidence: Evidence) -> list[Json]:
    """The card's configs, the default first. Raises Skipped unless it is safe and useful to load them."""
    card = card_of(evidence.metadata)
    evidence.need_data()
    entries = as_list(card.front.get("configs")) or ([{}] if evidence.published.build_info else [])
    if not entries or card.problem or not all(isinstance(entry, dict) for entry in entries):
        raise Idle("the card has no configs that can be read")
    if evidence.options.quick:
        raise Skipped("--quick reads no values")
    if evidence.store.is_remote or not all(evidence.store.files[path].location for path in evidence.published.paths):
        raise Idle("`datasets` is run only on a local folder")
    places = [str(entry.get("data_dir") or "") for entry in entries]
    places += [pattern for entry in entries for patterns in split_patterns(entry).values() for pattern in patterns]
    if not all(is_safe(place) and ":" not in place and not place.startswith("~") for place in places if place):
        raise Idle("a config names files outside the release")
    return sorted(entries, key=lambda e: not (e.get("default") is True or e.get("config_name") == DEFAULT_CONFIG))


def _has_known_fault(evidence: Evidence) -> bool:
    """Another rule reports it, and `datasets` would only fail on it too."""
    seen, card = evidence.metadata, card_of(evidence.metadata)
    if any(config_faults(card, seen.paths)) or any(misleads_datasets(card, seen.paths or (), seen.file)):
        return True
    damaged = [path for path, facts in evidence.facts.items() if facts.problem and as_table(path).kind == "table"]
    return bool(damaged) or any(
        name not in evidence.tables for name, own in evidence.related.tables.items() if own.paths
    )


def _affordable(entries: list[Json], paths: Sequence[str], contents: Contents, is_unbounded: bool) -> list[_Config]:
    configs, room = [], _MOST_BYTES
    for entry in entries if is_unbounded else entries[:_MOST_CONFIGS]:
        files = _with_metadata_files(entry, paths)
        size = sum(_parsed_bytes(path, contents) for own in files.values() for path in own)
        if is_unbounded or size <= room:
            name = entry.get("config_name")
            configs.append(_Config(None if name is None else str(name), files, size))
            room -= size
    return configs


def _with_metadata_files(entry: Json, paths: Sequence[str]) -> SplitFiles:
    """A split of media that has tables of their rows is just those tables."""
    names = set(map(str, as_list(entry.get("metadata_filenames"))))
    tables = [path for path in paths if path.rpartition("/")[2] in names]
    return config_files(entry, tables or paths)


def _parsed_bytes(path: str, contents: Contents) -> int:
    if reads_whole_files(builder_of(path)):
        return 0
    is_compressed = as_table(path).columnar or suffix(path)[1:] in PACKINGS
    return contents.store.size_of(path) * (_EXPANSION if is_compressed else 1)


def _compared(configs: list[_Config], download: datasets_adapter.Download, contents: Contents) -> Results:
    failures: dict[str, list[str]] = {}
    for config in configs:
        name = f"`{config.name or DEFAULT_CONFIG}`"
        try:
            given = download.rows_by_split(config.name, streaming=config.size > _MOST_BYTES)
        except datasets_adapter.LacksPackage as error:
            yield _not_run(f"`datasets` could not load the config {name}: {error}", "the package that it names")
            continue
        except datasets_adapter.LoadFailed as error:
            failures.setdefault(str(error)[:_LONGEST_QUOTE], []).append(name)
            continue
        for split, rows in _our_counts(config, contents):
            if given.get(split, 0) != rows:
                message = f"In the config {name}, `datasets` gives {counted(given.get(split, 0), 'row')} for `{split}`"
                yield Finding(_CODE, f"{message}, and the data has {rows:,}.", CARD, field="configs")
            yield Examined(1, "split")
        yield Examined(1, "config")
    for cause, names in failures.items():
        yield Finding(_CODE, f"`datasets` cannot load {listing(names)}. It says: {cause}", CARD, field="configs")


def _our_counts(config: _Config, contents: Contents) -> Iterator[tuple[str, int]]:
    """Of the splits whose rows we know. Copies are held to the table that they were made of."""
    release = contents.release
    table = release.tables.get(config.name or "")
    outputs = set(release.build_info.outputs if release.build_info else ())
    is_copy = all(own and outputs.issuperset(own) for own in config.files.values())
    if table and table.name in contents.tables and table.splits.by and table.splits.names and is_copy:
        counts = {str(value): n for value, n in queries.tally(contents.tables[table.name], table.splits.by).items()}
        yield from ((table.splits.renamed.get(name, name), counts.get(name, 0)) for name in table.splits.names)
        return
    owners: dict[str, list[RecordSet]] = {}
    for record_set, _ in contents.readable():
        for path in {*record_set.paths, *record_set.splits.files.values()}:
            owners.setdefault(path, []).append(record_set)
    for split, paths in config.files.items():
        first = owners.get(paths[0], []) if paths else []
        if len(first) == 1 and set(first[0].paths) == set(paths):
            yield split, contents.tables[first[0].name].rows
            continue
        rows = [_rows_in(path, owners.get(path, []), contents) for path in paths]
        if rows and None not in rows:
            yield split, sum(filter(None, rows))


def _rows_in(path: str, owners: list[RecordSet], contents: Contents) -> int | None:
    try:
        if len(owners) == 1:
            return contents.opened.split_file(owners[0], path).rows
        return contents.opened.read([path], Reading()).rows if as_table(path).columnar else None
    except Unreadable:  # another rule reports it
        return None


def _not_run(message: str, wanted: str) -> Finding:
    return Finding(MISSING_EXTRA, message[: 2 * _LONGEST_QUOTE], CARD, fix=f"Install {wanted}.", severity="note")
