import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta.data.tables.texts import among

TEXTS = st.sampled_from(["", "NA", "é", "null", "a longer text"])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(TEXTS | st.none(), min_size=1, max_size=4), st.sets(TEXTS), st.integers(0, 5))
def test_among_agrees_with_python_on_any_slice(cells, texts, start):
    cells = (cells * 300)[:300]
    found = among(texts)(pa.array(cells, pa.string())[start:])
    assert found.to_pylist() == [cell in texts for cell in cells[start:]]
