"""Whether a marker's time fits its gaze, and how long a trial that has ended may wait for gaze."""

from gazestream.core.trials.ledger import OVERTAKEN
from gazestream.core.trials.marks import Marker
from gazestream.core.trials.recent import KEPT

BEHIND, AHEAD = 10.0, 3600.0
"""Seconds beyond which a marker's time is taken to be on another clock."""
LAST_STEP = 0.25
"""A marker this soon after the last sample expects no further gaze."""
STALL = 2.0
"""Seconds for which gaze that is overdue may yet come."""


def judged(marker: Marker, gaze_t: float) -> tuple[Marker, str | None]:
    """The marker as it is to be used, and what is wrong with it."""
    if marker.t is None or -KEPT <= (lead := marker.t - gaze_t) <= AHEAD:
        return marker, None
    if -BEHIND <= lead < 0:
        return marker, f"a marker came {-lead:.1f} s after its gaze, so its trial may be inexact"
    return marker._replace(t=None), (
        f"a marker has t = {marker.t:.10g}, but the gaze is at {gaze_t:.10g}, so it holds from the"
        " next sample; give t in seconds on the gaze's clock, or leave it out"
    )


def overdue_to(gaze_t: float, silence: float) -> float:
    """Trials that have ended by this time wait no longer for a stare to end, or for more gaze."""
    return gaze_t + max(LAST_STEP, silence - STALL) if silence else gaze_t - OVERTAKEN
