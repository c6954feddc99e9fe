import json

import pytest
from helpers import HEAD, TABLE, codes, croissant, make, npz, said
from hypothesis import given
from hypothesis import strategies as st

from forcebody_meta.data.figures.prose import escape, interpolate

FILES = {
    "t.csv": "id,who,kind,n,x,ok,day,mass (kg)\n"
    "1,ann,run,1000,1.5,true,2024-01-01,60\n2,ann,run,2000,2.5,false,2024-02-01,60\n"
    "3,bo,walk,3000,,true,2024-03-01,80\n4,cy,run,4000,5.0,true,2024-04-01,70\n",
    "a/1.npz": npz(v=[1, 2], mass=60.0),
    "a/2.npz": npz(v=[1], mass=80.0),
}
BODY = (
    TABLE
    + """\
arrays: {clips: a/*.npz}
stated: {big: {value: 12986, source: A paper}, step: {value: 1.10, source: A paper}}
figures: {runs: t.where(kind == "run")}
"""
)


def state(folder, prose):
    return make(folder, BODY + f"rai: {{dataSocialImpact: {json.dumps(prose)}}}\n", FILES)


@pytest.mark.parametrize(
    "expression, value",
    [
        ("count(t)", "4"),
        ("count(t.x)", "3"),
        ("sum(t.n)", "10,000"),
        ("sum(t.n):d", "10000"),
        ("sum(t.where(OK).N)", "8,000"),
        ("sum(t.n):k", "10.0k"),
        ("sum(t.ok)", "3"),
        ("distinct(t.who)", "3"),
        ("mean(t.x):.2f", "3.00"),
        ("sd(t.n):,.1f", "1,291.0"),
        ("median(t.x):.1f", "2.5"),
        ("percentile(t.n, 25):.0f", "1750"),
        ("max(t.day)", "2024-04-01"),
        ("min(t.n) - 1", "999"),
        ("share(runs, t):.1%", "75.0%"),
        ("share(t, big):.2%", "0.03%"),
        ("tally(t.kind)", "run (3) and walk (1)"),
        ("names(t.who)", "ann, bo and cy"),
        ("top(t.who)", "ann"),
        ('mean(t.per(who)["mass (kg)"]):.0f', "70"),
        ('count(t.where(col("mass (kg)") > 60 and not missing(x)))', "1"),
        ("count(t.where(1000 < n <= 3000 or not ok))", "2"),
        ("count(t.where(x < 99))", "3"),
        ("count(t.where(n / 1000 == id))", "4"),
        ('count(t.where(day >= "2024-03-01"))', "2"),
        ("count(t.where(who not in runs.who))", "1"),
        ("round(mean(t.n))", "2,500"),
        ('plural(count(t.where(not ok)), "trial")', "1 trial"),
        ("count(clips)", "2"),
        ("fields(clips)", "2"),
        ("mean(clips.mass):.0f", "70"),
        ('size(files("*.csv"))', f"{len(FILES['t.csv'])} B"),
        ("count(files())", "3"),
        ("big", "12,986"),
        ("step", "1.10"),
        ("dataset.version", "1.0.0"),
        (
            "table(t, kind, rows=count(), people=distinct(who))",
            "| Kind | Rows | People |\n|---|---|---|\n| run | 3 | 2 |\n| walk | 1 | 1 |",
        ),
    ],
)
def test_values(tmp_path, expression, value):
    assert state(tmp_path, f"{{{{ {expression} }}}}").ok
    assert croissant(tmp_path)["rai:dataSocialImpact"] == value


@pytest.mark.parametrize(
    "expression, words",
    [
        ("mean(t.x)", "has no format"),
        ("sum(t.nn)", "Did you mean `n`"),
        ("cuont(t)", "Did you mean `count`"),
        ("mean(t.where(n < 0).x):.1f", "at least 1"),
        ("1e999 - 1e999:.1f", "too large"),
        ("1 / 0:.1f", "division"),
        ("t", "not one figure"),
        ("mean(t.who):.1f", "not numbers"),
        ('count(t.where(n == "1"))', "Mind the quotes"),
        ("count(t.where(n))", "condition"),
        ("count(t):9999999999d", "no format"),
        ('__import__("os")', "no function"),
        ("t.__class__", "no column"),
        ('t.to_csv("x")', "not part of"),
        ("9 ** 9 ** 9", "not part of"),
        ('"a" * 999999999', "needs numbers"),
        ("[x for x in t]", "not part of"),
        ("count(t", "cannot be parsed"),
    ],
)
def test_mistakes(tmp_path, expression, words):
    found = said(state(tmp_path, f"{{{{ {expression} }}}}"), "figure-error")
    assert words in found and "dataset.yaml:15" in found


def test_a_category_that_never_occurs_warns(tmp_path):
    report = state(tmp_path, '{{ count(t.where(kind == "rnu")) }}')
    assert report.ok and "Did you mean `run`" in said(report, "unknown-category")


def test_a_loop_of_figures_is_an_error(tmp_path):
    assert "in terms of itself" in said(make(tmp_path, TABLE + "figures: {p: q + 1, q: p + 1}\n"), "figure-error")


def test_a_false_expectation_stops_the_build_and_gives_the_value(tmp_path):
    report = make(tmp_path, TABLE + "expect: [count(t) == 2, count(t) > 5]\n")
    assert codes(report, "error") == {"expectation-failed"} and "`count(t)` is 2" in said(report, "expectation-failed")


def test_code_bibtex_and_escapes_are_left_alone(tmp_path):
    verbatim = "```\n{{ x }}\n```\n@misc{key,\n  title = {{Tiny}}\n}\n"
    assert state(tmp_path, verbatim + "\\{{ x }} {{ count(t) }}").ok
    assert croissant(tmp_path)["rai:dataSocialImpact"] == verbatim + "{{ x }} 4"
    assert make(tmp_path / "b", head=HEAD.replace("Example Lab, 2026.", '"A {{Title}}"')).ok
    assert croissant(tmp_path / "b")["citeAs"] == "A {{Title}}"


def test_the_ledger_tells_computed_from_stated(tmp_path):
    state(tmp_path, "{{ count(runs) }} of {{ big }}")
    ledger = croissant(tmp_path)["forcebodyMeta"]["figures"]
    assert {"expression": "count(runs)", "value": "3"} in ledger
    assert {"expression": "big", "value": "12,986", "stated": "A paper"} in ledger


@given(st.lists(st.sampled_from(["{", "}", "{{", "\\", "a", "\n", "```", "@misc{k,", " "])).map("".join))
def test_escaped_text_interpolates_to_itself(text):
    assert interpolate(escape(text), lambda _: "A FIGURE") == text
