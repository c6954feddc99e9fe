"""Finds the text files that list the rows of each split, such as train.txt and test.txt."""

import re
from dataclasses import replace

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.splitting import OTHERWISE, with_splits
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import stem, suffix

_MOST_LISTS = 12


def _joins_splits(path: str) -> bool:
    return sum(map(bool, map(split_role, re.split("[-_+]", stem(path))))) > 1


def split_lists(store: Store, paths: list[str], record_set: RecordSet, table: Table) -> Json:
    """The keys for `splits`, if every line of such files names a row. Rows that none lists are for training."""
    named = [path for path in paths if suffix(path) == ".txt" and split_in(path.rpartition("/")[2])]
    # train_val.txt only joins two others.
    named = (
        [path for path in named if not _joins_splits(path)]
        if sum(map(_joins_splits, named)) < len(named) - 1
        else named
    )
    if record_set.splits.by or record_set.splits.files or len(record_set.key) != 1 or len(named) > _MOST_LISTS:
        return {}
    reading = Reading(split_column="split", split_key=record_set.key[0])

    def applied(lists: dict[str, str]) -> Table | None:
        try:
            found = with_splits(replace(table, findings=[]), replace(reading, split_lists=lists), store.open)
        except Unreadable:
            return None
        return found if not found.findings and queries.present(found, "split") else None

    lists = {split: path for path in named if applied({(split := str(split_in(path))): path})}
    whole = applied(lists) if lists else None
    if whole is None:
        return {}
    lacks_training = "train" not in map(split_role, lists) and queries.present(whole, "split") < table.rows
    return {"lists": lists} | ({"where": {"train": OTHERWISE}} if lacks_training else {})
