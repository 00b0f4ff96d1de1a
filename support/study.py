"""A simulated study, and its measures counted in the plainest way."""

from dataclasses import replace

import numpy as np

from gazestream.core.rules.plan import Rules
from gazestream.core.trials.marks import Marker
from gazestream.recordings.export import write_csv
from support.gaze import simulated

ZONES = [
    {"name": "top", "rect": [0, 0, 1, 0.45]},
    {"name": "word", "stimulus": "a.png", "rect": [0.4, 0.4, 0.6, 0.55]},
    {"name": "word", "stimulus": "b.png", "rect": [0.5, 0.5, 0.8, 0.8]},
    {"name": "never", "stimulus": "b.png", "rect": [2, 2, 2.1, 2.1]},
]
RULES = Rules(zones=ZONES)


def session(seed=0, seconds=30, rate=60, start=0.0):
    """Gaze with pupil sizes, and markers: some trials are ended, others follow at once."""
    rng = np.random.default_rng(seed)
    gaze = simulated(seconds, "scan", seed, rate, start)
    gaze.pupil = np.where(gaze.lost, 0, rng.uniform(3, 5, len(gaze))).astype(np.float32)
    markers, t = [], start + rng.uniform(0, 2)
    while t < start + seconds - 1:
        markers.append(Marker(t, str(len(markers)), str(rng.choice(["a.png", "b.png", "c.png"]))))
        t += rng.uniform(2.1, 5)
        if rng.random() < 0.5:
            markers.append(Marker(t))
            t += rng.choice([0, 0.3, 2])
    return gaze, markers


def with_columns(gaze, markers):
    """The same trials as `trial` and `stimulus` columns."""
    trial, stimulus = np.full((2, len(gaze)), "", object)
    for marker in markers:
        trial[gaze.t >= marker.t], stimulus[gaze.t >= marker.t] = (n or "" for n in marker[1:])
    return replace(gaze, trial=trial, stimulus=stimulus)


def write_table(recordings, path):
    with path.open("wb") as file:
        write_csv(lambda: ((each, iter([each.samples])) for each in recordings), file, every=True)


def zone_of(x, y, stimulus):
    inside = [
        ((right - left) * (bottom - top), zone["name"])
        for zone in ZONES
        for left, top, right, bottom in [zone["rect"]]
        if zone.get("stimulus", stimulus) == stimulus and left <= x <= right and top <= y <= bottom
    ]
    return min(inside)[1] if inside else None


def plain_count(gaze, fixations):
    """By trial and zone: fixations, dwell, first fixation, visits, first pass and mean pupil."""
    found = {}
    for trial in dict.fromkeys(filter(None, gaze.trial)):
        t, stimulus = gaze.t[gaze.trial == trial], gaze.stimulus[gaze.trial == trial][0]
        cut = [(max(a, t[0]), min(b, t[-1]), zone_of(x, y, stimulus)) for a, b, x, y in fixations]
        cut = [look for look in cut if look[1] > look[0]]
        for zone in (z["name"] for z in ZONES if z.get("stimulus", stimulus) == stimulus):
            own = [i for i, look in enumerate(cut) if look[2] == zone]
            lengths = [cut[i][1] - cut[i][0] for i in own]
            pupils = [
                size
                for i in own
                for size in gaze.pupil[(gaze.t >= cut[i][0]) & (gaze.t <= cut[i][1])].tolist()
                if size > 0
            ]
            found[trial, zone] = (
                len(own),
                sum(lengths),
                cut[own[0]][0] - t[0] if own else None,
                sum(i - 1 not in own for i in own),
                sum(lengths[k] for k, i in enumerate(own) if i == own[0] + k) if own else None,
                np.mean(pupils) if pupils else None,
            )
    return found
