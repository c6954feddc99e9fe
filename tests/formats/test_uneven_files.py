"""Headers that are partly filled in, and sets in which only some files say something. All files are synthetic."""

import h5py
import netCDF4
import numpy as np
import pytest
import recording_files as made
from recording_files import opened
from test_media_variants import dataset, scan_of

from forcebody_meta.core.model import Field
from forcebody_meta.data.recordings.layout import read_layout
from forcebody_meta.data.recordings.stated import mixed_units, with_what_files_state
from forcebody_meta.data.recordings.survey import survey
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import Damaged, File
from forcebody_meta.formats.signals.edf_identity import add_identity

PIXELS = np.uint8([0, 1, 2, 1]).reshape(1, 2, 2, 1)


def trc_with(*tails):
    lines = made.trc(frames=len(tails)).decode().splitlines()
    return "\r\n".join(lines[:6] + [row + tail for row, tail in zip(lines[6:], tails, strict=True)]).encode()


def surveyed(extension, *contents):
    return survey({f"{n}.{extension}": read_layout(File(f"a.{extension}", c)) for n, c in enumerate(contents)})


def test_trc_rows_may_end_with_unnamed_markers():
    found, values = opened("a.trc", trc_with("\t", "\t1\t2\t3\t", "\t\t\t\t4\t5\t6"))
    plain, gap = opened("a.trc", made.trc(frames=3))[1], [np.nan] * 3
    np.testing.assert_array_equal(values["markers"], plain["markers"])
    np.testing.assert_array_equal(values["unnamed_markers"], [[gap, gap], [[1, 2, 3], gap], [gap, [4, 5, 6]]])
    assert found.stated["unnamed_markers"].unit == "mm" and "unnamed_markers" not in plain


def test_a_trc_row_with_part_of_a_further_marker_is_damaged():
    with pytest.raises(Damaged, match="line 8 has 10 numbers"):
        opened("a.trc", trc_with("\t1\t2\t3", "\t1\t2"))


@pytest.mark.parametrize(
    "recording, short, year",
    [
        ("Startdate 01-JAN-1970 \n X X", "01.01.70", 1970),
        ("Startdate 01-JAN-1970", "01.01.70", 1970),
        ("Startdate 01-JAN-1970 X X X a\nb", "01.01.70", 1970),
        ("", "1.1.1970", 1970),
        ("", "01.01.70", 2070),
    ],
)
def test_an_edf_year_keeps_the_century_that_the_header_states(recording, short, year):
    fields = Fields()
    add_identity(fields, f"{'0':88}{recording:80}{short}10.00.00".encode(), 0)
    assert fields.values(["start_date"])["start_date"] == f"{year}-01-01"


@pytest.mark.parametrize("descriptor", [None, [3, 0, 16]])
def test_a_dicom_look_up_table_without_data_rescales_nothing(descriptor):
    table = dataset(ModalityLUTType="US")
    table.add_new("LUTDescriptor", "US", descriptor)
    table.add_new("LUTData", "OW", None)
    found, values = opened("a.dcm", scan_of(PIXELS, ModalityLUTSequence=[table]))
    assert "rescaled" not in values and bool(found.left_out) == bool(descriptor)
    _, values = opened("a.dcm", scan_of(PIXELS, ModalityLUTSequence=[table], RescaleSlope=2, RescaleIntercept=1))
    assert values["rescaled"].tolist() == [[1, 3], [5, 3]]


def test_a_unit_that_only_some_files_state_is_named():
    pet, bare = scan_of(PIXELS, RescaleSlope=2, Units="BQML"), scan_of(PIXELS, RescaleSlope=2)
    found = surveyed("dcm", pet, bare)
    (finding,) = mixed_units([Field("rescaled")], found)
    assert (finding.code, finding.file) == ("mixed-units", "1.dcm") and "`Bq/mL` in 1 file" in finding.message
    assert not list(mixed_units([Field("rescaled", unit="Bq/mL")], found))
    assert not list(mixed_units([Field("rescaled")], surveyed("dcm", pet, scan_of(PIXELS))))


@pytest.mark.parametrize("extension", ["h5", "nc"])
def test_an_enum_keeps_its_names_among_files_that_differ(extension, tmp_path):
    def written(labels):
        path = tmp_path / "a"
        if extension == "h5":
            with h5py.File(path, "w") as file:
                file["state"] = np.array([1, 0], h5py.enum_dtype(labels, "u1") if labels else "u1")
        else:
            with netCDF4.Dataset(path, "w") as file:
                file.createDimension("n", 2)
                kind = file.createEnumType("u1", "kind", labels) if labels else "u1"
                file.createVariable("state", kind, ("n",))[:] = np.uint8([1, 0])
        return path.read_bytes()

    found = surveyed(extension, *map(written, [None, {"solid": 0, "gas": 1}, {"gas": 0, "solid": 1}]))
    description = with_what_files_state("s", Field("state"), found).description
    assert f"In 1 of 3 files, such as `1.{extension}`: 0 is solid, 1 is gas." in description
    assert f"`2.{extension}`: 0 is gas, 1 is solid." in description
