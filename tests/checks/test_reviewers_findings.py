"""Findings on hand-made releases name the real place and cause."""

from hand_made import BIRDS, field, file, file_set, record_set, release
from helpers import said

from forcebody_meta import check


def test_rows_that_mlcroissant_loses_are_not_blamed_on_the_first_file(tmp_path):
    rows = [f"{n}\tword{n}\n" for n in range(30)]
    stray = "".join(rows[10:15]) + '15\t"open\n' + "".join(rows[16:20]) + '20\tshut" again\n' + "".join(rows[21:])
    files = {"a.tsv": "id\ttext\n" + "".join(rows[:10]), "b.tsv": "id\ttext\n" + stray}
    release(tmp_path, files, [file_set("*.tsv")], record_set("r", field("id", of="s"), field("text", of="s")))
    count, first = (finding for finding in check(tmp_path, jobs=1).findings if finding.code == "value-mismatch")
    assert (count.file, count.message) == ("croissant.json", "`r` has 30 rows, and mlcroissant yields 25 records.")
    assert (first.file, first.line) == ("b.tsv", 7)


def test_a_field_that_is_read_under_its_name_is_mentioned(tmp_path):
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], record_set("r", field("id"), field("name", of=None)))
    assert "`r` gives no source for name" in said(check(tmp_path, jobs=1), "unclear-source")


def test_a_missing_file_is_named_from_where_the_others_were_found(tmp_path):
    files = [file("more/c.csv", "c", sha256="0" * 64), file("b.csv")]
    release(tmp_path, {"b.csv": BIRDS}, files, record_set("r", field("name")), at="meta/croissant.json")
    assert [one.file for one in check(tmp_path, jobs=1).findings if one.code == "missing-file"] == ["more/c.csv"]


def test_a_field_that_reads_its_neighbours_column_is_named(tmp_path):
    initial = field("initial", column="name", transform={"regex": "(.)"})
    fields = record_set("r", field("name"), field("id", column="name"), initial)
    release(tmp_path, {"b.csv": BIRDS}, [file("b.csv")], fields)
    found = [finding.field for finding in check(tmp_path, jobs=1).findings if finding.code == "repeated-source"]
    assert found == ["r/id"]
