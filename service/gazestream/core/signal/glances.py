"""Glances: stays in one zone, held through jitter, the dive around a blink and brief exits."""

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.signal.zones import LOST

SHORTEST_HOLE = SECOND // 10
LONGEST_INTERVAL = SECOND // 5
"""A hole is 2.5 times the tracker's usual interval, which is taken to be at most this."""
SILENCE = 2 * SECOND
"""A source that keeps repeating a zone's name, and then pauses for longer, has fallen silent."""

GLANCE = record(
    ("zone", "i8"),
    ("seen", "i8"),  # when gaze was last in the zone; the time since then is undecided
    ("lost", "i8"),  # how much of the undecided time was loss
    ("strain", "i8"),  # time in other zones that time in this one has not yet made up for
)


def ticks(seconds: float) -> int:
    return round(seconds * SECOND)


@step
def held_for(state: Record, elapsed: int) -> int:
    """How much of the time between two positions the first one covers. The rest is loss."""
    # A running mean of the interval, by eighths. The cap keeps one hole from stretching it.
    usual = state.interval or min(elapsed, LONGEST_INTERVAL)
    state.interval = min(usual + ((min(elapsed, 2 * usual + 8) - usual) >> 3), LONGEST_INTERVAL)
    return usual if elapsed > SHORTEST_HOLE and 2 * elapsed > 5 * usual else elapsed


@step
def name_held_for(state: Record, elapsed: int, repeated: bool) -> int:
    """The same for a zone's name, which holds until the next unless its source falls silent."""
    held = state.interval if state.repeats >= 3 and elapsed > SILENCE else elapsed
    if not repeated:
        state.repeats = 0
    elif elapsed <= LONGEST_INTERVAL:
        state.repeats, state.interval = state.repeats + 1, elapsed
    return held


@step
def leaves(glance: Record, zone: int, elapsed: int, patience: int) -> bool:
    """Spend time in a zone. True once gaze has been away for so long that the glance is over."""
    if zone == glance.zone:
        # A return makes up for twice its length, so a stray sample cannot keep a glance alive.
        glance.strain = max(glance.strain - 2 * elapsed, 0)
        return False
    if zone == LOST:
        glance.lost += elapsed
        return glance.lost >= patience
    glance.strain += elapsed
    return glance.strain >= patience


@step
def begin(glance: Record, zone: int, start: int) -> None:
    glance.zone, glance.seen, glance.lost, glance.strain = zone, start, 0, 0


@step
def steady_zone(glance: Record, zone: int, elapsed: int, patience: int) -> int:
    """The zone of the glance in progress, as a person who codes glances would give it."""
    if leaves(glance, zone, elapsed, patience) or (zone == glance.zone and glance.lost):
        begin(glance, zone, 0)
    return glance.zone
