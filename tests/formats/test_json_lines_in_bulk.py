"""JSON Lines and lists of objects are decoded by msgspec where that gives just what `json` would."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta.formats.tabular.json_cursor import Cursor

SCALARS = st.none() | st.booleans() | st.integers(-(10**25), 10**25) | st.floats() | st.text('a"\\\n:é\ud800😀')
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text('ab"'), inner), max_leaves=6)
PLAIN = '{"a": 1, "b": "long enough to lie past the end"}\n'


def read(text):
    cursor, found = Cursor(iter([text.encode()])), []
    while cursor.peek():
        found += zip(*cursor.run(in_a_list=False), strict=True)
    return found


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=5), st.sampled_from(["\n", "\r\n", "\n\n", "\n  ", " "]))
def test_values_and_lines_are_those_of_the_standard_decoder(values, gap):
    texts = [json.dumps({"v": value}) for value in values] + [PLAIN]
    expected = [(json.loads(text), 1 + number * gap.count("\n")) for number, text in enumerate(texts)]
    assert ascii(read(gap.join(texts))) == ascii(expected)


@pytest.mark.parametrize(
    "line",
    ['{"a": 1, "a": 2}', '{"m": [{"a": 1, "\\u0061": 2}]}', '{"a": 1, "a": 2, "b": "\\u0022\\u0022"}'],
    ids=["plain", "nested and spelt otherwise", "beside escapes that make up for its quotes"],
)
def test_a_key_that_occurs_twice_is_refused_on_its_line(line):
    cursor = Cursor(iter([f"{PLAIN * 3}{line}\n{PLAIN * 3}".encode()]))
    with pytest.raises(ValueError, match="`a` occurs twice"):
        while cursor.peek():
            cursor.run(in_a_list=False)
    assert cursor.line == 4


def items_of(text, keys_are_unique=True):
    cursor = Cursor(iter([text.encode()]), keys_are_unique)
    return [value for _ in cursor.items() for value in cursor.run(in_a_list=True)[0]]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(VALUES, min_size=3, max_size=6), st.booleans())
def test_the_items_of_a_list_are_those_of_the_standard_decoder(values, keys_are_unique):
    text = json.dumps([{"v": value} for value in values])
    assert ascii(items_of(text, keys_are_unique)) == ascii(json.loads(text))


def test_a_key_that_occurs_twice_in_a_list_is_refused_or_its_last_value_counts():
    text = '[{"a": 1}, {"a": 2, "a": 3}, {"a": 4}, {"a": 5}]'
    assert items_of(text, keys_are_unique=False) == json.loads(text)
    with pytest.raises(ValueError, match="`a` occurs twice"):
        items_of(text)
