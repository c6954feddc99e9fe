"""What counts as personal or secret, and that none of it reaches an output unreported. All values are made up."""

import io
import json
import random
import re
import zipfile

import numpy as np
import pytest
from helpers import HEAD, TABLE, croissant, edit_croissant, make, npz, parquet, said, write
from PIL import Image

import forcebody_meta
from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.privacy import exposure, traces
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.person_names import redacted_label
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.personal_columns import personal_columns
from forcebody_meta.data.privacy import PrivacyFilter, personal_fields
from forcebody_meta.data.recordings.layout import Layout
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.fields import Fields

TOKEN = "hf_" + "Qz7k" * 9
KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\n"
CSV = {"t.csv": "a,b\n1,x\n2,y\n"}
PEOPLE = "name,date_of_birth,phone,mass\n"
PEOPLE += "Okka Quillon,1971-04-23,+44 20 7946 0958,61\nTavi Brandel,1980-11-02,02079460321,70\n"
PRIVATE = "Quillon|Brandel|1971-04-23|1980-11-02|7946"


def exposed(folder):
    results = exposure.exposure(Evidence(Published.open(folder), Options()))
    return [result for result in results if isinstance(result, Finding)]


def page(folder, quick=True):
    output = folder.parent / "page.html"
    report = forcebody_meta.review(folder, output, quick=quick, jobs=1)
    return output.read_text(encoding="utf-8") + json.dumps(report.to_json())


def metadata(folder):
    return "\n".join(
        path.read_text() for name in ("README.md", "croissant.json", "SCHEMA*") for path in folder.glob(name)
    )


def hdf5(**attributes):
    buffer = io.BytesIO()
    with pytest.importorskip("h5py").File(buffer, "w") as file:
        file["x"] = np.arange(6.0).reshape(3, 2)
        file["x"].attrs.update(attributes)
    return buffer.getvalue()


def c3d(path, labels):
    take = pytest.importorskip("ezc3d").c3d()
    take["parameters"]["POINT"]["RATE"]["value"], take["parameters"]["POINT"]["LABELS"]["value"] = [100], labels
    take["data"]["points"] = np.cos(np.arange(4 * len(labels) * 40.0)).reshape(4, len(labels), 40)
    take.write(str(path))
    return path.read_bytes()


def dicom(change=lambda scan, pydicom: None, **elements):
    pydicom, buffer = pytest.importorskip("pydicom"), io.BytesIO()
    scan = pydicom.Dataset()
    scan.PatientName, scan.SOPClassUID, scan.SOPInstanceUID = "Anonymous", "1.2.840.10008.5.1.4.1.1.7", "1.2.3"
    scan.update(elements)
    scan.set_pixel_data(np.eye(4, dtype="u1"), "MONOCHROME2", 8)
    change(scan, pydicom)
    scan.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def photo(artist):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x013B] = artist
    Image.new("RGB", (4, 4)).save(buffer, "JPEG", exif=exif)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("columns", "personal"),
    [
        ({"name": ["Maria Quillon", "Tavi Brandel"]}, {"name"}),
        ({"Name": ["Quillon, Mrs. Okka", "Brandel, Mr. Tavi"], "Sex": ["f", "m"]}, {"Name"}),
        ({"name": ["Okka", "Tavi"], "DOB": ["23/04/1971", "02/11/1980"]}, {"name", "DOB"}),
        ({"姓名": ["欧卡"], "Tel.": [2079460958]}, {"姓名", "Tel."}),
        ({"LastName": ["P01", "Quillon"], "subject": ["S1", "Jane Quillon"]}, {"LastName", "subject"}),
        ({"user": [{"first_name": "Okka", "id": 1}]}, {"user.first_name"}),
        ({"name": ["Acetic Acid", "benzene", "Sodium Chloride"], "mass": [60, 78, 58]}, set()),
        ({"name": ["New York", "Buenos Aires", "Sofia", "San Jose", "Cape Town", "Oslo"]}, set()),
        ({"name": ["calculate_area", "math.factorial", "mark_done"]}, set()),
        ({"name": ["Golden Retriever", "traffic light", "person"], "id": [1, 2, 3]}, set()),
        ({"call": [{"name": "John", "age": 30}, None]}, set()),
        ({"subject": ["Abstract Algebra"], "speaker": ["george"], "file_name": ["Anna Karenina"]}, set()),
        ({"phone": ["aa", "sh"], "mobile": ["1", "0"], "birth_date": ["1971-01-01", "1980"]}, set()),
        ({"patient_name": ["Anonymous", "P01", "Subject One"], "password": ["hunter2", "x", "y"]}, set()),
    ],
)
def test_columns_are_judged_by_header_and_values(columns, personal):
    assert set(personal_columns(Table.of("t.csv", columns))) == personal


@pytest.mark.parametrize(
    "text",
    [
        "ssh user@your-server.com",
        "info@example.org",
        "johndoe@email.com",
        "hf_" + "x" * 34,
        "AKIAIOSFODNN7" + "EXAMPLE",
        "postgres://admin:password@localhost/db",
        "/home/your_name/data",
        'if line == "-----BEGIN RSA ' + 'PRIVATE KEY-----":',
    ],
)
def test_stand_ins_are_left_alone(text):
    assert redacted(text) == text


def test_only_a_subject_is_taken_from_a_label():
    for label in ("Jane Doe:LASI", "OkkaQuillon:LASI", "jane_01:LASI"):
        assert redacted_label(label) == "[hidden]:LASI"
    for label in ("LASI", "Subject01:LASI", "Left Foot:X", "Force:Fx", "mixamorig:Hips", "Skeleton 001:Hip"):
        assert redacted_label(label) == label


def test_a_format_marks_a_field_in_one_line():
    fields = Fields()
    fields.add_detail("who", "Okka Quillon", personal=Personal.NAME)
    layout = Layout(json.dumps([["who", "str", 0]]), (), json.dumps(fields.description().stated))
    assert personal_fields([layout]) == {"who": Personal.NAME}
    assert PrivacyFilter(layouts=[layout]).hides_field("who")


def test_names_birth_dates_and_numbers_are_reported_and_hidden_in_a_quick_review(tmp_path):
    files = {"t.csv": PEOPLE.replace("+44 20 7946 0958", "2079460958").replace(",020", ",20"), "quillon_okka.txt": "x"}
    report = make(tmp_path / "r", TABLE + "outputs: {ranges: true}\n", files)
    fields = [finding.field for finding in report.findings if finding.code == "personal-data"]
    assert fields == [finding.field for finding in exposed(tmp_path / "r")] == ["name", "date_of_birth", "phone"]
    assert not re.search(PRIVATE, metadata(tmp_path / "r"))
    assert not re.search(PRIVATE + "|quillon", page(tmp_path / "r"))
    assert "annotation" in croissant(tmp_path / "r")["recordSet"][0]["field"][3]


def test_a_finding_of_another_rule_does_not_quote_a_personal_cell(tmp_path):
    files = {"t.csv": "last_name,dob\nQuillon,1971-04-23\nQuillon,1971-04-23\n"}
    report = make(tmp_path, "tables: {t: {path: t.csv, key: [last_name, dob]}}\n", files)
    assert "[hidden]" in said(report, "duplicate-key")
    assert not re.search(PRIVATE, json.dumps(report.to_json()))


def test_a_changelog_does_not_name_a_withdrawn_subject(tmp_path):
    for name, rows in ("old", PEOPLE), ("new", PEOPLE.partition("Tavi")[0]):
        assert make(tmp_path / name, "tables: {t: {path: t.csv, key: name}}\n", {"t.csv": rows}).ok
    changes = repr(forcebody_meta.diff(tmp_path / "old", tmp_path / "new").to_json())
    assert "[hidden]" in changes
    assert "Brandel" not in changes


def test_attributes_and_labels_are_never_copied(tmp_path):
    files = {
        "h/a.h5": hdf5(description=f"From /home/quillon/raw with {TOKEN}", units="/home/quillon/N"),
        "c/a.c3d": c3d(tmp_path / "a.c3d", ["Okka Quillon:LASI", "Okka Quillon:RASI"]),
    }
    assert make(tmp_path / "r", "arrays: {h: {glob: h/*.h5}, c: {glob: c/*.c3d}}\n", files).ok
    outputs = metadata(tmp_path / "r") + page(tmp_path / "r", quick=False)
    assert "[hidden]:LASI" in outputs
    assert not re.search(f"quillon|{TOKEN}", outputs, re.I)
    reported = {(finding.code, finding.file) for finding in exposed(tmp_path / "r")}
    assert reported == {("secret", "h/a.h5"), ("personal-data", "h/a.h5"), ("personal-data", "c/a.c3d")}


def nest(scan, pydicom):
    before, record = pydicom.Dataset(), pydicom.Dataset()
    before.PatientName, before.PatientBirthDate = "Quillon^Okka", "19710423"
    record.ModifiedAttributesSequence = [before]
    scan.OriginalAttributesSequence = [record]
    scan.private_block(0x0011, "Maker", create=True).add_new(1, "UN", b"ask okka@example.org")


@pytest.mark.parametrize("path", ["scan.dcm", "IM0001"])
def test_dicom_is_searched_in_every_element(tmp_path, path):
    assert make(tmp_path, files={**CSV, path: dicom(nest, BurnedInAnnotation="YES", PatientID="S01")}).ok
    nested = "original_attributes_sequence.modified_attributes_sequence."
    expected = {"(0011,1001)", "burned_in_annotation", nested + "patient_name", nested + "patient_birth_date"}
    assert {finding.field for finding in exposed(tmp_path)} == expected
    results = traces.absence(Evidence(Published.open(tmp_path), Options(quick=True, absent=("Okka Quillon",))))
    assert [result.field for result in results if isinstance(result, Finding)] == [nested + "patient_name"]


def test_identifiers_are_hidden_and_only_a_name_is_reported(tmp_path):
    files = {"d/a.dcm": dicom(PatientID="H7731902", AccessionNumber="A5520417"), "p/a.jpg": photo("Okka Quillon")}
    files["p/b.jpg"] = photo("Example Lab")
    assert make(tmp_path / "r", "arrays: {d: {glob: d/*.dcm}, p: {glob: p/*.jpg}}\n", files).ok
    assert not re.search("7731902|5520417|Quillon", page(tmp_path / "r", quick=False))
    assert [(finding.file, finding.field) for finding in exposed(tmp_path / "r")] == [("p/a.jpg", "exif_artist")]


def test_secrets_are_found_in_any_file_and_people_in_an_undeclared_table(tmp_path):
    secrets = {
        "id_ed25519": KEY,
        "late.log": "".join(f"u{n}@example.org\n" for n in range(1100)) + TOKEN,
        "state.db": b"\0\1\2" * 500 + TOKEN.encode() + b"\0",
        "config.pkl": b"\x80\x04\x8c\x25" + TOKEN.encode() + b"\x94.",
        "a.npz": npz(api_key="k9Vq2mZt84LwPe0x"),
    }
    assert make(tmp_path, files={**CSV, **secrets, "extra.csv": PEOPLE}).ok
    findings = exposed(tmp_path)
    assert {file for each in findings if each.code == "secret" for file in (each.file, *each.also)} == set(secrets)
    assert [each.field for each in findings if each.file == "extra.csv"] == ["name", "date_of_birth", "phone"]


def test_build_reports_what_a_figure_copies_and_not_the_authors_own_address(tmp_path):
    head = HEAD.replace("A synthetic dataset.", "Ask okka@example.org about {{ max(t.b) }}.")
    report = make(tmp_path, files={"t.csv": "a,b\n1,tavi@example.org\n"}, head=head)
    assert [finding.file for finding in report.findings if finding.code == "personal-data"] == ["README.md"]


def test_a_secret_that_only_the_croissant_file_holds_is_found(tmp_path):
    assert make(tmp_path).ok
    edit_croissant(tmp_path, lambda document: document.update(description=f"Log in with {TOKEN}."))
    assert [(finding.code, finding.file) for finding in exposed(tmp_path)] == [("secret", "croissant.json")]


def test_people_are_found_in_the_members_of_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "raw.zip", "w") as archive:
        archive.writestr("a.npz", npz(subject_name="Okka Quillon", mass=61.0))
        archive.writestr("a.dcm", dicom(nest))
    assert make(tmp_path).ok
    assert {finding.file for finding in exposed(tmp_path)} == {"raw.zip/a.npz", "raw.zip/a.dcm"}


def test_a_recording_that_is_named_for_a_person_is_reported(tmp_path):
    paths = ["Maria_Quillon/walk.npz", "Mark_Position.npz", "Golden_Retriever/1.npz", "Anna_Karenina.txt"]
    report = make(tmp_path, files=CSV | dict.fromkeys(paths, npz(x=np.arange(3))))
    assert [finding.file for finding in report.findings if finding.code == "personal-data"] == paths[:1]
    assert [finding.file for finding in exposed(tmp_path)] == paths[:1]


def test_a_picture_with_burned_in_text_is_not_shown(tmp_path):
    def enlarge(scan, _):
        scan.set_pixel_data(np.eye(32, dtype="u1"), "MONOCHROME2", 8)

    for answer in ("YES", "NO"):
        files = {"d/a.dcm": dicom(enlarge, BurnedInAnnotation=answer)}
        assert make(tmp_path / answer, "arrays: {d: {glob: d/*.dcm}}\n", files).ok
        assert ("<img" in page(tmp_path / answer, quick=False)) == (answer == "NO")


def test_an_anonymous_build_finds_an_author_in_a_file_that_it_cannot_read(tmp_path):
    files = CSV | {"paper.pdf": b"%PDF-1.7\n<< /Author (Example Lab) /Title (T) >>\n\0\1"}
    report = make(tmp_path, files=files, anonymous=True)
    assert not report.ok
    assert "paper.pdf: It holds 'Example Lab'" in said(report, "identity-trace")


def test_a_draft_says_what_is_personal_and_quotes_none_of_it(tmp_path):
    rows = "".join(f"Okka Quillon{'x' * n},{n % 3}\n" for n in [*range(40), 0])
    report = forcebody_meta.init(write(tmp_path, {"t.csv": "patient_name,a\n" + rows}))
    assert "`patient_name` holds a person's name" in said(report, "personal-data")
    assert "Quillon" not in json.dumps(report.to_json()) + (tmp_path / "dataset.yaml").read_text()


def table(text, header="note"):
    return {"t.csv": f'id,"{header}"\n' + "".join(f'{n},"{text if n % 2 else "plain"}"\n' for n in range(6))}


# The names of files and fields are needed to load the data, so outputs may repeat them, with a finding.
NAMING = {
    "column name": lambda text: table("x", text),
    "field name": lambda text: CSV | {"r/a.npz": npz(**{text.replace("/", "\\"): np.arange(3)})},
    "file name": lambda text: CSV | {f"by {text.replace('/', chr(92))} .txt": "x"},
}
HOLDING = {
    "cell": table,
    "nested cell": lambda text: {"t.parquet": parquet({"id": [1, 2], "meta": [{"tags": [text]}, {"tags": []}]})},
    "scalar": lambda text: CSV | {f"r/{n}.npz": npz(x=np.arange(3), note=text) for n in range(2)},
    "description": lambda text: CSV | {"r/a.h5": hdf5(description=text)},
    "unit": lambda text: CSV | {"r/a.h5": hdf5(units=text)},
    "channel": lambda text: CSV | {"r/a.h5": hdf5(channels=[text, "y"])},
    "element": lambda text: CSV | {"r/a.dcm": dicom(ImageComments=text)},
    "sidecar": lambda text: CSV | {"t.json": json.dumps({"b": {"Description": text}})},
}
OF_NAMES = {
    "name column": lambda name: table(name, "patient_name"),
    "name attribute": lambda name: CSV | {"r/a.h5": hdf5(subject_name=name)},
    "name in labels": lambda name: CSV | {"r/a.h5": hdf5(channels=[f"{name}:LASI", f"{name}:RASI"])},
    "name element": lambda name: CSV | {"r/a.dcm": dicom(ReferringPhysicianName=name)},
}


@pytest.mark.slow
@pytest.mark.parametrize("place", [*NAMING, *HOLDING, *OF_NAMES])
def test_what_is_planted_anywhere_reaches_no_output_unreported(tmp_path, place):
    chance = random.Random(place)
    mark = "Qz" + "".join(chance.choices("bcdfgkmpvw", k=8))
    forms = [f"hf_{mark}{'a1' * 12}", f"ghp_{mark}{'b2' * 13}", f"C:\\Users\\{mark}\\raw"]
    if place != "sidecar":  # there an address is a contact, and no finding
        forms.append(f"{mark}@example.org")
    padding = "word " * chance.randrange(20 if place in HOLDING else 1)  # so that shortening may cut through it
    planted = f"Okka {mark}" if place in OF_NAMES else padding + chance.choice(forms)
    folder = write(tmp_path / "r", (NAMING | HOLDING | OF_NAMES)[place](planted))
    drafted = forcebody_meta.init(folder, description="Synthetic.", license="mit", creators=["Example Lab"])
    built = forcebody_meta.build(folder / "dataset.yaml")
    assert built.ok, built
    quick = chance.random() < 0.5
    seen = page(folder, quick) + json.dumps([drafted.to_json(), built.to_json()]) + f"{drafted}{built}"
    assert mark[:6] not in seen
    assert exposed(folder)
    if mark[:6] in metadata(folder) + (folder / "dataset.yaml").read_text():
        assert place in NAMING
        assert {"secret", "personal-data"} & {finding.code for finding in built.findings}
