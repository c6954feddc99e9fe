"""Puts a source and its data together as a Release."""

from dataclasses import dataclass, replace

from msgspec import structs

from forcebody_meta.core.build_info import BuildInfo
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import (
    CARD,
    CROISSANT,
    MD5SUMS,
    SHA256SUMS,
    FileObject,
    FileSet,
    RecordSet,
    Release,
    picture_path,
    schema_name,
)
from forcebody_meta.core.text import claim, counted, in_words, listing, slug, suggest, without_empty
from forcebody_meta.core.vocabulary import Licence
from forcebody_meta.croissant.jsonld import all_fields, get, nodes, target
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.roles import with_roles
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.formats.registry import as_table, container_type, media_type
from forcebody_meta.source.loader import Source
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SetSpec, SourceSpec
from forcebody_meta.storage.paths import is_glob, tidy

from .about import Hosting, describe_dataset, hosting_of, licences_of, report_unpinned_sets
from .field_values import with_extremes
from .figures import Figures, Inspect
from .file_sets import describe_set, survey_arrays
from .gather import Data
from .inventory import derived_paths, is_inside, report_missing
from .read_into_tables import read_into_tables
from .record_sets import describe_table

REPOSITORY_ID = "repo"
_OUTPUT_DESCRIPTIONS = {
    CARD: "The dataset card.",
    MD5SUMS: "The MD5 of every file but the checksum lists and croissant.json.",
    SHA256SUMS: "The SHA-256 of every file but the checksum lists and croissant.json.",
}


@dataclass(frozen=True, kw_only=True)
class Resolved:
    contents: Contents  # the outputs in its release have no digests yet
    source: Source  # with the figures in its prose
    hosting: Hosting
    licences: list[Licence]
    pictures: dict[str, bytes]  # by path

    @property
    def release(self) -> Release:
        return self.contents.release

    @property
    def spec(self) -> SourceSpec:
        return self.source.spec


def fixed_outputs(spec: SourceSpec) -> list[str]:
    """The outputs whose names are known before the data is read."""
    sums = [MD5SUMS, *([SHA256SUMS] if spec.outputs.sha256sums else [])]
    pictures = map(picture_path, spec.card.pictures)
    return [*derived_paths(spec).values(), *pictures, schema_name(spec.dataset.version), CARD, *sums, CROISSANT]


def resolve(source: Source, data: Data, log: Log, lenient: bool = False, inspect: Inspect = Inspection) -> Resolved:
    surveys = survey_arrays(data)
    figures = Figures(source=source, data=data, surveys=surveys, log=log, lenient=lenient, inspect=inspect)
    finished = source.with_document(figures.finished_document())
    spec, pictures = finished.spec, figures.pictures()
    hosting = hosting_of(spec)
    licences = licences_of(spec.dataset, data.inventory.paths, log)
    record_sets = tuple(describe_table(spec, name, data, log) for name in data.tables)
    outputs = [*(r.twin for r in record_sets if r.twin), *fixed_outputs(source.spec)]
    outputs = [path for path in outputs if path in pictures or path not in map(picture_path, spec.card.pictures)]
    paths = [*data.inventory.paths, *outputs]
    file_sets = tuple(describe_set(spec, n, data, surveys.get(n), paths, log) for n in data.inventory.sets)
    report_unpinned_sets(spec, hosting, read_from_sets(record_sets, file_sets), log)
    release = Release(
        describe_dataset(spec, hosting, licences, log),
        file_sets=file_sets,
        record_sets=record_sets,
        ledger=tuple(figures.ledger.values()),
        build_info=_build_info(spec, hosting, (*record_sets, *file_sets)),
    )
    default = spec.card.default_config
    if default is not None and default not in spec.tables:
        log.report("invalid-value", f"There is no table `{default}`.", default, suggest(default, data.tables))
    files = _file_objects(spec, release, data, [p for p in outputs if p != CROISSANT], hosting, log)
    read_by_hand = _read_by_hand(spec, files)
    log.extend(_undescribed(release, data, read_by_hand))
    patterns = read_into_tables(spec, data.inventory.paths, read_by_hand)
    release = replace(release, build_info=structs.replace(release.build_info or BuildInfo(), read_into_tables=patterns))
    members = {s.id: plan.members for s, plan in zip(file_sets, data.inventory.sets.values(), strict=True)}
    contents = Contents(
        release=replace(release, files=files),
        opened=data.opened,
        paths=data.inventory.paths,
        tables=data.tables,
        members=members,
        facts=data.facts,
    )
    contents = replace(contents, release=with_roles(contents))
    if spec.outputs.ranges:
        contents = replace(contents, release=with_extremes(inspect(contents), log))
    return Resolved(contents=contents, source=finished, hosting=hosting, licences=licences, pictures=pictures)


def _build_info(spec: SourceSpec, hosting: Hosting, owners: tuple[RecordSet | FileSet, ...]) -> BuildInfo:
    """What the source decides of it. Rendering adds the rest."""
    bounds = {
        owner.name: {
            part.name: part.bounds for field in owner.fields for part in field.with_descendants() if part.bounds
        }
        for owner in owners
    }
    return BuildInfo(
        hub=hosting.hub,
        revision=hosting.hub and hosting.revision,
        bounds=without_empty(bounds),
        accept=spec.accept,
        ranges=spec.outputs.ranges,
        ignore=spec.ignore,
        exclude=spec.exclusions,
    )


def read_from_sets(record_sets: tuple[RecordSet, ...], file_sets: tuple[FileSet, ...]) -> list[str]:
    """The record sets that mlcroissant reads from a set of files."""
    sharded = [table.name for table in record_sets if len(table.paths) > 1 and not table.twin]
    return [*sharded, *(file_set.name for file_set in file_sets if file_set.has_records)]


def _file_objects(
    spec: SourceSpec, release: Release, data: Data, outputs: list[str], hosting: Hosting, log: Log
) -> tuple[FileObject, ...]:
    entries = {}
    for name, entry in spec.files.items():
        wanted = entry.path or name
        if not entry.glob and not is_glob(name) and is_inside(wanted, log):
            if tidy(wanted) not in data.facts and tidy(wanted) not in (*outputs, CROISSANT):
                report_missing(wanted, data.facts, log)
            entries[tidy(wanted)] = entry
    described = _OUTPUT_DESCRIPTIONS | {schema_name(release.version): "Dtype, shape, unit and meaning of every field."}
    described |= {picture_path(n): f"A picture for the card: {in_words(c)}." for n, c in spec.card.pictures.items()}
    for table in release.record_sets:
        described |= {
            path: f"Rows of the split `{split}` of `{table.name}`." for split, path in table.splits.files.items()
        }
        described |= dict.fromkeys(table.paths, table.description or f"The table `{table.name}`.")
        if table.twin:
            described[table.twin] = (
                f"The rows of `{table.name}` as Parquet, which mlcroissant reads without altering them."
            )
    taken = {
        REPOSITORY_ID,
        *(r.name for r in release.record_sets),
        *(x for s in release.file_sets for x in (s.id, s.name)),
    }
    taken |= {field.id for table in release.record_sets for field in table.fields}
    containers = {archive for file_set in release.file_sets for archive in file_set.archives}
    containers |= set(filter(None, (data.store.archive_of(p) for table in release.record_sets for p in table.paths)))
    files = []
    for path in [*data.inventory.singles, *outputs]:
        entry, facts = entries.get(path, SetSpec()), data.facts.get(path)
        files.append(
            FileObject(
                claim(entry.id or slug(path, "./-") or "file", taken),
                path,
                hosting.url(path),
                (entry.media_type or (container_type(path) if path in containers else media_type(path)),),
                (described.get(path, "") if entry.description is None else entry.description).strip(),
                sha256=facts.digests.get("sha256") if facts else None,
                size=data.store.files[path].size if facts else None,
            )
        )
    return tuple(files)


def _read_by_hand(spec: SourceSpec, files: tuple[FileObject, ...]) -> set[str | None]:
    """The paths of the files that passed-through record sets read."""
    fields = (field for node in nodes(spec.croissant, "recordSet") for field in all_fields(node))
    ids = {target(get(field, "source")) for field in fields}
    return {file.path for file in files if file.id in ids}


def _undescribed(release: Release, data: Data, read_by_hand: set[str | None]) -> list[Finding]:
    owners = [(r.name, r.fields) for r in release.record_sets] + [(s.name, s.fields) for s in release.array_sets]
    bare = [f"{owner}.{field.name}" for owner, fields in owners for field in fields if not field.description]
    findings = []
    if bare:
        message = f"No description for {counted(len(bare), 'field')}, listed all the same: {listing(bare)}."
        findings.append(Finding("undescribed-fields", message, schema_name(release.version)))
    in_tables = read_by_hand | {path for r in release.record_sets for path in (*r.paths, *r.splits.files.values())}
    in_tables |= {path for paths in data.inventory.tables.values() for path in paths}
    for path in data.inventory.singles:
        if as_table(path).always_a_table and path not in in_tables:
            findings.append(Finding("undeclared-table", "It is listed as a file, with no record set.", path))
    return findings
