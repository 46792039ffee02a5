import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camtrail_wire.atoms import FEATURES, MOST_ATOMS, Postings


@given(st.integers(1, 300), st.integers(-(10**9), 10**10))
def test_postings_come_back_as_they_were(count, first_step):
    random = np.random.default_rng(count)
    steps = first_step + random.integers(3, size=count).cumsum()
    features = (
        random.integers(256, size=(count, FEATURES.itemsize), dtype=np.uint8).view(FEATURES).ravel()
    )
    given_ = Postings(steps, random.integers(432, size=count, dtype=np.uint16), features)
    back = Postings.unpack(*given_.pack())
    for name in Postings.__slots__:
        assert np.array_equal(getattr(back, name), getattr(given_, name))


@pytest.mark.parametrize("size", [0, 12 * (MOST_ATOMS + 1)])
def test_postings_that_are_empty_or_inflate_past_the_limit_are_refused(size):
    with pytest.raises(ValueError, match=r"atoms|reshape"):
        Postings.unpack(0, zlib.compress(bytes(size)))
