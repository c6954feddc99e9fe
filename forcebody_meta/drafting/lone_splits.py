"""The split of a table that has only one. Without it, `datasets` serves even test questions as `train`."""

import re

from forcebody_meta.core.model import Link, RecordSet
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.relations import is_prose
from forcebody_meta.data.tables import queries
from forcebody_meta.formats.datasets_configs import guessed_split
from forcebody_meta.storage.paths import stem

# Spellings that `datasets` passes over, such as Test.csv, testset.json and hiddentest.jsonl.
_IN_A_NAME = re.compile(
    r"(?<![a-z])(?:hidden|blind|public|private|dev)?(test|validation|valid|dev)(?:set|data)?(?![a-z])", re.I
)
_SUBMISSION = re.compile(r"sample[-_]?(submission|prediction)", re.I)  # a competition's form for the test answers


def lone_split(record_set: RecordSet, contents: Contents) -> str | None:
    """`test` or `validation`, where the file's name or its texts show that and `datasets` would not see it."""
    if len(record_set.paths) != 1 or guessed_split(record_set.paths) != "train":
        return None
    name = stem(record_set.paths[0])
    if "train" in record_set.paths[0].lower():
        return None
    if _SUBMISSION.search(name):
        return "test"
    word = _IN_A_NAME.search(name)
    role = split_role(word[1]) if word else _role_of_its_rows(record_set, contents)
    return None if role == "train" else role


def _role_of_its_rows(record_set: RecordSet, contents: Contents) -> str | None:
    """That of the one split of another table that has all its questions, or all its ids."""
    table = contents.tables[record_set.name]
    for other in contents.release.record_sets:
        whole, by = contents.tables[other.name], other.splits.by
        for name in (name for name in table.flat if by in whole.flat and name in whole.flat):
            is_its_id = (name,) == record_set.key and any(
                f.references == Link(other.name, name) for f in record_set.fields
            )
            if by and (is_its_id or (is_prose(table, name) and is_prose(whole, name))):
                if (queries.matches(table, name, whole, name) >= 0).all():
                    splits = queries.tally(whole.where(queries.matches(whole, name, table, name) >= 0), by)
                    if len(splits) == 1:
                        return split_role(str(next(iter(splits))))
    return None
