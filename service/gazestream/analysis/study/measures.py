"""Fixations and measures from recordings, by the same engine that serves live streams."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from gazestream.core.engine import Engine
from gazestream.core.messages import Error, Fixation, Message, Trial
from gazestream.core.samples import Samples
from gazestream.core.station import NO_MODEL
from gazestream.core.stream import Stream
from gazestream.recordings import Recording
from gazestream.recordings.recording import UnusableError
from gazestream.settings import Settings, load_settings

CHUNK = 1 << 16


class ZoneRow(NamedTuple):
    """One zone in one trial. docs/study.md defines the measures."""

    recording: str
    subject: str | None
    label: str | None
    trial: str | None
    stimulus: str | None
    zone: str
    fixations: int
    dwell_s: float
    first_fixation_s: float | None
    visits: int
    mean_fixation_s: float | None
    first_pass_s: float | None
    dwell_share: float | None
    pupil: float | None


class Study:
    """Gives each recording the settings of a live stream of its name, without the model's work."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._served = (settings or load_settings(None)).engine()
        tables = self._served.tables.items()
        self.engine = Engine(
            tables={k: replace(v, model=NO_MODEL, explain=False) for k, v in tables}
        )

    def stream(self, recording: Recording) -> Stream:
        fov = self._served.station(recording.name).field_of_view(recording.fov)
        return self.engine.stream(recording.name, fov, recording.setup, screen=recording.screen)

    def fixations(self, recording: Recording, parts: Iterable[Samples]) -> Iterator[Fixation]:
        """Each whole, with the trial and the zone of the stimulus in which it starts."""
        if recording.samples.zone is not None:
            raise UnusableError("holds zones, and fixations need x and y")
        return (m for m in self._messages(recording, parts) if isinstance(m, Fixation))

    def measures(self, recording: Recording, parts: Iterable[Samples]) -> Iterator[ZoneRow]:
        who = recording.name, recording.subject, recording.label
        for trial in self._messages(recording, parts):
            if isinstance(trial, Trial):
                for zone, m in trial.zones.items():
                    yield ZoneRow(
                        *(*who, trial.trial, trial.stimulus, zone),
                        *(m.fixations, m.dwell_s, m.first_fixation_s, m.visits),
                        *(m.mean_fixation_s, m.first_pass_s, m.dwell_share, m.pupil),
                    )

    def _messages(self, recording: Recording, parts: Iterable[Samples]) -> Iterator[Message]:
        stream, fault, looked = self.stream(recording), None, False
        stream.begin_trials().whole = True
        for part in parts:
            for at in range(0, len(part), CHUNK):
                messages = stream.push(part[at : at + CHUNK])
                looked = looked or any(isinstance(m, Fixation) for m in messages)
                fault = next((m for m in messages if isinstance(m, Error)), fault)
                yield from messages
        if fault and not looked and stream.state["health"]["refused"]:  # gaze in pixels, say
            raise UnusableError(fault.message)
        yield from stream.finish()


def measures(recordings: Iterable[Recording], settings: Settings | None = None) -> list[ZoneRow]:
    """A row for each trial and each of its zones. A recording with no trials counts as one."""
    study = Study(settings)
    return [row for each in recordings for row in study.measures(each, [each.samples])]


def fixations(recording: Recording, settings: Settings | None = None) -> list[Fixation]:
    """The fixations, uncut, each with its zone and the trial in which it starts."""
    return list(Study(settings).fixations(recording, [recording.samples]))
