"""Drafts a source from a folder."""

import datetime
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from forcebody_meta.checks.privacy import exposure
from forcebody_meta.checks.results import Skipped
from forcebody_meta.checks.tables import habits
from forcebody_meta.checks.tables import keys as key_rules
from forcebody_meta.checks.tables import splits as split_rules
from forcebody_meta.checks.tables import structure as table_rules
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, CROISSANT, MD5SUMS, FileSet, Json, RecordSet
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.text import claim, counted, in_words, without_empty
from forcebody_meta.core.vocabulary import hub_split_name
from forcebody_meta.core.workers import Progress
from forcebody_meta.croissant.card import Card
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.figures.prose import escape
from forcebody_meta.data.infer.release import MOSTLY, with_dimensions, with_relations
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.recordings.shapes import complete_fields, survey_set
from forcebody_meta.data.scan.scanner import layouts_of
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.left_out import left_out_findings
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG
from forcebody_meta.formats.datasets_view import builder_of, guessed_files, reads_whole_files
from forcebody_meta.formats.recording import SINGLE
from forcebody_meta.formats.registry import array_format
from forcebody_meta.formats.tabular.questions import QUESTION
from forcebody_meta.source.loader import map_prose
from forcebody_meta.source.upgrade import NEWEST_FORMAT
from forcebody_meta.source.writer import commented
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.leftovers import leftovers

from .claims import apply_layouts
from .damaged import offer_exclusions
from .doubts import doubts, doubts_of_files
from .entries import set_entry, shortened, table_entry
from .existing_card import card_facts, hand_made_card, replaced_files
from .guesses import guesses
from .hub_names import is_answer_key, table_among_loaded, table_that_was_loaded, usual_split_names
from .inference import Outline, infer, outline_of
from .layouts.base import Folder
from .lone_splits import lone_split
from .media_doubts import media_doubts
from .missing_texts import missing_in_text
from .repeats import repeated_files
from .sidecars import column_facts, dataset_facts
from .split_lists import split_lists
from .undescribed import coverage_text, undescribed_files, unread_among

_HEADING = """A draft, made from the data. Every key and reference below held for all rows.
Fill in the descriptions, then run `forcebody-meta build` on this file.
Prose can hold figures: "{{ count(TABLE) }} rows, {{ mean(TABLE.COLUMN):.1f }} on average"."""
_COMMENTS = {
    "format": "",
    "dataset": "Also: title, keywords, languages, url, citation, publisher.",
    "tables": "A column also takes `unit`. Remove a key or a reference that holds only by chance.",
    "arrays": "A field also takes `unit`, `frame`, `mask` and `flag`. One entry such as `qc_*` covers a family.",
    "files": "Other sets of files.",
    "card": "",
    "rai": """rai:
  dataUseCases:
  dataLimitations:
  dataBiases:
  personalSensitiveInformation:
  dataSocialImpact:
  hasSyntheticData:""",
}
_ON_PATTERNS = """
Each {part} of a pattern is a column. To rename one, do so in the pattern and under `columns`.
A rule can give the splits: `splits: {where: {test: take < 5, train: true}}`."""
_NEARLY_ALWAYS = (
    key_rules.keys,
    key_rules.references,
    table_rules.rows_against_files,
    split_rules.agreement,
    split_rules.leaks,
)


@dataclass(frozen=True, kw_only=True)
class Draft:
    document: Json
    comments: dict[str, str]  # by section
    findings: list[Finding]
    unreadable: list[Finding]  # those of them that reading the files gave
    unread_files: list[str]  # that are only listed, besides documentation
    summary: str  # what it has, and what it leaves out

    @property
    def text(self) -> str:
        return commented(self.document, _HEADING, self.comments)


def draft_folder(
    store: Store,
    name: str,
    output: Path,
    given: Json,
    built: set[str],
    progress: Progress,
    *,
    layout: str | None = None,
) -> Draft:
    """`name` is that of the folder, `given` are keys of `dataset`, and `built` the outputs of an earlier build."""
    generated = built | {CROISSANT, CARD, MD5SUMS}
    paths = [p for p, entry in store.files.items() if p not in generated and entry.location != str(output.resolve())]
    not_data = {note.file: note for note in leftovers(store, paths)}
    paths = [path for path in paths if path not in not_data]
    outline, card = outline_of(store, paths, progress), hand_made_card(store, built)
    repeats = repeated_files(store, outline.paths)
    seen = Folder(
        name=given.get("name") or name,
        store=store,
        paths=outline.paths,
        all_paths=outline.paths,
        card=card.front,
        probes=outline.probes,
        taken=outline.taken,
        repeats=repeats,
    )
    outline.name = seen.name
    claims = apply_layouts(seen, outline, layout)
    infer(outline, seen.paths, repeats)
    contents = outline.contents()
    left_out = left_out_findings(outline.tables.values())
    findings = [
        *store.findings,
        *not_data.values(),
        *map(_left_open, outline.findings),
        *left_out,
        *_exceptions(contents),
    ]
    contents = replace(contents, release=with_relations(contents, 1))
    comments = dict(_COMMENTS)
    offer_exclusions(contents, findings, comments)
    document: Json = {"format": NEWEST_FORMAT, "dataset": _dataset(seen, given, card, comments, findings)}
    document["tables"] = _tables(contents, outline, comments, findings)
    for section, is_described in (("arrays", True), ("files", False)):
        sets = [file_set for file_set in contents.release.file_sets if file_set.holds_arrays == is_described]
        document[section] = {file_set.name: _set(file_set, contents) for file_set in sets}
    document |= replaced_files(store, card, built, findings)
    for answer in claims.values():
        document = _overlaid(document, answer.source)
        for name, entry in answer.source.get("files", {}).items():
            if entry.get("records") is False and "row" not in entry:  # a row has their text, and needs no link to them
                document["files"][name].pop("row", None)
    is_default_given = "default_config" in document.get("card", {}) or any(
        "config" in entry for entry in document["tables"].values()
    )
    _name_default_config(document, contents)
    _name_lone_splits(document, contents)
    for section in ("tables", "arrays", "files"):
        _redact_words(document[section])
    findings += exposure.in_outputs(contents, {}, "")
    if any("{" in str(own.get("path", own.get("derive", ""))) for own in outline.located.values()):
        comments["tables"] += _ON_PATTERNS
    for key in (key for key in ("license", "creators") if not document["dataset"][key]):
        findings.append(Finding("missing-key", f"Fill in `dataset.{key}`.", str(output), severity="warning"))
    sizes = f"{counted(len(document['tables']), 'table')}, {counted(len(outline.file_sets), 'file set')}"
    recognised = "".join(f"\nLayout `{name}`: {answer.evidence}." for name, answer in claims.items())
    open_points = [*doubts(document, findings), *media_doubts(contents, document)]
    open_points += guesses(document, contents, is_default_given=is_default_given)
    open_points += doubts_of_files(outline.record_sets, repeats, outline.tables)
    unclear = "".join(f"\nNot understood: {doubt}" for doubt in open_points)
    undescribed = undescribed_files(outline, document, findings)
    return Draft(
        document=without_empty(document),
        comments={key: text for key, text in comments.items() if key in ("format", "rai") or document.get(key)},
        findings=PrivacyFilter.of(contents).findings(dict.fromkeys(findings)),
        unreadable=[*outline.findings, *left_out],
        unread_files=unread_among(undescribed),
        summary=f"{sizes}. {coverage_text(outline, undescribed)}{recognised}{unclear}",
    )


def _redact_words(entry: Json) -> None:
    """Descriptions and units come from sidecars and headers. Names and paths must stay as they are."""
    for key, value in entry.items():
        if isinstance(value, dict):
            _redact_words(value)
        elif key in ("description", "unit") and isinstance(value, str):
            entry[key] = redacted(value)


def _left_open(finding: Finding) -> Finding:
    """A question stops `build`. The draft is where to answer it."""
    return replace(finding, severity="warning") if finding.code == QUESTION else finding


def _overlaid(inferred: Json, claimed: Json) -> Json:
    """What a layout says goes before what was inferred. An entry keeps its form, such as that on one line."""
    result = type(inferred)(inferred)
    for key, value in claimed.items():
        is_nested = isinstance(value, dict) and isinstance(inferred.get(key), dict)
        result[key] = _overlaid(inferred[key], value) if is_nested else value
    return result


def _name_default_config(document: Json, contents: Contents) -> None:
    """The first table is the default. If `datasets` loaded one before, that is it, and under the same name."""
    tables, card = document["tables"], document.get("card", {})
    loaded = None if "configs" in card else table_that_was_loaded(contents, tables) or table_among_loaded(contents)
    loaded = None if loaded and is_answer_key(loaded, contents) else loaded
    main = card.get("default_config") or loaded or next(iter(tables), None)
    if main and "configs" not in card and (main == loaded or "tasks" in tables[main]):
        tables[main] = {"config": DEFAULT_CONFIG} | tables[main]
    if len(tables) > 1:
        document["tables"] = {main: tables[main]} | tables
        # Media that no table names were the default, and stay so.
        were_media_loaded = any(reads_whole_files(builder_of(path)) for path in guessed_files(contents.paths)[:1])
        document["card"] = card if were_media_loaded and not loaded else {"default_config": main} | card


def _name_lone_splits(document: Json, contents: Contents) -> None:
    """The last word on splits: a table whose files are all held out is not served as `train`. A card's stay."""
    for name, entry in document["tables"].items() if "configs" not in document.get("card", {}) else ():
        if "path" in entry and "columns" in entry and "splits" not in entry:
            was_served = bool({"config", "tasks"} & set(entry))
            if split := lone_split(contents.release.tables[name], contents, was_served=was_served):
                names, columns = set(contents.tables[name].names), entry.pop("columns")
                by = {"by": claim("file_split", names)} if "split" in names else {}
                entry |= {"splits": by | {"where": {split: True}}, "columns": columns}


def _exceptions(contents: Contents) -> Iterator[Finding]:
    """Where a key, a reference or a link to files nearly holds. The draft leaves it out, and says why."""
    mostly = replace(contents, release=with_relations(contents, MOSTLY))
    for rule in _NEARLY_ALWAYS:
        try:
            yield from (result for result in rule(mostly) if isinstance(result, Finding))
        except Skipped:
            continue
    yield from habits.in_recordings(mostly)


def _tables(contents: Contents, outline: Outline, comments: dict[str, str], findings: list[Finding]) -> Json:
    return {table.name: _table(table, outline, comments, findings) for table in _main_first(contents, outline)}


def _main_first(contents: Contents, outline: Outline) -> list[RecordSet]:
    tied = {file_set.row.table for file_set in contents.release.file_sets if file_set.row}

    def weight(table: RecordSet) -> tuple[object, ...]:
        has_splits, rows = bool(table.splits.by or table.splits.files), contents.tables[table.name].rows
        is_manifest = table.name in tied and "derive" not in outline.located[table.name]
        return "tasks" in outline.located[table.name], has_splits, is_manifest, len(table.splits.files), rows

    main = max(contents.release.record_sets, key=weight, default=None)
    return sorted(contents.release.record_sets, key=lambda table: (table is not main, table.paths))


def _table(record_set: RecordSet, outline: Outline, comments: dict[str, str], findings: list[Finding]) -> Json:
    located, table = outline.located[record_set.name], outline.tables[record_set.name]
    if questions := [finding for finding in table.findings if finding.code == QUESTION]:
        # Its columns depend on the answer, and naming them would count as one.
        comments["tables"] += "".join(f"\nTo answer under `{record_set.name}`: {f.fix}" for f in questions)
        return located | {"description": ""}
    entry = table_entry(record_set, None, located.get("format"))
    splits = (
        entry.get("splits", {})
        | located.get("splits", {})
        | split_lists(outline.store, outline.paths, record_set, table)
    )
    names = [*map(str, queries.tally(table, splits["by"])), *splits.get("files", ())] if "by" in splits else []
    by = splits.get("by")
    is_in_the_rows = by in table.names and "derive" not in located and "lists" not in splits and not splits.get("files")
    if not is_in_the_rows or f"{{{by}" in located.get("path", ""):
        every = list(dict.fromkeys([*names, *splits.get("lists", ()), *splits.get("where", ())]))
        splits |= without_empty({"rename": usual_split_names(record_set, every)})
    for name in dict.fromkeys(n for n in names if hub_split_name(n) != n and n not in splits.get("rename", ())):
        splits.setdefault("rename", {})[name] = other = claim(hub_split_name(name), set(names))
        message = f"`{name}` cannot name a split on the Hub, so the card will call it `{other}`."
        findings.append(Finding("split-name", message, table.label, fix="See `splits.rename`.", severity="warning"))
    for column, markers in missing_in_text(outline.store, record_set.paths, table).items():
        if column not in (*record_set.key, by, *table.from_paths) and "missing" not in located:
            entry["columns"][column] = {"type": "text", "missing": markers} | entry["columns"][column]
    said = {
        n: own for n, own in column_facts(outline.store, outline.paths, record_set.paths).items() if n in table.columns
    }
    for column, (facts, _) in said.items():
        entry["columns"][column] |= {key: escape(text) for key, text in facts.items()}
    for path in dict.fromkeys(path for _, path in said.values()):
        comments["tables"] += f"\nDescriptions and units of `{record_set.name}` are from {path}."
        findings.append(Finding("taken-over", f"It describes columns of `{record_set.name}`.", path))
    for column in located.get("derive", {}).get("files", ()):
        entry["columns"][column]["description"] = "The file's path."
    parts = (part for column in table.columns.values() for part in column.descendants())
    columns = shortened(entry.pop("columns", {}) | {part.name: {"description": ""} for part in parts})
    return located | entry | ({"splits": splits} if splits else {}) | {"columns": columns}


def _set(file_set: FileSet, contents: Contents) -> Json:
    members = contents.members[file_set.id]
    found = survey_set((), layouts_of(members, contents.facts))
    if found.paths and not found.is_opaque:
        fields = tuple(field for field in complete_fields(file_set, found, {}) if not found.is_incidental(field.name))
        if array_format(members[0]):
            file_set = _with_plain_symbols(with_dimensions(replace(file_set, fields=fields), contents, 1))
        else:  # its format gives the shapes, and describes some fields
            bare = [f for f in fields if not any(said.description for said, _ in found.stated.get(f.name, ()))]
            usual = [field for field in bare if 2 * found.holders(field.name).sum() > len(found.paths)]
            file_set = replace(file_set, fields=tuple(replace(field, shape=None) for field in usual))
    entry = set_entry(file_set)
    fields_entry = {"fields": shortened(entry.pop("fields"))} if "fields" in entry else {}
    return {"glob": entry.pop("glob")} | without_empty({"format": file_set.format}) | entry | fields_entry


def _with_plain_symbols(file_set: FileSet) -> FileSet:
    """T for the dimension that a column gives, and single letters for the others."""
    uses = Counter(size for field in file_set.fields for size in field.shape or () if size.isidentifier())
    ranked = sorted(uses, key=lambda symbol: (symbol not in file_set.dims, -uses[symbol]))
    names = dict(zip(ranked, "TNMKLPQRS" if file_set.dims else "NMKLPQRS", strict=False))
    fields = [replace(f, shape=f.shape and tuple(names.get(s, s) for s in f.shape)) for f in file_set.fields]
    if [field.name for field in fields] == [SINGLE]:
        fields = [replace(fields[0], name=file_set.name)]
    return replace(file_set, fields=tuple(fields), dims={names.get(s, s): link for s, link in file_set.dims.items()})


def _dataset(folder: Folder, given: Json, card: Card, comments: dict[str, str], findings: list[Finding]) -> Json:
    """What the user gave goes before what a file says."""
    facts = dataset_facts(folder.store, list(folder.store.files))
    facts |= {key: (value, CARD) for key, value in card_facts(card).items()}
    said = {key: fact for key, fact in facts.items() if not given.get(key)}
    for path in dict.fromkeys(path for _, path in said.values()):
        keys = in_words(f"`{key}`" for key, (_, origin) in said.items() if origin == path)
        comments["dataset"] += f"\nFrom {path}: {keys}."
        findings.append(Finding("taken-over", f"It gives {keys}.", path))
    taken = map_prose({"dataset": {key: value for key, (value, _) in said.items()}}, lambda text, _: escape(text))
    return {
        "name": folder.name,
        "description": given.get("description"),
        "version": "1.0.0",
        "published": datetime.date.today(),
        "license": given.get("license"),
        "creators": given.get("creators") or None,
        "hub": given.get("hub"),
    } | taken["dataset"]
