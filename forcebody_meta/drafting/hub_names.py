"""Gives a draft's configs and splits the names that `datasets` gave them before there was a card."""

import re

from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.split_words import is_bare_split, role_in
from forcebody_meta.data.contents import Contents
from forcebody_meta.formats.datasets_configs import guessed_split, guessed_splits
from forcebody_meta.formats.datasets_view import split_in

from .derived_entries import files_of
from .grouping import is_illustration

_ANSWER_KEY = re.compile(r"ground[-_]?truth|answer[-_]?key|(?<![a-z])(gold|answers|solutions)(?![a-z])", re.I)


def is_answer_key(name: str, contents: Contents) -> bool:
    """Ids and answers, beside a wider table. `datasets` takes test_ground_truth.json for the data by its name."""
    paths = contents.release.tables[name].paths
    is_named_so = len(paths) == 1 and _ANSWER_KEY.search(paths[0].rpartition("/")[2]) is not None
    return is_named_so and len(contents.tables[name].names) <= 2 < max(len(t.names) for t in contents.tables.values())


def table_that_was_loaded(contents: Contents, tables: Json) -> str | None:
    """The table that has all the files that `datasets` took by default, as its own or as its rows' files."""
    loaded = {path for paths in guessed_splits(contents.paths).values() for path in paths}
    loaded = {path for path in loaded if not is_illustration(path)} or loaded
    for record_set in contents.release.record_sets if loaded else ():
        tied = (s for s in contents.release.file_sets if s.row and s.row.table == record_set.name)
        files = (path for file_set in tied for path in contents.members[file_set.id])
        derive = tables.get(record_set.name, {}).get("derive", {})
        texts = files_of([*derive.get("texts", {}).values(), *derive.get("lines", {}).values()], loaded)
        if loaded <= {*record_set.paths, *texts, *record_set.splits.files.values(), *files}:
            return record_set.name
    return None


def table_among_loaded(contents: Contents) -> str | None:
    """Where `datasets` pooled several tables, as it can if their columns agree: the one with most of its files."""
    loaded = {path for paths in guessed_splits(contents.paths).values() for path in paths}
    pooled = [record_set for record_set in contents.release.record_sets if loaded.intersection(record_set.paths)]
    columns = [set(contents.tables[r.name].names) - {r.splits.by, *contents.tables[r.name].from_paths} for r in pooled]
    if not pooled or set().union(*columns) not in columns:
        return None
    return max(pooled, key=lambda r: (len(loaded.intersection(r.paths)), -len(r.paths[0]))).name


def usual_split_names(record_set: RecordSet, names: list[str]) -> dict[str, str]:
    """`validation` for a folder `dev` or a list val.txt. Splits that it would lump together keep their own."""
    usual = {name: split_in(f"{name}/") or (role_in(name) if is_bare_split(name) else None) for name in names}
    for name in usual:  # a shard such as data/dev-00000-of-00001.parquet names its split outright
        if guessed_split(path for path in record_set.paths if path.startswith(f"data/{name}-")) == name:
            usual[name] = name
    wanted = list(usual.values())
    return {name: other for name, other in usual.items() if other and other != name and wanted.count(other) == 1}
