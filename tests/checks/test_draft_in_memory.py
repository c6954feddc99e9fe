"""The rules run on contents that no Croissant file describes."""

import numpy as np
import pytest
from helpers import HEAD, codes, npz, status, write

from forcebody_meta.checks.evidence import Options
from forcebody_meta.commands.building.pipeline import Settings, read_data
from forcebody_meta.commands.check import check_published
from forcebody_meta.core.workers import silent
from forcebody_meta.croissant.draft import Draft
from forcebody_meta.drafting.inference import infer
from forcebody_meta.source.loader import load_source
from forcebody_meta.source.log import Log
from forcebody_meta.storage.local import LocalStore


def inferred(folder):
    store = LocalStore(folder)
    return infer(store, list(store.files), silent).contents()


def resolved(folder):
    write(folder, {"dataset.yaml": HEAD + "tables: {t: t.csv}\narrays: {takes: {glob: takes/*.npz, row: t.path}}\n"})
    source = load_source(folder / "dataset.yaml")
    return read_data(source, LocalStore(folder), folder, Settings(cache=False), Log(source))[1].contents


@pytest.mark.parametrize("describe", [inferred, resolved])
def test_a_copied_recording_is_found_and_nothing_is_written(tmp_path, describe):
    takes = {f"takes/{n}.npz": npz(v=np.random.default_rng(n or 1).normal(size=(200, 3))) for n in range(6)}
    write(tmp_path, takes | {"t.csv": "path\n" + "\n".join(takes) + "\n"})
    contents = describe(tmp_path)
    before = set(tmp_path.rglob("*"))
    report, _ = check_published(Draft(contents), Options(), jobs=1)
    assert "duplicate-content" in codes(report)
    assert codes(report, "error") == set()
    assert status(report, "value-mismatch") == "skipped"
    assert report.coverage.record_sets == 1
    assert set(tmp_path.rglob("*")) == before
