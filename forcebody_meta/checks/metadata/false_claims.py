"""Counts and shares of files, splits and classes that the data contradicts. In doubt, the rule stays quiet."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache, partial

import numpy as np

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import counted
from forcebody_meta.croissant.jsonld import text
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.file_names import stretches

from .named_counts import Count, key_of, named_counts, split_key
from .prose import stale_counts
from .stated_figures import Passage, Statement, passages
from .stated_totals import false_totals

_Place = tuple[int, str]  # a line, and a number as it is written there

_SMALLEST_TELLING = 10  # a smaller count is true, or a label, by chance
_ROUND = 1000
_MOST_COLUMNS = 50  # whose different values a count might mean


@rule(
    Code(
        "false-claim",
        "warning",
        "The data contradicts a stated count or share of a file, split or class.",
        "Correct it. In a source, a figure in `{{ }}` stays true.",
    ),
    reads_tables=True,
)
def false_claims(evidence: Evidence) -> Results:
    yield from false_totals(evidence)
    stated = [(file, line, passage) for file, line, body in _texts(evidence) for passage in passages(body) if passage]
    if not stated or not evidence.tables:
        raise Idle("no prose states a count or a share")
    counts = named_counts(evidence.inspection)
    stale = cache(partial(_stale_findings, evidence))
    for file, first_line, passage in stated:
        true, false = _judged(passage, counts)
        yield Examined(len(true) + len(false), "claim")
        for statement, count in false:
            line = first_line and first_line + statement.line
            if not any(told.file == file and f'"{statement.number} ' in told.message for told in stale()):
                yield Finding(
                    "false-claim", f'It says "{statement.words}", and {_truth(statement, count)}.', file, line
                )


def _texts(evidence: Evidence) -> Iterator[tuple[str, int | None, str]]:
    published = evidence.published
    if published.readme:
        yield CARD, published.readme.body_line, published.readme.body
    description = text(published.declared.document, "description")
    if published.croissant and not (published.readme and description.strip() in published.readme.body):
        yield published.croissant, None, description


def _judged(passage: Passage, counts: dict[str, list[Count]]) -> tuple[list[Statement], list[tuple[Statement, Count]]]:
    """A plain statement is tied to the data by its form. Any other is, if most of its neighbours are true."""
    true: dict[tuple[_Place, str], Statement] = {}  # also by name, as several forms may read one number
    doubted: dict[_Place, tuple[Statement, Count]] = {}
    for statement in passage:
        meant = _meant(statement, counts)
        place = statement.line, statement.number
        if any(_fits(statement, count) for count in meant):
            true[place, key_of(statement.name)] = statement
        elif len(whole := [count for count in meant if not count.split or statement.within]) == 1:
            doubted.setdefault(place, (statement, whole[0]))
    settled = {place for place, _ in true}
    confirmed = {(name, statement.is_share) for (_, name), statement in true.items()}
    suspects = [
        (statement, count)
        for place, (statement, count) in doubted.items()
        if place not in settled
        and (key_of(statement.name), statement.is_share) not in confirmed
        and not _counts_something_else(statement, count)
    ]
    telling = [statement for statement in true.values() if _value(statement) >= _SMALLEST_TELLING]

    def is_tied(statement: Statement, count: Count) -> bool:
        if statement.is_plain and count.kind == ("class" if statement.is_share else "file"):
            return statement.is_share or _value(statement) >= _SMALLEST_TELLING
        peers = [other for other in telling if other.is_share == statement.is_share]
        return len(peers) >= sum(other.is_share == statement.is_share for other, _ in suspects)

    return list(true.values()), [suspect for suspect in suspects if is_tied(*suspect)]


def _meant(statement: Statement, counts: dict[str, list[Count]]) -> list[Count]:
    meant = counts.get(key_of(statement.name)) or counts.get(split_key(statement.name), [])
    if statement.within:
        in_split = [count for count in meant if count.split == split_key(statement.within)]
        return in_split or [count for count in meant if not count.split]
    return meant


def _value(statement: Statement) -> Decimal:
    return Decimal(statement.number.replace(",", ""))


def _fits(statement: Statement, count: Count) -> bool:
    """A share may be rounded or cut short, and so may a count of whole thousands."""
    value = _value(statement)
    if statement.is_share:
        decimals = len(statement.number.partition(".")[2])
        slack = Decimal("2.5") if not decimals and value % 5 == 0 else Decimal(10) ** -decimals
        return any(abs(value - Decimal(100 * count.rows) / (of or 1)) < slack for of in (count.total, count.table.rows))
    with_header = count.rows + (count.kind == "file")
    return value in (count.rows, with_header) or (value % _ROUND == 0 and abs(value - count.rows) < _ROUND / 2 <= value)


def _counts_something_else(statement: Statement, count: Count) -> bool:
    """Rows may hold lists of what is counted, or several rows may be about one of them."""
    table = count.table
    if statement.is_share or count.kind == "class":
        return False
    if _value(statement) > count.rows:
        return any(column.depth and column.parts for column in table.columns.values())
    if count.kind == "file" and count.rows != table.rows:
        own = [np.arange(start, stop) for path, start, stop in stretches(table) if path == count.label]
        table = table.at(own[0]) if own else table
    return any(queries.distinct(table, name) == _value(statement) for name in list(table.flat)[:_MOST_COLUMNS])


def _truth(statement: Statement, count: Count) -> str:
    if statement.is_share:
        share = f"{100 * count.rows / (count.total or 1):.1f}%"
        return f"{count.label} has {share}: {count.rows:,} of {counted(count.total, 'row')}"
    return f"{count.label} has {counted(count.rows, 'row')}"


def _stale_findings(evidence: Evidence) -> list[Finding]:
    """Another rule reports these, and a number needs only one finding."""
    results = stale_counts(evidence) if evidence.published.croissant else ()
    return [result for result in results if isinstance(result, Finding)]
