"""What rules on recordings yield, and how those with one cause become one finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from forcebody_meta.checks.accepting import Accepted
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted, in_words, listing
from forcebody_meta.data.profiles.cohort import Cohort
from forcebody_meta.data.profiles.files import Form

_MOST_APART = 5
_MOST_NAMED = 10


class Oddity(NamedTuple):
    code: str
    field: str
    file: int
    seen: str  # follows the field's name: what was seen, and what is usual
    cause: str = ""  # equal for oddities that may be told as one
    severity: str = ""


def grouped(cohort: Cohort, oddities: Iterable[Oddity], accepted: Accepted) -> Iterator[Finding]:
    by_field: dict[tuple, list[Oddity]] = defaultdict(list)
    for one in oddities:
        reason = accepted.reason(one.code, cohort.paths[one.file], one.field, one.severity)
        by_field[one.code, one.cause, one.severity, reason, one.field].append(one)
    by_files: dict[tuple, list[list[Oddity]]] = defaultdict(list)
    for (*kind, reason, _), alike in by_field.items():
        for origin, part in _parts(cohort, sorted(alike, key=lambda one: one.file)):
            by_files[reason, origin, *kind, *(one.file for one in part)].append(part)
    for (reason, origin, *_), (part, *other_fields) in by_files.items():
        first, others = part[0], tuple(cohort.paths[one.file] for one in part[1:])
        message = f"`{first.field}` {first.seen}"
        if other_fields:
            message += f" Likewise {listing(f'`{alike[0].field}`' for alike in other_fields)}."
        if origin:
            message += f" The same goes for {origin}."
        elif others:
            message += f" The same goes for {counted(len(others), 'more file')}: {listing(others, _MOST_NAMED)}."
        severity = "note" if reason else first.severity
        yield Finding(
            first.code,
            message,
            cohort.paths[first.file],
            field=first.field,
            severity=severity,
            ignored=reason,
            also=others,
        )


def _parts(cohort: Cohort, alike: list[Oddity]) -> Iterator[tuple[str, list[Oddity]]]:
    """Those that fill a subject or a study, with words for that; then the rest, apart if they are few."""
    if len(alike) == len(cohort.paths) > 1:
        yield f"all {len(alike):,} files of `{cohort.name}`", alike
        return
    for labels in cohort.origins if len(alike) > 1 else ():
        codes, every = labels.codes[[one.file for one in alike]], np.bincount(labels.codes)
        odd = np.bincount(codes, minlength=len(every))
        filled = np.flatnonzero((odd > 1) & (2 * odd > every))
        if len(filled) <= _MOST_APART:
            for code in filled.tolist():
                share = "all" if odd[code] == every[code] else f"{odd[code]:,} of the"
                part = [one for one, own in zip(alike, codes, strict=True) if own == code]
                yield f"{share} {every[code]:,} files of {labels.describe(code)}", part
            alike = [one for one, own in zip(alike, codes, strict=True) if own not in filled]
    yield from [("", alike)] if len(alike) > _MOST_APART else (("", [one]) for one in alike)


def amount(number: float, unit: str = "") -> str:
    """To three digits."""
    rounded = float(f"{number:.3g}") + 0.0
    text = f"{rounded:,.0f}" if 100 <= abs(rounded) < 1e9 else f"{rounded:.3g}"
    return f"{text} {unit}" if unit else text


def exact(number: object) -> str:
    return f"{number + 0:.10g}" if isinstance(number, float) else str(number)  # adding turns -0 into 0


def in_channels(form: Form, channels: Sequence[int]) -> str:
    """Such as " in channel [0, 1]", or nothing for a field that has only one."""
    if not form.channel_shape:
        return ""
    labels = list(map(form.label, channels))
    noun = "channels" if len(labels) > 1 else "channel"
    return f" in {noun} {in_words(labels) if len(labels) < 4 else listing(labels, 3)}"
