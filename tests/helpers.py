"""Small releases for tests. All of their data is synthetic."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import forcebody_meta

ROOT = Path(__file__).resolve().parents[1]
HEAD = """\
format: 2
dataset:
  name: Tiny
  description: A synthetic dataset.
  version: 1.0.0
  published: 2026-05-06
  license: mit
  url: https://example.org/tiny
  creators: [Example Lab]
  citation: Example Lab, 2026.
"""
TABLE = "tables: {t: t.csv}\n"


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def parquet(columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def make(folder, body=TABLE, files=None, head=HEAD, **options):
    """Writes files and a source, and builds."""
    write(folder, {"dataset.yaml": head + body, **({"t.csv": "a,b\n1,x\n2,y\n"} if files is None else files)})
    return forcebody_meta.build(folder / "dataset.yaml", **options)


def rebuild(folder, **options):
    return forcebody_meta.build(folder / "dataset.yaml", **options)


def edit(path, old, new, count=1):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new, count).encode())


def drop_lines(path, pattern):
    path.write_text("".join(line for line in path.read_text().splitlines(True) if not re.search(pattern, line)))


def edit_croissant(folder, change):
    document = croissant(folder)
    change(document)
    (folder / "croissant.json").write_text(json.dumps(document, indent=2))


def croissant(folder):
    return json.loads((folder / "croissant.json").read_text(encoding="utf-8"))


def node(document, id):
    fields = [field for record_set in document["recordSet"] for field in record_set["field"]]
    return next(n for n in (*document["distribution"], *document["recordSet"], *fields) if n["@id"] == id)


def codes(report, *severities):
    return {finding.code for finding in report.findings if finding.severity in (severities or ("error", "warning"))}


def said(report, code):
    """All that the findings of one code say."""
    found = [str(finding) for finding in report.findings if finding.code == code]
    assert found, f"no {code} among {[str(finding) for finding in report.findings]}"
    return "\n".join(found)


def status(report, code):
    return next(outcome.status for outcome in report.checks if outcome.code == code)


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stock(folder, record_set, **options):
    """Records from mlcroissant as any user would get them, with text decoded and names shortened."""
    import mlcroissant

    files = [n for n in croissant(folder)["distribution"] if n["@type"] == "cr:FileObject"]
    mapping = {n["@id"]: folder if n["encodingFormat"] == "git+https" else folder / n["name"] for n in files}
    for record in mlcroissant.Dataset(folder / "croissant.json", mapping=mapping).records(record_set, **options):
        yield {
            id.partition("/")[2]: value.decode() if isinstance(value, bytes) and not id.endswith("/content") else value
            for id, value in record.items()
        }


def loaded(folder, record_set="t", **options):
    return list(forcebody_meta.load(folder).records(record_set, **options))
