"""The figures of Reani et al. (2018)."""

from textwrap import fill

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.ndimage import gaussian_filter

from gazestream.analysis.compare.comparison import ALPHA, Comparison
from gazestream.analysis.reports.compare_text import show_p
from gazestream.analysis.reports.labels import shorten
from gazestream.analysis.reports.plots import COLOURS, WIDTH, heat_map, panels, plain_log, styled
from gazestream.analysis.scanpaths.areas import outline
from gazestream.analysis.scanpaths.spelling import collapse
from gazestream.core.samples import Array

MAX_AREAS = 64
GREY = "#a8b4be"


def _strings(result: Comparison) -> list[list[Array]]:
    strings = result.evidence.scanpaths.strings
    return [[strings[i] for i in members] for members in result.evidence.members]


def _areas(result: Comparison) -> tuple[Array, list[str], Array]:
    """The most visited symbols, their names, and each group's share of them."""
    alphabet = result.evidence.scanpaths.alphabet
    counts = np.array(
        [np.bincount(np.concatenate(s), None, len(alphabet)) for s in _strings(result)]
    )
    total = counts.sum(axis=0)
    shown = np.sort(np.argsort(-total, kind="stable")[: min(np.count_nonzero(total), MAX_AREAS)])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    return shown, [alphabet[i] for i in shown], shares[:, shown]


def group_points(result: Comparison) -> list[Array]:
    points = result.evidence.scanpaths.points
    return [np.concatenate([points[i] for i in members]) for members in result.evidence.members]


@styled
def fixation_maps(result: Comparison) -> Figure:
    width, height = result.evidence.scanpaths.fov
    aspect = min(max(height / width, 0.3), 1.5)
    figure, both = panels(1, 2, height=0.8 + 2.8 * aspect, sharey=True)
    maps = []
    for x, y in (points.T for points in group_points(result)):
        counts = np.histogram2d(y, x, (72, 128), ((0, 1), (0, 1)))[0]
        maps.append(gaussian_filter(counts, 2) * counts.size / len(x))
    norm = PowerNorm(0.5, 0, np.max(maps) or 1)
    zones = [zone for zone in result.evidence.zones if zone.drawn]
    for axes, density, title in zip(both, maps, shorten(result.groups, 36), strict=True):
        image = axes.imshow(density, "Blues", norm, extent=(0, 1, 1, 0), aspect=aspect)
        for zone, name in zip(zones, shorten([zone.name for zone in zones], 12), strict=True):
            corners = outline(zone)
            axes.add_patch(Polygon(corners, fill=False, color=COLOURS[1], linewidth=0.8))
            x, y = corners.mean(axis=0)
            label = axes.text(x, y, name, ha="center", va="center", clip_on=True)
            label.set(size=7, bbox={"color": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0})
        axes.set(title=title, xlabel="x", xlim=(0, 1), ylim=(1, 0))
        axes.spines[:].set(visible=True, color="#bbbbbb")
    both[0].set_ylabel("y")
    figure.colorbar(image, ax=both, label="Density (1 is even)", shrink=0.7)
    return figure


@styled
def area_shares(result: Comparison) -> Figure:
    _, names, shares = _areas(result)
    names = shorten(names, 18)
    slanted = max(map(len, names), default=0) * len(names) > 60
    figure, (axes,) = panels(height=1.4 + 0.7 * slanted)
    image = axes.imshow(shares, "Blues", vmin=0, aspect="auto", interpolation="none")
    size = 8.5 if len(names) <= 24 else 6
    axes.set_xticks(range(len(names)), names, rotation=90 * slanted, size=size)
    axes.set_yticks((0, 1), shorten(result.groups))
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#bbbbbb")
    for (row, column), share in np.ndenumerate(shares if len(names) <= 16 else []):
        colour = "white" if share > 0.55 * shares.max() else "#222222"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", size=7.5, color=colour)
    figure.colorbar(image, format=PercentFormatter(1, 0), aspect=8)
    return figure


@styled
def transition_maps(result: Comparison) -> Figure:
    shown, names, _ = _areas(result)
    place = np.full(len(result.evidence.scanpaths.alphabet), len(shown))
    place[shown] = range(len(shown))
    counts = np.zeros((2, len(shown) + 1, len(shown) + 1), int)
    for group, strings in zip(counts, _strings(result), strict=True):
        for string in map(collapse, strings) if result.settings.collapse else strings:
            np.add.at(group, (place[string[:-1]], place[string[1:]]), 1)
    shares = (counts / counts.sum(axis=(1, 2), keepdims=True).clip(1))[:, :-1, :-1]
    figure, both = panels(1, 2, height=3.5, sharey=True)
    titles = shorten(result.groups, 30)
    for axes, share, count, title in zip(both, shares, counts, titles, strict=True):
        cells = np.where(count > 0, count.astype(str), "")[:-1, :-1]
        image = heat_map(axes, share, names, shares.max(), cells if counts.max() < 1000 else None)
        axes.set(title=title, xlabel="To")
    both[0].set_ylabel("From")
    both[1].tick_params(labelleft=False)
    percent = PercentFormatter(1)
    figure.colorbar(image, ax=both, label="Share of transitions", shrink=0.75, format=percent)
    return figure


@styled
def null_histograms(result: Comparison) -> Figure:
    columns = len(result.tests) if len(result.tests) <= 3 else 2
    rows = -(-len(result.tests) // columns)
    figure, every = panels(rows, columns, height=2.1 * rows, width=WIDTH if columns > 1 else 4.5)
    for axes, test in zip(every, result.tests, strict=False):
        counts, edges = np.histogram(result.evidence.nulls[test.n].round(9), 40)
        axes.stairs(counts, edges, fill=True, color=COLOURS[0] if test is result.best else GREY)
        axes.axvline(test.hellinger, color=COLOURS[1], linewidth=1.6)
        axes.set_title(f"n = {test.n}: H = {test.hellinger:.3f}, p = {show_p(test.p)}", size=8.5)
        axes.set(xlabel="Hellinger distance", ylabel="Permutations")
        axes.xaxis.set_major_locator(MaxNLocator(4))
    for axes in every[len(result.tests) :]:
        axes.set_visible(False)
    return figure


@styled
def by_length(result: Comparison) -> Figure:
    figure, (ranks, spread) = panels(1, 2, height=2.6, width_ratios=(2, 1))
    for n, counts in result.evidence.frequencies.items():
        levels, many = np.unique(counts, return_counts=True)
        ends = np.cumsum(many[::-1]) + 1
        ranks.step(np.r_[1, ends], np.r_[levels[::-1], levels[0]], where="post", label=f"n = {n}")
    ranks.set(xscale="log", yscale="log", xlabel="n-grams, by rank", ylabel="Occurrences")
    plain_log(ranks.xaxis)
    plain_log(ranks.yaxis)
    ranks.legend()
    ns = [test.n for test in result.tests]
    colours = [COLOURS[0] if n == result.best_n else GREY for n in ns]
    spread.bar(ns, [test.null_sd for test in result.tests], color=colours)
    spread.set(xticks=ns, xlabel="n", ylabel="SD of the null distribution")
    return figure


@styled
def forest(result: Comparison) -> Figure:
    shown = result.extremes()
    figure, (axes,) = panels(height=1 + 0.28 * len(shown))
    for row, odds in enumerate(shown):
        colour = COLOURS[odds.ratio <= 1]
        axes.hlines(row, odds.person_low, odds.person_high, colour, linewidth=0.7)
        axes.hlines(row, odds.low, odds.high, colour, linewidth=2)
        face = colour if odds.p_corrected <= ALPHA else "white"
        axes.plot(odds.ratio, row, "o", color=colour, markerfacecolor=face, markersize=6)
    axes.axvline(1, color="#555555", linewidth=0.8, linestyle="--")
    names = [fill(name, 66) for name in shorten([odds.ngram for odds in shown], 124)]
    wordy = max(map(len, names)) > 30
    axes.set_yticks(range(len(shown)), names, size=7 if wordy else 8.5)
    one, other = shorten(result.groups, 16)
    axes.set(xscale="log", xlabel="Odds ratio", ylim=(len(shown) - 0.4, -0.6))
    axes.set_title(f"← more in {other}", loc="left", color=COLOURS[1], size=8)
    axes.set_title(f"more in {one} →", loc="right", color=COLOURS[0], size=8)
    plain_log(axes.xaxis, 5 if wordy else 8)
    return figure
