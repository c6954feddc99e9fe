"""`derive.texts`: the text of small files, as columns."""

from dataclasses import dataclass

import pyarrow as pa

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Finding, Unreadable, capped
from forcebody_meta.formats.tabular.text_stream import Decoding
from forcebody_meta.source.specs import DeriveSpec

from .rows import Files, Rows


@dataclass
class TextBudget:
    """A derived table is put together in memory."""

    spent: int = 0

    def spend(self, size: int, path: str) -> None:
        self.spent += size
        if self.spent > limits.DERIVED_TEXT_BYTES:
            message = f"With it, the texts of one derived table take over {limits.DERIVED_TEXT_BYTES >> 20:,} MiB."
            raise Unreadable(Finding("limit-exceeded", message, path, fix="Save the texts as JSON Lines or Parquet."))


def add_texts(rows: Rows, recipe: DeriveSpec, files: Files) -> None:
    """Each of these columns holds its file's path so far."""
    budget, findings = TextBudget(), list[Finding]()
    for path in filter(None, (path for column in recipe.texts for path in rows.column(column))):
        budget.spend(files.store.size_of(path), path)
    for column in recipe.texts:
        rows.add(column, [path and _text(path, files, findings) for path in rows.column(column)], pa.string())
    files.log.extend(capped(sorted(findings, key=lambda finding: finding.severity != "error")))


def _text(path: str, files: Files, findings: list[Finding]) -> str | None:
    decoding = Decoding(path, files.encoding)
    try:
        text = b"".join(decoding.utf8(files.store.read_metadata(path), iter(()))).decode()
    except Unreadable:
        text = None
    # Nearly any bytes are text in a code page, but Western text is mostly ASCII.
    if text is None or (decoding.findings and ("\0" in text or 2 * sum(map(str.isascii, text)) < len(text))):
        fix = "Save it as UTF-8, give the table's `encoding`, or move its pattern to `derive.files`."
        findings.append(Finding("unreadable-file", "It is not Unicode text.", path, fix=fix))
        return None
    findings += decoding.findings
    return text
