from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Fov, GazestreamError, Recording, Samples
from gazestream.analysis.scanpaths.areas import area_names, find_areas
from gazestream.analysis.scanpaths.spelling import to_scanpaths
from gazestream.analysis.symbols import Symbols
from gazestream.analysis.words import Words, first_codes, symbols_of
from gazestream.core.signal.zones import Zone
from support.letters import lettered, looks

LEFT = Zone(name="left", rect=(0.1, 0.4, 0.3, 0.6))
RIGHT = Zone(name="right", polygon=((0.5, 0.4), (0.7, 0.5), (0.5, 0.6)))


def spelled(recording, **symbols):
    paths = to_scanpaths([recording], Symbols(**symbols))
    return [paths.alphabet[i] for i in paths.strings[0]]


def dictionary(string, words, alphabet):
    bag, first = words.count(np.array(string), alphabet), first_codes(alphabet, max(words.lengths))
    lengths = np.searchsorted(first, bag.words, "right") - 1
    symbols = [
        tuple(symbols_of(w, n, alphabet)[0]) for w, n in zip(bag.words, lengths, strict=True)
    ]
    assert len(set(symbols)) == len(symbols)
    return dict(zip(symbols, bag.counts, strict=True))


def test_figure_3_of_the_paper():
    found = dictionary([ord(c) - 65 for c in "ATQAKZIUTZQAKR"], Words(lengths=(4,), gaps=1), 26)
    found = {"".join(chr(65 + s) for s in word): count for word, count in found.items()}
    shown = {"TAKZ": 1, "TQAK": 2, "TQAZ": 1, "TZAK": 1, "TZQA": 1, "TZQK": 1}
    assert {word: found[word] for word in shown} == shown


@given(
    st.lists(st.integers(0, 4), max_size=70),
    st.sets(st.integers(1, 5), min_size=1, max_size=3),
    st.integers(0, 3),
    st.booleans(),
    st.sampled_from([5, 900]),
)
def test_words_are_the_subsequences_with_few_gaps(string, lengths, gaps, reverse, alphabet):
    expected = Counter()
    for length in lengths:
        for start in range(len(string)):
            later = range(start + 1, min(start + length + gaps, len(string)))
            for rest in combinations(later, length - 1):
                word = tuple(string[i] for i in (start, *rest))
                expected.update([word, word[::-1]] if reverse and length > 1 else [word])
    words = Words(lengths=lengths, gaps=gaps, reverse=reverse)
    assert dictionary(string, words, alphabet) == expected


def test_a_grid_keeps_gaze_beside_the_view_off_its_edge():
    gaze = looks([(0.1, 0.1), (0.9, 0.1), (0.5, 0.9), (1.2, 0.9)])
    assert spelled(gaze, grid=(3, 2)) == ["r1c1", "r1c3", "r2c2", "outside"]


def test_zones_grow_until_they_meet_and_the_grid_takes_the_rest():
    points = [(0.2, 0.5), (0.39, 0.5), (0.41, 0.5), (0.2, 0.89), (0.2, 0.91), (np.nan, np.nan)]
    zones, names = (LEFT, RIGHT), [*area_names((LEFT, RIGHT), (2, 2)), None, None, None]
    grown = find_areas(np.array(points), zones, (2, 2), 15, Fov(100, 50))
    assert [names[i] for i in grown] == ["left", "left", "right", "left", "r2c1", None]
    plain = find_areas(np.array(points), zones, None, 0, Fov(100, 50))
    assert [names[i] for i in plain] == ["left", *[None] * 5]


def test_the_smaller_of_two_overlapping_zones_wins():
    page, gaze = Zone(name="page", rect=(0, 0, 1, 1)), looks([(0.2, 0.5), (0.9, 0.9)])
    for zones in (page, LEFT), (LEFT, page):
        assert spelled(gaze, zones=zones) == ["left", "page"]


def test_fixations_in_no_zone_are_left_out_and_counted():
    gaze = looks([(0.2, 0.5), (0.9, 0.9), (0.55, 0.5), (0.9, 0.1)])
    assert spelled(gaze, zones=(LEFT, RIGHT)) == ["left", "right"]
    assert to_scanpaths([gaze], Symbols(zones=(LEFT, RIGHT))).left_out == 0.5


@pytest.mark.parametrize(("rate", "factor"), [(75, 8), (60, 6), (30, 3), (500, 50)])
def test_runs_are_reduced_by_the_samples_in_100_ms(rate, factor):
    runs = [(0, 5 * factor), (1, factor - 1), (2, factor), (3, 2 * factor - 1), (4, 2 * factor)]
    gaze = looks([(0.1 + c / 5, 0.5) for c, _ in runs], np.array([n for _, n in runs]) / rate, rate)
    cells = [name[-1] for name in spelled(gaze, grid=(5, 1), runs=True)]
    assert "".join(cells) == "1113455"


def test_a_hole_ends_a_run():
    t = np.r_[np.arange(4), 100 + np.arange(4), 104 + np.arange(6)] / 60
    x = np.float32([0.2] * 8 + [0.8] * 6)
    assert spelled(Recording("r", Samples(t, x, x)), grid=(2, 2), runs=True) == ["r2c2"]


def test_duration_and_saccade_symbols():
    gaze = looks([(0.2, 0.2), (0.8, 0.2), (0.8, 0.4)], [0.15, 0.5, 2])
    assert spelled(gaze, grid=(2, 1), duration=0.2) == ["r1c1", *["r1c2"] * 5]
    # Small ones first, then clockwise from the right: a large one right, and a small one down.
    found = spelled(gaze, grid=(2, 1), saccade_sizes=(10,), saccade_directions=4)
    assert found == ["r1c1", "saccade 5", "r1c2", "saccade 2", "r1c2"]


def test_named_zones_are_glances_and_letters_are_fixations():
    zones = np.array(["Road", "road ", "", "mirror", "road", "road"], object)
    named = Recording("r", Samples(np.array([0, 1, 2, 2.5, 2.75, 2.8]), zone=zones))
    assert spelled(named) == ["Road", "mirror", "Road"]
    assert spelled(named, runs=True) == ["Road"] * 3 + ["mirror"] * 2
    assert spelled(lettered("BBaA")) == list("BBaA")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Symbols(grow=1), "grow needs zones"),
        (lambda: Symbols(grid=(0, 3)), "grid is 0"),
        (lambda: Symbols(runs=True, duration=0.1), "runs has no fixations"),
        (lambda: Symbols(saccade_sizes=(5, 2)), "must rise"),
        (lambda: Words(lengths=(8,)).count([1], 1025), "too many words"),
        (lambda: spelled(lettered("AB"), duration=0.1), "s has no times"),
        (lambda: spelled(looks([(0.5, 0.5)])), "need zones or a grid"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(GazestreamError, match=message):
        make()
