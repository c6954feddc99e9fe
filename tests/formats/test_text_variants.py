"""Lines of text and CoNLL, against `datasets` and the conllu package. All files are synthetic."""

import gzip
import io
import random

import conllu
import pytest
from helpers import codes, loaded, make, stock
from layout_helpers import draft, in_datasets

import forcebody_meta
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table


def rows(path, content, **reading):
    content = content.encode() if isinstance(content, str) else content
    table = read_table(lambda _: io.BytesIO(content), [path], Reading(**reading))
    return [row for batch in table.batches() for row in batch.to_pylist()]


LINES = ["007", "", ' a "quoted, line\t', "NA", "1.50", "form\x0cfeed and \u2028 stay", "é 日本語"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.txt", "\n".join(LINES).encode()),
        ("a.txt", "\n".join([*LINES, ""]).encode()),
        ("a.txt", "\r\n".join([*LINES, ""]).encode()),
        ("a.txt", "\r".join([*LINES, ""]).encode()),
        ("a.txt", "\n".join(LINES).encode("utf-8-sig")),
        ("a.txt", "\r\n".join(LINES).encode("utf-16")),
        ("a.txt.gz", gzip.compress("\n".join(LINES).encode())),
    ],
    ids=["unended", "lf", "crlf", "cr", "bom", "utf-16", "gzip"],
)
def test_a_line_is_a_record_however_it_was_saved(name, content):
    assert rows(name, content, format="lines") == [{"text": line} for line in LINES]


def test_lines_that_straddle_blocks_are_those_that_python_reads():
    generator = random.Random(1)
    text = "".join(generator.choices(["é" * 90, "a" * 70, "\r\n", "\n", "\r"], k=120_000))
    expected = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    assert [row["text"] for row in rows("a.txt", text, format="lines")] == expected


@pytest.mark.needs_datasets
def test_splits_of_lines_load_as_datasets_loaded_them(tmp_path):
    files = {f"wiki.{s}.txt": f"The {s} text starts here.\n\nIt has 2 lines, and a gap.\n" for s in ("train", "valid")}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = in_datasets(tmp_path)
    (table,) = draft(tmp_path, files)["tables"].values()
    after = in_datasets(tmp_path)
    assert table["format"] == "lines"
    assert {split: [{"text": row["text"]} for row in own] for split, own in after.items()} == before


def treebank(seed):
    """With comments, multiword tokens, empty nodes, and forms that have spaces or start with `#`."""
    generator, text = random.Random(seed), "# newdoc id = d1\n"
    for number in range(generator.randint(2, 6)):
        forms = generator.choices(["cat", "#", "10 000", "_", "NA", "é", '"', "=", "007"], k=generator.randint(2, 7))
        text += f"# sent_id = {number:03}\n# text = {' '.join(forms)}\n"
        ids = ["1-2", *map(str, range(1, len(forms) + 1)), f"{len(forms)}.1"]
        for id, form in zip(ids, ["du", *forms, "is"], strict=True):
            head = "0" if id.isdigit() else "_"
            text += f"{id}\t{form}\t{form}\tNOUN\t_\tCase=Nom|Number=Sing\t{head}\troot\t_\tSpaceAfter=No\n"
        text += "\n"
    return text


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_conllu_agrees_with_the_conllu_package(seed, ending):
    fields = conllu.parser.DEFAULT_FIELDS
    theirs = conllu.parse(treebank(seed), field_parsers=dict.fromkeys(fields, lambda cells, at: cells[at]))
    ours = rows("a.conllu", treebank(seed).replace("\n", ending))
    names = ["ids", "tokens", "lemmas", *fields[3:]]
    assert [[row[name] for name in names] for row in ours] == [[[t[f] for t in s] for f in fields] for s in theirs]
    assert [(r["sent_id"], r["text"]) for r in ours] == [(s.metadata["sent_id"], s.metadata["text"]) for s in theirs]
    assert ours[0]["comments"] == ["newdoc id = d1"]


def test_conllu_plus_names_its_own_columns():
    text = "# global.columns = ID FORM PARSEME:MWE\n1\tgive\t1:VPC\n2\tup\t1\n\n"
    (theirs,), (ours,) = conllu.parse(text), rows("a.conllup", text)
    assert (ours["tokens"], ours["parseme_mwe"]) == ([t["form"] for t in theirs], [t["parseme:mwe"] for t in theirs])


@pytest.mark.parametrize(
    "text, first",
    [
        ("#tag\tO\nOslo\tB-LOC\n\t\nok\tO", {"tokens": ["#tag", "Oslo"], "tags": ["O", "B-LOC"]}),
        ("# O\nOslo  B-LOC \n\n\n\nok O\n", {"tokens": ["#", "Oslo"], "tags": ["O", "B-LOC"]}),
        ("O\tin\nB-LOC\tOslo\n\nO\tok\n", {"tags": ["O", "B-LOC"], "tokens": ["in", "Oslo"]}),
        ("1\tOslo\tB-LOC\n\n1\tok\tO\n", {"ids": ["1"], "tokens": ["Oslo"], "tags": ["B-LOC"]}),
        (
            "-DOCSTART- -X- -X- O\n\nOslo NNP B-NP B-LOC\n\nok UH O O\n",
            {"document": 1, "tokens": ["Oslo"], "pos_tags": ["NNP"], "chunk_tags": ["B-NP"], "ner_tags": ["B-LOC"]},
        ),
    ],
    ids=["tabs", "spaces", "tag first", "numbered", "2003"],
)
def test_the_shapes_of_conll(text, first):
    found = rows("a.conll", text)
    assert len(found) == 2 and found[0] == first


def test_a_token_with_too_few_columns_is_named_by_its_line():
    with pytest.raises(Unreadable) as raised:
        rows("a.conll", "in O\nOslo B-LOC\n\nok O\nbroken\n")
    assert (raised.value.finding.code, raised.value.finding.line) == ("ragged-row", 5)


@pytest.mark.parametrize("extension", ["txt", "tsv", "conll", "bio"])
def test_tagged_tokens_are_drafted_under_any_extension(tmp_path, extension):
    files = {f"{s}.{extension}": f'"\tO\n{s}\tB-LOC\n\nto\tO\n{s}\tB-PER\n\n' for s in ("train", "dev", "test")}
    (name,) = draft(tmp_path, files)["tables"]
    assert [row["tokens"] for row in loaded(tmp_path, name, split="dev")] == [['"', "dev"], ["to", "dev"]]


@pytest.mark.needs_datasets
def test_every_command_takes_a_treebank(tmp_path):
    release, other = tmp_path / "release", tmp_path / "other"
    body = "tables: {t: {splits: {files: {train: train.conllu, test: test.conllu}}}}\n"
    assert not codes(make(release, body, {"train.conllu": treebank(1), "test.conllu": treebank(2)}), "error")
    make(other, body, {"train.conllu": treebank(1), "test.conllu": treebank(3)})
    tokens = [[token["form"] for token in sentence] for sentence in conllu.parse(treebank(2))]
    assert not codes(forcebody_meta.check(release), "error")
    assert [row["tokens"] for row in in_datasets(release)["test"]] == tokens
    assert len(list(stock(release, "t"))) == len(loaded(release))
    forcebody_meta.export(release, tmp_path / "export")
    assert [list(row["tokens"]) for row in loaded(tmp_path / "export", split="test")] == tokens
    forcebody_meta.sample(release / "dataset.yaml", tmp_path / "sample", rows=2)
    assert list(loaded(tmp_path / "sample", split="test")[0]["tokens"]) in tokens
    assert "test.conllu" in str(forcebody_meta.diff(release, other))
