"""Writes the drawn rows and files, and changes the source to fit them."""

import copy
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.names import entry_for
from forcebody_meta.core.text import in_words, without_empty
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.writing import csv_lines, write_parquet
from forcebody_meta.formats.registry import as_table
from forcebody_meta.source.loader import Source
from forcebody_meta.source.specs import READING_KEYS
from forcebody_meta.storage.paths import suffix

from .annotations import shortened_annotations
from .drawing import Drawn
from .embedded import as_stored_tables
from .episodes import KEPT_NUMBERS, write_episodes
from .repacking import copy_files
from .sparse_sets import drop_what_no_row_has


def write_sample(source: Source, contents: Contents, drawn: Drawn, out: Path, hub: str | None) -> Json:
    """Returns the sample's source."""
    shortened: dict[str, bytes] = {}
    for name, spec in source.spec.tables.items():
        if spec.derive:
            shortened |= shortened_annotations(spec.derive, contents, contents.tables[name], drawn.rows[name])
    of_episodes = write_episodes(source.spec, contents, drawn, out)
    copy_files(contents.store, (path for path in drawn.files if path not in of_episodes), out, shortened)
    document, taken = copy.deepcopy(source.document), {path.lower() for path in drawn.files}
    as_stored_tables(source.spec, document, drawn)
    # A table that keeps its format keeps its name, so those go first.
    for table in sorted(contents.release.record_sets, key=lambda r: suffix(r.paths[0]) not in (".csv", ".parquet")):
        if not of_episodes.issuperset(table.paths):
            _write_table(table, contents, drawn.rows[table.name], document, out, taken)
    drop_what_no_row_has(source.spec, contents, drawn, document)
    if of_episodes:
        document["ignore"] = KEPT_NUMBERS | document.get("ignore", {})
    _describe(document, drawn.account, hub)
    # Nothing that was excluded is copied, but `!.docs` may be what brings dotfiles in.
    if restoring := [pattern for pattern in source.spec.exclusions if pattern.startswith("!")]:
        document["exclude"] = [{"pattern": pattern, "optional": True} for pattern in restoring]
    return document


def left_out(source: Source, contents: Contents, drawn: Drawn) -> Iterator[Finding]:
    """One note on all that the sample lacks."""
    files = set(drawn.files)
    missing = {f"rows of `{name}`": (len(kept) - int(kept.sum()), len(kept)) for name, kept in drawn.rows.items()}
    for file_set in contents.release.file_sets:
        members = contents.members[file_set.id]
        missing[f"files of `{file_set.name}`"] = (len(members) - len(files.intersection(members)), len(members))
    parts = [f"{lacking:,} of {total:,} {what}" for what, (lacking, total) in missing.items() if lacking]
    keys = {"expect": source.spec.expect, "card.template": source.spec.card.template}
    parts += [f"the source's `{key}`" for key, value in keys.items() if value]
    if parts:
        yield Finding("left-out", f"The sample lacks {in_words(parts)}.", fix="Draw more with --rows.", severity="note")


def _write_table(
    record_set: RecordSet, contents: Contents, rows: np.ndarray, document: Json, out: Path, taken: set[str]
) -> None:
    """As plain CSV or, where that would lose something, as Parquet. So the source loses its reading keys."""
    entry, table = document["tables"][record_set.name], contents.tables[record_set.name]
    is_plain = len(table.flat) == len(table.columns) and not table.settled.get("empty_text")
    as_parquet = as_table(table.label).columnar or not is_plain
    entry["columns"] = _columns(entry, table, as_parquet)
    if "derive" in entry:
        _shorten_lists(entry.get("splits", {}).get("lists", {}), record_set, table.where(rows), out)
        return

    def write(original: str, part: Table) -> str:
        original = original.rpartition("/")[2] if contents.store.archive_of(original) else original
        path = _free_path(original.removesuffix(suffix(original)), ".parquet" if as_parquet else ".csv", taken)
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        with (out / path).open("wb") as file:
            if as_parquet:
                write_parquet(part.stored or part, file)
            else:
                file.writelines(csv_lines(part.names, part.tuples(part.names)))
        files = document.get("files", {})
        for name in [name for name, file in files.items() if file.get("path", name) == original != path]:
            files[path] = {key: value for key, value in files.pop(name).items() if key in ("id", "description")}
        return path

    for key in READING_KEYS:
        entry.pop(key, None)
    chosen = table.where(rows)
    entry["path"] = write(table.label if len(record_set.paths) == 1 else record_set.name, chosen)
    splits, files = record_set.splits, {}
    for name, path in splits.files.items():
        part = contents.opened.split_file(record_set, path)
        identity = [column for column in record_set.key or table.flat if column in part.flat]
        files[name] = write(path, part.where(queries.matches(part, identity, chosen, with_missing=True) >= 0))
    entry["splits"] = without_empty({"by": splits.by, "group": splits.group, "files": files, "rename": splits.renamed})


def _shorten_lists(lists: dict[str, str], record_set: RecordSet, chosen: Table, out: Path) -> None:
    for split, path in lists.items():
        keys = queries.rows_with(chosen, str(record_set.splits.by), split).tuples(record_set.key)
        (out / path).write_text("".join(f"{key}\n" for (key,) in keys), encoding="utf-8")


def _free_path(stem: str, extension: str, taken: set[str]) -> str:
    """Names that differ only in case are one name on some systems."""
    candidates = (f"{stem}{f'_{number}' if number > 1 else ''}{extension}" for number in count(1))
    path = next(path for path in candidates if path.lower() not in taken)
    taken.add(path.lower())
    return path


def _columns(entry: Json, table: Table, as_parquet: bool) -> Json:
    """Each column of a CSV gains its type, which a few rows might not show."""
    declared = entry.get("columns", {})
    dropped = () if "derive" in entry else ("missing", "date_format", "type")
    if as_parquet:
        return {name: {k: v for k, v in own.items() if k not in dropped} for name, own in declared.items()}
    return {
        name: {k: v for k, v in entry_for(name, declared, {}).items() if k not in dropped} | {"type": column.type}
        for name, column in table.columns.items()
    }


def _describe(document: Json, how: str, hub: str | None) -> None:
    dataset, card = document["dataset"], document.setdefault("card", {})
    whole = f"{dataset['name']} {dataset['version']}"
    note = f"This is a sample of {whole}. {how} Computed figures are those of the sample; stated ones are not."
    old_hub = dataset.pop("hub", None)
    dataset.pop("doi", None)  # it identifies the whole
    if old_hub and "url" not in dataset and not hub:
        dataset["url"] = f"https://huggingface.co/datasets/{old_hub}"
    dataset |= without_empty({"name": f"{dataset['name']}-sample", "hub": hub})
    dataset["title"] = f"{dataset.get('title', whole)} (sample)"
    dataset["description"] = f"{note}\n\n{dataset.get('description', '')}".strip()
    card.pop("template", None)
    if "body" in card:
        card["body"] = f"\n> {note}\n{card['body']}"
    for key in ("expect", "exclude", "imported", "hosting", "anonymous"):
        document.pop(key, None)
