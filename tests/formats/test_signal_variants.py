"""WFDB records packed by hand from the specification."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from recording_files import opened

from forcebody_meta.formats.recording import NotSupported

SAMPLES = np.array([-100, 0, 7, 100, -1, 50])


def in_pairs_of_12_bits(samples):
    pairs = (samples & 0xFFF).reshape(-1, 2).tolist()
    return b"".join(bytes([a & 0xFF, a >> 8 | b >> 8 << 4, b & 0xFF]) for a, b in pairs)


def in_threes_of_10_bits(samples):
    return b"".join(struct.pack("<I", a | b << 10 | c << 20) for a, b, c in (samples & 0x3FF).reshape(-1, 3).tolist())


PACKERS = {
    "16": (16, lambda samples: samples.astype("<i2").tobytes()),
    "16+4": (16, lambda samples: b"skip" + samples.astype("<i2").tobytes()),
    "61": (16, lambda samples: samples.astype(">i2").tobytes()),
    "160": (16, lambda samples: (samples + 32768).astype("<u2").tobytes()),
    "80": (8, lambda samples: (samples + 128).astype("u1").tobytes()),
    "24": (24, lambda samples: b"".join(n.to_bytes(3, "little", signed=True) for n in samples.tolist())),
    "32": (32, lambda samples: samples.astype("<i4").tobytes()),
    "212": (12, in_pairs_of_12_bits),
    "311": (10, in_threes_of_10_bits),
}


def record(header, data, **others):
    return opened("r.hea", header.encode(), {"r.dat": data} | {f"r.{key}": value for key, value in others.items()})


@pytest.mark.parametrize("format", PACKERS)
def test_each_storage_format_with_a_baseline_and_a_gap(format):
    bits, pack = PACKERS[format]
    stored = np.array([*SAMPLES[:-1], -(2 ** (bits - 1))])
    _, values = record(f"r 1 250 6\nr.dat {format} 4(-8)/mV {bits} 0 0 0 0 ECG\n", pack(stored))
    assert_array_equal(values["signal"][:, 0], [*(SAMPLES[:-1] + 8) / 4, np.nan])


def test_first_differences():
    steps = np.diff(SAMPLES // 2, prepend=10).astype("i1").tobytes()
    assert_array_equal(record("r 1 250 6\nr.dat 8 1/mV 8 0 10 0 0 ECG\n", steps)[1]["signal"][:, 0], SAMPLES // 2)


@pytest.mark.parametrize("length", [" 10", ""])
def test_each_channel_at_its_own_rate(length):
    ecg, breath = np.arange(40), np.arange(500, 510)
    data = np.hstack([ecg.reshape(10, 4), breath[:, None]]).astype("<i2").tobytes()
    header = f"r 2 125{length}\nr.dat 16x4 10/mV 16 0 0 0 0 ECG\nr.dat 16x1 10/V 16 0 0 0 0 RESP\n"
    found, values = record(header, data, atr=struct.pack("<HH", 1 << 10 | 9, 0))  # a normal beat in frame 9
    assert_array_equal(values["signal"][:, 0], ecg / 10)
    assert_array_equal(values["signal_125hz"][:, 0], breath / 10)
    assert found.stated["signal"][:3] == ("mV", 500, ("ECG",))
    assert found.stated["signal_125hz"][:3] == ("V", 125, ("RESP",))
    assert (values["sample_rate"], values["atr_sample"].tolist(), values["atr_time"].tolist()) == (500, [36], [0.072])


def test_annotations_at_a_resolution_of_their_own():
    note = b"## time resolution: 1000"
    marks = struct.pack("<HH", 22 << 10, 63 << 10 | len(note)) + note + struct.pack("<HH", 1 << 10 | 20, 0)
    _, values = record("r 1 250 6\nr.dat 16 200 16 0 0 0 0 ECG\n", bytes(12), atr=marks)
    assert (values["atr_sample"].tolist(), values["atr_time"].tolist()) == ([5], [0.02])


def test_an_unknown_annotator_is_named_and_a_viewers_settings_are_not():
    others = {"v1": struct.pack("<HH", 1 << 10 | 2, 0), "xws": b"Record: r\n"}
    found, _ = record("r 1 250 6\nr.dat 16 200 16 0 0 0 0 ECG\n", bytes(12), **others)
    assert found.left_out == ("the `.v1` file, which may hold annotations",)


def test_units_as_the_header_has_them():
    lines = (f"r.dat 16 {gain} 16 0 0 0 0 Knöchel {n}\n" for n, gain in enumerate(["2/µV", "2(1)/°C", "200", "0"]))
    _, values = record("r 4 250 1\n" + "".join(lines), bytes(8))
    assert (values["signal_units"].tolist(), values["signal_names"][0]) == (["µV", "°C", "mV", ""], "Knöchel 0")


def test_an_unknown_storage_format_is_not_supported():
    with pytest.raises(NotSupported, match="format 999"):
        record("r 1 250 6\nr.dat 999 200 16 0 0 0 0 ECG\n", bytes(12))
