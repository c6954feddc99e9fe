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
_GLUED = re.compile(r"(?<![a-z])(train)(val|dev)(?![a-z])", re.I)


def listed_splits(path: str) -> list[str]:
    """Those that the file's name has: two for trainval.txt and train_val.txt."""
    name = _GLUED.sub(r"\1_\2", path.rpartition("/")[2])
    words = [word for word in re.split("[-_+]", stem(name)) if split_role(word)]
    return words if len(words) > 1 else list(filter(None, [split_in(name)]))


def split_lists(store: Store, paths: list[str], record_set: RecordSet, table: Table) -> Json:
    """The keys for `splits`, if every line of such files names a row. Rows that none lists are for training."""
    splits = {path: own for path in paths if suffix(path) == ".txt" and (own := listed_splits(path))}
    # trainval.txt is the list for training, unless one of the two that it joins has its own.
    apart = {split_role(own[0]) for own in splits.values() if len(own) == 1}
    named = [path for path, own in splits.items() if len(own) == 1 or apart.isdisjoint(map(split_role, own))]
    if record_set.splits.by or record_set.splits.files or len(record_set.key) != 1 or len(named) > _MOST_LISTS:
        return {}
    reading = Reading(split_column="split", split_key=record_set.key[0])

    def applied(lists: dict[str, str]) -> Table | None:
        try:
            found = with_splits(replace(table, findings=[]), replace(reading, split_lists=lists), store.open)
        except Unreadable:
            return None
        return found if not found.findings and queries.present(found, "split") else None

    lists = {split: path for path in named if applied({(split := splits[path][0]): path})}
    whole = applied(lists) if lists else None
    if whole is None:
        return {}
    lacks_training = "train" not in map(split_role, lists) and queries.present(whole, "split") < table.rows
    return {"lists": lists} | ({"where": {"train": OTHERWISE}} if lacks_training else {})
