"""Multiple choice: items that cannot be answered as they stand, and answers that favour a position."""

import math
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from forcebody_meta.checks.causes import EXAMPLES
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results, Unverified
from forcebody_meta.checks.tally import Tally
from forcebody_meta.core.codes import Code
from forcebody_meta.core.text import counted, in_words, listing, shown
from forcebody_meta.data.examples.answers import BLANK, FILLERS, NO_OPTION, Answers
from forcebody_meta.data.examples.pools import Pool, rows_by_code

_ROLES = ("option", "label")
_MOSTLY = 0.8
_RARE = 0.05
_LEAST_EXCESS = 0.15  # over the share that chance gives a position
_BY_CHANCE = 1e-4  # the most that a fair shuffle may give such an excess, at any position of one task
_NEARLY_ALL = 0.9


@rule(Code("bad-choice", "warning", "A multiple-choice item cannot be answered as it stands.", "Mend or remove it."))
def bad_choices(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    tallies = {
        fault: Tally("bad-choice", (f"has {fault}.", f"have {fault}."), "multiple-choice item")
        for fault in (
            "an answer that is not among the options",
            "fewer than two options, as if cut short",
            "two equal options",
            "a blank option",
            "no answer",
        )
    }
    for pool in inspection.examples.pools:
        if answers := inspection.examples.answers(pool):
            is_item, faults = _faults(pool, answers)
            label = pool.roles.labels[:1]
            options = pool.roles.options or [str(pool.roles.lettered)]
            for (fault, tally), is_faulty in zip(tallies.items(), faults, strict=True):
                tally.total += int(is_item.sum())
                columns = [*label, *options] if "answer" in fault else [*options, *label]
                rows = np.flatnonzero(is_faulty & is_item)
                tally.add(pool, rows, columns, roles=_ROLES)
                if (remark := _REMARKS.get(fault)) and len(rows) and len(tally.remarks) < EXAMPLES:
                    tally.remarks += [remark(options.texts) for options in pool.options(rows[:EXAMPLES])]
            is_lost = ~answers.is_understood & is_item & (pool.labels.codes >= 0)
            if lost := int(is_lost.sum()):
                yield Unverified("bad-choice", f"the answers of {counted(lost, 'item')} name no option in a known way")
            yield Examined(int(is_item.sum()), "item")
    for tally in tallies.values():
        yield from tally.findings(inspection.contents)


def _letter(position: int) -> str:
    return ascii_uppercase[position] if position < len(ascii_uppercase) else str(position + 1)


def _twins(texts: Sequence[str]) -> str:
    twin = max((text for text in texts if text.lower() not in FILLERS), key=texts.count)
    return f"options {in_words(_letter(at) for at, text in enumerate(texts) if text == twin)} are {shown(twin, 60)}"


def _blanks(texts: Sequence[str]) -> str:
    blanks = [_letter(at) for at, text in enumerate(texts) if not text]
    return f"option {blanks[0]} is blank" if len(blanks) == 1 else f"options {in_words(blanks)} are blank"


_REMARKS = {"two equal options": _twins, "a blank option": _blanks}


def _faults(pool: Pool, answers: Answers) -> tuple[np.ndarray, list[np.ndarray]]:
    """Which rows are multiple-choice items, and which have each fault."""
    tasks = pool.tasks.codes

    def share(is_so: np.ndarray, groups: np.ndarray = tasks) -> np.ndarray:
        return (np.bincount(groups, is_so) / np.maximum(np.bincount(groups), 1))[groups]

    has_options = answers.counts > 1
    # Lettered lines may be a list in a text. They are options only if the answers name them.
    is_choice = answers.is_understood if pool.roles.lettered else np.ones(pool.rows, bool)
    is_cut = ~has_options & (share(has_options) >= _MOSTLY) & ((answers.counts == 1) | answers.is_letter)
    if pool.roles.lettered:  # options in a form that we do not read are not missing
        is_cut &= answers.counts == 1
    is_unanswered = answers.positions == BLANK
    parts = tasks * (len(pool.splits.names) + 1) + pool.splits.codes + 1
    return is_choice & (has_options | is_cut), [
        answers.is_understood & has_options & (answers.positions == NO_OPTION),
        is_cut,
        answers.has_twins,
        has_options & (answers.has_gap | answers.has_blank) & (share(answers.has_blank) <= _RARE),
        is_unanswered & (share(is_unanswered, parts) <= 1 - _MOSTLY),
    ]


class _Bias(NamedTuple):
    name: str  # of the task and the split
    position: int
    rows: np.ndarray  # with that answer
    total: int
    chance: float
    is_of_classes: bool  # every item has the same options


@rule(
    Code(
        "answer-bias",
        "warning",
        "The right option is in one position far more often than by chance.",
        "Shuffle the options of each item.",
    )
)
def answer_bias(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    found: dict[str, list[tuple[Pool, _Bias]]] = {"warning": [], "note": []}
    for pool in inspection.examples.pools:
        answers = inspection.examples.answers(pool)
        if answers and pool.roles.label not in pool.roles.options:  # beside distractors, it has no position
            is_placed = answers.is_understood & (answers.positions >= 0) & (answers.counts > 1)
            yield Examined(int(is_placed.sum()), "answer")
            for bias in _biases(pool, answers, is_placed):
                is_imbalance = bias.is_of_classes and len(bias.rows) < _NEARLY_ALL * bias.total
                found["note" if is_imbalance else "warning"].append((pool, bias))
    for severity, biases in found.items():
        if not biases:
            continue
        biases.sort(key=lambda entry: entry[1].chance - len(entry[1].rows) / entry[1].total)
        tally = Tally("answer-bias", _bias_words([bias for _, bias in biases]), "answer", severity)
        for pool, bias in biases:
            tally.total += bias.total
            tally.add(pool, bias.rows, pool.roles.labels[:1] or pool.roles.options, roles=_ROLES)
        tally.by_task.clear()  # the text names them
        tally.by_table.clear()
        yield from tally.findings(inspection.contents)


def _bias_words(biases: list[_Bias]) -> str:
    def option(bias: _Bias) -> str:
        return f"option {_letter(bias.position)}"

    if len(biases) == 1:
        (bias,) = biases
        return f"{f'of {bias.name} ' if bias.name else ''}are {option(bias)}, where chance gives {bias.chance:.0%}."
    each = (
        f"{b.name or 'one table'} ({option(b)} in {len(b.rows) / b.total:.0%}, by chance {b.chance:.0%})"
        for b in biases
    )
    return f"are in the position that their task favours: {listing(each, 4)}."


def _biases(pool: Pool, answers: Answers, is_placed: np.ndarray) -> Iterator[_Bias]:
    """Of a task as a whole, or else of its splits."""
    for task, every in rows_by_code(pool.tasks.codes).items():
        rows = every[is_placed[every]]
        name = pool.tasks.names[task] and f"`{pool.tasks.names[task]}`"
        by_split = [
            _bias(answers, rows[own], f"{name} {pool.splits.names[split]}".strip())
            for split, own in rows_by_code(pool.splits.codes[rows]).items()
            if split >= 0 and len(own) < len(rows)
        ]
        whole = _bias(answers, rows, name)
        yield from [whole] if whole else filter(None, by_split)


def _bias(answers: Answers, rows: np.ndarray, name: str) -> _Bias | None:
    if not len(rows):
        return None
    positions, counts = answers.positions[rows], answers.counts[rows]
    observed = np.bincount(positions) / len(rows)
    chances = np.array([np.mean((counts > position) / counts) for position in range(len(observed))])
    position = int((observed - chances).argmax())
    share, chance = float(observed[position]), float(chances[position])
    if share - chance < _LEAST_EXCESS or not chance:
        return None
    # Chernoff's bound on the binomial tail, which errs towards silence.
    divergence = sum(p * math.log(p / q) for p, q in ((share, chance), (1 - share, 1 - chance)) if p)
    if len(observed) * math.exp(-len(rows) * divergence) > _BY_CHANCE:
        return None
    is_of_classes = 10 * len(np.unique(answers.option_sets[rows])) <= len(rows)
    return _Bias(name, position, rows[positions == position], len(rows), chance, is_of_classes)
