"""Against a real MinIO. The data is synthetic."""

import gzip
import io
import json
import multiprocessing
import os
import random
import shutil
import signal
import zipfile

import numpy as np
import pytest
import recording_files
import video_files
from distributed import LocalCluster
from helpers import HEAD, edit_croissant, make, npz, parquet, snapshot, write
from loopback_s3 import KEY_ID, SECRET, running_minio
from PIL import Image

from forcebody_meta import CannotRun, build, check, export, init, load, load_collection, review
from forcebody_meta.commands.excerpts import spread
from forcebody_meta.core import workers
from forcebody_meta.data.recordings import guard
from forcebody_meta.data.recordings.lazy import in_memory
from forcebody_meta.data.recordings.opening import locate
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.data.scan import scanner
from forcebody_meta.data.scan.visit import visit
from forcebody_meta.data.tables import shards
from forcebody_meta.storage import retries
from forcebody_meta.storage.address import open_data
from forcebody_meta.storage.objects import file as object_file
from forcebody_meta.storage.objects import store as objects
from forcebody_meta.storage.objects.place import Listed

pytestmark = pytest.mark.skipif(not shutil.which("minio"), reason="needs `minio` on the PATH")

SOURCE = (
    HEAD
    + """\
tables:
  trials: {path: trials.csv, key: trial}
  events: events/*.csv
  scores: scores/*.parquet
arrays:
  walks:
    glob: walks/*.npz
    row: trials.file
files:
  pictures: {glob: pictures/*.png}
"""
)


def png(shade):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(buffer, "png")
    return buffer.getvalue()


def gait(trials=6):
    random = np.random.default_rng(0)
    files = {f"walks/{n}.npz": npz(force=random.normal(size=(20 + n, 3)), mass=60.5 + n) for n in range(trials)}
    files["trials.csv"] = "trial,file\n" + "".join(f"t{n},walks/{n}.npz\n" for n in range(trials))
    files |= {f"events/{n}.csv": f"event,time\ne{n},{n}.5\nf{n},{'' if n else 1}\n" for n in range(3)}
    files |= {f"scores/{n}.parquet": parquet({"id": [2 * n, 2 * n + 1], "score": [n, n or None]}) for n in range(3)}
    return files | {f"pictures/{name}.png": png(40 * n) for n, name in enumerate(["a", "b c", "d#1", "é 100%"])}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio")) as minio:
        yield minio


@pytest.fixture
def s3(server, monkeypatch):
    server.reset()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(retries, "sleep", lambda seconds: None)
    object_file.forget_blocks()
    return server


@pytest.fixture
def lab(s3, tmp_path, monkeypatch):
    """The address of a copy of `data`, beside which lies the source."""
    monkeypatch.chdir(write(tmp_path, {"dataset.yaml": SOURCE}))
    return s3.upload(write(tmp_path / "data", gait()))


def built(data, out, **options):
    report = build("dataset.yaml", data, out, **options)
    assert report.ok, report.findings
    return report


def verdict(report):
    """Without the rule that runs `datasets`, which needs a folder."""
    outcomes = [outcome for outcome in report.checks if outcome.code != "datasets-mismatch"]
    return [*report.findings, *outcomes, str(report.coverage)]


@pytest.mark.slow
def test_each_command_gives_what_it_gives_for_a_folder(lab, s3, tmp_path, cli):
    s3.put(lab, ".env", b"hidden")
    write(tmp_path / "data", {".env": "hidden"})
    for marker in ("", "walks/", "nothing/"):  # as a console makes folders
        s3.put(lab, marker, b"")
    assert built(lab, "meta").findings == built("data", "local").findings
    assert snapshot(tmp_path / "meta") == snapshot(tmp_path / "local")
    assert verdict(check("meta", lab)) == verdict(check("local", "data"))
    for far, near in zip(
        *(load(*at).records("trials", fields="*") for at in (("meta", lab), ("local", "data"))), strict=True
    ):
        np.testing.assert_equal(far, near)
    assert len(list(load("meta", lab, verify=True).records("pictures"))) == 4

    drafted = cli("init", lab, "-o", "far.yaml")
    assert f"--data {lab} --out meta" in drafted.out
    init("data", "near.yaml", name="gait")
    assert (tmp_path / "far.yaml").read_text() == (tmp_path / "near.yaml").read_text()
    assert cli("review", "meta", "--data", lab, "-o", "review.html").status == 0
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert not any(word.encode() in path.read_bytes() for word in (KEY_ID, SECRET, s3.url))


def test_a_whole_release_in_a_bucket_is_checked_there(s3, tmp_path):
    assert make(tmp_path).ok
    address = s3.upload(tmp_path, prefix="")
    assert verdict(check(address)) == verdict(check(tmp_path))
    assert len(load(f"{address}croissant.json").records("t")) == 2
    s3.put(address, "t.csv", b"a,b\n1,x\n2,z\n")
    assert "digest-mismatch" in {finding.code for finding in check(address).findings}


def test_a_build_fetches_each_byte_once_and_a_rebuild_only_what_changed(lab, s3, tmp_path, monkeypatch):
    built(lab, "meta", cache=False)
    assert s3.fetched == {path: entry.size for path, entry in open_data(lab).files.items()}

    s3.reset()
    object_file.forget_blocks()
    monkeypatch.setattr(object_file, "BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr(object_file, "KEPT_BYTES", 1 << 21)  # so that memory cannot hold the large table
    rows = "".join(f"e{n},{n}.25\n" for n in range(300_000))
    s3.put(lab, "events/large.csv", f"event,time\n{rows}".encode())
    sizes = {path: entry.size for path, entry in open_data(lab).files.items()}
    built(lab, "meta")
    # Parquet is read by ranges for each question, and so again once it has left the memory.
    assert all(s3.fetched[path] == size for path, size in sizes.items() if not path.endswith(".parquet"))

    s3.reset()
    object_file.forget_blocks()
    changed = npz(force=np.ones((20, 3)), mass=60.5)
    assert len(changed) == sizes["walks/0.npz"]
    s3.put(lab, "walks/0.npz", changed)
    s3.put(lab, "walks/1.npz", gait()["walks/1.npz"])  # the same bytes, and so the same ETag
    assert "MD5SUMS.txt" in built(lab, "meta").written
    assert {path for path in s3.fetched if not path.endswith(".parquet")} == {"walks/0.npz"}


def test_an_object_reads_and_seeks_as_a_file_does(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(object_file, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(object_file, "KEPT_BYTES", 10_000)
    chance = random.Random(0)
    files = {f"{size}.bin": chance.randbytes(size) for size in (0, 1, 1000, 30_001)}
    store = open_data(s3.upload(write(tmp_path, files)))
    for path, content in files.items():
        with store.open(path) as far, io.BytesIO(content) as near:
            for _ in range(25):
                at, count = chance.randrange(len(content) + 5), chance.choice([-1, 0, 1, 999, 9000])
                assert (far.seek(at), far.read(count), far.tell()) == (near.seek(at), near.read(count), near.tell())


def test_archives_and_packed_tables_are_read_in_place(s3, tmp_path, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for n in range(3):
            archive.writestr(f"cat/{n}.png", png(40 * n))
    address = s3.upload(
        write(tmp_path / "gait", {"p.zip": packed.getvalue(), "t.csv.gz": gzip.compress(b"a,b\n1,x\n")})
    )
    monkeypatch.chdir(tmp_path)
    init(address, license="mit", creators=["Example Lab"], description="A synthetic dataset.")
    built(address, "meta"), built("gait", "local")
    assert snapshot(tmp_path / "meta") == snapshot(tmp_path / "local")
    assert verdict(check("meta", address)) == verdict(check("local", "gait"))


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results(s3, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"dataset.yaml": SOURCE}))
    lab = s3.upload(write(tmp_path / "data", gait(40)))
    for module, name in ((scanner, "_BATCH_COST"), (shards, "_TASK_COST"), (spread, "_TASK_COST")):
        monkeypatch.setattr(module, name, 1)
    built("data", "local")
    sent, submit = set(), workers.Cluster.submit

    def noting(cluster, work, *arguments):
        sent.add(arguments[0].func.__name__ if work is shards._with_digests else work.__name__)
        return submit(cluster, work, *arguments)

    monkeypatch.setattr(workers.Cluster, "submit", noting)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, cluster.get_client() as client:
        on_dask, victims, steps = {"scheduler": cluster.scheduler_address}, list(client.run(os.getpid).values())[:1], []

        def kill_a_worker(task, done, total):
            steps.append(task)
            if victims and done > total // 4:
                assert done < total
                os.kill(victims.pop(), signal.SIGKILL)

        built(lab, "meta", cache=False, progress=kill_a_worker, **on_dask)
        assert not victims and snapshot(tmp_path / "meta") == snapshot(tmp_path / "local")
        assert sent == {"visit_all", "_parsed_whole", "_each", "_seen"}
        assert not [
            key for key in object_file._blocks.kept if key[0].endswith((".npz", ".png"))
        ]  # the workers read them

        checked = check("meta", lab, **on_dask)
        assert checked.ok and verdict(checked) == verdict(check("local", "data"))
        review("meta", "far.html", data=lab, **on_dask), review("meta", "near.html", data=lab)
        assert (tmp_path / "far.html").read_text() == (tmp_path / "near.html").read_text()
        assert export("meta", "far", data=lab, **on_dask).ok and export("local", "near", data="data").ok
        assert snapshot(tmp_path / "far") == snapshot(tmp_path / "near")
        assert sent >= {"profile_batch", "run_pass", "_read_rows", "fingerprints"}
        assert verdict(check("local", "data", **on_dask)) == verdict(checked)  # from a folder that they share


def refusal(cli, *words):
    result = cli(*words)
    assert result.status == 2 and "Unexpected" not in result.text
    assert KEY_ID not in result.text and SECRET not in result.text
    return result.text


def test_credentials_that_are_missing_or_wrong_are_named_and_never_shown(lab, s3, cli, monkeypatch):
    words = "build", "dataset.yaml", "--data", lab, "--out", "meta", "--json"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET + "x")
    assert "refuses the credentials (SignatureDoesNotMatch)" in refusal(cli, *words)
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "PartialCredentialsError" in refusal(cli, *words)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    s3.reset()
    assert "No credentials were found" in refusal(cli, *words)
    assert "with no credentials" in refusal(cli, "init", f"s3://{KEY_ID}:{SECRET}@lab/gait")
    assert not s3.requests
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
    assert "cannot be listed: access is denied" in refusal(cli, *words)
    assert not os.path.exists("meta")


def test_a_profile_gives_the_credentials(lab, tmp_path, monkeypatch):
    write(tmp_path, {"keys": f"[lab]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID"), monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "lab")
    assert set(open_data(lab).files) == set(gait())


@pytest.mark.parametrize("denied", ["walks/2.npz", "events/1.csv", "scores/1.parquet", "pictures/a.png"])
def test_a_denied_object_is_an_error_on_that_file(lab, s3, monkeypatch, denied):
    built("data", "local")
    s3.make_public(lab, but=denied)
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
    for report in (build("dataset.yaml", lab, "meta"), check("local", lab)):
        errors = {(f.code, f.file, "access is denied" in f.message) for f in report.findings if f.severity == "error"}
        assert errors == {("unreadable-file", denied, True)}


def test_a_wrong_address_is_explained(lab, cli):
    assert f"no objects under {lab[:-1]}/" in refusal(cli, "init", lab[:-1])  # not even those under `gait`
    assert "There is no bucket s3://absent" in refusal(cli, "init", "s3://absent/gait")
    assert "--out" in refusal(cli, "build", "dataset.yaml", "--data", lab)
    assert "--out" in refusal(cli, "build", "dataset.yaml", "--data", lab, "--out", f"{lab}/meta")
    assert "takes a folder" in refusal(cli, "sample", "dataset.yaml", "--data", lab, "-o", "small")


def test_a_broken_connection_is_tried_again_and_never_blamed_on_a_file(lab, s3, tmp_path, cli):
    s3.breaks = lambda path: s3.requests.count(path) == 1
    built(lab, "meta"), built("data", "local")
    assert snapshot(tmp_path / "meta") == snapshot(tmp_path / "local")
    for broken in ("walks/2.npz", "events/1.csv"):
        object_file.forget_blocks()
        s3.breaks = lambda path, broken=broken: path.endswith(broken)
        assert f"{lab}/{broken} cannot be read: the connection failed" in refusal(cli, "check", "meta", "--data", lab)


def test_an_object_that_changes_after_the_listing_is_not_mixed_with_its_old_self(lab, s3):
    store = open_data(lab)
    s3.put(lab, "trials.csv", b"other")
    with pytest.raises(CannotRun, match="trials.csv changed while it was being read"):
        store.open("trials.csv")


def test_no_address_in_a_file_opens_a_store(lab, s3, tmp_path):
    folder = tmp_path / "stranger"
    assert make(folder).ok
    (folder / "t.csv").unlink()
    for address in (f"{lab}/trials.csv", f"{lab}/trials.csv".replace("s3:", "gs:")):
        edit_croissant(
            folder,
            lambda doc, at=address: [f.update(contentUrl=at) for f in doc["distribution"] if f["name"] == "t.csv"],
        )
        assert address in (folder / "croissant.json").read_text()
        assert not check(folder, fetch="all", allow_private=True, strict=True).ok
        with pytest.raises(CannotRun):
            list(load(folder, download=True, allow_private=True).records("t"))
    write(tmp_path, {"all.yaml": json.dumps({"format": 1, "releases": {"one": lab}})})
    with pytest.raises(CannotRun, match="Only an address that you type"):
        load_collection(tmp_path / "all.yaml")
    assert not s3.requests


def ends_well_when_forked(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(20)
    return child.exitcode == 0


def test_a_forked_process_reads_too(lab):
    """As the workers of a DataLoader do."""
    store = open_data(lab)
    assert ends_well_when_forked(lambda: store.open("trials.csv").read())


def test_gs_against_a_server_that_speaks_the_same_xml(lab, s3, tmp_path):
    s3.make_public(lab, but="walks/2.npz")
    assert [f.file for f in build("dataset.yaml", lab.replace("s3:", "gs:"), "meta").findings if "denied" in f.message]
    s3.make_public(lab)
    for empty in ("walks/", "nothing/", "empty.txt"):
        s3.put(lab, empty, b"")
    write(tmp_path / "data", {"empty.txt": ""})
    s3.reset()
    s3.breaks = lambda path: s3.requests.count(path) == 1
    built(lab.replace("s3:", "gs:"), "meta"), built("data", "local")
    assert s3.fetched and snapshot(tmp_path / "meta") == snapshot(tmp_path / "local")

    def refuses():
        with pytest.raises(CannotRun, match="spawn"):
            open_data(lab.replace("s3:", "gs:"))

    assert ends_well_when_forked(refuses)


def test_a_key_that_is_no_path_is_named(lab, monkeypatch):
    """MinIO refuses such keys, and S3 takes them."""
    listed = objects.list_objects
    monkeypatch.setattr(objects, "list_objects", lambda at: [*listed(at), Listed("gait/../up.csv", 1, "e")])
    report = build("dataset.yaml", lab, "meta")
    assert [(f.code, f.file) for f in report.findings if f.severity == "error"] == [("unreadable-file", "../up.csv")]


@pytest.mark.slow
def test_formats_that_a_library_reads_give_the_same_fields_and_large_ones_need_no_copy(s3, tmp_path, monkeypatch):
    files = {"a.h5": recording_files.hdf5(), "a.mp4": video_files.encoded(), "a.dcm": recording_files.dicom()}
    files |= {"a.wav": recording_files.audio(), **recording_files.wfdb_record()}
    far, near = open_data(s3.upload(write(tmp_path, files))), open_data(tmp_path)
    copied, copy = [], guard.copyfileobj
    monkeypatch.setattr(guard, "copyfileobj", lambda file, to: copied.append(to.name[-3:]) or copy(file, to))
    monkeypatch.setattr(guard, "_LARGEST_COPIED", 0)
    guard._stop()  # its reader would keep the endpoint of an earlier test
    for path in ("a.h5", "a.mp4", "a.dcm", "a.wav", "r1.hea"):
        facts = [visit(scanner.request(store, path, ["md5"])) for store in (far, near)]
        assert facts[0] == facts[1] and not facts[0].problem
        names = [name for name, _, _ in facts[0].layout.fields()]
        values = (read_fields(locate(store, path), names) for store in (far, near))
        np.testing.assert_equal(*({name: in_memory(value) for name, value in own.items()} for own in values))
    assert set(copied) == {"dcm", "wav", "hea", "dat", "atr"}
