"""The timed Python sides of the benchmarks. Each prints its own seconds, so imports are left out on both sides."""

import csv
import json
import sys
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mlcroissant
import numpy as np

ARRAYS = ["poses", "grf_aligned", "tau_selfconsistent"]


def stock(folder: Path, *names: str) -> int:
    """One pass over these record sets, or over all."""
    document = json.loads((folder / "croissant.json").read_text())
    files = [node for node in document["distribution"] if node["@type"] == "cr:FileObject"]
    mapping = {n["@id"]: folder if n["encodingFormat"] == "git+https" else folder / n["name"] for n in files}
    records = 0
    for name in names or [node["@id"] for node in document["recordSet"]]:
        # A Dataset keeps the spent generator of a table that it has read, and then fails to join another to it.
        records += sum(1 for _ in mlcroissant.Dataset(folder / "croissant.json", mapping=mapping).records(name))
    return records


def numpy_loop(folder: Path) -> int:
    total = 0
    with (folder / "manifest.csv").open() as file:
        for row in csv.DictReader(file):
            with np.load(folder / row["npz_path"]) as arrays:
                total += sum(arrays[name].size for name in ARRAYS)
    return total


def _statistics(path: Path) -> list[tuple]:
    """What our profile holds: each scalar, and each array's digest, counts, and four statistics for each channel."""
    found = []
    with np.load(path) as arrays:
        for name in arrays:
            array = arrays[name]
            if not array.ndim or array.dtype.kind not in "fiub":
                found.append((0, array.tolist()))
                continue
            rows = array.reshape(len(array), -1)
            counts = np.isnan(rows).sum(0), np.isinf(rows).sum(), (rows == 0).sum(), (rows[1:] != rows[:-1]).any(1)
            spread = rows.min(0), rows.max(0), rows.mean(0, np.float64), rows.std(0, np.float64)
            found.append((array.size, zlib.crc32(array), *counts, *spread))
    return found


def numpy_statistics(folder: Path) -> int:
    with ProcessPoolExecutor(2) as pool:
        files = pool.map(_statistics, sorted(folder.rglob("*.npz")), chunksize=25)
        return sum(size for fields in files for size, *_ in fields)


def our_statistics(folder: Path) -> int:
    """The pass of a full `check`. The clock starts after its scan for digests and headers, which `build` shares."""
    global start
    from forcebody_meta.checks.evidence import Evidence, Options
    from forcebody_meta.core.workers import executor
    from forcebody_meta.croissant.opening import open_release
    from forcebody_meta.croissant.published import Published

    evidence = Evidence(Published(*open_release(folder, None, False)), Options())
    with executor(2) as evidence.pool:
        inspection = evidence.inspection
        start = time.perf_counter()
        sets = [cohort.profile.arrays.values() for cohort in inspection.cohorts.values()]
    return int(sum(form.each.size.sum() for arrays in sets for forms in arrays for form in forms))


def our_rows(folder: Path) -> int:
    return sum(1 for _ in load(folder).records("trials"))


def our_records(folder: Path) -> int:
    return sum(1 for _ in load(folder).records("records"))


def mlcroissant_records(folder: Path) -> int:
    return sum(1 for _ in mlcroissant.Dataset(folder / "croissant.json").records("records"))


def our_arrays(folder: Path) -> int:
    return sum(array.size for record in load(folder).records("trials", fields=ARRAYS) for array in record.values())


if __name__ == "__main__":
    if sys.argv[1].startswith("our_"):
        from forcebody_meta import load
    start = time.perf_counter()
    result = globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
    print(json.dumps({"seconds": time.perf_counter() - start, "result": result}))
