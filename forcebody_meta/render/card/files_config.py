"""The config of a release that has no table. Left to guess, `datasets` may take our metadata or a stray file."""

from collections.abc import Sequence

import pyarrow as pa

from forcebody_meta.core.model import CROISSANT, MD5SUMS
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.documentation import is_about_the_data
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG, guessed_splits
from forcebody_meta.formats.datasets_view import builder_of, guessed_files, reads_whole_files, split_in
from forcebody_meta.formats.registry import is_code
from forcebody_meta.source.resolve.record_sets import TWINS

from .data_files import Config
from .media import patterns_of

FILES_CONFIG = "files"
_MOST_ILLUSTRATIONS = 2


def config_without_tables(contents: Contents, outputs: Sequence[str]) -> dict[str, Config]:
    """Empty where `datasets` finds the data by itself."""
    ours = {*outputs, CROISSANT, MD5SUMS}
    every = [*contents.paths, *ours]
    data = [path for path in contents.paths if not is_about_the_data(path) and not is_code(path)]
    before = guessed_splits(contents.paths)
    if not _is_the_data([path for paths in before.values() for path in paths], data, contents):
        return {FILES_CONFIG: _table_of_files(data or contents.paths, contents)} if contents.paths else {}
    if ours.isdisjoint(guessed_files(every)):
        return {}
    files = {split: patterns_of(paths, every) for split, paths in before.items()}
    return {DEFAULT_CONFIG: Config(files, None, settings={})}


def _is_the_data(taken: list[str], data: list[str], contents: Contents) -> bool:
    """Whether what it takes is half of the files or of the bytes, or else is media beside something larger."""

    def size(paths: list[str]) -> int:
        return sum(map(contents.store.size_of, paths))

    if len(taken) > _MOST_ILLUSTRATIONS and reads_whole_files(builder_of(taken[0])):
        return True
    taken = sorted(set(taken).intersection(data))
    return bool(taken) and (2 * len(taken) > len(data) or 2 * size(taken) > size(data))


def _table_of_files(paths: Sequence[str], contents: Contents) -> Config:
    splits = list(map(split_in, paths))
    by_split: dict[str, list[str]] = {}
    for path, split in zip(paths, splits if all(splits) else ["train"] * len(paths), strict=True):
        by_split.setdefault(str(split), []).append(path)
    set_of = {path: s.name for s in contents.release.file_sets for path in contents.members[s.id]}
    config = Config({}, None, settings={})
    for split, members in by_split.items():
        label = FILES_CONFIG if len(by_split) == 1 else f"{FILES_CONFIG}-{split}"
        columns = {
            "path": members,
            "set": pa.array(map(set_of.get, members), pa.string()),
            "bytes": list(map(contents.store.size_of, members)),
        }
        config.files[split] = [f"{TWINS}/{label}.parquet"]
        config.copies[config.files[split][0]] = label, Table.of(label, columns)
    return config
