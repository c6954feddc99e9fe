"""Benchmarks with a file for each task, and folders that `datasets` could load before we built them."""

import json
import shutil

import pytest
import yaml
from helpers import codes, edit, loaded, make, parquet, rebuild, said, write
from hypothesis import given, settings
from hypothesis import strategies as st
from layout_helpers import draft, front_matter, in_datasets

from forcebody_meta import CannotRun, check, init
from forcebody_meta.formats.datasets_configs import guessed_splits


def questions(task, count=2):
    return "question,A,B,answer\n" + "".join(f"{task} {n}?,x,y,A\n" for n in range(count))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def config_names(folder):
    return [config["config_name"] for config in front_matter(folder)["configs"]]


def test_each_subject_gets_a_config_and_a_new_one_needs_no_edit(tmp_path):
    files = {f"{split}/{task}.csv": questions(task) for split in ("dev", "test") for task in ("art", "old_maps")}
    source = draft(tmp_path, files)
    table = source["tables"]["Bench"]
    assert (table["path"], table["tasks"]) == ("{split}/{subject}.csv", "subject")
    assert "Layout `tasks`" in source["said"].summary
    write(tmp_path, {"test/law.csv": questions("law", 3)})
    assert rebuild(tmp_path).ok
    assert config_names(tmp_path) == ["default", "art", "law", "old_maps"]
    assert {split: len(rows) for split, rows in in_datasets(tmp_path).items()} == {"validation": 4, "test": 7}
    assert [row["question"] for row in in_datasets(tmp_path, "law")["test"]] == ["law 0?", "law 1?", "law 2?"]
    (tmp_path / "test/law.csv").unlink()
    assert rebuild(tmp_path).ok
    assert not list(tmp_path.glob("parquet/*/law/*"))
    assert codes(check(tmp_path, quick=True), "error") == set()


@pytest.mark.parametrize(
    "form, pattern",
    [
        ("{task}/{split}.csv", "{subject}/{split}.csv"),
        ("data/{split}/{task}_{split}.csv", "data/{split}/{subject}_{split}.csv"),
        ("{task}_{split}.csv", "{subject}_{split:dev|test}.csv"),
        ("{split}_{task}.csv", "{split}_{subject}.csv"),
        ("{task}/{task}.{split}.csv", "{subject}/{subject}.{split}.csv"),
        ("Exam_v2_{task}.csv", "Exam_v2_{subject}.csv"),
        ("{task}/{split}-00000-of-00001.csv", "{subject}/{split}-{shard}.csv"),
    ],
)
def test_the_task_is_read_from_any_usual_place_in_the_path(tmp_path, form, pattern):
    tasks = ("art", "old_maps", "old_maps_2", "unit_test")
    files = {form.format(task=task, split=split): questions(task, 1) for task in tasks for split in ("dev", "test")}
    [(name, table)] = draft(tmp_path, files)["tables"].items()
    assert table["path"] == pattern
    assert all(row["question"] == f"{row['subject']} 0?" for row in loaded(tmp_path, name))
    assert config_names(tmp_path) == ["default", *tasks]


def test_tasks_with_other_columns_have_tables_of_their_own(tmp_path):
    files = {f"{task}/{split}.csv": questions(task) for task in ("art", "law", "maps") for split in ("train", "test")}
    files |= {f"pairs/{split}.csv": "left,right,score\na,b,0.5\n" for split in ("train", "test")}
    tables = draft(tmp_path, files)["tables"]
    assert {name: table["path"] for name, table in tables.items()} == {
        "Bench": "{subject:!pairs}/{split}.csv",
        "pairs": "pairs/{split}.csv",
    }
    assert config_names(tmp_path) == ["default", "art", "law", "maps", "pairs"]


def test_parquet_tasks_are_not_copied(tmp_path):
    draft(tmp_path, {f"{language}/test.parquet": parquet({"text": [language]}) for language in ("de", "en", "fr")})
    assert not (tmp_path / "parquet").exists()
    assert in_datasets(tmp_path, "en") == {"test": [{"text": "en"}]}
    assert loaded(tmp_path, "Bench")[0]["language"] == "de"


def test_answers_in_a_folder_beside_the_questions_are_tied_to_them(tmp_path):
    files = {f"{task}.jsonl": lines({"id": f"{task}_0", "question": "q", "hint": "h"}) for task in ("add", "sort")}
    files |= {f"answers/{task}.jsonl": lines({"id": f"{task}_0", "truth": task}) for task in ("add", "sort")}
    assert draft(tmp_path, files)["tables"]["answers"]["columns"]["id"]["references"] == "Bench.id"
    assert config_names(tmp_path) == ["default", "add", "sort", "answers"]


@pytest.mark.parametrize(
    "files",
    [
        {"patients.csv": "id,age\n1,2\n", "visits.csv": "day,ward\n1,2\n", "drugs.csv": "code,dose\n1,2\n"},
        {f"sub-0{n}.csv": "a,b\nx,y\n" for n in range(3)},
        {f"{name}.csv": f"a,b\n{name},y\n" for name in ("train", "test_easy", "test_hard")},
    ],
)
def test_other_folders_of_tables_have_no_tasks(tmp_path, files):
    assert "Layout" not in draft(tmp_path, files)["said"].summary


def test_a_layout_can_be_refused_or_insisted_on(tmp_path):
    files = {f"{task}.csv": questions(task) for task in ("art", "law")}
    assert "Layout" not in draft(tmp_path / "plain", files, layout="none")["said"].summary
    with pytest.raises(CannotRun, match="does not have the layout `tasks`"):
        init(write(tmp_path / "one", {"t.csv": "a\n1\n"}), layout="tasks")
    with pytest.raises(CannotRun, match="Did you mean `tasks`"):
        init(tmp_path / "one", layout="task")


def card(configs, **others):
    return f"---\n{yaml.safe_dump({'configs': configs, **others})}---\n# Bench\nOur own words.\n"


def test_a_card_keeps_its_configs_features_licence_tags_and_prose(tmp_path):
    features = [{"name": "label", "dtype": {"class_label": {"names": {"0": "no", "1": "yes"}}}}]
    configs = [{"config_name": n, "data_files": [{"split": "test", "path": f"{n}/x.jsonl"}]} for n in ("one", "two")]
    info = [{"config_name": "one", "features": features, "splits": [{"name": "test", "num_examples": 1}]}]
    files = {"one/x.jsonl": lines({"label": "yes"}), "two/x.jsonl": lines({"other": 2})}
    readme = card(configs, dataset_info=info, license="apache-2.0", tags=["benchmark"])
    assert list(draft(tmp_path, files | {"README.md": readme}, license=None)["tables"]) == ["one", "two"]
    assert in_datasets(tmp_path, "one") == {"test": [{"label": 1}]}
    front = front_matter(tmp_path)
    assert (front["configs"], front["license"], front["tags"][0]) == (configs, "apache-2.0", "benchmark")
    assert "Our own words." in (tmp_path / "README.md").read_text()


def test_like_configs_share_one_entry_of_the_draft(tmp_path):
    tasks = ["art", "law", "maps", "music"]
    configs = [{"config_name": n, "data_files": [{"split": "test", "path": f"{n}/test-*"}]} for n in tasks]
    files = {f"{task}/test-0.csv": questions(task) for task in tasks}
    assert len(draft(tmp_path, files | {"README.md": card(configs)})["card"]["configs"]) == 1
    assert front_matter(tmp_path)["configs"] == configs
    write(tmp_path, {"zoo/test-0.csv": questions("zoo")})
    assert rebuild(tmp_path).ok
    assert config_names(tmp_path) == [*tasks, "zoo"]


def test_a_kept_pattern_does_not_take_our_outputs_for_data(tmp_path):
    files = {"a.csv": "n\n1\n", "README.md": card([{"config_name": "all", "data_files": "*.csv"}])}
    draft(tmp_path, files)
    assert in_datasets(tmp_path, "all") == {"train": [{"n": 1}]}


def test_a_build_stops_rather_than_drop_a_hand_made_config(tmp_path):
    readme = card([{"config_name": "algebra", "data_files": [{"split": "test", "path": "t.csv"}]}])
    init(write(tmp_path, {"t.csv": "n\n1\n", "README.md": readme}), license="mit", creators=["Example Lab"])
    edit(tmp_path / "dataset.yaml", "split: test", "split: train")
    assert "`test` of the config `algebra`" in said(rebuild(tmp_path), "config-lost")
    assert (tmp_path / "README.md").read_text() == readme


def test_a_lone_test_file_stays_the_test_split(tmp_path):
    assert make(tmp_path, "tables: {t: test.jsonl}\n", {"test.jsonl": lines({"n": 1})}).ok
    assert in_datasets(tmp_path) == {"test": [{"n": 1}]}


FORMS = ["{}.csv", "data/{}.jsonl", "{}/rows.csv", "corpus_{}.csv", "data/{}-00000-of-00001.parquet", "{}2017/a.csv"]
SPLITS = st.tuples(
    *map(st.sampled_from, (["", "train", "training"], ["", "dev", "val", "valid"], ["", "test", "eval"]))
)


@pytest.mark.slow
@settings(max_examples=12)
@given(st.sampled_from(FORMS), SPLITS.filter(any))
def test_a_build_takes_nothing_from_datasets(tmp_path_factory, form, splits):
    folder, kind = tmp_path_factory.mktemp("kept"), form.rpartition(".")[2]
    files = {}
    for split in filter(None, splits):
        contents = {"csv": f"text,n\nof {split},1\n", "jsonl": lines({"text": f"of {split}", "n": 1})}
        files[form.format(split)] = contents.get(kind) or parquet({"text": [f"of {split}"], "n": [1]})
    before = in_datasets(write(folder, files), "default")
    assert set(guessed_splits(files)) == set(before)
    draft(folder, {})
    after = in_datasets(folder, "default")
    assert {
        split: [{key: row[key] for key in ("text", "n")} for row in rows] for split, rows in after.items()
    } == before


@pytest.mark.parametrize(
    "name, configs",
    [
        ("real/cmmlu", ["default", "agronomy", "anatomy", "ancient_chinese", "astronomy"]),
        ("real/bfcl", ["default", "parallel", "simple_python", "possible_answer"]),
        ("cases/existing-configs-lost", ["algebra", "biology"]),
    ],
)
def test_real_benchmarks(shared, tmp_path, name, configs):
    shutil.copytree(shared / name, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    draft(tmp_path, {})
    assert config_names(tmp_path) == configs
