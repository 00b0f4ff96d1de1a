"""Zones, attention and gaze control as one set of settings, and its form for the kernel."""

from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from gazestream.core.jit import Array, record
from gazestream.core.rules.attention.settings import LIMITS, AttentionSettings
from gazestream.core.rules.attention.watch import (
    LOOKS,
    OTHER,
)
from gazestream.core.rules.gestures import (
    COMMANDS,
    MAX_GESTURES,
    ControlSettings,
    Gesture,
    add_command,
)
from gazestream.core.samples import Fov
from gazestream.core.signal.glances import ticks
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
