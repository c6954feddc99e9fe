"""The two dialects of patterns: one for paths and one for names."""

import glob

import pytest
from helpers import codes, loaded, make, npz
from hypothesis import given
from hypothesis import strategies as st

from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.storage.paths import included, matching, patterns_of_includes

PATHS = ["a.png", "img/b.png", "img/c.txt", "img/x/d.png", "img/x/y/e.png", "imgs/f.png", "odd/[1] \n#!.png"]
NAMES = st.text("ab[]*?!#\\ \n.", min_size=1, max_size=3).filter(lambda name: name.strip("."))
FILES = st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), min_size=1, max_size=8, unique=True)


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [
        ("*.png", [0]),
        ("./img/*", [1, 2]),
        ("img", []),
        ("img/**", [1, 2, 3, 4]),
        ("img/**/*.png", [1, 3, 4]),
        ("img/**.png", [1, 3, 4]),
        ("img**.png", [1, 3, 4, 5]),
        ("**", [0, 1, 2, 3, 4, 5, 6]),
        ("img/[!b].???", [2]),
        ("odd/[[]1]*", [6]),
        ("[z-a].png", []),
    ],
)
def test_a_pattern_selects_whole_paths_from_the_root(pattern, numbers):
    assert matching([pattern], PATHS) == [PATHS[number] for number in numbers]


@given(FILES, st.data())
def test_derived_globs_select_their_members_and_no_other(paths, data):
    members = [path for path in paths if data.draw(st.booleans())]
    assert matching(globs_for(members, paths), paths) == members
    assert matching(map(glob.escape, members), paths) == members


@given(st.lists(st.sampled_from(["*", "img", "/", "x", ".png", "e"]), min_size=1, max_size=6).map("".join))
def test_translated_includes_lose_no_member(pattern):
    assert set(included([pattern], PATHS)) <= set(matching(patterns_of_includes([pattern]), PATHS))


def test_a_star_matches_a_slash_in_the_names_of_columns_and_of_fields(tmp_path):
    body = """
tables: {t: {path: t.csv, columns: {speed*: {description: Of a row., type: text}}}}
arrays: {a: {glob: a/*.npz, fields: {speed*: Of a file.}}}
"""
    report = make(tmp_path, body, {"t.csv": "speed m/s\n1\n", "a/1.npz": npz(**{"speed m/s": 1.0})})
    assert report.ok and "undescribed-fields" not in codes(report, "note", "warning")
    assert loaded(tmp_path) == [{"speed m/s": "1"}]
