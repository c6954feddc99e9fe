"""The layout `bids`, on a synthetic study and on real ones."""

import gzip
import json
import shutil

import numpy as np
import pytest
from helpers import codes, edit, loaded, rebuild, said, stock, write
from hypothesis import given
from hypothesis import strategies as st
from layout_helpers import draft, in_datasets

import forcebody_meta as fm
from forcebody_meta.data.bids_runs import runs_of
from forcebody_meta.formats.signals.bids_names import applicable, parse_name

PHYSIO = "sub-01/eeg/sub-01_task-walk_run-1_physio.tsv.gz"
MOTION = "sub-01/motion/sub-01_task-walk_run-1_tracksys-imu_motion.tsv"
CHANNELS = "name\tcomponent\ttype\ttracked_point\tunits\nhip_x\tx\tACCEL\thip\tm/s^2\nhip_turn\tz\tGYRO\thip\trad/s\n"


def study():
    """Three participants with two runs each. The second has another rate, and one run has its own events."""
    physio = {"SamplingFrequency": 100, "StartTime": -1.5, "Columns": ["cardiac", "skin"], "skin": {"Units": "uS"}}
    files = {
        "dataset_description.json": '{"Name": "Walks", "BIDSVersion": "1.10.0"}',
        "participants.tsv": "participant_id\tage\nsub-01\t21\nsub-02\tn/a\nsub-03\t23\n",
        "task-walk_physio.json": json.dumps(physio),
        "sub-02/sub-02_physio.json": '{"SamplingFrequency": 50}',
        "task-walk_tracksys-imu_motion.json": '{"SamplingFrequency": 60}',
        "task-walk_tracksys-imu_channels.tsv": CHANNELS,
        "task-walk_events.tsv": "onset\tduration\ttrial_type\n0.5\t1\t01\n",
        "sub-01/eeg/sub-01_task-walk_run-1_events.tsv": "onset\tduration\ttrial_type\n1\tn/a\tgo\n2.5\t1\tstop\n",
    }
    for person in (1, 2, 3):
        for run in (1, 2):
            stem = f"sub-0{person}/{{}}/sub-0{person}_task-walk_run-{run}"
            files[f"{stem.format('eeg')}_physio.tsv.gz"] = gzip.compress(f"{person}\t{run}\n0.5\tn/a\n2\t3\n".encode())
            files[f"{stem.format('motion')}_tracksys-imu_motion.tsv"] = f"{person}.5\t0.25\n-{run}\t1\n"
    return files


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    source = draft(folder, study(), hub="example/walks")
    assert list(source["tables"]) == ["runs", "participants", "events"]
    assert "6 runs of 3 participants" in source["said"].summary
    return folder


@pytest.mark.filterwarnings("error")
def test_a_record_is_a_run_with_what_its_sidecars_say(built):
    runs = loaded(built, "runs", fields=["*", "age"])
    assert [(run["participant_id"], run["run"], run["age"], run["physio_rate"]) for run in runs[::2]] == [
        ("sub-01", 1, 21, 100),
        ("sub-02", 1, None, 50),
        ("sub-03", 1, 23, 100),
    ]
    run = runs[3]
    np.testing.assert_equal([run["cardiac"], run["skin"]], [[2, 0.5, 2], [2, np.nan, 3]])
    assert (run["hip_x"].tolist(), run["physio.sample_rate"], run["start_time"]) == ([2.5, -2], 50, -1.5)
    assert json.loads(run["physio_sidecar"])["Columns"] == ["cardiac", "skin"]
    assert [run["trial_type"].tolist() for run in runs[:2]] == [["go", "stop"], ["01"]]
    fields = fm.load(built).fields("runs")
    assert (fields["skin"].unit, fields["hip_turn"].unit, fields["hip_x"].rate) == ("uS", "rad/s", 60)


@pytest.mark.slow
def test_other_readers_and_commands(built, tmp_path):
    assert len(list(stock(built, "runs"))) == len(in_datasets(built, None)["train"]) == 6
    assert fm.check(built).ok
    assert fm.sample(built, tmp_path / "s", rows=2).ok and fm.export(built, tmp_path / "e").ok
    whole = {run["run_id"]: run for run in loaded(built, "runs", fields="*")}
    for name, rows in (("s", 2), ("e", 6)):
        runs = loaded(tmp_path / name, "runs", fields=["run_id", "cardiac", "onset"])
        assert len(runs) == rows
        for run in runs:
            assert all(np.array_equal(run[key], whole[run["run_id"]][key]) for key in ("cardiac", "onset"))


def test_a_changed_sidecar_and_a_new_participant_need_no_edit(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "r")
    new = {path.replace("03", "04"): content for path, content in study().items() if "sub-03" in path}
    write(folder, new | {"sub-04/sub-04_physio.json": '{"Columns": ["skin", "cardiac"]}'})
    edit(folder / "participants.tsv", "23\n", "23\nsub-04\t30\n")
    edit(folder / "task-walk_physio.json", '"uS"', '"mS"')
    assert rebuild(folder).ok and fm.load(folder).fields("runs")["skin"].unit == "mS"
    assert loaded(folder, "runs", fields=["skin"])[-1]["skin"].tolist() == [3, 0.5, 2]


@pytest.mark.parametrize(
    "text", ["hip_x\thip_turn\n1.5\t0.25\n-1\t1\n", "\ufeff1.5\t0.25\r\n-1\t1\r\n", "1.5\t.25\n-1\t1"]
)
def test_motion_as_people_save_it(built, tmp_path, text):
    folder = write(shutil.copytree(built, tmp_path / "r"), {MOTION: text})
    assert rebuild(folder).ok and loaded(folder, "runs", fields=["hip_x"])[0]["hip_x"].tolist() == [1.5, -1]


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        ({PHYSIO: gzip.compress(b"1\t2\t3\n")}, "damaged-file", "3 columns, and its sidecar names 2"),
        ({"sub-02/sub-02_physio.json": "{"}, "damaged-file", "no valid JSON"),
        ({"task-walk_physio.json": "{}"}, "not-supported", "no sidecar with `Columns`"),
    ],
)
def test_a_sidecar_that_does_not_fit(tmp_path, files, code, words):
    assert words in said(fm.init(write(tmp_path, study() | files)), code)


def test_a_kind_that_few_runs_have_is_optional(tmp_path):
    files = {path: content for path, content in study().items() if path == PHYSIO or not path.endswith(".gz")}
    assert draft(tmp_path, files)["arrays"]["physio"]["optional"]
    assert "missing-partner" not in codes(rebuild(tmp_path))
    assert [run["cardiac"] is None for run in loaded(tmp_path, "runs", fields=["cardiac"])] == [False] + [True] * 5
    edit(tmp_path / "dataset.yaml", "optional: true", "optional: false")
    assert "missing-partner" in codes(rebuild(tmp_path))


@pytest.mark.slow
def test_a_sample_does_without_the_kinds_that_its_runs_lack(tmp_path):
    files = {path: content for path, content in study().items() if path == PHYSIO or not path.endswith(".gz")}
    draft(tmp_path / "r", files | {"sub-01/anat/sub-01_acq-fast_T1w.nii.gz": ""})
    assert fm.sample(tmp_path / "r", tmp_path / "s", rows=1).ok
    (run,) = loaded(tmp_path / "s", "runs", fields="*")
    assert run["participant_id"] != "sub-01" and "hip_x" in run and "physio_path" not in run


def test_one_physio_file_serves_every_echo():
    bold = [f"sub-1/func/sub-1_task-a_echo-{echo}_bold.nii" for echo in (1, 2)]
    physio = [f"sub-1/func/sub-1_task-{task}_physio.tsv.gz" for task in "ab"]
    assert [run.files for run in runs_of({"physio": physio, "bold": bold})] == [
        *({"bold": path, "physio": physio[0]} for path in bold),
        {"physio": physio[1]},
    ]


@st.composite
def sidecars(draw):
    folder = draw(st.sampled_from(["", "d/", "d/sub-1/", "d/sub-1/eeg/", "d/sub-1/emg/", "d/sub-2/"]))
    words = [draw(st.sampled_from(["", f"{key}-1_", f"{key}-10_"])) for key in ("sub", "task", "acq", "run")]
    return folder + "".join(words) + draw(st.sampled_from(["eeg.json", "ieeg.json"]))


@given(st.sets(sidecars(), max_size=30))
def test_inheritance_is_as_the_standard_words_it(paths):
    data = "d/sub-1/eeg/sub-1_task-1_run-1_eeg.edf"

    def applies(path):
        is_above = path.startswith("d/") and data.startswith(path[: path.rfind("/") + 1])
        return (
            is_above
            and parse_name(path).suffix == "eeg"
            and {*parse_name(path).entities} <= {*parse_name(data).entities}
        )

    found = applicable(data, "eeg", ".json", paths)
    assert set(found) == set(filter(applies, paths))
    assert found == sorted(found, key=lambda path: (path.count("/"), path.count("_")))


def test_the_case_of_physio(shared, tmp_path):
    source = draft(shutil.copytree(shared / "cases/bids-physio", tmp_path / "r", copy_function=shutil.copyfile), {})
    assert set(source["tables"]) == {"runs", "participants"}
    runs = fm.load(tmp_path / "r").records("runs", fields=["age", "cardiac", "respiratory", "trigger"])
    assert (runs[0]["age"], runs[0]["cardiac"][0], runs.fields["trigger"].rate) == (21, 0.034, 100)


@pytest.mark.slow
def test_the_real_study_with_emg(shared, tmp_path):
    folder = shutil.copytree(shared / "real/bids-emg", tmp_path / "r", copy_function=shutil.copyfile)
    assert "1 byte short" in said(draft(folder, {})["said"], "doubtful-file")
    dataset = fm.load(folder)
    (run,) = dataset.records("runs", fields=["emg_channels.name", "emg.signal", "emg_rate", "age", "Mocap_*"])
    assert (run["emg_channels.name"][0], run["emg_rate"], run["age"]) == ("L_neck_emg", 256, 28)
    assert run["emg.signal"].shape == (256, 10) and run["Mocap_sacrum_mediolateral"][0] == 89.1437
    field = dataset.fields("runs")["Mocap_sacrum_mediolateral"]
    assert (field.unit, field.rate) == ("mm", 256)
