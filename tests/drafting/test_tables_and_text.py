"""First drafts of synthetic tables and JSON files, in the shapes that benchmarks have."""

import hashlib
import json

import pytest
from helpers import codes, parquet
from layout_helpers import draft, front_matter, in_datasets


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def configs(folder):
    """The splits of each."""
    return {c["config_name"]: [own["split"] for own in c["data_files"]] for c in front_matter(folder)["configs"]}


def sums(*numbers, **more):
    return lines(*({"question": f"What do you get if you add {n} to itself?"} | more for n in numbers))


def test_many_small_json_files_are_a_record_each(tmp_path):
    files = {}
    for n in range(14):
        pair = {"input": [[n]], "output": [[n, n]]}
        puzzle = {"train": [pair, pair], "test": [pair] * (1 + n % 2)} | ({"name": "odd"} if n == 3 else {})
        name = hashlib.md5(bytes(n)).hexdigest()[:8]
        files[f"data/{'training' if n < 8 else 'evaluation'}/{name}.json"] = json.dumps(puzzle)
    source = draft(tmp_path, files)
    assert "part-left-out" not in codes(source["said"], "note")
    assert list(configs(tmp_path)) == ["default"]
    rows = in_datasets(tmp_path)
    assert {split: len(own) for split, own in rows.items()} == {"train": 8, "test": 6}
    assert sum(len(row["test"]) for row in rows["test"]) == 9


def test_a_second_list_in_the_files_of_tasks_is_kept(tmp_path):
    task = {"examples": [{"input": "a"}, {"input": "b"}], "hints": [{"hint": "c"}, {"hint": "d"}]}
    tables = draft(tmp_path, {f"{name}.json": json.dumps(task) for name in ("add", "sort")})["tables"]
    assert {table["records"] for table in tables.values()} == {"examples", "hints"}


def test_names_that_clash_get_their_folders_word(tmp_path):
    files = {}
    for language in ("javanese", "balinese"):
        files[f"lexicon/{language}.csv"] = f"indonesian,{language}\na,b\n"
        files |= {f"sentiment/{language}/{split}.csv": f"text,label\n{split},good\n" for split in ("train", "test")}
    draft(tmp_path, files)
    expected = {f"{folder}_{language}" for folder in ("lexicon", "sentiment") for language in ("javanese", "balinese")}
    assert set(configs(tmp_path)) == {"default", *expected}


def test_the_default_config_is_kept_and_test_questions_stay_test(tmp_path):
    files = {
        "train.jsonl": sums(1, 2, answer="a"),
        "test.jsonl": sums(3, 4, answer="a"),
        "test_socratic.jsonl": sums(3, 4, answer="why?"),
        "solutions.jsonl": sums(3, 4, model="m", output="o"),
        "Devset.jsonl": lines({"topic": "sums"}),
    }
    draft(tmp_path, files)
    found = configs(tmp_path)
    assert sorted(found.pop("default")) == ["test", "train"]
    assert found == {"test_socratic": ["test"], "solutions": ["test"], "Devset": ["validation"]}
    assert "references" not in (tmp_path / "dataset.yaml").read_text()


def test_a_variant_of_every_split_is_a_table_of_its_own(tmp_path):
    draft(tmp_path, {f"{split}{form}.jsonl": sums(1, 2) for split in ("dev", "test") for form in ("", ".tok")})
    assert configs(tmp_path) == {"default": ["validation", "test"], "tok": ["validation", "test"]}


@pytest.mark.parametrize(
    "stems, are_tasks",
    [(["ETTh1", "ETTh2"], True), (["speed_6005", "speed_t40", "flow"], True), (["part1", "part2"], False)],
)
def test_files_of_one_shape_are_tasks_by_their_whole_stem(tmp_path, stems, are_tasks):
    draft(tmp_path, {f"{stem}.csv": "date,load\n2020-01-01,1.5\n" for stem in stems})
    assert set(configs(tmp_path)) == {"default", *(stems if are_tasks else ())}


def test_tasks_with_a_few_keys_of_their_own_are_one_table(tmp_path):
    shared = dict.fromkeys(["good", "bad", "field", "term", "uid"], "x")
    draft(tmp_path, {f"{n}.jsonl": lines(*[shared | {f"{n}_a": "y", f"{n}_b": "z"}] * 2) for n in ("ab", "cd", "ef")})
    assert list(configs(tmp_path)) == ["default", "ab", "cd", "ef"]


@pytest.mark.parametrize("gap, missing", [("NA", ["NA"]), ("", None)])
def test_na_is_missing_in_text_where_the_numbers_use_it_so(tmp_path, gap, missing):
    rows = f"team,scorer,country,minute\nx,Ana,FR,3\nx,NA,NA,{gap}\ny,Bo,DE,9\n"
    columns = draft(tmp_path, {"goals.csv": rows})["tables"]["goals"]["columns"]
    assert (columns["scorer"].get("missing"), columns["country"].get("missing")) == (missing, None)


def test_the_card_calls_a_nameless_column_as_datasets_does(tmp_path):
    draft(tmp_path, {"words.csv": ",word\n0,a\n1,b\n"})
    card = (tmp_path / "README.md").read_text()
    assert list(in_datasets(tmp_path)["train"][0]) == ["Unnamed: 0", "word"]
    assert "| `Unnamed: 0`" in card and '"Unnamed: 0": 0' in card and "| `column_1`" not in card


def test_the_card_names_a_file_that_is_read_in_part(tmp_path):
    draft(tmp_path, {"qa.json": json.dumps({"version": "1.1", "data": [{"title": "a"}, {"title": "b"}]})})
    assert "only in part:\n\n- `qa.json`" in (tmp_path / "README.md").read_text()


def test_shards_that_name_their_splits_keep_them(tmp_path):
    splits = [f"{split}_{use}" for split in ("test", "train") for use in ("gen", "sft")]
    draft(tmp_path, {f"data/{split}-00000-of-00001.parquet": parquet({"text": [split, "a"]}) for split in splits})
    assert {name: sorted(own) for name, own in configs(tmp_path).items()} == {"default": splits}


def test_a_tasks_folder_gives_its_whole_name(tmp_path):
    tasks = ["harmless-base", "helpful-base"]
    draft(tmp_path, {f"{task}/{split}.jsonl": sums(1, 2) for task in tasks for split in ("train", "test")})
    assert list(configs(tmp_path)) == ["default", *tasks]


def test_a_submission_for_the_test_rows_is_test(tmp_path):
    files = {"train.csv": "RowId,age,y\n1,5,0\n2,6,1\n", "test.csv": "RowId,age,y\n3,5,\n4,6,\n"}
    draft(tmp_path, files | {"baseline.csv": "RowId,guess\n3,0\n4,0\n", "sample_submission.csv": "n,p\n7,0\n8,0\n"})
    assert configs(tmp_path)["baseline"] == configs(tmp_path)["sample_submission"] == ["test"]


def test_row_numbers_and_spelt_out_languages_raise_no_doubt(tmp_path):
    source = draft(
        tmp_path, {f"{name}.csv": ",text\n0,a\n1,b\n" for name in ("english", "javanese", "balinese", "ngaju")}
    )
    assert source["tables"]["Bench"]["tasks"] == "language"
    assert "Not understood" not in source["said"].summary
