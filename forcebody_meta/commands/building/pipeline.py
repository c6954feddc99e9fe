"""The steps of a build: read the data, resolve the source, run the rules, stage the outputs, and put them in place."""

import json
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.evidence import Metadata
from forcebody_meta.checks.files.integrity import half_downloaded
from forcebody_meta.checks.mlcroissant.messages import refusals
from forcebody_meta.checks.privacy import exposure
from forcebody_meta.checks.privacy import traces as privacy
from forcebody_meta.checks.registry import build_rules
from forcebody_meta.checks.rules import findings_in, with_ignores
from forcebody_meta.checks.values.rules import bounds_at_build
from forcebody_meta.core.codes import all_codes
from forcebody_meta.core.findings import CannotRun, Finding, Report, has_errors
from forcebody_meta.core.merging import merged
from forcebody_meta.core.model import CARD, CROISSANT, Json
from forcebody_meta.core.text import as_list, counted, human_size, suggest
from forcebody_meta.core.workers import Progress, job_count, silent
from forcebody_meta.croissant.card import parse_card
from forcebody_meta.data.contents import Contents, OpenTables
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.formats.registry import as_table
from forcebody_meta.render.outputs import render_outputs
from forcebody_meta.render.stage import Output, Stage
from forcebody_meta.source.loader import Source
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.about import agent_node
from forcebody_meta.source.resolve.gather import Data, gather
from forcebody_meta.source.resolve.inventory import Inventory, take_inventory
from forcebody_meta.source.resolve.release import Resolved, fixed_outputs, resolve
from forcebody_meta.source.resolve.selection import report_unmatched_exclusions, select_data
from forcebody_meta.storage.address import Address, open_data
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.destinations import check_build_destination
from forcebody_meta.storage.local import has_changed
from forcebody_meta.storage.sharing import on_cluster
from forcebody_meta.storage.writing import locked, staging

from .ownership import UNSEALED, Update, outputs_in, previous_outputs, sealed
from .widened import widened_exclusions


@dataclass(frozen=True, kw_only=True)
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


def build_source(source: Source, data: Address, out: Path, settings: Settings) -> Report:
    store = open_data(data, settings.follow_links)
    if out.exists() and not out.is_dir():
        raise CannotRun(f"{out} is not a folder.")
    if not settings.check and not settings.force:
        check_build_destination(out, store.roots, source.spec.dataset.name)
    is_new = not out.exists() and not settings.check
    if is_new:
        out.mkdir(parents=True)
    try:
        with locked(out) if out.is_dir() else nullcontext(), on_cluster(store, settings.scheduler):
            report = _build(source, store, out, settings)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()
    findings = Accepted.of(source.spec.accept).applied(dict.fromkeys(report.findings))
    report.findings = merged(with_ignores(findings, source.spec.ignore, {}))
    if not report.ok and not report.summary:
        report.summary = f"{counted(report.count('error'), 'error')}. Nothing was written."
    return report


def read_data(source: Source, store: Store, out: Path, settings: Settings, log: Log) -> tuple[Data, Resolved]:
    """Reads the data and validates it against the source."""
    inventory = take_inventory(source.spec, _data_paths(source, store, out, log), store, log)
    if not settings.check:  # a copy of the release lacks what is excluded
        report_unmatched_exclusions(store, log)
        log.extend(widened_exclusions(out, source.spec.exclusions, store.files))
    opened = OpenTables(store, Cache(store.roots[0] if store.roots else store.label) if settings.cache else None)
    jobs = job_count(settings.jobs)
    imports = partial(_import_what_follows, inventory)
    data = gather(source.spec, opened, inventory, jobs, settings.progress, log, meanwhile=imports)
    inspect = partial(Inspection, jobs=jobs, progress=settings.progress)
    resolved = resolve(source, data, log, settings.lenient, inspect)
    log.privacy = PrivacyFilter.of(resolved.contents)
    log.extend(_listing_faults(data))
    log.extend(findings_in(resolved.contents))
    log.extend(bounds_at_build(inspect(resolved.contents)))
    return data, resolved


def _import_what_follows(inventory: Inventory) -> None:
    """After the scan, these would be imported while every other core is idle."""
    if not inventory.tables:  # else Arrow imports it meanwhile, for the first array
        import_module("pandas")
    build_rules()


def _build(source: Source, store: Store, out: Path, settings: Settings) -> Report:
    source, secrets = without_authors(source) if settings.anonymous else (source, None)
    log = Log(source)
    excused = [*source.spec.ignore, *(entry["code"] for entry in source.spec.accept if "code" in entry)]
    for code in (code for code in excused if code not in all_codes()):
        log.report("invalid-value", f"`{code}` is no finding code.", code, suggest(code, all_codes()))
    data, resolved = read_data(source, store, out, settings, log)

    def refusal(*but: str) -> Report:
        return Report([finding for finding in log.findings if finding.code not in but])

    if has_errors(log.findings):
        return refusal("parquet-twin", "undescribed-fields")
    source_path, contents = _source_path(source, store), resolved.contents
    name = f"{resolved.release.name} {resolved.release.version}"
    with staging(out, is_trial=settings.check) as place:
        stage = Stage(place, data.cache)
        outputs, croissant = render_outputs(resolved, data.derived, stage, log, source_path=source_path, seal=UNSEALED)
        outputs[CROISSANT] = stage.text(CROISSANT, sealed(croissant))
        log.extend(_output_faults(outputs, contents, source, secrets))
        if _could_break_validation(source.spec.croissant):
            log.extend(refusals(json.loads(outputs[CROISSANT].location.read_bytes()), CROISSANT))
        log.extend(_changed_meanwhile(data))
        if has_errors(log.findings):
            return refusal()
        update = Update.plan(stage, outputs, contents.paths)
        if settings.check:
            stale = list(update.staleness())
            return Report(
                log.findings + stale, summary=f"{name}: " + (f"{len(stale)} stale." if stale else "up to date.")
            )
        log.extend(update.losses(source.spec.imported, settings.force))
        if has_errors(log.findings):
            return refusal("file-replaced")
        update.apply(place)
    return Report(log.findings, written=list(update.stale), summary=f"{name}: {_extent(contents)}.")


def _could_break_validation(passed_through: Json) -> bool:
    """mlcroissant is slow to start, and passes over plain texts under a prefix such as `rai:`."""
    return any(
        not key.startswith(("rai:", "prov:")) or not all(isinstance(item, str | bool) for item in as_list(value))
        for key, value in passed_through.items()
    )


def _extent(contents: Contents) -> str:
    files, rows = counted(len(contents.paths), "data file"), sum(table.rows for table in contents.tables.values())
    size = human_size(sum(contents.store.files[path].size for path in contents.paths))
    return f"{files} ({size}), {counted(rows, 'row')} in {counted(len(contents.tables), 'table')}"


def _source_path(source: Source, store: Store) -> str | None:
    path = source.path.resolve()
    return next((path.relative_to(root).as_posix() for root in store.roots if path.is_relative_to(root)), None)


def _data_paths(source: Source, store: Store, out: Path, log: Log) -> list[str]:
    """Outputs are no data, whether old or new."""
    root, target, spec = next(map(Path, store.roots), None), out.resolve(), source.spec
    adopted = {table.path for table in spec.tables.values() if not table.derive}  # a derived table, now kept by hand
    outputs = {*fixed_outputs(spec), *(outputs_in(store).paths - adopted)}
    if root is None or target == root or not target.is_relative_to(root):
        return select_data(store, _source_path(source, store), outputs, log)
    inner = f"{target.relative_to(root).as_posix()}/"
    outputs |= {inner + path for path in (*fixed_outputs(spec), *previous_outputs(target).paths)}
    paths = select_data(store, _source_path(source, store), outputs, log)
    if among_outputs := [path for path in paths if path.startswith(inner)]:
        raise CannotRun(f"{out} holds data, such as {among_outputs[0]}. Name another folder with --out, or exclude it.")
    return paths


def _listing_faults(data: Data) -> Iterator[Finding]:
    yield from half_downloaded(data.inventory.paths)
    for path in data.inventory.paths:
        if not path.isascii() and re.search("[\ud800-\udfff]", path):
            yield Finding("unreadable-file", "Its name is not UTF-8.", ascii(path), fix="Rename it.")


def _changed_meanwhile(data: Data) -> Iterator[Finding]:
    """Tables are read apart from their hashing, so they may have changed in between."""
    for path in data.inventory.singles:
        if has_changed(data.store.files[path]):
            yield Finding("file-changed", "It changed while it was being read.", path)


def _output_faults(
    outputs: dict[str, Output], contents: Contents, source: Source, secrets: list[str] | None
) -> Iterator[Finding]:
    """What passed-through keys can break is caught on the finished files."""
    document = json.loads(outputs[CROISSANT].location.read_bytes())
    card = parse_card(outputs[CARD].location.read_bytes())
    yield from findings_in(Metadata(document, CROISSANT, card, [*contents.paths, *outputs]))
    for path in outputs.keys() & contents.facts.keys():
        yield Finding(
            "would-overwrite", "It is a data file, and an output needs its name.", path, fix="Move the data file."
        )
    texts = {p: output.location.read_bytes().decode() for p, output in outputs.items() if not as_table(p).columnar}
    yield from exposure.in_outputs(contents, texts, "\n".join(source.lines))
    if secrets is not None:
        yield from privacy.authors_in(contents, texts, secrets)


def without_authors(source: Source) -> tuple[Source, list[str]]:
    """The source without its authors, and the words that would give them away."""
    dataset, overrides = source.spec.dataset, dict(source.spec.anonymous)
    agents = [agent_node(agent, "person") for agent in dataset.creators]
    agents += [agent_node(dataset.publisher, "organization")] if dataset.publisher else []
    terms = [*privacy.author_terms(agents), *as_list(overrides.pop("terms", None))]
    section = {
        key: value for key, value in source.document.get("dataset", {}).items() if key not in ("publisher", "doi")
    }
    section |= {"creators": [{"name": privacy.ANONYMOUS, "type": "organization"}], **overrides}
    return source.with_document(source.document | {"dataset": section}), terms
