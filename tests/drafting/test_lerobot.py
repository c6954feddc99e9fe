"""The layout `lerobot`, on synthetic datasets in both formats."""

import io
import shutil
import uuid

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import codes, edit, loaded, rebuild, said, status, stock, write
from layout_helpers import draft, in_datasets
from lerobot_files import CAMERA, FPS, JOINTS, LENGTHS, STARTS, TASKS, action, dataset, saved, video
from PIL import Image
from video_files import numbered, numbers

import forcebody_meta as fm
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.lerobot.audit import Audit, Fault
from forcebody_meta.data.lerobot.catalogue import Catalogue
from forcebody_meta.data.scan.scanner import request, scan
from forcebody_meta.formats.robots.lerobot_info import Feature
from forcebody_meta.storage.local import LocalStore

CARD = "---\ntags: [LeRobot]\nconfigs:\n- config_name: default\n  data_files: data/*/*.parquet\n---\nMade by a robot.\n"
INFO, EPISODES = "meta/info.json", "meta/episodes/chunk-000/file-000.parquet"
SHARD, SHARED_VIDEO = "data/chunk-000/file-000.parquet", f"videos/{CAMERA}/chunk-000/file-000.mp4"
SECOND, SECOND_VIDEO = "data/chunk-000/episode_000001.parquet", f"videos/chunk-000/{CAMERA}/episode_000001.mp4"


@pytest.fixture(scope="module", params=["v2.1", "v3.0"])
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    report = draft(folder, saved(dataset(request.param)), hub="example/robot")["said"]
    assert f"4 episodes in the format {request.param}" in report.summary
    return folder


def assert_are_episodes(records, wanted):
    assert [record["episode_index"] for record in records] == wanted
    for record in records:
        n = record["episode_index"]
        index = np.arange(STARTS[n], STARTS[n + 1])
        assert (record["task"], record["length"]) == (TASKS[n % 2], LENGTHS[n])
        assert np.array_equal(record["action"], action(index))
        assert numbers(np.asarray(record["video"])) == index.tolist()


def test_a_record_is_an_episode(built):
    assert_are_episodes(loaded(built, "episodes", fields="*"), [0, 1, 2, 3])
    assert_are_episodes(loaded(built, "episodes", split="test", fields="*"), [3])
    field = fm.load(built).fields("episodes")["action"]
    assert (field.channels, field.rate, field.shape) == (tuple(JOINTS), FPS, ("T", "3"))
    assert [row["task"] for row in loaded(built, "tasks")] == TASKS


@pytest.mark.slow
def test_mlcroissant_datasets_and_load_agree(built):
    for name, config, rows in (("frames", None, sum(LENGTHS)), ("episodes", "episodes", len(LENGTHS))):
        assert len(list(stock(built, name))) == len(loaded(built, name)) == rows
        assert sum(map(len, in_datasets(built, config).values())) == rows
    report = fm.check(built)
    assert report.ok and status(report, "episode-video") == "passed"
    assert not any(code.startswith("episode-") for code in codes(report))


@pytest.mark.slow
def test_what_datasets_gave_it_still_gives(tmp_path):
    files = saved(dataset("v3.0")) | {"README.md": CARD}
    before = in_datasets(write(tmp_path / "before", files))
    draft(tmp_path / "after", files)
    assert in_datasets(tmp_path / "after") == before and len(before["train"]) == sum(LENGTHS)


@pytest.mark.slow
def test_a_sample_has_just_its_episodes(built, tmp_path):
    assert fm.sample(built, tmp_path / "s", rows=3, hub="example/sample").ok
    records = loaded(tmp_path / "s", "episodes", fields="*")
    drawn = [record["episode_index"] for record in records]
    assert len(drawn) == 3
    assert_are_episodes(records, drawn)
    rows = sum(LENGTHS[n] for n in drawn)
    assert len(loaded(tmp_path / "s", "frames")) == rows
    assert sum(file["frame_count"] for file in loaded(tmp_path / "s", "top", fields=["frame_count"])) == rows
    report = fm.check(tmp_path / "s")
    assert report.ok and not any(code.startswith("episode-") for code in codes(report))
    assert "Removed 1 row from `episodes`" in str(fm.diff(built, tmp_path / "s"))


def test_an_export_has_a_clip_for_each_episode(built, tmp_path):
    assert fm.export(built, tmp_path / "e").ok
    rows = [row for path in (tmp_path / "e/data").iterdir() for row in pq.read_table(path).to_pylist()]
    for row in rows:
        with av.open(io.BytesIO(row["video"]["bytes"])) as clip:
            row["video"] = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    assert_are_episodes(sorted(rows, key=lambda row: row["episode_index"]), [0, 1, 2, 3])


def test_a_clip_may_end_at_the_time_of_its_last_frame(tmp_path):
    files = dataset("v3.0")
    for episode in files[EPISODES]:
        episode[f"videos/{CAMERA}/to_timestamp"] -= 1 / FPS
    draft(tmp_path, saved(files))
    assert_are_episodes(loaded(tmp_path, "episodes", fields="*"), [0, 1, 2, 3])


def test_a_span_is_refused_where_it_cannot_be_had(tmp_path):
    files = dataset("v3.0")
    files[EPISODES][0][f"videos/{CAMERA}/from_timestamp"] = 1 / FPS
    files[EPISODES][2][f"videos/{CAMERA}/to_timestamp"] = 9.0
    draft(tmp_path / "r", saved(files))
    with pytest.raises(Unreadable, match="has 32 frames, and a row takes those from 24 to 270"):
        loaded(tmp_path / "r", "episodes", fields=["video"])
    with pytest.raises(Unreadable, match="without encoding them anew"):
        fm.export(tmp_path / "r", tmp_path / "e")
    edit(tmp_path / "r/dataset.yaml", "episodes.top_stop", "episodes.task")
    assert "no whole numbers" in said(rebuild(tmp_path / "r"), "invalid-value")


def test_pictures_in_the_frames_load_lazily_in_a_subfolder(tmp_path):
    def png(number):
        Image.fromarray(numbered(number)).save(buffer := io.BytesIO(), "PNG")
        return {"bytes": buffer.getvalue(), "path": None}

    files = {path: content for path, content in dataset("v3.0").items() if not path.endswith(".mp4")}
    files[INFO]["features"][CAMERA]["dtype"] = "image"
    for path in (path for path in files if path.startswith("data/")):
        files[path] = files[path].append_column(CAMERA, pa.array(map(png, files[path]["index"].to_pylist())))
    draft(tmp_path, {f"arm/{path}": content for path, content in saved(files).items()})
    pictures = loaded(tmp_path, "episodes", fields=[CAMERA])[1][CAMERA]
    assert isinstance(pictures, fm.LazyArray) and numbers(pictures[[0, -1]]) == [8, 23]


@pytest.mark.parametrize(
    "names", [JOINTS, [JOINTS], {"a": JOINTS[:1], "b": JOINTS[1:]}, {"knee": 1, "hip": 0, "ankle": 2}]
)
def test_each_way_to_name_joints(names):
    assert Feature("float32", (3,), names).labels == tuple(JOINTS)


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (INFO, '{"codebase_version": "v1.6", "fps": 30}', "v1.6 is not supported"),
        (INFO, '{"codebase_version": "v2.1"}', "fps"),
        ("meta/episodes.jsonl", '{"episode_index": 0}\n', "lacks `length`"),
    ],
)
def test_init_says_why_the_layout_does_not_serve(tmp_path, path, content, words):
    report = fm.init(write(tmp_path, saved(dataset("v2.1")) | {path: content}))
    assert words in said(report, "layout-not-used")


def column(path, name, change):
    def apply(files):
        table = files[path]
        values = pa.array(change(table[name].to_pylist()), table[name].type)
        files[path] = table.set_column(table.schema.get_field_index(name), name, values)

    return apply


def renumber_last(files):
    files["meta/episodes.jsonl"][3]["episode_index"] = 4
    files[INFO]["splits"]["test"] = "4:5"
    column("data/chunk-000/episode_000003.parquet", "episode_index", lambda v: [4] * len(v))(files)
    for path in [path for path in files if "000003" in path]:
        files[path.replace("000003", "000004")] = files.pop(path)


FAULTS = [
    (Fault.NO_FRAMES, "episode-file", "v2.1", lambda f: f.pop(SECOND)),
    (Fault.NO_VIDEO, "episode-file", "v2.1", lambda f: f.pop(SECOND_VIDEO)),
    (Fault.UNLISTED, "episode-file", "v3.0", lambda f: f[EPISODES].pop(1)),
    (Fault.OTHER_FILE, "episode-file", "v3.0", lambda f: f[EPISODES][1].update({"data/file_index": 1})),
    (Fault.SCATTERED, "episode-file", "v3.0", lambda f: f.update({SHARD: f[SHARD].take([*range(1, 32), 0])})),
    (Fault.OUT_OF_PLACE, "episode-numbering", "v2.1", renumber_last),
    (Fault.LENGTH, "episode-length", "v2.1", lambda f: f.update({SECOND: f[SECOND].slice(2)})),
    (Fault.LENGTH, "episode-length", "v3.0", lambda f: f[EPISODES][1].update(length=15)),
    (Fault.RANGE, "episode-length", "v3.0", lambda f: f[EPISODES][1].update(dataset_from_index=0)),
    (Fault.EPISODE_INDEX, "episode-counter", "v2.1", column(SECOND, "episode_index", lambda v: [7] * len(v))),
    (Fault.FRAME_INDEX, "episode-counter", "v2.1", column(SECOND, "frame_index", lambda v: [n + 8 for n in v])),
    (Fault.INDEX, "episode-counter", "v2.1", column(SECOND, "index", lambda v: [n - 8 for n in v])),
    (Fault.TASK, "episode-counter", "v2.1", column(SECOND, "task_index", lambda v: [2] * len(v))),
    (Fault.TIMESTAMP, "episode-timing", "v2.1", column(SECOND, "timestamp", lambda v: [t * 1.01 for t in v])),
    (Fault.FEATURE, "episode-features", "v3.0", lambda f: f[INFO]["features"]["action"].update(shape=[4])),
    (Fault.FEW_PICTURES, "episode-video", "v3.0", lambda f: f.update({SHARED_VIDEO: video(0, 30)})),
    (Fault.MANY_PICTURES, "episode-video", "v2.1", lambda f: f.update({SECOND_VIDEO: video(0, 17)})),
    (Fault.VIDEO_FORM, "episode-video", "v2.1", lambda f: f.update({SECOND_VIDEO: video(0, 16, rate=25)})),
    (Fault.NOT_FINITE, "episode-values", "v2.1", column(SECOND, "action", lambda v: [[np.nan] * 3, *v[1:]])),
    (Fault.STATISTICS, "episode-statistics", "v3.0", lambda f: f[EPISODES][1].update({"stats/action/max": [9.0] * 3})),
]


@pytest.mark.parametrize(("fault", "version", "damage"), [(f, v, d) for f, _, v, d in FAULTS])
def test_each_fault_is_one_cause(tmp_path, fault, version, damage):
    damage(files := dataset(version))
    store = LocalStore(write(tmp_path, saved(files)))
    facts = scan([request(store, path, ()) for path in store.files])
    audit = Audit(Catalogue(store, "", facts), facts)
    assert [own for own, cases in audit.cases.items() if cases] == [fault]
    assert not audit.wrong_totals and not audit.wrong_overall_stats


@pytest.mark.slow
def test_check_reports_each_code(tmp_path):
    files = dataset("v2.1")
    for fault, _, _, damage in FAULTS:
        if fault in (Fault.OUT_OF_PLACE, Fault.TASK, Fault.TIMESTAMP, Fault.VIDEO_FORM, Fault.NOT_FINITE):
            damage(files)
    files["meta/episodes.jsonl"][0]["length"] = 9
    files["meta/episodes_stats.jsonl"][2]["stats"]["action"]["mean"] = [9, 9, 9]
    files[INFO] |= {"total_tasks": 3, "splits": {"train": "0:2"}}
    files[INFO]["features"]["grip"] = {"dtype": "bool", "shape": [1]}
    del files[f"videos/chunk-000/{CAMERA}/episode_000002.mp4"]
    draft(tmp_path, saved(files))
    report = fm.check(tmp_path)
    found = [finding.code for finding in report.findings if finding.code.startswith("episode-")]
    assert sorted(found) == sorted({code for _, code, _, _ in FAULTS} | {"episode-totals"})
    assert "1 of 4 episodes (25%)" in said(report, "episode-length")
    assert "`total_tasks` is 3" in said(report, "episode-totals") and "in no split" in said(report, "episode-totals")


@pytest.mark.slow
def test_the_case_of_a_missing_episode(shared, tmp_path):
    draft(shutil.copytree(shared / "cases/robot-missing-episode", tmp_path / "r", copy_function=shutil.copyfile), {})
    errors = [finding for finding in fm.check(tmp_path / "r").findings if finding.severity == "error"]
    assert [(f.code, f.file) for f in errors] == [("episode-file", "data/chunk-000/episode_000003.parquet")]


@pytest.mark.slow
def test_publish_keeps_the_tag_of_the_format_on_the_newest_version(tmp_path, hub):
    name, first, second = f"tests/{uuid.uuid4().hex}", tmp_path / "first", tmp_path / "second"
    draft(first, saved(dataset("v2.1")), hub=name)
    edit(first / "dataset.yaml", "\ntables:", f"\nhosting: {{endpoint: '{hub.url}'}}\ntables:")
    assert rebuild(first).ok and "tag for LeRobot: v2.1" in fm.publish(first, quick=True, dry_run=True).summary
    assert fm.publish(first, quick=True).ok
    repo = hub.repos[name]
    assert repo.tags == {"v1.0.0": repo.head, "v2.1": repo.head} and INFO in repo.files

    edit(shutil.copytree(first, second) / "dataset.yaml", "version: 1.0.0", "version: 1.0.1")
    assert rebuild(second).ok and fm.publish(second, quick=True).ok and fm.publish(first, quick=True).ok
    assert repo.tags["v2.1"] == repo.tags["v1.0.1"] == repo.head != repo.tags["v1.0.0"]

    repo.branches["v2.1"] = repo.tags["v1.0.0"]
    with pytest.raises(fm.CannotRun, match=r"has a branch v2\.1"):
        fm.publish(second, quick=True)
    edit(second / "dataset.yaml", "version: 1.0.1", "version: 3.0.0")
    assert rebuild(second, force=True).ok
    with pytest.raises(fm.CannotRun, match=r"take the tag v3\.0\.0 for a version of its format"):
        fm.publish(second, quick=True)
