"""Small releases as people write them by hand. All of their data is synthetic."""

import hashlib
import io
import json
import tarfile
import zipfile

from helpers import edit_croissant, write
from PIL import Image

from forcebody_meta.core.vocabulary import STANDARD_CONTEXT

BIRDS = "id,name\n1,wren\n2,robin\n"
BIRD_RECORDS = [{"id": 1, "name": "wren"}, {"id": 2, "name": "robin"}]
REPOSITORY = {
    "@type": "cr:FileObject",
    "@id": "repo",
    "contentUrl": "https://example.org/lab/birds",
    "encodingFormat": "git+https",
    "sha256": "main",
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "json": "application/json",
    "jsonl": "application/jsonlines",
    "parquet": "application/x-parquet",
    "zip": "application/zip",
    "tar": "application/x-tar",
    "png": "image/png",
}


def file(url, id="f", **more):
    """`release` fills in its digest."""
    kind = _MEDIA_TYPES.get(url.rpartition(".")[2], "text/plain")
    return {"@type": "cr:FileObject", "@id": id, "contentUrl": url, "encodingFormat": kind, "sha256": None, **more}


def file_set(includes, id="s", **more):
    kind = _MEDIA_TYPES.get(includes.rpartition(".")[2], "text/plain")
    return {"@type": "cr:FileSet", "@id": id, "includes": includes, "encodingFormat": kind, **more}


def inside(*ids):
    return {"containedIn": [{"@id": id} for id in ids]}


def field(name, kind="Text", of="f", transform=None, format=None, **more):
    """It takes the column of its name from `of`, unless `column`, `jsonPath` or `fileProperty` says otherwise."""
    extract = {key: more.pop(key) for key in ("column", "jsonPath", "fileProperty") if key in more} or {"column": name}
    node = {"@type": "cr:Field", "name": name, "dataType": kind and (kind if ":" in kind else f"sc:{kind}"), **more}
    if of and "/" in of:
        node["source"] = {"field": {"@id": of}}
    elif of:
        node["source"] = {"fileSet" if of.startswith("s") else "fileObject": {"@id": of}, "extract": extract}
    if of:
        node["source"] |= {key: value for key, value in (("transform", transform), ("format", format)) if value}
    if isinstance(node.get("references"), str):
        node["references"] = {"field": {"@id": node["references"]}}
    return {key: value for key, value in node.items() if value is not None}


def record_set(name, *fields, **more):
    def with_ids(nodes, parent):
        own = [{"@id": f"{parent}/{node['name']}", **node} for node in nodes]
        return [
            node | ({"subField": with_ids(node["subField"], node["@id"])} if "subField" in node else {}) for node in own
        ]

    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": with_ids(fields, name), **more}


def birds(of="f", **more):
    return record_set("birds", field("id", "Integer", of), field("name", of=of), **more)


def release(folder, files, distribution, *record_sets, at="croissant.json", **about):
    """Writes the files, and a Croissant file that is sound but for what is passed."""
    write(folder, {name: json.dumps(c) if isinstance(c, list | dict) else c for name, c in files.items()})
    nodes = [dict(node) for node in distribution]
    for node in (node for node in nodes if node.get("sha256", "") is None):
        name = node["contentUrl"].rpartition("/")[2]
        path = next((folder / path for path in files if path.rpartition("/")[2] == name), None)
        node["sha256"] = hashlib.sha256(path.read_bytes() if path else b"").hexdigest()
    document = {
        "@context": dict(STANDARD_CONTEXT),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": "birds",
        "description": "Synthetic sightings.",
        "license": "https://creativecommons.org/licenses/by/4.0/",
        "url": "https://example.org/birds",
        "creator": {"@type": "Organization", "name": "Example Lab"},
        "datePublished": "2026-01-01",
        "version": "1.0.0",
        "distribution": nodes,
        "recordSet": list(record_sets),
    }
    write(folder, {at: json.dumps(document | about, indent=1)})
    return folder


def bird_release(folder, files=None, **options):
    return release(folder, {"birds.csv": BIRDS, **(files or {})}, [file("birds.csv")], birds(), **options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def tarred(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content.encode() if isinstance(content, str) else content))
    return buffer.getvalue()


def png(shade):
    buffer = io.BytesIO()
    Image.new("RGB", (3, 2), (shade, 0, 0)).save(buffer, "PNG")
    return buffer.getvalue()


def several_lists(folder):
    own = [field("id", "Integer", jsonPath="$.birds[*].id"), field("name", jsonPath="$.birds[*].name")]
    sites = record_set("sites", field("id", "Integer", jsonPath="$.sites[*].id"))
    files = {"b.json": {"birds": BIRD_RECORDS, "sites": [{"id": 1}]}}
    return release(folder, files, [file("b.json")], record_set("birds", *own), sites)


def odd_media_type(folder):
    lines = "".join(json.dumps(record) + "\n" for record in BIRD_RECORDS)
    return release(folder, {"b.jsonl": lines}, [file("b.jsonl", encodingFormat="application/jsonl")], birds())


def without_digest(folder):
    release(folder, {"b.json": BIRD_RECORDS}, [file("b.json")], birds())
    edit_croissant(folder, lambda document: document["distribution"][0].pop("sha256"))
    return folder


def without_sources(folder):
    return release(folder, {"b.json": BIRD_RECORDS}, [file("b.json")], birds(of=None))
