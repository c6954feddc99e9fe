"""`build`: from a source and its data to the release's metadata."""

import json
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..checks import card as card_rules
from ..checks import metadata, privacy, tables
from ..checks.files import half_downloaded
from ..checks.rules import with_ignores
from ..codes import CODES
from ..findings import CannotRun, Finding, Report, has_errors
from ..model import CARD, CROISSANT, Json
from ..read.card import parse_card
from ..render.outputs import render_outputs
from ..resolve.about import agent_node
from ..resolve.gather import Data, gather
from ..resolve.inventory import is_inside, take_inventory
from ..resolve.release import Resolved, fixed_outputs, resolve
from ..scan.cache import Cache
from ..source.loader import Source, load_source
from ..store.address import Address
from ..store.local import LocalStore, has_changed
from ..store.paths import matching
from ..store.writing import locked
from ..text import as_list, counted, human_size, suggest
from ..workers import Progress, job_count, silent
from .ownership import UNSEALED, OutputFolder, previous_outputs, sealed

_DOCUMENT_RULES = (metadata.context, metadata.properties, metadata.rai_properties, metadata.identifiers)


@dataclass(frozen=True)
class Settings:
    check: bool = False
    cache: bool = True
    jobs: int | None = None
    force: bool = False
    anonymous: bool = False
    follow_links: bool = False
    scheduler: str | None = None
    progress: Progress = silent
    lenient: bool = False  # a figure that cannot be computed reads n/a


def build(
    source: Address,
    data: Address | None = None,
    out: Address | None = None,
    *,
    check: bool = False,
    cache: bool = True,
    jobs: int | None = None,
    force: bool = False,
    anonymous: bool = False,
    follow_links: bool = False,
    allow_template: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Writes the metadata unless the report has errors. With `check`, reports stale outputs and writes nothing."""
    loaded = load_source(Path(source))
    if "template" in loaded.section("card") and not allow_template:
        raise CannotRun(f"{source} names a template, which can run code. If you trust it, pass --allow-template.")
    folder = Path(source).parent if data is None else Path(data)
    settings = Settings(check, cache, jobs, force, anonymous, follow_links, scheduler, progress)
    return build_source(loaded, folder, folder if out is None else Path(out), settings)


def build_source(source: Source, folder: Path, out: Path, settings: Settings) -> Report:
    store = LocalStore(folder, follow_links=settings.follow_links)
    if out.exists() and not out.is_dir():
        raise CannotRun(f"{out} is not a folder.")
    is_new = not out.exists() and not settings.check
    if is_new:
        out.mkdir(parents=True)
    try:
        with locked(out) if out.is_dir() else nullcontext():
            report = _build(source, store, out, settings)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()
    report.findings = with_ignores(dict.fromkeys(report.findings), source.section("ignore"), {})
    if not report.ok and not report.summary:
        report.summary = f"{counted(report.count('error'), 'error')}. Nothing was written."
    return report


def read_data(source: Source, store: LocalStore, out: Path, settings: Settings) -> tuple[Data, Resolved]:
    """Reads the data and holds it against the source. Findings gather in the source and the data."""
    inventory = take_inventory(source, _data_paths(source, store, out))
    data = Data(store, inventory, Cache(store.roots[0]) if settings.cache else None)
    gather(source, data, job_count(settings.jobs), settings.scheduler, settings.progress)
    resolved = resolve(source, data, settings.lenient)
    data.findings += _contradictions(resolved, data)
    return data, resolved


def _build(source: Source, store: LocalStore, out: Path, settings: Settings) -> Report:
    for code in (code for code in source.section("ignore") if code not in CODES):
        source.report("invalid-value", f"`{code}` is no finding code.", code, suggest(code, CODES))
    secrets = _make_anonymous(source) if settings.anonymous else None
    data, resolved = read_data(source, store, out, settings)

    def findings(*but: str) -> list[Finding]:
        found = [*sorted(source.findings, key=lambda finding: finding.line or 0), *data.findings]
        return [finding for finding in found if finding.code not in but]

    if has_errors(findings()):
        return Report(findings("parquet-twin", "undescribed-fields"))
    folder, own_path = OutputFolder(out), _own_path(source, store)
    recorded = {**({"source": own_path} if own_path else {}), "seal": UNSEALED}
    outputs = render_outputs(source, resolved, data, folder.existing, recorded)
    outputs[CROISSANT] = sealed(outputs[CROISSANT])
    data.findings += _output_faults(outputs, data, secrets)
    if has_errors(findings()):
        return Report(findings())
    update = folder.plan(outputs, data.inventory.paths)
    name = f"{resolved.release.name} {resolved.release.version}"
    if settings.check:
        stale = list(update.staleness())
        return Report(findings() + stale, summary=f"{name}: " + (f"{len(stale)} stale." if stale else "up to date."))
    data.findings += update.losses(source.section("imported"), settings.force)
    if has_errors(findings()):
        return Report(findings("file-replaced"))
    update.apply()
    return Report(findings(), written=list(update.stale), summary=f"{name}: {_extent(data)}.")


def _extent(data: Data) -> str:
    paths, rows = data.inventory.paths, sum(table.rows for table in data.tables.values())
    size = human_size(sum(data.store.files[path].size for path in paths))
    return (
        f"{counted(len(paths), 'data file')} ({size}), {counted(rows, 'row')} in {counted(len(data.tables), 'table')}"
    )


def _own_path(source: Source, store: LocalStore) -> str | None:
    own = source.path.resolve()
    return own.relative_to(store.roots[0]).as_posix() if own.is_relative_to(store.roots[0]) else None


def _data_paths(source: Source, store: LocalStore, out: Path) -> list[str]:
    """The source is no data, and nor are outputs, old or new."""
    root, target = Path(store.roots[0]), out.resolve()
    tables = source.section("tables").values()
    adopted = {table.get("path") for table in tables if "derive" not in table}  # a derived table, now kept by hand
    left_out = {_own_path(source, store), *fixed_outputs(source), *(previous_outputs(root).paths - adopted)}
    patterns = [pattern for pattern in as_list(source.document.get("exclude")) if is_inside(source, pattern)]
    left_out |= set(matching(patterns, store.files))
    inner = f"{target.relative_to(root).as_posix()}/" if target != root and target.is_relative_to(root) else None
    return [p for p in store.files if p not in left_out and not (inner and p.startswith(inner))]


def _contradictions(resolved: Resolved, data: Data) -> Iterator[Finding]:
    release = resolved.release
    excluded = matching(as_list(resolved.document.get("exclude")), [f.file or "" for f in data.store.findings])
    yield from (finding for finding in data.store.findings if finding.file not in excluded)
    yield from half_downloaded(data.inventory.paths)
    for path in data.inventory.paths:
        if not path.isascii() and re.search("[\ud800-\udfff]", path):
            yield Finding("unreadable-file", "Its name is not UTF-8.", ascii(path), fix="Rename it.")
    yield from tables.keys(release, data.tables)
    yield from tables.references(release, data.tables)
    yield from tables.splits(release, data.tables, data.split_file)
    for file_set, plan in zip(release.file_sets, data.inventory.sets.values(), strict=True):
        yield from tables.rows_against_files(file_set, plan.members, data.facts, data.tables)
    if resolved.hosting.hub:
        yield from card_rules.hub_limits({path: data.store.files[path].size for path in data.facts}, "warning")
    # Tables are read apart from their hashing, so they may have changed in between.
    for path in data.inventory.singles:
        if has_changed(data.store.files[path]):
            yield Finding("file-changed", "It changed while it was being read.", path)


def _output_faults(outputs: dict[str, bytes], data: Data, secrets: list[str] | None) -> Iterator[Finding]:
    """What passed-through keys can break is caught on the finished files."""
    document, card = json.loads(outputs[CROISSANT]), parse_card(outputs[CARD])
    for rule in _DOCUMENT_RULES if isinstance(document.get("@context"), dict) else _DOCUMENT_RULES[:1]:
        yield from rule(document)
    yield from card_rules.front_matter(card)
    yield from card_rules.configs(card, [*data.facts, *outputs])
    for path in outputs.keys() & data.facts.keys():
        yield Finding(
            "would-overwrite", "It is a data file, and an output needs its name.", path, fix="Move the data file."
        )
    if secrets is not None:
        in_tables = {path for paths in data.inventory.tables.values() for path in paths}
        texts = {path: content.decode() for path, content in outputs.items() if not path.endswith(".parquet")}
        texts |= privacy.text_files(data.store, [path for path in data.facts if path not in in_tables])
        yield from privacy.traces(
            "identity-trace", privacy.identity_search(secrets), data.facts, texts, data.tables.values()
        )


def _make_anonymous(source: Source) -> list[str]:
    """Takes the authors out of the source, and returns the words that would give them away."""
    dataset: Json = source.section("dataset")
    overrides = dict(source.section("anonymous"))
    agents = [agent_node(agent, "person") for agent in dataset.get("creators", [])]
    agents += [agent_node(dataset.pop("publisher"), "organization")] if "publisher" in dataset else []
    terms = [*privacy.author_terms(agents), *as_list(overrides.pop("terms", None))]
    dataset |= {"creators": [{"name": privacy.ANONYMOUS, "type": "organization"}], **overrides}
    return terms
