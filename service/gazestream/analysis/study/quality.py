"""The quality of each trial's gaze: what a methods section reports, and exclusions rest on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gazestream.analysis.study.measures import Study
from gazestream.core.events import SECOND
from gazestream.core.samples import Array, Fov, Samples
from gazestream.core.scanpath import find_fixations
from gazestream.core.signal.calibration import looks_at_targets
from gazestream.core.signal.clock import HOLE, LATE
from gazestream.core.signal.correction import Correction, marks_loss
from gazestream.core.signal.fixations import MAX_GAP
from gazestream.core.signal.shapes import View
from gazestream.core.signal.zones import Zone
from gazestream.core.trials.marks import Label
from gazestream.errors import GazestreamError
from gazestream.recordings import Recording
from gazestream.recordings.recording import UnusableError
from gazestream.recordings.trials import each_trial
from gazestream.settings import Settings


class QualityRow(NamedTuple):
    """One trial. docs/study.md defines the figures."""

    recording: str
    subject: str | None
    trial: str | None
    stimulus: str | None
    duration_s: float
    rate_hz: float | None
    lost: float
    precision_deg: float | None
    accuracy_deg: float | None
    targets: int


class TrialQuality(NamedTuple):
    """One trial's row, and what the report draws of it."""

    row: QualityRow
    fixations: Array
    """A row of start, end, x and y for each."""
    view: View
    zones: tuple[Zone, ...]
    """Of the whole study."""


def quality(recordings: Iterable[Recording], settings: Settings | None = None) -> list[QualityRow]:
    """A row for each trial. A recording with no trials counts as one."""
    study = Study(settings)
    return [
        trial.row for each in recordings for trial in trial_qualities(study, each, [each.samples])
    ]


def trial_qualities(
    study: Study, recording: Recording, parts: Iterable[Samples]
) -> Iterator[TrialQuality]:
    stream = study.stream(recording)
    for label, samples in each_trial(parts):
        samples = stream.station.corrected(samples.with_positions(stream.fov), stream.fov)
        try:
            row, fixations = _measure(recording, label, samples, stream.fov)
        except GazestreamError as error:  # such as gaze in pixels
            raise UnusableError(str(error)) from None
        yield TrialQuality(
            row, fixations, stream.station.view(stream.fov), stream.station.rules.zones
        )


def _measure(
    recording: Recording, label: Label, samples: Samples, fov: Fov
) -> tuple[QualityRow, Array]:
    samples = _in_order(samples)
    named, lost = samples.zone is not None, samples.lost
    fixations, precision, errors = np.zeros((0, 4)), None, np.zeros(0)
    if not named:
        assert samples.x is not None and samples.y is not None
        lost |= np.isnan(samples.y) | marks_loss(samples.x, samples.y)
        fixations = find_fixations(samples, fov)
        precision = _precision(samples, lost, fixations, fov)
        if samples.target_x is not None and samples.target_y is not None:
            errors = looks_at_targets(samples).errors(Correction(), fov)
    duration, rate, share = _timing(samples.t, lost, named)
    accuracy = round(float(errors.mean()), 3) if len(errors) else None
    who = recording.name, recording.subject, label.trial, label.stimulus
    timing = round(duration, 6), round(rate, 2) if rate else None, round(share, 4)
    return QualityRow(*who, *timing, precision, accuracy, len(errors)), fixations


def _in_order(samples: Samples) -> Samples:
    """One sample for each time, in order. A clock that goes back is put after the one before."""
    if np.diff(samples.t).min(initial=1) > 0:
        return samples
    samples = samples[np.isfinite(samples.t)]
    steps = np.diff(samples.t)
    if steps.min(initial=0) < -LATE:
        steps[(steps < -LATE) | (steps > HOLE)] = np.median(np.abs(steps))
        samples.t = samples.t[0] + np.r_[0, np.cumsum(steps)]
    return samples[np.unique(samples.t, return_index=True)[1]]


def _timing(t: Array, lost: Array, named: bool) -> tuple[float, float | None, float]:
    """The duration, the rate, and the share of time without gaze. Missing rows are loss too."""
    if len(t) < 2:
        return 0.0, None, float(lost.all())
    steps = np.diff(t)
    holes = steps > max(2.5 * np.median(steps), MAX_GAP / SECOND)
    interval = float(steps[~holes].mean())
    # A zone that is given by name holds until the next sample.
    covered = np.append(steps if named else np.where(holes, interval, steps), interval)
    duration = float(t[-1] - t[0])
    return duration, 1 / interval, max(1 - float(covered[~lost].sum()) / (duration + interval), 0.0)


def _precision(samples: Samples, lost: Array, fixations: Array, fov: Fov) -> float | None:
    """The root mean square of the degrees from sample to sample, within fixations."""
    if not len(fixations):
        return None
    t, (starts, ends) = samples.t, fixations.T[:2]
    own = np.searchsorted(starts, t[:-1], "right") - 1
    within = (own >= 0) & (t[1:] <= ends[own]) & ~lost[:-1] & ~lost[1:]
    squares = sum(
        (np.diff(np.asarray(axis, float))[within] * degrees) ** 2
        for axis, degrees in zip((samples.x, samples.y), fov, strict=True)
    )
    return round(float(np.sqrt(np.mean(squares))), 4) if within.any() else None
