"""Synthetic releases for the benchmarks, with ForceBody's sizes: its counts of files, rows, columns and fields."""

import functools
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

SOURCE = """\
format: 2
dataset:
  name: Benchmark
  version: 1.0.0
  published: 2026-01-01
  license: cc0-1.0
  hub: example/benchmark
  creators: [The forcebody-meta project]
  description: "Synthetic data: {{ count(trials) }} trials, {{ sum(trials.num_frames) }} frames."
tables:
  trials:
    path: manifest.csv
    key: trial_uid
    splits: {by: split, group: person_id, files: {train: manifest_train.csv, test: manifest_test.csv}}
    columns: {person_id: {references: persons.person_id}}
  persons: {path: persons.csv, key: person_id}
  events: {path: events.csv, columns: {trial_uid: {references: trials.trial_uid}}}
arrays:
  trial_files: {glob: trials/*/*.npz, row: trials.npz_path, dims: {T: trials.num_frames}}
"""
ARRAYS = ["poses", "grf_aligned", "tau_selfconsistent"]


@functools.cache
def _archive(frames: int, arrays: int, scalars: int, noisy: bool) -> bytes:
    random = np.random.default_rng(frames)
    names = [*ARRAYS, *(f"signal_{n}" for n in range(arrays))][:arrays]
    fields = {name: (random.normal(size=(frames, 24)) * noisy).astype("f4").round(9) + 0 for name in names}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **fields, **{f"flag_{n}": random.integers(9) for n in range(scalars)})
    return buffer.getvalue()


def write_release(
    folder: Path, trials: int, events: int, arrays: int = 23, scalars: int = 12, noisy: bool = False
) -> None:
    random = np.random.default_rng(0)
    person = np.arange(trials) % 140
    manifest = pd.DataFrame(
        {"trial_uid": [f"trial_{n:07d}" for n in range(trials)], "person_id": [f"S{p}" for p in person]}
    )
    manifest["split"] = np.where(person < 12, "test", "train")
    manifest["num_frames"] = random.choice(np.arange(140, 1740, 100), trials)
    manifest["npz_path"] = "trials/" + manifest.person_id + "/" + manifest.trial_uid + ".npz"
    for n in range(7):
        manifest[f"measure_{n}"] = random.normal(size=trials)
        manifest[f"rounded_{n}"] = random.normal(size=140).round(2)[person]
        manifest[f"class_{n}"] = random.choice(["walking", "running", "standing"], trials)
        manifest[f"flag_{n}"] = random.random(trials) < 0.9
    for path, frames in zip(manifest.npz_path, manifest.num_frames, strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(_archive(frames, arrays, scalars, noisy))
    manifest.to_csv(folder / "manifest.csv", index=False)
    for split, rows in manifest.groupby("split"):
        rows.to_csv(folder / f"manifest_{split}.csv", index=False)
    manifest[["person_id"]].drop_duplicates().assign(mass_kg=70.5).to_csv(folder / "persons.csv", index=False)
    owners = manifest.trial_uid.to_numpy()[np.sort(random.integers(trials, size=events))]
    columns = {
        "trial_uid": owners,
        "foot": random.choice(["left", "right"], events),
        "frame": random.integers(999, size=events),
    }
    pd.DataFrame(columns).to_csv(folder / "events.csv", index=False)
    (folder / "dataset.yaml").write_text(SOURCE)


def add_value_figures(folder: Path) -> None:
    source = yaml.safe_load((folder / "dataset.yaml").read_text())
    source["dataset"]["description"] += (
        " Forces reach {{ max(trial_files.grf_aligned):.0f }} N, and"
        " {{ valid(trial_files.tau_selfconsistent):.1% }} of the torques are valid."
    )
    (folder / "dataset.yaml").write_text(yaml.safe_dump(source, sort_keys=False))


def write_huge_npz(folder: Path, size: int) -> None:
    """One stored zip64 member, written in pieces."""
    folder.mkdir(parents=True)
    piece = np.random.default_rng(0).bytes(10**7)
    with zipfile.ZipFile(folder / "huge.npz", "w") as archive, archive.open("v.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": (size,)})
        for _ in range(size // len(piece)):
            member.write(piece)
    (folder / "dataset.yaml").write_text(SOURCE.partition("  description")[0])
