"""The rules' state, carried over to other rules. It knows zones and commands by their index."""

from collections.abc import Callable
from typing import NamedTuple

from gazestream.core.jit import Array, Record
from gazestream.core.rules.commands import RESUME
from gazestream.core.rules.dwell import NEVER
from gazestream.core.rules.gestures import LEFT, Gesture
from gazestream.core.rules.plan import Rules
from gazestream.core.signal.zones import ELSEWHERE


class Place(NamedTuple):
    """A zone, as far as is needed to recognise it after an edit."""

    name: str
    shape: str
    """Empty if it has none."""


class Outline(NamedTuple):
    """As much of a set of rules as is needed to read a state that was kept under them."""

    zones: tuple[Place, ...] = ()
    commands: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Each one's name, if it is a gesture, and the zones of its steps."""
    watches: bool = False


def outline(rules: Rules) -> Outline:
    zones = tuple(
        Place(z.name.casefold(), str(z.rect or z.polygon or z.circle or "")) for z in rules.followed
    )
    commands = tuple(
        (c.name, tuple(map(rules.zone_index, c.zones)))
        if isinstance(c, Gesture)
        else ("", (rules.zone_index(c.name),))
        for c in rules.commands
    )
    return Outline(zones, commands, rules.watches)


def zones_now(before: Outline, after: Outline) -> Callable[[int], int]:
    """From a zone's old index to its new one. One that kept only its shape was renamed."""
    names = {zone.name for zone in before.zones}
    by_name = {zone.name: i for i, zone in enumerate(after.zones)}
    by_shape = {z.shape: i for i, z in enumerate(after.zones) if z.shape and z.name not in names}
    found = [by_name.get(z.name, by_shape.get(z.shape, ELSEWHERE)) for z in before.zones]
    return lambda zone: zone if zone < 0 else found[zone] if zone < len(found) else ELSEWHERE


def carry_rules(states: Array, before: Outline, after: Outline, plan: Record) -> None:
    """`states` holds one RULES record, and `plan` is that of the new rules."""
    state, moved = states[0], zones_now(before, after)
    state["zone"] = moved(state["zone"])
    if before.watches and after.watches:
        _fit_limits(state["watch"], plan["limits"])
    else:
        states["watch"] = 0
    if before.commands and after.commands:
        _carry_looks(state["dwell"], before, after)
    else:
        states["dwell"] = 0
    if RESUME not in plan["commands"]["action"]:  # a pause would never end
        state["dwell"]["gate"]["paused"] = False
    if before.commands != after.commands:
        states["strokes"] = 0
    if (after.watches and not before.watches) or (after.commands and not before.commands):
        state["started"] = False  # the timers that were idle must begin at the next sample


def rescale_rules(states: Array, across: float, down: float) -> None:
    """Degrees have grown by these factors."""
    watch = states[0]["watch"]
    watch["x"], watch["y"] = watch["x"] * across, watch["y"] * down
    states["strokes"] = 0
    due = int(watch["centre"]["due"])
    states["watch"]["centre"] = 0
    watch["centre"]["due"] = due


def _fit_limits(watch: Record, limits: Record) -> None:
    """The timers run on, and are judged by the new thresholds from the next sample."""
    watch["due"] = watch["at"]
    watch["drained"] = min(watch["drained"], limits["attend_buffer"])
    watch["doubt"] = min(watch["doubt"], limits["max_doubt"])


def _carry_looks(dwell: Record, before: Outline, after: Outline) -> None:
    moved = zones_now(before, after)
    for key in ("left", "spent"):
        old = dwell[key].copy()
        dwell[key] = 0
        for zone in range(len(before.zones)):
            if moved(zone) >= 0:
                dwell[key][moved(zone)] = old[zone]
    trail, glance = dwell["trail"], dwell["glance"]
    trail["code"] = [code if code >= LEFT else moved(code) for code in trail["code"]]
    dwell["raw_zone"], glance["zone"] = moved(dwell["raw_zone"]), moved(glance["zone"])
    aim = None
    if 0 <= dwell["command"] < len(before.commands):
        name, steps = before.commands[dwell["command"]]
        aim = name, tuple(map(moved, steps))
    if aim in after.commands:
        dwell["command"] = after.commands.index(aim)
    else:
        dwell["command"], dwell["due"], dwell["shown"], dwell["used"] = -1, NEVER, False, True
