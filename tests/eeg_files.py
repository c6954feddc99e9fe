"""Synthetic EDF, BDF and BrainVision files."""

import tempfile
from pathlib import Path

import numpy as np
import pyedflib
from recording_files import saved


def edf(rates=(200, 200, 50), seconds=3, *, is_bdf=False, is_plus=True, annotations=(), seed=0, **header):
    """Written by EDFlib. `header` has its setters' names, such as PatientName."""
    kind = getattr(pyedflib, f"FILETYPE_{'BDF' if is_bdf else 'EDF'}{'PLUS' if is_plus else ''}")
    top, random = 2 ** (23 if is_bdf else 15), np.random.default_rng(seed)

    def save(path):
        with pyedflib.EdfWriter(path, len(rates), kind) as writer:
            for at, rate in enumerate(rates):
                ranges = {"physical_min": -200 * (at + 1), "physical_max": 300, "digital_min": -top}
                said = {"label": f"EEG {at}", "dimension": "uV" if at < 2 else "degC", "prefilter": "HP:0.1Hz"}
                writer.setSignalHeader(at, said | ranges | {"digital_max": top - 1, "sample_frequency": rate})
            for name, value in header.items():
                getattr(writer, f"set{name}")(value)
            writer.writeSamples([random.integers(-top, top, int(r * seconds), np.int32) for r in rates], digital=True)
            for annotation in annotations:
                writer.writeAnnotation(*annotation)

    return saved(save, "a.edf")


def edf_by_hand(signals, records, *, seconds="1", count=None, patient="", reserved="", padding=b" "):
    """From the specification. A signal is (label, unit, physical range, digital range, samples in a record)."""

    def cell(value, width):
        return (value if isinstance(value, bytes) else str(value).encode()).ljust(width, padding)

    fixed = [(0, 8), (patient, 80), ("", 80), ("31.12.99", 8), ("23.59.59", 8), (256 * (len(signals) + 1), 8)]
    fixed += [(reserved, 44), (len(records) if count is None else count, 8), (seconds, 8), (len(signals), 4)]
    rows = [(label, "", unit, *physical, *digital, "", n, "") for label, unit, physical, digital, n in signals]
    columns = [(row[at], width) for at, width in enumerate([16, 80, 8, 8, 8, 8, 8, 80, 8, 32]) for row in rows]
    return b"".join(cell(*pair) for pair in fixed + columns) + b"".join(records)


def brainvision(name="a", samples=100, seed=0, **options):
    """Written by pybv: the three files by name, and the values in volts."""
    import pybv

    volts = np.random.default_rng(seed).integers(-3000, 3000, (3, samples)) * 1e-7
    with tempfile.TemporaryDirectory() as folder:
        given = {"ch_names": ["Fp1", "Cz, left", "Oz"], "sfreq": 250, "events": np.array([[10, 1], [60, 12]])}
        pybv.write_brainvision(data=volts, fname_base=name, folder_out=folder, **given | options)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}, volts.T
