"""What a draft's author should know that `init` did not understand."""

import re
from collections.abc import Iterable, Iterator

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import listing
from forcebody_meta.data.infer.part_names import PLACEHOLDERS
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
    headless = [name for name, entry in tables.items() if any(map(_UNNAMED.fullmatch, entry.get("columns", ())))]
    if headless:
        yield f"the columns without a header in {_quoted(headless)}. Describe them, or give `names`."


def _parts(entry: Json) -> list[str]:
    derive = entry.get("derive", {})
    patterns = [
        entry.get("path", ""),
        *(p for key in ("files", "texts", "lines") for p in derive.get(key, {}).values()),
    ]
    return [part[1] for pattern in patterns for part in PART.finditer(pattern)]


def _quoted(names: list[str]) -> str:
    return listing((f"`{name}`" for name in names), _MOST_NAMED)
