"""Sets of recordings and of archive members, through `build`, `check` and `load`."""

import csv
import io
import warnings
import zipfile

import numpy as np
import pytest
import recording_files as made
from helpers import HEAD, codes, croissant, loaded, make, node, npz, said, status, stock, write
from numpy.testing import assert_array_equal
from PIL import Image
from recording_files import noise, tarred, zipped

from forcebody_meta import CannotRun, build, check, load, load_collection
from forcebody_meta.commands.publish import publish
from forcebody_meta.formats import registry


def built(folder, body, files, head=HEAD):
    report = make(folder, body, files, head)
    assert report.ok, [str(finding) for finding in report.findings]
    return report


def schema(folder, container):
    with open(folder / "SCHEMA_v1.0.csv", newline="", encoding="utf-8") as file:
        return {row["field"]: row for row in csv.DictReader(file) if row["container"] == container}


def everything(folder, name, **options):
    with warnings.catch_warnings(action="error"):
        return loaded(folder, name, fields=["*"], **options)


def test_c3d_files_with_rows_dims_and_figures(tmp_path):
    body = """\
tables: {t: t.csv}
arrays:
  walks:
    glob: c3d/*.c3d
    row: t.file
    dims: {T: t.frames}
    description: "{{ max(walks.processing_bodymass):.1f }} kg"
"""
    files = {
        "t.csv": "file,frames\nc3d/a.c3d,20\nc3d/b.c3d,30\n",
        "c3d/a.c3d": made.c3d(),
        "c3d/b.c3d": made.c3d(30, 200),
    }
    built(tmp_path, body, files)
    markers = schema(tmp_path, "walks")["markers"]
    assert [markers[key] for key in ("shape", "unit", "rate")] == ["[T,M,3]", "mm", "walks.marker_rate"]
    assert node(croissant(tmp_path), "walks-fileset")["description"] == "71.5 kg"
    assert load(tmp_path).fields("t")["markers"].channels == ("LHEE", "RHEE", "SACR")
    record = everything(tmp_path, "t")[1]
    assert (record["frames"], record["marker_rate"], record["analog"].shape) == (30, 200, (150, 2))
    assert_array_equal(record["markers"][0], noise(30, 3, 3)[0].astype("f4"))
    assert len(load(tmp_path).records("t", fields=["*"]).to_torch(window=10)) == 5
    assert check(tmp_path).ok
    assert "c3d/b.c3d" in said(check(tmp_path, absent=["S01"], quick=True), "trace-found")
    wrong = make(tmp_path, body, {"t.csv": files["t.csv"].replace("30", "31")}, HEAD)
    assert "c3d/b.c3d: `markers` has the shape [30, 3, 3], not [T,M,3] with T = 31" in said(wrong, "wrong-shape")


@pytest.mark.parametrize("name, format", [("txt", ""), ("csv", ""), ("forces", ", format: table")])
def test_a_table_for_each_trial(tmp_path, name, format):
    files = {f"d/{n}.{name}": made.trial(5 + n, n) for n in range(3)}
    body = f"tables: {{t: t.csv}}\narrays: {{signals: {{glob: 'd/*', row: t.file{format}}}}}\n"
    built(tmp_path, body, files | {"t.csv": "file,age\n" + "".join(f"{path},30\n" for path in files)})
    assert [schema(tmp_path, "signals")["Fz"][key] for key in ("shape", "unit", "rate")] == ["[T]", "N", "100 Hz"]
    record = everything(tmp_path, "t")[2]
    assert list(record) == ["file", "age", "Time", "Fz", "COPx"]
    assert_array_equal(record["Fz"], noise(7, 2, seed=2)[:, 0])
    report = check(tmp_path)
    assert (status(report, "value-mismatch"), status(report, "missing-field")) == ("passed", "passed")


def test_trial_tables_take_the_keys_of_a_table(tmp_path):
    built(tmp_path, "arrays: {s: {glob: 'd/*', format: table, names: ['x[m]', y]}}\n", {"d/a.dat": "1.5 2\n3 4\n"})
    assert everything(tmp_path, "s")[0]["x"].tolist() == [1.5, 3]


def test_two_sets_of_one_row_both_give_their_fields(tmp_path):
    body = "tables: {t: t.csv}\narrays: {m: {glob: '*.trc', row: t.m}, q: {glob: '*.mot', row: t.q}}\n"
    built(tmp_path, body, {"t.csv": "m,q\na.trc,a.mot\n", "a.trc": made.trc(), "a.mot": made.mot()})
    (record,) = everything(tmp_path, "t")
    assert (len(record["time"]), len(record["q.time"])) == (4, 7)


def test_recordings_that_no_entry_names_are_described(tmp_path):
    files = {f"pictures/{n}.png": made.image(mode="P", seed=n) for n in range(3)}
    built(tmp_path, "", files)
    assert schema(tmp_path, "pictures")["image"]["shape"] == "[H,W]"
    colours = np.array(Image.open(io.BytesIO(files["pictures/0.png"])).convert("RGB"))
    assert_array_equal(loaded(tmp_path, "pictures", fields=["content"])[0]["content"], colours)


def test_empty_files_load_as_none(tmp_path):
    files = {"some/a.nii.gz": b"", "some/b.nii.gz": made.nifti(), "all/a.nii.gz": b""}
    built(tmp_path, "arrays: {some: some/*, all: all/*}\n", files)
    assert [record["volume"] is None for record in everything(tmp_path, "some")] == [True, False]
    assert everything(tmp_path, "all") == [{"path": "all/a.nii.gz", "id": "a", "volume": None}]
    assert check(tmp_path).ok


def test_a_damaged_file_is_named_when_it_is_loaded(tmp_path):
    built(tmp_path, "arrays: {x: '*.wav'}\n", {"a.wav": made.audio(), "b.wav": made.audio(seed=1)})
    write(tmp_path, {"b.wav": b"RIFF and no more"})
    with pytest.raises(CannotRun, match="b.wav: It cannot be read"):
        everything(tmp_path, "x")


def test_without_the_extra_loading_names_it_and_rules_are_skipped(tmp_path, monkeypatch):
    built(tmp_path, "arrays: {x: '*.wav'}\n", {"a.wav": made.audio()})
    monkeypatch.setattr(registry, "_is_installed", lambda package: package != "soundfile")
    assert status(check(tmp_path, quick=True), "wrong-shape") == "skipped"
    with pytest.raises(CannotRun, match="`audio` extra"):
        everything(tmp_path, "x")


def test_wfdb_records_and_their_companions(tmp_path):
    built(tmp_path, "arrays: {ecg: '*.hea'}\n", made.wfdb_record("r1") | made.wfdb_record("r10", 60))
    assert [len(record["signal"]) for record in everything(tmp_path, "ecg")] == [50, 60]
    assert not codes(check(tmp_path))
    (tmp_path / "r1.dat").write_bytes(bytes(10))
    assert "r1.hea: It cannot be read: `r1.dat` is cut short" in said(build(tmp_path / "dataset.yaml"), "damaged-file")


def test_hdf5_attributes_are_fields(tmp_path):
    built(tmp_path, "arrays: {r: '*.h5'}\n", {"a.h5": made.hdf5("S03")})
    assert schema(tmp_path, "r")["subject"]["shape"] == "[]"
    assert loaded(tmp_path, "r")[0]["subject"] == "S03"
    assert "`subject`" in said(check(tmp_path, absent=["S03"], quick=True), "trace-found")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_DEFLATED])
def test_an_npz_file_is_read_as_numpy_reads_it(tmp_path, method):
    array = zipfile.ZipFile(io.BytesIO(npz(v=noise(3, 2)))).read("v.npy")
    content = zipped({"v.npy": array, "bare": array, "notes.txt": b"text\0"}, method)
    built(tmp_path, "arrays: {x: '*.npz'}\n", {"a.npz": content})
    (record,), theirs = loaded(tmp_path, "x"), np.load(io.BytesIO(content))
    assert record["notes.txt"] == theirs["notes.txt"]
    assert_array_equal([record["v"], record["bare"]], [theirs["v"], theirs["bare"]])
    assert check(tmp_path).ok


@pytest.mark.parametrize("path", ["d.zip", "d.zip/train.jsonl", "d.tar.gz/*.csv"])
def test_a_table_in_an_archive(tmp_path, path):
    files = {
        "d.zip": zipped({"train.jsonl": '{"a": 1}\n{"a": 2}\n'}),
        "d.tar.gz": tarred({"1.csv": "a\n1\n", "2.csv": "a\n2\n"}, "gz"),
    }
    built(tmp_path, f"tables: {{t: '{path}'}}\n", files)
    assert node(croissant(tmp_path), "t-members")["containedIn"] == {"@id": path.partition("/")[0]}
    assert loaded(tmp_path) == [{"a": 1}, {"a": 2}]
    report = check(tmp_path)
    assert not codes(report)
    assert status(report, "value-mismatch") == "passed"


def test_images_in_a_zip_with_rows_and_labels(tmp_path):
    pictures = {
        f"set/{label}/{n}.png": made.image(seed=n + 10 * ord(label[0])) for label in ("cat", "dog") for n in range(2)
    }
    body = """\
tables: {t: {derive: {files: {file: "d.zip/set/{kind}/{n:d}.png"}, scalars: width}}}
arrays: {pictures: {glob: d.zip/**/*.png, row: t.file, labels: folder}}
"""
    built(tmp_path, body, {"d.zip": zipped(pictures | {"notes.txt": "x"})})
    assert node(croissant(tmp_path), "pictures-fileset")["containedIn"] == {"@id": "d.zip"}
    record = list(load(tmp_path, verify=True).records("t", fields=["*"]))[3]
    assert (record["kind"], record["width"]) == ("dog", 6)
    assert_array_equal(record["image"], np.array(Image.open(io.BytesIO(pictures["set/dog/1.png"]))))
    assert [record["label"] for record in stock(tmp_path, "pictures")] == ["cat", "cat", "dog", "dog"]
    assert not codes(check(tmp_path))
    assert "d.zip/" not in (tmp_path / "MD5SUMS.txt").read_text()
    write(tmp_path, {"d.zip": zipped(pictures | {"set/cat/0.png": made.image()[:50]})})
    assert "d.zip/set/cat/0.png" in said(check(tmp_path, quick=True), "damaged-file")


def test_webdataset_members_of_one_stem_make_one_record(tmp_path):
    def sample(n):
        return {
            f"{n}.png": made.image(seed=n),
            f"{n}.cls": str(n),
            f"{n}.json": '{"who": "S1"}',
            f"{n}.wav": made.audio(),
        }

    shards = {f"shards/{k}.tar": tarred(sample(2 * k) | sample(2 * k + 1)) for k in range(2)}
    built(tmp_path, "arrays: {samples: shards/*.tar}\n", shards)
    records = everything(tmp_path, "samples")
    assert [(r["id"], r["cls"], r["json.who"]) for r in records] == [(str(n), n, "S1") for n in range(4)]
    assert (records[3]["png"].shape, records[3]["wav"].shape) == ((4, 6, 3), (800,))
    assert node(croissant(tmp_path), "samples-fileset")["containedIn"] == [{"@id": path} for path in shards]
    report = check(tmp_path)
    assert not codes(report)
    assert status(report, "value-mismatch") == "passed"


def test_a_damaged_archive_that_a_source_looks_into_is_an_error(tmp_path):
    report = make(tmp_path, "arrays: {x: d.zip/*.png}\n", {"d.zip": zipped({"a.png": made.image()})[:60]}, HEAD)
    assert "d.zip: It cannot be read" in said(report, "unreadable-file")


def test_archives_and_companions_come_from_the_hub_only_when_needed(tmp_path, hub):
    head = (
        HEAD.replace("url: https://example.org/tiny", "hub: tests/recordings") + f"hosting: {{endpoint: '{hub.url}'}}\n"
    )
    body = "tables: {t: t.csv}\narrays: {ecg: '*.hea', pictures: {glob: d.zip/*.png, row: t.file}}\n"
    files = {"t.csv": "file\nd.zip/a.png\n", "d.zip": zipped({"a.png": made.image()})}
    built(tmp_path, body, files | made.wfdb_record(), head)
    assert publish(tmp_path, quick=True).ok
    address = "hf://datasets/tests/recordings@v1.0.0"
    hub.requests.clear()
    report = check(address, quick=True)
    assert not codes(report, "error"), report.findings
    assert status(report, "row-without-file") == "skipped"
    assert "d.zip" not in str(hub.requests)
    assert everything(address, "t")[0]["image"].shape == (4, 6, 3)
    assert everything(address, "ecg")[0]["signal"].shape == (50, 2)


def test_a_collection_converts_the_units_that_files_state(tmp_path):
    for name, unit in ("a", "mm"), ("b", "m"):
        body = "arrays: {x: {glob: '*.trc', fields: {markers: {representation: markers}}}}\n"
        built(tmp_path / name, body, {"w.trc": made.trc(unit=unit)})
    write(tmp_path, {"all.yaml": "format: 1\nreleases: {a: a, b: b}\nunits: {markers: m}\n"})
    small, large = load_collection(tmp_path / "all.yaml").records(representations=["markers"])
    np.testing.assert_allclose(1000 * small["markers"], large["markers"])
