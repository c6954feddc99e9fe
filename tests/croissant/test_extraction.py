"""Our own reader of Croissant. Where stock mlcroissant can read a construct too, the two must agree."""

import gzip
import io
import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hand_made import (
    BIRD_RECORDS,
    BIRDS,
    birds,
    field,
    file,
    file_set,
    inside,
    png,
    record_set,
    release,
    tarred,
    zipped,
)
from helpers import codes, loaded, said, status
from hypothesis import given
from hypothesis import strategies as st

from forcebody_meta import CannotRun, ReleaseWarning, check, load
from forcebody_meta.core import limits
from forcebody_meta.croissant.extraction import frames
from forcebody_meta.formats.tabular import json_cursor
from forcebody_meta.loading import dataset


@pytest.fixture(autouse=True)
def by_our_reader_alone(monkeypatch):
    monkeypatch.setattr(dataset, "MlcroissantRecords", None)


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | np.ndarray) else value


def records(folder, name="r", **options):
    return plain(loaded(folder, name, **options))


def assert_both_agree(folder):
    report = check(folder, jobs=1)
    assert not codes(report, "error")
    assert status(report, "value-mismatch") == "passed"


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def from_json(folder, document, *fields, name="d.json"):
    return release(folder, {name: document}, [file(name)], record_set("r", *fields))


@pytest.mark.parametrize(
    ("document", "paths", "expected"),
    [
        ([{"a": "x", "b": "y"}, {"b": "z"}], ("$[*].a", "$[*].b"), [["x", "y"], [None, "z"]]),
        ({"k": {"l": [{"a": {"b": "x"}, "c d": "y"}]}}, ("$.k.l[*].a.b", "$.k.l[*]['c d']"), [["x", "y"]]),
        ({"v": "1", "l": [{"a": "x"}, {"a": "y"}]}, ("$.v", "$.l[*].a"), [["1", "x"], ["1", "y"]]),
        ([{"t": "T", "q": [{"a": "x"}, {"a": "y"}]}], ("$[*].t", "$[*].q[*].a"), [["T", "x"], ["T", "y"]]),
        ({"a": ["x", "y"], "b": ["u", "v"]}, ("$.a[*]", "$.b[*]"), [["x", "u"], ["y", "v"]]),
        ({"i": "x", "tags": ["u", "v"]}, ("$.i", "$.tags[*]"), [["x", ["u", "v"]]]),
        ({"p": {"a": "x", "größe": "y"}, "q": {"a": "z"}}, ("$.*.a", "$.*.größe"), [["x", "y"], ["z", None]]),
        ([{"a": "x", "n": 1}, {"a": "y", "n": 2}], ("$[?(@.n > 1)].a", "$[?(@.n > 1)].n"), [["y", "2"]]),
        ([{"a": ["x", "y", "z"]}], ("$[*].a[0]", "$[*].a[-1]"), [["x", "z"]]),
        ({"k": [{"a": "x", "b": "u"}, {"z": {"a": "y", "b": "v"}}]}, ("$..a", "$..b"), [["x", "u"], ["y", "v"]]),
        ([{"a": "x", "b": {"c": 1}}], ("$.a", "$.b"), [["x", '{"c": 1}']]),
    ],
)
def test_json_paths_keep_the_fields_of_a_record_together(tmp_path, document, paths, expected):
    from_json(tmp_path, document, field("one", jsonPath=paths[0]), field("two", jsonPath=paths[1]))
    assert [list(record.values()) for record in records(tmp_path)] == expected


@pytest.mark.parametrize("path", ["$.{}", "$[*].{}"])
def test_json_paths_into_json_lines(tmp_path, path):
    lines = "".join(json.dumps(record) + "\n" for record in BIRD_RECORDS)
    fields = field("id", "Integer", jsonPath=path.format("id")), field("name", jsonPath=path.format("name"))
    assert records(from_json(tmp_path, lines, *fields, name="d.jsonl")) == BIRD_RECORDS


@pytest.mark.parametrize(
    "document",
    [
        BIRD_RECORDS,
        {"v": 1, "birds": BIRD_RECORDS},
        {"sites": [{"birds": BIRD_RECORDS}]},
        dict(enumerate(BIRD_RECORDS)),
        {"id": [1, 2], "name": ["wren", "robin"]},
        {"id": {"0": 1, "1": 2}, "name": {"0": "wren", "1": "robin"}},
    ],
)
def test_a_column_of_json_is_a_key_of_its_records(tmp_path, document):
    assert records(from_json(tmp_path, document, field("id", "Integer"), field("name"))) == BIRD_RECORDS


ITEMS = st.recursive(
    st.sampled_from([1, None, ', {"a', "}]\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@given(st.lists(st.fixed_dictionaries({"a": ITEMS}), max_size=8), st.sampled_from([None, 1]), st.integers(20, 400))
def test_runs_of_items_are_those_that_come_one_by_one(items, indent, block):
    text = json.dumps({"k": items, "l": [{"a": 0}] * 3}, indent=indent).encode()

    def cursor():
        found = json_cursor.Cursor(text[at : at + block] for at in range(0, len(text), block))
        next(found.entries())
        return found

    quick, slow = cursor(), cursor()
    in_runs = [pair for _ in quick.items() for pair in zip(*quick.run(True)[::-1], strict=True)]
    assert in_runs == [(slow.peek() and slow.line, slow.value()) for _ in slow.items()]
    assert [value for _, value in in_runs] == items


def test_lists_that_do_not_pair_up_are_refused(tmp_path):
    from_json(tmp_path, {"a": [1, 2], "b": [1]}, field("a", jsonPath="$.a[*]"), field("b", jsonPath="$.b[*]"))
    assert "select 1 and 2 values" in said(check(tmp_path, jobs=1), "bad-source")


def test_a_type_holds_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_BATCH_ROWS", 2)
    monkeypatch.setattr(json_cursor, "_RUN_CHARACTERS", 1)
    monkeypatch.setattr(json_cursor, "_LONGEST_RUN", 1)
    rows = [{"d": "2024-01-02", "l": None, "u": 1}] * 3 + [{"d": "2024-01-02T03:04:05", "l": [1], "u": 1.5}]
    from_json(tmp_path, rows, field("d", "Date"), field("l", "Integer"), field("u", None))
    found = load(tmp_path).records("r")
    assert (found[0], plain(found[3])) == (
        {"d": "2024-01-02 00:00:00", "l": None, "u": 1.0},
        {"d": "2024-01-02 03:04:05", "l": [1], "u": 1.5},
    )


def test_every_file_property(tmp_path):
    files = {"t/a.txt": "one\r\n\r\ntwo, three", "t/b.txt": "four\n"}
    of_files = [field(name, of="s", fileProperty=name) for name in ("filename", "fullpath", "content")]
    of_lines = [field("lines", of="s", fileProperty="lines"), field("n", "Integer", "s", fileProperty="lineNumbers")]
    release(tmp_path, files, [file_set("t/*.txt")], record_set("r", *of_files), record_set("l", *of_lines, of_files[0]))
    assert records(tmp_path)[1] == {"filename": "b.txt", "fullpath": "t/b.txt", "content": "four\n"}
    assert [tuple(record.values()) for record in records(tmp_path, "l")] == [
        ("one", 0, "a.txt"),
        ("", 1, "a.txt"),
        ("two, three", 2, "a.txt"),
        ("four", 0, "b.txt"),
    ]


def test_transforms_agree_with_mlcroissant(tmp_path):
    fields = [
        field("n", "Integer", column="code", transform={"regex": r"[a-z]+-(\d+)"}),
        field("tags", transform={"separator": "|"}, isArray=True, arrayShape="-1"),
    ]
    release(tmp_path, {"t.csv": "code,tags\nab-12,x|y\ncd-3,z\n"}, [file("t.csv")], record_set("r", *fields))
    assert records(tmp_path) == [{"n": 12, "tags": ["x", "y"]}, {"n": 3, "tags": ["z"]}]
    assert_both_agree(tmp_path)


def test_a_constant(tmp_path):
    own = record_set("r", field("id", "Integer"), field("scale", of=None, value="1-5"))
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], own)
    assert records(tmp_path) == [{"id": 1, "scale": "1-5"}, {"id": 2, "scale": "1-5"}]
    assert "`scale` is '1-5', and mlcroissant gives None" in said(check(tmp_path, jobs=1), "value-mismatch")


@pytest.mark.parametrize(
    ("kind", "format", "cell", "expected"),
    [
        ("Date", "dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("DateTime", "yyyy-MM-dd'T'HH.mm", "2024-02-01T03.04", "2024-02-01 03:04:00"),
        ("Date", "%d.%m.%Y", "01.02.2024", "2024-02-01"),
        ("Time", "h:mm a", "3:04 PM", "15:04:00"),
        ("Float", "#,##0.00", '"-1,234.50"', -1234.5),
        ("Float", "0.##E0", "1.5E3", 1500.0),
        ("Float", "0%", "25%", 0.25),
        ("Integer", "¤#,##0", '"$1,200"', 1200),
    ],
)
def test_formats(tmp_path, kind, format, cell, expected):
    release(tmp_path, {"t.csv": f"k,v\n1,{cell}\n"}, [file("t.csv")], record_set("r", field("v", kind, format=format)))
    assert records(tmp_path) == [{"v": expected}]


def test_where_mlcroissant_departs_from_the_spec_the_difference_is_reported(tmp_path):
    day = field("day", "Date", format="dd/MM/yyyy")
    release(tmp_path, {"t.csv": "k,day\n1,01/02/2024\n"}, [file("t.csv")], record_set("r", day))
    assert "is 2024-02-01 00:00:00, and mlcroissant gives 2024-01-02" in said(check(tmp_path, jobs=1), "value-mismatch")


def test_a_regular_expression_that_does_not_match_gives_no_value_and_a_warning(tmp_path):
    from_json(tmp_path, [{"v": "a1"}, {"v": "b"}], field("v", jsonPath="$[*].v", transform={"regex": r"a(\d)"}))
    with pytest.warns(ReleaseWarning, match="does not match 'b'"):
        assert records(tmp_path) == [{"v": "1"}, {"v": None}]


def test_a_slow_regular_expression_is_stopped_in_both_readers(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    slow = field("v", transform={"regex": "((a|aa)+)$"})
    release(tmp_path, {"t.csv": f"k,v\n1,{'a' * 80}b\n"}, [file("t.csv")], record_set("r", slow))
    with pytest.raises(CannotRun, match="stopped after 0.05 s"):
        records(tmp_path)
    report = check(tmp_path, jobs=1)
    assert "stopped after" in said(report, "limit-exceeded")
    assert "stopped after" in next(outcome.reason for outcome in report.checks if outcome.code == "load-failed")


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({"jsonPath": "$[*"}, "no JSONPath"),
        ({"jsonPath": "$[?(@.v =~ '(a+)+$')].v"}, "extension of JSONPath"),
        ({"transform": {"regex": "(a"}}, "is malformed"),
        ({"transform": {"regex": "((a{999}){999}){999}"}}, "repeats a part"),
    ],
)
def test_a_source_that_cannot_be_followed_says_why(tmp_path, more, reason):
    with pytest.raises(CannotRun, match=reason):
        records(from_json(tmp_path, [{"v": "a"}], field("v", **more)))


def test_a_misfit_stops_only_its_own_field(tmp_path):
    from_json(tmp_path, '[{"n": 1, "t": "x"},\n{"n": "many", "t": "y"}]', field("n", "Integer"), field("t"))
    with pytest.raises(CannotRun, match="d.json:2: `n` is 'many', which is no integer"):
        records(tmp_path)
    assert records(tmp_path, fields=["t"]) == [{"t": "x"}, {"t": "y"}]


def with_sites(folder, sites):
    own = [field("name"), field("site", "Integer", references="sites/id"), field("town", of="sites/town")]
    parent = record_set("sites", field("id", "Integer", "g"), field("town", of="g"))
    files = {"b.csv": "name,site\nwren,2\nrobin,9\nowl,1\n", "s.csv": sites}
    return release(folder, files, [file("b.csv"), file("s.csv", "g")], parent, record_set("r", *own))


def test_a_join_keeps_every_row_and_its_order(tmp_path):
    with_sites(tmp_path, "id,town\n1,Ely\n2,Ayr\n")
    assert [record["town"] for record in records(tmp_path)] == ["Ayr", None, "Ely"]
    report = check(tmp_path, jobs=1)
    assert "b.csv:3: 1 of 3 rows (33.3%) has a `site` that is not in s.csv" in said(report, "broken-reference")
    assert status(report, "value-mismatch") == "passed"


def test_a_join_repeats_a_row_with_several_partners(tmp_path):
    found = load(with_sites(tmp_path, "id,town\n2,Ayr\n1,Ely\n2,Rye\n")).records("r")
    assert [(r["name"], r["town"]) for r in found] == [
        ("wren", "Ayr"),
        ("wren", "Rye"),
        ("robin", None),
        ("owl", "Ely"),
    ]
    assert (len(found), found[3]["name"]) == (4, "owl")


def test_two_files_without_a_reference_are_not_guessed_at(tmp_path):
    files, own = {"a.csv": BIRDS, "b.csv": BIRDS}, record_set("r", field("id"), field("name", of="g"))
    with pytest.raises(CannotRun, match="no `references` says"):
        records(release(tmp_path, files, [file("a.csv"), file("b.csv", "g")], own))


def test_fields_without_any_source_are_read_from_the_only_table(tmp_path):
    own = record_set("r", field("id", "Integer", of=None), field("name", of=None))
    release(tmp_path, {"a.csv": BIRDS, "notes.txt": "x"}, [file("a.csv"), file("notes.txt", "g")], own)
    assert records(tmp_path) == BIRD_RECORDS


def test_sub_fields_of_parquet_as_the_hub_describes_them(tmp_path):
    def part(name, kind, column):
        return field(name, kind, column=column, transform={"jsonPath": name})

    turns = [[{"role": "user", "n": 1}, {"role": "bot", "n": 2}], [{"role": "user", "n": 3}]]
    data = parquet(turns=turns, at=[{"x": 1.5}, {"x": 2.5}], image=[{"bytes": png(9)}] * 2)
    fields = [
        field(
            "turns", None, None, isArray=True, subField=[part("role", "Text", "turns"), part("n", "Integer", "turns")]
        ),
        field("at", None, None, subField=[part("x", "Float", "at")]),
        field("image", "ImageObject", transform={"jsonPath": "bytes"}),
    ]
    first = loaded(release(tmp_path, {"d.parquet": data}, [file("d.parquet")], record_set("r", *fields)), "r")[0]
    assert (first["turns"], first["at"], first["image"][0, 0].tolist()) == (turns[0], {"x": 1.5}, [9, 0, 0])
    assert_both_agree(tmp_path)


def test_nested_records_of_croissant_1_0(tmp_path):
    link = {"source": {"field": {"@id": "birds/id"}}, "references": {"field": {"@id": "sites/id"}}}
    seen = field("seen", "cr:RecordSet", None, parentField=link, subField=[field("name", None, "birds/name")])
    sites = record_set("sites", field("id", "Integer", None), data=[{"sites/id": 1}, {"sites/id": 3}])
    own = record_set("r", field("id", None, "sites/id"), seen)
    release(tmp_path, {"b.csv": BIRDS + "1,owl\n"}, [file("b.csv")], birds(), sites, own)
    assert records(tmp_path) == [{"id": 1, "seen": [{"name": "wren"}, {"name": "owl"}]}, {"id": 3, "seen": []}]


def with_images(folder):
    splits = record_set("splits", field("name", of=None), dataType="cr:Split", key={"@id": "splits/name"})
    splits["data"] = [{"splits/name": "train"}, {"splits/name": "test"}]
    fields = [
        field("part", of="s", fileProperty="fullpath", transform={"regex": "(.*)/"}, references="splits/name"),
        field("image", "ImageObject", "s", fileProperty="content"),
    ]
    files = {"a.zip": zipped({"train/1.png": png(1), "test/2.png": png(2)}), "b.tar": tarred({"train/3.png": png(3)})}
    distribution = [file("a.zip", "a"), file("b.tar", "b"), file_set("*.png", **inside("a", "b"))]
    return release(folder, files, distribution, splits, record_set("r", *fields))


def test_images_in_archives_have_a_length_an_index_splits_and_adapters(tmp_path):
    found = load(with_images(tmp_path))
    train = found.records("r", split="train")
    assert (found.splits("r"), len(train), train[1]["image"][0, 0, 0]) == (["test", "train"], 2, 3)
    assert found.records("r", where={"part": "test"}).to_pandas()["image"][0].shape == (2, 3, 3)
    assert train.to_datasets()[0]["image"][0][0] == [1, 0, 0]
    assert pickle.loads(pickle.dumps(train))[0]["image"][0, 0, 0] == 1
    assert_both_agree(tmp_path)


def test_an_index_opens_only_its_own_file(tmp_path):
    files = {f"t/{n}.txt": str(n) for n in range(10, 50)}
    release(tmp_path, files, [file_set("t/*")], record_set("r", field("text", of="s", fileProperty="content")))
    found = load(tmp_path).records("r")
    (tmp_path / "t/49.txt").unlink()
    assert (len(found), found[2]["text"]) == (40, "12")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped({"b.csv": BIRDS})),
        ("a.zip", zipped({"wrapper/b.csv": BIRDS})),
        ("a.tar.gz", tarred({"b.csv": BIRDS}, "w:gz")),
        ("b.csv.gz", gzip.compress(BIRDS.encode())),
    ],
    ids=["zip", "wrapped", "tar.gz", "gz"],
)
def test_a_table_in_an_archive(tmp_path, name, content):
    release(tmp_path, {name: content}, [file(name, "a"), file("b.csv", **inside("a"))], birds())
    assert records(tmp_path, "birds") == BIRD_RECORDS


def test_a_file_set_in_archives_that_are_a_file_set(tmp_path):
    files = {f"shards/{n}.tar": tarred({f"{n}.txt": f"text {n}"}) for n in (1, 2)}
    distribution = [file_set("shards/*.tar", "shards"), file_set("*.txt", **inside("shards"))]
    release(tmp_path, files, distribution, record_set("r", field("text", of="s", fileProperty="content")))
    assert records(tmp_path) == [{"text": "text 1"}, {"text": "text 2"}]


def test_a_file_set_that_a_manifest_lists(tmp_path):
    manifest = {"containedIn": {"fileObject": {"@id": "f"}, "transform": {"readLines": True}}}
    files = {"list.txt": "b.txt\n", "a.txt": "A", "b.txt": "B"}
    own = record_set("r", field("text", of="s", fileProperty="content"))
    assert records(release(tmp_path, files, [file("list.txt"), file_set("*", **manifest)], own)) == [{"text": "B"}]


def test_excludes(tmp_path):
    files = {"d/a.csv": BIRDS, "d/old/b.csv": "id,name\n9,dodo\n"}
    release(tmp_path, files, [file_set("d/*.csv", excludes="d/old/*")], birds("s"))
    assert records(tmp_path, "birds") == BIRD_RECORDS
    assert "ignores `excludes`" in said(check(tmp_path, jobs=1), "mlcroissant-trap")


def test_yaml_and_a_tsv_with_bare_quotes(tmp_path):
    files = {"b.yaml": "- {id: 1, name: wren}\n- {id: 2, name: robin}\n", "t.tsv": 'id\tname\n1\t"Jenny" wren\n'}
    distribution = [file("b.yaml", encodingFormat="application/x-yaml"), file("t.tsv", "g")]
    release(tmp_path, files, distribution, birds(), record_set("r", field("name", of="g")))
    assert (records(tmp_path, "birds"), records(tmp_path)) == (BIRD_RECORDS, [{"name": '"Jenny" wren'}])


@pytest.mark.parametrize(
    ("name", "content", "own", "expected"),
    [
        ("t.parquet", parquet(v=[1]), field("v", "Text"), "1"),
        ("t.parquet", parquet(v=["1"]), field("v", "Integer"), 1),
        ("t.csv", "k,v\n1,2020-03\n", field("v", "Date"), "2020-03-01"),
        ("t.csv", ",k\n7,1\n", field("v", "Integer", column="Unnamed: 0"), 7),
        ("t.jsonl", '{"v": "03/25/2020"}', field("v", "Date"), "2020-03-25"),
    ],
    ids=["text", "integer", "month", "unnamed", "date"],
)
def test_what_mlcroissant_reads_rightly_is_no_finding(tmp_path, name, content, own, expected):
    release(tmp_path, {name: content}, [file(name)], record_set("r", own))
    assert records(tmp_path) == [{"v": expected}]
    assert_both_agree(tmp_path)


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_a_list_that_is_spelt_in_a_cell(tmp_path, cell):
    release(tmp_path, {"t.csv": f"k,v\n1,{cell}\n"}, [file("t.csv")], record_set("r", field("v", isArray=True)))
    assert records(tmp_path) == [{"v": ["a", "b"]}]


def test_a_fault_in_one_column_of_a_table_lets_the_others_load(tmp_path):
    own = record_set("r", field("id", "Integer"), field("name", "Integer"), field("absent"))
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], own)
    with pytest.raises(CannotRun, match="b.csv:2: `name` is 'wren', which is no integer"):
        records(tmp_path, fields=["name"])
    with pytest.warns(ReleaseWarning, match="no column `absent`"):
        assert records(tmp_path, fields=["id", "absent"])[0] == {"id": 1, "absent": None}


def test_each_tsv_of_a_set_has_its_own_quoting(tmp_path):
    files = {"a.tsv": 'id\tname\n1\t"Jenny" wren\n', "b.tsv": 'id\tname\n2\t"a ""red"" robin"\n'}
    release(tmp_path, files, [file_set("*.tsv")], birds("s"))
    assert [record["name"] for record in records(tmp_path, "birds")] == ['"Jenny" wren', 'a "red" robin']


def test_the_comparison_notices_a_value_that_mlcroissant_alters(tmp_path):
    files = {f"d/{n}.jsonl": f'{{"code": "00{n}"}}\n' for n in (1, 2)}
    release(tmp_path, files, [file_set("d/*.jsonl")], record_set("r", field("code", of="s")))
    assert "d/1.jsonl:1: `code` is '001', and mlcroissant gives '1'" in said(check(tmp_path, jobs=1), "value-mismatch")


EXAMPLES = ["coco2014-mini", "json-join", "pass-mini", "simple-join", "simple-parquet", "simple-split", "titanic"]


def as_printed(value):
    """As mlcroissant's own tests write their expected records."""
    if isinstance(value, dict):
        return {key.rpartition("/")[2]: as_printed(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim == 3:
        size = f"{value.shape[1]}x{value.shape[0]}"
        return f"<PIL.JpegImagePlugin.JpegImageFile image mode=RGB size={size} at <MEMORY_ADDRESS>>"
    return "None" if value is None else str(value.tolist()) if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_of_mlcommons(shared, name):
    folder = shared / "real/croissant-examples" / name
    for output in (folder / "output").iterdir():
        expected = [as_printed(json.loads(line)) for line in output.read_text().splitlines()]
        split = "train" if name == "simple-split" else None  # as its output was made
        if output.stem == "bounding_boxes":  # `area` is declared an integer, and mlcroissant cuts its fractions off
            with pytest.raises(CannotRun, match="`area` is 54652.9556, which is no integer.*sc:Float.*`fields`"):
                load(folder).records(output.stem)
            expected = [{key: value for key, value in record.items() if key != "area"} for record in expected]
        found = list(map(as_printed, load(folder).records(output.stem, split, fields=list(expected[0]))))
        assert sorted(found, key=str) == sorted(expected, key=str)  # mlcroissant orders archives by a hash
    report = check(folder, jobs=1)
    errors = {"json-join": {"broken-reference"}, "coco2014-mini": {"wrong-type"}}
    assert codes(report, "error") == errors.get(name, set())
    assert status(report, "value-mismatch") == "passed"
