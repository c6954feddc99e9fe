"""Nothing gives fewer rows or files than the release records, unless it is asked to."""

import pytest
from helpers import drop_lines, edit_croissant, loaded, make, npz, parquet

from forcebody_meta import CannotRun, export, load, sample

ROWS = "n,name\n" + "".join(f"{n},r{n}\n" for n in range(6))
SHARDS = {f"t/{n}.parquet": parquet({"n": [2 * n, 2 * n + 1]}) for n in range(3)}
ARRAYS = {f"x/r{n}.npz": npz(v=[n, n]) for n in range(6)}


def cut_table(folder):
    assert make(folder, files={"t.csv": ROWS}).ok
    drop_lines(folder / "t.csv", "^[45],")
    return "t", "4 rows, and the release records 6"


def deleted_shard(folder):
    assert make(folder, "tables: {t: 't/*.parquet'}\n", SHARDS).ok
    (folder / "t/1.parquet").unlink()
    return "t", "lacks 1 file.*t/1.parquet"


def deleted_files(folder):
    assert make(folder, "arrays: {x: 'x/*.npz'}\n", ARRAYS).ok
    (folder / "x/r0.npz").unlink()
    (folder / "x/r3.npz").unlink()
    return "x", "lacks 2 files.*x/r0.npz"


@pytest.mark.parametrize("damage", [cut_table, deleted_shard, deleted_files])
def test_less_than_was_built_is_given_only_on_request(tmp_path, cli, damage):
    folder, out = tmp_path / "release", tmp_path / "out"
    name, words = damage(folder)
    for attempt in (lambda: loaded(folder, name), lambda: export(folder, out), lambda: sample(folder, out)):
        with pytest.raises(CannotRun, match=f"{words}.*partial=True"):
            attempt()
        assert not out.exists()
    assert len(load(folder, partial=True).records(name)) == 4
    assert cli("export", folder, "-o", out, "--partial").status == 0
    assert len(loaded(out, name)) == 4
    assert cli("sample", folder, "-o", tmp_path / "sample", "--partial").status == 0


def test_another_file_does_not_make_up_for_a_deleted_one(tmp_path):
    make(tmp_path, "arrays: {x: 'x/*.npz'}\n", ARRAYS)
    (tmp_path / "x/r0.npz").rename(tmp_path / "x/other.npz")
    with pytest.raises(CannotRun, match="x/r0.npz"):
        loaded(tmp_path, "x")


@pytest.mark.parametrize("spelling", ["r{}", "x/r{}.npz"])
@pytest.mark.parametrize("gone", [0, 3])
def test_rows_whose_files_are_gone(tmp_path, spelling, gone):
    table = "n,file\n" + "".join(f"{n},{spelling.format(n)}\n" for n in range(6))
    body = "tables: {t: t.csv}\narrays: {x: {glob: 'x/*.npz', row: t.file}}\n"
    assert make(tmp_path, body, ARRAYS | {"t.csv": table}).ok
    (tmp_path / f"x/r{gone}.npz").unlink()
    with pytest.raises(CannotRun, match=f"r{gone}.npz"):
        loaded(tmp_path, fields=["v"])
    assert len(loaded(tmp_path)) == 6  # the table itself is whole
    records = load(tmp_path, partial=True).records("t", fields=["v"])
    assert [record["v"][0] for record in records] == [n for n in range(6) if n != gone]


def test_a_cut_split_file(tmp_path):
    files = {"t.csv": ROWS, "train.csv": ROWS[: ROWS.index("3,")], "test.csv": "n,name\n" + ROWS[ROWS.index("3,") :]}
    body = "tables: {t: {path: t.csv, key: n, splits: {files: {train: train.csv, test: test.csv}}}}\n"
    assert make(tmp_path, body, files).ok
    drop_lines(tmp_path / "test.csv", "^5,")
    assert len(loaded(tmp_path, split="train")) == 3
    with pytest.raises(CannotRun, match="test.csv"):
        loaded(tmp_path, split="test")


def test_a_hand_made_release_is_held_to_its_checksum_list(tmp_path):
    make(tmp_path, "tables: {t: 't/*.parquet'}\n", SHARDS)

    def by_hand(document):
        del document["forcebodyMeta"]
        document["distribution"] = [n for n in document["distribution"] if n["name"] not in SHARDS]

    edit_croissant(tmp_path, by_hand)
    assert len(loaded(tmp_path)) == 6
    (tmp_path / "t/1.parquet").unlink()
    with pytest.raises(CannotRun, match="t/1.parquet"):
        loaded(tmp_path)
