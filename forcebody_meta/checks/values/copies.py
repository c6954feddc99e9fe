"""The same recording or image in two files, whatever they are called."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.tally import LEAK_FIX
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import listing
from forcebody_meta.data.examples.collection import Examples
from forcebody_meta.data.examples.pools import are_apart, rank_of
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.measure import GREATEST, LEAST
from forcebody_meta.data.profiles.sets import Channels

_FEWEST_VALUES = 16
_FEWEST_TO_TELL_ALONE = 100
_MOSTLY_DISTINCT = 0.75


def _has_content(found: Channels) -> np.ndarray:
    """Not a mask, a constant or a clock, which two recordings may share by right."""
    each = found.each
    varies = (found.channels[:, LEAST] < found.channels[:, GREATEST]).any(1)
    return varies & (each.falls > 0) & (each.valid >= _FEWEST_VALUES) & _is_data(found)


def _is_data(found: Channels) -> bool:
    """Truth values are a mask, unless they are the pixels of a black-and-white picture."""
    return (found.form.kind != "b" or found.form.is_picture) and not found.form.is_detail


def equal_files(cohort: Cohort) -> list[tuple[list[int], list[str]]]:
    """Groups of files, each with the fields in which they are equal: all that have content, or a telling one."""
    count = len(cohort.paths)
    digests: dict[str, np.ndarray] = {}
    sizes: dict[str, np.ndarray] = {}
    telling = []
    for name, forms in cohort.profile.arrays.items():
        digests[name], sizes[name] = np.zeros(count, np.uint64), np.zeros(count)
        is_rich = np.zeros(count, bool)
        for found in forms:
            own = found.at(_has_content(found))
            digests[name][own.files], sizes[name][own.files] = own.digests, own.each.size
            is_varied = (own.form.kind == "f") | (own.each.greatest - own.each.least > _FEWEST_VALUES)
            is_rich[own.files] = is_varied & (own.each.valid - own.each.zeros >= _FEWEST_TO_TELL_ALONE)
        rich = digests[name][is_rich]
        if len(np.unique(rich)) >= max(_MOSTLY_DISTINCT * len(rich), 3):  # unlike a shape that a subject's files share
            telling.append(np.where(is_rich, digests[name], 0))
    if not digests:
        return []
    # Files whose largest field is dead, or masked out, are not alike for sharing a small one.
    every = np.max([_sizes(forms, count) for forms in cohort.profile.arrays.values()], 0)
    whole = np.where(8 * np.max(list(sizes.values()), 0) >= every, sum(digests.values()), 0).astype(np.uint64)
    groups = {tuple(group): None for own in (whole, *telling) for group in _equal(own)}
    return [
        (list(group), [name for name, own in digests.items() if own[group[0]] and len(set(own[list(group)])) == 1])
        for group in sorted(groups)
    ]


def _sizes(forms: list[Channels], count: int) -> np.ndarray:
    sizes = np.zeros(count)
    for found in forms:
        sizes[found.files] = found.each.size * _is_data(found)
    return sizes


def _equal(digests: np.ndarray) -> list[list[int]]:
    _, codes, counts = np.unique(digests, return_inverse=True, return_counts=True)
    groups = defaultdict(list)
    for file in np.flatnonzero((counts[codes] > 1) & (digests > 0)).tolist():
        groups[codes[file]].append(file)
    return list(groups.values())


class _Copy(NamedTuple):
    file: int
    original: int
    fields: list[str]


def faults(inspection: Inspection, cohort: Cohort, accepted: Accepted) -> Iterator[Finding]:
    splits = cohort.splits or [None] * len(cohort.paths)
    paths = cohort.paths
    by_cause: dict[tuple[str, str | None, str | None], dict[int, _Copy]] = defaultdict(dict)
    for code, copy in _copies(cohort, inspection.examples):
        reasons = (accepted.reason(code, paths[one], copy.fields[0], "warning") for one in (copy.file, copy.original))
        split = splits[copy.file] if code == "split-leak" else None
        by_cause[code, split, next(filter(None, reasons), None)].setdefault(copy.file, copy)
    for (code, split, reason), by_file in by_cause.items():
        copies = sorted(by_file.values())
        sources = " or ".join(sorted({str(splits[copy.original]) for copy in copies}))
        other = {"split-leak": f"a file of {sources}", "label-conflict": "a file with another label"}
        fields = listing(dict.fromkeys(f"`{name}`" for copy in copies for name in copy.fields))
        predicate = f"{other.get(code, 'another file')} in {fields}."
        findings = cause(
            inspection.contents,
            code,
            [Affected.of_files((paths[copy.file] for copy in copies), (paths[copy.original] for copy in copies))],
            total=splits.count(split) if split else len(paths),
            noun=f"{split} file" if split else "file",
            says=(f"equals {predicate}", f"equal {predicate}"),
            field=copies[0].fields[0],
            severity="note" if reason else "warning",
            fix=LEAK_FIX if split else "",
        )
        yield from (replace(finding, ignored=reason) for finding in findings)


def _copies(cohort: Cohort, examples: Examples) -> Iterator[tuple[str, _Copy]]:
    """Each with its code. The original is the file of the earliest split."""
    splits = cohort.splits or [None] * len(cohort.paths)
    for files, fields in equal_files(cohort):
        if cohort.paths[files[0]] in examples.masks:
            continue
        first, *others = sorted(files, key=lambda file: rank_of(splits[file]))
        for file in others:
            both = {examples.labels_of_files.get(cohort.paths[one]) for one in (first, file)}
            is_conflict = len(both) == 2 and None not in both
            if are_apart(splits[file], splits[first]):
                yield "split-leak", _Copy(file, first, fields)
            elif not is_conflict:
                yield "duplicate-content", _Copy(file, first, fields)
            if is_conflict:
                yield "label-conflict", _Copy(file, first, fields)
