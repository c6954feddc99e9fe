"""The rules on values, as the list of rules takes them: each with what it examined, and what it could not."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import codes_of, rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.checks.tally import AcrossSplits, ByChance, Tally
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, RecordSet
from forcebody_meta.core.text import counted, listing
from forcebody_meta.data.examples.pools import Pool
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.columns import profile_table
from forcebody_meta.data.profiles.sets import SetProfile
from forcebody_meta.data.profiles.signals import FEWEST_PEERS, signals
from forcebody_meta.data.scan.scanner import is_examined
from forcebody_meta.data.tables.lookups import items_of
from forcebody_meta.data.tables.table import Table

from . import columns, contradictions, copies, declared, repeats, scale, stillness, units, validity
from .oddities import Oddity, grouped
from .rows import in_record_set

BOUNDS = ("out-of-range", "value-not-allowed", "nan-not-allowed")
VALIDITY = ("not-a-number", "missing-code", "empty-values")
MEASURES = ("odd-scale", "absurd-value")


def _accepted(inspection: Inspection) -> Accepted:
    return Accepted.by(inspection.contents.release)


def _by_header(record_set: RecordSet) -> dict[str, Field]:
    return {field.header: field for field in record_set.fields if field.header is not None}


def _gaps(inspection: Inspection, codes: Iterable[str], aside: Collection[str] = ()) -> Iterator[Unverified]:
    contents, reasons = inspection.contents, []
    for file_set in contents.release.file_sets:
        members = contents.members[file_set.id]
        is_recorded = file_set.holds_arrays or file_set.id in inspection.cohorts
        unread = [p for p in members if (is_recorded or p in contents.facts) and not is_examined(contents.facts.get(p))]
        if unseen := [archive for archive in file_set.archives if archive not in contents.facts]:
            reasons.append(f"{counted(len(unseen), 'archive')} of `{file_set.name}` not at hand")
        if unread:
            why = "only listed, for want of an extra" if unread[0] in contents.facts else "not downloaded"
            reasons.append(f"{counted(len(unread), 'file')} of `{file_set.name}` {why}")
    for name, cohort in inspection.cohorts.items():
        reasons += [] if name in aside else _unexamined(cohort.profile)
    unread = [name for name in contents.release.tables if name not in contents.tables]
    if unread:
        reasons.append(f"{listing(unread)} could not be read")
    return (Unverified(code, reason) for code in codes for reason in reasons)


def _unexamined(profile: SetProfile) -> list[str]:
    by_reason = defaultdict(list)
    for path, name, why in profile.unexamined:
        by_reason[why].append(f"`{name}` of {path}" if name else path)
    return [f"not examined, as {why}: {listing(places, 2)}" for why, places in by_reason.items()]


def bounds_in(inspection: Inspection, cohorts: Iterable[Cohort]) -> Results:
    for record_set, table in inspection.tables:
        for field in (own for whole in record_set.fields for own in whole.with_descendants() if own.has_bounds):
            name = field.header or field.name
            if name in table.columns:
                yield from in_record_set(record_set.name, declared.in_column(table, name, field))
            elif any(column.way_to(name) for column in table.columns.values()):
                items, is_per_row = items_of(table, name)
                placed = replace(items, locate=table.place) if is_per_row else items
                yield from in_record_set(None, declared.in_column(placed, name, field, is_by_row=is_per_row))
            yield Examined(1, "field")
    for cohort in cohorts:
        fields = {name: field for name, field in cohort.fields.items() if field.has_bounds}
        yield from (grouped(cohort, declared.in_recordings(cohort), Accepted()))
        scalars = cohort.scalars_table([name for name in fields if name in cohort.profile.scalars])
        for name in scalars.names:
            yield from (declared.in_column(scalars, name, fields[name]))
        unseen = replace(
            cohort.profile, unexamined=[one for one in cohort.profile.unexamined if one[1] in ("", *fields)]
        )
        yield from (Unverified(code, reason) for code in BOUNDS for reason in _unexamined(unseen) if fields)
        yield Examined(len(fields), "field")


def bounds_at_build(inspection: Inspection) -> Iterator[Finding]:
    """It reads only the fields that have bounds."""
    bounded = ((s, [f.name for f in s.fields if f.has_bounds]) for s in inspection.contents.release.file_sets)
    cohorts = [inspection.some_fields(file_set, names) for file_set, names in bounded if names]
    yield from (finding for cohort in cohorts for finding in cohort.profile.damage)
    yield from (result for result in bounds_in(inspection, cohorts) if isinstance(result, Finding))


@rule(
    Code("out-of-range", "error", "A value lies outside the declared `range`.", "Correct the value or the range."),
    Code("value-not-allowed", "error", "A value is not among the declared `values`.", "Correct it, or add it to them."),
    Code("nan-not-allowed", "error", "A value is NaN or blank despite `nan: false`.", "Fill it in, or mask it."),
)
def bounds(evidence: Evidence) -> Results:
    release = evidence.published.release
    owned = [*(one.fields for one in release.record_sets), *(one.fields for one in release.file_sets)]
    if not any(own.has_bounds for fields in owned for field in fields for own in field.with_descendants()):
        raise Idle("nothing to check: no field declares `range`, `values` or `nan: false`")
    yield from bounds_in(evidence.inspection, evidence.inspection.cohorts.values())
    yield from _gaps(evidence.inspection, BOUNDS)


@rule(
    Code(
        "not-a-number",
        "warning",
        "NaN or infinity stands where the data claims to be valid.",
        "Mend it or mask it. If NaN is meant, declare `nan: true`.",
    ),
    Code(
        "missing-code",
        "warning",
        "A number such as -999 stands for a missing value.",
        "Write NaN or a blank in its place, or list it under the column's `missing`.",
    ),
    Code("empty-values", "warning", "An array or a column has no value.", "Fill it in, or leave it out."),
    Code(
        "odd-scale",
        "warning",
        "A level, scale or axis is unlike the rest.",
        "Convert it. If it is right, say why under `accept`.",
    ),
    Code("absurd-value", "warning", "A value cannot be in its unit.", "Convert the value, or correct the `unit`."),
    Code(
        "dead-signal",
        "warning",
        "A signal never changes, or freezes.",
        "Restore it, or rule it out with a `mask` or a `flag`.",
    ),
    Code("mask-contradicts-flag", "warning", "A usable field has no valid frame.", "Correct the mask or the flag."),
    Code(
        "label-near-miss", "warning", "A label is nearly a common one.", "Respell it, or declare the column's `values`."
    ),
)
def faults(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    for record_set, table in inspection.tables:
        if record_set.inline is None:
            results = _in_columns(table, _by_header(record_set), inspection.columns(table), "column")
            yield from in_record_set(record_set.name, results)
    for cohort in inspection.cohorts.values():
        yield from cohort.profile.damage
        found: list[Oddity] = []
        for result in _in_recordings(cohort):
            found += [result] if isinstance(result, Oddity) else []
            yield from [result] if isinstance(result, Examined) else []
        yield from grouped(cohort, found, _accepted(inspection))
        scalars = cohort.scalars_table([n for n in cohort.profile.scalars if n not in cohort.profile.details])
        yield from _in_columns(scalars, dict(cohort.fields), profile_table(scalars), "field")
    yield from inspection.lone.damage
    yield from _gaps(inspection, codes_of(faults))


def _in_columns(table: Table, fields: dict[str, Field], profiles: dict, noun: str) -> Results:
    yield from (columns.faults(table, fields, profiles))
    numbers = sum(bool(one.numbers) for one in profiles.values())
    yield from (Examined(numbers, noun, code) for code in ("not-a-number", "missing-code", *MEASURES))
    yield Examined(len(profiles), noun, "empty-values")
    yield Examined(sum(bool(p.labels) and p.column.type == "text" for p in profiles.values()), noun, "label-near-miss")


def _in_recordings(cohort: Cohort) -> Iterator[Oddity | Examined]:
    yield from validity.faults(cohort)
    for name, found in cohort.usable():
        yield from (Examined(len(found.files), "array", code) for code in VALIDITY)
        if cohort.field(name).mask and cohort.field(name).flag:
            yield Examined(len(found.files), "array", "mask-contradicts-flag")
    for signal in signals(cohort):
        odd = list(scale.faults(signal))
        told = {one.file for one in odd}
        yield from (*odd, *stillness.faults(signal))
        yield from (one for one in units.absurd_signals(signal) if one.file not in told)
        yield Examined(len(signal.files), "array", "dead-signal")
        yield Examined(len(signal.files) * (len(signal.files) >= FEWEST_PEERS), "array", "odd-scale")
        yield Examined(len(signal.files) if signal.unit else 0, "array", "absurd-value")


@rule(
    Code(
        "duplicate-content",
        "warning",
        "A recording, image or row is there twice.",
        "Remove the copy, or say why it stays under `accept`.",
    )
)
def repeated(evidence: Evidence) -> Results:
    if (
        evidence.options.quick
        and evidence.has_data
        and any(r.splits.by or r.splits.files for r in evidence.release.record_sets)
    ):
        yield Unverified("split-leak", "contents were not compared (--quick)")
    inspection = evidence.inspection
    yield from _repeated_rows(inspection)
    for cohort in inspection.cohorts.values():
        yield from copies.faults(inspection, cohort, _accepted(inspection))
        yield Examined(len(cohort.paths) * (len(cohort.paths) > 1), "file")
        yield Examined(len(cohort.paths) if cohort.splits else 0, "compared file", "split-leak")
    has_splits = any(r.splits.by or r.splits.files for r in inspection.contents.release.record_sets)
    has_splits |= any(cohort.splits for cohort in inspection.cohorts.values())
    # A file that belongs to no row and no split, such as a cache of features, hides no leak.
    sets = inspection.contents.release.file_sets
    aside = {own.id for own in sets if not own.row and own.id in inspection.cohorts}
    aside = {name for name in aside if not inspection.cohorts[name].splits}
    yield from _gaps(inspection, ["duplicate-content"])
    yield from _gaps(inspection, ["split-leak"] if has_splits else [], aside)


def _repeated_rows(inspection: Inspection) -> Results:
    """Rows whose inputs are known are compared by those, in audit/copies.py."""
    leaks = AcrossSplits("split-leak", "is in {}.", "are in {}.")
    duplicates = Tally("duplicate-content", ("repeats another row.", "repeat another row."))
    # In a log or a database, two events may well be alike.
    says = "equals another row in all but its id.", "equal another row in all but their id."
    lookalikes = Tally("duplicate-content", says, severity="note")
    by_chance = ByChance()
    for pool in inspection.examples.pools:
        yield Examined(pool.rows, "row")
        yield Examined(pool.rows * (len(pool.splits.names) > 1), "compared row", "split-leak")
        if pool.is_comparable or pool.rows < 2:
            continue
        duplicates.total = lookalikes.total = duplicates.total + pool.rows
        # A log's rows are no examples, and the author of a source could have declared the inputs.
        tells_chance = len(pool.splits.names) > 1 and not inspection.contents.release.build_info
        by_chance.copies.total += pool.rows * tells_chance
        found = repeats.copies(_rows_to_compare(inspection, pool), pool.stages)
        for rows, originals, names, differ_in_id, may_be_chance in found:
            if may_be_chance and not tells_chance:
                continue
            crosses = pool.are_apart(rows, originals)
            (by_chance.leaks if may_be_chance else leaks).add(pool, rows[crosses], names, originals[crosses], roles=())
            is_inside = pool.splits.codes[rows] == pool.splits.codes[originals]
            within = by_chance.copies if may_be_chance else lookalikes if differ_in_id else duplicates
            within.add(pool, rows[is_inside], names, originals[is_inside], ())
    for tally in (leaks, duplicates, lookalikes, by_chance):
        yield from tally.findings(inspection.contents)


def _rows_to_compare(inspection: Inspection, pool: Pool) -> repeats.Rows:
    record_set, first, *_ = pool.members[0]
    table = first if len(pool.members) == 1 else _joined([member.table for member in pool.members])
    placing = [*filter(None, [record_set.splits.by]), *first.path_regexes]
    links = (own.row for own in inspection.contents.release.file_sets)
    naming = [link.column for link in links if link and link.table == record_set.name]
    key = [name for name in record_set.key if name in table.columns]
    return repeats.Rows(table, inspection.columns(table), key, placing, naming)


def _joined(tables: list[Table]) -> Table:
    """In the columns that they all have. One whose type differs is text."""
    names = [name for name in tables[0].names if all(name in table.columns for table in tables)]
    types = {name: {table.schema.field(name).type for table in tables} for name in names}
    schema = pa.schema(
        {
            name: pa.string() if len(kinds) > 1 else next(iter(kinds))
            for name, kinds in types.items()
            if len(kinds) == 1 or all(name in table.flat for table in tables)
        }
    )

    def batches() -> Iterator[pa.RecordBatch]:
        return (batch.cast(schema) for table in tables for batch in table.batches(schema.names))

    return replace(Table.streamed(tables[0].label, schema, batches), known_rows=sum(table.rows for table in tables))


@rule(
    Code("contradicts-row", "warning", "A file or a row contradicts the row that it refers to.", "Correct one of them.")
)
def contradicted(evidence: Evidence) -> Results:
    inspection, tables = evidence.inspection, evidence.inspection.contents.tables
    for record_set, table in inspection.tables:
        for column, link in record_set.references.items():
            parent = tables.get(link.table)
            if parent and parent is not table and column in table.flat and link.column in parent.flat:
                shared = contradictions.shared_columns(table, column, parent, link)
                if shared and not contradictions.are_versions(record_set, table, column, shared):
                    profiles = inspection.columns(table)
                    found = contradictions.rows_against_rows(table, column, parent, link, shared, profiles)
                    yield from in_record_set(record_set.name, found)
                    yield Examined(table.rows, "row")
    for cohort in inspection.cohorts.values():
        yield from (grouped(cohort, contradictions.files_against_rows(cohort), _accepted(inspection)))
        yield Examined(len(cohort.paths) * any(name in cohort.columns for name in cohort.profile.scalars), "file")
    yield from _gaps(inspection, ["contradicts-row"])
