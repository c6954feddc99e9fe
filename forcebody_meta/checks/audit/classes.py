"""Classes that an evaluation split has and training lacks."""

import re
from collections import Counter

import numpy as np

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.checks.tally import Tally
from forcebody_meta.core.codes import Code
from forcebody_meta.core.text import counted, listing, shown
from forcebody_meta.data.examples.folding import folded
from forcebody_meta.data.examples.pools import TEST, TRAIN, VALIDATION, Pool, rows_by_code
from forcebody_meta.data.infer.role_names import FREE_ANSWERS, plain_name
from forcebody_meta.data.tables.parts import way_to

_MOST_SINGLES = 0.1  # of the training rows may have a label of their own. Else the labels are open-ended
_FEW_CLASSES = 12
_NO_LABEL = ("-", "?", "-1", "-100")  # as where raters did not agree
_NAMES_CLASSES = re.compile("label|class|categor|intent|species")


@rule(
    Code(
        "unseen-label",
        "warning",
        "An evaluation split has a class that training lacks.",
        "Correct the label, or give training some rows of that class.",
    )
)
def unseen_labels(evidence: Evidence) -> Results:
    inspection = evidence.inspection
    says = "has a class that train lacks.", "have a class that train lacks."
    tallies = {severity: Tally("unseen-label", says, "evaluation row", severity) for severity in ("warning", "note")}
    classes: dict[str, Counter[str]] = {severity: Counter() for severity in tallies}
    for pool in filter(_may_have_classes, inspection.examples.pools):
        labels, answers = pool.labels.codes, inspection.examples.answers(pool)
        placeholders = [code for code, name in enumerate(pool.labels.names) if name in _NO_LABEL]
        for rows in rows_by_code(pool.tasks.codes).values():
            rows = rows[labels[rows] >= 0]
            trained = labels[rows[pool.stages[rows] == TRAIN]]
            evaluated = rows[np.isin(pool.stages[rows], (VALIDATION, TEST))]
            if not len(evaluated) or not _are_classes(pool, trained) or (answers and answers.is_understood[rows[0]]):
                continue
            yield Examined(len(evaluated), "row")
            for tally in tallies.values():
                tally.total += len(evaluated)
            unseen = evaluated[~np.isin(labels[evaluated], [*np.unique(trained), *placeholders])]
            severity = "note" if _is_zero_shot(pool, trained, labels[evaluated]) else "warning"
            tallies[severity].add(pool, unseen, pool.roles.labels[:1], roles=["label"])
            classes[severity].update(pool.labels.names[code] for code in labels[unseen].tolist())
    for severity, tally in tallies.items():
        named = listing(
            (f"{shown(name)} ({counted(rows, 'row')})" for name, rows in classes[severity].most_common()), 5
        )
        yield from tally.findings(inspection.contents, f"It lacks {named}.")


def _may_have_classes(pool: Pool) -> bool:
    if not pool.roles.label or pool.roles.are_flags or pool.roles.options or len(pool.splits.names) < 2:
        return False
    return all(
        step.is_flat or step.parts and not step.depth for step in way_to(pool.members[0].table, pool.roles.label)
    )


def _are_classes(pool: Pool, trained: np.ndarray) -> bool:
    """Not free answers, and not a quantity."""
    codes, counts = np.unique(trained, return_counts=True)
    if len(codes) < 2 or (counts == 1).sum() > _MOST_SINGLES * len(trained):
        return False
    name, column = plain_name(pool.roles.labels[0]), way_to(pool.members[0].table, pool.roles.labels[0])[-1]
    if column.type == "float" and any("." in pool.labels.names[code] for code in codes):
        return False
    is_open = FREE_ANSWERS.search(name) or (column.type != "text" and not _NAMES_CLASSES.search(name))
    return len(codes) <= _FEW_CLASSES or not (is_open or (name == "target" and not pool.roles.are_features))


def _is_zero_shot(pool: Pool, trained: np.ndarray, evaluated: np.ndarray) -> bool:
    """No class is shared, however it is spelt."""
    known, asked = ({folded(pool.labels.names[code]) for code in np.unique(own)} for own in (trained, evaluated))
    return (len(asked) > 2 or pool.roles.is_guess) and known.isdisjoint(asked)
