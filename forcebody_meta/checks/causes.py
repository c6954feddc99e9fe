"""One finding for each cause: a figure that can be quoted, a few examples, and a record of every row or file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from os.path import commonprefix

import numpy as np

from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.affected_rows import Offender, line_of, offenders
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables.file_names import stretches
from forcebody_meta.data.tables.table import Table

EXAMPLES = 3
_LEAD = 20  # characters that are shown before the place where two texts part
_SHOWN_VALUES = 2
_SHOWN_CHARACTERS = 60


def figure(count: int, total: int, noun: str) -> str:
    """Such as `13 of 893 test rows (1.5%)`. A share is never rounded to none or to all."""
    percent = 100 * count / max(total, 1)
    share = f"{percent:.1f}".removesuffix(".0")
    if share == "0" and count:
        share = "under 0.1"
    elif share == "100" and count < total:
        share = "over 99.9"
    return f"{count:,} of {counted(total, noun)} ({share}%)"


def cause(
    contents: Contents,
    code: str,
    affected: Sequence[Affected],
    *,
    total: int,
    says: str | tuple[str, str],
    noun: str = "row",
    count: int | None = None,
    assumed: str = "",
    examples: Sequence[str] | None = None,
    remarks: Sequence[str] = (),
    field: str | None = None,
    severity: str = "",
    fix: str = "",
) -> Iterator[Finding]:
    """Yields one finding, or none if nothing is affected.

    Args:
        contents: Where the rows are looked up.
        code: The finding's code.
        affected: Every row or file with this fault, in any number of tables.
        total: How many were examined.
        says: What follows the figure, such as `("is in train.", "are in train.")` for one and for several.
        noun: What is counted, in the singular.
        count: How many are affected, if that is not the number of entries in `affected`.
        assumed: The roles that the rule relied on and nobody declared.
        examples: In place of the first rows' places and values.
        remarks: In place of the first rows' values.
        field: By default, the first column of the first rows.
        severity: By default, that of the code.
        fix: By default, the advice of the code.
    """
    affected = [part for part in affected if part.size]
    if not affected:
        return
    count = sum(part.size for part in affected) if count is None else count
    predicate = says if isinstance(says, str) else says[count != 1]
    first = affected[0]
    file, line = line_of(contents.tables[first.table], int(first.rows[0])) if first.table else (first.files[0], None)
    files = dict.fromkeys(path for part in affected for path in _files(contents, part))
    yield Finding(
        code,
        f"{figure(count, total, noun)} {predicate}" + (f" Assumed: {assumed}." if assumed else ""),
        file,
        line=line,
        field=field or next(iter(first.columns), None),
        fix=fix,
        severity=severity,
        also=tuple(path for path in files if path != file),
        count=count,
        total=total,
        examples=tuple(
            islice(_examples(contents, affected, file, remarks) if examples is None else examples, EXAMPLES)
        ),
        affected=tuple(affected),
    )


def _files(contents: Contents, affected: Affected) -> Sequence[str]:
    if not affected.table:
        return affected.files
    return files_with(contents.tables[affected.table], np.sort(affected.rows))


def files_with(table: Table, rows: np.ndarray) -> list[str]:
    """Of the table's files, those that have any of these sorted rows."""
    if table.origin:
        return list(dict.fromkeys(table.cited(row)[0] for row in rows))
    if (path := table.place(rows[0])[0]) == table.place(rows[-1])[0]:
        return [path]
    return [path for path, start, stop in stretches(table) if np.ptp(np.searchsorted(rows, [start, stop]))]


def _examples(contents: Contents, affected: Sequence[Affected], beside: str, remarks: Sequence[str]) -> Iterator[str]:
    privacy, unused = PrivacyFilter(list(contents.tables.values())), list(remarks)
    for part in affected:
        for at, (offender, partner) in enumerate(offenders(contents, part, privacy, EXAMPLES)):
            if part.quotes:
                offender = replace(offender, values={"item": privacy.text(part.quotes[at])})
            if partner and part.partner and part.partner.quotes:
                partner = replace(partner, values={"item": privacy.text(part.partner.quotes[at])})
            if unused:
                yield f"{offender.words(beside)}: {privacy.text(unused.pop(0))}"
                continue
            if partner:
                offender, partner = _from_difference(offender, partner), _from_difference(partner, offender)
            example = _described(offender, beside)
            if partner:
                example += f"; compare {_described(partner, offender.file, unless_equal_to=offender)}"
            yield example


def _from_difference(offender: Offender, other: Offender) -> Offender:
    """Two long texts are shown from shortly before where they part."""
    values = dict(offender.values)
    for name, text in offender.values.items():
        if isinstance(text, str) and isinstance(theirs := other.values.get(name), str) and text != theirs:
            text = redacted(text)  # first, as half an address would not be recognised
            shared = len(commonprefix([text, redacted(theirs)]))
            values[name] = f"...{text[shared - _LEAD :]}" if shared > 2 * _LEAD else text
    return replace(offender, values=values)


def _described(offender: Offender, beside: str, unless_equal_to: Offender | None = None) -> str:
    known = list(unless_equal_to.values.values()) if unless_equal_to else []
    values = [v for v in list(offender.values.values())[:_SHOWN_VALUES] if v not in known and not _is_file(v)]
    quoted = ", ".join("blank" if value is None else shown(value, _SHOWN_CHARACTERS) for value in values)
    quoted = quoted.replace(r"\u200c", "\u200c")  # Persian is spelt with it
    return offender.words(beside) + (f": {quoted}" if quoted else "")


def _is_file(value: object) -> bool:
    return isinstance(value, bytes) or (isinstance(value, dict) and "bytes" in value)
