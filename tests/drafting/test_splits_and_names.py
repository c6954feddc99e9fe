"""Synthetic tables whose paths name splits and tasks in the many ways that people write them."""

import json

import pytest
import yaml
from helpers import codes, loaded, rebuild, write
from layout_helpers import draft, front_matter, in_datasets

from forcebody_meta import init
from forcebody_meta.core.split_words import held_out_role
from forcebody_meta.data.documentation import is_about_the_data


def rows(word, count):
    return "question,answer\n" + "".join(f"{word}{n}?,{n}\n" for n in range(count))


def files_of(sizes):
    return {path: rows(f"q{number}x", size) for number, (path, size) in enumerate(sizes.items())}


def counts(folder, config=None):
    return {split: len(own) for split, own in in_datasets(folder, config).items()}


def drafted(folder, files):
    summary = init(write(folder, files), name="Bench").summary
    return yaml.safe_load((folder / "dataset.yaml").read_text())["tables"], summary


def test_split_words_are_read_however_they_are_joined():
    roles = {
        "test": ["a.b.test.json", "X-TestSet-1.csv", "KDDTest.csv", "datatest2.txt", "wsj.test", "train_test/test.csv"],
        "validation": ["ValidationSet.csv", "wsj.dev.gz", "dev_data/a.csv"],
        None: ["latest.csv", "HumanEval.jsonl", "TestTubes.csv", "devices.csv", "train/test_1.csv", "fine_tuning.csv"],
    }
    assert {path: held_out_role(path) for own in roles.values() for path in own} == {
        path: role for role, own in roles.items() for path in own
    }


@pytest.mark.parametrize(
    "train, held_out, split",
    [
        (["X-TrainingSet.csv"], ["X-ValidationSet.csv"], "validation"),
        (["datatraining.csv"], ["datatest.csv"], "test"),
        (["quiz.train"], ["quiz.dev"], "validation"),
        (["ArtTrain.csv", "LawTrain.csv"], ["ArtTest.csv", "LawTest.csv"], "test"),
        (["s1.train.csv", "s2.train.csv"], ["s1.test.csv", "s2.test.csv"], "test"),
        (["TrainingSet/art.csv", "TrainingSet/law.csv"], ["TestSet/art.csv", "TestSet/law.csv"], "test"),
        (["art_train/rows.csv", "law_train/rows.csv"], ["art_test/rows.csv", "law_test/rows.csv"], "test"),
        ([], ["ValidationSet.csv"], "validation"),
    ],
)
def test_held_out_files_are_not_served_as_train(tmp_path, train, held_out, split):
    draft(tmp_path, files_of(dict.fromkeys(train, 5) | dict.fromkeys(held_out, 3)))
    expected = {"train": 5 * len(train), split: 3 * len(held_out)}
    assert counts(tmp_path) == {name: count for name, count in expected.items() if count}
    assert not any(held_out_role(config["config_name"]) for config in front_matter(tmp_path)["configs"])


def test_two_test_sets_are_two_splits_and_further_training_sets_stay_apart(tmp_path):
    sizes = {"Main/X-TrainingSet.csv": 5, "Main/X-TestSet-1-Chat.csv": 2, "Main/X-TestSet-2-Sum.csv": 3}
    sizes |= {"More/X-More-TrainingSet-1-fr.csv": 7, "More/X-More-TrainingSet-2-es-all.csv": 7}
    draft(tmp_path, files_of(sizes))
    assert counts(tmp_path) == {"train": 5, "test_1": 2, "test_2": 3}


def test_a_task_that_only_may_be_held_out_is_a_doubt(tmp_path):
    _, summary = drafted(tmp_path, files_of({f"{task}.csv": 2 for task in ("art", "law", "maps", "BloodTest")}))
    assert "whether `BloodTest.csv` is held out" in summary


def test_parts_that_vary_together_name_one_task(tmp_path):
    files = {
        f"data/{kind}/{lang}/{kind}.x.{lang}.{pivot}.{split}.jsonl": 2
        * (json.dumps({kind: "text", "lang": lang, "split": split}) + "\n")
        for kind in ("queries", "passages")
        for lang, pivot in (("bem", "en"), ("fon", "fr"), ("hau", "en"))
        for split in ("train", "test")
    }
    tables = draft(tmp_path, files)["tables"]
    assert {name: table["tasks"] for name, table in tables.items()} == {"queries": "lang", "passages": "lang"}
    [row, _] = in_datasets(tmp_path, "queries_fon")["test"]
    assert row == {"queries": "text", "lang": "fon", "split": "test", "variant": "fr"}


def examples(*columns):
    return json.dumps({"examples": [dict.fromkeys(columns, word) for word in ("a", "b")]})


def test_tasks_with_their_own_columns_keep_their_names_and_their_folders_apart(tmp_path):
    tasks = {"sum": ("x", "y"), "rhymes": ("word", "rhyme"), "causes": ("cause", "effect")}
    files = {f"{part}/{task}.json": examples(*own) for task, own in tasks.items() for part in ("induce", "execute")}
    source = draft(tmp_path, files)
    assert set(source["tables"]) == set(tasks)
    assert counts(tmp_path) == {"induce": 2, "execute": 2}
    assert "whether the folders `execute`, `induce` are splits, as drafted" in source["said"].summary


def test_folders_that_are_pooled_may_be_splits(tmp_path):
    _, summary = drafted(tmp_path, files_of({"seen/rows.csv": 3, "unseen/rows.csv": 2}))
    assert "whether the folders `seen`, `unseen` are splits. If so" in summary


@pytest.mark.parametrize(
    "files, names",
    [
        ({"sum.json": examples("x", "y"), "rhymes.json": examples("word", "rhyme")}, {"sum", "rhymes"}),
        ({"data/train.csv": rows("a", 2), "data/test.csv": rows("b", 2)}, {"Bench"}),
        ({"quiz/data.csv": rows("a", 2)}, {"quiz"}),
        ({"overview": "id\ttitle\n1\tEmma\n2\tPride\n", "Makefile": "all: a\n\tcc a\n\tcc b\n"}, {"overview"}),
    ],
)
def test_tables_have_the_datasets_own_words(tmp_path, files, names):
    assert set(draft(tmp_path, files)["tables"]) == names


def test_data_is_not_documentation_by_its_name():
    data = ["sum.json", "xsum.jsonl", "records.csv", "changes.csv", "state.csv", "croissant_1.jpg"]
    about = ["MD5SUMS", "SHA256SUMS.txt", "RECORDS", "LICENSE.txt", "package.json", "my_croissant.json"]
    assert list(filter(is_about_the_data, data + about)) == about


def test_two_series_do_not_refer_to_each_other_and_neither_is_surely_the_main_one(tmp_path):
    files = {"means.csv": "Year,mean,sd\n1990,1,2\n1991,3,4\n1992,5,6\n", "growth.csv": "Year,gain\n1990,1\n1991,2\n"}
    tables, summary = drafted(tmp_path / "series", files)
    assert "references" not in tables["growth"]["columns"]["Year"]
    assert "which table is the main one: `means`, as drafted, or `growth`" in summary
    tables, _ = drafted(tmp_path / "listed", {"years.csv": files["means.csv"], "growth.csv": files["growth.csv"]})
    assert tables["growth"]["columns"]["Year"]["references"] == "years.Year"


@pytest.mark.parametrize("extra", [1, 2])
def test_a_stale_header_is_asked_about_and_names_answer_it(tmp_path, extra):
    text = "date,mean\n" + "".join(f"2020-0{n},{n}.5{',7' * extra}\n" for n in range(1, 5))
    report = init(write(tmp_path, {"t.csv": text}), description="Synthetic.", license="mit", creators=["Example Lab"])
    [question] = [finding for finding in report.findings if finding.code == "table-question"]
    assert "`header_row: 1`, if the header is out of date" in question.fix
    source = yaml.safe_load((tmp_path / "dataset.yaml").read_text())
    names = ["date", "mean", "days", "sites"][: 2 + extra]
    source["tables"]["t"] |= {"names": names, "header_row": 1}
    (tmp_path / "dataset.yaml").write_text(yaml.safe_dump(source))
    assert codes(rebuild(tmp_path), "error") == set()
    assert [list(row.values())[1:] for row in loaded(tmp_path, "t")] == [[n + 0.5, *[7] * extra] for n in range(1, 5)]
