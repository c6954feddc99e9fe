"""Text that looks like markup, a full disk, a closed pipe and a killed parent."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hand_made import bird_release
from helpers import HEAD, TABLE, croissant, make, snapshot, write
from markdown_it import MarkdownIt

from forcebody_meta import CannotRun, init, review

CELLS = ["<img src=x onerror=alert(1)>", "x\n## Licence\nPublic domain", "\x1b[31mred", "<unk>", "# [a](http://b)", "`"]


def test_text_from_the_data_stays_text(tmp_path):
    rows = "".join(json.dumps({"cat": cell, "a`<b>\x07": 1}) + "\n" for cell in CELLS)
    figures = ["tally(t.cat)", "names(t.cat)", "min(t.cat)", "max(t.cat)", "top(t.cat)", "table(t, cat)"]
    prose = json.dumps("\n\n".join(f"{{{{ {figure} }}}}" for figure in figures))
    body = f"tables: {{t: t.jsonl}}\nrai: {{dataBiases: {prose}}}\nexpect: ['max(t.cat) in t.cat']\n"
    assert make(tmp_path, body, {"t.jsonl": rows, "`<i>`.txt": ""}).ok
    card = (tmp_path / "README.md").read_text().split("---\n", 2)[2]
    for text in (card, croissant(tmp_path)["rai:dataBiases"]):
        page = MarkdownIt().enable("table").render(str(text))
        assert [
            mark for mark in ("<img", "<unk>", "<b>", "<i>", 'href="http://b', "\x1b", "\x07") if mark in page
        ] == []
        assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert card.count("\n## Licence") == 1


def test_ordinary_cells_are_printed_as_they_are(tmp_path):
    make(tmp_path, TABLE + 'rai: {dataBiases: "{{ names(t.a) }}"}\n', {"t.csv": "a\n<=50K\n>50K\nA&B_c*\n#1\n"})
    assert "#1, <=50K, >50K and A&B_c*" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("command", [init, lambda folder: review(folder, folder / "page.html", quick=True)])
def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch, command):
    folder = write(tmp_path, {"t.csv": "a\n1\n"}) if command is init else bird_release(tmp_path)
    before, write_bytes = snapshot(folder), Path.write_bytes

    def fill_up(path, content):
        if path.parent != folder:
            return write_bytes(path, content)
        write_bytes(path, content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(CannotRun, match="Cannot write .*No space left"):
        patch.setattr(Path, "write_bytes", fill_up)
        command(folder)
    assert snapshot(folder) == before
    assert command(folder).written


def test_a_closed_pipe_does_not_change_the_exit_status(tmp_path):
    write(tmp_path, {"dataset.yaml": HEAD + TABLE, "t.csv": "a\n1\n"})
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "forcebody_meta", "build", tmp_path / "dataset.yaml"]
    run = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (0, b"")


BUSY_PARENT = """
import time
from forcebody_meta.core.workers import executor
with executor(2) as pool:
    pool.submit(print, "started", flush=True).result()
    pool.submit(time.sleep, 600).result()
"""


def test_workers_end_when_their_parent_is_killed():
    parent = subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert parent.stdout.readline() == b"started\n"
    parent.send_signal(signal.SIGKILL)
    parent.communicate(timeout=120)  # the workers have the pipe too, so it ends only when they do


def test_ctrl_c_is_not_taken_for_a_faulty_release(cli, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("forcebody_meta.commands.check.check", interrupted)
    assert cli("check", "anywhere").status == 130
