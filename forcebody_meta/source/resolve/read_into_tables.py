"""The files of no known format whose content a source puts into a table all the same, such as a task's code."""

import glob
from collections.abc import Iterable

import msgspec

from forcebody_meta.core.text import strings_within
from forcebody_meta.data.unread_files import has_unknown_format
from forcebody_meta.source.specs import SourceSpec
from forcebody_meta.storage.paths import matching, suffix
from forcebody_meta.storage.patterns import PART

_TAKE_NO_CONTENT = ("files", "lists", "columns", "lengths", "scalars")  # keys of `derive`


def read_into_tables(spec: SourceSpec, paths: Iterable[str], read_by_hand: Iterable[str | None]) -> tuple[str, ...]:
    """As patterns of their names, for `check`, which never sees the source."""
    named = [path for table in spec.tables.values() for path in table.splits.lists.values()]
    for recipe in (table.derive for table in spec.tables.values() if table.derive):
        keys = msgspec.to_builtins(recipe, enc_hook=str)
        named += strings_within([value for key, value in keys.items() if key not in _TAKE_NO_CONTENT])
    patterns = [*map(_by_name, named), *(glob.escape(path) for path in read_by_hand if path)]
    unknown = list(filter(has_unknown_format, paths)) if patterns else []
    return tuple(pattern for pattern in sorted(set(patterns)) if matching([pattern], unknown))


def _by_name(pattern: str) -> str:
    name = PART.sub("*", pattern).rpartition("/")[2]
    return f"**/*{suffix(name)}" if suffix(name)[1:].isalnum() else f"**/{name}"
