"""What libraries parse leniently, leave undecoded or drop. All files are synthetic."""

import io
import struct
import zipfile

import h5py
import netCDF4
import nibabel
import numpy as np
import openpyxl
import pydicom
import pytest
import recording_files as made
import tifffile
from recording_files import opened

from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.packing import Packing
from forcebody_meta.formats.signals.edf_identity import add_identity


def netcdf(**attributes):
    def save(path):
        with netCDF4.Dataset(path, "w") as root:
            root.createDimension("t", 1)
            variable = root.createVariable("t", "i4", ("t",))
            variable[:] = [1]
            variable.setncatts(attributes)

    return made.saved(save, "a.nc")


@pytest.mark.parametrize(
    "origin, date",
    [
        ("1-1-1970", None),
        ("01-02-03", None),
        ("2000-01-01 00:00:00 EST", None),
        ("2000-01-01 6:00 PM", None),
        ("2000-01-01 12", "2000-01-01T13:00:00"),
        ("2000-01-01T12Z", "2000-01-01T13:00:00"),
        ("2000-01-01  06:00:00 UTC", "2000-01-01T07:00:00"),
        ("1992-10-8 15:15:42.5 -6:00", "1992-10-08T22:15:42.500000"),
        ("2000-01-01T00:00:00+0530", "1999-12-31T19:30:00"),
        ("1-1-1 00:00:0.0", "0001-01-01T01:00:00"),
    ],
)
def test_dates_come_only_from_an_origin_in_cf_form(origin, date):
    found, values = opened("a.nc", netcdf(units=f"hours since {origin}"))
    assert values["t"].tolist() == [1]
    assert list(values.get("t_iso", [None])) == [date]
    assert any("dates of `t`" in part for part in found.left_out) == (date is None)


@pytest.mark.parametrize("name", ["a.nc", "a.h5"])
@pytest.mark.parametrize("scale", ["0.5", [0.5, 2.0]])
def test_a_scale_that_is_not_one_number_is_named_and_takes_the_unit_away(name, scale):
    def save(path):
        with h5py.File(path, "w") as root:
            root.create_dataset("t", data=[1]).attrs.update(attributes)

    attributes = {"scale_factor": scale, "add_offset": 9.0, "units": "K"}
    found, values = opened(name, netcdf(**attributes) if name == "a.nc" else made.saved(save, name))
    assert (values["t"].tolist(), found.stated["t"].unit) == ([1], "")
    assert "unpacked values of `t`" in found.left_out[0]
    assert "applied" not in found.stated["t@add_offset"].description


def test_hdf5_dimension_scales_and_attributes_without_a_value():
    def save(path):
        with h5py.File(path, "w") as root:
            root["data"], root["x"], root["y"] = np.zeros((2, 3)), [1, 2, 3], [4, 5, 6]
            for name in "xy":
                root[name].make_scale()
                root["data"].dims[1].attach_scale(root[name])
            root.attrs["nothing"] = h5py.Empty("f4")

    found, values = opened("a.h5", made.saved(save, "a.h5"))
    assert values["data@DIMENSION_LIST"].tolist() == ["", "/x, /y"]
    assert (values["nothing"].size, found.left_out) == (0, ())


def test_empty_matlab_arrays_keep_their_axes():
    shapes = {"wide": (0, 10), "tall": (10, 0), "row": (1, 0), "nothing": (0, 0)}

    def save(path):
        with h5py.File(path, "w", userblock_size=512) as root:
            for name, shape in shapes.items():
                root[name] = np.uint64(shape)
                root[name].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_empty=1)

    for content in made.mat(**{name: np.zeros(shape) for name, shape in shapes.items()}), made.saved(save, "a.mat"):
        values = opened("a.mat", content)[1]
        assert {name: value.shape for name, value in values.items()} == shapes | {"row": (0,), "nothing": (0,)}


def tiff(pixels, **options):
    return opened("a.tif", made.saved(lambda path: tifffile.imwrite(path, pixels, **options), "a.tif"))[1]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("bands", [3, 4])
def test_cielab_has_signed_chroma(dtype, bands):
    top = np.iinfo(dtype).max
    meant = np.tile([top, 73, -72, top][:bands], (2, 2, 1))
    values = tiff(meant.astype(dtype), photometric="cielab", planarconfig="contig")
    assert values["image"].tolist() == meant.tolist()
    assert values["mode"].item().startswith("LAB")


def test_a_tiff_names_its_colour_space_and_premultiplied_alpha():
    assert tiff(np.zeros((2, 2, 3), "u1"), photometric="icclab", planarconfig="contig")["color_space"] == "ICCLAB"
    assert tiff(np.zeros((2, 2, 4), "u1"), photometric="rgb", extrasamples=["assocalpha"])["mode"] == "RGBa"


WFDB_HEADER = b"r 1 250 2 22:00:38 01/02/2003\nr.dat 16 200/mV 16 0 0 0 0 ECG\n"


@pytest.mark.parametrize("other", [b"plain text, no marks", b"odd", struct.pack("<3H", 1 << 10, 63 << 10 | 200, 0)])
def test_a_companion_that_holds_no_annotations_costs_only_itself(other):
    found, values = opened("r.hea", WFDB_HEADER, {"r.dat": bytes(4), "r.ecg": other})
    assert (values["signal"].shape, values["start_time"]) == ((2, 1), "22:00:38")
    assert "`r.ecg`" in found.left_out[0] and "ecg_sample" not in values


def test_wfdb_notes_in_utf_8():
    marks = struct.pack("<2H", 1 << 10 | 1, 63 << 10 | 4) + "5 µ".encode() + bytes(2)
    assert opened("r.hea", WFDB_HEADER, {"r.dat": bytes(4), "r.atr": marks})[1]["atr_note"].tolist() == ["5 µ"]


@pytest.mark.parametrize(
    "marker, part", [("New Segment,,1,1,0,2020111120000", "the start"), ("Stimulus,S1,soon,1,0", "`r.vmrk`")]
)
def test_faults_in_brainvision_markers_are_named(marker, part):
    header = (
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=r.eeg\nMarkerFile=r.vmrk\n"
        "DataFormat=BINARY\nNumberOfChannels=1\nSamplingInterval=1000\n[Channel Infos]\nCh1=Cz,,1\n"
    )
    found, values = opened(
        "r.vhdr", header.encode(), {"r.eeg": bytes(4), "r.vmrk": f"[Marker Infos]\nMk1={marker}".encode()}
    )
    assert values["signal"].shape == (2, 1) and "start_date" not in values and part in found.left_out[0]


@pytest.mark.parametrize(
    "recording, short, day",
    [("", "02.03.04", "2004-03-02"), ("", "02/03/04", None), ("Startdate 02-MAR-04 X X X", "02.03.04", None)],
)
def test_an_edf_date_comes_only_from_its_own_form(recording, short, day):
    fields = Fields()
    add_identity(fields, f"{'0':88}{recording:80}{short}10.00.00".encode(), 0)
    assert fields.values(["start_date"]).get("start_date") == day
    assert bool(fields.description().left_out) == (day is None)


def table(path, content):
    return read_table(lambda _: io.BytesIO(content), [path], Reading())


def test_escapes_in_a_workbook_are_decoded_once():
    texts = {"a_x000D_b": "a\rb", "_x005F_x000D_": "_x000D_", "_xD83D__xDE00_": "😀", "box005F_1": "box005F_1"}
    book, saved, shared = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in [("text", "n"), *((text, 1) for text in texts)]:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(shared, "w") as target:
        parts = {name: source.read(name).decode() for name in source.namelist()}
        if "xl/sharedStrings.xml" not in parts:  # some builds of openpyxl write text in its cell
            sheet = "xl/worksheets/sheet1.xml"
            for at, text in enumerate(texts):
                parts[sheet] = parts[sheet].replace(f't="inlineStr"><is><t>{text}</t></is>', f't="s"><v>{at}</v>')
            items = "".join(f"<si><t>{text}</t></si>" for text in texts)
            parts["xl/sharedStrings.xml"] = f'<sst xmlns="{openpyxl.xml.constants.SHEET_MAIN_NS}">{items}</sst>'
            entry = (
                f'<Override PartName="/xl/sharedStrings.xml" ContentType="{openpyxl.xml.constants.SHARED_STRINGS}"/>'
            )
            parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", f"{entry}</Types>")
        for name, text in parts.items():
            target.writestr(name, text)
    for file in saved, shared:
        assert next(iter(table("a.xlsx", file.getvalue()).batches()))["text"].to_pylist() == list(texts.values())


def test_strings_beside_lists_are_not_announced_as_json():
    read = table("a.json", b'[{"lines": ["a", "b"]}, {"lines": "c"}]')
    assert next(iter(read.batches()))["lines"].to_pylist() == ['["a", "b"]', "c"]
    assert any("strings have no quotes" in finding.message for finding in read.findings)


def test_a_dicom_overlay_in_a_later_group_and_drawn_annotations_are_named():
    scan = pydicom.dcmread(io.BytesIO(made.dicom()))
    scan.add_new(0x60023000, "OW", bytes(2))
    scan.GraphicAnnotationSequence = [pydicom.Dataset()]
    found, _ = opened("a.dcm", made.saved(scan.save_as, "a.dcm"))
    assert found.left_out == ("the drawn annotations", "the overlay")


def test_nifti_text_in_a_code_page():
    image = nibabel.Nifti1Image(np.zeros((2, 2, 2), "u1"), np.eye(4))
    image.header["descrip"] = "5 µm".encode("cp1252")
    assert opened("a.nii", image.to_bytes())[1]["descrip"] == "5 µm"


def test_unsigned_as_python_spells_true():
    assert Packing.from_cf({"_Unsigned": "True"}).unpack(np.int8([-1])).tolist() == [255]
