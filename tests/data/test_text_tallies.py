"""The tally of a column of text, held against plain Python."""

from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta.data.tables.texts import Texts, fits_not

CELLS = st.lists(st.sampled_from(["1", "22", " 3", "", None, "a", "b ", "b", "c"]), max_size=6)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELLS, st.sampled_from([1, 90])), max_size=3))
def test_a_tally_counts_the_few_texts_that_pass_and_all_the_others(runs):
    batches = [cells * times for cells, times in runs]
    present = [cell.strip() for batch in batches for cell in batch if cell]
    words = Counter(cell for cell in present if cell.isalpha())
    expected = (words, len(present) - words.total()) if len(words) <= 2 else (Counter(), 0)
    texts = Texts(lambda: (pa.array(batch, pa.string()) for batch in batches), [""])
    assert texts.tally(fits_not("[0-9]+"), most=2) == expected
