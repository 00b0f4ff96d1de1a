"""Scripted gaze for the tests of zones, attention and commands."""

import tomllib

import numpy as np

from gazestream import shipped
from gazestream.analysis.driving.alerts import alert_spans
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import CABIN_FOV, Fov, Samples, join
from gazestream.core.signal.shapes import View
from gazestream.recordings.simulate.gaze import middle
from gazestream.recordings.simulate.script import Step, perform

FOV = Fov(47.7, 28)
PLACES = {"": (np.nan, np.nan), "nowhere": (0.5, -0.5)}


def config(name, **attention):
    """A shipped config's rules, with some attention settings replaced."""
    tables = tomllib.loads(shipped.find(name, "config", ".toml").read_text(encoding="utf-8"))
    tables["attention"] |= attention
    return Rules(**{key: tables[key] for key in Rules.model_fields if key in tables})


def named(script, rate=None, origin=0.0):
    """Samples for `(zone, seconds)` pairs: at a rate, or else one for each change."""
    edges = np.round(np.cumsum([0, *(seconds for _, seconds in script)]), 6)
    t = np.arange(int(edges[-1] * rate + 1e-6) + 1) / rate if rate else edges
    names = np.array([zone for zone, _ in script], dtype=object)
    return Samples(t + origin, zone=names[np.searchsorted(edges[1:-1], t + 1e-9)])


def positions(rules, script, rate=100, origin=0.0):
    """The same as positions. A pair may give a position in place of a zone."""
    places = PLACES | {z.name: middle(z) for z in rules.zones if z.drawn}
    turns = named([(i, seconds) for i, (_, seconds) in enumerate(script)], rate, origin)
    points = np.array([places.get(place, place) for place, _ in script], np.float32)
    return Samples(turns.t, *points[turns.zone.astype(int)].T.copy())


def without_loss(samples):
    """As a tracker sends them that skips lost samples."""
    return samples[~np.isnan(samples.x)]


def run(rules, samples, kind, fov=FOV):
    """The messages of one type that a fresh stream gives."""
    stream = Engine(model=None, rules=rules, fov=fov).stream("viewer")
    return [m for m in stream.push(samples) + stream.finish() if m.type == kind]


def joined(parts):
    return join(list(parts))


def cabin(script, rate=30, seed=0):
    """A cabin camera's angles, head pose and eyelids, for `(eyes, seconds[, zone])`."""
    steps = [Step(**dict(zip(("eyes", "for", "look"), step, strict=False))) for step in script]
    return perform(steps, config("car"), View(CABIN_FOV), rate, np.random.default_rng(seed))


def onsets(messages, alert):
    """When an alert came on."""
    return [span.start for span in alert_spans(messages, 0) if span.name == alert]


def of(messages, kind):
    return [message for message in messages if message.type == kind]
