"""`demo`: a small synthetic dataset, built and checked."""

import shutil
from pathlib import Path

import numpy as np

from forcebody_meta.core.findings import CannotRun, Report
from forcebody_meta.core.resources import bundled
from forcebody_meta.data.tables.writing import csv_bytes
from forcebody_meta.storage.address import Address

from .build import build
from .check import check

SOURCE = "dataset.yaml"
_RATE = 50
_SUBJECTS = 6
_ACTIVITIES = {"walk": 0.9, "run": 1.4}  # strides a second


def demo(folder: Address = "demo") -> Report:
    """Writes a small synthetic dataset with its source, builds it and checks it.

    Args:
        folder: A new or empty folder.
    """
    folder = Path(folder)
    source = bundled("metadata/demo.yaml")
    is_ours = (folder / SOURCE).is_file() and (folder / SOURCE).read_bytes() == source.read_bytes()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise CannotRun(f"{folder} is not empty. Name a new folder.")
    if not is_ours:
        folder.mkdir(parents=True, exist_ok=True)
        write_data(folder)
        shutil.copyfile(source, folder / SOURCE)
    built = build(folder / SOURCE, cache=False)
    if not built.ok:
        return built
    checked = check(folder)
    return Report(
        built.findings + checked.findings, checked.checks, built.written, f"{built.summary}\n{checked.summary}"
    )


def write_data(folder: Path) -> None:
    """Sine waves and noise in the shape of gait trials. Nobody was measured."""
    random = np.random.default_rng(0)
    subjects, trials = [], []
    for number in range(1, _SUBJECTS + 1):
        subject, mass = f"S{number:02d}", round(random.uniform(55, 90), 1)
        subjects.append([subject, ("female", "male")[number % 2], mass])
        for take, (activity, cadence) in enumerate([*_ACTIVITIES.items()] * 2, 1):
            trial, frames = f"{subject}_{activity}_{take}", int(random.integers(100, 200))
            phase = 2 * np.pi * cadence * np.arange(frames)[:, None] / _RATE + [0, np.pi]
            angles = np.concatenate([0.4 * np.sin(phase + lag) for lag in (0, 0.8, 1.6)], axis=1)
            force = 9.81 * mass * np.maximum(np.sin(phase), 0)[:, :, None] * [0.1, 1.1 * cadence, 0.02]
            path = f"trials/{subject}/{trial}.npz"
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            np.savez_compressed(
                folder / path,
                angles=(angles + random.normal(0, 0.01, angles.shape)).astype("float32"),
                grf=force.astype("float32"),
                grf_ok=random.random(frames) > 0.05,
            )
            trials.append([trial, subject, activity, "test" if number > _SUBJECTS - 2 else "train", frames, path])
    header = ["trial", "subject", "activity", "split", "frames", "path"]
    (folder / "subjects.csv").write_bytes(csv_bytes(["subject", "sex", "mass_kg"], subjects))
    (folder / "trials.csv").write_bytes(csv_bytes(header, trials))
    for split in ("train", "test"):
        (folder / f"trials_{split}.csv").write_bytes(csv_bytes(header, (row for row in trials if row[3] == split)))
