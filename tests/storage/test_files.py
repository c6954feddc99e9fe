import hashlib
import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from helpers import (
    HEAD,
    TABLE,
    codes,
    croissant,
    edit,
    edit_croissant,
    loaded,
    make,
    node,
    npz,
    rebuild,
    said,
    status,
    stock,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from recording_files import audio, zipped

from forcebody_meta import CannotRun, check, load
from forcebody_meta.croissant.sums import parse_sums, render_sums
from forcebody_meta.storage.local import LocalStore

TRIAL = "trials/S01/S01_run_2.npz"


def picture(shade):
    buffer = io.BytesIO()
    Image.new("RGB", (2, 2), (shade, 0, 0)).save(buffer, "PNG")
    return buffer.getvalue()


def test_other_files_become_sets_with_their_media_types(tmp_path):
    files = {f"pictures/{label}/{n}.png": picture(n) for label in ("cat", "dog") for n in (1, 2)}
    files |= {
        f"{folder}/{n}.{kind}": {"wav": audio(seed=n), "zip": zipped({"n.txt": b"%d" % n})}.get(kind, "text")
        for folder, kind in (("sound", "wav"), ("notes", "txt"), ("odd", "xyz9"), ("packs", "zip"))
        for n in range(3)
    }
    assert make(
        tmp_path,
        "files: {pictures: {glob: pictures/**/*.png, labels: folder}}\n",
        files | {"pictures/cat/._1.png": "x"},
    ).ok
    document = croissant(tmp_path)
    formats = {
        n["@id"].removesuffix("-fileset"): n["encodingFormat"] for n in document["distribution"] if "includes" in n
    }
    assert formats == {
        "pictures": "image/png",
        "sound": ["audio/wav", "text/plain"],
        "notes": "text/plain",
        "odd": "application/octet-stream",
        "packs": "application/zip",
    }
    assert [r["@id"] for r in document["recordSet"]] == ["schema", "pictures", "notes", "sound"]
    report = check(tmp_path)
    assert codes(report) == set()
    assert status(report, "value-mismatch") == "passed"
    (tmp_path / "pictures/cat/._1.png").unlink()
    assert [record["label"] for record in stock(tmp_path, "pictures")] == ["cat", "cat", "dog", "dog"]
    [record] = loaded(tmp_path, "pictures", where={"label": "dog", "id": "2"})
    assert record["image"][0, 0].tolist() == [2, 0, 0]


def test_mlcroissant_gets_exactly_the_files_of_a_set(tmp_path):
    files = {"x/t[1].npz": npz(v=1), "x/b.npz": npz(v=1), "x/old/c.npz": npz(w=1)}
    assert make(tmp_path, "arrays: {top: x/*.npz}\n", files).ok
    assert codes(check(tmp_path)) == set()
    assert [record["path"] for record in stock(tmp_path, "top")] == ["x/b.npz", "x/t[1].npz"]


def test_a_flipped_byte_with_size_and_mtime_kept(demo):
    rebuild(demo)
    path = demo / TRIAL
    before, content = path.stat(), bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert TRIAL in said(check(demo), "digest-mismatch")
    assert "MD5SUMS.txt" in said(rebuild(demo, check=True), "stale-output")


def test_missing_and_extra_are_apart(demo):
    (demo / TRIAL).unlink()
    write(demo, {"stray.txt": "x"})
    report = check(demo)
    assert TRIAL in said(report, "missing-file") and said(report, "extra-file").startswith("stray.txt")
    assert "digest-mismatch" not in codes(report)


@pytest.mark.parametrize(
    "line", ["{0}  {1}\r\n", "{0} *{1}\n", "MD5 ({1}) = {0}\n", "{0} {1}", "\ufeff# made by hand\n\n{0}\t./{1}\n"]
)
def test_checksum_lists_as_others_write_them(tmp_path, line):
    write(tmp_path, {"a b.txt": "x", "MD5SUMS": line.format(hashlib.md5(b"x").hexdigest().upper(), "a b.txt")})
    assert status(check(tmp_path), "digest-mismatch") == "passed"
    write(tmp_path, {"a b.txt": "y"})
    assert "a b.txt" in said(check(tmp_path), "digest-mismatch")


NAMES = st.text(
    st.sampled_from("\\\n\r *-#é\t") | st.characters(exclude_characters="/\0", exclude_categories=["Cs"]),
    min_size=1,
    max_size=8,
)


@settings(max_examples=60)
@given(st.sets(NAMES.filter(lambda name: name not in (".", "..")), min_size=1, max_size=5))
def test_md5sum_accepts_our_list_for_any_file_names(names):
    digests = {name: hashlib.md5(name.encode()).hexdigest() for name in names}
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {name: name for name in names} | {"the list of sums": render_sums(digests)})
        assert (
            subprocess.run(
                ["md5sum", "-c", "--strict", "--quiet", "the list of sums"], cwd=folder, stdin=subprocess.DEVNULL
            ).returncode
            == 0
        )
    read = parse_sums("list", render_sums(digests))
    assert all(read.digests[name][1] == digest for name, digest in digests.items() if "\\" not in name)


def test_converted_line_ends_get_a_hint(demo):
    edit(demo / "subjects.csv", "\n", "\r\n", -1)
    assert "Only the line ends differ" in said(check(demo), "digest-mismatch")


def test_an_edited_card_is_not_damage_to_the_data(demo):
    edit(demo / "README.md", "Quick start", "Start")
    assert codes(check(demo)) == {"card-edited"}


def test_clutter_is_never_listed(tmp_path):
    clutter = dict.fromkeys([".git/HEAD", ".cache/x", ".DS_Store", "x/._a.npz", ".env", "__MACOSX/a", "~$t.xlsx"], "x")
    report = make(tmp_path, TABLE, {"t.csv": "a\n1\n", "x/a.npz": npz(v=1), "big.zip.crdownload": "x", **clutter})
    assert set(parse_sums("", (tmp_path / "MD5SUMS.txt").read_bytes()).digests) == {
        "t.csv",
        "x/a.npz",
        "big.zip.crdownload",
        "README.md",
        "SCHEMA_v1.0.csv",
    }
    assert (
        ".env" in said(report, "hidden-file") and "big.zip" in said(report, "partial-download") and check(tmp_path).ok
    )


def test_a_snapshot_in_the_hub_cache_checks_like_any_folder(demo, tmp_path):
    repo = tmp_path / "hub/datasets--o--n"
    for number, path in enumerate(p for p in demo.rglob("*") if p.is_file()):
        blob, link = repo / f"blobs/{number}", repo / "snapshots/abc" / path.relative_to(demo)
        write(blob.parent, {blob.name: path.read_bytes()})
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(blob, link.parent))
    report = check(repo / "snapshots/abc")
    assert not codes(report) and not report.unseen


def test_a_link_that_leaves_is_followed_only_on_request(tmp_path):
    folder = write(tmp_path / "release", {"t.csv": "a\n1\n"})
    (folder / "link.txt").symlink_to(write(tmp_path, {"outside.txt": "x"}) / "outside.txt")
    assert "link.txt" in said(make(folder), "outside-link") and "link.txt" not in (folder / "MD5SUMS.txt").read_text()
    assert rebuild(folder, follow_links=True).ok and "link.txt" in (folder / "MD5SUMS.txt").read_text()
    assert check(folder, follow_links=True).ok and codes(check(folder)) == {"outside-link", "missing-file"}


def test_pipes_and_loops_are_reported_and_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "a").mkdir()
    (tmp_path / "a/loop").symlink_to(tmp_path / "a")
    found = said(make(tmp_path), "unreadable-file")
    assert "pipe:" in found and "a/loop:" in found


def test_too_many_files_in_a_folder_stop_a_publish(tmp_path, cli, hub):
    report = make(tmp_path, "  hub: o/crowded\n", {f"x/{n}.bin": "" for n in range(10_001)})
    assert "10,001 entries" in said(report, "hub-limit")
    result = cli("publish", tmp_path, "--yes")
    assert result.status == 1 and "error: hub-limit" in result.out and hub.requests == []


@pytest.mark.parametrize("absolute", [False, True])
def test_no_path_leads_out(tmp_path, absolute):
    write(tmp_path, {"x.csv": "a\n1\n", "x.npz": npz(v=1)})
    folder, out = tmp_path / "release", str(tmp_path) if absolute else ".."
    for body in (
        f"tables: {{t: {out}/x.csv}}",
        f"arrays: {{x: {out}/*.npz}}",
        f"tables: {{t: {{path: {out}/y.csv, derive: {{files: {{f: '{{n}}.csv'}}}}}}}}",
    ):
        assert out in said(make(folder, body), "unsafe-path")
    body, files = (
        "tables: {t: t.csv}\narrays: {x: {glob: '*.npz', row: t.p}}\n",
        {"t.csv": "p\na.npz\n", "a.npz": npz(v=1)},
    )
    assert "t.csv:3" in said(make(folder, body, files | {"t.csv": f"p\na.npz\n{out}/x.npz\n"}), "unsafe-path")
    assert make(folder, body, files).ok and not (tmp_path / "y.csv").exists()
    edit(folder / "t.csv", "a.npz", f"{out}/x.npz")
    with pytest.raises(CannotRun, match="leads out"):
        loaded(folder, fields=["v"])
    edit(folder / "MD5SUMS.txt", "  a.npz", f"  {out}/x.npz")
    edit_croissant(folder, lambda d: node(d, "t.csv").update(contentUrl=f"{out}/x.csv"))
    found = said(check(folder), "unsafe-path")
    assert "MD5SUMS.txt:3" in found and "croissant.json" in found


def test_outputs_are_not_written_or_removed_through_a_forged_path(tmp_path):
    folder, outside = tmp_path / "release", write(tmp_path / "outside", {"keep.csv": "x"})
    make(folder)
    edit_croissant(folder, lambda d: d["forcebodyMeta"]["outputs"].append("../outside/keep.csv"))
    assert rebuild(folder).ok
    (folder / "parquet").symlink_to(outside)
    with pytest.raises(CannotRun, match="outside"):
        make(folder, files={"t.csv": "a\n007\n"})
    assert os.listdir(outside) == ["keep.csv"]


def test_a_remote_context_is_never_fetched(demo, hub):
    edit_croissant(demo, lambda d: node(d, "trials").update({"@context": [f"{hub.url}/context"]}))
    assert hub.url in said(check(demo), "bad-context") and hub.requests == []


def test_an_archive_that_climbs_is_not_unpacked(tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo(f"{tmp_path}/escaped.txt"))
    overlay = f"""\
croissant:
  distribution:
    - {{"@type": "cr:FileSet", "@id": inner, containedIn: {{"@id": a.tar}}, encodingFormat: text/plain, includes: "*"}}
  recordSet:
    - "@type": cr:RecordSet
      "@id": texts
      field:
        "@type": cr:Field
        "@id": texts/x
        dataType: sc:Text
        source: {{fileSet: {{"@id": inner}}, extract: {{fileProperty: content}}}}
{TABLE}"""
    folder = tmp_path / "release"
    assert make(folder, overlay, {"t.csv": "a\n1\n", "a.tar": buffer.getvalue()}, HEAD).ok
    report = check(folder)
    assert "leads out of the archive" in said(report, "odd-member") and status(report, "value-mismatch") == "skipped"
    with pytest.raises(CannotRun, match="leads out of the archive"):
        list(load(folder).records("texts"))
    assert not (tmp_path / "escaped.txt").exists()


def test_a_listed_file_that_has_become_a_link_out_of_the_release_is_not_opened(tmp_path):
    write(tmp_path, {"release/a.txt": "ours", "secret.txt": "theirs"})
    store = LocalStore(tmp_path / "release")
    assert list(store.files) == ["a.txt"] and store.has("a.txt")
    (tmp_path / "release/a.txt").unlink()
    (tmp_path / "release/a.txt").symlink_to(tmp_path / "secret.txt")
    assert not store.has("a.txt")
