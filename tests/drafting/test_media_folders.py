"""Folders of images, sounds and signals, from an unedited draft to what `datasets` gives. All synthetic."""

import re

import pytest
from detection_helpers import draft, mask, photo, voc
from helpers import codes, loaded, make, rebuild, write
from layout_helpers import in_datasets
from recording_files import audio

import forcebody_meta

SPLIT_OF = {n: "train" if n < 4 else "test" for n in range(8)}


def each(path, content):
    return {path.format(n=n, split=split, sparse=997 * n): content(n) for n, split in SPLIT_OF.items()}


def sizes(splits):
    return {split: len(rows) for split, rows in splits.items()}


def only_table(source):
    (table,) = source["tables"].values()
    return table


def test_a_folder_named_for_a_split_and_its_annotations_has_masks(tmp_path):
    files = each("{split}/f{n}.jpg", photo) | each("{split}annot/f{n}.png", mask)
    for split in ("train", "test"):
        numbers = [n for n in SPLIT_OF if SPLIT_OF[n] == split]
        files[f"{split}.txt"] = "".join(f"/mnt/{split}/f{n}.jpg /mnt/{split}annot/f{n}.png\n" for n in numbers)
    assert "Not understood" not in draft(tmp_path, files)["said"].summary
    splits = in_datasets(tmp_path)
    assert sizes(splits) == {"train": 4, "test": 4}
    assert (splits["test"][0]["image"].mode, splits["test"][0]["mask"].mode) == ("RGB", "L")


def test_a_list_with_two_paths_on_a_line_gives_the_split_of_the_pair(tmp_path):
    files = each("images/f{n}.jpg", photo) | each("masks/f{n}.png", mask)
    files["test.txt"] = "".join(f"/mnt/images/f{n}.jpg /mnt/masks/f{n}_other.png\n" for n in (1, 2))
    draft(tmp_path, files)
    assert [row["mask_path"] for row in loaded(tmp_path, "Bench", split="test")] == ["masks/f1.png", "masks/f2.png"]


def test_a_split_whose_masks_are_withheld_keeps_its_images(tmp_path):
    files = each("train/image/{n}.jpg", photo) | each("train/label/{n}.png", mask) | each("test/{n}.jpg", photo)
    draft(tmp_path, files)
    splits = in_datasets(tmp_path)
    assert sizes(splits) == {"train": 8, "test": 8} and splits["test"][0]["mask"] is None


@pytest.mark.parametrize(
    "first, second, columns",
    [
        ("{split}/low/{n}.jpg", "{split}/high/{n}.jpg", {"low", "high"}),
        ("{split}/p{n}_LR.jpg", "{split}/p{n}_HR.jpg", {"LR", "HR"}),
        ("{split}/day/f{sparse}.jpg", "{split}/night/f{sparse}.jpg", {"day", "night"}),
    ],
)
def test_versions_of_an_image_share_a_row(tmp_path, first, second, columns):
    draft(tmp_path, each(first, photo) | each(second, lambda n: photo(n + 10)))
    splits = in_datasets(tmp_path)
    assert sizes(splits) == {"train": 4, "test": 4}
    assert columns < set(splits["train"][0]) and "label" not in splits["train"][0]


@pytest.mark.parametrize(
    "first, second",
    [("cat/{n}.jpg", "dog/{n}.jpg"), ("with_mask/{n}-with-mask.jpg", "without_mask/face {n}.jpg")],
)
def test_classes_are_one_table_however_their_files_are_named(tmp_path, first, second):
    draft(tmp_path, each("{split}/" + first, photo) | each("{split}/" + second, lambda n: photo(n + 10)))
    assert sorted(row["label"] for row in in_datasets(tmp_path)["test"]) == [0] * 4 + [1] * 4


def test_an_image_has_the_text_of_its_own_csv_and_json(tmp_path):
    files = each("img/{n}.jpg", photo) | each("box/{n}.csv", lambda n: f'1,2,"A, B\n3,4,line {n}\n')
    said = draft(tmp_path, files | each("key/{n}.json", lambda n: f'{{"total": {n}}}'))["said"]
    row = in_datasets(tmp_path)["train"][2]
    assert (row["box"], row["key"], row["image"].mode) == ('1,2,"A, B\n3,4,line 2\n', '{"total": 2}', "RGB")
    assert "unreadable-table" not in codes(said)


def test_names_that_no_pattern_cuts_alike_stay_whole(tmp_path):
    reasons = {n: "hungry" if n < 6 else "tired" for n in range(9)}
    files = {
        f"{why}/a{n}-b-c{n}-d{n}-e{n}-f{n}-g{n}-h{n}-1.{n}-0{n}-{why[:2]}.wav": audio(seed=n)
        for n, why in reasons.items()
    }
    assert list(only_table(draft(tmp_path, files))["columns"]) == ["label", "name", "path"]


def test_files_that_no_split_names_get_a_config_of_their_own(tmp_path):
    body = """
tables: {t: {path: t.csv, key: path, splits: {by: part}}}
arrays: {photos: {glob: photos/*.jpg, row: t.path}, more: test/*.jpg}
"""
    rows = "".join(f"photos/{n}.jpg,{'train' if n else ''}\n" for n in SPLIT_OF)
    make(tmp_path, body, each("photos/{n}.jpg", photo) | each("test/{n}.jpg", photo) | {"t.csv": "path,part\n" + rows})
    others = in_datasets(tmp_path, "other_image_files")
    assert sizes(in_datasets(tmp_path)) == {"train": 7} and sizes(others) == {"train": 1, "test": 8}
    assert others["train"][0]["path"] == "photos/0.jpg" and others["train"][0]["image"].mode == "RGB"


def test_images_that_no_table_names_are_not_taken_from_datasets(tmp_path):
    files = each("photos/{n}.jpg", photo) | {"t.csv": "site,count\nnorth,3\nsouth,5\n"}
    make(tmp_path, "tables: {t: t.csv}\narrays: {photos: photos/*.jpg}\n", files)
    assert in_datasets(tmp_path, "t") == {"train": [{"site": "north", "count": 3}, {"site": "south", "count": 5}]}
    assert sizes(in_datasets(tmp_path)) == {"train": 8}


def test_a_draft_of_several_tables_leaves_untied_images_the_default(tmp_path):
    tables = {
        "sites.csv": "site,count\n" + "".join(f"s{n},{n}\n" for n in range(30)),
        "days.csv": "day,rain\n1,0.5\n2,0\n",
    }
    draft(tmp_path, each("photos/{n}.jpg", photo) | tables)
    rows = in_datasets(tmp_path)["train"]
    assert len(rows) == 8 and "image" in rows[0]


def test_the_draft_offers_to_exclude_a_damaged_image_with_its_labels(tmp_path):
    files = each("images/{n}.jpg", photo) | each("annots/{n}.xml", lambda n: voc([("cat", 1, 2, 10, 8)]))
    files["images/3.jpg"] = files["images/3.jpg"][:-300]
    forcebody_meta.init(write(tmp_path, files), name="Bench", description="Synthetic.", license="mit", creators=["Lab"])
    source = tmp_path / "dataset.yaml"
    source.write_text(re.sub("^# exclude:", "exclude:", source.read_text(), flags=re.M))
    assert codes(rebuild(tmp_path), "error") == set()
    assert len(loaded(tmp_path, "Bench")) == 7 and "exclude: [/annots/3.xml, /images/3.jpg]" in source.read_text()


def test_a_csv_of_paths_and_labels_lined_up_with_spaces_is_tied_to_its_images(tmp_path):
    lines = "".join(f"images/c{n}.jpg  {n / 3}   {'mono' if n % 2 else 'poly'}\n" for n in SPLIT_OF)
    draft(tmp_path, each("images/c{n}.jpg", photo) | {"labels.csv": lines})
    rows = in_datasets(tmp_path)["train"]
    assert len(rows) == 8 and (rows[3]["column_2"], rows[3]["column_3"], rows[3]["image"].mode) == (1, "mono", "RGB")


def test_signals_are_one_table_whether_or_not_their_lines_end_in_a_space(tmp_path):
    def signal(n):
        return "".join(f"{40 + n + t} {2 * t} {t * t}{' ' * (n % 3 == 0)}\n" for t in (3, 1, 4, 1, 5, 9))

    files = each("walk/take-{n}.txt", signal) | each("run/take-{n}.txt", signal) | each("sit/take-{n}.txt", signal)
    source = draft(tmp_path, files)
    (name,) = source["tables"]
    assert len(loaded(tmp_path, name)) == 24 * 6


def test_class_folders_stay_labels_where_each_image_has_a_caption(tmp_path):
    files = each("cat/c{n}.jpg", photo) | each("dog/d{n}.jpg", lambda n: photo(n + 10))
    draft(tmp_path, files | {path.replace(".jpg", ".txt"): "An animal sits here." for path in files})
    assert [row["label"] for row in in_datasets(tmp_path)["train"]] == [0] * 8 + [1] * 8


def test_captions_in_a_txt_file_with_commas_are_tied_to_their_images(tmp_path):
    lines = "".join(f"p{n}.jpg,A dog {does} on the grass .\n" for n in SPLIT_OF for does in ("runs", "sits"))
    draft(tmp_path, each("Images/p{n}.jpg", photo) | {"captions.txt": "image,caption\n" + lines})
    rows = in_datasets(tmp_path)["train"]
    assert len(rows) == 16 and (rows[1]["caption"], rows[1]["image"].mode) == ("A dog sits on the grass .", "RGB")


def test_one_name_with_test_in_it_makes_no_test_set(tmp_path):
    draft(tmp_path, each("cat/c{n}.jpg", photo) | each("dog/d{n}.jpg", photo) | {"dog/test_1.jpg": photo(9)})
    assert sizes(in_datasets(tmp_path)) == {"train": 17}


def test_init_says_where_labels_or_versions_were_not_tied(tmp_path):
    files = each("clean_{split}set/p_{n}.jpg", photo) | each("noisy_{split}set/p_{n}.jpg", photo)
    summary = forcebody_meta.init(write(tmp_path, files | {"grades.csv": "id,grade\nx,a\ny,b\n"})).summary
    assert "Not understood: whether the folders clean_testset" in summary
    assert "Not understood: how `grades` and the files of `images` belong together" in summary
