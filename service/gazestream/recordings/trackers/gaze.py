"""From a tracker's numbers to fractions of the screen. Files and LSL streams share this."""

from collections.abc import Callable, Sequence

import numpy as np

from gazestream.core.samples import MIN_CONFIDENCE, Array
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.names import Eye
from gazestream.recordings.trackers.profiles import Profile

Size = tuple[float, float]


def merge_eyes(
    column: Callable[[int], Array], eyes: Sequence[Eye], lost: Sequence[float]
) -> tuple[Array, Array]:
    """The mean of the eyes that are tracked, or NaN where none is."""
    sums: list[Array] = []
    for eye in eyes:
        x, y = column(eye.x), column(eye.y)
        tracked = np.isfinite(x) & np.isfinite(y)
        for marker in lost:
            tracked &= (x != marker) | (y != marker)
        if eye.valid is not None:
            tracked &= column(eye.valid) != 0
        if eye.confidence is not None:
            tracked &= ~(column(eye.confidence) < MIN_CONFIDENCE)
        if len(eyes) == 1:
            if tracked.all():
                return x, y
            return np.where(tracked, x, np.nan), np.where(tracked, y, np.nan)
        if not sums:
            sums = [np.where(tracked, x, 0), np.where(tracked, y, 0), tracked.astype(np.uint8)]
            continue
        for total, part in zip(sums, (x, y, tracked), strict=True):
            np.add(total, part, out=total, where=tracked)
    x, y, count = sums
    with np.errstate(invalid="ignore"):
        return np.divide(x, count, out=x), np.divide(y, count, out=y)


def to_fractions(x: Array, y: Array, profile: Profile, screen: Size | None) -> tuple[Array, Array]:
    """Apply the profile's unit and origin."""
    if profile.unit in ("px", "percent"):
        width, height = screen_size(screen) if profile.unit == "px" else (100, 100)
        x, y = x / width, y / height
    if profile.origin == "bottom-left":
        y = 1 - y
    elif profile.origin == "center":
        x, y = 0.5 + x, 0.5 - y
    return x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)


def screen_size(screen: Size | None) -> Size:
    if screen is None:
        raise GazestreamError(
            "gaze is in pixels, but the size of the screen or scene camera is not stated; "
            "give it, as in --screen 1920x1080"
        )
    return screen


def known_speed(kmh: Array) -> Array | None:
    kmh = kmh.astype(np.float32)
    known = np.isfinite(kmh)
    return np.where(known, kmh, np.nan) if known.any() else None
