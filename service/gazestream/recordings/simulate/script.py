"""A drive written as steps, and what a cabin camera would send of it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Array, Samples
from gazestream.core.signal.shapes import View
from gazestream.core.signal.zones import Duration, Table
from gazestream.errors import GazestreamError
from gazestream.recordings.simulate.gaze import middle

LONGEST = 4 * 3600
"""Seconds."""
GAZE_NOISE_DEG, HEAD_NOISE_DEG, EYELID_NOISE_MM, STAMP_NOISE = 0.7, 2.0, 0.3, 0.001
EYELID_MM = {"open": 9.0, "squint": 4.5, "shut": 0.6, "hidden": np.nan, "covered": np.nan}
BLINK, BLINK_EVERY = 0.15, 3.0


class Step(Table):
    seconds: Duration = Field(alias="for")
    look: str | None = None
    """A zone's name. By default, the road."""
    eyes: Literal["open", "squint", "shut", "hidden", "covered"] = "open"
    """`hidden` is as behind sunglasses: the head is still seen. `covered` hides that too."""


class Repeat(Table):
    repeat: int = Field(ge=1, le=10_000)
    steps: Annotated[tuple[Step, ...], Field(min_length=1)]


def _flat(script: Sequence[Step | Repeat]) -> Iterator[Step]:
    for part in script:
        yield from part.steps * part.repeat if isinstance(part, Repeat) else [part]


def perform(
    script: Sequence[Step | Repeat], rules: Rules, view: View, rate: float, rng: np.random.Generator
) -> Samples:
    """Noisy angles, head pose and eyelids from t = 0. If some zone has no shape, names."""
    steps = list(_flat(script))
    ends = np.round(np.cumsum([step.seconds for step in steps]), 6)
    if ends[-1] > LONGEST:
        raise GazestreamError(f"it lasts {ends[-1]:g} s; the most is {LONGEST}")
    listed = {zone.name.casefold(): zone for zone in rules.zones}
    road = next((zone for zone in rules.zones if zone.role in ("road", "task")), None)
    zones = []
    for step in steps:
        if not (zone := listed.get(step.look.casefold()) if step.look else road):
            raise GazestreamError(f"the config has no zone {step.look or 'with the role road'!r}")
        zones.append(view.in_fractions(zone))
    t = np.arange(int(np.ceil(ends[-1] * rate - 1e-6))) / rate
    at = np.searchsorted(ends, t + 1e-9)
    eyes = np.array([step.eyes for step in steps])[at]
    eyelid = np.array([EYELID_MM[step.eyes] for step in steps])[at]
    on_road = np.array(
        [step.look is None or listed[step.look.casefold()] is road for step in steps]
    )
    blinking = (eyes == "open") & on_road[at] & _blinks(t - np.r_[0, ends][at], ends[at] - t)
    eyelid[blinking] = EYELID_MM["shut"]
    lost = blinking | ~np.isin(eyes, ("open", "squint"))

    aims = np.array([middle(zone) if zone.drawn else (0.5, 1.2) for zone in zones])
    aim = ((aims - 0.5) * (view.fov.width, -view.fov.height))[at].T
    # The head turns less far than the eyes, unless it is all that the camera has.
    head = aim * np.where(eyes == "hidden", 0.9, 0.6) + rng.normal(0, HEAD_NOISE_DEG, aim.shape)
    head[:, eyes == "covered"] = np.nan
    samples = Samples(
        np.round(t + (t > 0) * rng.uniform(-STAMP_NOISE, STAMP_NOISE, len(t)), 6),
        head_yaw=head[0],
        head_pitch=head[1],
        eyelid=np.maximum(eyelid + rng.normal(0, EYELID_NOISE_MM, len(t)), 0),
    )
    if all(zone.drawn for zone in zones):
        gaze = aim + rng.normal(0, GAZE_NOISE_DEG, aim.shape)
        samples.yaw, samples.pitch = np.where(lost, np.nan, gaze)
    else:
        samples.zone = np.where(lost, "", np.array([zone.name for zone in zones], object)[at])
    return samples


def _blinks(since: Array, left: Array) -> Array:
    """Blinks keep away from the ends of a look, so that they move no time that is due."""
    return np.asarray((since % BLINK_EVERY >= BLINK_EVERY - BLINK - 1e-9) & (left > 1))
