"""Names that fit no one plain pattern, and what `init` says of what it did not understand. All synthetic."""

import numpy as np
import pytest
from helpers import codes, loaded, npz, write
from hypothesis import given, settings
from hypothesis import strategies as st
from layout_helpers import draft, in_datasets

import forcebody_meta
from forcebody_meta.data.infer.uneven_patterns import propose_any
from forcebody_meta.storage.paths import matching
from forcebody_meta.storage.patterns import as_glob, is_too_loose, pattern_regex

TAKE = npz(poses=np.zeros((3, 2)))


@pytest.mark.parametrize(
    "pattern, path, parts",
    [
        ("{a}[_v{n:d}]?.x", "side_jump_v2.x", {"a": "side_jump", "n": "2"}),
        ("{a}[_v{n:d}]?.x", "side_jump.x", {"a": "side_jump", "n": None}),
        ("{s}/[{c}/]?{n}.x", "test/1.x", {"s": "test", "c": None, "n": "1"}),
        ("{a:!all}[_v{n:d}]?.x", "all_v2.x", None),
        ("img[{n:d}].x", "img[3].x", {"n": "3"}),
        ("{a}/{*}.x", "b/c/d.x", None),
        ("{a}/{**}", "b/c/d.x", {"a": "b"}),
        ("top/{a:**}.x", "top/c/d.x", {"a": "c/d"}),
    ],
)
def test_optional_pieces_and_wildcards(pattern, path, parts):
    match = pattern_regex(pattern).fullmatch(path)
    assert (match and match.groupdict()) == parts


def test_free_parts_may_not_touch_across_an_optional_piece():
    assert is_too_loose("{a}[{b}]?.x", 12) and is_too_loose("{a}{**}", 12) and not is_too_loose("{a}[_{b}]?.x", 12)


WORDS = st.lists(
    st.sampled_from(["a", "run", "s1", "s02", "level1", "level2", "7", "07", "train", "é"]), min_size=1, max_size=4
)
PATHS = st.lists(WORDS.map("_".join), min_size=1, max_size=3).map(lambda steps: "/".join(steps) + ".npz")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(PATHS, min_size=3, max_size=9, unique=True))
def test_any_paths_get_a_pattern_that_gives_each_a_row_of_its_own(paths):
    pattern = propose_any(paths, {}, False)
    rows = {tuple(pattern_regex(pattern.text).fullmatch(path).groups()) for path in paths}
    assert len(rows) == len(paths) and not is_too_loose(pattern.text, 12)
    assert matching([as_glob(pattern.text)], paths) == paths


def test_names_with_optional_words_get_a_row_each(tmp_path):
    names = [f"{motion}_level{n}_filter" for motion in ("side_jump", "kick") for n in (1, 2)]
    names += ["Bolt_level1", "dunk1_filter", "single_foot_balance_level1"]
    (table,) = draft(tmp_path, {f"video_{name}_amass.npz": TAKE for name in names})["tables"].values()
    assert table["derive"]["files"]["path"] == "video_{name}[_level{level:d}]?[_{variant:filter}]?_amass.npz"
    rows = {(row["name"], row["level"], row["variant"]) for row in in_datasets(tmp_path)["train"]}
    assert len(rows) == 7 and {("side_jump", 2, "filter"), ("Bolt", 1, None), ("dunk1", None, "filter")} < rows
    assert codes(forcebody_meta.check(tmp_path), "error") == set()


def test_a_class_folder_that_the_test_split_lacks_is_optional(tmp_path):
    paths = ["clips/train/walk/a.npz", "clips/train/run/b.npz", "clips/train/run/c.npz", "clips/test/d.npz"]
    (name,) = draft(tmp_path, dict.fromkeys(paths, TAKE))["tables"]
    assert [(row["name"], row["folder"]) for row in loaded(tmp_path, name, split="test")] == [("d", None)]


def test_files_at_any_depth_get_a_row_each_from_a_short_draft(tmp_path):
    paths = ["takes/" + "deep/" * depth + "x.npz" for depth in range(8)]
    source = draft(tmp_path, dict.fromkeys(paths, TAKE))
    (name,), (files,) = source["tables"], source["arrays"].values()
    assert sorted(row["path"] for row in loaded(tmp_path, name)) == sorted(paths)
    assert files["glob"] == "takes/**/*.npz"


def test_no_name_is_a_mere_position(tmp_path):
    paths = [f"gait/chunk-000/{day}_{side}_{n}.npz" for day in (20240105, 20240106) for side in "LR" for n in (1, 2)]
    source = draft(tmp_path, dict.fromkeys(paths, TAKE))
    assert list(source["tables"]["gait"]["columns"]) == ["date", "side", "number", "path"]


def test_the_summary_says_what_was_not_understood(tmp_path):
    files = {f"clips/{kind}_{n}.npz": TAKE for kind in ("ab", "cd") for n in (1, 2)}
    files |= {
        "t.csv": "1,2\n3,4\n5,6\n",
        "u.csv": "".join(f"{n}.5,{n}.25,0.{n}\n" for n in (3, 1, 4, 1, 5)),
        "means.npz": TAKE,
    } | {f"scan.x{letter}": "?" for letter in "abcdefg"}
    summary = forcebody_meta.init(write(tmp_path, files)).summary
    assert "Not understood: which rows the files of `means` belong to" in summary
    assert "Not understood: what `category` in the paths stands for" in summary
    assert "Not understood: how to read `t`" in summary
    assert "Not understood: the columns without a header in `u`" in summary
    assert "no reader for `.xa`: scan.xa." in summary and "`.xe`, `.xf`, `.xg`: scan.xe" in summary
