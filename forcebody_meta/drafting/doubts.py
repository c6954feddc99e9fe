"""What a draft's author should know that `init` did not understand."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.text import listing
from forcebody_meta.data.infer.part_names import PLACEHOLDERS
from forcebody_meta.data.tables.left_out import parts_left_out
from forcebody_meta.data.tables.table import Table
from forcebody_meta.storage.patterns import PART

_UNNAMED = re.compile(r"column_(\d+|\*)")
_MOST_NAMED = 3


def doubts(document: Json, findings: Iterable[Finding]) -> Iterator[str]:
    """Each completes "Not understood: "."""
    tables = document.get("tables", {})
    untied = [name for name, entry in document.get("arrays", {}).items() if "row" not in entry]
    if tables and untied:
        nearly = next((finding.field for finding in findings if finding.code == "row-without-file"), None)
        advice = "If a column names them, give it as `row`."
        if nearly:
            advice = f"`{nearly}` also names files that are absent. Mend that and draft again."
        yield f"which rows the files of {_quoted(untied)} belong to. {advice}"
    parts = [part for entry in tables.values() for part in _parts(entry) if PLACEHOLDERS.fullmatch(part)]
    if parts:
        yield f"what {_quoted(list(dict.fromkeys(parts)))} in the paths stands for. Rename each under `tables`."
    if asked := [name for name, entry in tables.items() if "columns" not in entry]:
        yield f"how to read {_quoted(asked)}. The draft has the question, and `build` waits for the answer."
    headless = [name for name, entry in tables.items() if _lacks_headers(entry)]
    if headless:
        yield f"the columns without a header in {_quoted(headless)}. Describe them, or give `names`."


def doubts_of_files(
    record_sets: Sequence[RecordSet], repeats: Mapping[str, list[str]], tables: Mapping[str, Table]
) -> Iterator[str]:
    """Rows that the draft has twice, and parts of files that it does not have."""
    read = {path for record_set in record_sets for path in record_set.paths}
    if twice := [path for path, sources in repeats.items() if read.issuperset([path, *sources])]:
        sources = list(dict.fromkeys(source for path in twice for source in repeats[path]))
        yield (
            f"whether you want {_quoted(twice)}, whose rows are all in {_quoted(sources)} too. "
            "If not, remove those tables and list the files under `exclude`."
        )
    if lost := parts_left_out(tables.values()):
        yield f"where the parts of {_quoted(list(lost))} that are in no record belong. See `part-left-out`."


def _lacks_headers(entry: Json) -> bool:
    """pandas leaves the header of its row numbers blank, and nothing about those is in doubt."""
    columns = entry.get("columns", {})
    unnamed = list(filter(_UNNAMED.fullmatch, columns))
    is_row_number = unnamed == ["column_1"] and len(columns) > 1 and columns["column_1"].get("type") == "integer"
    return bool(unnamed) and not is_row_number


def _parts(entry: Json) -> list[str]:
    derive = entry.get("derive", {})
    patterns = [
        entry.get("path", ""),
        *(p for key in ("files", "texts", "lines") for p in derive.get(key, {}).values()),
    ]
    return [part[1] for pattern in patterns for part in PART.finditer(pattern)]


def _quoted(names: list[str]) -> str:
    return listing((f"`{name}`" for name in names), _MOST_NAMED)
