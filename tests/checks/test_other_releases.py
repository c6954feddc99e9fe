"""Releases as other people publish them: what is found, what is judged, and what the verdict claims."""

import json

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
from helpers import codes, croissant, edit_croissant, loaded, node, said, status, write

import forcebody_meta
from forcebody_meta import CannotRun, load
from forcebody_meta.checks.metadata.context import NEEDED_TERMS
from forcebody_meta.croissant.mlcroissant_adapter import MlcroissantInput, mlcroissant_records
from forcebody_meta.storage.local import LocalStore

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"


def check(*arguments, **options):
    return forcebody_meta.check(*arguments, jobs=1, **options)


def assert_found_and_compared(address, how=None, data=None):
    assert list(load(address, data).records("birds")) == BIRD_RECORDS
    report = check(address, data)
    assert (report.ok, report.coverage.record_sets_compared) == (True, 1)
    assert how is None or how in said(report, "data-found")


@pytest.mark.parametrize("name", ["croissant_metadata.json", "birds.jsonld", "about.json", "docs/meta/dataset.json"])
def test_the_croissant_file_is_found_by_its_content(tmp_path, name):
    bird_release(tmp_path, {"package.json": {"name": "x"}, "data/metadata.json": {"rows": 2}}, at=name)
    assert_found_and_compared(tmp_path)


def test_several_croissant_files_are_listed_unless_they_are_equal(tmp_path):
    bird_release(tmp_path, at="v1/croissant.json")
    bird_release(tmp_path, at="v2/croissant.json")
    assert check(tmp_path).ok
    bird_release(tmp_path, at="v2/croissant.json", version="2.0.0")
    with pytest.raises(CannotRun, match="2 Croissant files: v1/croissant.json, v2/croissant.json"):
        check(tmp_path)


@pytest.mark.parametrize("named", ["", "metadata", "metadata/croissant.json"])
def test_data_that_is_named_from_the_root(tmp_path, named):
    release(tmp_path, {"data/birds.csv": BIRDS}, [file("data/birds.csv")], birds(), at="metadata/croissant.json")
    assert_found_and_compared(tmp_path / named, "from the root")


def test_a_path_may_climb_within_the_release_but_not_out_of_it(tmp_path):
    release(tmp_path, {"data/birds.csv": BIRDS}, [file("../data/birds.csv")], birds(), at="about/croissant.json")
    assert loaded(tmp_path, "birds") == BIRD_RECORDS
    assert "unsafe-path" not in codes(check(tmp_path))
    assert "unsafe-path" in codes(check(tmp_path / "about"))


def test_the_data_folder_may_contain_the_croissant_file(tmp_path):
    distribution = [REPOSITORY, file_set("data/parts/*.csv", **inside("repo"))]
    release(tmp_path, {"data/parts/a.csv": BIRDS}, distribution, birds("s"), at="data/croissant.json")
    assert_found_and_compared(tmp_path / "data/croissant.json", data=tmp_path)


@pytest.mark.parametrize("path", ["birds.csv", "all/birds.csv"])
@pytest.mark.parametrize("inner", [file("birds.csv", **inside("zip")), file_set("*.csv", **inside("zip"))])
def test_an_archive_that_was_unpacked(tmp_path, path, inner):
    release(tmp_path, {path: BIRDS}, [file("https://example.org/all.zip", "zip"), inner], birds(inner["@id"]))
    assert_found_and_compared(tmp_path, "unpacked")


def test_a_file_that_was_moved_is_known_by_its_digest(tmp_path):
    bird_release(tmp_path, {"a/birds.csv": "id,name\n9,dodo\n"})
    (tmp_path / "birds.csv").rename(tmp_path / "a/renamed.csv")
    assert_found_and_compared(tmp_path, "by digest: `f` as a/renamed.csv")


@pytest.mark.parametrize(
    ("holder", "how"),
    [
        (file_set("data/{north, south}.csv", "s"), "expanding a pattern"),
        (file_set("data/(north|south).csv", "s"), "expanding a pattern"),
        (file_set("data/**/*.csv", "s"), "expanding a pattern"),
        (file("data/", "s", encodingFormat="text/csv"), "as a set of files"),
        (file("data/*.csv", "s"), "as a set of files"),
    ],
)
def test_several_files_in_forms_that_mlcroissant_does_not_know(tmp_path, holder, how):
    files = {"data/north.csv": "id,name\n1,wren\n", "data/south.csv": "id,name\n2,robin\n"}
    release(tmp_path, files, [holder], birds("s"))
    assert loaded(tmp_path, "birds") == BIRD_RECORDS
    report = check(tmp_path)
    assert how in said(report, "data-found")
    assert codes(report, "error") == {"load-failed"}


@pytest.mark.parametrize(
    ("make", "code", "advice"),
    [
        (several_lists, "load-failed", "Give each list a FileObject of its own"),
        (odd_media_type, "load-failed", "Set `encodingFormat` to"),
        (without_digest, "mlcroissant-invalid", "Give the file its `sha256`"),
        (without_sources, "mlcroissant-invalid", "Give the field a `source`"),
    ],
)
def test_we_load_and_check_what_mlcroissant_cannot(tmp_path, make, code, advice):
    assert loaded(make(tmp_path), "birds") == BIRD_RECORDS
    report = check(tmp_path)
    assert advice in said(report, code)
    assert (status(report, "wrong-type"), status(report, "value-mismatch")) == ("passed", "skipped")
    assert report.coverage.record_sets_loaded == report.coverage.record_sets
    assert report.coverage.record_sets_compared == 0


def test_fields_without_a_source_are_not_matched_to_just_any_file(tmp_path):
    release(tmp_path, {"b.json": [{"other": 1}]}, [file("b.json")], birds(of=None))
    report = check(tmp_path)
    assert "most of their names are not in b.json" in said(report, "unclear-source")
    assert status(report, "wrong-type") == "skipped"


def test_the_rules_on_tables_apply_to_json_paths(tmp_path):
    own = [field("id", "Integer", jsonPath="$[*].id"), field("v", jsonPath="$[*].v", transform={"regex": "(x)"})]
    table = record_set("birds", *own, key={"@id": "birds/id"}, description="500 rows.")
    release(tmp_path, {"b.json": [{"id": 1, "v": "x"}, {"id": 1, "v": "y"}]}, [file("b.json")], table)
    assert {"duplicate-key", "stale-count", "transform-failed"} <= codes(check(tmp_path))


def test_a_quick_check_gives_mlcroissant_one_file_of_many(tmp_path):
    files = {f"d/{n}.json": {"id": n} for n in range(300)}
    release(tmp_path, files, [file_set("d/*.json")], record_set("r", field("id", "Integer", "s", jsonPath="$.id")))
    coverage = check(tmp_path, quick=True).coverage
    assert (coverage.record_sets_loaded, coverage.record_sets_compared, coverage.records_compared) == (1, 0, 1)
    assert len(load(tmp_path).records("r")) == 300


@pytest.mark.parametrize(
    ("stated", "is_wrong"), [("900 MB", True), ("1 B", False), ("0.02 kB", False), ("1 KB", False)]
)
def test_a_rounded_size(tmp_path, stated, is_wrong):
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv", contentSize=stated)], birds())
    assert ("wrong-size" in codes(check(tmp_path))) == is_wrong


def test_a_wrong_rai_prefix(tmp_path):
    bird_release(tmp_path, **{"rai:dataBiases": "None known."})
    edit_croissant(tmp_path, lambda document: document["@context"].update(rai="https://example.org/rai/"))
    assert "http://mlcommons.org/croissant/RAI/" in said(check(tmp_path), "unknown-rai-key")


def test_an_rai_name_from_the_official_texts_is_a_warning(tmp_path):
    report = check(bird_release(tmp_path, **{"rai:annotationPlatform": "A web form."}))
    assert report.ok
    assert "Write `rai:dataAnnotationPlatform`" in said(report, "unknown-rai-key")


@pytest.mark.parametrize(
    ("term", "effect"),
    [("@language", "crashes"), ("conformsTo", "Croissant 0.8"), ("recordSet", "sees no record set")],
)
def test_a_term_that_the_context_lacks(tmp_path, term, effect):
    edit_croissant(bird_release(tmp_path), lambda document: document["@context"].pop(term))
    report = check(tmp_path)
    assert codes(report) == {"bad-context"}
    assert f"lacks `{term}`" in said(report, "bad-context")
    assert effect in said(report, "bad-context")
    assert f'Add "{term}": "' in said(report, "bad-context")
    assert loaded(tmp_path, "birds") == BIRD_RECORDS


def test_mlcroissant_really_needs_each_term_that_we_ask_for(tmp_path):
    name = field("name", of="s", fileProperty="filename", transform={"regex": "(.)"})
    parts = field("at", None, None, subField=[field("id", "Integer")])
    kinds = record_set("kinds", field("name", of=None), data=[{"kinds/name": "wren"}])
    distribution = [file("b.csv"), file_set("d/*.json")]
    joined = record_set("birds", field("name", references="kinds/name"), field("kind", of="kinds/name"), parts)
    release(
        tmp_path,
        {"b.csv": BIRDS, "d/a.json": {"x": 1}},
        distribution,
        kinds,
        joined,
        record_set("r", name, field("x", "Integer", "s", jsonPath="$.x")),
    )

    def result(without):
        document = croissant(tmp_path)
        document["@context"].pop(without, None)
        store = LocalStore(tmp_path)
        files, members = {"f": store.entry("b.csv")}, {"d/a.json": store.entry("d/a.json")}
        try:
            return [
                list(mlcroissant_records(MlcroissantInput(document, name, files, members))) for name in ("birds", "r")
            ]
        except Exception:
            assert without
            return None

    sound = result("")
    assert [term for term in NEEDED_TERMS if result(term) == sound] == []


def test_a_misspelt_record_set_is_read_and_reported(tmp_path):
    edit_croissant(bird_release(tmp_path), lambda document: document.update(recordSets=document.pop("recordSet")))
    assert "Write `recordSet`" in said(check(tmp_path), "bad-context")
    assert loaded(tmp_path, "birds") == BIRD_RECORDS


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "# Birds\n\n## TODO\n\nInstall it. There are 500 birds.\n"},
        {"docs/logo.png": POINTER},
        {"train.py": "", ".env.example": "", "model.pt": POINTER, "a:b.txt": "", "run.part": ""},
    ],
)
def test_files_that_are_no_part_of_the_dataset_are_not_judged(tmp_path, files):
    assert check(bird_release(tmp_path, files), strict=True).findings == []


def test_a_checksum_list_covers_only_its_own_folder(tmp_path):
    bird_release(tmp_path / "data")
    digest = node(croissant(tmp_path / "data"), "f")["sha256"]
    write(tmp_path, {"data/SHA256SUMS": f"{digest}  birds.csv\n", "train.py": "", "LICENSE": ""})
    report = check(tmp_path)
    assert (report.findings, status(report, "checksum-list")) == ([], "passed")


def test_a_card_and_a_pointer_of_the_dataset_are_still_judged(tmp_path):
    bird_release(tmp_path, {"README.md": "---\nlicense: nonsense\n---\nTODO\n", "birds.csv": POINTER})
    assert {"card-vocabulary", "placeholder", "lfs-pointer"} <= codes(check(tmp_path))


@pytest.mark.parametrize("url", ["https://example.org/1?x=1&token={}", "https://me:{}@example.org/b.csv"])
def test_a_token_is_reported_and_never_repeated(tmp_path, cli, url):
    secret = "NOT-A-REAL-TOKEN-0123456789"
    distribution = [file("birds.csv", "g"), file(url.format(secret), encodingFormat="text/csv")]
    release(tmp_path / "r", {"birds.csv": BIRDS}, distribution, birds())
    printed = (
        cli("check", tmp_path / "r", "--json").text + cli("review", tmp_path / "r", "-o", tmp_path / "r.html").text
    )
    assert "credential-in-url" in printed
    assert secret not in printed + (tmp_path / "r.html").read_text()


def test_the_verdict_states_its_coverage(tmp_path, cli):
    distribution = [file("birds.csv"), file_set("notes/*.txt"), file("https://example.org/far.csv", "g")]
    far = record_set("far", field("id", of="g"))
    release(tmp_path / "r", {"birds.csv": BIRDS, "notes/a.txt": "a"}, distribution, birds(), far)
    report = json.loads(cli("check", tmp_path / "r", "--json").out)
    assert list(report["coverage"].values()) == [2, 1, 1, 2, 1, 1, 1, False, 2, []]
    stated = "Record sets: 1 of 2 loaded, 1 compared in full; 2 records compared with mlcroissant"
    assert stated in report["summary"]
    assert "Files: 1 hashed, 1 only listed, 1 not at hand." in report["summary"]
    cli("review", tmp_path / "r", "-o", tmp_path / "r.html")
    assert stated in (tmp_path / "r.html").read_text().partition("<nav")[0]


def test_without_data_the_verdict_says_metadata_only(tmp_path, cli):
    (bird_release(tmp_path / "r") / "birds.csv").unlink()
    assert "birds 1.0.0: metadata only, no errors" in check(tmp_path / "r").summary
    cli("review", tmp_path / "r", "-o", tmp_path / "r.html")
    assert "Metadata only, no errors" in (tmp_path / "r.html").read_text().partition("<nav")[0]


def test_strict_fails_on_a_warning_and_on_a_gap(tmp_path, cli):
    assert cli("check", bird_release(tmp_path), "--strict").status == 0
    assert (cli("check", tmp_path, "--quick").status, cli("check", tmp_path, "--quick", "--strict").status) == (0, 1)
    assert "--strict fails on gaps in coverage" in check(tmp_path, quick=True, strict=True).summary
    bird_release(tmp_path, version="1")
    assert (check(tmp_path).ok, check(tmp_path, strict=True).ok) == (True, False)
    assert check(tmp_path, strict=True, ignore={"invalid-property": "It is ours to choose."}).ok


def test_a_release_of_ours_passes_strict(demo):
    assert check(demo, strict=True).ok


def test_what_the_neurips_checker_lets_pass_is_no_error(tmp_path):
    keys = "dataLimitations dataBiases personalSensitiveInformation dataUseCases dataSocialImpact hasSyntheticData"
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], creator=None, **{f"rai:{key}": "No." for key in keys.split()})
    report = check(tmp_path, profile="neurips")
    assert report.ok
    assert {"neurips-field", "neurips-url", "missing-property", "no-record-set", "rai-value"} <= codes(report)
    edit_croissant(tmp_path, lambda document: document.pop("rai:dataBiases"))
    assert codes(check(tmp_path, profile="neurips"), "error") == {"neurips-field"}


@pytest.mark.parametrize("start", ["[anonymised URL]", "<repository>", "${BASE}"])
def test_an_address_that_starts_with_a_stand_in(tmp_path, start):
    release(tmp_path, {"data/birds.csv": BIRDS}, [file(f"{start}/data/birds.csv")], birds())
    assert loaded(tmp_path, "birds") == BIRD_RECORDS
    assert start in said(check(tmp_path), "placeholder")


def test_a_container_that_is_a_folder(tmp_path):
    distribution = [file("data/", "folder"), file("birds.csv", **inside("folder"))]
    release(tmp_path, {"data/birds.csv": BIRDS, "old/birds.csv": BIRDS + "3,tit\n"}, distribution, birds())
    assert loaded(tmp_path, "birds") == BIRD_RECORDS


def test_a_folder_of_code_is_not_taken_for_the_data_by_its_name(tmp_path):
    files = {"src/datasets/birds.csv": BIRDS, "src/datasets/load.py": "print(1)\n"}
    release(tmp_path, files, [REPOSITORY, file_set("datasets/*.csv", **inside("repo"))], birds("s"))
    assert check(tmp_path).coverage.record_sets_compared == 0


def test_a_misspelt_term_in_a_source(tmp_path):
    name = field("name")
    name["source"]["transforms"] = [{"regex": "(.)"}]
    release(tmp_path, {"birds.csv": BIRDS}, [file("birds.csv")], record_set("birds", name))
    assert any("Write `transform`" in finding.fix for finding in check(tmp_path).findings)


def test_a_bound_on_records_bounds_the_files_that_mlcroissant_reads(tmp_path):
    files = {"a.csv": BIRDS, "b.csv": BIRDS, "c.csv": BIRDS + '3,"tit\n'}
    fields = field("name", of="s"), field("file", of="s", fileProperty="filename")
    release(tmp_path, files, [REPOSITORY, file_set("*.csv", **inside("repo"))], record_set("birds", *fields))
    assert "load-failed" in codes(check(tmp_path))
    assert "load-failed" not in codes(check(tmp_path, max_records=2))


def test_the_size_is_not_judged_while_a_table_is_away(tmp_path):
    files = {"birds.csv": BIRDS, "README.md": "---\nsize_categories: [10K<n<100K]\n---\n"}
    assert "size-category" in codes(check(bird_release(tmp_path, files)))
    release(tmp_path, files, [file("birds.csv"), file("https://example.org/all.csv", "all")], birds())
    assert status(check(tmp_path), "size-category") == "skipped"


def test_a_quick_strict_check_of_a_set_without_digests(tmp_path):
    release(tmp_path, {"d/a.csv": BIRDS}, [REPOSITORY, file_set("d/*.csv", **inside("repo"))], birds("s"))
    report = check(tmp_path, quick=True, strict=True)
    assert (report.ok, status(report, "digest-mismatch")) == (False, "skipped")
