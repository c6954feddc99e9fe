"""What public datasets showed of `init`, each on a small synthetic folder of the same layout."""

import uuid

import recording_files as made
import yaml
from helpers import codes, loaded, rebuild, write
from recording_files import noise

from forcebody_meta import init


def drafted(folder, files):
    init(write(folder, files), name="x", description="y", creators=["z"], license="mit")
    report = rebuild(folder)
    assert report.ok
    return yaml.safe_load((folder / "dataset.yaml").read_text()), report


def test_trial_tables_above_a_megabyte(tmp_path):
    document, _ = drafted(tmp_path, {f"t{n}.txt": made.trial(70_000) for n in range(2)})
    assert [entry["format"] for entry in document["arrays"].values()] == ["table"]


def test_a_last_number_is_no_kind_of_file(tmp_path):
    files = {f"set-1_{move}_{take:03d}.bvh": made.bvh() for move in ("bow", "run", "kick") for take in (1, 2)}
    assert len(drafted(tmp_path, files)[0]["arrays"]) == 1


def test_variables_that_are_named_after_their_file(tmp_path):
    document, report = drafted(tmp_path, {f"{n}.mat": made.mat(**{f"X{n}_time": noise(4)}) for n in range(100, 105)})
    assert ["fields" in entry for entry in document["arrays"].values()] == [False]
    assert "odd-file" not in codes(report)


def test_degrees_and_radians_make_two_sets(tmp_path):
    columns = ["hip_flexion_r", "knee_angle_r"]
    files = {f"{degrees}{n}.sto": made.mot(columns, degrees) for degrees in ("yes", "no") for n in range(2)}
    document, report = drafted(tmp_path, files)
    assert (len(document["arrays"]), "mixed-units" in codes(report)) == (2, False)


def test_a_uuid_is_one_part(tmp_path):
    files = {f"{label}/{uuid.uuid5(uuid.NAMESPACE_OID, label + n)}.png": made.image() for label in "xy" for n in "12"}
    (table,) = drafted(tmp_path, files)[0]["tables"].values()
    assert table["derive"]["files"] == {"path": "{label}/{name}.png"}


def test_files_that_pair_up_share_a_row(tmp_path):
    files = {f"images/{name}.png": made.image() for name in ("ant", "bee", "cow")}
    files |= {
        f"depths/{name}.png": made.image(mode="L", size=(n + 1, 4)) for n, name in enumerate(("ant", "bee", "cow"))
    }
    (name,) = drafted(tmp_path, files)[0]["tables"]
    records = loaded(tmp_path, name, fields=["id", "images.image", "depths.image"])
    assert [(r["id"], r["images.image"].ndim, r["depths.image"].shape) for r in records][2] == ("cow", 3, (4, 3))


def test_a_few_pictures_of_another_format_stay_with_their_class(tmp_path):
    files = {f"{label}/{n}.jpg": made.image("JPEG", seed=n) for label in ("ant", "bee") for n in range(4)}
    (name,) = drafted(tmp_path, files | {"bee/odd.png": made.image()})[0]["tables"]
    assert [record["label"] for record in loaded(tmp_path, name)] == ["ant"] * 4 + ["bee"] * 5


def test_an_optional_piece_of_a_name_makes_no_other_table(tmp_path):
    names = [f"sub-{n}/sub-{n}_task-{task}{run}_events.tsv" for n in "12" for task in "ab" for run in ("", "_run-1")]
    (name,) = drafted(tmp_path, dict.fromkeys(names, "onset\tkind\n1\tgo\n"))[0]["tables"]
    assert len(loaded(tmp_path, name)) == 8


def test_results_with_equal_columns_are_told_apart_by_what_they_measure(tmp_path):
    files = {f"walk{n}_{quantity}.sto": made.mot() for quantity in ("force", "power") for n in range(3)}
    assert len(drafted(tmp_path, files)[0]["arrays"]) == 2


def test_files_without_a_pattern_are_named_by_the_words_that_they_share(tmp_path):
    files = dict.fromkeys(["out/a/walk_angles.sto", "out/run_angles.sto", "out/b/jump_1_angles.sto"], made.mot())
    assert list(drafted(tmp_path, files)[0]["arrays"]) == ["angles"]
