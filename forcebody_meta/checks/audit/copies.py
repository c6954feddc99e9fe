"""The same input in two rows: in two splits, with two labels, or simply twice."""

import numpy as np

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.checks.tally import AcrossSplits, ByChance, Tally
from forcebody_meta.core.codes import Code
from forcebody_meta.core.text import counted, in_words
from forcebody_meta.data.examples.collection import Examples
from forcebody_meta.data.examples.folding import folded
from forcebody_meta.data.examples.identity import Identity, firsts_of, is_repeat, mixed
from forcebody_meta.data.examples.input_kinds import text_columns
from forcebody_meta.data.examples.pools import UNNAMED, Pool
from forcebody_meta.data.examples.restated import NEW, RELABELLED
from forcebody_meta.data.infer.role_names import FREE_ANSWERS, REMARKS, plain_name

_WIDESPREAD = 0.5  # of the rows: then several labels for an input are the design, as with several raters
_FEWEST_WIDESPREAD = 20
_FEWEST_TOLD_APART = 10  # rows. Fewer may all differ in a column by chance
_LONG_ANSWER = 40  # characters, from which two answers may be two ways to say one thing


@rule(Code("label-conflict", "warning", "Equal inputs have different labels.", "Decide on one label for each."))
def equal_inputs(evidence: Evidence) -> Results:
    """It also finds the `split-leak` and `duplicate-content` of tables whose inputs are known."""
    inspection = evidence.inspection
    leaks = AcrossSplits("split-leak", "is in {}.", "are in {}.")
    copies = Tally("duplicate-content", ("repeats another row.", "repeat another row."))
    shared = Tally("duplicate-content", ("is in another task too.", "are in another task too."), severity="note")
    conflicts = {
        severity: Tally("label-conflict", "have the input of another row, but not its label.", severity=severity)
        for severity in ("warning", "note")
    }
    inputs, by_chance = dict.fromkeys(conflicts, 0), ByChance()
    for pool in inspection.examples.pools:
        if not pool.is_comparable:
            continue
        identity, roles = inspection.examples.identity(pool), pool.roles
        labelled = int((pool.labels.codes >= 0).sum())
        yield Examined(labelled, "row")
        copies.total = shared.total = copies.total + pool.rows
        for tally in conflicts.values():
            tally.total += labelled
        labels = _label_digests(pool)
        if identity.may_be_chance:
            rows, partners = leaked(identity)
            by_chance.leaks.add(pool, rows, roles.inputs, partners)
            alike, originals = _copies(identity, labels)[0]
            is_untold = np.ones(len(alike), bool)
            if identity.ids is not None:  # no chance makes those equal too
                rows, partners = _copies(identity, mixed(labels, identity.ids))[0]
                copies.add(pool, rows, roles.ids, partners, roles=["id"])
                is_untold = ~np.isin(alike, rows)
            by_chance.copies.total += pool.rows
            by_chance.copies.add(pool, alike[is_untold], roles.inputs, originals[is_untold])
            continue
        rows, partners = leaked(identity)
        leaks.add(pool, rows, roles.inputs, partners)
        for tally, (rows, partners) in zip((copies, shared), _copies(identity, labels), strict=True):
            tally.add(pool, rows, roles.inputs, partners)
        rows, partners, count = _conflicts(identity, labels)
        severity = "note" if _may_differ(pool, rows) or _are_told_apart(identity, labels, rows, partners) else "warning"
        shown = roles.inputs if roles.are_flags else [*roles.labels[:1], *roles.inputs]
        conflicts[severity].add(pool, rows, shown, partners, ("input", "option", "label"))
        inputs[severity] += count
    yield from leaks.findings(inspection.contents)
    for severity, tally in conflicts.items():
        yield from tally.findings(inspection.contents, f"That is {counted(inputs[severity], 'input')}.")
    yield from copies.findings(inspection.contents)
    yield from by_chance.findings(inspection.contents)
    yield from shared.findings(inspection.contents)
    yield from _restated(inspection.examples)


def _restated(examples: Examples) -> Results:
    every, relabelled = examples.restated, examples.restated_as(RELABELLED)
    exceptions = {"with another label": relabelled, "of their own": examples.restated_as(NEW)}
    odd = [f"{counted(sum(part.size for part in own), 'row')} {how}" for how, own in exceptions.items() if own]
    repeat = f"repeat others, but for {in_words(odd)}" if odd else "only repeat others, as a subset or a copy does"
    yield from cause(
        examples.contents,
        "duplicate-content",
        every,
        total=sum(pool.rows for pool in examples.whole_pools),
        says=f"are in files or splits that {repeat}. The audit leaves them out.",
        examples=(),
        severity="note",
        fix="If no copy is meant, remove it.",
    )
    yield from cause(
        examples.contents,
        "label-conflict",
        relabelled,
        total=sum(part.size for part in every),
        noun="repeated row",
        says=("has another label than its original.", "have another label than their originals."),
        severity="note",
        fix="Say which version holds.",
    )


def leaked(identity: Identity) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose input is in an earlier split of their task, each with its row there."""
    pool = identity.pool
    if len(pool.splits.names) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    items, has_input = identity.shuffled_items, identity.has_input
    if identity.files is not None:  # an image is leaked, whatever is asked about it
        items = np.where(identity.files != 0, identity.files, items)
    firsts = firsts_of(mixed(items, pool.tasks.codes), pool.stages)
    if len(pool.tasks.names) > 1:  # a task that is only in one split is compared with the other tasks
        earliest = pool.stages[firsts_of(pool.tasks.codes, pool.stages)]
        is_alone = ~np.isin(pool.tasks.codes, pool.tasks.codes[pool.stages != earliest])
        firsts = np.where(is_alone & (earliest != UNNAMED), firsts_of(items, pool.stages), firsts)
    rows = np.flatnonzero(has_input & pool.are_apart(np.arange(pool.rows), firsts))
    return rows, firsts[rows]


def _label_digests(pool: Pool) -> np.ndarray:
    """`Yes` and `yes` are one label here. `label-near-miss` is about their spelling."""
    numbers: dict[str, int] = {}
    spellings = (name if len(name) <= 2 else folded(name) for name in pool.labels.names)
    return np.array([*(numbers.setdefault(name, len(numbers)) for name in spellings), -1])[pool.labels.codes]


def _copies(identity: Identity, labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Those within a task, and the further ones across tasks."""
    pool = identity.pool
    rows = mixed(identity.items, identity.subjects, labels, pool.splits.codes)
    if not pool.roles.label and is_repeat(rows).any():  # then the other columns may be what the rows are about
        rows = mixed(rows, identity.others)
    within, across = firsts_of(mixed(rows, pool.tasks.codes)), firsts_of(rows)
    numbers = np.arange(pool.rows)
    copies = np.flatnonzero((within != numbers) & identity.has_input)
    shared = np.flatnonzero((within == numbers) & (across != numbers) & identity.has_input)
    return [(copies, within[copies]), (shared, across[shared])]


def _conflicts(identity: Identity, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Every row of an input that has several labels, each with a row that has another, and the number of inputs."""
    rows = np.flatnonzero((labels >= 0) & identity.has_input)
    items, own = mixed(identity.items, identity.subjects, identity.pool.tasks.codes)[rows], labels[rows]
    firsts = firsts_of(items)
    differs = own != own[firsts]
    partners = np.where(differs, firsts, firsts_of(items, ~differs))
    conflicting = np.flatnonzero(own != own[partners])
    return rows[conflicting], rows[partners[conflicting]], len(np.unique(firsts[conflicting]))


def _may_differ(pool: Pool, rows: np.ndarray) -> bool:
    if len(rows) >= max(_WIDESPREAD * pool.rows, _FEWEST_WIDESPREAD):
        return True
    if not len(rows) or not FREE_ANSWERS.search(plain_name(pool.roles.labels[0])):
        return False
    return bool(np.median([len(pool.labels.names[code]) for code in pool.labels.codes[rows]]) >= _LONG_ANSWER)


def _are_told_apart(identity: Identity, labels: np.ndarray, rows: np.ndarray, partners: np.ndarray) -> bool:
    """Whether a text without a role differs in every conflict, as the kind of question might."""
    pool = identity.pool
    if len(rows) < _FEWEST_TOLD_APART or pool.roles.are_features:
        return False
    for name in text_columns(pool, pool.roles.others):
        if not REMARKS.search(plain_name(name)):
            values = identity.digests([name])
            kinds = len(np.unique(values))
            # An id would differ too, and so would a finer class.
            is_free = 2 * kinds <= pool.rows and len(np.unique(mixed(values, labels))) > kinds
            if is_free and (values[rows] != values[partners]).all():
                return True
    return False
