"""Digests of what the example sources build, and of the records of the example releases under ../shared.

After a change that is meant to alter either, say why in CHANGELOG.md, and run `python tests/pins.py`.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pinned

import forcebody_meta

ROOT = Path(__file__).resolve().parents[1]
FILE = ROOT / "tests/pins.json"
OUTPUTS = ("README.md", "SCHEMA_v*.csv", "croissant.json", "MD5SUMS.txt")
# coco2014-mini declares `area` an integer, and it has fractions.
SOUND_FIELDS = {"bounding_boxes": ["id", "image_id", "bbox"]}


def _outputs(folder, patterns=OUTPUTS):
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    return {path.name: hashlib.md5(path.read_bytes()).hexdigest() for path in paths}


def collection(scratch):
    subprocess.run([sys.executable, ROOT / "examples/synthetic.py", scratch], check=True, capture_output=True)
    # torch saves other bytes each time, so GroundLink's digests vary.
    return {"gait": _outputs(scratch / "gait"), "groundlink": _outputs(scratch / "groundlink", OUTPUTS[:2])}


def forcebody(scratch, shared):
    subprocess.run([sys.executable, "-B", shared / "forcebody/standin.py", scratch, "--trials", "60"], check=True)
    assert forcebody_meta.build(ROOT / "metadata/forcebody.yaml", scratch).ok
    return _outputs(scratch)


def example_records(shared):
    return {
        folder.name: hashlib.md5(json.dumps(pinned.records_of(folder, SOUND_FIELDS)).encode()).hexdigest()
        for folder in sorted((shared / "real/croissant-examples").iterdir())
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pins = {
            "collection": collection(Path(scratch, "collection")),
            "forcebody": forcebody(Path(scratch, "forcebody"), ROOT.parent / "shared"),
            "records": example_records(ROOT.parent / "shared"),
        }
    FILE.write_text(json.dumps(pins, indent=2) + "\n")
