"""The timed Python sides of the benchmarks. Each prints its own seconds, so imports are left out on both sides."""

import csv
import json
import sys
import time
from pathlib import Path

import mlcroissant
import numpy as np

ARRAYS = ["poses", "grf_aligned", "tau_selfconsistent"]


def stock(folder: Path, *names: str) -> int:
    """One pass over these record sets, or over all."""
    document = json.loads((folder / "croissant.json").read_text())
    files = [node for node in document["distribution"] if node["@type"] == "cr:FileObject"]
    mapping = {n["@id"]: folder if n["encodingFormat"] == "git+https" else folder / n["name"] for n in files}
    return sum(
        sum(1 for _ in mlcroissant.Dataset(folder / "croissant.json", mapping=mapping).records(name))
        for name in names or [node["@id"] for node in document["recordSet"]]
    )


def numpy_loop(folder: Path) -> int:
    total = 0
    with (folder / "manifest.csv").open() as file:
        for row in csv.DictReader(file):
            with np.load(folder / row["npz_path"]) as arrays:
                total += sum(arrays[name].size for name in ARRAYS)
    return total


def our_rows(folder: Path) -> int:
    return sum(1 for _ in load(folder).records("trials"))


def our_records(folder: Path) -> int:
    return sum(1 for _ in load(folder).records("records"))


def stock_records(folder: Path) -> int:
    return sum(1 for _ in mlcroissant.Dataset(folder / "croissant.json").records("records"))


def our_arrays(folder: Path) -> int:
    return sum(array.size for record in load(folder).records("trials", fields=ARRAYS) for array in record.values())


if __name__ == "__main__":
    if sys.argv[1].startswith("our_"):
        from forcebody_meta import load
    start = time.perf_counter()
    result = globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
    print(json.dumps({"seconds": time.perf_counter() - start, "result": result}))
