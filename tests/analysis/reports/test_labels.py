import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.analysis.reports.labels import shorten


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["read", "two\nlines"], ["read", "two lines"]),
        (["reading a long text", "watch"], ["reading a l…", "watch"]),
        (["participant_0012", "participant_0013"], ["parti…t_0012", "parti…t_0013"]),
        (["left mirror of the car", "left mirror of the van"], ["left…the car", "left…the van"]),
    ],
)
def test_a_label_keeps_its_start_and_what_sets_it_apart(names, labels):
    assert shorten(names, 12) == labels


@given(st.lists(st.lists(st.sampled_from(["a", "b", "…", "condition " * 3]), max_size=6)))
def test_different_names_get_different_labels(parts):
    names = list(map("".join, parts))
    assert len(set(shorten(names, 12))) == len(set(names))
