"""Labels that are near misses of a common one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.text import counted, listing, shown
from forcebody_meta.data.infer.patterns import split_in
from forcebody_meta.data.profiles.cohort import FileRows
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.file_names import stretches
from forcebody_meta.data.tables.table import Table

from .rows import row_findings

_SHORTEST_WORD = 5  # among shorter ones, one letter makes another word
_LONGEST_LABEL = 60
_FEWEST_COMMON = 3
_MOST_NAMED = 20
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])")
_COMMONER = 6  # times as many rows have the right label as have the slip
_RARE_SHARE = 0.05


def faults(table: Table, name: str, labels: Counter[str]) -> Iterator[Finding]:
    misses = dict(near_misses(labels)) if 2 * len(labels) <= labels.total() else {}
    rows = {miss: np.flatnonzero(queries.has_text(table, name, miss)) for miss in misses}
    rows = {miss: own for miss, own in rows.items() if _share_a_task(table, name, own, misses[miss])}
    if rows:
        pairs = (
            " beside ".join(f"{shown(one)} ({counted(labels[one], 'row')})" for one in (miss, misses[miss]))
            for miss in sorted(rows, key=lambda miss: rows[miss][0])
        )
        affected = np.sort(np.concatenate(list(rows.values())))
        message = {int(affected[0]): f"`{name}` has {listing(pairs, _MOST_NAMED)}."}
        common = "columns spell a label in more than one way."
        yield from row_findings("label-near-miss", table, name, message, affected, common=common)


def _share_a_task(table: Table, name: str, rows: np.ndarray, usual: str) -> bool:
    """Each task's file may spell its answers in its own way. The splits of one task may not."""
    files = list(stretches(table))
    starts = [start for _, start, _ in files]

    def tasks_of(some: np.ndarray) -> set[str]:
        paths = (files[number - 1][0] for number in np.unique(np.searchsorted(starts, some, "right")))
        return {re.sub(r"\d+", "", path.replace(split_in(path) or "", "")) for path in paths}

    return isinstance(table, FileRows) or bool(
        tasks_of(rows) & tasks_of(np.flatnonzero(queries.has_text(table, name, usual)))
    )


def near_misses(labels: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each with the label that it misses."""
    spellings = defaultdict(list)
    for label, _ in labels.most_common():
        if len(label) <= _LONGEST_LABEL:
            spellings[_plain(label)].append(label)
    for plain, (usual, *others) in spellings.items():
        # Among many short symbols, such as an ECG's beats or units, `a` and `A` mean different things.
        if labels[usual] >= _FEWEST_COMMON and (len(plain) > 2 or len(spellings) <= 3):
            yield from ((other, usual) for other in others)
    sizes = {plain: labels[found[0]] for plain, found in spellings.items() if len(plain) >= _SHORTEST_WORD - 1}
    close = [(common, rare) for common, rare in combinations(sizes, 2) if _is_one_slip_from(rare, common)]
    slips = [
        (common, rare)
        for common, rare in close
        if sizes[common] >= _COMMONER * sizes[rare] and sizes[rare] <= _RARE_SHARE * labels.total() + 1
    ]
    if len(slips) == len(close):  # else the labels are made to look alike
        yield from ((spellings[rare][0], spellings[common][0]) for common, rare in slips)


def _plain(label: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", label) if unicodedata.category(c) not in ("Cf",))
    unaccented = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", letters)
    return _SEPARATOR.sub(" ", unaccented.casefold().strip().rstrip(".") or unaccented)


def _is_one_slip_from(rare: str, common: str) -> bool:
    """One letter added, dropped, changed or swapped with the next, inside a word that is long enough."""
    if abs(len(rare) - len(common)) > 1:
        return False
    at = next((i for i, (a, b) in enumerate(zip(rare, common, strict=False)) if a != b), min(len(rare), len(common)))
    is_swap = rare[at : at + 2] == common[at : at + 2][::-1] and rare[at + 2 :] == common[at + 2 :]
    if len(rare) > len(common):
        is_slip, letters = rare[at + 1 :] == common[at:], rare[at]
    elif len(rare) < len(common):
        is_slip, letters = rare[at:] == common[at + 1 :], common[at]
    else:
        is_slip = is_swap or rare[at + 1 :] == common[at + 1 :]
        letters = rare[at] + common[at]
    word = next((w for w in re.finditer(r"[^\W_]+", common) if w.start() <= at <= w.end()), None)
    if not is_slip or not word or not word[0].isalpha() or not letters.replace(" ", "a").isalpha():
        return False
    is_in_word = at > word.start() or is_swap  # `talking` is no slip for `walking`
    return is_in_word and len(word[0]) >= _SHORTEST_WORD - is_swap
