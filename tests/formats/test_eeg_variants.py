"""EDF and BDF against EDFlib and files made from the specification; BrainVision against pybv and MNE."""

from datetime import date, datetime

import mne
import numpy as np
import pyedflib
import pytest
from eeg_files import brainvision, edf, edf_by_hand
from helpers import write
from numpy.testing import assert_allclose, assert_array_equal
from recording_files import opened

from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.formats.recording import Damaged, File, NotSupported
from forcebody_meta.formats.signals import edf as reader

PLAIN = ("EEG", "uV", (-100, 100), (-100, 100), 2)
NOTES = ("EDF Annotations", "", (-1, 1), (-32768, 32767), 30)


def samples(*numbers):
    return np.array(numbers, "<i2").tobytes()


def notes(text):
    return text.ljust(60, b"\0")


@pytest.mark.parametrize("is_bdf", [False, True])
@pytest.mark.parametrize("is_plus", [False, True])
def test_each_channel_has_its_own_rate_and_unit(tmp_path, is_bdf, is_plus):
    content = edf((200, 0.5, 200, 50), 4, is_bdf=is_bdf, is_plus=is_plus)
    description, values = opened("a.edf", content)  # the header tells BDF, whatever the extension
    with pyedflib.EdfReader(str(write(tmp_path, {"a.edf": content}) / "a.edf")) as second:
        for name, rate, indices in ("signal", 200, [0, 2]), ("signal_50hz", 50, [3]), ("signal_0_5hz", 0.5, [1]):
            assert_allclose(values[name].T, [second.readSignal(index) for index in indices], atol=1e-9)
            assert values[f"{name}_names"].tolist() == [second.getLabel(index) for index in indices]
            assert values[f"{name}_units"].tolist() == [second.getPhysicalDimension(index) for index in indices]
            assert description.stated[name].rate == rate
    assert values["duration"] == 4 and values["channel_filters"][0] == "HP:0.1Hz" and not description.doubts


@pytest.mark.parametrize("is_bdf", [False, True])
def test_annotations_and_the_people_of_edf_plus(is_bdf):
    people = {"PatientName": "Synthetic_Person", "PatientCode": "P7", "Birthdate": date(1961, 3, 2), "Sex": 0}
    marks = [(0.25, -1, "Lights off"), (1.5, 0.75, "Räuspern")]
    content = edf(is_bdf=is_bdf, annotations=marks, Startdatetime=datetime(2020, 5, 6, 7, 8, 9), **people)
    description, values = opened("a.bdf", content)
    assert values["annotation_onsets"].tolist() == [0.25, 1.5] and values["annotation_durations"].tolist() == [0, 0.75]
    assert values["annotation_texts"].tolist() == ["Lights off", "Räuspern"] and not values["has_pauses"]
    said = [values[name] for name in ("patient_name", "patient_birth_date", "patient_sex", "start_date", "start_time")]
    assert said == ["Synthetic_Person", "1961-03-02", "F", "2020-05-06", "07:08:09"]
    assert description.stated["patient_name"].personal == Personal.NAME


@pytest.mark.parametrize(
    ("patient", "name"),
    [
        ("Jane Placeholder", "Jane Placeholder"),
        ("0042 Jane Placeholder 1961", "Jane Placeholder"),
        ("Female 33y", None),
    ],
)
def test_a_name_in_the_free_text_of_plain_edf(patient, name):
    description, values = opened("a.edf", edf_by_hand([PLAIN], [samples(1, 2)], patient=patient))
    assert values.get("patient_name") == name and description.stated["patient_notes"].personal
    assert values["start_date"] == "1999-12-31"


def test_pauses_a_late_start_and_several_annotation_signals():
    records = [
        samples(1, 2) + notes(b"+1.5\x14\x14first\x14\0") + notes(b"+2\x150.5\x14a\x14caf\xe9\x14\0"),
        samples(3, 4) + notes(b"+11.5\x14\x14\0-1\x14before\x14\0") + notes(b""),
    ]
    _, values = opened("a.edf", edf_by_hand([PLAIN, NOTES, NOTES], records, reserved="EDF+D"))
    assert values["signal"].ravel().tolist() == [1, 2, 3, 4]
    assert values["has_pauses"] and values["record_onsets"].tolist() == [0, 10]
    assert values["annotation_texts"].tolist() == ["before", "first", "a", "café"]
    assert values["annotation_onsets"].tolist() == [-2.5, 0, 0.5, 0.5]
    assert (values["start_date"], values["start_time"]) == ("2000-01-01", "00:00:00.500000")


def test_corrupt_annotations_cost_only_themselves():
    records = [samples(1, 2) + notes(b"+0\x14\x14\0junk\0+0.5\x14kept\x14\0")]
    description, values = opened("a.edf", edf_by_hand([PLAIN, NOTES], records))
    assert values["annotation_texts"].tolist() == ["kept"] and "1 annotation" in description.doubts[0]


def test_a_hypnogram_has_only_annotations():
    content = edf_by_hand([NOTES], [notes(b"+0\x14\x14\0+0\x1530\x14Sleep stage W\x14\0")], seconds="0")
    _, values = opened("a.edf", content)
    assert "signal" not in values and values["annotation_durations"].tolist() == [30]


def test_headers_as_devices_write_them():
    inverted = (b"R\xe9sp", b"\xb5V", ("1,5", "-1,5"), (0, 3), 2)
    uncalibrated = ("Mark", "mV", (0, 0), (0, 0), 2)
    content = edf_by_hand([inverted, uncalibrated], [samples(0, 3, 7, 8)], seconds="0,5", count=-1, padding=b"\0")
    description, values = opened("a.edf", content)
    assert values["signal"].tolist() == [[1.5, 7], [-1.5, 8]] and values["sample_rate"] == 4
    assert values["signal_units"].tolist() == ["µV", ""] and values["signal_names"][0] == "Résp"
    assert not description.doubts


def test_a_long_file_is_read_in_pieces(monkeypatch):
    content = edf(seconds=7, is_bdf=True)
    monkeypatch.setattr(reader, "_PIECE_BYTES", 3500)
    with pytest.warns(UserWarning):  # edfio's, of the records that it was not given
        assert_array_equal(
            reader.read(File("a.bdf", content), ["signal"])["signal"], opened("a.bdf", content)[1]["signal"]
        )


def test_a_file_of_another_length_than_its_header_says():
    for length in 100, 300, -1:
        with pytest.raises(Damaged, match="cut short"):
            opened("a.edf", edf()[:length])
    description, values = opened("a.edf", edf_by_hand([PLAIN], [samples(1, 2), samples(3, 4), b"x"], count=1))
    assert len(values["signal"]) == 4 and len(description.doubts) == 2


def test_an_eye_tracker_s_edf_is_not_called_damaged():
    with pytest.raises(NotSupported):
        opened("a.edf", b"SR_RESEARCH_1000FILE\n" + bytes(500))


def opened_header(files, name="a.vhdr"):
    return opened(name, files[name], {other: content for other, content in files.items() if other != name})


def changed(files, old, new):
    assert old.encode() in files["a.vhdr"]
    return files | {"a.vhdr": files["a.vhdr"].replace(old.encode(), new.encode())}


@pytest.mark.filterwarnings("ignore:Encountered unsupported")
@pytest.mark.parametrize("kind", ["binary_int16", "binary_float32"])
def test_brainvision_keeps_its_units_and_markers(kind):
    when = datetime(2020, 5, 6, 7, 8, 9)
    files, volts = brainvision(
        fmt=kind, unit=["µV", "mV", "µV"], resolution=np.array([0.1, 1e-4, 0.05]), meas_date=when
    )
    description, values = opened_header(files)
    assert_allclose(values["signal"], volts * [1e6, 1e3, 1e6], atol=0.11 if "int" in kind else 1e-4)
    assert values["signal_units"].tolist() == ["µV", "mV", "µV"] and values["signal_names"][1] == "Cz, left"
    assert values["annotation_samples"].tolist() == [0, 10, 60] and values["annotation_texts"][2] == "S 12"
    assert values["annotation_types"][1] == "Stimulus" and values["start_date"] == "2020-05-06"
    assert description.stated["signal"].rate == 250 and not description.doubts


STORED = np.arange(-150, 150).reshape(100, 3) * 7
ASCII = "ASCII Infos]\nDecimalSymbol=.\nSkipLines=1\nSkipColumns=0"


@pytest.mark.parametrize(
    ("edits", "data"),
    [
        ({"IEEE_FLOAT_32": "INT_32"}, STORED.astype("<i4").tobytes()),
        ({"IEEE_FLOAT_32": "INT_16", "=MULTIPLEXED\n": "=VECTORIZED\n"}, STORED.T.astype("<i2").tobytes()),
        ({"=BINARY": "=ASCII", "Binary Infos]": ASCII}, "a b c\n" + "".join("{} {} {}\n".format(*r) for r in STORED)),
    ],
    ids=["int32", "vectorized", "ascii"],
)
def test_brainvision_layouts_against_mne(tmp_path, edits, data):
    files = brainvision()[0] | {"a.eeg": data if isinstance(data, bytes) else data.encode()}
    for old, new in edits.items():
        files = changed(files, old, new)
    _, values = opened_header(files)
    second = mne.io.read_raw_brainvision(write(tmp_path, files) / "a.vhdr", verbose="error")
    assert_allclose(values["signal"], second.get_data().T * 1e6)
    assert_allclose(values["annotation_onsets"][-2:], second.annotations.onset[-2:])


def test_brainvision_layouts_that_mne_lacks():
    files = brainvision()[0]
    unsigned = changed(files, "IEEE_FLOAT_32", "UINT_16\nUseBigEndianOrder=YES\nDataOffset=3\nTrailerSize=1")
    data = b"abc" + (STORED + 40_000).astype(">u2").tobytes() + b"z"
    assert_allclose(opened_header(unsigned | {"a.eeg": data})[1]["signal"], (STORED + 40_000) / 10)
    text = changed(changed(files, "=BINARY", "=ASCII"), "=MULTIPLEXED\n", "=VECTORIZED\n")
    text = changed(text, "Binary Infos]", "ASCII Infos]\nDecimalSymbol=,\nSkipColumns=1")
    _, values = opened_header(text | {"a.eeg": b"Fp1 1,5 2\r\nCz 3 4\r\nOz 5 6\r\n"})
    assert_allclose(values["signal"], [[0.15, 0.3, 0.5], [0.2, 0.4, 0.6]])


def test_an_old_header_in_cp1252_without_units():
    files = changed(brainvision()[0], "Ch1=Fp1,,0.1,µV", "Ch1=Fp1,Réf,")
    _, values = opened_header(files | {"a.vhdr": files["a.vhdr"].decode().replace("\n", "\r\n").encode("cp1252")})
    assert values["signal_units"].tolist() == ["µV"] * 3 and values["signal_references"][0] == "Réf"


def test_brainvision_files_that_are_cut_missing_renamed_or_no_signal():
    files = brainvision()[0]
    with pytest.raises(Damaged, match="cut short"):
        opened_header(files | {"a.eeg": files["a.eeg"][:-5]})
    with pytest.raises(Damaged, match="cut short"):
        opened_header(changed(files, "NumberOfChannels", "DataPoints=101\nNumberOfChannels"))
    assert "1 marker after" in opened_header(files | {"a.eeg": files["a.eeg"][:360]})[0].doubts[0]
    with pytest.raises(Damaged, match="not beside it"):
        opened_header({"a.vhdr": files["a.vhdr"]})
    description, values = opened_header({"b" + name[1:]: content for name, content in files.items()}, "b.vhdr")
    assert len(values["signal"]) == 100 and "renamed" in description.doubts[0]
    with pytest.raises(NotSupported, match="FREQUENCYDOMAIN"):
        opened_header(changed(files, "NumberOfChannels", "DataType=FREQUENCYDOMAIN\nNumberOfChannels"))


@pytest.mark.parametrize("at", [80, 160])
def test_a_header_that_lacks_a_space_is_read_and_doubted(at):
    content = edf()
    (_, expected), (description, values) = opened("a.edf", content), opened("a.edf", content[:at] + content[at + 1 :])
    assert_array_equal(values["signal"], expected["signal"])
    assert description.doubts == ("Its header is 1 byte short, so other programs may refuse it.",)
