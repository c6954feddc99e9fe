"""`check` loads the card in `datasets` itself."""

from pathlib import Path

import datasets
import pytest
import recording_files as made
from helpers import TABLE, codes, edit, make, said, snapshot

from forcebody_meta import check
from forcebody_meta.checks.metadata import datasets_proof
from forcebody_meta.formats import datasets_adapter

CODE = "datasets-mismatch"
SPLIT = "tables: {t: {path: t.csv, splits: {by: part}}}\n"
PARTS = {"t.csv": "a,part\n1,train\n2,train\n3,test\n"}


def outcome(report):
    return next(outcome for outcome in report.checks if outcome.code == CODE)


def cache():
    return sorted(Path(datasets.config.HF_CACHE_HOME).rglob("*"))


def with_config(config):
    return f"{TABLE}card: {{front_matter: {{configs: [{{config_name: t, {config}}}]}}}}\n"


def test_every_config_and_split_is_counted_and_no_trace_is_left(demo, capfd):
    before, cached = snapshot(demo), cache()
    found = outcome(check(demo))
    assert (found.status, found.examined) == ("passed", {"split": 3, "config": 2})
    assert (snapshot(demo), cache()) == (before, cached) and capfd.readouterr().err == ""
    assert datasets.is_progress_bar_enabled() and not datasets.config.HF_HUB_OFFLINE


def test_images_are_counted_by_split(tmp_path):
    files = {"t.csv": "file,part\na.png,train\nb.png,test\n", "a.png": made.image(), "b.png": made.image(seed=1)}
    make(tmp_path, SPLIT + "arrays: {p: {glob: '*.png', row: t.file}}\n", files)
    found = outcome(check(tmp_path))
    assert (found.status, found.examined) == ("passed", {"split": 2, "config": 1})


@pytest.mark.parametrize(
    "config, words",
    [
        ("data_files: t.csv, skiprows: 1", "gives 1 row for `train`, and the data has 2"),
        ("data_files: t.csv, features: [{name: a, dtype: int64}, {name: b, dtype: int64}]", "cannot load `t`"),
    ],
)
def test_a_config_that_fails_or_loses_rows_is_found(tmp_path, config, words):
    make(tmp_path, with_config(config))
    report = check(tmp_path)
    assert words in said(report, CODE) and "forcebody-meta-" not in said(report, CODE)


def test_copies_are_held_to_their_table(tmp_path):
    make(tmp_path, SPLIT, PARTS)
    edit(tmp_path / "README.md", "t-train.parquet", "t-test.parquet")
    assert "gives 1 row for `train`, and the data has 2" in said(check(tmp_path), CODE)


def test_the_default_check_bounds_its_cost_and_says_so(tmp_path, monkeypatch):
    make(tmp_path, SPLIT, PARTS)
    monkeypatch.setattr(datasets_proof, "_MOST_BYTES", 10)
    assert outcome(check(tmp_path)).reason == "only --full loads 1 of 1 config in `datasets`"
    assert outcome(check(tmp_path, full=True)).status == "passed"
    assert "--quick" in outcome(check(tmp_path, quick=True)).reason


def test_without_the_extra_it_says_so_and_fails_nothing(demo, monkeypatch):
    monkeypatch.setattr(datasets_adapter, "is_installed", lambda: False)
    report = check(demo, strict=True)
    assert report.ok and "`datasets` extra" in said(report, "missing-extra") and outcome(report).status == "skipped"


def test_an_address_in_the_card_is_never_opened(tmp_path, hub):
    make(tmp_path, with_config(f"data_files: '{hub.url}/t.csv'"))
    report = check(tmp_path)
    assert "outside the release" in outcome(report).reason and CODE not in codes(report)
