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
from gazestream.core.pipeline import ENDS, MORE, PAUSES, STATE, push
from gazestream.core.results import this_thread
from gazestream.core.rules.unlisted import Unlisted
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.signal.clock import HOLE
from gazestream.core.signal.fixations import precision, ticks_to_confirm
from gazestream.core.signal.health import REFUSED_BEFORE_FAULT
from gazestream.core.station import Station
from gazestream.core.trials.ledger import Ledger
from gazestream.core.trials.marks import MAX_MARKS, NO_TRIAL, Label, Mark, runs
from gazestream.core.trials.recent import Recent
from gazestream.errors import GazestreamError

_NO_COLUMNS = np.zeros((3, 0))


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
        self._t = self.states["t"].item
        self._detector: Record = self.state["detector"]
        self._last_zone: object = None
        self.unlisted = Unlisted()
        self.recent = Recent()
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
        station = self.station
        fov = station.field_of_view(self.source_fov)
        if carry_over(self.states, before, station, fov, self._last_zone):
            self.ring = new_ring(station.model.most_words)
        self._adopt(station, self.source_fov, self.setup)

    def push(self, samples: Samples) -> list[Message]:
        """Process samples, and return the messages that they cause."""
        if samples.frame and self.named is False and not (self.ledger or self.station.correction):
            return self._messages(None, _NO_COLUMNS, MORE, samples.frame)
        if samples.zone is None or not self.station.watches:
            return self._push(samples)
        messages: list[Message] = []
        while unlisted := self.unlisted.first(samples.zone, self.station.rules):
            after, warning = unlisted[0] + 1, unlisted[1]
            messages += [*self._push(samples[:after]), Error(self.name, self.t, warning)]
            samples = samples[after:]
            assert samples.zone is not None
        return messages + self._push(samples)

    def _push(self, samples: Samples) -> list[Message]:
        if self.ledger is None and samples.trial is None and samples.stimulus is None:
            return self._messages(samples, self._columns(samples), MORE)
        ledger, messages = self.begin_trials(), []
        for start, stop, label in runs(samples):
            if label != ledger.in_columns:
                ledger.in_columns = label
                self.mark(None, *label)
            run = samples if stop - start == len(samples) else samples[start:stop]
            messages += self._push_run(run, ledger)
            if len(ledger.marks.waiting) > MAX_MARKS // 2:  # such gaze may cause no message at all
                messages += self._with_trials([])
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
        messages = self._messages(None, _NO_COLUMNS, ENDS)
        if ledger := self.ledger:
            closed = ledger.finish(self.recent, self.layouts)
            messages += ledger.messages(self.name, closed, self.layouts)
        return messages

    def rows(self, samples: Samples, finish: bool = False) -> Array:
        """As `push`, but with the kernel's ROW records, for those who want millions."""
        columns, rows, parts, start = self._columns(samples), this_thread.rows, [], 0
        while start >= 0:
            flags = ENDS if finish else MORE
            start = push.run(*self._arrays, rows.out, b"", columns, start, flags)
            parts.append(rows.raw())
        return np.concatenate(parts).view(ROW)

    def copy(self) -> "Stream":
        """A stream that goes on from here by itself."""
        twin = Stream(self.station, self.name, self.source_fov, self.setup, self._asked_to_explain)
        twin.states.view(np.uint8)[:], twin.ring[:] = self.states.view(np.uint8), self.ring
        twin.named, twin.mismatch = self.named, self.mismatch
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
        return self._t()

    @property
    def refusing(self) -> bool:
        """Whether its samples are being refused, for being in the wrong units."""
        return bool(self.state["health"]["refused"] >= REFUSED_BEFORE_FAULT)

    def calm_for(self) -> float:
        """Seconds after the last sample before a saccade can be known to have ended a fixation."""
        return ticks_to_confirm(self._detector) / SECOND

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
        self._arrays = self.states, self.ring, model.packed, model.rows, station.plan(self.fov)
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

    def _columns(self, samples: Samples) -> Array:
        named = samples.zone is not None
        if named is not self.named:
            if self.named is not None:
                began, now = ("x and y", "zone") if named else ("zone", "x and y")
                raise GazestreamError(f"this stream began with {began}, so cannot send {now}")
            self.declare(named)
        if samples.yaw is not None:
            samples = samples.with_positions(self.fov)
        columns: list[Any] = [samples.t, samples.x, samples.y]
        if samples.zone is not None:
            names = list(samples.zone)
            columns[1:] = [list(map(self.station.zone_code, names))]
            self._last_zone = names[-1] if names else self._last_zone
        if samples.eyelid is not None or samples.head_yaw is not None:
            unknown = np.full(len(samples.t), np.nan)
            others = samples.speed_kmh, samples.eyelid, samples.head_yaw, samples.head_pitch
            columns += [unknown if values is None else values for values in others]
        elif samples.speed_kmh is not None:
            columns.append(samples.speed_kmh)
        try:
            if (table := np.array(columns, float)).ndim != 2:
                raise ValueError
        except (ValueError, TypeError):
            raise GazestreamError(
                "t needs x and y, yaw and pitch, or zone, and all must be flat arrays of one length"
            ) from None
        if self.station.correction and not named:
            table[1:3] = self.station.correction.apply(table[1], table[2])
        return table

    @property
    def _newest(self) -> float:
        """The time of the last sample that has come, also if the clock still holds it back."""
        clock = self.state["clock"]
        if clock["holding"] and 0 < clock["held"]["t"] - self.t <= HOLE:
            return float(clock["held"]["t"])
        return self.t if clock["samples"] else -math.inf

    def _push_run(self, samples: Samples, ledger: Ledger) -> list[Message]:
        """Give the kernel the zones of each stimulus while it is shown, if they act on gaze."""
        if not (stimuli := self.station.acting_stimuli):
            return self._messages(samples, self._columns(samples), MORE)
        edges = np.searchsorted(samples.t, [mark.t for mark in ledger.marks.waiting]).tolist()
        messages = []
        for start, stop in pairwise(sorted({0, *edges, len(samples)})):
            part, shown = samples[start:stop], ledger.marks.at(samples.t[start]).stimulus
            plan = self.station.plan(self.fov, shown if shown in stimuli else None)
            self._arrays = (*self._arrays[:-1], plan)
            messages += self._messages(part, self._columns(part), MORE)
        return messages

    def _messages(
        self, samples: Samples | None, columns: Array, flags: int, frame: bytes = b""
    ) -> list[Message]:
        rows, recent, ledger, stop = this_thread.rows, self.recent, self.ledger, 0
        messages: list[Message] = []
        while stop >= 0:
            # To explain a prediction, the kernel must pause while its words are in the window. For
            # a trial, so that its message has the same place however the samples are split.
            pauses = PAUSES if self._explains or (ledger and ledger.marks.waiting) else 0
            start = stop
            stop = push.run(*self._arrays, rows.out, frame, columns, start, flags | pauses)
            recent.times.frombytes(rows.times[: 8 * rows.count[1]])
            if samples is not None and (samples.pupil is not None or samples.zone is not None):
                recent.add(columns[0], samples, slice(start, None if stop < 0 else stop))
            if rows.count[0] or len(recent.times) > recent.room:
                messages += self._with_trials(rows.messages(self.name, self.station))
        return messages

    def _with_trials(self, found: list[Message]) -> list[Message]:
        recent, ledger = self.recent, self.ledger
        if self._explains:
            found = list(map(self._explained, found))
        for message in found:
            if message.type == "fixation":
                recent.looks.append((message.start, message.end, (message.x, message.y)))
        if ledger is None:
            recent.tidy()
            return found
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
