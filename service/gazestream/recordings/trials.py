"""Recordings cut into their trials."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from gazestream.core.samples import Samples, join
from gazestream.core.trials.marks import NO_TRIAL, Label, runs
from gazestream.errors import GazestreamError
from gazestream.recordings.recording import Recording
from gazestream.recordings.usable import fault

log = logging.getLogger(__name__)


def each_trial(parts: Iterable[Samples]) -> Iterator[tuple[Label, Samples]]:
    """The trials of one recording, which comes in parts. With no trials, it is one trial."""
    label, held, any_trial = NO_TRIAL, list[Samples](), False
    for part in parts:
        for start, stop, new in runs(part):
            if new != label:
                if label != NO_TRIAL:
                    yield label, _joined(held)
                label, held, any_trial = new, [], True
            if label != NO_TRIAL or not any_trial:
                held.append(part[start:stop])
    if held:
        yield label, _joined(held)


def _joined(parts: list[Samples]) -> Samples:
    return parts[0] if len(parts) == 1 else join(parts)


def by_trial(
    recordings: Iterable[Recording], stimuli: Sequence[str] = (), label_by_stimulus: bool = False
) -> list[Recording]:
    """Each trial as a recording of the same person, named NAME#TRIAL.

    With `stimuli`, only the trials that show one of them. They may hold * and ?.
    """
    stimuli = [stimuli] if isinstance(stimuli, str) else stimuli
    trials, shown, unusable = [], set[str](), 0
    for recording in recordings:
        for (trial, stimulus), samples in each_trial([recording.samples]):
            shown.add(stimulus or "")
            if stimuli and not any(_matches(stimulus, pattern) for pattern in stimuli):
                continue
            if label_by_stimulus and not stimulus:
                continue
            if fault(samples):
                unusable += 1
                continue
            name = "#".join(filter(None, [recording.name, trial or stimulus]))
            label = stimulus if label_by_stimulus else recording.label
            trials.append(replace(recording, name=name, samples=samples, label=label))
    for pattern in stimuli or ["*"] * label_by_stimulus:
        if not any(_matches(stimulus, pattern) for stimulus in shown):
            known = ", ".join(map(repr, sorted(shown - {""})[:10])) or "none"
            raise GazestreamError(f"no trial shows {pattern!r}; the stimuli include: {known}")
    if not trials:
        raise GazestreamError("no trial has usable gaze")
    if unusable:
        log.warning("left out %d of %d trials, for want of gaze", unusable, unusable + len(trials))
    return trials


def _matches(stimulus: str | None, pattern: str) -> bool:
    return bool(stimulus) and (stimulus == pattern or fnmatchcase(stimulus or "", pattern))


def stimulus_of(recording: Recording) -> str | None:
    """The stimulus that is shown throughout, if there is one."""
    shown = {label.stimulus for _, _, label in runs(recording.samples)}
    return shown.pop() if len(shown) == 1 else None
