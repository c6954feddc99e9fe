"""Members of zip and tar files, through the store."""

import io
import random
import tarfile
import zipfile

import pytest
from helpers import make, said, write
from recording_files import tarred, zipped

from forcebody_meta.core import limits
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.scan.scanner import problems, request, scan
from forcebody_meta.storage import archives
from forcebody_meta.storage.local import LocalStore

MEMBERS = {"./b/2.txt": b"two" * 500, "a.txt": b"one", "b/é.txt": b"", "__MACOSX/._a.txt": b"x"}
PACKERS = {
    "d.zip": zipped,
    "stored.zip": lambda members: zipped(members, zipfile.ZIP_STORED),
    "d.tar": tarred,
    "d.tar.gz": lambda members: tarred(members, "gz"),
    "d.tar.xz": lambda members: tarred(members, "xz"),
}


def findings(folder, name):
    return list(problems(scan([request(LocalStore(folder), name, ())])))


@pytest.mark.parametrize("in_memory", [0, limits.MIB])
@pytest.mark.parametrize("name", PACKERS)
def test_members_open_in_any_order(tmp_path, name, in_memory, monkeypatch):
    monkeypatch.setattr(archives, "_IN_MEMORY_BYTES", in_memory)
    store = LocalStore(write(tmp_path, {name: PACKERS[name](MEMBERS)}))
    assert list(store.members(name)) == [f"{name}/{member}" for member in ("a.txt", "b/2.txt", "b/é.txt")]
    assert [store.open(path).read() for path in store.members(name)] == [b"one", b"two" * 500, b""]
    with store.open(f"{name}/b/2.txt") as file:
        assert (file.seek(0, 2), file.seek(1497), file.read()) == (1500, 1497, b"two")
    assert store.contains(f"{name}/a.txt")
    assert not store.contains(f"{name}/c.txt")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_archive_in_an_archive(tmp_path):
    store = LocalStore(write(tmp_path, {"a.zip": zipped({"b.tar.gz": tarred({"c.txt": "deep"}, "gz")})}))
    assert store.open("a.zip/b.tar.gz/c.txt").read() == b"deep"


def test_members_that_lead_elsewhere_are_left_out(tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "../beside.txt"
        for info in tarfile.TarInfo("../up.txt"), link, tarfile.TarInfo("fine.txt"):
            archive.addfile(info)
    write(tmp_path, {"d.tar": buffer.getvalue()})
    assert list(LocalStore(tmp_path).members("d.tar")) == ["d.tar/fine.txt"]
    (found,) = findings(tmp_path, "d.tar")
    assert found.code == "odd-member"
    assert "../up.txt" in found.message


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("kept", [0.1, 0.2, 0.3])
def test_an_archive_that_is_cut_short_is_named(tmp_path, name, kept):
    content = PACKERS[name]({f"{n}.bin": random.Random(n).randbytes(512) for n in range(8)})
    (found,) = findings(write(tmp_path, {name: content[: int(kept * len(content))]}), name)
    assert (found.code, found.file) == ("damaged-file", name)


def test_the_limits(tmp_path, monkeypatch):
    write(tmp_path, {"many.tar": tarred(dict.fromkeys("abc", b"")), "large.zip": zipped({"a": bytes(900_000)})})
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 2)
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 1000)
    for name, words in ("many.tar", "more than 2 members"), ("large.zip", "200 times its size"):
        with pytest.raises(Unreadable, match=words) as raised:
            LocalStore(tmp_path).members(name)
        assert raised.value.finding.code == "limit-exceeded"


@pytest.mark.parametrize("name", PACKERS)
def test_fuzz_damage_gives_members_or_a_finding(tmp_path, name):
    sound, chance = PACKERS[name](MEMBERS), random.Random(name)
    for turn in range(80):
        content = bytearray(sound)
        content[chance.randrange(min(len(content), 2600))] ^= chance.randint(1, 255)
        store = LocalStore(write(tmp_path / str(turn), {name: bytes(content)}))
        try:
            for path, entry in store.members(name).items():
                assert len(store.open(path).read()) == entry.size
        except Unreadable as error:
            assert error.finding.file.startswith(name)


def test_a_deflate64_zip_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "a\n1\n")  # so short a stream is the same in both methods
    content = bytearray(packed.getvalue())
    content[8] = content[content.index(b"PK\1\2") + 10] = 9
    files = {"t.csv": "a\n1\n", "d.zip": bytes(content)}
    listed = make(tmp_path / "listed", files=files)
    assert listed.ok and "Deflate64" in said(listed, "not-supported")
    opened = make(tmp_path / "opened", "tables: {t: d.zip/t.csv}\n", files)
    assert not opened.ok and "Deflate64" in said(opened, "not-supported")
    assert "damaged" not in f"{listed} {opened}"
