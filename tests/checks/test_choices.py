"""Multiple choice in each form that benchmarks store it in. The items are synthetic."""

import json

import pytest
from audit_helpers import as_csv, as_lines, audit, figures, sentences

LETTERS = "ABCDEF"


def items(count=60):
    options = sentences(4 * count, 3, seed=1)
    return [[question, options[4 * n : 4 * n + 4], n % 4] for n, question in enumerate(sentences(count))]


def lines(options, form="({}) {}"):
    return [form.format(letter, text) for letter, text in zip(LETTERS, options, strict=False)]


def keyed(options, keys=LETTERS):
    return dict(zip(keys, options, strict=False))


def text_of(options, at):
    return options[at] if at < len(options) else "Another thing"


FORMS = {
    "columns.csv": lambda q, o, a: {"question": q, **keyed(o), "answer": LETTERS[a]},
    "headerless.csv": lambda q, o, a: {"question": q, **keyed(o), "answer": LETTERS[a]},
    "german.csv": lambda q, o, a: {"Frage": q, **keyed(o), "Antwort": LETTERS[a]},
    "from_one.csv": lambda q, o, a: {"question": q, **keyed(o, ["opa", "opb", "opc", "opd"]), "cop": a + 1},
    "endings.csv": lambda q, o, a: {"sent1": q, **{f"ending{n}": t for n, t in enumerate(o)}, "label": a},
    "printed.csv": lambda q, o, a: {"question": q, "choices": str(o), "answer": a},
    "numpy.csv": lambda q, o, a: {"question": q, "choices": str(o).replace("', '", "' '"), "answer": a},
    "list.jsonl": lambda q, o, a: {"question": q, "choices": o, "answer": a},
    "texts.jsonl": lambda q, o, a: {"question": q, "options": o, "answer": text_of(o, a)},
    "prefixed.json": lambda q, o, a: {"question": q, "options": lines(o, "{}){}"), "correct": LETTERS[a]},
    "inline.json": lambda q, o, a: {"Problem": q, "options": " , ".join(lines(o, "{} ) {}")), "correct": LETTERS[a]},
    "dict.jsonl": lambda q, o, a: {"question": q, "options": keyed(o), "answer": "x", "answer_idx": LETTERS[a]},
    "parallel.jsonl": lambda q, o, a: {
        "question": q,
        "choices": {"text": o, "label": list("ABCD")},
        "answerKey": LETTERS[a],
    },
    "nested.jsonl": lambda q, o, a: {
        "question": {"stem": q, "choices": [{"label": key, "text": text} for key, text in keyed(o).items()]},
        "answerKey": LETTERS[a],
    },
    "lettered.jsonl": lambda q, o, a: {"input": "\n".join([q, "Options:", *lines(o)]), "target": f"({LETTERS[a]})"},
    "prompt.jsonl": lambda q, o, a: {"prompt": "\n".join([q, *lines(o, "{}. {}"), "Answer:"]), "gold": LETTERS[a]},
}


def stored(name, every):
    rows = [FORMS[name](*item) for item in every]
    if name.endswith(".csv"):
        return {name: as_csv(rows, header=name != "headerless.csv")}
    return {name: as_lines(rows) if name.endswith("l") else json.dumps(rows)}


@pytest.mark.parametrize("name", FORMS)
def test_sound_items_raise_nothing(tmp_path, name):
    assert audit(tmp_path, stored(name, items())) == []


@pytest.mark.parametrize("name", FORMS)
def test_a_stray_answer_equal_options_and_a_favoured_position_are_found(tmp_path, name):
    every = items(90)
    for item in every[2:]:
        item[2] = 0
    every[1][2] = 5
    every[7][1][3] = every[7][1][2]
    stray, twins, bias = audit(tmp_path, stored(name, every))
    assert "1 of 90 multiple-choice items (1.1%) has an answer that is not among the options." in stray.message
    assert (stray.affected[0].rows.tolist(), twins.affected[0].rows.tolist()) == ([1], [7])
    assert (stray.code, twins.code, bias.code) == ("bad-choice", "bad-choice", "answer-bias")
    assert "89 of 89 answers (100%) are option A, where chance gives 25%." in bias.message


@pytest.mark.parametrize("name", ["lettered.jsonl", "list.jsonl"])
def test_an_item_that_is_cut_short_is_found(tmp_path, name):
    every = items()
    every[8][1] = ["The NB"]
    (cut,) = audit(tmp_path, stored(name, every))
    assert "cut short" in cut.message and cut.line == 9


def test_options_that_differ_in_case_or_sign_or_are_fillers_are_not_equal(tmp_path):
    every = items()
    every[0][1], every[1][1] = ["AA", "Aa", "aa", "None"], ["5", "-5", "5.", "+5"]
    every[4][1], every[3][1] = ["x", "y", "N/A", "N/A"], ["a", "b", "c", "None"]
    assert audit(tmp_path, stored("columns.csv", every)) == []


def test_hidden_answers_and_several_answers_are_no_fault(tmp_path):
    rows = [
        {"question": q, "choices": o, "answer": "AC" if n % 9 == 0 else "ABCD"[a]}
        for n, (q, o, a) in enumerate(items())
    ]
    hidden = [row | {"answer": ""} for row in rows[40:]]
    assert audit(tmp_path, {"dev.jsonl": as_lines(rows[:40]), "test.jsonl": as_lines(hidden)}) == []


def test_a_lettered_list_in_a_text_is_no_set_of_options(tmp_path):
    rows = [{"text": "\n".join([q, *lines([o[0], o[0]])]), "label": ["fair", "unfair"][a % 2]} for q, o, a in items()]
    assert audit(tmp_path, {"t.jsonl": as_lines(rows)}) == []


def test_scored_options_are_read(tmp_path):
    rows = [{"input": q, "target_scores": {text: int(n == 0) for n, text in enumerate(o)}} for q, o, _ in items()]
    assert figures(audit(tmp_path, {"task.json": json.dumps({"examples": rows})})) == [("answer-bias", 60, 60)]


def test_a_distractor_that_equals_the_answer_is_found_and_has_no_position(tmp_path):
    rows = [{"question": q, "correct_answer": o[0], "distractor1": o[1], "distractor2": o[2]} for q, o, _ in items()]
    rows[3]["distractor2"] = rows[3]["correct_answer"]
    assert figures(audit(tmp_path, {"t.jsonl": as_lines(rows)})) == [("bad-choice", 1, 60)]


def test_bias_is_told_once_for_all_tasks(tmp_path):
    files = {}
    for task, position in (("law", 3), ("art", 1), ("maths", None)):
        every = [[f"{task} {q}", o, a if position is None or a == 0 else position] for q, o, a in items()]
        files[f"{task}.csv"] = stored("columns.csv", every)["columns.csv"]
    (bias,) = audit(tmp_path, files)
    assert (bias.count, bias.total) == (90, 120) and "`law` (option D in 75%, by chance 25%)" in bias.message
