"""Synthetic hand-made releases, each with a record set `records` that is more than the columns of one table."""

import hashlib
import json
import random
from pathlib import Path

from forcebody_meta.core.vocabulary import STANDARD_CONTEXT

KINDS = {"id": "Integer", "site": "Integer", "name": "Text", "note": "Text", "mass": "Float"}


def _records(count: int) -> list[dict]:
    draw = random.Random(0)
    return [
        {
            "id": n,
            "site": draw.randrange(1000),
            "name": f"bird {n}",
            "note": draw.randbytes(12).hex(),
            "mass": draw.random(),
        }
        for n in range(count)
    ]


def _file(folder: Path, name: str, media_type: str, text: str) -> dict:
    (folder / name).write_text(text)
    digest = hashlib.sha256(text.encode()).hexdigest()
    return {"@type": "cr:FileObject", "@id": name, "contentUrl": name, "encodingFormat": media_type, "sha256": digest}


def _record_set(name: str, kinds: dict[str, str], holder: dict, extract: str, pattern: str) -> dict:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{key}",
            "dataType": f"sc:{kind}",
            "source": holder | {"extract": {extract: pattern.format(key)}},
        }
        for key, kind in kinds.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "field": fields}


def _describe(folder: Path, distribution: list[dict], *record_sets: dict) -> None:
    about = {"@type": "sc:Dataset", "conformsTo": "http://mlcommons.org/croissant/1.1", "name": "Benchmark"}
    document = {"@context": STANDARD_CONTEXT, **about, "distribution": distribution, "recordSet": list(record_sets)}
    (folder / "croissant.json").write_text(json.dumps(document))


def write_json_paths(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    file = _file(folder, "birds.json", "application/json", json.dumps({"birds": _records(count)}))
    holder = {"fileObject": {"@id": "birds.json"}}
    _describe(folder, [file], _record_set("records", KINDS, holder, "jsonPath", "$.birds[*].{}"))


def write_join(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    rows = "".join(",".join(map(str, record.values())) + "\n" for record in _records(count))
    files = [
        _file(folder, "birds.csv", "text/csv", ",".join(KINDS) + "\n" + rows),
        _file(folder, "sites.csv", "text/csv", "number,town\n" + "".join(f"{n},town {n}\n" for n in range(1000))),
    ]
    sites = _record_set(
        "sites", {"number": "Integer", "town": "Text"}, {"fileObject": {"@id": "sites.csv"}}, "column", "{}"
    )
    records = _record_set("records", KINDS, {"fileObject": {"@id": "birds.csv"}}, "column", "{}")
    records["field"][1]["references"] = {"field": {"@id": "sites/number"}}
    town = {
        "@type": "cr:Field",
        "@id": "records/town",
        "dataType": "sc:Text",
        "source": {"field": {"@id": "sites/town"}},
    }
    records["field"].append(town)
    _describe(folder, files, sites, records)


def write_json_files(folder: Path, count: int) -> None:
    (folder / "birds").mkdir(parents=True)
    for record in _records(count):
        (folder / f"birds/{record['id']}.json").write_text(json.dumps(record))
    files = {"@type": "cr:FileSet", "@id": "birds", "includes": "birds/*.json", "encodingFormat": "application/json"}
    _describe(folder, [files], _record_set("records", KINDS, {"fileSet": {"@id": "birds"}}, "jsonPath", "$.{}"))
