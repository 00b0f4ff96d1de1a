"""Zones, attention and gaze control as one set of settings, and its form for the kernel."""

from itertools import permutations
from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from gazestream.core.jit import Array, record
from gazestream.core.rules.attention.looks import LOOKS, OTHER, ROAD
from gazestream.core.rules.attention.settings import LIMITS, AttentionSettings
from gazestream.core.rules.commands import COMMANDS, add_command, pack_controls
from gazestream.core.rules.gestures import MAX_GESTURES, ControlSettings, Gesture
from gazestream.core.samples import Fov
from gazestream.core.signal.shapes import SHAPE, Screen, View
from gazestream.core.signal.zones import (
    ELSEWHERE,
    LOST,
    MAX_STUDY_ZONES,
    MAX_ZONES,
    Command,
    Role,
    Table,
    Zone,
)

PLAN = record(
    *[(key, "?") for key in ("active", "watches", "dwells", "strokes")],
    ("width", "f8"),
    ("height", "f8"),
    ("look", "i8", MAX_ZONES - LOST),  # by zone - LOST
    ("limits", LIMITS),
    ("commands", COMMANDS),
    ("drawn", "i8"),
    ("shapes", SHAPE, MAX_ZONES),
)
"""The packed settings, which streams share and never change."""


def _index(zones: tuple[Zone, ...], name: str) -> int:
    name = name.strip().casefold()
    found = (i for i, zone in enumerate(zones) if zone.name.casefold() == name)
    return next(found, ELSEWHERE) if name else LOST


def _followed(zones: tuple[Zone, ...], gestures: tuple[Gesture, ...]) -> tuple[Zone, ...]:
    steps = {name.casefold() for gesture in gestures for name in gesture.zones}
    acting: dict[str, Zone] = {}
    for zone in zones:
        if zone.dwell or zone.role or zone.name.casefold() in steps:
            acting.setdefault(zone.name.casefold(), zone)
    plain = [z for z in zones if z.stimulus is None and z.name.casefold() not in acting]
    chosen = [*acting.values(), *(plain if len(acting) + len(plain) <= MAX_ZONES else ())]
    if len(chosen) > MAX_ZONES:
        raise ValueError(
            f"{len(chosen)} zones have a dwell, role or gesture; at most {MAX_ZONES} may"
        )
    kept = set(map(id, chosen))
    return tuple(zone for zone in zones if id(zone) in kept)


def _roles(zones: tuple[Zone, ...], shapes: Array) -> list[Role | None]:
    """Each zone's role. One with none is part of the task if it lies on a larger zone that is.

    The road passes on no role, as a zone drawn over it is something in the way, such as a phone.
    """
    roles = [zone.role for zone in zones]
    placed = list(zip(shapes["zone"], shapes["box"].reshape(-1, 2, 2), strict=True))
    for rank, (i, box) in enumerate(placed):
        middle = box.mean(axis=0)
        under = (zones[k].role for k, (a, b) in placed[rank:] if all((a <= middle) & (middle <= b)))
        if next(filter(None, under), None) == "task":
            roles[i] = "task"
    return roles


def _effect(zone: Zone) -> dict[str, Any]:
    return zone.model_dump(exclude={"name", "stimulus", "unit", "rect", "polygon", "circle"})


class Rules(Table):
    """The zones, and what looking at them means."""

    zones: tuple[Zone, ...] = Field(default=(), max_length=MAX_STUDY_ZONES)
    gestures: tuple[Gesture, ...] = Field(
        default=(), max_length=MAX_GESTURES, validate_default=True
    )
    attention: AttentionSettings = AttentionSettings()
    controls: ControlSettings = ControlSettings()

    @field_validator("zones")
    @classmethod
    def _distinct_zones(cls, zones: tuple[Zone, ...]) -> tuple[Zone, ...]:
        namesakes: dict[str, dict[str | None, Zone]] = {}
        for zone in zones:
            others = namesakes.setdefault(zone.name.casefold(), {})
            if others and (zone.stimulus is None or None in others or zone.stimulus in others):
                raise ValueError(
                    f"duplicate zone {zone.name!r}; only different stimuli may share a name"
                )
            if others and _effect(zone) != _effect(next(iter(others.values()))):
                raise ValueError(f"the zones named {zone.name!r} may differ only in their shape")
            others[zone.stimulus] = zone
        _followed(zones, ())
        return zones

    @field_validator("gestures")
    @classmethod
    def _possible_gestures(cls, gestures: tuple[Gesture, ...], info: ValidationInfo) -> Any:
        if "zones" not in info.data:  # they were refused, and that is the error to read
            return gestures
        zones = _followed(info.data["zones"], gestures)
        names = {zone.name.casefold() for zone in zones if zone.dwell}
        steps = []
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
            steps.append(bytes(gesture.codes([_index(zones, z) for z in gesture.zones])))
        for (one, whole), (other, part) in permutations(zip(gestures, steps, strict=True), 2):
            rivals = (one.action == "resume") == (other.action == "resume")
            if rivals and (part == whole or part in whole[:-1]):
                raise ValueError(f"{one.name!r} can never fire, because {other.name!r} fires first")
        actions = {command.action: command.name for command in (*zones, *gestures)}
        if "pause" in actions and "resume" not in actions:
            raise ValueError(f'{actions["pause"]!r} pauses, but no command has action = "resume"')
        return gestures

    @property
    def followed(self) -> tuple[Zone, ...]:
        """The zones that the engine follows from sample to sample, and knows by their index here.

        They are one for each name with a dwell, a role or a part in a gesture, and, if they all
        fit, the others that belong to no stimulus. The rest only ever meet fixations.
        """
        return _followed(self.zones, self.gestures)

    @property
    def commands(self) -> list[Command]:
        """All that can fire an event: the zones with a dwell, then the gestures."""
        return [*(zone for zone in self.followed if zone.dwell), *self.gestures]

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
        return _index(self.followed, name)

    def plan(self, fov: Fov, screen: Screen | None = None, stimulus: str | None = None) -> Array:
        """The settings as one PLAN record, for the time that this stimulus is shown."""
        plans = np.zeros(1, PLAN)
        plan, commands = plans[0], plans[0]["commands"]
        plan["width"], plan["height"] = fov
        followed = self.followed
        index = {zone.name.casefold(): i for i, zone in enumerate(followed)}
        shapes = View(fov, screen).pack(
            (index[zone.name.casefold()], zone)
            for zone in self.zones
            if zone.exists_in(stimulus) and zone.name.casefold() in index
        )
        plan["drawn"], plan["shapes"][: len(shapes)] = len(shapes), shapes
        pack_controls(commands, self.controls)
        plan["look"][:2] = LOST, OTHER
        for i, (zone, role) in enumerate(zip(followed, _roles(followed, shapes), strict=True)):
            plan["look"][i - LOST] = LOOKS.get(role or "", OTHER)
            if zone.dwell:
                add_command(commands, zone, [i], self.controls.pace)
        roads = shapes["box"][plan["look"][shapes["zone"] - LOST] == ROAD]
        self.attention.pack(plan["limits"], fov, roads)
        for gesture in self.gestures:
            zones = [_index(followed, name) for name in gesture.zones]
            add_command(commands, gesture, gesture.codes(zones), self.controls.pace)
        plan["watches"], plan["dwells"] = self.watches, commands["shortest"].any()
        plan["strokes"] = any(gesture.strokes for gesture in self.gestures)
        plan["active"] = self.watches or bool(self.commands)
        return plans
