"""Whatever a column with a telling name contains, the rules finish, and their figures add up."""

import datetime
import random
from decimal import Decimal

import pytest
from audit_helpers import WORDS, audit, sentences
from helpers import parquet

NAMES = [
    *"ABCDy",
    "id",
    "text",
    "question",
    "label",
    "answer",
    "choices",
    "option1",
    "option2",
    "image",
    "task",
    "user",
]
TEXTS = sentences(30)
VALUES = [
    lambda n: TEXTS[n],
    lambda n: WORDS[n % 3],
    lambda n: "ABCZ "[n % 5],
    lambda n: "",
    lambda n: None,
    lambda n: n,
    lambda n: n % 2,
    lambda n: n % 2 == 0,
    lambda n: [0.5, float("nan"), float("inf")][n % 3],
    lambda n: Decimal(n % 4),
    lambda n: datetime.date(2020, 1, 1 + n % 3),
    lambda n: WORDS[n : n + n % 5],
    lambda n: [n % 3, 1],
    lambda n: [[WORDS[n]]],
    lambda n: {"text": WORDS[n : n + 3], "label": ["A", "B"]},
    lambda n: {"stem": TEXTS[n], "label": n % 2},
    lambda n: [{"label": "A", "text": None}, {"label": None, "text": WORDS[n]}],
    lambda n: ["[1, 'a'", "{1: [2]}", "[]", "{'text': 3, 'label': [1]}", "[{'a': 1}, 2]", "{1, 2}"][n % 6],
    lambda n: f"{TEXTS[n]}\n(A) x\n(B) {WORDS[n]}",
    lambda n: bytes([n]) * 40,
    lambda n: {"bytes": b"\x89PNG" * n, "path": None},
]


@pytest.mark.parametrize("seed", [*range(20), 23, 87])
def test_any_values_under_any_names(tmp_path, seed):
    chance = random.Random(seed)
    kinds = {name: chance.choice(VALUES) for name in chance.sample(NAMES, chance.randint(2, 9))}
    files = {}
    for split in chance.sample(["train", "dev", "test"], chance.randint(1, 3)):
        numbers = chance.choices(range(30), k=chance.choice([1, 3, 60]))
        columns = {
            name: [None if chance.random() < 0.05 else value(n) for n in numbers]
            for name, kind in kinds.items()
            for value in [kind if chance.random() < 0.9 else chance.choice(VALUES)]
        }
        files[f"{split}.parquet"] = parquet(dict(list(columns.items())[chance.random() < 0.3 :]))
    for finding in audit(tmp_path, files):
        assert 0 < finding.count <= finding.total
        assert all(part.size == part.partner.size for part in finding.affected if part.partner)
