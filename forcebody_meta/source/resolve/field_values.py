"""What a build takes from the values of recordings: figures of a field, and every field's range."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.model import Field, FileSet, Release
from forcebody_meta.data.figures.columns import PER_FILE, Values
from forcebody_meta.data.figures.soundness import require_no_codes
from forcebody_meta.data.figures.values import AlreadyReported, FigureError
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.personal_columns import personal_columns
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.columns import NUMBERS
from forcebody_meta.data.profiles.measure import Totals
from forcebody_meta.data.recordings.stated import MIXED
from forcebody_meta.data.tables.lookups import items_of
from forcebody_meta.data.tables.table import Table
from forcebody_meta.source.log import Log


def totals_by_file(cohort: Cohort, name: str, paths: Iterable[str]) -> Any:
    """Totals, with an array for each entry. Where its flag rules a field out, nothing of it is valid."""
    totals, is_on = np.tile(np.array(Totals(), float), (len(cohort.paths) + 1, 1)), cohort.flagged_on(name)
    for group in cohort.profile.arrays.get(name, ()):
        totals[group.files, 0] = group.each.size
        totals[group.files[is_on[group.files]]] = group.totals[is_on[group.files]]
    numbers = {path: number for number, path in enumerate(cohort.paths)}
    return Totals(*totals[[numbers.get(path, -1) for path in paths]].T)


def _codes_of(cohort: Cohort, name: str) -> Iterator[tuple[str, float]]:
    """Each file in which valid values of the field are a code such as -999, with that code."""
    is_on = cohort.flagged_on(name)
    for group in cohort.profile.arrays.get(name, ()):
        for row in np.flatnonzero((group.each.coded > 0) & is_on[group.files]):
            yield cohort.paths[group.files[row]], float(group.each.code[row])


class FieldFigures:
    """The columns `FIELD.min` and so on of one set. The fields that the source mentions are read together, once."""

    def __init__(self, inspection: Inspection, file_set: FileSet, expressions: str, log: Log) -> None:
        self.inspection, self.file_set, self.log = inspection, file_set, log
        words = set(re.findall(r"\w+", expressions))
        self.names = {field.name for field in file_set.fields if field.name in words}
        self._cohort: Cohort | None = None

    def require_no_codes(self, name: str, selected: np.ndarray | None) -> None:
        """Of a field whose table has been made."""
        members = self.inspection.contents.members[self.file_set.id]
        chosen = set(members if selected is None else (members[index] for index in selected))
        for path, code in _codes_of(self._cohort, name) if self._cohort else ():
            if path in chosen:
                fix = "Write NaN in its place, or give the field a `mask`. If it is a true value, give it a `range`."
                raise FigureError(
                    f"`{name}` of {path} holds {code:g}, which looks like a code for a missing value.", fix
                )

    def table(self, name: str) -> Table:
        if self._cohort is None or name not in self.names:
            self.names.add(name)
            self._cohort = self.inspection.some_fields(self.file_set, self.names)
        profile = self._cohort.profile
        if damage := [finding for finding in profile.damage if finding.field in (None, name)]:
            self.log.extend(replace(finding, severity="error") for finding in damage)
            raise AlreadyReported
        for path, field, why in (entry for entry in profile.unexamined if entry[1] in ("", name)):
            raise FigureError(f"`{name}` of {path} cannot be examined: it is {why}." if field else why)
        if name not in profile.arrays:
            raise FigureError(f"`{name}` holds no numbers.")
        totals = totals_by_file(self._cohort, name, self.inspection.contents.members[self.file_set.id])
        is_whole = all(group.form.kind != "f" for group in profile.arrays[name])
        fits_int64 = np.abs(totals.greatest[totals.valid > 0]).max(initial=0) < 2**63
        kind = np.int64 if is_whole and fits_int64 else float
        has_none = totals.valid == 0
        columns = {
            "min": pa.array(np.where(has_none, 0, totals.least).astype(kind), mask=has_none),
            "max": pa.array(np.where(has_none, 0, totals.greatest).astype(kind), mask=has_none),
            "mean": pa.array(totals.total / np.maximum(totals.valid, 1), mask=has_none),
            "valid": pa.array(totals.valid / np.maximum(totals.size, 1), mask=totals.size == 0),
            "count": pa.array(totals.valid.astype(np.int64)),
            "sum": pa.array(
                totals.total.round().astype(np.int64)
                if is_whole and np.abs(totals.total).max() < 2**53
                else totals.total
            ),
            "size": pa.array(totals.size.astype(np.int64)),
        }
        return Table.of(self.file_set.name, {f"{name}.{part}": columns[part] for part in PER_FILE})


def with_extremes(inspection: Inspection, log: Log) -> Release:
    """Of the finite values that no mask or flag rules out."""
    release, tables = inspection.contents.release, inspection.contents.tables
    sets, privacy = [], PrivacyFilter.of(inspection.contents)
    for file_set in release.file_sets:
        if file_set.fields:
            cohort = inspection.some_fields(file_set, None)
            log.extend(cohort.profile.damage)
            fields = (
                field
                if privacy.hides_field(field.name) or not _is_sound(cohort, field)
                else replace(field, extremes=_of_field(cohort, field.name))
                for field in file_set.fields
            )
            file_set = replace(file_set, fields=tuple(fields))
        sets.append(file_set)
    record_sets = (
        replace(record_set, fields=tuple(_of_column(tables[record_set.name], field) for field in record_set.fields))
        for record_set in release.record_sets
    )
    return replace(release, file_sets=tuple(sets), record_sets=tuple(record_sets))


def _is_sound(cohort: Cohort, field: Field) -> bool:
    return field.unit != MIXED and bool(field.range or field.values or not any(_codes_of(cohort, field.name)))


def _of_field(cohort: Cohort, name: str) -> tuple[float, float] | None:
    profile, is_on = cohort.profile, cohort.flagged_on(name)
    if any(field in ("", name) for _, field, _ in profile.unexamined):
        return None
    ends: list[float] = []
    for group in (arrays.at(is_on[arrays.files]) for arrays in profile.arrays.get(name, ()) if arrays.form.kind != "b"):
        ends += [group.each.least.min(initial=math.inf), group.each.greatest.max(initial=-math.inf)]
    if column := profile.scalars.get(name):
        ends += [value for value in column.values[is_on[column.files]].tolist() if type(value) in (int, float)]
    finite = list(filter(math.isfinite, ends))
    return (min(finite), max(finite)) if finite else None


def _of_column(table: Table, field: Field) -> Field:
    if (
        field.dtype not in NUMBERS
        or field.mask
        or field.flag
        or (field.header or field.name) in personal_columns(table)
    ):
        return replace(field, parts=tuple(_of_column(table, part) for part in field.parts))
    name = field.header or field.name
    items = items_of(table, name)[0]
    try:
        if not field.range and not field.values:
            require_no_codes(Values(items, name))
    except FigureError:
        return field

    def find() -> list[float]:
        ends = []
        for array in items.arrays(name):
            numbers = array.drop_null().to_numpy(zero_copy_only=False)
            numbers = numbers if numbers.dtype.kind in "iu" else numbers.astype(float)
            if (numbers := numbers[np.isfinite(numbers)]).size:
                ends += [numbers.min().item(), numbers.max().item()]
        return [min(ends), max(ends)] if ends else []

    ends = items.answers.plain(("finite extremes", name), find)
    return replace(field, extremes=(ends[0], ends[1]) if ends else None)
