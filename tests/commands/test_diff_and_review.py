import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import drop_lines, edit, edit_croissant, node, rebuild

TABLES = ("trials.csv", "trials_train.csv", "trials_test.csv", "subjects.csv")
TRIAL = "trials/S01/S01_run_2.npz"


def withdraw(demo):
    shutil.rmtree(demo / "trials/S03")
    for name in TABLES:
        drop_lines(demo / name, "S03")


def move(demo):
    rows = [
        line.replace("train", "test")
        for line in (demo / "trials_train.csv").read_text().splitlines(True)
        if "S04" in line
    ]
    (demo / "trials.csv").write_text(re.sub(r"(S04,\w+,)train", r"\1test", (demo / "trials.csv").read_text()))
    drop_lines(demo / "trials_train.csv", "S04")
    (demo / "trials_test.csv").write_text((demo / "trials_test.csv").read_text() + "".join(rows))


def add_trial(split):
    def add(demo):
        line = (demo / "trials.csv").read_text().splitlines(True)[2].replace("S01", "S09").replace("train", split)
        (demo / "trials/S09").mkdir()
        shutil.copy(demo / TRIAL, demo / TRIAL.replace("S01", "S09"))
        for name, added in (
            ("trials.csv", line),
            ("subjects.csv", "S09,male,70.0\n"),
            ("trials_train.csv", line * (split == "train")),
        ):
            (demo / name).write_text((demo / name).read_text() + added)

    return add


def resave(**changes):
    return lambda demo: np.savez(demo / TRIAL, **dict(np.load(demo / TRIAL)) | changes)


def new_values(demo):
    resave(grf=np.load(demo / TRIAL)["grf"] + 1)(demo)


@pytest.mark.parametrize(
    "change, bump, words",
    [
        (lambda d: None, "none", "No changes"),
        (lambda d: edit(d / "dataset.yaml", "Trying out", "Testing"), "patch", "rai:dataUseCases"),
        (lambda d: edit(d / "subjects.csv", ",", ";", -1), "patch", "subjects.csv"),
        (resave(), "patch", TRIAL),
        (resave(extra=1), "minor", "Added 1 field to `recordings`: extra"),
        (lambda d: edit(d / "subjects.csv", "\n", ",x\n", -1), "minor", "Added 1 field to `subjects`"),
        (add_trial("later"), "minor", "Added 1 row to `trials`: S09_run_2"),
        (add_trial("train"), "major", "Added 1 row to `trials`"),
        (new_values, "major", TRIAL),
        (
            lambda d: edit(d / "subjects.csv", "S01,male", "S01,female"),
            "major",
            "Edited `sex` in 1 row of `subjects`: S01",
        ),
        (move, "major", "S04_walk_1 (train to test)"),
        (withdraw, "major", "Removed 4 rows from `trials`"),
    ],
)
def test_the_bump_that_a_change_needs(built_demo, demo, cli, change, bump, words):
    change(demo)
    assert rebuild(demo).ok
    result = cli("diff", built_demo, demo, "--json")
    found = json.loads(result.out)
    assert found["bump_needed"] == bump and words in found["changelog"]
    assert [f["code"] for f in found["findings"]] == ["version-bump"] * (bump != "none")
    assert result.status == (bump in ("minor", "major"))


def test_a_withdrawal_from_end_to_end(built_demo, demo, tmp_path, cli):
    withdraw(demo)
    edit(demo / "dataset.yaml", "version: 1.0.0", "version: 2.0.0")
    assert rebuild(demo).ok and cli("check", demo, "--absent", "S03").status == 0
    result = cli("diff", built_demo, demo)
    assert (
        result.status == 0
        and "needed: major. Made: major" in result.out
        and "`count(trials)` from 24 to 20" in result.out
    )
    assert cli("review", demo, "--against", built_demo, "-o", tmp_path / "page.html").status == 0
    page = (tmp_path / "page.html").read_text()
    assert "Changes since 1.0.0" in page and "<del>24 </del><ins>20 </ins>" in page


def test_an_unreadable_release_still_gets_a_page(demo, tmp_path, cli):
    (demo / "croissant.json").write_text("{")
    assert cli("review", demo, "-o", tmp_path / "page.html").status == 1
    assert "invalid-croissant" in (tmp_path / "page.html").read_text()


def in_browser(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path / 'profile'}"]
    return subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=90
    ).stdout


@pytest.mark.slow
@pytest.mark.parametrize("is_faulty", [False, True])
def test_the_page_in_a_browser(demo, tmp_path, cli, hub, is_faulty):
    markup = f"<img src={hub.url}/seen><script>document.body.remove()</script>"
    if is_faulty:
        edit(demo / "subjects.csv", "female", markup)
        edit_croissant(
            demo,
            lambda d: (d.update(name=markup, description=markup), node(d, "trials/frames").update(description=markup)),
        )
    assert cli("review", demo, "-o", tmp_path / "page.html").status == is_faulty
    page = in_browser(tmp_path / "page.html", tmp_path)
    sections = ["findings", "composition", "columns", "arrays", "about", "rai", "files", "ledger", "rules"]
    assert re.findall(r'<h2 id="(\w+)"', page) == sections
    assert ("No errors" in page) != is_faulty and ("&lt;img src" in page) == is_faulty
    assert "<img" not in page and "<script" not in page and hub.requests == []
