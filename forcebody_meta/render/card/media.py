"""Configs for releases whose data is no table: images, audio or video with labels and splits, or WebDataset shards.

`datasets` reads all of a repository's configs in one way, so a table without media goes through the same builder.
"""

import glob
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.model import FileSet, RecordSet
from forcebody_meta.core.text import claim, without_empty
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.columns import leaves
from forcebody_meta.data.tables.mlcroissant_forms import mlcroissant_table
from forcebody_meta.data.tables.path_lists import is_list_of_texts, whole_paths
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG, guessed_split
from forcebody_meta.formats.datasets_view import AUDIO, IMAGES, VIDEOS, builder_of, guessed_files, is_metadata, split_in
from forcebody_meta.formats.registry import WEBDATASET, format_named
from forcebody_meta.source.resolve.record_sets import TWINS
from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.source.writer import OneLine
from forcebody_meta.storage.paths import suffix

from .data_files import Config, copied_config
from .features import parquet_features
from .front_matter import main_table

_MEDIA_COLUMN = {IMAGES: "image", AUDIO: "audio", VIDEOS: "video"}
_CLASS_COLUMNS = ("label", "class")
_MOST_CLASSES = 1000
_MOST_NAMED = 3  # files, without a pattern
_FILE_NAME = "file_name"  # the column, or the end of one, from which it opens a file


def media_configs(resolved: Resolved) -> dict[str, Config]:
    """Empty unless the release is mainly images, sounds or videos, or a WebDataset."""
    contents, main = resolved.contents, main_table(resolved)
    if not main:
        shards = [s for s in contents.release.file_sets if format_named(s.format).samples and s.archives]
        is_plain = all(builder_of(path) == WEBDATASET.datasets for s in shards for path in s.archives)
        return {s.name: _of_shards(s, contents) for s in shards} if is_plain else {}
    sets = [(s, builder) for s in contents.release.file_sets if s.row and (builder := _builder(s, contents))]
    builder = next((builder for s, builder in sets if s.row and s.row.table == main.name), None)
    is_untied = not builder
    builder = builder or _builder_without_card(resolved)
    # A table that `datasets` knows by its name gave it the media before there was a card.
    if not builder or not resolved.spec.outputs.twins or not (resolved.spec.card.media or is_metadata(main.paths[0])):
        return {}
    tied = {
        table.name: [s for s, own in sets if own == builder and s.row and s.row.table == table.name]
        for table in (main, *contents.release.record_sets)
    }
    tables = contents.release.tables
    served: set[str] = set()
    configs = {name: _of_rows(tables[name], own, builder, contents, served) for name, own in tied.items() if own}
    in_sets = (path for s in contents.release.file_sets if not s.archives for path in contents.members[s.id])
    every = sorted({path for path in in_sets if builder_of(path) == builder})
    if is_untied:  # it picks the builder by the default config
        configs = {DEFAULT_CONFIG: _of_files(DEFAULT_CONFIG, every, served, contents)} | configs
    elif rest := [path for path in every if path not in served]:
        name = claim(f"other_{_MEDIA_COLUMN[builder]}_files", {*tables, *(s.name for s in contents.release.file_sets)})
        configs[name] = _of_files(name, rest, served, contents)
    others = [table for table in contents.release.record_sets if table.rows and table.name not in configs]
    return configs | {table.name: _without_media(table, contents) for table in others}


def _builder_without_card(resolved: Resolved) -> str | None:
    """Where the media outnumber the tables, `datasets` gave those, and a build must not take them away."""
    contents = resolved.contents
    tables = resolved.spec.tables
    has_default = resolved.spec.card.default_config or any(DEFAULT_CONFIG in (n, t.config) for n, t in tables.items())
    if has_default or any(table.tasks for table in tables.values()):  # a media card has no config for each task
        return None
    in_sets = {path for s in contents.release.file_sets if not s.archives for path in contents.members[s.id]}
    given = guessed_files(contents.paths)
    builder = builder_of(given[0]) if len(in_sets.intersection(given)) > _MOST_NAMED else None
    return builder if builder in _MEDIA_COLUMN else None


def _builder(file_set: FileSet, contents: Contents) -> str | None:
    """It picks the builder by the commonest extension, and one file would lose to our table."""
    members = contents.members[file_set.id]
    kind = builder_of(members[0]) if members else None
    if kind not in _MEDIA_COLUMN or file_set.archives or any(builder_of(path) != kind for path in members):
        return None
    return kind if max(Counter(suffix(path).lower() for path in members).values()) > 1 else None


def _of_shards(file_set: FileSet, contents: Contents) -> Config:
    files: dict[str, list[str]] = {}
    for path in file_set.archives:
        files.setdefault(split_in(path) or "train", []).append(path)
    return Config({split: patterns_of(paths, contents.paths) for split, paths in files.items()}, None, settings={})


def _of_files(name: str, paths: list[str], served: set[str], contents: Contents) -> Config:
    """Those that no row of any split names. `datasets` gave them before there was a card."""
    by_split: dict[str, list[str]] = {}
    for path in paths:
        by_split.setdefault(split_in(path) or "train", []).append(path)
    files, copies = {}, {}
    for split, own in by_split.items():
        label = f"{name}-{split}"
        path = f"metadata-{label}.parquet"
        # It picks the builder by the commonest extension, so a lone file needs company. Only the rows count.
        company = sorted(served)[:_MOST_NAMED] if len(own) <= _MOST_NAMED else []
        files[split] = [*patterns_of([*own, *company], contents.paths, [*paths, *served]), glob.escape(path)]
        copies[path] = label, _as_table(label, pa.table({_FILE_NAME: own, "path": own}))
    return Config(files, None, copies, {"metadata_filenames": list(copies)})


def _of_rows(record_set: RecordSet, sets: list[FileSet], builder: str, contents: Contents, served: set[str]) -> Config:
    """Each split has a small Parquet file of its rows, in which a column names each row's file. Those join `served`."""
    table, splits = contents.tables[record_set.name], record_set.splits
    media = {}
    for file_set in sets:
        members = contents.members[file_set.id]
        column = file_set.row.column if file_set.row else ""
        name = _FILE_NAME if len(sets) == 1 else f"{file_set.name}_{_FILE_NAME}"
        if is_list_of_texts(table, column):  # a bare `file_names` fails on an empty list
            name = f"{column}_{_FILE_NAME}s"
        media[name] = whole_paths(table, column, members)
    rows = _with_columns(record_set, table, media, builder)
    files, copies = {}, {}
    every = [path for file_set in sets for path in contents.members[file_set.id]]
    for split in splits.names or [guessed_split(every)]:
        chosen = _rows_of_split(record_set, split, contents)
        label = f"{record_set.name}-{splits.renamed.get(split, split)}" if splits.names else record_set.name
        named = (leaf for paths in media.values() for leaf in leaves(paths.filter(pa.array(chosen))))
        used = sorted({path for paths in named for path in paths.to_pylist() if path})
        served.update(used)
        if used:
            path = f"metadata-{label}.parquet"  # at the root, as its rows may only name files below it
            files[split] = [
                *patterns_of(used if len(used) > _MOST_NAMED else every, contents.paths, every),
                glob.escape(path),
            ]
            copies[path] = label, _as_table(label, rows.filter(pa.array(chosen)))
    return Config(files, None, copies, {"metadata_filenames": list(copies)})


def _without_media(record_set: RecordSet, contents: Contents) -> Config:
    """The builder insists on a column of file names. It is blank, and `features` keep it from the records."""
    plain = copied_config(record_set, contents)
    features = [feature | {"name": _not_a_file_name(feature["name"])} for feature in parquet_features(plain.schema)]
    copies = {
        f"{TWINS}/metadata-{label}.parquet": (label, _with_blank_file_names(rows))
        for label, rows in plain.copies.values()
    }
    settings = {
        "metadata_filenames": [path.rpartition("/")[2] for path in copies],
        "features": list(map(OneLine, features)),
    }
    files = {split: [glob.escape(path)] for split, path in zip(plain.files, copies, strict=True)}
    return Config(files, None, copies, without_empty(settings))


def _not_a_file_name(name: str) -> str:
    return f"{name}_text" if name.endswith((_FILE_NAME, f"{_FILE_NAME}s")) else name


def _with_blank_file_names(table: Table) -> Table:
    names = map(_not_a_file_name, table.names)
    schema = pa.schema([*zip(names, table.schema.types, strict=True), (_FILE_NAME, pa.string())])

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in table.batches():
            yield pa.RecordBatch.from_arrays([*batch.columns, pa.nulls(len(batch), pa.string())], schema=schema)

    return Table.streamed(table.label, schema, batches)


def _rows_of_split(record_set: RecordSet, split: str, contents: Contents) -> np.ndarray:
    table, splits = contents.tables[record_set.name], record_set.splits
    if not splits.names:
        return np.ones(table.rows, bool)
    if splits.by:
        return queries.mask(table, splits.by, queries.text_among([split]))
    part = contents.opened.split_file(record_set, splits.files[split])
    key = list(record_set.key) or [name for name in table.flat if name in part.flat]
    return queries.matches(table, key, part, with_missing=True) >= 0


def _with_columns(record_set: RecordSet, table: Table, media: dict[str, Any], builder: str) -> Any:
    """In memory: it has a row for each file, as the listing of the folder does."""
    plain = mlcroissant_table(table)
    columns, features = dict(media), {}
    made = {re.sub(f"_{_FILE_NAME}s?$", "", name) for name in media} | {_MEDIA_COLUMN[builder]}
    for name, values in zip(plain.names, plain.gathered(plain.names).columns, strict=True):
        if name == class_column(record_set) and pa.types.is_string(values.type) and (names := classes(table, name)):
            features[name] = {"names": list(names), "_type": "ClassLabel"}
            values = pc.index_in(values, pa.array(list(names))).cast(pa.int64())
        is_taken = name in made or name.endswith((_FILE_NAME, f"{_FILE_NAME}s"))
        columns[f"{name}_text" if is_taken else name] = values
    return pa.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})


def _as_table(label: str, rows: Any) -> Table:
    return Table.streamed(label, rows.schema, rows.to_batches)


def class_column(record_set: RecordSet) -> str | None:
    return next((f.name for f in record_set.fields if f.name.lower() in _CLASS_COLUMNS and not f.shape), None)


def classes(table: Table, column: str) -> dict[Any, int]:
    """The rows of each, in order. Empty for a column that has measurements, or too many values to be classes."""
    is_discrete = table.columns[column].type in ("text", "integer")
    return dict(sorted((queries.counts(table, column, _MOST_CLASSES) or {}).items())) if is_discrete else {}


def patterns_of(wanted: Sequence[str], paths: Sequence[str], allowed: Sequence[str] = ()) -> list[str]:
    return globs_for(wanted, paths, allowed) if len(wanted) > _MOST_NAMED else list(map(glob.escape, wanted))
