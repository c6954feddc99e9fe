import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import (
    codes,
    croissant,
    drop_lines,
    edit,
    edit_croissant,
    loaded,
    make,
    node,
    npz,
    rebuild,
    said,
    snapshot,
    write,
)

from forcebody_meta import check

FLAGS = ["--name", "N", "--description", "Synthetic.", "--license", "mit", "--creator", "Example Lab", "--hub", "o/n"]


def drafted(cli, folder):
    assert cli("init", folder, *FLAGS).status == 0
    assert rebuild(folder).ok and check(folder).ok
    return yaml.safe_load((folder / "dataset.yaml").read_text())


def test_init_finds_the_structure(tmp_path, cli):
    from forcebody_meta.commands.demo import write_data

    write_data(tmp_path)
    draft = drafted(cli, tmp_path)
    trials, [arrays] = draft["tables"]["trials"], draft["arrays"].values()
    assert list(draft["tables"]) == ["trials", "subjects"] and trials["key"] == "trial"
    assert trials["splits"] == {
        "by": "split",
        "group": "subject",
        "files": {"train": "trials_train.csv", "test": "trials_test.csv"},
    }
    assert (
        trials["columns"]["subject"]["references"] == "subjects.subject"
        and trials["columns"]["frames"]["type"] == "integer"
    )
    assert (arrays["row"], arrays["dims"], arrays["fields"]["grf"]["shape"]) == (
        "trials.path",
        {"T": "trials.frames"},
        ["T", 2, 3],
    )


def test_init_invents_nothing_and_overwrites_nothing(tmp_path, cli):
    write(tmp_path, {"t.csv": "person_id,a\n1,x\n1,y\n9,z\n", "persons.csv": "person_id\n1\n2\n"})
    assert "dataset.license" in cli("init", tmp_path).out and cli("init", tmp_path).status == 2
    draft = yaml.safe_load((tmp_path / "dataset.yaml").read_text())
    assert draft["dataset"]["license"] is None and draft["dataset"]["creators"] is None
    assert "references" not in str(draft["tables"]) and "key" not in draft["tables"]["t"]
    assert codes(rebuild(tmp_path), "error") == {"missing-key"}


def test_init_keeps_the_readme_that_was_there(tmp_path, cli):
    drafted(cli, write(tmp_path, {"t.csv": "a\n1\n", "README.md": "My own {{words}}.\n", "MD5SUMS.txt": "old"}))
    assert "My own {{words}}." in (tmp_path / "README.md").read_text()


def test_init_on_a_mixed_folder(tmp_path, cli):
    shard, single = pd.DataFrame({"a": [1]}).to_parquet(), io.BytesIO()
    np.save(single, np.ones(3))
    files = {
        "train.csv": "a\n1\n",
        "test.csv": "a\n2\n",
        "2024 Ergebnisse.csv": "a;b\n1,5;x\n",
        "config.json": '{"a": 1}',
        "X.npy": single.getvalue(),
    }
    files |= {
        "shards/part-0.parquet": shard,
        "shards/part-1.parquet": shard,
        "hive/y=1/0.parquet": shard,
        "hive/y=2/0.parquet": shard,
    }
    draft = drafted(cli, write(tmp_path, files | {"x/a.npz": npz(v=1), "x/b.npz": npz(w=[1])}))
    assert {name: len(loaded(tmp_path, name)) for name in draft["tables"]} == {
        "N": 2,
        "x_2024_Ergebnisse": 1,
        "hive": 2,
        "shards": 2,
    }
    assert set(draft["arrays"]) == {"X", "x"}


def lacks(original, built, path=""):
    """The keys and values of a document, digests and sizes aside, that another does not hold."""
    if isinstance(original, dict) and isinstance(built, dict):
        kept = (key for key in original if key not in ("sha256", "md5", "contentSize"))
        return [fault for key in kept for fault in lacks(original[key], built.get(key), f"{path}/{key}")]
    if (
        isinstance(original, list)
        and isinstance(built, list)
        and all(isinstance(n, dict) and "@id" in n for n in original)
    ):
        by_id = {n["@id"]: n for n in built}
        return [fault for n in original for fault in lacks(n, by_id.get(n["@id"]), f"{path}/{n['@id']}")]
    return [] if original == built else [path]


def body(folder):
    return (folder / "README.md").read_bytes().split(b"\n---\n", 1)[1]


@pytest.fixture
def handmade(tmp_path):
    """A synthetic release of 1,234 rows, with nothing of ours left in it."""
    rows = "".join(f"r{n},{'ab'[n < 1111]},{n % 12}\n" for n in range(1234))
    make(tmp_path, "tables: {t: {path: t.csv, description: All 1234 rows.}}\n", {"t.csv": "id,kind,n\n" + rows})
    (tmp_path / "dataset.yaml").unlink()

    def by_hand(document):
        del document["forcebodyMeta"], document["recordSet"][1:], node(document, "t")["field"][2]
        document |= {
            "description": "1,234 rows, 1,111 of kind b and 123 others. {{not a figure}}",
            "funder": {"name": "Nobody"},
        }
        node(document, "t/kind").update(name="sort", dataType=["sc:Text", "cr:Label"])

    edit_croissant(tmp_path, by_hand)
    (tmp_path / "README.md").write_bytes(
        b"---\nlicense: mit\nviewer: false\n---\n\n 1,234 rows  \r\n\t\\{{ x }}\n```\n1,234 {{\n```\n\n"
    )
    return tmp_path


def test_import_loses_nothing(handmade, cli):
    original, text = croissant(handmade), body(handmade)
    assert cli("import", handmade).status == 0 and rebuild(handmade).ok
    assert lacks(original, croissant(handmade)) == [] and body(handmade) == text and check(handmade).ok
    assert "viewer: false" in (handmade / "README.md").read_text()


def test_a_file_edited_after_the_import_is_not_replaced(handmade, cli):
    cli("import", handmade)
    edit(handmade / "README.md", "rows", "lines")
    assert "README.md" in said(rebuild(handmade), "would-overwrite")


def test_linked_figures_follow_the_data(handmade, cli):
    [doubt] = json.loads(cli("import", handmade, "--link-figures", "--json").out)["findings"]
    assert doubt["code"] == "doubtful-figure" and doubt["message"].startswith(
        '123 may be {{ count(t.where(kind == "a")) }}'
    )
    drop_lines(handmade / "t.csv", "^r7,")
    assert rebuild(handmade).ok and croissant(handmade)["description"].startswith(
        "1,233 rows, 1,110 of kind b and 123 others"
    )
    assert node(croissant(handmade), "t")["description"] == "All 1233 rows."
    assert body(handmade).count(b"1,233") == body(handmade).count(b"1,234") == 1


def test_forcebody_as_published_is_imported_whole(standin, cli):
    folder = standin("--trials", "60", "--published")
    original, text = croissant(folder), body(folder)
    assert cli("import", folder).status == 0 and rebuild(folder).ok
    assert lacks(original, croissant(folder)) == [] and body(folder) == text
    assert codes(check(folder), "error") == {"stale-count"}  # its prose is of the full set


@pytest.mark.parametrize("name", ["pass-mini", "simple-join", "simple-parquet", "simple-split", "titanic"])
def test_other_peoples_files_are_imported_whole(shared, tmp_path, cli, name):
    folder = write(tmp_path, snapshot(shared / "real/croissant-examples" / name))
    shutil.rmtree(folder / "output")
    (folder / "metadata.json").rename(folder / "croissant.json")
    original = croissant(folder)
    assert cli("import", folder).status == 0
    if name == "pass-mini":
        edit(folder / "dataset.yaml", "license: null", "license: unknown")
    assert rebuild(folder).ok and lacks(original, croissant(folder)) == ["/conformsTo"] and check(folder).ok
