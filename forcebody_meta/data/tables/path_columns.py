"""Columns whose values stand in the paths of a table's files: one value a file."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from forcebody_meta.core.reading import Reading
from forcebody_meta.storage.paths import composed, tidy
from forcebody_meta.storage.patterns import pattern_regex

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def path_columns(paths: Sequence[str], reading: Reading, has_partitions: bool) -> dict[str, list[Any]]:
    """From `name=value` folders, from the parts of a pattern, and from files that stand for splits."""
    columns: dict[str, list[Any]] = {}
    if has_partitions:
        found = [dict(part.split("=", 1) for part in path.split("/")[:-1] if "=" in part) for path in paths]
        for name in found[0]:
            columns[name] = _typed([None if (v := f.get(name)) in (None, _HIVE_NULL) else unquote(v) for f in found])
    if reading.pattern:
        regex = pattern_regex(composed(tidy(reading.pattern)))
        matches = [regex.fullmatch(composed(path)) for path in paths]
        for name in regex.groupindex:
            texts = [match and match[name] for match in matches]
            columns[name] = [text and int(text) for text in texts] if f"{{{name}:d}}" in reading.pattern else texts
    if reading.split_column and reading.split_of:
        columns[reading.split_column] = _typed([reading.split_of.get(path) for path in paths])
    return columns


def _typed(texts: list[str | None]) -> list[Any]:
    is_whole = all(text is None or (text.isdecimal() and str(int(text)) == text) for text in texts)
    return [text and int(text) for text in texts] if is_whole else texts


def regex_for(name: str, paths: Sequence[str], values: Sequence[Any]) -> str | None:
    """A regular expression whose one group gives each path's value, for Croissant. None if we find none."""
    choices = "|".join(map(re.escape, sorted({str(value) for value in values}, key=lambda text: (-len(text), text))))
    digits = "0*" if all(isinstance(value, int) for value in values) else ""
    candidates = [
        f"(?:.*/)?{re.escape(name)}=([^/]*)/.*",
        f"(?:.*/)?{digits}({choices})[^/]*$",
        f"(?:.*/)?{digits}({choices})/.*",
        f".*?{digits}({choices}).*",
        f".*{digits}({choices}).*",
    ]

    def gives(regex: str, path: str, value: Any) -> bool:
        match = re.match(regex, path)
        return match is not None and value is not None and match[1] == str(value)

    return next((regex for regex in candidates if all(map(gives, [regex] * len(paths), paths, values))), None)
