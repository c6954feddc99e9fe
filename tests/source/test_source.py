import jsonschema
import pytest
import yaml
from helpers import HEAD, ROOT, TABLE, codes, croissant, make, said
from hypothesis import given
from hypothesis import strategies as st

from forcebody_meta import CannotRun
from forcebody_meta.core.resources import bundled_json
from forcebody_meta.core.vocabulary import RAI, RAI_ONE
from forcebody_meta.core.yaml_nodes import parse, untyped
from forcebody_meta.source import specs
from forcebody_meta.source.decoding import decode_source
from forcebody_meta.source.writer import commented


def test_scalars_stay_as_typed(tmp_path):
    assert make(tmp_path, "  languages: no\n  keywords: [1.10, on, 007]\n" + TABLE).ok
    document = croissant(tmp_path)
    assert (document["inLanguage"], document["datePublished"]) == ("no", "2026-05-06")
    assert document["keywords"] == ["1.10", "on", "007"]
    assert yaml.safe_load((tmp_path / "README.md").read_text().split("---")[1])["language"] == ["no"]


@pytest.mark.parametrize(
    "typed, read", [("13/05/2026", "2026-05-13"), ("6 May 2026", "2026-05-06"), ("06/05/2026", None)]
)
def test_a_date_with_one_reading_is_taken(tmp_path, typed, read):
    report = make(tmp_path, head=HEAD.replace("2026-05-06", typed))
    assert croissant(tmp_path)["datePublished"] == read if read else "YYYY-MM-DD" in said(report, "invalid-value")


def test_a_short_version_is_refused_and_never_rounded(tmp_path):
    assert "'1.10' in `dataset.version` is not of the form x.y.z" in said(
        make(tmp_path, head=HEAD.replace("1.0.0", "1.10")), "invalid-value"
    )


def test_all_mistakes_come_in_one_run_with_their_lines(tmp_path):
    body = """\
tables:
  t: {path: t.csv, kye: a, columns: {bb: Misspelt.}}
rai:
  data_bias: None.
  dataUseCases: One.
  dataUseCases: Two.
  dataLimitations: >-
    Two lines, and then
    {{ mean(t.c):.1f }} here.
"""
    report = make(tmp_path, body, head=HEAD.replace("2026-05-06", "2026-02-30"))
    errors = {(f.code, f.line) for f in report.findings if f.severity == "error"}
    assert errors == {
        ("invalid-value", 6),
        ("unknown-key", 12),
        ("missing-column", 12),
        ("unknown-key", 14),
        ("duplicate-source-key", 16),
        ("figure-error", 19),
    }
    assert "`key`" in said(report, "unknown-key") and "`dataBiases`" in said(report, "unknown-key")
    assert not (tmp_path / "croissant.json").exists()


def test_every_rai_key_reaches_the_output(tmp_path):
    values = {key: f"About {key}." if key in RAI_ONE else [f"{key} 1", f"{key} 2"] for key in RAI}
    values |= {"hasSyntheticData": False, "dataCollectionTimeframe": ["2020-01-01", "2021-01-01"]}
    assert set(values) == set(bundled_json("metadata/source.schema.json")["properties"]["rai"]["properties"])
    assert len(values) == 21 and make(tmp_path, TABLE + yaml.dump({"rai": values})).ok
    assert {key: croissant(tmp_path)[f"rai:{key}"] for key in RAI} == values


@pytest.mark.parametrize("words", ["TODO", "[More Information Needed]"])
def test_a_placeholder_names_its_key(tmp_path, words):
    assert "dataset.yaml:12: `rai.dataBiases`" in said(
        make(tmp_path, f"{TABLE}rai: {{dataBiases: '{words}'}}\n"), "placeholder"
    )


@pytest.mark.parametrize("licence", ["", "  license:\n", "  license: []\n"])
def test_there_is_no_default_licence(tmp_path, licence):
    assert "dataset.license" in said(make(tmp_path, head=HEAD.replace("  license: mit\n", licence)), "missing-key")


@pytest.mark.parametrize(
    "typed",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("  ", "\t"),
        lambda text: "---\n" + text.replace("\n", " # note\n"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_the_source_as_people_type_it(tmp_path, typed):
    text = (
        HEAD.replace("A synthetic dataset.", '{{ count(t.where(b in ["x", "y"])) }} rows, {{ mean(t.a): .1f }}') + TABLE
    )
    assert make(tmp_path, files={"t.csv": "a,b\n1,x\n2,y\n", "dataset.yaml": typed(text)}).ok
    assert croissant(tmp_path)["description"] == "2 rows, 1.5"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "empty"),
        (HEAD + "\thub: a/b\n", "tabs"),
        (HEAD + "  title: Gait: a study\n", "quotes"),
        (HEAD + "  title: *star\n", "quotes"),
        (HEAD + "---\nformat: 1\n", "more than one"),
    ],
)
def test_unreadable_yaml_names_the_cause(tmp_path, text, cause):
    with pytest.raises(CannotRun, match=cause) as caught:
        make(tmp_path, "", head=text)
    assert caught.value.finding.code == "source-syntax"


def test_yaml_tags_run_nothing(tmp_path):
    report = make(tmp_path, f"  title: !!python/object/apply:os.mkdir [{tmp_path}/ran]\n{TABLE}")
    assert codes(report, "error") == {"invalid-value"} and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text", ["- a\n", "words\n", "format: 2\ndataset: 3\ntables: [a]\ncard: {sections: [{}]}\n"])
def test_the_wrong_kind_of_document_is_a_finding(tmp_path, text):
    assert "invalid-value" in codes(make(tmp_path, "", head=text))


@pytest.mark.parametrize("name", ["source", "collection"])
def test_the_schemas_are_valid(name):
    assert jsonschema.Draft202012Validator.check_schema(bundled_json(f"metadata/{name}.schema.json")) is None


@pytest.mark.parametrize("name", ["demo", "forcebody", "groundlink"])
def test_the_shipped_sources_are_valid_and_hold_no_address(name):
    from forcebody_meta.checks.privacy.traces import identity_search
    from forcebody_meta.source.loader import load_source

    path = ROOT / f"metadata/{name}.yaml"
    assert load_source(path).findings == ()
    assert identity_search([]).pattern.search(path.read_text(encoding="utf-8")) is None


@given(st.text(st.characters(exclude_categories=["Cs", "Cn"])) | st.text("ab \n{}\\:#'\t"), st.integers(1, 30))
def test_any_text_survives_being_written_and_read(text, times):
    document = {"card": {"body": text * times}, "last": "x"}
    assert untyped(parse(commented(document, "Heading", {}).encode(), "file")[0]) == document


def test_short_forms_decode_like_long_ones():
    short = {"dataset": {"creators": ["A"], "keywords": "k"}, "tables": {"t": {"key": "id", "columns": {"id": "Text"}}}}
    long = {
        "dataset": {"creators": [{"name": "A"}], "keywords": ["k"]},
        "tables": {"t": {"key": ["id"], "columns": {"id": {"description": "Text"}}}},
    }
    assert decode_source(short | {"arrays": {"a": "*.npz"}}) == decode_source(
        long | {"arrays": {"a": {"glob": ["*.npz"]}}}
    )
    assert decode_source(short).tables["t"].key == ("id",)
    assert decode_source({"dataset": {"license": "mit"}}).dataset.license == ("mit",)
    assert decode_source({"exclude": "*.log"}).exclude == (specs.ExclusionSpec(pattern="*.log"),)


@pytest.mark.parametrize(
    "name, spec",
    [
        ("table", specs.TableSpec),
        ("column", specs.ColumnSpec),
        ("arrays", specs.SetSpec),
        ("files", specs.SetSpec),
        ("field", specs.FieldSpec),
        ("dataset", specs.DatasetSpec),
        ("hosting", specs.HostingSpec),
        ("card", specs.CardSpec),
        ("outputs", specs.OutputsSpec),
    ],
)
def test_every_key_of_the_schema_has_a_field(name, spec):
    """The decoder passes over a key without one."""
    schema = bundled_json("metadata/source.schema.json")
    keys = (schema["properties"] | schema["$defs"])[name]["properties"]
    known = set(spec.__struct_fields__)
    assert set(keys) <= known | (specs.READING_KEYS if "reading" in known else set())
