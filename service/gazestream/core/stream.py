"""One viewer as Python sees it: push samples in, and get messages back."""

import math
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np

from gazestream.core.change import Basis, basis, carry_over, zone_symbols
from gazestream.core.classify.dictionary import new_ring
from gazestream.core.classify.explain import nearest_examples, weighty_words
from gazestream.core.classify.signature import winners
from gazestream.core.events import ROW, SECOND
from gazestream.core.jit import Array, Record
from gazestream.core.messages import (
    Error,
    ExplainedPrediction,
    Health,
    Message,
    Prediction,
    Trial,
)
from gazestream.core.packing import pack
from gazestream.core.pipeline import ENDS, FORGETS, MORE, PAUSES, QUIET, STATE, push
from gazestream.core.port import Port
from gazestream.core.results import this_thread
from gazestream.core.rules.unlisted import Unlisted
from gazestream.core.samples import NARROW, Fov, Samples, Setup
from gazestream.core.signal.clock import HOLE
from gazestream.core.signal.fixations import precision
from gazestream.core.signal.health import REFUSED_BEFORE_FAULT
from gazestream.core.station import Station
from gazestream.core.trials.ledger import Ledger
from gazestream.core.trials.marks import MAX_MARKS, NO_TRIAL, Label, Mark, runs
from gazestream.core.trials.recent import Recent
from gazestream.errors import GazestreamError


class Stream:
    """One viewer's state. Any way of splitting the samples over `push` gives the same messages."""

    def __init__(
        self, station: Station, name: str, fov: Fov | None, setup: Setup | None, explain: bool
    ) -> None:
        self.name, self._asked_to_explain = name, explain
        self.named: bool | None = None
        """Whether zones arrive by name. The first samples decide."""
        self.mismatch: str | None = None
        """Why the model does not fit this source, if it does not."""
        self.states = np.zeros(1, STATE)
        self.state: Record = self.states[0]
        self.ring = new_ring(station.model.most_words)
        self._t = self.states["t"].data  # a memoryview is read faster than an array
        self._detector: Record = self.state["detector"]
        self._last_zone: object = None
        self.unlisted = Unlisted()
        self._recent = Recent()
        self.ledger: Ledger | None = None
        """Made with the first marker."""
        self._adopt(station, fov, setup)

    def change(self, station: Station, fov: Fov | None, setup: Setup | None) -> None:
        """Go on with other settings, or with what the source now says of itself.

        The module `change` says what is kept.
        """
        before = self.basis
        self.station, self.source_fov, self.setup = station, fov, setup
        self.carry_on(before)

    def carry_on(self, before: Basis) -> None:
        """Make a state that was kept under other settings fit the present ones."""
        self._collect()
        station = self.station
        fov = station.field_of_view(self.source_fov)
        if carry_over(self.states, before, station, fov, self._last_zone):
            self.ring = new_ring(station.model.most_words)
        self._adopt(station, self.source_fov, self.setup)

    def push(self, samples: Samples) -> list[Message]:
        """Process samples, and return the messages that they cause."""
        if samples.frame and self._takes_frames():
            return self._messages(samples.frame, samples.width)
        if self.ledger is None and samples.trial is samples.stimulus is samples.zone is None:
            frame, width = self._packed(samples)
            return self._messages(frame, width)
        if samples.zone is None or not self.station.watches:
            return self._push(samples)
        messages: list[Message] = []
        while unlisted := self.unlisted.first(samples.zone, self.station.rules):
            after, warning = unlisted[0] + 1, unlisted[1]
            messages += [*self._push(samples[:after]), Error(self.name, self.t, warning)]
            samples = samples[after:]
            assert samples.zone is not None
        return messages + self._push(samples)

    def direct(self) -> tuple[Port, int] | None:
        """The port and flags with which a caller may give frames of positions to the kernel itself.

        They hold until any other method is called. Unless the kernel is QUIET, call `go_on`.
        """
        return (self._port, self._pauses()) if self._takes_frames() else None

    def go_on(self, frame: bytes, width: int, stop: int) -> list[Message]:
        """The messages of a frame for which the kernel has just returned `stop`."""
        return self._messages(frame, width, MORE, None, stop)

    def _push(self, samples: Samples) -> list[Message]:
        if self.ledger is None and samples.trial is samples.stimulus is None:
            return self._messages(*self._packed(samples), MORE, samples)
        ledger, messages = self.begin_trials(), []
        for start, stop, label in runs(samples):
            if label != ledger.in_columns:
                ledger.in_columns = label
                self.mark(None, *label)
            run = samples if stop - start == len(samples) else samples[start:stop]
            messages += self._push_run(run, ledger)
            if len(ledger.marks.waiting) > MAX_MARKS // 2:  # such gaze may cause no message at all
                messages += self._with_trials([], ledger)
        return messages

    def mark(self, t: float | None, trial: object = None, stimulus: object = None) -> None:
        """Start a trial at `t` on the gaze's clock, or with None at the next sample.

        With neither name, end it. `t` may be up to 3 s behind the gaze.
        """
        ledger, label = self.begin_trials(), Label.of(trial, stimulus)
        if t is None:
            ledger.marks.add(Mark(math.nextafter(self._newest, math.inf), label, timed=False))
        else:
            ledger.marks.add(Mark(max(t, ledger.counted), label, timed=True))

    def begin_trials(self) -> Ledger:
        self.ledger = self.ledger or Ledger()
        return self.ledger

    def ended_trials(self, by: float) -> list[Trial]:
        """The trials that markers have ended by this time, without waiting for more gaze.

        A fixation in progress counts where it now is. A trial comes again only if it gains samples.
        """
        ledger = self.ledger
        if ledger is None or (edge := ledger.last_edge(by)) <= ledger.told_to:
            return []
        ended = [m for m in self.copy().finish() if isinstance(m, Trial) and m.start < edge]
        ledger.told_to = edge
        ledger.told += [(trial.start, trial.end) for trial in ended]
        return ended

    def finish(self) -> list[Message]:
        """End the stream: close its last fixation and trial, and predict at its last sample."""
        messages = self._messages(b"", NARROW, ENDS)
        if ledger := self.ledger:
            closed = ledger.finish(self.recent, self.layouts)
            messages += ledger.messages(self.name, closed, self.layouts)
        return messages

    def rows(self, samples: Samples, finish: bool = False) -> Array:
        """As `push`, but with the kernel's ROW records, for those who want millions."""
        (frame, width), rows, parts, start = self._packed(samples), this_thread.rows, [], 0
        flags = FORGETS | (ENDS if finish else MORE)
        while start >= 0:
            start = push.run(self._port.address, rows.address, frame, width, start, flags)
            parts.append(rows.raw())
        return np.concatenate(parts).view(ROW)

    def copy(self) -> "Stream":
        """A stream that goes on from here by itself."""
        twin = Stream(self.station, self.name, self.source_fov, self.setup, self._asked_to_explain)
        twin.states.view(np.uint8)[:], twin.ring[:] = self.states.view(np.uint8), self.ring
        if self.named is not None:
            twin.declare(self.named)
        if self.ledger:
            twin.ledger, twin.recent = deepcopy((self.ledger, self.recent))
        return twin

    def resume_from_t(self, interval: float) -> None:
        """Forget the samples since `t`, which were refused or held, and take one `interval` on."""
        clock = self.state["clock"]
        clock["base"] = clock["now"] + round(interval * SECOND)
        clock["samples"], clock["holding"], self.states["health"] = 0, False, 0

    @property
    def t(self) -> float:
        """The time of the last sample that was taken."""
        return self._t[0]

    @property
    def recent(self) -> Recent:
        self._collect()
        return self._recent

    @recent.setter
    def recent(self, recent: Recent) -> None:
        self._recent = recent

    @property
    def refusing(self) -> bool:
        """Whether its samples are being refused, for being in the wrong units."""
        return bool(self.state["health"]["refused"] >= REFUSED_BEFORE_FAULT)

    @property
    def paused(self) -> bool:
        """Whether a command has paused the others."""
        return bool(self._gate["paused"])

    def pause(self) -> None:
        """Pause the commands, if there is one that resumes them."""
        self._gate["paused"] = any(c.action == "resume" for c in self.station.commands)

    def keep_quiet(self, seconds: float) -> None:
        """Fire no command for this long after the last sample."""
        self._gate["quiet_until"] = self.state["clock"]["now"] + round(seconds * SECOND)

    @property
    def _gate(self) -> Record:
        return self.state["rules"]["dwell"]["gate"]

    @property
    def basis(self) -> Basis:
        return basis(self.station, self.fov)

    @property
    def dictionary(self) -> Record:
        return self.state["classifier"]["dictionary"]

    def signature(self) -> Array:
        """The MinHash signature of the present window, as its winning tokens."""
        return winners(self.dictionary["signature"]["slots"])

    def health(self) -> Health:
        clock, health = self.state["clock"], self.state["health"]
        seconds, noise = float(health["seconds"]), precision(self._detector)
        label = self.ledger.marks.at(self.t) if self.ledger else NO_TRIAL
        return Health(
            self.name,
            self.t,
            round(float(health["samples"]) / seconds, 1) if seconds else 0.0,
            round(max(1 - float(health["tracked"]) / seconds, 0.0), 3) if seconds else 0.0,
            round(noise, 3) if noise else None,
            int(clock["samples"]),
            int(clock["late"]),
            int(clock["duplicates"]),
            lost_total=round(float(health["all_lost"] / (health["all_seconds"] or 1)), 3),
            trial=label.trial,
            stimulus=label.stimulus,
        )

    def _adopt(self, station: Station, fov: Fov | None, setup: Setup | None) -> None:
        """Work out all that follows from the settings."""
        self.station, self.source_fov, self.setup = station, fov, setup
        self.fov, model = station.field_of_view(fov), station.model
        self._explains = self._asked_to_explain or station.explain
        self._port = Port(self.states, self.ring, model, station.plan(self.fov))
        self.layouts = station.layouts(self.fov)
        if station.has_unfollowed:
            self.begin_trials()
        symbols = list(zone_symbols(station))
        self.state["zone_symbols"][: len(symbols)] = symbols
        if self.named is not None:
            self.declare(self.named)

    def declare(self, named: bool) -> None:
        """Note the kind of source, and whether the model is for it."""
        self.named, station = named, self.station
        self.mismatch = station.mismatch("zones" if named else station.setup or self.setup)
        self.state["named"], self.state["foreign"] = named, bool(self.mismatch)

    def _packed(self, samples: Samples) -> tuple[bytes, int]:
        named = samples.zone is not None
        if named is not self.named:
            if self.named is not None:
                began, now = ("x and y", "zone") if named else ("zone", "x and y")
                raise GazestreamError(f"this stream began with {began}, so cannot send {now}")
            self.declare(named)
        if samples.yaw is not None:
            samples = samples.with_positions(self.fov)
        x: Any = samples.x
        y: Any = samples.y
        if samples.zone is not None:
            names = list(samples.zone)
            x = y = list(map(self.station.zone_code, names))
            self._last_zone = names[-1] if names else self._last_zone
        try:
            if self.station.correction and not named:
                x, y = self.station.correction.apply(*np.array([x, y], float))
            return pack(samples, x, y)
        except (ValueError, TypeError):
            raise GazestreamError(
                "t needs x and y, yaw and pitch, or zone, and all must be flat arrays of one length"
            ) from None

    @property
    def _newest(self) -> float:
        """The time of the last sample that has come, also if the clock still holds it back."""
        clock = self.state["clock"]
        if clock["holding"] and 0 < clock["held"]["t"] - self.t <= HOLE:
            return float(clock["held"]["t"])
        return self.t if clock["samples"] else -math.inf

    def _takes_frames(self) -> bool:
        """Whether the kernel can take rows of positions as they are."""
        if self.named is not False or self.station.correction:
            return False
        ledger = self.ledger
        return ledger is None or (
            ledger.in_columns == NO_TRIAL
            and not self.station.acting_stimuli
            and len(ledger.marks.waiting) <= MAX_MARKS // 2
        )

    def _push_run(self, samples: Samples, ledger: Ledger) -> list[Message]:
        """Give the kernel the zones of each stimulus while it is shown, if they act on gaze."""
        if not (stimuli := self.station.acting_stimuli):
            return self._messages(*self._packed(samples), MORE, samples)
        edges = np.searchsorted(samples.t, [mark.t for mark in ledger.marks.waiting]).tolist()
        messages = []
        for start, stop in pairwise(sorted({0, *edges, len(samples)})):
            part, shown = samples[start:stop], ledger.marks.at(samples.t[start]).stimulus
            self._port.follow(self.station.plan(self.fov, shown if shown in stimuli else None))
            messages += self._messages(*self._packed(part), MORE, part)
        return messages

    def _pauses(self) -> int:
        # To explain a prediction, the kernel must pause while its words are in the window. For a
        # trial, so that its message has the same place however the samples are split.
        return PAUSES if self._explains or (self.ledger and self.ledger.marks.waiting) else MORE

    def _messages(
        self,
        frame: bytes,
        width: int,
        flags: int = MORE,
        named: Samples | None = None,
        stop: int | None = None,
    ) -> list[Message]:
        """Run a frame through the kernel, or go on from a first call that returned `stop`."""
        port, rows, ledger, start = self._port.address, this_thread.rows, self.ledger, 0
        messages: list[Message] = []
        while start >= 0:
            if stop is None:
                pauses = self._pauses() if ledger or self._explains else MORE
                stop = push.run(port, rows.address, frame, width, start, flags | pauses)
            if named is not None and named.zone is not None:
                done = slice(start, None if stop < 0 else stop)
                self._recent.add_zones(np.asarray(named.t[done], float), named.zone[done])
            if stop == QUIET:
                break
            found = rows.messages(self.name, self.station, self._recent.looks)
            if self._explains:
                found = list(map(self._explained, found))
            if stop >= 0:
                self._collect()
            if ledger and (found or self._recent.due):
                found = self._with_trials(found, ledger)
            messages += found
            start, stop = stop, None
        return messages

    def _collect(self) -> None:
        """Move the times and pupil sizes that the kernel has noted to the recent past."""
        self._recent.extend(*self._port.collect())
        if self.ledger is None:
            self._recent.tidy()

    def _with_trials(self, found: list[Message], ledger: Ledger) -> list[Message]:
        recent = self.recent
        ledger.label(found, recent, self.layouts)
        stay = self._detector["stay"]
        since = recent.glance[0] if recent.glance else stay["start"] if stay["count"] else math.inf
        closed = ledger.settle(recent, float(since), self.layouts)
        return [*found, *ledger.messages(self.name, closed, self.layouts)]

    def _explained(self, message: Message) -> Message:
        if not isinstance(message, Prediction):
            return message
        model, shares = self.station.model, list(message.probabilities.values())
        words = weighty_words(model, self.dictionary, shares.index(message.confidence))
        said = {key: getattr(message, key) for key in Prediction.__slots__}
        nearest = nearest_examples(model, self.signature())
        return ExplainedPrediction(**said, words=words, nearest=nearest)
