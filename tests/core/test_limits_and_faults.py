import errno
import gzip
import io
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
import zipfile

import pytest
from helpers import HEAD, TABLE, codes, edit, make, rebuild, said, snapshot, write

from forcebody_meta import CannotRun, check
from forcebody_meta.core import limits
from forcebody_meta.data.scan import scanner, visit

COMMAND = [sys.executable, "-m", "forcebody_meta"]
ARRAYS = HEAD + "arrays: {x: 'a.np?'}\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in members:
            with archive.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
    return buffer.getvalue()


def parquet_of_nulls():
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer, block = io.BytesIO(), pa.table({"a": pa.nulls(10**7, pa.int8())})
    with pq.ParquetWriter(buffer, block.schema) as writer:
        for _ in range(8):
            writer.write_table(block, 10**7)
    return buffer.getvalue()


def laughs():
    levels = (f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    return HEAD + "croissant:\n  l0: &l0 lol\n" + "".join(levels)


HUGE_HEADER = b"\x93NUMPY\x02\x00" + struct.pack("<I", 2**31)
PAST_A_LIMIT = {
    "source size": (lambda: {"dataset.yaml": HEAD + "#" * limits.SOURCE_BYTES}, "8 MiB"),
    "nesting": (lambda: {"dataset.yaml": HEAD + "croissant: " + "[" * 100_000}, "levels deep"),
    "nesting by aliases": (
        lambda: {
            "dataset.yaml": HEAD
            + "croissant:\n  a0: &a0 x\n"
            + "".join(f"  a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 900))
        },
        "levels deep",
    ),
    "aliases": (lambda: {"dataset.yaml": laughs()}, "aliases expanded"),
    "expression": (lambda: {"dataset.yaml": HEAD + "figures: {a: " + "1+" * 50_000 + "1}"}, "2,000 characters"),
    "npy header": (lambda: {"dataset.yaml": ARRAYS, "a.npy": HUGE_HEADER + bytes(200)}, "its header has"),
    "npz header": (
        lambda: {"dataset.yaml": ARRAYS, "a.npz": zipped([("v.npy", [HUGE_HEADER, bytes(10**7)])])},
        "its header has",
    ),
    "members": (
        lambda: {"dataset.yaml": ARRAYS, "a.npz": zipped((str(n), []) for n in range(limits.ARCHIVE_MEMBERS + 1))},
        "200,001 members",
    ),
    "gzip": (
        lambda: {"dataset.yaml": HEAD + "tables: {t: t.csv.gz}", "t.csv.gz": gzip.compress(b"0" * 10**7) * 100},
        "unpacks to more",
    ),
    "xlsx": (
        lambda: {"dataset.yaml": HEAD + "tables: {t: t.xlsx}", "t.xlsx": zipped([("a", [bytes(10**7)] * 60)])},
        "unpacks to more",
    ),
    "parquet": (
        lambda: {"dataset.yaml": HEAD + "tables: {t: t.parquet}", "t.parquet": parquet_of_nulls()},
        "unpacks to more",
    ),
    "columns": (lambda: {"dataset.yaml": HEAD + TABLE, "t.csv": "a" + "," * 10**6}, "50,000 columns"),
}


def capped(*words):
    """Under 1.5 GB of memory and 30 s of CPU, past which the system kills it."""
    script = 'ulimit -d 1500000; ulimit -t 30; exec "$@"'
    return subprocess.run(["bash", "-c", script, "-", *COMMAND, *words], capture_output=True, text=True)


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_comes_a_refusal(tmp_path, name):
    files, words = PAST_A_LIMIT[name]
    run = capped("build", write(tmp_path, files()) / "dataset.yaml")
    assert run.returncode in (1, 2) and words in run.stdout + run.stderr and "Traceback" not in run.stderr


@pytest.mark.parametrize("depth", [60, 100_000])
def test_a_deep_croissant_file_is_refused(tmp_path, depth):
    run = capped("check", write(tmp_path, {"croissant.json": '{"a":' * depth + "1" + "}" * depth}))
    assert run.returncode == 1 and ("limit-exceeded" in run.stdout or "invalid-croissant" in run.stdout)


def test_a_huge_croissant_file_is_refused(tmp_path):
    with open(tmp_path / "croissant.json", "wb") as file:
        file.truncate(limits.METADATA_BYTES + 1)
    assert "256 MiB" in capped("check", tmp_path).stdout


def change_everything(demo):
    edit(demo / "dataset.yaml", "version: 1.0.0", "version: 1.1.0")
    edit(demo / "subjects.csv", "female", "NA")  # which needs a twin


def visible(folder):
    return {name: content for name, content in snapshot(folder).items() if not name.startswith(".")}


@pytest.mark.slow
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_each_step_of_writing(demo, tmp_path, monkeypatch, fault):
    change_everything(demo)
    old = visible(demo)
    finished = shutil.copytree(demo, tmp_path / "finished")
    rebuild(finished)
    new, mixed = visible(finished), 0
    for step in range(100):
        folder, calls = shutil.copytree(demo, tmp_path / str(step)), []

        def failing(real, step=step, calls=calls):
            def call(*args, **kwargs):
                calls.append(real)
                if len(calls) == step + 1:
                    raise fault
                return real(*args, **kwargs)

            return call

        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "unlink"):
                patch.setattr(os, name, failing(getattr(os, name)))
            try:
                rebuild(folder, cache=False)
                break
            except (CannotRun, KeyboardInterrupt):
                pass
        now = visible(folder)
        assert all(content in (old.get(name), new.get(name)) for name, content in now.items())
        if now not in (old, new):
            mixed += 1
            assert "output-mismatch" in codes(check(folder, quick=True), "error")
        assert rebuild(folder).ok and visible(folder) == new
    assert step >= 12 and mixed >= 4


KILLED_AT = """
import os, signal, sys, forcebody_meta
replace, calls = os.replace, []
def dying(*args):
    calls.append(1)
    if len(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*args)
os.replace = dying
forcebody_meta.build(sys.argv[1])
"""


@pytest.mark.parametrize("step", [1, 3, 5])
def test_a_killed_first_build_is_mended_even_after_an_edit(tmp_path, step):
    write(tmp_path, {"dataset.yaml": HEAD + TABLE, "t.csv": "a\n007\n"})
    assert (
        subprocess.run([sys.executable, "-c", KILLED_AT, tmp_path / "dataset.yaml", str(step)]).returncode
        == -signal.SIGKILL
    )
    assert not (tmp_path / "croissant.json").exists()
    assert make(tmp_path, files={"t.csv": "b\n1\n"}).ok and not codes(check(tmp_path))
    assert not (tmp_path / "parquet").exists()


def test_two_builds_at_once(demo):
    write(demo.parent, {"other.yaml": (demo / "dataset.yaml").read_text().replace("1.0.0", "2.0.0")})
    (demo / "dataset.yaml").rename(demo.parent / "one.yaml")
    sources = [demo.parent / name for name in ("one.yaml", "other.yaml") * 2]
    runs = [
        subprocess.Popen([*COMMAND, "build", source, "--data", demo], stdout=subprocess.DEVNULL) for source in sources
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert not codes(check(demo)) and len(list(demo.glob("SCHEMA*"))) == 1


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """The data files that the scan opens, with a cache of its own."""
    monkeypatch.setenv("FORCEBODY_META_CACHE", str(tmp_path / "cache"))
    paths, read = [], visit._read
    monkeypatch.setattr(visit, "_read", lambda one: (one.structure and paths.append(one.path)) or read(one))
    time.sleep(0.05)  # a file that was written just now is not cached
    return paths


def test_a_warm_build_reads_only_what_changed_and_check_reads_all(demo, reads):
    rebuild(demo)
    reads.clear()
    (demo / "trials/S01/S01_run_2.npz").touch()
    assert rebuild(demo).written == [] and reads == ["trials/S01/S01_run_2.npz"]
    assert check(demo).ok and len(reads) > 28


@pytest.mark.parametrize(
    "damage", [lambda text: text[:5000], lambda text: text.replace(b'"md5": ', b'"md4": '), lambda _: b"\xff\0["]
)
def test_a_damaged_cache_is_dropped(demo, tmp_path, reads, damage):
    rebuild(demo)
    [cache] = (tmp_path / "cache").iterdir()
    cache.write_bytes(damage(cache.read_bytes()))
    assert rebuild(demo).written == [] and len(reads) == 2 * 28
    assert rebuild(demo).written == [] and len(reads) == 2 * 28


def test_an_interrupted_scan_resumes(demo, reads, monkeypatch):
    monkeypatch.setattr(scanner, "_BATCH_COST", 1)

    def interrupt(task, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuild(demo, progress=interrupt)
    reads.clear()
    assert rebuild(demo).written == [] and 0 < len(reads) < 15


def test_a_file_that_changes_while_it_is_read(demo, monkeypatch):
    read = visit._read

    def read_and_grow(request):
        facts = read(request)
        if request.path.endswith("S01_run_2.npz"):
            with open(request.entry.location, "ab") as file:
                file.write(b"more")
        return facts

    monkeypatch.setattr(visit, "_read", read_and_grow)
    assert "S01_run_2.npz" in said(rebuild(demo, cache=False), "file-changed")
