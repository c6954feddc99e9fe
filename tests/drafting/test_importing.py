"""`import` describes the same dataset, and nothing more."""

import pytest
from hand_made import (
    BIRD_RECORDS,
    BIRDS,
    REPOSITORY,
    bird_release,
    birds,
    field,
    file,
    file_set,
    inside,
    odd_media_type,
    record_set,
    release,
    several_lists,
    without_digest,
    without_sources,
)
from helpers import HEAD, codes, croissant, edit_croissant, loaded, make, node, rebuild, said

from forcebody_meta import CannotRun, check, import_release

OUTPUTS = {"README.md", "MD5SUMS.txt", "SCHEMA_v1.0.csv", "parquet/birds.parquet"}


def imported(folder):
    return import_release(folder)


def with_code(folder):
    return bird_release(folder, {"train.py": "", "results/scores.csv": BIRDS, "LICENSE": "", ".env.example": ""})


def with_remote_data(folder):
    return release(folder, {"train.py": ""}, [REPOSITORY, file_set("d/*.parquet", **inside("repo"))], birds("s"))


def in_a_subfolder(folder):
    return release(folder, {"data/b.csv": BIRDS}, [file("data/b.csv")], birds(), at="metadata/croissant.json")


def with_a_set_of_tables(folder):
    return release(folder, {"d/a.csv": BIRDS, "d/old.csv": BIRDS}, [file_set("d/*.csv", excludes="d/old*")], birds("s"))


def unpacked(folder):
    distribution = [file("https://example.org/all.zip", "zip"), file_set("*.csv", **inside("zip"))]
    return release(folder, {"all/b.csv": BIRDS}, distribution, birds("s"))


@pytest.mark.parametrize(
    "make_release", [with_code, with_remote_data, in_a_subfolder, with_a_set_of_tables, unpacked, several_lists]
)
def test_the_same_dataset_and_no_new_finding(tmp_path, make_release):
    before = check(make_release(tmp_path), jobs=1)
    imported(tmp_path)
    assert rebuild(tmp_path, jobs=1).ok
    after = check(tmp_path, jobs=1)
    assert codes(after) <= codes(before)
    assert after.coverage.record_sets_loaded >= before.coverage.record_sets_loaded
    listed = {line.split()[1] for line in (tmp_path / "MD5SUMS.txt").read_text().splitlines()}
    assert listed - OUTPUTS <= {"birds.csv", "data/b.csv", "d/a.csv", "all/b.csv", "b.json"}
    assert make_release is with_remote_data or loaded(tmp_path, "birds") == BIRD_RECORDS


def with_a_bad_context(folder):
    edit_croissant(bird_release(folder), lambda d: d["@context"].update({"@vocab": "http://schema.org/"}))
    return folder


def with_a_remote_context(folder):
    return bird_release(folder, **{"@context": "https://schema.org/"})


def with_braces(folder):
    return release(folder, {"d/a.csv": BIRDS}, [file_set("d/{a,b}.csv")], birds("s"))


def moved(folder):
    (bird_release(folder) / "birds.csv").rename(folder / "renamed.csv")
    return folder


def without_ids_and_types(folder):
    def strip(document):
        document["recordSets"] = document.pop("recordSet")
        for one in document["recordSets"][0]["field"]:
            del one["@id"], one["@type"]

    edit_croissant(bird_release(folder), strip)
    return folder


@pytest.mark.parametrize(
    ("make_release", "word"),
    [
        (with_a_bad_context, "mends: `@vocab`"),
        (with_a_remote_context, "standard context"),
        (odd_media_type, "application/jsonlines"),
        (without_digest, "computes the digest"),
        (with_braces, "`includes`"),
        (moved, "`contentUrl`"),
        (without_ids_and_types, "`birds/id`"),
    ],
)
def test_what_has_one_right_answer_is_repaired(tmp_path, make_release, word):
    assert word in said(imported(make_release(tmp_path)), "repaired")
    assert rebuild(tmp_path, jobs=1).ok
    report = check(tmp_path, jobs=1)
    assert (codes(report), report.coverage.records_compared >= 2) == (set(), True)
    assert loaded(tmp_path, "birds") == BIRD_RECORDS


def test_a_sound_file_needs_no_repair(tmp_path):
    assert imported(bird_release(tmp_path)).findings == []


def test_an_unknown_remote_context_is_not_guessed_at(tmp_path):
    with pytest.raises(CannotRun, match="never fetched"):
        imported(bird_release(tmp_path, **{"@context": "https://example.org/own"}))


def test_the_source_goes_where_the_release_is(tmp_path, cli):
    bird_release(tmp_path / "data")
    assert cli("import", tmp_path).status == 0
    assert rebuild(tmp_path / "data", jobs=1).ok
    assert node(croissant(tmp_path / "data"), "f")["contentUrl"] == "birds.csv"


def test_build_refuses_what_mlcroissant_would(tmp_path):
    assert "2 fields without a `source`" in said(imported(without_sources(tmp_path)), "passed-through")
    assert "Give the field a `source`" in said(rebuild(tmp_path, jobs=1), "mlcroissant-invalid")
    assert not (tmp_path / "MD5SUMS.txt").exists()


def test_passed_through_keys_are_validated_in_any_source(tmp_path):
    body = "tables: {t: t.csv}\ncroissant: {distribution: [{'@id': x, '@type': 'cr:FileObject', contentUrl: x}]}\n"
    assert "mlcroissant-invalid" in codes(make(tmp_path, body, head=HEAD), "error")


def test_a_record_set_that_is_kept_as_it_is_is_named(tmp_path):
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], record_set("bird-names", field("name")))
    assert "would be called `bird_names`" in said(imported(tmp_path), "passed-through")
    assert "undeclared-table" not in {finding.code for finding in rebuild(tmp_path, jobs=1).findings}
    assert loaded(tmp_path, "bird-names") == [{"name": "wren"}, {"name": "robin"}]
