"""The rules on values. All data is synthetic."""

import importlib.util
import io
import json
import shutil
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import HEAD, codes, croissant, edit, make, npz, rebuild, said, status, write
from PIL import Image
from value_helpers import BODY, change, put, set_cell, value_findings, write_lifts

import forcebody_meta

S = np.s_


@pytest.fixture(scope="module")
def built_lifts(tmp_path_factory):
    folder = write_lifts(tmp_path_factory.mktemp("lifts"))
    assert rebuild(folder).ok
    return folder


@pytest.fixture
def lifts(built_lifts, tmp_path):
    return shutil.copytree(built_lifts, tmp_path / "lifts")


def only(folder):
    [finding] = value_findings(folder)
    return finding


def table(folder, columns, body="tables: {t: t.parquet}\n"):
    pq.write_table(pa.table(columns), folder / "t.parquet")
    assert make(folder, body, {}).ok
    return folder


def png(pixels, format="PNG"):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, format)
    return buffer.getvalue()


@pytest.mark.parametrize("seed", range(8))
def test_a_sound_release_raises_nothing(lifts, seed):
    assert value_findings(write_lifts(lifts, seed)) == []


def test_a_full_check_says_what_it_examined_and_a_quick_one_that_it_did_not(lifts):
    report, quick = forcebody_meta.check(lifts), forcebody_meta.check(lifts, quick=True)
    for code in ("not-a-number", "dead-signal", "odd-scale", "duplicate-content", "split-leak", "contradicts-row"):
        assert (status(report, code), status(quick, code)) == ("passed", "skipped")
    assert next(o.examined for o in report.checks if o.code == "mask-contradicts-flag") == {"array": 39}


# fmt: off
IN_FILES = {
    "all NaN": ("P1-lift", {"joints": put(S[:], np.nan)}, "not-a-number", "NaN throughout"),
    "one NaN": ("P1-lift", {"joints": put(S[9, 2], np.nan)}, "not-a-number", "1 NaN"),
    "NaN in valid frames": ("P1-lift", {"force": put(S[9], np.nan)}, "not-a-number", "`force_ok` marks as valid"),
    "half a marker": ("P0-lift", {"markers": put(S[9, 0, 1], np.nan)}, "not-a-number", "channel [0, 1]"),
    "a lost marker": ("P0-lift", {"markers": put(S[:, 2], np.nan)}, "not-a-number", "NaN throughout in channels"),
    "infinity": ("P1-rest", {"markers": put(S[20, 0, 0], -np.inf)}, "not-a-number", "1 infinite value"),
    "a code": ("P1-rest", {"force": put(S[20:23, 0, 2], -9999)}, "missing-code", "-9999, 3 times"),
    "a fill value": ("P1-rest", {"joints": put(S[20], 9.96921e36)}, "missing-code", "e+36"),
    "empty": ("P1-rest", {"build": np.zeros(0)}, "empty-values", "an empty array"),
    "dead": ("P3-rest", {"force": np.zeros_like}, "dead-signal", "is 0 throughout"),
    "a dead foot": ("P3-lift", {"force": put(S[:, 1], 0)}, "dead-signal", "channels [1, 0], [1, 1] and [1, 2]"),
    "frozen": ("P3-lift", {"joints": put(S[25:], 0.1)}, "dead-signal", "does not change for"),
    "one channel frozen": ("P3-lift", {"joints": put(S[25:, 1], 0.1)}, "dead-signal", "not change in channel [1]"),
    "a flag set wrongly": ("P2-carry", {"has_force": True}, "dead-signal", "is 0 throughout"),
    "nothing valid": ("P3-lift", {"force_ok": np.zeros_like}, "mask-contradicts-flag", "`has_force`"),
    "millimetres": ("P5-*", {"markers": lambda a: a * 1000}, "odd-scale", "all 4 files of `person` 'P5'"),
    "a third in millimetres": ("P[567]-rest", {"markers": lambda a: a * 1000}, "odd-scale", "millimetres"),
    "degrees": ("P5-carry", {"joints": np.degrees}, "odd-scale", "in degrees"),
    "degrees at rest": ("P5-rest", {"joints": np.degrees}, "odd-scale", "`task` 'rest'"),
    "kilonewtons": ("P5-*", {"force": lambda a: a / 1000}, "odd-scale", "kilonewtons"),
    "another axis": ("P5-*", {"markers": lambda a: a[..., [0, 2, 1]]}, "odd-scale", "y and z axes exchanged"),
    "upside down": ("P5-lift", {"force": lambda a: a * [1, 1, -1]}, "odd-scale", "z axis reversed"),
    "one channel": ("P5-lift", {"joints": lambda a: a * [1, 1000, 1]}, "odd-scale", "channel [1]"),
    "an offset": ("P5-lift", {"joints": lambda a: a + 3}, "odd-scale", "an offset"),
    "a spike": ("P5-lift", {"force": put(S[30, 0, 2], 77000)}, "odd-scale", "a spike"),
    "all in millimetres": ("*", {"markers": lambda a: a * 1000}, "absurd-value", "all 40 files"),
    "all in body weights": ("*", {"force": lambda a: a / 700}, "absurd-value", "too small to carry a body"),
    "a scalar against its row": ("P6-lift", {"load": lambda a: a + 0.2}, "contradicts-row", "its row of takes.csv"),
    "a scalar against its person": ("P6-lift", {"height": 1.5}, "contradicts-row", "its row of people.csv"),
}
IN_CELLS = {
    "centimetres": ("takes", "P3-lift", "load", "9400", "odd-scale", "in grams"),
    "absurd": ("people", "P3", "age", "1984", "absurd-value", "a person's age"),
    "a code": ("people", "P3", "age", "-1", "missing-code", "is -1"),
    "case": ("takes", "P3-lift", "task", "Lift", "label-near-miss", "'Lift' (1 row) beside 'lift' (9 rows)"),
    "a slip": ("takes", "P3-balance", "task", "balnace", "label-near-miss", "beside 'balance'"),
    "its person": ("takes", "P3-lift", "hand", "right", "contradicts-row", "'left' for `person` 'P3' on line 5"),
    "its takes": ("people", "P3", "hand", "right", "contradicts-row", "4 rows of that `person`"),
}
# fmt: on


@pytest.mark.parametrize("fault", IN_FILES)
def test_a_fault_in_recordings_is_named(lifts, fault):
    pattern, changes, code, words = IN_FILES[fault]
    change(lifts, pattern, **changes)
    found = value_findings(lifts)
    assert {(one.code, one.field) for one in found} == {
        (code, {"has_force": "force", "force_ok": "force"}.get(n, n)) for n in changes
    }
    assert {path for one in found for path in (one.file, *one.also)} <= {
        f"takes/{p.name}" for p in lifts.glob(f"takes/{pattern}.npz")
    }
    assert len(found) <= 3
    assert words in found[0].message


@pytest.mark.parametrize("fault", IN_CELLS)
def test_a_fault_in_a_cell_is_named(lifts, fault):
    name, key, column, value, code, words = IN_CELLS[fault]
    set_cell(lifts / f"{name}.csv", key, column, value)
    [found] = [one for one in value_findings(lifts) if one.line]
    assert (found.code, found.field) == (code, column)
    assert words in found.message


@pytest.mark.parametrize(
    ("copy", "fields", "code"),
    [
        ("P9-lift", ["markers", "joints", "force", "force_ok", "time"], "split-leak"),
        ("P0-lift", ["markers", "joints", "force", "force_ok", "time"], "duplicate-content"),
        ("P9-lift", ["joints"], "split-leak"),
    ],
)
def test_a_recording_is_found_twice_by_its_content(lifts, copy, fields, code):
    original = np.load(lifts / "takes/P1-lift.npz")
    change(
        lifts,
        copy,
        **{name: original[name].astype("f8" if name == "joints" else original[name].dtype) for name in fields},
    )
    found = only(lifts)
    assert (found.code, found.severity) == (code, "warning")
    assert "P1-lift" in str(found)
    assert copy in str(found)


def test_damage_inside_values_is_an_error_that_headers_and_digests_miss(tmp_path):
    content = bytearray(npz(x=np.random.default_rng(0).normal(size=500)))
    content[zipfile.ZipFile(io.BytesIO(content)).getinfo("x.npy").compress_size // 2] ^= 1
    assert make(tmp_path, "arrays: {a: '*.npz'}\n", {"a.npz": bytes(content)}).ok
    report = forcebody_meta.check(tmp_path)
    assert codes(report, "error") == {"damaged-array"}
    assert "a.npz: `x` cannot be read" in said(report, "damaged-array")


def test_a_mask_is_honoured_though_nobody_declared_it(tmp_path):
    write_lifts(tmp_path, body="arrays: {files: takes/*.npz}\n")
    (tmp_path / "takes/P2-carry.npz").unlink()
    assert rebuild(tmp_path).ok
    assert value_findings(tmp_path) == []


def test_what_could_not_be_examined_does_not_pass(tmp_path):
    assert make(tmp_path, "arrays: {a: '*.npz'}\n", {"a.npz": npz(x=np.arange(20.0), p=np.array([{}], object))}).ok
    outcome = next(o for o in forcebody_meta.check(tmp_path).checks if o.code == "not-a-number")
    assert (outcome.status, outcome.reason) == ("skipped", "not examined, as pickled: `p` of a.npz")


def test_a_warning_is_accepted_for_one_file_or_field(lifts):
    change(lifts, "P5-*", markers=lambda a: a * 1000)
    change(lifts, "P[12]-lift", joints=put(S[:], np.nan))
    accept = """accept:
      - {code: odd-scale, file: takes/P5-lift.npz, reason: A giant.}
      - {code: not-a-number, field: "j*", reason: No fit.}
      - {code: undescribed-fields, reason: Later.}\n"""
    write(lifts, {"dataset.yaml": HEAD + BODY + accept})
    assert "undescribed-fields" not in codes(rebuild(lifts))
    found = {(one.file[6:-4], one.severity, one.ignored, len(one.also)) for one in value_findings(lifts)}
    assert found == {
        ("P5-lift", "note", "A giant.", 0),
        ("P5-balance", "warning", None, 2),
        ("P1-lift", "note", "No fit.", 0),
        ("P2-lift", "note", "No fit.", 0),
    }
    edit(lifts / "dataset.yaml", "odd-scale", "odd-scael")
    assert "Did you mean `odd-scale`?" in said(rebuild(lifts), "invalid-value")


BOUNDED = """\
tables:
  t:
    path: t.csv
    columns:
      share: {range: [0, 0.1], nan: false}
      code: {values: ["01", "1.10", yes]}
      ok: {values: [true]}
arrays:
  a:
    glob: "*.npz"
    fields:
      x: {range: [0, null], mask: ok, nan: false}
      state*: {values: [0, 2]}
      side: {values: [left, right]}
      gain: {range: [0, 0.1]}
      gaps: {nan: true}
accept: [{code: out-of-range, reason: An error cannot be accepted.}]
"""


def bounded(row="0.1,01,true", **changes):
    fields = {"x": [-5, np.nan, 1, 2], "ok": [False, False, True, True], "states": [0, 2], "side": ["left"]}
    fields |= {"gain": np.float32(0.1), "gaps": [np.nan, 1]}
    return {"t.csv": f"share,code,ok\n0,1.10,true\n0,yes,true\n{row}\n", "a.npz": npz(**fields | changes)}


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        (bounded("0.2,01,true"), "out-of-range", "t.csv:4: `share` is 0.2, and its `range` is 0 to 0.1"),
        (bounded(",01,true"), "nan-not-allowed", "t.csv:4: `share` is blank"),
        (bounded("0,1.1,true"), "value-not-allowed", "'1.1', which is not among its `values`. Did you mean '1.10'?"),
        (bounded("0,01,false"), "value-not-allowed", "`ok` is False"),
        (bounded(x=[0, 0, -1.5, 2]), "out-of-range", "a.npz: `x` reaches -1.5, and its `range` is at least 0"),
        (bounded(x=[0, 0, np.nan, 2]), "nan-not-allowed", "a.npz: `x` has 1 NaN"),
        (bounded(states=[0, 1]), "value-not-allowed", "`states` holds 1,"),
        (bounded(side=["lefft"]), "value-not-allowed", "Did you mean 'left'?"),
        (bounded(gain=np.float32(3)), "out-of-range", "a.npz: `gain` is 3"),
    ],
)
def test_a_breach_of_what_is_declared_stops_a_build(tmp_path, files, code, words):
    report = make(tmp_path, BOUNDED, files)
    assert codes(report, "error") == {code}
    assert words in said(report, code)


def test_bounds_travel_with_the_release(tmp_path):
    assert make(tmp_path, BOUNDED, bounded()).ok
    assert croissant(tmp_path)["forcebodyMeta"]["bounds"]["a"]["states"] == {"values": [0, 2]}
    assert status(forcebody_meta.check(tmp_path), "out-of-range") == "passed"
    report = forcebody_meta.check(write(tmp_path, bounded("7,01,true", states=[5, 0])))
    assert {"out-of-range", "value-not-allowed"} <= codes(report, "error")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("a: {range: [1]}", "not two numbers"),
        ("a: {range: [low, 3]}", "not two numbers"),
        ("a: {range: [3, 1]}", "starts above its end"),
        ("b: {range: [0, 1]}", "needs numbers"),
        ("a: {values: [1, two]}", "'two' cannot be among"),
    ],
)
def test_bounds_that_make_no_sense_are_refused(tmp_path, keys, words):
    assert words in said(make(tmp_path, f"tables: {{t: {{path: t.csv, columns: {{{keys}}}}}}}\n"), "invalid-value")


def test_bounds_reach_into_lists_and_structs(tmp_path):
    pq.write_table(pa.table({"l": [[1], [], [2, 9]], "s": [{"k": "a"}, None, {"k": "z"}]}), tmp_path / "t.parquet")
    body = "tables: {t: {path: t.parquet, columns: {l: {range: [0, 5]}, s.k: {values: [a]}}}}\n"
    report = make(tmp_path, body, {})
    assert "Row 3: `l` is 9" in said(report, "out-of-range")
    assert "Row 3: `s.k` is 'z'" in said(report, "value-not-allowed")


def test_labels_a_code_an_empty_column_and_a_repeated_row_are_named(tmp_path):
    rows = [f"r{n},{['oak', 'silver birch', 'elm'][n % 3]},{11 + n % 7 / 3:.1f}," for n in range(30)]
    rows[4], rows[10], rows[20], rows[29] = "r4,silver_birch,12.5,", "r10,Elm ,12.5,", "r20,oak,-999,", rows[0]
    assert make(tmp_path, files={"t.csv": "\n".join(["id,tree,height,note", *rows, ""])}).ok
    assert {(one.code, one.line, one.field) for one in value_findings(tmp_path)} == {
        ("label-near-miss", 6, "tree"),
        ("missing-code", 22, "height"),
        ("empty-values", None, "note"),
        ("duplicate-content", 31, "id"),
    }


def test_columns_that_only_look_odd_raise_nothing(tmp_path):
    random = np.random.default_rng(0)
    columns = {
        "row_id": np.arange(1200),
        "income": random.lognormal(10, 1.5, 1200).round(),
        "tail": random.pareto(1.2, 1200),
        "change": random.normal(0, 400, 1200).round(),
        "vote": random.choice([-1, 0, 1], 1200),
        "children": random.poisson(3, 1200),
        "price": random.choice([9.0, 49.0, 99.0, 499.0, 999.0], 1200),
        "blood": random.choice(["A+", "A-", "AB+", "AB-", "O+"], 1200, p=[0.5, 0.1, 0.1, 0.01, 0.29]),
        "grade": random.choice(["grade 1", "grade 2", "type A", "type B"], 1200, p=[0.6, 0.01, 0.38, 0.01]),
        "verb": random.choice(["walking", "talking", "female", "male"], 1200, p=[0.6, 0.01, 0.38, 0.01]),
        "prompt": random.choice(
            ["Answer the question below in one word.", "Say which of the two is the better one."], 1200
        ),
        "split": random.choice(["train", "test"], 1200),
    }
    assert value_findings(table(tmp_path, columns, "tables: {t: {path: t.parquet, splits: {by: split}}}\n")) == []
    few = {name: columns[name] for name in ("row_id", "vote", "children", "blood", "split")}
    assert value_findings(table(tmp_path, few, "tables: {t: {path: t.parquet, splits: {by: split}}}\n")) == []


SENTENCES = [f"The heron counted {n} fish before noon." for n in range(40)]
SPLIT_FILES = "tables: {t: {key: id, splits: {files: {train: train.csv, test: test.csv}}}}\n"


def rows(start, texts, label=0):
    return "id,text,label\n" + "".join(f"{start + n},{text},{label}\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("body", "test", "words"),
    [
        (SPLIT_FILES, rows(100, SENTENCES[:30]), "30 of 30 test rows (100%) are in train"),
        (SPLIT_FILES, rows(100, [*SENTENCES[30:], SENTENCES[3].upper()], 1), "compare line 5 of train.csv"),
        ("tables: {train: train.csv, test: test.csv}\n", rows(0, SENTENCES[:1]), "compare line 2 of train.csv"),
    ],
)
def test_a_leak_is_found_by_content_whatever_the_key(tmp_path, body, test, words):
    assert make(tmp_path, body, {"train.csv": rows(0, SENTENCES[:30]), "test.csv": test}).ok
    report = forcebody_meta.check(tmp_path)
    assert (report.ok, status(report, "split-leak")) == (True, "failed")
    assert words in said(report, "split-leak")
    assert said(report, "split-leak").count("\n") == 0


def test_a_row_in_two_shards_of_a_hand_made_release_is_a_leak(tmp_path):
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"r/{name}",
            "dataType": kind,
            "source": {"fileSet": {"@id": "s"}, "extract": {"column": name}},
        }
        for name, kind in (("id", "sc:Integer"), ("town", "sc:Text"))
    ]
    document = {
        "@context": {"@vocab": "https://schema.org/", "cr": "http://mlcommons.org/croissant/"},
        "distribution": [{"@type": "cr:FileSet", "@id": "s", "includes": "d/*.csv", "encodingFormat": "text/csv"}],
        "recordSet": [{"@type": "cr:RecordSet", "@id": "r", "field": fields}],
    }
    files = {"d/train.csv": "id,town\n7,Ely\n8,Rye\n", "d/test.csv": "id,town\n9,Ayr\n7,Ely\n"}
    found = only(write(tmp_path, {"croissant.json": json.dumps(document), **files}))
    assert (found.code, found.file, found.line) == ("split-leak", "d/test.csv", 3)


def test_an_image_is_found_twice_in_files_and_in_cells(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (12, 9, 9, 3), np.uint8)
    files = {f"img/{'train' if n < 8 else 'test'}/{n}.png": png(one) for n, one in enumerate(pixels)}
    files["img/test/again.bmp"] = png(pixels[2], "BMP")
    assert make(tmp_path / "files", "files: {images: {glob: 'img/*/*'}}\n", files).ok
    assert "img/train/2.png" in str(found := only(tmp_path / "files"))
    assert found.code == "split-leak"
    images = [{"bytes": png(pixels[n % 11]), "path": f"{n}.png"} for n in range(12)]
    found = only(table(tmp_path, {"image": images, "label": [0, 1] * 6}))
    assert (found.code, found.affected[0].rows.tolist()) == ("label-conflict", [0, 11])


def test_a_black_and_white_picture_is_found_twice(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 2, (8, 9, 9)).astype(bool)
    files = {f"img/{n}.png": png(pixels[n % 7]) for n in range(8)}
    assert make(tmp_path, "files: {images: {glob: 'img/*'}}\n", files).ok
    assert only(tmp_path).code == "duplicate-content"


def test_the_reference_gait_release_is_sound_and_each_of_its_faults_is_named(shared, tmp_path):
    spec = importlib.util.spec_from_file_location("gait", shared / "values/gait.py")
    gait = importlib.util.module_from_spec(spec)
    exec(compile(spec.loader.get_source("gait"), "gait", "exec"), gait.__dict__)
    gait.write_release(tmp_path, seed=3)
    assert rebuild(tmp_path).ok
    assert value_findings(tmp_path) == []
    culprits = [fault(tmp_path) for fault in gait.FAULTS]
    found = list(map(str, value_findings(tmp_path)))
    assert [word for word in culprits if not any(word in text for text in found)] == []
    assert len(found) == len(culprits)


def drafted(folder, files):
    write(folder, files)
    report = forcebody_meta.init(folder, name="Tiny", description="Synthetic.", creators=["Example Lab"], license="mit")
    assert rebuild(folder).ok
    return report, forcebody_meta.check(folder, max_records=1)


def takes(odd=None, **usual):
    """Twenty files of unlike length, of which the eighth has the `odd` fields in place of the usual ones."""
    random, files = np.random.default_rng(0), {}
    for n in range(20):
        fields = {name: random.normal(size=(20 + n, *tail)) for name, tail in usual.items()}
        files[f"r/t{n}.npz"] = npz(**(odd(fields) if n == 7 and odd else fields))
    return files


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        (
            {
                "sites.csv": "site\n" + "".join(f"K{n}\n" for n in range(9)),
                "visits.csv": "visit,site\n" + "".join(f"v{n},K{n % 9}\n" for n in range(30)) + "v30,K77\n",
            },
            "broken-reference",
            "visits.csv:32: 1 of 31 rows (3.2%) has a `site` that is not in sites.csv",
        ),
        (
            takes(lambda f: {"x": f["x"], "wheelspeed": f["wheel_speed"]}, x=(), wheel_speed=()),
            "odd-file",
            "It has `wheelspeed`",
        ),
        (takes(lambda f: {"x": f["x"][0]}, x=(5, 3)), "odd-file", "r/t7.npz: `x` has the shape [5, 3]"),
        (takes(lambda f: {"x": f["x"][:, :4]}, x=(5, 3)), "odd-file", "r/t7.npz: `x` has the shape [27, 4, 3]"),
        (takes(lambda f: f | {"z": f["z"][1:]}, x=(), y=(), z=()), "odd-file", "r/t7.npz: `z` has the shape [26]"),
        (
            takes(x=(2,))
            | {"t.csv": "path,frames\n" + "".join(f"r/t{n}.npz,{20 + n + (n == 7)}\n" for n in range(20))},
            "odd-file",
            "r/t7.npz: `x` has the shape [27, 2]",
        ),
    ],
)
def test_what_nearly_always_holds_is_reported_by_init_and_by_check(tmp_path, files, code, words):
    draft, report = drafted(tmp_path, files)
    assert words in said(report, code)
    assert report.ok
    assert words.partition(":")[0] in "\n".join(str(one) for one in draft.findings if one.severity == "warning")


@pytest.mark.parametrize(("last", "is_repeated"), [("C3,10", False), ("C3,9", True)])
def test_a_code_may_recur_in_another_version_of_its_list(tmp_path, last, is_repeated):
    rows = "".join(f"C{n},{9 + n // 10}\n" for n in range(20))
    _, report = drafted(tmp_path, {"codes.csv": f"code,list_version\n{rows}{last}\n"})
    assert any(finding.code == "duplicate-key" for finding in report.findings) == is_repeated


def test_rows_that_name_different_files_are_no_copies_and_a_row_is_counted_within_its_shard(tmp_path):
    rows = "".join(f"t{n},{0.123456789 * (n // 2 + 1)}\n" for n in range(20))
    files = takes(x=()) | {"t.csv": "take,bmi\n" + rows}
    for n in range(2):
        (tmp_path / "p").mkdir(exist_ok=True)
        pq.write_table(pa.table({"v": [1.5, 2.5, -999 if n else 2.0, 1.75]}), tmp_path / f"p/{n}.parquet")
    assert make(
        tmp_path, "tables: {t: {path: t.csv, key: take}, p: p}\narrays: {r: {glob: r/*, row: t.take}}\n", files
    ).ok
    assert str(only(tmp_path)).startswith("p/1.parquet: Row 3: `v` is -999")


@pytest.mark.parametrize(("more", "found"), [("", []), ("references: gold.item_id", ["contradicts-row"])])
def test_predictions_may_differ_from_the_answers_unless_they_are_declared_to_refer_to_them(tmp_path, more, found):
    rows = ["item_id,colour,shape,size", *(f"i{n},c{n % 5},s{n % 7},z{n % 3}" for n in range(40))]
    files = {"gold.csv": "\n".join(rows), "guess.csv": "\n".join(rows).replace("i3,c3", "i3,c4")}
    guess = f"path: guess.csv, key: item_id, columns: {{item_id: {{{more}}}}}"
    body = f"tables: {{gold: {{path: gold.csv, key: item_id}}, guess: {{{guess}}}}}\n"
    assert make(tmp_path, body, files).ok
    assert [one.code for one in value_findings(tmp_path)] == found


def sensors(folder, name, unit, signal_of):
    files = {f"r/t{n}.npz": npz(**{name: signal_of(n, np.linspace(0, 20 + n, 200))}) for n in range(20)}
    assert make(folder, f"arrays: {{r: {{glob: r/*, fields: {{{name}: {{unit: {unit}}}}}}}}}\n", files).ok
    return [finding.code for finding in value_findings(folder)]


@pytest.mark.parametrize(("name", "expected"), [("knee", ["absurd-value"]), ("wheel", [])])
def test_degrees_in_every_file_contradict_radians_unless_the_part_keeps_turning(tmp_path, name, expected):
    assert sensors(tmp_path, name, "rad", lambda _, time: 60 * np.sin(time)) == expected


def test_a_dead_axis_is_not_taken_for_a_turned_sensor(tmp_path):
    def gyro(number, time):
        return np.sin(time)[:, None] * [0.1, 0.6, 0 if number == 7 else 1]

    assert sensors(tmp_path, "gyro", "rad/s", gyro) == ["dead-signal"]


def test_people_who_mostly_occur_once_are_not_taken_for_the_unit_of_a_split(tmp_path):
    rows = "".join(f"r{n},u{n % 17},{'test' if n > 14 else 'train'}\n" for n in range(20))
    _, report = drafted(tmp_path, {"t.csv": "id,user,split\n" + rows})
    assert "split-leak" not in {finding.code for finding in report.findings}
