import csv
import io
import json
import pickle
from dataclasses import asdict

import pytest
from helpers import make
from hypothesis import given
from hypothesis import strategies as st

import forcebody_meta
from forcebody_meta.checks.causes import cause, figure
from forcebody_meta.checks.evidence import Options
from forcebody_meta.commands.check import examine
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import all_codes
from forcebody_meta.core.findings import CannotRun, Finding, Report
from forcebody_meta.data.affected_rows import write_rows


@given(st.lists(st.integers(0, 2**40)))
def test_affected_rows_survive_pickling_and_the_cache(rows):
    affected = Affected.of_rows("t", rows, ["a"], Affected.of_rows("u", rows[::-1]))
    finding = Finding("split-leak", "Leak.", affected=(affected,), examples=("one",))
    for copy in (pickle.loads(pickle.dumps(finding)), Finding(**json.loads(json.dumps(asdict(finding))))):
        assert copy == finding
        assert copy.affected[0].rows.tolist() == rows
        assert copy.affected[0].partner.rows.tolist() == rows[::-1]


def test_a_share_is_never_rounded_to_none_or_all():
    assert figure(13, 893, "test row") == "13 of 893 test rows (1.5%)"
    assert figure(1, 10**6, "row").endswith("(under 0.1%)")
    assert figure(99999, 10**5, "row").endswith("(over 99.9%)")


def test_findings_are_ordered_by_harm():
    assert "empty-values" in all_codes()
    findings = [Finding(code, "", severity="warning") for code in ("empty-values", "duplicate-content", "split-leak")]
    listed = Report(findings).to_json()["findings"]
    assert [finding["code"] for finding in listed] == ["split-leak", "duplicate-content", "empty-values"]
    assert "affected" not in listed[0]


def test_every_row_is_written_as_text_and_filtered(tmp_path):
    lines = ["text,patient_name", *(f"=SUM({n}),Ada Quillon" for n in range(12))]
    make(tmp_path, files={"t.csv": "\n".join(lines) + "\n"})
    contents = examine(tmp_path, None, Options(quick=True), {})[1].contents
    pairs = Affected.of_rows("t", range(2, 12), ["text", "patient_name"], Affected.of_rows("t", [0] * 10, ["text"]))
    (finding,) = cause(contents, "split-leak", [pairs], total=12, says="are in train.", assumed="the input is `text`")
    assert finding.message == "10 of 12 rows (83.3%) are in train. Assumed: the input is `text`."
    assert (finding.place, finding.count, finding.total, len(finding.examples)) == ("t.csv:4", 10, 12, 3)
    write_rows(output := io.StringIO(), [finding], contents)
    rows = list(csv.DictReader(io.StringIO(output.getvalue())))
    assert [(row["line"], row["value"], row["partner_line"]) for row in rows] == [
        (str(n + 2), f"'=SUM({n})", "2") for n in range(2, 12)
    ]
    assert "Quillon" not in output.getvalue() + str(finding.examples)


def test_rows_replace_only_an_earlier_list_and_stay_out_of_the_release(demo, tmp_path):
    (other := tmp_path / "other.csv").write_text("a,b\n")
    for path in (other, demo / "rows.csv", tmp_path / "rows.txt"):
        with pytest.raises(CannotRun):
            forcebody_meta.check(demo, rows=path)
    rows = tmp_path / "rows.csv"
    for _ in range(2):
        assert forcebody_meta.check(demo, quick=True, rows=rows).written == [str(rows)]
