"""A run as the page draws it. Times are seconds before now, as the page has a clock of its own."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from gazestream.live.web.history.log import SILENT_AFTER, Block, Log
from gazestream.live.web.history.run import PredictionTag, Run

CARD_SECONDS, CARD_SPANS, CARD_FIXATIONS = 60.0, 60, 24
RECENT = 120.0
"""Seconds that the timeline shows in detail."""
POINTS = 600
"""Predictions on the timeline: so many for the recent time, and as many for the rest."""
MARKS = 3000
"""Changes of attention, or commands, on the timeline."""
TRIALS = 200
HEAT_CELLS = (90, 160)
"""Rows and columns, as in static/stage/heat.js."""


def state(run: Run, now: float) -> dict[str, Any]:
    """What a card says of a run."""
    kinds = ["attention", "event", *["prediction", "health", "dwell"] * (run.status == "live")]
    ages = {"age": round(now - run.predicted_at, 1), "commanded": round(now - run.commanded_at, 1)}
    head = {"type": "run", "dismissed": run.dismissed} | run.entry() | ages
    return head | {kind: run.latest.get(kind) for kind in kinds}


def card_drawing(run: Run, now: float) -> dict[str, Any]:
    """What a card draws: the last minute, and the last fixations."""

    def lately(log: Log[Any]) -> list[Block[Any]]:
        blocks = islice(log.newest_first(), CARD_SPANS)
        return [block for block in blocks if now - block.last < CARD_SECONDS][::-1]

    return {
        "labels": [_span(b, now) | {"label": b.tag[0]} for b in lately(run.predictions)],
        "states": [_attention(block, now) for block in lately(run.attention)],
        "fixations": list(islice(_fixations(run), CARD_FIXATIONS))[::-1],
    }


def history(run: Run, stimulus: str, now: float) -> dict[str, Any]:
    """What the view of one stream draws. The heat map and scanpath are those of one stimulus."""
    attention = list(islice(run.attention.newest_first(), MARKS))
    commands = list(islice(_commands(run), MARKS))
    since = run.held_from
    if len(attention) == MARKS:
        since = max(since, attention[-1].first)
    if len(commands) == MARKS:
        since = max(since, commands[-1][0])
    return run.entry() | {
        "type": "history",
        "since": now - since,
        "points": list(_points(run, now)),
        "states": [_attention(block, now) for block in reversed(attention)],
        "commands": [{"ago": now - at, "name": name} for at, name in reversed(commands)],
        "stimulus": stimulus,
        "heat": _heat(run, stimulus),
        "scanpath": list(islice(_fixations(run, stimulus), CARD_FIXATIONS))[::-1],
        "trials": [block.tag[0] for block in islice(run.trials.newest_first(), TRIALS)],
        "finished": run.trials.count,
    }


def _span(block: Block[Any], now: float) -> dict[str, float]:
    return {
        "ago": round(now - block.first, 2),
        "holds": round(block.last - block.first + SILENT_AFTER, 2),
    }


def _attention(block: Block[Any], now: float) -> dict[str, Any]:
    state, alerts, unresponsive = block.tag
    return _span(block, now) | {"state": state, "alerts": alerts, "unresponsive": unresponsive}


def _commands(run: Run) -> Iterator[tuple[float, str]]:
    for block in run.commands.newest_first():
        for at in reversed(block.numbers):
            yield at, block.tag


def _fixations(run: Run, only: str | None = None) -> Iterator[dict[str, Any]]:
    """The newest first."""
    for block in run.fixations.newest_first():
        label, stimulus = block.tag
        if only in (None, stimulus):
            for x, y, seconds in block.rows(3)[::-1][:CARD_FIXATIONS].tolist():
                yield {"x": x, "y": y, "start": 0, "end": round(seconds, 3), "label": label}


def _points(run: Run, now: float) -> Iterator[dict[str, Any]]:
    """No more predictions than a timeline has room for."""
    recent = run.predicted_at - RECENT
    fine = RECENT / POINTS
    coarse = max((recent - run.held_from) / POINTS, fine)
    due = -np.inf
    for block in run.predictions:
        if block.last < due:
            continue
        tag = PredictionTag(*block.tag)
        width = 3 + len(tag.classes)
        for i, at in enumerate(block.numbers[::width]):
            if at >= due:
                step = fine if at > recent else coarse
                due = min(at + step, max(recent, at + fine))
                shares = (round(p, 2) for p in block.numbers[i * width + 3 : (i + 1) * width])
                yield {
                    "ago": round(now - at, 2),
                    "holds": round(step + SILENT_AFTER, 2),
                    "label": tag.label,
                    "probabilities": dict(zip(tag.classes, shares, strict=True)),
                }


def _heat(run: Run, stimulus: str) -> dict[str, Any]:
    """The seconds of fixation in each cell that has any."""
    blocks = (block.numbers for block in run.fixations if block.tag[1] == stimulus)
    x, y, seconds = np.frombuffer(b"".join(blocks)).reshape(-1, 3).T
    rows, columns = HEAT_CELLS
    inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    cell = (y[inside] * rows).astype(int) * columns + (x[inside] * columns).astype(int)
    sums = np.bincount(cell, seconds[inside])
    cells = np.flatnonzero(sums)
    return {"fixations": len(x), "cells": cells.tolist(), "seconds": sums[cells].round(2).tolist()}
