"""A config for each task of a table, and one that pools them."""

import re
from collections.abc import Sequence

import numpy as np

from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import claim
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.datasets_configs import guessed_split
from forcebody_meta.source.resolve.record_sets import TWINS

from .copies import as_copied
from .data_files import Config

_NOT_IN_A_NAME = re.compile(r"[^\w.+-]+")  # the Hub refuses <>:/\|?*, and the name is also that of a folder

Values = tuple[object, ...]


def task_configs(
    record_set: RecordSet, table: Table, columns: Sequence[str], whole: Config, taken: set[str], prefix: str
) -> tuple[Config, dict[str, Config]]:
    """The pooled config, and the tasks' by name. `whole` is what the table would have without tasks."""
    is_in_place = {path for paths in whole.files.values() for path in paths} == set(record_set.paths)
    if is_in_place and all(column in table.from_paths for column in columns):
        return whole, _from_own_files(record_set, table, columns, whole, taken, prefix)
    splits, rows = record_set.splits, as_copied(table)
    only_split = guessed_split(record_set.paths)
    pooled, configs = Config({}, rows.schema), {}
    tasks = _rows_by_task(record_set, table, columns, only_split)
    for values in sorted(tasks, key=_name_of):
        name, by_split = claim(prefix + _name_of(values), taken), tasks[values]
        configs[name] = Config({}, None)
        for split in (split for split in splits.names or [only_split] if split in by_split):
            hub_name = splits.renamed.get(split, split)
            path = f"{TWINS}/{record_set.name}/{name}/{hub_name}.parquet"
            configs[name].files[hub_name] = [path]
            pooled.files.setdefault(split, []).append(path)
            pooled.patterns[split] = f"{TWINS}/{record_set.name}/*/{hub_name}.parquet"
            pooled.copies[path] = f"{name}-{hub_name}", rows.at(by_split[split])
    return pooled, configs


def task_names(table: Table, columns: Sequence[str]) -> set[str]:
    firsts = np.unique(queries.matches(table, columns, table, with_missing=True))
    return set(map(_name_of, table.take(firsts.tolist(), columns)))


def _name_of(values: Values) -> str:
    return _NOT_IN_A_NAME.sub("_", "-".join(map(str, values))).strip(".") or "_"


def _from_own_files(
    record_set: RecordSet, table: Table, columns: Sequence[str], whole: Config, taken: set[str], prefix: str
) -> dict[str, Config]:
    """Parquet files that each hold one task need no copies."""
    task_of = dict(zip(record_set.paths, zip(*map(table.from_paths.__getitem__, columns), strict=True), strict=True))
    tasks: dict[Values, Config] = {}
    for split, paths in whole.files.items():
        for path in paths:
            files = tasks.setdefault(task_of[path], Config({}, None)).files
            files.setdefault(record_set.splits.renamed.get(split, split), []).append(path)
    return {claim(prefix + _name_of(values), taken): tasks[values] for values in sorted(tasks, key=_name_of)}


def _rows_by_task(
    record_set: RecordSet, table: Table, columns: Sequence[str], only_split: str
) -> dict[Values, dict[str, np.ndarray]]:
    """The numbers of the rows of each task and split, in one pass however many there are."""
    by = [record_set.splits.by] if record_set.splits.by and record_set.splits.names else []
    first_rows = queries.matches(table, [*columns, *by], table, with_missing=True)
    order = np.argsort(first_rows, kind="stable")
    firsts, starts = np.unique(first_rows[order], return_index=True)
    tasks: dict[Values, dict[str, np.ndarray]] = {}
    for values, rows in zip(table.take(firsts.tolist(), [*columns, *by]), np.split(order, starts[1:]), strict=True):
        tasks.setdefault(values[: len(columns)], {})[str(values[-1]) if by else only_split] = rows
    return tasks
