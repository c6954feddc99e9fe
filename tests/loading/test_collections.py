"""GroundLink's layout, collections and the examples, on synthetic data."""

import shutil

import numpy as np
import predict_forces
import pytest
import shared_latent
import synthetic
from helpers import ROOT, codes, edit, loaded, make, npz, said, write

from forcebody_meta import CannotRun, ReleaseWarning, build, check, load, load_collection

FIELDS = ["trial", "poses", "GRF", "CoP"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return synthetic.write_collection(tmp_path_factory.mktemp("pool")).parent


@pytest.fixture
def pool(built, tmp_path):
    return shutil.copytree(built, tmp_path / "pool")


def test_groundlink_builds_and_checks(pool):
    report = check(pool / "groundlink")
    assert codes(report) == {"missing-partner", "missing-property"} and "s003_20220705_hopping_1" in said(
        report, "missing-partner"
    )
    assert {r["movement"] for r in loaded(pool / "groundlink", "trials")} == {"hopping", "walk_00", "ballet_high_leg"}
    assert "12 trials of 3 movements by 4 participants" in (pool / "groundlink/README.md").read_text()


def test_groundlink_loads_and_reports_its_odd_pairs(built):
    with pytest.raises(CannotRun, match="allow_pickle"):
        loaded(built / "groundlink", "trials", fields=FIELDS)
    dataset = load(built / "groundlink", allow_pickle=True)
    with pytest.warns(ReleaseWarning) as caught:
        records = {record["trial"]: record for record in dataset.records("trials", fields=FIELDS)}
    noticed = {w.message.args[0].code: w.message.args[0].file for w in caught}
    assert (
        "s002_20220705_hopping" in noticed["unequal-length"] and "s003_20220705_hopping" in noticed["missing-partner"]
    )
    assert records["s003_20220705_hopping_1"]["poses"] is None and records["s007_20220705_walk_00_1"]["CoP"].shape == (
        300,
        2,
        3,
    )
    [trimmed] = dataset.records("trials", fields=FIELDS, where={"trial": "s002_20220705_hopping_1"}, trim=True)
    assert len(trimmed["poses"]) == len(trimmed["GRF"]) == 297


def test_an_export_needs_no_unpickling(built, tmp_path, cli):
    words = ["export", built / "groundlink", "-o", tmp_path / "out", "--fields", "poses,GRF,CoP"]
    assert "--allow-pickle" in cli(*words).text
    result = cli(*words, "--allow-pickle")
    assert (
        result.status == 0
        and "unequal-length" in result.out
        and "missing-partner" in result.out
        and check(tmp_path / "out").ok
    )
    original = np.load(built / "groundlink/Force/s007/s007_20220705_hopping_1.npy", allow_pickle=True).item()
    [record] = loaded(tmp_path / "out", "trials", where={"trial": "s007_20220705_hopping_1"})
    assert np.array_equal(record["GRF"], original["GRF"]) and record["GRF"].dtype == np.float32


def test_the_table_of_offers(built, cli):
    table = cli("collection", built / "collection.yaml").out
    assert "| grf | muscles | force | [T,2,3] | kN | 100 Hz |" in table and "| semg | muscles |" in table
    assert "rate (accepted): 50 Hz in gait; 250 Hz in groundlink; 100 Hz in muscles" in table


def test_one_stream_with_shared_names_units_and_provenance(built):
    records = load_collection(built / "collection.yaml", allow_pickle=True).records(
        representations=["grf", "joint_angles", "semg"]
    )
    assert len(records) == len(list(records)) == 24 + 12 + 8
    assert records[0]["semg"] is None and records[0]["present"] == {"grf": True, "joint_angles": True, "semg": False}
    last = records[-1]
    original = np.load(built / "muscles" / last["provenance"]["key"]["path"])
    np.testing.assert_allclose(last["grf"], original["force"] * 1000, rtol=1e-6)
    np.testing.assert_allclose(last["joint_angles"], np.radians(original["angles"]), rtol=1e-6)
    assert last["provenance"]["fields"]["grf"] == {
        "field": "force",
        "unit": "N",
        "frame": "",
        "skeleton": "",
        "rate": 100,
    }
    assert records[24]["provenance"]["fields"]["grf"]["unit"] == ""


@pytest.mark.parametrize(
    "accepted, refused",
    [("rate, unit", "frame: grf: lab in gait"), ("frame, unit", "rate: 50 Hz"), ("frame, rate", "unit: grf")],
)
def test_differences_are_never_merged_in_silence(pool, accepted, refused):
    edit(pool / "collection.yaml", "frame, rate, unit", accepted)
    collection = load_collection(pool / "collection.yaml")
    with pytest.raises(CannotRun, match=refused):
        collection.records()
    assert len(collection.records(representations=["semg"])) == 8


def test_the_vocabulary_is_data(pool):
    edit(pool / "collection.yaml", "groundlink: groundlink", "groundlink: {release: groundlink, fields: {root: trans}}")
    with pytest.raises(CannotRun, match="`root` is no known representation"):
        load_collection(pool / "collection.yaml")
    edit(pool / "collection.yaml", "units:", "representations: {root: Where the pelvis is.}\nunits:")
    assert load_collection(pool / "collection.yaml").records(representations=["root"])[0]["root"].shape == (300, 3)


def test_the_force_example_learns(built):
    losses = predict_forces.train(built / "groundlink")
    assert losses[-1] < losses[0] / 2


def test_the_latent_example_learns(built):
    losses = shared_latent.train(built / "collection.yaml")
    assert losses[-1] < losses[0] / 2


def test_a_collection_with_forcebody(pool, standin):
    forcebody = standin("--trials", "60")
    assert build(ROOT / "metadata/forcebody.yaml", forcebody).ok
    edit(pool / "collection.yaml", "gait: gait", f"forcebody: {forcebody}")
    with pytest.raises(CannotRun, match="skeleton: smpl: skel in forcebody; smplx in groundlink"):
        load_collection(pool / "collection.yaml").records()
    edit(pool / "collection.yaml", "accept: [", "accept: [skeleton, shape, ")
    losses = shared_latent.train(pool / "collection.yaml", epochs=2)
    assert losses[-1] < losses[0]


def test_of_two_fields_with_one_tag_the_first_is_used_unless_one_is_chosen(tmp_path):
    body = "arrays: {x: {glob: '*.npz', fields: {raw: {representation: grf}, smooth: {representation: grf}}}}\n"
    assert make(tmp_path / "a", body, {"1.npz": npz(raw=[1.0, 3.0], smooth=[2.0, 2.0])}).ok
    file = write(tmp_path, {"collection.yaml": "format: 1\nreleases: {a: a}\n"}) / "collection.yaml"
    record = load_collection(file).records()[0]
    assert record["grf"].tolist() == [1.0, 3.0] and record["provenance"]["fields"]["grf"]["field"] == "raw"
    edit(file, "{a: a}", "{a: {release: a, fields: {grf: smooth}}}")
    assert load_collection(file).records()[0]["grf"].tolist() == [2.0, 2.0]
