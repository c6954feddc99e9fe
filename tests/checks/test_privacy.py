"""Personal data, secrets, and the searches on request. All names, addresses and tokens are made up."""

import gzip
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import HEAD, TABLE, make, npz, said, write
from PIL import Image
from value_helpers import value_findings

from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.privacy import searching
from forcebody_meta.checks.privacy import traces as privacy
from forcebody_meta.checks.results import Unverified
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.croissant.published import Published
from forcebody_meta.formats.tabular import text_stream

TOKEN = "hf_" + "aBcD" * 9
CSV = {"t.csv": "a,b\n1,x\n2,y\n"}


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def hdf5(word):
    buffer = io.BytesIO()
    with pytest.importorskip("h5py").File(buffer, "w") as file:
        file["x"] = np.arange(3)
        file["x"].attrs["who"] = word
    return buffer.getvalue()


def workbook(word):
    book, buffer = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    book.create_sheet("Old").append([word])
    book["Old"].sheet_state = "hidden"
    book.save(buffer)
    return buffer.getvalue()


def searched(folder, rule, **options):
    results = list(rule(Evidence(Published.open(folder), Options(quick=True, **options))))
    return [r for r in results if isinstance(r, Finding)], [r.reason for r in results if isinstance(r, Unverified)]


HIDING_PLACES = {
    "a.h5": hdf5,
    "list.parquet": lambda word: parquet(tags=[[], ["a", word]]),
    "struct.parquet": lambda word: parquet(meta=[{"notes": [{"by": word}]}]),
    "undeclared.tsv": lambda word: f"a\tb\n1\t{word}\n",
    "wide.txt": lambda word: f"one\n{word}\n".encode("utf-16"),
    "unmarked.txt": lambda word: f"one\n{word}\n".encode("utf-16-le"),
    "windows.txt": lambda word: f"caf\xe9 {word}".encode("cp1252"),
    "escaped.json": lambda word: json.dumps({"by": word}),
    "long.log.gz": lambda word: gzip.compress(("step\n" * 3000 + "x" * 9000 + f" {word} " + "x" * 900).encode()),
    "box.zip": lambda word: zipped(inner_zip=zipped(notes_txt=word)),
    "box2.zip": lambda word: zipped(a_npz=npz(who=word)),
    "box3.zip": lambda word: zipped(_env=word),
    "names.npz": lambda word: npz(**{f"{word}/x": np.arange(3)}),
    "many.npz": lambda word: npz(who=np.array(["a"] * 20_000 + [word])),
    "book.xlsx": workbook,
}


@pytest.mark.parametrize("path", HIDING_PLACES)
def test_both_searches_reach_all_that_we_can_read(tmp_path, monkeypatch, path):
    monkeypatch.setattr(text_stream, "BLOCK_BYTES", 1001)
    monkeypatch.setattr(searching, "_LONGEST_LINE", 3000)
    assert make(tmp_path, files={**CSV, path: HIDING_PLACES[path]("Zoë Quill")}).ok
    for rule, options in (
        (privacy.absence, {"absent": ("zoë quill",)}),
        (privacy.anonymity, {"anonymous": True, "names": ("Zoë Quill",)}),
    ):
        findings, gaps = searched(tmp_path, rule, **options)
        assert {one.file.partition("/")[0] for one in findings if "Quill" in one.message} >= {path}
        assert gaps == []
    assert searched(tmp_path, privacy.absence, absent=("Quil",)) == ([], [])


def test_a_search_gives_the_row_of_a_declared_list_and_finds_a_number(tmp_path):
    files = {"t.parquet": parquet(ids=[[1], [], [30, 4071]]), "a.npz": npz(subject_ids=[4071], signal=[4071])}
    assert make(tmp_path, "tables: {t: t.parquet}\n", files, HEAD).ok
    findings, _ = searched(tmp_path, privacy.absence, absent=("4071",))
    assert [one.message for one in findings] == ["`ids` holds '4071' in row 3.", "`subject_ids` holds '4071'."]


def test_what_was_not_searched_is_named(tmp_path):
    files = {"paper.pdf": b"%PDF-1.7 S03", "p.npz": npz(p=np.array([{}], object)), "b.parquet": parquet(blob=[b"S03"])}
    assert make(tmp_path, files=CSV | files).ok
    findings, gaps = searched(tmp_path, privacy.absence, absent=("S03",))
    assert findings == []
    assert sorted(gaps) == [
        "not searched, as it is binary: `blob` of b.parquet",
        "not searched, as it is in no format that we read: paper.pdf",
        "not searched, as it is pickled: p.npz",
    ]


def test_an_anonymous_build_looks_into_the_same_places(tmp_path):
    report = make(tmp_path, files={**CSV, "a.npz": npz(made_by="Example Lab")}, anonymous=True)
    assert "a.npz: `made_by` holds 'Example Lab'" in said(report, "identity-trace")


def photo():
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 28.0, 38.0), 3: "E", 4: (7.0, 1.0, 2.0)})
    Image.new("RGB", (4, 4)).save(buffer, "JPEG", exif=exif)
    return buffer.getvalue()


def dicom():
    pydicom, buffer = pytest.importorskip("pydicom"), io.BytesIO()
    scan = pydicom.Dataset()
    scan.PatientName, scan.SOPClassUID, scan.SOPInstanceUID = "Quill^Zoe", "1.2.840.10008.5.1.4.1.1.7", "1.2.3"
    scan.set_pixel_data(np.eye(4, dtype="u1"), "MONOCHROME2", 8)
    scan.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def c3d(folder):
    take = pytest.importorskip("ezc3d").c3d()
    take["parameters"]["POINT"]["RATE"]["value"], take["parameters"]["POINT"]["LABELS"]["value"] = [100], ["A"]
    take["data"]["points"] = np.ones((4, 1, 3))
    take.add_parameter("SUBJECTS", "NAMES", ["Zoe Quill"])
    take.write(str(folder / "a.c3d"))
    return (folder / "a.c3d").read_bytes()


@pytest.mark.parametrize(
    ("path", "content", "secret", "code", "words"),
    [
        (
            "t.csv",
            lambda _: "a,b\n1,x\n2,ask zoe@example.org\n",
            "zoe@",
            "personal-data",
            "t.csv:3: `b` holds an e-mail",
        ),
        (
            "t.csv",
            lambda _: "a,patient_name\n1,P01\n2,Zoe Quill\n",
            "Quill",
            "personal-data",
            "t.csv:3: `patient_name`",
        ),
        ("t.csv", lambda _: f"a,b\n1,https://example.org/?k={TOKEN}\n", TOKEN, "secret", "an access token"),
        ("by/zoe@example.org.txt", lambda _: "x", "zoe@", "personal-data", "Its name holds an e-mail"),
        ("a.npz", lambda _: npz(raw="/home/zquill/raw/1.c3d"), "zquill", "personal-data", "`raw` holds the path"),
        (
            "a.npz",
            lambda _: npz(log=["ok", r"C:\Users\zquill\1.c3d"]),
            "zquill",
            "personal-data",
            "`log` holds the path",
        ),
        ("run.py", lambda _: f"import os\nKEY = '{TOKEN}'\n", TOKEN, "secret", "run.py:2"),
        ("a.jpg", lambda _: photo(), "51.", "personal-data", "a place, by GPS"),
        ("a.dcm", lambda _: dicom(), "Quill", "personal-data", "`patient_name` holds a person's name"),
        ("a.c3d", c3d, "Quill", "personal-data", "a person's name"),
    ],
)
def test_personal_data_and_secrets_are_found_and_not_repeated(tmp_path, path, content, secret, code, words):
    assert make(tmp_path, files={**CSV, path: content(tmp_path)}).ok
    [finding] = value_findings(tmp_path)
    assert (finding.code, finding.severity) == (code, "warning")
    assert words in str(finding)
    assert secret not in repr(finding)


def test_a_column_of_addresses_is_one_finding_that_can_be_accepted(tmp_path):
    files = {"t.csv": "a,b\n" + "".join(f"{n},u{n}@example.org\n" for n in range(50))}
    assert make(tmp_path, TABLE + "accept: [{code: personal-data, field: b, reason: Made up.}]\n", files).ok
    [finding] = value_findings(tmp_path)
    assert (finding.severity, finding.ignored) == ("note", "Made up.")
    assert "49 more places" in finding.message


def test_what_only_looks_personal_raises_nothing(tmp_path):
    cells = [
        "logo@2x.png",
        "P@10",
        "git@example.org:a/b",
        "https://example.org/home/page",
        "/home/user/data",
        "task-12",
    ]
    files = {"t.csv": "subject_name,b\n" + "".join(f"Abstract Algebra,{cell}\n" for cell in cells)}
    assert make(write(tmp_path, {"CONTACT.txt": "Write to lab@example.org."}), files=files).ok
    assert value_findings(tmp_path) == []
    for name in ("Anonymous", "S03", "Subject^One", "", "ABC", "PATIENT"):
        assert not Personal.NAME.is_in(name)
    assert redacted(f"{TOKEN}, zoe@example.org and /Users/zq/x") == "[hidden], [hidden] and [hidden]/x"
