"""Synthetic benchmarks, and the rules on them without the rest of a check."""

import csv
import io
import json
import random

from helpers import write

from forcebody_meta.checks.audit import choices, classes, copies, label_leaks, near_copies
from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.values import rules
from forcebody_meta.commands.auditing import drafted
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.workers import silent
from forcebody_meta.storage.local import LocalStore

RULES = (
    rules.repeated,
    copies.equal_inputs,
    choices.bad_choices,
    choices.answer_bias,
    classes.unseen_labels,
    label_leaks.label_leaks,
    near_copies.near_copies,
)
WORDS = [a + b + c for a in ("ba", "do", "fi", "ku", "le", "mo", "ri", "su") for b in "dgklmnprst" for c in "aeiou"]


def sentences(count, words=12, seed=0):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=words)).capitalize() + "." for _ in range(count)]


def as_csv(rows, header=True):
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]), lineterminator="\n")
    if header:
        writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def evidence_of(folder, files):
    return Evidence(drafted(LocalStore(write(folder, files)), "bench", 1, silent), Options())


def audit(folder, files, severity="warning"):
    evidence = evidence_of(folder, files)
    found = [result for rule in RULES for result in rule(evidence) if isinstance(result, Finding)]
    return [finding for finding in found if finding.severity == severity]


def figures(findings):
    return sorted((finding.code, finding.count, finding.total) for finding in findings)
