"""Drafts a source from a folder."""

import datetime
import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ..figures.prose import escape
from ..findings import Finding, Unreadable
from ..formats.recording import SINGLE
from ..formats.registry import array_format, media_type, table_format
from ..infer.groups import file_groups
from ..infer.relations import dimension_links, relate_tables, row_link, split_files_of, split_named_by, with_all_columns
from ..model import CARD, CROISSANT, MD5SUMS, FileSet, Json, RecordSet, Splits
from ..read.card import parse_card
from ..read.schema import is_schema_name
from ..reading import Reading
from ..recordings.shapes import complete_fields, dimension_sizes, survey_set
from ..recordings.survey import Survey
from ..scan.scanner import layouts_of, problems, request, scan
from ..source.upgrade import NEWEST_FORMAT
from ..source.writer import commented
from ..store.local import LocalStore
from ..store.paths import stem, suffix
from ..tables.reader import read_table
from ..tables.table import Table
from ..text import claim, counted, identifier, without_empty
from ..workers import Progress, job_count
from .entries import set_entry, table_entry

_HEADING = """A draft, made from the data. Every key and reference below held for all rows.
Fill in the descriptions, then run `forcebody-meta build` on this file.
Prose can hold figures: "{{ count(TABLE) }} rows, {{ mean(TABLE.COLUMN):.1f }} on average"."""
_COMMENTS = {
    "format": "",
    "dataset": "Also: title, keywords, languages, url, citation, publisher.",
    "tables": "A column also takes `unit`. Remove a key or a reference that holds only by chance.",
    "arrays": "A field also takes `unit`, `frame`, `mask` and `flag`. One entry such as `qc_*` covers a family.",
    "files": "Other sets of files. `labels: folder` labels each file with its folder's name.",
    "card": "From the README.md that was there.",
    "rai": """rai:
  dataUseCases:
  dataLimitations:
  dataBiases:
  personalSensitiveInformation:
  dataSocialImpact:
  hasSyntheticData:""",
}
_MOST_SEPARATE_TABLES = 50
_SHARD_NUMBER = re.compile(r"(part|shard|data|chunk)?[-_.]?\d+([-_.](of|c)?[-_]?[0-9a-f]+)*$")


@dataclass(frozen=True)
class Draft:
    record_set: RecordSet
    table: Table
    path: str | None  # None where the split files are the whole table


def draft_folder(
    folder: Path, output: Path, given: Json, built: set[str], progress: Progress
) -> tuple[str, list[Finding], str]:
    """The source's text, the findings and a summary. `built` are the outputs of an earlier build."""
    store = LocalStore(folder)
    generated = built | {CROISSANT, CARD, MD5SUMS}
    paths = [p for p, entry in store.files.items() if p not in generated and entry.location != str(output.resolve())]
    findings = list(store.findings)
    taken = {"dataset"}
    drafts = _draft_tables(store, [p for p in paths if table_format(p) and not is_schema_name(p)], taken, findings)
    tables = {draft.record_set.name: draft.table for draft in drafts}
    record_sets = relate_tables([draft.record_set for draft in drafts], tables, 1)
    used = {path for r in record_sets for path in (*r.paths, *r.splits.files.values())}
    groups = file_groups([path for path in paths if path not in used], taken)
    requests = [request(store, path, ()) for path in paths if array_format(path)]
    facts = scan(requests, job_count(None), progress=progress)
    findings += problems(facts)
    document: Json = {
        "format": NEWEST_FORMAT,
        "dataset": _dataset(folder, given),
        "tables": {},
        "arrays": {},
        "files": {},
    }
    for name, (patterns, members) in groups.items():
        file_set = FileSet(name, name, tuple(patterns), row=row_link(members, record_sets, tables, 1))
        if layouts := layouts_of(members, facts):
            file_set = _with_fields(file_set, survey_set((), layouts), tables)
        entry = set_entry(file_set)
        if media_type(members[0]).startswith(("image/", "audio/")) and len({m.rpartition("/")[0] for m in members}) > 1:
            entry["labels"] = "folder"
        document["arrays" if array_format(members[0]) else "files"][name] = entry
    linked = {str(entry.get("row")).partition(".")[0] for entry in document["arrays"].values()}
    ordered = sorted(
        zip(record_sets, drafts, strict=True),
        key=lambda p: (not (p[0].splits.by or p[0].splits.files), p[0].name not in linked, -len(p[0].splits.files)),
    )
    document["tables"] = {r.name: table_entry(r, draft.path) for r, draft in ordered}
    document |= _hand_made(store, built, findings)
    comments = {key: text for key, text in _COMMENTS.items() if key in ("format", "rai") or document.get(key)}
    for key in (key for key in ("license", "creators") if not given.get(key)):
        findings.append(Finding("missing-key", f"Fill in `dataset.{key}`.", str(output), severity="warning"))
    summary = f"{output}: {counted(len(drafts), 'table')}, {counted(len(groups), 'file set')}."
    return commented(without_empty(document), _HEADING, comments), findings, summary


def _hand_made(store: LocalStore, built: set[str], findings: list[Finding]) -> Json:
    """The folder's own README becomes a section of the card, so that `build` can replace it and lose nothing."""
    present = [path for path in (CARD, MD5SUMS, CROISSANT) if path in store.files and path not in built]
    if CROISSANT in present:
        findings.append(
            Finding("would-overwrite", "It is hand-made, and a draft does not keep what it says.", CROISSANT)
        )
        return {}
    if MD5SUMS in present:
        fix = "Run `forcebody-meta check` on the folder first, to verify the data by it."
        findings.append(Finding("file-replaced", "`build` will replace it.", MD5SUMS, fix=fix))
    sections: Json = {"imported": {path: hashlib.sha256(store.read_metadata(path)).hexdigest() for path in present}}
    if CARD in present:
        card = parse_card(store.read_metadata(CARD))
        about = {"title": "About", "after": "Quick start", "body": escape(card.body)}
        front = {key: value for key, value in card.front.items() if key not in ("license", "configs", "dataset_info")}
        sections["card"] = without_empty({"sections": [about], "front_matter": front})
    return sections


def _dataset(folder: Path, given: Json) -> Json:
    return {
        "name": given.get("name") or folder.resolve().name,
        "description": given.get("description"),
        "version": "1.0.0",
        "published": datetime.date.today(),
        "license": given.get("license"),
        "creators": given.get("creators") or None,
        "hub": given.get("hub"),
    }


def _candidates(paths: list[str]) -> dict[str, list[str]]:
    """By the `path` that a source would give: each file alone, or a folder of shards together."""
    folders = defaultdict(list)
    for path in paths:
        parts = path.split("/")[:-1]
        partitioned = next((i for i, part in enumerate(parts) if "=" in part), None)
        folders["/".join(parts[:partitioned]), suffix(path), partitioned is not None].append(path)
    candidates = {}
    for (folder, extension, partitioned), members in folders.items():
        shards = defaultdict(list)
        for path in members:
            shards[_SHARD_NUMBER.sub("", stem(path)) if "parquet" in extension else path].append(path)
        if partitioned:
            candidates[f"{folder}/**/*{extension}".lstrip("/")] = members
        elif len(shards) <= _MOST_SEPARATE_TABLES:  # beyond that they are a file set, such as one CSV a trial
            for prefix, parts in shards.items():
                candidates[parts[0] if len(parts) == 1 else f"{folder}/{prefix}*{extension}".lstrip("/")] = parts
    return candidates


def _draft_tables(store: LocalStore, paths: list[str], taken: set[str], findings: list[Finding]) -> list[Draft]:
    candidates, tables = _candidates(paths), {}
    stems = {path.removesuffix(suffix(path)) for path in paths if table_format(path) != "json"}
    for pattern, members in candidates.items():
        is_json = table_format(members[0]) == "json"
        if is_json and pattern.removesuffix(suffix(pattern)) in stems:
            continue  # a second copy of a table
        try:
            table = read_table(store.open, members, Reading())
        except Unreadable as error:
            findings += [] if is_json else [error.finding]
            continue
        if not is_json or table.rows > 1:
            tables[pattern] = table
            findings += table.findings
    drafts = []
    single = {pattern: table for pattern, table in tables.items() if candidates[pattern] == [pattern]}
    for pattern, table in sorted(tables.items(), key=lambda pair: bool(split_named_by(pair[0]))):
        if pattern not in tables:
            continue
        split, members = split_named_by(pattern), candidates[pattern]
        options: Json = {}
        files = split_files_of(table, {p: t for p, t in single.items() if p in tables}, 1)
        name = stem(pattern.rstrip("*").replace("/**/*", "").replace("/*", "").replace("*", ""))
        if split:
            siblings = {
                split_named_by(p) or "": p
                for p, t in tables.items()
                if p.replace(split_named_by(p) or "\0", "") == pattern.replace(split, "") and t.names == table.names
            }
            if len(siblings) > 1:
                files, name = siblings, name.replace(split, "")
                options = {"split_column": "split", "split_of": {m: s for s, p in files.items() for m in candidates[p]}}
                members = list(options["split_of"])
                table = read_table(store.open, members, Reading(**options))
        for path in files.values():
            tables.pop(path, None)
        record_set = RecordSet(
            claim(identifier(name.strip("-_.")), taken), paths=tuple(members), splits=Splits(files=files)
        )
        drafts.append(Draft(with_all_columns(record_set, table), table, None if options else pattern))
    return drafts


def _with_fields(file_set: FileSet, found: Survey, tables: dict[str, Table]) -> FileSet:
    fields = complete_fields(file_set, found, {})
    if found.is_opaque:
        return file_set
    sizes = dimension_sizes(replace(file_set, fields=fields), found, tables)
    links = dimension_links(file_set.row, tables[file_set.row.table], found, sizes, 1) if file_set.row else {}
    uses = [symbol for field in fields for symbol in field.shape or ()]
    ranked = sorted(sizes, key=lambda symbol: (symbol not in links, -uses.count(symbol)))
    names = dict(zip(ranked, "TNMKLPQRS" if links else "NMKLPQRS", strict=False))
    renamed = [replace(f, shape=f.shape and tuple(names.get(s, s) for s in f.shape)) for f in fields]
    if [field.name for field in renamed] == [SINGLE]:
        renamed = [replace(renamed[0], name=file_set.name)]
    return replace(file_set, fields=tuple(renamed), dims={names.get(s, s): link for s, link in links.items()})
