"""The real huggingface_hub client, against the loopback Hub."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, codes, croissant, edit, rebuild, said, snapshot, status, write
from loopback_hub import Fault

from forcebody_meta import CannotRun, build, check, load
from forcebody_meta.verbs import publish

TRIAL = "trials/S01/S01_run_2.npz"
METADATA = {"README.md", "MD5SUMS.txt", "croissant.json", "SCHEMA_v1.0.csv"}
COMMIT = "POST .*/commit/"


@pytest.fixture
def release(demo, hub):
    name = f"tests/{uuid.uuid4().hex}"
    edit(demo / "dataset.yaml", "example/synthetic-gait", name)
    edit(demo / "dataset.yaml", "expect:", f"hosting: {{endpoint: '{hub.url}'}}\nexpect:")
    assert rebuild(demo).ok
    return SimpleNamespace(folder=demo, name=name, address=f"hf://datasets/{name}@v1.0.0")


@pytest.fixture
def published(release, hub, cli):
    assert cli("publish", release.folder, "--yes").status == 0
    hub.requests.clear()
    release.repo = hub.repos[release.name]
    return release


def is_whole(release, hub):
    repo, files = hub.repos[release.name], snapshot(release.folder)
    del files["dataset.yaml"]
    return (
        repo.tags == {"v1.0.0": repo.head} and {p: c for p, c in repo.files.items() if p != ".gitattributes"} == files
    )


def next_version(release):
    edit(release.folder / "dataset.yaml", "version: 1.0.0", "version: 1.0.1")
    assert rebuild(release.folder).ok


def test_a_first_publish(release, hub, cli, monkeypatch):
    monkeypatch.setattr(publish, "_COMMIT_FILES", 10)
    write(release.folder, {".env": "SECRET=1"})
    assert "new: 32 files" in cli("publish", release.folder, "--dry-run").out and release.name not in hub.repos
    assert cli("publish", release.folder, "--yes").status == 0
    (release.folder / ".env").unlink()
    changes = hub.repos[release.name].changes
    assert is_whole(release, hub) and list(map(len, changes)) == [10, 10, 8, 4] and set(changes[-1]) == METADATA
    assert cli("publish", release.folder).status == 0 and len(changes) == 4


@pytest.mark.parametrize("answer, uploads", [("n\n", False), ("", False), ("y\n", True)])
def test_it_asks_first(release, hub, answer, uploads):
    run = subprocess.run(
        [sys.executable, "-m", "forcebody_meta", "publish", release.folder, "--quick"],
        input=answer,
        capture_output=True,
        text=True,
    )
    assert (release.name in hub.repos, run.returncode) == (uploads, 0 if uploads else 2)


def test_a_faulty_release_is_not_sent(release, hub, cli):
    (release.folder / TRIAL).unlink()
    assert cli("publish", release.folder, "--yes").status == 1 and hub.requests == []


def test_a_tag_is_never_moved(published, cli):
    edit(published.folder / "dataset.yaml", "Trying out", "Testing")
    rebuild(published.folder)
    result = cli("publish", published.folder, "--yes")
    assert result.status == 2 and "never moved" in result.text and len(published.repo.changes) == 2


def test_remote_files_are_deleted_only_on_request(published, cli):
    published.repo.commit(published.repo.files | {"old.txt": b"x"})
    next_version(published)
    assert (
        "kept (--delete removes them): 1 file" in cli("publish", published.folder, "--yes").out
        and "old.txt" in published.repo.files
    )
    edit(published.folder / "dataset.yaml", "1.0.1", "1.0.2")
    rebuild(published.folder)
    assert cli("publish", published.folder, "--yes", "--delete").status == 0
    assert "old.txt" not in published.repo.files and ".gitattributes" in published.repo.files


@pytest.mark.parametrize(
    "fault",
    [
        Fault("GET .*/tree/", 429),
        Fault("GET .*/tree/", 500, after=1),
        Fault("POST .*/create", 503),
        Fault("PUT /lfs", 503),
        Fault(COMMIT, 429),
        Fault(COMMIT, 502, after=1),
        Fault(COMMIT, 504, lands=True),
        Fault(COMMIT, "stall", lands=True),
        Fault("POST .*/tag/", 500, lands=True),
    ],
    ids=str,
)
def test_a_passing_fault_changes_nothing(release, hub, cli, monkeypatch, short_timeout, fault):
    hub.faults.append(fault)
    assert cli("publish", release.folder, "--yes", "--quick").status == 0
    assert fault.times == 0 and is_whole(release, hub) and len(hub.repos[release.name].changes) == 2


@pytest.fixture
def short_timeout(monkeypatch):
    from huggingface_hub import close_session

    monkeypatch.setenv("FORCEBODY_META_TIMEOUT", "1")
    close_session()
    yield
    close_session()


@pytest.mark.parametrize("code, words", [(500, "publish again to resume"), (403, "hf auth login"), (400, "400")])
def test_a_lasting_fault_is_explained_without_the_token(release, hub, cli, code, words):
    hub.faults.append(Fault(COMMIT, code, times=99))
    result = cli("publish", release.folder, "--yes", "--quick")
    assert result.status == 2 and words in result.text and os.environ["HF_TOKEN"] not in result.text
    assert hub.repos[release.name].tags == {}


def test_someone_elses_commit_stops_it(published, hub, cli):
    next_version(published)
    hub.faults.append(Fault(COMMIT, lambda: published.repo.commit(published.repo.files | {"theirs.txt": b"x"})))
    assert "Someone else" in cli("publish", published.folder, "--yes").text and list(published.repo.tags) == ["v1.0.0"]


def test_a_file_that_the_hub_drops_prevents_the_tag(published, cli):
    next_version(published)
    published.repo.ignored = ("MD5SUMS.txt",)
    result = cli("publish", published.folder, "--yes")
    assert result.status == 1 and "remote-mismatch" in result.out and list(published.repo.tags) == ["v1.0.0"]


def test_a_publish_killed_halfway_resumes(release, hub, cli):
    write(release.folder, {f"notes/{n}.bin": str(n) for n in range(150)})
    rebuild(release.folder)
    hub.faults.append(Fault("POST .*/preupload/", lambda: run.kill(), after=1))
    run = subprocess.Popen(
        [sys.executable, "-m", "forcebody_meta", "publish", release.folder, "--yes"], stdout=subprocess.DEVNULL
    )
    assert run.wait() == -signal.SIGKILL
    repo = hub.repos[release.name]
    assert len(repo.changes) == 1 and "croissant.json" not in repo.files and not repo.tags
    assert "unchanged: 100 files" in cli("publish", release.folder, "--yes").out and is_whole(release, hub)
    assert sum(map(len, repo.changes)) == len(repo.files) - 1


def test_check_downloads_only_metadata_and_tables(published, hub):
    report = check(published.address)
    assert not codes(report) and not any(path.endswith(".npz") for path in hub.downloads())
    assert [status(report, code) for code in ("digest-mismatch", "wrong-shape", "row-without-file")] == [
        "skipped",
        "skipped",
        "passed",
    ]
    assert (
        sum("/tree/" in request for request in hub.requests) == 2
        and sum("/revision/" in request for request in hub.requests) == 1
    )
    assert check(published.address, fetch=3).ok and sum(path.endswith(".npz") for path in hub.downloads()) == 3
    assert not check(published.address, fetch="all").unseen


def tamper(published, change):
    files = dict(published.repo.files)
    change(files)
    published.repo.commit(files)
    return f"hf://datasets/{published.name}"


def flip(files):
    files[TRIAL] = files[TRIAL][:999] + bytes([files[TRIAL][999] ^ 1]) + files[TRIAL][1000:]


def test_a_remote_file_that_was_removed_or_changed(published):
    assert TRIAL in said(check(tamper(published, flip), fetch="all"), "digest-mismatch")
    with pytest.raises(CannotRun, match="does not match"):
        list(load(f"hf://datasets/{published.name}").records("trials", fields=["grf"]))
    assert "size-mismatch" in codes(check(tamper(published, lambda files: files.update({TRIAL: b"short"}))))
    assert "subjects.csv" in said(
        check(tamper(published, lambda files: files.update({"subjects.csv": b"x\n"}))), "digest-mismatch"
    )
    assert TRIAL in said(check(tamper(published, lambda files: files.pop(TRIAL))), "missing-file")
    assert check(published.address).ok


def test_with_sha256sums_the_listing_alone_shows_a_change(release, hub, cli):
    edit(release.folder / "dataset.yaml", "expect:", "outputs: {sha256sums: true}\nexpect:")
    rebuild(release.folder)
    cli("publish", release.folder, "--yes")
    release.repo = hub.repos[release.name]
    assert status(check(release.address), "digest-mismatch") == "passed"
    assert TRIAL in said(check(tamper(release, flip)), "digest-mismatch") and TRIAL not in hub.downloads()


def test_load_fetches_its_files_once(published, hub):
    for _ in range(2):
        records = list(load(published.address).records("trials", "test", ["path", "grf"]))
    assert {path for path in hub.downloads() if path.endswith(".npz")} == {record["path"] for record in records}
    assert sum(request.startswith("GET") and request.endswith(".npz") for request in hub.requests) == 8


def test_stock_mlcroissant_loads_through_the_pinned_urls(published, hub):
    import mlcroissant

    tamper(published, lambda files: files.update({"trials.csv": b"main has moved on"}))
    counts = {
        name: len(list(mlcroissant.Dataset(croissant(published.folder)).records(name)))
        for name in ("trials", "subjects")
    }
    assert counts == {"trials": 24, "subjects": 6} and all("/resolve/v1.0.0/" in request for request in hub.requests)


def test_review_and_import_take_an_address(published, tmp_path, cli):
    assert cli("review", published.address, "--against", published.address, "-o", tmp_path / "page.html").status == 0
    assert "not downloaded" in (tmp_path / "page.html").read_text()
    document = {key: value for key, value in croissant(published.folder).items() if key != "forcebodyMeta"}
    address = tamper(published, lambda files: files.update({"croissant.json": json.dumps(document).encode()}))
    assert cli("import", address, "-o", tmp_path / "source.yaml").status == 0
    assert published.name in (tmp_path / "source.yaml").read_text()


def test_missing_gated_and_stalled(published, hub, cli, short_timeout):
    def complaint(address):
        result = cli("check", address)
        assert result.status == 2
        return result.text

    assert "has no dataset" in complaint("hf://datasets/no/such") and "not of the form" in complaint("hf://models/a")
    assert "no such branch" in complaint(f"hf://datasets/{published.name}@v9")
    published.repo.gated = True
    assert "is gated" in complaint(published.address)
    hub.faults.append(Fault("GET .*/revision/", "stall", times=99))
    assert "stalled" in complaint(published.address)


@pytest.mark.parametrize("setting, words", [({"HF_HUB_OFFLINE": "1"}, "offline"), ({}, "cannot be reached")])
def test_being_offline(setting, words):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        environment = os.environ | setting | {"HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}
        run = subprocess.run(
            [sys.executable, "-m", "forcebody_meta", "check", "hf://datasets/a/b"],
            env=environment,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 2 and words in run.stderr


def test_two_versions_of_the_standin(standin, hub, tmp_path, cli):
    import mlcroissant

    folder, source, name = standin("--trials", "60"), tmp_path / "source.yaml", f"tests/{uuid.uuid4().hex}"
    shutil.copy(ROOT / "metadata/forcebody.yaml", source)
    edit(source, "hub: kwonjoon/ForceBody", f"hub: {name}")
    edit(source, "\nstated:", f"\nhosting: {{endpoint: '{hub.url}'}}\nstated:")
    assert build(source, folder).ok and cli("publish", folder, "--yes").status == 0
    repo, trial = hub.repos[name], next(folder.glob("trials/Li2021/*/*.npz"))
    arrays = dict(np.load(trial))
    np.savez(trial, **arrays | {"poses": arrays["poses"] + 1})
    edit(source, "  version: 1.3.0", "  version: 2.0.0")
    repo.changes.clear()
    assert build(source, folder).ok and cli("publish", folder, "--yes", "--delete").status == 0
    changed = trial.relative_to(folder).as_posix()
    assert [set(paths) for paths in repo.changes] == [
        {changed, "SCHEMA_v1.3.csv"},
        METADATA - {"SCHEMA_v1.0.csv"} | {"SCHEMA_v2.0.csv"},
    ]

    hub.requests.clear()
    found = json.loads(cli("diff", f"hf://datasets/{name}@v1.3.0", f"hf://datasets/{name}@v2.0.0", "--json").out)
    assert found["files"] == {"added": [], "removed": [], "changed": [changed]} and found["bump_needed"] == "major"
    records = list(load(f"hf://datasets/{name}@v2.0.0").records("trials", "test", ["npz_path", "poses"]))
    assert len(records) == 6 and {p for p in hub.downloads() if p.endswith(".npz")} == {r["npz_path"] for r in records}
    for table, facts in croissant(folder)["forcebodyMeta"]["tables"].items():
        assert len(list(mlcroissant.Dataset(croissant(folder)).records(table))) == facts["rows"]
