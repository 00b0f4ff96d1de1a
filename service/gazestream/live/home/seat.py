"""One viewer in front of the board: what it should show them, and their calibration."""

import math
from typing import Any, NamedTuple

from gazestream.core.messages import Dwell, Event, Message
from gazestream.core.samples import Array, Samples, join
from gazestream.core.signal.calibration import tracked
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.shapes import View
from gazestream.core.signal.zones import Command
from gazestream.core.station import Station
from gazestream.live.home import summons
from gazestream.live.home.corrections import Corrections
from gazestream.live.home.devices import Devices, State
from gazestream.live.home.drift import Drift
from gazestream.live.home.targets import CHECKS, Targets
from gazestream.live.hub import Hub
from gazestream.live.viewer import Viewer

LOST_AFTER = 1.5
"""Seconds without gaze, or without samples, after which the viewer is told. A blink is shorter."""
ANSWER_WITHIN = 4.0
"""Seconds that a device has to change its state."""
NEWS_FOR = 6.0
"""Seconds for which the board shows a piece of news."""
AFTER_TARGETS = 2.0
"""Seconds after a calibration in which nothing fires, as gaze is still where a target was."""


class News(NamedTuple):
    text: str
    good: bool
    at: float


class Awaited(NamedTuple):
    """A command that was sent, and whose device has yet to change its state."""

    command: Command
    before: State | None
    until: float


class Seat:
    """It exists while a board is open for the stream. Moments are on the wall clock."""

    def __init__(
        self, name: str, hub: Hub, corrections: Corrections, devices: Devices, pretend: bool
    ) -> None:
        """With `pretend`, a command without a state topic toggles a make-believe device."""
        self.name, self._hub, self._corrections = name, hub, corrections
        self._devices, self._pretend = devices, pretend
        self.gaze: list[float] | None = None
        """The last position, corrected."""
        self._sampled = self._tracked = -math.inf
        self._news = News("", True, -math.inf)
        self._awaited: dict[str, Awaited] = {}
        self._unmoved: set[str] = set()
        """The commands whose device has not changed in time."""
        self._pretend_on: set[str] = set()
        self._targets: Targets | None = None
        self._summons, self._drift = summons.listener(), Drift()
        self._shifts: list[Array] = []
        self._unread: list[Samples] = []

    @property
    def station(self) -> Station:
        return self._hub.engine.station(self.name)

    @property
    def view(self) -> View:
        viewer = self._hub.viewers.get(self.name)
        return self.station.view(viewer.fov if viewer else None)

    def calibrate(self, count: int) -> None:
        """Start with five or nine targets, or with 0 stop."""
        pace = max(self.station.rules.controls.pace, 1)
        self._targets = Targets(count, self._hub.now(), pace) if count else None

    def see(self, viewer: Viewer, samples: Samples) -> None:
        self._sampled = self._hub.now()
        self._unread.append(samples)
        if self._targets and viewer.stream:  # the targets lie on the controls
            viewer.stream.keep_quiet(AFTER_TARGETS)

    def _read(self) -> None:
        """Take the samples that have come. One at a time, that would cost more than the engine."""
        if not self._unread:
            return
        now, samples, self._unread = self._sampled, join(self._unread), []
        samples = samples.with_positions(self.view.fov)
        if samples.x is None or samples.y is None:
            self._tracked = self._tracked if samples.lost.all() else now
            return
        if len(gaze := tracked(samples.x, samples.y)):
            self._tracked, correction = now, self.station.correction or Correction()
            self.gaze = [round(float(v[0]), 4) for v in correction.apply(*gaze[-1:].T)]
        if summons.summoned(self._summons, samples) and not self._targets:
            self.calibrate(9)
        if self._targets:
            self._targets.see(gaze, now)
        self._drift.see(self.station.corrected(samples))

    def hear(self, message: Message) -> None:
        station, now = self.station, self._hub.now()
        if message.type == "error":
            self._news = News(message.message, False, now)
        elif isinstance(message, Event):
            self._fired(next(c for c in station.commands if c.name == message.name), now)
        elif isinstance(message, Dwell) and message.progress == 1:
            self._read()  # drift is measured on the look that this completes
        if (shift := self._drift.hear(message, station, self.view)) is not None:
            self._shifts.append(shift)  # for the next tick, so that the command waits for no disk

    def tick(self) -> None:
        self._read()
        shifts, self._shifts = self._shifts, []
        for shift in shifts:
            if kept := self._corrections.of(self.name):
                self._corrections.keep(self.name, kept.correction.shifted(*shift), kept.error_deg)
        now, present = self._hub.now(), self.station.correction or Correction()
        if self._targets and (verdict := self._targets.step(now, present, self.view.fov)):
            self._targets, (correction, text, error) = None, verdict
            if correction and not self._corrections.keep(self.name, correction, round(error, 2)):
                text += " It cannot be saved, so it ends with the service."
            self._news = News(text, correction is not None, now)
        for name, (command, before, until) in list(self._awaited.items()):
            if (state := self._devices.state(command)) and state != before:
                self._news = News(f"{name} is {state}", True, now)
                self._unmoved.discard(name)
                del self._awaited[name]
            elif now > until and name not in self._unmoved:
                still = f"it is still {state}" if state else "it does not answer"
                self._news = News(f"{name} had no effect: {still}", False, now)
                self._unmoved.add(name)

    def state(self) -> dict[str, Any]:
        """All that the page shows, apart from the controls' places and the progress of a look."""
        now = self._hub.now()
        kept, commands = self._corrections.of(self.name), self.station.commands
        eyes = "seen" if now - self._tracked < LOST_AFTER else "lost"
        return {
            "eyes": eyes if now - self._sampled < LOST_AFTER else "no tracker",
            "ready": math.isfinite(self._hub.lag()),
            "paused": self._hub.paused(self.name),
            "pointer": self._corrections.pointing(self.name),
            "error_deg": kept and kept.error_deg,
            "devices": {c.name: state for c in commands if (state := self._device(c))},
            "news": self._news._asdict() if now - self._news.at < NEWS_FOR else None,
            "calibration": self._calibration(now),
        }

    def _fired(self, command: Command, now: float) -> None:
        name, text = command.name, f"Sent: {command.name}"
        if command.action:
            text = "Controls paused" if command.action == "pause" else "Controls are back"
        elif command.state_topic:
            self._awaited[name] = Awaited(
                command, self._devices.state(command), now + ANSWER_WITHIN
            )
            self._unmoved.discard(name)
        elif self._pretend:
            self._pretend_on ^= {name}
            text = f"{name} is {self._device(command)} (simulated)"
        self._news = News(text, True, now)

    def _device(self, command: Command) -> str | None:
        if command.name in self._unmoved:
            return f"{self._devices.state(command) or 'unknown'}, no effect"
        if command.state_topic:
            return self._devices.state(command) or "unknown"
        if self._pretend and not command.action:
            return "on" if command.name in self._pretend_on else "off"
        return None

    def _calibration(self, now: float) -> dict[str, Any] | None:
        if not (targets := self._targets):
            return None
        at, count = targets.showing(now), len(targets.places)
        return {
            "at": at,
            "of": count,
            "target": None if at is None else targets.places[at],
            "checking": at is not None and at >= count - len(CHECKS),
            "seconds": targets.seconds,
        }
