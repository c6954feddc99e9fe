"""Rows whose texts are nearly the same."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.checks.tally import AcrossSplits, Tally
from forcebody_meta.data.examples import similar_texts
from forcebody_meta.data.examples.folding import words_of
from forcebody_meta.data.examples.identity import firsts_of, mixed
from forcebody_meta.data.examples.pools import TRAIN, Pool, rows_by_code
from forcebody_meta.data.infer.options import as_text, options_in_cells
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.tables.parts import is_embedded_file, way_to

_TEMPLATE_CHARACTERS = 2000  # at each end
_SAMPLE_ROWS = 300  # of a task, to find its template
_BY_TEMPLATE = 0.1  # the share of a task's rows from which near copies are how it was made
_BY_PARAPHRASE = 0.02  # the same where there are no options, and texts of one class are alike by right
_FEWEST_BY_TEMPLATE = 10
_END_CHARACTERS = 500  # at each end of a text, by which candidates are found


def near_texts(inspection: Inspection) -> Results:
    across = AcrossSplits("near-copy", "is nearly the same as one in {}.", "are nearly the same as one in {}.")
    says = "is nearly the same as another row.", "are nearly the same as another row."
    within = {severity: Tally("near-copy", says, severity=severity) for severity in ("warning", "note")}
    for pool in inspection.examples.pools:
        if not pool.is_comparable or pool.roles.are_features or not (texts := _Texts(inspection, pool)).names:
            continue
        yield Examined(pool.rows, "text")
        rows, partners = texts.near_copies()
        columns = [*texts.names, *pool.roles.options]
        crosses = pool.are_apart(rows, partners)
        across.add(pool, rows[crosses], columns, partners[crosses])
        is_inside = pool.splits.codes[rows] == pool.splits.codes[partners]
        rows, partners = rows[is_inside], partners[is_inside]
        # Several hypotheses or questions are written for one text, and differ in a word on purpose.
        is_usual = _is_usual(pool, rows) | (len(texts.names) > 1)
        for tally, is_own in zip(within.values(), (~is_usual, is_usual), strict=True):
            tally.total += pool.rows
            tally.add(pool, rows[is_own], columns, partners[is_own])
    yield from across.findings(inspection.contents)
    for tally in within.values():
        yield from tally.findings(inspection.contents)


def _is_usual(pool: Pool, rows: np.ndarray) -> np.ndarray:
    """Like rows do training no harm, and a task that is full of them was made from templates."""
    tasks = pool.tasks.codes
    share = _BY_TEMPLATE if pool.roles.options or pool.roles.lettered else _BY_PARAPHRASE
    least = np.maximum(share * np.bincount(tasks), _FEWEST_BY_TEMPLATE)
    return (pool.stages[rows] == TRAIN) | (np.bincount(tasks[rows], minlength=len(least)) >= least)[tasks[rows]]


def _ends(text: str, size: int = _END_CHARACTERS) -> str:
    return text if len(text) <= 2 * size else f"{text[:size]} {text[-size:]}"


def _have_like_options(options: list[list[str]], others: list[list[str]]) -> bool:
    """Of three or more, one may differ."""
    differing = set(map(tuple, options)) - set(map(tuple, others))
    return len(differing) <= (1 if len(options) > 2 else 0)


class _Texts:
    def __init__(self, inspection: Inspection, pool: Pool) -> None:
        self.pool = pool
        self.identity = inspection.examples.identity(pool)
        self.answers = inspection.examples.answers(pool)
        table = pool.members[0].table
        has_files = any(is_embedded_file(way_to(table, name)[-1]) for name in pool.roles.inputs)
        self.names = [] if has_files else list(pool.roles.inputs)

    def near_copies(self) -> tuple[np.ndarray, np.ndarray]:
        """Each with one partner: of an earlier split, if it has one there."""
        pool = self.pool
        # Exact copies have their own findings, so the first of them stands for all.
        items = mixed(self.identity.items, pool.tasks.codes)
        rows = np.flatnonzero((firsts_of(items, pool.stages) == np.arange(pool.rows)) & self.identity.has_input)
        originals = firsts_of(mixed(self.identity.shuffled_items, pool.tasks.codes), pool.stages)
        rows = rows[~pool.are_apart(rows, originals[rows])]
        main, templates = self._templates(rows)
        tasks = pool.tasks.codes[rows].tolist()
        texts = (
            (self._sketched(values[0], values[1:]), templates[task])
            for values, task in zip(pool.values([main, *pool.roles.options], rows), tasks, strict=True)
        )
        pairs = rows[similar_texts.candidates(texts, len(rows), pool.stages[rows])]
        pairs = pairs[self._may_be_copies(*pairs.T)]
        pairs = pairs[np.argsort(~pool.are_apart(*pairs.T), kind="stable")]
        found = dict(self._confirmed(pairs, templates))
        return np.array(list(found), np.int64), np.array(list(found.values()), np.int64)

    def _sketched(self, text: Any, options: tuple[Any, ...]) -> list[str]:
        texts = sorted(options_in_cells(options).texts) if options else ()
        return words_of(" ".join([_ends(as_text(text)), *texts]))

    def _templates(self, rows: np.ndarray) -> tuple[str, dict[int, frozenset[str]]]:
        """The input that tells rows apart best, as a question does beside its passage, and each task's template."""
        by_task = rows_by_code(self.pool.tasks.codes[rows]).values()
        sample = np.sort(np.concatenate([rows[:0], *(rows[own[:: len(own) // _SAMPLE_ROWS + 1]] for own in by_task)]))
        values = [list(map(as_text, row)) for row in self.pool.values(self.names, sample)]
        # Neighbouring rows show a shared passage, which a spread sample does not.
        head = [list(map(as_text, row)) for row in self.pool.values(self.names, rows[:_SAMPLE_ROWS])]

        def merit(place: int) -> tuple[bool, bool, int]:
            texts = {row[place] for row in head}
            characters = sum(map(len, texts))
            return characters > 15 * len(head), len(texts) > 0.8 * len(head), characters

        main = max(range(len(self.names)), key=merit)
        templates = {
            task: similar_texts.template_of([words_of(_ends(values[at][main], _TEMPLATE_CHARACTERS)) for at in own])
            for task, own in rows_by_code(self.pool.tasks.codes[sample]).items()
        }
        return self.names[main], templates

    def _may_be_copies(self, rows: np.ndarray, partners: np.ndarray) -> np.ndarray:
        """Like texts with different answers are a minimal pair, which is made so on purpose."""
        labels, tasks = self.pool.labels.codes, self.pool.tasks.codes
        answers = self.answers.chosen if self.answers else labels
        agree = answers[rows] == answers[partners]
        is_unlabelled = (labels[rows] < 0) | (labels[partners] < 0)
        are_kin = tasks[rows] == tasks[partners]
        is_inside = ~self.pool.are_apart(rows, partners)
        if is_inside.any():
            are_kin &= ~is_inside | (self.identity.subjects[rows] == self.identity.subjects[partners])
        if self.identity.repeats_by_design:
            are_kin &= self.identity.others[rows] == self.identity.others[partners]
        return are_kin & (agree | is_unlabelled)

    def _confirmed(self, pairs: np.ndarray, templates: dict[int, frozenset[str]]) -> Iterator[tuple[int, int]]:
        involved = np.unique(pairs)
        texts = self._gathered(involved)

        @lru_cache(256)
        def words(place: int) -> list[list[str]]:
            return [words_of(text) for text in texts[place].as_py()]

        done = set()
        for (row, partner), (at, other) in zip(pairs.tolist(), np.searchsorted(involved, pairs).tolist(), strict=True):
            if row in done:
                continue
            template, inputs = templates[self.pool.tasks.codes[row]], len(self.names)
            own, others = words(at), words(other)
            if not _have_like_options(own[inputs:], others[inputs:]):
                continue
            if all(similar_texts.are_near(a, b, template) for a, b in zip(own[:inputs], others, strict=False)):
                done.add(row)
                yield row, partner

    def _gathered(self, rows: np.ndarray) -> Any:
        """For each row its inputs and then its options, in Arrow, which takes a fraction of Python's memory."""
        inputs, options = len(self.names), self.pool.roles.options
        each = (
            [*map(as_text, values[:inputs]), *(options_in_cells(values[inputs:]).texts if options else ())]
            for values in self.pool.values([*self.names, *options], rows)
        )
        return pa.array(each, pa.large_list(pa.large_string()), size=len(rows))
