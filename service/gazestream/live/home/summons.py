"""The gesture that starts a calibration. It is made of strokes, so no offset can defeat it."""

from gazestream.core.engine import Engine
from gazestream.core.messages import Event
from gazestream.core.rules.gestures import ControlSettings, Gesture
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples
from gazestream.core.stream import Stream

VIEW = Fov(24, 14)
"""Whatever the screen's true size. A small view keeps a webcam's jitter within one stop."""
RULES = Rules(
    gestures=(Gesture(name="calibrate", strokes=("right", "left") * 3, within=10),),
    controls=ControlSettings(stroke_deg=14),
)
_ENGINE = Engine(rules=RULES, fov=VIEW)


def listener() -> Stream:
    return _ENGINE.stream()


def summoned(listener: Stream, samples: Samples) -> bool:
    """Push uncorrected positions, so that a bad correction cannot defeat it either."""
    positions = Samples(samples.t, samples.x, samples.y)
    return any(isinstance(message, Event) for message in listener.push(positions))
