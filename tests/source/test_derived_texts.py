"""A derived table with the text of its files."""

from helpers import codes, loaded, make, rebuild, said, stock

from forcebody_meta import check

SOURCE = """\
tables:
  t:
    key: item
    splits: {where: {test: item > 1, train: true}}
    derive:
      texts: {prompt: "items/{item:d}/prompt.md", answer: "items/{item:d}/answer.py"}
"""
FILES = {"items/1/prompt.md": "=Add\r\nthem. ", "items/1/answer.py": "a + b\n", "items/2/prompt.md": ""}


def test_each_text_is_a_column_as_it_is_stored(tmp_path):
    assert make(tmp_path, SOURCE, FILES).ok
    assert loaded(tmp_path) == [
        {"item": 1, "prompt": "=Add\r\nthem. ", "answer": "a + b\n", "split": "train"},
        {"item": 2, "prompt": "", "answer": None, "split": "test"},
    ]
    assert [record["prompt"] for record in stock(tmp_path, "t")] == ["=Add\r\nthem. ", ""]
    assert codes(check(tmp_path), "error") == set()
    assert rebuild(tmp_path, check=True).ok


def test_a_file_that_is_no_text_is_named(tmp_path):
    report = make(tmp_path, SOURCE, FILES | {"items/2/answer.py": b"\xff\xd8\xff"})
    assert "items/2/answer.py: It is not Unicode text" in said(report, "unreadable-file")
