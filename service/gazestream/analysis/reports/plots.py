"""What every figure shares: its style, its export to SVG, and heat maps."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullFormatter

from gazestream.analysis.reports.labels import printable, shorten
from gazestream.core.samples import Array

F = TypeVar("F", bound=Callable[..., Any])

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c")
"""Told apart under the common kinds of colour blindness."""
WIDTH = 7.2
"""Inches: the two columns of a journal's page."""
MOST_TICKS = 32

_STYLE: Any = {
    "svg.fonttype": "none",  # labels stay text
    "text.parse_math": False,  # a user's $ is no formula
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_NAMED_POINT = re.compile(r'<a xlink:href="title:([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)


def styled(draw: F) -> F:
    """Decorate a function that draws, so that it has our style and leaves a notebook's alone."""
    return matplotlib.rc_context(_STYLE)(draw)


def panels(
    rows: int = 1, columns: int = 1, height: float = 3, width: float = WIDTH, **shared: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height))
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def plain_log(axis: Axis, most: int = 8) -> None:
    """Label a logarithmic axis with plain numbers, as formulas are switched off."""
    low, high = sorted(axis.get_view_interval())
    subs = (1.0,) if high > 50 * low else (1.0, 2.0, 5.0)
    axis.set_major_locator(LogLocator(subs=subs, numticks=most))
    axis.set_major_formatter(lambda x, _: f"{x:,.8f}".rstrip("0").rstrip("."))
    axis.set_minor_formatter(NullFormatter())


def name_points(points: Collection, names: Sequence[str]) -> None:
    """Have each point of a scatter plot show its name under the pointer."""
    # Matplotlib can give a point only a link. `to_svg` turns these into titles.
    points.set_urls([f"title:{quote(printable(name))}" for name in names])


@styled
def to_svg(figure: Figure, salt: str = "") -> str:
    """The same figure always gives the same text. `salt` keeps ids apart within a page."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": f"figure {salt}"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts draw the text, not ours
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", dpi=200, metadata=nothing)
    svg = _NAMED_POINT.sub(
        lambda point: f"<g><title>{escape(unquote(point[1]))}</title>{point[2]}</g>",
        text.getvalue(),
    )
    return svg[svg.index("<svg") :]


def heat_map(
    axes: Axes, values: Array, names: Sequence[str], most: float, cells: Array | None = None
) -> AxesImage:
    """A square table in shades from 0 to `most`. `cells` is the text to write in it."""
    image = axes.imshow(values, cmap="Blues", vmin=0, vmax=most or 1, interpolation="none")
    ticks = range(0, len(names), -(-len(names) // MOST_TICKS))
    labels = shorten([names[i] for i in ticks], 18)
    size = 8.5 if len(labels) <= 16 else 6
    slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    if len(labels) > 16:
        slant = {"rotation": 90}
    axes.set_xticks(ticks, labels, size=size, **(slant if max(map(len, labels)) > 2 else {}))
    axes.set_yticks(ticks, labels, size=size)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#bbbbbb")
    if cells is not None and len(names) <= 12:
        for (row, column), cell in np.ndenumerate(cells):
            colour = "white" if values[row, column] > 0.55 * most else "#222222"
            axes.text(column, row, str(cell), ha="center", va="center", size=7, color=colour)
    return image


@styled
def confusion_matrix(counts: Array, classes: Sequence[str]) -> Figure:
    """Rows are the true classes. A cell shows its count, and its shade the share of its row."""
    counts = np.asarray(counts)
    side = min(2.6 + 0.25 * len(classes), 6)
    figure, (axes,) = panels(height=side, width=side + 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = heat_map(axes, shares, classes, 1, counts)
    axes.set(xlabel="Predicted", ylabel="True")
    figure.colorbar(image, label="Share of the true class", shrink=0.8)
    return figure
