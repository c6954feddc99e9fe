"""Text that was decoded with the wrong encoding before it was saved."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import Code
from forcebody_meta.core.text import shown, strings_within
from forcebody_meta.data.affected_rows import offenders
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.tables.nested_texts import has_text, texts_in
from forcebody_meta.data.tables.table import Table

_LOST = "\ufffd"  # what a decoder leaves for bytes that it could not read
_WRONG_ENCODINGS = ("cp1252", "latin-1", "cp1251", "mac_roman", "cp437")
_CONTEXT = 20  # characters on each side of a suspect pair, for ftfy to judge it by
_MOST_JUDGED = 20  # suspect pairs of one text


@rule(
    Code(
        "garbled-text",
        "warning",
        "Text was decoded with the wrong encoding.",
        "Export it again from its origin as UTF-8, or repair it with ftfy.",
    ),
    reads_tables=True,
)
def garbled(evidence: Evidence) -> Results:
    inspection, affected, total = evidence.inspection, [], 0
    for record_set, table in inspection.tables:
        if names := [field.name for field in table.schema if has_text(field.type)]:
            total += table.rows
            affected += [Affected.of_rows(record_set.name, rows, [name]) for name, rows in _garbled_rows(table, names)]
    yield Examined(total, "row")
    if affected and not evidence.options.quick:
        affected, total = _without_restated(affected, total, inspection.examples.restated)
    contents, says = inspection.contents, ("has garbled text.", "have garbled text.")
    examples = [example for part in affected[:3] for example in _examples(contents, part, affected[0])]
    yield from cause(contents, "garbled-text", affected, total=total, says=says, examples=examples)


def _without_restated(affected: list[Affected], total: int, restated: list[Affected]) -> tuple[list[Affected], int]:
    """A file that repeats others would count each row again. Where only such a file is garbled, it is told."""
    rest = []
    for part in affected:
        repeats = [copy.rows for copy in restated if copy.table == part.table]
        if len(rows := np.setdiff1d(part.rows, np.concatenate([part.rows[:0], *repeats]))):
            rest.append(Affected.of_rows(part.table, rows, part.columns))
    return (rest, total - sum(len(np.unique(copy.rows)) for copy in restated)) if rest else (affected, total)


def _garbled_rows(table: Table, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """A row counts once, under the first such column."""
    found: dict[str, list[np.ndarray]] = {name: [] for name in names}
    for start, batch in table.numbered(names):
        numbers = np.arange(start, start + len(batch))
        for name in names:
            found[name] += [rows[_garbled_places(texts)] for texts, rows in texts_in(batch.column(name), numbers)]
    counted = np.zeros(0, np.int64)
    for name, parts in found.items():
        if len(rows := np.setdiff1d(np.concatenate([counted[:0], *parts]), counted)):
            counted = np.union1d(counted, rows)
            yield name, rows


def _garbled_places(texts: pa.Array) -> np.ndarray:
    """Arrow picks the suspects in bulk, and ftfy judges each different one."""
    places = pc.indices_nonzero(pc.invert(pc.string_is_ascii(texts))).to_numpy()
    if len(places):
        texts = texts.take(places)
        suspects = texts.filter(pc.match_substring_regex(texts, _suspect_pair().pattern)).unique().to_pylist()
        confirmed = pa.array([text for text in suspects if text and garbled_part(text)], texts.type)
        places = places[pc.is_in(texts, confirmed).to_numpy(zero_copy_only=False)]
    return places.astype(np.int64)


def garbled_part(text: str) -> str | None:
    """The first garbled stretch, with the words around it."""
    import ftfy

    for pair in islice(_suspect_pair().finditer(text), _MOST_JUDGED):
        part = text[max(pair.start() - _CONTEXT, 0) : pair.end() + _CONTEXT]
        if _LOST in part or ftfy.fix_encoding(part, restore_byte_a0=False, fix_c1_controls=False) != part:
            return part
    return None


@cache
def _suspect_pair() -> re.Pattern[str]:
    """The first two bytes of a UTF-8 character, as each wrong encoding shows them. Arrow reads the pattern too."""
    leading, following = bytes(range(0xC2, 0xF5)), bytes(range(0x80, 0xC0))
    pairs = [f"[{leading.decode(name, 'ignore')}][{following.decode(name, 'ignore')}]" for name in _WRONG_ENCODINGS]
    return re.compile("|".join([_LOST, *pairs]))


def _examples(contents: Contents, part: Affected, first: Affected) -> Iterator[str]:
    beside = contents.tables[first.table].place(first.rows[0])[0]
    for offender, _ in offenders(contents, part, PrivacyFilter.of(contents), 3):
        stretch = next(filter(None, map(garbled_part, strings_within(offender.values))), None)
        yield offender.words(beside) + (f": {shown(stretch, 4 * _CONTEXT)}" if stretch else "")
