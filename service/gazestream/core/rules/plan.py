"""Zones, attention and gaze control as one set of settings, and one step for each sample."""

from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from gazestream.core.events import SECOND
from gazestream.core.jit import Array, Record, record, step
from gazestream.core.rules.attention.settings import LIMITS, AttentionSettings
from gazestream.core.rules.attention.watch import (
    FAR,
    LOOKS,
    OTHER,
    ROAD,
    WATCH,
    attend,
    set_speed,
    start_watch,
)
from gazestream.core.rules.dwell import DWELL, dwell, end_look, fire, start_dwell
from gazestream.core.rules.gestures import (
    COMMANDS,
    MAX_GESTURES,
    STROKES,
    ControlSettings,
    Gesture,
    add_command,
    follow_strokes,
)
from gazestream.core.samples import Fov
from gazestream.core.signal.glances import held_for, name_held_for, ticks
from gazestream.core.signal.zones import (
    ELSEWHERE,
    LOST,
    MAX_ZONES,
    SHAPES,
    Command,
    Table,
    Zone,
    pack_shapes,
)

PLAN = record(
    *[(key, "?") for key in ("active", "watches", "dwells", "strokes")],
    ("width", "f8"),
    ("height", "f8"),
    ("look", "i8", MAX_ZONES - LOST),  # by zone - LOST
    ("limits", LIMITS),
    ("commands", COMMANDS),
    ("shapes", SHAPES),
)
"""The packed settings, which streams share and never change."""

RULES = record(
    ("started", "?"),
    ("last", "i8"),
    ("zone", "i8"),
    ("interval", "i8"),
    ("repeats", "i8"),
    ("strokes", STROKES),
    ("dwell", DWELL),
    ("watch", WATCH),
)
"""One stream's state."""


def _index(zones: tuple[Zone, ...], name: str) -> int:
    name = name.strip().casefold()
    found = (i for i, zone in enumerate(zones) if zone.name.casefold() == name)
    return next(found, ELSEWHERE) if name else LOST


class Rules(Table):
    """The zones, and what looking at them means."""

    zones: tuple[Zone, ...] = Field(default=(), max_length=MAX_ZONES)
    gestures: tuple[Gesture, ...] = Field(default=(), max_length=MAX_GESTURES)
    attention: AttentionSettings = AttentionSettings()
    controls: ControlSettings = ControlSettings()

    @field_validator("zones")
    @classmethod
    def _distinct_zones(cls, zones: tuple[Zone, ...]) -> tuple[Zone, ...]:
        for i, zone in enumerate(zones):
            if _index(zones, zone.name) != i:
                raise ValueError(f"duplicate zone {zone.name!r}; each needs a name of its own")
        return zones

    @field_validator("gestures")
    @classmethod
    def _possible_gestures(cls, gestures: tuple[Gesture, ...], info: ValidationInfo) -> Any:
        if "zones" not in info.data:  # they were refused, and that is the error to read
            return gestures
        zones = info.data["zones"]
        names = {zone.name.casefold() for zone in zones if zone.dwell}
        steps = {}
        for gesture in gestures:
            if gesture.name.casefold() in names:
                raise ValueError(f"duplicate command {gesture.name!r}; a gesture or dwell has it")
            names.add(gesture.name.casefold())
            for name in gesture.zones:
                if _index(zones, name) < 0:
                    known = ", ".join(zone.name for zone in zones) or "none"
                    raise ValueError(
                        f"{gesture.name!r} uses the missing zone {name!r}; the zones are: {known}"
                    )
            steps[gesture.name] = bytes(gesture.codes([_index(zones, z) for z in gesture.zones]))
        for name, whole in steps.items():
            for other, part in steps.items():
                if other != name and (part == whole or part in whole[:-1]):
                    raise ValueError(f"{name!r} can never fire, because {other!r} fires first")
        return gestures

    @property
    def commands(self) -> list[Command]:
        """All that can fire an event: the zones with a dwell, then the gestures."""
        return [*(zone for zone in self.zones if zone.dwell), *self.gestures]

    @property
    def watches(self) -> bool:
        """Whether attention messages go out."""
        return any(zone.role in ("road", "task") for zone in self.zones)

    def command(self, name: str) -> tuple[str, str] | None:
        """A command's own topic and payload, if any. The payload defaults to its name."""
        for command in self.commands:
            if command.name == name and command.topic:
                return command.topic, name if command.payload is None else command.payload
        return None

    def zone_index(self, name: str) -> int:
        """The index of a zone that arrives by name, in any letter case. An empty name is LOST."""
        return _index(self.zones, name)

    def plan(self, fov: Fov) -> Array:
        """The settings as one PLAN record."""
        plans = np.zeros(1, PLAN)
        plan, commands = plans[0], plans[0]["commands"]
        plan["width"], plan["height"] = fov
        pack_shapes(plan["shapes"], self.zones)
        self.attention.pack(plan["limits"])
        for key in ("exit", "blink", "rearm"):
            commands[key] = ticks(getattr(self.controls, key))
        commands["stroke_deg"] = self.controls.stroke_deg
        plan["look"][:2] = LOST, OTHER
        for i, zone in enumerate(self.zones):
            plan["look"][i - LOST] = LOOKS.get(zone.role or "", OTHER)
            if zone.dwell:
                add_command(commands, [i], zone.dwell, zone.dwell, None)
        for gesture in self.gestures:
            zones = [self.zone_index(name) for name in gesture.zones]
            add_command(commands, gesture.codes(zones), gesture.look, gesture.within, gesture.gap)
        plan["watches"], plan["dwells"] = self.watches, commands["shortest"].any()
        plan["strokes"] = any(gesture.strokes for gesture in self.gestures)
        plan["active"] = self.watches or bool(self.commands)
        return plans


@step
def apply_rules(
    state: Record,
    plan: Record,
    now: int,
    t: float,
    x: float,
    y: float,
    zone: int,
    named: bool,
    speed: float,
    out: Record,
) -> None:
    """Take one sample: spend the time since the last one, then turn to the new zone."""
    watch, control = state.watch, state.dwell
    if not state.started:
        state.started, state.last, state.zone = True, now, LOST
        state.interval = state.repeats = 0
        start_watch(watch, plan.limits, now)
        start_dwell(control, now)
    start, held, end = state.last, state.zone, now
    if named:
        end = start + name_held_for(state, now - start, zone == held)
    elif now > start:
        end = start + held_for(state, now - start)
    while True:  # the last sample's zone, then the loss in a hole, then an instant of the new zone
        when = t if end == now else t - (now - end) / SECOND
        if plan.watches:
            attend(watch, plan.limits, plan.look[held - LOST], start, end, named, when, out)
        if plan.dwells:
            dwell(control, plan.commands, held, start, end, when, out)
            # A position fires only with a sample in the zone, so never in or after a loss.
            present = end == now and (named or held == zone)
            if control.looked >= control.due and held == control.glance.zone and present:
                fire(control, plan.commands, end - start, when, out)
        if end < now:
            start, held, end = end, LOST, now
            continue
        slow = watch.slow
        _arrive(watch, plan, x, y, zone, named, speed)
        if held == zone and watch.slow == slow:
            break
        start, held = now, zone
    state.last, state.zone = now, zone
    if plan.strokes and not named and zone != LOST:
        follow_strokes(state.strokes, plan.commands, now, t, watch.x, watch.y, out)


@step
def _arrive(
    watch: Record, plan: Record, x: float, y: float, zone: int, named: bool, speed: float
) -> None:
    if named:
        watch.x = watch.y = 0.0 if plan.look[zone - LOST] == ROAD else FAR
    elif zone != LOST:
        watch.x, watch.y = (x - 0.5) * plan.width, (y - 0.5) * plan.height
    if speed == speed:
        set_speed(watch, plan.limits, abs(speed))


@step
def restart_rules(state: Record, plan: Record, t: float, out: Record) -> None:
    """The clock restarted, or the stream ended. Looks are cancelled; alerts stay."""
    end_look(state.dwell, t, out)
    state.started, state.strokes.rested, state.strokes.trail.count = False, False, 0
