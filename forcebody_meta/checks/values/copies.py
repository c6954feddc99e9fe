"""The same recording or image in two files, whatever they are called."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted, in_words, listing
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.measure import GREATEST, LEAST
from forcebody_meta.data.profiles.sets import Channels

_FEWEST_VALUES = 16
_FEWEST_TO_TELL_ALONE = 100
_MOSTLY_DISTINCT = 0.75
_MOST_APART = 5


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


def faults(cohort: Cohort, accepted: Accepted) -> Iterator[Finding]:
    pairs: dict[tuple[str, str | None], dict[int, tuple[int, list[str]]]] = defaultdict(dict)
    splits = cohort.splits or [None] * len(cohort.paths)
    for (first, *copies), fields in equal_files(cohort):
        firsts = {splits[first]: first}
        for file in copies:
            other = next((one for split, one in firsts.items() if split and split != splits[file]), None)
            is_leak = other is not None and splits[file] is not None
            code, original = ("split-leak", other) if is_leak and other is not None else ("duplicate-content", first)
            firsts.setdefault(splits[file], file)
            reasons = (accepted.reason(code, cohort.paths[one], fields[0], "warning") for one in (file, original))
            pairs[code, next(filter(None, reasons), None)].setdefault(file, (original, fields))
    for (code, reason), by_file in pairs.items():
        files = sorted(by_file)
        for file, *others in [files] if len(files) > _MOST_APART else ([file] for file in files):
            original, fields = by_file[file]
            message = f"It equals {cohort.paths[original]} in {listing(f'`{name}`' for name in fields)}."
            if code == "split-leak":
                message += f" This file is in `{splits[file]}`, and that one in `{splits[original]}`."
            if others:
                kind = "a file of another split" if code == "split-leak" else "another file"
                examples = [f"{cohort.paths[one]} = {cohort.paths[by_file[one][0]]}" for one in others[:3]]
                message += f" {counted(len(others), 'more file')} each equal {kind}, such as {in_words(examples)}."
            fix = "Remove the copy, or move both into one split." if code == "split-leak" else ""
            severity, also = "note" if reason else "warning", tuple(cohort.paths[one] for one in others)
            yield Finding(code, message, cohort.paths[file], None, fields[0], fix, severity, reason, also)
