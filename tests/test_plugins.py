"""Plug-ins are found as a process starts, so each test runs a fresh one."""

import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import pyarrow as pa
import pytest
from helpers import HEAD, ROOT, make, write

import forcebody_meta

SIGNALS = {f"takes/take{n}.pcm": np.random.default_rng(n).integers(-999, 999, 200 + n, "<i2") for n in range(4)}
SIGNALS["takes/take3.pcm"][:50] = 32767
FILES = {path: samples.tobytes() for path, samples in SIGNALS.items()}
TAKES = "files: {takes: {glob: takes/*.pcm}}\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", target, ROOT / "examples/plugin"], check=True)
    return target


def run(script, folder, *sites):
    """What the script leaves in `result`, or the message that stops it."""
    program = "import json, forcebody_meta as fm\ntry:\n" + textwrap.indent(textwrap.dedent(script), "    ")
    program += "\nexcept fm.CannotRun as error:\n    result = str(error)\nprint(json.dumps(result))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*sites, ROOT]))}
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def site_with(folder, group, code):
    return write(
        folder / "site",
        {
            "odd.py": f"from forcebody_meta.plugins import *\n{code}\n",
            "odd_tools-2.1.dist-info/METADATA": "Metadata-Version: 2.1\nName: odd-tools\nVersion: 2.1\n",
            "odd_tools-2.1.dist-info/entry_points.txt": f"[forcebody_meta.{group}]\nodd = odd:PLUGIN\n",
        },
    )


@pytest.mark.slow
def test_the_example_makes_init_build_check_and_load_handle_pcm_files(tmp_path, installed):
    script = f"""
        import yaml
        fm.init(".")
        draft = yaml.safe_load(open("dataset.yaml"))
        draft["dataset"] = yaml.safe_load({HEAD!r})["dataset"]
        yaml.safe_dump(draft, open("dataset.yaml", "w"))
        built, checked = fm.build("dataset.yaml"), fm.check(".", jobs=1)
        ignored = fm.check(".", quick=True, jobs=1, ignore={{"pcm-clipping": "It is meant."}})
        result = {{
            "ok": [built.ok, checked.ok],
            "clipped": [[(f.file, f.severity) for f in r.findings if f.code == "pcm-clipping"]
                        for r in (built, checked, ignored)],
            "examined": [o.examined for o in checked.checks if o.code == "pcm-clipping"],
            "samples": [record["samples"].tolist() for record in fm.load(".").records("takes")],
        }}
    """
    assert run(script, write(tmp_path, FILES), installed) == {
        "ok": [True, True],
        "clipped": [[["takes/take3.pcm", severity]] for severity in ("warning", "warning", "note")],
        "examined": [{"file": 4}],
        "samples": [samples.tolist() for samples in SIGNALS.values()],
    }
    with pytest.raises(forcebody_meta.CannotRun, match="take0.pcm.*plug-in"):  # which this process lacks
        next(iter(forcebody_meta.load(tmp_path).records("takes")))
    gaps = {outcome.code: outcome.reason for outcome in forcebody_meta.check(tmp_path, quick=True).unseen}
    assert "may need a plug-in" in gaps["wrong-shape"]


@pytest.mark.slow
def test_a_plugins_table_format_keeps_its_types(tmp_path):
    code = """
import pyarrow as pa
PLUGIN = TableFormat(name="stream", extensions=["odd"], batches=pa.ipc.open_stream)
"""
    table, sink = pa.table({"id": ["007", "010"], "mass": [1.725, None]}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    files = {"t.odd": sink.getvalue().to_pybytes(), "dataset.yaml": HEAD + "tables: {t: t.odd}\n"}
    script = "result = [fm.build('dataset.yaml').ok, fm.check('.').ok, list(fm.load('.').records('t'))]"
    result = run(script, write(tmp_path / "data", files), site_with(tmp_path, "formats", code))
    assert result == [True, True, table.to_pylist()]


@pytest.mark.slow
def test_workers_read_a_plugins_format_and_the_cache_forgets_that_it_was_unknown(tmp_path, installed):
    assert make(tmp_path, TAKES, FILES).ok
    assert "samples" not in next(tmp_path.glob("SCHEMA*.csv")).read_text()
    script = """
        from forcebody_meta.core.workers import executor
        from forcebody_meta.data.scan.scanner import request
        from forcebody_meta.data.scan.visit import visit
        from forcebody_meta.storage.local import LocalStore
        from pathlib import Path
        with executor(2) as pool:
            facts = pool.submit(visit, request(LocalStore(Path(".")), "takes/take0.pcm", {"md5"})).result()
        assert fm.build("dataset.yaml").ok
        Path("takes/cut.pcm").write_bytes(b"odd")
        result = [list(facts.layout.fields()), str(fm.build("dataset.yaml"))]
    """
    fields, report = run(script, tmp_path, installed)
    assert fields == [["samples", "int16", [200]]]
    assert "takes/cut.pcm: It cannot be read: it ends in the middle of a sample" in report
    assert "samples" in next(tmp_path.glob("SCHEMA*.csv")).read_text()


@pytest.mark.slow
def test_a_guarded_plugin_that_crashes_costs_only_the_file(tmp_path):
    code = (
        "import os\nPLUGIN = RecordingFormat(name='odd', extensions='pcm', fields=lambda _: os.abort(), guarded=True)"
    )
    data = write(tmp_path / "data", {"takes/a.pcm": b"ab", "dataset.yaml": HEAD + TAKES})
    report = run("result = str(fm.build('dataset.yaml'))", data, site_with(tmp_path, "formats", code))
    assert "takes/a.pcm: It cannot be read: the plug-in `odd` of odd-tools 2.1 crashed on it" in report


FORMAT = "PLUGIN = RecordingFormat(name='odd', extensions=[{!r}], fields=lambda file: 1 / 0)"
RULE = "PLUGIN = rule(Code({!r}, {!r}, 'Meaning.', 'Fix.'))(lambda data: 1 / 0)"


@pytest.mark.parametrize(
    "group, code, cause",
    [
        ("formats", "import absent_library", "No module named 'absent_library'"),
        ("formats", "PLUGIN = 3", "odd:PLUGIN is a int"),
        ("formats", FORMAT.format(".CSV"), "taken by the format `csv`"),
        ("formats", FORMAT.format("pcm"), "failed on it (ZeroDivisionError"),
        ("rules", RULE.format("stale-count", "note"), "`stale-count` is taken"),
        ("rules", RULE.format("odd-one", "fatal"), "severity"),
        ("rules", RULE.format("odd-one", "note"), "failed (ZeroDivisionError"),
    ],
)
def test_a_broken_plugin_is_named(tmp_path, group, code, cause):
    data = write(tmp_path / "data", FILES | {"dataset.yaml": HEAD + TAKES})
    message = run("result = str(fm.build('dataset.yaml'))", data, site_with(tmp_path, group, code))
    assert "plug-in `odd` of odd-tools 2.1" in message and cause in message
