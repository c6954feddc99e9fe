"""Follows docs/tutorial.md block by block."""

import re
import shlex
import subprocess
import sys

from helpers import ROOT

TEXT = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_ends_in_a_release_without_warnings(tmp_path, monkeypatch, cli, capsys):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TEXT, re.S):
        if language == "yaml":
            (tmp_path / "walking/dataset.yaml").write_text(block)
        elif language == "python":
            exec(block, {})
            printed += capsys.readouterr().out
        else:
            for program, first, *rest in map(shlex.split, block.replace("\\\n", "").splitlines()):
                if program == "python":
                    subprocess.run([sys.executable, ROOT / first, *rest], check=True)
                else:
                    result = cli(first, *rest)
                    assert result.status == 0, result.out
                    printed += result.out
    assert "no errors, 0 warnings" in printed
    for promised in ("Files described: 17 of 17", "4 S04 (5, 3)"):
        assert promised in printed and f"`{promised}`" in TEXT
    assert "16 synthetic walking trials of 4 subjects" in (tmp_path / "walking/README.md").read_text()
