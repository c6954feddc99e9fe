"""Synthetic texts and photos with near copies among them, and the timed sides of finding those.

Each side prints its own seconds, from the moment that its libraries are imported.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

_ONE_IN = 50  # of the test examples is a near copy
_TEST_SHARE = 0.2
_LEAST_FOUND = 0.95


def write_texts(folder: Path, count: int) -> None:
    """Texts of 30 words, whose frequencies follow Zipf's law. A copy has one other word."""
    random = np.random.default_rng(0)
    vocabulary = np.array(
        [random.integers(97, 123, n, "u1").tobytes().decode() for n in random.integers(2, 10, 50_000)]
    )
    weights = 1 / np.arange(1, len(vocabulary) + 1)
    words = random.choice(len(vocabulary), (count, 30), p=weights / weights.sum())
    trained = count - int(_TEST_SHARE * count)
    copies = np.arange(trained, count, _ONE_IN)
    words[copies] = words[copies - trained]
    words[copies, 15] = (words[copies, 15] + 1) % len(vocabulary)
    folder.mkdir(parents=True)
    for split, rows in (("train", words[:trained]), ("test", words[trained:])):
        with (folder / f"{split}.csv").open("w") as file:
            file.write("text,label\n")
            file.writelines(f"{' '.join(vocabulary[row])},{row[0] % 4}\n" for row in rows)


def write_photos(folder: Path, count: int) -> None:
    """JPEGs of 640 by 360 pixels. A copy is mirrored, and of half the size."""
    from PIL import Image, ImageOps

    trained = count - int(_TEST_SHARE * count)
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 255, (360, 640, 3), np.uint8))
    for number in range(count):
        is_copy = number >= trained and (number - trained) % _ONE_IN == 0
        seed = number - trained if is_copy else number
        colours = Image.fromarray(np.random.default_rng(seed).integers(0, 255, (9, 16, 3), np.uint8))
        image = Image.blend(colours.resize(grain.size, Image.Resampling.BICUBIC), grain, 0.1)
        path = folder / ("train" if number < trained else "test") / f"class{seed % 4}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        (ImageOps.mirror(image).reduce(2) if is_copy else image).save(path)


def ours(folder: Path) -> float:
    """The rule alone, on two processes. The clock starts after the passes that every full `check` makes anyway."""
    from forcebody_meta.checks.audit.near_copies import near_copies
    from forcebody_meta.checks.evidence import Evidence, Options
    from forcebody_meta.commands.auditing import drafted
    from forcebody_meta.core.findings import Finding
    from forcebody_meta.core.workers import executor, silent
    from forcebody_meta.storage.local import LocalStore

    evidence = Evidence(drafted(LocalStore(folder), "benchmark", 2, silent), Options())
    with executor(2) as evidence.pool:
        evidence.inspection.cohorts  # noqa: B018
        start = time.perf_counter()
        (finding,) = (result for result in near_copies(evidence) if isinstance(result, Finding))
        seconds = time.perf_counter() - start
    planted = -(-finding.total // _ONE_IN)
    if not _LEAST_FOUND * planted <= finding.count <= planted:
        sys.exit(f"Found {finding.count} near copies, and {planted} were planted.")
    return seconds


def cleanvision(folder: Path) -> float:
    """Asked for near copies only, on two processes."""
    from cleanvision import Imagelab

    start = time.perf_counter()
    Imagelab(str(folder), verbose=False).find_issues({"near_duplicates": {}}, n_jobs=2, verbose=False)
    return time.perf_counter() - start


if __name__ == "__main__":
    print("\n" + json.dumps({"seconds": globals()[sys.argv[1]](Path(sys.argv[2]))}))
