"""Synthetic files that repeat, vary or answer the others of their folder."""

import json

from layout_helpers import draft, in_datasets

from forcebody_meta.drafting.table_names import distinct_name


def rows(*numbers, answer="yes"):
    return "question,answer\n" + "".join(f"Is {n} a number?,{answer}\n" for n in numbers)


def counts(folder):
    return {split: len(own) for split, own in in_datasets(folder).items()}


def test_parts_of_the_test_file_are_no_splits(tmp_path):
    files = {
        "train.csv": rows(1, 2, 3),
        "test.csv": rows(4, 5, 6, 7),
        "test_a.csv": rows(4, 5),
        "test_b.csv": rows(6, 7),
    }
    source = draft(tmp_path, files)
    assert counts(tmp_path) == {"train": 3, "test": 4}
    assert "whether you want `test_a.csv`" in source["said"].summary


def test_a_test_file_with_rows_of_its_own_is_no_repeat(tmp_path):
    files = {"train.csv": rows(1, 2, 3), "test.csv": rows(4, 5), "test_hard.csv": rows(5, 6)}
    assert "whether you want" not in draft(tmp_path, files)["said"].summary


def test_the_union_of_the_tasks_is_no_task(tmp_path):
    files = {"add.csv": rows(1, 2), "sort.csv": rows(3, 4), "count.csv": rows(5, 6), "all.csv": rows(*range(1, 7))}
    draft(tmp_path, files)
    assert counts(tmp_path) == {"train": 6}


def test_the_same_rows_in_another_format_are_named(tmp_path):
    records = [{"question": f"Is {n} a number?", "answer": "yes"} for n in (1, 2)]
    source = draft(tmp_path, {"quiz.csv": rows(1, 2), "quiz.json": json.dumps(records)})
    assert "`quiz.json`, whose rows are all in `quiz.csv`" in source["said"].summary


def test_an_ending_that_all_share_is_neither_task_nor_split(tmp_path):
    files = {"train_clean.csv": rows(1, 2, 3), "valid_clean.csv": rows(4), "test_clean.csv": rows(5, 6)}
    source = draft(tmp_path, files | {"test_clean_masked.csv": rows(5, 6, answer="hidden")})
    assert not any("tasks" in table for table in source["tables"].values())
    assert counts(tmp_path) == {"train": 3, "validation": 1, "test": 2}


def test_an_answer_key_is_not_the_default(tmp_path):
    questions = {str(100 + n): {"question": f"Is {n} odd?", "context": "Numbers.", "year": n} for n in range(6)}
    answers = dict.fromkeys(list(questions)[:3], "yes")
    source = draft(tmp_path, {"questions.json": json.dumps(questions), "test_ground_truth.json": json.dumps(answers)})
    assert source["card"]["default_config"] == "questions"


def test_keys_in_no_record_are_a_doubt(tmp_path):
    source = draft(tmp_path, {"quiz.json": json.dumps({"version": "1", "data": [{"q": "a"}, {"q": "b"}]})})
    assert "Not understood: where the parts of `quiz.json`" in source["said"].summary


def test_a_taken_name_gives_way_to_words_of_the_paths():
    assert distinct_name("bench", ["a/x.csv", "b/y.csv"], (), {"bench", "bench_csv"}) == "a_and_others"


def test_a_short_file_beside_headerless_ones_keeps_its_first_row(tmp_path):
    def quiz(name):
        return "".join(f"Which is the best {name} of {n} here?,{'good' if n % 2 else 'bad'}\n" for n in range(12))

    files = {f"{name}.csv": quiz(name) for name in ("law", "art")}
    draft(tmp_path, files | {"music.csv": "Which is the best tune of all here?,good\n"})
    assert counts(tmp_path) == {"train": 25}


def test_a_part_with_fewer_columns_is_a_repeat_too(tmp_path):
    files = {"test.csv": rows(4, 5, 6), "test_lay.csv": "question\nIs 4 a number?\nIs 5 a number?\n"}
    assert "whether you want `test_lay.csv`" in draft(tmp_path, files)["said"].summary
