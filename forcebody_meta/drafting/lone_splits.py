"""The split of a table that has only one. Without it, `datasets` serves even test questions as `train`."""

import re

from forcebody_meta.core.model import Link, RecordSet
from forcebody_meta.core.split_words import held_out_role
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.relations import is_prose
from forcebody_meta.data.tables import queries
from forcebody_meta.formats.datasets_configs import guessed_split
from forcebody_meta.storage.paths import stem

_SUBMISSION = re.compile(r"sample[-_]?(submission|prediction)", re.I)  # a competition's form for the test answers
_MAY_BE_A_NOUN = re.compile(r"[a-z]Test$")  # as in BloodTest


def lone_split(record_set: RecordSet, contents: Contents, *, was_served: bool) -> str | None:
    """`test` or `validation`, where the paths or the texts show that and `datasets` would not see it.

    What it `was_served` as `train` changes only on the plain word of its paths.
    """
    paths = record_set.paths
    if guessed_split(paths) != "train":
        return None
    roles = set(map(held_out_role, paths))
    if len(roles) == 1 and all(roles):
        return None if was_served and _MAY_BE_A_NOUN.search(stem(paths[0])) else roles.pop()
    if was_served or len(paths) > 1 or "train" in paths[0].lower():
        return None
    role = "test" if _SUBMISSION.search(stem(paths[0])) else _role_of_its_rows(record_set, contents)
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
