"""Puts a source and its data together as a Release."""

from dataclasses import dataclass, replace

from ..findings import Finding
from ..formats.registry import media_type, table_format
from ..model import CARD, CROISSANT, MD5SUMS, SHA256SUMS, FileObject, Json, Release, schema_name
from ..source.loader import Source
from ..store.paths import is_glob, tidy
from ..text import as_list, claim, counted, listing, slug, suggest, without_empty
from ..vocabulary import Licence
from .about import Hosting, describe_dataset, hosting_of, licences_of
from .figures import Figures
from .file_sets import describe_set, survey_arrays
from .gather import Data
from .inventory import derived_paths, is_inside, report_missing
from .record_sets import describe_table

REPOSITORY_ID = "repo"
_OUTPUT_DESCRIPTIONS = {
    CARD: "The dataset card.",
    MD5SUMS: "The MD5 of every file but the checksum lists and croissant.json.",
    SHA256SUMS: "The SHA-256 of every file but the checksum lists and croissant.json.",
}


@dataclass(frozen=True)
class Resolved:
    release: Release  # its outputs have no digests yet
    document: Json  # the source, with the figures in its prose
    hosting: Hosting
    licences: list[Licence]


def fixed_outputs(source: Source) -> list[str]:
    """The outputs whose names are known before the data is read."""
    sums = [MD5SUMS, *([SHA256SUMS] if source.section("outputs").get("sha256sums") else [])]
    schema = schema_name(source.section("dataset").get("version", "0.0.0"))
    return [*derived_paths(source).values(), schema, CARD, *sums, CROISSANT]


def resolve(source: Source, data: Data, lenient: bool = False) -> Resolved:
    surveys = survey_arrays(source, data)
    figures = Figures(source, data, surveys, lenient)
    document = figures.finished_document()
    # A source that lacks these has its finding already. The rest of its mistakes are still worth finding.
    document["dataset"] = {"name": "", "version": "0.0.0", **document.get("dataset", {})}
    hosting = hosting_of(document)
    licences = licences_of(source, document["dataset"], data.inventory.paths)
    record_sets = tuple(describe_table(source, document, name, data) for name in data.tables)
    outputs = [*(r.twin for r in record_sets if r.twin), *fixed_outputs(source)]
    paths = [*data.inventory.paths, *outputs]
    file_sets = tuple(describe_set(source, document, n, data, surveys.get(n), paths) for n in data.inventory.sets)
    extension = {"hub": hosting.hub, "revision": hosting.hub and hosting.revision, "ignore": document.get("ignore")}
    release = Release(
        describe_dataset(source, document, hosting, licences),
        file_sets=file_sets,
        record_sets=record_sets,
        ledger=tuple(figures.ledger.values()),
        extension=without_empty(extension | {"exclude": as_list(document.get("exclude"))}),
    )
    default = document.get("card", {}).get("default_config")
    if default is not None and default not in source.section("tables"):
        source.report("invalid-value", f"There is no table `{default}`.", default, suggest(default, data.tables))
    data.findings += _undescribed(release, data)
    files = _file_objects(source, document, release, data, [p for p in outputs if p != CROISSANT], hosting)
    return Resolved(replace(release, files=files), document, hosting, licences)


def _file_objects(
    source: Source, document: Json, release: Release, data: Data, outputs: list[str], hosting: Hosting
) -> tuple[FileObject, ...]:
    entries = {}
    for name, entry in document.get("files", {}).items():
        wanted = entry.get("path", name)
        if "glob" not in entry and not is_glob(name) and is_inside(source, wanted):
            if tidy(wanted) not in data.facts and tidy(wanted) not in (*outputs, CROISSANT):
                report_missing(source, wanted, data.facts)
            entries[tidy(wanted)] = entry
    described = _OUTPUT_DESCRIPTIONS | {schema_name(release.version): "Dtype, shape, unit and meaning of every field."}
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
    files = []
    for path in [*data.inventory.singles, *outputs]:
        entry, facts = entries.get(path, {}), data.facts.get(path)
        files.append(
            FileObject(
                claim(entry.get("id", slug(path, "./-") or "file"), taken),
                path,
                hosting.url(path),
                (entry.get("media_type", media_type(path)),),
                entry.get("description", described.get(path, "")).strip(),
                sha256=facts.digests.get("sha256") if facts else None,
                size=data.store.files[path].size if facts else None,
            )
        )
    return tuple(files)


def _undescribed(release: Release, data: Data) -> list[Finding]:
    owners = [(r.name, r.fields) for r in release.record_sets] + [(s.name, s.fields) for s in release.array_sets]
    bare = [f"{owner}.{field.name}" for owner, fields in owners for field in fields if not field.description]
    findings = []
    if bare:
        message = f"No description for {counted(len(bare), 'field')}, listed all the same: {listing(bare)}."
        findings.append(Finding("undescribed-fields", message, schema_name(release.version)))
    in_tables = {path for r in release.record_sets for path in (*r.paths, *r.splits.files.values())}
    in_tables |= {path for paths in data.inventory.tables.values() for path in paths}
    for path in data.inventory.singles:
        if table_format(path) in ("csv", "tsv", "parquet", "jsonl", "xlsx") and path not in in_tables:
            findings.append(Finding("undeclared-table", "It is listed as a file, with no record set.", path))
    return findings
