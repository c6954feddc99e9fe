"""Findings on hand-made releases name the real place and cause."""

from hand_made import field, file_set, record_set, release

from forcebody_meta import check


def test_rows_that_mlcroissant_loses_are_not_blamed_on_the_first_file(tmp_path):
    rows = [f"{n}\tword{n}\n" for n in range(30)]
    stray = "".join(rows[10:15]) + '15\t"open\n' + "".join(rows[16:20]) + '20\tshut" again\n' + "".join(rows[21:])
    files = {"a.tsv": "id\ttext\n" + "".join(rows[:10]), "b.tsv": "id\ttext\n" + stray}
    release(tmp_path, files, [file_set("*.tsv")], record_set("r", field("id", of="s"), field("text", of="s")))
    count, first = (finding for finding in check(tmp_path, jobs=1).findings if finding.code == "value-mismatch")
    assert (count.file, count.message) == ("croissant.json", "`r` has 30 rows, and mlcroissant yields 25 records.")
    assert (first.file, first.line) == ("b.tsv", 7)
