"""What is published is what was checked, and only those see it who are meant to."""

import hashlib
import tempfile
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import HEAD, ROOT, codes, edit, make, rebuild, said, write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from loopback_hub import Fault, Repo

from forcebody_meta import CannotRun, build, load, publish
from forcebody_meta.commands.publish import prepare
from forcebody_meta.commands.publishing.gate import Candidate
from forcebody_meta.commands.publishing.release import carry_out
from forcebody_meta.core.workers import silent

TABLE = "tables: {t: t.csv}\n"
TOKEN = "hf_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3f"  # made up
KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nbWFkZSB1cA==\n"


def built(folder, hub, body=TABLE, files=(), **options):
    name = f"tests/{uuid.uuid4().hex}"
    head = f"{HEAD}  hub: {name}\nhosting: {{endpoint: '{hub.url}'}}\n"
    report = make(folder, body, {"t.csv": "a,b\n1,x\n2,y\n", "notes/1.txt": "one", **dict(files)}, head, **options)
    assert report.ok, str(report)
    return SimpleNamespace(folder=folder, name=name, source=folder / "dataset.yaml")


@pytest.fixture
def release(tmp_path, hub):
    return built(tmp_path / "release", hub)


def test_a_repository_is_private_until_the_last_step(release, hub, cli):
    assert "private: only tests" in cli("publish", release.folder, "--yes").out
    repo = hub.repos[release.name]
    assert repo.private
    assert len(load(f"hf://datasets/{release.name}@v1.0.0").records("t")) == 2
    assert cli("publish", release.folder, "--public").status == 2 and repo.private  # it asks first
    assert "with every earlier version" in cli("publish", release.folder, "--public", "--yes").out
    assert not repo.private
    assert "public: anyone on the internet" in publish(release.folder, dry_run=True).summary


def test_public_comes_after_the_tag_and_the_branch(release, hub):
    assert publish(release.folder, public=True).is_public
    assert hub.requests[-1] == f"PUT /api/datasets/{release.name}/settings"


def test_a_release_that_did_not_arrive_stays_private(release, hub):
    repo = hub.repos[release.name] = Repo(private=True, ignored=("notes/1.txt",))
    repo.commit({})
    assert codes(publish(release.folder, public=True), "error") == {"remote-mismatch"}
    assert repo.private and not repo.tags


def test_private_is_refused_on_a_public_repository(release, hub):
    repo = hub.repos[release.name] = Repo()
    repo.commit({})
    with pytest.raises(CannotRun, match="is public"):
        publish(release.folder, private=True)
    with pytest.raises(CannotRun, match="not both"):
        publish(release.folder, private=True, public=True)
    assert repo.changes == []


def test_a_public_repository_that_appears_after_the_plan_gets_nothing(release, hub):
    repo = Repo()
    repo.commit({})
    hub.faults.append(Fault("POST .*/create", lambda: hub.repos.update({release.name: repo})))
    with pytest.raises(CannotRun, match="has become public"):
        publish(release.folder)
    assert repo.changes == []


def test_a_release_for_another_hub_is_not_sent_to_this_one(release, hub):
    edit(release.source, hub.url, "https://hub.example.org")
    rebuild(release.folder)
    with pytest.raises(CannotRun, match="HF_ENDPOINT=https://hub.example.org"):
        publish(release.folder)
    assert hub.requests == []


def test_remote_files_stop_it_until_delete_is_given(release, hub, cli):
    publish(release.folder)
    repo = hub.repos[release.name]
    repo.commit(repo.files | {".env": b"x"})
    (release.folder / "notes/1.txt").unlink()
    edit(release.source, "1.0.0", "1.0.1")
    rebuild(release.folder)
    head, refused = repo.head, cli("publish", release.folder, "--yes")
    assert refused.status == 1 and repo.head == head and list(repo.tags) == ["v1.0.0"]
    assert all(
        words in refused.out for words in ("error: remote-only", ".env, notes/1.txt", "--delete", "Earlier commits")
    )
    assert cli("publish", release.folder, "--yes", "--delete").status == 0
    assert {".env", "notes/1.txt", ".gitattributes"} & set(repo.commits[repo.tags["v1.0.1"]]) == {".gitattributes"}


@pytest.mark.parametrize(
    "old, new", [("license: mit", "license: cc0-1.0"), (TABLE, TABLE + "exclude: [notes/1.txt]\n"), ("t.csv", "u.csv")]
)
def test_a_changed_source_stops_it(release, hub, old, new):
    edit(release.source, old, new)
    result = publish(release.folder, ignore={"stale-output": "no reason will do"})
    assert codes(result, "error") == {"stale-output"} and hub.requests == []


def test_a_source_outside_the_release(release, hub, tmp_path, monkeypatch):
    source = release.source.rename(tmp_path / "source.yaml")
    assert build(source, release.folder).ok
    edit(source, "license: mit", "license: cc0-1.0")
    assert codes(publish(release.folder), "error") == {"stale-output"}
    monkeypatch.setenv("FORCEBODY_META_CACHE", str(tmp_path / "another machine"))
    edit(source, "license: cc0-1.0", "license: mit  # a comment changes nothing")
    with pytest.raises(CannotRun, match="--source"):
        publish(release.folder)
    assert publish(release.folder, source=source).ok


def test_an_anonymous_build_is_current(tmp_path, hub):
    release = built(tmp_path, hub, "anonymous: {citation: Anonymous}\n" + TABLE, anonymous=True)
    assert publish(release.folder).ok
    assert not any(b"Example Lab" in content for content in hub.repos[release.name].files.values())


def test_a_file_that_changes_after_the_check_is_not_sent(release, hub):
    _, plan = prepare(Candidate(release=release.folder), None, delete=False, progress=silent)
    write(release.folder, {"notes/1.txt": TOKEN})
    with pytest.raises(CannotRun, match="changed after it was checked"):
        carry_out(plan, silent)
    assert hub.repos[release.name].changes == []


COPIED = "".join(
    f"{n},{('train', 'test')[n // 10]},a sentence long enough to be no accident: {n % 10}\n" for n in range(20)
)


@pytest.mark.parametrize(
    "code, files, body",
    [
        ("secret", {"id_ed25519": KEY}, TABLE),
        ("secret", {"notes/run.sh": f"export HF_TOKEN={TOKEN}\n"}, TABLE),
        ("personal-data", {"t.csv": "who,email\nAnn Lee,ann.lee@mail.uni-x.edu\n"}, TABLE),
        (
            "split-leak",
            {"t.csv": "id,split,text\n" + COPIED},
            "tables: {t: {path: t.csv, key: id, splits: {by: split}}}\n",
        ),
    ],
    ids=["key", "token", "address", "leak"],
)
def test_what_cannot_be_taken_back_needs_a_reason(tmp_path, hub, code, files, body):
    release = built(tmp_path, hub, body, files)
    refused = publish(release.folder, quick=True)
    assert codes(refused, "error") == {code} and "reason" in said(refused, code)
    assert hub.requests == []
    edit(release.source, body, body + f"accept: [{{code: {code}, reason: It is made up.}}]\n")
    rebuild(release.folder)
    assert publish(release.folder, quick=True).ok


def test_the_manuals_recipe_erases_a_withdrawn_subject(tmp_path, hub):
    release = built(tmp_path, hub, files={"S01.gz": "stays", "S02.gz": "withdrawn", "notes/1.txt": "withdrawn"})
    publish(release.folder)
    (tmp_path / "S02.gz").unlink()
    write(tmp_path, {"notes/1.txt": "none"})
    edit(release.source, "1.0.0", "2.0.0")
    rebuild(tmp_path)
    assert publish(tmp_path, delete=True).ok
    recipe = (ROOT / "docs/versions.md").read_text().partition("```python\n")[2].partition("```")[0]
    exec(recipe.replace("OWNER/NAME", release.name), {})
    assert publish(tmp_path).ok
    repo = hub.repos[release.name]
    stored = {*hub.blobs.values(), *(content for files in repo.commits.values() for content in files.values())}
    assert b"withdrawn" not in stored and b"stays" in hub.blobs.values()
    assert repo.tags == {"v2.0.0": repo.head}


def test_a_credential_in_an_address_stops_it(tmp_path, hub):
    origin = "provenance: {sources: [{name: Raw, url: 'https://example.org/raw?token=made-up-1234'}]}\n"
    assert "credential-in-url" in codes(publish(built(tmp_path, hub, TABLE + origin).folder), "error")


_NOTES = st.sampled_from(["notes/1.txt", "notes/2.txt", "more/3.gz"])
_STEPS = st.one_of(
    st.tuples(st.sampled_from(["write", "remove", "exclude", "stray"]), _NOTES),
    st.tuples(st.sampled_from(["build", "release", "release"]), st.just("")),
    st.tuples(st.just("publish"), st.sampled_from(["", "delete"])),
)


@pytest.mark.slow
@settings(max_examples=6)
@given(st.lists(_STEPS, min_size=3, max_size=8))
@example([("publish", ""), ("remove", "notes/1.txt"), ("release", ""), ("publish", "delete")])
@example([("write", "more/3.gz"), ("publish", ""), ("release", ""), ("stray", "notes/2.txt"), ("release", "")])
def test_each_tag_equals_its_checksum_list(hub, steps):
    with tempfile.TemporaryDirectory() as folder:
        release = built(Path(folder), hub)
        hub.reset()
        source, excluded, patch, pinned = release.source.read_text(), set(), 0, {}
        for number, (action, subject) in enumerate([*steps, ("release", "delete")]):
            repo = hub.repos.get(release.name)
            if action == "write":
                write(release.folder, {subject: f"step {number}"})
            elif action == "remove":
                (release.folder / subject).unlink(missing_ok=True)
            elif action == "exclude":
                excluded.add(subject)
            elif action == "stray" and repo:
                repo.commit(repo.files | {subject: b"added on the web"})
            patch += action == "release"
            excluded = {path for path in excluded if (release.folder / path).exists()}
            release.source.write_text(source.replace("1.0.0", f"1.0.{patch}") + f"exclude: {sorted(excluded)}\n")
            if action in ("build", "release"):
                assert rebuild(release.folder).ok
            if action in ("publish", "release") and try_to_publish(release, delete=bool(subject)):
                pinned[f"v1.0.{patch}"] = (release.folder / "MD5SUMS.txt").read_bytes()
                assert not excluded & set(
                    hub.repos[release.name].commits[hub.repos[release.name].tags[f"v1.0.{patch}"]]
                )
        repo = hub.repos[release.name]
        assert f"v1.0.{patch}" in pinned and set(repo.tags) == set(pinned)
        for tag, commit in repo.tags.items():
            files = dict(repo.commits[commit])
            assert files.pop("MD5SUMS.txt") == pinned[tag] and repo.branches[f"release-{tag}"] == commit
            del files["croissant.json"], files[".gitattributes"]
            lines = [f"{hashlib.md5(content).hexdigest()}  {path}" for path, content in sorted(files.items())]
            assert lines == pinned[tag].decode().splitlines()


def try_to_publish(release, delete):
    try:
        return publish(release.folder, quick=True, delete=delete).ok
    except CannotRun as refusal:
        assert "never moved" in str(refusal)
        return False
