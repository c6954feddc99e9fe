"""The layouts of text: a folder for each item, files that share ids, aligned lines and documents. All synthetic."""

import gzip

import numpy as np
import pytest
from helpers import codes, loaded, npy, rebuild, said, stock, write
from layout_helpers import draft, in_datasets
from PIL import Image

import forcebody_meta

SENTENCE = "This is what {} says in plain words.\n"


def exercises(*names):
    files = {"python/exercises/two-fer/helper.py": "# of one exercise\n", "python/exercises/bob/.env": "KEY=1\n"}
    for name in names:
        module, place = name.replace("-", "_"), f"python/exercises/{name}"
        files |= {
            f"{place}/.docs/instructions.md": SENTENCE.format(name),
            f"{place}/.meta/example.py": f"def {module}(): return 1\n",
            f"{place}/{module}.py": f"def {module}(): pass\n",
            f"{place}/{module}_test.py": f"assert {module}()\n",
        }
    return files


EXERCISES = exercises("two-fer", "bob", "word-count", "leap")


def test_an_exercise_is_a_record_with_a_field_for_each_role(tmp_path):
    source = draft(tmp_path, EXERCISES)
    assert "Layout `items`: a folder for each of 4 items, with the hidden folders" in source["said"].summary
    assert "Files described: 16 of 17" in source["said"].summary
    (record,) = loaded(tmp_path, "Bench", where={"exercise": "two-fer"})
    assert record == {
        "exercise": "two-fer",
        "instructions": SENTENCE.format("two-fer"),
        "example": "def two_fer(): return 1\n",
        "code": "def two_fer(): pass\n",
        "test": "assert two_fer()\n",
        "other_files": ["python/exercises/two-fer/helper.py"],
    }
    assert record in in_datasets(tmp_path)["train"]
    assert len(list(stock(tmp_path, "Bench"))) == 4
    assert not codes(forcebody_meta.check(tmp_path), "error")


def test_the_same_exercises_in_another_language_are_a_table_that_refers_to_none(tmp_path):
    in_go = {path.replace("python", "go").replace(".py", ".go"): text for path, text in EXERCISES.items()}
    source = draft(tmp_path, EXERCISES | in_go | exercises("zipper"))
    assert set(source["tables"]) == {"python", "go"} and "references" not in str(source)
    assert codes(source["said"], "warning") == set()


def test_only_the_usual_hidden_folders_of_an_exercise_are_published(tmp_path):
    draft(tmp_path, EXERCISES | {"python/exercises/bob/.meta/.token": "x", "python/exercises/bob/.private/a.md": "x"})
    published = (tmp_path / "MD5SUMS.txt").read_text()
    assert "bob/.docs/instructions.md" in published
    assert [name for name in (".env", ".token", ".private") if name in published] == []


def test_a_new_item_needs_no_edit_and_no_longer_draft(tmp_path):
    few = draft(tmp_path / "few", EXERCISES)
    many = draft(tmp_path / "many", exercises("two-fer", "bob", *(f"kata-{letter}" for letter in "abcdefghijklmnop")))
    assert few["tables"] == many["tables"]
    assert rebuild(write(tmp_path / "few", exercises("zipper"))).ok
    assert len(loaded(tmp_path / "few", "Bench")) == 5


def test_numbered_problems_keep_their_splits_and_pictures(tmp_path):
    for split, number in [("train", 1), ("train", 2), ("train", 3), ("test", 1), ("test", 2), ("test", 3)]:
        place = f"{split}/{number:04}"
        write(tmp_path, {f"{place}/question.txt": SENTENCE.format(place), f"{place}/solution.py": f"print('{place}')"})
        Image.new("L", (4, 3), number).save(tmp_path / place / "figure.png")
    draft(tmp_path, {})
    last = loaded(tmp_path, "Bench", split="test", fields=["item", "question", "image"])[-1]
    assert (last["item"], last["question"], last["image"].max()) == ("0003", SENTENCE.format("test/0003"), 3)


@pytest.mark.parametrize(
    "names",
    [
        [f"s{n}/{own}" for n in range(4) for own in ("imu.csv", "force.csv", "notes.txt")],
        [f"{label}/{n}.txt" for label in ("sport", "tech", "law") for n in range(4)],
        [f"s{n}/{own}" for n in range(7) for own in ("imu.csv", "force.csv", "notes.txt")],
        [f"src/{package}/{own}" for package in "abc" for own in ("__init__.py", "README.md")],
    ],
    ids=["subjects", "classes", "many subjects", "packages"],
)
def test_other_folders_of_folders_are_no_items(tmp_path, names):
    files = {name: "a,b\n1,2\n" if name.endswith(".csv") else SENTENCE.format(name) for name in names}
    summary = forcebody_meta.init(write(tmp_path, files)).summary
    assert "`items`" not in summary and ("`texts`" in summary) == ("sport/0.txt" in names)


def test_a_problem_keeps_its_numbered_test_cases_as_further_files(tmp_path):
    own = ("statement.md", "solution.cpp", *(f"tests/{n}.{end}" for n in range(4) for end in ("in", "out")))
    source = draft(tmp_path, {f"p{n}/{name}": SENTENCE.format(n) for n in range(4) for name in own})
    assert codes(source["said"], "warning") == set()
    first = loaded(tmp_path, "Bench")[0]
    assert (first["item"], first["statement"], len(first["other_files"])) == ("p0", SENTENCE.format(0), 8)


IDS = [f"{number:06}" for number in range(6)]
MOTIONS = {
    **{f"{kind}/{id}.npy": npy(np.full((4, 3), int(id))) for id in IDS for kind in ("joints", "joint_vecs")},
    **{f"texts/{id}.txt": f"a person waves, {id} times.#a/DET person/NOUN#0.0#0.0\n" for id in IDS},
    **{"train.txt": "\n".join(IDS[:3]), "val.txt": IDS[3], "test.txt": "\n".join(IDS[4:])},
    **{"train_val.txt": "\n".join(IDS[:4]), "Mean.npy": npy(np.zeros(3))},
}


def test_arrays_and_captions_are_one_record_for_each_id_with_the_listed_splits(tmp_path):
    source = draft(tmp_path, MOTIONS)
    assert codes(source["said"], "warning") == set()
    last = loaded(tmp_path, "Bench", split="test", fields=["id", "texts", "joints", "joint_vecs"])[-1]
    assert (last["id"], last["texts"]) == ("000005", MOTIONS["texts/000005.txt"])
    assert last["joints"].max() == last["joint_vecs"].max() == 5
    sizes = {split: len(rows) for split, rows in in_datasets(tmp_path).items()}
    assert sizes == {"train": 3, "validation": 1, "test": 2}
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


@pytest.mark.parametrize(
    "picture, text, column",
    [
        ("{id}.png", "{id}.txt", "text"),
        ("train/images/{id}.png", "train/captions/{id}.txt", "captions"),
        ("data/pictures/{id}.png", "prompts/{id}.txt", "prompts"),
        ("img/p{group}/{id}.png", "txt/p{group}/{id}.txt", "txt"),
        ("all/{id}.png", "all/{id}_caption.txt", "caption"),
    ],
)
def test_captions_are_found_beside_or_apart_and_one_may_be_missing(tmp_path, picture, text, column):
    for number in range(6):
        path = tmp_path / picture.format(id=f"n{number}", group=number % 2)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 3), number).save(path)
    files = {text.format(id=f"n{n}", group=n % 2): SENTENCE.format(n) for n in range(5)}
    draft(tmp_path, files | {"LICENSE.txt": SENTENCE})
    found = {int(row["image"].max()): row[column] for row in loaded(tmp_path, "Bench", fields=["image", column])}
    assert found == {n: SENTENCE.format(n) for n in range(5)} | {5: None}


def test_a_manifest_goes_before_shared_ids(tmp_path):
    manifest = "motion,action\n" + "".join(f"joints/{id}.npy,wave\n" for id in IDS)
    source = draft(tmp_path, {k: v for k, v in MOTIONS.items() if "/" in k} | {"clips.csv": manifest})
    assert "`parallel`" not in source["said"].summary and source["arrays"]["joints"]["row"] == "clips.motion"


def test_lists_that_name_absent_ids_are_not_passed_over_in_silence(tmp_path):
    summary = draft(tmp_path, MOTIONS | {"test.txt": "000004\n999999\n"})["said"].summary
    assert "their lines were not matched to rows: test.txt" in summary


def lines(language, split, count=4):
    return "".join(f"{language} line {number} of {split}\n" for number in range(count))


@pytest.mark.parametrize(
    "name",
    ["{split}.{role}", "{split}.de-en.{role}.txt", "{role}-{split}.txt", "{split}.{role}.gz", "{split}/{role}.{split}"],
)
def test_aligned_lines_are_rows(tmp_path, name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    pairs = [(split, role) for split in ("train", "dev") for role in ("de", "en")]
    source = draft(tmp_path, {name.format(split=s, role=r): pack(lines(r, s).encode()) for s, r in pairs})
    (table,) = source["tables"]
    assert loaded(tmp_path, table, split="dev")[3] == {
        "split": "dev",
        "de": "de line 3 of dev",
        "en": "en line 3 of dev",
    }


def test_portuguese_is_not_taken_for_a_torch_file(tmp_path):
    source = draft(tmp_path, {f"train.{role}": lines(role, "train") for role in ("en", "pt")})
    assert loaded(tmp_path, "Bench")[0]["pt"] == "pt line 0 of train" and "arrays" not in source
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_a_split_may_end_a_folders_name(tmp_path):
    draft(tmp_path, {f"news-{path.removesuffix('.txt')}": text for path, text in REVIEWS.items()})
    assert [row["label"] for row in loaded(tmp_path, "Bench", split="test")] == ["neg"] * 3 + ["pos"] * 3


def test_a_carriage_return_within_a_line_keeps_the_files_in_step(tmp_path):
    draft(tmp_path, {"train.de": "eins\rzwei\r\n\r\ndrei\r\n", "train.en": "one two\nblank\nthree"})
    assert [row["de"] for row in loaded(tmp_path, "Bench")] == ["eins\rzwei", "", "drei"]


def test_folders_of_utterances_slots_and_labels_give_a_config_for_each_subset(tmp_path):
    places = [f"data/{subset}/{split}" for subset in ("flights", "music") for split in ("train", "test")]
    files = {f"{place}/{role}": lines(role, place) for place in places for role in ("seq.in", "seq.out")}
    draft(tmp_path, files | {f"{place}/label": "0\n1\n1\n0\n" for place in places})
    row = in_datasets(tmp_path, "music")["test"][1]
    assert (row["seq_in"], row["label"]) == ("seq.in line 1 of data/music/test", 1)
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_files_out_of_step_set_the_layout_aside_and_say_why(tmp_path):
    write(tmp_path, {"train.de": lines("de", "train", 5), "train.en": lines("en", "train", 4)})
    report = forcebody_meta.init(tmp_path)
    assert "`aligned`, but cannot be read so: It has 4 lines, and train.de has 5" in said(report, "layout-not-used")
    assert "Layout" not in report.summary
    insisted = forcebody_meta.init(tmp_path, layout="aligned", force=True)
    assert "layout-not-used" not in codes(insisted) and "unreadable-table" in codes(rebuild(tmp_path), "error")


REVIEWS = {
    f"{split}/{label}/{n}.txt": SENTENCE.format(f"{split} {label} {n}") + "It has two lines."
    for split in ("train", "test")
    for label in ("pos", "neg")
    for n in range(3)
}


def test_a_document_is_a_record_with_its_class_and_split(tmp_path):
    draft(tmp_path, REVIEWS | {"test/neg/0.txt": "Caf\xe9 is what an old editor wrote.".encode("cp1252")})
    rows = in_datasets(tmp_path, "default")["test"]
    assert [(row["label"], row["id"]) for row in rows] == [(c, n) for c in ("neg", "pos") for n in "012"]
    assert (rows[0]["text"][:4], rows[-1]["text"]) == ("Café", REVIEWS["test/pos/2.txt"])


@pytest.mark.parametrize("start", ["sampled_", ""])
def test_folders_of_splits_beside_another_folder_are_no_classes(tmp_path, start):
    sizes = {f"{start}train": 7, f"{start}test": 3, "all_files": 12}
    text = "This is a sentence of plain prose, and it is number {} of the folder."
    files = {f"{top}/{size}_{n}.txt": text.format(n + 100 * size) for top, size in sizes.items() for n in range(size)}
    tables = draft(tmp_path, files)["tables"]
    assert not any("label" in table["columns"] for table in tables.values()) and "all_files" in tables
    assert {split: len(rows) for split, rows in in_datasets(tmp_path).items()} == {"train": 7, "test": 3}


def test_a_file_of_lines_for_each_language_and_split_is_no_document(tmp_path):
    pairs = [(language, split) for language in ("de", "en", "fr") for split in ("train", "test")]
    draft(tmp_path, {f"{language}_{split}.txt": SENTENCE * (2 + n) for n, (language, split) in enumerate(pairs)})
    assert len(in_datasets(tmp_path, "en")["test"]) == 5


def test_a_lone_corpus_has_a_record_on_each_line_and_a_note_beside_a_table_has_none(tmp_path):
    assert list(draft(tmp_path / "a", {"plays.txt": SENTENCE * 3})["tables"]) == ["plays"]
    assert len(loaded(tmp_path / "a", "plays")) == 3
    assert list(draft(tmp_path / "b", {"notes.txt": SENTENCE * 3, "t.csv": "a,b\n1,2\n"})["tables"]) == ["t"]


@pytest.mark.parametrize(
    "files",
    [EXERCISES, MOTIONS, REVIEWS, {f"{s}.{r}": lines(r, s) for s in ("train", "test") for r in ("de", "en")}],
    ids=["items", "parallel", "texts", "aligned"],
)
def test_a_sample_and_an_export_have_whole_records_and_no_others_text(tmp_path, files):
    draft(tmp_path / "whole", files)
    whole = loaded(tmp_path / "whole", "Bench")
    assert forcebody_meta.sample(tmp_path / "whole/dataset.yaml", tmp_path / "sample", rows=3).ok
    drawn = loaded(tmp_path / "sample", "Bench")
    assert len(drawn) == 3 and all(row in whole for row in drawn)
    listed = {path for row in drawn for path in row.get("other_files", ())}
    assert {p for p in files if "/" in p and not p.endswith(".npy") and (tmp_path / "sample" / p).exists()} == listed
    assert forcebody_meta.export(tmp_path / "whole", tmp_path / "export").ok
    assert len(loaded(tmp_path / "export", "Bench")) == len(whole)
