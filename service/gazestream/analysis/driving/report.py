"""The report of `alerts`: each drive's glances, eyelid, speed and alerts on one timeline."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from gazestream.analysis.driving.alerts import spans
from gazestream.analysis.driving.timeline import Timeline
from gazestream.analysis.reports.labels import printable, shorten
from gazestream.analysis.reports.page import Page
from gazestream.analysis.reports.plots import COLOURS, WIDTH, styled
from gazestream.core.samples import Array

BLUE, RED, GREEN, PINK, ORANGE, _, _, GREY = COLOURS
ROLES = {"road": GREEN, "task": GREEN, "mirror": BLUE, "instruments": BLUE, "cabin": ORANGE}
STATES = {"attentive": GREEN, "distracted": RED, "unknown": GREY}
MOST_ROWS, MOST_POINTS = 500, 3000

Bars = dict[str, tuple[str, list[tuple[float, float]]]]
"""For each row's name, its colour and the start and end of each bar."""


def alerts_report(drives: Sequence[Timeline], total: int) -> Page:
    """`total` counts the drives that were read, of which these are drawn."""
    page = Page("Driver alerts")
    page.note("This is not a certified safety device, and no compliance is claimed.")
    if total > len(drives):
        page.paragraph(f"Of {total} drives, this shows {len(drives)}, those with alerts first.")
    for drive in drives:
        page.heading(printable(drive.name))
        caption = (
            "Glances are the zones of the samples as they came. Green is the road, blue a mirror"
            " or instrument, and orange the cabin."
        )
        page.figure("timeline", timeline(drive), caption)
        if not drive.alerts:
            page.paragraph("No alerts.")
            continue
        rows = [(a.name, f"{a.start:.2f}", f"{a.end:.2f}") for a in drive.alerts[:MOST_ROWS]]
        shown = f", the first {MOST_ROWS}" if len(drive.alerts) > MOST_ROWS else ""
        page.table(["Alert", "Start", "End"], rows, f"Alerts in seconds of the drive{shown}.")
    return page


@styled
def timeline(drive: Timeline) -> Figure:
    samples, said = drive.samples, drive.attention
    t, end = samples.t, float(samples.t[-1])
    assert samples.zone is not None
    edges = np.r_[0, np.flatnonzero(np.diff(samples.zone)) + 1]
    starts, ends, codes = t[edges], np.r_[t[edges[1:]], end], samples.zone[edges]
    glances: Bars = {
        name: (
            GREY if role == "lost" else ROLES.get(role or "", PINK),
            list(zip(starts[codes == code], ends[codes == code], strict=True)),
        )
        for code, (name, role) in drive.rows.items()
        if code in codes
    }
    verdicts: Bars = {}
    for span in [*spans(((m.t, [m.state]) for m in said), end), *drive.alerts]:
        verdicts.setdefault(span.name, (STATES.get(span.name, "black"), []))[1].append(span[1:])
    perclos = np.array([np.nan if m.perclos is None else 100 * m.perclos for m in said])
    lines = {
        "Head yaw, °": (t, samples.head_yaw),
        "Eyelid": (t, samples.eyelid),
        "PERCLOS, %": (np.array([m.t for m in said]), perclos),
        "Speed, km/h": (t, samples.speed_kmh),
    }
    drawn = {k: (at, v) for k, (at, v) in lines.items() if v is not None and np.isfinite(v).any()}
    heights = [0.2 * len(glances) + 0.2, *[0.8] * len(drawn), 0.2 * len(verdicts) + 0.2]
    # Switched off any later, the layout would still block the margins. The stubs lack "none".
    figure = Figure((WIDTH, sum(heights) + 0.8), layout="none")  # type: ignore[arg-type]
    top, *middle, bottom = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    _bars(top, glances, "Glances")
    for axes, (label, (at, values)) in zip(middle, drawn.items(), strict=True):
        axes.plot(*_thinned(at, values), linewidth=0.7, marker="." if len(at) < 100 else "")
        axes.set(ylabel=label)
        axes.update_datalim([(at[0], 0)])
    _bars(bottom, verdicts, "State and alerts")
    bottom.set_xlabel("Seconds")
    for axes in (top, *middle, bottom):
        axes.grid(axis="x", color="#e4e4e4")
        axes.set_axisbelow(True)
    _set_margins(figure, [*top.get_yticklabels(), *bottom.get_yticklabels()])
    return figure


def _set_margins(figure: Figure, names: Sequence[Text]) -> None:
    """Matplotlib's own layout would draw each of a report's many figures twice."""
    widest = max((name.get_window_extent().width for name in names), default=0) / figure.dpi
    left, height = min(max(widest, 0.4) + 0.35, WIDTH / 2), figure.get_figheight()
    figure.subplots_adjust(left / WIDTH, 0.45 / height, 0.97, 1 - 0.1 / height, hspace=0.15)


def _bars(axes: Axes, rows: Bars, label: str) -> None:
    for row, (colour, bars) in enumerate(rows.values()):
        ranges = [(start, end - start) for start, end in bars if end >= start]
        # The edge keeps a short bar visible in a long drive.
        style = {"color": colour, "linewidth": 0.3, "rasterized": len(ranges) > MOST_POINTS // 10}
        axes.broken_barh(ranges, (row - 0.35, 0.7), **style)  # type: ignore[arg-type]
    axes.set_yticks(range(len(rows)), shorten(list(rows), 20))
    axes.set(ylim=(max(len(rows), 1) - 0.4, -0.6), ylabel=label)


def _thinned(t: Array, values: Array) -> tuple[Array, Array]:
    """The least and the most of each stretch, so that no closure drops out of a long drive."""
    if len(t) <= MOST_POINTS:
        return t, values
    starts = np.linspace(0, len(t), MOST_POINTS // 2, endpoint=False).astype(int)
    extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return np.repeat(t[starts], 2), np.column_stack(extremes).ravel()
