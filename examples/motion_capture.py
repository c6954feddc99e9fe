"""Writes the folder of docs/tutorial.md: synthetic walking trials as C3D, and a table of subjects.

python examples/motion_capture.py FOLDER
"""

import sys
from pathlib import Path

import ezc3d
import numpy as np

SUBJECTS = {"S01": (24, 61.5), "S02": (31, 78.0), "S03": (45, 69.2), "S04": (58, 84.7)}  # years and kilograms
SPEEDS = {"slow": 0.9, "fast": 1.6}  # metres a second
MARKERS = {
    "SACR": (0, 0, 980),
    "LKNE": (0, 110, 500),
    "RKNE": (0, -110, 500),
    "LHEE": (0, 90, 60),
    "RHEE": (0, -90, 60),
}
RATE, SAMPLES_A_FRAME, STRIDE_SECONDS = 100, 10, 1.1


def write_trial(path: Path, mass: float, speed: float, random: np.random.Generator) -> None:
    frames = int(random.integers(250, 400))
    time = np.arange(frames) / RATE
    points = np.ones((4, len(MARKERS), frames))
    for index, (name, rest) in enumerate(MARKERS.items()):
        phase = 2 * np.pi * time / STRIDE_SECONDS + np.pi * name.startswith("R")
        swing = 0.3 * (1000 - rest[2])
        motion = [1000 * speed * time + swing * np.sin(phase), 10 * np.sin(phase), 25 * np.cos(2 * phase)]
        points[:3, index] = np.array(rest)[:, None] + motion + random.normal(0, 0.4, (3, frames))
    step = np.sin(2 * np.pi * np.arange(frames * SAMPLES_A_FRAME) / (RATE * SAMPLES_A_FRAME * STRIDE_SECONDS))
    forces = 9.81 * mass * np.sqrt(np.clip([step, -step], 0, None)) * 1.2 + random.normal(0, 2, (2, len(step)))

    trial = ezc3d.c3d()
    for group, parameters in {
        "POINT": {"RATE": [RATE], "UNITS": ["mm"], "LABELS": list(MARKERS)},
        "ANALOG": {"RATE": [RATE * SAMPLES_A_FRAME], "UNITS": ["N", "N"], "LABELS": ["Fz_left", "Fz_right"]},
    }.items():
        for name, value in parameters.items():
            trial["parameters"][group][name]["value"] = value
    trial["data"]["points"], trial["data"]["analogs"] = points, forces[None]
    for seconds in np.arange(0, time[-1], STRIDE_SECONDS):
        trial.add_event([0, seconds], context="Left", label="Foot Strike")
    trial.write(str(path))


def write_folder(folder: Path) -> None:
    random = np.random.default_rng(0)
    (folder / "c3d").mkdir(parents=True)
    for subject, (_, mass) in SUBJECTS.items():
        for pace, speed in SPEEDS.items():
            for take in (1, 2):
                write_trial(folder / f"c3d/{subject}_{pace}_{take}.c3d", mass, speed, random)
    rows = "".join(f"{subject},{age},{mass}\n" for subject, (age, mass) in SUBJECTS.items())
    (folder / "subjects.csv").write_text("subject,age,mass_kg\n" + rows)


if __name__ == "__main__":
    write_folder(Path(sys.argv[1]))
