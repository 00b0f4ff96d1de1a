import tomllib
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq, Levenshtein
from scipy.sparse import csr_array

from gazestream import Engine, GazestreamError, load_settings, read_dataset
from gazestream.analysis.clusters import find_zones, save_zones
from gazestream.analysis.compare.emine import common_scanpath
from gazestream.analysis.compare.odds import odds_ratios, possible_ngrams
from gazestream.analysis.compare.permutation import holm
from gazestream.analysis.compare.shuffles import Design
from gazestream.analysis.groups import compare, compare_pairs
from support.gaze import dataset
from support.letters import drawn, each_a_person, lettered, looks


def test_weather_gives_the_published_figures(data):
    weather = read_dataset(data / "weather" / "scanpaths.csv")
    result = compare(weather)
    assert (result.groups, result.best_n, result.notes) == (("correct", "incorrect"), 2, [])
    assert [round(test.hellinger, 2) for test in result.tests] == [0.32, 0.65, 0.88, 0.96]
    assert [t.p for t in result.tests] == pytest.approx([0.023, 0.35, 0.57, 0.72], rel=0.1)
    assert [round(test.null_sd, 3) for test in result.tests] == [0.031, 0.023, 0.013, 0.006]
    odds = result.odds_ratios
    assert [(o.ngram, *np.round(o[1:4], 2)) for o in odds[:2] + odds[-2:]] == [
        ("CE", 7.49, 0.97, 57.57),
        ("CH", 6.31, 0.81, 49.16),
        ("FB", 0.19, 0.02, 1.80),
        ("GB", 0.08, 0.01, 0.64),
    ]
    assert sum(group.common_of for group in result.summaries) == 38
    assert [group.common_scanpath for group in result.summaries] == ["", ""]
    long = compare(weather, lengths=[4], smoothing="possible", shuffles=99).odds_ratios
    assert [tuple(np.round(o[1:4], 2)) for o in long if o.ngram == "HDHG"] == [(5.62, 0.68, 46.72)]


def hellinger(one, other, n):
    p, q = (Counter(t[i : i + n] for t in g for i in range(len(t) - n + 1)) for g in (one, other))
    terms = [np.sqrt(p[w] / p.total()) - np.sqrt(q[w] / q.total()) for w in p | q]
    return np.sqrt(np.sum(np.square(terms)) / 2)


def test_p_values_approach_those_of_every_arrangement():
    rng = np.random.default_rng(5)
    texts = [
        drawn(rng, 20 + i * 7 % 15, "ABC", [0.6, 0.2, 0.2] if i < 4 else None) for i in range(9)
    ]
    result = compare(each_a_person(texts, "aaaabbbbb"), lengths=[2, 3], collapse=False)
    splits = [
        ([texts[i] for i in chosen], [t for i, t in enumerate(texts) if i not in chosen])
        for chosen in combinations(range(9), 4)
    ]
    every = np.array([[hellinger(*split, n) for split in splits] for n in (2, 3)])
    p = (every[:, None, :] >= every[:, :, None] - 1e-12).mean(axis=2)
    for test, row, own in zip(result.tests, every, p[:, 0], strict=True):
        assert test.hellinger == pytest.approx(row[0])
        assert (test.p, test.null_sd) == pytest.approx((own, row.std()), abs=0.015)
        assert test.p_corrected == pytest.approx(np.mean(p.min(axis=0) <= own), abs=0.025)
    names = [odds.ngram for odds in result.odds_ratios]
    counts = np.array([[sum(t.startswith(w, i) for i in range(99)) for w in names] for t in texts])
    totals, scores = counts.sum(axis=1, keepdims=True), []
    for values in np.sqrt(counts / totals), counts - totals * counts.sum(axis=0) / totals.sum():
        sums = np.array([values[list(chosen)].sum(0) for chosen in combinations(range(9), 4)])
        scores.append(abs(sums - sums.mean(axis=0)) / sums.std(axis=0))
    z = np.min(scores, axis=0)
    alone, corrected = ((top >= z[0] - 1e-9).mean(axis=0) for top in (z, z.max(axis=1)[:, None]))
    assert [odds.p for odds in result.odds_ratios] == pytest.approx(alone, abs=0.02)
    assert [odds.p_corrected for odds in result.odds_ratios] == pytest.approx(corrected, abs=0.02)


@pytest.mark.parametrize("short", [8, 1])
def test_longer_scanpaths_in_one_group_make_no_ngram_significant(short):
    rng, hits = np.random.default_rng(12), []
    for _ in range(40):
        texts = [drawn(rng, 200 if i % 2 or i % 8 == 0 else short, "ABCDEF") for i in range(80)]
        texts[1] += "XY" * 20  # one person's habit
        people = each_a_person(texts)
        found = compare(people, lengths=[2], shuffles=199, min_length=999).odds_ratios
        assert min(odds.p for odds in found if odds.ngram == "XY") > 0.05
        hits.append(min(odds.p_corrected for odds in found) <= 0.05)
    assert np.mean(hits) <= 0.15


def test_p_is_never_0_and_follows_the_seed():
    apart = compare(each_a_person(["ABABAB", "CDCDCD"] * 20), shuffles=999)
    assert {(t.hellinger, round(t.p, 9), round(t.p_corrected, 9)) for t in apart.tests} == {
        (1, 1e-3, 1e-3)
    }
    assert min(odds.p_corrected for odds in apart.odds_ratios) == pytest.approx(1e-3)
    same = compare(each_a_person(["ABCABC"] * 10), shuffles=99)
    assert {(test.hellinger, test.p) for test in same.tests} == {(0, 1)}
    rng = np.random.default_rng(6)
    people = each_a_person([drawn(rng, 30) for _ in range(20)])
    first, backwards = compare(people, shuffles=999), compare(people[::-1], shuffles=999)
    assert first.to_dict() == backwards.to_dict()
    assert first.tests != compare(people, shuffles=999, seed=1).tests


DESIGNS = {
    "between": ["a"] * 14 + ["b"] * 8,
    "between, repeated": ["aaa"] * 5 + ["bbbb"] * 5,
    "paired": ["ab"] * 12,
    "paired, uneven": ["aaaab"] * 6,
    "mixed": ["aabb"] * 4 + ["a", "aa", "b", "bb"] * 2,
}


@pytest.mark.parametrize("design", DESIGNS)
def test_one_population_gives_about_5_percent_false_positives(design):
    rng, hits = np.random.default_rng(7), []
    for seed in range(300):
        recordings = []
        for i, labels in enumerate(DESIGNS[design]):
            habit = rng.dirichlet([3] * 4)  # a person's recordings resemble each other
            recordings += [lettered(drawn(rng, 30, "ABCD", habit), k, f"s{i}") for k in labels]
        result = compare(recordings, lengths=[2, 3], shuffles=199, seed=seed, min_length=99)
        best_length = min(test.p_corrected for test in result.tests)
        best_ngram = min(odds.p_corrected for odds in result.odds_ratios)
        hits.append(np.array([result.best.p, best_length, best_ngram]) <= 0.05)
    assert result.design == design.split(",")[0]
    assert np.mean(hits, axis=0) == pytest.approx([0.05] * 3, abs=0.032)  # 2.5 standard errors


def test_pairing_finds_what_differences_between_people_hide():
    rng, recordings = np.random.default_rng(8), []
    for i in range(12):
        own = drawn(rng, 150, "ABCDEF", rng.dirichlet([0.7] * 6))
        recordings += [lettered(own + "AF" * 6, "a", f"s{i}"), lettered(own, "b", f"s{i}")]
    assert compare(recordings, lengths=[2], shuffles=999).best.p < 0.01
    for i, recording in enumerate(recordings):
        recording.subject = str(i)
    assert compare(recordings, lengths=[2], shuffles=999).best.p > 0.5


def test_shuffles_are_uniform_within_their_strata():
    design = Design.of(list("ppqqqrrst"), np.array([1, 0, 1, 1, 0, 1, 1, 0, 0], bool))
    shuffles = np.concatenate(list(design.blocks(18_000, 0)), axis=1)[design.unit]
    seen = Counter(map(bytes, shuffles.T.copy()))
    assert len(seen) == design.arrangements == 2 * 3 * 3
    assert all(abs(count - 1010) < 120 for count in seen.values())
    assert (shuffles[5] == shuffles[6]).all() and (shuffles[2:5].sum(axis=0) == 2).all()


def test_order_free_ngrams_are_merged():
    people = each_a_person(["ABC", "CBBA", "BAC", "ABA"])
    result = compare(people, lengths=[3], order_free=True, shuffles=99)
    assert {odds.ngram: odds.counts for odds in result.odds_ratios} == {
        "ABC": (2, 1),
        "AAB": (0, 1),
    }


@pytest.mark.parametrize(("symbols", "n"), list(product((1, 2, 4), (1, 2, 3, 4, 5, 6))))
def test_possible_ngrams_are_counted(symbols, n):
    for collapsed, free in product((False, True), repeat=2):
        every = product(range(symbols), repeat=n)
        every = [w for w in every if not collapsed or all(np.diff(w))]
        expected = len({tuple(sorted(w)) if free else w for w in every})
        assert possible_ngrams(symbols, n, collapsed, free) == expected


def test_a_larger_group_does_not_seem_to_do_more_of_everything():
    result = compare(each_a_person(["ABCDEFGHIJKL"] * 50, "aaaab"), lengths=[4], shuffles=99)
    assert [odds.ratio for odds in result.odds_ratios] == pytest.approx([1] * 9, abs=0.1)


@pytest.mark.parametrize("moves", [1, 3, 40])
@pytest.mark.parametrize("smoothing", ["auto", "own", "possible"])
def test_a_group_is_not_said_to_favour_a_move_that_it_never_made(moves, smoothing):
    long = ["ABC" * 133 + "A"] * 7 + [("AC" * moves + "ABC" * 133)[:400]]
    people = each_a_person(["ABC" * 4] * 8 + long, "a" * 8 + "b" * 8)
    result = compare(people, lengths=[2], shuffles=99, smoothing=smoothing)
    (odds,) = (odds for odds in result.odds_ratios if odds.ngram == "AC")
    assert odds.counts == (0, moves) and odds.low < odds.ratio < 1 < odds.high


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 900)), max_size=6),
    st.sampled_from(["auto", "own", "possible"]),
)
def test_a_ratio_points_to_the_group_with_the_larger_share(columns, smoothing):
    counts = np.array([*columns, (5, 0), (0, 1)]).T
    odds = odds_ratios(csr_array(counts), np.array([True, False]), np.arange(2), 12, smoothing)
    surplus = counts[0] * counts[1].sum() - counts[1] * counts[0].sum()
    assert np.sign(odds.ratio - 1).tolist() == np.sign(surplus).tolist()
    assert ((odds.woolf[0] < odds.ratio) & (odds.ratio < odds.woolf[1])).all()


def test_a_common_move_that_the_short_scanpaths_never_make_is_beyond_chance():
    counts = csr_array([[0, 88], [800, 2392]])
    assert odds_ratios(counts, np.array([True, False]), np.arange(2), 6, "auto").woolf[1, 0] < 0.3


def test_intervals_by_person_cover_when_people_differ():
    rng, covered = np.random.default_rng(9), []
    for _ in range(200):
        counts = csr_array(np.array([rng.multinomial(500, p) for p in rng.dirichlet([4] * 3, 24)]))
        odds = odds_ratios(counts, np.arange(24) < 12, np.arange(24), 3, "auto")
        covered.append(
            [np.mean((low < 1) & (high > 1)) for low, high in (odds.woolf, odds.by_person)]
        )
    woolf, by_person = np.mean(covered, axis=0)
    assert woolf < 0.5 and 0.92 < by_person < 0.99


def test_what_weakens_a_result_is_noted():
    rng = np.random.default_rng(10)
    uneven = each_a_person([drawn(rng, 10 if i % 2 else 200) for i in range(30)])
    assert "may lie in their length" in compare(uneven, shuffles=99).notes[0]
    notes = compare(each_a_person(["ABCD", "ABC"] * 2), shuffles=99).notes
    assert "no 4-grams" in notes[0] and "only 6 ways" in notes[2]


def test_more_groups_are_named_or_compared_in_pairs():
    people = each_a_person(["ABABAB", "ABABAB", "CDCDCD"] * 10, "abc")
    pairs = compare_pairs(people, shuffles=999)
    assert [pair.groups for pair in pairs] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert [pair.p_across_pairs for pair in pairs] == pytest.approx([1, 0.003, 0.003])
    assert compare(people, ["C", "a"], shuffles=99).odds_ratios[0].ngram == "CD"
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    for groups, message in [(None, "name two"), (["a", "x"], "no group 'x'"), ("aa", "only 'a'")]:
        with pytest.raises(GazestreamError, match=message):
            compare(people, groups)
    with pytest.raises(GazestreamError, match="'b' has no 2-grams"):
        compare(each_a_person(["AB", "AAA"]))


def test_the_engines_words_need_no_zones():
    result = compare(dataset(8, 20), words="engine", shuffles=999)
    assert result.design == "paired" and result.best.p < 0.02
    # Reading steps to the right, whichever words the engine has for that.
    sure = [odds for odds in result.odds_ratios if odds.p <= 0.02 and "saccade" in odds.ngram]
    rightwards = [odds.ratio for odds in sure if "saccade right" in odds.ngram]
    assert np.median(rightwards) > 1.5


@given(st.lists(st.text("ABC", min_size=6, max_size=20), min_size=1, max_size=9))
def test_emine_merges_the_nearest_pair_each_time(paths):
    left = sorted(set(paths))
    while len(left) > 1:
        pairs = combinations(range(len(left)), 2)
        i, j = min(pairs, key=lambda pair: Levenshtein.distance(*(left[k] for k in pair)))
        dropped = {op.src_pos for op in LCSseq.editops(left[i], left[j]) if op.tag == "delete"}
        left[i] = "".join(c for k, c in enumerate(left[i]) if k not in dropped)
        del left[j]
    assert common_scanpath(paths) == left[0]
    assert all(LCSseq.similarity(left[0], path) == len(left[0]) for path in paths)


def test_emine_leaves_out_short_scanpaths():
    people = each_a_person(["AXBYCZDW", "ABABABAB", "QAMBNCOD", "BABABABA", "EEEEEEEEE", "C"])
    one, other = compare(people, shuffles=99).summaries
    assert (one.common_scanpath, one.common_of, len(other.common_scanpath)) == ("ABCD", 2, 7)


def test_found_zones_are_config_that_the_engine_uses(tmp_path):
    rng, centres = np.random.default_rng(11), np.array([(0.2, 0.3), (0.8, 0.3), (0.5, 0.8)])
    places = centres[[0, 1, 0, 2, 0, 1] * 30] + rng.normal(0, 0.008, (180, 2))
    gaze = looks([*places, (0.05, 0.95)])
    zones, file = find_zones([gaze]).zones, tmp_path / "zones.toml"
    save_zones(zones, file)
    save_zones(zones, file)
    assert list(tomllib.loads(file.read_text())) == ["zones"]
    stream = Engine(rules=load_settings(file).rules).stream()
    seen = [message.zone for message in stream.push(gaze.samples) + stream.finish()]
    assert seen == [*"ABACAB" * 30, None]
    file.write_text(edited := file.read_text() + "dwell = 1\n")
    with pytest.raises(GazestreamError, match="edited by hand"):
        save_zones(zones, file)
    assert file.read_text() == edited
    with pytest.raises(GazestreamError, match="form 0 clusters"):
        find_zones([gaze], min_fixations=500)
