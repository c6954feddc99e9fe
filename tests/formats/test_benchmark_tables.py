"""Tables and folders in the forms that benchmarks have. All data is synthetic."""

import io
import json
import wave

import pandas as pd
import pytest
import yaml
from helpers import codes, croissant, loaded, make, said, stock, write
from PIL import Image

import forcebody_meta
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table

TEXTS = "".join(f"this made-up remark is {'very ' * n}long\t{('good', 'bad')[n % 2]}\n" for n in range(12))
CHOICES = "".join(
    f"次の文のうち正しいものはどれでしょうか{'あ' * n}?,"
    f"it is {'o' * n}ne,it is n{'o' * n}t,{n} of them all,n{'o' * n}ne of these,{'ABCD'[n % 4]}\n"
    for n in range(12)
)


def table_of(files):
    return read_table(lambda path: io.BytesIO(files[path].encode()), list(files), Reading())


def built(folder, files):
    draft = forcebody_meta.init(write(folder, files) or folder, license="mit", creators=["Lab"], description="Made up.")
    source = folder / "dataset.yaml"
    source.write_text(source.read_text().replace("  hub:\n", "  url: https://example.org/tiny\n"))
    report = forcebody_meta.build(source)
    assert report.ok, [str(finding) for finding in report.findings]
    return draft


def picture(number, format="JPEG"):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), (number * 9, 0, 0)).save(buffer, format)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "name, content",
    [
        ("t.tsv", TEXTS),
        ("t.tsv", TEXTS.replace("bad", "good")),
        ("t.csv", CHOICES),
        ("t.csv", "この条件を満たす群はいくつあるでしょうか、答えなさい?,0,1,2,3,D\n" + CHOICES),
        ("t.csv", "Which of these is a colour?,red,dog,up,so,D\n" + "".join(CHOICES.splitlines(True)[:3])),
        ("t.csv", "low,big\n" + "high,big\nlow,small\n" * 6),
    ],
    ids=range(6),
)
def test_a_text_with_its_class_is_evidently_no_header(name, content):
    table = table_of({name: content})
    assert table.rows == content.count("\n") and {finding.severity for finding in table.findings} == {"note"}


@pytest.mark.parametrize("header", ["text\tlabel", "text\tgood", "What do you think of it?\tYour mood"])
def test_a_header_above_texts_stays_one(header):
    table = table_of({"t.tsv": f"{header}\n{TEXTS}"})
    assert list(table.names) == header.split("\t") and not table.findings


@pytest.mark.parametrize(
    "content", ["lovely\tgood\n" + TEXTS, "lovely\t1\n" + TEXTS.replace("good", "1").replace("bad", "0")]
)
def test_a_short_first_text_is_a_question_unless_another_file_settles_it(content):
    assert codes(table_of({"a.tsv": content})) == {"table-question"}
    both = table_of({"a.tsv": content, "b.tsv": TEXTS})
    assert both.rows == 25 and not codes(both)


def test_files_that_disagree_on_a_header_lose_no_row(tmp_path):
    files = {"a.csv": "id,x,cat\nu1,p,cat\nu2,q,dog\n", "b.csv": "u3,r,cat\nu4,s,dog\n"}
    assert "header_row: 0" in said(make(tmp_path, "tables: {t: {path: '*.csv'}}", files), "unreadable-table")


@pytest.mark.parametrize("row", [lambda text, label: [text, label], lambda text, label: {"text": text, "label": label}])
def test_lists_under_the_names_of_splits_are_one_table(tmp_path, row):
    sizes = {"oos_val": 2, "train": 4, "test": 3}
    lists = {split: [row(f"{split} remark {n}", "ab"[n % 2]) for n in range(size)] for split, size in sizes.items()}
    draft = built(tmp_path, {"t.json": json.dumps(lists | {"version": 1})})
    assert {split: len(loaded(tmp_path, split=split)) for split in sizes} == sizes
    assert len(list(stock(tmp_path, "t"))) == 9 and "`version`" in said(draft, "part-left-out")


def test_the_parts_of_a_split_are_no_splits():
    lists = {f"{part}_{split}": [[1, 2], [3, 4]] for part in "xy" for split in ("train", "test")}
    assert table_of({"t.json": json.dumps(lists)}).rows == 1


def test_a_records_own_split_is_kept():
    table = table_of({"t.json": json.dumps({"train": [{"split": "easy"}], "test": [{"split": "hard"}]})})
    assert list(table.tuples(["split", "own_split"])) == [("train", "easy"), ("test", "hard")]


@pytest.mark.parametrize("header", ["a,b,a,a", "a,a,a.1,b", "a,a.1,a,a.1"])
def test_repeated_names_are_numbered_as_pandas_does(header):
    content = f"{header}\n1,2,3,4\n"
    assert list(table_of({"t.csv": content}).names) == list(pd.read_csv(io.StringIO(content)))


def test_a_repeated_name_loses_no_column(tmp_path):
    draft = built(tmp_path, {"t.csv": "id,score,n,score,n\nu1,1,2,3,4\nu2,5,6,7,8\n"})
    assert "`score.1`, `n.1`" in said(draft, "duplicate-header")
    assert loaded(tmp_path)[0] == {"id": "u1", "score": 1, "n": 2, "score.1": 3, "n.1": 4}
    assert list(list(stock(tmp_path, "t"))[0].values()) == ["u1", 1, 2, 3, 4]
    assert forcebody_meta.check(tmp_path).ok


@pytest.mark.parametrize(
    "names",
    [
        ["image.jpg", "image(1).jpg", "m1 (2).jpg", "p_3.jpg", "7.jpg"],
        ["a_img.jpg", "b_img.jpg", "c.jpg"],
        ["1.jpg", "2.png", "x y.jpeg", "4.png"],
    ],
)
def test_class_folders_give_every_file_its_row_whatever_its_name(tmp_path, names):
    paths = [
        f"{split}/{label}/{name}" for split in ("Training", "Testing") for label in ("cat", "dog") for name in names
    ]
    built(tmp_path, {path: picture(n, "PNG" if path.endswith("png") else "JPEG") for n, path in enumerate(paths)})
    rows = loaded(tmp_path, "images", fields=["path", "split", "label"])
    assert {row["path"]: [row["split"], row["label"]] for row in rows} == {path: path.split("/")[:2] for path in paths}


def test_masks_among_their_images_stay_a_set_of_their_own(tmp_path):
    paths = [f"{label}/{label} ({n}){end}.png" for label in ("cat", "dog") for n in range(3) for end in ("", "_mask")]
    built(tmp_path, {path: picture(n, "PNG") for n, path in enumerate(paths)})
    assert sum(node["@type"] == "cr:FileSet" for node in croissant(tmp_path)["distribution"]) == 2


def test_stock_mlcroissant_loads_a_set_of_every_file_in_every_folder(tmp_path):
    files = {"t.csv": "a\n1\n", "cat/1.png": picture(1, "PNG"), "dog/2.png": picture(2, "PNG")}
    assert make(tmp_path, "tables: {t: {path: t.csv}}\nfiles: {pictures: {glob: '*/*'}}", files).ok
    assert len(list(stock(tmp_path, "pictures"))) == 2


def lined_up(rows):
    return "".join("".join(f" {number: .7e}" for number in row) + "\r\n" for row in rows)


def test_numbers_that_are_lined_up_with_spaces_are_a_table(tmp_path):
    rows = [[n / 4, -n / 2, 3.5] for n in (5, 1, 9, 2)]
    built(tmp_path, {"t.txt": lined_up(rows)})
    assert [list(row.values()) for row in loaded(tmp_path)] == rows == [list(r.values()) for r in stock(tmp_path, "t")]


def test_rows_of_numbers_get_the_labels_of_a_file_of_equal_length(tmp_path):
    rows, files = [[n / 4, -n / 2, 3.5] for n in range(12)], {}
    for split in ("train", "test"):
        files |= {f"{split}/X_{split}.txt": lined_up(rows), f"{split}/y_{split}.txt": "1\n2\n3\n" * 4}
    built(tmp_path / "t", files)
    records = loaded(tmp_path / "t", split="test")
    assert [list(record["x"]) for record in records] == rows and [record["y"] for record in records] == [1, 2, 3] * 4


def test_lists_of_transcripts_give_each_sound_its_text(tmp_path):
    files, texts = {}, {}
    for split, speaker in (("dev-clean", 19), ("dev-clean", 26), ("test-clean", 31)):
        own = {f"{speaker}-7-{n:04}": f'SPEAKER {speaker} SAID, "{"LA " * n}LA"' for n in range(3)}
        files[f"{split}/{speaker}/7/{speaker}-7.trans.txt"] = "".join(f"{id} {text}\n" for id, text in own.items())
        files |= {f"{split}/{speaker}/7/{id}.wav": sound(text) for id, text in own.items()}
        texts |= own
    built(tmp_path, files)
    source = yaml.safe_load((tmp_path / "dataset.yaml").read_text())
    [table], [sounds] = source["tables"], source["arrays"].values()
    assert sounds["row"] == f"{table}.id"
    assert {row["id"]: row["text"] for row in loaded(tmp_path, table, fields=["id", "text"])} == texts
    assert len(loaded(tmp_path, table, split="test-clean")) == 3


def sound(text):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(text.encode() * 2)
    return buffer.getvalue()
