"""A LazyArray against NumPy's own indexing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import basic_indices
from numpy.testing import assert_array_equal

from forcebody_meta.data.recordings import lazy

STORED = np.arange(5 * 4 * 3).reshape(5, 4, 3)


def watched(requests):
    def read(selection):
        requests.append(part := STORED[selection])
        return part

    return lazy.LazyArray(STORED.dtype, STORED.shape, read)


@given(basic_indices(STORED.shape))
@settings(max_examples=150, derandomize=True, deadline=None)
def test_it_gives_what_numpy_gives_and_reads_no_more(key):
    requests = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy, "PIECE_BYTES", 40)
        assert_array_equal(watched(requests)[key], STORED[key], strict=True)
    assert sum(part.size for part in requests) == STORED[key].size
    assert all(part.nbytes <= 40 for part in requests)


@pytest.mark.parametrize("key", [[4, 0, 0, -1], [], np.arange(5) > 2, ([3, 1], slice(1, 3))])
def test_lists_and_masks_choose_along_the_first_axis(key):
    assert_array_equal(watched([])[key], STORED[key], strict=True)


@pytest.mark.parametrize("key", [5, [-6], 1.5, (0, 4), (0, 0, 0, 0), [True]])
def test_a_wrong_index_is_refused(key):
    with pytest.raises(IndexError):
        watched([])[key]


@pytest.mark.parametrize("piece_bytes", [8, 50, 200, 10_000])
def test_pieces_cover_it_in_order(piece_bytes, monkeypatch):
    monkeypatch.setattr(lazy, "PIECE_BYTES", piece_bytes)
    blocks = list(watched([]).blocks())
    assert max(block.nbytes for block in blocks) <= piece_bytes
    assert_array_equal(np.concatenate([block.ravel() for block in blocks]), STORED.ravel())
    assert_array_equal(list(watched([])), STORED)
