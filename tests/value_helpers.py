"""A synthetic release of people lifting boxes, and the rules on values without the rest of a check."""

import csv

import numpy as np
from helpers import HEAD, npz, write

from forcebody_meta.checks.audit.copies import equal_inputs
from forcebody_meta.checks.evidence import Evidence, Options
from forcebody_meta.checks.privacy import exposure
from forcebody_meta.checks.values import rules
from forcebody_meta.core.findings import Finding
from forcebody_meta.croissant.published import Published

BODY = """\
tables:
  takes:
    path: takes.csv
    key: take
    splits: {by: split, group: person}
    columns: {person: {references: people.person}, load: {unit: kg}}
  people: {path: people.csv, key: person, columns: {height: {unit: m}, age: {unit: year}}}
arrays:
  files:
    glob: takes/*.npz
    row: takes.path
    rate: 50
    fields:
      markers: {shape: [T, 4, 3], unit: m, representation: markers}
      joints: {shape: [T, 3], unit: rad, representation: joint_angles}
      force: {shape: [T, 2, 3], unit: N, mask: force_ok, flag: has_force, representation: grf}
"""
TASKS = {"lift": 0.8, "carry": 0.3, "rest": 0.004, "balance": 0.05}  # with how far the joints move


def write_lifts(folder, seed=0, body=BODY):
    """Sound, with what real sets have: a child, still takes, a foot in the air, hidden markers, masked junk."""
    random = np.random.default_rng(seed)
    files = {"dataset.yaml": HEAD + body, "people.csv": "person,hand,height,age\n"}
    files["takes.csv"] = "take,person,hand,task,load,split,path\n"
    for number in range(10):
        person, hand = f"P{number}", "left" if number % 3 == 0 else "right"
        height, age = (1.2, 7) if number == 4 else (round(random.uniform(1.55, 1.95), 2), random.integers(20, 65))
        files["people.csv"] += f"{person},{hand},{height},{age}\n"
        build = random.normal(size=24)
        for task, motion in TASKS.items():
            take, load, frames = f"{person}-{task}", round(random.uniform(8, 14), 1), random.integers(60, 120)
            wave = np.cos(np.linspace(0, random.uniform(9, 14), frames))[:, None]
            markers = random.normal(0, 0.004, (frames, 4, 3)) + random.normal(0, 0.05, (4, 3))
            markers[:, :, 2] += height * np.array([0.9, 0.6, 0.3, 0.1]) * (1 + 0.2 * motion * wave)
            markers[5:9, 1] = np.nan if number % 2 else markers[5:9, 1]
            feet = [1, 0] if task == "balance" else [0.5, 0.5]
            force = 230 * height**2 * (1 + 0.3 * motion * wave) * feet
            force = force[:, :, None] * (random.normal(0, 0.01, (frames, 2, 3)) + [0.02, 0.05, 1])
            force_ok, has_force = np.arange(frames) >= 4, take != "P2-carry"
            force[~force_ok] = [np.nan, 1e6, -999][number % 3]
            files[f"takes/{take}.npz"] = npz(
                markers=markers.astype("f4"),
                joints=(motion * wave * [1, -0.6, 0.8] + random.normal(0, 0.002, (frames, 3))).astype("f4"),
                force=(force * has_force).astype("f4"),
                force_ok=force_ok,
                has_force=has_force,
                time=np.arange(frames) / 50,
                build=build,
                load=np.float32(load),
                height=height,
            )
            split = "test" if number > 7 else "train"
            files["takes.csv"] += f"{take},{person},{hand},{task},{load},{split},takes/{take}.npz\n"
    return write(folder, files)


def change(folder, pattern, **changes):
    """Each change is a function of the field's array, or its new value."""
    for path in folder.glob(f"takes/{pattern}.npz"):
        fields = dict(np.load(path))
        fields |= {name: new(fields[name]) if callable(new) else new for name, new in changes.items()}
        path.write_bytes(npz(**fields))


def put(where, value):
    def changed(array):
        array[where] = value
        return array

    return changed


def set_cell(path, key, column, value):
    rows = list(csv.reader(path.read_text().splitlines()))
    next(row for row in rows if row[0] == key)[rows[0].index(column)] = value
    path.write_text("".join(",".join(row) + "\n" for row in rows))


def value_findings(folder):
    evidence = Evidence(Published.open(folder), Options())
    every = (rules.faults, rules.repeated, equal_inputs, rules.contradicted, exposure.exposure)
    return [result for rule in every for result in rule(evidence) if isinstance(result, Finding)]
