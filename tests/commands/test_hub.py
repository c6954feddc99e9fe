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
import yaml
from helpers import ROOT, codes, croissant, edit, node, rebuild, said, snapshot, status, write
from loopback_hub import Fault

from forcebody_meta import CannotRun, build, check, load
from forcebody_meta.commands.publish import publish
from forcebody_meta.commands.publishing import commits
from forcebody_meta.core.vocabulary import HUB
from forcebody_meta.storage import retries

TRIAL = "trials/S01/S01_run_2.npz"
STANDIN_LEAKS = "Synthetic trials of one length share their arrays."
METADATA = {"README.md", "MD5SUMS.txt", "croissant.json", "SCHEMA_v1.0.csv"}
COMMIT = "POST .*/commit/"
WEB_PAGE = "<html><body>Bad Gateway</body></html>"


@pytest.fixture(autouse=True)
def waiting_moves_the_hubs_clock(hub, monkeypatch):
    monkeypatch.setattr(retries, "sleep", hub.wait)


@pytest.fixture
def release(demo, hub):
    name = f"tests/{uuid.uuid4().hex}"
    edit(demo / "dataset.yaml", "example/synthetic-gait", name)
    edit(demo / "dataset.yaml", "expect:", f"hosting: {{endpoint: '{hub.url}'}}\nexpect:")
    assert rebuild(demo).ok
    return SimpleNamespace(folder=demo, name=name, address=f"hf://datasets/{name}@v1.0.0")


@pytest.fixture
def published(release, hub):
    assert publish(release.folder, quick=True, public=True).ok
    hub.requests.clear()
    release.repo = hub.repos[release.name]
    return release


def is_whole(release, hub):
    repo, files = hub.repos[release.name], snapshot(release.folder)
    del files["dataset.yaml"]
    is_pinned = (repo.tags, repo.branches) == ({"v1.0.0": repo.head}, {"release-v1.0.0": repo.head})
    return is_pinned and {p: c for p, c in repo.files.items() if p != ".gitattributes"} == files


def next_version(release):
    edit(release.folder / "dataset.yaml", "version: 1.0.0", "version: 1.0.1")
    assert rebuild(release.folder).ok


@pytest.mark.slow
def test_a_first_publish(release, hub, cli, monkeypatch):
    monkeypatch.setattr(commits, "_FIRST_FILES", 5)
    write(release.folder, {".env": "SECRET=1"})
    assert "new: 32 files" in cli("publish", release.folder, "--dry-run").out and release.name not in hub.repos
    assert cli("publish", release.folder, "--yes").status == 0
    (release.folder / ".env").unlink()
    changes = hub.repos[release.name].changes
    assert is_whole(release, hub) and list(map(len, changes)) == [5, 10, 13, 4] and set(changes[-1]) == METADATA
    assert cli("publish", release.folder).status == 0 and len(changes) == 4


@pytest.mark.slow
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
        Fault("POST .*/branch/", 500, lands=True),
        Fault("POST .*/preupload/", 429),
        Fault("POST .*/validate-yaml", 502, body=WEB_PAGE),
        Fault("POST .*/validate-yaml", 502, after=1, body=WEB_PAGE),
        Fault(COMMIT, 502, body=WEB_PAGE),
    ],
    ids=lambda fault: f"{fault.request} {fault.action}",
)
def test_a_passing_fault_changes_nothing(release, hub, cli, monkeypatch, short_timeout, fault):
    hub.faults.append(fault)
    assert cli("publish", release.folder, "--yes", "--quick").status == 0
    assert fault.times == 0 and is_whole(release, hub) and len(hub.repos[release.name].changes) == 2


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setenv("FORCEBODY_META_TIMEOUT", "1")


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


@pytest.mark.slow
def test_a_publish_killed_halfway_resumes(release, hub, cli):
    write(release.folder, {f"notes/{n}.bin": str(n) for n in range(300)})
    rebuild(release.folder)
    hub.faults.append(Fault("POST .*/preupload/", lambda: run.kill(), after=1))
    run = subprocess.Popen(
        [sys.executable, "-m", "forcebody_meta", "publish", release.folder, "--yes"], stdout=subprocess.DEVNULL
    )
    assert run.wait() == -signal.SIGKILL
    repo = hub.repos[release.name]
    assert len(repo.changes) == 1 and "croissant.json" not in repo.files and not repo.tags
    assert "unchanged: 250 files" in cli("publish", release.folder, "--yes").out and is_whole(release, hub)
    assert sum(map(len, repo.changes)) == len(repo.files) - 1


def with_files(release, count, suffix=".bin"):
    write(release.folder, {f"notes/{n // 500}/{n}{suffix}": str(n) for n in range(count)})
    assert rebuild(release.folder).ok


@pytest.mark.slow
def test_batches_grow_to_a_thousand_files(release, hub):
    with_files(release, 2000)
    hub.page_size = 1000
    result = publish(release.folder, quick=True)
    assert list(map(len, hub.repos[release.name].changes)) == [250, 500, 1000, 278, 4]
    assert (result.commits, result.commit) == (5, hub.repos[release.name].head)
    assert is_whole(release, hub)


def test_only_inline_content_limits_the_bytes_of_a_commit(release, hub, monkeypatch):
    monkeypatch.setattr(commits, "_LOT_BYTES", 1)  # as if each file were huge
    monkeypatch.setattr(commits, "_INLINE_BYTES", 20_000)
    write(release.folder, {f"notes/{n}.bin": str(n) * 10_000 for n in range(4)})
    rebuild(release.folder)
    assert publish(release.folder, quick=True).ok
    changes = hub.repos[release.name].changes
    assert [sum(path.endswith(".bin") for path in paths) for paths in changes] == [2, 2, 0, 0]
    assert sum(path.endswith(".npz") for path in changes[2]) == 24


def test_batches_shrink_when_a_commit_times_out(release, hub):
    with_files(release, 200)
    hub.most_files_a_commit = 100
    assert publish(release.folder, quick=True).ok
    assert is_whole(release, hub)


def test_a_commit_that_lands_late_is_not_sent_twice(release, hub):
    with_files(release, 50)
    data = {p: c for p, c in snapshot(release.folder).items() if p not in {*METADATA, "dataset.yaml"}}
    late = Fault(COMMIT, lambda: hub.repos[release.name].commit(hub.repos[release.name].files | data))
    hub.faults += [Fault(COMMIT, 504), late]
    assert publish(release.folder, quick=True).ok
    assert list(map(set, hub.repos[release.name].changes)) == [METADATA]


def test_it_waits_as_the_rate_limit_says(release, hub, cli):
    hub.requests_a_window, hub.now = 3, 200
    result = cli("publish", release.folder, "--yes", "--quick")
    assert is_whole(release, hub)
    assert "Resuming in 1:41.\nResuming in 1:00.\nResuming in 0:50." in result.text
    assert hub.now % 300 == 1


def test_it_waits_out_the_quota_of_commits(release, hub, caplog):
    hub.commits_an_hour = 1
    assert publish(release.folder, quick=True).ok
    assert hub.repos[release.name].commit_times == [0, 3600]
    assert "(1 per hour)" in caplog.text


def test_a_rate_limit_that_never_lifts_ends_the_run(release, hub):
    hub.faults.append(Fault(COMMIT, 429, times=99))
    with pytest.raises(CannotRun, match="rate limit.*publish again to resume"):
        publish(release.folder, quick=True)


@pytest.mark.parametrize("request_", [COMMIT, "POST .*/objects/batch", "PUT /lfs"])
def test_the_hubs_own_reason_is_shown(release, hub, request_):
    hub.faults.append(Fault(request_, 403, times=99, body={"error": "Private storage limit reached"}))
    with pytest.raises(CannotRun, match="Private storage limit reached") as refusal:
        publish(release.folder, quick=True)
    assert "login" not in str(refusal.value)


def test_a_refused_card_uploads_nothing(release, hub):
    hub.objections = {"errors": ["tags[0] is not allowed"]}
    assert "tags[0] is not allowed" in said(publish(release.folder, quick=True), "card-refused")
    assert hub.requests == ["POST /api/validate-yaml"]


def test_a_dry_run_shows_the_plan_and_the_hubs_warnings(release, hub):
    hub.objections = {"warnings": ["no such task"]}
    result = publish(release.folder, quick=True, dry_run=True)
    assert (result.ok, len(result.new), result.address, result.commit) == (True, 32, release.address, None)
    assert "no such task" in said(result, "card-refused")
    assert release.name not in hub.repos


def test_a_commit_on_main_needs_no_new_version(published):
    moved = published.repo.commit(published.repo.files | {"README.md": b"Edited on the web", "notes.txt": b"x"})
    result = publish(published.folder, quick=True)
    assert (result.ok, result.commits, result.commit) == (True, 0, published.repo.tags["v1.0.0"])
    assert published.repo.head == moved


def test_a_missing_branch_is_made_at_the_tag(published):
    published.repo.branches.clear()
    published.repo.commit(published.repo.files | {"notes.txt": b"x"})
    assert publish(published.folder, quick=True).ok
    assert published.repo.branches == {"release-v1.0.0": published.repo.tags["v1.0.0"]}


def test_a_branch_is_never_moved(published):
    moved = published.repo.branches["release-v1.0.0"] = published.repo.commit(published.repo.files | {TRIAL: b"x"})
    with pytest.raises(CannotRun, match="Delete the branch"):
        publish(published.folder, quick=True)
    published.repo.tags.clear()
    with pytest.raises(CannotRun, match="branch is never moved"):
        publish(published.folder, quick=True)
    assert published.repo.branches == {"release-v1.0.0": moved}


def test_check_compares_the_branch_with_the_tag(published):
    assert status(check(published.address, quick=True), "branch-mismatch") == "passed"
    published.repo.branches["release-v1.0.0"] = published.repo.commit(published.repo.files | {TRIAL: b"x"})
    assert "has moved" in said(check(published.address, quick=True), "branch-mismatch")
    published.repo.branches.clear()
    assert "lacks" in said(check(published.address, quick=True), "branch-mismatch")


def test_stock_mlcroissant_clones_the_version_and_not_main(published, hub, tmp_path, monkeypatch):
    import mlcroissant

    original = published.repo.files[TRIAL]
    published.repo.commit(published.repo.files | {TRIAL: b"main has moved on"})
    published.repo.write_git(tmp_path / "git" / published.name)
    # mlcroissant clones only from the Hub's own address. git is told to take a folder for it, and nothing but folders.
    settings = {"COUNT": "1", "KEY_0": f"url.{(tmp_path / 'git').as_uri()}.insteadOf", "VALUE_0": f"{HUB}/datasets"}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")

    def contents(ref):
        document = croissant(published.folder)
        repository = node(document, "repo")
        repository["contentUrl"] = repository["contentUrl"].replace(hub.url, HUB).replace("heads%2Frelease-", ref)
        records = mlcroissant.Dataset(document).records("recordings")
        return {record["recordings/path"].decode(): record["recordings/content"] for record in records}

    assert contents("heads%2Frelease-")[TRIAL] == original
    with pytest.raises(mlcroissant.GenerationError):  # why the tag does not serve
        contents("tags%2F")
    assert 'pip install "mlcroissant[git]"' in (published.folder / "README.md").read_text()


@pytest.mark.parametrize(
    "hosting, code, words",
    [
        ("base_url: 'https://example.org/data'", "file-set-hosting", "only from a downloaded copy"),
        (f"revision: {'a' * 40}", "file-set-hosting", "cannot clone a commit"),
    ],
)
def test_build_says_when_a_file_set_is_not_pinned(demo, hosting, code, words):
    edit(demo / "dataset.yaml", "expect:", f"hosting: {{{hosting}}}\nexpect:")
    assert words in said(rebuild(demo), code)


def test_the_card_is_written_as_the_hub_takes_it(release, hub):
    write(release.folder, {"terms of use.txt": "Be kind."})
    edit(release.folder / "dataset.yaml", "languages: en", "languages: [en-US, en-GB, de]")
    edit(release.folder / "dataset.yaml", "license: cc0-1.0", "license: {name: Kind, url: terms of use.txt}")
    assert rebuild(release.folder).ok
    front = yaml.safe_load((release.folder / "README.md").read_text().split("---\n")[1])
    assert (front["language"], front["language_details"]) == (["en", "de"], ["en-US", "en-GB"])
    assert front["license_link"] == f"{hub.url}/datasets/{release.name}/blob/v1.0.0/terms%20of%20use.txt"
    assert publish(release.folder, quick=True).ok


@pytest.mark.parametrize(
    "old, new, severity",
    [
        ("languages: en", "languages: English", "error"),
        ("languages: en", "languages: jp", "warning"),
        ("expect:", "card: {front_matter: {license_link: docs/terms.txt}}\nexpect:", "error"),
    ],
)
def test_what_the_hub_would_refuse_is_found_offline(demo, old, new, severity):
    edit(demo / "dataset.yaml", old, new)
    assert codes(rebuild(demo), severity) == {"card-vocabulary"}


def test_a_recent_licence_is_known(demo):
    edit(demo / "dataset.yaml", "cc0-1.0", "openmdw-1.0")
    assert rebuild(demo).ok


def test_the_clients_settings_are_left_alone(release, hub):
    from huggingface_hub import get_session
    from huggingface_hub.utils import are_progress_bars_disabled

    def settings():
        session = get_session()
        return session.timeout.read, len(session.event_hooks["response"]), are_progress_bars_disabled()

    seen = [settings()]
    hub.faults.append(Fault("", lambda: seen.append(settings()), times=999))
    publish(release.folder, quick=True)
    list(load(release.address).records("trials", "test", ["grf"]))
    assert {*seen, settings()} == {(None, 0, False)}


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def test_a_cached_release_loads_offline(published, hub, go_offline):
    def forces(split):
        return [record["grf"].sum() for record in load(published.address).records("trials", split, ["grf"])]

    online = forces("test")
    check(published.address, quick=True)
    go_offline()
    hub.requests.clear()
    assert forces("test") == online
    assert "cached-copy" in codes(check(published.address, quick=True), "note")
    with pytest.raises(CannotRun, match="has not been downloaded yet"):
        forces("train")
    with pytest.raises(CannotRun, match="offline"):
        publish(published.folder, quick=True)
    assert hub.requests == []


def test_a_release_that_the_client_downloaded_loads_offline(published, go_offline):
    from huggingface_hub import snapshot_download

    snapshot_download(published.name, repo_type="dataset", revision="v1.0.0")
    go_offline()
    assert len(list(load(published.address).records("trials", fields=["grf"]))) == 24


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
        and sum("/revision/v1.0.0" in request for request in hub.requests) == 1
    )
    assert report.coverage.files_only_listed == 24  # the Hub lists no MD5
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
    hub.faults.append(Fault("GET .*/revision/", "stall"))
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


@pytest.mark.slow
def test_two_versions_of_the_standin(standin, hub, tmp_path, cli):
    import mlcroissant

    folder, source, name = standin("--trials", "60"), tmp_path / "source.yaml", f"tests/{uuid.uuid4().hex}"
    shutil.copy(ROOT / "metadata/forcebody.yaml", source)
    edit(source, "hub: kwonjoon/ForceBody", f"hub: {name}")
    edit(source, "\nstated:", f"\nhosting: {{endpoint: '{hub.url}'}}\nstated:")
    ignoring = "--ignore", f"split-leak={STANDIN_LEAKS}"
    assert build(source, folder).ok and cli("publish", folder, "--yes", "--public", *ignoring).status == 0
    repo, trial = hub.repos[name], next(folder.glob("trials/Li2021/*/*.npz"))
    arrays = dict(np.load(trial))
    np.savez(trial, **arrays | {"poses": arrays["poses"] + 1})
    edit(source, "  version: 1.3.0", "  version: 2.0.0")
    repo.changes.clear()
    assert build(source, folder).ok and cli("publish", folder, "--yes", "--delete", *ignoring).status == 0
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


@pytest.mark.slow
def test_the_whole_standin_takes_few_commits_under_the_hubs_limits(standin, hub, tmp_path):
    folder, source, name = standin(), tmp_path / "source.yaml", f"tests/{uuid.uuid4().hex}"
    shutil.copy(ROOT / "metadata/forcebody.yaml", source)
    edit(source, "hub: kwonjoon/ForceBody", f"hub: {name}")
    edit(source, "\nstated:", f"\nhosting: {{endpoint: '{hub.url}'}}\nstated:")
    hub.commits_an_hour, hub.requests_a_window = 128, 1000
    assert build(source, folder).ok and publish(folder, quick=True, ignore={"split-leak": STANDIN_LEAKS}).ok
    repo = hub.repos[name]
    assert len(repo.files) > 11_000 and repo.tags == {"v1.3.0": repo.head}
    assert len(repo.commit_times) <= 50
