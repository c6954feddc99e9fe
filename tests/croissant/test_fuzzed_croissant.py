"""Whatever stands in a Croissant file, the result is a report or a clear refusal, and never an internal error."""

import copy
import json
import os
import random
import warnings
from contextlib import suppress

import pytest
from hand_made import BIRD_RECORDS, BIRDS, REPOSITORY, field, file, file_set, inside, png, record_set, release, zipped
from helpers import croissant, edit_croissant, make, npz, said

from forcebody_meta import CannotRun, check, import_release, load, review
from forcebody_meta.croissant.jsonld import walk

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "15"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
ODD = [None, True, 0, -1, 1.5, 10**30, "", " ", "x", "a.b", "../x", "*", "(", "\0", [], {}, [[]], [1, "x"], [None]]
ODD += [{"@id": "x"}, {"@id": 1}, [{"a": None}], {"a": {"b": []}}, "https://[x", "\ud800"]
DROP = object()


def ours(folder):
    body = """\
tables:
  t: {path: t.csv, key: id, splits: {by: split, group: who}, columns: {who: {references: p.who}}}
  p: {path: p.csv, delimiter: ";", key: who, columns: {code: {type: text, missing: ["-"]}}}
arrays: {x: {glob: x/*.npz, row: t.path, dims: {T: t.n}, fields: {v: {shape: [T]}}}}
rai: {dataBiases: "{{ count(t) }} rows."}
"""
    files = {
        "t.csv": "id,who,split,n,path\n1,a,train,2,x/1.npz\n2,b,test,3,x/2.npz\n",
        "p.csv": "who;code\na;007\nb;-\n",
    }
    assert make(folder, body, files | {"x/1.npz": npz(v=[1, 2]), "x/2.npz": npz(v=[1, 2, 3])}, jobs=1).ok


def hand_made(folder):
    splits = record_set("splits", field("name", of=None), dataType="cr:Split", data=[{"splits/name": "train"}])
    table = record_set("birds", field("id", "Integer"), field("name"), key={"@id": "birds/id"})
    seen = record_set(
        "seen",
        field("id", "Integer", "j", jsonPath="$.seen[*].id", references="birds/id"),
        field("tags", of="j", jsonPath="$.seen[*].name", transform={"separator": "r"}, isArray=True, arrayShape="-1"),
        field("day", "Date", "j", jsonPath="$.day", format="dd/MM/yyyy"),
        field("about", None, None, subField=[field("name", of="birds/name"), field("n", "Integer", None, value=1)]),
    )
    images = record_set(
        "images",
        field("split", of="s", fileProperty="fullpath", transform={"regex": "(.*)/"}, references="splits/name"),
        field("image", "ImageObject", "s", fileProperty="content"),
    )
    files = {
        "b.csv": BIRDS,
        "j.json": {"day": "01/02/2024", "seen": BIRD_RECORDS},
        "a.zip": zipped({"train/1.png": png(1)}),
    }
    distribution = [REPOSITORY, file("b.csv", contentSize="23 B"), file("j.json", "j", **inside("repo"))]
    distribution += [file("a.zip", "a"), file_set("*.png", excludes="x*", **inside("a"))]
    release(folder, files, distribution, splits, table, seen, images, **{"rai:dataBiases": "2 birds."})


def mutated(document, draw):
    """With a few values dropped, or replaced by an odd one or by another of the document."""
    document, changes = copy.deepcopy(document), []
    for _ in range(draw.randint(1, 3)):
        places = [(path, value) for path, value in walk(document) if path and (len(path) < 2 or path[0] != "@context")]
        path = draw.choice(places)[0]
        alike = [value for other, value in places if other[-1] == path[-1]]
        value = draw.choice([DROP, draw.choice(ODD), draw.choice(ODD), draw.choice(places)[1], draw.choice(alike)])
        parent = document
        for key in path[:-1]:
            parent = parent[key]
        if value is DROP:
            del parent[path[-1]]
        else:
            parent[path[-1]] = copy.deepcopy(value)
        changes.append((path, "dropped" if value is DROP else value))
    return document, changes


def use(folder, scratch):
    with suppress(CannotRun):
        review(folder, scratch / "page.html", profile="neurips")
    with suppress(CannotRun):
        import_release(folder, scratch / "dataset.yaml", force=True)
    with suppress(CannotRun):
        dataset = load(folder)
        for name in dataset.record_sets:
            for ask in (dataset.fields, dataset.splits, lambda name: list(dataset.records(name, fields="*"))):  # noqa: B023
                with suppress(CannotRun):
                    ask(name)


@pytest.mark.parametrize("make_release", [ours, hand_made])
def test_no_change_to_the_file_is_an_internal_error(tmp_path, make_release):
    make_release(folder := tmp_path / "release")
    sound, faults = croissant(folder), []
    for seed in range(SEED, SEED + ROUNDS):
        document, changes = mutated(sound, random.Random(seed))
        (folder / "croissant.json").write_text(json.dumps(document))
        try:
            with warnings.catch_warnings(action="ignore"):
                use(folder, tmp_path)
        except Exception as error:
            error.add_note(f"Seed {seed} made these changes: {changes!a}")
            faults.append(error)
    if faults:
        raise ExceptionGroup("internal errors", faults)


@pytest.mark.parametrize(
    "change",
    [
        {"splits": {"by": []}},
        {"splits": {"files": {"train": 1}}},
        {"options": {"delimiter": 5}},
        {"options": {"columns": {"a": {"type": []}}}},
        {"options": {"unheard_of": 1}},
        {"twin": {}},
        {"paths": []},
    ],
)
def test_a_wrong_type_in_what_we_recorded_is_a_finding(tmp_path, change):
    make(tmp_path)
    edit_croissant(tmp_path, lambda document: document["forcebodyMeta"]["tables"]["t"].update(change))
    assert f"forcebodyMeta.tables.t.{next(iter(change))}" in said(check(tmp_path), "invalid-croissant")
