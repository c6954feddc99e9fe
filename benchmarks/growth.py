"""Runs every command on a synthetic release and on one with ten times as much of one thing. For Linux.

    python benchmarks/growth.py [--only WORD ...]

It prints processor time, summed over our processes, and exits 1 if ten times as much costs more than 11 times as much.
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

MOST_GROWTH = 11
FACTS = ["--name", "x", "--description", "y", "--creator", "z", "--license", "odbl", "--hub", "a/b"]
LOAD = "import sys, forcebody_meta as f; d = f.load(sys.argv[1]); [list(d.records(name)) for name in d.record_sets]"
random = np.random.default_rng(0)


def _rows(prefix: str, count: int) -> str:
    rows = (f"{prefix}-{row},{random.normal():.4f},{random.choice(['left', 'right'])}\n" for row in range(count))
    return "".join(rows)


def _npz() -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, signal=random.normal(size=(8, 3)).astype("f4"))
    return buffer.getvalue()


def tables(folder: Path, count: int) -> None:
    for number in range(count):
        name = "".join(chr(97 + int(digit)) for digit in f"{number:04}")  # numbered files would be taken for one table
        (folder / f"{name}.csv").write_text(f"id,{name}_size,{name}_side\n{_rows(name, 20)}")


def columns(folder: Path, count: int) -> None:
    header = ",".join(f"gene{number}" for number in range(count))
    np.savetxt(folder / "wide.csv", random.normal(size=(20, count)), "%.3f", ",", header=header, comments="")


def splits(folder: Path, count: int) -> None:
    """Ten recordings in each."""
    (folder / "trials").mkdir()
    for number in range(10 * count):
        (folder / f"trials/t{number}.npz").write_bytes(_npz())
    rows = (f"t{number},part{number % count},trials/t{number}.npz\n" for number in range(10 * count))
    (folder / "trials.csv").write_text("id,split,path\n" + "".join(rows))
    (folder / "dataset.yaml").write_text(
        "format: 2\n"
        "dataset: {name: x, description: y, version: 1.0.0, published: 2026-01-01, license: odbl, creators: [z]}\n"
        "tables: {trials: {path: trials.csv, key: id, splits: {by: split}}}\n"
        "arrays: {recordings: {glob: trials/*.npz, row: trials.path}}\n"
    )


def configs(folder: Path, count: int) -> None:
    card = "---\nconfigs:\n"
    for name in (f"task{number}" for number in range(count)):
        (folder / name).mkdir()
        card += f"- config_name: {name}\n  data_files:\n"
        for split in ("train", "test"):
            (folder / name / f"{split}.csv").write_text(f"id,size,side\n{_rows(f'{name}-{split}', 10)}")
            card += f"  - {{split: {split}, path: {name}/{split}.csv}}\n"
    (folder / "README.md").write_text(f"{card}---\n")


def members(folder: Path, count: int) -> None:
    with zipfile.ZipFile(folder / "trials.zip", "w") as archive:
        for number in range(count):
            archive.writestr(f"trials/t{number}.npz", _npz())


# What grows, how it is written, the smaller count, and the commands that apply to it beside the usual ones.
SHAPES: list[tuple[str, Callable[[Path, int], None], int, set[str]]] = [
    ("tables", tables, 20, {"sample"}),
    ("columns", columns, 400, {"sample"}),
    ("splits", splits, 30, {"sample", "export"}),
    ("configs", configs, 20, {"sample"}),
    ("members of a zip", members, 3000, set()),
]


def commands(data: Path, further: set[str]) -> Iterator[tuple[str, list[object]]]:
    ours = [sys.executable, "-m", "forcebody_meta"]
    source = data / "dataset.yaml"
    yield "init", [*ours, "init", data, *FACTS, *(["-o", f"{data}.yaml"] if source.exists() else [])]
    yield "build", [*ours, "build", source, "--no-cache", "--force"]
    yield "check --quick", [*ours, "check", data, "--quick"]
    yield "check", [*ours, "check", data]
    yield "review", [*ours, "review", data, "-o", f"{data}.html"]
    yield "load", [sys.executable, "-c", LOAD, data]
    yield "diff", [*ours, "diff", data, data]
    for name in sorted(further):
        yield name, [*ours, name, data, "-o", f"{data}-{name}"]


def processor_seconds(command: list[object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if ended.returncode:
        sys.exit(f"{command}\nfailed:\n{(ended.stdout + ended.stderr)[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], help="run the shapes that have one of these words")
    wanted, is_met = parser.parse_args().only, True
    print("| Ten times the | Command | Few | Many | Ratio | Met |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as work:
        os.environ["FORCEBODY_META_CACHE"] = f"{work}/cache"
        for what, write, count, further in (shape for shape in SHAPES if any(word in shape[0] for word in wanted)):
            folders = {Path(work, f"{write.__name__}{size}"): size for size in (count, 10 * count)}
            for folder, size in folders.items():
                folder.mkdir()
                write(folder, size)
            for (name, on_few), (_, on_many) in zip(*(commands(folder, further) for folder in folders), strict=True):
                few, many = processor_seconds(on_few), processor_seconds(on_many)
                is_met &= many / few <= MOST_GROWTH
                cells = f"{count:,} {what} | `{name}` | {few:.1f} s | {many:.1f} s | {many / few:.1f}"
                print(f"| {cells} | {'yes' if many / few <= MOST_GROWTH else 'NO'} |", flush=True)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
