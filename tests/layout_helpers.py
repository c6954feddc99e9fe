"""Drafts and builds a folder as a new user would, and shows what `datasets` makes of it."""

import tempfile

import yaml
from helpers import codes, rebuild, write

import forcebody_meta


def draft(folder, files, **options):
    """The unedited draft of these files, having built it. Under `said` is the report of `init`."""
    given = {"name": "Bench", "description": "Synthetic.", "license": "mit", "creators": ["Example Lab"]}
    report = forcebody_meta.init(write(folder, files), **given | options)
    assert codes(rebuild(folder), "error") == set()
    return yaml.safe_load((folder / "dataset.yaml").read_text()) | {"said": report}


def front_matter(folder):
    return yaml.safe_load((folder / "README.md").read_text().split("---\n")[1])


def in_datasets(folder, config=None):
    """The rows of each split."""
    import datasets

    with tempfile.TemporaryDirectory() as cache:
        loaded = datasets.load_dataset(str(folder), config, cache_dir=cache, keep_in_memory=True)
        return {split: list(rows) for split, rows in loaded.items()}
