import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import codes, croissant, make, rebuild, write

from forcebody_meta.data.scan.cache import Cache
from forcebody_meta.storage import local


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("FORCEBODY_META_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_value_is_recalled_for_its_own_data_folder():
    Cache("a").remember("key", b"\0value")
    assert Cache("a").recall("key") == b"\0value"
    assert Cache("b").recall("key") is None


def test_threads_share_one_cache():
    cache = Cache("a")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: cache.remember(str(n), bytes([n])), range(100)))
        assert list(threads.map(cache.recall, map(str, range(100)))) == [bytes([n]) for n in range(100)]


def test_only_what_went_unused_for_a_month_is_pruned(monkeypatch):
    now = time.time()
    Cache("a").remember_all({"used": b"1", "unused": b"2"})
    monkeypatch.setattr(time, "time", lambda: now + 20 * 86_400)
    Cache("a").recall("used")
    monkeypatch.setattr(time, "time", lambda: now + 40 * 86_400)
    assert [Cache("a").recall(key) for key in ("used", "unused")] == [b"1", None]


def test_a_changed_value_is_not_recalled(folder):
    Cache("a").remember("key", b"the right value")
    [file] = folder.iterdir()
    file.write_bytes(file.read_bytes().replace(b"right", b"wrong"))
    assert Cache("a").recall("key") is None


def test_a_cache_that_cannot_be_written_recalls_nothing(folder):
    folder.write_text("a file in the folder's place")
    cache = Cache("a")
    cache.remember("key", b"value")
    assert cache.recall("key") is None


def test_swapped_folders_get_their_own_digests(tmp_path, monkeypatch):
    entry_of = local.entry_of  # unpacking writes many files in one tick of the clock
    monkeypatch.setattr(local, "entry_of", lambda *status: entry_of(*status)._replace(mtime=1, ctime=1))
    release, body = tmp_path / "release", "tables: {t: a/t.csv}\n"
    write(release, {"a/t.csv": "n\n1\n2\n", "b/t.csv": "n\n333\n"})
    assert make(release, body, {}).ok
    for old, new in ("ac", "ba", "cb"):
        (release / old).rename(release / new)
    assert "stale-output" in codes(rebuild(release, check=True))
    assert rebuild(release).ok
    subprocess.run(["md5sum", "--check", "--quiet", "MD5SUMS.txt"], cwd=release, check=True)
    assert croissant(release)["forcebodyMeta"]["tables"]["t"]["rows"] == 1
