"""The rows that kernels hand back."""

from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.events import rounded

near_halves = st.integers(-(10**16), 10**16).map(lambda n: (10 * n + 5) / 1e7)
stamps = st.floats(1.6e9, 1.9e9) | st.floats(-1e19, 1e19)


@given(near_halves | stamps, st.sampled_from([5, 6]))
def test_rounding_is_pythons(value, digits):
    assert rounded(value, 10.0**digits) == round(value, digits)
