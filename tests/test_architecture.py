"""The architecture page, followed as a new contributor would."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import HEAD, ROOT, edit, write

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_the_page_names_every_package_and_only_paths_that_exist():
    packages = [path.parent.name for path in (ROOT / "forcebody_meta").glob("*/__init__.py")]
    assert [name for name in packages if f"| `{name}/` |" not in PAGE] == []
    named = set(re.findall(r"`([\w/]+(?:/|\.py|\.json))`", PAGE))
    folders = [ROOT, *(path.parent for path in (ROOT / "forcebody_meta").rglob("__init__.py"))]
    assert [name for name in named if not any((folder / name).exists() for folder in folders)] == []


@pytest.mark.slow
def test_each_recipe_takes_one_file_and_at_most_one_entry_in_a_list(tmp_path):
    checkout = tmp_path / "checkout"
    for folder in ("forcebody_meta", "metadata", "templates"):
        shutil.copytree(ROOT / folder, checkout / folder)
    write(checkout, dict(re.findall(r"```python\n# (forcebody_meta/\S+)\n(.*?)```", PAGE, re.S)))
    for line in re.findall(r"^Format\(.*", PAGE, re.M):
        edit(checkout / "forcebody_meta/formats/registry.py", "_FORMATS = [\n", f"_FORMATS = [\n    {line},\n")
    registry = checkout / "forcebody_meta/drafting/layouts/registry.py"
    for line, module in re.findall(r"^(Layout\(.*, (\w+)\.recognise\))", PAGE, re.M):
        edit(registry, "_BUILT_IN = (\n", f"from . import {module}\n_BUILT_IN = (\n    {line},\n")
    write(tmp_path / "speech", {"utt2spk": "u1 ann\nu2 ann\n"})
    source = HEAD + "tables: {t: t.bars}\narrays: {takes: {glob: '*.pcm'}}\n"
    data = write(tmp_path / "data", {"dataset.yaml": source, "t.bars": "id||mass\na||1.5\n", "a.pcm": b"\1\0\2\0"})
    script = """
import json, forcebody_meta as fm
codes, data = [finding.code for finding in fm.build("dataset.yaml").findings], fm.load(".")
samples = [take["samples"].tolist() for take in data.records("takes")]
print(json.dumps([fm.init("../speech").summary, codes, list(data.records("t")), samples]))
"""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=data, env=environment)
    drafted, codes, rows, samples = json.loads(output)
    assert "Layout `kaldi`" in drafted and "speaker: {type: text" in (tmp_path / "speech/dataset.yaml").read_text()
    assert "single-row" in codes and rows == [{"id": "a", "mass": 1.5}] and samples == [[1, 2]]
