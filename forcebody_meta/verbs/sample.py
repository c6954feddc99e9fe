"""`sample`: a small release of its own, drawn from a large one."""

import random
import shutil
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..findings import CannotRun, Report, has_errors
from ..formats.registry import table_format
from ..model import Json, RecordSet, Release
from ..read.published import Published
from ..render.front_matter import main_table
from ..resolve.gather import READING_KEYS, Data, column_entry
from ..source.loader import load_source
from ..source.writer import commented
from ..store.local import LocalStore
from ..store.paths import is_safe, suffix, tidy
from ..store.writing import new_folder
from ..tables.parquet_writing import parquet_bytes
from ..tables.reader import csv_bytes
from ..tables.table import Table
from ..text import in_words, suggest, without_empty
from .build import Settings, build_source, read_data

SOURCE = "dataset.yaml"
_LARGEST_SET_COPIED_WHOLE = 100 * 10**6

Kept = dict[str, np.ndarray]  # for each table, which of its rows


@dataclass(frozen=True)
class Draw:
    rows: int = 50
    by: tuple[str, ...] = ()
    seed: int = 0
    table: str | None = None


def sample(path: Path, folder: Path | None, out: Path, draw: Draw, hub: str | None = None) -> Report:
    source = load_source(_source_in(path) if path.is_dir() else path)
    store = LocalStore(folder or source.path.parent)
    if out.resolve().is_relative_to(store.roots[0]):
        raise CannotRun(
            f"{out} lies inside the data folder, and would become part of that release. Name one beside it."
        )
    data, resolved = read_data(source, store, Path(store.roots[0]), Settings())
    if has_errors(findings := [*source.findings, *data.findings]):
        return Report(findings, summary="The whole release has errors, so no sample was drawn.")
    release = resolved.release
    if draw.table is not None and draw.table not in release.tables:
        raise CannotRun(f"There is no table `{draw.table}`. {suggest(draw.table, release.tables)}")
    main = release.tables[draw.table] if draw.table else main_table(resolved)
    kept = {name: np.ones(table.rows, bool) for name, table in data.tables.items()}
    notes = [_draw_rows(main, data.tables[main.name], draw, kept)] if main else []
    if main:
        _follow_references(release, data, main, kept)
    document = source.document
    with new_folder(out):
        notes += _copy_files(release, data, kept, draw, out)
        for table in release.record_sets:
            _write_table(table, data, kept[table.name], document, out)
        _describe(document, " ".join(notes), hub)
        (out / SOURCE).write_text(commented(document, "Written by `forcebody-meta sample`.", {}), encoding="utf-8")
        return build_source(load_source(out / SOURCE), out, out, Settings(cache=False, lenient=True))


def _source_in(folder: Path) -> Path:
    name = Published.open(folder).declared.extension.get("source")
    if not isinstance(name, str) or not is_safe(name):
        raise CannotRun(
            "A sample's figures are computed anew, which takes the source. Name that, with --data. "
            "For a hand-made release, make one with `import --link-figures`."
        )
    return folder / name


def stratified(strata: Sequence[Hashable], wanted: int, seed: int) -> list[int]:
    """One from each stratum, then in proportion to their sizes."""
    groups = defaultdict(list)
    for index, stratum in enumerate(strata):
        groups[stratum].append(index)
    taken = dict.fromkeys(groups, 1)
    for _ in range(min(wanted, len(strata)) - len(groups)):
        taken[max(groups, key=lambda s: (len(groups[s]) > taken[s], len(groups[s]) / (taken[s] + 0.5)))] += 1
    generator = random.Random(seed)
    return sorted(index for stratum, members in groups.items() for index in generator.sample(members, taken[stratum]))


def _draw_rows(main: RecordSet, table: Table, draw: Draw, kept: Kept) -> str:
    for column in draw.by:
        if column not in table.cells:
            raise CannotRun(f"`{main.name}` has no column `{column}`. {suggest(column, table.cells)}")
    by = list(dict.fromkeys(filter(None, [main.splits.by, *draw.by])))
    chosen = stratified(list(table.tuples(by)), draw.rows, draw.seed)
    kept[main.name] = np.isin(np.arange(table.rows), chosen)
    strata = f", stratified by {in_words(by)}" if by else ""
    share = f"{len(chosen) / max(table.rows, 1):.1%}"
    return (
        f"{share} of the rows of `{main.name}` were drawn at random with seed {draw.seed}{strata}. "
        "The rows and files that belong to them came along."
    )


def _follow_references(release: Release, data: Data, main: RecordSet, kept: Kept) -> None:
    """Tables above the main one keep what it refers to. Then every table loses the rows whose parent is gone."""
    links = [(table.name, column, link) for table in release.record_sets for column, link in table.references.items()]

    def values(table: str, column: str) -> set[str]:
        return set(map(str, data.tables[table].cells[column].take(kept[table]).counts()))

    def holds(table: str, column: str, wanted: set[str]) -> np.ndarray:
        return data.tables[table].cells[column].mask(lambda value: value is None or str(value) in wanted)

    reached, grew = {main.name}, True
    while grew:
        grew = False
        for child, column, link in (entry for entry in links if entry[0] in reached):
            needed = holds(link.table, link.column, values(child, column))
            before = kept[link.table] if link.table in reached else np.zeros_like(needed)
            grew |= link.table not in reached or bool((needed & ~before).any())
            kept[link.table] = before | needed
            reached.add(link.table)
    shrank = True
    while shrank:
        before_count = sum(int(rows.sum()) for rows in kept.values())
        for child, column, link in links:
            kept[child] &= holds(child, column, values(link.table, link.column))
        shrank = sum(int(rows.sum()) for rows in kept.values()) < before_count


def _copy_files(release: Release, data: Data, kept: Kept, draw: Draw, out: Path) -> list[str]:
    in_tables = {path for table in release.record_sets for path in (*table.paths, *table.splits.files.values())}
    paths, notes = [path for path in data.inventory.singles if path not in in_tables], []
    for file_set, plan in zip(release.file_sets, data.inventory.sets.values(), strict=True):
        if file_set.row:
            paths += map(
                tidy, data.tables[file_set.row.table].cells[file_set.row.column].take(kept[file_set.row.table]).counts()
            )
        elif release.record_sets and (file_set.size or 0) <= _LARGEST_SET_COPIED_WHOLE:
            paths += plan.members
        else:
            folders = [path.rpartition("/")[0] if file_set.labels else "" for path in plan.members]
            paths += [plan.members[index] for index in stratified(folders, draw.rows, draw.seed)]
            notes.append(f"The files of `{file_set.name}` were drawn at random with seed {draw.seed}.")
    for path in dict.fromkeys(paths):
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data.store.local(path), out / path)
    return [*notes, "Other tables and files are copied whole."]


def _write_table(record_set: RecordSet, data: Data, rows: np.ndarray, document: Json, out: Path) -> None:
    """As plain CSV or Parquet, so the source loses its reading options and gains every column's type."""
    entry, table = document["tables"][record_set.name], data.tables[record_set.name]
    is_parquet = table_format(table.label) == "parquet"
    if not is_parquet:
        entry["columns"] = {
            name: {
                k: v
                for k, v in column_entry(entry, name).items()
                if k not in ("missing", "date_format") or "derive" in entry
            }
            | {"type": cells.type}
            for name, cells in table.cells.items()
        }
    if "derive" in entry:
        return

    def write(original: str, part: Table, selected: np.ndarray) -> str:
        path = original.removesuffix(suffix(original)) + (".parquet" if is_parquet else ".csv")
        chosen = np.flatnonzero(selected)
        columns = [] if is_parquet else [part.cells[name].take(chosen).to_list() for name in part.names]
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_bytes(
            parquet_bytes(part, chosen) if is_parquet else csv_bytes(part.names, zip(*columns, strict=True))
        )
        files = document.get("files", {})
        for name in [name for name, file in files.items() if file.get("path", name) == original != path]:
            files[path] = {key: value for key, value in files.pop(name).items() if key in ("id", "description")}
        return path

    for key in (*READING_KEYS, "missing"):
        entry.pop(key, None)
    entry["path"] = write(table.label if len(record_set.paths) == 1 else record_set.name, table, rows)
    splits, files = record_set.splits, {}
    identity = list(record_set.key or table.cells)
    chosen = {values for values, is_kept in zip(table.tuples(identity), rows, strict=True) if is_kept}
    for name, path in splits.files.items():
        part = data.split_file(record_set, path)
        files[name] = write(
            path, part, np.fromiter((values in chosen for values in part.tuples(identity)), bool, part.rows)
        )
    entry["splits"] = without_empty({"by": splits.by, "group": splits.group, "files": files})


def _describe(document: Json, how: str, hub: str | None) -> None:
    dataset, card = document["dataset"], document.setdefault("card", {})
    whole = f"{dataset['name']} {dataset['version']}"
    note = f"This is a sample of {whole}. {how} Computed figures are those of the sample; stated ones are not."
    old_hub = dataset.pop("hub", None)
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
