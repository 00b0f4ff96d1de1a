"""PERCLOS: the share of the last minute with the eyes shut."""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step

SLOT = SECOND // 2
SLOTS = 120
WINDOW = SLOT * SLOTS

PERCLOS = record(
    ("age", "i8"),  # time since the first eyelid was measured
    ("measured", "i8"),  # the sums over the slots
    ("shut", "i8"),
    ("share", "f8"),
    ("measured_in", "i4", SLOTS),
    ("shut_in", "i4", SLOTS),
)


@step
def count_time(state: Record, measured: int, shut: int) -> None:
    slot = state.age // SLOT % SLOTS
    state.measured_in[slot] += measured
    state.shut_in[slot] += shut
    state.measured, state.shut = state.measured + measured, state.shut + shut


@step
def slot_left(state: Record) -> int:
    return SLOT - state.age % SLOT


@step
def slide(state: Record, elapsed: int) -> None:
    """Move the window on by no more than `slot_left`."""
    state.age += elapsed
    if elapsed and state.age % SLOT == 0:
        slot = state.age // SLOT % SLOTS
        count_time(state, -state.measured_in[slot], -state.shut_in[slot])


@step
def _whole(state: Record) -> int:
    """What the time shut is a share of. One early or lone closure must not make a driver drowsy,
    so the time before the start counts as open, and half a minute is the least."""
    return max(state.measured + max(WINDOW - state.age, 0), WINDOW // 2)


@step
def update_share(state: Record, closed: bool) -> None:
    """It rises only in a closure, or a loss of tracking would raise it by shrinking the whole."""
    share = min(state.shut / _whole(state), 1.0)
    state.share = share if closed else min(share, state.share)


@step
def perclos(state: Record) -> float:
    """0 to 1, or -1 if the minute holds no measured eyelid."""
    return state.share if state.measured else -1.0


@step
def shut_until(state: Record, share: float) -> int:
    """The least time shut that could bring it to this share."""
    return math.ceil(share * _whole(state)) - state.shut
