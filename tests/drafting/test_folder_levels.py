"""Which folder is the class, and files that belong together across folders. All data is synthetic."""

import pytest
from audit_helpers import sentences
from detection_helpers import draft, photo, voc
from helpers import codes, loaded, write
from layout_helpers import in_datasets

import forcebody_meta
from forcebody_meta.data.infer.uneven_patterns import propose_any


def paths_in(outer, inner):
    return [f"{a}/{b}/{name}{n}{m}" for n, a in enumerate(outer) for m, b in enumerate(inner) for name in ("x", "yy")]


@pytest.mark.parametrize(
    "paths, folders",
    [
        (paths_in(["blast", "spot"], ["orig", "Rotated"]), "{label}/{folder}/"),
        (paths_in(["Original Data", "Augmented Data"], ["cat", "dog"]), "{folder}/{label}/"),
        (paths_in(["cat images", "dog images"], ["raw", "cropped"]), "{label}/{folder}/"),
        (paths_in(["day", "night"], ["cat", "dog"]), "{folder}/{folder_2}/"),
        (paths_in(["run"], ["11", "12"]) + paths_in(["walk"], ["13", "14"]), "{label}/{folder:d}/"),
        (paths_in(["Dataset"], "012") + ["Examples/a", "Examples/b"], "{folder}/[{label}/]?"),
    ],
)
def test_at_most_one_level_is_the_class(paths, folders):
    assert propose_any([f"{path}.jpg" for path in paths], {}, True).text.startswith(folders)


@pytest.mark.parametrize("ending", ["jpg", "txt"])
def test_init_says_that_it_cannot_tell_the_class(tmp_path, ending):
    paths = paths_in(["day", "night"], ["cat", "dog"])
    contents = map(photo, range(8)) if ending == "jpg" else sentences(8, 40)
    source = draft(tmp_path, {f"{path}.{ending}": content for path, content in zip(paths, contents, strict=True)})
    assert "Not understood: which level of folders, if any, is the class" in source["said"].summary
    assert "label" not in in_datasets(tmp_path)["train"][0]


def test_an_audit_of_boxes_in_two_levels_goes_by_the_class_and_cites_real_files(tmp_path):
    paths = paths_in(["blast", "spot"], ["orig", "rotated"]) + paths_in(["Blight"], ["Orig", "Rotated"])
    files = {f"{path}{n}.jpg": photo({2: 0, 5: 1}.get(n, n)) for n, path in enumerate(paths)}
    files |= {f"{path}{n}.xml": voc([("leaf", 1, 1, 5, 5)]) for n, path in enumerate(paths) if n}
    findings = forcebody_meta.check(write(tmp_path, files)).findings
    warnings = {finding.code: finding.file for finding in findings if finding.severity != "note"}
    assert warnings == {"duplicate-content": f"{paths[2]}2.jpg", "label-conflict": f"{paths[5]}5.jpg"}
    assert "bad-box" in {finding.code for finding in findings}
    assert {finding.file for finding in findings} <= set(files)


def test_a_renamed_split_is_no_mismatch(tmp_path):
    rows = {f"{split}_data/{kind}.csv": "a,b\n1,x\n2,y\n" for split in ("train", "test") for kind in ("p", "q")}
    splits = "{by: split, rename: {train_data: train, test_data: test}}"
    source = "tables: {t: {path: '{split}/{kind}.csv', splits: " + splits + "}}"
    about = "dataset: {name: Bench, description: Synthetic., license: mit, creators: [Example Lab]}"
    write(tmp_path, rows | {"dataset.yaml": f"format: 2\n{about}\n{source}\n"})
    forcebody_meta.build(tmp_path / "dataset.yaml")
    assert set(in_datasets(tmp_path)) == {"train", "test"}
    assert "datasets-mismatch" not in codes(forcebody_meta.check(tmp_path))


@pytest.mark.parametrize("words", [["_temp", "_test"], [""]])
def test_boxes_in_a_folder_of_their_own_and_a_list_for_trainval(tmp_path, words):
    groups = {f"{group}00{n}{n}": group for group in ("41", "77") for n in range(4)}
    files = {f"d/g{g}/{g}/{id}{word}.jpg": photo(int(id) + len(word)) for id, g in groups.items() for word in words}
    files |= {f"d/g{g}/{g}_not/{id}.txt": f"1 2 8 9 {id[-1]}\n3 4 7 8 1\n" for id, g in groups.items()}
    lines = [f"g{g}/{g}/{id}.jpg g{g}/{g}_not/{id}.txt\n" for id, g in groups.items()]
    source = draft(tmp_path, files | {"d/trainval.txt": "".join(lines[:5]), "d/test.txt": "".join(lines[5:])})
    (table,) = source["tables"].values()
    assert table["splits"] == {"lists": {"test": "d/test.txt", "train": "d/trainval.txt"}}
    assert [row["text"][:9] for row in loaded(tmp_path, "Bench", split="test")] == [f"1 2 8 9 {n}" for n in (1, 2, 3)]


@pytest.mark.parametrize(
    "names, last",
    [
        (
            "Ash_Rain Ash_Snow Birch_Old_Mill Birch_Dawn Elm_Dusk Elm_Fog",
            {"group": "Elm", "name": "Fog", "id": "Elm_Fog"},
        ),
        ("a_mill a_dawn a_dusk the_fog the_rain the_snow", {"id": "the_snow"}),
    ],
)
def test_a_part_that_names_of_documents_share_is_a_column(tmp_path, names, last):
    draft(tmp_path, {f"books/{name}.txt": text for name, text in zip(names.split(), sentences(6, 40), strict=True)})
    row = in_datasets(tmp_path)["train"][-1]
    assert {name: value for name, value in row.items() if name != "text"} == last


def test_illustrations_are_no_class_and_no_rows_of_the_default_config(tmp_path):
    files = {f"Dataset/{n % 3}/IMG_{n}.jpg": photo(n) for n in range(9)}
    draft(tmp_path, files | {f"Examples/example_{n}.jpg": photo(n + 10) for n in range(3)})
    assert [row["label"] for row in in_datasets(tmp_path, "default")["train"]] == sorted([0, 1, 2] * 3)
