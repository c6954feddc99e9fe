"""A table is read without loss, or what is evident is settled, or `build` stops with the lines that answer."""

import csv
import io
import json
import re
import statistics
from dataclasses import replace

import duckdb
import openpyxl
import pandas as pd
import pytest
import yaml
from helpers import codes, croissant, loaded, make, node, npy, said, write
from hypothesis import given, settings
from hypothesis import strategies as st

import forcebody_meta
from forcebody_meta.core.reading import ColumnReading, Reading
from forcebody_meta.data.tables.left_out import parts_left_out
from forcebody_meta.data.tables.reader import read_table

SUBJECTS = "subject,age,mass\nS1,20,60.5\nS2,30,70.5\nS3,43,82.0\n"


def table_of(content, name="t.csv", **keys):
    files = content if isinstance(content, dict) else {name: content}
    files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return read_table(lambda path: io.BytesIO(files[path]), list(files), Reading(**keys))


def rows_of(content, name="t.csv", **keys):
    """Having seen that nothing is asked, and that a release, which guesses nothing, gives the same."""
    table = table_of(content, name, **keys)
    assert [str(finding) for finding in table.findings if finding.severity == "error"] == []
    rows = table.gathered(table.names).to_pylist()
    recorded = json.loads(json.dumps(replace(Reading(**keys), **table.settled).to_json()))
    again = table_of(content, name, **vars(replace(Reading.from_json(recorded), guesses=False)))
    assert again.gathered(again.names).to_pylist() == rows
    return rows


def answers_in(findings):
    asked = [finding for finding in findings if finding.code == "table-question"]
    return [yaml.safe_load(line) for finding in asked for line in re.findall(r"`(\w+: [^`]+)`", finding.fix)]


def book(sheets):
    made, buffer = openpyxl.Workbook(), io.BytesIO()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    made.save(buffer)
    return buffer.getvalue()


def drafted(folder, files):
    write(folder, files)
    report = forcebody_meta.init(folder, license="mit", creators=["Example Lab"], description="Synthetic.")
    source = folder / "dataset.yaml"
    source.write_text(source.read_text().replace("  hub:\n", "  url: https://example.org/tiny\n"))
    return report, forcebody_meta.build(source)


@pytest.mark.parametrize(
    "content",
    [
        SUBJECTS + "Total,93,213\n",
        SUBJECTS + "\nTOTAL:,,213.0\n",
        SUBJECTS + "Mean,31,71.0\nSD,11.5,10.76\n",
        SUBJECTS + "Mean (SD),31.0 (11.5),71.0 ± 10.8\n",
        SUBJECTS + "Total,93,213\nSource: a made-up study,,\n",
        SUBJECTS + "Min,20,60.5\nMax,43,82\n",
        (SUBJECTS + "Summe,93,213.0\n").replace(",", ";").replace(".", ","),
        SUBJECTS.replace("mass\n", "mass\n,years,kg\n"),
        SUBJECTS.replace("mass\n", "mass\n-,[a],(kg)\n") + "Total,93,213\n",
        SUBJECTS.replace(
            "mass\n", "mass\nWho?,How old?,How heavy?\n" + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n"
        ),
    ],
)
def test_rows_that_are_evidently_no_records_are_left_out_with_a_note(content):
    assert rows_of(content) == rows_of(SUBJECTS)
    assert {finding.severity for finding in table_of(content).findings} == {"note"}


def test_a_row_of_units_gives_the_units(tmp_path):
    assert make(tmp_path, files={"t.csv": SUBJECTS.replace("mass\n", "mass\n,years,kg\n")}).ok
    assert node(croissant(tmp_path), "t/mass")["unitText"] == "kg" and len(loaded(tmp_path)) == 3


def test_files_whose_units_differ_make_no_table():
    files = {"a.csv": "t,f\ns,N\n1,700\n", "b.csv": "t,f\ns,kN\n1,0.7\n"}
    assert "in kN here, and in N in a.csv" in table_of(files).findings[-1].message


def test_one_files_total_costs_no_other_file_a_row():
    assert len(rows_of({"a.csv": SUBJECTS + "Total,93,213\n", "b.csv": SUBJECTS})) == 6


@pytest.mark.parametrize(
    "content",
    [
        SUBJECTS + "Max,43,82.0\n",
        "state,n\nND,1\nNE,2\nMN,3\nSD,1\n",
        "pooling,score\nmean,0.5\nmax,0.5\ncls,0.5\nmean,0.5\n",
        "figure,age\nmean,31\nsd,11\nmin,20\nmax,43\n",
        "subject,age,mass\nS1,NA,-\nS2,30,70.5\n",
        "file,label\na.png,cat\nb.png,dog\n",
        "q1,q2\nyes,no\nno,no\n",
        "country,2020\nFrance,67\nItaly,59\n",
        ",A,B,Answer\n0,A,x,A\n1,y,B,B\n",
        "How do you feel?,What is your name?\nfine,Ann\ntired,Bo\n",
    ],
)
def test_a_clean_file_keeps_its_header_and_all_its_rows(content):
    assert len(rows_of(content)) == content.count("\n") - 1


@pytest.mark.parametrize(
    "content",
    [
        "img1.png,cat\nimg2.png,dog\n",
        "u000\tgreet\tGood morning to you.\nu001\task\tWhere is the lab?\n",
        'LJ001-0001|Printing, in one sense|printing\nLJ001-0002|is modern, "too"|modern\n',
        "clips\\a.wav,3\nclips\\b.wav,4\n",
        "S01,23\nS02,25\n",
        "2024-01-01,rain\n2024-01-02,sun\n",
    ],
)
def test_a_first_row_that_is_like_the_others_is_kept(content):
    assert len(rows_of(content)) == 2


@pytest.mark.parametrize(
    "name, content, counts",
    [
        ("t.csv", SUBJECTS + "Total,1,2\n", [3, 4]),
        ("t.csv", SUBJECTS + ",93,213\n", [3, 4]),
        ("t.csv", "good,cat\nbad,dog\ngood,dog\n", [2, 3]),
        ("t.csv", SUBJECTS + "Subtotal,93,213\nS4,1,2\nS5,1,2\nSubtotal,2,4\n", [5, 7]),
        ("t.csv", SUBJECTS.replace("mass\n", "mass\nTotal,93,213\n"), [3, 4]),
        ("t.csv", "Ann,23\nBo,25\n", [1, 2]),
        ("t.csv", SUBJECTS.replace("mass\n", "mass\nWho,How old,How heavy\n"), [3, 3, 4]),
        ("t.tsv", 'n\ttext\n1\t"Well\n2\tso"\n', [2, 1]),
        ("t.json", '{"cats": [{"a": 1}, {"a": 2}], "dogs": [{"a": 3}]}', [2, 1, 1]),
        ("t.xlsx", book({"A": [["a", "b"], [1, 2]], "B 2": [["c", "d"], [1, 2], [3, 4]]}), [1, 2]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_each_answer_to_a_question_settles_it(name, content, counts):
    assert [len(rows_of(content, name, **keys)) for keys in answers_in(table_of(content, name).findings)] == counts


CELLS = {
    "subject": st.builds("S{}".format, st.integers(1, 99)),
    "file": st.sampled_from(["a.png", "b/c.png", "d_1.png"]),
    "age": st.integers(1, 90),
    "mass": st.integers(400, 999).map(lambda n: n / 10),
}


@settings(max_examples=120)
@given(st.data(), st.lists(st.sampled_from(["file", "age", "mass"]), min_size=1, unique=True), st.sampled_from(",;\t|"))
def test_a_table_is_read_as_it_was_meant_or_an_answer_makes_it_so(data, others, separator):
    names = ["subject", *others]
    rows = data.draw(st.lists(st.tuples(*(CELLS[name] for name in names)), min_size=2, max_size=6))
    has_header, has_units = data.draw(st.booleans()), data.draw(st.booleans()) and others != ["file"]
    footer = data.draw(st.sampled_from([{}, {"Total": sum}, {"Mean": statistics.mean, "SD": statistics.stdev}]))
    lines = [names] * has_header + [[{"age": "y", "mass": "kg"}.get(n, "") for n in names]] * (has_header and has_units)
    lines += rows
    for label, figure in footer.items() if others != ["file"] else ():
        columns = list(zip(*rows, strict=True))[1:]
        lines.append([label, *("" if isinstance(column[0], str) else round(figure(column), 2) for column in columns)])
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(lines)

    def readings(keys):
        answers = answers_in(table_of(text.getvalue(), **keys).findings)
        if not answers:
            return [[tuple(row.values()) for row in rows_of(text.getvalue(), **keys)]]
        assert len(lines) > len(rows) + 1 or not has_header, "a clean file was asked about"
        return [reading for answer in answers for reading in readings(keys | answer)]

    assert rows in readings({})


def test_init_leaves_a_question_open_and_build_stops_until_it_is_answered(tmp_path):
    draft, built = drafted(tmp_path, {"t.csv": "good,cat\nbad,dog\ngood,dog\n"})
    assert draft.ok and "table-question" in codes(draft, "warning") and codes(built, "error") == {"table-question"}
    assert not (tmp_path / "croissant.json").exists()
    source = tmp_path / "dataset.yaml"
    source.write_text(source.read_text().replace("path: t.csv", "path: t.csv\n    header_row: 1"))
    assert forcebody_meta.build(source).ok and loaded(tmp_path)[0] == {"good": "bad", "cat": "dog"}


@pytest.mark.parametrize(
    "content, values",
    [
        ('a,b\n1,x\n"1,3",x\n"1,10",x\n', ["1", "1,3", "1,10"]),
        ("a\tb\n1\tx\n1,3\tx\n", ["1", "1,3"]),
        ("a;b\n1.200;x\n980;x\n", ["1.200", "980"]),
        ("a;b\n1.200;2,5\n980;3\n", [1200, 980]),
        ('a,b\n"70,5",x\n"81,25",x\n', [70.5, 81.25]),
        ('a,b\n"1,200","1,3"\n980,1\n', ["1,200", "980"]),
    ],
)
def test_a_mark_that_may_not_be_decimal_leaves_text(content, values):
    assert [row["a"] for row in rows_of(content)] == values


def test_a_declared_number_whose_point_is_in_doubt_is_asked_about():
    content, columns = "a;b\n1.200;x\n980;x\n", {"a": ColumnReading("float")}
    answers = answers_in(table_of(content, columns=columns).findings)
    assert [rows_of(content, columns=columns, **keys)[0]["a"] for keys in answers] == [1.2, 1200]


def test_a_draft_of_cyrillic_text_does_not_build_without_its_encoding(tmp_path):
    assert "`encoding: cp1251`" in said(
        drafted(tmp_path, {"t.csv": "n,city\n1,Москва\n".encode("cp1251")})[1], "table-question"
    )


def test_a_year_of_two_digits_needs_its_century(tmp_path):
    files, body = (
        {"t.csv": "n,born\n1,23/04/55\n2,25/12/01\n"},
        "tables: {t: {path: t.csv, date_format: '%d/%m/%y'KEY}}",
    )
    assert "`first_year: 1930`" in said(make(tmp_path, body.replace("KEY", ""), files), "table-question")
    assert make(tmp_path, body.replace("KEY", ", columns: {born: {first_year: 1930}}"), files).ok
    assert [record["born"] for record in loaded(tmp_path)] == ["1955-04-23", "2001-12-25"]


@pytest.mark.parametrize("word", ["Zoë", "Hélène", "Größe", "°C", "m³", "12 €", "it’s", "São Paulo", "µV", "«oui»"])
def test_western_text_from_excel_needs_no_key(word):
    assert rows_of(f"n,word\n1,{word}\n".encode("cp1252")) == [{"n": 1, "word": word}]


@pytest.mark.parametrize(
    "word, encoding", [("Москва", "cp1251"), ("Łódź", "cp1250"), ("Αθήνα", "cp1253"), ("東京 大阪", "cp932")]
)
def test_other_code_pages_stop_and_name_their_key(word, encoding):
    content = ("n,word\n" + "1,plain\n" * 500 + f"2,{word}\n").encode(encoding)
    assert answers_in(table_of(content).findings) == [{"encoding": encoding}, {"encoding": "cp1252"}]
    with pytest.raises(forcebody_meta.CannotRun, match=f"`encoding: {encoding}`"):
        table_of(content, guesses=False)
    assert rows_of(content, encoding=encoding)[-1]["word"] == word


@pytest.mark.parametrize(
    "content",
    [
        '"who" "n"\n"1" "a \\"b\\"" 1.5\n"2" NA 2\n',
        '"who"\t"n"\n"x"\t"a \\"b\\""\t1.5\n"y"\tNA\t2\n',
        '"who" "n"\n"a \\"b\\"" 1.5\nNA 2\n',
        '"","who","n"\n"1","a ""b""",1.5\n"2",NA,2\n',
        '"";"who";"n"\n"1";"a ""b""";1,5\n"2";NA;2\n',
    ],
    ids=["write.table", "tabs", "no row names", "write.csv", "write.csv2"],
)
def test_what_r_writes(content):
    assert [(row["who"], row["n"]) for row in rows_of(content, "t.txt")] == [('a "b"', 1.5), (None, 2)]


@pytest.mark.parametrize("content", ["who n\n1 a 1.5\n2 b 2\n", '"S1" "a" 1.5\n"S2" "b" 2\n', "who n\na 1.5\nb 2\n"])
def test_what_r_writes_without_quotes_or_a_header(content):
    assert [tuple(row.values())[-2:] for row in rows_of(content, "t.txt")] == [("a", 1.5), ("b", 2)]


def test_backslash_quotes_are_read_as_duckdb_reads_them(tmp_path):
    content = '"id","note"\n"a","said \\"stop\\", twice"\n"b","a 5\\" step"\n'
    (tmp_path / "t.csv").write_text(content)
    theirs = duckdb.read_csv(str(tmp_path / "t.csv"), escapechar="\\", quotechar='"', header=True).fetchall()
    assert [tuple(row.values()) for row in rows_of(content)] == theirs
    assert rows_of(content + '"c","C:\\new"\n')[-1]["note"] == "C:\\new"


@pytest.mark.parametrize("index_name", [None, "take"])
def test_a_header_of_several_rows_as_pandas_writes_it(index_name):
    frame = pd.DataFrame([[1.5, 2.5, 3.5, 4.5]] * 3, columns=pd.MultiIndex.from_product([["nose", "tail"], ["x", "y"]]))
    rows = rows_of(frame.rename_axis(index_name).to_csv())
    assert list(rows[0]) == [index_name or "column_1", "nose_x", "nose_y", "tail_x", "tail_y"]
    assert [list(row.values()) for row in rows] == frame.reset_index().values.tolist()


@pytest.mark.parametrize(
    "header",
    [
        "scorer,net,net,net,net\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n",
        "frame,nose,,tail,\n,x,y,x,y\n,mm,mm,mm,mm\n",
    ],
)
def test_names_that_span_columns(header):
    assert rows_of(header + "0,1,2,3,4\n") == [{"frame": 0, "nose_x": 1, "nose_y": 2, "tail_x": 3, "tail_y": 4}]


def test_a_blank_line_in_a_single_column_is_a_missing_value():
    content = "rating\n4\n5\n\n3\n\n2\n"
    theirs = pd.read_csv(io.StringIO(content), skip_blank_lines=False, dtype="Int64")["rating"]
    assert [row["rating"] for row in rows_of(content + "\n\n")] == [None if pd.isna(v) else v for v in theirs]
    assert len(rows_of(content, blank_rows="skip")) == 4
    assert len(rows_of("rating\n\n4\n\n5\n\n3\n\n2\n")) == 4


FRAME = pd.DataFrame({"label": ["walk", "run", None], "seconds": [1.5, 2.0, 3.25], "n": [1, 2, 3]})


@pytest.mark.parametrize("orient", ["records", "index", "columns", "split", "table", "values"])
@pytest.mark.parametrize("index", [[0, 1, 2], ["clip_0", "clip_1", "clip_2"], ["ann", "bo", "cy"]])
def test_every_shape_that_pandas_writes(orient, index):
    frame = FRAME.set_axis(index)
    expected = frame.astype(object).where(frame.notna(), None).reset_index().values.tolist()
    if orient in ("records", "values"):
        expected = [row[1:] for row in expected]
    rows = rows_of(frame.to_json(orient=orient), "t.json")
    assert [list(row.values()) for row in rows] == expected
    assert orient == "values" or list(rows[0])[-3:] == list(FRAME)


@pytest.mark.parametrize("orient", ["records", "index", "split", "table"])
def test_every_shape_of_a_series(orient):
    assert [list(row.values())[-1] for row in rows_of(FRAME["n"].to_json(orient=orient), "t.json")] == [1, 2, 3]


def test_settings_are_one_record():
    assert (
        len(rows_of(json.dumps({"train": {"rate": 0.1, "by": "sgd"}, "test": {"rate": 0, "by": "x"}}), "t.json")) == 1
    )


def test_json_files_that_each_hold_a_trials_signals(tmp_path):
    signals = json.dumps({"time (s)": [0, 0.5, 1], "Fz[N]": [700, 710.5, 690]})
    assert drafted(tmp_path, {f"trials/t{n}.json": signals for n in range(3)})[1].ok
    assert loaded(tmp_path, "trials")[0]["Fz"].tolist() == [700, 710.5, 690]


def test_a_trials_table_that_is_in_doubt_stops_the_build_and_is_not_called_damaged(tmp_path):
    files, body = {"a.csv": "t,f\nwhen,push\n0,1\n1,2\n"}, "arrays: {a: {glob: '*.csv'KEY}}"
    assert codes(make(tmp_path, body.replace("KEY", ""), files), "error") == {"table-question"}
    assert make(tmp_path, body.replace("KEY", ", skip_rows: 1"), files).ok


def test_a_manifest_with_windows_paths_is_tied_to_its_files(tmp_path):
    files = {f"clips/a{n}.npy": npy([1, n]) for n in range(3)}
    assert drafted(tmp_path, files | {"t.csv": "".join(f".\\clips\\a{n}.npy|x\n" for n in range(3))})[1].ok
    assert [record["clips"].tolist() for record in loaded(tmp_path, fields=["clips"])] == [[1, 0], [1, 1], [1, 2]]
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_init_drafts_every_sheet_and_list_and_names_the_rest(tmp_path):
    trial = {"who": "a", "emg": [[1, 2, 3, 4]] * 9, "imu": {"data": [{"g": 1}, {"g": 2}]}}
    files = {
        "b.xlsx": book({"Notes": [["Read me"]], "people": [["a", "b"], [1, 2]], "visits": [["c", "d"], [3, 4]]}),
        "lists.json": json.dumps({"cats": [{"x": 1}, {"x": 2}], "dogs": [{"x": 3}]}),
        **{f"rec/t{n}.json": json.dumps(trial) for n in range(3)},
    }
    draft, built = drafted(tmp_path, files)
    assert "Files described: 4 of 5" in draft.summary and built.ok
    assert "b.xlsx: In no record: `Notes`." in said(built, "part-left-out")
    counts = {
        name: len(loaded(tmp_path, name)) for name in forcebody_meta.load(tmp_path).record_sets if name != "schema"
    }
    assert counts == {"people": 1, "visits": 1, "cats": 2, "dogs": 1, "rec": 3}
    assert loaded(tmp_path, "rec")[0]["emg"] == trial["emg"]


PARTS = st.sampled_from([[{"a": 1}, {"a": 2}], [{"b": 1}], [1, 2], "text"])
KEYS = st.sampled_from(["x", "y", "z"])


@given(st.dictionaries(KEYS, PARTS | st.dictionaries(KEYS, PARTS, min_size=1), min_size=1), st.data())
def test_each_part_of_a_json_file_is_in_a_record_or_named(document, data):
    parts = {}
    for key, value in document.items():
        parts |= {f"{key}.{inner}": part for inner, part in value.items()} if isinstance(value, dict) else {key: value}
    lists = [name for name, part in parts.items() if isinstance(part, list)]
    chosen = data.draw(st.lists(st.sampled_from([*lists, "."]), min_size=1, unique=True))
    named = parts_left_out(table_of(json.dumps(document), "t.json", records=key) for key in chosen).get("t.json", [])
    for name in parts:
        assert (name in chosen or "." in chosen) != (name in named or name.partition(".")[0] in named)


def test_an_object_whose_keys_are_data_stays_whole():
    arguments = [{"city": "Paris", "days": 3}, {"ticker": "X", "days": 0.5}, {"radius": 2, "city": None}]
    content = "".join(json.dumps({"args": args, "tool": {"name": "f", "args": args}}) + "\n" for args in arguments)
    rows = rows_of(content, "t.jsonl")
    assert [row["args"] for row in rows] == [row["tool"]["args"] for row in rows] == list(map(json.dumps, arguments))
    assert rows_of(content, "t.jsonl", columns={"args.city": ColumnReading()})[0]["args"]["city"] == "Paris"


@pytest.mark.parametrize("depth", [23, 45])
def test_deeply_nested_json_builds_and_loads(tmp_path, depth):
    value = 1
    for _ in range(depth):
        value = {"k": value}
    assert drafted(tmp_path, {"t.jsonl": (json.dumps({"a": value}) + "\n") * 2})[1].ok
    value, levels = loaded(tmp_path)[0]["a"], 0
    while value != 1:
        value, levels = (json.loads(value), levels) if isinstance(value, str) else (value["k"], levels + 1)
    assert levels == depth


def test_a_record_of_a_file_on_one_line_is_named_by_its_index(tmp_path):
    report = make(tmp_path, "tables: {t: {path: t.json, key: a}}", {"t.json": '[{"a": 1}, {"a": 2}, {"a": 2}]'})
    assert "index 2" in said(report, "duplicate-key") and "line" not in said(report, "duplicate-key")


def test_a_text_that_ends_in_a_line_break_is_no_question(tmp_path):
    content = 'text,intent\nWhere is my card?,lost\n"It is gone, I think.\n",stolen\nBlock it,lost\n'
    assert make(tmp_path, files={"t.csv": content}).ok
    assert [row["text"] for row in loaded(tmp_path)] == ["Where is my card?", "It is gone, I think.\n", "Block it"]


@pytest.mark.parametrize(("other", "is_asked"), [('"Yes, please",other', False), ("Yes,other", True)])
def test_a_cell_that_needs_its_quotes_settles_what_quotes_mean(tmp_path, other, is_asked):
    content = f'text,intent\n{other}\n"It is gone, I think.\nHelp",stolen\nBlock it,lost\n'
    assert ("table-question" in codes(make(tmp_path, files={"t.csv": content}))) == is_asked
