"""Figures in a README, against synthetic data: 150 training and 50 test rows, of which 18.5% are spam."""

import pytest
from helpers import HEAD, make, said, status, write

import forcebody_meta


def rows(numbers):
    lines = (f"{n},Message {n * 7919},{'spam' if n < 37 else 'ham'},{int(n % 4 == 0)},u{n % 23}\n" for n in numbers)
    return "id,text,label,churn,user\n" + "".join(lines)


FILES = {"train.csv": rows(n for n in range(200) if n % 4 != 1), "test.csv": rows(range(1, 200, 4))}


def claims(folder, readme):
    report = forcebody_meta.check(write(folder, FILES | {"README.md": readme}))
    return [(finding.line, finding.message) for finding in report.findings if finding.code == "false-claim"]


FALSE = {
    "There are 200 rows: 160 in train.csv, and 50 in test.csv.": "train.csv has 150 rows",
    "800 in `train.csv`.": "train.csv has 150 rows",
    "- **test.csv** (60 examples)": "test.csv has 50 rows",
    "| File | Rows |\n|---|---|\n| train.csv | 1,150 |": "train.csv has 150 rows",
    "It has 150 training examples and 40 test examples.": "the split `test` has 50 rows",
    "| Train | Test |\n|---|---|\n| 140 | 50 |": "the split `train` has 150 rows",
    "- ham: 163\n- spam: 41": "`label` = spam has 37 rows",
    "20.7% of the messages are spam.": "18.5%: 37 of 200 rows",
    "The churn rate is 20.7%.": "25.0%: 50 of 200 rows",
}
NOT_FALSE = [
    "There are 200 rows: 150 in train.csv, and 50 in test.csv. 18.5% are spam, and the churn rate is 25%.",
    "train.csv has 151 lines. 18% of the messages are spam, and 20% are spam.",
    "About 160 rows are in train.csv. The original has 900 rows in train.csv.",
    "We dropped 12 rows in train.csv. 14 rows in test.csv have no label. train.csv has 30 rows with links.",
    "Blanks are coded as 999 in train.csv. See line 88 in test.csv.",
    "200 rows in test.csv and train.csv. train.csv and test.csv: 200 rows.",
    "test.csv has 23 records.",  # of that many users
    "MNIST has 60,000 training examples and 10,000 test examples.",
    "| Set | Train | Test |\n|---|---|---|\n| Ours | 150 | 50 |\n| Theirs | 900 | 50 |",
    "| Class | Accuracy |\n|---|---|\n| spam | 91.2% |\n| ham | 97.0% |",
    "| File | KB |\n|---|---|\n| train.csv | 12 |",
    "Among new users, 60.1% are spam. 74.2% of women churned.",
    "```\n800 rows in train.csv\n```",
]


def test_each_false_figure_is_told_once_at_its_line(tmp_path):
    found = claims(tmp_path, "# Title\n\n" + "\n\n## Next\n\n".join(FALSE))
    assert len(found) == len(FALSE)
    assert all(any(truth in message for _, message in found) for truth in FALSE.values())
    assert (3, 'It says "160 in train.csv", and train.csv has 150 rows.') in found


def test_what_is_true_or_about_something_else_is_passed_over(tmp_path):
    assert claims(tmp_path, "\n\n## Next\n\n".join(NOT_FALSE)) == []


@pytest.mark.parametrize(("count", "outcome"), [(150, "passed"), (800, "failed")])
def test_a_built_description_is_read_too(tmp_path, count, outcome):
    head = HEAD.replace("A synthetic dataset.", f"Synthetic, with {count} in train.csv.")
    make(tmp_path, 'tables: {t: {path: "{split}.csv", splits: {by: split}}}\n', FILES, head)
    report = forcebody_meta.check(tmp_path)
    assert status(report, "false-claim") == outcome
    assert outcome == "passed" or said(report, "false-claim").count("800") == 1
