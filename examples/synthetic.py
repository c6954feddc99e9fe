"""Three synthetic releases and a collection of them, for the examples and the tests.

    python examples/synthetic.py DIR

Every signal is a function of one hidden gait phase, plus noise. Nobody was measured.
"""

import sys
from pathlib import Path

import numpy as np
import torch

import forcebody_meta
from forcebody_meta.core.resources import bundled

MUSCLES = """\
format: 2
dataset:
  name: SyntheticMuscles
  description: Synthetic joint angles, muscle actions, sEMG and ground reaction forces.
  version: 1.0.0
  license: cc0-1.0
tables:
  trials:
    derive: {files: {path: "clips/{split}_{take:d}.npz"}}
    key: path
    splits: {by: split}
arrays:
  clips:
    glob: clips/*.npz
    row: trials.path
    rate: 100
    fields:
      angles: {shape: [T, 6], unit: degree, representation: joint_angles}
      activation: {shape: [T, 12], representation: muscle_actions}
      emg: {shape: [T, 4], unit: mV, representation: semg}
      force: {shape: [T, 2, 3], unit: kN, representation: grf}
rai: {hasSyntheticData: true}
"""
COLLECTION = """\
format: 1
releases:
  gait: gait
  groundlink: groundlink
  muscles: muscles
units: {grf: N}
accept: [frame, rate, unit] # GroundLink states no unit for its forces
"""


def gait(random: np.random.Generator, frames: int, rate: float, cadence: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
    """Six joint angles in radians, and the force under each foot in newtons."""
    phase = 2 * np.pi * cadence * np.arange(frames)[:, None] / rate + random.uniform(0, 6) + [0, np.pi]
    angles = np.concatenate([0.4 * np.sin(phase + lag) for lag in (0, 0.8, 1.6)], axis=1)
    force = 700 * np.maximum(np.sin(phase), 0)[:, :, None] * [0.1, 1, 0.02]
    return (angles + random.normal(0, 0.01, angles.shape)).astype("f4"), force.astype("f4")


def write_groundlink(folder: Path) -> None:
    """GroundLink's layout, with one pair of unequal length and one force file without its motion."""
    random = np.random.default_rng(1)
    spread = random.normal(size=(6, 165)).astype("f4")
    for subject in ("s001", "s002", "s003", "s007"):
        for name in ("moshpp", "Force"):
            (folder / name / subject).mkdir(parents=True)
        for movement in ("hopping", "walk_00", "ballet_high_leg"):
            stem = f"{subject}_20220705_{movement}_1"
            angles, force = gait(random, 300, 250)
            force = torch.from_numpy(force[: 297 if stem.startswith("s002_20220705_hop") else None])
            np.save(folder / f"Force/{subject}/{stem}.npy", {"GRF": force, "CoP": force / 7000})
            if not stem.startswith("s003_20220705_hop"):
                np.savez(
                    folder / f"moshpp/{subject}/{stem}_stageii.npz",
                    poses=angles @ spread,
                    trans=np.cumsum(np.abs(angles[:, :3]), axis=0) / 100,
                    betas=random.normal(size=16),
                    gender="neutral",
                    mocap_framerate=250.0,
                    fit_details=np.array({"synthetic": True}),
                )
    _build(bundled("metadata/groundlink.yaml"), folder)


def write_muscles(folder: Path) -> None:
    random = np.random.default_rng(2)
    spread = random.normal(size=(6, 12)).astype("f4")
    (folder / "clips").mkdir(parents=True)
    for take, split in enumerate(["train"] * 6 + ["test"] * 2):
        angles, force = gait(random, 200, 100)
        activation = 1 / (1 + np.exp(-angles @ spread))
        arrays = {"angles": np.degrees(angles), "activation": activation, "emg": activation[:, :4] ** 2}
        np.savez(folder / f"clips/{split}_{take}.npz", force=force / 1000, **arrays)
    (folder / "dataset.yaml").write_text(MUSCLES)
    _build(folder / "dataset.yaml", folder)


def write_collection(folder: Path) -> Path:
    from forcebody_meta.commands.demo import write_data

    (folder / "gait").mkdir(parents=True)
    write_data(folder / "gait")
    _build(bundled("metadata/demo.yaml"), folder / "gait")
    write_groundlink(folder / "groundlink")
    write_muscles(folder / "muscles")
    (folder / "collection.yaml").write_text(COLLECTION)
    return folder / "collection.yaml"


def _build(source: Path, folder: Path) -> None:
    report = forcebody_meta.build(source, folder)
    if not report.ok:
        sys.exit("\n".join(map(str, report.findings)))


if __name__ == "__main__":
    print(write_collection(Path(sys.argv[1])))
